//! Going on with the output of a step that failed under Spring Batch.

use std::path::Path;

use chunkwise_core::{Error, ExecutionContext, Result, Scope};

use super::outputs::Shard;
use super::{FileWriter, Format};
use crate::failure::cannot;
use crate::handover::saved;
use crate::output::{Seed, Staging};

/// The names under which Spring has saved a writer's position.
pub(crate) struct Legacy {
    pub names: Vec<String>,
    /// Those of a `MultiResourceItemWriter` around it.
    pub split_names: Vec<String>,
}

impl<F: Format> FileWriter<F> {
    /// Makes the output at `path` start with what Spring has committed to it, if the step failed under Spring.
    pub(super) fn take_over(&mut self, path: &Path, scope: &Scope) -> Result<()> {
        let Some(context) = scope.handover() else { return Ok(()) };
        let path = std::path::absolute(path).map_err(cannot("use the output path", path))?;
        let is_taken = match &self.legacy {
            Some(_)
                if self.piece.is_some()
                    || self.outputs.book.gzip
                    || self.split_column.is_some() =>
            {
                false
            }
            Some(_) if self.outputs.book.is_spooled() => self.take_over_split(&path, context)?,
            Some(Legacy { names, .. }) => {
                let seed = self.seed(&path, names, context)?;
                seed.map(|seed| self.outputs.file.start_with(&[], seed)).is_some()
            }
            None => false,
        };
        if is_taken || !scope.handover_has_work() {
            return Ok(());
        }
        Err(Error::config("Spring Batch has committed records, and saved no position that this writer can go on from")
            .at(path.display())
            .with_hint("check its `spring-name`, or start over as a new instance"))
    }

    fn take_over_split(&mut self, path: &Path, context: &ExecutionContext) -> Result<bool> {
        let Some(Legacy { names, split_names }) = &self.legacy else { return Ok(false) };
        let number =
            saved(context, split_names, "resource.index")?.and_then(|it| u32::try_from(it).ok());
        let Some((part @ 1.., rows)) =
            number.zip(saved(context, split_names, "resource.item.count")?)
        else {
            return Ok(false);
        };
        let (name, limit) =
            (self.outputs.book.split.file_name("", part), self.outputs.book.split.rows);
        if !self.outputs.file.may_overwrite() || limit.is_some_and(|limit| rows > limit) {
            return Err(Error::config(
                "to go on with Spring Batch's files takes `overwrite`, and its `split-rows`",
            )
            .at(path.display()));
        }
        // With no row in this file, the saved length is still that of the one before it.
        if rows > 0 {
            let Some(seed) = self.seed(&path.with_file_name(&name), names, context)? else {
                return Ok(false);
            };
            self.outputs.file.start_with(Staging::heading(&name, seed.length).as_bytes(), seed);
        }
        self.outputs.book.shards.insert(String::new(), Shard { part, rows, ..Shard::default() });
        self.outputs.book.files = 1;
        Ok(true)
    }

    /// The committed bytes of the file at `path`. Spring keeps no checksum, so they need only look like its lines.
    fn seed(
        &self,
        path: &Path,
        names: &[String],
        context: &ExecutionContext,
    ) -> Result<Option<Seed>> {
        let Some(length) = saved(context, names, "current.count")? else { return Ok(None) };
        let (seed, written) = (
            Seed { path: path.to_owned(), length },
            saved(context, names, "written")?.unwrap_or(0),
        );
        let (end, mut ends, mut last) = (self.format.ending()?.pop(), 0, None);
        seed.read(|bytes| {
            ends += end.map_or(0, |end| memchr::memchr_iter(end, bytes).count() as u64);
            last = bytes.last().copied();
            Ok(())
        })?;
        if end.is_some() && written > 0 && (ends < written || last != end) {
            let message = format!(
                "the file's first {length} bytes are not the {written} lines that Spring Batch has committed"
            );
            return Err(Error::config(message)
                .at(path.display())
                .with_hint("put the file back as it was; if two writers shared one name, start over as a new instance"));
        }
        Ok(Some(seed))
    }
}
