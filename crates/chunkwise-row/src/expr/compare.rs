//! The order of values, and the operators that ask for it.

use std::cmp::Ordering;

use chunkwise_core::{Error, Result, Type, Value};

use super::code::{Code, wrong_row};
use super::typed::{Ty, Typed, coerce_all, common_type, unify};

/// How two values of one type are ordered, or `None` if either is NULL.
#[inline]
pub(super) fn order(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    Ok(Some(match (a, b) {
        (Value::Text(a), Value::Text(b)) => a.as_str().cmp(b.as_str()),
        (Value::Integer(a), Value::Integer(b)) => a.cmp(b),
        (Value::Decimal(a), Value::Decimal(b)) => a.cmp(b),
        // NaN equals itself and lies above every number.
        (Value::Float(a), Value::Float(b)) => {
            a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
        }
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Date(a), Value::Date(b)) => a.cmp(b),
        (Value::Time(a), Value::Time(b)) => a.cmp(b),
        (Value::Timestamp(a), Value::Timestamp(b)) => a.cmp(b),
        (Value::Timestamptz(a), Value::Timestamptz(b)) => a.cmp(b),
        (Value::Bytes(a), Value::Bytes(b)) => a.cmp(b),
        (Value::Null, _) | (_, Value::Null) => return Ok(None),
        _ => return Err(wrong_row()),
    }))
}

/// Converts `operands` to one type, in which they can be compared.
pub(super) fn comparable(operands: Vec<Typed>) -> Result<Vec<Code>> {
    refuse_json(&operands)?;
    let civil = |operand: &Typed| matches!(operand.ty, Ty::Known(Type::Date | Type::Timestamp));
    if common_type(&operands)? == Some(Type::Timestamptz) && operands.iter().any(civil) {
        // The usual "never", 9999-12-31, lies past the last instant, so compare clocks in UTC.
        let as_clock = |operand: Typed| match operand.ty {
            Ty::Untyped => Typed::new(Type::Timestamptz, operand.cast(Type::Timestamptz)?)
                .cast(Type::Timestamp),
            _ => operand.cast(Type::Timestamp),
        };
        return operands.into_iter().map(as_clock).collect();
    }
    Ok(unify(operands)?.1)
}

fn refuse_json(operands: &[Typed]) -> Result<()> {
    if operands.iter().any(|operand| operand.ty == Ty::Known(Type::Json)) {
        return Err(Error::config("json cannot be compared").with_hint("cast it to text"));
    }
    Ok(())
}

pub(super) fn comparison(operands: Vec<Typed>, holds: fn(Ordering) -> bool) -> Result<Code> {
    Ok(Code::apply(comparable(operands)?, move |[a, b]| Ok(order(a, b)?.map(holds).into())))
}

pub(super) fn is_distinct(operands: Vec<Typed>) -> Result<Code> {
    Ok(Code::apply(comparable(operands)?, |[a, b]| {
        Ok(order(a, b)?.map_or(a.is_null() != b.is_null(), Ordering::is_ne).into())
    }))
}

pub(super) fn between(operands: Vec<Typed>) -> Result<Code> {
    Ok(Code::lazy(comparable(operands)?, |operands, row| {
        let subject = operands[0].eval(row)?;
        let mut inside = Value::Boolean(true);
        for (bound, outside) in operands[1..].iter().zip([Ordering::Less, Ordering::Greater]) {
            match order(&subject, &*bound.eval(row)?)? {
                Some(side) if side == outside => return Ok(false.into()),
                Some(_) => {}
                None => inside = Value::Null,
            }
        }
        Ok(inside)
    }))
}

/// Whether the first operand is among the others.
pub(super) fn is_in(operands: Vec<Typed>) -> Result<Code> {
    let mut operands = comparable(operands)?;
    let constants = operands[1..].iter().map(|item| item.constant().cloned());
    if let Some(list) = constants.collect() {
        operands.truncate(1);
        return Ok(in_constants(operands, list));
    }
    Ok(Code::lazy(operands, |operands, row| {
        let subject = operands[0].eval(row)?;
        let mut absent = Value::Boolean(false);
        for item in &operands[1..] {
            match order(&subject, &*item.eval(row)?)? {
                Some(Ordering::Equal) => return Ok(true.into()),
                Some(_) => {}
                None => absent = Value::Null,
            }
        }
        Ok(absent)
    }))
}

fn in_constants(subject: Vec<Code>, mut list: Vec<Value>) -> Code {
    let absent = if list.iter().any(Value::is_null) { None } else { Some(false) };
    let rank = |a: &Value, b: &Value| order(a, b).ok().flatten().unwrap_or(Ordering::Less);
    list.retain(|item| !item.is_null());
    list.sort_by(rank);
    Code::apply(subject, move |[subject]| {
        let Some(first) = list.first() else { return Ok(Value::Null) };
        if order(first, subject)?.is_none() {
            return Ok(Value::Null);
        }
        let found = list.binary_search_by(|item| rank(item, subject)).is_ok();
        Ok(if found { Some(true) } else { absent }.into())
    })
}

pub(super) fn nullif(operands: Vec<Typed>) -> Result<Typed> {
    refuse_json(&operands)?;
    let (ty, operands) = unify(operands)?;
    let code = Code::apply(operands, |[a, b]| {
        Ok(if order(a, b)? == Some(Ordering::Equal) { Value::Null } else { a.clone() })
    });
    Ok(Typed { ty, code })
}

/// `GREATEST` or `LEAST`, which pass over NULLs.
pub(super) fn extreme(operands: Vec<Typed>, side: Ordering) -> Result<Typed> {
    refuse_json(&operands)?;
    let Some(ty) = common_type(&operands)? else { return Ok(Typed::pending(None)) };
    let code = Code::eager(coerce_all(operands, ty)?, move |operands, row| {
        let mut best = operands[0].eval(row)?;
        for operand in &operands[1..] {
            let value = operand.eval(row)?;
            if best.is_null() || order(&value, &best)? == Some(side) {
                best = value;
            }
        }
        Ok(best.into_owned())
    });
    Ok(Typed::new(ty, code))
}
