//! One job execution's way through its flow.

use super::codes::{ABANDONED, COMPLETED, FAILED, NOOP, STOPPED, best_match, worse};
use super::loops::Ways;
use super::step::{self, only};
use super::{MOST_VISITS, Outcome, Progress, World};
use crate::compat::rules::Rule;
use crate::compat::scenario::{Job, Kind, NO_STEP, Node, Step, Then, Transition};
use crate::compat::trace::StepRun;

pub struct Walk<'w, 'a> {
    world: &'w mut World<'a>,
    steps: Vec<StepRun>,
    ways: Ways,
    round: Round,
    last: Option<Visit>,
    /// The worst code of the endings so far, those of nested flows included.
    exit_code: &'static str,
}

/// How far a restart has followed the last round of the loop that it is in.
#[derive(Default)]
struct Round {
    step: String,
    /// What ran up to this visit belongs to earlier rounds.
    caught_up: u32,
}

/// The step that the flow reached last. The end of a nested flow forgets it.
struct Visit {
    name: String,
    outcome: Outcome,
    has_run: bool,
}

/// Ends the job at once with this status, whatever its transitions say.
struct Abort(&'static str);

impl<'w, 'a> Walk<'w, 'a> {
    pub fn through(job: &Job, world: &'w mut World<'a>) -> (Outcome, Vec<StepRun>) {
        let mut walk = Self {
            world,
            steps: Vec::new(),
            ways: Ways::of(&job.nodes),
            round: Round::default(),
            last: None,
            exit_code: COMPLETED,
        };
        let mut outcome = match walk.flow(&job.nodes, "") {
            Ok(status) => Outcome { status, exit_code: worse(walk.exit_code, status) },
            Err(Abort(status)) => only(status),
        };
        if walk.steps.is_empty() && outcome.status != FAILED {
            outcome.exit_code = worse(outcome.exit_code, NOOP);
        }
        (outcome, walk.steps)
    }

    /// The status that the flow ends with.
    fn flow(&mut self, nodes: &[Node], prefix: &str) -> Result<&'static str, Abort> {
        let mut index = 0;
        loop {
            let node = &nodes[index];
            let code = self.visit(node, &format!("{prefix}{}", node.name))?;
            let usual = self.usual_transition(node, code, nodes.get(index + 1));
            let transition = match node.transitions.is_empty() {
                true => &usual,
                false => best_match(&node.transitions, code).ok_or(Abort(FAILED))?,
            };
            if matches!(node.kind, Kind::Flow(_)) && code == STOPPED {
                return Ok(STOPPED);
            }
            let status = match transition.then {
                Then::Next => None,
                Then::End => Some(self.end(COMPLETED, transition)),
                Then::Fail => Some(self.end(FAILED, transition)),
                Then::Stop => self.stop(node, transition, prefix),
            };
            let is_target = |node: &Node| transition.target.as_ref() == Some(&node.name);
            match (status, nodes.iter().position(is_target)) {
                (None, Some(target)) => index = target,
                (status, _) => return Ok(status.unwrap_or(COMPLETED)),
            }
        }
    }

    fn end(&mut self, status: &'static str, transition: &Transition) -> &'static str {
        self.exit_code = worse(self.exit_code, transition.exit_code.unwrap_or(status));
        status
    }

    /// The status that the flow ends with, or `None` if it crosses the stop.
    fn stop(&mut self, node: &Node, stop: &Transition, prefix: &str) -> Option<&'static str> {
        let last = self.last.as_ref();
        if self.steps.is_empty() || last.is_some_and(|last| last.outcome.status == ABANDONED) {
            return None;
        }
        let target = stop.target.as_ref().map(|target| format!("{prefix}{target}"));
        let may_go_round = self.world.obeys(Rule::LoopRunsAgain);
        let is_crossed = last.is_some_and(|last| {
            !last.has_run && (may_go_round || target.as_ref() != Some(&last.name))
        });
        if matches!(node.kind, Kind::Step(_)) && stop.target.as_ref() != Some(&node.name) {
            self.abandon_failed_step();
        }
        if !(is_crossed && self.world.obeys(Rule::CrossedStopLeavesNoCode)) {
            self.end(STOPPED, stop);
        }
        (!is_crossed).then_some(STOPPED)
    }

    /// The code that picks the node's transition.
    fn visit(&mut self, node: &Node, name: &str) -> Result<&'static str, Abort> {
        self.world.visits += 1;
        if self.world.visits > MOST_VISITS {
            return Err(Abort(FAILED));
        }
        match &node.kind {
            Kind::Step(step) => self.step(step, name),
            Kind::Flow(nodes) => {
                self.flow(nodes, &format!("{name}.")).inspect(|_| self.last = None)
            }
            Kind::Decider(answers) => {
                let asked = self.world.questions.entry(name.to_owned()).or_default();
                let last = self.last.as_ref().map_or(NO_STEP, |last| last.outcome.exit_code);
                let answer = answers.get(*asked).copied().unwrap_or(last);
                *asked += 1;
                Ok(answer)
            }
        }
    }

    fn step(&mut self, step: &Step, name: &str) -> Result<&'static str, Abort> {
        self.abandon_failed_step();
        let has_run = self.steps.iter().any(|run| run.name == name);
        let previous = std::mem::replace(&mut self.round.step, name.to_owned());
        if !self.ways.lead(name, &previous) {
            self.round.caught_up = 0;
        }
        let is_stale = self.world.history(name).visit <= self.round.caught_up;
        let is_next_round = has_run || (is_stale && self.world.obeys(Rule::LoopRunsAgain));
        let resumes_in_loops = self.world.obeys(Rule::LoopResumes);
        let visit = self.world.visits;
        let history = self.world.history(name);
        if let Some(outcome) = history.last.filter(|_| !is_next_round)
            && (outcome.status == ABANDONED
                || (outcome.status == COMPLETED && !step.allow_start_if_complete))
        {
            self.round.caught_up = history.visit;
            self.last = Some(Visit { name: name.to_owned(), outcome, has_run: false });
            return Ok(outcome.exit_code);
        }
        if step.start_limit.is_some_and(|limit| history.starts >= limit as usize) {
            return Err(Abort(FAILED));
        }
        let has_completed = history.last.is_some_and(|last| last.status == COMPLETED);
        if has_completed || (is_next_round && !resumes_in_loops) {
            history.progress = Progress::default();
        }
        // A step that may start if complete runs in any case, which says nothing about the round.
        if is_next_round || !has_completed {
            self.round.caught_up = visit;
        }
        history.visit = visit;
        let (outcome, counts) = step::start(self.world, name, step);
        self.steps.push(StepRun {
            name: name.to_owned(),
            status: outcome.status.to_owned(),
            exit_code: outcome.exit_code.to_owned(),
            counts,
        });
        self.last = Some(Visit { name: name.to_owned(), outcome, has_run: true });
        if outcome.status == STOPPED { Err(Abort(STOPPED)) } else { Ok(outcome.exit_code) }
    }

    fn abandon_failed_step(&mut self) {
        if let (Some(last), Some(run)) = (&mut self.last, self.steps.last_mut())
            && last.outcome.status == FAILED
        {
            last.outcome.status = ABANDONED;
            run.status = ABANDONED.to_owned();
            self.world.history(&last.name).last = Some(last.outcome);
        }
    }

    /// What `node` does if it has no transitions.
    fn usual_transition(&self, node: &Node, code: &'static str, next: Option<&Node>) -> Transition {
        let has_failed = matches!(node.kind, Kind::Step(_))
            && self.last.as_ref().is_some_and(|last| last.outcome.status == FAILED);
        let fails = code == FAILED || (has_failed && self.world.obeys(Rule::FailedStepFailsFlow));
        let (then, target) = match next {
            _ if fails => (Then::Fail, None),
            Some(next) => (Then::Next, Some(next.name.clone())),
            None => (Then::End, None),
        };
        let exit_code = fails.then(|| worse(FAILED, code));
        Transition { on: code.to_owned(), then, target, exit_code }
    }
}
