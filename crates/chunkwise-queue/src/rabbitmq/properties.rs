//! Ids and headers, as AMQP 0-9-1 has them.

use chunkwise_core::{Decimal, Error, Result, Value, class};
use chunkwise_files::JsonEncoder;
use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable};

use super::link::short;
use crate::seam::Message;

const PERSISTENT: u8 = 2;
/// A quorum queue raises it with each delivery.
const DELIVERY_COUNT: &str = "x-delivery-count";
/// The broker acts on these, and refuses them as text.
const RESERVED: [&str; 3] = ["CC", "BCC", "x-death"];
/// They must all fit into one frame, which has 128 KiB.
const HEADER_BYTES: usize = 120 << 10;

pub(super) fn message(delivery: Delivery, wants_headers: bool) -> Result<Message> {
    let Delivery { data: body, redelivered, properties, .. } = delivery;
    let id = properties.message_id().as_ref().filter(|id| !id.is_empty()).map(ToString::to_string);
    let headers = properties.headers().as_ref().filter(|_| wants_headers);
    let mut headers = headers.map(members).transpose()?.unwrap_or_default();
    headers.retain(|(name, _)| name != DELIVERY_COUNT);
    Ok(Message { body, id, redelivered, headers, ..Message::default() })
}

fn members(table: &FieldTable) -> Result<Vec<(String, Value)>> {
    table.into_iter().map(|(name, field)| Ok((name.to_string(), value(field)?))).collect()
}

fn value(field: &AMQPValue) -> Result<Value> {
    let json = |text: Vec<u8>| Value::Json(String::from_utf8_lossy(&text).into());
    Ok(match field {
        AMQPValue::Void => Value::Null,
        AMQPValue::Boolean(flag) => Value::Boolean(*flag),
        AMQPValue::ShortShortInt(number) => Value::Integer((*number).into()),
        AMQPValue::ShortShortUInt(number) => Value::Integer((*number).into()),
        AMQPValue::ShortInt(number) => Value::Integer((*number).into()),
        AMQPValue::ShortUInt(number) => Value::Integer((*number).into()),
        AMQPValue::LongInt(number) => Value::Integer((*number).into()),
        AMQPValue::LongUInt(number) => Value::Integer((*number).into()),
        AMQPValue::LongLongInt(number) => Value::Integer(*number),
        AMQPValue::Timestamp(seconds) => Value::Integer(seconds.cast_signed()),
        AMQPValue::Float(number) => Value::Float((*number).into()),
        AMQPValue::Double(number) => Value::Float(*number),
        AMQPValue::DecimalValue(number) => {
            Decimal::new(number.value.cast_signed().into(), number.scale.into()).into()
        }
        AMQPValue::ShortString(text) => text.as_str().into(),
        AMQPValue::LongString(text) => str::from_utf8(text.as_bytes())
            .map_or_else(|_| text.as_bytes().to_vec().into(), Value::from),
        AMQPValue::ByteArray(bytes) => bytes.as_slice().to_vec().into(),
        AMQPValue::FieldArray(fields) => json(JsonEncoder::array(
            &fields.as_slice().iter().map(value).collect::<Result<Vec<_>>>()?,
        )?),
        AMQPValue::FieldTable(table) => json(JsonEncoder::object(
            members(table)?.iter().map(|(name, value)| (name.as_str(), value)),
        )?),
    })
}

/// A `data` error if the id or the headers do not fit.
pub(super) fn of(message: &Message) -> Result<BasicProperties> {
    let misfit = |error: Error| Error::new(class::VALIDATION, error.message());
    let mut properties = BasicProperties::default()
        .with_delivery_mode(PERSISTENT)
        .with_content_type("application/json".into());
    if let Some(id) = &message.id {
        properties = properties.with_message_id(short("the message's id", id).map_err(misfit)?);
    }
    let (mut headers, mut bytes) = (FieldTable::default(), 0);
    for (name, value) in &message.headers {
        let prefix = if RESERVED.contains(&name.as_str()) { "chunkwise_" } else { "" };
        let (field, size) = field(value);
        bytes += name.len() + size + 16;
        headers
            .insert(short("a header's name", &format!("{prefix}{name}")).map_err(misfit)?, field);
    }
    match bytes {
        0 => Ok(properties),
        1..=HEADER_BYTES => Ok(properties.with_headers(headers)),
        _ => Err(Error::new(
            class::VALIDATION,
            format!("the headers have more than {HEADER_BYTES} bytes"),
        )),
    }
}

/// With its size, if that can vary.
fn field(value: &Value) -> (AMQPValue, usize) {
    match value {
        Value::Null => (AMQPValue::Void, 0),
        Value::Boolean(flag) => (AMQPValue::Boolean(*flag), 0),
        Value::Integer(number) => (AMQPValue::LongLongInt(*number), 0),
        Value::Float(number) if number.is_finite() => (AMQPValue::Double(*number), 0),
        Value::Bytes(bytes) => (AMQPValue::ByteArray(bytes.to_vec().into()), bytes.len()),
        _ => {
            let text = value.to_string();
            (AMQPValue::LongString(text.as_str().into()), text.len())
        }
    }
}
