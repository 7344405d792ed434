//! How a file writes its values, where that is not their canonical text.

mod moment;
mod number;

use chunkwise_core::{Error, Result, Type, Value};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

/// The marks, formats and words with which a file or one of its columns spells values. Nothing comes
/// from the machine's locale, and the default is each type's [canonical text](Value::parse).
///
/// ```
/// # use chunkwise_core::Type;
/// # use chunkwise_files::Spelling;
/// let brazil = Spelling::default().decimal_mark(',').thousands_mark('.');
/// assert_eq!(brazil.parse("1.234,56", Type::Decimal)?.to_string(), "1234.56");
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Spelling {
    format: Option<String>,
    decimal_mark: Option<char>,
    thousands_mark: Option<char>,
    null_values: Option<Vec<String>>,
    time_zone: Option<TimeZone>,
}

impl Spelling {
    /// For dates and times, a pattern of `strftime` such as `%d/%m/%Y`. For booleans, the words for true and
    /// false, as in `S/N`. `%y` is 1969 to 2068, and numbers that touch need all their digits.
    pub fn format(self, format: impl Into<String>) -> Self {
        Self { format: Some(format.into()), ..self }
    }

    /// What stands before a number's fraction. A point unless it is set.
    pub fn decimal_mark(self, mark: char) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// What may stand between a number's groups of digits. A space means the unbreakable ones too.
    pub fn thousands_mark(self, mark: char) -> Self {
        Self { thousands_mark: Some(mark), ..self }
    }

    /// Texts that mean NULL, whatever spaces are around them. The first is the one that is written.
    pub fn null_values(self, texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { null_values: Some(texts.into_iter().map(Into::into).collect()), ..self }
    }

    /// The zone of instants that have no offset, and in which instants are written.
    pub fn time_zone(self, zone: TimeZone) -> Self {
        Self { time_zone: Some(zone), ..self }
    }

    /// A column's spelling, with what it leaves open taken from its `file`'s.
    pub fn or(self, file: &Self) -> Self {
        Self {
            format: self.format,
            decimal_mark: self.decimal_mark.or(file.decimal_mark),
            thousands_mark: self.thousands_mark.or(file.thousands_mark),
            null_values: self.null_values.or_else(|| file.null_values.clone()),
            time_zone: self.time_zone.or_else(|| file.time_zone.clone()),
        }
    }

    /// Fails if it cannot spell values of `ty`.
    pub fn check(&self, ty: Type) -> Result<()> {
        match (ty, &self.format) {
            (Type::Integer | Type::Decimal | Type::Float, None) => self.check_marks(),
            (_, None) => Ok(()),
            (Type::Boolean, Some(_)) => self.truth_words().map(drop),
            (Type::Date | Type::Time | Type::Timestamp | Type::Timestamptz, Some(_)) => {
                self.check_format(ty)
            }
            (_, Some(_)) => {
                Err(Error::config(format!("a value of type {} has no `format`", ty.name())))
            }
        }
    }

    /// Whether `text` is one of its [`null_values`](Self::null_values).
    pub fn is_null(&self, text: &str) -> bool {
        self.null_values.iter().flatten().any(|null| null.trim_ascii() == text.trim_ascii())
    }

    /// Reads `text` as a value of `ty`, exactly or not at all. An error names the likely setting.
    pub fn parse(&self, text: &str, ty: Type) -> Result<Value> {
        match ty {
            _ if self.is_null(text) => Ok(Value::Null),
            Type::Text => Ok(text.into()),
            Type::Integer | Type::Decimal | Type::Float => self.parse_number(text, ty),
            Type::Date | Type::Time | Type::Timestamp | Type::Timestamptz => {
                self.parse_moment(text.trim_ascii(), ty)
            }
            Type::Boolean if self.format.is_some() => {
                let (yes, no) = self.truth_words()?;
                let is = |word: &str| word.to_lowercase() == text.trim_ascii().to_lowercase();
                (is(yes) || is(no))
                    .then(|| is(yes).into())
                    .ok_or_else(|| not(text, &format!("{yes} or {no}")))
            }
            _ => Value::parse(text, ty),
        }
    }

    /// Appends `value` in UTF-8.
    pub fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Null => {
                out.extend(self.null_values.iter().flatten().take(1).flat_map(|null| null.bytes()))
            }
            Value::Integer(_) | Value::Decimal(_) | Value::Float(_) => {
                self.write_number(value, out)
            }
            Value::Date(_) | Value::Time(_) | Value::Timestamp(_) | Value::Timestamptz(_) => {
                self.write_moment(value, out)?
            }
            Value::Boolean(truth) if self.format.is_some() => {
                let (yes, no) = self.truth_words()?;
                out.extend_from_slice(if *truth { yes } else { no }.as_bytes());
            }
            _ => value.write_text(out),
        }
        Ok(())
    }

    /// Its part in a stored [fingerprint](crate::output::Layout::new).
    pub(crate) fn settings(&self) -> serde_json::Value {
        let Self { format, decimal_mark, thousands_mark, null_values, time_zone } = self;
        let name = time_zone.as_ref().and_then(TimeZone::iana_name);
        let offset = time_zone.as_ref().filter(|_| name.is_none());
        let offset = offset.map(|zone| zone.to_offset(Timestamp::UNIX_EPOCH).seconds());
        json!([format, decimal_mark, thousands_mark, null_values, name, offset])
    }

    fn truth_words(&self) -> Result<(&str, &str)> {
        let words = self.format.as_deref().and_then(|format| format.split_once('/'));
        words.filter(|(yes, no)| !yes.eq_ignore_ascii_case(no)).ok_or_else(|| {
            Error::config("a boolean's `format` is the words for true and false, as in `Y/N`")
        })
    }
}

/// A value is quoted whole or not at all, so that hiding a secret one finds it.
pub(crate) fn not(text: &str, expected: &str) -> Error {
    Error::conversion(match text.len() {
        ..=200 => format!("\"{text}\" is not {expected}"),
        bytes => format!("a value of {bytes} bytes is not {expected}"),
    })
}

/// Adds the hint for a word with which people leave a cell empty.
fn perhaps_null(error: Error, text: &str) -> Error {
    let words = ["null", "\\n", "na", "n/a", "#n/a", "none", "nil", "-", "--", "?"];
    match words.iter().any(|word| word.eq_ignore_ascii_case(text.trim_ascii())) {
        true => error.with_hint("if that stands for no value, list it in `null-values`"),
        false => error,
    }
}
