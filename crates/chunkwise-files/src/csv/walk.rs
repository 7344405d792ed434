//! Going through a file's records to cut it. Only those with a quote need to be split.

use std::sync::Arc;

use chunkwise_core::Result;
use memchr::{memchr, memchr_iter, memrchr2};

use super::CsvReader;
use super::lines::{Lines, Unit, Units};
use super::records::Records;
use crate::input::{InputFile, Passes};
use crate::partition::{Divisible, Share, Walk};

impl Divisible for CsvReader {
    fn obstacle(&self) -> Option<&'static str> {
        self.input.obstacle()
    }

    fn walk(&self) -> Result<Box<dyn Walk>> {
        let mut records = Records::open(&self.input, Passes::Several, &self.framing)?;
        if self.names.is_none() {
            self.header_columns(&mut records)?;
        }
        records.lines.begin()?;
        Ok(Box::new(CsvWalk { records, source: self.input.name() }))
    }

    fn take(&mut self, share: &Share) {
        self.input.range = share.range;
    }
}

struct CsvWalk {
    records: Records,
    source: Arc<str>,
}

impl CsvWalk {
    /// Passes the pending lines that end before `until` and before any quote. False if there is none.
    fn pass_plain_lines(&mut self, until: u64) -> bool {
        let (quote, may_be_utf8) = (self.records.dialect().quote, self.records.may_be_utf8);
        let Lines { input, units: Units::Ascii, number, last, .. } = &mut self.records.lines else {
            return false;
        };
        let room = until.saturating_sub(input.offset()).min(input.pending().len() as u64);
        let mut plain = &input.pending()[..room as usize];
        plain = &plain[..quote.and_then(|quote| memchr(quote, plain)).unwrap_or(plain.len())];
        if may_be_utf8 {
            plain = &plain[..plain.iter().take_while(|byte| byte.is_ascii()).count()];
        }
        let Some(end) = memrchr2(b'\n', b'\r', plain) else { return false };
        let lines = &plain[..=end];
        let lone_crs = memchr_iter(b'\r', lines).filter(|at| lines.get(at + 1) != Some(&b'\n'));
        *number += (memchr_iter(b'\n', lines).count() + lone_crs.count()) as u64;
        *last = if lines[end] == b'\r' { Unit::Cr } else { Unit::Lf };
        input.consume(end + 1);
        true
    }

    fn pass_records(&mut self, until: u64) -> Result<bool> {
        if !self.pass_plain_lines(until) {
            match self.records.next() {
                Ok(None) => return Ok(false),
                Err(error) if !error.is("data") => return Err(error),
                Ok(Some(_)) | Err(_) => {}
            }
        }
        Ok(self.records.lines.begin()?.is_some() && !self.records.is_footer(self.line() - 1)?)
    }
}

impl Walk for CsvWalk {
    fn pass(&mut self, until: u64) -> Result<bool> {
        self.pass_records(until).map_err(|error| self.records.blame(error, &self.source))
    }

    fn line(&self) -> u64 {
        self.records.lines.number
    }

    fn file(&mut self) -> &mut InputFile {
        &mut self.records.lines.input
    }
}

/// For formats in which each line is a record.
impl Walk for Lines {
    fn pass(&mut self, _: u64) -> Result<bool> {
        loop {
            let (pending, units) = (self.input.pending(), self.units);
            let end = units.find_line_end(pending);
            self.input.consume(end.unwrap_or(pending.len() - pending.len() % units.width()));
            if let Some(end) = end.and_then(|_| units.first(self.input.pending())) {
                self.consume_end(end);
                return Ok(self.begin()?.is_some());
            }
            if !self.input.fill()? {
                return Ok(false);
            }
        }
    }

    fn line(&self) -> u64 {
        self.number
    }

    fn file(&mut self) -> &mut InputFile {
        &mut self.input
    }
}
