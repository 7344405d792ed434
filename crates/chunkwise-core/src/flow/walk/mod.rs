//! One job execution's way through its flow, or through a branch of it.
//! [`Flow`](super::Flow) states the rules.

mod cause;
mod resume;
mod share;
mod split;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use self::cause::Cause;
pub(super) use self::split::Fork;
use super::graph::{Graph, Kind, Node, Target};
use super::lane::Lane;
use crate::launch::{History, Run};
use crate::{
    BatchStatus, Error, Event, ExecutionContext, ExitStatus, JobExecution, Result, Step,
    StepExecution, class, step,
};

/// What a walk knows besides its node. It is stored with each step execution that it begins, so a
/// takeover finds it with the last of those.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    /// The most severe exit code that a transition has given.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<String>,
    /// In a loop, step executions up to this id belong to rounds that are over.
    horizon: i64,
    /// The highest that the horizon has been, which a branch hands on to the loop around its split.
    furthest: i64,
    /// The job execution that began the walk. A step that has run since then is never passed over.
    began: i64,
}

/// Why a walk does not reach an end of its flow.
enum Halt {
    /// A transition stops the job.
    Stop,
    /// A step has stopped, or the job is asked to.
    Interruption,
    Failure(Vec<Cause>),
    /// The repository did not take a step's record, so the job's end cannot be recorded either.
    Unrecorded(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        if error.is(class::FENCED) {
            Self::Unrecorded(error)
        } else {
            Self::Failure(vec![error.into()])
        }
    }
}

pub(crate) struct Walk<'a> {
    run: &'a Run,
    graph: &'a Graph,
    job: &'a mut JobExecution,
    history: &'a mut History,
    /// The branch that it walks, unless that is the job's own flow.
    lane: Option<&'a Lane<'a>>,
    place: Place,
    circle: Option<usize>,
    /// The step that ran or was passed over last, until the flow that it is in ends.
    last: Option<StepExecution>,
    has_passed_over_last: bool,
    /// Why that step or the last split failed, which outlasts its flow.
    causes: Vec<Cause>,
    /// Whether it has asked a decider.
    has_asked: bool,
    /// The splits that it has been through.
    joined: HashSet<&'a str>,
    /// The node and the exit code that chose the last transition.
    choice: (&'a Node, String),
}

impl<'a> Walk<'a> {
    pub fn new(
        run: &'a Run,
        graph: &'a Graph,
        job: &'a mut JobExecution,
        history: &'a mut History,
    ) -> Self {
        Self {
            place: Place { began: job.id, ..Place::default() },
            run,
            graph,
            job,
            history,
            lane: None,
            circle: None,
            last: None,
            has_passed_over_last: false,
            causes: Vec::new(),
            has_asked: false,
            joined: HashSet::new(),
            choice: (&graph.nodes[0], String::new()),
        }
    }

    /// Gives the job execution its end. It fails only if a step could not be recorded.
    pub fn finish(mut self) -> Result<()> {
        let status = match self.follow() {
            Ok(status) => status,
            Err(Halt::Stop) => BatchStatus::Stopped,
            Err(Halt::Interruption) => {
                // Only an ending of the flow hands the transitions' codes to the job.
                self.place.exit_code = None;
                self.job.details.suspended = self.run.is_only_suspended();
                BatchStatus::Stopped
            }
            Err(Halt::Unrecorded(error)) => return Err(error),
            Err(Halt::Failure(mut causes)) => {
                causes.iter_mut().for_each(|it| it.error = self.run.explain(it.error.clone()));
                let exit = ExitStatus::from(BatchStatus::Failed).described(self.note(causes));
                self.job.end(BatchStatus::Failed, exit, self.run.clock.now());
                return Ok(());
            }
        };
        let mut exit = ExitStatus::from(status);
        exit = self.place.exit_code.iter().map(ExitStatus::new).fold(exit, ExitStatus::and);
        if status == BatchStatus::Failed {
            let causes = self.causes_of_failure();
            exit = exit.described(self.note(causes));
        } else if !self.has_run_a_step() {
            exit = exit.and(ExitStatus::new("NOOP"));
        }
        self.job.end(status, exit, self.run.clock.now());
        Ok(())
    }

    fn follow(&mut self) -> Result<BatchStatus, Halt> {
        let mut target = self.take_over()?.unwrap_or(&Target::Node(0));
        loop {
            target = match target {
                Target::Node(index) => self.visit(&self.graph.nodes[*index])?,
                Target::Stop { restart, .. }
                    if self.has_passed_over_last || !self.has_run_a_step() =>
                {
                    restart
                }
                Target::Stop { code, restart } => {
                    return self.stop(code.as_deref(), restart).and(Err(Halt::Stop));
                }
                Target::End { status, code, exit } => {
                    self.merge(code.as_deref().or(Some(status.name())));
                    let Some(exit) = exit else { return Ok(*status) };
                    (self.last, self.has_passed_over_last) = (None, false);
                    self.route(&self.graph.nodes[*exit], status.name())?
                }
            };
        }
    }

    fn stop(&mut self, code: Option<&str>, restart: &Target) -> Result<(), Halt> {
        let (nodes, mut node) = (&self.graph.nodes, self.choice.0);
        let restarts_here = restart.node().is_some_and(|index| nodes[index].name == node.name);
        if node.step().is_some() && !restarts_here {
            self.abandon_if_failed()?;
        }
        self.merge(code);
        // Each flow around it must expect the stop, though where that would lead does not matter.
        while let Some(exit) = node.exit {
            node = &nodes[exit];
            self.route(node, BatchStatus::Stopped.name())?;
        }
        Ok(())
    }

    /// Whether this execution has, or a killed one that it goes on from. Other branches do not count.
    fn has_run_a_step(&self) -> bool {
        !self.job.steps.is_empty()
            || self.history.interrupted_at().is_some()
            || self.fork().is_some_and(|fork| fork.has_run_a_step)
    }

    fn fork(&self) -> Option<&'a Fork> {
        self.lane?.forks.last()
    }

    /// How many splits are around it.
    fn depth(&self) -> usize {
        self.lane.map_or(0, |lane| lane.forks.len())
    }

    fn floor(&self) -> i64 {
        self.fork().map_or(0, |fork| fork.floor)
    }

    fn visit(&mut self, node: &'a Node) -> Result<&'a Target, Halt> {
        match &node.kind {
            Kind::Step(step) => self.visit_step(node, step),
            Kind::Split(branches) => self.visit_split(node, branches),
            Kind::Decider(decide) => {
                self.has_asked = true;
                let (name, context) = match &self.last {
                    Some(last) => (last.name.as_str(), last.context.clone()),
                    None => ("", ExecutionContext::new()),
                };
                let scope = self.run.scope(name, &self.job.context, &context);
                let code = Error::catching(|| decide(&scope, self.last.as_ref()));
                let code = code.map_err(|e| e.about(format_args!("decider `{}`", node.name)))?;
                let target = self.route(node, &code)?;
                match self.unfinished_round(node, target) {
                    Some(step) => self.visit(step),
                    None => Ok(target),
                }
            }
            Kind::Entrance | Kind::Exit => self.route(node, ""),
        }
    }

    fn enter(&mut self, node: &Node) -> Result<(), Halt> {
        self.abandon_if_failed()?;
        if node.circle.is_none() || node.circle != self.circle {
            (self.circle, self.place.horizon) = (node.circle, 0);
        }
        Ok(())
    }

    /// Whether `step` is of an earlier walk, and of the round that this one is in.
    fn is_to_pass_over(&self, step: &StepExecution) -> bool {
        step.id > self.place.horizon.max(self.floor()) && step.job_execution < self.place.began
    }

    fn advance(&mut self, horizon: i64) {
        (self.place.horizon, self.place.furthest) = (horizon, self.place.furthest.max(horizon));
    }

    fn visit_step(&mut self, node: &'a Node, step: &Step) -> Result<&'a Target, Halt> {
        self.enter(node)?;
        let earlier = self.history.last_step(self.job, step.name());
        match earlier.filter(|step| self.is_to_pass_over(step)).cloned() {
            Some(earlier) if earlier.status == BatchStatus::Unknown => {
                return Err(earlier.unknown().into());
            }
            Some(earlier)
                if earlier.status == BatchStatus::Completed && self.rules(step)?.if_complete => {}
            Some(earlier)
                if matches!(earlier.status, BatchStatus::Completed | BatchStatus::Abandoned) =>
            {
                self.run.emit(Event::StepPassedOver(&earlier));
                self.advance(earlier.id);
                return self.leave(node, earlier, true);
            }
            _ => self.advance(i64::MAX),
        }
        let ended = self.start(step)?;
        self.leave(node, ended, false)
    }

    fn rules(&self, step: &Step) -> Result<crate::StartRules> {
        let scope = self.run.scope(step.name(), &self.job.context, &ExecutionContext::new());
        Error::catching(|| step.start_rules(&scope))
    }

    fn start(&mut self, step: &Step) -> Result<StepExecution, Halt> {
        if self.run.stop_requested_now() {
            return Err(Halt::Interruption);
        }
        let (name, limit) = (step.name(), self.rules(step)?.limit as usize);
        let is_start =
            |earlier: &&StepExecution| earlier.name == name && earlier.has_used_a_start();
        if limit > 0 && self.history.steps(self.job).filter(is_start).count() >= limit {
            let message = format!("step `{name}` has used up its start limit of {limit}");
            let hint = "raise the limit, or abandon this instance and run another";
            return Err(Error::new(class::START_LIMIT, message).with_hint(hint).into());
        }
        let ended =
            step::execute(self.run, step, self.place.clone(), self.lane, self.job, self.history);
        Some(ended.map_err(Halt::Unrecorded)?)
            .filter(|ended| ended.status != BatchStatus::Stopped)
            .ok_or(Halt::Interruption)
    }

    fn leave(
        &mut self,
        node: &'a Node,
        step: StepExecution,
        is_passed_over: bool,
    ) -> Result<&'a Target, Halt> {
        let mut code = step.exit.code.clone();
        if node.has_default_routes && step.status == BatchStatus::Failed {
            self.merge(Some(&std::mem::replace(&mut code, step.status.to_string())));
        }
        // Each failure in a branch is told again with the branch's name.
        let told = if self.lane.is_some() { usize::MAX } else { 1 };
        self.causes = step.details.failures.iter().take(told).cloned().map(Cause::from).collect();
        (self.last, self.has_passed_over_last) = (Some(step), is_passed_over);
        self.route(node, &code)
    }

    fn route(&mut self, node: &'a Node, code: &str) -> Result<&'a Target, Halt> {
        self.choice = (node, code.to_owned());
        let unmatched = || {
            let message =
                format!("no transition of `{}` matches its exit code `{code}`", node.name);
            Error::config(message).with_hint("add one that does").into()
        };
        node.routes.find(code).map(|(_, target)| target).ok_or_else(unmatched)
    }

    fn merge(&mut self, code: Option<&str>) {
        let codes = self.place.exit_code.as_deref().into_iter().chain(code);
        self.place.exit_code =
            codes.map(ExitStatus::new).reduce(ExitStatus::and).map(|exit| exit.code);
    }

    /// The flow has dealt with the failure, so no restart may go back to it.
    fn abandon_if_failed(&mut self) -> Result<(), Halt> {
        let Some(last) = self.last.as_mut().filter(|last| last.status == BatchStatus::Failed)
        else {
            return Ok(());
        };
        let executions = std::iter::once(&mut *self.job).chain(&mut self.history.executions);
        let mut steps = executions.flat_map(|execution| execution.steps.iter_mut().rev());
        last.status = BatchStatus::Abandoned;
        if let Some(stored) = steps.find(|step| step.id == last.id) {
            stored.status = last.status;
            let saved =
                self.run.lease.confirm().and_then(|()| self.run.repository.correct_step(stored));
            saved.map_err(Halt::Unrecorded)?;
        }
        Ok(())
    }
}
