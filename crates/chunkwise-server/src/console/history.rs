//! Lists and charts of executions.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Query, State};
use chunkwise_core::{BatchStatus, Error, JobExecution};
use maud::{Markup, html};
use serde::Deserialize;

use super::frame::{Pace, frame};
use super::words::{
    badge, duration, elapsed, execution_link, identity, job_link, moment, relative, tone, took,
};
use super::{Page, Visit};
use crate::app::App;
use crate::overview;
use crate::refusal::Refusal;

pub(super) const PAGE: usize = 25;

#[derive(Deserialize)]
pub(super) struct Filter {
    status: Option<String>,
    before: Option<i64>,
}

pub(super) async fn executions(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
    Query(filter): Query<Filter>,
) -> Page {
    use BatchStatus::{Completed, Failed, Started, Starting, Stopped};
    let status = filter.status.map(|status| status.parse()).transpose();
    let status = status.map_err(|error: Error| Refusal::bad_request(error.message()))?;
    let mut query = overview::bare();
    (query.status, query.before, query.limit) = (status, filter.before, Some(PAGE + 1));
    let mut executions =
        app.read(move |_, launcher| Ok(launcher.repository().executions(&query)?)).await?;
    let has_more = executions.len() > PAGE;
    executions.truncate(PAGE);
    let link = |status: Option<BatchStatus>| {
        format!("executions?{}", status.map(|it| format!("status={it}")).unwrap_or_default())
    };
    let tabs = [
        (None, "All"),
        (Some(Starting), "Queued"),
        (Some(Started), "Running"),
        (Some(Failed), "Failed"),
        (Some(Stopped), "Stopped"),
        (Some(Completed), "Completed"),
    ];
    let pace = Pace::live_if(executions.iter().any(|execution| execution.status.is_running()));
    Ok(frame(
        &visit,
        "Executions",
        pace,
        html! {
            h1 { "Executions" }
            nav.tabs aria-label="Status" {
                @for (tab, name) in tabs { a href=(link(tab)) aria-current=[(tab == status).then_some("page")] { (name) } }
            }
            section.card { (table(&executions, true)) }
            @if let Some(last) = executions.last().filter(|_| has_more) {
                p { a.button href={ (link(status)) "&before=" (last.id) } { "Older" } }
            }
        },
    ))
}

pub(super) fn table(executions: &[JobExecution], names_jobs: bool) -> Markup {
    html! {
        @if executions.is_empty() { p.muted { "None so far." } } @else {
            table.list {
                thead { tr {
                    th { "Execution" }
                    @if names_jobs { th { "Job" } }
                    th { "Status" } th { "Parameters" } th { "Launched" } th.figure { "Time" }
                } }
                tbody { @for execution in executions { tr {
                    td { a href=(execution_link(execution.id)) { "#" (execution.id) } }
                    @if names_jobs { td { a.plain href=(job_link(&execution.instance.job)) { (execution.instance.job) } } }
                    td { (badge(execution.status, &execution.exit)) }
                    td.wide { (identity(execution)) }
                    td.muted { (relative(execution.times.created)) }
                    td.figure.muted { (took(&execution.times)) }
                } } }
            }
        }
    }
}

/// A bar for each of the `recent` executions, the newest on the right.
pub(super) fn durations(recent: &[JobExecution]) -> Markup {
    const BARS: usize = 20;
    let seconds = |execution: &JobExecution| elapsed(&execution.times).unwrap_or(0.0);
    let longest = recent.iter().map(seconds).fold(0.001, f64::max);
    let label = format!("Recent durations, the longest {}", duration(longest));
    html! { @if !recent.is_empty() {
        svg.durations viewBox={ "0 0 " (BARS * 10) " 100" } preserveAspectRatio="none" role="img" aria-label=(label) {
            @for (execution, place) in recent.iter().zip((0..BARS).rev()) {
                @let height = (100.0 * seconds(execution) / longest).clamp(6.0, 100.0).round();
                a href=(execution_link(execution.id)) tabindex="-1" {
                    title { "#" (execution.id) " " (execution.status) ", " (took(&execution.times)) ", " (moment(execution.times.created)) }
                    rect class=(tone(execution.status)) x=(place * 10 + 1) y=(100.0 - height) width="8" height=(height) {}
                }
            }
        }
    } }
}
