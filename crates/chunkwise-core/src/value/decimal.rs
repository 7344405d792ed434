//! Exact decimal numbers: a machine word where that is enough, and any length where it is not.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};

use super::Type;
use super::text::not_a;
use crate::{Error, Result};

/// PostgreSQL's limits, which also bound the cost of one operation.
const MAX_WHOLE_DIGITS: i64 = 131_072;
const MAX_SCALE: i64 = 16_383;

/// An exact decimal number that remembers its scale: `1.50` prints as `1.50`, and equals `1.5`.
#[derive(Clone)]
pub struct Decimal(Repr);

#[derive(Clone)]
enum Repr {
    Small { units: i64, scale: u16 },
    Big(Box<BigDecimal>),
}

impl Decimal {
    /// `units` times ten to the power of minus `scale`: `Decimal::new(150, 2)` is 1.50.
    pub fn new(units: i64, scale: u16) -> Self {
        Self(Repr::Small { units, scale })
    }

    /// The number of digits after the point.
    pub fn scale(&self) -> u16 {
        match &self.0 {
            Repr::Small { scale, .. } => *scale,
            Repr::Big(big) => big.fractional_digit_count() as u16,
        }
    }

    /// The digits without their point, if they fit 64 bits.
    pub fn units(&self) -> Option<i64> {
        match self.0 {
            Repr::Small { units, .. } => Some(units),
            Repr::Big(_) => None,
        }
    }

    /// The exact sum.
    pub fn checked_add(&self, other: &Self) -> Result<Self> {
        let small = self.aligned(other).and_then(|(a, b, scale)| Some((a.checked_add(b)?, scale)));
        match small {
            Some((units, scale)) => Ok(Self::new(units, scale)),
            None => {
                let scale = self.scale().max(other.scale());
                Self::from_big((self.to_big() + other.to_big()).with_scale(scale.into()))
            }
        }
    }

    /// The exact product, whose scale is the sum of the two scales.
    pub fn checked_mul(&self, other: &Self) -> Result<Self> {
        let scale = i64::from(self.scale()) + i64::from(other.scale());
        match self.units().zip(other.units()).and_then(|(a, b)| a.checked_mul(b)) {
            Some(units) if scale <= MAX_SCALE => Ok(Self::new(units, scale as u16)),
            _ => Self::from_big((self.to_big() * other.to_big()).with_scale(scale)),
        }
    }

    /// The nearest number with `scale` digits after the point. A half rounds away from zero.
    pub fn round(&self, scale: i16) -> Result<Self> {
        if i32::from(self.scale()) == i32::from(scale) {
            return Ok(self.clone());
        }
        Self::from_big(self.to_big().with_scale_round(scale.into(), RoundingMode::HalfUp))
    }

    fn aligned(&self, other: &Self) -> Option<(i64, i64, u16)> {
        let scale = self.scale().max(other.scale());
        let widen = |number: &Self| {
            number.units()?.checked_mul(10_i64.checked_pow((scale - number.scale()).into())?)
        };
        Some((widen(self)?, widen(other)?, scale))
    }

    fn to_big(&self) -> BigDecimal {
        match &self.0 {
            Repr::Small { units, scale } => BigDecimal::new((*units).into(), (*scale).into()),
            Repr::Big(big) => (**big).clone(),
        }
    }

    fn from_big(big: BigDecimal) -> Result<Self> {
        let scale = big.fractional_digit_count();
        if scale > MAX_SCALE || (big.digits() as i64).saturating_sub(scale) > MAX_WHOLE_DIGITS {
            return Err(too_long());
        }
        let big = big.with_scale(scale.max(0));
        let (units, scale) = big.as_bigint_and_scale();
        Ok(match units.to_i64() {
            Some(units) => Self::new(units, scale as u16),
            None => Self(Repr::Big(Box::new(big))),
        })
    }

    pub(super) fn write_text(&self, out: &mut Vec<u8>) {
        let &Repr::Small { units, scale } = &self.0 else {
            return out.extend_from_slice(self.to_big().to_plain_string().as_bytes());
        };
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(units.unsigned_abs()).as_bytes();
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
        if units < 0 {
            out.push(b'-');
        }
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            out.push(b'.');
            out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        }
    }
}

fn too_long() -> Error {
    Error::conversion(format!(
        "a decimal has at most {MAX_WHOLE_DIGITS} digits before the point and {MAX_SCALE} after it"
    ))
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
        let (mut units, mut digits, mut point) = (0_i64, 0, None);
        let mut rest = unsigned;
        while let [first, tail @ ..] = rest {
            match first {
                b'0'..=b'9' => {
                    units = units.wrapping_mul(10).wrapping_add(i64::from(first - b'0'));
                    digits += 1;
                }
                b'.' if point.is_none() => point = Some(digits),
                _ => break,
            }
            rest = tail;
        }
        if digits == 0 || !matches!(rest, [] | [b'e' | b'E', ..]) {
            return Err(not_a(Type::Decimal, text));
        }
        if rest.is_empty() && digits <= 18 {
            let units = if text.starts_with('-') { -units } else { units };
            return Ok(Self::new(units, (digits - point.unwrap_or(digits)) as u16));
        }
        if digits > MAX_WHOLE_DIGITS + MAX_SCALE {
            return Err(too_long());
        }
        Self::from_big(text.parse().map_err(|_| not_a(Type::Decimal, text))?)
    }
}

impl From<i64> for Decimal {
    fn from(units: i64) -> Self {
        Self::new(units, 0)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.aligned(other) {
            Some((a, b, _)) => a.cmp(&b),
            None => self.to_big().cmp(&other.to_big()),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::Value::Decimal(self.clone()).fmt(f)
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
