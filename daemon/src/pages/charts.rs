//! Charts, as inline SVG that stretches to any width. Their labels are HTML, so they do not stretch with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use maud::{Markup, html};

use super::Tone;
use super::text::percent;

/// A browser is slow with many more marks that have links.
pub const MAX_LINKS: usize = 500;

/// A box in a [`plot`], whose sides go from 0 to 1 and whose origin is at the top left.
pub struct Mark {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub tone: Tone,
    /// A target and a tooltip.
    pub link: Option<(String, String)>,
}

/// As the outline in an SVG path.
impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, width, height] = [self.x, self.y, self.width, self.height].map(|side| side * 1000.0);
        write!(f, "M{x:.1} {y:.1}h{width:.1}v{height:.1}h-{width:.1}z")
    }
}

/// Marks without a link make one path for each colour, so there may be very many.
pub fn plot(description: &str, height_px: usize, marks: &[Mark]) -> Markup {
    let mut paths = BTreeMap::<Tone, String>::new();
    for mark in marks.iter().filter(|mark| mark.link.is_none()) {
        *paths.entry(mark.tone).or_default() += &mark.to_string();
    }
    html! {
        svg.plot viewBox="0 0 1000 1000" preserveAspectRatio="none" height=(height_px) aria-label=(description) {
            @for (tone, outline) in paths { path.(tone) d=(outline) {} }
            @for mark in marks {
                @if let Some((target, tooltip)) = &mark.link {
                    a href=(target) { title { (tooltip) } path.(mark.tone) d=(mark) {} }
                }
            }
        }
    }
}

/// A bar that is filled from the left with shares of the whole.
pub fn meter(shares: &[(f64, Tone)]) -> Markup {
    let placed =
        shares.iter().scan(0.0, |end, &(share, tone)| Some((std::mem::replace(end, *end + share), share, tone)));
    let description = percent(shares.iter().map(|(share, _)| share).sum());
    html! {
        svg.meter role="img" aria-label=(description) {
            @for (start, share, tone) in placed { rect.(tone) x=(length(start)) width=(length(share)) height="100%" {} }
        }
    }
}

/// Has each entry once.
pub fn legend<'a>(entries: impl IntoIterator<Item = (&'a str, Tone)>) -> Markup {
    let entries = BTreeSet::from_iter(entries.into_iter().map(|(title, tone)| (tone, title)));
    html! { ul.legend { @for (tone, title) in entries { li.(tone) { (title) } } } }
}

/// A label for each quarter of a plot's width, from 0 to 1.
pub fn axis(label: impl Fn(f64) -> String) -> Markup {
    html! { div.axis { @for at in [0.0, 0.25, 0.5, 0.75, 1.0] { span { (label(at)) } } } }
}

/// A share of an SVG's width.
pub fn length(share: f64) -> String {
    format!("{:.2}%", 100.0 * share.clamp(0.0, 1.0))
}
