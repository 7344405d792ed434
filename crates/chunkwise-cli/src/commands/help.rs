//! `chunkwise completions` and `chunkwise man`, which are made from the same grammar as `--help`.

use std::path::{Path, PathBuf};

use chunkwise::Error;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::args::{Args, Global};
use crate::outcome::{Outcome, Status};
use crate::report;

pub fn completions(global: &Global, shell: Shell) -> Outcome {
    // A program with its own `main` has a name of its own.
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let name = program.file_name().and_then(|name| name.to_str()).unwrap_or("chunkwise");
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), name, &mut script);
    let script = String::from_utf8_lossy(&script);
    report::print(match global.json {
        true => json!({ "script": script }).to_string(),
        false => script.trim_end().to_owned(),
    })?;
    Ok(Status::COMPLETED)
}

pub fn man(global: &Global, folder: &Path) -> Outcome {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Args::command(), folder))
        .map_err(|error| Error::from(error).at(folder.display()))?;
    let page = folder.join("chunkwise.1").display().to_string();
    report::print(if global.json { json!({ "page": page }).to_string() } else { page })?;
    Ok(Status::COMPLETED)
}
