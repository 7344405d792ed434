//! The canonical text of each type: what PostgreSQL prints, with `true` and `false` spelt out.

use std::fmt;

use bigdecimal::BigDecimal;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::{Type, Value};
use crate::{Error, Result};

impl Value {
    /// Reads `text` as a value of `ty`, exactly or not at all. Only text keeps the spaces around it.
    pub fn parse(text: &str, ty: Type) -> Result<Value> {
        let bare = text.trim_ascii();
        let value = match ty {
            Type::Text => Some(Value::Text(text.into())),
            Type::Integer => bare.parse().ok().map(Value::Integer),
            Type::Decimal => return bare.parse().map(Value::Decimal),
            Type::Float => parse_float(bare).map(Value::Float),
            Type::Boolean => parse_boolean(bare).map(Value::Boolean),
            Type::Date => parse_date(bare).map(Value::Date),
            Type::Time => parse_time(bare).map(Value::Time),
            Type::Timestamp => parse_timestamp(bare).map(Value::Timestamp),
            Type::Timestamptz => parse_instant(bare).map(Value::Timestamptz),
            Type::Bytes => {
                let bytes = bare.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok());
                bytes.map(Value::from)
            }
            Type::Json => serde_json::from_str::<serde::de::IgnoredAny>(bare)
                .ok()
                .map(|_| Value::Json(bare.into())),
        };
        value.ok_or_else(|| not_a(ty, text))
    }

    /// Appends the canonical text. NULL appends nothing.
    pub fn write_text(&self, out: &mut Vec<u8>) {
        match self {
            Value::Null => {}
            Value::Text(text) => out.extend_from_slice(text.as_bytes()),
            Value::Json(text) => out.extend_from_slice(text.as_bytes()),
            Value::Integer(n) => out.extend_from_slice(itoa::Buffer::new().format(*n).as_bytes()),
            Value::Decimal(number) => number.write_text(out),
            Value::Float(number) => out.extend_from_slice(float_text(*number).as_bytes()),
            Value::Boolean(truth) => out.extend_from_slice(if *truth { b"true" } else { b"false" }),
            Value::Date(date) => write_date(*date, out),
            Value::Time(time) => out.extend_from_slice(time.to_string().as_bytes()),
            Value::Timestamp(moment) => {
                write_date(moment.date(), out);
                out.push(b' ');
                Value::Time(moment.time()).write_text(out);
            }
            Value::Timestamptz(instant) => {
                Value::Timestamp(Offset::UTC.to_datetime(*instant)).write_text(out);
                out.extend_from_slice(b"+00");
            }
            Value::Bytes(bytes) => {
                out.extend_from_slice(b"\\x");
                out.extend_from_slice(hex::encode(bytes).as_bytes());
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write_text(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

pub(super) fn not_a(ty: Type, text: &str) -> Error {
    let expected = match ty {
        Type::Text => "text",
        Type::Integer => "a whole number of 64 bits",
        Type::Decimal => "a decimal number such as 1234.50",
        Type::Float => "a floating-point number",
        Type::Boolean => "true or false",
        Type::Date => "a date such as 2024-01-31",
        Type::Time => "a time such as 23:59:30, to the microsecond at most",
        Type::Timestamp => "a timestamp with no zone, such as 2024-01-31 23:59:30",
        Type::Timestamptz => "a timestamp with an offset, such as 2024-01-31 23:59:30+01:00",
        Type::Bytes => "bytes in hexadecimal, such as \\x00ff",
        Type::Json => "JSON",
    };
    // A value is quoted whole or not at all, so that hiding a secret one finds it.
    if text.len() > 200 {
        return Error::conversion(format!("a value of {} bytes is not {expected}", text.len()));
    }
    Error::conversion(format!("\"{text}\" is not {expected}"))
}

fn parse_float(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    let digits = text.split(['e', 'E']).next()?;
    let out_of_range = (number == 0.0 || number.is_infinite())
        && digits.bytes().any(|digit| matches!(digit, b'1'..=b'9'));
    (!out_of_range).then_some(number)
}

fn parse_boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let truth = among(["true", "t", "yes", "y", "on", "1"]);
    (truth || among(["false", "f", "no", "n", "off", "0"])).then_some(truth)
}

fn digits(text: &[u8]) -> Option<i32> {
    text.iter().try_fold(0, |sum, &d| d.is_ascii_digit().then(|| sum * 10 + i32::from(d - b'0')))
}

// jiff's parsers are more forgiving than money allows: they drop a time from a date, drop an offset
// from a timestamp and clamp a 60th second.
#[inline]
fn parse_date(text: &str) -> Option<Date> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text.as_bytes() else { return None };
    let year = digits(&[y1, y2, y3, y4]).filter(|year| *year > 0)?;
    Date::new(year as i16, digits(&[m1, m2])? as i8, digits(&[d1, d2])? as i8).ok()
}

fn parse_time(text: &str) -> Option<Time> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, ""));
    let (hour, minute, second) = match *clock.as_bytes() {
        [h1, h2, b':', m1, m2] if clock == text => ([h1, h2], [m1, m2], *b"00"),
        [h1, h2, b':', m1, m2, b':', s1, s2] => ([h1, h2], [m1, m2], [s1, s2]),
        _ => return None,
    };
    let fraction = fraction.trim_end_matches('0');
    if fraction.len() > 6 {
        return None;
    }
    let nanos = digits(fraction.as_bytes())? * 10_i32.pow(9 - fraction.len() as u32);
    Time::new(digits(&hour)? as i8, digits(&minute)? as i8, digits(&second)? as i8, nanos).ok()
}

fn parse_timestamp(text: &str) -> Option<DateTime> {
    match text.split_once([' ', 'T']) {
        Some((date, time)) => Some(parse_date(date)?.to_datetime(parse_time(time)?)),
        None => parse_date(text).map(DateTime::from),
    }
}

fn parse_instant(text: &str) -> Option<jiff::Timestamp> {
    let start = text.rfind(['+', '-', 'Z']).filter(|start| *start > "2024-01-31".len())?;
    let (local, offset) = text.split_at(start);
    let (sign, hours, minutes) = match *offset.as_bytes() {
        [b'Z'] => (b'+', *b"00", *b"00"),
        [sign, h1, h2] => (sign, [h1, h2], *b"00"),
        [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => (sign, [h1, h2], [m1, m2]),
        _ => return None,
    };
    let seconds = digits(&hours)? * 3600 + digits(&minutes).filter(|minutes| *minutes < 60)? * 60;
    let offset = match sign {
        b'+' => Offset::from_seconds(seconds),
        b'-' => Offset::from_seconds(-seconds),
        _ => return None,
    };
    offset.ok()?.to_timestamp(parse_timestamp(local.trim_ascii_end())?).ok()
}

fn write_date(date: Date, out: &mut Vec<u8>) {
    let Ok(year) = u16::try_from(date.year()) else {
        return out.extend_from_slice(date.to_string().as_bytes());
    };
    let pair = |n: u16| [b'0' + (n / 10) as u8, b'0' + (n % 10) as u8];
    let ([y1, y2], [y3, y4]) = (pair(year / 100), pair(year % 100));
    let ([m1, m2], [d1, d2]) = (pair(date.month() as u16), pair(date.day() as u16));
    out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
}

fn float_text(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "Infinity" } else { "-Infinity" }.to_owned();
    }
    if number == 0.0 || number.is_nan() || (1e-4..1e15).contains(&number.abs()) {
        return settle_ties(number, number.to_string(), |places| format!("{number:.places$}"));
    }
    let scientific =
        settle_ties(number, format!("{number:e}"), |places| format!("{number:.places$e}"));
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let (sign, exponent) = exponent.strip_prefix('-').map_or(('+', exponent), |rest| ('-', rest));
    format!("{mantissa}e{sign}{exponent:0>2}")
}

/// Mends the two ties that Rust's `shortest` text settles otherwise than PostgreSQL, which rounds a
/// last digit to even, and never writes a number that lies halfway to the next float, as `1e23` does.
fn settle_ties(number: f64, shortest: String, with_places: impl Fn(usize) -> String) -> String {
    // A last digit can tie only in a long text whose exact value has one digit more.
    let few_fraction_bits = (number * f64::from(1 << 26)).fract() == 0.0;
    if number.abs() < 1e15 && !(shortest.len() > 16 && few_fraction_bits) {
        return shortest;
    }
    let exact = |float: f64| BigDecimal::try_from(float).ok();
    let halfway = [number.next_down(), number.next_up()]
        .map(|neighbour| Some((exact(number)? + exact(neighbour)?).half()));
    let fits = |text: &String| text.parse() == Ok(number) && !halfway.contains(&text.parse().ok());
    (0..=20).map(with_places).find(fits).unwrap_or(shortest)
}
