//! Turns a message, or a line of an export, into a row, a dedup key and a reject's text.

use chunkwise_core::protocol::DedupKey;
use chunkwise_core::{Column, Error, Masker, Result, Schema, Type, Value, class};
use chunkwise_files::{JsonDecoder, JsonEncoder, TreeField};
use chunkwise_row::Row;

use super::export::{self, HEADERS, ID, UNREADABLE};
use super::keys::{self, BusinessKey};
use super::{Settings, too_long};
use crate::Body;
use crate::seam::Message;

/// How much of an oversized body its reject keeps, if a dead letter has all of it.
const EXCERPT_BYTES: usize = 1024;

pub(super) struct Decoding {
    pub schema: Schema,
    settings: Settings,
    bodies: JsonDecoder,
    /// Has three more columns: the id, the headers, and an unreadable body.
    lines: JsonDecoder,
    business_key: Option<BusinessKey>,
    /// Of the last record.
    pub key: Option<DedupKey>,
    /// Of the last record, unless that is its body.
    pub text: Option<Vec<u8>>,
}

impl Decoding {
    pub fn new(settings: &Settings) -> Result<Self> {
        settings.validate()?;
        let bodies = JsonDecoder::new(settings.fields.clone(), settings.max_nesting)?;
        let further = [(ID, Type::Text), (HEADERS, Type::Json), (UNREADABLE, Type::Json)];
        let further = further.map(|(name, ty)| TreeField::new(name, ty));
        let lines =
            JsonDecoder::new([&settings.fields[..], &further].concat(), settings.max_nesting)?;
        let of_message = [
            (&settings.id_column, Type::Text),
            (&settings.redelivered_column, Type::Boolean),
            (&settings.headers_column, Type::Json),
        ];
        let of_message =
            of_message.into_iter().filter_map(|(name, ty)| Some(Column::new(name.as_ref()?, ty)));
        let schema = Schema::new(bodies.schema().columns().iter().cloned().chain(of_message))?;
        let names = settings.dedup.as_ref().filter(|names| !names.is_empty());
        if names
            .zip(settings.redelivered_column.as_ref())
            .is_some_and(|(key, flag)| key.contains(flag))
        {
            return Err(Error::config("the redelivered flag cannot be part of the key of `dedup`"));
        }
        let business_key = names.map(|names| BusinessKey::new(names, &schema)).transpose()?;
        let settings = settings.clone();
        Ok(Self { schema, settings, bodies, lines, business_key, key: None, text: None })
    }

    pub fn message(&mut self, message: &Message, keeps_text: bool) -> Result<Row> {
        let (object, unfit) = match self.as_object(message) {
            Ok(object) => (object, None),
            Err(error) => (None, Some(error)),
        };
        let text = object.as_deref().unwrap_or_else(|| export::trimmed(&message.body));
        let id = self
            .settings
            .id_column
            .as_ref()
            .and(message.id.as_deref())
            .map_or(Value::Null, Value::from);
        let headers = match self.settings.headers_column {
            Some(_) => headers_as_json(message)?,
            None => Value::Null,
        };
        self.text = if keeps_text {
            self.text_of(text, &id, &headers)?.or_else(|| object.clone())
        } else {
            None
        };
        let (mut row, error) = match message.flaw.clone().or(unfit).or_else(|| self.refusal(text)) {
            Some(error) => (None, Some(error)),
            None => self.bodies.decode(text),
        };
        row.iter_mut()
            .for_each(|row| self.complete(row, id.clone(), message.redelivered, headers.clone()));
        let key = match (&self.business_key, &row) {
            _ if self.settings.dedup.is_none() => Ok(None),
            (Some(key), Some(Row(values))) => key.of(values).map(Some),
            (None, _) if message.id.is_none() => Err(keys::no_id()),
            _ => Ok(Some(keys::of_message(message))),
        };
        self.key = key.clone().unwrap_or_else(|_| Some(keys::of_message(message)));
        outcome(row, error.or(key.err()))
    }

    /// A body of text as an object with the one column, so that a reject can be masked and replayed.
    fn as_object(&self, message: &Message) -> Result<Option<Vec<u8>>> {
        let refuse = |why| Err(Error::new(class::PARSE, why));
        match (
            self.settings.body.of(self.settings.fields.len()),
            &message.entries,
            str::from_utf8(&message.body),
        ) {
            (Body::Text, Some(_), _) => refuse("the body is a map, and text is expected"),
            (Body::Text, None, Err(_)) => refuse("the body is not UTF-8"),
            (Body::Text, None, Ok(text)) => {
                let name = self.schema.columns()[0].name.as_str();
                JsonEncoder::object([(name, &text.into())]).map(Some)
            }
            (Body::Map, None, _) if !export::trimmed(&message.body).starts_with(b"{") => {
                refuse("the body is text or bytes, and a map is expected")
            }
            _ => Ok(None),
        }
    }

    /// It has only a business key, since any other is the one that its own reject has recorded.
    pub fn exported(&mut self, line: &[u8]) -> Result<Row> {
        let text = export::trimmed(line);
        let (mut row, mut error) = match self.refusal(text) {
            Some(error) => (None, Some(error)),
            None => self.lines.decode(text),
        };
        if let Some(row) = &mut row {
            let [unreadable, headers, id] = [(); 3].map(|()| row.0.pop().unwrap_or(Value::Null));
            self.complete(row, id, true, headers);
            if !unreadable.is_null() {
                let hint = format!("put the keys of the message in the place of `{UNREADABLE}`");
                error =
                    Some(Error::new(class::PARSE, "the body could not be read").with_hint(hint));
            }
        }
        let key = self.business_key.as_ref().zip(row.as_ref()).map(|(key, row)| key.of(&row.0));
        self.key = key.clone().and_then(Result::ok);
        outcome(row, error.or(key.and_then(Result::err)))
    }

    pub fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        let is = |column: &Option<String>, name: &String| column.as_ref() == Some(name);
        let keys = columns.iter().filter(|name| !is(&self.settings.redelivered_column, name));
        let keys = keys.map(|name| match name {
            _ if is(&self.settings.id_column, name) => ID,
            _ if is(&self.settings.headers_column, name) => HEADERS,
            name => name,
        });
        self.lines.masker(&keys.chain([UNREADABLE]).map(str::to_owned).collect::<Vec<_>>())
    }

    /// The columns that no message has had. It tells them only once.
    pub fn take_unseen(&mut self) -> impl Iterator<Item = &str> {
        self.bodies.take_unseen()
    }

    fn refusal(&self, text: &[u8]) -> Option<Error> {
        match (text.len(), self.settings.max_record_bytes) {
            (0, _) => Some(Error::new(class::PARSE, "the body is empty")),
            (bytes, limit) => (bytes > limit).then(|| too_long(bytes, limit)),
        }
    }

    fn complete(&self, Row(values): &mut Row, id: Value, redelivered: bool, headers: Value) {
        values.extend(self.settings.id_column.is_some().then_some(id));
        values.extend(self.settings.redelivered_column.is_some().then_some(redelivered.into()));
        values.extend(self.settings.headers_column.is_some().then_some(headers));
    }

    /// The redelivered flag is left out, since a record is known by its text when it is read again.
    fn text_of(&self, text: &[u8], id: &Value, headers: &Value) -> Result<Option<Vec<u8>>> {
        let mut keys = Vec::new();
        keys.extend(
            [(ID, id), (HEADERS, headers)].into_iter().filter(|(_, value)| !value.is_null()),
        );
        if text.len() > self.settings.max_record_bytes && self.settings.dead_letter.is_some() {
            let start = String::from_utf8_lossy(&text[..text.len().min(EXCERPT_BYTES)]);
            return export::line(format!("{start}...").as_bytes(), &keys).map(Some);
        }
        (!keys.is_empty() || !export::is_line(text)).then(|| export::line(text, &keys)).transpose()
    }
}

fn headers_as_json(message: &Message) -> Result<Value> {
    let json =
        JsonEncoder::object(message.headers.iter().map(|(name, value)| (name.as_str(), value)))?;
    Ok(Value::Json(String::from_utf8_lossy(&json).as_ref().into()))
}

fn outcome(row: Option<Row>, error: Option<Error>) -> Result<Row> {
    error.map_or_else(
        || row.ok_or_else(|| Error::internal("a message gave no row and no error")),
        Err,
    )
}
