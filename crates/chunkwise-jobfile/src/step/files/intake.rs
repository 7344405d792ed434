//! `intake`: wait for a done-marker, refuse what was loaded before, and archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::{
    BatchStatus, ChunkContext, Counters, Error, ExitStatus, Repeat, Result, Scope, StepExecution,
    Tasklet, class,
};
use chunkwise_files::matching_files;
use chunkwise_sql::State;
use chunkwise_system::{FileTasklet, WaitForFile};
use sha2::{Digest, Sha256};

use crate::binder::Binder;
use crate::document::Node;
use crate::late::{Late, TimeLimit, with};

/// Keys of the step context: the names of the files at the first commit, with `/` between them, and the
/// digest of each as it was last read.
pub(super) const LISTED: &str = "intake.files";
const DIGEST: &str = "intake.sha256.";
/// Says that a manager's partitions are complete, so that a file of a known name is a new one.
const LOADED: &str = "intake.loaded";
/// What they all begin with.
pub(super) const KEYS: &str = "intake.";

type Probe = Arc<dyn Fn(&Scope) -> bool + Send + Sync>;

pub(super) struct IntakePlan {
    marker: Option<Late<String>>,
    timeout: Option<Late<TimeLimit>>,
    archive: Option<Late<String>>,
    allow_repeats: Option<Late<bool>>,
}

impl IntakePlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`intake`", |table| {
            Some(Self {
                marker: table.optional("marker", Late::read_path),
                timeout: table.optional("timeout", Late::read),
                archive: table.optional("archive", Late::read_path),
                allow_repeats: table.optional("allow-repeats", Late::read),
            })
        })
    }

    /// Its settings are bound also when there is no `path`.
    pub fn bind(&self, path: Option<PathBuf>, binder: &mut Binder<'_>) -> Option<Intake> {
        let [marker, archive] = [&self.marker, &self.archive]
            .map(|late| binder.if_any(late, |late, binder| binder.path(late)));
        let (timeout, allow_repeats) =
            (binder.optional(&self.timeout), binder.optional(&self.allow_repeats));
        let (allow_repeats, digests) = (allow_repeats? == Some(true), BTreeMap::new());
        Some(Intake {
            path: path?,
            marker: marker?,
            timeout: timeout?,
            archive: archive?,
            allow_repeats,
            digests,
            has_records: None,
        })
    }

    /// Whether the input may still be half written.
    pub fn is_waiting(&self, binder: &mut Binder<'_>) -> bool {
        let is_there =
            |marker: PathBuf| matching_files(&marker).is_ok_and(|found| !found.is_empty());
        self.marker.as_ref().is_some_and(|marker| !binder.path(marker).is_some_and(is_there))
    }
}

#[derive(Clone)]
pub(super) struct Intake {
    path: PathBuf,
    marker: Option<PathBuf>,
    timeout: Option<TimeLimit>,
    archive: Option<PathBuf>,
    allow_repeats: bool,
    /// Those of the files that this execution reads, by name.
    digests: BTreeMap<String, String>,
    /// For a manager, which reads no record itself, and claims the files with its plan.
    pub has_records: Option<Probe>,
}

impl Intake {
    pub fn wait(&self, scope: &Scope) -> Result<()> {
        let (Some(marker), false) = (&self.marker, self.is_begun(scope)?) else { return Ok(()) };
        let mut wait =
            with(WaitForFile::new(marker), self.timeout, |wait, limit| wait.timeout(limit.0));
        match wait.call(&mut ChunkContext::detached(&mut scope.clone()))? {
            Repeat::Finished => Ok(()),
            _ => Err(Error::new(class::STOPPED, "a stop came before the done-marker")),
        }
    }

    fn listed(&self, scope: &Scope) -> Result<Vec<(String, PathBuf)>> {
        let names = scope.step_context().get::<String>(LISTED)?.unwrap_or_default();
        Ok(names
            .split_terminator('/')
            .map(|name| (name.to_owned(), self.path.with_file_name(name)))
            .collect())
    }

    /// Until a chunk is committed, each start waits for the marker and takes the files that are there then.
    fn is_begun(&self, scope: &Scope) -> Result<bool> {
        let has_digest = |(name, _): &(String, PathBuf)| {
            scope.step_context().value(&format!("{DIGEST}{name}")).is_some()
        };
        Ok(self.listed(scope)?.iter().any(has_digest))
    }

    /// Notes each digest that is new, and claims it if `has_records`.
    fn take(&self, has_records: impl Fn(&Scope) -> bool, cx: &mut ChunkContext<'_>) -> Result<()> {
        let mut is_due = None;
        for (name, digest) in &self.digests {
            let key = format!("{DIGEST}{name}");
            if cx.step_context().get::<String>(&key)?.as_ref() != Some(digest) {
                if *is_due.get_or_insert_with(|| has_records(cx)) {
                    self.claim(name, digest, cx)?;
                }
                cx.step_context_mut().put(key, digest.as_str());
            }
        }
        Ok(())
    }

    fn claim(&self, name: &str, digest: &str, cx: &mut ChunkContext<'_>) -> Result<()> {
        let ours = format!("{name} in execution {}", cx.execution_id());
        let earlier =
            State::content(format!("{} {digest}", cx.job_name())).claim(&ours.into(), cx)?;
        if earlier.is_null() || self.allow_repeats {
            return Ok(());
        }
        Err(Error::new(
            class::REPEATED_INPUT,
            format!("this job has already taken these very bytes, as {earlier}"),
        )
        .at(self.path.with_file_name(name).display())
        .with_hint("remove the file; to load it again on purpose, set `intake.allow-repeats`"))
    }
}

impl StepListener for Intake {
    fn watches_chunks(&self) -> bool {
        false
    }

    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        if cx.step_context().value(LOADED).is_some() {
            return Ok(());
        }
        if !self.is_begun(cx)? {
            let names = matching_files(&self.path)?
                .into_iter()
                .filter_map(|path| Some(format!("{}/", path.file_name()?.display())));
            cx.step_context_mut().put(LISTED, names.collect::<String>());
        }
        for (name, path) in self.listed(cx)? {
            self.digests.extend(digest(&path)?.map(|digest| (name, digest)));
        }
        self.has_records.iter().try_for_each(|has_records| self.take(&**has_records, cx))
    }

    /// The claims commit with the first records. So a file that gives none, like each holiday's, or that is
    /// refused as a whole, may come again.
    fn before_commit(&mut self, chunk: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.has_records.is_some() {
            cx.step_context_mut().put(LOADED, true);
        }
        self.take(|_| chunk.read + chunk.read_skips > 0, cx)
    }

    /// A kill repeats this, and a new file may have taken an old one's name by then.
    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let Some(archive) = self.archive.as_ref().filter(|_| step.status == BatchStatus::Completed)
        else {
            return Ok(None);
        };
        let mut marker = self.marker.as_ref();
        for (name, path) in self.listed(cx)? {
            let loaded = cx.step_context().get::<String>(&format!("{DIGEST}{name}"))?;
            let Some(ours) = digest(&path)?.filter(|found| Some(found) == loaded.as_ref()) else {
                continue;
            };
            marker.take().into_iter().try_for_each(|marker| {
                carry_out(FileTasklet::delete(marker).allow_missing(true))
            })?;
            std::fs::create_dir_all(archive)
                .map_err(|error| Error::from(error).at(archive.display()))?;
            let is_free = digest(&archive.join(&name))?.is_none_or(|there| there == ours);
            let to = archive.join(if is_free { name } else { format!("{name}.{}", &ours[..12]) });
            carry_out(FileTasklet::move_to(path, to).overwrite(true))?;
        }
        Ok(None)
    }
}

/// In a scope of its own, so that no stop cuts it short.
fn carry_out(mut tasklet: FileTasklet) -> Result<()> {
    let scope = &mut Scope::default();
    while tasklet.call(&mut ChunkContext::detached(scope))? == Repeat::Continue {}
    Ok(())
}

/// That of the file at `path`, if there is one.
fn digest(path: &Path) -> Result<Option<String>> {
    let hash = || {
        let (mut file, mut hash) =
            (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
        while let bytes @ [_, ..] = file.fill_buf()? {
            let length = bytes.len();
            hash.update(bytes);
            file.consume(length);
        }
        std::io::Result::Ok(hex::encode(hash.finalize()))
    };
    path.is_file().then(hash).transpose().map_err(|error| Error::from(error).at(path.display()))
}
