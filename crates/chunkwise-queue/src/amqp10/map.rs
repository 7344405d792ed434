//! The body of a JMS `MapMessage`.

use chunkwise_core::Value;
use fe2o3_amqp::types::primitives::{self, SimpleValue};

use super::message;

/// JMS has no decimals or dates, and its `getLong` takes an `int`, but its `getInt` no `long`.
pub(super) fn encoded(entries: Vec<(String, Value)>) -> primitives::Value {
    use primitives::Value as Wire;
    let wire = |value| match value {
        Value::Null => Wire::Null,
        Value::Integer(number) => i32::try_from(number).map_or(Wire::Long(number), Wire::Int),
        Value::Float(number) => Wire::Double(number.into()),
        Value::Boolean(truth) => Wire::Bool(truth),
        Value::Bytes(bytes) => Wire::Binary(bytes.to_vec().into()),
        other => Wire::String(other.to_string()),
    };
    Wire::Map(entries.into_iter().map(|(name, value)| (Wire::String(name), wire(value))).collect())
}

/// The entries, if this is a map of plain values by name. Nothing nested is decoded, so no depth can
/// overflow the stack.
pub(super) fn decoded(encoded: &[u8]) -> Option<Vec<(String, Value)>> {
    // Behind a size and a count, each of one byte or of four.
    let ([0xC1, _, _, rest @ ..] | [0xD1, _, _, _, _, _, _, _, _, rest @ ..]) = encoded else {
        return None;
    };
    let (mut rest, mut entries) = (rest, Vec::new());
    while !rest.is_empty() {
        let Value::Text(name) = take(&mut rest)? else { return None };
        entries.push((name.to_string(), take(&mut rest)?));
    }
    Some(entries)
}

fn take(rest: &mut &[u8]) -> Option<Value> {
    // The upper half of a format code says how wide its value is.
    let width = match **rest {
        [0x40..=0x4F, ..] => 0,
        [code @ 0x50..=0x9F, ..] => 1 << ((code >> 4) - 5),
        [0xA0..=0xAF, length, ..] => 1 + usize::from(length),
        [0xB0..=0xBF, a, b, c, d, ..] => {
            4 + usize::try_from(u32::from_be_bytes([a, b, c, d])).ok()?
        }
        _ => return None,
    };
    serde_amqp::from_slice::<SimpleValue>(rest.split_off(..=width)?).ok().map(message::value)
}
