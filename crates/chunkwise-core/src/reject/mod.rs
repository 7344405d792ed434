//! Skipped records: what is kept of them, and how they are hidden, exported and fed back.

mod cause;
mod failed;
mod fingerprint;
mod masking;
mod pairing;
mod replaying;

use std::fmt;
use std::io::{self, Write};
use std::str::FromStr;

pub use self::cause::RejectGroup;
pub use self::failed::FailedRecord;
pub(crate) use self::masking::Masking;
pub use self::masking::{MASK, Masker};
pub(crate) use self::replaying::Replaying;
use crate::protocol::DedupKey;
use crate::{Error, Result};

/// Where in a step a record failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// In the reader.
    Read,
    /// In a processor.
    Process,
    /// In the writer.
    Write,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Read => "read",
            Self::Process => "process",
            Self::Write => "write",
        })
    }
}

impl FromStr for Phase {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut phases = [Self::Read, Self::Process, Self::Write].into_iter();
        phases
            .find(|phase| phase.to_string() == name)
            .ok_or_else(|| Error::config(format!("`{name}` is not a phase")))
    }
}

/// A skipped record. It is stored by the transaction that commits the rest of its chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reject {
    /// Its place among the rejects of its step and instance, counted from 1 in input order.
    pub number: u64,
    /// Where it last failed.
    pub phase: Phase,
    /// The class of that error.
    pub class: String,
    /// Its cause.
    pub message: String,
    /// The name of the input, if the reader gave one.
    pub source: Option<String>,
    /// The line on which the record starts, counted from 1.
    pub line: Option<u64>,
    /// What stands before the records in the input, such as a header line with its end.
    pub heading: Vec<u8>,
    /// The name of the encoding of its texts, and a line end in it, unless that is UTF-8.
    pub encoding: Option<(String, Vec<u8>)>,
    /// The record as it stood in the input, with masked columns hidden.
    pub raw: Option<Vec<u8>>,
    /// The record as the last replay got it, hidden likewise.
    pub mended: Option<Vec<u8>>,
    /// Whether its step masked any column, so that its texts may lack values.
    pub masked: bool,
    /// The number of the last replay that tried it, or 0.
    pub round: u64,
    /// Whether a replay has written or filtered it.
    pub resolved: bool,
    /// The dedup keys that it has recorded, as it was read and in replays.
    pub keys: Vec<DedupKey>,
}

impl Reject {
    /// A reject that no replay has tried, and whose input is not known.
    pub fn new(number: u64, phase: Phase, error: &Error) -> Self {
        Self {
            number,
            phase,
            class: error.class().to_owned(),
            // PostgreSQL stores no NUL, and a message may quote one.
            message: error.cause().replace('\0', "\\0"),
            source: None,
            line: None,
            heading: Vec::new(),
            encoding: None,
            raw: None,
            mended: None,
            masked: false,
            round: 0,
            resolved: false,
            keys: Vec::new(),
        }
    }

    /// The latest text of the record.
    pub fn text(&self) -> Option<&[u8]> {
        self.mended.as_deref().or(self.raw.as_deref())
    }

    /// Takes over what a replay made of the record, which `replayed` holds under the same number.
    pub fn update(&mut self, replayed: &Reject) {
        (self.mended, self.round, self.resolved) =
            (replayed.mended.clone(), replayed.round, replayed.resolved);
        self.keys.clone_from(&replayed.keys);
        if !replayed.resolved {
            (self.phase, self.class, self.message) =
                (replayed.phase, replayed.class.clone(), replayed.message.clone());
        }
    }
}

/// Writes rejects as a file in their input's own format, which a replay reads.
pub struct RejectExport<W> {
    out: W,
    /// The first reject, whose input the others' must be like.
    first: Option<Reject>,
}

crate::opaque_debug!(RejectExport<W>);

impl<W: Write> RejectExport<W> {
    /// An export to `out`.
    pub fn new(out: W) -> Self {
        Self { out, first: None }
    }

    /// Adds the latest text of `reject`.
    pub fn add(&mut self, reject: &Reject) -> Result<()> {
        let about = |why: &str| Error::config(format!("reject {} {why}", reject.number));
        let text = reject.text().ok_or_else(|| about("has no text, since its reader gave none"))?;
        match &self.first {
            None => self.out.write_all(&self.first.insert(reject.clone()).heading)?,
            Some(first) if first.heading != reject.heading || first.encoding != reject.encoding => {
                return Err(about(
                    "comes from an input with another header or encoding than the ones before it",
                ));
            }
            Some(_) => {}
        }
        self.out.write_all(text)?;
        Ok(self.out.write_all(match &reject.encoding {
            Some((_, line_end)) => line_end,
            None if reject.heading.ends_with(b"\r\n") => b"\r\n",
            None => b"\n",
        })?)
    }

    /// Flushes the output.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Each reject that `page` has behind number `after`. `page` gives at most so many behind a number.
pub(crate) fn paged(
    mut after: u64,
    mut page: impl FnMut(u64, usize) -> Result<Vec<Reject>>,
) -> impl Iterator<Item = Result<Vec<Reject>>> {
    const PAGE: usize = 500;
    let mut ended = false;
    std::iter::from_fn(move || {
        let rejects = (!ended).then(|| page(after, PAGE))?;
        let last = rejects
            .as_ref()
            .ok()
            .filter(|rejects| rejects.len() == PAGE)
            .and_then(|full| full.last());
        (after, ended) = last.map_or((after, true), |last| (last.number, false));
        Some(rejects)
    })
}
