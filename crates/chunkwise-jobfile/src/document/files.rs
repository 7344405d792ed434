//! The files that are read for one job, and the bounds on how far they may expand.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{Error, Result};
use chunkwise_spring::Document;

use super::{Node, Place, Source};
use crate::confinement::PathSetting;
use crate::{Problem, template};

/// How many files may lead from one to the next.
const MAX_CHAIN: usize = 16;
/// What opening a file costs, so that many small ones are bounded too.
const FILE_WEIGHT: usize = 1 << 10;

pub(crate) struct Files {
    max_bytes: u64,
    /// In the order of their bases.
    sources: RefCell<Vec<Arc<Source>>>,
    copied: Cell<u64>,
    /// The XML file that is read, and the job files that were made of it.
    translated: Option<(PathBuf, Vec<Document>)>,
    pub path_settings: RefCell<Vec<PathSetting>>,
}

impl Files {
    pub fn new(max_bytes: u64) -> Self {
        let (sources, copied, path_settings) = Default::default();
        Self { max_bytes, sources, copied, translated: None, path_settings }
    }

    /// Makes `documents` the files that it opens.
    pub fn of_xml(self, path: &Path, documents: Vec<Document>) -> Self {
        Self { translated: Some((path.to_owned(), documents)), ..self }
    }

    pub fn open(&self, name: &Path) -> Result<Arc<Source>, Problem> {
        let mut sources = self.sources.borrow_mut();
        let base = sources.last().map_or(0, |last| last.base + last.text().len() + 1);
        let source = match self.document(name) {
            Some((xml, Document { text, spots, .. })) => {
                let absolute = crate::paths::normalised(xml).unwrap_or_else(|_| xml.to_owned());
                Source::translated(xml, absolute, text, base, spots.clone())
            }
            None => Source::read(name, self.max_bytes, base)?,
        };
        sources.push(source.clone());
        Ok(source)
    }

    fn document(&self, name: &Path) -> Option<(&Path, &Document)> {
        let (xml, documents) = self.translated.as_ref()?;
        Some((xml, documents.iter().find(|document| name == Path::new(&document.file))?))
    }

    /// Opens the file that `node` names, as the next link of `chain`.
    pub fn follow(&self, node: Node<'_>, chain: &Chain) -> Option<(Arc<Source>, Chain)> {
        let (written, place) = (node.accept(template::fixed(node.string()?))?, node.place());
        let folder = place.file().parent().filter(|_| self.translated.is_none());
        let name = folder.unwrap_or(Path::new("")).join(written);
        let shown = match place.is_quotable() {
            true => name.display().to_string(),
            false => "the file of this name".to_owned(),
        };
        // Opening a pipe would wait for its writer.
        if self.document(&name).is_none() && !name.is_file() {
            return node.refuse(Error::config(format!("{shown} is missing, or is not a file")));
        }
        let chain = node.accept(chain.with(&name).map_err(|error| error.about(shown)))?;
        self.spend(node, FILE_WEIGHT)?;
        let source = self
            .open(&name)
            .map_err(|problem| node.reading.problems.borrow_mut().push(problem))
            .ok()?;
        self.spend(node, source.text().len())?;
        Some((source, chain))
    }

    /// Accounts for the `bytes` that `node` brings in from elsewhere.
    pub fn spend(&self, node: Node<'_>, bytes: usize) -> Option<()> {
        let before = self.copied.replace(self.copied.get().saturating_add(bytes as u64));
        if self.copied.get() <= self.max_bytes {
            return Some(());
        }
        if before <= self.max_bytes {
            let limit = self.max_bytes;
            let message = format!("templates, flows and other files add more than {limit} bytes");
            // Also from a draft, since nothing that follows it can be read.
            node.report_unknown(&node.place(), Error::config(message));
        }
        None
    }

    /// The text of each file that was read so far.
    pub fn texts(&self) -> Vec<String> {
        self.sources.borrow().iter().map(|source| source.text().to_owned()).collect()
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.sources.borrow().iter().map(|source| source.absolute().to_owned()).collect()
    }

    pub fn is_spent(&self) -> bool {
        self.copied.get() > self.max_bytes
    }

    /// The place of a span of a [`Tree`](super::Tree).
    pub(super) fn place(&self, span: Range<usize>) -> Option<Place> {
        let sources = self.sources.borrow();
        let source =
            sources[..sources.partition_point(|source| source.base <= span.start)].last()?;
        Some(Place::new(source, Some(span.start - source.base..span.end - source.base)))
    }
}

/// Files of which each names the next.
#[derive(Clone, Default)]
pub(crate) struct Chain(Vec<PathBuf>);

impl Chain {
    pub fn starting_at(path: &Path) -> Self {
        Self(vec![identity(path)])
    }

    /// The file that the user has named.
    pub fn first(&self) -> &Path {
        self.0.first().map_or(Path::new(""), PathBuf::as_path)
    }

    pub fn has_parent(&self) -> bool {
        self.0.len() > 1
    }

    fn with(&self, path: &Path) -> Result<Self> {
        let path = identity(path);
        if self.0.contains(&path) {
            return Err(Error::config("it leads back here, so the files form a cycle"));
        }
        if self.0.len() == MAX_CHAIN {
            return Err(Error::config(format!(
                "at most {MAX_CHAIN} files can lead to one another"
            )));
        }
        Ok(Self([&self.0[..], &[path]].concat()))
    }
}

/// A job that comes through a pipe has no canonical path.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
