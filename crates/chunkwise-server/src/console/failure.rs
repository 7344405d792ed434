//! Why an execution did not complete, what is committed, and what a restart will do.

use chunkwise_control::json::FailedRecord;
use chunkwise_core::{BatchStatus, Error, StepExecution, class};
use maud::{Markup, html};

use super::forms;
use super::run::Run;
use super::steps::Row;
use super::words::{counted, file_name, number, tone};

const MAX_CAUSES: usize = 10;

/// `rows` has the last execution of each step.
pub(super) fn explain(run: &Run, rows: &[Row<'_>]) -> Markup {
    let shown = run.shown();
    let steps: Vec<_> = rows.iter().filter(|row| row.step.partition().is_none()).collect();
    let failed = shown.flow_steps().rfind(|step| step.status != BatchStatus::Completed);
    let records =
        shown.steps.iter().filter_map(|step| Some((step, step.details.failed_record.as_ref()?)));
    html! { section #failure class={ "card alarm " (tone(shown.status)) } {
        h2 {
            @match shown.status {
                BatchStatus::Stopped if shown.details.suspended => "Stopped when its process was told to end",
                BatchStatus::Stopped => "Stopped",
                BatchStatus::Abandoned => "Abandoned",
                _ if shown.details.killed => "Its process died",
                _ => "Failed",
            }
            @if let Some(step) = failed { " in step " code { (step.name) } }
        }
        div #cause { @for error in shown.failures().take(MAX_CAUSES) { (cause(error)) } }
        @for (step, failed) in records.take(MAX_CAUSES) { (record(step, &failed.into())) }
        div.halves {
            div #committed { h3 { "What is committed" } (committed(&steps)) }
            @if run.later.is_none() && !shown.status.is_final() {
                div #resumption { h3 { "What a restart does" } (restart(run, &steps)) }
            }
        }
    } }
}

fn cause(error: &Error) -> Markup {
    html! {
        p.cause { (error.cause()) }
        p.muted.path {
            span.chip { (error.class()) }
            @if let Some(place) = error.place() { (place) }
        }
        @if let Some(hint) = error.hint() { p { strong { "Hint: " } (hint) } }
    }
}

fn record(step: &StepExecution, record: &FailedRecord) -> Markup {
    html! { div.record {
        h3 title=(record.source) {
            "The record " small.muted {
                "at line " (number(record.line)) " of " (file_name(&record.source))
                @if let Some(partition) = step.partition() { ", in partition " (partition) }
            }
        }
        @if record.raw.is_empty() { p.muted { "Its reader kept no text of it." } } @else {
            pre tabindex="0" {
                @if !record.heading.trim().is_empty() { span.muted { (record.heading.trim_end()) "\n" } }
                (record.raw)
            }
        }
    } }
}

fn committed(steps: &[&Row<'_>]) -> Markup {
    html! {
        @if steps.is_empty() { p { "Nothing: no step has run." } }
        ul { @for Row { step, totals, partitions, .. } in steps { li {
            code { (step.name) } ": "
            @let records = totals.read + totals.read_skips;
            @if step.details.failures.iter().any(|error| error.is(class::OUT_OF_STEP)) {
                "its databases disagree, so its counters may not be what they hold."
            } @else if records > 0 {
                @if step.status == BatchStatus::Completed { "all " }
                strong { (counted(records, "record")) }
                " (" (number(totals.written)) " written, " (number(totals.filtered)) " filtered, " (number(totals.skips())) " skipped)"
                @if let Some((complete, count)) = partitions { ", with " (complete) " of " (count) " partitions complete" }
                "."
            } @else if step.status == BatchStatus::Completed { "all of it." }
            @else if totals.commits > 0 { (counted(totals.commits, "transaction")) "." }
            @else { "nothing." }
        } } }
    }
}

fn restart(run: &Run, steps: &[&Row<'_>]) -> Markup {
    let shown = run.shown();
    if shown.details.replay_of.is_some() {
        return html! { p { "A replay is not restarted. Replay the rejects again, and it goes on with those that are open." } };
    }
    let open: Vec<_> = steps.iter().filter(|row| !row.step.status.is_final()).collect();
    let job = run.served.as_ref().map(|served| &served.definition.job);
    let may_restart = job.is_some_and(|job| job.is_restartable() || shown.is_interrupted());
    let further = forms::further(run.served.as_deref(), shown);
    html! {
        @if job.is_some() && !may_restart { p { "Nothing: the job is not restartable." } } @else {
            ul {
                @if steps.iter().any(|row| row.step.status.is_final()) {
                    li { "It passes over the complete steps, unless they allow a start if complete." }
                }
                @for row in &open { li { code { (row.step.name) } (resumption(row)) } }
                @if open.is_empty() { li { "It goes on with the first step that has not run." } }
                li { "It reads the job file anew, and writes nothing twice that is committed." }
            }
        }
        @if job.is_none() { p { "This server cannot run the job. Where its file is, run " code { "chunkwise restart " (shown.id) } "." } }
        div.actions {
            @if may_restart { (run.action("restart", html! { (further) button.primary #restart { "Restart" } })) }
            @if run.may_act { details { summary { "Give up instead" } (abandon(run, &open)) } }
        }
    }
}

fn resumption(Row { totals, partitions, .. }: &Row<'_>) -> Markup {
    let records = totals.read + totals.read_skips;
    html! {
        @if let Some((complete, count)) = partitions {
            " runs the " (counted(count.saturating_sub(*complete) as u64, "unfinished partition")) ", each from its own checkpoint."
        } @else if records > 0 { " begins at " strong { "record " (number(records + 1)) } "." }
        @else if totals.commits > 0 { " goes on behind its last commit." }
        @else { " begins at its start." }
    }
}

fn abandon(run: &Run, open: &[&&Row<'_>]) -> Markup {
    run.action("abandon", html! {
        label.field {
            span { "Give up" }
            select name="step" {
                option value="" { "the whole instance, for good" }
                @for row in open { option value=(row.step.name) { "only step " (row.step.name) } }
            }
        }
        @for spec in run.served.iter().flat_map(|served| served.definition.specs()).filter(|spec| spec.secret) {
            (forms::field(spec, false, None))
        }
        button.danger data-confirm="What is committed stays, and the rest never runs. Abandon it?" { "Abandon" }
    })
}
