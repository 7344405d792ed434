//! MySQL's `JSON` type keeps a number as an integer of 64 bits, or else as a float.

use chunkwise_core::{Result, Type, Value};

use crate::fit;

/// Fails if the valid `json` has a number that would lose digits there.
pub(super) fn require_exact_numbers(json: &str) -> Result<()> {
    let mut rest = json;
    while let Some(at) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        rest = &rest[at..];
        if let Some(text) = rest.strip_prefix('"') {
            rest = after_text(text);
            continue;
        }
        let length = rest.find(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
        let (number, tail) = rest.split_at(length.unwrap_or(rest.len()));
        if number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
            fit::exactly(&Value::from(number), Type::Float)?;
        }
        rest = tail;
    }
    Ok(())
}

fn after_text(text: &str) -> &str {
    let mut is_escaped = false;
    let end = text.bytes().position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    end.map_or("", |end| &text[end + 1..])
}
