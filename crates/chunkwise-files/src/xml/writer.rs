//! The XML writer.

use std::path::PathBuf;

use chunkwise_core::{Error, Result, Schema, Scope, Value};

use super::Xml;
use super::path::{Step, check_name};
use crate::output::Layout;
use crate::tree::{ROOT, Shape, write_text};
use crate::writer::{FileWriter, Format};

const INSTANCE_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Writes each row as an XML element on a line of its own, in UTF-8.
///
/// ```no_run
/// # use chunkwise_files::XmlWriter;
/// let writer = XmlWriter::create("orders.xml")
///     .records("orders/order")
///     .paths([("id", "@id"), ("city", "address/city")]);
/// ```
///
/// A column is an element of its name, and is left out where it is NULL. A name that XML cannot hold is a
/// `config` error, and a character that it cannot hold, such as a control character, is `data.conversion`.
pub type XmlWriter = FileWriter<XmlFormat>;

#[doc(hidden)]
#[derive(Default)]
pub struct XmlFormat {
    syntax: Xml,
    paths: Vec<(String, String)>,
    writes_nil: bool,
    names: Vec<String>,
    shape: Shape<Step>,
    file_end: String,
}

impl XmlWriter {
    /// A writer of the file at `path`, which it does not touch until its step starts.
    pub fn create(path: impl Into<PathBuf>) -> Self {
        Self::of(XmlFormat::default(), path.into())
    }

    /// The names from the root down to the record's element. `records/record` unless it is set.
    pub fn records(mut self, path: impl Into<String>) -> Self {
        self.format.syntax.records = Some(path.into());
        self
    }

    /// Puts columns at these paths, which are those of [`XmlReader`](crate::XmlReader).
    pub fn paths(
        mut self,
        paths: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.format.paths.extend(paths.into_iter().map(|(name, path)| (name.into(), path.into())));
        self
    }

    /// Declares prefixes on the root, each with its namespace. The empty prefix is the default one.
    pub fn namespaces(
        mut self,
        namespaces: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.format.syntax.namespaces.add(namespaces);
        self
    }

    /// Whether an element that is NULL is written with `xsi:nil="true"`.
    pub fn nil(mut self, writes_nil: bool) -> Self {
        self.format.writes_nil = writes_nil;
        self
    }
}

impl XmlFormat {
    fn declarations(&self) -> Result<Vec<u8>> {
        let (mut namespaces, mut out) = (self.syntax.namespaces.clone(), Vec::new());
        namespaces.add(self.writes_nil.then_some(("xsi", INSTANCE_NAMESPACE)));
        for (prefix, name) in &namespaces.0 {
            let colon = if prefix.is_empty() { "" } else { check_name(prefix).map(|()| ":")? };
            push_all(&[" xmlns", colon, prefix, "=\""], &mut out);
            push_escaped(name, true, &mut out)?;
            out.push(b'"');
        }
        Ok(out)
    }

    /// Returns whether it holds anything.
    fn push_element(&self, node: usize, values: &[Value], out: &mut Vec<u8>) -> Result<bool> {
        let (nodes, name) = (&self.shape.nodes, &self.shape.nodes[node].step.written);
        let value_at = |node: usize| nodes[node].columns.iter().find(|it| !values[**it].is_null());
        let children = |are_attributes| {
            let all = nodes[node].children.iter().copied();
            all.filter(move |child| nodes[*child].step.is_attribute == are_attributes)
        };
        push_all(&["<", name], out);
        let bare = out.len();
        for (child, column) in children(true).filter_map(|child| Some((child, value_at(child)?))) {
            push_all(&[" ", &nodes[child].step.written, "=\""], out);
            self.push_value(*column, values, true, out)?;
            out.push(b'"');
        }
        if self.writes_nil && !nodes[node].columns.is_empty() && value_at(node).is_none() {
            push_all(&[" xsi:nil=\"true\""], out);
        }
        out.push(b'>');
        value_at(node).iter().try_for_each(|it| self.push_value(**it, values, false, out))?;
        for child in children(false) {
            let start = out.len();
            if !self.push_element(child, values, out)? {
                out.truncate(start);
            }
        }
        let is_filled = out.len() > bare + 1 || value_at(node).is_some();
        push_all(&["</", name, ">"], out);
        Ok(is_filled)
    }

    fn push_value(
        &self,
        column: usize,
        values: &[Value],
        is_attribute: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let text: &str = match &values[column] {
            Value::Text(text) => text,
            Value::Json(text) => text,
            plain => {
                write_text(plain, out);
                return Ok(());
            }
        };
        push_escaped(text, is_attribute, out)
            .map_err(|error| error.about(format_args!("column `{}`", self.names[column])))
    }
}

impl Format for XmlFormat {
    type State = ();

    fn open(&mut self, schema: &Schema, _: &Scope) -> Result<Layout> {
        let path = self.syntax.records.as_deref().unwrap_or("records/record");
        let mut above = self.syntax.namespaces.record_steps(path)?;
        let record = above.pop().filter(|_| !above.is_empty() && !path.contains('*'));
        self.shape = Shape::of_output(&self.syntax, schema, &self.paths)?;
        self.shape.check_apart(schema, |step| !step.is_attribute)?;
        self.shape.nodes[ROOT].step = record.ok_or_else(|| {
            Error::config("`records` must name the root and the record, as in `orders/order`")
        })?;
        self.names = schema.columns().iter().map(|column| column.name.clone()).collect();
        self.file_end = above.iter().rev().map(|step| format!("</{}>\n", step.written)).collect();
        let mut start = b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_vec();
        let mut declarations = self.declarations()?;
        for step in &above {
            push_all(&["<", &step.written], &mut start);
            start.append(&mut declarations);
            push_all(&[">\n"], &mut start);
        }
        // A record of the columns' names shows all their places.
        let (mut specimen, names) = (Vec::new(), self.names.iter());
        let names: Vec<_> =
            names.map(|name| Value::from(name.escape_debug().to_string())).collect();
        self.record(&mut (), &names, &mut specimen)?;
        Ok(Layout::new(start, &specimen))
    }

    fn is_stateless(&self) -> bool {
        true
    }

    fn record(&mut self, (): &mut (), values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        self.push_element(ROOT, values, out)?;
        out.push(b'\n');
        Ok(())
    }

    fn end(&mut self, (): &mut (), _: &Scope, out: &mut Vec<u8>) -> Result<()> {
        push_all(&[&self.file_end], out);
        Ok(())
    }
}

fn push_all(pieces: &[&str], out: &mut Vec<u8>) {
    pieces.iter().for_each(|piece| out.extend_from_slice(piece.as_bytes()));
}

/// A parser turns a bare CR into LF, and any bare white space in an attribute into a space.
fn push_escaped(text: &str, is_attribute: bool, out: &mut Vec<u8>) -> Result<()> {
    let mut done = 0;
    for (at, c) in text.char_indices() {
        let escape = match c {
            '&' => "&amp;",
            '<' => "&lt;",
            '>' => "&gt;",
            '\r' => "&#13;",
            '"' if is_attribute => "&quot;",
            '\n' if is_attribute => "&#10;",
            '\t' if is_attribute => "&#9;",
            '\n' | '\t' => continue,
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => {
                let message = format!("XML cannot hold the character U+{:04X}", u32::from(c));
                return Err(Error::conversion(message));
            }
            _ => continue,
        };
        push_all(&[&text[done..at], escape], out);
        done = at + 1;
    }
    push_all(&[&text[done..]], out);
    Ok(())
}
