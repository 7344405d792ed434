//! The public API as text in `api/`, so that no change to it goes unseen.
//!
//! rustdoc's JSON is unstable. It is read loosely, and whatever a toolchain may choose by itself is
//! left out: the modules of the standard library, blanket impls and unstable marker traits.

mod docs;
mod listing;
mod syntax;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use self::docs::Docs;
use crate::process;

/// The crates that promise compatibility. A type has its name from the first that exports it.
const PROMISED: [&str; 3] = ["chunkwise", "chunkwise-cli", "chunkwise-testkit"];

#[derive(clap::Args)]
pub struct Options {
    /// Rewrite the snapshot, after a change that is meant
    #[arg(long)]
    write: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = document(&root)?;
    let mut is_unchanged = true;
    for (name, text) in PROMISED.into_iter().zip(listing::of(&docs, &PROMISED)) {
        let snapshot = format!("api/{name}.txt");
        if options.write {
            std::fs::write(root.join(&snapshot), text)?;
            continue;
        }
        let now = tempfile::NamedTempFile::new()?;
        std::fs::write(&now, text)?;
        let mut diff = Command::new("diff");
        diff.current_dir(&root).args(["-u", "-F", "^[a-z]", &snapshot]).arg(now.path());
        is_unchanged &= diff.status()?.success();
    }
    ensure!(is_unchanged, "the public API has changed; if that is meant: cargo xtask api --write");
    Ok(())
}

/// The packages and features are those of CI's clippy, so that no dependency is checked again.
fn document(root: &Path) -> Result<Docs> {
    process::run(
        process::cargo()
            .args(["doc", "--quiet", "--workspace", "--all-features", "--no-deps"])
            .env("RUSTDOC", root.join("xtask/src/api/rustdoc"))
            .env("RUSTDOCFLAGS", "-D warnings -Z unstable-options --output-format json"),
    )?;
    let metadata = ["metadata", "--no-deps", "--format-version=1"];
    let metadata: Value = serde_json::from_str(&process::output(process::cargo().args(metadata))?)?;
    let packages = docs::list(&metadata["packages"]).iter().map(|it| docs::text(&it["name"]));
    let folder = Path::new(docs::text(&metadata["target_directory"])).join("doc");
    Docs::load(&folder, packages.filter(|name| name.starts_with("chunkwise")))
}
