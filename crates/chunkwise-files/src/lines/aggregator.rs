//! Puts a row's fields together as one line.

use chunkwise_core::{Error, Result, Value};

use super::java;
use super::printf::Printf;

/// How a [`LinesWriter`](crate::LinesWriter) makes a line of fields. Values are spelt as Java spells them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Aggregator {
    kind: Kind,
    /// All that decides its lines, which must not change while a file is unfinished.
    pub(super) settings: String,
}

#[derive(Clone, Debug)]
enum Kind {
    Delimited { delimiter: String, quote: String },
    Formatted(Printf),
    Text,
    FieldSet,
    Map,
}

impl Aggregator {
    /// Each field between two `quote`s, which may be empty. Nothing is escaped, and NULL is empty.
    pub fn delimited(delimiter: impl Into<String>, quote: impl Into<String>) -> Self {
        let (delimiter, quote) = (delimiter.into(), quote.into());
        Self {
            settings: format!("{delimiter}\0{quote}"),
            kind: Kind::Delimited { delimiter, quote },
        }
    }

    /// A format string of Java's, with `%s`, `%S`, `%d`, `%f`, `%n` and `%%`. For `%d` and `%f`, text is read
    /// as a number. It takes the flags `-+0,(<` and space, widths, precisions and indexes.
    pub fn format(format: &str) -> Result<Self> {
        Ok(Self {
            kind: Kind::Formatted(Printf::parse(format)?),
            settings: format!("format {format}"),
        })
    }

    /// The one field that a row must have.
    pub fn text() -> Self {
        Self { kind: Kind::Text, settings: "text".to_owned() }
    }

    /// As Spring Batch prints a `FieldSet`: `{b=2, a=1}`, trimmed and in the order of Java's hashes, or `[1, 2]`
    /// for fields with no names.
    pub fn field_set() -> Self {
        Self { kind: Kind::FieldSet, settings: "field set".to_owned() }
    }

    /// As Java prints an ordered map: `{a=1, b=null}`.
    pub fn map() -> Self {
        Self { kind: Kind::Map, settings: "map".to_owned() }
    }

    /// Fails if rows of `count` fields do not suit it.
    pub(super) fn check(&self, count: usize) -> Result<()> {
        match &self.kind {
            Kind::Formatted(printf) if printf.fields() > count => Err(Error::config(format!(
                "the format takes {} fields, and the rows have {count}",
                printf.fields()
            ))),
            Kind::Text if count != 1 => Err(Error::config(format!(
                "a line of plain text takes one column, and the rows have {count}"
            ))
            .with_hint("make the whole line in a processor, or set `columns`")),
            _ => Ok(()),
        }
    }

    /// There are as many `names` as `fields`, or none.
    pub(super) fn write(
        &self,
        names: &[String],
        fields: &[&Value],
        out: &mut String,
    ) -> Result<()> {
        let or_null = |value| if Value::is_null(value) { "null".into() } else { java::text(value) };
        let (items, [open, close]): (Vec<String>, _) = match &self.kind {
            Kind::Formatted(printf) => return printf.write(fields, out),
            Kind::Text => {
                out.extend(fields.iter().map(|field| java::text(field)));
                return Ok(());
            }
            Kind::Delimited { delimiter, quote } => {
                for (index, field) in fields.iter().enumerate() {
                    let before = if index == 0 { "" } else { delimiter };
                    out.extend([before, quote, &java::text(field), quote]);
                }
                return Ok(());
            }
            _ if names.is_empty() => {
                (fields.iter().map(|field| or_null(field).into()).collect(), ["[", "]"])
            }
            Kind::Map => {
                let entries = names
                    .iter()
                    .zip(fields)
                    .map(|(name, field)| format!("{name}={}", or_null(field)));
                (entries.collect(), ["{", "}"])
            }
            Kind::FieldSet => {
                let set = names
                    .iter()
                    .map(String::as_str)
                    .zip(fields)
                    .filter(|(_, field)| !field.is_null());
                let (keys, values): (Vec<_>, Vec<&&Value>) = set.unzip();
                let entry =
                    |at: usize| format!("{}={}", keys[at], java::trim(&java::text(values[at])));
                (java::properties_order(&keys).into_iter().map(entry).collect(), ["{", "}"])
            }
        };
        out.extend([open, &items.join(", "), close]);
        Ok(())
    }
}
