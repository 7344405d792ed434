//! The text of a job file, and places in it.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use chunkwise_core::Error;
use chunkwise_spring::{Resources, Spot};

use super::confidential::Section;
use crate::{Problem, paths};

/// A job file's text, with no byte-order mark and with LF line ends.
pub(crate) struct Source {
    /// As the user wrote it, for messages.
    name: PathBuf,
    absolute: PathBuf,
    text: String,
    /// Where each line starts.
    lines: Vec<(usize, Section)>,
    /// What is added to its spans in a tree, to tell them from those of other files.
    pub(super) base: usize,
    /// If it was translated from XML, what each line was made from.
    origins: Vec<Spot>,
    /// If it has `[spring]`: the working directory, and its classpath.
    spring: OnceLock<(PathBuf, Resources)>,
}

impl Source {
    pub(super) fn read(name: &Path, max_bytes: u64, base: usize) -> Result<Arc<Self>, Problem> {
        let refuse = |text: &str, span, error| {
            Problem::new(&Place::new(&Self::new(name, PathBuf::new(), text, base), span), error)
        };
        let (bytes, absolute) = read_at_most(name, max_bytes.saturating_add(1))
            .and_then(|bytes| Ok((bytes, paths::normalised(name)?)))
            .map_err(|error| {
                refuse("", None, Error::from(error).about("cannot read the job file"))
            })?;
        if bytes.len() as u64 > max_bytes {
            let error = Error::config(format!("the job file is larger than {max_bytes} bytes"));
            return Err(refuse("", None, error.with_hint("is this the data instead of the job?")));
        }
        if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, _, ..] | [_, 0, ..] = bytes[..] {
            let error = Error::config("the job file is not UTF-8, and seems to be UTF-16");
            return Err(refuse("\n", Some(0..0), error.with_hint("save it as UTF-8")));
        }
        match std::str::from_utf8(&bytes) {
            Ok(text) => {
                let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
                Ok(Self::new(name, absolute, &text, base))
            }
            Err(error) => {
                // Only the line ends are kept, which is enough to name the line.
                let line = bytes[..error.valid_up_to()].iter().filter(|b| **b == b'\n').count();
                let error =
                    Error::config("the job file is not UTF-8").with_hint("save it as UTF-8");
                Err(refuse(&"\n".repeat(line + 1), Some(line..line), error))
            }
        }
    }

    fn new(name: &Path, absolute: PathBuf, text: &str, base: usize) -> Arc<Self> {
        Self::translated(name, absolute, text, base, Vec::new())
    }

    pub(super) fn translated(
        name: &Path,
        absolute: PathBuf,
        text: &str,
        base: usize,
        origins: Vec<Spot>,
    ) -> Arc<Self> {
        let (mut lines, mut start, mut section) = (Vec::new(), 0, Section::Top);
        for line in text.split_inclusive('\n') {
            section = section.followed_by(line);
            lines.push((start, section));
            start += line.len();
        }
        let (name, text, spring) = (name.to_owned(), text.to_owned(), OnceLock::new());
        Arc::new(Self { name, absolute, text, lines, base, origins, spring })
    }

    /// Has the paths in it read as Spring's names for resources.
    pub fn follow_spring(&self, working_directory: PathBuf, resources: Resources) {
        self.spring.get_or_init(|| (working_directory, resources));
    }

    pub fn is_spring(&self) -> bool {
        self.spring.get().is_some()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn absolute(&self) -> &Path {
        &self.absolute
    }
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A span of a job file, or the file as a whole. Displays as `job.toml:12`.
#[derive(Clone)]
pub(crate) struct Place {
    source: Arc<Source>,
    span: Option<Range<usize>>,
}

impl Place {
    pub fn new(source: &Arc<Source>, span: Option<Range<usize>>) -> Self {
        Self { source: source.clone(), span }
    }

    /// A line of an XML file.
    pub fn of_xml(spot: &Spot) -> Self {
        Self::new(
            &Source::translated(&spot.file, PathBuf::new(), "\n", 0, vec![spot.clone()]),
            Some(0..0),
        )
    }

    fn origin(&self) -> Option<&Spot> {
        self.source.origins.get(self.own_line()? - 1)
    }

    pub fn file(&self) -> &Path {
        self.origin().map_or(&self.source.name, |origin| &origin.file)
    }

    /// The file that `path` names here.
    pub fn resolve(&self, path: &str) -> PathBuf {
        crate::scratch::path(match self.source.spring.get() {
            Some((folder, resources)) => folder.join(resources.resolve(path)),
            None => self.folder().join(path),
        })
    }

    /// What a relative path that is written here is relative to.
    pub fn folder(&self) -> &Path {
        let Source { absolute, spring, .. } = &*self.source;
        spring.get().map_or(absolute.parent().unwrap_or(absolute), |(folder, _)| folder)
    }

    /// Orders the places of all files, those of the job file itself first.
    pub fn offset(&self) -> (usize, Option<Spot>, Option<usize>) {
        self.origin().map_or((self.source.base, None, self.start()), |origin| {
            (0, Some(origin.clone()), None)
        })
    }

    /// The same for one place, however often its file was read.
    pub fn identity(&self) -> (PathBuf, Option<usize>) {
        self.origin().map_or((self.source.absolute.clone(), self.start()), |origin| {
            (origin.file.to_path_buf(), origin.line)
        })
    }

    fn start(&self) -> Option<usize> {
        self.span.as_ref().map(|span| span.start)
    }

    /// What is written here.
    pub(super) fn text(&self) -> &str {
        self.span.clone().and_then(|span| self.source.text.get(span)).unwrap_or_default()
    }

    pub fn line(&self) -> Option<usize> {
        self.origin().map_or(self.own_line(), |origin| origin.line)
    }

    fn own_line(&self) -> Option<usize> {
        let offset = self.start()?;
        Some(self.source.lines.partition_point(|(start, _)| *start <= offset).max(1))
    }

    /// The first line of the span and the span within it, unless that line may hold a secret.
    pub fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        self.harmless_line().filter(|_| self.origin().is_none())
    }

    fn harmless_line(&self) -> Option<(&str, Range<usize>)> {
        let Source { text, lines, .. } = &*self.source;
        let (span, line) = (self.span.as_ref()?, self.own_line()?);
        let &(start, section) = lines.get(line - 1)?;
        let end = lines.get(line).map_or(text.len(), |(next, _)| *next);
        let text = text[start..end].trim_end_matches('\n');
        let within = |offset: usize| text.floor_char_boundary(offset.saturating_sub(start));
        (!text.is_empty() && section.may_quote(text))
            .then(|| (text, within(span.start)..within(span.end)))
    }

    /// Whether a message may quote the value that is written here.
    pub fn is_quotable(&self) -> bool {
        self.harmless_line().is_some()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file().display().fmt(f)?;
        self.line().map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
