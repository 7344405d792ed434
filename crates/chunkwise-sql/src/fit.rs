//! Fits a value to a column's type, exactly or not at all. Left to itself, a database guesses at
//! text and cuts what it has no room for.

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;

/// `value` as a value of `ty`, or a `data.conversion` error. NULL stays NULL.
///
/// Only an instant behind the last that [`Value`] holds, such as the common 9999-12-31, comes back
/// as text: a timestamp in UTC, and [`UTC`].
pub(crate) fn exactly(value: &Value, ty: Type) -> Result<Value> {
    match (ty, value) {
        (_, Value::Null) => Ok(Value::Null),
        (Type::Float, _) => float(value),
        // Such as a price times 100.
        (Type::Integer, Value::Decimal(number)) if number.trunc(0)? == *number => {
            convert(&number.trunc(0)?.into(), ty)
        }
        (Type::Date, _) => convert(value, ty).or_else(|error| at_midnight(value).ok_or(error)),
        (Type::Timestamp, Value::Timestamptz(instant)) => {
            Ok(Offset::UTC.to_datetime(*instant).into())
        }
        (Type::Timestamptz, _) => convert(value, ty).or_else(|error| in_utc(value).ok_or(error)),
        _ => convert(value, ty),
    }
}

/// The offset that both databases read as UTC.
pub(crate) const UTC: &str = "+00:00";

/// Fails unless `shortest`, the text that a float column would give back, is the number `value`.
pub(crate) fn require_same_number(value: &Value, shortest: &str) -> Result<()> {
    // NaN and infinity have no digits to lose.
    let Ok(Value::Decimal(number)) = convert(value, Type::Decimal) else { return Ok(()) };
    if shortest.parse::<Decimal>().is_ok_and(|stored| stored == number) {
        return Ok(());
    }
    Err(Error::conversion(format!("\"{value}\" would lose digits as a float"))
        .with_hint("round it with `set`, or give the column a type that holds it exactly"))
}

/// The digits of `number`, without the zeros before them.
pub(crate) fn significant(number: &Decimal) -> String {
    number
        .to_string()
        .chars()
        .filter(char::is_ascii_digit)
        .skip_while(|digit| *digit == '0')
        .collect()
}

/// Text is parsed where it lies, without a copy.
fn convert(value: &Value, ty: Type) -> Result<Value> {
    match value {
        Value::Text(text) => Value::parse(text, ty),
        _ => value.convert(ty),
    }
}

fn float(value: &Value) -> Result<Value> {
    let float = convert(value, Type::Float)?;
    require_same_number(value, &float.to_string())?;
    Ok(float)
}

fn at_midnight(value: &Value) -> Option<Value> {
    let moment: DateTime = value.get().ok()?;
    (moment.time() == Time::MIN).then(|| moment.date().into())
}

fn in_utc(value: &Value) -> Option<Value> {
    let text = value.to_string();
    let local = [UTC, "+00", "Z"].iter().find_map(|utc| text.trim_ascii_end().strip_suffix(utc));
    let moment = Value::parse(local.unwrap_or(&text), Type::Timestamp).ok()?;
    Some(match Offset::UTC.to_timestamp(moment.get().ok()?) {
        Ok(instant) => instant.into(),
        Err(_) => format!("{moment}{UTC}").into(),
    })
}
