//! Scratch folders, and components driven as the engine drives them.

use std::fmt::Debug;
use std::fs;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::{Mutex, Once};

use chunkwise_core::protocol::{Participant, Rewindable};
use chunkwise_core::{
    ChunkContext, Column, Error, Reader, Result, SavedState, Schema, Scope, Type, Value, Writer,
};
use chunkwise_files::{CsvReader, CsvWriter};
use chunkwise_row::Row;
use tempfile::TempDir;
use tracing::{Event, Level, Metadata, Subscriber, field, span};

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// A reader of `in.csv`, which now holds `content`.
    pub fn csv(&self, content: impl AsRef<[u8]>) -> CsvReader {
        CsvReader::open(self.put("in.csv", content))
    }

    /// A writer of `out.csv`.
    pub fn out(&self) -> CsvWriter {
        CsvWriter::create(self.path("out.csv"))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.path(name).exists().then(|| fs::read_to_string(self.path(name)).unwrap())
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// Calls `read` with the path of a pipe, into which another thread writes `pieces` until it closes.
pub fn piped<'a, T>(
    mut pieces: impl Iterator<Item = &'a [u8]> + Send,
    read: impl FnOnce(PathBuf) -> T,
) -> T {
    std::thread::scope(|threads| {
        let (outlet, mut inlet) = std::io::pipe().unwrap();
        threads.spawn(move || pieces.try_for_each(|piece| inlet.write_all(piece)));
        read(format!("/dev/fd/{}", outlet.as_raw_fd()).into())
    })
}

pub struct Reading(pub CsvReader);

impl Reading {
    pub fn start(reader: CsvReader) -> Result<Self> {
        Self::open(reader, None)
    }

    pub fn resume(reader: CsvReader, position: &SavedState) -> Result<Self> {
        Self::open(reader, Some(position))
    }

    fn open(mut reader: CsvReader, position: Option<&SavedState>) -> Result<Self> {
        let position = position.map(|position| position.restore().unwrap());
        Reader::open(&mut reader, position, &mut ChunkContext::detached(&mut Scope::default()))?;
        Ok(Self(reader))
    }

    pub fn read(&mut self) -> Result<Option<Row>> {
        self.0.read(&mut ChunkContext::detached(&mut Scope::default()))
    }

    pub fn rest(&mut self) -> Result<Vec<Row>> {
        std::iter::from_fn(|| self.read().transpose()).collect()
    }

    pub fn position(&self) -> SavedState {
        SavedState::of(&self.0.position()).unwrap()
    }

    /// The line and the raw text of the last record.
    pub fn origin(&self) -> (u64, String) {
        let origin = self.0.origin().unwrap();
        (origin.line, String::from_utf8_lossy(origin.raw).into())
    }
}

pub fn read_all(reader: CsvReader) -> Result<Vec<Row>> {
    Reading::start(reader)?.rest()
}

pub struct Writing(CsvWriter);

impl Writing {
    /// A writer that is opened, and has acquired nothing.
    pub fn open(mut writer: CsvWriter, schema: &Schema) -> Result<Self> {
        writer.open(Some(schema), &mut ChunkContext::detached(&mut Scope::default()))?;
        Ok(Self(writer))
    }

    /// A writer of the one column `n`, that is ready for its first chunk.
    pub fn start(writer: CsvWriter, committed: Option<&SavedState>, epoch: u64) -> Result<Self> {
        let mut writing = Self::open(writer, &texts(&["n"]))?;
        let mark = writing.file().acquire(committed, epoch)?;
        writing.file().rewind(&mark)?;
        Ok(writing)
    }

    pub fn file(&mut self) -> &mut dyn Rewindable {
        file_of(&mut self.0)
    }

    pub fn write(&mut self, rows: &[Row]) -> Result<()> {
        self.0.write(rows, &mut ChunkContext::detached(&mut Scope::default()))
    }

    /// Writes and syncs a row of one cell, and returns the mark behind it.
    pub fn commit(&mut self, cell: &str) -> Result<SavedState> {
        self.write(&[row(&[cell])])?;
        self.file().sync()?;
        self.file().mark()
    }
}

/// A writer that has acquired the file, and not yet proved that it owns the step.
pub fn acquired(
    folder: &Folder,
    committed: Option<&SavedState>,
    epoch: u64,
) -> (Writing, SavedState) {
    let mut writing = Writing::open(folder.out(), &texts(&["n"])).unwrap();
    let mark = writing.file().acquire(committed, epoch).unwrap();
    (writing, mark)
}

pub fn file_of(writer: &mut CsvWriter) -> &mut dyn Rewindable {
    match writer.participants().pop() {
        Some(Participant::Rewindable(file)) => file,
        _ => panic!("the writer has no rewindable participant"),
    }
}

pub fn write_all(writer: CsvWriter, schema: &Schema, rows: &[Row]) -> Result<()> {
    let mut writing = Writing::open(writer, schema)?;
    let start = writing.file().acquire(None, 1)?;
    writing.file().rewind(&start)?;
    writing.write(rows)?;
    writing.file().sync()?;
    let end = writing.file().mark()?;
    writing.file().publish(&end)
}

pub fn texts(names: &[&str]) -> Schema {
    Schema::new(names.iter().map(|name| Column::new(*name, Type::Text))).unwrap()
}

/// A row of text, in which `NULL` stands for NULL.
pub fn row(cells: &[&str]) -> Row {
    cells.iter().map(|&cell| Value::from(Some(cell).filter(|cell| *cell != "NULL"))).collect()
}

/// Asserts that `outcome` is an error of `class`, whose text and hint hold each of `phrases`.
#[track_caller]
pub fn refused<T>(outcome: Result<T>, class: &str, phrases: &[impl AsRef<str> + Debug]) -> Error {
    let Err(error) = outcome else { panic!("expected a {class} error with {phrases:?}") };
    let shown = format!("{error}\n{}", error.hint().unwrap_or_default());
    assert_eq!(error.class(), class, "{shown}");
    assert!(phrases.iter().all(|phrase| shown.contains(phrase.as_ref())), "{phrases:?}: {shown}");
    error
}

/// The warnings about `subject` since the first call, on any thread.
pub fn warnings(subject: &str) -> Vec<String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing::subscriber::set_global_default(Warnings).unwrap());
    WARNINGS.lock().unwrap().iter().filter(|text| text.contains(subject)).cloned().collect()
}

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Warnings;

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &field::Field, text: &dyn Debug| {
            WARNINGS.lock().unwrap().push(format!("{text:?}"));
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
