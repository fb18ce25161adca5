//! What all servers' web pages share: the frame, the parts that fill it, and the way from one server to the next.
//!
//! Users' text reaches a page only through `maud`, which escapes it, and a link only through [`escape_path`] or
//! [`Params`].

pub mod charts;
mod params;
mod parts;
mod site;
mod table;
pub mod text;

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

pub use self::params::{Params, escape_path};
pub use self::parts::{Tone, badge, card, facts, figure, link, notice, switch};
pub use self::site::{Owner, Section, routes};
pub use self::table::Table;

/// Nothing inline and nothing from elsewhere, so markup that slipped through could still run nothing.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub struct Page {
    section: Section,
    title: String,
    content: Markup,
    is_live: bool,
}

/// Why there is no page, which is shown as one.
pub struct Problem {
    pub section: Section,
    pub status: StatusCode,
    pub message: String,
}

impl Page {
    pub fn new(section: Section, title: impl Into<String>, content: Markup) -> Self {
        Self { section, title: title.into(), content, is_live: false }
    }

    /// Has the browser keep it up to date.
    pub fn live(self, is_live: bool) -> Self {
        Self { is_live, ..self }
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · tusk" }
                    link rel="icon" href="/assets/icon.svg";
                    link rel="stylesheet" href="/assets/style.css";
                    script src="/assets/script.js" defer {}
                }
                body {
                    header {
                        a.brand href="/" { img src="/assets/icon.svg" alt="" width="26" height="26"; span { "tusk" } }
                        nav {
                            @for section in Section::ALL {
                                a href=(section.path()) aria-current=[(section == self.section).then_some("page")] {
                                    (section.title())
                                }
                            }
                        }
                    }
                    p #stale .notice.warn hidden { "The server does not answer. This is what it last said." }
                    main data-live[self.is_live] { (self.content) }
                }
            }
        };
        let headers = [
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::REFERRER_POLICY, "same-origin"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        (headers, Html(page.into_string())).into_response()
    }
}

impl Section {
    pub fn not_found(self, message: impl ToString) -> Problem {
        Problem { section: self, status: StatusCode::NOT_FOUND, message: message.to_string() }
    }

    pub fn failed(self, cause: impl ToString) -> Problem {
        Problem { section: self, status: StatusCode::INTERNAL_SERVER_ERROR, message: cause.to_string() }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let title = self.status.canonical_reason().unwrap_or_default();
        let content = html! { h1 { (title) } (notice(Tone::Bad, &self.message)) };
        (self.status, Page::new(self.section, title, content)).into_response()
    }
}
