//! Joining values of any type into text.

use std::fmt::Write;

use chunkwise_core::{Error, Result, Type, Value};
use compact_str::CompactString;

use super::check_size;
use crate::expr::code::{Code, null_result};
use crate::expr::typed::{Ty, Typed, coerce_all};

/// `||`, which is NULL if either side is.
pub(super) fn operator(operands: Vec<Typed>) -> Result<Typed> {
    use Ty::{Any, Known, Untyped};
    match (operands[0].ty, operands[1].ty) {
        (Any, Any | Untyped | Known(Type::Bytes)) | (Untyped | Known(Type::Bytes), Any) => {
            Ok(Typed::pending(None))
        }
        (Known(Type::Bytes), Known(Type::Bytes) | Untyped) | (Untyped, Known(Type::Bytes)) => {
            let code = Code::apply(coerce_all(operands, Type::Bytes)?, |values| {
                let [Value::Bytes(a), Value::Bytes(b)] = values else {
                    return null_result(&values);
                };
                check_size(a.len() + b.len())?;
                Ok([&**a, b].concat().into())
            });
            Ok(Typed::new(Type::Bytes, code))
        }
        (Known(a), Known(b)) if a != Type::Text && b != Type::Text => {
            Err(Error::config(format!("one side must be text, not {a} and {b}"))
                .with_hint("cast one with `::text`, or use concat()"))
        }
        _ => {
            let code = Code::apply(codes(operands), |[a, b]| {
                if a.is_null() || b.is_null() {
                    return Ok(Value::Null);
                }
                let mut joined = CompactString::default();
                append(&mut joined, a)?;
                append(&mut joined, b)?;
                Ok(Value::Text(joined.into()))
            });
            Ok(Typed::new(Type::Text, code))
        }
    }
}

pub(super) fn concat(arguments: Vec<Typed>) -> Result<Typed> {
    let code = Code::eager(codes(arguments), |parts, row| join(&Value::Null, parts, row));
    Ok(Typed::new(Type::Text, code))
}

pub(super) fn concat_ws(mut arguments: Vec<Typed>) -> Result<Typed> {
    let parts = codes(arguments.split_off(1));
    let mut operands = coerce_all(arguments, Type::Text)?;
    operands.extend(parts);
    let code = Code::eager(operands, |operands, row| {
        let separator = operands[0].eval(row)?;
        let joined = join(&separator, &operands[1..], row)?;
        Ok(if separator.is_null() { Value::Null } else { joined })
    });
    Ok(Typed::new(Type::Text, code))
}

fn codes(arguments: Vec<Typed>) -> Vec<Code> {
    arguments.into_iter().map(|argument| argument.code).collect()
}

/// Joins the parts that are not NULL.
fn join(separator: &Value, parts: &[Code], row: &[Value]) -> Result<Value> {
    let (mut joined, mut first) = (CompactString::default(), true);
    for part in parts {
        let part = part.eval(row)?;
        if part.is_null() {
            continue;
        }
        if !std::mem::take(&mut first) {
            append(&mut joined, separator)?;
        }
        match *part {
            // PostgreSQL spells a boolean out for `||`, but not for concat().
            Value::Boolean(truth) => joined.push(if truth { 't' } else { 'f' }),
            _ => append(&mut joined, &part)?,
        }
    }
    Ok(Value::Text(joined.into()))
}

fn append(text: &mut CompactString, value: &Value) -> Result<()> {
    let written = match value {
        Value::Null => Ok(()),
        Value::Text(part) => text.write_str(part),
        Value::Integer(number) => write!(text, "{number}"),
        other => write!(text, "{other}"),
    };
    written.map_err(|_| Error::internal("a value has no text"))?;
    check_size(text.len())
}
