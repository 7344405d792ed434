//! What any step can be told about faults, transactions and listeners.

use std::sync::Arc;
use std::time::Duration;

use super::{Factory, Step, copies};
use crate::listener::StepListener;
use crate::policy::Classes;
use crate::{
    Error, Isolation, Propagation, Result, RetryPolicy, Scope, SkipPolicy, TransactionSettings,
};

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub skip: Option<Arc<dyn SkipPolicy>>,
    pub retry: Option<Arc<dyn RetryPolicy>>,
    pub no_rollback: Classes,
    pub keeps_outputs: bool,
    pub mask: Vec<String>,
    pub transaction: TransactionSettings,
    pub listeners: Vec<Factory<Box<dyn StepListener>>>,
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        self.skip.iter().try_for_each(|skip| skip.check())?;
        self.retry.iter().try_for_each(|retry| retry.check())
    }

    pub fn check_without_records(&self) -> Result<()> {
        if self.skip.is_some() || !self.mask.is_empty() {
            return Err(Error::config("this step has no records to skip or mask"));
        }
        Ok(())
    }
}

impl Step {
    /// Keeps the records that `policy` covers as rejects, instead of failing. A skipped record leaves
    /// nothing behind in the transaction, the contexts or the step's files.
    pub fn skip(self, policy: impl SkipPolicy) -> Self {
        let policy: Arc<dyn SkipPolicy> = Arc::new(policy);
        self.with(move |settings| settings.skip = Some(Arc::clone(&policy)))
    }

    /// Rolls back and tries again after the errors that `policy` covers, before any is skipped.
    pub fn retry(self, policy: impl RetryPolicy) -> Self {
        let policy: Arc<dyn RetryPolicy> = Arc::new(policy);
        self.with(move |settings| settings.retry = Some(Arc::clone(&policy)))
    }

    /// Spares errors of `class` their rollback. A record that a [`Processor`](crate::Processor)
    /// refuses is then skipped without the others being processed again, unless processing it had
    /// used the transaction or changed a context. A tasklet's call commits, and it is called again.
    pub fn no_rollback(self, class: impl Into<String>) -> Self {
        let class = class.into();
        self.with(move |settings| {
            settings.no_rollback = settings.no_rollback.clone().with(class.clone(), true)
        })
    }

    /// Keeps a [`Processor`](crate::Processor)'s outputs across a rollback, as for one that is slow or
    /// calls a service. An output whose making used the transaction or a context is still made again.
    pub fn keep_outputs(self) -> Self {
        self.with(|settings| settings.keeps_outputs = true)
    }

    /// Hides the values of these input columns in rejects, logs and messages.
    pub fn mask(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns: Vec<String> = columns.into_iter().map(Into::into).collect();
        self.with(move |settings| settings.mask.extend_from_slice(&columns))
    }

    /// Runs its transactions at this isolation level.
    pub fn isolation(self, isolation: Isolation) -> Self {
        self.with(move |settings| settings.transaction.isolation = Some(isolation))
    }

    /// Rolls back, with `transient.timeout`, a transaction that lasts longer than `timeout`.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(move |settings| settings.transaction.timeout = Some(timeout))
    }

    /// Says whether its work is in the checkpoint's transaction.
    pub fn propagation(self, propagation: Propagation) -> Self {
        self.with(move |settings| settings.transaction.propagation = propagation)
    }

    /// Calls a copy of `listener`.
    pub fn listener(self, listener: impl StepListener + Clone) -> Self {
        self.listener_with(copies(listener))
    }

    /// Calls the listener that `build` makes for each step execution.
    pub fn listener_with<L: StepListener>(
        self,
        build: impl Fn(&Scope) -> Result<L> + Send + Sync + 'static,
    ) -> Self {
        let build: Factory<Box<dyn StepListener>> =
            Arc::new(move |scope| Ok(Box::new(build(scope)?)));
        self.with(move |settings| settings.listeners.push(Arc::clone(&build)))
    }

    fn with(self, change: impl Fn(&mut Settings) + Send + Sync + 'static) -> Self {
        let before = self.definition;
        let definition = Arc::new(move |scope: &Scope| {
            let mut definition = before(scope)?;
            change(&mut definition.settings);
            Ok(definition)
        });
        Self { definition, ..self }
    }
}
