//! A message as a row's columns, and back.

use std::collections::BTreeMap;

use chunkwise_core::{Error, Result, Type, Value, class};
use chunkwise_files::JsonEncoder;
use chunkwise_sql::messages::StoredMessage;
use serde_json::value::RawValue;

use crate::seam::Message;

/// The header in which a dead letter keeps headers that could not be read.
const UNREADABLE: &str = "chunkwise_unreadable_headers";

pub(crate) fn row(Message { body, id, headers, key, .. }: Message) -> Result<StoredMessage> {
    let object = || JsonEncoder::object(headers.iter().map(|(name, value)| (name.as_str(), value)));
    let headers = (!headers.is_empty()).then(object).transpose()?;
    Ok(StoredMessage { id: id.map(String::into_bytes), body, headers, key, queue: None })
}

pub(crate) fn message(StoredMessage { id, body, headers, key, .. }: StoredMessage) -> Message {
    let mut message = Message { body, key, ..Message::default() };
    if let Some(id) = id {
        message.flaw =
            str::from_utf8(&id).err().map(|_| flaw("`message_id` is not UTF-8".to_owned()));
        message.id = Some(String::from_utf8_lossy(&id).into_owned());
    }
    if let Some(headers) = headers {
        message.headers = parsed(&headers).unwrap_or_else(|error| {
            message.flaw = Some(flaw(format!("`headers` is not a JSON object: {error}")));
            vec![(UNREADABLE.to_owned(), String::from_utf8_lossy(&headers).as_ref().into())]
        });
    }
    message
}

fn flaw(message: String) -> Error {
    Error::new(class::PARSE, message)
}

fn parsed(headers: &[u8]) -> serde_json::Result<Vec<(String, Value)>> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_slice(headers)?;
    let given = members.into_iter().filter(|(_, value)| value.get() != "null");
    given.map(|(name, value)| Ok((name, header(value.get())?))).collect()
}

fn header(json: &str) -> serde_json::Result<Value> {
    if json.starts_with('"') {
        return serde_json::from_str::<String>(json).map(Value::from);
    }
    let ty = match json {
        "true" | "false" => Type::Boolean,
        _ if json.parse::<i64>().is_ok() => Type::Integer,
        _ => Type::Decimal,
    };
    Ok(Value::parse(json, ty).unwrap_or_else(|_| Value::Json(json.into())))
}
