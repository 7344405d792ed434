//! A reader of files in a step that has `partition`.

use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Reader, Scope};
use chunkwise_files::{Divisible, FilePartitioner, Files};
use chunkwise_row::GroupBy;

use super::intake::KEYS;
use crate::binder::{Binder, Stage};
use crate::late::with;
use crate::step::copies;
use crate::step::partition::{By, Cut, NewPartitioner};

pub(super) type NewFiles<R> = Arc<dyn Fn() -> Files<R> + Send + Sync>;

type Way<R> = fn(FilePartitioner<R>) -> FilePartitioner<R>;

pub(super) fn partitioner<R: Divisible>(
    files: Option<NewFiles<R>>,
    groups: Option<GroupBy>,
    cut: &Cut,
    binder: &mut Binder<'_>,
) -> Option<NewPartitioner> {
    let by: Result<Way<R>, Error> = match cut.by {
        None => Ok(std::convert::identity),
        Some(By::File) => Ok(FilePartitioner::by_file),
        Some(By::Range) if cut.count.is_some() => Ok(FilePartitioner::by_range),
        Some(By::Range) => Err(Error::config("`by = \"range\"` needs a `count`")),
        Some(By::Key) => Err(Error::config("only a query can be partitioned by key")
            .with_hint("files go by `file` or by `range`")),
    };
    let (by, count) = (binder.accept(&cut.place, by), binder.optional(&cut.count));
    let (files, by, count) = (files?, by?, count?);
    if binder.stage != Stage::Use {
        let note = binder.accept(&cut.place, by(files().partitioner()).obstacle())?;
        note.into_iter().for_each(|note| binder.note(note));
    }
    let groups = copies(groups);
    Some(Arc::new(move |scope| {
        // Each partition would store the names and digests of all files.
        let partitioner = by(files().partitioner()).without(KEYS);
        let partitioner = with(partitioner, count, FilePartitioner::count);
        Ok(Box::new(with(partitioner, groups(scope)?, FilePartitioner::group_by)))
    }))
}

/// Whether `files` may give a record, good or bad.
pub(super) fn has_records<R: Divisible>(mut files: Files<R>, scope: &Scope) -> bool {
    let mut scope = scope.clone();
    let cx = &mut ChunkContext::detached(&mut scope);
    !matches!(files.open(None, cx).and_then(|()| files.read(cx)), Ok(None))
}
