//! The output of a partitioned step: a file for each partition, or one that their manager joins.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use chunkwise_core::partition::Gather;
use chunkwise_core::protocol::Participant;
use chunkwise_core::{
    BatchStatus, ChunkContext, Error, ExecutionContext, Result, Scope, StepExecution, Writer,
};
use xxhash_rust::xxh3::xxh3_64;

use super::piece::{Heading, damaged, next_rows};
use super::{FileWriter, Format, split};
use crate::failure::cannot;
use crate::output::{Piece, Staging};

const MARK: &str = "{partition}";
/// In the context of a manager, which its partitions inherit: the start of each joined output's key, and
/// that it has made sure of an output whose paths all differ.
const JOINED: &str = "output.joined.";
const APART: &str = "output.apart";
/// In a partition's own.
const PIECE: &str = "output.piece.";

fn key(prefix: &str, output: &Path) -> String {
    format!("{prefix}{:016x}", xxh3_64(output.as_os_str().as_encoded_bytes()))
}

/// Looks after the files that a step's partitions write. See [`FilePartitioner`](crate::FilePartitioner) for
/// an example.
///
/// If their paths all differ, each partition publishes its own file. If they are all the same, each writes
/// `NAME.partitionN.part`, and the manager makes of those the very file that the step would write unpartitioned.
/// Anything between is refused before a partition runs.
#[must_use]
pub struct FileOutput<F: Format> {
    build: Box<Build<F>>,
    /// The first partition that has each.
    paths: HashMap<PathBuf, usize>,
    joined: Option<(PathBuf, FileWriter<F>)>,
    /// The context with which a partition of the joined file begins.
    given: ExecutionContext,
}

chunkwise_core::opaque_debug!(FileOutput<F: Format>);

type Build<F> = dyn Fn(&Scope) -> Result<FileWriter<F>> + Send;

impl<F: Format> FileOutput<F> {
    /// `build` makes each partition's writer, as it does for the step itself.
    pub fn new(build: impl Fn(&Scope) -> Result<FileWriter<F>> + Send + 'static) -> Self {
        Self {
            build: Box::new(build),
            paths: HashMap::new(),
            joined: None,
            given: ExecutionContext::new(),
        }
    }
}

impl<F: Format> Gather for FileOutput<F> {
    fn expect(&mut self, partition: &Scope) -> Result<()> {
        let (writer, index) =
            ((self.build)(partition)?, partition.partition().map_or(0, |(index, _)| index));
        let path = writer.path_in(partition)?;
        let first = *self.paths.entry(path.clone()).or_insert(index);
        if first != index && self.joined.is_none() {
            (self.joined, self.given) = (Some((path, writer)), partition.step_context().clone());
        }
        match &self.joined {
            Some((shared, _)) if self.paths.len() > 1 => {
                Err(Error::config("some partitions would write this same file, and others another")
                    .at(shared.display())
                    .with_hint("put `{partition}` into the path for a file each, or give all one path to have it joined"))
            }
            _ => Ok(()),
        }
    }

    fn open(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let own = self.joined.as_ref().map_or(APART.to_owned(), |(path, _)| key(JOINED, path));
        if !cx.is_first_start() && cx.step_context().value(&own).is_none() {
            return Err(Error::config("the partitions began with another output path")
                .with_hint("finish this instance with the writers that began it"));
        }
        cx.step_context_mut().put(own, true);
        let Some((path, writer)) = &mut self.joined else { return Ok(()) };
        let is_a_partitions = |key: &String| {
            self.given.value(key).is_some() && cx.step_context().value(key).is_none()
        };
        if let Some(key) = writer.format.step_values().into_iter().find(is_a_partitions) {
            return Err(Error::config(format!(
                "the manager writes the joined file, and has no `step.{key}`"
            ))
            .at(path.display())
            .with_hint(
                "make a column of that value with `set`, or give each partition its own file",
            ));
        }
        writer.outputs.book.joined = Some((path.clone(), Vec::new()));
        writer.settle_path(path.clone())
    }

    fn gather(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        let Some((path, writer)) = &mut self.joined else { return Ok(()) };
        let (mut pieces, mut layout) = (Vec::new(), None);
        for partition in partitions {
            let about = |error: Error| {
                error.about(format_args!("joining the output of `{}`", partition.name))
            };
            let piece: Piece = match partition.context.get::<String>(&key(PIECE, path))? {
                Some(piece) => serde_json::from_str(&piece).map_err(damaged)?,
                None if partition.status == BatchStatus::Abandoned => continue,
                None => return Err(about(elsewhere(path))),
            };
            writer.take_in(piece, path, &mut layout, cx).map_err(about)?;
            pieces.push(piece);
        }
        if pieces.is_empty() {
            return Err(Error::config("all partitions were given up, so there is nothing to join")
                .at(path.display()));
        }
        writer.outputs.book.joined = Some((path.clone(), pieces));
        writer.finish(cx)
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.joined.iter_mut().flat_map(|(_, writer)| writer.participants()).collect()
    }
}

fn elsewhere(path: &Path) -> Error {
    Error::config("the manager and the partition have different paths for the output")
        .at(path.display())
        .with_hint("each worker must see the manager's output folder, under the same path")
}

impl<F: Format> FileWriter<F> {
    /// Its absolute path, with the number of the partition.
    fn path_in(&self, scope: &Scope) -> Result<PathBuf> {
        let path = match (self.path.to_str().filter(|path| path.contains(MARK)), scope.partition())
        {
            (None, _) => self.path.clone(),
            (Some(path), Some((index, _))) => path.replace(MARK, &format!("{index:04}")).into(),
            (Some(path), None) => {
                return Err(Error::config("only a partitioned step has a `{partition}`").at(path));
            }
        };
        std::path::absolute(&path).map_err(cannot("use the output path", &path))
    }

    /// Finds out whether it writes a file of its own or a piece, and returns the path of that.
    pub(super) fn take_role(&mut self, scope: &Scope) -> Result<PathBuf> {
        let mut path = self.path_in(scope)?;
        let Some((index, count)) = scope.partition() else { return Ok(path) };
        let context = scope.step_context();
        if context.value(&key(JOINED, &path)).is_some() {
            if scope.is_replay() {
                let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                split::add_to_stem(&mut name, &format!(".partition{index}"));
                path.set_file_name(name);
                return Ok(path);
            }
            (self.piece, self.outputs.book.is_piece) = (Some((index, key(PIECE, &path))), true);
            return Ok(Piece::path(&path, index));
        }
        let is_marked = self.path.to_string_lossy().contains(MARK);
        if is_marked || count == 1 || scope.is_replay() || context.value(APART).is_some() {
            Ok(path)
        } else if context.iter().any(|(key, _)| key.starts_with(JOINED)) {
            Err(elsewhere(&path))
        } else if self.outputs.file.may_overwrite() {
            Err(Error::config("with `overwrite`, one partition could replace the file of another")
                .at(path.display())
                .with_hint("put `{partition}` into the path, or give the manager a `FileOutput`"))
        } else {
            Ok(path)
        }
    }

    /// Appends the records of `piece`. The first one opens the format, and its heading is kept in `first`.
    fn take_in(
        &mut self,
        piece: Piece,
        output: &Path,
        first: &mut Option<Heading>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        let mut bytes = piece.read(output)?;
        let heading = Heading::read(&mut bytes)?;
        if first.is_none() {
            let schema = heading.schema()?;
            *first = Some(Heading::new(&schema, self.prepare(&schema, cx)?, self.joins_bytes()));
        }
        if first.as_ref() != Some(&heading) {
            return Err(Error::config(
                "it was written with other columns or settings than the joined file has",
            )
            .at(output.display())
            .with_hint(
                "the writers of one file must be alike, so compute what differs with `set`",
            ));
        }
        if heading.has_bytes {
            return self.copy(bytes, cx);
        }
        while let rows @ [_, ..] = &next_rows(&mut bytes, self.columns)?[..] {
            self.write(rows, cx)?;
        }
        Ok(())
    }

    fn copy(&mut self, mut records: impl BufRead, scope: &Scope) -> Result<()> {
        let is_spooled = self.outputs.book.is_spooled();
        self.pending.clear();
        let name = is_spooled.then(|| self.file_with_room("", scope)).transpose()?;
        self.flush()?;
        while let bytes @ [_, ..] = records.fill_buf()? {
            match &name {
                Some((_, name)) => Staging::append(&mut self.outputs.file, name, bytes)?,
                None => self.outputs.file.append(bytes)?,
            }
            let length = bytes.len();
            records.consume(length);
        }
        Ok(())
    }
}
