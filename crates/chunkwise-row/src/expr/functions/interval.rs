//! Interval literals, and adding them to dates and times.

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use jiff::civil::DateTime;
use jiff::{SignedDuration, Span};

use super::date::{from_utc, in_range, out_of_range, to_utc};
use crate::expr::code::{Code, null_result};
use crate::expr::typed::{Ty, Typed};

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// Three counts that do not convert into each other, and are added in this order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interval {
    months: i64,
    days: i64,
    microseconds: i64,
}

impl Interval {
    /// Reads counts with their units, such as `1 year -2 days 1.5 hours`, or `02:30:00`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(&text.to_ascii_lowercase()).ok_or_else(|| {
            Error::config(format!(
                "\"{text}\" is not an interval such as '1 month 2 days 1.5 hours'"
            ))
        })
    }

    fn read(text: &str) -> Option<Self> {
        let mut total = Self::default();
        let mut words = text.split_whitespace().peekable();
        words.peek()?;
        while let Some(word) = words.next() {
            let (count, unit) = match word.find(|letter: char| letter.is_ascii_alphabetic()) {
                Some(start) => word.split_at(start),
                None if word.contains(':') => {
                    total.microseconds = total.microseconds.checked_add(clock(word)?)?;
                    continue;
                }
                None => (word, words.next()?),
            };
            let (part, size) = match unit {
                "years" | "year" | "y" => (&mut total.months, 12),
                "months" | "month" | "mons" | "mon" => (&mut total.months, 1),
                "weeks" | "week" | "w" => (&mut total.days, 7),
                "days" | "day" | "d" => (&mut total.days, 1),
                "hours" | "hour" | "h" => (&mut total.microseconds, HOUR),
                "minutes" | "minute" | "mins" | "min" | "m" => (&mut total.microseconds, MINUTE),
                "seconds" | "second" | "secs" | "sec" | "s" => (&mut total.microseconds, SECOND),
                "milliseconds" | "millisecond" | "ms" => (&mut total.microseconds, 1000),
                "microseconds" | "microsecond" | "us" => (&mut total.microseconds, 1),
                _ => return None,
            };
            *part = part.checked_add(whole_multiple(count, size)?)?;
        }
        Some(total)
    }

    /// Compiles `moment + times * self`.
    pub(in crate::expr) fn add_to(self, moment: Typed, times: Typed) -> Result<Typed> {
        let times =
            times.coerce(Type::Integer).map_err(|error| error.about("an interval's factor"))?;
        let ty = match moment.ty {
            Ty::Any => return Ok(Typed::pending(None)),
            Ty::Known(Type::Date) => Type::Timestamp,
            Ty::Known(ty @ (Type::Time | Type::Timestamp | Type::Timestamptz)) => ty,
            other => {
                return Err(Error::config(format!(
                    "an interval cannot be added to {}",
                    other.name()
                ))
                .with_hint("cast it with `::date` or `::timestamp`"));
            }
        };
        let code = Code::apply(vec![moment.coerce(ty)?, times], move |values| {
            let [moment, Value::Integer(times)] = values else { return null_result(&values) };
            let interval = self.times(*times).ok_or_else(out_of_range)?;
            Ok(match moment {
                Value::Time(time) => time.wrapping_add(interval.duration()).into(),
                Value::Timestamp(moment) => interval.after(*moment)?.into(),
                Value::Timestamptz(instant) => from_utc(interval.after(to_utc(*instant))?)?.into(),
                _ => return null_result(&values),
            })
        });
        Ok(Typed::new(ty, code))
    }

    fn times(self, factor: i64) -> Option<Self> {
        Some(Self {
            months: self.months.checked_mul(factor)?,
            days: self.days.checked_mul(factor)?,
            microseconds: self.microseconds.checked_mul(factor)?,
        })
    }

    fn duration(self) -> SignedDuration {
        SignedDuration::from_micros(self.microseconds)
    }

    fn after(self, moment: DateTime) -> Result<DateTime> {
        let sum = || {
            let moment = moment.checked_add(Span::new().try_months(self.months)?)?;
            moment.checked_add(Span::new().try_days(self.days)?)?.checked_add(self.duration())
        };
        in_range(sum())
    }
}

/// `count` times `size`, unless that leaves a fraction.
fn whole_multiple(count: &str, size: i64) -> Option<i64> {
    let product = count.parse::<Decimal>().ok()?.checked_mul(&size.into()).ok()?;
    product.trunc(0).ok().filter(|whole| *whole == product)?.units()
}

/// The microseconds in `[-]H:MM[:SS[.F]]`.
fn clock(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (hours, rest) = text.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
    let hours = i64::from(hours.parse::<u32>().ok()?).checked_mul(HOUR)?;
    let minutes = i64::from(minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60)?) * MINUTE;
    let seconds =
        whole_multiple(seconds, SECOND).filter(|seconds| (0..MINUTE).contains(seconds))?;
    Some(sign * hours.checked_add(minutes + seconds)?)
}
