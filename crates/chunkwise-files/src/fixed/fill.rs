//! Writes a value into its field, whole or not at all.

use chunkwise_core::{Decimal, Error, Result, Type, Value};

use super::charset::Charset;
use super::slot::Slot;
use super::{Align, Sign, Usage};

impl Slot {
    /// Fills `bytes`, which are its part of a record and hold spaces.
    pub(super) fn write(
        &self,
        value: &Value,
        charset: &Charset,
        bytes: &mut [u8],
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        let is_computational = self.field.usage != Usage::Display;
        let converted;
        let value = match (value, &self.null) {
            (Value::Null, None) if self.field.usage == Usage::Binary || self.ty == Type::Bytes => {
                return Err(Error::conversion("it cannot hold NULL")
                    .with_hint("give it a value with `coalesce`"));
            }
            (Value::Null, None) => return Ok(()),
            (Value::Null, Some(null)) if !is_computational => {
                // Zeros before it would hide it from a reader.
                return self.write_text(null, charset.space, charset, bytes, scratch);
            }
            (Value::Null, Some(null)) => {
                converted = Value::parse(null, self.ty)?;
                &converted
            }
            _ if value.ty() == Some(self.ty) => value,
            _ => {
                converted = value.convert(self.ty)?;
                &converted
            }
        };
        match value {
            Value::Text(text) => self.write_text(text, self.pad, charset, bytes, scratch),
            Value::Bytes(raw) if raw.len() == bytes.len() => {
                bytes.copy_from_slice(raw);
                Ok(())
            }
            Value::Bytes(raw) => {
                Err(Error::conversion(format!("the value has {} bytes", raw.len())))
            }
            Value::Integer(_) | Value::Decimal(_) | Value::Float(_) => {
                self.write_number(value, charset, bytes, scratch)
            }
            _ => self.write_text(&self.spelt(value)?, self.pad, charset, bytes, scratch),
        }
    }

    fn spelt(&self, value: &Value) -> Result<String> {
        let mut text = Vec::new();
        self.field.spelling.write(value, &mut text)?;
        String::from_utf8(text).map_err(|error| Error::internal(error.to_string()))
    }

    fn write_text(
        &self,
        text: &str,
        pad: u8,
        charset: &Charset,
        bytes: &mut [u8],
        encoded: &mut Vec<u8>,
    ) -> Result<()> {
        encoded.clear();
        if text.len() <= bytes.len() && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            charset.encoding.encode(text, encoded)?;
        } else {
            for c in text.chars() {
                let before = encoded.len();
                self.encode(c, charset, encoded)?;
                if self.field.truncate && encoded.len() > bytes.len() {
                    encoded.truncate(before);
                    break;
                }
            }
        }
        self.place(encoded, pad, bytes).ok_or_else(|| {
            let error = Error::conversion(format!(
                "the value has {} bytes in {}, and does not fit",
                encoded.len(),
                charset.encoding
            ));
            error.with_hint(if self.ty == Type::Text {
                "to cut it, set `truncate = true` on the field"
            } else {
                "give the field a shorter `format`"
            })
        })
    }

    fn encode(&self, c: char, charset: &Charset, out: &mut Vec<u8>) -> Result<()> {
        let mut buffer = [0; 4];
        let folded = if self.field.fold_accents { unaccented(c) } else { None };
        let encoded = match c.is_control() && (c != '\t' || charset.is_ebcdic()) {
            true => Err(Error::conversion(format!(
                "the value has the control character U+{:04X}",
                u32::from(c)
            ))),
            false => charset.encoding.encode(folded.unwrap_or(c.encode_utf8(&mut buffer)), out),
        };
        match (encoded, &self.field.replacement) {
            (Err(_), Some(replacement)) => charset.encoding.encode(replacement, out),
            (encoded, _) => encoded.map_err(|error| {
                error.with_hint("set `fold-accents = true` or a `replacement` on the field")
            }),
        }
    }

    fn place(&self, content: &[u8], pad: u8, bytes: &mut [u8]) -> Option<()> {
        let spare = bytes.len().checked_sub(content.len())?;
        bytes.fill(pad);
        let start = if self.align == Align::Left { 0 } else { spare };
        bytes[start..start + content.len()].copy_from_slice(content);
        Some(())
    }

    fn write_number(
        &self,
        number: &Value,
        charset: &Charset,
        bytes: &mut [u8],
        scratch: &mut Vec<u8>,
    ) -> Result<()> {
        let field = &self.field;
        let is_punched = matches!(field.sign, Sign::Overpunch | Sign::LeadingOverpunch);
        let is_implied = field.scale.is_some() || field.usage != Usage::Display || is_punched;
        let text = if is_implied { self.units(number)? } else { self.spelt(number)? };
        let (is_negative, digits) =
            text.strip_prefix('-').map_or((false, &*text), |digits| (true, digits));
        if is_negative && field.sign == Sign::None {
            return Err(Error::conversion(format!(
                "\"{number}\" is negative, and the field has no sign"
            )));
        }
        let fits = match field.usage {
            Usage::Packed => pack(
                digits,
                if field.sign == Sign::None { 0xF } else { 0xC + u8::from(is_negative) },
                bytes,
            ),
            Usage::Binary => text
                .parse()
                .ok()
                .and_then(|units| put_binary(units, field.sign != Sign::None, bytes)),
            Usage::Display => {
                scratch.clear();
                charset.encoding.encode(digits, scratch)?;
                self.place_signed(is_negative, charset, scratch, bytes)
            }
        };
        fits.ok_or_else(|| {
            Error::conversion(format!("\"{number}\" does not fit"))
                .with_hint("a number is never cut, unless it is a hash with `digits`")
        })
    }

    /// The sign and the digits of `number`, without its point and its leading zeros.
    fn units(&self, number: &Value) -> Result<String> {
        let (scale, exact) = (self.field.scale.unwrap_or(0), number.get::<Decimal>()?);
        let scaled = exact.round(scale.into())?;
        if scaled != exact {
            let error = Error::conversion(format!("\"{number}\" has more than {scale} decimals"));
            return Err(error.with_hint("round it, or raise the field's `scale`"));
        }
        Ok(scaled.units().map_or_else(
            || {
                let text = scaled.to_string().replace('.', "");
                format!(
                    "{}{}",
                    if text.starts_with('-') { "-" } else { "" },
                    text.trim_start_matches(['-', '0'])
                )
            },
            |units| units.to_string(),
        ))
    }

    fn place_signed(
        &self,
        is_negative: bool,
        charset: &Charset,
        digits: &mut Vec<u8>,
        bytes: &mut [u8],
    ) -> Option<()> {
        let (sign, last) = (charset.sign(is_negative), bytes.len() - 1);
        let (at, rest) = match self.field.sign {
            Sign::Overpunch | Sign::LeadingOverpunch => {
                self.place(digits, self.pad, bytes)?;
                let at = if self.field.sign == Sign::Overpunch { last } else { 0 };
                bytes[at] = charset.punch(is_negative, bytes[at]);
                return Some(());
            }
            Sign::Trailing => (last, 0..last),
            Sign::Minus | Sign::None if !is_negative => return self.place(digits, self.pad, bytes),
            Sign::Minus if charset.digit(self.pad) != b'0' => {
                digits.insert(0, sign);
                return self.place(digits, self.pad, bytes);
            }
            _ => (0, 1..last + 1),
        };
        bytes[at] = sign;
        self.place(digits, self.pad, &mut bytes[rest])
    }
}

/// Latin letters, the marks that combine with them, and typographic spaces, dashes and quotes. A letter of any
/// other script would become another word.
fn unaccented(c: char) -> Option<&'static str> {
    match c {
        '\u{300}'..='\u{36F}' => Some(""),
        '\u{A0}' | '\u{2010}'..='\u{201F}' => deunicode::deunicode_char(c),
        '\u{A1}'..='\u{24F}' | '\u{1E00}'..='\u{1EFF}' if c.is_alphabetic() => {
            deunicode::deunicode_char(c)
        }
        _ => None,
    }
}

fn pack(digits: &str, sign: u8, bytes: &mut [u8]) -> Option<()> {
    let mut halves = std::iter::once(sign).chain(digits.bytes().rev().map(|digit| digit - b'0'));
    for byte in bytes.iter_mut().rev() {
        *byte = halves.next().unwrap_or(0) | halves.next().unwrap_or(0) << 4;
    }
    halves.next().is_none().then_some(())
}

fn put_binary(units: i128, is_signed: bool, bytes: &mut [u8]) -> Option<()> {
    let excess = units >> (8 * bytes.len() - usize::from(is_signed));
    bytes.copy_from_slice(&units.to_be_bytes()[size_of::<i128>() - bytes.len()..]);
    (excess == 0 || excess == -1).then_some(())
}
