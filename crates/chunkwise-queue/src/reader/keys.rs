//! Dedup keys. Each kind starts with its own name, so that no two kinds collide.

use chunkwise_core::protocol::DedupKey;
use chunkwise_core::{Error, Result, Schema, Value, class};

use crate::seam::{Message, Subscription};

pub(super) fn scope(Subscription { queue, consumer, .. }: &Subscription) -> DedupKey {
    DedupKey::of([queue, consumer])
}

/// By its id, or else by its body, which is all that a reject may have.
pub(super) fn of_message(message: &Message) -> DedupKey {
    match &message.id {
        Some(id) => DedupKey::of(["id", id]),
        None => DedupKey::of([b"body", message.body.as_slice()]),
    }
}

pub(super) fn no_id() -> Error {
    Error::new(class::MISSING, "the message has no id, so a duplicate of it could not be told")
        .with_hint("have its producer set one, or name a business key in `dedup`")
}

/// The names and indexes of a business key's columns.
pub(super) struct BusinessKey(Vec<(String, usize)>);

impl BusinessKey {
    pub fn new(names: &[String], schema: &Schema) -> Result<Self> {
        let find = |name: &String| {
            let unknown = || {
                Error::config(format!("the key of `dedup` names `{name}`, which is no column"))
                    .with_hint("add it to `types`")
            };
            Ok((name.clone(), schema.index_of(name).ok_or_else(unknown)?))
        };
        let mut columns = names.iter().map(find).collect::<Result<Vec<_>>>()?;
        // So that listing them in another order forgets no key.
        columns.sort();
        Ok(Self(columns))
    }

    pub fn of(&self, row: &[Value]) -> Result<DedupKey> {
        if let Some((name, _)) = self.0.iter().find(|(_, index)| row[*index].is_null()) {
            let message = format!("the message has no `{name}`, which `dedup` goes by");
            return Err(Error::new(class::MISSING, message));
        }
        // With the names, so that order 7 is not taken for line 7 once the key has changed.
        let parts =
            self.0.iter().flat_map(|(name, index)| [name.clone().into(), canonical(&row[*index])]);
        Ok(DedupKey::of(std::iter::once(b"key".to_vec()).chain(parts)))
    }
}

/// One text for all values that are equal.
fn canonical(value: &Value) -> Vec<u8> {
    let mut text = Vec::new();
    match value {
        // The sum of a negative and a positive zero is positive.
        Value::Float(number) => Value::Float(number + 0.0).write_text(&mut text),
        _ => value.write_text(&mut text),
    }
    if matches!(value, Value::Decimal(_)) && text.contains(&b'.') {
        while text.pop_if(|last| *last == b'0').is_some() {}
        text.pop_if(|last| *last == b'.');
    }
    text
}
