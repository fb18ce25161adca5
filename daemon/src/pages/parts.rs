//! The small pieces that pages are made of.

use maud::{Markup, Render, html};

/// A colour, by what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Good,
    Busy,
    Warn,
    Other,
    Quiet,
    Bad,
}

/// As its class in the stylesheet.
impl Render for Tone {
    fn render_to(&self, out: &mut String) {
        out.push_str(match self {
            Self::Good => "good",
            Self::Busy => "busy",
            Self::Warn => "warn",
            Self::Other => "other",
            Self::Quiet => "quiet",
            Self::Bad => "bad",
        });
    }
}

pub fn badge((text, tone): (&str, Tone)) -> Markup {
    html! { span.badge.(tone) { (text) } }
}

pub fn notice(tone: Tone, text: impl Render) -> Markup {
    html! { div.notice.(tone) { (text) } }
}

pub fn link(target: &str, text: impl Render) -> Markup {
    html! { a href=(target) { (text) } }
}

pub fn card(title: impl Render, content: impl Render) -> Markup {
    html! { section.card { h2 { (title) } (content) } }
}

/// One of the large numbers at the top of a page. They stand in a `.figures`.
pub fn figure(title: &str, value: impl Render, remark: impl Render) -> Markup {
    html! { div.card { h3 { (title) } strong { (value) } div.muted { (remark) } } }
}

/// A line of names and values. Those that have no value are left out.
pub fn facts(facts: &[(&str, &dyn Render)]) -> Markup {
    let facts = facts.iter().map(|(name, value)| (name, value.render())).filter(|(_, value)| !value.0.is_empty());
    html! { dl.facts { @for (name, value) in facts { div { dt { (name) } dd { (value) } } } } }
}

/// Links to views of one thing: each with its title, its target, and whether it is the one that is shown.
pub fn switch<T: Render>(choices: impl IntoIterator<Item = (T, String, bool)>) -> Markup {
    html! {
        nav.switch {
            @for (title, target, is_shown) in choices {
                a href=(target) aria-current=[is_shown.then_some("page")] { (title) }
            }
        }
    }
}
