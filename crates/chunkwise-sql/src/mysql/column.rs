//! A table's columns, and what each needs done to a value so that the server changes nothing.
//! Even in strict mode it rounds, cuts fractions and spaces, pads bytes and numbers NULLs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use chunkwise_core::{Decimal, Error, Result, Schema, Type, Value, class};
use jiff::tz::Offset;

use super::catalog::Table;
use super::connection::MyConnection;
use super::{json, values};
use crate::connection::Fields;
use crate::fit;
use crate::table::match_columns;

const FACTS: &str = "COLUMN_NAME, IS_NULLABLE = 'YES', COALESCE(GENERATION_EXPRESSION, '') <> '',
    CHARACTER_SET_NAME, DATA_TYPE, COLUMN_TYPE,
    COALESCE(CHARACTER_MAXIMUM_LENGTH, DATETIME_PRECISION, NUMERIC_PRECISION), NUMERIC_SCALE";

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    is_nullable: bool,
    is_generated: bool,
    charset: Option<String>,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Integer(RangeInclusive<i128>),
    /// `BOOLEAN`, which is `TINYINT(1)`.
    Flag(RangeInclusive<i128>),
    Bits(RangeInclusive<i128>),
    Decimal {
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

impl Column {
    /// The column of `table` for each of the rows'.
    pub fn matching(
        connection: &mut MyConnection,
        table: &Table,
        schema: &Schema,
    ) -> Result<Vec<Self>> {
        let rows = table.describe(connection, FACTS, "COLUMNS", "ORDINAL_POSITION")?;
        let all =
            rows.into_iter().map(Fields::of).map(Self::described).collect::<Result<Vec<_>>>()?;
        let matched = match_columns(schema, &all, |column| &column.name)?;
        if let Some(Self { name, .. }) = matched.iter().find(|column| column.is_generated) {
            return Err(Error::config(format!("its column `{name}` is generated"))
                .with_hint("leave it out with `select`"));
        }
        Ok(matched.into_iter().cloned().collect())
    }

    fn described(mut row: Fields) -> Result<Self> {
        let (name, is_nullable, is_generated) = (row.take()?, row.take()?, row.take()?);
        let (charset, family, declared): (Option<String>, String, String) =
            (row.take()?, row.take()?, row.take()?);
        let (size, scale) = (row.count()? as usize, row.count()? as u16);
        let range = |bits: usize| match declared.contains("unsigned") {
            true => 0..=(1 << bits) - 1,
            false => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
        };
        let is_utf8 = charset.as_ref().is_some_and(|name| name.starts_with("utf8"));
        let kind = match family.as_str() {
            "tinyint" if declared.starts_with("tinyint(1)") => Kind::Flag(range(8)),
            "tinyint" => Kind::Integer(range(8)),
            "smallint" => Kind::Integer(range(16)),
            "mediumint" => Kind::Integer(range(24)),
            "int" => Kind::Integer(range(32)),
            "bigint" => Kind::Integer(range(64)),
            // The server would guess the century of a smaller number.
            "year" => Kind::Integer(1901..=2155),
            "bit" => Kind::Bits(0..=(1 << size.min(64)) - 1),
            "decimal" => Kind::Decimal { scale },
            "float" => Kind::Real,
            "double" => Kind::Double,
            "date" => Kind::Date,
            "time" => Kind::Moment(Type::Time, size as u32),
            "datetime" => Kind::Moment(Type::Timestamp, size as u32),
            "timestamp" => Kind::Moment(Type::Timestamptz, size as u32),
            "char" | "varchar" => Kind::Text { length: size, in_bytes: false },
            "tinytext" | "text" | "mediumtext" | "longtext" => {
                Kind::Text { length: size, in_bytes: is_utf8 }
            }
            "binary" => Kind::Bytes { exactly: Some(size) },
            "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" => {
                Kind::Bytes { exactly: None }
            }
            "enum" => Kind::Enum(members(&declared)),
            "set" => Kind::Set(members(&declared)),
            "json" => Kind::Json,
            _ => Kind::Unknown,
        };
        Ok(Self { name, is_nullable, is_generated, charset, kind })
    }

    /// Whether [`fit`](Self::fit) gives bytes.
    pub fn is_binary(&self) -> bool {
        matches!(self.kind, Kind::Bytes { .. } | Kind::Bits(_))
    }

    /// What stands for a fitted value in a statement.
    pub fn mark(&self) -> &'static str {
        match &self.charset {
            // MySQL would convert the value before it reaches the column, and not say which that is.
            Some(charset) if charset != "utf8mb4" => "CONVERT(? USING utf8mb4)",
            _ => "?",
        }
    }

    /// `value` in a form that the server either stores as it is, or refuses.
    #[inline]
    pub fn fit<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        let is_fit = match (&self.kind, value) {
            (_, Value::Null) => self.is_nullable,
            (Kind::Integer(range), Value::Integer(number)) => range.contains(&i128::from(*number)),
            (Kind::Decimal { scale }, Value::Decimal(number)) => number.scale() <= *scale,
            (Kind::Text { length, .. }, Value::Text(text)) => text.len() <= *length,
            (Kind::Bytes { exactly: None }, Value::Bytes(_)) | (Kind::Date, Value::Date(_)) => true,
            _ => false,
        };
        if is_fit {
            return Ok(Cow::Borrowed(value));
        }
        let fitted = match value {
            Value::Null => Err(Error::new(class::NOT_NULL, "it cannot be NULL")),
            _ => self.kind.fit(value),
        };
        fitted.map(Cow::Owned).map_err(|error| error.about(format_args!("column {}", self.name)))
    }
}

impl Kind {
    fn fit(&self, value: &Value) -> Result<Value> {
        match self {
            Self::Integer(range) => number(whole(value, range)?),
            Self::Flag(range) => number(whole_or_truth(value, range)?),
            Self::Bits(range) => {
                let bytes = (whole_or_truth(value, range)? as u64).to_be_bytes();
                let unused = (*range.end() as u64).leading_zeros() as usize / 8;
                Ok(bytes[unused..].to_vec().into())
            }
            Self::Decimal { scale } => {
                let number: Decimal = fit::exactly(value, Type::Decimal)?.get()?;
                Ok(number.round(*scale as i16)?.into())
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
fn members(declared: &str) -> HashSet<String> {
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
