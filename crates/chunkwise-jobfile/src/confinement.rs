//! Keeps the parameters of a caller who is not trusted from leading a job out of its folders.

use std::path::{Component, Path, PathBuf};

use chunkwise_core::{Error, JobParameters, Result, Type};

use crate::document::{Node, Place};
use crate::is_spring_xml;
use crate::paths::normalised;
use crate::template::{Namespace, Piece, Reference, Template};

/// Endings of files that define jobs, and may hold passwords.
const DEFINITIONS: [&str; 2] = ["toml", "properties"];

/// The folders that a caller's parameters may lead to.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct AllowedPaths {
    folders: Vec<PathBuf>,
    withheld: Vec<PathBuf>,
    served: Option<PathBuf>,
}

impl AllowedPaths {
    /// Allows what lies in `folder`, but for hidden files and job files.
    #[must_use]
    pub fn allow(mut self, folder: &Path) -> Self {
        self.folders.extend(real(folder));
        self
    }

    /// Refuses new XML files in `folder`, since a server would take them for jobs.
    #[must_use]
    pub fn served(self, folder: &Path) -> Self {
        Self { served: real(folder), ..self }
    }

    /// Refuses `file` wherever it lies, and those that continue its name behind a `-`, as SQLite's do.
    #[must_use]
    pub fn withhold(mut self, file: &Path) -> Self {
        self.withheld.extend(real(file));
        self
    }

    /// Fails unless `path` is allowed, with its symbolic links followed, and so is all that it matches as a glob.
    pub fn check(&self, path: &Path) -> Result<()> {
        self.check_one(path)?;
        let matches = glob::glob(&path.to_string_lossy()).into_iter().flatten().flatten();
        // Hidden files match a pattern only if it asks for them, and then it is refused itself.
        let is_visible = |path: &PathBuf| !path.file_name().is_some_and(is_hidden);
        matches.filter(is_visible).try_for_each(|found| self.check_one(&found))
    }

    fn check_one(&self, path: &Path) -> Result<()> {
        let outside = || {
            let folders: Vec<_> = self.folders.iter().map(|it| it.display().to_string()).collect();
            let hint = match folders.is_empty() {
                true => "this server allows none".to_owned(),
                false => format!("they are {}", folders.join(", ")),
            };
            Error::config("it leads out of the allowed folders").with_hint(hint)
        };
        let path = real(path).ok_or_else(outside)?;
        let inside = self.folders.iter().filter_map(|folder| path.strip_prefix(folder).ok());
        let inside = inside.min_by_key(|inside| inside.as_os_str().len()).ok_or_else(outside)?;
        let is_definition = path.extension().is_some_and(|ending| {
            let is_new_job = || !path.exists() && path.parent() == self.served.as_deref();
            DEFINITIONS.iter().any(|known| ending.eq_ignore_ascii_case(known))
                || (ending.eq_ignore_ascii_case("xml") && (is_new_job() || is_spring_xml(&path)))
        });
        let is_withheld = self.withheld.iter().any(|file| {
            let rest = path
                .as_os_str()
                .as_encoded_bytes()
                .strip_prefix(file.as_os_str().as_encoded_bytes());
            rest.is_some_and(|rest| rest.first().is_none_or(|next| *next == b'-'))
        });
        if is_definition || is_withheld || inside.iter().any(is_hidden) {
            return Err(Error::config("it leads to a job file, the repository or a hidden file"));
        }
        Ok(())
    }
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Where `path` leads, also if its end does not exist yet. `None` behind a link that leads nowhere.
fn real(path: &Path) -> Option<PathBuf> {
    // Behind a pattern, `..` would go up from wherever its matches lead.
    let mut behind = path
        .components()
        .skip_while(|part| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']));
    if behind.any(|part| part == Component::ParentDir) {
        return None;
    }
    let path = normalised(path).ok()?;
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    Some(real)
}

/// A setting that names a file, and has variables in it.
pub(crate) struct PathSetting {
    template: Template,
    /// Where it is written, unless it is relative to the working directory.
    place: Option<Place>,
    role: Role,
    /// Whether its parameters are a child job's, which the caller's become in ways that we do not follow.
    is_of_child: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Path,
    /// A path only behind `sqlite:`.
    Url,
    /// That of a command or a program's own component, which may or may not be a path.
    Unknown,
}

impl PathSetting {
    /// Notes the setting at `node`, which has been read without a problem.
    pub fn note(node: Node<'_>, role: Role) {
        let template =
            node.value().is_str().then(|| Template::read(node, Namespace::ALL)).flatten();
        let template =
            template.filter(|template| template.literal().is_none() && !node.reading.is_draft());
        let is_of_child = node.reading.chain.has_parent();
        let place = Some(node.place());
        let setting = template.map(|template| Self { template, place, role, is_of_child });
        node.reading.files.path_settings.borrow_mut().extend(setting);
    }

    /// Notes that the child job at `node` takes the text parameter `name` for a path.
    pub fn note_inherited(node: Node<'_>, name: &str) {
        let variable = Reference { namespace: Namespace::Params, name: name.to_owned() };
        let (template, is_of_child) =
            (Template(vec![Piece::Variable(variable)]), node.reading.chain.has_parent());
        let setting = Self { template, place: None, role: Role::Path, is_of_child };
        node.reading.files.path_settings.borrow_mut().push(setting);
    }

    /// Fails if the `chosen` ones among `parameters` may lead it out of the allowed folders, and out of
    /// the folder that it names before its first parameter.
    pub fn check(
        &self,
        parameters: &JobParameters,
        chosen: &[&str],
        allowed: &AllowedPaths,
    ) -> Result<()> {
        // Other types have no spelling that goes up or starts anew.
        let texts = chosen.iter().filter_map(|name| match parameters.value(name)? {
            value if matches!(value.ty()?, Type::Text | Type::Json) => {
                Some((*name, value.to_string()))
            }
            _ => None,
        });
        let texts: Vec<_> = texts.collect();
        let is_rooted = |piece: &Piece| matches!(piece, Piece::Text(text) if text.starts_with('/'));
        let mut pieces = self.template.0.iter();
        let may_lay_root_bare =
            pieces.find(|piece| matches!(piece, Piece::Text(_))).is_some_and(is_rooted)
                && !self.template.0.first().is_some_and(is_rooted);
        let loosely = |(name, text): &(&str, String)| match text.is_empty() && may_lay_root_bare {
            true => Err(about(
                name,
                Error::config("it may become the start of a path, so it cannot be empty"),
            )),
            false => self.check_loose(text, allowed).map_err(|error| about(name, error)),
        };
        let (mut filled, mut first) = (String::new(), None);
        for piece in &self.template.0 {
            let Reference { namespace, name } = match piece {
                Piece::Text(text) => {
                    filled += text;
                    continue;
                }
                Piece::Variable(reference) => reference,
            };
            match namespace {
                Namespace::Env => filled += &std::env::var(name).unwrap_or_default(),
                Namespace::Params if !self.is_of_child => {
                    match texts.iter().find(|(chosen, _)| chosen == name) {
                        Some(chosen) if self.role == Role::Unknown => loosely(chosen)?,
                        Some(_) => first = first.or(Some((name, filled.len()))),
                        None => {}
                    }
                    filled.extend(parameters.value(name).map(ToString::to_string));
                }
                Namespace::Step if name == "partition" => filled += "0",
                // Any of them may get here, through a context or a child's parameters.
                _ => {
                    texts.iter().try_for_each(loosely)?;
                    filled += "x";
                }
            }
        }
        let Some((name, fixed)) = first else { return Ok(()) };
        self.check_filled(&filled, fixed, allowed).map_err(|error| about(name, error))
    }

    /// The first `fixed` bytes of `text` are the job file's own.
    fn check_filled(&self, text: &str, fixed: usize, allowed: &AllowedPaths) -> Result<()> {
        let (path, place) = match self.role {
            Role::Path | Role::Unknown => (text, self.place.as_ref()),
            Role::Url => {
                let is_sqlite = text
                    .trim_start()
                    .get(..7)
                    .is_some_and(|start| start.eq_ignore_ascii_case("sqlite:"));
                let Some((_, path)) = text.split_once(':').filter(|_| is_sqlite) else {
                    return Ok(());
                };
                let is_whole = self.template.sole_variable().is_some();
                (path.strip_prefix("//").unwrap_or(path), self.place.as_ref().filter(|_| !is_whole))
            }
        };
        let fixed = &path[..fixed.saturating_sub(text.len() - path.len())];
        let own =
            fixed.rfind('/').map(|slash| &fixed[..=slash]).filter(|own| !own.ends_with("://"));
        let own = own.map(|own| resolve(place, own)).filter(|own| own.parent().is_some());
        own.iter()
            .fold(allowed.clone(), |allowed, own| allowed.allow(own))
            .check(&resolve(place, path))
    }

    /// For text that may be any part of a path, or none.
    fn check_loose(&self, text: &str, allowed: &AllowedPaths) -> Result<()> {
        // In a `file:` URL, dots and slashes have a second spelling.
        let decoded = text.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/");
        if decoded.split(['/', ':']).any(|part| matches!(part, "." | "..")) {
            return Err(Error::config(
                "it may become part of a path, so it cannot hold `.` or `..` as a folder",
            ));
        }
        let place = self.place.as_ref();
        let folder = place.filter(|_| !text.starts_with('/')).map(Place::folder);
        let own = folder.into_iter().fold(allowed.clone(), AllowedPaths::allow);
        match self.role {
            // No shell stands before a command, so a pattern stays text.
            Role::Unknown => own.check_one(&resolve(place, text)),
            _ => own.check(&resolve(place, text)),
        }
    }
}

fn resolve(place: Option<&Place>, path: &str) -> PathBuf {
    place.map_or_else(|| Path::new(".").join(path), |place| place.resolve(path))
}

fn about(parameter: &str, error: Error) -> Error {
    error.about(format_args!("parameter `{parameter}`"))
}
