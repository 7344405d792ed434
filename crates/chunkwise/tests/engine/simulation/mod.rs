//! The chunk loop under seeded faults. Each seed picks a step's shape and each record's fate, and then
//! passing errors, listener errors, lost commits and crashes strike until the job gets through.
//!
//! `CHUNKWISE_SIMULATIONS` says how many seeds to run, and `CHUNKWISE_SEED` the first. In a step
//! with threads, how far they get before a fault is up to the machine, and may differ for one seed.

mod components;
mod ledger;

use std::sync::{Arc, Mutex};

use chunkwise::{
    BatchStatus, Error, Job, JobParameters, LaunchError, Launcher, Observer, Phase, Point, Result,
    Retry, Skip, Step, class,
};
use fastrand::Rng;

use self::components::{Listener, Processor, Reader, Service, Writer};
use self::ledger::Ledger;
use crate::support::launcher;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Written,
    Filtered,
    Skipped(Phase),
}

/// What goes wrong, and how often. The faults run out, so that every job ends.
#[derive(Clone)]
struct Faults {
    fates: Arc<[Fate]>,
    rarity: u32,
    dice: Arc<Mutex<(Rng, u32)>>,
}

impl Faults {
    fn strikes(&self, rarer: u32) -> bool {
        let (random, left) = &mut *self.dice.lock().unwrap();
        let strikes = *left > 0 && random.u32(..self.rarity * rarer) == 0;
        *left -= u32::from(strikes);
        strikes
    }

    /// An error that is retried, or one that fails the step.
    fn passing(&self) -> Result<()> {
        match self.strikes(2) {
            true => Err(Error::new(class::DEADLOCK, "a rival")),
            false if self.strikes(8) => Err(Error::new(class::IO, "an outage")),
            false => Ok(()),
        }
    }

    fn refuse(&self, id: i64, phase: Phase) -> Result<()> {
        match self.fates[id as usize] == Fate::Skipped(phase) {
            true => Err(Error::new("data.bad", id.to_string())),
            false => Ok(()),
        }
    }
}

impl Observer for Faults {
    fn reached(&self, point: Point) -> Result<()> {
        match self.strikes(2) {
            true => Err(Error::new(class::FENCED, format!("a crash at {point:?}"))),
            false => Ok(()),
        }
    }
}

struct Simulation {
    faults: Faults,
    ledger: Ledger,
    shape: Shape,
}

#[derive(Clone, Copy, Debug)]
struct Shape {
    chunk: usize,
    reading_has_effects: bool,
    processing_has_effects: bool,
    names_the_refused_item: bool,
    watches_chunks: bool,
    keeps_outputs: bool,
    no_rollback: bool,
    attempts: u32,
    threads: usize,
    calls_a_service: bool,
    says_it_needs_order: bool,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let bad_share = random.u32(..100);
        let fate = |random: &mut Rng| match random.u32(..100) < bad_share {
            true => Fate::Skipped([Phase::Read, Phase::Process, Phase::Write][random.usize(..3)]),
            false => [Fate::Filtered, Fate::Written, Fate::Written][random.usize(..3)],
        };
        let fates = (0..random.usize(..40)).map(|_| fate(&mut random)).collect();
        let dice = Arc::new(Mutex::new((random.fork(), random.u32(..30))));
        let faults = Faults { fates, rarity: random.u32(2..40), dice };
        let shape = Shape {
            chunk: random.usize(1..12),
            reading_has_effects: random.bool(),
            processing_has_effects: random.bool(),
            names_the_refused_item: random.bool(),
            watches_chunks: random.bool(),
            keeps_outputs: random.bool(),
            no_rollback: random.bool(),
            attempts: random.u32(1..4),
            threads: [1, 1, 2, 5][random.usize(..4)],
            calls_a_service: random.bool(),
            says_it_needs_order: random.bool(),
        };
        Self { ledger: Ledger::new(faults.clone()), faults, shape }
    }

    fn job(&self) -> Job {
        let (faults, shape) = (self.faults.clone(), self.shape);
        let (reading, judging) = (faults.clone(), faults.clone());
        let mut items = Step::chunk("load", shape.chunk)
            .threads(shape.threads)
            .reader(move |_| Ok(Reader::new(&reading, shape)));
        if shape.calls_a_service {
            items = items.processor(Service::new(&faults));
        }
        let items = match shape.processing_has_effects {
            true => items.processor(Processor(faults.clone(), shape)),
            false => {
                items.try_map(move |id| judging.refuse(id, Phase::Process).map(|()| id)).filter({
                    let fates = Arc::clone(&faults.fates);
                    move |id| fates[*id as usize] != Fate::Filtered
                })
            }
        };
        let skips = faults.fates.iter().filter(|fate| matches!(fate, Fate::Skipped(_))).count();
        let mut step = items
            .writer(Writer(faults.clone(), shape))
            .connection(self.ledger.clone())
            .listener(Listener(faults, shape))
            // No record may count against the limit twice.
            .skip(Skip::up_to(skips as u64).on("data"))
            .retry(Retry::attempts(shape.attempts).on("transient"));
        if shape.keeps_outputs {
            step = step.keep_outputs();
        }
        if shape.no_rollback {
            step = step.no_rollback("data");
        }
        Job::builder("simulation").step(step).build().unwrap()
    }

    fn run_until_complete(&self, launcher: &Launcher) {
        let (job, launcher) = (self.job(), launcher.clone().observer(self.faults.clone()));
        for _ in 0..100 {
            let failure = match launcher.run(&job, JobParameters::new()) {
                Err(LaunchError::AlreadyComplete(_)) => return,
                Err(LaunchError::Refused(error)) => Some(error),
                ended => ended.unwrap().failures().next().cloned(),
            };
            let is_injected = |error: &Error| {
                ["transient", "io", "fenced"].iter().any(|c| error.is(c))
                    || error.message().contains("ended the whole transaction")
            };
            assert!(failure.iter().all(is_injected), "{failure:?}");
        }
        panic!("the job never completes");
    }

    fn check(&self, launcher: &Launcher) {
        let ids = |keep: &dyn Fn(Fate) -> bool| -> Vec<i64> {
            (0..)
                .zip(&*self.faults.fates)
                .filter(|(_, fate)| keep(**fate))
                .map(|(id, _)| id)
                .collect()
        };
        let count = |fate: Fate| ids(&|other| other == fate).len() as u64;
        let skipped = ids(&|fate| matches!(fate, Fate::Skipped(_)));
        assert_eq!(self.ledger.as_committed("written"), ids(&|fate| fate == Fate::Written));
        assert_eq!(self.ledger.entries("told of a skip"), skipped);
        assert_eq!([self.ledger.entries("began"), self.ledger.entries("completed")], [[0], [0]]);
        if self.shape.reading_has_effects {
            assert_eq!(self.ledger.entries("read"), ids(&|_| true));
        }
        if self.shape.processing_has_effects {
            assert_eq!(
                self.ledger.entries("processed"),
                ids(&|fate| !matches!(fate, Fate::Skipped(_)))
            );
        }

        let executions = launcher.repository().executions(&Default::default()).unwrap();
        assert_eq!(executions[0].status, BatchStatus::Completed);
        let rejects =
            launcher.explorer().rejects(&executions[0].instance, "load").map(Result::unwrap);
        let rejects =
            rejects.map(|reject| (reject.message.parse().unwrap(), Fate::Skipped(reject.phase)));
        let expected = skipped.iter().map(|id| (*id, self.faults.fates[*id as usize]));
        assert_eq!(rejects.collect::<Vec<_>>(), expected.collect::<Vec<_>>());

        let steps = executions.iter().flat_map(|execution| &execution.steps);
        for counters in steps.clone().map(|step| step.counters) {
            let settled = counters.written
                + counters.filtered
                + counters.process_skips
                + counters.write_skips;
            assert_eq!(counters.read, settled);
        }
        let summed = steps.clone().map(|step| step.counters).reduce(|a, b| a + b).unwrap();
        for totals in [summed, steps.clone().next().unwrap().totals()] {
            let [unread, unprocessed, unwritten] =
                [Phase::Read, Phase::Process, Phase::Write].map(Fate::Skipped);
            assert_eq!(
                [
                    totals.written,
                    totals.filtered,
                    totals.read_skips,
                    totals.process_skips,
                    totals.write_skips
                ],
                [Fate::Written, Fate::Filtered, unread, unprocessed, unwritten].map(count)
            );
        }
        let total = executions[0].context.get("written").unwrap().unwrap_or(0_i64);
        assert_eq!(total as u64, count(Fate::Written), "the job context commits with the data");
    }
}

#[test]
fn after_any_schedule_of_faults_each_record_has_its_fate_exactly_once() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first: u64 = setting("CHUNKWISE_SEED", 0);
    for seed in first..first + setting("CHUNKWISE_SIMULATIONS", 2000) {
        let (simulation, launcher) = (Simulation::new(seed), launcher());
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            simulation.run_until_complete(&launcher);
            simulation.check(&launcher);
        }));
        assert!(outcome.is_ok(), "CHUNKWISE_SEED={seed}: {:?}", simulation.shape);
    }
}
