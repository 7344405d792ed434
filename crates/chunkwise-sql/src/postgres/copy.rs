//! Rows as COPY data. Binary moves the parsing from the server's core to ours, and text lets the
//! server parse any type. In both, the line number in an error counts rows.

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use chunkwise_row::Row;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::column::{Column, Kind, real};
use crate::fit;

const EPOCH: Date = Date::constant(2000, 1, 1);

#[derive(Clone, Copy)]
pub(super) enum Format {
    Text,
    Binary,
}

impl Format {
    /// Binary, if we know the binary form of every column.
    pub fn of(columns: &[Column]) -> Self {
        if columns.iter().all(|column| column.kind.has_binary_form()) {
            Self::Binary
        } else {
            Self::Text
        }
    }

    pub fn name(&self) -> &'static str {
        if let Self::Text = self { "text" } else { "binary" }
    }

    /// What stands before the first row and behind the last.
    pub fn frame(&self) -> (&'static [u8], &'static [u8]) {
        match self {
            Self::Text => (b"", b""),
            Self::Binary => (b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", b"\xff\xff"),
        }
    }

    pub fn encode(&self, columns: &[Column], Row(values): &Row, out: &mut Vec<u8>) -> Result<()> {
        if values.len() != columns.len() {
            return Err(Error::internal(
                "a row does not have the columns that the writer was told",
            ));
        }
        if let Self::Text = self {
            return text_row(columns, values, out);
        }
        out.extend_from_slice(&(values.len() as u16).to_be_bytes());
        values.iter().zip(columns).try_for_each(|(value, column)| cell(column, value, out))
    }
}

/// A value's length and its binary form, as COPY and arrays have them.
#[inline]
pub(super) fn cell(column: &Column, value: &Value, out: &mut Vec<u8>) -> Result<()> {
    // A length of -1 is NULL.
    out.extend_from_slice(&[0xff; 4]);
    if !value.is_null() {
        let start = out.len();
        binary(&*column.fit(value)?, column.kind, out).map_err(|e| column.about(e))?;
        let length = i32::try_from(out.len() - start).unwrap_or(i32::MAX);
        out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }
    Ok(())
}

fn binary(value: &Value, kind: Kind, out: &mut Vec<u8>) -> Result<()> {
    let micros = |duration: SignedDuration| (duration.as_micros() as i64).to_be_bytes();
    let since_epoch = |moment: DateTime| micros(moment.duration_since(EPOCH.into()));
    match (kind, value) {
        (Kind::Integer(width), Value::Integer(number)) => {
            let spare = 64 - 8 * width;
            if (number << spare) >> spare != *number {
                return Err(Error::conversion(format!(
                    "\"{number}\" is out of range for {width} bytes"
                )));
            }
            // A copy of a known length needs no call.
            match width {
                8 => out.extend_from_slice(&number.to_be_bytes()),
                4 => out.extend_from_slice(&(*number as i32).to_be_bytes()),
                _ => out.extend_from_slice(&(*number as i16).to_be_bytes()),
            }
        }
        (Kind::Numeric, Value::Integer(number)) => numeric(&Decimal::from(*number), out),
        (Kind::Numeric, Value::Decimal(number)) => numeric(number, out),
        (Kind::Own(Type::Text), Value::Text(text)) => out.extend_from_slice(text.as_bytes()),
        (Kind::Own(Type::Json), Value::Json(text)) => out.extend_from_slice(text.as_bytes()),
        (Kind::Own(Type::Bytes), Value::Bytes(bytes)) => out.extend_from_slice(bytes),
        (Kind::Own(Type::Float), Value::Float(number)) => out.extend(number.to_be_bytes()),
        (Kind::Own(Type::Boolean), Value::Boolean(truth)) => out.push(u8::from(*truth)),
        (Kind::Own(Type::Date), Value::Date(date)) => {
            out.extend(((date.duration_since(EPOCH).as_hours() / 24) as i32).to_be_bytes());
        }
        (Kind::Own(Type::Time), Value::Time(time)) => {
            out.extend(micros(time.duration_since(Time::MIN)))
        }
        (Kind::Own(Type::Timestamp), Value::Timestamp(moment)) => out.extend(since_epoch(*moment)),
        (Kind::Own(Type::Timestamptz), Value::Timestamptz(instant)) => {
            out.extend(since_epoch(Offset::UTC.to_datetime(*instant)));
        }
        (Kind::Own(Type::Timestamptz), Value::Text(late)) => {
            let moment = Value::parse(late.trim_end_matches(fit::UTC), Type::Timestamp)?;
            out.extend(since_epoch(moment.get()?));
        }
        (Kind::Real, Value::Float(number)) => out.extend(real(*number).to_be_bytes()),
        _ => {
            return Err(Error::internal("a value does not have the type that the writer was told"));
        }
    }
    Ok(())
}

/// A count, the weight of the first group, a sign, a scale, and groups of four digits that are
/// aligned on the point. The server drops leading and trailing groups of zeros.
fn numeric(number: &Decimal, out: &mut Vec<u8>) {
    let scale = number.scale();
    let padding = scale.next_multiple_of(4) - scale;
    let mut write = |negative: bool, groups: &[u16]| {
        let weight = groups.len() as i32 - 1 - i32::from(scale.div_ceil(4));
        let head = [groups.len() as u16, weight as u16, if negative { 0x4000 } else { 0 }, scale];
        out.extend_from_slice(head.map(u16::to_be_bytes).as_flattened());
        groups.iter().for_each(|group| out.extend_from_slice(&group.to_be_bytes()));
    };
    if let Some(units) =
        number.units().and_then(|units| units.checked_mul(10_i64.pow(padding.into())))
    {
        let (mut groups, mut first, mut rest) = ([0; 5], 5, units.unsigned_abs());
        while rest > 0 {
            first -= 1;
            (groups[first], rest) = ((rest % 10_000) as u16, rest / 10_000);
        }
        return write(units < 0, &groups[first..]);
    }
    let text = number.to_string() + &"0".repeat(padding.into());
    let digits: Vec<_> =
        text.bytes().filter(u8::is_ascii_digit).map(|d| u16::from(d - b'0')).collect();
    let groups =
        digits.rchunks(4).rev().map(|group| group.iter().fold(0, |sum, digit| sum * 10 + digit));
    write(text.starts_with('-'), &groups.collect::<Vec<_>>());
}

fn text_row(columns: &[Column], values: &[Value], out: &mut Vec<u8>) -> Result<()> {
    for (index, (value, column)) in values.iter().zip(columns).enumerate() {
        if index > 0 {
            out.push(b'\t');
        }
        let value = column.fit(value)?;
        match &*value {
            Value::Null => out.extend_from_slice(b"\\N"),
            Value::Text(text) => escape(text.as_bytes(), out),
            Value::Json(text) => escape(text.as_bytes(), out),
            Value::Bytes(_) => {
                out.push(b'\\');
                value.write_text(out);
            }
            _ => value.write_text(out),
        }
    }
    out.push(b'\n');
    Ok(())
}

fn escape(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'\\' | b'\n' | b'\r' | b'\t'))
    {
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(match text[at] {
            b'\n' => b"\\n",
            b'\r' => b"\\r",
            b'\t' => b"\\t",
            _ => b"\\\\",
        });
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}
