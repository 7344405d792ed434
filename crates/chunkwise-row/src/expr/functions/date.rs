//! Arithmetic on dates, and time zones. The session's zone is UTC.

use chunkwise_core::{Decimal, Error, Result};
use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};

use super::Function;

pub(super) const FUNCTIONS: &[Function] = functions! {
    "+"(date: Date, days: Integer) -> Date { add_days(*date, *days)? }
    "+"(days: Integer, date: Date) -> Date { add_days(*date, *days)? }
    "-"(date: Date, days: Integer) -> Date { add_days(*date, days.saturating_neg())? }
    "-"(a: Date, b: Date) -> Integer { a.duration_since(*b).as_hours() / 24 }
    "make_date"(year: Integer, month: Integer, day: Integer) -> Date {
        make_date(*year, *month, *day)?
    }
    "to_timestamp"(seconds: Decimal) -> Timestamptz { from_epoch(seconds)? }
    "timezone"(name: Text, instant: Timestamptz) -> Timestamp with zone = time_zone(name) {
        in_range(Ok(zone.to_datetime(*instant)))?
    }
    "timezone"(name: Text, clock: Timestamp) -> Timestamptz with zone = time_zone(name) {
        // Of a time that a change of clocks skips or repeats, PostgreSQL takes the later reading.
        instant_in_range(zone.to_ambiguous_timestamp(*clock).later())?
    }
};

pub(in crate::expr) fn to_utc(instant: Timestamp) -> DateTime {
    Offset::UTC.to_datetime(instant)
}

pub(in crate::expr) fn from_utc(clock: DateTime) -> Result<Timestamp> {
    instant_in_range(Offset::UTC.to_timestamp(clock))
}

pub(super) fn out_of_range() -> Error {
    Error::conversion("the result is not between the years 1 and 9999")
}

pub(super) fn in_range(moment: Result<DateTime, jiff::Error>) -> Result<DateTime> {
    moment.ok().filter(|moment| moment.year() > 0).ok_or_else(out_of_range)
}

fn instant_in_range(instant: Result<Timestamp, jiff::Error>) -> Result<Timestamp> {
    instant.ok().filter(|instant| to_utc(*instant).year() > 0).ok_or_else(|| {
        Error::conversion("the result is not an instant between 0001-01-01 and 9999-12-30")
    })
}

fn add_days(date: Date, days: i64) -> Result<Date> {
    let sum = Span::new().try_days(days).and_then(|days| date.checked_add(days));
    Ok(in_range(sum.map(DateTime::from))?.date())
}

pub(super) fn make_date(year: i64, month: i64, day: i64) -> Result<Date> {
    let date =
        || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
    date()
        .filter(|date| date.year() > 0)
        .ok_or_else(|| Error::conversion(format!("{year:04}-{month:02}-{day:02} is not a date")))
}

fn from_epoch(seconds: &Decimal) -> Result<Timestamp> {
    let microseconds = seconds.round(6)?.units().ok_or_else(out_of_range)?;
    instant_in_range(Timestamp::from_microsecond(microseconds))
}

/// Abbreviations and offsets are refused: in PostgreSQL `CET` has no summer time, and `+02` lies
/// west of Greenwich.
fn time_zone(name: &str) -> Result<TimeZone> {
    if ["UTC", "GMT"].iter().any(|utc| utc.eq_ignore_ascii_case(name)) {
        return Ok(TimeZone::UTC);
    }
    let zone = name.contains('/').then(|| TimeZone::get(name).ok()).flatten();
    zone.filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        Error::conversion(format!("there is no time zone `{name}`"))
            .with_hint("write UTC, or a name from the system's tzdata such as Europe/Paris")
    })
}
