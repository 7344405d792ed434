//! Values on the wire: sent as text, so that the server parses every type, and received in binary.

use std::fmt::Write;

use bytes::BytesMut;
use chunkwise_core::{Decimal, Type as Own, Value};
use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use tokio_postgres::types::{Format, FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};

type WireResult<T> = Result<T, Box<dyn std::error::Error + Sync + Send>>;

#[derive(Debug)]
pub(super) struct Sent<'a>(pub &'a Value);

impl Sent<'_> {
    /// The type that the same value has as a literal: text takes whatever type its place asks for.
    pub fn ty(&self) -> Type {
        match self.0 {
            Value::Null | Value::Text(_) | Value::Json(_) => Type::UNKNOWN,
            Value::Integer(number) if i32::try_from(*number).is_ok() => Type::INT4,
            Value::Integer(_) => Type::INT8,
            Value::Decimal(_) => Type::NUMERIC,
            Value::Float(_) => Type::FLOAT8,
            Value::Boolean(_) => Type::BOOL,
            Value::Date(_) => Type::DATE,
            Value::Time(_) => Type::TIME,
            Value::Timestamp(_) => Type::TIMESTAMP,
            Value::Timestamptz(_) => Type::TIMESTAMPTZ,
            Value::Bytes(_) => Type::BYTEA,
        }
    }
}

impl ToSql for Sent<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> WireResult<IsNull> {
        write!(out, "{}", self.0)?;
        Ok(if self.0.is_null() { IsNull::Yes } else { IsNull::No })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// The type of what [`Received`] makes of a value of `ty`, if it knows that.
pub(super) fn type_of(ty: &Type) -> Option<Own> {
    Some(match *ty {
        Type::BOOL => Own::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => Own::Integer,
        Type::FLOAT4 | Type::FLOAT8 => Own::Float,
        Type::NUMERIC => Own::Decimal,
        Type::DATE => Own::Date,
        Type::TIME => Own::Time,
        Type::TIMESTAMP => Own::Timestamp,
        Type::TIMESTAMPTZ => Own::Timestamptz,
        Type::BYTEA => Own::Bytes,
        Type::JSON | Type::JSONB => Own::Json,
        Type::UUID | Type::VOID => Own::Text,
        _ if is_text(ty) => Own::Text,
        _ => return None,
    })
}

/// Whether the binary form is the text.
fn is_text(ty: &Type) -> bool {
    matches!(*ty, Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::UNKNOWN)
        || matches!(ty.kind(), Kind::Enum(_))
        || ty.name() == "citext"
}

/// A value in the binary form of a type that only the server knows.
#[derive(Debug)]
pub(super) struct Undecoded<'a>(pub &'a [u8]);

impl<'a> FromSql<'a> for Undecoded<'a> {
    fn from_sql(_: &Type, raw: &'a [u8]) -> WireResult<Self> {
        Ok(Self(raw))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl ToSql for Undecoded<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> WireResult<IsNull> {
        out.extend_from_slice(self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// What no [`Value`] of its type holds, such as `infinity` or a date BC, is the server's text for it.
pub(super) struct Received(pub Value);

impl FromSql<'_> for Received {
    #[inline]
    fn from_sql(ty: &Type, raw: &[u8]) -> WireResult<Self> {
        let text = |raw| WireResult::Ok(str::from_utf8(raw)?);
        let long = || WireResult::Ok(i64::from_be_bytes(raw.try_into()?));
        let int = || WireResult::Ok(i32::from_be_bytes(raw.try_into()?));
        Ok(Self(match *ty {
            Type::BOOL => bool::from_sql(ty, raw)?.into(),
            Type::INT2 => i32::from(i16::from_sql(ty, raw)?).into(),
            Type::INT4 => int()?.into(),
            Type::INT8 => long()?.into(),
            Type::OID => i64::from(u32::from_sql(ty, raw)?).into(),
            Type::FLOAT4 => f32::from_sql(ty, raw)?.to_string().parse::<f64>()?.into(),
            Type::FLOAT8 => f64::from_sql(ty, raw)?.into(),
            Type::NUMERIC => numeric(raw)?,
            Type::DATE => match int()? {
                i32::MAX => "infinity".into(),
                i32::MIN => "-infinity".into(),
                days => date(days.into()).map_or_else(|| far(days.into(), ""), Value::Date),
            },
            Type::TIME => match long()? {
                DAY => "24:00:00".into(),
                micros => time(micros).into(),
            },
            Type::TIMESTAMP => timestamp(long()?, false),
            Type::TIMESTAMPTZ => timestamp(long()?, true),
            Type::BYTEA => raw.to_vec().into(),
            Type::JSON => Value::Json(text(raw)?.into()),
            // Behind a version byte.
            Type::JSONB => Value::Json(text(raw.get(1..).unwrap_or_default())?.into()),
            Type::UUID => {
                let mut uuid = hex::encode(<[u8; 16]>::try_from(raw)?);
                [20, 16, 12, 8].into_iter().for_each(|at| uuid.insert(at, '-'));
                uuid.into()
            }
            Type::VOID => Value::Null,
            _ if is_text(ty) => text(raw)?.into(),
            _ => return Err(format!("cast values of type {ty} to text").into()),
        }))
    }

    fn from_sql_null(_: &Type) -> WireResult<Self> {
        Ok(Self(Value::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Dates count days from this one, and timestamps microseconds.
const EPOCH: Date = Date::constant(2000, 1, 1);
const DAY: i64 = 86_400_000_000;

pub(super) fn date(days: i64) -> Option<Date> {
    EPOCH.checked_add(SignedDuration::from_hours(24 * days)).ok().filter(|date| date.year() > 0)
}

fn time(micros: i64) -> Time {
    Time::MIN.wrapping_add(SignedDuration::from_micros(micros))
}

fn timestamp(micros: i64, is_instant: bool) -> Value {
    let (days, time) = match micros {
        i64::MAX => return "infinity".into(),
        i64::MIN => return "-infinity".into(),
        _ => (micros.div_euclid(DAY), time(micros.rem_euclid(DAY))),
    };
    let value = date(days).map(|date| date.to_datetime(time)).and_then(|moment| match is_instant {
        true => Offset::UTC.to_timestamp(moment).ok().map(Value::from),
        false => Some(moment.into()),
    });
    value.unwrap_or_else(|| far(days, &format!(" {time}{}", if is_instant { "+00" } else { "" })))
}

/// The text of a day in any year. The calendar repeats every 400 years.
fn far(days: i64, time: &str) -> Value {
    const CYCLE: i64 = 146_097;
    let alike = EPOCH.saturating_add(SignedDuration::from_hours(24 * days.rem_euclid(CYCLE)));
    let year = i64::from(alike.year()) + 400 * days.div_euclid(CYCLE);
    let (year, era) = if year > 0 { (year, "") } else { (1 - year, " BC") };
    format!("{year:04}-{:02}-{:02}{time}{era}", alike.month(), alike.day()).into()
}

/// A numeric is a count, the weight of the first group, a sign, a scale, and groups of four digits.
pub(super) fn numeric(raw: &[u8]) -> WireResult<Value> {
    let &[_, weight, sign, scale, ref groups @ ..] = raw.as_chunks().0 else {
        return Err("a numeric is cut short".into());
    };
    let (weight, scale) = (i16::from_be_bytes(weight), i16::from_be_bytes(scale));
    let groups = groups.iter().map(|group| i16::from_be_bytes(*group));
    let is_negative = match u16::from_be_bytes(sign) {
        0 => false,
        0x4000 => true,
        0xD000 => return Ok("Infinity".into()),
        0xF000 => return Ok("-Infinity".into()),
        _ => return Ok("NaN".into()),
    };
    let shift = 4 * (i32::from(weight) + 1 - groups.len() as i32) + i32::from(scale);
    let small = || {
        let digits = groups
            .clone()
            .try_fold(0_i64, |sum, group| sum.checked_mul(10_000)?.checked_add(group.into()))?;
        let factor = 10_i64.checked_pow(shift.unsigned_abs())?;
        if shift < 0 { Some(digits / factor) } else { digits.checked_mul(factor) }
    };
    Ok(Value::Decimal(match small() {
        Some(units) => Decimal::new(if is_negative { -units } else { units }, scale.unsigned_abs()),
        None => numeric_text(is_negative, weight, scale, &groups.collect::<Vec<_>>()).parse()?,
    }))
}

fn numeric_text(is_negative: bool, weight: i16, scale: i16, groups: &[i16]) -> String {
    let group = |power: i16| {
        let index = usize::try_from(i32::from(weight) - i32::from(power)).ok();
        format!("{:04}", index.and_then(|index| groups.get(index)).unwrap_or(&0))
    };
    let whole: String = (0..=weight.max(0)).rev().map(group).collect();
    let mut fraction: String = (1..=scale / 4 + 1).map(|place| group(-place)).collect();
    fraction.truncate(scale.unsigned_abs().into());
    format!("{}{whole}.{fraction}", if is_negative { "-" } else { "" })
}
