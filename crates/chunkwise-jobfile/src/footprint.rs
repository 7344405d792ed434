//! All that a job may read or change, as far as its file tells.

use std::path::{Path, PathBuf};

use chunkwise_core::JobParameters;
use chunkwise_sql::{Database, Sql};

use crate::document::{Node, Place};
use crate::endpoint::Endpoint;
use crate::template::{Namespace, Piece, Reference, Template};
use crate::{JobFile, scratch};

/// Something that a job may read or change. In a path, `*` stands for what is known only later.
#[derive(Clone, Debug)]
pub enum Touch {
    /// The files that a path or a glob names.
    Files(PathBuf),
    /// A file, or a folder with all that is in it.
    Tree(PathBuf),
    /// A file that the job makes, and refuses to replace.
    NewFile(PathBuf),
    /// Something that is no file.
    Remote(Remote),
}

/// A target of which no copy can be made.
#[derive(Clone, Debug)]
pub struct Remote {
    /// What the user calls it: `NAME`, or `JOB.NAME` for a connection of a child job.
    pub name: String,
    /// What it is, without any password.
    pub description: String,
    /// It, if it is a database.
    pub database: Option<Database>,
    /// Whether it is a broker, which may deliver a message twice.
    pub is_broker: bool,
}

impl Remote {
    /// One that is neither a database nor a broker.
    pub fn other(name: impl Into<String>, description: String) -> Self {
        Self { name: name.into(), description, database: None, is_broker: false }
    }
}

/// A setting that may lead out of the job.
pub(crate) struct Mention {
    template: Template,
    place: Place,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Path,
    NewFile,
    /// The folder in which a command runs.
    Folder,
    /// Text that the `commands` or `components` get, and may take for a path or a URL.
    WordOf(&'static str),
    /// SQL that names a database file.
    Attachment,
}

impl Mention {
    /// Notes the setting at `node`, which has been read without a problem.
    pub fn note(node: Node<'_>, meaning: Meaning) {
        if node.value().is_str()
            && let Some(template) = Template::read(node, Namespace::ALL)
        {
            Self::note_as(node, template, meaning);
        }
    }

    pub fn note_as(node: Node<'_>, template: Template, meaning: Meaning) {
        if !node.reading.is_draft() {
            let mention = Self { template, place: node.place(), meaning };
            node.reading.mentions.borrow_mut().push(mention);
        }
    }

    pub fn note_sql(node: Node<'_>, sql: &str) {
        if Sql::parse(sql).is_ok_and(|sql| sql.names_a_file()) {
            Self::note_as(node, Template(Vec::new()), Meaning::Attachment);
        }
    }

    fn touches(&self, file: &JobFile, parameters: &JobParameters) -> Vec<Touch> {
        let Self { template, place, meaning } = self;
        let Some(text) = template.pattern(parameters) else { return Vec::new() };
        match *meaning {
            Meaning::Path => vec![Touch::Files(place.resolve(&text))],
            Meaning::NewFile => vec![Touch::NewFile(place.resolve(&text))],
            Meaning::Folder if text.is_empty() => vec![Touch::Tree(place.folder().to_owned())],
            Meaning::Folder => vec![Touch::Tree(place.resolve(&text))],
            Meaning::Attachment => {
                let description = format!("the database file that the SQL at {place} names");
                vec![Touch::Remote(Remote::other("attachments", description))]
            }
            Meaning::WordOf(name) => self.touches_of_word(name, &text, file, parameters),
        }
    }

    fn touches_of_word(
        &self,
        name: &str,
        text: &str,
        file: &JobFile,
        parameters: &JobParameters,
    ) -> Vec<Touch> {
        // A `path` parameter leads to a copy wherever it stands, and so does a word that is all one path.
        let is_path = |name: &str| file.parameters.is_path(name);
        let used = self.template.0.iter().filter_map(|piece| match piece {
            Piece::Variable(Reference { namespace: Namespace::Params, name }) if is_path(name) => {
                parameters.value(name).map(ToString::to_string)
            }
            _ => None,
        });
        let (beside, rest) =
            (self.place.folder().join(text), parameters.only(|it, _| !is_path(it)));
        let is_whole = scratch::is_absolute_path(text);
        let is_relative = !text.is_empty() && Path::new(text).is_relative();
        let mut touches: Vec<_> = used.map(|path| Touch::Tree(path.into())).collect();
        if is_whole || (is_relative && beside.exists()) {
            touches.push(Touch::Tree(beside));
        } else if is_relative && text.contains('/') && !text.contains(char::is_whitespace) {
            touches.push(Touch::Files(beside));
        }
        let rest = self.template.pattern(&rest).unwrap_or_default();
        if leads_out(if is_whole { rest.trim_start_matches('/') } else { &rest }) {
            let description = format!("the absolute path or the URL in the text at {}", self.place);
            touches.push(Touch::Remote(Remote::other(name, description)));
        }
        touches
    }
}

/// Whether `text` holds a URL or an absolute path, or a shell would put one there.
pub(crate) fn leads_out(text: &str) -> bool {
    let holds_one = |text: &str| {
        let mut words = text.split(|c: char| c.is_whitespace() || "\"'<>|&;=():,`".contains(c));
        let is_one = |word: &str| {
            // A short option may have its value right behind it.
            let value = word
                .strip_prefix('-')
                .map_or(word, |it| it.trim_start_matches(char::is_alphanumeric));
            value.starts_with("~/") || scratch::is_absolute_path(value)
        };
        text.contains("://") || words.any(is_one)
    };
    let variables = text.split('$').skip(1).filter_map(|behind| {
        behind.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_').next()
    });
    let variables = variables.filter(|name| !["", "PATH", "PWD"].contains(name));
    holds_one(text) || variables.flat_map(std::env::var).any(|value| holds_one(&value))
}

impl Template {
    /// Its text, with `*` for each value that is not known yet. `None` if it can never be filled in.
    pub(crate) fn pattern(&self, parameters: &JobParameters) -> Option<String> {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Variable(Reference { namespace: Namespace::Env, name }) => {
                std::env::var(name).ok()
            }
            Piece::Variable(Reference { namespace, name }) => {
                let known = parameters.value(name).filter(|_| *namespace == Namespace::Params);
                Some(known.map_or("*".to_owned(), ToString::to_string))
            }
        });
        pieces.collect()
    }
}

impl Touch {
    pub(crate) fn of_endpoint(name: String, endpoint: Endpoint) -> Self {
        let description = endpoint.name();
        if let Some(path) = endpoint.file() {
            return Self::Files(path);
        }
        let database = match endpoint {
            Endpoint::Database(database) => Some(database),
            Endpoint::Broker(_) => None,
        };
        Self::Remote(Remote { name, description, is_broker: database.is_none(), database })
    }
}

impl JobFile {
    /// All that it and the jobs that it runs may read or change, but for the repository.
    #[doc(hidden)]
    pub fn footprint(&self, parameters: &JobParameters) -> Vec<Touch> {
        let mut touches: Vec<_> = self.files().iter().cloned().map(Touch::Files).collect();
        for (file, parameters) in self.family(parameters.clone()) {
            let owner = match std::ptr::eq(file, self) {
                true => String::new(),
                false => format!("{}.", file.name()),
            };
            touches.extend(file.mentions.iter().flat_map(|it| it.touches(file, &parameters)));
            let connections = file.connections.named();
            touches.extend(
                connections.filter_map(|(name, url)| url.touch(owner.clone() + name, &parameters)),
            );
        }
        touches
    }
}
