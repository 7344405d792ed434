//! Arithmetic, and the functions of numbers.

use chunkwise_core::{Decimal, Error, Result};

use super::{Function, power};

pub(super) const FUNCTIONS: &[Function] = functions! {
    "+"(a: Integer, b: Integer) -> Integer { a.checked_add(*b).ok_or_else(overflow)? }
    "-"(a: Integer, b: Integer) -> Integer { a.checked_sub(*b).ok_or_else(overflow)? }
    "*"(a: Integer, b: Integer) -> Integer { a.checked_mul(*b).ok_or_else(overflow)? }
    "/"(a: Integer, b: Integer) -> Integer { a.checked_div(divisor(*b)?).ok_or_else(overflow)? }
    "%" | "mod"(a: Integer, b: Integer) -> Integer { a.wrapping_rem(divisor(*b)?) }
    "+"(a: Integer) -> Integer { *a }
    "-"(a: Integer) -> Integer { a.checked_neg().ok_or_else(overflow)? }
    "abs"(a: Integer) -> Integer { a.checked_abs().ok_or_else(overflow)? }
    // PostgreSQL gives floats for these, which would turn the money next to them into floats.
    "sign"(a: Integer) -> Decimal { a.signum().into() }
    "round" | "trunc" | "floor" | "ceil" | "ceiling"(a: Integer) -> Decimal { (*a).into() }

    "+"(a: Decimal, b: Decimal) -> Decimal { a.checked_add(b)? }
    "-"(a: Decimal, b: Decimal) -> Decimal { a.checked_sub(b)? }
    "*"(a: Decimal, b: Decimal) -> Decimal { a.checked_mul(b)? }
    "/"(a: Decimal, b: Decimal) -> Decimal { a.checked_div(b)? }
    "%" | "mod"(a: Decimal, b: Decimal) -> Decimal { a.checked_rem(b)? }
    "div"(a: Decimal, b: Decimal) -> Decimal {
        a.checked_sub(&a.checked_rem(b)?)?.checked_div(b)?.trunc(0)?
    }
    "^" | "power" | "pow"(a: Decimal, b: Decimal) -> Decimal { power::power(a, b)? }
    "+"(a: Decimal) -> Decimal { a.clone() }
    "-"(a: Decimal) -> Decimal { a.negated() }
    "abs"(a: Decimal) -> Decimal { if *a < 0.into() { a.negated() } else { a.clone() } }
    "sign"(a: Decimal) -> Decimal { (a.cmp(&0.into()) as i64).into() }
    "round"(a: Decimal, digits: Integer = "0") -> Decimal { a.round(scale(*digits)?)? }
    "trunc"(a: Decimal, digits: Integer = "0") -> Decimal { a.trunc(scale(*digits)?)? }
    "floor"(a: Decimal) -> Decimal { floor(a)? }
    "ceil" | "ceiling"(a: Decimal) -> Decimal { floor(&a.negated())?.negated() }
    "sqrt"(a: Decimal) -> Decimal { power::sqrt(a)? }

    "+"(a: Float, b: Float) -> Float { finite(a + b, *a, *b)? }
    "-"(a: Float, b: Float) -> Float { finite(a - b, *a, *b)? }
    "*"(a: Float, b: Float) -> Float { in_range(a * b, *a, *b)? }
    "/"(a: Float, b: Float) -> Float {
        if *b == 0.0 && !a.is_nan() {
            return Err(division_by_zero());
        }
        in_range(a / b, *a, *b)?
    }
    "^" | "power" | "pow"(a: Float, b: Float) -> Float { float_power(*a, *b)? }
    "+"(a: Float) -> Float { *a }
    "-"(a: Float) -> Float { -a }
    "abs"(a: Float) -> Float { a.abs() }
    "sign"(a: Float) -> Float { f64::from(i8::from(*a > 0.0) - i8::from(*a < 0.0)) }
    "round"(a: Float) -> Float { a.round_ties_even() }
    "trunc"(a: Float) -> Float { a.trunc() }
    "floor"(a: Float) -> Float { a.floor() }
    "ceil" | "ceiling"(a: Float) -> Float { a.ceil() }
    "sqrt"(a: Float) -> Float {
        if *a < 0.0 {
            return Err(power::not_real());
        }
        a.sqrt()
    }
};

fn overflow() -> Error {
    Error::conversion("the result does not fit an integer of 64 bits")
        .with_hint("cast an operand with `::decimal`")
}

pub(super) fn division_by_zero() -> Error {
    Error::conversion("division by zero")
}

fn divisor(number: i64) -> Result<i64> {
    if number == 0 { Err(division_by_zero()) } else { Ok(number) }
}

fn scale(digits: i64) -> Result<i16> {
    digits.try_into().map_err(|_| Error::conversion(format!("cannot round to {digits} digits")))
}

fn floor(number: &Decimal) -> Result<Decimal> {
    let whole = number.trunc(0)?;
    if whole > *number { whole.checked_sub(&1.into()) } else { Ok(whole) }
}

/// Refuses an infinity that came from finite operands.
fn finite(result: f64, a: f64, b: f64) -> Result<f64> {
    if result.is_infinite() && a.is_finite() && b.is_finite() {
        return Err(Error::conversion("the result is too large for a float"));
    }
    Ok(result)
}

/// Also refuses a zero that came from operands that are not.
fn in_range(result: f64, a: f64, b: f64) -> Result<f64> {
    if result == 0.0 && [a, b].iter().all(|operand| operand.is_finite() && *operand != 0.0) {
        return Err(Error::conversion("the result is too small for a float"));
    }
    finite(result, a, b)
}

fn float_power(base: f64, exponent: f64) -> Result<f64> {
    if base == 0.0 && exponent < 0.0 {
        return Err(division_by_zero());
    }
    if base < 0.0 && !exponent.is_nan() && exponent.floor() != exponent {
        return Err(power::not_real());
    }
    in_range(base.powf(exponent), base, exponent)
}
