//! Three-valued logic, and the forms that evaluate only the operands that they need.

use std::cmp::Ordering;

use chunkwise_core::{Result, Type, Value};

use super::code::Code;
use super::compare::{comparable, order};
use super::typed::{Typed, coerce_all, unify};

/// `OR` if `decisive` is true, and `AND` if it is false.
pub(super) fn junction(operands: Vec<Typed>, decisive: bool) -> Result<Code> {
    Ok(Code::lazy(coerce_all(operands, Type::Boolean)?, move |operands, row| {
        let mut undecided = Some(!decisive);
        for operand in operands {
            match operand.truth(row)? {
                Some(truth) if truth == decisive => return Ok(decisive.into()),
                Some(_) => {}
                None => undecided = None,
            }
        }
        Ok(undecided.into())
    }))
}

pub(super) fn not(operand: Vec<Typed>) -> Result<Code> {
    Ok(Code::eager(coerce_all(operand, Type::Boolean)?, |operand, row| {
        Ok(operand[0].truth(row)?.map(|truth| !truth).into())
    }))
}

/// `IS TRUE`, `IS FALSE` or, for `None`, `IS UNKNOWN`.
pub(super) fn is(operand: Vec<Typed>, truth: Option<bool>) -> Result<Code> {
    Ok(Code::eager(coerce_all(operand, Type::Boolean)?, move |operand, row| {
        Ok((operand[0].truth(row)? == truth).into())
    }))
}

pub(super) fn is_null(operand: Vec<Typed>) -> Code {
    let operand = operand.into_iter().map(|operand| operand.code).collect();
    Code::apply(operand, |[value]| Ok(value.is_null().into()))
}

pub(super) fn coalesce(operands: Vec<Typed>) -> Result<Typed> {
    let (ty, operands) = unify(operands)?;
    let code = Code::lazy(operands, |operands, row| {
        let mut values = operands.iter().map(|operand| operand.value(row));
        values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
    });
    Ok(Typed { ty, code })
}

/// `CASE`. There is a result for each test, and a last one for when none holds.
pub(super) fn case(
    subject: Option<Typed>,
    tests: Vec<Typed>,
    results: Vec<Typed>,
) -> Result<Typed> {
    let arms = tests.len();
    let (ty, results) = unify(results)?;
    let code = match subject {
        None => {
            let mut operands = coerce_all(tests, Type::Boolean)?;
            operands.extend(results);
            Code::lazy(operands, move |operands, row| {
                let (tests, results) = operands.split_at(arms);
                choose(tests, results, |test| Ok(test.truth(row)? == Some(true)))?.value(row)
            })
        }
        Some(subject) => {
            let mut operands = comparable([subject].into_iter().chain(tests).collect())?;
            operands.extend(results);
            Code::lazy(operands, move |operands, row| {
                let subject = operands[0].eval(row)?;
                let (tests, results) = operands[1..].split_at(arms);
                let equal =
                    |test: &Code| Ok(order(&subject, &*test.eval(row)?)? == Some(Ordering::Equal));
                choose(tests, results, equal)?.value(row)
            })
        }
    };
    Ok(Typed { ty, code })
}

fn choose<'a>(
    tests: &[Code],
    results: &'a [Code],
    holds: impl Fn(&Code) -> Result<bool>,
) -> Result<&'a Code> {
    for (test, result) in tests.iter().zip(results) {
        if holds(test)? {
            return Ok(result);
        }
    }
    Ok(&results[tests.len()])
}
