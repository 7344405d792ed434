//! Values on the wire.

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use mysql::consts::{ColumnFlags, ColumnType};
use mysql::{Column, Value as Wire};

const BINARY_CHARSET: u16 = 63;
const MAX_DIGITS: usize = 65;
const MAX_SCALE: u16 = 30;

pub(super) fn sent(value: &Value) -> Result<Wire> {
    Ok(match value {
        Value::Null => Wire::NULL,
        Value::Integer(number) => Wire::Int(*number),
        Value::Boolean(truth) => Wire::Int(i64::from(*truth)),
        Value::Float(number) => Wire::Double(finite(*number)?),
        Value::Text(text) => Wire::Bytes(text.as_bytes().to_vec()),
        Value::Bytes(bytes) => Wire::Bytes(bytes.to_vec()),
        Value::Timestamptz(instant) => return sent(&Offset::UTC.to_datetime(*instant).into()),
        _ => {
            let mut text = Vec::new();
            value.write_text(&mut text);
            Wire::Bytes(text)
        }
    })
}

pub(super) fn finite(number: f64) -> Result<f64> {
    match number.is_finite() {
        true => Ok(number),
        false => Err(Error::conversion("MySQL has no NaN or infinity")),
    }
}

/// What stands for `value` in a statement. The driver sends decimals and bytes as text, with which
/// the server would compute as floats and as characters.
pub(super) fn mark(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Bytes(_) => "CAST(? AS BINARY)".to_owned(),
        Value::Decimal(number) => {
            let digits = || number.to_string().bytes().filter(u8::is_ascii_digit).count();
            if number.scale() > MAX_SCALE || (number.units().is_none() && digits() > MAX_DIGITS) {
                return Err(Error::conversion(format!(
                    "\"{number}\" has more than MySQL's {MAX_DIGITS} digits, {MAX_SCALE} of them behind the point"
                )));
            }
            format!("CAST(? AS DECIMAL({MAX_DIGITS}, {}))", number.scale())
        }
        _ => "?".to_owned(),
    })
}

/// The type of the values that [`received`] gives for a result's column.
pub(super) fn type_of(column: &Column) -> Type {
    use ColumnType::*;
    match column.column_type() {
        MYSQL_TYPE_LONGLONG if column.flags().contains(ColumnFlags::UNSIGNED_FLAG) => Type::Decimal,
        MYSQL_TYPE_BIT if column.column_length() >= 64 => Type::Decimal,
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG
        | MYSQL_TYPE_LONGLONG | MYSQL_TYPE_YEAR | MYSQL_TYPE_BIT => Type::Integer,
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => Type::Decimal,
        MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => Type::Float,
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => Type::Date,
        MYSQL_TYPE_TIME => Type::Time,
        MYSQL_TYPE_DATETIME => Type::Timestamp,
        MYSQL_TYPE_TIMESTAMP => Type::Timestamptz,
        MYSQL_TYPE_JSON => Type::Json,
        MYSQL_TYPE_NULL => Type::Text,
        _ if column.character_set() == BINARY_CHARSET => Type::Bytes,
        _ => Type::Text,
    }
}

pub(super) fn received(value: Wire, column: &Column) -> Result<Value> {
    let (value, ty) = (stored(value, column), type_of(column));
    let error = match (&value, ty) {
        _ if value.ty().is_none_or(|own| own == ty) => return Ok(value),
        (Value::Bytes(_), _) => Error::conversion("stored text is not UTF-8"),
        (_, Type::Time) => Error::conversion("the value is a duration, and no time of day")
            .with_hint("select it as text"),
        _ => Error::conversion(format!("\"{value}\" is not a {ty}"))
            .with_hint("select it as text, or as NULL with NULLIF"),
    };
    Err(error.about(format_args!("column {}", column.name_str())))
}

/// As [`received`], but what is no value of the column's type comes as its text, or else its bytes.
pub(super) fn stored(value: Wire, column: &Column) -> Value {
    let ty = type_of(column);
    let parsed = |text: &str, ty| Value::parse(text, ty).unwrap_or_else(|_| text.into());
    let time = |hour: u8, minute: u8, second: u8, micros: u32| {
        Time::new(hour as i8, minute as i8, second as i8, micros.saturating_mul(1000) as i32).ok()
    };
    match value {
        Wire::NULL => Value::Null,
        Wire::Int(number) if ty == Type::Decimal => Decimal::from(number).into(),
        Wire::Int(number) => number.into(),
        Wire::UInt(number) => parsed(&number.to_string(), ty),
        Wire::Float(number) => parsed(&number.to_string(), Type::Float),
        Wire::Double(number) => number.into(),
        Wire::Bytes(bits) if column.column_type() == ColumnType::MYSQL_TYPE_BIT => {
            let number = bits.iter().fold(0, |number, byte| number << 8 | u64::from(*byte));
            stored(Wire::UInt(number), column)
        }
        Wire::Bytes(bytes) if ty == Type::Bytes => bytes.into(),
        Wire::Bytes(bytes) => match str::from_utf8(&bytes) {
            // The session's zone is UTC.
            Ok(text) if ty == Type::Timestamptz => parsed(&format!("{text}+00"), ty),
            Ok(text) => parsed(text, ty),
            Err(_) => bytes.into(),
        },
        Wire::Date(year, month, day, hour, minute, second, micros) => {
            let date = Date::new(year as i16, month as i8, day as i8).ok();
            let moment = date.zip(time(hour, minute, second, micros));
            let value = moment.and_then(|(date, time)| match ty {
                Type::Date => Some(date.into()),
                Type::Timestamptz => {
                    Offset::UTC.to_timestamp(date.to_datetime(time)).ok().map(Value::from)
                }
                _ => Some(date.to_datetime(time).into()),
            });
            value.unwrap_or_else(|| {
                let date = format!("{year:04}-{month:02}-{day:02}");
                let clock = clock(hour.into(), minute, second, micros);
                if ty == Type::Date { date } else { format!("{date} {clock}") }.into()
            })
        }
        Wire::Time(negative, days, hour, minute, second, micros) => {
            match time(hour, minute, second, micros).filter(|_| !negative && days == 0) {
                Some(time) => time.into(),
                None => {
                    let clock = clock(days * 24 + u32::from(hour), minute, second, micros);
                    format!("{}{clock}", if negative { "-" } else { "" }).into()
                }
            }
        }
    }
}

fn clock(hours: u32, minute: u8, second: u8, micros: u32) -> String {
    let fraction = format!(".{micros:06}");
    format!("{hours:02}:{minute:02}:{second:02}{}", fraction.trim_end_matches(['0', '.']))
}
