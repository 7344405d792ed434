//! The reader of fixed-width files with one type of record.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{
    ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema, Value,
};
use chunkwise_row::Row;

use super::{Field, FieldMasker, FixedPosition, Frames, Framing, RecordLayout, Shape};
use crate::input::{Input, Passes};
use crate::partition::{Divisible, Share, Walk};

/// Room for computed columns, so that adding a few does not move the row.
const SPARE_COLUMNS: usize = 4;

/// Reads a file of fixed-width records as [`Row`]s. It cuts bytes, and then decodes them.
///
/// ```no_run
/// # use chunkwise_files::{Field, FixedWidthReader, Framing, Sign};
/// let fields = [Field::new("id", 16), Field::new("amount", 11).start(133).scale(2).sign(Sign::Overpunch)];
/// let framing = Framing::default().encoding("cp037".parse()?).record_length(350);
/// let reader = FixedWidthReader::open("daily.dat", fields).framing(framing);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// A short or long record and a bad byte are `data.parse` errors, and a value that does not fit its field is
/// `data.conversion`. Reading can go on behind them. Blank lines are passed over.
/// So are a byte-order mark of UTF-8 and a final Ctrl-Z. In EBCDIC, a control character in text is
/// a bad byte.
///
/// A reject of a file in EBCDIC, or with binary fields or length prefixes, is its offset and its bytes in hex,
/// and a replay reads such lines. A masked field is filled with `*`.
/// In a record of the wrong length, so are the bytes that the field may have moved to.
///
/// A restart is refused if the committed part of the file has changed.
#[must_use]
pub struct FixedWidthReader {
    input: Input,
    fields: Vec<Field>,
    framing: Framing,
    is_export: bool,
    opened: Option<(Frames, Arc<RecordLayout>)>,
    scratch: Vec<u8>,
    remains: Option<Row>,
}

chunkwise_core::opaque_debug!(FixedWidthReader);

impl FixedWidthReader {
    /// A reader of `input`, which it does not touch until its step starts. Fields may overlap and leave gaps.
    pub fn open(input: impl Into<Input>, fields: impl IntoIterator<Item = Field>) -> Self {
        let (framing, is_export, opened, scratch, remains) = Default::default();
        Self {
            input: input.into(),
            fields: fields.into_iter().collect(),
            framing,
            is_export,
            opened,
            scratch,
            remains,
        }
    }

    /// The file's encoding, and how it is cut into records.
    pub fn framing(self, framing: Framing) -> Self {
        Self { framing, ..self }
    }

    /// The columns that its rows will have, or what is wrong with its settings. It reads nothing.
    pub fn columns(&self) -> Result<Schema> {
        if self.fields.is_empty() {
            return Err(Error::config("a fixed-width reader needs a field"));
        }
        Schema::new(RecordLayout::new(&self.fields, &self.framing)?.columns())
    }

    fn frames(
        &self,
        from: Option<FixedPosition>,
        passes: Passes,
    ) -> Result<(Frames, RecordLayout)> {
        self.columns()?;
        let layout = RecordLayout::new(&self.fields, &self.framing)?;
        let shape = Shape { length: layout.length, has_binary_fields: layout.has_binary_fields() };
        Ok((Frames::open(&self.input, &self.framing, shape, from, passes, self.is_export)?, layout))
    }

    fn opened(&self) -> Result<&(Frames, Arc<RecordLayout>)> {
        self.opened.as_ref().ok_or_else(not_opened)
    }
}

fn not_opened() -> Error {
    Error::internal("a fixed-width reader was used before it was opened")
}

impl Reader for FixedWidthReader {
    type Item = Row;
    type Position = FixedPosition;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<FixedPosition>, _: &mut ChunkContext<'_>) -> Result<()> {
        // A replay goes through its file once before it writes anything.
        let passes = if self.is_export { Passes::Several } else { Passes::One };
        let (frames, layout) = self.frames(from, passes)?;
        self.opened = Some((frames, Arc::new(layout)));
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let (frames, layout) = self.opened.as_mut().ok_or_else(not_opened)?;
        self.remains = None;
        if !frames.advance()? {
            return Ok(None);
        }
        layout.check_length(frames.bytes()).map_err(|error| frames.blame(error))?;
        let mut values = Vec::with_capacity(self.fields.len() + SPARE_COLUMNS);
        let Err(error) = layout.read(frames.bytes(), &mut self.scratch, &mut values) else {
            return Ok(Some(Row(values)));
        };
        self.remains = Some(Row(values));
        Err(frames.blame(error))
    }

    fn position(&self) -> FixedPosition {
        self.opened.as_ref().map(|(frames, _)| frames.position()).unwrap_or_default()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        Schema::new(self.opened.as_ref()?.1.columns()).ok()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let (frames, layout) = self.opened.as_ref()?;
        Some(frames.origin()?.sized(
            layout.field_bytes
                + size_of::<Row>()
                + (self.fields.len() + SPARE_COLUMNS) * size_of::<Value>(),
        ))
    }

    fn remains(&mut self) -> Option<Row> {
        self.remains.take()
    }

    fn progress(&self) -> Option<Progress> {
        self.opened.as_ref()?.0.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        let (frames, layout) = self.opened()?;
        if let Some(name) =
            columns.iter().find(|name| self.fields.iter().all(|field| field.name != **name))
        {
            return Err(Error::config(format!("the input has no field `{name}` to mask")));
        }
        Ok(Box::new(FieldMasker {
            layout: Arc::clone(layout),
            columns: columns.to_vec(),
            is_hex: frames.shows_hex(),
        }))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        (self.input, self.is_export, self.opened) = (file.into(), true, None);
        Ok(())
    }
}

impl Divisible for FixedWidthReader {
    fn obstacle(&self) -> Option<&'static str> {
        self.input.obstacle()
    }

    fn walk(&self) -> Result<Box<dyn Walk>> {
        Ok(Box::new(self.frames(None, Passes::Several)?.0))
    }

    fn take(&mut self, share: &Share) {
        self.input.range = share.range;
    }
}
