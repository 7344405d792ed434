//! Numbers with decimal and thousands marks.

use chunkwise_core::{Error, Result, Type, Value};

use super::{Spelling, not, perhaps_null};

/// Decimal and thousands marks that people use together.
const USUAL_MARKS: [(char, Option<char>); 7] = [
    ('.', None),
    (',', None),
    ('.', Some(',')),
    (',', Some('.')),
    (',', Some(' ')),
    ('.', Some(' ')),
    ('.', Some('\'')),
];

impl Spelling {
    fn marks(&self) -> (char, Option<char>) {
        (self.decimal_mark.unwrap_or('.'), self.thousands_mark)
    }

    pub(super) fn check_marks(&self) -> Result<()> {
        let (decimal, thousands) = self.marks();
        if Some(decimal) == thousands {
            return Err(Error::config(format!(
                "`{decimal}` cannot be both the decimal mark and the thousands mark"
            ))
            .with_hint("set both `decimal-mark` and `thousands-mark`"));
        }
        match thousands
            .into_iter()
            .chain([decimal])
            .find(|mark| mark.is_alphanumeric() || "+-".contains(*mark))
        {
            Some(mark) => Err(Error::config(format!("`{mark}` cannot be a mark in a number"))),
            None => Ok(()),
        }
    }

    pub(super) fn parse_number(&self, text: &str, ty: Type) -> Result<Value> {
        let error = match self.marks() {
            ('.', None) => match Value::parse(text, ty) {
                Err(error) => error,
                number => return number,
            },
            marks => match marked(text, ty, marks) {
                Some(number) => return Ok(number),
                None => not(text, &format!("a number such as {}", self.specimen(ty))),
            },
        };
        Err(perhaps_null(likely_settings(text, ty).into_iter().fold(error, Error::with_hint), text))
    }

    pub(super) fn write_number(&self, number: &Value, out: &mut Vec<u8>) {
        let (decimal, thousands) = self.marks();
        if (decimal, thousands) == ('.', None) {
            return number.write_text(out);
        }
        let canonical = number.to_string();
        let whole_end =
            canonical.find(|c: char| c != '-' && !c.is_ascii_digit()).unwrap_or(canonical.len());
        for (at, c) in canonical.char_indices() {
            let ends_group = c.is_ascii_digit() && at + 1 < whole_end && (whole_end - at) % 3 == 1;
            for c in [if c == '.' { decimal } else { c }]
                .into_iter()
                .chain(thousands.filter(|_| ends_group))
            {
                out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }

    fn specimen(&self, ty: Type) -> String {
        let mut text = Vec::new();
        let number = if ty == Type::Integer {
            1234.into()
        } else {
            chunkwise_core::Decimal::new(123_450, 2).into()
        };
        self.write_number(&number, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }
}

/// Marks in the wrong places are the sign of another spelling, in which this is another number.
fn marked(text: &str, ty: Type, (decimal, thousands): (char, Option<char>)) -> Option<Value> {
    let is_thousands = |c: char| match thousands {
        Some(' ') => matches!(c, ' ' | '\u{A0}' | '\u{202F}'),
        Some('\'') => matches!(c, '\'' | '’'),
        mark => mark == Some(c),
    };
    let text = text.trim_ascii();
    let whole = text.split(decimal).next()?;
    let is_grouped_well = || {
        let mut groups = whole.trim_start_matches(['-', '+']).split(is_thousands);
        let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return true };
        // In India, the groups above the thousands have two digits.
        let is_even = |length| {
            groups.clone().all(|group| group.len() == length) && (1..=length).contains(&first.len())
        };
        !first.starts_with('0') && last.len() == 3 && (is_even(3) || is_even(2))
    };
    if !is_grouped_well()
        || (decimal != '.' && text.contains('.') && !is_thousands('.'))
        || text[whole.len()..].contains(is_thousands)
    {
        return None;
    }
    let canonical: String = text
        .chars()
        .filter(|c| !is_thousands(*c))
        .map(|c| if c == decimal { '.' } else { c })
        .collect();
    Value::parse(&canonical, ty).ok()
}

/// The settings under which `text` would be a number, one for each number that it would be.
fn likely_settings(text: &str, ty: Type) -> Option<String> {
    let (mut numbers, mut settings) = (Vec::new(), Vec::new());
    for marks @ (decimal, thousands) in USUAL_MARKS {
        let Some(number) = marked(text, ty, marks).filter(|number| !numbers.contains(number))
        else {
            continue;
        };
        numbers.push(number);
        settings.push(match thousands {
            Some(thousands) => {
                format!("`decimal-mark = \"{decimal}\"` with `thousands-mark = \"{thousands}\"`")
            }
            None => format!("`decimal-mark = \"{decimal}\"`"),
        });
    }
    let is_dressed = text.contains(|c: char| c.is_ascii_digit())
        && (text.contains(['(', '−', '%', '$', '€', '£', '¥', '₩'])
            || text.trim_ascii().ends_with('-'));
    match settings.len() {
        0 if is_dressed => Some(
"a number has no unit or parentheses, and a plain minus in front: save it so, or read it as text and compute it with `set`".to_owned()),
0 if ty == Type::Integer => likely_settings(text, Type::Decimal)
            .map(|_| "the column's type may be `decimal`".to_owned()),
        0 => None,
        _ => Some(format!("the file may need {}", settings.join(", or "))),
    }
}
