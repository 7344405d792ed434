//! Builds a registered component, once its scope is known.

use std::ops::Deref;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Scope};
use chunkwise_sql::Database;
use serde::de::DeserializeOwned;

use super::deserializer::deserialize;
use super::settings::Settings;
use crate::binder::Binder;
use crate::connections::Connections;

/// What a [registered](crate::Components) component is built from, besides its settings. It
/// dereferences to the [`Scope`] of the execution.
pub struct Setup<'a> {
    scope: &'a Scope,
    recipe: &'a Recipe,
}

chunkwise_core::opaque_debug!(Setup<'a>);

impl Setup<'_> {
    /// The database that the component's `connection` names. Fails if it has no such key.
    pub fn database(&self) -> Result<Database> {
        let Recipe { settings, connections } = self.recipe;
        let missing = || Error::config(format!("{} needs `connection`", settings.what));
        let connection = settings.connection.as_ref().ok_or_else(missing)?;
        Binder::for_use(self.scope, |binder| connection.bind(binder, connections))
    }
}

impl Deref for Setup<'_> {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        self.scope
    }
}

/// All that a job file says about one registered component.
pub(crate) struct Recipe {
    settings: Arc<Settings>,
    connections: Connections,
}

impl Recipe {
    pub(super) fn new(settings: Arc<Settings>, connections: Connections) -> Self {
        Self { settings, connections }
    }

    pub(super) fn build<S: DeserializeOwned, T>(
        &self,
        scope: &Scope,
        build: impl FnOnce(S, &Setup<'_>) -> Result<T>,
    ) -> Result<T> {
        let Settings { what, place, .. } = &*self.settings;
        let settings = Binder::for_use(scope, |binder| {
            deserialize(&self.settings.fill(binder), what, binder)
        })?;
        build(settings, &Setup { scope, recipe: self }).map_err(|error| error.at(place))
    }

    pub(super) fn factory<S: DeserializeOwned, T, F>(
        self,
        build: &Arc<F>,
    ) -> impl Fn(&Scope) -> Result<T> + Send + Sync + 'static
    where
        F: Fn(S, &Setup<'_>) -> Result<T> + Send + Sync + 'static,
    {
        let build = Arc::clone(build);
        move |scope| self.build(scope, &*build)
    }
}
