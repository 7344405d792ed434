//! Outputs that are split or packed.
//!
//! Their bytes first go to one spool, an ordinary part file, as pieces that name their output. The step's
//! last transaction makes the outputs from it, each in one go, so they do not depend on where chunks
//! ended or a run was killed. Publishing only renames them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use chunkwise_core::{Result, SavedState};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::names::{Names, remove};
use super::overwrite::Overwrite;
use super::{Mark, OutputFile, not_acquired, publish, replay};
use crate::failure::cannot;

/// A complete output that waits for its name.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Staged {
    path: PathBuf,
    epoch: u64,
    extent: Extent,
}

/// What an [`OutputFile`] that is a spool needs besides.
#[derive(Default)]
pub(crate) struct Staging {
    pub epoch: u64,
    /// The outputs of an earlier pass of the step that are still as that left them.
    former: BTreeSet<PathBuf>,
}

impl Staging {
    pub fn supersede(&mut self, former: &[Staged]) -> Result<()> {
        for Staged { path, extent, .. } in former {
            self.former.extend(extent.is_all_of(path)?.then(|| path.clone()));
        }
        Ok(())
    }

    /// Fails if the output of this name could not be published.
    pub fn check_free(&self, spool: &OutputFile, name: &str) -> Result<()> {
        let names = self.names(spool, name, self.epoch)?;
        names.check_free(self.overwrite(spool, &names, spool.replay_round.is_some()))
    }

    pub fn append(spool: &mut OutputFile, name: &str, bytes: &[u8]) -> Result<()> {
        spool.append(Self::heading(name, bytes.len() as u64).as_bytes())?;
        spool.append(bytes)
    }

    /// What stands before a piece in a spool.
    pub fn heading(name: &str, length: u64) -> String {
        format!("{length} {name}\n")
    }

    /// Makes the outputs from all that is in `spool`.
    pub fn expand(&self, spool: &mut OutputFile, gzip: bool) -> Result<Vec<Staged>> {
        spool.begun()?.check_intact()?;
        let spool = &*spool;
        let part = spool.part.as_ref().ok_or_else(not_acquired)?;
        let (path, mut made) = (&part.names().part, BTreeSet::new());
        let unreadable = cannot("read the part file", path);
        let mut pieces =
            BufReader::new(File::open(path).map_err(&unreadable)?.take(part.extent().length));
        while let Some((length, name)) = next_piece(&mut pieces).map_err(&unreadable)? {
            let is_new = made.insert(name.clone());
            let output = self.names(spool, &name, self.epoch)?.part;
            if is_new {
                (1..=self.epoch)
                    .try_for_each(|epoch| self.remove_leftovers(spool, &name, epoch))?;
            }
            let file = File::options().append(true).create_new(is_new).open(if gzip {
                unpacked(&output)
            } else {
                output.clone()
            });
            file.and_then(|mut file| io::copy(&mut pieces.by_ref().take(length), &mut file))
                .map_err(cannot("write the part file", &output))?;
        }
        let staged = made.iter().map(|name| {
            let names = self.names(spool, name, self.epoch)?;
            let extent =
                complete(&names.part, gzip).map_err(cannot("write the part file", &names.part))?;
            Ok(Staged { path: names.published, epoch: self.epoch, extent })
        });
        let staged = staged.collect::<Result<_>>()?;
        part.names().sync_folder().map(|()| staged)
    }

    /// Gives the outputs their names, and then removes the spool, whose last mark is `mark`.
    pub fn publish(
        &self,
        spool: &mut OutputFile,
        mark: &SavedState,
        outputs: &[Staged],
    ) -> Result<()> {
        let Mark { path, extent, replay, .. } = mark.restore()?;
        for Staged { path, epoch, extent } in outputs {
            let names = Names::staged(path, *epoch)?;
            publish::left_behind(&names, *extent, self.overwrite(spool, &names, replay))?;
        }
        // If it is gone already, its name may be another run's by now.
        let path = Names::of(&path)?.part;
        if extent.is_all_of(&path)? {
            remove(&path)?;
        }
        spool.part = None;
        Ok(())
    }

    fn remove_leftovers(&self, spool: &OutputFile, name: &str, epoch: u64) -> Result<()> {
        let part = self.names(spool, name, epoch)?.part;
        remove(&unpacked(&part)).and_then(|()| remove(&part))
    }

    /// The outputs lie beside the spool.
    fn names(&self, spool: &OutputFile, name: &str, epoch: u64) -> Result<Names> {
        let path = spool.part.as_ref().ok_or_else(not_acquired)?.names().part.with_file_name(name);
        Names::staged(
            &spool.replay_round.map_or(Ok(path.clone()), |round| replay::numbered(&path, round))?,
            epoch,
        )
    }

    fn overwrite(&self, spool: &OutputFile, names: &Names, is_replay: bool) -> Overwrite {
        if !is_replay && self.former.contains(&names.published) {
            Overwrite::Yes
        } else {
            spool.overwrite(names, is_replay)
        }
    }
}

fn unpacked(part: &Path) -> PathBuf {
    part.with_extension("plain.part")
}

/// The length and the output of the next piece.
fn next_piece(pieces: &mut impl BufRead) -> io::Result<Option<(u64, String)>> {
    let mut line = String::new();
    if pieces.read_line(&mut line)? == 0 {
        return Ok(None);
    }
    let piece = line
        .trim_end_matches('\n')
        .split_once(' ')
        .and_then(|(length, name)| Some((length.parse().ok()?, name.to_owned())));
    piece.map(Some).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

/// Packs the output if it is to be packed, and makes it durable.
fn complete(part: &Path, gzip: bool) -> io::Result<Extent> {
    if gzip {
        let mut packed =
            GzEncoder::new(BufWriter::new(File::create_new(part)?), Compression::default());
        io::copy(&mut BufReader::new(File::open(unpacked(part))?), &mut packed)?;
        packed.finish()?.flush()?;
        fs::remove_file(unpacked(part))?;
    }
    let file = File::open(part)?;
    file.sync_all()?;
    Extent::of(&file)
}
