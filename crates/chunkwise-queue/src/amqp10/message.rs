//! Messages as they are on the wire, and as the reader and the writer know them.

use std::fmt::{self, Display};

use chunkwise_core::{Error, Value, class};
use chunkwise_files::JsonEncoder;
use fe2o3_amqp::types::messaging::{
    self, AmqpValue, ApplicationProperties, Body, Data, Header, MessageAnnotations, MessageId,
    Properties,
};
use fe2o3_amqp::types::primitives::{self, SimpleValue, Timestamp};

use serde::de::{self, Deserialize, Deserializer, Visitor};

use super::map;
use crate::seam::Message;

pub(super) type Incoming = messaging::Message<Body<Encoded>>;
pub(super) type Outgoing = messaging::Message<Body<primitives::Value>>;

/// The year 9000. A broker gives a lifetime of its own to a message that has none.
const NEVER: i64 = 221_845_392_000_000;
const PASSING_MILLISECONDS: u32 = 600_000;
const JMS_MAP: i8 = 2;
/// The beginnings of the properties in which brokers keep their own accounts.
const BROKERS_OWN: [&str; 3] = ["_AMQ", "__AMQ", "JMSXDeliveryCount"];

/// A value that is not decoded, so that no nesting in it can overflow the stack.
///
/// It stands in for `serde_amqp`'s `LazyValue`, which fails in a message of several frames.
#[derive(Default)]
pub(super) struct Encoded(Vec<u8>);

impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct("__LAZY_VALUE", Self::default())
    }
}

impl Visitor<'_> for Encoded {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an AMQP value")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.to_vec()))
    }
}

/// A durable message. JMS sees a `MapMessage`, a `TextMessage`, or a `BytesMessage` if it is not UTF-8.
pub(super) fn outgoing(message: Message) -> Outgoing {
    let headers = message.headers.into_iter().filter(|(_, value)| !value.is_null());
    let headers = headers.map(|(name, value)| (name, property(value))).collect();
    // Qpid's client takes a map without this for an `ObjectMessage`.
    let kind = MessageAnnotations::builder().insert("x-opt-jms-msg-type", JMS_MAP);
    let annotations = message.entries.is_some().then(|| kind.build());
    let body = match (message.entries, String::from_utf8(message.body)) {
        (Some(entries), _) => Body::Value(AmqpValue(map::encoded(entries))),
        (None, Ok(text)) => Body::Value(AmqpValue(text.into())),
        (None, Err(bytes)) => Body::Data(vec![Data(bytes.into_bytes().into())].into()),
    };
    let message_id = message.id.map(MessageId::String);
    messaging::Message::builder()
        .header(Header { durable: true, ..Header::default() })
        .message_annotations(annotations)
        .properties(Properties { message_id, ..Properties::default() })
        .application_properties(ApplicationProperties(headers))
        .body(body)
        .build()
}

/// A durable message of chunkwise's own, which must never expire.
pub(super) fn lasting<'a>(
    headers: impl IntoIterator<Item = (&'a str, Value)>,
    body: Vec<u8>,
) -> Outgoing {
    let headers = headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    let mut message = outgoing(Message { body, headers, ..Message::default() });
    message.properties.get_or_insert_default().absolute_expiry_time =
        Some(Timestamp::from_milliseconds(NEVER));
    message
}

/// Whether the broker has cut the life of a [`lasting`] message short.
pub(super) fn expires(message: &Incoming) -> bool {
    let expiry = message.properties.as_ref().and_then(|all| all.absolute_expiry_time.as_ref());
    expiry.is_some_and(|expiry| (1..NEVER).contains(&expiry.milliseconds()))
}

/// A message that matters only for the moment.
pub(super) fn passing<'a>(
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    reply_to: Option<String>,
    body: String,
) -> Outgoing {
    let headers = headers.into_iter().map(|(name, value)| (name.to_owned(), value.into()));
    messaging::Message::builder()
        .header(Header { ttl: Some(PASSING_MILLISECONDS), ..Header::default() })
        .properties(Properties { reply_to, ..Properties::default() })
        .application_properties(ApplicationProperties(headers.collect()))
        .body(Body::Value(AmqpValue(body.into())))
        .build()
}

pub(super) fn has_header(message: &Incoming, name: &str) -> bool {
    header(message, name).is_some()
}

pub(super) fn header<'a>(message: &'a Incoming, name: &str) -> Option<&'a SimpleValue> {
    message.application_properties.as_ref()?.0.get(name)
}

pub(super) fn incoming(message: Incoming, wants_headers: bool) -> Message {
    let flawed = |why| Some(Error::new(class::PARSE, why));
    let as_json = |entries: Vec<(String, Value)>| {
        let json = JsonEncoder::object(entries.iter().map(|(name, value)| (name.as_str(), value)));
        Some((json.ok()?, Some(entries), None))
    };
    let (body, entries, flaw) = match body(&message) {
        Ok(body) => (body, None, None),
        Err(encoded) => map::decoded(&encoded).and_then(as_json).unwrap_or_else(|| {
            let why = "the body is neither text nor bytes, nor a map of plain values";
            (encoded, None, flawed(why.to_owned()))
        }),
    };
    let properties = message.application_properties.filter(|_| wants_headers);
    let headers = properties.into_iter().flat_map(|properties| properties.0);
    let headers = headers.filter(|(name, _)| !BROKERS_OWN.iter().any(|own| name.starts_with(own)));
    Message {
        body,
        entries,
        id: message.properties.and_then(|properties| properties.message_id).map(id),
        redelivered: message.header.is_some_and(|header| header.delivery_count > 0),
        headers: headers.map(|(name, property)| (name, value(property))).collect(),
        key: None,
        flaw,
    }
}

/// Its text or bytes, or else what it has instead, as that is encoded.
pub(super) fn body(message: &Incoming) -> Result<Vec<u8>, Vec<u8>> {
    match &message.body {
        Body::Empty => Ok(Vec::new()),
        Body::Data(sections) => {
            Ok(sections.iter().map(|section| &section.0[..]).collect::<Vec<_>>().concat())
        }
        Body::Value(AmqpValue(value)) => match value.0.as_slice() {
            // Binary and string, each with a length of one byte and of four.
            [0xA0 | 0xA1, _, bytes @ ..] | [0xB0 | 0xB1, _, _, _, _, bytes @ ..] => {
                Ok(bytes.to_vec())
            }
            encoded => Err(encoded.to_vec()),
        },
        Body::Sequence(sections) => {
            let values = sections.iter().flat_map(|section| &section.0);
            Err(values.map(|value| &value.0[..]).collect::<Vec<_>>().concat())
        }
    }
}

pub(super) fn damaged(why: impl Display) -> Error {
    Error::config(format!("a message of chunkwise's own is damaged: {why}"))
}

fn id(id: MessageId) -> String {
    match id {
        MessageId::String(text) => text,
        MessageId::Ulong(number) => number.to_string(),
        MessageId::Uuid(bytes) => uuid(&bytes),
        MessageId::Binary(bytes) => hex::encode(bytes),
    }
}

fn uuid(uuid: &primitives::Uuid) -> String {
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16];
    groups.map(|group| hex::encode(&uuid.as_inner()[group])).join("-")
}

/// JMS has no property of any other type.
fn property(value: Value) -> SimpleValue {
    match value {
        Value::Integer(number) => SimpleValue::Long(number),
        Value::Float(number) => SimpleValue::Double(number.into()),
        Value::Boolean(truth) => SimpleValue::Bool(truth),
        other => SimpleValue::String(other.to_string()),
    }
}

pub(super) fn value(property: SimpleValue) -> Value {
    let text = |text: String| Value::Text(text.into());
    match property {
        SimpleValue::Null => Value::Null,
        SimpleValue::Bool(truth) => Value::Boolean(truth),
        SimpleValue::Ubyte(number) => Value::Integer(number.into()),
        SimpleValue::Ushort(number) => Value::Integer(number.into()),
        SimpleValue::Uint(number) => Value::Integer(number.into()),
        SimpleValue::Ulong(number) => {
            i64::try_from(number).map_or_else(|_| text(number.to_string()), Value::Integer)
        }
        SimpleValue::Byte(number) => Value::Integer(number.into()),
        SimpleValue::Short(number) => Value::Integer(number.into()),
        SimpleValue::Int(number) => Value::Integer(number.into()),
        SimpleValue::Long(number) => Value::Integer(number),
        SimpleValue::Float(number) => Value::Float(number.0.into()),
        SimpleValue::Double(number) => Value::Float(number.0),
        SimpleValue::Char(letter) => text(letter.to_string()),
        SimpleValue::String(string) => text(string),
        SimpleValue::Symbol(symbol) => text(symbol.0),
        SimpleValue::Uuid(bytes) => text(uuid(&bytes)),
        SimpleValue::Timestamp(moment) => jiff::Timestamp::from_millisecond(moment.milliseconds())
            .map_or(Value::Integer(moment.milliseconds()), Value::Timestamptz),
        SimpleValue::Binary(bytes) => Value::Bytes(bytes.into_vec().into()),
        SimpleValue::Decimal32(bits) => Value::Bytes(bits.into_inner().into()),
        SimpleValue::Decimal64(bits) => Value::Bytes(bits.into_inner().into()),
        SimpleValue::Decimal128(bits) => Value::Bytes(bits.into_inner().into()),
        SimpleValue::Described(described) => text(format!("{described:?}")),
    }
}
