//! Takes a record apart.

use std::ops::Range;

use chunkwise_core::{Error, Result};
use quick_xml::Reader;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};

use super::events::{MAX_NAME_BYTES, bad_value, push_text, value_of};
use super::path::{Scopes, Step, check_name};
use crate::tree::{Found, Kind, ROOT, Shape, quoted, span_in, stray};

enum Visit<'a> {
    Start(&'a BytesStart<'a>),
    /// Of the element that has just started.
    Attribute(&'a Attribute<'a>),
    /// With the element's name.
    End(&'a str, Content<'a>),
}

enum Content<'a> {
    Value(Found<'a>),
    Elements { has_text: bool },
}

struct Open {
    content_start: usize,
    is_nil: bool,
    has_elements: bool,
    has_text: bool,
}

fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

fn walk(record: &str, mut visit: impl FnMut(Visit<'_>) -> Result<()>) -> Result<()> {
    let (mut reader, mut open, mut text) =
        (Reader::from_str(record), Vec::<Open>::new(), String::new());
    reader.config_mut().expand_empty_elements = true;
    loop {
        let before = reader.buffer_position() as usize;
        match reader.read_event().map_err(bad_value)? {
            Event::Start(tag) => {
                if let Some(parent) = open.last_mut() {
                    parent.has_elements = true;
                    parent.has_text |= !is_blank(&text);
                }
                visit(Visit::Start(&tag))?;
                let mut is_nil = false;
                for attribute in tag.attributes() {
                    let attribute = attribute.map_err(|error| {
                        bad_value(error).about(format_args!("in {}", quoted(tag.name().0)))
                    })?;
                    is_nil |= is_nil_mark(&attribute) && matches!(&*attribute.value, "true" | "1");
                    visit(Visit::Attribute(&attribute))?;
                }
                let content_start = reader.buffer_position() as usize;
                open.push(Open { content_start, is_nil, has_elements: false, has_text: false });
                text.clear();
            }
            Event::End(tag) => {
                let element = open.pop().ok_or_else(|| bad_value("an end tag has no start"))?;
                let span = element.content_start..before;
                visit(Visit::End(tag.name().0, element.content(&text, span)))?;
                text.clear();
            }
            Event::Eof => return Ok(()),
            other => push_text(&other, &mut text)?,
        }
    }
}

impl Open {
    fn content(self, text: &str, span: Range<usize>) -> Content<'_> {
        let kind = if self.is_nil && is_blank(text) { Kind::Null } else { Kind::Text };
        match self.has_elements {
            true => Content::Elements { has_text: self.has_text || !is_blank(text) },
            false => Content::Value(Found { kind, text, span }),
        }
    }
}

fn is_nil_mark(attribute: &Attribute<'_>) -> bool {
    attribute.key.0.ends_with(":nil")
}

/// Whether it is about the document, and no data.
fn is_markup(attribute: &Attribute<'_>) -> bool {
    let key = attribute.key;
    key.as_namespace_binding().is_some() || key.0.starts_with("xsi:") || is_nil_mark(attribute)
}

pub(super) fn survey(record: &str, see: &mut dyn FnMut(&str, Kind) -> Result<()>) -> Result<()> {
    // The path of the open element with a `/` behind it, and how long that was at each one above.
    let (mut path, mut lengths) = (String::new(), Vec::new());
    let checked = |name: &str| check_name(name).map_err(|error| bad_value(error.message()));
    walk(record, |visit| match visit {
        Visit::Start(tag) => {
            lengths.push(path.len());
            if lengths.len() > 1 {
                checked(tag.local_name().into_inner())?;
                path.extend([tag.local_name().into_inner(), "/"]);
            }
            match path.len() {
                ..=MAX_NAME_BYTES => Ok(()),
                _ => Err(bad_value("a path is too long to name a column")),
            }
        }
        Visit::Attribute(attribute) if is_markup(attribute) => Ok(()),
        Visit::Attribute(attribute) => {
            let name = attribute.key.local_name().into_inner();
            checked(name)?;
            see(&format!("{path}@{name}"), Kind::Text)
        }
        Visit::End(_, content) => {
            match (content, path.strip_suffix('/')) {
                (Content::Value(found), own) if !is_blank(found.text) => {
                    see(own.unwrap_or("."), Kind::Text)?
                }
                (Content::Value(_), Some(own)) => see(own, Kind::Null)?,
                _ => {}
            }
            path.truncate(lengths.pop().unwrap_or_default());
            Ok(())
        }
    })
}

pub(super) fn extract(
    record: &str,
    shape: &Shape<Step>,
    mut scopes: Scopes,
    is_whole: bool,
    take: &mut impl FnMut(usize, &Found<'_>) -> Result<()>,
) -> Result<()> {
    // The nodes that the open elements are at. For each element, where its nodes start, and its number.
    let (mut nodes, mut open, mut elements) = (Vec::new(), Vec::<(usize, usize)>::new(), 0);
    // For each node, the number of the last element that held it, and how often it did.
    let mut counts = vec![(0, 0); shape.nodes.len()];
    let columns = |node: &usize| shape.nodes[*node].columns.iter().copied();
    walk(record, |visit| {
        let (own, number) = open.last().copied().unwrap_or_default();
        match visit {
            Visit::Start(tag) => {
                scopes.enter(tag)?;
                let (start, name) = (nodes.len(), tag.name());
                for at in own..start {
                    for &child in shape.named(nodes[at], name.local_name().into_inner()) {
                        let (step, (parent, count)) = (&shape.nodes[child].step, counts[child]);
                        if step.admits(name, false, &scopes) {
                            counts[child] = (number, if parent == number { count + 1 } else { 1 });
                            let is_at_place = step.place.is_none_or(|at| at == counts[child].1);
                            nodes.extend(is_at_place.then_some(child));
                        }
                    }
                }
                nodes.extend(open.is_empty().then_some(ROOT));
                elements += 1;
                open.push((start, elements));
                if is_whole && nodes.len() == start { Err(stray(name.0)) } else { Ok(()) }
            }
            Visit::Attribute(attribute) if attribute.key.as_namespace_binding().is_some() => Ok(()),
            Visit::Attribute(attribute) => {
                let (key, name) = (attribute.key, attribute.key.local_name().into_inner());
                let alike = nodes[own..].iter().flat_map(|node| shape.named(*node, name));
                let fitting = alike.filter(|it| shape.nodes[**it].step.admits(key, true, &scopes));
                let mut wanted = fitting.flat_map(columns).peekable();
                if wanted.peek().is_none() || (is_whole && is_markup(attribute)) {
                    let is_lost = is_whole && !is_markup(attribute);
                    return if is_lost { Err(stray(&format!("@{}", key.0))) } else { Ok(()) };
                }
                let (text, span) = (value_of(attribute)?, span_in(record, &attribute.value));
                let found = Found { kind: Kind::Text, text: &text, span };
                wanted.try_for_each(|column| take(column, &found))
            }
            Visit::End(name, content) => {
                let mut wanted = nodes[own..].iter().flat_map(columns).peekable();
                match (content, wanted.peek().is_some()) {
                    (Content::Value(found), true) => wanted.try_for_each(|it| take(it, &found))?,
                    (Content::Value(found), false) if is_whole && !is_blank(found.text) => {
                        return Err(stray(name));
                    }
                    (Content::Elements { has_text }, is_wanted)
                        if (is_whole && has_text) || (!is_whole && is_wanted) =>
                    {
                        let message = format!("{} holds elements, and not just text", quoted(name));
                        return Err(Error::conversion(message)
                            .with_hint("name the elements in it that you want in `fields`"));
                    }
                    _ => {}
                }
                nodes.truncate(own);
                open.pop();
                scopes.leave();
                Ok(())
            }
        }
    })
}
