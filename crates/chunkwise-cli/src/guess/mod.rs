//! Works out how a sample is to be read. Nothing else guesses, and nothing here runs in a job.

mod columns;
mod delimited;
mod sample;
mod table;

use std::path::Path;

use chunkwise::{Result, Type};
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
    #[allow(dead_code)]
    Json,
}

impl Guess {
    pub fn of(path: &Path) -> Result<Self> {
        let mut guess = Self::default();
        Sample::read(path)
            .and_then(|sample| {
                delimited::guess(&sample, sample.text(&mut guess)?, &mut guess)?;
                if sample.is_gzip
                    != path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"))
                {
                    guess.set("gzip", sample.is_gzip, "Its name says otherwise.");
                }
                Ok(guess)
            })
            .map_err(|error| error.at(path.display()))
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
