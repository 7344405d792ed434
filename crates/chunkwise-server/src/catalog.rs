//! The jobs that are served: the program's own, and the files of a folder as they change.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use chunkwise_control::json::Cause;
use chunkwise_control::{Definition, Failure};
use chunkwise_core::{Error, Registry, Result};
use chunkwise_jobfile::{Components, JobFile, Schedule};

use crate::app::locked;
use crate::refusal::{Answer, Refusal};

/// How soon a broken file is read again, since what mends it may be another file.
const RETRY: Duration = Duration::from_secs(2);
/// A file that has changed this lately may change again without its time showing it.
const FRESH: Duration = Duration::from_secs(1);

/// The `*.toml` files in `folder`, and the `job.toml` of each folder in it, in name order. Hidden
/// names are passed over.
pub fn job_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |error| Error::from(error).at(folder.display());
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let path = if entry.path().is_dir() { entry.path().join("job.toml") } else { entry.path() };
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden
            && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
            && path.is_file()
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

type Accept = Box<dyn Fn(&JobFile) -> Result<()> + Send + Sync>;

pub(crate) struct Folder {
    pub path: Option<PathBuf>,
    pub components: Components,
    pub max_bytes: u64,
    pub accept: Accept,
}

impl Default for Folder {
    fn default() -> Self {
        Self {
            path: None,
            components: Components::new(),
            max_bytes: 8 << 20,
            accept: Box::new(|_| Ok(())),
        }
    }
}

pub(crate) struct Served {
    pub definition: Definition,
    pub schedule: Option<Schedule>,
}

impl Served {
    pub fn name(&self) -> &str {
        self.definition.job.name()
    }

    pub fn description(&self) -> Option<&str> {
        self.definition.file.as_ref()?.description()
    }

    pub fn file(&self) -> Option<&Path> {
        self.definition.file.as_ref()?.files().first().map(PathBuf::as_path)
    }
}

pub(crate) struct Broken {
    pub file: PathBuf,
    pub causes: Vec<Cause>,
    /// The causes with their source lines.
    pub text: String,
}

impl Broken {
    fn entry(file: &Path, failure: Failure) -> Entry {
        let causes = failure.causes();
        let error = failure.into_error();
        let hint = error.hint().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
        Entry::Broken(Arc::new(Self {
            file: file.to_owned(),
            causes,
            text: format!("{error}{hint}"),
        }))
    }
}

#[derive(Clone)]
pub(crate) enum Entry {
    Sound(Arc<Served>),
    Broken(Arc<Broken>),
}

impl Entry {
    pub fn served(&self) -> Option<&Arc<Served>> {
        if let Self::Sound(served) = self { Some(served) } else { None }
    }

    pub fn broken(&self) -> Option<&Broken> {
        if let Self::Broken(broken) = self { Some(broken) } else { None }
    }
}

/// By the job's name. A broken file has the name that it last had, or else one after the file.
pub(crate) type Listing = BTreeMap<String, Entry>;

pub(crate) struct Catalog {
    own: Listing,
    folder: Folder,
    loaded: Mutex<BTreeMap<PathBuf, Loaded>>,
    listing: Mutex<Arc<Listing>>,
}

struct Loaded {
    /// `None` for an abstract file.
    entry: Option<Entry>,
    /// The name under which it was last served.
    name: Option<String>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    expires: Option<Instant>,
}

type Stamp = (SystemTime, u64, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len(), metadata.ino()))
}

impl Loaded {
    fn is_current(&self) -> bool {
        self.expires.is_none_or(|expires| Instant::now() < expires)
            && self.stamps.iter().all(|(path, known)| stamp(path) == *known)
    }

    fn complaint(&self) -> Option<&str> {
        Some(&self.entry.as_ref()?.broken()?.text)
    }
}

impl Catalog {
    pub fn new(
        jobs: &Registry,
        mut schedules: BTreeMap<String, Schedule>,
        folder: Folder,
    ) -> Result<Self> {
        let mut own = Listing::new();
        for job in jobs.jobs() {
            let schedule = schedules.remove(job.name());
            if let Some(schedule) = &schedule {
                let mut identifying = job.parameters().iter().filter(|spec| spec.identifying);
                let ty =
                    identifying.find(|spec| spec.name == schedule.parameter).map(|spec| spec.ty);
                schedule
                    .check(ty)
                    .map_err(|error| error.about(format_args!("job `{}`", job.name())))?;
            }
            let served = Served { definition: job.clone().into(), schedule };
            own.insert(job.name().to_owned(), Entry::Sound(Arc::new(served)));
        }
        if let Some(name) = schedules.keys().next() {
            return Err(Error::config(format!(
                "there is a schedule for `{name}`, but no such job"
            )));
        }
        let catalog = Self {
            listing: Mutex::new(Arc::new(own.clone())),
            own,
            folder,
            loaded: Mutex::default(),
        };
        catalog.refresh();
        Ok(catalog)
    }

    pub fn listing(&self) -> Arc<Listing> {
        Arc::clone(&locked(&self.listing))
    }

    /// The job as its file has it now.
    pub fn current(&self, name: &str) -> Answer<Arc<Served>> {
        self.refresh();
        match self.listing().get(name) {
            Some(Entry::Sound(served)) => Ok(Arc::clone(served)),
            Some(Entry::Broken(broken)) => Err(Refusal::broken(broken)),
            None => Err(Refusal::not_found(format!("this server has no job `{name}`"))),
        }
    }

    /// Reads the files that are new or have changed. A folder that cannot be listed changes nothing.
    pub fn refresh(&self) {
        let mut loaded = locked(&self.loaded);
        let Some(Ok(files)) = self.folder.path.as_deref().map(job_files_in) else { return };
        let count = loaded.len();
        loaded.retain(|path, _| files.binary_search(path).is_ok());
        let mut has_changed = loaded.len() < count;
        for path in files {
            if !loaded.get(&path).is_some_and(Loaded::is_current) {
                let new = self.load(&path, loaded.get(&path));
                loaded.insert(path, new);
                has_changed = true;
            }
        }
        if has_changed {
            *locked(&self.listing) = Arc::new(self.list(&mut loaded));
        }
    }

    fn load(&self, path: &Path, old: Option<&Loaded>) -> Loaded {
        let Folder { components, max_bytes, accept, .. } = &self.folder;
        let file = JobFile::load_with(path, *max_bytes, components).map_err(Failure::from);
        let file = file.and_then(|file| Ok(accept(&file).map(|()| file)?));
        let files =
            file.as_ref().map_or_else(|_| vec![path.to_owned()], |file| file.files().to_vec());
        let stamps: Vec<_> = files.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        let entry = match file {
            Ok(file) => {
                let schedule = file.schedule().cloned();
                Some(Entry::Sound(Arc::new(Served { definition: file.into(), schedule })))
            }
            Err(_) if JobFile::is_abstract(path, *max_bytes) => None,
            Err(failure) => Some(Broken::entry(path, failure)),
        };
        let is_fresh = |(changed, ..): Stamp| changed.elapsed().is_ok_and(|age| age < FRESH);
        let expires = match &entry {
            _ if stamps.iter().any(|(_, stamp)| stamp.is_some_and(is_fresh)) => Some(FRESH),
            Some(Entry::Broken(_)) => Some(RETRY),
            _ => None,
        };
        let (name, expires) =
            (old.and_then(|old| old.name.clone()), expires.map(|after| Instant::now() + after));
        let new = Loaded { entry, name, stamps, expires };
        if old.is_none_or(|old| old.stamps != new.stamps || old.complaint() != new.complaint()) {
            match new.complaint() {
                Some(complaint) => tracing::warn!("{} is not served:\n{complaint}", path.display()),
                None => tracing::info!("read {}", path.display()),
            }
        }
        new
    }

    /// Of two files with one name, the one that had it first keeps it, also while it is broken.
    fn list(&self, loaded: &mut BTreeMap<PathBuf, Loaded>) -> Listing {
        let mut claims = Vec::new();
        for (path, loaded) in loaded.iter_mut() {
            let Some(entry) = loaded.entry.clone() else { continue };
            let name =
                entry.served().map(|served| served.name().to_owned()).or(loaded.name.clone());
            let rank = (name.is_none(), name != loaded.name);
            claims.push((rank, name.unwrap_or_else(|| named_after(path)), entry, path, loaded));
        }
        claims.sort_by_key(|(rank, ..)| *rank);
        let mut listing = self.own.clone();
        for ((is_nameless, _), name, entry, path, loaded) in claims {
            loaded.name = None;
            if let Slot::Vacant(free) = listing.entry(name.clone()) {
                loaded.name = (!is_nameless).then_some(name);
                free.insert(entry);
                continue;
            }
            let taken =
                Error::config(format!("another job is named `{name}` too")).at(path.display());
            let entry =
                if entry.broken().is_some() { entry } else { Broken::entry(path, taken.into()) };
            listing.insert(path.display().to_string(), entry);
        }
        listing
    }
}

fn named_after(path: &Path) -> String {
    let named = path.parent().filter(|_| path.ends_with("job.toml")).and_then(Path::file_name);
    named.or(path.file_stem()).unwrap_or_default().to_string_lossy().into_owned()
}
