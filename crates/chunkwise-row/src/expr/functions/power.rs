//! Roots and powers of decimals, in fixed-point integers. Floats only choose how many digits.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};
use chunkwise_core::{Decimal, Error, Result};

use super::number::division_by_zero;

const SIGNIFICANT_DIGITS: i64 = 16;
/// The most digits on either side of a result's point, which also bounds the work.
const MAX_DIGITS: i64 = 1_000;
/// Digits carried beyond those that the result needs.
const GUARD_DIGITS: i64 = 40;

pub(super) fn not_real() -> Error {
    Error::conversion("a negative number has no real root or fractional power")
}

pub(super) fn sqrt(number: &Decimal) -> Result<Decimal> {
    let big = to_big(number)?;
    if big.is_negative() {
        return Err(not_real());
    }
    // PostgreSQL estimates the result's size from the number's digits in base 10,000.
    let weight = if big.is_zero() { 0 } else { big.order_of_magnitude().div_euclid(4) };
    let scale = (SIGNIFICANT_DIGITS - 2 * weight - 1).max(number.scale().into()).min(MAX_DIGITS);
    let root = units(&big, 2 * (scale + 1)).sqrt();
    to_decimal(&BigDecimal::new(root, scale + 1), scale)
}

pub(super) fn power(base: &Decimal, exponent: &Decimal) -> Result<Decimal> {
    let (x, y) = (to_big(base)?, to_big(exponent)?);
    let too_large = || Error::conversion("the power is too large for a decimal");
    let whole = y.with_scale(0).to_i32().ok_or_else(too_large)?;
    if x.is_zero() && y.is_negative() {
        return Err(division_by_zero());
    }
    if x.is_negative() && !y.is_integer() {
        return Err(not_real());
    }
    let base_digits = if x.is_zero() { 0.0 } else { log10(&x) };
    let digits = (base_digits * y.to_f64().ok_or_else(too_large)?) as i64;
    if digits > MAX_DIGITS || base_digits.abs() > MAX_DIGITS as f64 {
        return Err(too_large());
    }
    let scale = match (y.is_integer(), x.is_zero()) {
        (true, _) => SIGNIFICANT_DIGITS.max(base.scale().into()),
        (false, true) => SIGNIFICANT_DIGITS,
        (false, false) => {
            (SIGNIFICANT_DIGITS - digits).max(base.scale().max(exponent.scale()).into())
        }
    };
    let scale = scale.min(MAX_DIGITS);
    if digits < -scale - 1 || (x.is_zero() && !y.is_zero()) {
        return Ok(Decimal::new(0, scale as u16));
    }
    let working = scale + 2 * digits.abs() + base_digits.abs() as i64 + GUARD_DIGITS;
    let fixed = Fixed { one: BigInt::from(10).pow(working as u32) };
    let result = if y.is_integer() {
        fixed.whole_power(units(&x, working), whole)
    } else {
        fixed.exp(fixed.mul(&fixed.ln(units(&x, working)), &units(&y, working)))
    };
    // Rounding the noise off first lets an exact half round as one.
    let result = BigDecimal::new(result, working);
    to_decimal(&result.with_scale_round(scale + GUARD_DIGITS / 2, RoundingMode::HalfUp), scale)
}

/// Numbers that are held as their multiple of `1 / one`.
struct Fixed {
    one: BigInt,
}

impl Fixed {
    fn mul(&self, a: &BigInt, b: &BigInt) -> BigInt {
        a * b / &self.one
    }

    fn whole_power(&self, base: BigInt, exponent: i32) -> BigInt {
        let count = exponent.unsigned_abs();
        let base = if exponent < 0 { &self.one * &self.one / base } else { base };
        (0..u32::BITS - count.leading_zeros()).rev().fold(self.one.clone(), |result, bit| {
            let squared = self.mul(&result, &result);
            if count >> bit & 1 == 1 { self.mul(&squared, &base) } else { squared }
        })
    }

    /// Takes roots until `x` is near 1, where the series of 2 atanh((x - 1) / (x + 1)) is quick.
    fn ln(&self, mut x: BigInt) -> BigInt {
        let mut roots = 0_u32;
        while (&x - &self.one).abs() * 100 > self.one {
            x = (x * &self.one).sqrt();
            roots += 1;
        }
        let mut term = (&x - &self.one) * &self.one / (&x + &self.one);
        let ratio = self.mul(&term, &term);
        let (mut sum, mut odd) = (BigInt::zero(), 1_u32);
        while !term.is_zero() {
            sum += &term / odd;
            term = self.mul(&term, &ratio);
            odd += 2;
        }
        sum << (roots + 1)
    }

    /// Halves `x` until Taylor's series is quick, and squares the sum as often.
    fn exp(&self, mut x: BigInt) -> BigInt {
        let mut halvings = 0;
        while x.abs() * 100 > self.one {
            x /= 2;
            halvings += 1;
        }
        let (mut sum, mut term, mut index) = (BigInt::zero(), self.one.clone(), 1_u32);
        while !term.is_zero() {
            sum += &term;
            term = self.mul(&term, &x) / index;
            index += 1;
        }
        (0..halvings).fold(sum, |sum, _| self.mul(&sum, &sum))
    }
}

fn log10(number: &BigDecimal) -> f64 {
    let magnitude = number.order_of_magnitude();
    let lead = units(&number.abs(), 15 - magnitude).to_f64().unwrap_or(1e15);
    magnitude as f64 + (lead / 1e15).log10()
}

fn units(number: &BigDecimal, scale: i64) -> BigInt {
    number.with_scale(scale).into_bigint_and_scale().0
}

fn to_big(number: &Decimal) -> Result<BigDecimal> {
    number.to_string().parse().map_err(|_| Error::internal("a decimal's text is not a number"))
}

fn to_decimal(number: &BigDecimal, scale: i64) -> Result<Decimal> {
    let rounded = number.with_scale_round(scale, RoundingMode::HalfUp);
    format!("{}e-{scale}", units(&rounded, scale)).parse()
}
