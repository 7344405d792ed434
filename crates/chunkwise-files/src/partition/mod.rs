//! Sharing files out among a step's partitions: whole (`whole`), or as ranges of one (`range`).

mod groups;
mod range;
mod refit;
mod whole;

use std::num::NonZeroUsize;
use std::path::Path;

use chunkwise_core::partition::{Partition, Partitioner};
use chunkwise_core::{ChunkContext, Error, Grouping, Reader, Result, Scope, class};
use chunkwise_row::Row;
use serde::{Deserialize, Serialize};

pub(crate) use self::range::{Range, Walk};
use self::refit::Stage;
use self::whole::Planned;
use crate::Files;
use crate::tree::Survey;

/// A reader whose files partitions can share out. For one of your own, an empty `impl` will do: it then
/// gets whole files.
pub trait Divisible: Reader<Item = Row, Position: Clone + Send> {
    /// Why its file cannot be cut into ranges, if it cannot. This reads nothing.
    fn obstacle(&self) -> Option<&'static str> {
        Some("its reader can only begin at the top")
    }

    /// Stands before the first record.
    #[doc(hidden)]
    fn walk(&self) -> Result<Box<dyn Walk>> {
        Err(Error::internal("a reader that has no obstacle cannot find its records"))
    }

    /// Once it is open, adds to `share` what it has found out and all partitions must agree on.
    #[doc(hidden)]
    fn tell(&self, _share: &mut Share) {}

    #[doc(hidden)]
    fn take(&mut self, _share: &Share) {}
}

/// What one partition reads. It is `pub` only because [`Divisible`] shows it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Share {
    pub(crate) files: Vec<Planned>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) range: Option<Range>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) columns: Option<Survey>,
}

/// The refusal of a file that is not the one which the manager has seen.
pub(crate) fn unplanned(path: &Path) -> Error {
    Error::new(class::CHANGED_INPUT, "this is not the file that the step's partitions were planned on")
        .at(path.display())
        .with_hint("if it was changed during the run, run the job again; each worker must see the manager's file under this path")
}

impl<R: Divisible> Files<R> {
    /// In a partition, reads only what the [`partitioner`](Self::partitioner) has given it.
    pub fn share_of(mut self, scope: &Scope) -> Result<Self> {
        (self.share, self.take) = (scope.share()?, R::take);
        Ok(self)
    }

    /// What shares these files out: a glob by file, and a single file by range.
    pub fn partitioner(mut self) -> FilePartitioner<R> {
        self.take = R::take;
        FilePartitioner { files: self, by: None, count: None, grouping: None, withheld: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum By {
    File,
    Range,
}

/// Gives each partition whole files, or a range of the records of one.
///
/// ```
/// # use std::num::NonZeroUsize;
/// # use chunkwise_core::{Step, partition::Partitioning};
/// # use chunkwise_files::{CsvReader, CsvWriter, FileOutput, Files};
/// let input = || Files::matching("orders.csv", |path| CsvReader::open(path));
/// let output = |_: &_| Ok(CsvWriter::create("copy.csv"));
/// let step = Step::chunk("copy", 10_000)
///     .reader(move |scope| input().share_of(scope))
///     .writer_with(output)
///     .partitioned(move |_| {
///         let ranges = input().partitioner().count(NonZeroUsize::new(8).unwrap());
///         Ok(Partitioning::new(ranges).gather(FileOutput::new(output)))
///     });
/// ```
///
/// The plan has a fingerprint of each file or range, and a partition reads no other bytes. Before a restart,
/// what is not committed may be mended. Files that have come since the plan was made are left out. A partition
/// that has one whole file has its name as `file` in its context.
#[must_use]
pub struct FilePartitioner<R: Divisible> {
    files: Files<R>,
    by: Option<By>,
    count: Option<NonZeroUsize>,
    grouping: Option<Box<dyn Grouping<Row>>>,
    withheld: Option<String>,
}

chunkwise_core::opaque_debug!(FilePartitioner<R: Divisible>);

impl<R: Divisible> FilePartitioner<R> {
    /// The most partitions: ranges, or runs of files, of about equal size. Without it, each file has its own.
    pub fn count(self, count: NonZeroUsize) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Cuts no file.
    pub fn by_file(self) -> Self {
        Self { by: Some(By::File), ..self }
    }

    /// Fails unless there is one file, which [can be cut](Divisible::obstacle).
    pub fn by_range(self) -> Self {
        Self { by: Some(By::Range), ..self }
    }

    /// Cuts only between the groups of a step that has this `grouping`.
    pub fn group_by(self, grouping: impl Grouping<Row>) -> Self {
        Self { grouping: Some(Box::new(grouping)), ..self }
    }

    /// Makes each partition [`without`](Partition::without) these values of the manager's.
    pub fn without(self, prefix: impl Into<String>) -> Self {
        Self { withheld: Some(prefix.into()), ..self }
    }

    /// Why a single file that was to be cut is one partition, if it is. It fails instead if it is to go
    /// [`by_range`](Self::by_range). This reads nothing.
    #[doc(hidden)]
    pub fn obstacle(&self) -> Result<Option<String>> {
        let path = &self.files.pattern;
        let is_wanted = self.by == Some(By::Range) || (self.by.is_none() && !self.is_glob());
        match self.files.built(path).obstacle().filter(|_| is_wanted) {
            Some(why) if self.by.is_some() => Err(uncuttable(path, why)),
            why => Ok(why.map(|why| {
                format!(
                    "{} cannot be cut into ranges, since {why}, so it is one partition",
                    path.display()
                )
            })),
        }
    }

    fn is_glob(&self) -> bool {
        self.files.is_several()
    }

    /// Opens the files of `share` as one input, which proves that they have the same columns.
    fn open(&mut self, share: Share, scope: &Scope) -> Result<()> {
        self.files.share = Some(share);
        self.files.open(None, &mut ChunkContext::detached(&mut scope.clone()))
    }

    fn shares(&mut self, scope: &Scope) -> Result<Vec<Share>> {
        self.files.share = None;
        let obstacle = self.obstacle()?.inspect(|note| tracing::warn!("{note}"));
        let names = self.files.list(scope)?.into_iter().map(|(name, _)| Planned::unread(name));
        let mut all = Share { files: names.collect(), ..Share::default() };
        // Looking into a pipe would take what its partition must read.
        if self.files.pattern.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(vec![all]);
        }
        self.open(all.clone(), scope)?;
        self.files.reader().into_iter().for_each(|reader| reader.tell(&mut all));
        let by_itself = if self.is_glob() || obstacle.is_some() { By::File } else { By::Range };
        match (self.by.unwrap_or(by_itself), &all.files[..]) {
            (By::File, _) => self.runs(all, scope),
            (By::Range, [_]) => self.ranges(all, scope),
            (By::Range, files) => {
                Err(uncuttable(&self.files.pattern, &format!("{} files match", files.len())))
            }
        }
    }
}

fn uncuttable(path: &Path, why: &str) -> Error {
    Error::config(format!("{} cannot be cut into ranges, since {why}", path.display()))
        .with_hint("partition it by file")
}

impl<R: Divisible> Partitioner for FilePartitioner<R> {
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>> {
        let shares = self.shares(scope)?;
        let partition = |share: &Share| {
            let partition = self.withheld.iter().fold(Partition::new(), Partition::without);
            let name = match (&share.files[..], share.range) {
                ([one], None) => {
                    self.files.path_of(&one.name).file_name().map(|name| name.display().to_string())
                }
                _ => None,
            };
            partition.with("file", name).sharing(share)
        };
        shares.iter().map(partition).collect()
    }

    fn revise(
        &mut self,
        partitions: &mut [Partition],
        is_complete: &[bool],
        scope: &Scope,
    ) -> Result<()> {
        let other = || {
            Error::config("the step's partitions were not planned on files")
                .with_hint("finish this instance with the `partition` that began it")
        };
        let shares = partitions.iter().map(|partition| partition.share()?.ok_or_else(other));
        let mut shares = shares.collect::<Result<Vec<Share>>>()?;
        self.files.share = None;
        self.warn_of_newcomers(&shares, scope);
        match shares.first().and_then(|first| first.range) {
            Some(_) => {
                let stages: Vec<_> = partitions.iter().zip(is_complete).map(Stage::of).collect();
                self.refit_ranges(&mut shares, &stages, scope)?
            }
            None => self.refit_runs(&mut shares, is_complete, scope)?,
        }
        for (partition, share) in partitions.iter_mut().zip(&shares) {
            *partition = std::mem::take(partition).sharing(share)?;
        }
        Ok(())
    }
}
