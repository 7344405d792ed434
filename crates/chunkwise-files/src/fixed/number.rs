//! Reads numbers: signed, zoned, packed and binary.

use chunkwise_core::{Decimal, Error, Result, Type, Value, class};

use super::charset::Charset;
use super::slot::Slot;
use super::{Align, Sign, Usage, hex};
use crate::spelling::not;

/// So many digits always fit 64 bits.
const SMALL_DIGITS: usize = 18;

impl Slot {
    /// `bytes` are the field without the spaces at its end.
    pub(super) fn read_number(
        &self,
        bytes: &[u8],
        charset: &Charset,
        scratch: &mut Vec<u8>,
    ) -> Result<Value> {
        let sign = self.field.sign;
        let is_punched = matches!(sign, Sign::Overpunch | Sign::LeadingOverpunch);
        if is_punched
            && self.null.is_none()
            && let Some(number) = self.zoned(bytes, charset, scratch)
        {
            return number;
        }
        let shown =
            if self.field.pad.is_some_and(|pad| pad != '0') { self.unpadded(bytes) } else { bytes };
        let text = charset.text(shown, scratch).map_err(|error| {
            match shown.last().map(|last| last & 0xF) {
                Some(0xC | 0xD | 0xF) => Error::new(class::PARSE, error.message())
                    .with_hint("if the field is packed, set `usage = \"comp-3\"`"),
                _ => error,
            }
        })?;
        if text.is_empty() || self.field.spelling.is_null(&text) {
            return Ok(Value::Null);
        }
        if is_punched {
            let number = self.zoned(bytes, charset, &mut Vec::new());
            return number.unwrap_or_else(|| Err(not(&text, "digits with an overpunched sign")));
        }
        let bare = text.trim_ascii_start();
        let signed = match sign {
            Sign::None => None,
            Sign::Trailing => bare.strip_suffix(['+', '-']).map(|rest| (bare.ends_with('-'), rest)),
            _ => bare.strip_prefix(['+', '-']).map(|rest| (bare.starts_with('-'), rest)),
        };
        let (is_negative, rest) = signed.unwrap_or((false, bare));
        let rest =
            rest.trim_start_matches([' ', self.field.pad.filter(|pad| *pad != '0').unwrap_or(' ')]);
        if !rest.is_empty()
            && rest.bytes().all(|byte| byte.is_ascii_digit())
            && self.ty != Type::Float
        {
            let blanks = self.range.len() - bytes.len();
            let is_shifted = self.align == Align::Right
                && blanks > usize::from(sign == Sign::Trailing && signed.is_none());
            // Were the spaces meant for zeros, it would be another number.
            if is_shifted
                && (self.field.scale > Some(0) || (rest.len() > 1 && rest.starts_with('0')))
            {
                let error =
                    not(&format!("{text}{}", " ".repeat(blanks)), "digits up to the field's end");
                return Err(error.with_hint("check `start` and `width`, or set `align = \"left\"`"));
            }
            return self.exact(is_negative, rest.as_bytes());
        }
        let number = match self.field.scale {
            _ if rest.starts_with(['+', '-']) => {
                Err(not(&text, "a number with such a `sign` as the field has"))
            }
            Some(1..) => Err(not(&text, "a number of only digits")),
            _ if is_negative => self.field.spelling.parse(&format!("-{rest}"), self.ty),
            _ if rest.is_empty() => Err(not(&text, "a number")),
            _ => self.field.spelling.parse(rest, self.ty),
        };
        number.map_err(|error| {
            // A field's own setting is likelier than one of the spelling's.
            self.likely_setting(bytes, bare, charset)
                .into_iter()
                .fold(error, |error, hint| Error::conversion(error.message()).with_hint(hint))
        })
    }

    fn likely_setting(&self, bytes: &[u8], text: &str, charset: &Charset) -> Option<&'static str> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let last = text.chars().next_back()?;
        let head = &text[..text.len() - last.len_utf8()];
        match last {
            '+' | '-' if self.field.sign != Sign::Trailing => {
                Some("the field may need `sign = \"trailing\"`")
            }
            _ if is_digits(head) && charset.unpunch(*bytes.last()?).is_some() => {
                Some("the field may need `sign = \"overpunch\"`")
            }
            _ if self.field.scale > Some(0) && text.contains(['.', ',']) => {
                Some("`scale` is for a point that is not written: remove it")
            }
            _ => None,
        }
    }

    fn zoned(
        &self,
        bytes: &[u8],
        charset: &Charset,
        digits: &mut Vec<u8>,
    ) -> Option<Result<Value>> {
        let blanks = bytes.iter().take_while(|byte| **byte == charset.space).count();
        let at = if self.field.sign == Sign::Overpunch { bytes.len() - 1 } else { blanks };
        let (is_negative, digit) =
            charset.unpunch(bytes[at]).filter(|_| bytes.len() == self.range.len())?;
        digits.clear();
        digits.extend(bytes[blanks..].iter().map(|byte| charset.digit(*byte)));
        digits[at - blanks] = digit;
        digits.iter().all(u8::is_ascii_digit).then(|| self.exact(is_negative, digits))
    }

    pub(super) fn read_computational(&self, bytes: &[u8], digits: &mut Vec<u8>) -> Result<Value> {
        let is_signed = self.field.sign != Sign::None;
        digits.clear();
        let is_negative = if self.field.usage == Usage::Binary {
            let high = if is_signed && bytes[0] >= 0x80 { -1 } else { 0 };
            let number =
                bytes.iter().fold(high, |number: i128, byte| number << 8 | i128::from(*byte));
            digits.extend_from_slice(
                itoa::Buffer::new().format(number.unsigned_abs() as u64).as_bytes(),
            );
            number < 0
        } else {
            digits.extend(bytes.iter().flat_map(|byte| [b'0' + (byte >> 4), b'0' + (byte & 0xF)]));
            match (digits.pop().map(|sign| sign - b'0'), digits.iter().all(u8::is_ascii_digit)) {
                (Some(0xA | 0xC | 0xE | 0xF), true) => false,
                (Some(0xB | 0xD), true) if is_signed => true,
                _ => {
                    digits.clear();
                    hex::push(bytes, digits);
                    let expected =
                        if is_signed { "a packed number" } else { "a packed number with no sign" };
                    return Err(not(&String::from_utf8_lossy(digits), expected));
                }
            }
        };
        let number = self.exact(is_negative, digits)?;
        let is_null = self.null.is_some() && self.field.spelling.is_null(&number.to_string());
        Ok(if is_null { Value::Null } else { number })
    }

    fn exact(&self, is_negative: bool, digits: &[u8]) -> Result<Value> {
        let scale = self.field.scale.unwrap_or(0);
        if digits.len() <= SMALL_DIGITS {
            let units = digits.iter().fold(0, |units, digit| units * 10 + i64::from(digit - b'0'));
            let units = if is_negative { -units } else { units };
            return Ok(if self.ty == Type::Integer {
                units.into()
            } else {
                Decimal::new(units, scale.into()).into()
            });
        }
        let mut text = format!(
            "{}{}",
            "0".repeat(usize::from(scale).saturating_sub(digits.len())),
            String::from_utf8_lossy(digits)
        );
        if scale > 0 {
            text.insert(text.len() - usize::from(scale), '.');
        }
        Value::parse(&format!("{}{text}", if is_negative { "-" } else { "" }), self.ty)
    }
}
