//! `CAST`: the names of types, and the conversions between them.

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use compact_str::ToCompactString;
use jiff::civil::DateTime;

use super::code::{Code, null_result, wrong_row};
use super::functions::{from_utc, to_utc};
use super::typed::Typed;
use crate::names;

/// The type that a cast names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    ty: Type,
    limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Bits(u32),
    Digits { precision: i16, scale: i16 },
    Characters(usize),
}

const POSTGRES_NAMES: &[(&str, Type)] = &[
    ("varchar", Type::Text),
    ("character varying", Type::Text),
    ("bigint", Type::Integer),
    ("int", Type::Integer),
    ("int8", Type::Integer),
    ("int4", Type::Integer),
    ("int2", Type::Integer),
    ("smallint", Type::Integer),
    ("numeric", Type::Decimal),
    ("dec", Type::Decimal),
    ("float8", Type::Float),
    ("double precision", Type::Float),
    ("bool", Type::Boolean),
    ("time without time zone", Type::Time),
    ("timestamp without time zone", Type::Timestamp),
    ("timestamp with time zone", Type::Timestamptz),
    ("bytea", Type::Bytes),
];

impl Target {
    /// Reads a type in lower case, such as `numeric(12,2)`.
    pub fn named(written: &str) -> Result<Self> {
        let (name, modifiers) = written.split_once('(').unwrap_or((written, ""));
        let ours = Type::ALL.iter().map(|ty| (ty.name(), *ty));
        let known = ours.chain(POSTGRES_NAMES.iter().copied());
        let Some((_, ty)) = known.clone().find(|(known, _)| *known == name) else {
            let instead = |other| {
                Error::config(format!("the type `{name}` is not supported"))
                    .with_hint(format!("use `{other}`"))
            };
            return Err(match name {
                "real" | "float4" => instead(Type::Float),
                "char" | "character" | "uuid" => instead(Type::Text),
                "jsonb" => instead(Type::Json),
                _ => names::unknown("type", name, known.map(|(name, _)| name)),
            });
        };
        let unsupported = || Error::config(format!("the type `{written}` is not supported"));
        let modifiers = modifiers.trim_end_matches(')').split_terminator(',');
        let modifiers: Result<Vec<i32>, _> = modifiers.map(|text| text.trim().parse()).collect();
        let digits = |precision: i32, scale: i32| {
            Some(Limit::Digits { precision: precision as i16, scale: scale as i16 })
        };
        let limit = match (ty, name, modifiers.map_err(|_| unsupported())?.as_slice()) {
            (_, "smallint" | "int2", []) => Some(Limit::Bits(16)),
            (_, "int4", []) => Some(Limit::Bits(32)),
            (_, _, []) => None,
            (Type::Decimal, _, &[precision @ 1..=1000]) => digits(precision, 0),
            (Type::Decimal, _, &[precision @ 1..=1000, scale @ -1000..=1000]) => {
                digits(precision, scale)
            }
            (_, "varchar" | "character varying", &[length @ 1..=i32::MAX]) => {
                Some(Limit::Characters(length as usize))
            }
            _ => return Err(unsupported()),
        };
        Ok(Self { ty, limit })
    }

    pub fn cast(self, operand: Typed) -> Result<Typed> {
        let code = operand.cast(self.ty)?;
        Ok(Typed::new(
            self.ty,
            match self.limit {
                Some(limit) => limit.enforce(code)?,
                None => code,
            },
        ))
    }
}

impl Limit {
    fn enforce(self, code: Code) -> Result<Code> {
        Ok(match self {
            Self::Bits(bits) => Code::apply(vec![code], move |[value]| match value {
                Value::Integer(n) if matches!(n >> (bits - 1), 0 | -1) => Ok(Value::Integer(*n)),
                Value::Integer(n) => {
                    Err(Error::conversion(format!("{n} does not fit {bits} bits")))
                }
                other => null_result(&[other]),
            }),
            Self::Digits { precision, scale } => {
                let bound: Decimal = format!("1e{}", precision - scale).parse()?;
                Code::apply(vec![code], move |[value]| {
                    let Value::Decimal(number) = value else { return null_result(&[value]) };
                    let rounded = number.round(scale)?;
                    if rounded >= bound || rounded.negated() >= bound {
                        let message = format!("{number} does not fit numeric({precision},{scale})");
                        return Err(Error::conversion(message));
                    }
                    Ok(Value::Decimal(rounded))
                })
            }
            Self::Characters(most) => Code::apply(vec![code], move |[value]| match value {
                Value::Text(text) if text.chars().nth(most).is_none() => Ok(value.clone()),
                Value::Text(text) => {
                    let length = text.chars().count();
                    Err(Error::conversion(format!(
                        "{length} characters do not fit varchar({most})"
                    ))
                    .with_hint(format!("to cut the text, write `left(x, {most})`")))
                }
                other => null_result(&[other]),
            }),
        })
    }
}

/// The cast of `code` from one type to another.
pub(super) fn convert(code: Code, from: Type, to: Type) -> Result<Code> {
    use Type::{Boolean, Date, Decimal, Float, Integer, Text, Time, Timestamp, Timestamptz};
    match (from, to) {
        _ if from == to => Ok(code),
        (Text, _)
        | (_, Text)
        | (Integer | Decimal | Float, Integer | Decimal | Float)
        | (Integer, Boolean)
        | (Boolean, Integer)
        | (Date | Timestamp | Timestamptz, Date | Timestamp | Timestamptz)
        | (Timestamp | Timestamptz, Time) => {
            Ok(Code::apply(vec![code], move |[value]| convert_value(value, to)))
        }
        _ => Err(Error::config(format!("{from} cannot be cast to {to}"))),
    }
}

fn convert_value(value: &Value, to: Type) -> Result<Value> {
    let too_large = || Error::conversion(format!("{value} does not fit an integer of 64 bits"));
    Ok(match (value, to) {
        (Value::Null, _) => Value::Null,
        (Value::Text(text), _) => parse(text, to)?,
        (Value::Integer(n), Type::Text) => Value::Text(n.to_compact_string().into()),
        (_, Type::Text) => Value::Text(value.to_compact_string().into()),
        (Value::Integer(n), Type::Decimal) => Value::Decimal((*n).into()),
        (Value::Integer(n), Type::Float) => Value::Float(*n as f64),
        (Value::Integer(n), Type::Boolean) => Value::Boolean(*n != 0),
        (Value::Boolean(truth), Type::Integer) => Value::Integer((*truth).into()),
        (Value::Decimal(number), Type::Integer) => {
            Value::Integer(number.round(0)?.units().ok_or_else(too_large)?)
        }
        (Value::Decimal(_), Type::Float) => value.convert(Type::Float)?,
        (Value::Float(number), Type::Integer) => {
            let (whole, least) = (number.round_ties_even(), i64::MIN as f64);
            let fits = (least..-least).contains(&whole);
            Value::Integer(fits.then_some(whole as i64).ok_or_else(too_large)?)
        }
        (Value::Float(number), Type::Decimal) => Value::Decimal(float_to_decimal(*number)?),
        (Value::Date(date), _) => from_civil((*date).into(), to)?,
        (Value::Timestamp(moment), _) => from_civil(*moment, to)?,
        (Value::Timestamptz(instant), _) => from_civil(to_utc(*instant), to)?,
        _ => return Err(wrong_row()),
    })
}

/// Keeps the 15 digits that a float is sure to hold, as PostgreSQL does.
fn float_to_decimal(number: f64) -> Result<Decimal> {
    let text = format!("{number:.14e}");
    match text.split_once('e') {
        Some((digits, exponent)) => {
            format!("{}e{exponent}", digits.trim_end_matches('0').trim_end_matches('.')).parse()
        }
        None => Err(Error::conversion(format!("{} is not a decimal", Value::Float(number)))),
    }
}

fn from_civil(moment: DateTime, to: Type) -> Result<Value> {
    Ok(match to {
        Type::Date => Value::Date(moment.date()),
        Type::Time => Value::Time(moment.time()),
        Type::Timestamptz => Value::Timestamptz(from_utc(moment)?),
        _ => Value::Timestamp(moment),
    })
}

/// Reads text as [`Value::parse`] does, but an instant with no offset is in UTC, and bytes may be
/// plain text.
pub(super) fn parse(text: &str, to: Type) -> Result<Value> {
    match to {
        Type::Bytes if !text.contains('\\') => Ok(text.as_bytes().to_vec().into()),
        Type::Timestamptz => Value::parse(text, to).or_else(|error| {
            convert_value(&Value::parse(text, Type::Timestamp).map_err(|_| error)?, to)
        }),
        _ => Value::parse(text, to),
    }
}
