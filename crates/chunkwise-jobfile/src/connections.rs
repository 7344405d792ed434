//! `[connections]` and `repository`: URLs, and the settings that name them.

use std::collections::BTreeMap;
use std::sync::Arc;

use chunkwise_core::{Error, JobParameters, Result, Scope};
use chunkwise_sql::{Database, Dialect, Reach, Sql};

use crate::binder::{Binder, Stage, no_problems};
use crate::confinement::{PathSetting, Role};
use crate::document::{Node, Place, holds_credentials, quoted};
use crate::endpoint::Endpoint;
use crate::footprint::{Remote, Touch};
use crate::late::{Binding, Late};
use crate::suggest;
use crate::template::Namespace;

/// The URL of a database or a broker.
pub(crate) struct Url {
    /// What messages call it, since they never quote it.
    subject: String,
    text: Late<String>,
}

impl Url {
    pub fn read(node: Node<'_>, subject: String, allowed: &[Namespace]) -> Option<Self> {
        let url = Self { subject, text: Late::read_from(node, allowed)? };
        PathSetting::note(node, Role::Url);
        if let Some(text) = url.text.known() {
            node.accept(url.parse(text))?;
        }
        Some(url)
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Database> {
        self.database(&self.text.place, binder)
    }

    pub fn endpoint(&self, binder: &mut Binder<'_>) -> Option<Endpoint> {
        let text = binder.get(&self.text)?;
        binder.accept(&self.text.place, self.parse(&text))
    }

    /// `place` is where a database is needed.
    fn database(&self, place: &Place, binder: &mut Binder<'_>) -> Option<Database> {
        match self.endpoint(binder)? {
            Endpoint::Database(database) => Some(database),
            Endpoint::Broker(_) => binder.accept(
                place,
                Err(Error::config(format!(
                    "{} is a broker, and this needs a database",
                    self.subject
                ))),
            ),
        }
    }

    fn parse(&self, text: &str) -> Result<Endpoint> {
        let endpoint = Endpoint::parse(text).map_err(|error| error.about(&self.subject))?;
        // Whoever gives a whole URL from outside thinks of the folder that they are in.
        let from_outside = matches!(&self.text.binding, Binding::Pending(template)
    if template.sole_variable().is_some_and(|sole| sole.namespace != Namespace::Job));
        let folder = self.text.place.folder();
        if from_outside { endpoint } else { endpoint.relative_to(folder) }.or_its_copy()
    }

    /// What it leads to, unless it cannot be used at all.
    pub fn touch(&self, name: String, parameters: &JobParameters) -> Option<Touch> {
        let pattern = match &self.text.binding {
            Binding::Known(text) => text.clone(),
            Binding::Pending(template) => template.pattern(parameters)?,
        };
        let scope = Scope::new(parameters.clone());
        let known = self.endpoint(&mut Binder::new(Stage::Review, &scope, None));
        let files = || self.parse(&pattern).ok().filter(|endpoint| endpoint.file().is_some());
        Some(match known.or_else(files) {
            Some(endpoint) => Touch::of_endpoint(name, endpoint),
            None => {
                let description = "a URL that is known only when its step starts".to_owned();
                Touch::Remote(Remote::other(name, description))
            }
        })
    }
}

/// The declared connections, by name. Cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct Connections(Arc<BTreeMap<String, Url>>);

impl Connections {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let urls = node.entries(|node| {
            let name = node.key();
            node.reading.connections.borrow_mut().insert(name.to_owned());
            let url = Url::read(
                node,
                format!("connection {}", quoted(name)),
                Namespace::BEFORE_THE_STEP,
            )?;
            Some((name.to_owned(), url))
        })?;
        Some(Self(Arc::new(urls.into_iter().collect())))
    }

    pub fn named(&self) -> impl Iterator<Item = (&String, &Url)> {
        self.0.iter()
    }

    pub fn urls(&self) -> impl Iterator<Item = &Url> {
        self.0.values()
    }
}

/// A component's `connection` setting.
pub(crate) struct Connection(Late<String>);

impl Connection {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let connection = Self(Late::read_from(node, Namespace::BEFORE_THE_STEP)?);
        let declared = node.reading.connections.borrow();
        match connection.0.known() {
            Some(name) if !declared.contains(name) => {
                node.refuse(connection.undeclared(name, declared.iter().map(String::as_str)))
            }
            _ => Some(connection),
        }
    }

    pub fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Database> {
        self.url(binder, connections)?.database(self.place(), binder)
    }

    pub fn endpoint(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Endpoint> {
        self.url(binder, connections)?.endpoint(binder)
    }

    fn url<'c>(&self, binder: &mut Binder<'_>, connections: &'c Connections) -> Option<&'c Url> {
        let name = binder.get(&self.0)?;
        let declared = connections.0.keys().map(String::as_str);
        binder.accept(
            self.place(),
            connections.0.get(&name).ok_or_else(|| self.undeclared(&name, declared)),
        )
    }

    pub fn has_name_of(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.0.known().is_some() && self.0.known() == other.0.known())
    }

    /// Asks its database, if that may be done, whether `statements` can run.
    pub fn try_out(
        &self,
        statements: &[Sql],
        place: &Place,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        let reach = Reach::of(statements);
        // Facts such as `:status` have a type only when their event comes.
        let has_facts = reach.placeholders.iter().any(|name| !name.contains('.'));
        if let Some(database) = self.bind(binder, connections).filter(|_| !has_facts) {
            binder.inquire(place, &reach, |scope| {
                no_problems(database.tasklet(statements.to_vec()).check(scope))
            });
        }
    }

    /// Why `statements` cannot run in one transaction there, if that is or may be so.
    pub fn commits_around(
        &self,
        statements: &[Sql],
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<String> {
        if statements.iter().all(|sql| sql.is_transactional(Dialect::Mysql)) {
            return None;
        }
        match self.bind(binder, connections).map(|database| database.dialect()) {
            Some(Dialect::Mysql) => Some("MySQL commits around DDL".to_owned()),
            Some(_) => None,
            None => Some(format!("{} may be MySQL, which commits around DDL", self.describe())),
        }
    }

    pub fn is_same(
        &self,
        other: &Self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<bool> {
        if self.has_name_of(other) {
            return Some(true);
        }
        let (one, other) =
            (self.endpoint(binder, connections), other.endpoint(binder, connections));
        Some(one?.name() == other?.name())
    }

    pub fn is_among(
        &self,
        others: &[&Self],
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<bool> {
        if others.iter().any(|other| self.has_name_of(other)) {
            return Some(true);
        }
        let same = binder.each(others, |binder, other| self.is_same(other, binder, connections))?;
        Some(same.contains(&true))
    }

    pub fn place(&self) -> &Place {
        &self.0.place
    }

    /// What a report calls it.
    pub fn describe(&self) -> String {
        let name = self.0.known();
        name.map_or_else(|| "its connection".to_owned(), |name| format!("connection `{name}`"))
    }

    fn undeclared<'k>(&self, name: &str, declared: impl Iterator<Item = &'k str> + Clone) -> Error {
        if holds_credentials(name) || name.starts_with("sqlite:") {
            return Error::config("`connection` takes a name, not a URL")
                .with_hint("put `NAME = \"URL\"` under [connections], and write that name here");
        }
        let shown = match self.0.known() {
            Some(_) if self.0.place.is_quotable() => quoted(name),
            _ => "of this name".to_owned(),
        };
        Error::config(format!("there is no connection {shown}")).with_hint(suggest::hint(
            name,
            "connections",
            declared,
        ))
    }
}
