//! The steps of a run: their counters, their progress and their timeline.

use std::collections::{HashMap, HashSet};

use chunkwise_control::json;
use chunkwise_core::{BatchStatus, Counters, JobExecution, StepExecution};
use jiff::Timestamp;
use maud::{Markup, html};

use super::words::{badge, counted, duration, elapsed, number, relative, tone, took};

/// Beyond so many, a manager's complete partitions are left out.
const MANY_PARTITIONS: usize = 32;
const MAX_ROWS: usize = 300;

/// A step execution. A manager counts only at its end, so until then it has its partitions' sums.
pub(super) struct Row<'a> {
    pub step: &'a StepExecution,
    pub counters: Counters,
    pub totals: Counters,
    pub share: Option<f64>,
    /// How many of its partitions are complete, and how many it has.
    pub partitions: Option<(usize, usize)>,
}

impl<'a> Row<'a> {
    /// The steps of the last of `attempts`.
    pub fn of_attempt(attempts: &'a [JobExecution]) -> Vec<Self> {
        let latest = latest(attempts);
        let steps = attempts.last().into_iter().flat_map(|shown| &shown.steps);
        steps.map(|step| Self::new(step, &latest)).collect()
    }

    /// The last execution of each step.
    pub fn of_all(attempts: &'a [JobExecution]) -> Vec<Self> {
        let latest = latest(attempts);
        latest.iter().map(|step| Self::new(step, &latest)).collect()
    }

    fn new(step: &'a StepExecution, latest: &[&StepExecution]) -> Self {
        let (counters, totals, share) = (step.counters, step.totals(), json::progress(step));
        let mut row = Self { step, counters, totals, share, partitions: None };
        let Some(planned) = step.planned_partitions() else { return row };
        let is_own = |part: &&&StepExecution| {
            part.manager() == Some(&step.name) && part.details.pass == step.details.pass
        };
        let parts: Vec<_> = latest.iter().filter(is_own).collect();
        row.partitions = Some((
            parts.iter().filter(|part| part.status == BatchStatus::Completed).count(),
            planned,
        ));
        if step.status.is_running() || step.details.killed {
            let sum = |counters: &mut dyn Iterator<Item = Counters>| {
                counters.fold(Counters::default(), |sum, more| sum + more)
            };
            row.counters =
                sum(&mut parts.iter().filter(|part| part.id > step.id).map(|part| part.counters));
            row.totals = sum(&mut parts.iter().map(|part| part.totals()));
            row.share = Some(
                parts.iter().filter_map(|part| json::progress(part)).sum::<f64>()
                    / planned.max(1) as f64,
            );
        }
        row
    }
}

/// In the order of their first starts.
fn latest(attempts: &[JobExecution]) -> Vec<&StepExecution> {
    let steps = attempts.iter().flat_map(|attempt| &attempt.steps);
    let mut last: HashMap<_, _> = steps.clone().map(|step| (&step.name, step)).collect();
    steps.filter_map(|step| last.remove(&step.name)).collect()
}

/// The rows to show, and a note on the others.
fn listed<'r, 'a>(rows: &'r [Row<'a>]) -> (Vec<&'r Row<'a>>, Markup) {
    let crowded =
        rows.iter().filter(|row| row.partitions.is_some_and(|(_, count)| count > MANY_PARTITIONS));
    let crowded: HashSet<_> = crowded.map(|row| row.step.name.as_str()).collect();
    let is_routine = |step: &StepExecution| {
        step.status == BatchStatus::Completed
            && step.manager().is_some_and(|manager| crowded.contains(manager))
    };
    let shown: Vec<_> = rows.iter().filter(|row| !is_routine(row.step)).take(MAX_ROWS).collect();
    let left_out = (rows.len() - shown.len()) as u64;
    (
        shown,
        html! { @if left_out > 0 { p.muted { "The API lists " (number(left_out)) " more, most of them complete partitions." } } },
    )
}

fn name(step: &StepExecution) -> Markup {
    html! { @match step.partition() {
        Some(number) => span.partition title=(step.name) { "partition " (number) @if let Some(worker) = step.worker() { " on " (worker) } },
        None => (step.name),
    } }
}

pub(super) fn counters(rows: &[Row<'_>], pick: fn(&Row<'_>) -> Counters) -> Markup {
    let (rows, note) = listed(rows);
    html! {
        div.scroll tabindex="0" { table.counters {
            thead { tr {
                th { "Step" } th { "Status" }
                @for heading in ["Read", "Written", "Filtered", "Skipped", "Commits", "Rollbacks", "Retries"] { th.figure { (heading) } }
            } }
            tbody { @for row in rows { tr {
                th scope="row" { (name(row.step)) }
                td { (badge(row.step.status, &row.step.exit)) }
                @let it = pick(row);
                @for count in [it.read, it.written, it.filtered, it.skips(), it.commits, it.rollbacks, it.retries] {
                    td.figure.muted[count == 0] { (number(count)) }
                }
            } } }
        } }
        (note)
    }
}

pub(super) fn progress(row: &Row<'_>, is_alive: bool) -> Markup {
    let records = |counters: Counters| counters.read + counters.read_skips;
    let (own, all) = (records(row.counters), records(row.totals));
    let rate = elapsed(&row.step.times)
        .filter(|seconds| is_alive && own > 0 && *seconds > 0.0)
        .map(|seconds| own as f64 / seconds);
    let share = row.share.filter(|share| *share > 0.0);
    let left = rate.zip(share).map(|(rate, share)| all as f64 * (1.0 / share - 1.0) / rate);
    html! { div.progress {
        strong { (row.step.name) }
        @if is_alive || share.is_some() { progress max="1" value=[share] aria-label={ "Progress of " (row.step.name) } {} }
        p {
            @if let Some(share) = share { (format!("{:.0}% · ", (100.0 * share).floor())) }
            (counted(all, "record")) " committed"
            @if let Some((complete, count)) = row.partitions { " · " (complete) " of " (count) " partitions complete" }
            @if let Some(rate) = rate { " · " (number(rate.round() as u64)) " a second" }
            @if let Some(left) = left { " · about " (duration(left)) " left" }
            @if row.partitions.is_none() { span.muted { " · last change " (relative(row.step.times.updated)) } }
        }
    } }
}

pub(super) fn timeline(execution: &JobExecution, rows: &[Row<'_>]) -> Markup {
    let end = |step: &StepExecution| step.times.ended.unwrap_or_else(Timestamp::now);
    let start = execution.times.started.unwrap_or(execution.times.created);
    let offset = |time: Timestamp| time.duration_since(start).as_secs_f64();
    let whole = rows.iter().map(|row| offset(end(row.step))).fold(0.001, f64::max);
    let percent = |seconds: f64| (100.0 * seconds / whole).clamp(0.0, 99.5);
    let (rows, note) = listed(rows);
    html! {
        div.timeline {
            @for Row { step, .. } in rows {
                @let from = percent(offset(step.times.started.unwrap_or(step.times.created)));
                @let width = (percent(offset(end(step))) - from).max(0.5);
                span { (name(step)) }
                svg role="img" aria-label=(step.status) {
                    rect class=(tone(step.status)) x=(format!("{from:.2}%")) width=(format!("{width:.2}%")) height="100%" rx="3" {}
                }
                span.figure.muted { @if step.details.killed { "killed" } @else { (took(&step.times)) } }
            }
        }
        (note)
    }
}
