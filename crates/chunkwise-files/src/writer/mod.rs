//! The writer of every format: one file or many, packed or not.

mod join;
mod legacy;
mod outputs;
mod piece;
mod split;
mod spool;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use chunkwise_core::protocol::Participant;
use chunkwise_core::{ChunkContext, Error, Result, Schema, Scope, Value, Writer};
use chunkwise_row::{Row, Variables};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::join::FileOutput;
pub(crate) use self::legacy::Legacy;
use self::outputs::{Outputs, Shard};
use crate::input::has_gzip_name;
use crate::output::{Layout, OutputFile};

/// Bytes go to the file in pieces of about this size, so that no chunk is held twice.
const FLUSH_BYTES: usize = 256 << 10;

/// Turns rows into the bytes of a file. It is `pub` only because [`FileWriter`] shows it.
pub trait Format: Send + 'static {
    /// All that a file's later bytes depend on, such as a trailer's sums. Each file has its own, which
    /// commits and rolls back with it.
    type State: Default + Serialize + DeserializeOwned + Send;

    /// The columns that its settings name.
    fn called(&self) -> Vec<String> {
        Vec::new()
    }

    /// The keys of the step context that its settings name.
    fn step_values(&self) -> Vec<String> {
        Vec::new()
    }

    /// Fails if it is already known that it cannot write rows of `schema`.
    fn check(&self, _schema: &Schema, _variables: &dyn Variables) -> Result<()> {
        Ok(())
    }

    /// Prepares for rows of `schema`, and says what each file begins with.
    fn open(&mut self, schema: &Schema, scope: &Scope) -> Result<Layout>;

    /// Appends a row. After an error, `state` and `out` are thrown away.
    fn record(
        &mut self,
        state: &mut Self::State,
        values: &[Value],
        out: &mut Vec<u8>,
    ) -> Result<()>;

    /// Whether each record's bytes depend on its row alone.
    fn is_stateless(&self) -> bool {
        false
    }

    /// What each record ends with, if that is always the same.
    fn ending(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Once it is open, says that it gets only some of a file's rows, to find those that it cannot write.
    /// `has_first` says whether they begin the file.
    fn rehearse(&mut self, _has_first: bool) {}

    /// Appends what ends a file, which may have no row.
    fn end(&mut self, _state: &mut Self::State, _scope: &Scope, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }
}

/// Writes [`Row`]s to a file, each exactly once. Each format has an alias, such as
/// [`CsvWriter`](crate::CsvWriter).
///
/// Until its step completes, the file is called `NAME.part`. A restart goes on with the file that the step
/// began, even if the path is now another, and is refused if the columns or the format have changed. An
/// output that is split or packed is collected in `NAME.spool.part`, and its files appear at the end.
///
/// In a partitioned step, `{partition}` in the path stands for the partition's number. See [`FileOutput`].
///
/// A replay of rejects writes `out.replay-1.csv` in the place of `out.csv`. The number counts the
/// instance's replays: a replay overwrites nothing.
#[must_use]
pub struct FileWriter<F: Format> {
    pub(crate) format: F,
    path: PathBuf,
    /// If it writes a partition's piece: that one's number, and the piece's key in the step context.
    piece: Option<(usize, String)>,
    outputs: Outputs<F::State>,
    pub(crate) legacy: Option<Legacy>,
    max_files: usize,
    columns: usize,
    split_column: Option<usize>,
    /// What each file of a spool begins with.
    preamble: Vec<u8>,
    /// Bytes that are not yet appended, by the name of their file in a spool.
    pending: BTreeMap<String, Vec<u8>>,
}

chunkwise_core::opaque_debug!(FileWriter<F: Format>);

impl<F: Format> FileWriter<F> {
    pub(crate) fn of(format: F, path: PathBuf) -> Self {
        let mut outputs = Outputs::new(path.clone());
        outputs.book.gzip = has_gzip_name(&path);
        outputs.book.split.name =
            path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (columns, split_column, preamble, pending) = Default::default();
        Self {
            format,
            path,
            piece: None,
            legacy: None,
            outputs,
            max_files: 10_000,
            columns,
            split_column,
            preamble,
            pending,
        }
    }

    /// This writer, which is not open yet, with another format around its own.
    pub(crate) fn wrapped<G: Format>(self, wrap: impl FnOnce(F) -> G) -> FileWriter<G> {
        let mut writer = FileWriter::of(wrap(self.format), self.path).max_files(self.max_files);
        let (Outputs { file, book, .. }, new) = (self.outputs, &mut writer.outputs);
        (new.file, new.book.split, new.book.gzip) = (file, book.split, book.gzip);
        writer
    }

    /// Whether to replace a file of that name, or a part file that nobody is writing. Unless this is
    /// set, either is an error. The old file stays until the new one is complete.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.outputs.file.set_overwrite(overwrite);
        self
    }

    /// Whether to pack it with gzip. Unless this is set, a path that ends in `.gz` says so.
    pub fn gzip(mut self, gzip: bool) -> Self {
        self.outputs.book.gzip = gzip;
        self
    }

    /// Begins another file after so many rows. Its number stands for `{part}` in the file's name, or else
    /// before the extension, as in `out-0001.csv`. `{number}` is the same with no leading zeros.
    pub fn split_rows(mut self, rows: NonZeroU64) -> Self {
        self.outputs.book.split.rows = Some(rows.get());
        self
    }

    /// Gives each value of `column` its own file. The value stands for `{value}` in the file's name, or
    /// else before the extension, with `%XX` for all but letters, digits, `_`, `-` and `.`.
    pub fn split_by(mut self, column: impl Into<String>) -> Self {
        self.outputs.book.split.column = Some(column.into());
        self
    }

    /// The most files that a split may make. 10,000 unless it is set.
    pub fn max_files(self, max_files: usize) -> Self {
        Self { max_files, ..self }
    }

    /// The columns that its fields, headers and trailers name.
    #[doc(hidden)]
    pub fn called(&self) -> Vec<String> {
        self.format.called()
    }

    /// Fails if its fields, headers or trailers do not suit rows of `schema`. It touches no file.
    pub fn check(&self, schema: &Schema, variables: &dyn Variables) -> Result<()> {
        self.format.check(schema, variables)
    }

    pub(crate) fn file(&mut self) -> &mut OutputFile {
        &mut self.outputs.file
    }

    fn settle_path(&mut self, path: PathBuf) -> Result<()> {
        let Outputs { file, book, .. } = &mut self.outputs;
        book.split.name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let folder = path.parent().unwrap_or(&path).to_string_lossy();
        let is_amiss = book.split.name.contains('\n')
            || folder.contains("{value}")
            || folder.contains("{part}")
            || folder.contains("{number}");
        if book.is_spooled() && is_amiss {
            let message = "only a file's name can hold `{value}` or `{part}`, and it has one line";
            return Err(Error::config(message).at(path.display()));
        }
        if book.is_spooled() && file.habits.appends {
            return Err(Error::config("an output that is split or packed cannot be appended to")
                .at(path.display()));
        }
        file.set_path(if book.is_spooled() { path.with_added_extension("spool") } else { path });
        Ok(())
    }

    /// Opens the format, and returns the fingerprint of its layout.
    fn prepare(&mut self, schema: &Schema, scope: &Scope) -> Result<u32> {
        let index_of = |name| {
            schema
                .index_of(name)
                .ok_or_else(|| Error::config(format!("there is no column `{name}` to split by")))
        };
        let column = self.outputs.book.split.column.as_deref().map(index_of).transpose()?;
        (self.columns, self.split_column) = (schema.columns().len(), column);
        let mut layout = self.format.open(schema, scope)?;
        let fingerprint = layout.fingerprint();
        if let Some((partition, _)) = self.piece {
            self.format.rehearse(partition == 0);
            layout = piece::Heading::new(schema, fingerprint, self.joins_bytes()).layout()?;
        } else if self.outputs.book.is_spooled() {
            self.preamble = layout.take_preamble();
        }
        self.outputs.file.prepare(layout, scope).map(|()| fingerprint)
    }

    fn append_directly(&mut self, rows: &[Row]) -> Result<()> {
        let Outputs { file, book, .. } = &mut self.outputs;
        let (state, out) = (
            &mut book.shards.entry(String::new()).or_default().state,
            self.pending.entry(String::new()).or_default(),
        );
        out.clear();
        for (index, Row(values)) in rows.iter().enumerate() {
            self.format.record(state, values, out).map_err(|error| error.for_item(index))?;
            if out.len() >= FLUSH_BYTES {
                file.append(out)?;
                out.clear();
            }
        }
        file.append(out)
    }
}

impl<F: Format> Writer<Row> for FileWriter<F> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let schema = schema.filter(|schema| !schema.columns().is_empty()).ok_or_else(|| {
            Error::config("a writer of files needs the names of its rows' columns")
                .with_hint("make the reader, or the last processor, state its schema")
        })?;
        let path = self.take_role(cx)?;
        self.settle_path(path.clone())?;
        self.prepare(schema, cx)?;
        self.take_over(&path, cx)
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        if let Some(index) = rows.iter().position(|row| row.0.len() != self.columns) {
            let message =
                format!("a row has {} values for {} columns", rows[index].0.len(), self.columns);
            return Err(Error::internal(message).for_item(index));
        }
        match self.piece {
            Some(_) => self.add_to_piece(rows, cx),
            None if self.outputs.book.is_spooled() => self.spool(rows, cx),
            None => self.append_directly(rows),
        }
    }

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.piece.is_some() {
            return self.add_to_piece(&[], cx);
        }
        self.pending.clear();
        if !self.outputs.book.is_spooled() {
            let (Outputs { file, book, .. }, mut out) = (&mut self.outputs, Vec::new());
            self.format.end(
                &mut book.shards.entry(String::new()).or_default().state,
                cx,
                &mut out,
            )?;
            return file.append(&out);
        }
        let drops_empty = self.outputs.file.habits.drops_empty;
        if self.split_column.is_none() && self.outputs.book.files == 0 && !drops_empty {
            self.file_with_room("", cx)?;
        }
        let book = &mut self.outputs.book;
        for (label, Shard { part, state, .. }) in &mut book.shards {
            self.format.end(
                state,
                cx,
                self.pending.entry(book.split.file_name(label, *part)).or_default(),
            )?;
        }
        self.pending.retain(|_, bytes| !(drops_empty && bytes.is_empty()));
        self.flush()?;
        let Outputs { file, staging, book } = &mut self.outputs;
        book.staged = staging.expand(file, book.gzip)?;
        Ok(())
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        vec![Participant::Rewindable(&mut self.outputs)]
    }
}
