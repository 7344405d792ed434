//! Where Spring's names for files lead.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// The folders in which `classpath:` is looked up.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// In order. The working directory comes behind them.
    pub classpath: Vec<PathBuf>,
}

impl Resources {
    /// The file, or the glob, that `name` stands for. A relative one is relative to the working directory.
    pub fn resolve(&self, name: &str) -> PathBuf {
        let name = name.trim();
        if let Some(url) = name.strip_prefix("file:") {
            let path = url.strip_prefix("//localhost").or(url.strip_prefix("//")).unwrap_or(url);
            return percent_decode_str(path)
                .decode_utf8()
                .map_or(path.into(), |path| path.as_ref().into());
        }
        match on_classpath(name) {
            Some(inner) => self.search(inner).next().unwrap_or_else(|| inner.into()),
            // Spring reads a bare name either way, by how its context was loaded.
            None if exists(name.as_ref()) => name.into(),
            None => self.search(name.trim_start_matches('/')).next().unwrap_or_else(|| name.into()),
        }
    }

    /// The files that `name` stands for in an XML file in `folder`. Only a pattern may give none.
    pub(crate) fn expand(&self, name: &str, folder: &Path) -> Vec<PathBuf> {
        let name = name.trim();
        let beside = folder.join(name.trim_start_matches('/'));
        let patterns = match name.strip_prefix("classpath*:") {
            Some(inner) => self.search(inner.trim_start_matches('/')).collect(),
            None if !name.contains(':') && exists(&beside) => vec![beside],
            None => vec![self.resolve(name)],
        };
        let files = |pattern: PathBuf| {
            if is_pattern(&pattern) { matches(&pattern).collect() } else { vec![pattern] }
        };
        patterns.into_iter().flat_map(files).collect()
    }

    /// What a name behind `classpath*:` stands for in each folder that has it.
    pub(crate) fn all_on_classpath(&self, name: &str) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for path in self.search(on_classpath(name.trim()).unwrap_or(name)) {
            let path = std::path::absolute(&path).unwrap_or(path);
            found.extend((!found.contains(&path)).then_some(path));
        }
        found
    }

    fn search<'a>(&'a self, inner: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
        self.classpath
            .iter()
            .map(move |folder| folder.join(inner))
            .chain([inner.into()])
            .filter(|path| exists(path))
    }
}

fn on_classpath(name: &str) -> Option<&str> {
    let inner = name.strip_prefix("classpath:").or(name.strip_prefix("classpath*:"))?;
    Some(inner.trim_start_matches('/'))
}

fn is_pattern(path: &Path) -> bool {
    !path.exists() && path.to_string_lossy().contains(['*', '?'])
}

fn matches(pattern: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten()
}

fn exists(path: &Path) -> bool {
    path.exists() || (is_pattern(path) && matches(path).next().is_some())
}
