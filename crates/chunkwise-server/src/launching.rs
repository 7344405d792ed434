//! The ways to an accepted launch: new, next, a restart, a replay, and going on with one of those.

use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::sync::Arc;

use chunkwise_control::{ChosenRejects, Definition, Given, Selection};
use chunkwise_core::{
    BatchStatus, Error, JobExecution, JobParameters, Operator, Registry, Replay, Type,
};
use chunkwise_jobfile::{AllowedPaths, Purpose};
use tempfile::{NamedTempFile, TempPath};

use crate::app::{App, execution};
use crate::catalog::Served;
use crate::refusal::{Answer, Refusal};
use crate::runs::{Admitted, Order, ReplayOrder};

impl App {
    /// A caller's launch, which with `is_next` the job's incrementer completes.
    pub fn launch(
        self: &Arc<Self>,
        job: &str,
        mut given: Given,
        is_next: bool,
    ) -> Answer<JobExecution> {
        let served = self.catalog.current(job)?;
        let definition = &served.definition;
        let known = definition.known_parameters(&given)?;
        // Before the check, which reads the input's header.
        definition.confine(&given, &known, &self.allowed())?;
        self.runs.in_turn(job, || {
            if is_next {
                given.extend(definition.next(&self.launcher()?, &given, &known)?);
            }
            definition.check(&given, Purpose::Run)?;
            self.enqueue(definition, &given)
        })
    }

    /// The caller has the job's turn.
    pub fn enqueue(
        self: &Arc<Self>,
        definition: &Definition,
        given: &Given,
    ) -> Answer<JobExecution> {
        let (job, parameters) = (&definition.job, definition.parameters(given)?);
        self.refuse_if_live(|live| {
            live.instance.job == job.name() && identity(&live.parameters).eq(identity(&parameters))
        })?;
        let _place = self.runs.reserve(self)?;
        let queued = self.launcher()?.enqueue(job, parameters)?;
        self.runs.accept(
            self,
            Admitted { job: queued, order: Order::new(definition, given), input: None },
        )
    }

    pub fn restart(self: &Arc<Self>, id: i64, further: Given) -> Answer<JobExecution> {
        let last = execution(&self.launcher()?, id)?;
        let served = self.served_for(&last, &further)?;
        let definition = &served.definition;
        require_folder(&last)?;
        if definition.file.is_some() && last.details.replay_of.is_none() {
            definition.check(&definition.for_restart(further.clone(), &last)?, Purpose::Run)?;
        }
        self.runs.in_turn(served.name(), || {
            self.refuse_if_live(|live| live.instance == last.instance)?;
            let _place = self.runs.reserve(self)?;
            self.enqueue_restart(&served, Order::new(definition, &further), &last, &further)
        })
    }

    /// `None` if no reject is open.
    pub fn replay(
        self: &Arc<Self>,
        id: i64,
        selection: Selection,
        mended: Option<&[u8]>,
        further: Given,
    ) -> Answer<Option<JobExecution>> {
        let launcher = self.launcher()?;
        let of = execution(&launcher, id)?;
        let served = self.served_for(&of, &further)?;
        require_folder(&of)?;
        let only = selection.only.clone();
        let chosen = ChosenRejects::new(&launcher, &of, selection)?;
        let steps = match mended {
            Some(_) => chosen.only_input()?.into_iter().map(str::to_owned).collect(),
            None => chosen.steps.clone(),
        };
        self.runs.in_turn(served.name(), || {
            let _place = self.runs.reserve(self)?;
            let mut spooled = mended.map(|bytes| self.spooled(bytes)).transpose()?;
            let mut order = Order::new(&served.definition, &further);
            let parameters =
                further.iter().filter(|pair| !order.secrets.contains(pair)).cloned().collect();
            let mended = spooled.as_ref().map(|file| file.to_path_buf());
            order.replay = Some(ReplayOrder { of: id, steps, done: 0, only, mended, parameters });
            let accepted = self.enqueue_replay(&served, order)?;
            // From here on, the order sees to the file.
            spooled.iter_mut().for_each(|file| file.disable_cleanup(accepted.is_some()));
            Ok(accepted)
        })
    }

    /// Goes on with an order whose instance stands at `last`. It has had its place, and so needs none.
    pub fn resume(
        self: &Arc<Self>,
        served: &Served,
        mut order: Order,
        last: &JobExecution,
    ) -> Answer<Option<JobExecution>> {
        self.runs.in_turn(served.name(), || match &mut order.replay {
            Some(replay) => {
                replay.done += usize::from(last.status == BatchStatus::Completed);
                self.enqueue_replay(served, order)
            }
            None => {
                let secrets = order.secrets.clone();
                self.enqueue_restart(served, order, last, &secrets).map(Some)
            }
        })
    }

    /// An operator that knows the served jobs, and reaches the databases of `execution` with `secrets`.
    pub fn operator(&self, secrets: &Given, execution: &JobExecution) -> Answer<Operator> {
        let (listing, mut registry) = (self.catalog.listing(), Registry::new());
        for served in listing.values().filter_map(|entry| entry.served()) {
            registry.register(served.definition.job.clone())?;
        }
        let operator = Operator::new(self.launcher()?, registry);
        if secrets.is_empty() && !listing.contains_key(&execution.instance.job) {
            return Ok(operator);
        }
        Ok(match self.served_for(execution, secrets) {
            Ok(served) => operator.with_secrets(served.definition.known_parameters(secrets)?),
            Err(_) if secrets.is_empty() => operator,
            Err(refusal) => return Err(refusal),
        })
    }

    /// The job of `execution`, if a caller may give it these `further` parameters.
    fn served_for(&self, execution: &JobExecution, further: &Given) -> Answer<Arc<Served>> {
        let job = &execution.instance.job;
        if !self.catalog.listing().contains_key(job) {
            let error = Error::config(format!("this server has no job `{job}`"));
            return Err(Refusal::of_action(
                error.with_hint("use the command line, where its file is"),
            ));
        }
        let served = self.catalog.current(job)?;
        Definition::keep_identity(further, execution)?;
        if !further.is_empty() {
            let definition = &served.definition;
            let mut all = definition.with_recorded(further.clone(), execution);
            all.retain(|(name, _)| !name.starts_with("replay."));
            let known = definition.known_parameters(&all)?;
            // A new text may lead elsewhere together with recorded ones than it did before.
            let is_text = |name: &str| {
                let is_path =
                    definition.specs().iter().any(|spec| spec.name == name && spec.is_path);
                !is_path
                    && known
                        .value(name)
                        .is_some_and(|value| matches!(value.ty(), Some(Type::Text | Type::Json)))
            };
            let has_text = further.iter().any(|(name, _)| is_text(name));
            all.retain(|pair| further.contains(pair) || (has_text && is_text(&pair.0)));
            definition.confine(&all, &known, &self.allowed())?;
        }
        Ok(served)
    }

    /// Less what the served jobs are made of now, whatever those files are called.
    fn allowed(&self) -> AllowedPaths {
        let listing = self.catalog.listing();
        let jobs = listing.values().filter_map(|entry| entry.served()?.definition.file.as_ref());
        let files = jobs.filter(|file| file.is_spring()).flat_map(|file| file.files());
        files.fold(self.allowed.clone(), |allowed, file| allowed.withhold(file))
    }

    /// Spares the wait for a lease that is this server's own.
    fn refuse_if_live(&self, is_the_same: impl Fn(&JobExecution) -> bool) -> Answer<()> {
        let Some(id) = self.runs.find(is_the_same) else { return Ok(()) };
        if !self.launcher()?.repository().status(id)?.is_some_and(BatchStatus::is_running) {
            return Ok(());
        }
        let reason = format!("the job is already running with these parameters, as execution {id}");
        Err(Refusal::already_running(reason, Some(id)))
    }

    fn enqueue_restart(
        self: &Arc<Self>,
        served: &Served,
        order: Order,
        last: &JobExecution,
        further: &Given,
    ) -> Answer<JobExecution> {
        let mut registry = Registry::new();
        registry.register(served.definition.job.clone())?;
        let definition = &served.definition;
        // The engine has none of a Spring job's declarations, and so none of its defaults.
        let further = match definition.is_spring() && last.details.replay_of.is_none() {
            true => definition.parameters(&definition.for_restart(further.clone(), last)?)?,
            false => definition.further(further)?,
        };
        let job = Operator::new(self.launcher()?, registry).enqueue_restart(last.id, further)?;
        self.runs.accept(self, Admitted { job, order, input: None })
    }

    /// Queues the replay of the first of the order's steps that has any open reject.
    fn enqueue_replay(
        self: &Arc<Self>,
        served: &Served,
        mut order: Order,
    ) -> Answer<Option<JobExecution>> {
        let (launcher, replay) = (self.launcher()?, order.replay.take().unwrap_or_default());
        let further =
            served.definition.further(&[&order.secrets[..], &replay.parameters].concat())?;
        let of = execution(&launcher, replay.of)?;
        for (done, step) in replay.steps.iter().enumerate().skip(replay.done) {
            let selection = Selection { step: Some(step.clone()), only: replay.only.clone() };
            let chosen = ChosenRejects::new(&launcher, &of, selection)?;
            let (what, input) = match &replay.mended {
                Some(file) => {
                    (Replay::new(&chosen.instance, step, file).among(&replay.steps), None)
                }
                None => {
                    let input = chosen.as_stored(step).map_err(Refusal::of_action)?;
                    (Replay::new(&chosen.instance, step, &*input), Some(input))
                }
            };
            let what = what.only(replay.only.iter().copied());
            if let Some(job) =
                launcher.enqueue_replay(&served.definition.job, what, further.clone())?
            {
                order.replay = Some(ReplayOrder { done, ..replay.clone() });
                return self.runs.accept(self, Admitted { job, order, input }).map(Some);
            }
        }
        Ok(None)
    }

    fn spooled(&self, bytes: &[u8]) -> std::io::Result<TempPath> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.spool)?;
        let mut file = NamedTempFile::with_prefix_in("mended-", &self.spool)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        std::fs::File::open(&self.spool)?.sync_all()?;
        Ok(file.into_temp_path())
    }
}

fn require_folder(execution: &JobExecution) -> Answer<()> {
    Definition::require_folder(execution).map_err(|error| {
        Refusal::of_action(error.with_hint("use the command line, in that folder"))
    })
}

fn identity(
    parameters: &JobParameters,
) -> impl Iterator<Item = (&str, &chunkwise_core::JobParameter)> {
    parameters.iter().filter(|(_, parameter)| parameter.identifying)
}
