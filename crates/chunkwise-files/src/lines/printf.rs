//! The format strings of `java.util.Formatter`, for text and numbers, in the root locale.

use std::iter::repeat_n;
use std::sync::LazyLock;

use chunkwise_core::{Decimal, Error, Result, Value};
use regex::{Captures, Regex};

use super::java;

static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)%(?:([0-9]+)\$)?([-#+ 0,(<]*)([0-9]+)?(?:\.([0-9]+))?(.?)")
        .expect("it is valid")
});

#[derive(Clone, Debug)]
pub(super) struct Printf(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Field(Specifier),
}

#[derive(Clone, Debug)]
struct Specifier {
    field: usize,
    flags: String,
    width: usize,
    precision: Option<i16>,
    conversion: char,
}

impl Printf {
    pub fn parse(format: &str) -> Result<Self> {
        let (mut pieces, mut done, mut next, mut last) = (Vec::new(), 0, 0, None);
        for found in SPECIFIER.captures_iter(format) {
            let whole = found.get_match();
            pieces.push(Piece::Text(format[done..whole.start()].to_owned()));
            done = whole.end();
            pieces.push(match whole.as_str() {
                "%%" => Piece::Text("%".to_owned()),
                "%n" => Piece::Text("\n".to_owned()),
                text => {
                    let refuse = |why| Error::config(format!("`{text}` in the format {why}"));
                    let specifier = Specifier::parse(&found, &mut next, last).map_err(refuse)?;
                    last = Some(specifier.field);
                    Piece::Field(specifier)
                }
            });
        }
        pieces.push(Piece::Text(format[done..].to_owned()));
        Ok(Self(pieces))
    }

    /// How many fields it takes.
    pub fn fields(&self) -> usize {
        let used = |piece: &Piece| if let Piece::Field(it) = piece { it.field + 1 } else { 0 };
        self.0.iter().map(used).max().unwrap_or(0)
    }

    pub fn write(&self, fields: &[&Value], out: &mut String) -> Result<()> {
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Field(specifier) => {
                    let value = fields
                        .get(specifier.field)
                        .ok_or_else(|| Error::conversion("the row lacks it"));
                    value.and_then(|value| specifier.write(value, out)).map_err(|error| {
                        error.about(format_args!("field {}", specifier.field + 1))
                    })?;
                }
            }
        }
        Ok(())
    }
}

impl Specifier {
    fn parse(
        found: &Captures<'_>,
        next: &mut usize,
        last: Option<usize>,
    ) -> Result<Self, &'static str> {
        let number = |group| {
            let digits = found.get(group).map(|digits| digits.as_str().parse::<i16>());
            digits.transpose().map_err(|_| "has a number above 32767")
        };
        let (flags, width, precision) = (&found[2], number(3)?, number(4)?);
        let conversion = found[5].chars().next().ok_or("is not finished")?;
        let allowed = match conversion {
            's' | 'S' => "-<",
            'd' if precision.is_some() => return Err("cannot have a precision"),
            'd' | 'f' => "-+ 0,(<",
            _ => {
                return Err(
                    "is not supported; there are `%s`, `%S`, `%d`, `%f`, and a plain `%n` and `%%`",
                );
            }
        };
        let both = |a, b| flags.contains(a) && flags.contains(b);
        if flags.contains(|flag| !allowed.contains(flag)) || both('-', '0') || both('+', ' ') {
            return Err("has flags that do not suit it or each other");
        }
        if flags.contains(['-', '0']) && width.is_none() {
            return Err("needs a width");
        }
        let field = match number(1)? {
            _ if flags.contains('<') => last.ok_or("has no field before it")?,
            Some(index) => usize::try_from(index - 1).map_err(|_| "counts its fields from 1")?,
            None => std::mem::replace(next, *next + 1),
        };
        let width = width.unwrap_or(0).unsigned_abs().into();
        Ok(Self { field, flags: flags.to_owned(), width, precision, conversion })
    }

    fn write(&self, value: &Value, out: &mut String) -> Result<()> {
        let text = match self.conversion {
            's' => self.shortened(&java::text(value))?,
            'S' => self.shortened(&java::text(value))?.to_uppercase(),
            'd' => {
                let number: i64 = value.get()?;
                self.signed(number < 0, &number.unsigned_abs().to_string())
            }
            _ => {
                let number: Decimal = match value {
                    // Its shortest digits, with no exponent, are what Java rounds.
                    Value::Float(number) => Value::from(number.to_string()).get()?,
                    _ => value.get()?,
                };
                let rounded = number.round(self.precision.unwrap_or(6))?.to_string();
                self.signed(number.to_string().starts_with('-'), rounded.trim_start_matches('-'))
            }
        };
        let padding = self.width.saturating_sub(java::length(&text));
        let (before, behind) = if self.flags.contains('-') { (0, padding) } else { (padding, 0) };
        out.extend(repeat_n(' ', before));
        out.push_str(&text);
        out.extend(repeat_n(' ', behind));
        Ok(())
    }

    fn shortened(&self, text: &str) -> Result<String> {
        let Some(most) = self.precision else { return Ok(text.to_owned()) };
        let units: Vec<_> = text.encode_utf16().take(most.unsigned_abs().into()).collect();
        String::from_utf16(&units)
            .map_err(|_| Error::conversion("the precision parts a character that counts as two"))
    }

    fn signed(&self, is_negative: bool, digits: &str) -> String {
        let has = |flag| self.flags.contains(flag);
        let (before, behind) = match is_negative {
            true if has('(') => ("(", ")"),
            true => ("-", ""),
            false if has('+') => ("+", ""),
            false if has(' ') => (" ", ""),
            false => ("", ""),
        };
        let mut digits = digits.to_owned();
        if has(',') {
            let whole = digits.find('.').unwrap_or(digits.len());
            (1..whole.saturating_sub(2)).rev().step_by(3).for_each(|at| digits.insert(at, ','));
        }
        let room =
            if has('0') { self.width.saturating_sub(before.len() + behind.len()) } else { 0 };
        format!("{before}{digits:0>room$}{behind}")
    }
}
