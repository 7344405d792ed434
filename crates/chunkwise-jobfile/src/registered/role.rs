//! The registered components of one kind, and a job file's use of one.

use std::collections::BTreeMap;
use std::sync::Arc;

use chunkwise_core::{Error, Result};
use serde::de::DeserializeOwned;

use super::Recipe;
use super::deserializer::{Check, check};
use super::settings::Settings;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{ReadType, Table};
use crate::template;

/// `B` is what builds one of them.
pub(crate) struct Role<B: ?Sized> {
    noun: &'static str,
    built_in: Vec<&'static str>,
    registered: BTreeMap<String, (Check, Arc<B>)>,
}

/// What a table's `type` names.
pub(crate) enum Choice<R, B: ?Sized> {
    BuiltIn(R),
    Registered(Registered<B>),
}

/// A registered component, with the settings that a job file gives it.
pub(crate) struct Registered<B: ?Sized> {
    pub name: String,
    pub build: Arc<B>,
    settings: Arc<Settings>,
}

impl<B: ?Sized> Role<B> {
    pub(super) fn new<R>(noun: &'static str, built_in: &[(&'static str, R)]) -> Self {
        let built_in = built_in.iter().map(|(name, _)| *name).collect();
        Self { noun, built_in, registered: BTreeMap::new() }
    }

    /// The registered types.
    pub fn names(&self) -> Vec<&str> {
        self.registered.keys().map(String::as_str).collect()
    }

    pub(super) fn add<S: DeserializeOwned>(&mut self, name: &str, build: Arc<B>) -> Result<()> {
        let why = if !template::is_name(name) {
            "a name has letters, digits, `_`, `-` and `.`"
        } else if self.built_in.contains(&name) {
            "that name is built in"
        } else if self.registered.contains_key(name) {
            "that name is already registered"
        } else {
            self.registered.insert(name.to_owned(), (check::<S>, build));
            return Ok(());
        };
        Err(Error::config(format!("cannot register the {} `{name}`: {why}", self.noun)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.registered.contains_key(name)
    }

    /// As [`Table::by_type`], with the registered types too.
    pub fn by_type<T>(
        &self,
        table: &mut Table<'_>,
        built_in: &[(&str, ReadType<T>)],
        adapt: fn(Registered<B>) -> T,
    ) -> Option<T> {
        if self.registered.is_empty() {
            return table.by_type(self.noun, built_in);
        }
        // Without a `type`, as in a template, no key is known to be wrong.
        match self.choose(table, built_in)? {
            Choice::BuiltIn(read) => read(table),
            Choice::Registered(registered) => Some(adapt(registered)),
        }
    }

    /// For a role whose built-in members have no `type`.
    pub fn read(&self, table: &mut Table<'_>) -> Option<Registered<B>> {
        match self.choose::<()>(table, &[])? {
            Choice::BuiltIn(()) => None,
            Choice::Registered(registered) => Some(registered),
        }
    }

    /// Reads `type`, and the rest of `table` as well if that is a registered one.
    pub fn choose<R: Copy>(
        &self,
        table: &mut Table<'_>,
        built_in: &[(&str, R)],
    ) -> Option<Choice<R, B>> {
        let own = self.registered.keys().map(|name| (name.as_str(), (name.as_str(), None)));
        let types = built_in.iter().map(|(name, read)| (*name, (*name, Some(*read)))).chain(own);
        let types: Vec<_> = types.collect();
        if let Some(named) = table.node.entry("type").filter(|_| types.is_empty()) {
            table.rest();
            return named
                .refuse(Error::config(format!("this program has registered no {}", self.noun)));
        }
        let (name, read) = table.choose_type(self.noun, &types)?;
        if let Some(read) = read {
            return Some(Choice::BuiltIn(read));
        }
        let (check, build) = self.registered.get(name)?;
        let settings = Settings::read(table, format!("the {name} {}", self.noun), *check)?;
        let (name, build, settings) = (name.to_owned(), Arc::clone(build), Arc::new(settings));
        Some(Choice::Registered(Registered { name, build, settings }))
    }
}

impl<B: ?Sized> Clone for Role<B> {
    fn clone(&self) -> Self {
        Self {
            noun: self.noun,
            built_in: self.built_in.clone(),
            registered: self.registered.clone(),
        }
    }
}

impl<B: ?Sized> Registered<B> {
    pub fn connection(&self) -> Option<&Connection> {
        self.settings.connection.as_ref()
    }

    /// Reports what is wrong with its settings by now. No code of the user's is built or run.
    pub fn check(&self, binder: &mut Binder<'_>, connections: &Connections) {
        self.settings.check_values(binder);
        binder.if_any(&self.settings.connection, |named, binder| named.bind(binder, connections));
    }

    pub fn recipe(&self, connections: &Connections) -> Recipe {
        Recipe::new(Arc::clone(&self.settings), connections.clone())
    }
}
