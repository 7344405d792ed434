//! One execution, among the other attempts at its instance.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, State};
use chunkwise_core::repository::Query;
use chunkwise_core::{BatchStatus, ExecutionContext, JobExecution, Launcher};
use maud::{Markup, html};

use super::frame::{Pace, frame};
use super::steps::{self, Row};
use super::words::{badge, counted, execution_link, identity, job_link, moment, took};
use super::{Page, Visit, failure, forms, graph};
use crate::app::{App, execution};
use crate::catalog::{Entry, Served};
use crate::overview;
use crate::refusal::Answer;

/// How many attempts are loaded with their steps.
const ATTEMPTS: usize = 20;

pub(super) struct Run {
    /// Oldest first. The one that is shown is the last.
    pub attempts: Vec<JobExecution>,
    /// The instance's newest execution, unless that is the one shown.
    pub later: Option<JobExecution>,
    pub served: Option<Arc<Served>>,
    /// `None` if that cannot be told.
    pub is_alive: Option<bool>,
    pub may_act: bool,
}

impl Run {
    fn load(app: &App, launcher: &Launcher, id: i64, may_act: bool) -> Answer<Self> {
        let shown = execution(launcher, id)?;
        let mut query = Query::default();
        (query.instance, query.before, query.limit) =
            (Some(shown.instance.id), Some(id), Some(ATTEMPTS));
        let mut attempts = launcher.repository().executions(&query)?;
        let later = overview::last_of(launcher, std::slice::from_ref(&shown.instance))?.pop();
        let served =
            app.catalog.listing().get(&shown.instance.job).and_then(Entry::served).cloned();
        let is_alive = match shown.status.is_running() {
            true => app
                .runs
                .find(|live| live.id == id)
                .map(|_| true)
                .or_else(|| overview::is_alive(launcher, &shown)),
            false => Some(false),
        };
        attempts.reverse();
        attempts.push(shown);
        Ok(Self {
            attempts,
            later: later.filter(|later| later.id != id),
            served,
            is_alive,
            may_act,
        })
    }

    pub fn shown(&self) -> &JobExecution {
        &self.attempts[self.attempts.len() - 1]
    }

    pub fn action(&self, name: &str, content: Markup) -> Markup {
        html! { @if self.may_act { (forms::action(&format!("executions/{}/{name}", self.shown().id), content)) } }
    }
}

pub(super) async fn run(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
    Path(id): Path<i64>,
) -> Page {
    let may_act = visit.may_act;
    let run = app.read(move |app, launcher| Run::load(app, launcher, id, may_act)).await?;
    let (shown, is_replay) = (run.shown(), run.shown().details.replay_of.is_some());
    let (own, all) = (Row::of_attempt(&run.attempts), Row::of_all(&run.attempts));
    let skips: u64 =
        all.iter().filter(|row| row.step.partition().is_none()).map(|row| row.totals.skips()).sum();
    let chart =
        run.served.as_ref().filter(|_| !is_replay).map(|served| served.definition.job.chart());
    let flow = chart.map(|chart| graph::card(&chart, &run.attempts)).unwrap_or_default();
    let title = format!("{} #{id} {}", shown.instance.job, shown.status);
    Ok(frame(
        &visit,
        &title,
        Pace::live_if(shown.status.is_running()),
        html! {
            header.title {
                h1 {
                    a.plain href=(job_link(&shown.instance.job)) { (shown.instance.job) }
                    span.muted { " #" (id) " " }
                    span #status { (badge(shown.status, &shown.exit)) }
                }
                p.muted {
                    (identity(shown))
                    @if let Some(started) = shown.times.started { "Started " (moment(started)) " · " (took(&shown.times)) }
                    @else { "Launched " (moment(shown.times.created)) }
                }
            }
            @if let Some(later) = &run.later {
                p.card.notice { "This instance went on as " a href=(execution_link(later.id)) { "execution #" (later.id) } " " (badge(later.status, &later.exit)) }
            }
            @if shown.status.is_running() { (progress(&run, &own)) }
            @else if shown.status != BatchStatus::Completed { (failure::explain(&run, &all)) }
            @if skips > 0 || is_replay {
                p.card.notice {
                    @if is_replay { "This is a replay of rejects. " } @else { (counted(skips, "record")) " skipped over all attempts. " }
                    a #rejects href={ (execution_link(id)) "/rejects" } { "See, download and replay the rejects" }
                }
            }
            div.columns {
                div {
                    @if !own.is_empty() {
                        section.card { h2 { "Timeline" } (steps::timeline(shown, &own)) }
                        section.card #attempt { h2 { "This attempt" } (steps::counters(&own, |row| row.counters)) }
                    }
                    @if !all.is_empty() && (run.attempts.len() > 1 || !shown.details.earlier_steps.is_empty()) {
                        section.card #totals { h2 { "All attempts" } (steps::counters(&all, |row| row.totals)) }
                    }
                    (flow.in_main)
                (values(shown))
                }
                aside {
                    (flow.aside)
                    @if run.attempts.len() > 1 { (attempts(&run)) }
                }
            }
        },
    ))
}

fn progress(run: &Run, rows: &[Row<'_>]) -> Markup {
    let shown = run.shown();
    let further = forms::further(run.served.as_deref(), shown);
    html! { section.card.alarm.live #progress {
        h2 {
            @match (run.is_alive, shown.status) {
                (Some(false), _) => "Its process is gone",
                (_, BatchStatus::Starting) => "It waits for a free place",
                (_, BatchStatus::Stopping) => "It stops at its next commit",
                _ => "Running",
            }
        }
        @for row in rows.iter().filter(|row| row.step.status.is_running() && row.step.partition().is_none()) {
            (steps::progress(row, run.is_alive != Some(false)))
        }
        div.actions {
            @if run.is_alive != Some(false) && shown.status != BatchStatus::Stopping {
                (run.action("stop", html! { button #stop { "Stop at the next commit" } }))
            }
            @if run.is_alive != Some(true) && run.served.is_some() && shown.details.replay_of.is_none() {
                (run.action("restart", html! {
                    (further)
                    button.primary[run.is_alive.is_some()] { "Take over" @if run.is_alive.is_none() { ", if its process is gone" } }
                }))
            }
            @if run.is_alive != Some(true) {
                (run.action("recover", html! { button { "Record it as failed" @if run.is_alive.is_none() { ", if its process is gone" } } }))
            }
        }
    } }
}

fn attempts(run: &Run) -> Markup {
    html! { section.card {
        h2 { "Attempts" }
        ol.attempts { @for attempt in run.attempts.iter().rev() { li {
            a href=(execution_link(attempt.id)) { "#" (attempt.id) }
            (badge(attempt.status, &attempt.exit))
            span.muted { @if attempt.details.killed { "killed" } @else { (took(&attempt.times)) } }
        } } }
    } }
}

fn values(execution: &JobExecution) -> Markup {
    const MAX_CONTEXTS: usize = 100;
    let context = |title: &str, context: &ExecutionContext| {
        html! { @if !context.is_empty() {
            details {
                summary { (title) }
                dl { @for (key, value) in context.iter() { dt { (key) } dd { (value) } } }
            }
        } }
    };
    let mut steps = execution.steps.iter().filter(|step| !step.context.is_empty()).peekable();
    html! { section.card {
        h2 { "Parameters and contexts" }
        dl {
            @for (name, parameter) in execution.parameters.iter() {
                dt { (name) }
                dd { (parameter.value) @if !parameter.identifying { " " small.muted { "not identifying" } } }
            }
        }
        @if execution.context.is_empty() && steps.peek().is_none() { p.muted { "The contexts are empty." } }
        (context("Job context", &execution.context))
        @for step in steps.take(MAX_CONTEXTS) { (context(&format!("Context of {}", step.name), &step.context)) }
        @if let Some(file) = &execution.details.source { p.muted.path { (file) } }
    } }
}
