//! What each kind of column needs done to a value so that the server changes nothing. Even in strict
//! mode it rounds, cuts fractions and spaces, and pads bytes.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use jiff::tz::Offset;

use super::{json, values};
use crate::fit;

#[derive(Clone)]
pub(super) enum Kind {
    Integer(RangeInclusive<i128>),
    /// `BOOLEAN`, which is `TINYINT(1)`.
    Flag(RangeInclusive<i128>),
    Bits(RangeInclusive<i128>),
    Decimal {
        whole_digits: u16,
        scale: u16,
    },
    Real,
    Double,
    Date,
    /// A time, timestamp or instant, with this many digits behind the point.
    Moment(Type, u32),
    Text {
        length: usize,
        in_bytes: bool,
    },
    Bytes {
        exactly: Option<usize>,
    },
    Enum(HashSet<String>),
    Set(HashSet<String>),
    Json,
    /// The server parses the value, strictly.
    Unknown,
}

impl Kind {
    pub fn fit(&self, value: &Value) -> Result<Value> {
        match self {
            Self::Integer(range) => number(whole(value, range)?),
            Self::Flag(range) => number(whole_or_truth(value, range)?),
            Self::Bits(range) => {
                let bytes = (whole_or_truth(value, range)? as u64).to_be_bytes();
                let unused = (*range.end() as u64).leading_zeros() as usize / 8;
                Ok(bytes[unused..].to_vec().into())
            }
            Self::Decimal { whole_digits, scale } => {
                let number: Decimal = fit::exactly(value, Type::Decimal)?.get()?;
                let number = number.round(*scale as i16)?;
                match is_within(&number, *whole_digits) {
                    true => Ok(number.into()),
                    false => Err(Error::conversion(format!(
                        "\"{number}\" has more than the column's {whole_digits} digits before the point"
                    ))),
                }
            }
            Self::Double => Ok(values::finite(fit::exactly(value, Type::Float)?.get()?)?.into()),
            Self::Real => {
                let double = values::finite(fit::exactly(value, Type::Float)?.get()?)?;
                // A cast would round a second time.
                let real: f32 = format!("{double:e}").parse().unwrap_or(double as f32);
                fit::require_same_number(value, &real.to_string())?;
                Ok(f64::from(real).into())
            }
            Self::Date => fit::exactly(value, Type::Date),
            Self::Moment(ty, digits) => moment(value, *ty, *digits),
            Self::Text { length, in_bytes } => {
                let text = value.to_string();
                let (found, unit) = if *in_bytes {
                    (text.len(), "bytes")
                } else {
                    (text.chars().count(), "characters")
                };
                match found <= *length {
                    true => Ok(text.into()),
                    false => Err(Error::conversion(format!(
                        "the value has {found} {unit}, and the column holds {length}"
                    ))),
                }
            }
            Self::Bytes { exactly } => bytes(value, *exactly),
            Self::Enum(members) => match value.to_string() {
                text if members.contains(&text) => Ok(text.into()),
                text => Err(Error::conversion(format!("\"{text}\" is not one of its members"))),
            },
            Self::Set(members) => {
                let (text, mut seen) = (value.to_string(), HashSet::new());
                match text.is_empty()
                    || text.split(',').all(|one| members.contains(one) && seen.insert(one))
                {
                    true => Ok(text.as_str().into()),
                    false => {
                        Err(Error::conversion(format!("\"{text}\" is not a set of its members")))
                    }
                }
            }
            Self::Json => {
                let text = fit::exactly(value, Type::Json)?.to_string();
                json::require_exact_numbers(&text)?;
                Ok(text.into())
            }
            Self::Unknown if matches!(value, Value::Bytes(_)) => Ok(value.clone()),
            Self::Unknown => Ok(value.to_string().into()),
        }
    }
}

pub(super) fn is_within(number: &Decimal, whole_digits: u16) -> bool {
    let digits = match number.units() {
        Some(units) => units.unsigned_abs().checked_ilog10().map_or(0, |log| log as usize + 1),
        None => fit::significant(number).len(),
    };
    digits <= usize::from(whole_digits) + usize::from(number.scale())
}

fn whole(value: &Value, range: &RangeInclusive<i128>) -> Result<i128> {
    let number = match value {
        Value::Boolean(truth) => i128::from(*truth),
        _ => match fit::exactly(value, Type::Integer) {
            Ok(number) => number.get::<i64>()?.into(),
            Err(error) => value.to_string().trim_ascii().parse().map_err(|_| error)?,
        },
    };
    if range.contains(&number) {
        return Ok(number);
    }
    Err(Error::conversion(format!(
        "\"{number}\" is outside its range, {} to {}",
        range.start(),
        range.end()
    )))
}

fn whole_or_truth(value: &Value, range: &RangeInclusive<i128>) -> Result<i128> {
    whole(value, range).or_else(|error| value.get::<bool>().map(i128::from).map_err(|_| error))
}

fn number(whole: i128) -> Result<Value> {
    i64::try_from(whole)
        .map_or_else(|_| Value::parse(&whole.to_string(), Type::Decimal), |small| Ok(small.into()))
}

/// An instant comes back as a timestamp in UTC, which is the session's zone.
fn moment(value: &Value, ty: Type, digits: u32) -> Result<Value> {
    let (moment, nanos) = match fit::exactly(value, ty)? {
        Value::Time(time) => (time.into(), time.subsec_nanosecond()),
        Value::Timestamp(moment) => (moment.into(), moment.subsec_nanosecond()),
        Value::Timestamptz(instant) => {
            (Offset::UTC.to_datetime(instant).into(), instant.subsec_nanosecond())
        }
        _ => return Err(Error::conversion(format!("\"{value}\" is too late for a TIMESTAMP"))),
    };
    if nanos % 10_i32.pow(9 - digits.min(9)) == 0 {
        return Ok(moment);
    }
    Err(Error::conversion(format!(
        "\"{value}\" has more than the column's {digits} digits behind the point"
    ))
    .with_hint("give the column a higher precision, such as DATETIME(6)"))
}

fn bytes(value: &Value, exactly: Option<usize>) -> Result<Value> {
    let uuid = |text: &str| {
        let is_uuid = exactly == Some(16) && text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        is_uuid.then(|| hex::decode(text.replace('-', "")).ok()).flatten()
    };
    let bytes: Vec<u8> = match value {
        Value::Bytes(bytes) => bytes.to_vec(),
        Value::Text(text) if text.starts_with("\\x") => value.get()?,
        _ => {
            let text = value.to_string();
            uuid(&text).unwrap_or_else(|| text.into_bytes())
        }
    };
    match exactly.filter(|length| *length != bytes.len()) {
        Some(length) => Err(Error::conversion(format!(
            "the value has {} bytes, and the column holds exactly {length}",
            bytes.len()
        ))),
        None => Ok(bytes.into()),
    }
}

/// The members in `enum('a','it''s')`. The server would also take another case, or a position.
pub(super) fn members(declared: &str) -> HashSet<String> {
    let (mut members, mut chars) = (HashSet::new(), declared.chars().peekable());
    while chars.any(|c| c == '\'') {
        let mut member = String::new();
        while let Some(c) = chars.next() {
            member.push(match c {
                '\'' if chars.next_if_eq(&'\'').is_none() => break,
                '\\' => match chars.next() {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('0') => '\0',
                    other => other.unwrap_or(c),
                },
                _ => c,
            });
        }
        members.insert(member);
    }
    members
}
