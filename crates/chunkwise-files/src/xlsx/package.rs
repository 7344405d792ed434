//! The zip archive of a workbook, and the XML parts in it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use chunkwise_core::{Error, Progress, Result};
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use quick_xml::events::{BytesStart, Event};
use rawzip::{CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, RangeReader, ZipArchive};

use crate::failure::cannot;
use crate::input::{Input, InputFile, Passes};
use crate::tree::Limits;
use crate::xml::events::{Events, push_text, value_of};

/// A part of up to this size may be packed at any ratio.
const SMALL_PART_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub xml: Limits,
    pub shared_bytes: usize,
    pub ratio: u64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { xml: Limits::default(), shared_bytes: 64 << 20, ratio: 100 }
    }
}

pub(super) struct Package {
    archive: ZipArchive<FileReader>,
    file: Arc<FileReader>,
    pub bounds: Bounds,
}

impl Package {
    pub fn open(input: &Input, bounds: Bounds) -> Result<Self> {
        check_format(InputFile::open(input, Passes::Several)?.peek(64)?)?;
        let failed = cannot("open the input file", &input.path);
        let file = File::open(&input.path).map_err(&failed)?;
        let same = file.try_clone().map_err(&failed)?;
        let archive = ZipArchive::from_file(same, &mut vec![0; RECOMMENDED_BUFFER_SIZE]);
        Ok(Self { archive: archive.map_err(damaged)?, file: Arc::new(file.into()), bounds })
    }

    pub fn part(&self, name: &str) -> Result<Part> {
        self.find(name)?.ok_or_else(|| {
            Error::config(format!(
                "the file is a zip archive, but no xlsx workbook: it lacks {name}"
            ))
            .with_hint("save it as an Excel workbook (.xlsx)")
        })
    }

    fn find(&self, name: &str) -> Result<Option<Part>> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let mut entries = self.archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            let path = String::from_utf8_lossy(entry.file_path().as_bytes()).replace('\\', "/");
            if !path.eq_ignore_ascii_case(name) {
                continue;
            }
            let found = self.archive.get_entry(entry.wayfinder()).map_err(damaged)?;
            let ((start, end), size) =
                (found.compressed_data_range(), entry.uncompressed_size_hint());
            let (ratio, packed) = (self.bounds.ratio, end.saturating_sub(start));
            if size > packed.saturating_mul(ratio).max(SMALL_PART_BYTES) {
                let message =
                    format!("{name} unpacks to more than {ratio} times its {packed} bytes");
                return Err(Error::config(message).with_hint("raise `max-unpack-ratio`"));
            }
            let packed = RangeReader::new(Arc::clone(&self.file), start..end);
            let bytes: Box<dyn Read + Send> = match entry.compression_method() {
                CompressionMethod::STORE => Box::new(packed),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
                other => return Err(damaged(format_args!("{name} is packed with {other}"))),
            };
            let bytes =
                Unpacked { bytes: CrcReader::new(bytes), crc: entry.crc32(), size, done: 0 };
            let events = Events::new(BufReader::new(bytes), self.bounds.xml);
            return Ok(Some(Part { events, buffer: Vec::new() }));
        }
        Ok(None)
    }
}

fn check_format(start: &[u8]) -> Result<()> {
    let save = "save it as an Excel workbook (.xlsx)";
    let (what, hint) =
        match start.strip_prefix(crate::tree::UTF8_MARK).unwrap_or(start).trim_ascii() {
            [b'P', b'K', 0..=8, ..] => return Ok(()),
            [] => ("empty", "check that it is complete"),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => (
                "an old .xls workbook, or one with a password",
                "save it as an Excel workbook (.xlsx) with no password",
            ),
            [b'<', ..] => ("HTML or XML, whatever its name says", save),
            _ => ("no xlsx workbook, and may be CSV", "read a text file with `type = \"csv\"`"),
        };
    Err(Error::config(format!("the file is {what}")).with_hint(hint))
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::config(format!("the workbook is cut off or damaged: {cause}"))
        .with_hint("get the whole file, or save it again")
}

/// Fails where a part is not what the archive's directory says.
struct Unpacked {
    bytes: CrcReader<Box<dyn Read + Send>>,
    crc: u32,
    size: u64,
    done: u64,
}

impl Read for Unpacked {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(out).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(damaged(error)),
        })?;
        self.done += count as u64;
        let is_at_end = count == 0 || self.done >= self.size;
        if is_at_end && (self.done != self.size || self.bytes.crc().sum() != self.crc) {
            return Err(io::Error::other(damaged("a part has a wrong size or checksum")));
        }
        Ok(count)
    }
}

pub(super) struct Part {
    events: Events<BufReader<Unpacked>>,
    buffer: Vec<u8>,
}

impl Part {
    /// The next element at any depth. All that is read until this is called again counts as one record.
    pub fn next_element(&mut self) -> Result<Option<Tag>> {
        loop {
            self.events.renew_allowance();
            match self.events.next(&mut self.buffer)? {
                Event::Start(tag) => return Ok(Some(Tag(tag.into_owned(), self.events.depth()))),
                Event::Eof => return Ok(None),
                _ => {}
            }
        }
    }

    /// The next child of `parent`.
    pub fn next_child(&mut self, parent: &Tag) -> Result<Option<Tag>> {
        while self.events.depth() >= parent.1 {
            match self.events.next(&mut self.buffer)? {
                Event::Start(tag) if self.events.depth() == parent.1 + 1 => {
                    return Ok(Some(Tag(tag.into_owned(), parent.1 + 1)));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Appends the text of `element`, which has just started.
    pub fn push_text(&mut self, element: &Tag, out: &mut String) -> Result<()> {
        while self.events.depth() >= element.1 {
            let event = self.events.next(&mut self.buffer)?;
            push_text(&event, out).map_err(|error| damaged(error.message()))?;
        }
        Ok(())
    }

    /// A string with all its runs, and without its phonetic ones.
    pub fn string(&mut self, element: &Tag) -> Result<String> {
        let mut text = String::new();
        while let Some(child) = self.next_child(element)? {
            match child.name() {
                "t" => self.push_text(&child, &mut text)?,
                "r" => {
                    while let Some(piece) = self.next_child(&child)? {
                        if piece.name() == "t" {
                            self.push_text(&piece, &mut text)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(unescaped(text))
    }

    pub fn progress(&self) -> Progress {
        let &Unpacked { done, size, .. } = self.events.source().get_ref();
        Progress { done, total: size.max(done) }
    }
}

/// A start tag, and its element's depth.
pub(super) struct Tag(BytesStart<'static>, usize);

impl Tag {
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    /// The attribute of that name, with any prefix.
    pub fn get(&self, name: &str) -> Result<Option<String>> {
        for attribute in self.0.attributes() {
            let attribute = attribute.map_err(damaged)?;
            if attribute.key.local_name().into_inner() == name {
                let value = value_of(&attribute).map_err(|error| damaged(error.message()))?;
                return Ok(Some(value.into()));
            }
        }
        Ok(None)
    }

    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        let number = self.get(name)?.map(|text| text.parse());
        number.transpose().map_err(|_| damaged(format_args!("an attribute `{name}` is no number")))
    }
}

/// A workbook writes `_x000D_` for a character that XML cannot keep.
pub(super) fn unescaped(text: String) -> String {
    if !text.contains("_x") {
        return text;
    }
    let (mut units, mut rest) = (Vec::new(), text.as_str());
    while let Some(c) = rest.chars().next() {
        let escape = rest.strip_prefix("_x").and_then(|code| code.get(..5)?.strip_suffix('_'));
        let unit = escape.and_then(|code| u16::from_str_radix(code, 16).ok());
        match unit {
            Some(unit) => units.push(unit),
            None => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
        }
        rest = &rest[unit.map_or(c.len_utf8(), |_| "_x0000_".len())..];
    }
    String::from_utf16(&units).unwrap_or(text)
}
