//! Takes a record apart. Values stay text, so no number passes through a float.

use std::borrow::Cow;
use std::fmt;

use chunkwise_core::{Error, Result, class};
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::tree::{Found, Kind, Shape, quoted, span_in, stray};

pub(super) struct Extraction<'a, F> {
    pub record: &'a str,
    pub shape: &'a Shape<String>,
    pub is_whole: bool,
    pub take: &'a mut F,
}

impl<F: FnMut(usize, &Found<'_>) -> Result<()>> Extraction<'_, F> {
    pub fn object(&mut self, json: &str, node: usize) -> Result<()> {
        of_object(json, self.members_of(node))
    }

    fn members_of(&mut self, node: usize) -> impl FnMut(&str, &str) -> Result<()> {
        let shape = self.shape;
        // Keys mostly come in the order of the columns, and then need not be looked up.
        let mut expected = shape.nodes[node].children.iter();
        move |key, value| {
            let likely = expected.next().filter(|child| shape.nodes[**child].step == key);
            match likely.or_else(|| shape.named(node, key).first()) {
                Some(child) => self.value(value, *child),
                None if self.is_whole => Err(stray(key)),
                None => Ok(()),
            }
        }
    }

    fn value(&mut self, json: &str, index: usize) -> Result<()> {
        let (node, kind) = (&self.shape.nodes[index], kind_of(json));
        let text = match kind {
            Kind::String => unquoted(json).map_err(|error| error.about(quoted(&node.step)))?,
            _ => json.into(),
        };
        let found = Found { kind, text: &text, span: span_in(self.record, json) };
        node.columns.iter().try_for_each(|column| (self.take)(*column, &found))?;
        match kind {
            _ if node.children.is_empty() => Ok(()),
            Kind::Null => Ok(()),
            Kind::Nested => each(json, &mut self.members_of(index) as &mut Member<'_>),
            _ => Err(Error::conversion(format!(
                "{} is no object or array, and a field's path leads into it",
                quoted(&node.step)
            ))),
        }
    }
}

type Member<'a> = dyn FnMut(&str, &str) -> Result<()> + 'a;

/// Of a well-formed value.
pub(super) fn kind_of(json: &str) -> Kind {
    match json.as_bytes().first() {
        Some(b'"') => Kind::String,
        Some(b'{' | b'[') => Kind::Nested,
        Some(b't' | b'f') => Kind::Boolean,
        Some(b'n') => Kind::Null,
        _ => Kind::Number,
    }
}

fn unquoted(string: &str) -> Result<Cow<'_, str>> {
    match string.as_bytes().contains(&b'\\') {
        false => Ok(string[1..string.len() - 1].into()),
        true => serde_json::from_str(string).map(Cow::Owned).map_err(|_| {
            Error::new(class::PARSE, "the string has half of a surrogate pair, which is no text")
        }),
    }
}

/// Shows each key of the object `json` with the text of its value.
pub(super) fn of_object(json: &str, member: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    if json.starts_with('{') {
        return each(json, member);
    }
    serde_json::from_str::<IgnoredAny>(json).map_err(|error| malformed(&error, json))?;
    Err(Error::new(class::PARSE, "the record is not an object"))
}

/// An array's keys are its indexes.
fn each(json: &str, member: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    let (mut parser, mut failure) = (serde_json::Deserializer::from_str(json), None);
    let members = Members { member, failure: &mut failure };
    let parsed = parser.deserialize_any(members).and_then(|()| parser.end());
    parsed.map_err(|error| failure.unwrap_or_else(|| malformed(&error, json)))
}

/// What is wrong with `json`, without its place.
pub(super) fn cause(error: &serde_json::Error, json: &[u8]) -> String {
    let line = json.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1));
    let rest = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
    match rest.and_then(foreign) {
        Some(cause) => cause.to_owned(),
        None => error.to_string().split(" at line ").next().unwrap_or_default().to_owned(),
    }
}

/// Names what `text` starts with, if that is something that programs and people put into JSON.
pub(super) fn foreign(text: &[u8]) -> Option<&'static str> {
    Some(match text {
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => "it has no `NaN` or `Infinity`",
        [b'/', b'/' | b'*', ..] | [b'#', ..] => "it has no comments",
        [b'`', b'`', b'`', ..] => "it has no Markdown fences",
        [b'\'', ..] => "its strings stand in double quotes",
        _ => return None,
    })
}

fn malformed(error: &serde_json::Error, json: &str) -> Error {
    if error.is_eof() {
        return Error::new(class::PARSE, "the line ends in the middle of its JSON")
            .with_hint("the file may be cut off, or the record may run over several lines");
    }
    let message =
        format!("not valid JSON at byte {}: {}", error.column(), cause(error, json.as_bytes()));
    Error::new(class::PARSE, message)
}

struct Members<'a, F> {
    member: F,
    failure: &'a mut Option<Error>,
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<F: FnMut(&str, &str) -> Result<()>> Members<'_, F> {
    fn show<E: de::Error>(&mut self, key: &str, value: &RawValue) -> Result<(), E> {
        (self.member)(key, value.get()).map_err(|error| {
            *self.failure = Some(error);
            E::custom("refused")
        })
    }
}

impl<'de, F: FnMut(&str, &str) -> Result<()>> Visitor<'de> for Members<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<(), A::Error> {
        while let Some((Key(key), value)) = object.next_entry()? {
            self.show(&key, value)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut array: A) -> Result<(), A::Error> {
        let mut index = 0_usize;
        while let Some(value) = array.next_element()? {
            self.show(&index.to_string(), value)?;
            index += 1;
        }
        Ok(())
    }
}
