//! Several files of one format, read as one input.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use chunkwise_core::{
    ChunkContext, Column, Error, Masker, Origin, Progress, Reader, Result, Schema, Scope, Type,
    Value, class,
};
use chunkwise_row::Row;

use crate::handover::{self, SpringReader};
use crate::matching::{all_matching, glob_of, matching_files};
use crate::partition::Share;

/// Each file's share of the progress.
const SHARE: u64 = 1000;

/// Reads the files that a path names, in name order. Its last part may be a glob.
///
/// ```no_run
/// # use chunkwise_files::{CsvReader, Files};
/// let reader = Files::matching("inbox/*.csv", |path| CsvReader::open(path)).file_column("file");
/// ```
///
/// All of them are opened once before the first is read, and must have the same columns. A restart knows
/// files by their names: it passes over the finished ones, which may be gone but not changed, and also
/// reads those that have come since.
#[must_use]
pub struct Files<R: Reader> {
    pub(crate) pattern: PathBuf,
    build: Box<dyn Fn(&Path) -> R + Send>,
    /// What a partition reads of them.
    pub(crate) share: Option<Share>,
    pub(crate) take: fn(&mut R, &Share),
    following: fn(R, &R) -> R,
    is_empty: fn(&R) -> bool,
    max_files: usize,
    listed_under: Option<String>,
    others: Vec<PathBuf>,
    sorts: bool,
    may_be_none: bool,
    spring: SpringReader,
    file_column: Option<String>,
    line_column: Option<String>,
    replayed: Option<PathBuf>,
    schema: Option<Schema>,
    finished: Vec<(String, R::Position)>,
    current: Option<(String, R)>,
    /// Each with the position at which its first opening left it.
    waiting: VecDeque<(String, PathBuf, R::Position)>,
}

chunkwise_core::opaque_debug!(Files<R: Reader>);

impl<R: Reader<Item = Row, Position: Clone + Send>> Files<R> {
    /// Reads each file with the reader that `build` makes for it. That none matches is an error.
    pub fn matching(
        pattern: impl Into<PathBuf>,
        build: impl Fn(&Path) -> R + Send + 'static,
    ) -> Self {
        let (file_column, line_column, replayed, schema, finished, current, waiting) =
            Default::default();
        let (pattern, build) = (pattern.into(), Box::new(build));
        Self {
            pattern,
            build,
            share: None,
            take: |_, _| {},
            following: |reader, _| reader,
            is_empty: |_| false,
            max_files: 10_000,
            listed_under: None,
            others: Vec::new(),
            sorts: true,
            may_be_none: false,
            spring: SpringReader::default(),
            file_column,
            line_column,
            replayed,
            schema,
            finished,
            current,
            waiting,
        }
    }

    /// Adds a column with the name of each row's file, without its folder.
    pub fn file_column(self, name: impl Into<String>) -> Self {
        Self { file_column: Some(name.into()), ..self }
    }

    /// Adds a column with the line on which each row's record starts.
    pub fn line_column(self, name: impl Into<String>) -> Self {
        Self { line_column: Some(name.into()), ..self }
    }

    /// Lets each further file's reader learn from one that is open, as
    /// [`TreeReader::following`](crate::TreeReader::following) does.
    #[doc(hidden)]
    pub fn following(self, following: fn(R, &R) -> R) -> Self {
        Self { following, ..self }
    }

    /// Opens first the first file whose reader is not empty, for formats in which only records show the columns.
    #[doc(hidden)]
    pub fn led_by_filled(self, is_empty: fn(&R) -> bool) -> Self {
        Self { is_empty, ..self }
    }

    /// The most files that may match, since the checkpoint names each. 10,000 unless it is set.
    pub fn max_files(self, max_files: usize) -> Self {
        Self { max_files, ..self }
    }

    /// Takes the files that a glob matches from this key of the step context, if it is there: their names,
    /// each followed by `/`.
    #[doc(hidden)]
    pub fn listed_under(self, key: impl Into<String>) -> Self {
        Self { listed_under: Some(key.into()), ..self }
    }

    /// Also reads the files that these paths name. If it `sorts`, all are read in the order of their
    /// names, whatever their folders, and otherwise path by path.
    #[doc(hidden)]
    pub fn also(self, others: Vec<PathBuf>, sorts: bool) -> Self {
        Self { others, sorts, ..self }
    }

    /// Whether a glob that matches nothing is an empty input. Its readers must know their columns unopened.
    pub fn no_match_is_empty(self, may_be_none: bool) -> Self {
        Self { may_be_none, ..self }
    }

    /// In a step that failed under Spring Batch, goes on from the count of the reader that has one of these `names`,
    /// and that began at `first`. `files_names` are those of a `MultiResourceItemReader` around it.
    #[doc(hidden)]
    pub fn spring_names(self, names: Vec<String>, files_names: Vec<String>, first: u64) -> Self {
        Self { spring: SpringReader { names, files_names, first }, ..self }
    }

    /// Each file's path, under the name by which a restart knows it. A single file needs none.
    pub(crate) fn list(&self, scope: &Scope) -> Result<Vec<(String, PathBuf)>> {
        if let Some(Share { files, .. }) = &self.share {
            return Ok(files
                .iter()
                .map(|file| (file.name.clone(), self.path_of(&file.name)))
                .collect());
        }
        if self.replayed.is_some() || !self.is_several() {
            return Ok(vec![(String::new(), self.pattern.clone())]);
        }
        let paths = match self.listed_under.as_ref().and_then(|key| scope.step_context().value(key))
        {
            Some(names) => names
                .to_string()
                .split_terminator('/')
                .map(|name| self.pattern.with_file_name(name))
                .collect(),
            None if self.others.is_empty() => matching_files(&self.pattern)?,
            None => all_matching(std::iter::once(&self.pattern).chain(&self.others), self.sorts)?,
        };
        if paths.len() > self.max_files {
            let message =
                format!("{} files match, and the limit is {}", paths.len(), self.max_files);
            return Err(Error::config(message)
                .at(self.pattern.display())
                .with_hint("raise `max-files`"));
        }
        // An absolute path as a name leads `path_of` out of the pattern's folder.
        let name =
            |path: &str| if self.others.is_empty() { file_name(path) } else { path }.to_owned();
        Ok(paths.into_iter().map(|path| (name(&path.to_string_lossy()), path)).collect())
    }

    pub(crate) fn is_several(&self) -> bool {
        !self.others.is_empty() || glob_of(&self.pattern).is_some()
    }

    /// Passes what Spring Batch has committed, if the step failed under that.
    fn take_over(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let committed = cx.handover().map(|saved| self.spring.committed(saved)).transpose()?;
        let Some(committed) = committed.flatten() else { return Ok(()) };
        // Once Spring has come to the end of the last file, its index is one more.
        if committed.files > self.waiting.len() + 1 {
            let message =
                format!("Spring Batch has read {} files, and there are fewer now", committed.files);
            return Err(handover::shorter(message).at(self.pattern.display()));
        }
        for _ in 0..committed.files.min(self.waiting.len()) {
            self.current
                .iter_mut()
                .try_for_each(|(_, it)| handover::pass(it, u64::MAX, cx).map(drop))?;
            self.advance(cx)?;
        }
        let path =
            self.current.as_ref().map_or(self.pattern.clone(), |(name, _)| self.path_of(name));
        (self.current.iter_mut().try_for_each(|(_, reader)| committed.pass_reads(reader, cx)))
            .and_then(|()| committed.pass_scanned(self, cx))
            .map_err(|error| error.at(path.display()))?;
        cx.accept_handover();
        Ok(())
    }

    /// Goes on to the next file, or returns false behind the last.
    fn advance(&mut self, cx: &mut ChunkContext<'_>) -> Result<bool> {
        let Some((name, path, start)) = self.waiting.pop_front() else { return Ok(false) };
        // No record is to blame, so skipping one would drop the whole file.
        let next = self.opened(&path, Some(start), cx).map_err(|error| {
            if error.is("data") { Error::config(error.to_string()) } else { error }
        })?;
        self.finished.extend(
            self.current.replace((name, next)).map(|(name, reader)| (name, reader.position())),
        );
        Ok(true)
    }

    fn with_added_columns(&self, own: Option<Schema>) -> Result<Option<Schema>> {
        let added = [(&self.file_column, Type::Text), (&self.line_column, Type::Integer)];
        let added =
            added.into_iter().filter_map(|(name, ty)| Some(Column::new(name.as_ref()?, ty)));
        own.map(|own| Schema::new(own.columns().iter().cloned().chain(added))).transpose()
    }

    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        if name.is_empty() { self.pattern.clone() } else { self.pattern.with_file_name(name) }
    }

    pub(crate) fn built(&self, path: &Path) -> R {
        let mut reader = (self.build)(path);
        self.share.iter().for_each(|share| (self.take)(&mut reader, share));
        reader
    }

    fn opened(
        &self,
        path: &Path,
        from: Option<R::Position>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<R> {
        let mut reader = self.reader().into_iter().fold(self.built(path), self.following);
        self.replayed.iter().try_for_each(|file| reader.redirect(file))?;
        reader.open(from, cx)?;
        match &self.current {
            Some((name, first)) if first.schema() != reader.schema() => {
                let error = Error::config(format!(
                    "the file has other columns than {name}, or another order of them"
                ));
                Err(error.at(path.display()).with_hint("read such files in steps of their own"))
            }
            _ => Ok(reader),
        }
    }

    fn require_unchanged(
        &self,
        path: &Path,
        end: R::Position,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        if matches!(self.opened(path, Some(end), cx)?.read(cx), Ok(None)) {
            return Ok(());
        }
        let error =
            Error::new(class::CHANGED_INPUT, "the file has grown since all of it was committed");
        Err(error.at(path.display()).with_hint("move the new records into a file of their own"))
    }

    pub(crate) fn reader(&self) -> Option<&R> {
        self.current.as_ref().map(|(_, reader)| reader)
    }

    fn place(&self, source: &str, line: u64) -> impl Iterator<Item = Value> {
        let file = self.file_column.as_ref().map(|_| file_name(source).into());
        file.into_iter().chain(self.line_column.as_ref().map(|_| Value::Integer(line as i64)))
    }

    fn placed(&self, mut row: Row) -> Row {
        if self.file_column.is_some() || self.line_column.is_some() {
            let origin = self.origin();
            row.0.extend(self.place(
                origin.map_or("", |origin| origin.source),
                origin.map_or(0, |origin| origin.line),
            ));
        }
        row
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<R: Reader<Item = Row, Position: Clone + Send>> Reader for Files<R> {
    type Item = Row;
    /// Where each file that was begun stands. All but the last are finished.
    type Position = Vec<(String, R::Position)>;

    const VERIFIES_INPUT: bool = R::VERIFIES_INPUT;

    fn open(&mut self, from: Option<Self::Position>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.spring.names.iter().for_each(|name| cx.note_spring_name(name));
        let is_fresh = from.is_none();
        (self.finished, self.current) = (from.unwrap_or_default(), None);
        let begun: HashSet<_> = self.finished.iter().map(|(name, _)| name.clone()).collect();
        let mut waiting: VecDeque<_> =
            self.list(cx)?.into_iter().filter(|(name, _)| !begun.contains(name)).collect();
        let is_ahead = |name: &String| {
            !begun.contains(name) || self.finished.last().is_some_and(|(last, _)| last == name)
        };
        for file in
            self.share.iter().flat_map(|share| &share.files).filter(|file| is_ahead(&file.name))
        {
            file.require(&self.path_of(&file.name))?;
        }
        let (name, path, from) = match self.finished.pop() {
            Some((name, at)) => (name.clone(), self.path_of(&name), Some(at)),
            None if waiting.is_empty() && self.may_be_none => {
                tracing::warn!("no file matches {}", self.pattern.display());
                self.schema = self.with_added_columns(self.built(&self.pattern).schema())?;
                return Ok(());
            }
            None => {
                let none = || Error::new(class::IO, "no file matches").at(self.pattern.display());
                let is_filled = |(_, path): &(_, PathBuf)| {
                    waiting.len() == 1 || !(self.is_empty)(&(self.build)(path))
                };
                let first = waiting.iter().position(is_filled).unwrap_or(0);
                let (name, path) = waiting.remove(first).ok_or_else(|| {
                    none().with_hint("check the path, or set `allow-no-files = true`")
                })?;
                (name, path, None)
            }
        };
        self.current = Some((name, self.opened(&path, from, cx)?));
        for (path, end) in self
            .finished
            .iter()
            .map(|(name, end)| (self.path_of(name), end))
            .filter(|(path, _)| path.exists())
        {
            self.require_unchanged(&path, end.clone(), cx)?;
        }
        let waiting = waiting.into_iter().map(|(name, path)| {
            self.opened(&path, None, cx).map(|reader| (name, path, reader.position()))
        });
        self.waiting = waiting.collect::<Result<_>>()?;
        self.schema = self.with_added_columns(self.reader().and_then(R::schema))?;
        if is_fresh { self.take_over(cx) } else { Ok(()) }
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        while let Some((_, reader)) = &mut self.current {
            if let Some(row) = reader.read(cx)? {
                return Ok(Some(self.placed(row)));
            }
            if !self.advance(cx)? {
                break;
            }
        }
        Ok(None)
    }

    fn position(&self) -> Self::Position {
        let current = self.current.iter().map(|(name, reader)| (name.clone(), reader.position()));
        self.finished.iter().cloned().chain(current).collect()
    }

    fn has_effects(&self) -> bool {
        self.reader().is_none_or(R::has_effects)
    }

    fn schema(&self) -> Option<Schema> {
        self.schema.clone()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        self.reader()?.origin()
    }

    fn remains(&mut self) -> Option<Row> {
        let remains = self.current.as_mut()?.1.remains();
        remains.map(|row| self.placed(row))
    }

    fn progress(&self) -> Option<Progress> {
        let own @ Progress { done, total } = self.reader()?.progress()?;
        let (before, behind) = (self.finished.len() as u64, self.waiting.len() as u64);
        let share = (u128::from(done) * u128::from(SHARE))
            .checked_div(total.into())
            .map_or(SHARE, |share| share as u64);
        Some(if before + behind == 0 {
            own
        } else {
            Progress { done: before * SHARE + share, total: (before + 1 + behind) * SHARE }
        })
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        self.reader()
            .map_or_else(|| self.built(&self.pattern).masker(columns), |it| it.masker(columns))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.replayed = Some(file.to_owned());
        Ok(())
    }

    fn relocate(&self, Row(values): &mut Row, source: &str, line: u64) {
        values.truncate(values.len() - self.place(source, line).count());
        values.extend(self.place(source, line));
    }
}
