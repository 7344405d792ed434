//! The Java class of a parameter, and the text that is stored for it.

use jiff::civil::{DateTime, Time};

use crate::{Decimal, Error, JobParameter, Result, Type, Value};

/// The class that `PARAMETER_TYPE` names. Java has no class for bytes or JSON that Spring converts.
pub(crate) fn java_class(ty: Type) -> &'static str {
    match ty {
        Type::Text | Type::Bytes | Type::Json => "java.lang.String",
        Type::Integer => "java.lang.Long",
        Type::Decimal => "java.math.BigDecimal",
        Type::Float => "java.lang.Double",
        Type::Boolean => "java.lang.Boolean",
        Type::Date => "java.time.LocalDate",
        Type::Time => "java.time.LocalTime",
        Type::Timestamp => "java.time.LocalDateTime",
        Type::Timestamptz => "java.util.Date",
    }
}

/// The text that `PARAMETER_VALUE` holds.
pub fn stored_text(value: &Value) -> String {
    match value {
        Value::Float(number) => double_text(*number),
        Value::Decimal(number) => big_decimal_text(number),
        Value::Timestamp(moment) => moment.to_string(),
        Value::Timestamptz(instant) => {
            format!(
                "{}{}Z",
                instant.strftime("%Y-%m-%dT%H:%M:%S"),
                fraction(instant.subsec_nanosecond())
            )
        }
        other => other.to_string(),
    }
}

/// The parameter that Spring Batch makes of `text` and a class such as `java.lang.Integer`. It keeps
/// that class, so it is stored and hashed as there.
pub fn parameter(text: &str, class: &str, identifying: bool) -> Result<JobParameter> {
    let value = value_of(text, class).unwrap_or_else(|| {
        Err(Error::config(format!("`{class}` is not a class that a parameter can have here"))
            .with_hint("use java.lang.String, Long, Integer, Double or Boolean, java.math.BigDecimal, java.util.Date, or java.time.LocalDate, LocalTime or LocalDateTime"))
    })?;
    Ok(JobParameter::of_class(value, class, identifying))
}

/// Reads a stored parameter back. What none of our types holds stays text, and keeps its class.
pub fn stored_parameter(text: &str, class: &str, identifying: bool) -> JobParameter {
    let value = value_of(text, class).and_then(Result::ok).unwrap_or_else(|| text.into());
    JobParameter::of_class(value, class, identifying)
}

/// `None` for a class that we do not know.
fn value_of(text: &str, class: &str) -> Option<Result<Value>> {
    let unfit = || Error::conversion(format!("\"{text}\" is not a {class}"));
    let whole = |fits: fn(i64) -> bool| {
        text.trim()
            .parse()
            .ok()
            .filter(|number| fits(*number))
            .map(Value::Integer)
            .ok_or_else(unfit)
    };
    // Java counts nanoseconds, which only text keeps here.
    let finely = |ty, is_valid: bool| {
        Value::parse(text, ty).or_else(|error| is_valid.then(|| text.into()).ok_or(error))
    };
    let is_plain = text.contains('.') && !text.contains(['+', 'Z', '[']);
    Some(match class {
        "java.lang.Integer" => whole(|number| i32::try_from(number).is_ok()),
        "java.lang.Short" => whole(|number| i16::try_from(number).is_ok()),
        "java.lang.Byte" => whole(|number| i8::try_from(number).is_ok()),
        "java.math.BigInteger" => whole(|_| true),
        "java.lang.Float" => (text.trim().parse::<f32>().map_err(|_| unfit()))
            .and_then(|number| Value::parse(&number.to_string(), Type::Float)),
        "java.time.LocalTime" => finely(Type::Time, is_plain && text.parse::<Time>().is_ok()),
        "java.time.LocalDateTime" => {
            finely(Type::Timestamp, is_plain && text.parse::<DateTime>().is_ok())
        }
        _ => Value::parse(text, *Type::ALL.iter().find(|ty| java_class(**ty) == class)?),
    })
}

/// Java prints a fraction of a second in groups of three digits.
pub(super) fn fraction(nanos: i32) -> String {
    let digits = format!(".{:09}", nanos.rem_euclid(1_000_000_000));
    digits.trim_end_matches("000").trim_end_matches('.').to_owned()
}

fn double_text(number: f64) -> String {
    if !number.is_finite() {
        return Value::Float(number).to_string();
    }
    let plain = number == 0.0 || (1e-3..1e7).contains(&number.abs());
    let text = if plain { number.to_string() } else { format!("{number:E}") };
    let (mantissa, exponent) = text.split_at(text.find('E').unwrap_or(text.len()));
    format!("{mantissa}{}{exponent}", if mantissa.contains('.') { "" } else { ".0" })
}

/// Java writes an exponent once the first digit stands more than six places behind the point.
fn big_decimal_text(number: &Decimal) -> String {
    let text = number.to_string();
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with('-')));
    let Some(fraction) = unsigned.strip_prefix("0.") else { return text };
    let zeros = fraction.find(|digit| digit != '0').unwrap_or(fraction.len() - 1);
    if zeros < 6 {
        return text;
    }
    let (first, rest) = fraction[zeros..].split_at(1);
    format!("{sign}{first}{}{rest}E-{}", if rest.is_empty() { "" } else { "." }, zeros + 1)
}
