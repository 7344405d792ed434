//! The name of a replay's output, which is never that of the original.

use std::path::{Path, PathBuf};

use chunkwise_core::{Error, Result, Scope};

use super::names::{Names, plain_file};

/// Which replay of its step and instance `scope` belongs to, counted from 1.
pub(super) fn round(scope: &Scope) -> Result<Option<i64>> {
    scope.is_replay().then(|| scope.param("replay.round")).transpose()
}

/// The first free names from the replay's `round` on: other instances may write to the same path.
///
/// An empty part file takes no name, as a kill before this replay's first commit leaves one.
pub(super) fn free_names(original: &Path, round: i64) -> Result<Names> {
    let mut number = round;
    loop {
        let names = Names::of(&numbered(original, number)?)?;
        if plain_file(&names.published)?.is_none()
            && plain_file(&names.part)?.is_none_or(|part| part.len() == 0)
        {
            return Ok(names);
        }
        number += 1;
    }
}

pub(super) fn numbered(original: &Path, number: i64) -> Result<PathBuf> {
    let stem = original.file_stem().ok_or_else(|| {
        Error::config("the output path names no file")
            .at(original.display())
            .with_hint("give the path of a plain file")
    })?;
    let path = original.with_file_name(stem).with_added_extension(format!("replay-{number}"));
    Ok(path.with_added_extension(original.extension().unwrap_or_default()))
}
