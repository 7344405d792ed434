//! The commands of cargo that the README and the docs show.

use std::fs;
use std::path::Path;

use anyhow::Result;

/// The text of all pages.
pub fn pages(root: &Path) -> Result<String> {
    let mut text = fs::read_to_string(root.join("README.md"))?;
    for folder in ["docs", "docs/reference"] {
        for entry in root.join(folder).read_dir()? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "md") {
                text += &fs::read_to_string(path)?;
            }
        }
    }
    Ok(text)
}

/// Those in the `pages`' blocks that begin with `start`.
pub fn commands<'a>(pages: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    let blocks = pages.split("```").skip(1).step_by(2);
    blocks.flat_map(str::lines).filter(move |line| line.starts_with(start))
}
