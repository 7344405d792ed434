//! `chunkwise convert`.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use chunkwise::jobfile::convert_xml;
use chunkwise::{Error, Result};
use serde_json::json;

use crate::args::{Convert, Global};
use crate::outcome::{Outcome, Status};
use crate::report;

const REPORT: &str = "PORTING.md";

struct Saved {
    path: PathBuf,
    /// The file that has the name which this one was meant to have.
    beside: Option<PathBuf>,
    was_there: bool,
}

pub fn convert(global: &Global, args: &Convert) -> Outcome {
    let conversion = convert_xml(&args.file, &global.load_options())?;
    std::fs::create_dir_all(&args.out)
        .map_err(|error| Error::from(error).at(args.out.display()))?;
    // With such an ending, no server takes it for a second job of that name.
    let files = conversion
        .files
        .iter()
        .map(|(name, text)| save(&args.out, name, text, |number| format!("{name}.{number}")));
    let files = files.collect::<Result<Vec<_>>>()?;
    let porting =
        save(&args.out, REPORT, &conversion.report, |number| format!("PORTING-{number}.md"))?;

    report::print_after_the_fact(if global.json {
        let files: Vec<_> = files.iter().map(|file| file.path.to_string_lossy()).collect();
        let (report, left) = (porting.path.to_string_lossy(), conversion.left);
        json!({ "files": files, "report": report, "left": left, "complete": left == 0 }).to_string()
    } else {
        let verdict = match conversion.left {
            0 => "nothing is left to port".to_owned(),
            1 => "not ready to run: 1 thing is left to port".to_owned(),
            left => format!("not ready to run: {left} things are left to port"),
        };
        let lines = files.iter().chain([&porting]).map(Saved::line);
        lines.chain([verdict]).collect::<Vec<_>>().join("\n")
    });
    Ok(Status::COMPLETED)
}

/// Gives `text` the first of `name` and its `numbered` names that no other text has.
fn save(folder: &Path, name: &str, text: &str, numbered: impl Fn(u64) -> String) -> Result<Saved> {
    if Path::new(name).file_name().is_none_or(|last| last != name) {
        return Err(Error::config(format!("`{name}` cannot be the name of a file")));
    }
    let wanted = folder.join(name);
    let (mut path, mut number) = (wanted.clone(), 1);
    loop {
        let was_there = match write_new(&path, text) {
            Ok(()) => false,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => true,
            Err(error) => return Err(Error::from(error).at(path.display())),
        };
        if !was_there || holds(&path, text) {
            return Ok(Saved { path, beside: (number > 1).then_some(wanted), was_there });
        }
        number += 1;
        path = folder.join(numbered(number));
    }
}

/// Half a job file might still run, so none is left.
fn write_new(path: &Path, text: &str) -> io::Result<()> {
    File::create_new(path)?
        .write_all(text.as_bytes())
        .inspect_err(|_| _ = std::fs::remove_file(path))
}

fn holds(path: &Path, text: &str) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() == text.len() as u64)
        && std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

impl Saved {
    fn line(&self) -> String {
        let path = self.path.display();
        let done =
            if self.was_there { format!("{path} is up to date") } else { format!("wrote {path}") };
        match &self.beside {
            Some(kept) => format!("{done}; {} differs, and stays as it is", kept.display()),
            None => done,
        }
    }
}
