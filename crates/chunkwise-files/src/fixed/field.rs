//! What a job says about one field of a record.

use std::ops::Range;

use chunkwise_core::Type;
use chunkwise_row::{Aggregate, Expr};

use crate::Spelling;

/// Some bytes of a record, and the value that they hold.
///
/// ```
/// # use chunkwise_files::{Field, Sign, Usage};
/// let name = Field::new("name", 30).start(1);
/// let amount = Field::new("amount", 11).scale(2).sign(Sign::Overpunch); // S9(9)V99
/// let count = Field::new("count", 3).usage(Usage::Packed); // S9(5) COMP-3
/// ```
///
/// A field of only spaces is NULL, unless it is [`Usage::Binary`] or of the type bytes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Field {
    pub(crate) name: String,
    pub(crate) start: Option<usize>,
    pub(crate) width: usize,
    pub(crate) ty: Option<Type>,
    pub(crate) scale: Option<u8>,
    pub(crate) usage: Usage,
    pub(crate) sign: Sign,
    pub(crate) align: Option<Align>,
    pub(crate) pad: Option<char>,
    pub(crate) spelling: Spelling,
    pub(crate) content: Content,
    pub(crate) digits: Option<u8>,
    pub(crate) truncate: bool,
    pub(crate) fold_accents: bool,
    pub(crate) replacement: Option<String>,
}

/// What a writer puts into a field.
#[derive(Clone, Debug, Default)]
pub(crate) enum Content {
    #[default]
    Column,
    Text(String),
    Value(Expr),
    Aggregate(Aggregate),
}

/// How a number is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Usage {
    /// As characters.
    #[default]
    Display,
    /// COBOL's COMP-3: two digits in a byte, and the sign in the last half byte.
    Packed,
    /// COBOL's COMP: an integer of up to eight bytes, the highest first, in two's complement.
    Binary,
}

/// Where a number has its sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sign {
    /// A `-` before a negative number, or what its [`Usage`] has for that.
    #[default]
    Minus,
    /// Nowhere. A negative number is an error.
    None,
    /// `+` or `-` in the first byte.
    Leading,
    /// `+` or `-` in the last byte.
    Trailing,
    /// In the zone of the last digit, which makes `0012}` of -120.
    Overpunch,
    /// In the zone of the first digit.
    LeadingOverpunch,
}

/// The side of its field at which a value stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// The padding follows it.
    Left,
    /// It follows the padding.
    Right,
}

impl Field {
    /// The column `name`, in `width` bytes.
    pub fn new(name: impl Into<String>, width: usize) -> Self {
        Self { name: name.into(), width, ..Self::default() }
    }

    /// Its first byte, counted from 1. Unless this is set, it follows the field before it.
    pub fn start(self, start: usize) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Its type. Unless this is set, a scale makes it a decimal, and a sign or a usage an integer. Any other
    /// field is read as text, and written as its column's type.
    pub fn of_type(self, ty: Type) -> Self {
        Self { ty: Some(ty), ..self }
    }

    /// How many of its digits stand behind a point that is not written.
    pub fn scale(self, scale: u8) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// How its number is stored.
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Where its number has its sign.
    pub fn sign(self, sign: Sign) -> Self {
        Self { sign, ..self }
    }

    /// Unless this is set, numbers stand at the right, and all else at the left.
    pub fn align(self, align: Align) -> Self {
        Self { align: Some(align), ..self }
    }

    /// What fills the rest. Unless this is set, that is zeros before a number, and otherwise spaces.
    pub fn pad(self, pad: char) -> Self {
        Self { pad: Some(pad), ..self }
    }

    /// Its format, marks and words for NULL.
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// The offsets of each of a record's `fields`.
    pub(crate) fn ranges(fields: &[Self]) -> impl Iterator<Item = Range<usize>> {
        fields.iter().scan(0, |end: &mut usize, field| {
            let start = field.start.map_or(*end, |start| start.saturating_sub(1));
            *end = start.saturating_add(field.width);
            Some(start..*end)
        })
    }

    /// The columns from which it is written.
    pub(crate) fn columns(&self) -> Vec<String> {
        match &self.content {
            Content::Column => vec![self.name.clone()],
            Content::Text(_) => Vec::new(),
            Content::Value(expr) => expr.columns(),
            Content::Aggregate(aggregate) => aggregate.argument().columns(),
        }
    }

    /// How errors name it, at `index` among its record's.
    pub(crate) fn title(&self, index: usize) -> String {
        if self.name.is_empty() {
            format!("field {}", index + 1)
        } else {
            format!("field `{}`", self.name)
        }
    }

    /// The type that its own settings give it.
    pub(crate) fn own_type(&self) -> Option<Type> {
        let is_number = self.usage != Usage::Display || self.sign != Sign::Minus;
        self.ty.or(self.scale.map(|_| Type::Decimal)).or(is_number.then_some(Type::Integer))
    }
}

/// What only a writer heeds.
impl Field {
    /// Writes `text` in the place of the column.
    pub fn text(self, text: impl Into<String>) -> Self {
        Self { content: Content::Text(text.into()), ..self }
    }

    /// Writes the value of `expr`, which also sees the [counters](crate::Controls).
    pub fn value(self, expr: Expr) -> Self {
        Self { content: Content::Value(expr), ..self }
    }

    /// In a trailer, writes an aggregate of its group's or its file's rows. The sum of no rows is 0.
    pub fn aggregate(self, aggregate: Aggregate) -> Self {
        Self { content: Content::Aggregate(aggregate), ..self }
    }

    /// Keeps only so many low digits of an integer, as a hash does.
    pub fn digits(self, digits: u8) -> Self {
        Self { digits: Some(digits), ..self }
    }

    /// Whether text that is too long is cut behind its last whole character, and is no error.
    pub fn truncate(self, truncate: bool) -> Self {
        Self { truncate, ..self }
    }

    /// Whether Latin letters lose their accents, and typographic quotes and dashes become plain ones.
    pub fn fold_accents(self, fold_accents: bool) -> Self {
        Self { fold_accents, ..self }
    }

    /// What stands for a control character, and for one that the encoding lacks.
    pub fn replacement(self, replacement: impl Into<String>) -> Self {
        Self { replacement: Some(replacement.into()), ..self }
    }
}
