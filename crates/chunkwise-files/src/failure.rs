//! The operating system's errors, with the file that they are about.

use std::io::{self, ErrorKind};
use std::path::Path;

use chunkwise_core::Error;

/// Makes "PATH: cannot ACTION: CAUSE" of an I/O error.
pub(crate) fn cannot<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |error| {
        let kind = error.kind();
        let error = Error::from(error).about(format_args!("cannot {action}")).at(path.display());
        match kind {
            ErrorKind::PermissionDenied => {
                error.with_hint("check the permissions of the file and of its folder")
            }
            _ => error,
        }
    }
}
