//! Predicts a scenario's trace. With no rule it describes Spring Batch, and with all of them chunkwise.
//!
//! It shares no code with either engine, and branches on nothing but the scenario and the rules. So
//! if it predicts both traces, they differ by those rules and in nothing else.

mod chunks;
mod codes;
mod flow;
mod loops;
mod step;

use std::collections::HashMap;

use self::codes::COMPLETED;
use self::flow::Walk;
use super::rules::Rule;
use super::scenario::{Job, Scenario};
use super::trace::{Execution, Launch, Refusal, Trace};

/// A scenario that visits more nodes than this is taken to loop for ever.
const MOST_VISITS: u32 = 150;

/// `None` if a launch would never end.
pub fn predict(scenario: &Scenario, rules: &[Rule]) -> Option<Trace> {
    let mut world = World { rules, has_parameters: scenario.has_parameters, ..World::default() };
    let launches = (0..scenario.launches).map(|_| {
        world.launch.refusal = world.run(&scenario.job).err();
        std::mem::take(&mut world.launch)
    });
    let trace = Trace(launches.collect());
    (world.visits <= MOST_VISITS).then_some(trace)
}

/// What outlives a job execution.
#[derive(Default)]
struct World<'a> {
    rules: &'a [Rule],
    has_parameters: bool,
    /// Whether each job that was launched has ever completed.
    jobs: HashMap<String, bool>,
    steps: HashMap<String, History>,
    questions: HashMap<String, usize>,
    visits: u32,
    launch: Launch,
}

#[derive(Default)]
struct History {
    starts: usize,
    last: Option<Outcome>,
    /// The number of the visit that started it last.
    visit: u32,
    progress: Progress,
}

#[derive(Clone, Copy)]
struct Outcome {
    status: &'static str,
    exit_code: &'static str,
}

/// Where a step that resumes goes on.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The records or calls that are behind it.
    position: u32,
    /// The items that Spring Batch has committed singly since then.
    scanned: u32,
    skips: u64,
}

struct Failed;

impl World<'_> {
    fn run(&mut self, job: &Job) -> Result<Outcome, Refusal> {
        if let Some(&has_completed) = self.jobs.get(&job.name) {
            let is_complete = has_completed
                && (self.has_parameters || self.obeys(Rule::CompleteWithoutParameters));
            if is_complete && (job.restartable || self.obeys(Rule::CompleteComesFirst)) {
                return Err(Refusal::AlreadyComplete);
            } else if !job.restartable {
                return Err(Refusal::CannotRestart);
            }
        }
        let place = self.launch.executions.len();
        let (outcome, steps) = Walk::through(job, self);
        *self.jobs.entry(job.name.clone()).or_default() |= outcome.status == COMPLETED;
        let execution = Execution {
            job: job.name.clone(),
            status: outcome.status.to_owned(),
            exit_code: outcome.exit_code.to_owned(),
            steps,
        };
        self.launch.executions.insert(place, execution);
        Ok(outcome)
    }

    fn history(&mut self, step: &str) -> &mut History {
        self.steps.entry(step.to_owned()).or_default()
    }

    fn obeys(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }
}
