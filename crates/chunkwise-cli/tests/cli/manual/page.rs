//! One page's blocks, and a scratch folder in which to try them.

use std::cell::RefCell;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::job_schema;
use crate::world::{Ended, Kind, World};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A fenced block, or one command of a shell's block.
struct Piece {
    language: String,
    line: usize,
    text: String,
}

fn pieces(page: &str) -> Vec<Piece> {
    let (mut pieces, mut open) = (Vec::<Piece>::new(), None::<(&str, bool)>);
    for (text, line) in page.lines().zip(1..) {
        match (text.trim_start().strip_prefix("```"), open) {
            (Some(language), None) => open = Some((language, false)),
            (Some(_), Some(_)) => open = None,
            (None, Some(("sh", false))) if text.is_empty() || text.starts_with('#') => {}
            (None, Some((language, goes_on))) => {
                if !goes_on {
                    pieces.push(Piece { language: language.to_owned(), line, text: String::new() });
                }
                pieces.last_mut().unwrap().text += &format!("{text}\n");
                open = Some((language, language != "sh" || text.ends_with('\\')));
            }
            (None, None) => {}
        }
    }
    pieces
}

pub struct Page {
    pub world: World,
    left: RefCell<Vec<Piece>>,
}

impl Page {
    pub fn follow(path: &str, reader: impl FnOnce(&mut Self)) {
        let read = |path| std::fs::read_to_string(root().join(path)).unwrap();
        let mut page = Self { world: World::new(Kind::Sqlite), left: pieces(&read(path)).into() };
        reader(&mut page);

        let has_doctests = read("crates/doc-tests/src/lib.rs").contains(path);
        let is_tested_elsewhere = |piece: &Piece| match piece.language.as_str() {
            "rust" | "rust,no_run" => has_doctests,
            // xtask runs these.
            "sh" => piece.text.starts_with("cargo "),
            _ => false,
        };
        let left = page.left.take().into_iter().filter(|piece| !is_tested_elsewhere(piece));
        let left: String = left.map(|it| format!("\n{path}:{}\n{}", it.line, it.text)).collect();
        assert!(left.is_empty(), "no test covers these:\n{left}");
    }

    /// The first piece with these `words` that has not been taken.
    #[track_caller]
    pub fn take(&self, words: &str) -> String {
        let mut left = self.left.borrow_mut();
        let at = left.iter().position(|piece| piece.text.contains(words));
        left.remove(at.unwrap_or_else(|| panic!("the page has no further `{words}`"))).text
    }

    /// Writes a job file, which the schema must take too.
    #[track_caller]
    pub fn save(&self, name: &str, job: &str) {
        job_schema::validate(job).unwrap_or_else(|error| panic!("{job}\n{error}"));
        self.write(name, job);
    }

    /// Saves a whole job of the page as `job.toml`.
    #[track_caller]
    pub fn job(&self, words: &str) {
        self.save("job.toml", &self.take(words));
    }

    /// Saves a new job as `job.toml`, with these top-level keys and one step. Its `broker` has table queues.
    #[track_caller]
    pub fn complete(&self, keys: &str, step: &str) {
        let name = format!("name = 'job-{}'", fastrand::u64(..));
        let connections =
            "connections.shop = '${env.SHOP_URL}'\nconnections.broker = '${env.SHOP_URL}'";
        self.save(
            "job.toml",
            &format!("{name}\n{connections}\n{keys}\n[[step]]\nname = 'only'\n{step}"),
        );
    }

    /// Completes and runs a job with this `step`, which writes no file, and gives its rows as CSV.
    #[track_caller]
    pub fn rows(&self, step: &str) -> String {
        self.complete("", &format!("{OUTPUT}\n{step}"));
        self.run("run job.toml").expect(0);
        self.read("out.csv")
    }

    /// As a shell takes `line`, with the binary on its path and the folder as its home.
    pub fn shell(&self, line: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_chunkwise"));
        let mut shell = self.program("sh", ["-c", line]);
        shell.env("PATH", format!("{}:{}", binary.parent().unwrap().display(), env!("PATH")));
        shell.env("HOME", self.path(""));
        shell
    }

    /// Runs a command of the page, which must succeed.
    #[track_caller]
    pub fn enter(&self, words: &str) -> Ended {
        Ended::of(&mut self.shell(&self.take(words))).expect(0)
    }

    /// As [`World::write`], also in a folder that is missing.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.world.write(name, content);
    }

    /// Copies files of the project to the same paths here.
    pub fn copy(&self, paths: &[&str]) {
        paths.iter().for_each(|path| self.write(path, std::fs::read(root().join(path)).unwrap()));
    }

    /// Programs that note their name and arguments in the file `calls`.
    pub fn programs(&self, names: &[&str]) {
        for name in names {
            self.write("calls", "");
            // A descriptor that another thread's child inherits would keep it from being run.
            let script =
                format!("printf '%s\\n' '#!/bin/sh' 'echo {name} \"$@\" >> calls' > {name}");
            Ended::of(&mut self.shell(&script)).expect(0);
            std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
}

pub const OUTPUT: &str = "writer = { type = 'csv', path = 'out.csv', overwrite = true }";

impl Deref for Page {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}
