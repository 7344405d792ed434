//! The fields of dates and times: `extract`, `date_part` and `date_trunc`.

use chunkwise_core::{Decimal, Error, Result};
use jiff::ToSpan;
use jiff::civil::{Date, DateTime, Time};

use super::Function;
use super::date::{from_utc, in_range, make_date, to_utc};
use crate::names;

pub(super) const FUNCTIONS: &[Function] = functions! {
    "extract"(name: Text, date: Date) -> Decimal with field = Field::of_date(name) {
        field.read((*date).into()).trunc(0)?
    }
    "extract"(name: Text, time: Time) -> Decimal with field = Field::of_time(name) {
        field.read(EPOCH.to_datetime(*time))
    }
    "extract"(name: Text, moment: Timestamp) -> Decimal with field = Field::named(name) {
        field.read(*moment)
    }
    "extract"(name: Text, instant: Timestamptz) -> Decimal with field = Field::named(name) {
        field.read(to_utc(*instant))
    }
    "date_part"(name: Text, date: Date) -> Float with field = Field::named(name) {
        field.read_float((*date).into())
    }
    "date_part"(name: Text, time: Time) -> Float with field = Field::of_time(name) {
        field.read_float(EPOCH.to_datetime(*time))
    }
    "date_part"(name: Text, moment: Timestamp) -> Float with field = Field::named(name) {
        field.read_float(*moment)
    }
    "date_part"(name: Text, instant: Timestamptz) -> Float with field = Field::named(name) {
        field.read_float(to_utc(*instant))
    }
    "date_trunc"(name: Text, moment: Timestamp) -> Timestamp with unit = Field::unit(name) {
        unit.truncate(*moment)?
    }
    "date_trunc"(name: Text, instant: Timestamptz) -> Timestamptz with unit = Field::unit(name) {
        from_utc(unit.truncate(to_utc(*instant))?)?
    }
};

pub(super) const EPOCH: Date = Date::constant(1970, 1, 1);

/// The units come first, from the shortest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Field {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    Century,
    Millennium,
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    IsoYear,
    Epoch,
}

const FIELDS: &[(&str, Field)] = &[
    ("microsecond", Field::Microsecond),
    ("millisecond", Field::Millisecond),
    ("second", Field::Second),
    ("minute", Field::Minute),
    ("hour", Field::Hour),
    ("day", Field::Day),
    ("week", Field::Week),
    ("month", Field::Month),
    ("quarter", Field::Quarter),
    ("year", Field::Year),
    ("decade", Field::Decade),
    ("century", Field::Century),
    ("millennium", Field::Millennium),
    ("dow", Field::DayOfWeek),
    ("isodow", Field::IsoDayOfWeek),
    ("doy", Field::DayOfYear),
    ("isoyear", Field::IsoYear),
    ("epoch", Field::Epoch),
];

impl Field {
    fn named(name: &str) -> Result<Self> {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        let found = FIELDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(singular));
        found.map(|(_, field)| *field).ok_or_else(|| {
            let unknown = names::unknown("field", name, FIELDS.iter().map(|(name, _)| *name));
            Error::conversion(unknown.message()).with_hint(unknown.hint().unwrap_or_default())
        })
    }

    fn named_if(name: &str, fits: fn(Self) -> bool, refusal: &str) -> Result<Self> {
        let field = Some(Self::named(name)?).filter(|field| fits(*field));
        field.ok_or_else(|| Error::conversion(format!("{refusal} `{name}`")))
    }

    fn of_date(name: &str) -> Result<Self> {
        Self::named_if(name, |field| field >= Self::Day, "a date has no")
    }

    fn of_time(name: &str) -> Result<Self> {
        Self::named_if(name, |field| field < Self::Day || field == Self::Epoch, "a time has no")
    }

    fn unit(name: &str) -> Result<Self> {
        Self::named_if(name, |field| field <= Self::Millennium, "date_trunc cannot cut to")
    }

    fn read(self, moment: DateTime) -> Decimal {
        let (units, scale) = self.units(moment);
        Decimal::new(units, scale)
    }

    fn read_float(self, moment: DateTime) -> f64 {
        let (units, scale) = self.units(moment);
        units as f64 / 10_f64.powi(scale.into())
    }

    /// The field's digits, and how many of them lie behind the point.
    fn units(self, moment: DateTime) -> (i64, u16) {
        let microseconds =
            i64::from(moment.second()) * 1_000_000 + i64::from(moment.subsec_nanosecond() / 1000);
        let whole: i16 = match self {
            Self::Microsecond => return (microseconds, 0),
            Self::Millisecond => return (microseconds, 3),
            Self::Second => return (microseconds, 6),
            Self::Epoch => return (moment.duration_since(EPOCH.into()).as_micros() as i64, 6),
            Self::Minute => moment.minute().into(),
            Self::Hour => moment.hour().into(),
            Self::Day => moment.day().into(),
            Self::Week => moment.iso_week_date().week().into(),
            Self::Month => moment.month().into(),
            Self::Quarter => ((moment.month() + 2) / 3).into(),
            Self::Year => moment.year(),
            Self::Decade => moment.year() / 10,
            Self::Century => (moment.year() + 99) / 100,
            Self::Millennium => (moment.year() + 999) / 1000,
            Self::DayOfWeek => moment.weekday().to_sunday_zero_offset().into(),
            Self::IsoDayOfWeek => moment.weekday().to_monday_one_offset().into(),
            Self::DayOfYear => moment.day_of_year(),
            Self::IsoYear => moment.iso_week_date().year(),
        };
        (whole.into(), 0)
    }

    fn truncate(self, moment: DateTime) -> Result<DateTime> {
        let (year, month) = (i64::from(moment.year()), i64::from(moment.month()));
        let at = |hour, minute, second, nanosecond| {
            let time = Time::new(hour, minute, second, nanosecond);
            in_range(time.map(|time| moment.date().to_datetime(time)))
        };
        let first_of = |year, month| make_date(year, month, 1).map(DateTime::from);
        let (hour, minute, second) = (moment.hour(), moment.minute(), moment.second());
        match self {
            Self::Millisecond => {
                at(hour, minute, second, i32::from(moment.millisecond()) * 1_000_000)
            }
            Self::Second => at(hour, minute, second, 0),
            Self::Minute => at(hour, minute, 0, 0),
            Self::Hour => at(hour, 0, 0, 0),
            Self::Day => Ok(moment.start_of_day()),
            Self::Week => {
                let since_monday = moment.weekday().to_monday_zero_offset();
                in_range(moment.start_of_day().checked_sub(since_monday.days()))
            }
            Self::Month => first_of(year, month),
            Self::Quarter => first_of(year, month - (month - 1) % 3),
            Self::Year => first_of(year, 1),
            Self::Decade => first_of(year - year % 10, 1),
            Self::Century => first_of(year - (year - 1) % 100, 1),
            Self::Millennium => first_of(year - (year - 1) % 1000, 1),
            _ => Ok(moment),
        }
    }
}
