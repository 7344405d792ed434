//! Works out how a sample is to be read. Nothing else guesses, and nothing here runs in a job.
//!
//! It finds the encoding, delimiter, quote, title, header and footer, each column's type, marks,
//! date format and words for NULL, and the list of records in a JSON document of up to 1 MiB. What
//! it cannot tell is a doubt: the order of day, month and year, whether `1.234` has a fraction, an
//! encoding other than Unicode, a title or a footer, and a record with the wrong number of cells.

mod columns;
mod delimited;
mod sample;
mod table;
mod typed;

use std::path::Path;

use chunkwise::files::Input;
use chunkwise::{Error, Result, Type};
use serde_json::{Map, Value};

use self::sample::Sample;

/// What was found, as a reader's keys.
#[derive(Default)]
pub struct Guess {
    /// Its `type`.
    pub reader: &'static str,
    pub settings: Vec<Setting>,
    pub columns: Vec<Column>,
    /// What a person should check.
    pub doubts: Vec<String>,
    /// How many records the columns were judged by.
    pub records: usize,
}

pub struct Setting {
    pub key: &'static str,
    pub value: Value,
    pub comment: String,
}

pub struct Column {
    pub name: String,
    pub ty: Type,
    /// Its own keys, such as `format`.
    pub spelling: Map<String, Value>,
    pub comment: String,
}

/// What holds the values, which says how likely each spelling is.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Delimited(u8),
    Sheet,
    /// Its strings are no numbers.
    Json,
}

impl Guess {
    pub fn of(path: &Path, sheet: Option<&str>) -> Result<Self> {
        let mut guess = Self::default();
        guess.examine(path, sheet).map_err(|error| error.at(path.display()))?;
        Ok(guess)
    }

    fn examine(&mut self, path: &Path, sheet: Option<&str>) -> Result<()> {
        let sample = Sample::read(path)?;
        let input = Input::from(path).gzip(sample.is_gzip);
        if sample.is_gzip != path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
            self.set("gzip", sample.is_gzip, "Its name says otherwise.");
        }
        if sample.head.starts_with(b"PK\x03\x04") {
            return typed::sheet(input, sheet, self);
        }
        if sheet.is_some() {
            return Err(Error::config("the sample is no workbook, so it has no `--sheet`"));
        }
        let text = sample.text(self)?;
        let mut signs = text.head.chars().filter(|c| !c.is_whitespace());
        match (signs.next(), signs.next()) {
            (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | ']')) => {
                typed::json(input, &text.head, self)
            }
            (Some('<'), Some('?' | '!')) => {
                Err(Error::config("the sample is XML, for which nothing is guessed")
                    .with_hint("write a job file with a reader of `type = \"xml\"`"))
            }
            _ => delimited::guess(&sample, text, self),
        }
    }

    fn setting(&self, key: &str) -> Option<&Value> {
        self.settings.iter().find(|setting| setting.key == key).map(|setting| &setting.value)
    }

    fn set(&mut self, key: &'static str, value: impl Into<Value>, comment: impl Into<String>) {
        self.settings.push(Setting { key, value: value.into(), comment: comment.into() });
    }
}

/// The start of `text`, for a comment of one line.
fn excerpt(text: &str) -> String {
    let start: String = text.trim().chars().take(60).collect();
    format!("`{}`", start.replace(char::is_control, " "))
}
