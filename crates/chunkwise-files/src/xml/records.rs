//! The elements of a document that are its records.

use std::io::{self, BufRead, Read};

use chunkwise_core::{Error, Result};
use quick_xml::events::{BytesStart, Event};

use super::Xml;
use super::events::{Events, push_text};
use super::path::{Scopes, Step};
use crate::tree::{Framing, Limits, Text, quoted};

pub(super) struct Elements {
    events: Events<Tape>,
    buffer: Vec<u8>,
    search: Search,
    line: u64,
}

/// Where the document stands, outside of its records.
struct Search {
    path: Option<String>,
    steps: Vec<Step>,
    is_from_root: bool,
    is_export: bool,
    scopes: Scopes,
    /// For each open element, bit N says that it can be step N.
    open: Vec<u128>,
    root: Option<String>,
    first_record: Option<String>,
    /// Whether the root holds an element that is no record.
    has_others: bool,
    allows_no_records: bool,
}

impl Elements {
    pub fn new(xml: &Xml, text: Text, limits: Limits, is_export: bool) -> Result<Self> {
        let path = if is_export { "/*" } else { xml.records.as_deref().unwrap_or("/*/*") };
        let search = Search {
            path: xml.records.clone(),
            steps: xml.namespaces.record_steps(path)?,
            is_from_root: path.starts_with('/') && !path.starts_with("//"),
            is_export,
            scopes: xml.namespaces.scopes(),
            open: Vec::new(),
            root: None,
            first_record: None,
            has_others: false,
            allows_no_records: xml.allows_no_records,
        };
        let events = Events::new(Tape { text, passed: Vec::new() }, limits);
        Ok(Self { events, buffer: Vec::new(), search, line: 1 })
    }

    /// Goes on to behind the start tag of the next record. Returns the length of its `<` and name, and the
    /// namespaces that it needs in order to stand alone.
    fn find(&mut self) -> Result<Option<(usize, String)>> {
        loop {
            self.events.renew_allowance();
            self.events.source_mut().passed.clear();
            self.line = self.events.source().text.line();
            match self.events.next(&mut self.buffer)? {
                Event::Start(tag) if self.search.enter(&tag)? => {
                    let scopes = &self.search.scopes;
                    let inherited = scopes.are_kept().then(|| scopes.inherited(&tag));
                    return Ok(Some((1 + tag.name().0.len(), inherited.unwrap_or_default())));
                }
                Event::End(_) => self.search.leave(),
                Event::Eof => return self.search.end().map(|()| None),
                other => {
                    // An entity might have stood for records.
                    let mut text = String::new();
                    push_text(&other, &mut text)?;
                    if self.search.open.is_empty() && !text.trim_ascii().is_empty() {
                        return Err(Error::config("there is text outside of any element")
                            .with_hint("check that this is an XML file"));
                    }
                }
            }
        }
    }

    fn take(&mut self, raw: &mut Vec<u8>) -> Result<bool> {
        let Some((name_end, inherited)) = self.find()? else { return Ok(false) };
        while self.events.depth() >= self.search.open.len() {
            let (start, line) = (self.line, self.events.source().text.line());
            if let Err(error) = self.events.next(&mut self.buffer) {
                self.line = line;
                return Err(error.about(format_args!("in the record from line {start}")));
            }
        }
        self.search.leave();
        let (name, rest) = self.events.source().passed.split_at(name_end);
        [name, inherited.as_bytes(), rest].iter().for_each(|part| raw.extend_from_slice(part));
        Ok(true)
    }
}

impl Search {
    /// Returns whether the element is a record.
    fn enter(&mut self, tag: &BytesStart<'_>) -> Result<bool> {
        let (name, is_root) = (tag.local_name().into_inner(), self.open.is_empty());
        if is_root && !self.is_export && self.root.replace(name.to_owned()).is_some() {
            return Err(Error::config("a second root element follows the end of the document")
                .with_hint("put each document into a file of its own"));
        }
        self.scopes.enter(tag)?;
        let due = self.open.last().map_or(0, |parent| parent << 1)
            | u128::from(is_root || !self.is_from_root);
        let steps = self.steps.iter().enumerate();
        let fitting = steps.filter(|(_, step)| step.matches(tag.name(), false, &self.scopes));
        let reached = due & fitting.map(|(index, _)| 1 << index).sum::<u128>();
        self.open.push(reached);
        if reached >> (self.steps.len() - 1) == 0 {
            self.has_others |= !is_root;
            return Ok(false);
        }
        let first = self.first_record.get_or_insert_with(|| name.to_owned());
        if first != name && self.path.is_none() && !self.is_export {
            let message = format!("the root holds both {} and {}", quoted(first), quoted(name));
            return Err(Error::config(message).with_hint("name the records' element in `records`"));
        }
        Ok(true)
    }

    fn leave(&mut self) {
        self.open.pop();
        self.scopes.leave();
    }

    fn end(&self) -> Result<()> {
        match (&self.root, &self.path) {
            _ if self.is_export || self.first_record.is_some() => Ok(()),
            (None, _) => Err(Error::config("the file is empty: it has not even a root element")
                .with_hint("check that it is complete")),
            (Some(root), Some(path)) if self.has_others && !self.allows_no_records => {
                let message = format!("no element is at `{path}`; the root is {}", quoted(root));
                Err(Error::config(message).with_hint(
                    "check `records` and `namespaces`, or set `allow-no-records = true`",
                ))
            }
            _ => Ok(()),
        }
    }
}

impl Framing for Elements {
    fn next(&mut self, raw: &mut Vec<u8>) -> Result<bool> {
        self.take(raw).map_err(|error| match error.is("data") {
            true => error.hint().into_iter().fold(Error::config(error.message()), Error::with_hint),
            false => error,
        })
    }

    fn line(&self) -> u64 {
        self.line
    }

    fn text(&self) -> &Text {
        &self.events.source().text
    }
}

/// Keeps the bytes that the parser takes.
struct Tape {
    text: Text,
    passed: Vec<u8>,
}

impl BufRead for Tape {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.text.pending().is_empty() {
            self.text.fill().map_err(io::Error::other)?;
        }
        Ok(self.text.pending())
    }

    fn consume(&mut self, count: usize) {
        self.passed.extend_from_slice(&self.text.pending()[..count]);
        self.text.consume(count);
    }
}

impl Read for Tape {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
