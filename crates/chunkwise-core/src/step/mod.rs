//! Steps: how they are defined, and how one execution of each kind runs.

mod builder;
mod child;
mod chunk;
mod driver;
mod execute;
mod manager;
mod settings;
mod start;
mod tasklet;

use std::collections::HashSet;
use std::sync::Arc;

pub use self::builder::{ChunkBuilder, ItemsBuilder, WriterBuilder};
use self::driver::Body;
pub(crate) use self::execute::execute;
pub(crate) use self::manager::Crew;
use self::settings::Settings;
pub use self::start::StartRules;
use self::tasklet::TaskletWork;
use crate::launch::{History, Run};
use crate::partition::manager_of;
use crate::protocol::{Committer, Decider, Ownership, Preparer, StepKey};
use crate::{
    ChunkContext, Error, Job, JobInstance, Launcher, Propagation, Repeat, Result, SavedState,
    Scope, Tasklet,
};

/// Builds a part of a step anew for each step execution.
pub(crate) type Factory<T> = Arc<dyn Fn(&Scope) -> Result<T> + Send + Sync>;

/// Hands each step execution its own copy of `prototype`.
pub(crate) fn copies<T: Clone + Send + 'static>(
    prototype: T,
) -> impl Fn(&Scope) -> Result<T> + Send + Sync {
    // The lock spares components the need to be `Sync`.
    let prototype = std::sync::Mutex::new(prototype);
    move |_| Ok(prototype.lock().unwrap_or_else(std::sync::PoisonError::into_inner).clone())
}

/// What a step does between claiming its checkpoint and recording its end.
trait Work: Send + Sync {
    /// Fails if `settings` do not suit this kind of step.
    fn check(&self, settings: &Settings) -> Result<()>;

    /// Builds the components of one step execution.
    fn build(
        &self,
        step: &Step,
        settings: &Settings,
        committer: &mut Committer<'_>,
    ) -> Result<Box<dyn Body>>;

    /// What each partition does, if it manages any.
    fn of_partitions(&self) -> Option<&Factory<Definition>> {
        None
    }

    /// Checks that the input can be resumed at `position`.
    fn verify(
        &self,
        _: &Run,
        _: &Step,
        _: &mut Scope,
        _position: &SavedState,
        _: &History,
    ) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
struct Definition {
    work: Arc<dyn Work>,
    settings: Settings,
}

/// One phase of a job, with a checkpoint of its own.
#[derive(Clone)]
#[must_use]
pub struct Step {
    name: String,
    decider: Factory<Option<Arc<dyn Decider>>>,
    branches: Vec<Factory<Vec<Arc<dyn Preparer>>>>,
    definition: Factory<Definition>,
    start_rules: Factory<StartRules>,
    /// Whether the definition needs a real scope.
    is_late: bool,
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Step").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Step {
    /// Begins a step that reads, processes and writes items, and commits after each `size` records.
    pub fn chunk(name: impl Into<String>, size: usize) -> ChunkBuilder {
        ChunkBuilder::new(name.into(), size)
    }

    /// A step that calls a copy of `tasklet` until it is finished.
    pub fn tasklet(name: impl Into<String>, tasklet: impl Tasklet + Clone) -> Self {
        let decider = tasklet.decider();
        Self::tasklet_with(name, copies(tasklet)).deciding_in(decider)
    }

    /// A step that calls a closure until it is finished.
    pub fn from_fn<F>(name: impl Into<String>, call: F) -> Self
    where
        F: FnMut(&mut ChunkContext<'_>) -> Result<Repeat> + Clone + Send + 'static,
    {
        Self::tasklet(name, call)
    }

    /// A step whose tasklet is built for each step execution. If the tasklet changes a database,
    /// name it with [`connection`](Step::connection).
    pub fn tasklet_with<T: Tasklet>(
        name: impl Into<String>,
        build: impl Fn(&Scope) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name.into(), TaskletWork(Arc::new(build)))
    }

    /// A step whose work, settings included, is defined when it starts. Its name, its start rules and
    /// its [`connection`](Step::connection) and branches are needed earlier, so they are this step's own.
    pub fn late(
        name: impl Into<String>,
        define: impl Fn(&Scope) -> Result<Step> + Send + Sync + 'static,
    ) -> Self {
        let definition = Arc::new(move |scope: &Scope| (define(scope)?.definition)(scope));
        Self::defined_by(name.into(), definition, true)
    }

    /// Keeps the checkpoint in `database`, and makes its transaction the chunk's. Without this it is
    /// the database that the writer or tasklet names, or else the repository.
    pub fn connection(self, database: impl Decider) -> Self {
        self.deciding_in(Some(Arc::new(database)))
    }

    /// As [`connection`](Step::connection), for a database that depends on the job's parameters or
    /// context. The step context is still empty then, since it comes out of that database.
    pub fn connection_with<D: Decider>(
        self,
        build: impl Fn(&Scope) -> Result<D> + Send + Sync + 'static,
    ) -> Self {
        self.connection_if(move |scope| build(scope).map(Some))
    }

    /// As [`connection_with`](Step::connection_with), where `None` leaves it to the repository.
    #[doc(hidden)]
    pub fn connection_if<D: Decider>(
        self,
        build: impl Fn(&Scope) -> Result<Option<D>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            decider: Arc::new(move |scope| Ok(build(scope)?.map(|decider| Arc::new(decider) as _))),
            ..self
        }
    }

    /// Commits each of its transactions in `database` too, in two phases. Writers of that database,
    /// and [`ChunkContext::transaction_on`], then work in that branch.
    pub fn branch(self, database: impl Preparer + Clone) -> Self {
        self.branches_with(move |_| Ok(vec![database.clone()]))
    }

    /// As [`branch`](Step::branch), for databases that are found as by
    /// [`connection_with`](Step::connection_with). The decider itself needs no branch, and gets none.
    pub fn branches_with<D: Preparer>(
        mut self,
        build: impl Fn(&Scope) -> Result<Vec<D>> + Send + Sync + 'static,
    ) -> Self {
        self.branches.push(Arc::new(move |scope| {
            Ok(build(scope)?.into_iter().map(|database| Arc::new(database) as _).collect())
        }));
        self
    }

    /// Fails if its settings make no sense, as far as they are known before it starts.
    pub fn check(&self) -> Result<()> {
        if self.is_late {
            return Ok(());
        }
        let nothing = Scope::default();
        let definition = self.define(&nothing)?;
        self.of_each_partition(definition, &nothing).map(drop)
    }

    /// The step's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn new(name: String, work: impl Work + 'static) -> Self {
        let definition = Definition { work: Arc::new(work), settings: Settings::default() };
        Self::defined_by(name, Arc::new(copies(definition)), false)
    }

    fn defined_by(name: String, definition: Factory<Definition>, is_late: bool) -> Self {
        let start_rules = Arc::new(copies(StartRules::default()));
        Self {
            name,
            decider: Arc::new(copies(None)),
            branches: Vec::new(),
            definition,
            start_rules,
            is_late,
        }
    }

    pub(crate) fn renamed(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    fn define(&self, scope: &Scope) -> Result<Definition> {
        let definition = (self.definition)(scope)?;
        match scope.partition.is_some() || scope.is_replay() {
            true => self.of_each_partition(definition, scope),
            false => self.checked(definition),
        }
    }

    fn of_each_partition(&self, whole: Definition, scope: &Scope) -> Result<Definition> {
        let each = whole.work.of_partitions().map(|each| each(scope)).transpose()?.unwrap_or(whole);
        match each.work.of_partitions() {
            Some(_) => Err(Error::config("a step is partitioned only once")),
            None => self.checked(each),
        }
    }

    fn checked(&self, definition: Definition) -> Result<Definition> {
        definition.settings.check()?;
        if self.has_branches()
            && definition.settings.transaction.propagation == Propagation::NotSupported
        {
            return Err(Error::config("a step with no transaction cannot commit in two phases"));
        }
        definition.work.check(&definition.settings)?;
        Ok(definition)
    }

    fn deciding_in(self, decider: Option<Arc<dyn Decider>>) -> Self {
        Self { decider: Arc::new(copies(decider)), ..self }
    }

    /// The step of `job` that has this name, or whose partition has.
    pub(crate) fn named(job: Option<&Job>, name: &str) -> Result<Self> {
        let find = |name| job?.steps().find(|step| step.name == name);
        let step =
            find(name).or_else(|| find(manager_of(name)?.0)).map(|step| step.clone().renamed(name));
        step.ok_or_else(|| Error::config("its definition is not at hand"))
    }

    pub(crate) fn has_branches(&self) -> bool {
        !self.branches.is_empty()
    }

    /// Connects to its decider.
    pub(crate) fn connect(
        &self,
        launcher: &Launcher,
        instance: &JobInstance,
        scope: &Scope,
    ) -> Result<Ownership> {
        let decider = (self.decider)(scope)?.unwrap_or_else(|| launcher.repository.decider());
        let mut prepared =
            self.branches.iter().map(|build| build(scope)).collect::<Result<Vec<_>>>()?.concat();
        let mut names = HashSet::from([decider.name()]);
        prepared.retain(|resource| names.insert(resource.name()));
        Ownership::connect(launcher, decider, prepared, StepKey::new(instance, &self.name))
    }

    pub(crate) fn verify(
        &self,
        run: &Run,
        scope: &mut Scope,
        position: &SavedState,
        history: &History,
    ) -> Result<()> {
        self.define(scope)?.work.verify(run, self, scope, position, history)
    }
}
