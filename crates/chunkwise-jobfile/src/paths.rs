//! One spelling for each path, so that a file identifies one job instance however it is named.

use std::io;
use std::path::{Component, Path, PathBuf};

/// `path` made absolute against the working directory, with no `.` or `..` in it.
///
/// A symbolic link keeps its name, since `latest.csv` may point elsewhere tomorrow. It is resolved
/// only where a `..` follows it, because dropping both would name another file.
pub(crate) fn normalised(path: &Path) -> io::Result<PathBuf> {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                if normal.is_symlink() {
                    normal = normal.canonicalize()?;
                }
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    Ok(normal)
}
