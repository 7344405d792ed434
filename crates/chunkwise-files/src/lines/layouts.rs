//! Chooses a record's tokenizer, and makes a row of its fields.

use std::collections::HashMap;

use chunkwise_core::{Column, Error, Result, Schema, Type, Value};
use chunkwise_row::Row;
use regex::Regex;

use super::tokenizer::{Token, Tokenizer, malformed};
use crate::json::push_string;

/// The one column of rows whose fields are packed.
const PACKED: &str = "fields";

pub(super) struct Layouts {
    pub schema: Schema,
    pub is_packed: bool,
    all: Vec<Layout>,
    max_columns: usize,
}

pub(super) struct Layout {
    /// `None` takes every record.
    pattern: Option<Regex>,
    pub tokenizer: Tokenizer,
    /// The column of each name.
    columns: Vec<usize>,
}

impl Layouts {
    pub fn new(
        tokenizers: &[(String, Tokenizer)],
        packs: bool,
        max_columns: usize,
    ) -> Result<Self> {
        let (mut names, mut places, mut all) = (Vec::new(), HashMap::new(), Vec::new());
        for (pattern, tokenizer) in tokenizers {
            Schema::new(tokenizer.names.iter().map(|name| Column::new(name, Type::Text)))?;
            let columns = tokenizer.names.iter().map(|name| {
                *places.entry(name).or_insert_with(|| {
                    names.push(Column::new(name, Type::Text));
                    names.len() - 1
                })
            });
            let (columns, pattern) = (columns.collect(), compiled(pattern)?);
            all.push(Layout { pattern, tokenizer: tokenizer.clone(), columns });
        }
        if names.len() > max_columns {
            let message = format!("there are more columns than the limit of {max_columns}");
            return Err(Error::config(message).with_hint("raise `max-columns`"));
        }
        let is_packed = packs || all.iter().any(|layout| layout.columns.is_empty());
        let schema =
            Schema::new(if is_packed { vec![Column::new(PACKED, Type::Json)] } else { names })?;
        Ok(Self { schema, is_packed, all, max_columns })
    }

    pub fn cut<'a>(&self, record: &'a str) -> Result<(&Layout, Vec<Token<'a>>)> {
        let fits = |layout: &&Layout| layout.pattern.as_ref().is_none_or(|it| it.is_match(record));
        let layout =
            self.all.iter().find(fits).ok_or_else(|| malformed("the record matches no layout"))?;
        Ok((layout, layout.tokenizer.tokens(record, self.max_columns)?))
    }

    pub fn row(&self, record: &str) -> Result<Row> {
        let (Layout { tokenizer, columns, .. }, tokens) = self.cut(record)?;
        if self.is_packed {
            return Ok(Row(vec![packed(tokenizer, &tokens)?]));
        }
        let mut values = vec![Value::Null; self.schema.columns().len()];
        for (column, token) in columns.iter().zip(&tokens) {
            values[*column] = tokenizer.text(token).into();
        }
        Ok(Row(values))
    }
}

/// An object, or an array if the fields have no names.
fn packed(tokenizer: &Tokenizer, tokens: &[Token<'_>]) -> Result<Value> {
    let [open, close] = if tokenizer.names.is_empty() { *b"[]" } else { *b"{}" };
    let mut json = vec![open];
    for (index, token) in tokens.iter().enumerate() {
        json.extend((index > 0).then_some(b','));
        if let Some(name) = tokenizer.names.get(index) {
            push_string(name, &mut json)?;
            json.push(b':');
        }
        match tokenizer.text(token) {
            Some(text) => push_string(text, &mut json)?,
            None => json.extend(b"null"),
        }
    }
    json.push(close);
    Ok(Value::Json(String::from_utf8_lossy(&json).into()))
}

fn compiled(pattern: &str) -> Result<Option<Regex>> {
    if pattern == "*" {
        return Ok(None);
    }
    // With no anchor behind a last `*`, only the start of a record is looked at.
    let (start, end) = pattern.strip_suffix('*').map_or((pattern, "$"), |start| (start, ""));
    let pieces = start.chars().map(|c| match c {
        '*' => ".*".to_owned(),
        '?' => ".".to_owned(),
        _ => regex::escape(&c.to_string()),
    });
    let regex = Regex::new(&format!("(?s)^{}{end}", pieces.collect::<String>()));
    regex.map(Some).map_err(|_| Error::config("a layout's pattern is too long"))
}
