//! The writer of JSON Lines and JSON arrays.

use std::path::PathBuf;

use chunkwise_core::{Error, Result, Schema, Scope, Value};

use super::Json;
use crate::output::Layout;
use crate::tree::{ROOT, Shape, write_text};
use crate::writer::{FileWriter, Format};

/// Writes each row as a JSON object on a line of its own, in UTF-8.
///
/// ```no_run
/// # use chunkwise_files::JsonWriter;
/// let events = JsonWriter::lines("events.jsonl");
/// let orders = JsonWriter::array("orders.json").paths([("city", "address.city")]);
/// ```
///
/// Keys keep the columns' order, and decimals are numbers with their exact digits. Dates, times, bytes and
/// floats that are not finite are strings.
pub type JsonWriter = FileWriter<JsonFormat>;

#[doc(hidden)]
pub struct JsonFormat {
    syntax: Json,
    paths: Vec<(String, String)>,
    /// Each column, behind the text that leads up to its value.
    template: Vec<(Vec<u8>, usize)>,
    record_end: Vec<u8>,
    file_end: String,
}

impl JsonWriter {
    /// A writer of JSON Lines, which does not touch `path` until its step starts.
    pub fn lines(path: impl Into<PathBuf>) -> Self {
        Self::of(JsonFormat::new(true), path.into())
    }

    /// A writer of an array, which does not touch `path` until its step starts.
    pub fn array(path: impl Into<PathBuf>) -> Self {
        Self::of(JsonFormat::new(false), path.into())
    }

    /// Puts the array under these keys, such as `data.items`.
    pub fn records(mut self, path: impl Into<String>) -> Self {
        self.format.syntax.records = Some(path.into());
        self
    }

    /// Puts columns under other keys than their names, or into objects, as `address.city` does.
    /// Every step of such a path is a key, and none an index.
    pub fn paths(
        mut self,
        paths: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.format.paths.extend(paths.into_iter().map(|(name, path)| (name.into(), path.into())));
        self
    }
}

impl JsonFormat {
    fn new(is_lines: bool) -> Self {
        let (paths, template, record_end, file_end) = Default::default();
        Self { syntax: Json::new(is_lines), paths, template, record_end, file_end }
    }

    /// The text that leads up to the next value collects in `record_end`.
    fn lay_out(&mut self, shape: &Shape<String>, node: usize) -> Result<()> {
        if let Some(column) = shape.nodes[node].columns.first() {
            self.template.push((std::mem::take(&mut self.record_end), *column));
            return Ok(());
        }
        for (index, child) in shape.nodes[node].children.iter().enumerate() {
            self.record_end.push(if index == 0 { b'{' } else { b',' });
            push_string(&shape.nodes[*child].step, &mut self.record_end)?;
            self.record_end.push(b':');
            self.lay_out(shape, *child)?;
        }
        self.record_end.push(b'}');
        Ok(())
    }
}

impl Format for JsonFormat {
    /// Whether the file has a record.
    type State = bool;

    fn open(&mut self, schema: &Schema, _: &Scope) -> Result<Layout> {
        let shape = Shape::of_output(&self.syntax, schema, &self.paths)?;
        shape.check_apart(schema, |_| true)?;
        (self.template, self.record_end) = Default::default();
        self.lay_out(&shape, ROOT)?;
        let (keys, mut start) = (self.syntax.keys()?, Vec::new());
        for key in &keys {
            start.push(b'{');
            push_string(key, &mut start)?;
            start.push(b':');
        }
        if !self.syntax.is_lines {
            start.push(b'[');
            self.file_end = format!("\n]{}\n", "}".repeat(keys.len()));
        }
        let settings: Vec<_> = self.template.iter().flat_map(|(lead, _)| lead).copied().collect();
        Ok(Layout::new(start, &settings))
    }

    fn is_stateless(&self) -> bool {
        self.syntax.is_lines
    }

    fn record(&mut self, is_begun: &mut bool, values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        if !self.syntax.is_lines {
            out.extend_from_slice(if std::mem::replace(is_begun, true) { b",\n" } else { b"\n" });
        }
        for (lead, column) in &self.template {
            out.extend_from_slice(lead);
            push_value(&values[*column], out)?;
        }
        out.extend_from_slice(&self.record_end);
        out.extend(self.syntax.is_lines.then_some(b'\n'));
        Ok(())
    }

    fn end(&mut self, _: &mut bool, _: &Scope, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(self.file_end.as_bytes());
        Ok(())
    }
}

/// Writes single objects as a [`JsonWriter`] does, with no line end.
#[doc(hidden)]
pub struct JsonEncoder(JsonFormat);

impl JsonEncoder {
    pub fn new(schema: &Schema) -> Result<Self> {
        let mut format = JsonFormat::new(true);
        format.open(schema, &Scope::default())?;
        Ok(Self(format))
    }

    pub fn encode(&mut self, values: &[Value]) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.0.record(&mut false, values, &mut out)?;
        out.pop();
        Ok(out)
    }

    pub fn array(values: &[Value]) -> Result<Vec<u8>> {
        let mut out = vec![b'['];
        for (index, value) in values.iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            push_value(value, &mut out)?;
        }
        out.push(b']');
        Ok(out)
    }

    /// An object whose keys are not known beforehand.
    pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, &'a Value)>) -> Result<Vec<u8>> {
        let mut out = vec![b'{'];
        for (index, (key, value)) in members.into_iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            push_string(key, &mut out)?;
            out.push(b':');
            push_value(value, &mut out)?;
        }
        out.push(b'}');
        Ok(out)
    }
}

pub(crate) fn push_value(value: &Value, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Text(text) => push_string(text, out)?,
        Value::Bytes(_) => push_string(&value.to_string(), out)?,
        // No string holds a line end, so the space around one is not part of any.
        Value::Json(json) => {
            out.extend(json.split(['\n', '\r']).flat_map(|line| line.trim_ascii().bytes()))
        }
        Value::Integer(_) | Value::Decimal(_) | Value::Boolean(_) => value.write_text(out),
        Value::Float(number) if number.is_finite() => value.write_text(out),
        _ => {
            out.push(b'"');
            write_text(value, out);
            out.push(b'"');
        }
    }
    Ok(())
}

pub(crate) fn push_string(text: &str, out: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(out, text).map_err(|error| Error::internal(error.to_string()))
}
