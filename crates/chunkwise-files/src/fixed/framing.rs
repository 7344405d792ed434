//! What a job says about a fixed-width file as a whole.

use chunkwise_core::Error;

use crate::Encoding;

/// What sets a record apart from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// LF, CR LF or CR, or in EBCDIC also NL.
    Lines,
    /// Nothing but its length. One line end may follow the last record.
    None,
    /// One of these two, all through a file. It is written as lines.
    LinesOrNone,
    /// IBM's record descriptor word: two bytes of length, which counts the word too, and two of zeros.
    Rdw,
    /// As [`Rdw`](Self::Rdw), with a length that counts only the record.
    RdwExclusive,
}

/// A fixed-width file's encoding, and how it is cut into records.
///
/// ```
/// # use chunkwise_files::Framing;
/// let extract = Framing::default().encoding("cp037".parse()?).record_length(350);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Framing {
    pub(crate) encoding: Encoding,
    pub(crate) boundary: Option<Boundary>,
    pub(crate) record_length: Option<usize>,
    pub(crate) pad_short_lines: bool,
    pub(crate) skip_lines: u64,
    pub(crate) max_record_bytes: usize,
    pub(crate) max_columns: usize,
}

impl Default for Framing {
    fn default() -> Self {
        let (encoding, boundary, record_length, pad_short_lines, skip_lines) = Default::default();
        Self {
            encoding,
            boundary,
            record_length,
            pad_short_lines,
            skip_lines,
            max_record_bytes: 16 << 20,
            max_columns: 10_000,
        }
    }
}

impl Framing {
    /// UTF-8 unless it is set. It cannot be UTF-16.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Unless this is set, a file in EBCDIC or with binary fields has [none](Boundary::None). Any other has
    /// lines, which are [optional](Boundary::LinesOrNone) if it has a [length](Self::record_length).
    pub fn boundary(self, boundary: Boundary) -> Self {
        Self { boundary: Some(boundary), ..self }
    }

    /// The bytes of each record, without its boundary. Unless this is set, it ends with its last field.
    pub fn record_length(self, bytes: usize) -> Self {
        Self { record_length: Some(bytes), ..self }
    }

    /// Whether a short line is read as if spaces filled it up. It must not end in the middle of a number.
    pub fn pad_short_lines(self, pad_short_lines: bool) -> Self {
        Self { pad_short_lines, ..self }
    }

    /// How many lines, blank ones too, or records a reader passes over at the start.
    pub fn skip_lines(self, skip_lines: u64) -> Self {
        Self { skip_lines, ..self }
    }

    /// The size of the longest record. 16 MiB unless it is set.
    pub fn max_record_bytes(self, max_record_bytes: usize) -> Self {
        Self { max_record_bytes, ..self }
    }

    /// The most fields that a record may have. 10,000 unless it is set.
    pub fn max_columns(self, max_columns: usize) -> Self {
        Self { max_columns, ..self }
    }

    pub(super) fn boundary_for(&self, is_binary: bool) -> Boundary {
        self.boundary.unwrap_or(match self.record_length {
            _ if is_binary => Boundary::None,
            Some(_) => Boundary::LinesOrNone,
            None => Boundary::Lines,
        })
    }

    pub(super) fn too_long(&self) -> Error {
        Error::config(format!(
            "the record is longer than the limit of {} bytes",
            self.max_record_bytes
        ))
    }
}
