//! Exact decimal numbers: a machine word where that is enough, and any length where it is not.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Type;
use super::text::not_a;
use crate::{Error, Result};

/// PostgreSQL's limits, which also bound the cost of one operation.
const MAX_WHOLE_DIGITS: i64 = 131_072;
const MAX_SCALE: i64 = 16_383;
const MAX_QUOTIENT_SCALE: i64 = 1_000;

/// An exact decimal number that remembers its scale: `1.50` prints as `1.50`, and equals `1.5`.
///
/// Its serde form is its text, since most formats would take a bare number through a float.
///
/// ```
/// # use chunkwise_core::Decimal;
/// let price: Decimal = serde_json::from_str(r#""1.50""#)?;
/// assert_eq!(price, Decimal::new(15, 1));
/// assert_eq!(serde_json::to_string(&price)?, r#""1.50""#);
/// assert!(serde_json::from_str::<Decimal>("1.50").is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone)]
pub struct Decimal(Repr);

#[derive(Clone)]
enum Repr {
    Small { units: i64, scale: u16 },
    Big(Box<BigDecimal>),
}

impl Decimal {
    /// `units` times ten to the power of minus `scale`: `Decimal::new(150, 2)` is 1.50.
    #[inline]
    pub fn new(units: i64, scale: u16) -> Self {
        Self(Repr::Small { units, scale })
    }

    /// The number of digits after the point.
    #[inline]
    pub fn scale(&self) -> u16 {
        match &self.0 {
            Repr::Small { scale, .. } => *scale,
            Repr::Big(big) => big.fractional_digit_count() as u16,
        }
    }

    /// The digits without their point, if they fit 64 bits.
    #[inline]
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

    /// The exact difference.
    pub fn checked_sub(&self, other: &Self) -> Result<Self> {
        self.checked_add(&other.negated())
    }

    /// The exact product, whose scale is the sum of the two scales.
    #[inline]
    pub fn checked_mul(&self, other: &Self) -> Result<Self> {
        let scale = i64::from(self.scale()) + i64::from(other.scale());
        match self.units().zip(other.units()).and_then(|(a, b)| a.checked_mul(b)) {
            Some(units) if scale <= MAX_SCALE => Ok(Self::new(units, scale as u16)),
            _ => Self::from_big((self.to_big() * other.to_big()).with_scale(scale)),
        }
    }

    /// The quotient, rounded to the scale that PostgreSQL chooses: about 16 significant digits,
    /// and no fewer digits after the point than either operand has.
    pub fn checked_div(&self, divisor: &Self) -> Result<Self> {
        divisor.refuse_zero()?;
        let ((weight, lead), (divisor_weight, divisor_lead)) = (self.lead(), divisor.lead());
        let weight = weight - divisor_weight - i64::from(lead <= divisor_lead);
        let least = i64::from(self.scale().max(divisor.scale()));
        let scale = (16 - 4 * weight).max(least).min(MAX_QUOTIENT_SCALE);
        // Rounding needs one digit more than is kept.
        let shifted = scale + 1 + i64::from(divisor.scale());
        let small = || {
            let factor =
                10_i128.checked_pow((shifted - i64::from(self.scale())).try_into().ok()?)?;
            let longer = factor.checked_mul(self.units()?.into())? / i128::from(divisor.units()?);
            i64::try_from(longer / 10 + longer % 10 / 5).ok()
        };
        if let Some(units) = small() {
            return Ok(Self::new(units, scale as u16));
        }
        let longer = self.units_at(shifted) / divisor.units_at(divisor.scale().into());
        Self::from_big(BigDecimal::new(&longer / 10 + &longer % 10 / 5, scale))
    }

    /// The exact remainder, which has the sign of `self`.
    pub fn checked_rem(&self, divisor: &Self) -> Result<Self> {
        divisor.refuse_zero()?;
        if let Some((a, b, scale)) = self.aligned(divisor) {
            return Ok(Self::new(a.wrapping_rem(b), scale));
        }
        let scale = self.scale().max(divisor.scale()).into();
        Self::from_big(BigDecimal::new(self.units_at(scale) % divisor.units_at(scale), scale))
    }

    /// The same number with the other sign.
    pub fn negated(&self) -> Self {
        match self.units().and_then(i64::checked_neg) {
            Some(units) => Self::new(units, self.scale()),
            None => Self::compact(-self.to_big()),
        }
    }

    /// The nearest number with `scale` digits after the point. A half rounds away from zero.
    pub fn round(&self, scale: i16) -> Result<Self> {
        self.rescale(scale, RoundingMode::HalfUp)
    }

    /// The number cut towards zero, to `scale` digits after the point.
    pub fn trunc(&self, scale: i16) -> Result<Self> {
        self.rescale(scale, RoundingMode::Down)
    }

    fn rescale(&self, scale: i16, mode: RoundingMode) -> Result<Self> {
        let small = || {
            let scale = u16::try_from(scale).ok().filter(|scale| i64::from(*scale) <= MAX_SCALE)?;
            let units = self.units()?;
            let factor = 10_i64.checked_pow(scale.abs_diff(self.scale()).into())?;
            if scale >= self.scale() {
                return Some(Self::new(units.checked_mul(factor)?, scale));
            }
            let carry = if mode == RoundingMode::HalfUp { units % factor * 2 / factor } else { 0 };
            Some(Self::new(units / factor + carry, scale))
        };
        match small() {
            Some(rescaled) => Ok(rescaled),
            None => Self::from_big(self.to_big().with_scale_round(scale.into(), mode)),
        }
    }

    fn refuse_zero(&self) -> Result<()> {
        if self.units() == Some(0) { Err(Error::conversion("division by zero")) } else { Ok(()) }
    }

    /// The place and the value of the first digit in base 10,000, which PostgreSQL counts in.
    fn lead(&self) -> (i64, u32) {
        let from_digits = |digits: &str| {
            let exponent = digits.len() as i64 - 1 - i64::from(self.scale());
            let padded = digits.bytes().map(|digit| u32::from(digit - b'0')).chain([0; 3]);
            let lead = padded.take(exponent.rem_euclid(4) as usize + 1);
            (exponent.div_euclid(4), lead.fold(0, |sum, digit| sum * 10 + digit))
        };
        match &self.0 {
            Repr::Small { units: 0, .. } => (0, 0),
            Repr::Small { units, .. } => {
                from_digits(itoa::Buffer::new().format(units.unsigned_abs()))
            }
            Repr::Big(big) => from_digits(&big.as_bigint_and_scale().0.magnitude().to_string()),
        }
    }

    fn units_at(&self, scale: i64) -> BigInt {
        self.to_big().with_scale(scale).into_bigint_and_scale().0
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
        Ok(Self::compact(big.with_scale(scale.max(0))))
    }

    fn compact(big: BigDecimal) -> Self {
        let (units, scale) = big.as_bigint_and_scale();
        match units.to_i64() {
            Some(units) => Self::new(units, scale as u16),
            None => Self(Repr::Big(Box::new(big))),
        }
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

    #[inline]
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

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(DecimalText)
    }
}

struct DecimalText;

impl de::Visitor<'_> for DecimalText {
    type Value = Decimal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a decimal number as text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
        text.trim_ascii().parse().map_err(E::custom)
    }
}
