//! The fields of one type of record.

use chunkwise_core::{Column, Error, Result, Type, Value, class};

use super::charset::Charset;
use super::slot::Slot;
use super::{Field, Framing};

pub(crate) struct RecordLayout {
    pub(super) slots: Vec<Slot>,
    pub(super) charset: Charset,
    /// The `record-length`, or else where its last field ends.
    pub length: usize,
    /// The sum of its fields' widths, which may overlap.
    pub field_bytes: usize,
    pub(super) pads_short: bool,
}

impl RecordLayout {
    /// For reading, where fields may overlap. It takes the encoding, the length and the limits of `framing`.
    pub fn new(fields: &[Field], framing: &Framing) -> Result<Self> {
        Self::typed(fields, std::iter::repeat(None), framing)
    }

    /// Fields that have no type of their own get that in `types`, or else text.
    pub(super) fn typed(
        fields: &[Field],
        types: impl Iterator<Item = Option<Type>>,
        framing: &Framing,
    ) -> Result<Self> {
        if fields.len() > framing.max_columns {
            let error = Error::config(format!(
                "there are {} fields, and the limit is {}",
                fields.len(),
                framing.max_columns
            ));
            return Err(error.with_hint("raise `max-columns`"));
        }
        let (charset, mut slots) = (Charset::new(framing.encoding)?, Vec::new());
        for ((field, range), ty) in fields.iter().zip(Field::ranges(fields)).zip(types) {
            let slot =
                Slot::new(field, range, field.own_type().or(ty).unwrap_or(Type::Text), &charset);
            slots.push(slot.map_err(|error| error.about(field.title(slots.len())))?);
        }
        let last = slots.iter().max_by_key(|slot| slot.range.end);
        let length = framing.record_length.or(last.map(|last| last.range.end)).unwrap_or(0);
        if let Some(last) = last.filter(|last| last.range.end > length) {
            return Err(Error::config(format!(
                "{last} ends behind the `record-length` of {length}"
            )));
        }
        if length > framing.max_record_bytes {
            return Err(framing
                .too_long()
                .with_hint("check the fields, or raise `max-record-bytes`"));
        }
        let field_bytes = slots.iter().map(|slot| slot.range.len()).sum();
        Ok(Self { slots, charset, length, field_bytes, pads_short: framing.pad_short_lines })
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column> {
        self.slots.iter().map(|slot| Column::new(&slot.field.name, slot.ty))
    }

    /// Whether some field may hold any bytes.
    pub fn has_binary_fields(&self) -> bool {
        self.slots.iter().any(Slot::is_binary)
    }

    /// Fails with `data.parse` if `record` is too long or too short.
    pub fn check_length(&self, record: &[u8]) -> Result<()> {
        let (found, length) = (record.len(), self.length);
        if found == length || (found < length && self.pads_short) {
            return Ok(());
        }
        let characters = str::from_utf8(record).map(|text| text.chars().count());
        let hint = match found {
            _ if characters == Ok(length) => "widths count bytes, and it has so many characters in UTF-8: convert the file back to its own encoding, and set `encoding`".into(),
            _ if found < length && record.contains(&b'\t') => "it has a tab, which may stand for several spaces".into(),
            _ if found < length => "the file may be cut off; if its lines have lost the spaces at their ends, set `pad-short-lines = true`".into(),
            _ if record[length..].iter().all(|byte| *byte == self.charset.space) => format!("it ends in spaces too many: remove them, or if all lines have them, set `record-length = {found}`"),
_ if found.is_multiple_of(length) => format!("for a file with no line ends, set `record-length = {length}`"),
            _ => format!("if the fields leave the rest out, set `record-length = {found}`"),
        };
        let kind = if found < length { "short" } else { "long" };
        Err(Error::new(class::PARSE, format!("{kind} record: it has {found} bytes, not {length}"))
            .with_hint(hint))
    }

    /// Appends a value for each field, with NULL for each bad one. The first of those is the error.
    pub fn read(
        &self,
        record: &[u8],
        scratch: &mut Vec<u8>,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        let mut misfit = None;
        for slot in &self.slots {
            values.push(slot.read(record, &self.charset, scratch).unwrap_or_else(|error| {
                misfit.get_or_insert(error.about(slot));
                Value::Null
            }));
        }
        misfit.map_or(Ok(()), Err)
    }
}
