//! Values on the wire: sent as text, so that the server parses every type, and received in binary.

use std::fmt::Write;

use bytes::BytesMut;
use chunkwise_core::Value;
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

pub(super) struct Received(pub Value);

impl FromSql<'_> for Received {
    fn from_sql(ty: &Type, raw: &[u8]) -> WireResult<Self> {
        let text = |raw| WireResult::Ok(str::from_utf8(raw)?);
        Ok(Self(match *ty {
            Type::BOOL => bool::from_sql(ty, raw)?.into(),
            Type::INT2 => i32::from(i16::from_sql(ty, raw)?).into(),
            Type::INT4 => i32::from_sql(ty, raw)?.into(),
            Type::INT8 => i64::from_sql(ty, raw)?.into(),
            Type::FLOAT4 => f32::from_sql(ty, raw)?.to_string().parse::<f64>()?.into(),
            Type::FLOAT8 => f64::from_sql(ty, raw)?.into(),
            Type::NUMERIC => Value::Decimal(numeric_text(raw)?.parse()?),
            Type::DATE => Value::Date(FromSql::from_sql(ty, raw)?),
            Type::TIME => Value::Time(FromSql::from_sql(ty, raw)?),
            Type::TIMESTAMP => Value::Timestamp(FromSql::from_sql(ty, raw)?),
            Type::TIMESTAMPTZ => Value::Timestamptz(FromSql::from_sql(ty, raw)?),
            Type::BYTEA => raw.to_vec().into(),
            Type::JSON => Value::Json(text(raw)?.into()),
            // Behind a version byte.
            Type::JSONB => Value::Json(text(raw.get(1..).unwrap_or_default())?.into()),
            Type::VOID => Value::Null,
            _ if <&str as FromSql>::accepts(ty) || matches!(ty.kind(), Kind::Enum(_)) => {
                text(raw)?.into()
            }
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

/// A numeric is a count, the weight of the first group, a sign, a scale, and groups of four digits.
fn numeric_text(raw: &[u8]) -> WireResult<String> {
    let words: Vec<_> = raw.as_chunks().0.iter().map(|word| i16::from_be_bytes(*word)).collect();
    let &[_, weight, sign @ (0 | 0x4000), scale, ref groups @ ..] = words.as_slice() else {
        return Err("NaN and infinity are not decimals".into());
    };
    let group = |power: i16| {
        let index = usize::try_from(i32::from(weight) - i32::from(power)).ok();
        format!("{:04}", index.and_then(|index| groups.get(index)).unwrap_or(&0))
    };
    let whole: String = (0..=weight.max(0)).rev().map(group).collect();
    let mut fraction: String = (1..=scale / 4 + 1).map(|place| group(-place)).collect();
    fraction.truncate(scale.unsigned_abs().into());
    Ok(format!("{}{whole}.{fraction}", if sign == 0 { "" } else { "-" }))
}
