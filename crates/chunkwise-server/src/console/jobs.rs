//! The first page: every job, and what is running.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Query, State};
use chunkwise_core::JobExecution;
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;

use super::frame::{Pace, frame};
use super::words::{badge, encoded, execution_link, job_link, relative};
use super::{Page, Visit, history};
use crate::app::App;
use crate::catalog::{Broken, Entry, Served};
use crate::overview;

const PAGE: usize = 50;

#[derive(Deserialize)]
pub(super) struct From {
    #[serde(default)]
    from: String,
}

pub(super) async fn jobs(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
    Query(From { from }): Query<From>,
) -> Page {
    app.read(move |app, launcher| {
        let (listing, running) = (app.catalog.listing(), overview::running(launcher)?);
        let mut names = overview::names(app, launcher)?.split_off(&from).into_iter();
        let mut rows = Vec::new();
        for name in names.by_ref().take(PAGE) {
            rows.push(row(app, &name, listing.get(&name), &overview::recent(launcher, &name)?));
        }
        let (active, queued) = app.runs.counts();
        Ok(frame(&visit, "Jobs", Pace::live_if(!running.is_empty()), html! {
            header.title { h1 { "Jobs" } p.muted { (active) " running and " (queued) " queued in this server" } }
            section.card {
                @if rows.is_empty() { p.muted { "There is no job yet. A job file that is put into the folder appears here." } } @else {
                    table.list {
                        thead { tr { th { "Job" } th { "Last result" } th { "Next run" } th { "Recent durations" } } }
                        tbody { @for row in rows { (row) } }
                    }
                }
            }
            @if let Some(next) = names.next() { p { a.button href={ "jobs?from=" (encoded(&next)) } { "More jobs" } } }
            @if !running.is_empty() {
                section.card { h2 { "Running now" } (history::table(&running[..running.len().min(history::PAGE)], true)) }
            }
            @for broken in listing.values().filter_map(Entry::broken) { (problems(broken)) }
        }))
    })
    .await
}

fn row(app: &App, name: &str, entry: Option<&Entry>, recent: &[JobExecution]) -> Markup {
    html! { tr {
        td.wide {
            a.name href=(job_link(name)) { (name) }
            @match entry {
                Some(Entry::Sound(served)) => { @if let Some(description) = served.description() { p.muted { (description) } } },
                Some(Entry::Broken(_)) => p.bad { "Its file is broken" },
                None => p.muted { "Runs elsewhere" },
            }
        }
        td {
            @if let Some(last) = recent.first() {
                a.plain href=(execution_link(last.id)) { (badge(last.status, &last.exit)) }
                p.muted { (relative(last.times.ended.unwrap_or(last.times.created))) }
            } @else { span.muted { "Never run" } }
        }
        td { @if let Some(served) = entry.and_then(Entry::served) { (next_run(app, served)) } }
        td { (history::durations(recent)) }
    } }
}

pub(super) fn next_run(app: &App, served: &Served) -> Markup {
    html! {
        @if let Some(schedule) = &served.schedule {
            @if let Some(next) = schedule.after(Timestamp::now()) { (relative(next)) }
            p.muted { code { (schedule.cron()) } " " (schedule.time_zone()) }
            @if let Some(hindrance) = app.scheduler.hindrance(served.name()) { p.warn { (hindrance) } }
        } @else { span.muted { "On demand" } }
    }
}

pub(super) fn problems(broken: &Broken) -> Markup {
    html! { section.card.alarm.bad {
        h2 { (broken.file.file_name().unwrap_or_default().display()) " cannot be served" }
        pre tabindex="0" { (broken.text) }
    } }
}
