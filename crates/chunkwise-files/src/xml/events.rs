//! The events of a document, within limits. No error here is `data`, since nothing can be read behind it.

use std::borrow::Cow;
use std::io::{BufRead, Take};

use chunkwise_core::{Error, Result, class};
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesRef, Event};
use quick_xml::{Reader, XmlVersion};

use crate::tree::{Limits, quoted};

/// The parser keeps the names of all open elements.
pub(super) const MAX_NAME_BYTES: usize = 1000;

pub(crate) struct Events<R> {
    reader: Reader<Take<R>>,
    limits: Limits,
    depth: usize,
}

impl<R: BufRead> Events<R> {
    /// An error that `source` wraps in an I/O error comes out as it went in.
    pub fn new(source: R, limits: Limits) -> Self {
        let mut reader = Reader::from_reader(source.take(0));
        reader.config_mut().expand_empty_elements = true;
        Self { reader, limits, depth: 0 }
    }

    /// From here, it takes no more bytes than one record may have.
    pub fn renew_allowance(&mut self) {
        self.reader.get_mut().set_limit((self.limits.record_bytes as u64).saturating_add(1));
    }

    /// How many elements are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn source(&self) -> &R {
        self.reader.get_ref().get_ref()
    }

    pub fn source_mut(&mut self) -> &mut R {
        self.reader.get_mut().get_mut()
    }

    /// An empty element gives a start and an end.
    pub fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Event<'b>> {
        buffer.clear();
        let event = self.reader.read_event_into(buffer);
        if self.reader.get_ref().limit() == 0 {
            return Err(self.limits.too_long());
        }
        let event = event.map_err(broken)?;
        match &event {
            Event::Start(_) if self.depth == self.limits.nesting => {
                return Err(self.limits.too_deep());
            }
            Event::Start(tag) if tag.name().0.len() > MAX_NAME_BYTES => {
                let message = format!("a name is longer than the limit of {MAX_NAME_BYTES} bytes");
                return Err(Error::config(message));
            }
            Event::Start(_) => self.depth += 1,
            Event::End(_) => self.depth -= 1,
            Event::Eof if self.depth > 0 => return Err(cut_off()),
            _ => {}
        }
        Ok(event)
    }
}

fn cut_off() -> Error {
    Error::config("the file is cut off: it ends in the middle of its XML")
        .with_hint("get the whole file, and run the same command again")
}

fn broken(error: quick_xml::Error) -> Error {
    use quick_xml::Error::{Encoding, IllFormed, Io, Syntax};
    use quick_xml::errors::IllFormedError::UnclosedReference;
    use quick_xml::errors::SyntaxError::InvalidBangMarkup;

    let malformed = || Error::config(format!("not well-formed XML: {error}"));
    match &error {
        Io(cause) => {
            let own = cause.get_ref().and_then(|cause| cause.downcast_ref()).cloned();
            own.unwrap_or_else(|| Error::new(class::IO, format!("cannot read the file: {cause}")))
        }
        Encoding(_) => Error::config("these bytes are not valid UTF-8")
            .with_hint("set `encoding` to the file's own, such as `windows-1252`"),
        Syntax(cause) if *cause != InvalidBangMarkup => {
            malformed().with_hint("the file may be cut off")
        }
        IllFormed(UnclosedReference) => malformed().with_hint("in text, `&` is written `&amp;`"),
        _ => malformed().with_hint("mend the file, and run the same command again"),
    }
}

/// Appends the text that `event` stands for, if any. An error is `data.parse`.
pub(crate) fn push_text(event: &Event<'_>, out: &mut String) -> Result<()> {
    match event {
        Event::Text(text) => out.push_str(&text.xml10_content()),
        Event::CData(text) => out.push_str(&text.xml10_content()),
        Event::GeneralRef(reference) => push_reference(reference, out)?,
        _ => {}
    }
    Ok(())
}

fn push_reference(reference: &BytesRef<'_>, out: &mut String) -> Result<()> {
    match reference.resolve_char_ref().map_err(bad_value)? {
        Some(c) => out.push(c),
        None => {
            out.push_str(quick_xml::escape::resolve_xml_entity(reference).ok_or_else(|| {
                bad_value(format_args!("the entity {} is not expanded", quoted(reference)))
                    .with_hint("write its text in its place; `xmllint --noent` does that")
            })?)
        }
    }
    Ok(())
}

pub(crate) fn value_of<'a>(attribute: &Attribute<'a>) -> Result<Cow<'a, str>> {
    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|_| {
        let name = quoted(attribute.key.0);
        bad_value(format_args!(
            "the attribute {name} has a bare `&`, or an entity that is not expanded"
        ))
    })
}

pub(super) fn bad_value(cause: impl std::fmt::Display) -> Error {
    Error::new(class::PARSE, cause.to_string())
}
