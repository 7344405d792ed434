//! The output file that every format writes through, and its role in the commit protocol.
//!
//! It is `NAME.part` until it is published, and its writer holds an exclusive lock on it. No
//! database can fence the open descriptor of an owner that is only paused. So a successor that finds
//! the lock held copies the committed bytes to `NAME.part.EPOCH`, and once it has proved that it
//! owns the step, renames that over `NAME.part`. The old owner then writes to a file with no name.
//!
//! Committed bytes are known again by their checksum. Until there are any, the mark names the file
//! itself, which the step made and committed before it wrote a byte. A step never writes into a file
//! that it did not make, since the checkpoint of another run may name that one.

mod acquire;
mod base;
mod extent;
mod identity;
mod names;
mod overwrite;
mod part;
mod piece;
mod publish;
mod replay;
mod staging;

use std::path::{Path, PathBuf};

use chunkwise_core::protocol::Rewindable;
use chunkwise_core::{Error, Result, SavedState, Scope};
use serde::{Deserialize, Serialize};

pub(crate) use self::base::Seed;
use self::extent::Extent;
use self::identity::Identity;
use self::names::{Names, plain_file};
use self::overwrite::Overwrite;
use self::part::PartFile;
pub(crate) use self::piece::Piece;
pub(crate) use self::staging::{Staged, Staging};

/// What a format writes first, and what must not change while a file is unfinished.
#[derive(Default)]
pub struct Layout {
    preamble: Vec<u8>,
    fingerprint: u32,
}

impl Layout {
    /// Takes the preamble out, for a file that holds the pieces of others. The fingerprint stays.
    pub(crate) fn take_preamble(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.preamble)
    }

    pub(crate) fn fingerprint(&self) -> u32 {
        self.fingerprint
    }

    /// The same, with further `settings`.
    pub(crate) fn and(self, settings: &[u8]) -> Self {
        Self { fingerprint: self.fingerprint ^ crc32fast::hash(settings), ..self }
    }

    /// `settings` are those that shape the records, and that `preamble` does not show. Checkpoints hold
    /// their hash, so a later setting may add to them only where it is used.
    pub(crate) fn new(preamble: Vec<u8>, settings: &[u8]) -> Self {
        Self { fingerprint: crc32fast::hash(&[&preamble, settings].concat()), preamble }
    }
}

/// What the checkpoint knows of the file.
#[derive(Serialize, Deserialize)]
struct Mark {
    path: PathBuf,
    #[serde(flatten)]
    extent: Extent,
    layout: u32,
    /// While `extent` is empty, the files under the part file's name that are this step's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    own: Vec<Identity>,
    /// Kept here, since a writer that has only publishing left is not opened.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    replay: bool,
    /// The file of its name as the step found it, if the step continues that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<Extent>,
}

/// Settings that only some formats offer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Habits {
    pub appends: bool,
    pub drops_empty: bool,
    pub creates_folder: bool,
}

pub(crate) struct OutputFile {
    path: PathBuf,
    overwrite: bool,
    pub habits: Habits,
    /// What it starts with, behind its preamble.
    seed: Option<Seed>,
    base: Option<Extent>,
    layout: Layout,
    replay_round: Option<i64>,
    /// The file that an earlier pass of the step published, if it is still as that left it.
    former: Option<PathBuf>,
    part: Option<PartFile>,
}

impl OutputFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            overwrite: false,
            habits: Habits::default(),
            seed: None,
            base: None,
            layout: Layout::default(),
            replay_round: None,
            former: None,
            part: None,
        }
    }

    pub fn set_path(&mut self, path: PathBuf) {
        self.path = path;
    }

    pub fn set_overwrite(&mut self, overwrite: bool) {
        self.overwrite = overwrite;
    }

    pub fn may_overwrite(&self) -> bool {
        self.overwrite
    }

    /// Called as its writer opens.
    pub fn prepare(&mut self, layout: Layout, scope: &Scope) -> Result<()> {
        (self.layout, self.replay_round) = (layout, replay::round(scope)?);
        Ok(())
    }

    /// Makes it start with `heading` and `seed`, unless something is committed to it. Called after `prepare`.
    pub fn start_with(&mut self, heading: &[u8], seed: Seed) {
        self.layout.preamble.extend(heading);
        self.seed = Some(seed);
    }

    /// The file at `published`, if the output is to continue that.
    fn find_base(&mut self, published: &Path) -> Result<Option<Extent>> {
        let is_seeded = self.seed.as_ref().is_some_and(|seed| seed.path == published);
        if self.replay_round.is_some() || !(is_seeded || self.habits.appends) {
            return Ok(None);
        }
        let base = base::measure(published)?;
        if !is_seeded {
            self.seed = Some(Seed { path: published.to_owned(), length: base.length });
        }
        Ok(Some(base))
    }

    /// Writes `bytes` at once. Nothing is buffered here, so no error waits for a flush.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.begun()?.append(bytes)
    }

    /// The part file, with its preamble. That is written late, so that a step which fails before
    /// its first chunk leaves no file behind.
    fn begun(&mut self) -> Result<&mut PartFile> {
        let part = self.part.as_mut().ok_or_else(not_acquired)?;
        if part.extent().is_empty() {
            part.append(&self.layout.preamble)?;
            self.seed.iter().try_for_each(|seed| seed.copy_to(part))?;
        }
        Ok(part)
    }

    fn overwrite(&self, names: &Names, is_replay: bool) -> Overwrite {
        match (is_replay, self.overwrite || self.former.as_ref() == Some(&names.published)) {
            (true, _) => Overwrite::Never,
            (false, _) if self.base.is_some() => Overwrite::Continued,
            (false, true) => Overwrite::Yes,
            (false, false) => Overwrite::No,
        }
    }

    fn check_layout(&self, committed: &Mark, names: &Names) -> Result<()> {
        if committed.extent.is_empty() || committed.layout == self.layout.fingerprint {
            return Ok(());
        }
        Err(Error::config("the file was begun with other columns, or another delimiter or format")
            .at(names.part.display())
            .with_hint("finish this instance with the columns and settings that began it"))
    }
}

impl Rewindable for OutputFile {
    fn acquire(&mut self, committed: Option<&SavedState>, epoch: u64) -> Result<SavedState> {
        // Our own lock would look like a paused owner's.
        self.part = None;
        let committed = committed.map(SavedState::restore::<Mark>).transpose()?;
        let names = match (&committed, self.replay_round) {
            (Some(mark), _) => Names::of(&mark.path)?,
            (None, Some(round)) => replay::free_names(&self.path, round)?,
            (None, None) => Names::of(&self.path)?,
        };
        if let Some(mark) = &committed {
            self.check_layout(mark, &names)?;
        }
        if self.habits.creates_folder {
            names.create_folder()?;
        }
        self.base = match committed.as_ref().filter(|mark| !mark.extent.is_empty()) {
            Some(Mark { base, .. }) => {
                base.iter()
                    .try_for_each(|base| base::require_unchanged(*base, &names.published))?;
                *base
            }
            None => self.find_base(&names.published)?,
        };
        let overwrite = self.overwrite(&names, self.replay_round.is_some());
        self.part = Some(acquire::acquire(names, committed.as_ref(), epoch, overwrite)?);
        self.mark()
    }

    fn supersede(&mut self, former: &SavedState) -> Result<()> {
        let Mark { path, extent, .. } = former.restore()?;
        self.former = extent.is_all_of(&path)?.then_some(path);
        Ok(())
    }

    fn rewind(&mut self, mark: &SavedState) -> Result<()> {
        self.part.as_mut().ok_or_else(not_acquired)?.rewind(mark.restore::<Mark>()?.extent)
    }

    fn mark(&mut self) -> Result<SavedState> {
        let part = self.part.as_ref().ok_or_else(not_acquired)?;
        let (path, extent) = (part.names().published.clone(), part.extent());
        let own = if extent.is_empty() { part.own_files()? } else { Vec::new() };
        let replay = self.replay_round.is_some();
        SavedState::of(&Mark {
            path,
            extent,
            layout: self.layout.fingerprint,
            own,
            replay,
            base: self.base,
        })
    }

    fn sync(&mut self) -> Result<()> {
        self.begun()?.sync()
    }

    fn publish(&mut self, mark: &SavedState) -> Result<()> {
        let Mark { path, extent, replay, base, .. } = mark.restore()?;
        let names = Names::of(&path)?;
        self.base = base;
        if let Some(base) = base
            && plain_file(&names.part)?.is_some()
            && !extent.is_all_of(&path)?
        {
            base::require_unchanged(base, &path)?;
        }
        let overwrite = self.overwrite(&names, replay);
        match &self.part {
            _ if self.habits.drops_empty && extent.is_empty() => {
                publish::nothing(&names, overwrite)?
            }
            Some(part) => publish::held(part, extent, overwrite)?,
            None => publish::left_behind(&names, extent, overwrite)?,
        }
        self.part = None;
        Ok(())
    }
}

fn not_acquired() -> Error {
    Error::internal("an output file was used before it was acquired")
}
