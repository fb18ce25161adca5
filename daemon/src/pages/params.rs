//! A page's query, and links to the same page with another.

use std::collections::BTreeMap;

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::parts::switch;
use super::text::count;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const PAGE: &str = "page";

#[derive(Clone, Default)]
pub struct Params(BTreeMap<String, String>);

pub fn escape_path(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = QueryRejection;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, QueryRejection> {
        Query::try_from_uri(&head.uri).map(|Query(params)| Self(params))
    }
}

impl Params {
    /// The rows on one page.
    pub const ROWS: usize = 100;

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The query with one value changed, or left out if it is empty. That leads back to the first page.
    pub fn with(&self, name: &str, value: &str) -> String {
        let others = self.0.iter().map(|(name, value)| (&**name, &**value)).filter(|it| ![name, PAGE].contains(&it.0));
        let pairs = others.chain([(name, value)]).filter(|(_, value)| !value.is_empty());
        let pairs = pairs.map(|(name, value)| format!("{}={}", escape_path(name), escape_path(value)));
        format!("?{}", Vec::from_iter(pairs).join("&"))
    }

    /// Keeps the items of the kind that `name` asks for, and returns the links to each kind that there is.
    pub fn filter<T>(&self, name: &str, items: &mut Vec<T>, kind_of: impl Fn(&T) -> &'static str) -> Markup {
        let (wanted, mut counts) = (self.get(name), BTreeMap::<_, usize>::new());
        items.iter().for_each(|item| *counts.entry(kind_of(item)).or_default() += 1);
        let choice = |title, value, number| {
            (html! { (title) " " small { (count(number)) } }, self.with(name, value), wanted.unwrap_or("") == value)
        };
        let all = choice("All", "", items.len());
        items.retain(|item| wanted.is_none_or(|kind| kind == kind_of(item)));
        switch([all].into_iter().chain(counts.into_iter().map(|(kind, number)| choice(kind, kind, number))))
    }

    /// The items on the page that is asked for, and the links to its neighbours.
    pub fn page<'a, T>(&self, items: &'a [T]) -> (&'a [T], Markup) {
        let last = items.len().div_ceil(Self::ROWS).max(1);
        let page = self.get(PAGE).and_then(|page| page.parse().ok()).unwrap_or(1).clamp(1, last);
        let shown = (page - 1) * Self::ROWS..items.len().min(page * Self::ROWS);
        let links = [("First", 1), ("Previous", page - 1), ("Next", page + 1), ("Last", last)].map(|(title, to)| {
            (title, (to != page && (1..=last).contains(&to)).then(|| self.with(PAGE, &to.to_string())))
        });
        (&items[shown.clone()], Self::pager(shown, items.len(), &links))
    }

    /// Nothing, if all is shown.
    pub fn pager(shown: std::ops::Range<usize>, total: usize, links: &[(&str, Option<String>)]) -> Markup {
        html! {
            @if shown.len() < total {
                nav.pager {
                    span { (count(shown.end.min(shown.start + 1))) "–" (count(shown.end)) " of " (count(total)) }
                    @for (title, target) in links { a.button href=[target] { (title) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn params(pairs: &[(&str, &str)]) -> Params {
        Params(pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect())
    }

    #[test]
    fn links_keep_the_rest_of_the_query_as_text() {
        let params = params(&[("page", "3"), ("state", "Failed"), ("user.name", "a&b=\"c\"")]);
        assert_eq!(params.with("state", ""), "?user.name=a%26b%3D%22c%22");
        assert_eq!(escape_path("/a b/%2e?#\\"), "/a%20b/%252e%3F%23%5C");
    }

    #[test]
    fn any_page_number_gives_the_nearest_page() {
        let items = Vec::from_iter(0..250);
        for (page, first, len) in [("", 0, 100), ("0", 0, 100), ("x", 0, 100), ("2", 100, 100), ("99", 200, 50)] {
            let (shown, _) = params(&[("page", page)]).page(&items);
            assert_eq!((shown[0], shown.len()), (first, len), "{page}");
        }
        assert!(Params::default().page::<u8>(&[]).1.0.is_empty());
    }
}
