//! Numbers, times, statuses and links as the pages spell them.

use chunkwise_core::{BatchStatus, ExitStatus, JobExecution, Times};
use jiff::Timestamp;
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub(super) fn number(count: u64) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds as u64 {
        0 => format!("{:.0} ms", seconds.max(0.0) * 1000.0),
        1..60 => format!("{seconds:.1} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

/// From its start to its end, or to now.
pub(super) fn elapsed(times: &Times) -> Option<f64> {
    Some(times.ended.unwrap_or_else(Timestamp::now).duration_since(times.started?).as_secs_f64())
}

pub(super) fn took(times: &Times) -> String {
    elapsed(times).map_or("–".to_owned(), duration)
}

pub(super) fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// Such as `5 min ago` or `in 3 h`.
pub(super) fn relative(time: Timestamp) -> Markup {
    let ahead = time.duration_since(Timestamp::now()).as_secs();
    let span = match ahead.unsigned_abs() {
        seconds @ 0..90 => format!("{seconds} s"),
        seconds @ 90..5400 => format!("{} min", (seconds + 30) / 60),
        seconds @ 5400..172_800 => format!("{} h", (seconds + 1800) / 3600),
        seconds => format!("{} days", (seconds + 43_200) / 86_400),
    };
    html! { time datetime=(time) title=(moment(time)) {
        @match ahead { 1.. => { "in " (span) }, 0 => "now", _ => { (span) " ago" } }
    } }
}

/// The class that gives a status its colour.
pub(super) fn tone(status: BatchStatus) -> &'static str {
    match status {
        BatchStatus::Completed => "good",
        BatchStatus::Started | BatchStatus::Stopping => "live",
        BatchStatus::Stopped => "warn",
        BatchStatus::Failed | BatchStatus::Unknown => "bad",
        BatchStatus::Starting | BatchStatus::Abandoned => "idle",
    }
}

/// The status, with the exit code where that says more.
pub(super) fn badge(status: BatchStatus, exit: &ExitStatus) -> Markup {
    let (name, code) = (status.name(), exit.code.as_str());
    html! { span class={ "badge " (tone(status)) } {
        @if status.is_running() || code == name { (name) }
        @else if code.starts_with(name) { (code) }
        @else { (name) " (" (code) ")" }
    } }
}

pub(super) fn encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(super) fn job_link(name: &str) -> String {
    format!("jobs/{}", encoded(name))
}

pub(super) fn execution_link(id: i64) -> String {
    format!("executions/{id}")
}

/// The end of a path, which is what tells files apart.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').filter(|_| path.starts_with('/')).map_or(path, |(_, name)| name)
}

/// What tells its instance from the job's others.
pub(super) fn identity(execution: &JobExecution) -> Markup {
    let identifying = execution.parameters.iter().filter(|(_, parameter)| parameter.identifying);
    html! {
        @if execution.details.replay_of.is_some() { span.chip { "replay" } }
        @for (name, parameter) in identifying.filter(|(name, _)| !name.starts_with("replay.")) {
            @let value = parameter.value.to_string();
            span.chip title=(value) { span.muted { (name) "=" } (file_name(&value)) }
        }
    }
}
