//! A job file's listener at work. It fills in its settings at each call, so they see the contexts as
//! they then are.

use std::sync::Arc;

use chunkwise_core::listener::{JobListener, StepListener};
use chunkwise_core::{
    BatchStatus, ChunkContext, Counters, Error, ExitStatus, JobExecution, Reject, Result, Scope,
    StepExecution, Value,
};

use super::action::{Action, Code, Level};
use super::{Event, Hearing, ListenerPlan};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::facts::Facts;
use crate::late::{Name, Setting};

#[derive(Clone)]
pub(super) struct Listener {
    pub plan: Arc<ListenerPlan>,
    pub connections: Connections,
    /// Whether its connection holds the step's checkpoint.
    pub is_in_transaction: bool,
    pub hearing: Hearing,
}

impl Listener {
    fn hear(
        &self,
        event: Event,
        cx: &mut ChunkContext<'_>,
        facts: impl FnOnce(Facts) -> Facts,
    ) -> Result<Option<ExitStatus>> {
        let ListenerPlan { on, when, action, place, .. } = &*self.plan;
        // What prepares or rounds off a whole load, such as emptying its table, would ruin a replay.
        let would_ruin = cx.is_replay() && event.frames_the_step() && action.has_effects();
        if !on.contains(&event) || !self.hearing.covers(event) || would_ruin {
            return Ok(None);
        }
        let facts = facts(Facts::of(cx));
        let acted = match when.as_ref().map_or(Ok(true), |(when, _)| facts.hold(when, cx)) {
            Ok(true) => self.act(event, &facts, cx),
            held => held.map(|_| None),
        };
        acted.map_err(|error| match error.place().is_some_and(|own| own == place.to_string()) {
            true => error.about("the listener"),
            false => error.about(format_args!("the listener at {place}")),
        })
    }

    /// For the events that fall outside any transaction.
    fn overhear(
        &self,
        event: Event,
        scope: &Scope,
        facts: impl FnOnce(Facts) -> Facts,
    ) -> Result<()> {
        self.hear(event, &mut ChunkContext::detached(&mut scope.clone()), facts).map(drop)
    }

    fn act(
        &self,
        event: Event,
        facts: &Facts,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        match &self.plan.action {
            Action::Log { message, level } => {
                let message = Binder::for_use(cx, |binder| binder.optional(message))?;
                log(*level, message.as_deref().unwrap_or(event.name()), facts, cx);
            }
            Action::Sql { connection, statements } => {
                let database =
                    Binder::for_use(cx, |binder| connection.bind(binder, &self.connections))?;
                let sql = database.tasklet(statements.clone());
                match self.is_in_transaction && event.has_transaction() {
                    true => sql.run_in(cx, &facts.values())?,
                    false => sql.run_apart(cx, &facts.values())?,
                }
            }
            Action::Command(program) => {
                let mut command = Binder::for_use(cx, |binder| program.bind(binder))?;
                // A record may be longer than an environment can hold.
                for (name, value) in facts.values().iter().filter(|(name, _)| *name != "raw") {
                    let text = value.to_string();
                    let text = &text[..text.floor_char_boundary(2500)];
                    command = command.env(format!("CHUNKWISE_{}", name.to_uppercase()), text);
                }
                command.run(cx)?;
            }
            Action::Promote { keys, allows_missing, set } => {
                let keys = Binder::for_use(cx, |binder| binder.list(keys))?;
                let is_wanted =
                    |key: &String| !allows_missing || cx.step_context().value(key).is_some();
                let kept =
                    keys.into_iter().filter(is_wanted).map(|key| Ok((promoted(&key, cx)?, key)));
                let computed = set
                    .iter()
                    .map(|(key, (value, _))| Ok((facts.disclose(value, cx)?, key.clone())));
                for (value, key) in kept.chain(computed).collect::<Result<Vec<_>>>()? {
                    cx.job_context_mut().put(key, value);
                }
            }
            Action::ExitCode(Code::Fixed(code)) => {
                return Binder::for_use(cx, |binder| {
                    binder.stored(code).map(|code| Some(ExitStatus::new(code.0)))
                });
            }
            Action::ExitCode(Code::Computed((code, _))) => {
                let code = facts.disclose(code, cx)?.get::<Option<String>>()?;
                let unfit = || Error::config(format!("an exit code must be {}", Name::EXPECTED));
                let code = code.map(|code| Name::from_text(&code).ok_or_else(unfit));
                return Ok(code.transpose()?.map(|code| ExitStatus::new(code.0)));
            }
        }
        Ok(None)
    }
}

fn promoted(key: &str, scope: &Scope) -> Result<Value> {
    let missing = || Error::config(format!("the step context has no `{key}` to promote"));
    scope.step_context().value(key).cloned().ok_or_else(missing)
}

fn log(level: Level, message: &str, facts: &Facts, scope: &Scope) {
    let told = facts.values().into_iter().filter(|(_, value)| !value.to_string().is_empty());
    let told = told.map(|(name, value)| match value {
        Value::Text(text) => format!(" {name}={:?}", scope.parameters().without_secrets(&text)),
        other => format!(" {name}={other}"),
    });
    let line =
        format!("{}:{}", scope.parameters().without_secrets(message), told.collect::<String>());
    match level {
        Level::Info => tracing::info!("{line}"),
        Level::Warn => tracing::warn!("{line}"),
        Level::Error => tracing::error!("{line}"),
    }
}

impl StepListener for Listener {
    fn watches_chunks(&self) -> bool {
        self.plan.on.iter().any(|event| event.stops_read_ahead())
    }

    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        // A resumed step must find its table as it left it.
        if self.plan.action.has_effects() && !cx.is_first_start() {
            return Ok(());
        }
        self.hear(Event::BeforeStep, cx, |facts| facts).map(drop)
    }

    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let needs_result = matches!(self.plan.action, Action::Promote { .. } | Action::ExitCode(_));
        if needs_result && (step.status != BatchStatus::Completed || cx.is_replay()) {
            return Ok(None);
        }
        self.hear(Event::AfterStep, cx, |facts| facts.ended(step))
    }

    fn before_chunk(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.hear(Event::BeforeChunk, cx, |facts| facts).map(drop)
    }

    fn on_skip(&mut self, reject: &Reject, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.hear(Event::Skip, cx, |facts| facts.reject(reject)).map(drop)
    }

    fn before_commit(&mut self, chunk: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.hear(Event::BeforeCommit, cx, |facts| facts.counters(*chunk)).map(drop)
    }

    fn after_chunk(&mut self, step: &StepExecution, scope: &Scope) -> Result<()> {
        self.overhear(Event::AfterChunk, scope, |facts| facts.counters(step.totals()))
    }

    fn on_chunk_error(&mut self, error: &Error, scope: &Scope) -> Result<()> {
        self.overhear(Event::ChunkError, scope, |facts| facts.error(error))
    }

    fn on_retry_error(&mut self, error: &Error, attempt: u32, scope: &Scope) -> Result<()> {
        self.overhear(Event::Retry, scope, |facts| {
            facts.error(error).count("attempt", attempt.into())
        })
    }
}

impl JobListener for Listener {
    fn before_job(&mut self, job: &JobExecution, cx: &mut ChunkContext<'_>) -> Result<()> {
        // As before a step: what has prepared the first step must not undo it.
        if self.plan.action.has_effects() && !job.details.earlier_steps.is_empty() {
            return Ok(());
        }
        self.hear(Event::BeforeJob, cx, |facts| facts).map(drop)
    }

    fn after_job(
        &mut self,
        job: &JobExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        self.hear(Event::AfterJob, cx, |facts| facts.outcome(job.status, &job.exit))
    }
}
