//! How the values of options are written.

use std::time::Duration;

use chunkwise::BatchStatus;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

type Parsed<T> = Result<T, &'static str>;

pub fn duration(text: &str) -> Parsed<Duration> {
    let days = SpanRelativeTo::days_are_24_hours();
    let signed = text.parse::<Span>().and_then(|span| span.to_duration(days));
    signed.and_then(Duration::try_from).map_err(|_| "write a duration such as 90d, 12h or 0s")
}

pub fn lease(text: &str) -> Parsed<Duration> {
    let sensible = Duration::from_millis(100)..=Duration::from_secs(86_400);
    let lease = duration(text).ok().filter(|lease| sensible.contains(lease));
    lease.ok_or("write 100ms to 24h, such as 30s")
}

pub fn moment(text: &str) -> Parsed<Timestamp> {
    let in_utc = |_| text.parse::<DateTime>().and_then(|moment| Offset::UTC.to_timestamp(moment));
    let ago = || Timestamp::now().checked_sub(duration(text).ok()?).ok();
    let moment = text.parse().or_else(in_utc).ok().or_else(ago);
    moment.ok_or("write a date or a time in UTC, such as 2025-01-31T22:00, or an age such as 7d")
}

pub fn status(text: &str) -> Result<BatchStatus, String> {
    text.parse()
        .map_err(|_| format!("write one of {}", BatchStatus::ALL.map(BatchStatus::name).join(", ")))
}

pub fn pair(text: &str) -> Parsed<(String, String)> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
