//! The writer of fixed-width files.

use std::num::NonZeroU16;
use std::path::PathBuf;

use chunkwise_core::{Error, Result, Schema, Type, Value};

use super::charset::Charset;
use super::cutter::RDW_BYTES;
use super::slot::Slot;
use super::{Boundary, Field, Framing, RecordLayout, Usage};
use crate::control::{Beginning, Controlled, Controls, Declared, Encoder, Medium, Placement};
use crate::output::Layout;
use crate::writer::FileWriter;

/// Writes each row as a record of fixed-width fields. What lies between them is spaces.
///
/// ```no_run
/// # use chunkwise_files::{Field, FixedWidthWriter, Framing};
/// let fields = [Field::new("name", 30).fold_accents(true), Field::new("amount", 10).scale(2)];
/// let framing = Framing::default().encoding("latin-1".parse()?).record_length(400);
/// let writer = FixedWidthWriter::create("out.rem", fields).framing(framing).line_end("\r\n");
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// A value that does not fit, a lost decimal, a control character and one that the encoding lacks are
/// `data.conversion` errors. NULL is spaces, or the first of its field's words for NULL.
pub type FixedWidthWriter = FileWriter<Controlled<FixedFormat>>;

/// The settings of a [`FixedWidthWriter`].
#[derive(Clone, Default)]
pub struct FixedFormat {
    fields: Vec<Field>,
    framing: Framing,
    line_end: Option<String>,
    block: Option<(NonZeroU16, char)>,
}

impl FixedWidthWriter {
    /// A writer of the file at `path`, which it does not touch until its step starts. Columns that no field
    /// names are left out.
    pub fn create(path: impl Into<PathBuf>, fields: impl IntoIterator<Item = Field>) -> Self {
        let format = FixedFormat { fields: fields.into_iter().collect(), ..FixedFormat::default() };
        Self::of(Controlled::new(format, Controls::default()), path.into())
    }

    /// The file's encoding, and what sets its records apart. Unless it has a length, all records are as long as
    /// the longest; only with length prefixes has each its own.
    pub fn framing(mut self, framing: Framing) -> Self {
        self.format.medium.framing = framing;
        self
    }

    /// What ends each line: `"\n"` unless this is set, `"\r\n"`, `"\r"`, or in EBCDIC `"\u{85}"`.
    pub fn line_end(mut self, line_end: impl Into<String>) -> Self {
        self.format.medium.line_end = Some(line_end.into());
        self
    }

    /// Its headers and trailers, and further records for each row.
    pub fn controls(mut self, controls: Controls) -> Self {
        self.format.controls = controls;
        self
    }

    /// Ends the file with records of `filler`, until their number is a multiple of `records`.
    pub fn block(mut self, records: NonZeroU16, filler: char) -> Self {
        self.format.medium.block = Some((records, filler));
        self
    }
}

impl FixedFormat {
    fn settle_boundary(&mut self, is_binary: bool) -> Result<Boundary> {
        let charset = Charset::new(self.framing.encoding)?;
        let boundary = match (self.framing.boundary, &self.line_end) {
            (None, Some(_)) => Boundary::Lines,
            _ => self.framing.boundary_for(is_binary || charset.is_ebcdic()),
        };
        self.framing.boundary = Some(boundary);
        match (boundary, self.line_end.as_deref()) {
            (Boundary::Lines | Boundary::LinesOrNone, None) => self.line_end = Some("\n".into()),
            (Boundary::Lines | Boundary::LinesOrNone, Some("\n" | "\r\n" | "\r")) | (_, None) => {}
            (Boundary::Lines | Boundary::LinesOrNone, Some("\u{85}")) if charset.is_ebcdic() => {}
            _ => {
                return Err(Error::config(
                    "`line-end` does not suit this `framing` and `encoding`",
                ));
            }
        }
        Ok(boundary)
    }

    /// The bytes before and behind a record of `length`.
    fn frame(&self, length: usize) -> Result<(Vec<u8>, Vec<u8>)> {
        let counted = match self.framing.boundary {
            Some(Boundary::Rdw) => length + RDW_BYTES,
            Some(Boundary::RdwExclusive) => length,
            _ => {
                let mut line_end = Vec::new();
                self.framing
                    .encoding
                    .encode(self.line_end.as_deref().unwrap_or_default(), &mut line_end)?;
                return Ok((Vec::new(), line_end));
            }
        };
        let counted = u16::try_from(counted).map_err(|_| {
            Error::config(format!("a record descriptor word cannot count {counted} bytes"))
        })?;
        Ok(([counted.to_be_bytes(), [0, 0]].concat(), Vec::new()))
    }
}

impl Medium for FixedFormat {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn begin(&mut self, schema: &Schema, controls: &mut Controls) -> Result<Beginning> {
        controls.records.insert(
            0,
            Declared { placement: Placement::Row, fields: self.fields.clone(), when: None },
        );
        let is_bytes = |field: &Field| {
            field.ty.or(schema.index_of(&field.name).map(|at| schema.columns()[at].ty))
                == Some(Type::Bytes)
        };
        let mut fields = controls.records.iter().flat_map(|record| &record.fields);
        let boundary = self.settle_boundary(
            fields.any(|field| field.usage != Usage::Display || is_bytes(field)),
        )?;
        let ends = controls
            .records
            .iter()
            .flat_map(|record| Field::ranges(&record.fields))
            .map(|range| range.end);
        let length = self.framing.record_length.or(ends.max()).unwrap_or(0);
        if length > self.framing.max_record_bytes {
            return Err(self
                .framing
                .too_long()
                .with_hint("check the fields, or raise `max-record-bytes`"));
        }
        if !matches!(boundary, Boundary::Rdw | Boundary::RdwExclusive) {
            self.framing.record_length = Some(length);
        }
        if let Some((records, filler)) = self.block {
            let fields = vec![Field::new("filler", length).text("").pad(filler)];
            controls.records.push(Declared { placement: Placement::Filler, fields, when: None });
            controls.block = Some(records.get().into());
        }
        let settings =
            serde_json::json!([self.framing.encoding.name(), self.frame(0)?, length]).to_string();
        Ok(Beginning {
            layout: Layout::new(Vec::new(), settings.as_bytes()),
            ..Beginning::default()
        })
    }

    fn encoder(
        &self,
        fields: &[Field],
        types: &[Option<Type>],
        constants: &[Value],
    ) -> Result<Encoder> {
        let RecordLayout { slots, charset, length, .. } =
            RecordLayout::typed(fields, types.iter().copied(), &self.framing)?;
        check(&slots, &charset)?;
        let ((prefix, line_end), mut scratch) = (self.frame(length)?, Vec::new());
        let mut blank = [&prefix[..], &vec![charset.space; length], &line_end].concat();
        let mut fill = move |slot: &Slot, value: &Value, record: &mut [u8]| {
            let bytes = &mut record[prefix.len()..][slot.range.clone()];
            slot.write(value, &charset, bytes, &mut scratch).map_err(|error| error.about(slot))
        };
        let mut varying = Vec::new();
        for (index, (slot, constant)) in slots.into_iter().zip(constants).enumerate() {
            match constant {
                Value::Null => varying.push((index, slot)),
                _ => fill(&slot, constant, &mut blank)?,
            }
        }
        Ok(Box::new(move |values, out| {
            let start = out.len();
            out.extend_from_slice(&blank);
            varying
                .iter()
                .try_for_each(|(index, slot)| fill(slot, &values[*index], &mut out[start..]))
        }))
    }
}

fn check(slots: &[Slot], charset: &Charset) -> Result<()> {
    if slots.is_empty() {
        return Err(Error::config("a record needs a field"));
    }
    let mut ordered: Vec<_> = slots.iter().collect();
    ordered.sort_by_key(|slot| slot.range.start);
    if let Some([first, second]) =
        ordered.windows(2).find(|pair| pair[0].range.end > pair[1].range.start)
    {
        return Err(Error::config(format!("{first} and {second} overlap")));
    }
    for slot in slots {
        let replacement = slot.field.replacement.as_deref().unwrap_or_default();
        if replacement.contains(char::is_control)
            || charset.encoding.encode(replacement, &mut Vec::new()).is_err()
        {
            return Err(Error::config(format!(
                "the `replacement` cannot be written in {}",
                charset.encoding
            ))
            .about(slot));
        }
        if slot.field.truncate && slot.ty != Type::Text {
            let error = Error::config(format!(
                "only text can have `truncate`, and its type is {}",
                slot.ty
            ));
            return Err(error.about(slot).with_hint("for the low digits of a hash, set `digits`"));
        }
    }
    Ok(())
}
