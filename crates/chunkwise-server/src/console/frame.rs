//! What all pages have around them.

use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

use super::Visit;

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' \
    fill='%233b6fe0'%3E%3Cpath d='M1 1h6v6H1zM9 1h6v6H9zM1 9h6v6H1z'/%3E%3C/svg%3E";

/// How often the script fetches a page again.
#[derive(Clone, Copy)]
pub(super) enum Pace {
    Live,
    Calm,
    Still,
}

impl Pace {
    pub fn live_if(is_running: bool) -> Self {
        if is_running { Self::Live } else { Self::Calm }
    }

    fn seconds(self) -> Option<u8> {
        match self {
            Self::Live => Some(1),
            Self::Calm => Some(5),
            Self::Still => None,
        }
    }
}

/// A page without script or navigation.
pub(super) fn bare(visit: &Visit, title: &str, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                base href=(visit.base);
                title { (title) " · chunkwise" }
                link rel="icon" href=(ICON);
                link rel="stylesheet" href="sign-in/console.css";
            }
            body { (body) }
        }
    };
    Html(page.into_string())
}

pub(super) fn frame(visit: &Visit, title: &str, pace: Pace, main: Markup) -> Html<String> {
    let is_in_history = visit.page.starts_with("executions");
    bare(
        visit,
        title,
        html! {
            header.top {
                a.brand href="jobs" tabindex="-1" { "chunkwise" }
                nav aria-label="Sections" {
                    a href="jobs" aria-current=[(!is_in_history).then_some("page")] { "Jobs" }
                    a href="executions" aria-current=[is_in_history.then_some("page")] { "Executions" }
                }
                @if visit.is_signed_in {
                    form method="post" action="sign-out" {
                        @if !visit.may_act { span.muted { "Read-only" } }
                        button.quiet { "Sign out" }
                    }
                }
            }
            p #stale role="status" {}
            main data-refresh=[pace.seconds()] { (main) }
            script type="module" src="console.js" {}
        },
    )
}
