//! Runs a job on copies. While [`VARIABLE`] names a folder, that folder stands for `/`.
//!
//! Every path of a job file comes by here, so also one that is known only late cannot lead to a real file.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use chunkwise_core::{Error, Result};

use crate::footprint::leads_out;
use crate::paths::normalised;

/// The environment variable that names the folder.
pub const VARIABLE: &str = "CHUNKWISE_SCRATCH";

const SYSTEM: [&str; 12] = [
    "/bin",
    "/dev",
    "/lib",
    "/lib64",
    "/proc",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/libexec",
    "/usr/local/bin",
    "/usr/sbin",
];

static ROOT: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(VARIABLE).filter(|root| !root.is_empty()).map(PathBuf::from));

/// What stands for `path` in the folder `root`. A path that is there already stays.
pub fn within(root: &Path, path: &Path) -> PathBuf {
    let normal = normalised(path).unwrap_or_else(|_| path.to_owned());
    let parts = normal.strip_prefix(root).unwrap_or(&normal).components();
    let mut copy = root.to_owned();
    copy.extend(parts.filter(|part| matches!(part, Component::Normal(_))));
    // A `file` tasklet creates a folder that ends so.
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        copy.push("");
    }
    copy
}

/// Whether `path` is one of the system's programs or devices, of which a copy would not work.
pub fn is_of_the_system(path: &Path) -> bool {
    let is_memory_disk = path.starts_with("/dev/shm");
    !is_memory_disk && SYSTEM.iter().any(|folder| path.starts_with(folder))
}

pub(crate) fn is_in_use() -> bool {
    ROOT.is_some()
}

pub(crate) fn path(path: PathBuf) -> PathBuf {
    match &*ROOT {
        Some(root) => within(root, &path),
        None => path,
    }
}

/// For text that a command or a program's own component may take for a path.
pub(crate) fn word(text: String) -> String {
    match is_in_use() && is_absolute_path(&text) {
        true => path(text.into()).display().to_string(),
        false => text,
    }
}

/// Refuses a command's word, of which a part was not known before the run, if that leads to a real file.
pub(crate) fn confine_late(text: &str) -> Result<()> {
    let Some(root) = ROOT.as_ref().filter(|_| !is_absolute_path(text)) else { return Ok(()) };
    if !leads_out(&text.replace(&*root.to_string_lossy(), "copy")) {
        return Ok(());
    }
    Err(Error::config("a value that is bound late puts an absolute path or a URL into this text, and no copy stands for that")
        .with_hint("give the command a path as an argument of its own"))
}

/// Whether `text` leads into a folder that is there, as a pattern such as `/^total/` does not.
pub(crate) fn is_absolute_path(text: &str) -> bool {
    let path = Path::new(text);
    let top: PathBuf = path.components().take(2).collect();
    path.is_absolute() && top != Path::new("/") && top.exists() && !is_of_the_system(path)
}
