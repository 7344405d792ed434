//! The jobs that are served: the program's own, and the files of a folder as they change.

mod folder;

use std::collections::btree_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use chunkwise_control::json::Cause;
use chunkwise_control::{Definition, Failure, is_xml};
use chunkwise_core::{Error, Registry, Result};
use chunkwise_jobfile::Schedule;

pub(crate) use self::folder::Folder;
use self::folder::candidates_in;
pub use self::folder::job_files_in;
use crate::app::locked;
use crate::refusal::{Answer, Refusal};

/// How soon a broken file is read again, since what mends it may be another file.
const RETRY: Duration = Duration::from_secs(2);
/// A file that has changed this lately may change again without its time showing it.
const FRESH: Duration = Duration::from_secs(1);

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
    /// Its jobs, each with its name if the file still tells that.
    entries: Vec<(Option<String>, Entry)>,
    /// The names under which they were last served.
    names: Vec<String>,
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

    fn complaints(&self) -> Vec<(Option<&str>, &str)> {
        let entries = self.entries.iter();
        entries
            .filter_map(|(name, it)| Some((name.as_deref(), it.broken()?.text.as_str())))
            .collect()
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
        let Some(Ok(files)) = self.folder.path.as_deref().map(candidates_in) else { return };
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
        let (mut files, mut entries) = (BTreeSet::from([path.to_owned()]), Vec::new());
        for (name, file) in self.folder.read(path) {
            entries.push(match file {
                Ok(file) => {
                    files.extend(file.files().iter().cloned());
                    let (name, schedule) = (file.name().to_owned(), file.schedule().cloned());
                    (
                        Some(name),
                        Entry::Sound(Arc::new(Served { definition: file.into(), schedule })),
                    )
                }
                Err(failure) => (name, Broken::entry(path, failure)),
            });
        }
        let stamps: Vec<_> = files.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        let is_fresh = |(changed, ..): Stamp| changed.elapsed().is_ok_and(|age| age < FRESH);
        let expires = match entries.iter().any(|(_, entry)| entry.broken().is_some()) {
            _ if stamps.iter().any(|(_, stamp)| stamp.is_some_and(is_fresh)) => Some(FRESH),
            is_broken => is_broken.then_some(RETRY),
        };
        let names = old.map(|old| old.names.clone()).unwrap_or_default();
        let new =
            Loaded { entries, names, stamps, expires: expires.map(|after| Instant::now() + after) };
        if old.is_none_or(|old| old.stamps != new.stamps || old.complaints() != new.complaints()) {
            for (name, complaint) in new.complaints() {
                let job = name.map(|name| format!("job `{name}` of ")).unwrap_or_default();
                tracing::warn!("{job}{} is not served:\n{complaint}", path.display());
            }
            if new.entries.len() > new.complaints().len() {
                tracing::info!("read {}", path.display());
            }
        }
        new
    }

    /// Of two jobs with one name, the one that had it first keeps it, also while its file is broken.
    fn list(&self, loaded: &mut BTreeMap<PathBuf, Loaded>) -> Listing {
        let imported = imported(loaded);
        let mut claims = Vec::new();
        for (path, Loaded { entries, names: had, .. }) in loaded.iter_mut() {
            let had = std::mem::take(had);
            for (name, entry) in entries.iter() {
                let names = name.clone().map_or_else(|| had.clone(), |name| vec![name]);
                if names.is_empty() {
                    claims.push(((true, false), named_after(path), entry.clone(), path.clone()));
                }
                let is_imported = |name: &String| {
                    imported.get(name).is_some_and(|files| {
                        path.canonicalize().is_ok_and(|path| files.contains(&path))
                    })
                };
                for name in names.into_iter().filter(|name| !is_imported(name)) {
                    claims.push(((false, !had.contains(&name)), name, entry.clone(), path.clone()));
                }
            }
        }
        claims.sort_by_key(|(rank, ..)| *rank);
        let mut listing = self.own.clone();
        for ((is_nameless, _), name, entry, path) in claims {
            if let Slot::Vacant(free) = listing.entry(name.clone()) {
                let file = loaded.get_mut(&path).filter(|_| !is_nameless);
                file.into_iter().for_each(|file| file.names.push(name.clone()));
                free.insert(entry);
                continue;
            }
            let taken =
                Error::config(format!("another job is named `{name}` too")).at(path.display());
            let entry =
                if entry.broken().is_some() { entry } else { Broken::entry(&path, taken.into()) };
            let has_several = loaded.get(&path).is_some_and(|file| file.entries.len() > 1);
            let job = if has_several { format!(": {name}") } else { String::new() };
            listing.insert(format!("{}{job}", path.display()), entry);
        }
        listing
    }
}

/// For each job that is read from XML, the further files that it comes from. If one of those has the
/// job too, it is the same job, perhaps without the beans around it. So only the importing file's
/// is served.
fn imported(loaded: &BTreeMap<PathBuf, Loaded>) -> BTreeMap<String, BTreeSet<PathBuf>> {
    let mut imported = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, file) in loaded.iter().filter(|(path, _)| is_xml(path)) {
        let jobs = file.entries.iter().filter_map(|(_, it)| it.served()?.definition.file.as_ref());
        for job in jobs {
            let own = path.canonicalize().ok();
            let files = job.files().iter().filter_map(|file| file.canonicalize().ok());
            let others = files.filter(|file| Some(file) != own.as_ref());
            imported.entry(job.name().to_owned()).or_default().extend(others);
        }
    }
    imported
}

fn named_after(path: &Path) -> String {
    let named = path.parent().filter(|_| path.ends_with("job.toml")).and_then(Path::file_name);
    named.or(path.file_stem()).unwrap_or_default().to_string_lossy().into_owned()
}
