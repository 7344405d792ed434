//! A field whose settings are checked and settled, and the reading of its value.

use std::fmt;
use std::ops::Range;

use chunkwise_core::{Error, Result, Type, Value, class};

use super::charset::Charset;
use super::{Align, Field, Sign, Usage};

pub(crate) struct Slot {
    pub field: Field,
    pub range: Range<usize>,
    pub ty: Type,
    pub align: Align,
    pub pad: u8,
    /// What is written for NULL, if that is more than spaces.
    pub null: Option<String>,
}

impl Slot {
    /// `field` at the offsets `range`, for values of `ty`.
    pub fn new(field: &Field, range: Range<usize>, ty: Type, charset: &Charset) -> Result<Self> {
        check(field, ty)?;
        let spelt = |value: Value| {
            let mut text = Vec::new();
            field
                .spelling
                .write(&value, &mut text)
                .map(|()| String::from_utf8_lossy(&text).into_owned())
        };
        let is_number = matches!(ty, Type::Integer | Type::Decimal | Type::Float);
        let align = field.align.unwrap_or(if is_number { Align::Right } else { Align::Left });
        let takes_zeros = matches!(ty, Type::Integer | Type::Decimal)
            && align == Align::Right
            && spelt(1000.into())? == "1000";
        let pad = field.pad.unwrap_or(if takes_zeros { '0' } else { ' ' });
        if is_number
            && (pad.is_ascii_digit() && (pad != '0' || align == Align::Left)
                || "+-.,".contains(pad))
        {
            return Err(Error::config(format!(
                "padding with `{pad}` would make it another number"
            )));
        }
        if matches!(pad, '\r' | '\n') {
            return Err(Error::config("`pad` cannot be a line end"));
        }
        Ok(Self {
            range,
            pad: charset.byte(pad)?,
            null: Some(spelt(Value::Null)?).filter(|null| !null.is_empty()),
            field: field.clone(),
            ty,
            align,
        })
    }

    /// Whether its bytes may be any, line ends too.
    pub fn is_binary(&self) -> bool {
        self.field.usage != Usage::Display || self.ty == Type::Bytes
    }

    /// Its value in `record`, which may end early for having lost the spaces at its end.
    #[inline]
    pub fn read(&self, record: &[u8], charset: &Charset, scratch: &mut Vec<u8>) -> Result<Value> {
        let bytes = &record[self.range.start.min(record.len())..self.range.end.min(record.len())];
        let filled =
            bytes.iter().rposition(|byte| *byte != charset.space).map_or(0, |last| last + 1);
        let is_raw = self.field.usage == Usage::Binary || self.ty == Type::Bytes;
        if bytes.is_empty() || (filled == 0 && !is_raw) {
            return Ok(Value::Null);
        }
        let may_end_in_spaces = self.align == Align::Left
            || self.field.sign == Sign::Trailing && bytes.len() + 1 == self.range.len();
        if bytes.len() < self.range.len() && (self.is_binary() || !may_end_in_spaces) {
            let error = Error::new(class::PARSE, "the record ends in the middle of it");
            return Err(
                error.with_hint("the file may be cut off; or set the field's `align` to `left`")
            );
        }
        match (self.ty, self.field.usage) {
            (Type::Bytes, _) => Ok(bytes.to_vec().into()),
            (_, Usage::Packed | Usage::Binary) => self.read_computational(bytes, scratch),
            (Type::Integer | Type::Decimal | Type::Float, _) => {
                self.read_number(&bytes[..filled], charset, scratch)
            }
            _ if self.pad == charset.space && self.align == Align::Left => {
                self.field.spelling.parse(&charset.text(&bytes[..filled], scratch)?, self.ty)
            }
            _ => self.read_padded(&bytes[..filled], charset, scratch),
        }
    }

    fn read_padded(&self, bytes: &[u8], charset: &Charset, scratch: &mut Vec<u8>) -> Result<Value> {
        let pad = self.field.pad.unwrap_or(' ');
        // Any other may be the second byte of a character, or a part of a date.
        let bytes = if self.pad < b'0' || charset.is_ebcdic() && pad != '0' {
            self.unpadded(bytes)
        } else {
            bytes
        };
        let text = charset.text(bytes, scratch)?;
        let bare = match self.align {
            _ if self.ty != Type::Text && pad == '0' => &text,
            Align::Left => text.trim_end_matches([pad, ' ']),
            Align::Right => text.trim_start_matches(pad),
        };
        match bare {
            _ if self.field.spelling.is_null(&text) => Ok(Value::Null),
            "" if pad == '0' => Ok("0".into()),
            "" => Ok(Value::Null),
            _ => self.field.spelling.parse(bare, self.ty),
        }
    }

    pub fn unpadded<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let is_pad = |byte: &&u8| **byte == self.pad;
        match self.align {
            Align::Left => &bytes[..bytes.len() - bytes.iter().rev().take_while(is_pad).count()],
            Align::Right => &bytes[bytes.iter().take_while(is_pad).count()..],
        }
    }
}

fn check(field: &Field, ty: Type) -> Result<()> {
    let is_exact = matches!(ty, Type::Integer | Type::Decimal);
    let why: String = match field {
        Field { width: 0, .. } => "it needs a `width` of at least 1".into(),
        Field { start: Some(0), .. } => "`start` counts from 1".into(),
        Field { scale: Some(1..), .. } if ty != Type::Decimal => {
            format!("only a decimal has a `scale`, and its type is {ty}")
        }
        _ if !is_exact && (field.usage != Usage::Display || field.sign != Sign::Minus) => {
            format!("only an integer or a decimal has a `usage` or a `sign`, and its type is {ty}")
        }
        Field { usage: Usage::Binary, width: 9.., .. } => "`comp` has at most 8 bytes".into(),
        Field { usage: Usage::Packed | Usage::Binary, sign, align, pad, .. }
            if !matches!(sign, Sign::Minus | Sign::None) || align.is_some() || pad.is_some() =>
        {
            "`comp` and `comp-3` have no `align` or `pad`, and no `sign` but `none`".into()
        }
        Field { sign: Sign::Overpunch | Sign::LeadingOverpunch, align, pad, .. }
            if *align == Some(Align::Left) || pad.is_some_and(|pad| pad != '0') =>
        {
            "an overpunched number has zeros before it, and no other padding".into()
        }
        _ => return field.spelling.check(ty),
    };
    Err(Error::config(why))
}

/// How errors name it.
impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, last) = (self.range.start + 1, self.range.end);
        match &*self.field.name {
            "" => write!(f, "the field at bytes {first}-{last}"),
            name => write!(f, "field `{name}` (bytes {first}-{last})"),
        }
    }
}
