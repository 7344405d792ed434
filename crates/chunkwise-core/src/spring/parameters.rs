//! The Java class and the two Java texts of a parameter: the stored one and the hashed one.

use jiff::civil::Time;
use md5::{Digest, Md5};

use crate::{Decimal, JobParameters, Result, Type, Value};

/// The class that `PARAMETER_TYPE` names. Java has no class for bytes or JSON that Spring converts.
pub fn java_class(ty: Type) -> &'static str {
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

/// Reads a stored parameter back. One of a class that we do not know stays text.
pub fn parse_stored(class: &str, text: &str) -> Result<Value> {
    let ty = Type::ALL.iter().copied().find(|ty| java_class(*ty) == class);
    Value::parse(text, ty.unwrap_or(Type::Text))
}

/// Spring Batch 6's `JOB_KEY`: a hash of the identifying parameters.
pub fn job_key(parameters: &JobParameters) -> String {
    let mut identifying: Vec<_> = parameters.iter().filter(|(_, p)| p.identifying).collect();
    identifying.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
    let mut hash = Md5::new();
    for (name, parameter) in identifying {
        let value = hashed_text(&parameter.value);
        let class = java_class(parameter.value.ty().unwrap_or(Type::Text));
        hash.update(format!(
            "JobParameter{{name='{name}', value={value}, type=class {class}, identifying=true}}"
        ));
    }
    hex::encode(hash.finalize())
}

/// What Java's `toString` gives, in a process that runs in UTC.
fn hashed_text(value: &Value) -> String {
    match value {
        Value::Time(time) => local_time_text(*time),
        Value::Timestamp(moment) => format!("{}T{}", moment.date(), local_time_text(moment.time())),
        // Java drops the fraction, which would make two instants one job instance.
        Value::Timestamptz(instant) => format!(
            "{}{} UTC {}",
            instant.strftime("%a %b %d %H:%M:%S"),
            fraction(instant.subsec_nanosecond()),
            instant.strftime("%Y")
        ),
        other => stored_text(other),
    }
}

fn local_time_text(time: Time) -> String {
    match (time.second(), time.subsec_nanosecond()) {
        (0, 0) => time.strftime("%H:%M").to_string(),
        (_, nanos) => format!("{}{}", time.strftime("%H:%M:%S"), fraction(nanos)),
    }
}

/// Java prints a fraction of a second in groups of three digits.
fn fraction(nanos: i32) -> String {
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
