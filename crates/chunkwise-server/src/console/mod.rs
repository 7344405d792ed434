//! The console: pages that are made here, and a script that keeps them fresh and calls the API.
//! It needs nothing from outside the binary, and follows the system's light or dark scheme.

mod failure;
mod forms;
mod frame;
mod graph;
mod history;
mod job;
mod jobs;
mod rejects;
mod run;
mod sign_in;
mod steps;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::Html;
use axum::routing::{get, post};
use maud::html;

pub(crate) use self::forms::{shown_default, type_name};
use self::frame::{Pace, frame};
use crate::app::App;
use crate::refusal::{Answer, Refusal};

type Page = Answer<Html<String>>;

/// What the gate knows of a request.
#[derive(Clone)]
pub(crate) struct Visit {
    /// What all links are relative to.
    pub base: String,
    /// The link to this page.
    pub page: String,
    pub may_act: bool,
    pub is_signed_in: bool,
}

pub(crate) fn routes() -> Router<Arc<App>> {
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, kind)], text))
    };
    Router::new()
        .route("/", get(jobs::jobs))
        .route("/jobs", get(jobs::jobs))
        .route("/jobs/{name}", get(job::job))
        .route("/executions", get(history::executions))
        .route("/executions/{id}", get(run::run))
        .route("/executions/{id}/rejects", get(rejects::rejects))
        .route("/sign-in", get(sign_in::form).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        // The page for signing in needs it too.
        .route(
            "/sign-in/console.css",
            asset("text/css; charset=utf-8", include_str!("assets/console.css")),
        )
        .route(
            "/console.js",
            asset("text/javascript; charset=utf-8", include_str!("assets/console.js")),
        )
}

/// The page in place of one that cannot be shown.
pub(crate) fn refused(visit: &Visit, refusal: &Refusal) -> Html<String> {
    if refusal.status == StatusCode::UNAUTHORIZED {
        return sign_in::page(visit);
    }
    let title = refusal.status.canonical_reason().unwrap_or_default();
    frame(
        visit,
        title,
        if refusal.may_pass() { Pace::Live } else { Pace::Still },
        html! {
            h1 { (title) }
            section.card {
                p { (refusal.reason) }
                @if refusal.may_pass() { p.muted { "This page comes back by itself." } }
                p { a href="jobs" { "All jobs" } }
            }
        },
    )
}
