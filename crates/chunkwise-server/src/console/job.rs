//! One job: its launch form, its flow and its instances.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Query, State};
use maud::{Markup, html};
use serde::Deserialize;

use super::frame::{Pace, frame};
use super::history::{self, PAGE};
use super::words::{duration, encoded, job_link};
use super::{Page, Visit, forms, graph, jobs};
use crate::app::App;
use crate::catalog::{Entry, Served};
use crate::overview;

#[derive(Deserialize)]
pub(super) struct Before {
    before: Option<i64>,
}

pub(super) async fn job(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
    Query(Before { before }): Query<Before>,
) -> Page {
    app.read(move |app, launcher| {
        overview::require_job(app, launcher, &name)?;
        let entry = app.catalog.listing().get(&name).cloned();
        let served = entry.as_ref().and_then(Entry::served);
        let mut instances = launcher.explorer().instances(&name, before, PAGE + 1)?;
        let older = (instances.len() > PAGE).then(|| instances[PAGE - 1].id);
        instances.truncate(PAGE);
        let (listed, recent) = (overview::last_of(launcher, &instances)?, overview::recent(launcher, &name)?);
        let longest = recent.iter().filter_map(overview::seconds).reduce(f64::max);
        let flow = served.map(|served| graph::card(&served.definition.job.chart(), &[])).unwrap_or_default();
        let pace = Pace::live_if(listed.iter().any(|execution| execution.status.is_running()));
        Ok(frame(&visit, &name, pace, html! {
            header.title {
                h1 { (name) }
                @if let Some(description) = served.and_then(|served| served.description()) { p.muted { (description) } }
                @if entry.is_none() { p.muted { "This server has no such job, and shows its runs from the repository." } }
            }
            @if let Some(broken) = entry.as_ref().and_then(Entry::broken) { (jobs::problems(broken)) }
            div.columns {
                div {
                    @if let Some(served) = served.filter(|_| visit.may_act) { (launch_form(served)) }
                    (flow.in_main)
                    section.card {
                        h2 { "Instances " small.muted { "each with its last execution" } }
                        (history::table(&listed, false))
                        @if let Some(id) = older { p { a.button href={ (job_link(&name)) "?before=" (id) } { "Older" } } }
                    }
                }
                aside {
                    @if let Some(served) = served { section.card { h2 { "Next run" } (jobs::next_run(app, served)) } }
                    @if let Some(longest) = longest {
                        section.card.tall { h2 { "Recent durations " small.muted { "up to " (duration(longest)) } } (history::durations(&recent)) }
                    }
                    (flow.aside)
                    @if let Some(file) = served.and_then(|served| served.file()) { p.muted.path { (file.display()) } }
                }
            }
        }))
    })
    .await
}

fn launch_form(served: &Served) -> Markup {
    let route = format!("jobs/{}", encoded(served.name()));
    let fields = html! {
        div.fields {
            @for spec in served.definition.specs() {
                (forms::field(spec, spec.default.is_none(), forms::shown_default(spec)))
            }
        }
        @if served.definition.is_spring() { (forms::undeclared("day=2025-01-31,java.time.LocalDate")) }
        div.buttons {
            button.primary #launch { "Launch" }
            // The incrementer may fill a required parameter in.
            button formaction={ "api/" (route) "/next" } formnovalidate { "Launch the next instance" }
        }
    };
    html! { section.card { h2 { "Launch" } (forms::action(&format!("{route}/executions"), fields)) } }
}
