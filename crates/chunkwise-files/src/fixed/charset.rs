//! What fixed-width records need of an encoding: its space, its digits and their zones.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, Result, class};

use crate::Encoding;

const EBCDIC_SPACE: u8 = 0x40;
const NOT_ASCII: u8 = 0x80;

/// The digits from 0 to 9 with a sign in their zone, as they look once EBCDIC is turned into ASCII.
const PUNCHED_PLUS: &[u8; 10] = b"{ABCDEFGHI";
const PUNCHED_MINUS: &[u8; 10] = b"}JKLMNOPQR";

#[derive(Clone)]
pub(crate) struct Charset {
    pub encoding: Encoding,
    pub space: u8,
    /// For EBCDIC, each byte that is a printable character of ASCII.
    ascii: Option<Arc<[u8; 256]>>,
}

impl Charset {
    pub fn new(encoding: Encoding) -> Result<Self> {
        let mut space = Vec::new();
        encoding.encode(" ", &mut space)?;
        let [space] = space[..] else {
            let error = Error::config(format!("a fixed-width file cannot be in {encoding}"));
            return Err(error.with_hint("widths count bytes; convert the file with `iconv`"));
        };
        let printable =
            |byte: usize| match encoding.decode(&[byte as u8]).as_deref().map(str::as_bytes) {
                Ok(&[ascii @ b' '..=b'~']) => ascii,
                _ => NOT_ASCII,
            };
        let ascii = (space == EBCDIC_SPACE).then(|| Arc::new(std::array::from_fn(printable)));
        Ok(Self { encoding, space, ascii })
    }

    pub fn is_ebcdic(&self) -> bool {
        self.ascii.is_some()
    }

    /// The one byte of `c`.
    pub fn byte(&self, c: char) -> Result<u8> {
        let mut bytes = Vec::new();
        match (self.encoding.encode(c.encode_utf8(&mut [0; 4]), &mut bytes), &bytes[..]) {
            (Ok(()), [byte]) => Ok(*byte),
            _ => Err(Error::config(format!("{c:?} is not one byte in {}", self.encoding))),
        }
    }

    /// `bytes` as text. Every byte is a character in EBCDIC, so only control characters show a bad one.
    #[inline]
    pub fn text<'a>(&self, bytes: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<Cow<'a, str>> {
        let mut plain = bytes;
        if let Some(ascii) = &self.ascii {
            scratch.clear();
            scratch.extend(bytes.iter().map(|byte| ascii[usize::from(*byte)]));
            plain = scratch;
        }
        if plain.is_ascii()
            && let Ok(text) = str::from_utf8(plain)
        {
            return Ok(text.into());
        }
        let text = self.encoding.decode(bytes)?;
        match text.chars().position(char::is_control).filter(|_| self.is_ebcdic()) {
            None => Ok(text),
            Some(at) => Err(Error::new(
                class::PARSE,
                format!("a byte is no text in {}", self.encoding),
            )
            .with_hint(match bytes[at] {
                0 => "if low values fill the field, set `pad = \"\\u0000\"`",
                _ => "check `encoding`, `record-length` and `framing`, and the field's `usage`",
            })),
        }
    }

    /// The digit of `byte` in ASCII, or something that is no digit.
    pub fn digit(&self, byte: u8) -> u8 {
        self.ascii.as_ref().map_or(byte, |ascii| ascii[usize::from(byte)])
    }

    pub fn sign(&self, is_negative: bool) -> u8 {
        let signs = if self.is_ebcdic() { [0x4E, 0x60] } else { *b"+-" };
        signs[usize::from(is_negative)]
    }

    /// `digit`, which is in this encoding, with a sign in its zone.
    pub fn punch(&self, is_negative: bool, digit: u8) -> u8 {
        match self.is_ebcdic() {
            true => digit & if is_negative { 0xDF } else { 0xCF },
            false => {
                (if is_negative { PUNCHED_MINUS } else { PUNCHED_PLUS })[usize::from(digit & 0xF)]
            }
        }
    }

    /// Whether an overpunched `byte` is negative, and its digit in ASCII.
    pub fn unpunch(&self, byte: u8) -> Option<(bool, u8)> {
        let (is_negative, digit) = match (self.is_ebcdic(), byte) {
            (true, 0xC0..=0xC9 | 0xF0..=0xF9) | (false, b'0'..=b'9') => (false, byte & 0xF),
            // The second are those of COBOL compilers for ASCII.
            (true, 0xD0..=0xD9) | (false, b'p'..=b'y') => (true, byte & 0xF),
            (true, _) => return None,
            (false, _) => {
                let at =
                    PUNCHED_PLUS.iter().chain(PUNCHED_MINUS).position(|known| *known == byte)?;
                (at >= 10, at as u8 % 10)
            }
        };
        Some((is_negative, b'0' + digit))
    }
}
