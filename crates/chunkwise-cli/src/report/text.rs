//! Executions as people read them.

use chunkwise::files::Encoding;
use chunkwise::jobfile::{Preview, Sample};
use chunkwise::protocol::InDoubt;
use chunkwise::{
    BatchStatus, Error, ExecutionContext, ExitStatus, JobExecution, Reject, StepExecution, Times,
    Value,
};
use jiff::Timestamp;

use super::log::described;
use super::table::{lined_up, table};

pub fn thousands(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

pub fn records(count: u64) -> String {
    format!("{} record{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// Its steps, but of many partitions only those that did not complete.
fn listed(execution: &JobExecution) -> Vec<&StepExecution> {
    const MANY: usize = 20;
    let has_many = execution.steps.len() - execution.flow_steps().count() > MANY;
    let is_routine =
        |step: &&StepExecution| step.partition().is_some() && step.status == BatchStatus::Completed;
    execution.steps.iter().filter(|step| !(has_many && is_routine(step))).collect()
}

/// The steps of an execution, and how it ended.
pub fn summary(execution: &JobExecution) -> String {
    let listed = listed(execution);
    let rows = listed.iter().map(|step| {
        let counters = step.counters;
        [
            format!("{}{}", if step.partition().is_some() { "  " } else { "" }, step.name),
            status(step.status, &step.exit),
            thousands(counters.read),
            thousands(counters.written),
            thousands(counters.filtered),
            thousands(counters.skips()),
            thousands(counters.commits),
            thousands(counters.rollbacks),
            thousands(counters.retries),
            duration(&step.times),
        ]
    });
    let headings = [
        "Step",
        "Status",
        ">Read",
        ">Written",
        ">Filtered",
        ">Skipped",
        ">Commits",
        ">Rollbacks",
        ">Retries",
        ">Time",
    ];
    let mut lines =
        if execution.steps.is_empty() { Vec::new() } else { vec![table(headings, rows)] };
    if let left_out @ 1.. = execution.steps.len() - listed.len() {
        lines.push(format!(
            "{} partitions that completed are listed only with --json.",
            thousands(left_out as u64)
        ));
    }
    for step in execution.flow_steps().filter(|step| step.details.earlier.read > 0) {
        let (read, written) = (thousands(step.totals().read), thousands(step.totals().written));
        lines.push(format!(
            "Over all its attempts, `{}` read {read} and wrote {written}.",
            step.name
        ));
    }
    lines.push(format!(
        "Job `{}`, execution {}: {}",
        execution.instance.job,
        execution.id,
        status(execution.status, &execution.exit)
    ));
    lines.join("\n")
}

/// All that is recorded of an execution.
pub fn details(execution: &JobExecution, in_doubt: &[InDoubt]) -> String {
    let mut lines = vec![summary(execution), String::new()];
    let mut fact = |name: &str, value: String| lines.push(format!("{name:<11} {value}"));
    fact("Instance", execution.instance.id.to_string());
    execution.details.source.iter().for_each(|file| fact("File", file.clone()));
    fact("Started", moment(execution.times.started));
    fact("Ended", moment(execution.times.ended));
    for (name, parameter) in execution.parameters.iter() {
        let role = if parameter.identifying { "" } else { " (not identifying)" };
        fact("Parameter", format!("{name} = {}{role}", parameter.value));
    }
    fact("Context", format!("job: {}", entries(&execution.context)));
    for step in listed(execution) {
        step.worker()
            .iter()
            .for_each(|worker| fact("Worker", format!("step `{}`: {worker}", step.name)));
        fact("Context", format!("step `{}`: {}", step.name, entries(&step.context)));
        if let Some(checkpoint) = &step.details.checkpoint {
            fact("Checkpoint", format!("step `{}`: in {}", step.name, checkpoint.decider));
        }
    }
    for InDoubt { step, resource, label, is_decided, .. } in in_doubt {
        let fate = if *is_decided { "commit" } else { "roll back" };
        fact(
            "In doubt",
            format!(
                "step `{step}`: {label} in {resource}, which the next run or `recover` will {fate}"
            ),
        );
    }
    let is_told = |error: &Error| {
        execution
            .failures()
            .any(|told| told.place() == error.place() && told.cause().ends_with(&error.cause()))
    };
    let of_partitions = execution
        .steps
        .iter()
        .filter(|step| step.partition().is_some() && !step.details.killed)
        .flat_map(|step| {
            let untold = step.details.failures.iter().filter(|error| !is_told(error));
            untold.map(|error| described(&error.clone().about(format_args!("`{}`", step.name))))
        });
    lines.extend(execution.failures().map(described).chain(of_partitions));
    lines.join("\n")
}

pub fn history(executions: &[JobExecution]) -> String {
    let rows = executions.iter().map(|execution| {
        let identifying =
            execution.parameters.iter().filter(|(_, parameter)| parameter.identifying);
        let identifying =
            identifying.map(|(name, parameter)| format!("{name}={}", parameter.value));
        [
            execution.id.to_string(),
            execution.instance.job.clone(),
            execution.instance.id.to_string(),
            status(execution.status, &execution.exit),
            moment(execution.times.started),
            duration(&execution.times),
            thousands(execution.flow_steps().map(|step| step.counters.written).sum()),
            identifying.collect::<Vec<_>>().join(" "),
        ]
    });
    table([">Id", "Job", ">Instance", "Status", "Started", ">Time", ">Written", "Parameters"], rows)
}

/// A reject on two lines: why, and the start of the record.
pub fn reject(step: &str, reject: &Reject) -> String {
    const SHOWN: usize = 200;
    let Reject { number, phase, class, message, .. } = reject;
    let place = reject.source.as_ref().zip(reject.line);
    let place = place.map(|(source, line)| format!(" at {source}:{line}")).unwrap_or_default();
    let state = if reject.resolved { " (resolved)" } else { "" };
    let heading = format!("{number}{state}: step `{step}`, {phase}{place}: [{class}] {message}");
    let Some(text) = reject.text().map(|text| Encoding::of_reject(reject).lossy(text)) else {
        return heading;
    };
    let cut = text.floor_char_boundary(SHOWN);
    let more = if cut < text.len() { " ..." } else { "" };
    format!("{heading}\n    {}{more}", text[..cut].replace('\n', "\n    "))
}

/// The rows of a dry run of one step.
pub fn preview(preview: &Preview) -> String {
    let step = &preview.step;
    let part = if preview.is_of_first_partition { ", first partition" } else { "" };
    let samples = preview.samples.iter().map(|Sample { writer, columns, rows, .. }| {
        let cell = |value: &Value| match value {
            Value::Null => "NULL".to_owned(),
            _ => value.to_string().replace('\n', "\\n").replace('\t', "\\t"),
        };
        let is_number = |at| {
            rows.iter().any(|row| {
                matches!(row.0[at], Value::Integer(_) | Value::Decimal(_) | Value::Float(_))
            })
        };
        let lines: Vec<_> = [columns.clone()]
            .into_iter()
            .chain(rows.iter().map(|row| row.0.iter().map(cell).collect()))
            .collect();
        let table = lined_up(&lines, &(0..columns.len()).map(is_number).collect::<Vec<_>>());
        format!(
            "step `{step}`{part}, writer {writer}:\n{}",
            if rows.is_empty() { "no rows" } else { &table }
        )
    });
    let skipped =
        preview.rejects.iter().map(|skipped| format!("would skip {}", reject(step, skipped)));
    let parts: Vec<_> = samples.chain(skipped).collect();
    if parts.is_empty() { format!("step `{step}`: not run") } else { parts.join("\n\n") }
}

fn entries(context: &ExecutionContext) -> String {
    let entries: Vec<_> = context.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    if entries.is_empty() { "empty".to_owned() } else { entries.join(", ") }
}

/// The status, with the exit code where that says more.
pub(super) fn status(status: BatchStatus, exit: &ExitStatus) -> String {
    if status.is_running() || exit.code == status.name() {
        status.to_string()
    } else if exit.code.starts_with(status.name()) {
        exit.code.clone()
    } else {
        format!("{status} ({})", exit.code)
    }
}

fn moment(instant: Option<Timestamp>) -> String {
    instant.map_or("-".to_owned(), |instant| instant.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

fn duration(times: &Times) -> String {
    let Some((started, ended)) = times.started.zip(times.ended) else { return "-".to_owned() };
    let elapsed = ended.duration_since(started);
    match elapsed.as_secs() {
        ..60 => format!("{:.2}s", elapsed.as_secs_f64()),
        seconds => format!("{:#}", jiff::SignedDuration::from_secs(seconds)),
    }
}
