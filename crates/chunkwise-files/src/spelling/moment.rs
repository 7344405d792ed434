//! Dates and times in a format, and in a time zone.

use chunkwise_core::{Error, Result, Type, Value};
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};

use super::{Spelling, not, perhaps_null};

const USUAL_DATES: [&str; 23] = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d%m%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d.%m.%y",
    "%y/%m/%d",
    "%y.%m.%d",
    "%y-%m-%d",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%Y. %m. %d.",
];
const USUAL_TIMES: [&str; 6] =
    ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H%M%S", "%H.%M.%S%.f"];

impl Spelling {
    /// The usual formats in which `text` is a value of `ty`.
    #[doc(hidden)]
    pub fn formats_of(text: &str, ty: Type) -> impl Iterator<Item = String> {
        let dates = if ty == Type::Time { &[""][..] } else { &USUAL_DATES };
        let times = if ty == Type::Date { &[""][..] } else { &USUAL_TIMES };
        let offset = if ty == Type::Timestamptz { " %z" } else { "" };
        let formats = dates.iter().flat_map(move |date| {
            times.iter().map(move |time| format!("{date} {time}{offset}").trim().to_owned())
        });
        formats.filter(move |format| Self::default().formatted(text, format, ty).is_ok())
    }

    /// A format that cannot write a value has a part that the type lacks, and that reading would drop.
    pub(super) fn check_format(&self, ty: Type) -> Result<()> {
        let specimen = match ty {
            Type::Time => Time::MIN.into(),
            Type::Timestamptz => jiff::Timestamp::UNIX_EPOCH.into(),
            _ => Value::parse("2024-11-30", ty)?,
        };
        let format = self.format.as_deref().unwrap_or_default();
        let unfit = |why: &str| {
            Error::config(format!("the format `{format}` does not suit a {}: {why}", ty.name()))
        };
        if !format.contains('%') {
            return Err(unfit("it has no `%`")
                .with_hint("write it as `strftime` does, as in `%d/%m/%Y %H:%M:%S`"));
        }
        self.write_moment(&specimen, &mut Vec::new()).map_err(|error| unfit(error.message()))
    }

    pub(super) fn parse_moment(&self, text: &str, ty: Type) -> Result<Value> {
        let moment = match (&self.format, &self.time_zone) {
            (Some(format), _) => self.formatted(text, format, ty),
            (None, Some(zone)) if ty == Type::Timestamptz => {
                match Value::parse(text, Type::Timestamp) {
                    Ok(Value::Timestamp(local)) => in_zone(text, local, zone),
                    _ => Value::parse(text, ty),
                }
            }
            (None, _) => Value::parse(text, ty),
        };
        moment.map_err(|error| match self.likely_cause(text, ty) {
            Some(hint) => error.with_hint(hint),
            None => perhaps_null(error, text),
        })
    }

    fn likely_cause(&self, text: &str, ty: Type) -> Option<String> {
        let fits_with_zero =
            |format: &String| self.formatted(&format!("0{text}"), format, ty).is_ok();
        let hint = if ty == Type::Timestamptz && Value::parse(text, Type::Timestamp).is_ok() {
            "set `time-zone`, or make the type `timestamp`"
        } else if self.format.as_ref().is_some_and(fits_with_zero) {
            "it lacks a digit: it is cut off, or has lost a leading zero"
        } else if text.parse::<f64>().is_ok_and(|days| (10_000.0..80_000.0).contains(&days)) {
            "this may be a spreadsheet's count of days: format the cells as dates, and save again"
        } else {
            let formats: Vec<_> =
                Self::formats_of(text, ty).map(|format| format!("`{format}`")).collect();
            return (!formats.is_empty())
                .then(|| format!("the column's `format` may be {}", formats.join(" or ")));
        };
        Some(hint.to_owned())
    }

    fn formatted(&self, text: &str, format: &str, ty: Type) -> Result<Value> {
        let misfit = || not(text, &format!("a {} in the format `{format}`", ty.name()));
        let parts = BrokenDownTime::parse(format, text)
            .ok()
            .filter(|_| has_all_digits(text, format))
            .ok_or_else(misfit)?;
        // jiff reads a 60th second as the 59th.
        let is_clamped = parts.second() == Some(59)
            && text.rmatch_indices("60").any(|(at, _)| {
                let other =
                    BrokenDownTime::parse(format, format!("{}58{}", &text[..at], &text[at + 2..]));
                other.is_ok_and(|other| other.second() == Some(58))
            });
        let is_too_fine = parts.subsec_nanosecond().is_some_and(|nanos| nanos % 1000 != 0);
        if is_clamped || is_too_fine || parts.year().is_some_and(|year| year < 1) {
            return Err(misfit());
        }
        let moment = match (ty, &self.time_zone) {
            (Type::Date, _) => parts.to_date().map(Value::from),
            (Type::Time, _) => parts.to_time().map(Value::from),
            (Type::Timestamp, _) => parts.to_datetime().map(Value::from),
            _ if parts.offset().is_some() || parts.timestamp().is_some() => {
                parts.to_timestamp().map(Value::from)
            }
            (_, Some(zone)) => {
                return in_zone(text, parts.to_datetime().map_err(|_| misfit())?, zone);
            }
            (_, None) => {
                return Err(misfit().with_hint("give the format a `%z`, or set `time-zone`"));
            }
        };
        moment.map_err(|_| misfit())
    }

    pub(super) fn write_moment(&self, moment: &Value, out: &mut Vec<u8>) -> Result<()> {
        let in_own_zone = |instant: &jiff::Timestamp| {
            let offset =
                self.time_zone.as_ref().map_or(Offset::UTC, |zone| zone.to_offset(*instant));
            let mut parts = BrokenDownTime::from(offset.to_datetime(*instant));
            parts.set_offset(Some(offset));
            parts.set_timestamp(Some(*instant));
            parts
        };
        let (parts, format) = match (moment, self.format.as_deref()) {
            (Value::Date(date), Some(format)) => ((*date).into(), format),
            (Value::Time(time), Some(format)) => ((*time).into(), format),
            (Value::Timestamp(local), Some(format)) => ((*local).into(), format),
            (Value::Timestamptz(instant), Some(format)) => (in_own_zone(instant), format),
            (Value::Timestamptz(instant), None) if self.time_zone.is_some() => {
                (in_own_zone(instant), "%F %T%.f%:z")
            }
            _ => {
                moment.write_text(out);
                return Ok(());
            }
        };
        parts.format(format, out).map_err(|error| Error::conversion(error.to_string()))
    }
}

/// jiff takes a number with too few digits, and so reads `2024011` as the first of January, and `24` as the year 24.
fn has_all_digits(text: &str, format: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    let mut has = |least: usize| least == 0 || runs.next().is_some_and(|run| run.len() >= least);
    // The digits of the numbers that touch one another so far: as few as will do, and in full.
    let (mut least, mut full, mut rest) = (0, 0, format.chars());
    while let Some(c) = rest.next() {
        let (alone, width) =
            match if c == '%' { rest.next() } else { c.is_ascii_digit().then_some('#') } {
                Some('Y') => (4, 4),
                Some('y' | 'C' | 'M' | 'S') => (2, 2),
                Some('d' | 'm' | 'H' | 'I') => (1, 2),
                Some('j') => (1, 3),
                Some('#') => (1, 1),
                Some('F') => return has_all_digits(text, &format.replace("%F", "%Y-%m-%d")),
                Some('T') => return has_all_digits(text, &format.replace("%T", "%H:%M:%S")),
                None | Some('a' | 'A' | 'b' | 'B' | 'p' | 'P') => {
                    if !has(least) {
                        return false;
                    }
                    (least, full) = (0, 0);
                    continue;
                }
                // What has no one width, such as a fraction or an offset, usually comes last.
                Some(_) => break,
            };
        least = if full == 0 { alone } else { full + width };
        full += width;
    }
    has(least)
}

fn in_zone(text: &str, local: DateTime, zone: &TimeZone) -> Result<Value> {
    zone.to_ambiguous_timestamp(local).unambiguous().map(Value::from).map_err(|_| {
        not(text, "one instant in its time zone, where the clocks change then")
            .with_hint("have the file give offsets")
    })
}
