//! A cell's content, and the value that it is in a column.

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use jiff::SignedDuration;
use jiff::civil::{Time, date};

use super::style::Style;
use crate::Spelling;

/// Excel shows and keeps this many digits of a number. The rest of its float is noise.
const DIGITS: usize = 15;
const DAY_MILLIS: f64 = 86_400_000.0;

const ERRORS: [&str; 12] = [
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#GETTING_DATA",
    "#FIELD!",
    "#####",
];

pub(super) enum Cell {
    Text(String),
    Number {
        shown: Decimal,
        float: f64,
        digits: usize,
        is_cut: bool,
    },
    /// A boolean, a date or a time.
    Typed(Value),
    /// What a spreadsheet shows, and why that is no value.
    Faulty(String, &'static str),
}

impl Cell {
    pub fn error(shown: String) -> Self {
        Self::Faulty(shown, "an error")
    }

    pub fn uncalculated() -> Self {
        Self::Faulty("#####".into(), "a formula that was never calculated")
    }

    /// In an export of rejects, all is text.
    pub fn exported(text: String) -> Self {
        if ERRORS.contains(&&*text) { Self::error(text) } else { Self::Text(text) }
    }

    pub fn of_iso_date(text: String) -> Self {
        let mut types = [Type::Date, Type::Timestamp, Type::Time, Type::Timestamptz].into_iter();
        types.find_map(|ty| Value::parse(&text, ty).ok()).map_or(Self::Text(text), Self::Typed)
    }

    pub fn of_number(stored: &str, style: Style, is_1904: bool) -> Self {
        let stored = stored.trim_ascii();
        let float = stored.parse().ok().filter(|float: &f64| float.is_finite());
        let cell = float.and_then(|float| match style {
            Style::Number => Self::number(stored, float, 0),
            Style::Padded(digits) => Self::number(stored, float, digits),
            _ => moment(float, style, is_1904),
        });
        cell.unwrap_or(Self::Faulty("#####".into(), "a number or a date that cannot be"))
    }

    fn number(stored: &str, float: f64, digits: usize) -> Option<Self> {
        let whole = stored.trim_start_matches('-');
        // Some programs store all the digits of a long whole number.
        let is_exact = whole.bytes().all(|byte| byte.is_ascii_digit())
            && (whole.len() <= DIGITS || whole.trim_end_matches('0').len() > DIGITS);
        let shown = if is_exact {
            stored.parse()
        } else {
            let rounded = format!("{float:.*e}", DIGITS - 1);
            let (mantissa, exponent) = rounded.split_once('e')?;
            format!("{}e{exponent}", mantissa.trim_end_matches('0').trim_end_matches('.')).parse()
        };
        let is_cut = !is_exact && float.abs() >= 1e15;
        Some(Self::Number { shown: shown.ok()?, float, digits, is_cut })
    }

    /// The same whatever the job's settings are.
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) | Self::Faulty(text, _) => text.clone(),
            Self::Number { shown, digits, .. } if shown.scale() == 0 && *shown >= 0.into() => {
                format!("{shown:0>digits$}")
            }
            Self::Number { shown, .. } => shown.to_string(),
            Self::Typed(value) => value.to_string(),
        }
    }

    /// `spelling` is for text. A number is a number whatever the marks are, and a date likewise.
    pub fn value(&self, ty: Type, spelling: &Spelling) -> Result<Value> {
        let text = self.text();
        match (self, ty) {
            _ if spelling.is_null(&text) => Ok(Value::Null),
            (Self::Faulty(_, why), _) => Err(Error::conversion(format!("\"{text}\" is {why}"))
                .with_hint(
                    "mend it in a spreadsheet program and save, or list it in `null-values`",
                )),
            (Self::Number { float, .. }, Type::Float) => Ok((*float).into()),
            (Self::Number { is_cut: true, .. }, _) => Err(Error::conversion(format!(
                "\"{text}\" is a number of more than {DIGITS} digits, and Excel has lost the others"
            ))
            .with_hint("format the cells as text, and enter such codes again")),
            (_, Type::Text) => Ok(text.into()),
            (Self::Number { shown, .. }, Type::Decimal) => Ok(shown.clone().into()),
            (Self::Number { .. }, Type::Integer) | (Self::Typed(Value::Boolean(_)), _) => {
                Value::parse(&text, ty)
            }
            (
                Self::Number { .. },
                Type::Date | Type::Time | Type::Timestamp | Type::Timestamptz,
            ) => {
                let parsed = spelling.parse(&text, ty);
                parsed
                    .map_err(|error| error.with_hint("give the cell the format of a date or time"))
            }
            (Self::Typed(Value::Timestamp(moment)), Type::Date) if moment.time() == Time::MIN => {
                Ok(moment.date().into())
            }
            // This keeps the time zone, and drops the format.
            (Self::Typed(_), _) => Spelling::default().or(spelling).parse(&text, ty),
            _ if text.trim_ascii().is_empty() => Ok(Value::Null),
            _ => spelling.parse(&text, ty),
        }
    }

    /// The text that is, or in the same way is not, its `value` in a column of that `spelling`.
    pub fn exported_text(&self, value: Option<&Value>, spelling: &Spelling) -> String {
        let written = |value: &Value| {
            let mut text = Vec::new();
            spelling.write(value, &mut text).ok().and_then(|()| String::from_utf8(text).ok())
        };
        match (self, value) {
            (Self::Text(_) | Self::Faulty(..), _) => None,
            (_, Some(value)) => written(value),
            (Self::Number { is_cut: true, .. }, None) => Some("#####".into()),
            (Self::Number { shown, .. }, None) => written(&shown.clone().into()),
            (Self::Typed(_), None) => None,
        }
        .unwrap_or_else(|| self.text())
    }
}

/// To the millisecond, which is as fine as Excel goes.
fn moment(days: f64, style: Style, is_1904: bool) -> Option<Cell> {
    let millis = (0.0..3e6).contains(&days).then(|| (days * DAY_MILLIS).round())?;
    let (passed, day) = (SignedDuration::from_millis(millis as i64), (millis / DAY_MILLIS) as u32);
    let time = Time::MIN.wrapping_add(passed);
    let epoch = match (style, day) {
        (Style::Time | Style::Elapsed, 0) => return Some(Cell::Typed(time.into())),
        (Style::Elapsed, _) => {
            return Some(Cell::Text(format!("{}{}", passed.as_hours(), &time.to_string()[2..])));
        }
        _ if is_1904 => date(1904, 1, 1),
        // Excel counts a 29 February 1900, which there was not.
        (_, 0 | 60) => return None,
        (_, ..60) => date(1899, 12, 31),
        _ => date(1899, 12, 30),
    };
    let moment = epoch.at(0, 0, 0, 0).checked_add(passed).ok()?;
    let is_date = style == Style::Date && time == Time::MIN;
    Some(Cell::Typed(if is_date { moment.date().into() } else { moment.into() }))
}
