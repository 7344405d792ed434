//! The start and the end of a sample, and their encoding.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use chunkwise::files::Encoding;
use chunkwise::{Error, Result};
use flate2::bufread::MultiGzDecoder;

use super::{Guess, excerpt};

pub const HEAD_BYTES: usize = 1 << 20;
const TAIL_BYTES: u64 = 64 << 10;

pub struct Sample {
    pub head: Vec<u8>,
    pub is_gzip: bool,
    /// Whether `head` is all of it.
    pub is_whole: bool,
    /// The end of a longer file, unless that is packed.
    tail: Option<Vec<u8>>,
}

/// Lines end in LF. The last of `head` may be cut.
pub struct Text {
    pub head: String,
    pub tail: Option<String>,
}

impl Sample {
    pub fn read(path: &Path) -> Result<Self> {
        let metadata =
            path.metadata().map_err(|error| Error::from(error).about("cannot read the sample"))?;
        if !metadata.is_file() {
            return Err(Error::config("the sample is not a regular file"));
        }
        let (file, mut head) = (File::open(path)?, Vec::new());
        let mut raw = BufReader::new(&file);
        let is_gzip = raw.fill_buf()?.starts_with(b"\x1f\x8b");
        let bytes: Box<dyn Read> =
            if is_gzip { Box::new(MultiGzDecoder::new(raw)) } else { Box::new(raw) };
        bytes
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut head)
            .map_err(|error| Error::from(error).about("cannot read the sample"))?;
        let (is_whole, mut tail) = (head.len() < HEAD_BYTES, None);
        if !is_whole && !is_gzip {
            // An even offset splits no unit of UTF-16.
            let start = metadata.len().saturating_sub(TAIL_BYTES) & !1;
            file.read_exact_at(tail.insert(vec![0; (metadata.len() - start) as usize]), start)?;
        }
        Ok(Self { head, is_gzip, is_whole, tail })
    }

    /// Its text, whose encoding it adds to `guess`.
    pub fn text(&self, guess: &mut Guess) -> Result<Text> {
        let (name, is_marked) = match self.head[..] {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                return Err(Error::config("the sample is in UTF-32").with_hint("save it as UTF-8"));
            }
            [0xFF, 0xFE, ..] => ("utf-16le", true),
            [0xFE, 0xFF, ..] => ("utf-16be", true),
            [0xEF, 0xBB, 0xBF, ..] => ("utf-8", true),
            _ => (self.unmarked_encoding(), false),
        };
        let encoding: Encoding = name.parse()?;
        let is_ebcdic = encoding.lossy(b"\x15") == "\u{85}";
        let lines = |bytes| {
            let text = encoding.lossy(bytes).replace("\r\n", "\n");
            text.replace(|c| c == '\r' || (is_ebcdic && c == '\u{85}'), "\n")
        };
        let head = lines(&self.head).trim_start_matches('\u{feff}').to_owned();
        if head.chars().filter(|c| c.is_control() && !c.is_whitespace()).count()
            > 1 + head.len() / 20
        {
            return Err(Error::config("the sample is not text")
                .with_hint("check that this is the right file"));
        }
        if !is_marked && encoding != Encoding::UTF_8 {
            let name = encoding.name().to_lowercase();
            let word = head
                .split(|c: char| c.is_ascii() && !c.is_alphanumeric())
                .find(|word| !word.is_ascii());
            let proof =
                word.map(|word| format!(": is {} spelt right?", excerpt(word))).unwrap_or_default();
            guess.doubts.push(format!("the encoding {name} is a guess{proof}"));
            guess.set("encoding", name, "");
        }
        let tail = self
            .tail
            .as_deref()
            .map(lines)
            .and_then(|tail| Some(tail.split_once('\n')?.1.to_owned()));
        Ok(Text { head, tail })
    }

    fn unmarked_encoding(&self) -> &'static str {
        let share = |first, step, is: fn(&u8) -> bool| {
            100 * self.head.iter().skip(first).step_by(step).filter(|byte| is(byte)).count() * step
                / self.head.len().max(1)
        };
        let [even_zeros, odd_zeros] = [0, 1].map(|first| share(first, 2, |byte| *byte == 0));
        if even_zeros.max(odd_zeros) > 20 {
            return if even_zeros > odd_zeros { "utf-16be" } else { "utf-16le" };
        }
        // ASCII's digits, comma, space and LF are control codes there, which text does not have.
        if share(0, 1, |byte| *byte >= 0x80) > 30
            && self.head.iter().all(|byte| *byte >= 0x40 || b"\x05\r\x15\x25".contains(byte))
            && self.head.iter().any(|byte| b"\x15\x25".contains(byte))
        {
            return "cp037";
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&self.head, self.is_whole);
        // The end of a file may have its only accents.
        if let Some(tail) = self.tail.as_ref().filter(|_| self.head.is_ascii()) {
            detector.feed(
                &tail[tail.iter().position(u8::is_ascii_control).unwrap_or(tail.len())..],
                true,
            );
        }
        detector.guess(None, Utf8Detection::Allow).name()
    }
}
