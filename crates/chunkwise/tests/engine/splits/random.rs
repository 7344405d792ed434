//! Random flows of steps, loops and splits within one another, against a model that has no threads,
//! failures or kills.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use chunkwise::repository::MemoryRepository;
use chunkwise::{BatchStatus, Flow, Job, JobExecution, Point, Then};
use chunkwise_testkit::Trial;
use fastrand::Rng;

use super::{count, failing, job, launch, split, summary};

const ROUNDS: i64 = 2;

enum Shape {
    /// As [`failing`] takes them.
    Step(String, i64, i64),
    /// It counts its rounds by its first step.
    Loop(String, Vec<Shape>),
    Split(Vec<Vec<Shape>>, Option<NonZeroUsize>),
}

struct Dice {
    rng: Rng,
    steps: usize,
}

impl Dice {
    fn step(&mut self) -> (String, Shape) {
        self.steps += 1;
        let (name, fails) = (format!("s{}", self.steps), self.rng.u8(..4) == 0);
        let until = if fails { self.rng.i64(1..=3) } else { 0 };
        (name.clone(), Shape::Step(name, self.rng.i64(0..ROUNDS), until))
    }

    fn shapes(&mut self, depth: u8) -> Vec<Shape> {
        (0..self.rng.u8(1..=2)).map(|_| self.shape(depth)).collect()
    }

    fn shape(&mut self, depth: u8) -> Shape {
        match self.rng.u8(..4) {
            _ if depth == 0 || self.steps > 8 => self.step().1,
            0 => self.step().1,
            1 => {
                let (name, first) = self.step();
                Shape::Loop(name, [first].into_iter().chain(self.shapes(depth - 1)).collect())
            }
            _ => {
                let branches = (0..self.rng.u8(2..=3)).map(|_| self.shapes(depth - 1)).collect();
                Shape::Split(branches, NonZeroUsize::new(self.rng.usize(..3)))
            }
        }
    }
}

fn build(shapes: &[Shape]) -> Flow {
    shapes.iter().enumerate().fold(Flow::new(), |flow, (at, shape)| match shape {
        Shape::Step(name, commits, until) => flow.step(failing(name, *commits, *until)),
        Shape::Loop(first, body) => {
            let name = first.clone();
            let again = build(body)
                .decider("again", move |scope, _| Ok((count(scope, &name) % ROUNDS).to_string()));
            flow.flow(format!("l{at}"), again.on("0", Then::end()).on("*", Then::next(first)))
        }
        Shape::Split(branches, threads) => {
            let all = split(branches.iter().map(|branch| build(branch)));
            flow.split(format!("p{at}"), threads.iter().fold(all, |all, limit| all.threads(*limit)))
        }
    })
}

/// Counts each step's runs, and returns what they make of `path`.
fn model(shapes: &[Shape], path: String, counts: &mut BTreeMap<String, i64>) -> String {
    shapes.iter().fold(path, |path, shape| match shape {
        Shape::Step(name, ..) => {
            *counts.entry(name.clone()).or_default() += 1;
            path + name
        }
        Shape::Loop(_, body) => (0..ROUNDS).fold(path, |path, _| model(body, path, counts)),
        Shape::Split(branches, _) => {
            branches.iter().fold(String::new(), |_, branch| model(branch, path.clone(), counts))
        }
    })
}

/// How each launch ends, up to the one that completes.
fn launches(mut run: impl FnMut(i64) -> JobExecution) -> Vec<String> {
    let mut ends = Vec::new();
    for number in 1..=4 {
        let ended = run(number);
        ends.push(format!("{} {}", summary(&ended), ended.exit.description));
        if ended.status == BatchStatus::Completed {
            break;
        }
    }
    ends
}

/// A job, and the ends of its launches if nothing crashes. The last is checked against the model.
fn scenario(seed: u64) -> (Job, Vec<String>) {
    println!("CHUNKWISE_SEED={seed}");
    let mut dice = Dice { rng: Rng::with_seed(seed), steps: 0 };
    let shapes = std::iter::repeat_with(|| {
        dice.steps = 0;
        dice.shapes(3)
    });
    let has_split = |shapes: &Vec<Shape>| {
        job().with_flow(build(shapes)).build().unwrap().chart().mermaid().contains("==>")
    };
    let shapes = { shapes }.find(has_split).unwrap();
    let (job, trial) = (job().with_flow(build(&shapes)).build().unwrap(), Trial::new());
    let calm = launches(|number| trial.run_through(&job, launch(number)));
    let mut counts = BTreeMap::new();
    let path = model(&shapes, String::new(), &mut counts);
    let counts: String = counts.iter().map(|(name, count)| format!(" {name}={count}")).collect();
    assert_eq!(
        calm.last().unwrap(),
        &format!("COMPLETED/COMPLETED path={path}{counts} "),
        "{}",
        job.chart().mermaid()
    );
    (job, calm)
}

/// `CHUNKWISE_SEED` is the first.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let first = std::env::var("CHUNKWISE_SEED").map_or(1, |seed| seed.parse().unwrap());
    first..first + count
}

#[test]
fn no_crash_at_any_one_moment_changes_how_a_launch_ends() {
    for (job, calm) in seeds(2).map(scenario) {
        Trial::at_each_crash(|trial| {
            assert_eq!(launches(|number| trial.run_through(&job, launch(number))), calm);
        });
    }
}

#[test]
fn nor_do_many_crashes_in_a_row() {
    for seed in seeds(50) {
        let ((job, calm), mut rng) = (scenario(seed), Rng::with_seed(seed));
        let repository = MemoryRepository::new();
        let crashing = launches(|number| {
            loop {
                let point = *rng.choice(&Point::ALL[..Point::ALL.len() - 1]).unwrap();
                let trial = Trial::on(repository.clone()).crash_at(point, rng.u64(1..=4));
                let outcome = trial.run(&job, launch(number));
                if !trial.has_crashed() {
                    break outcome.unwrap();
                }
            }
        });
        assert_eq!(crashing, calm, "{}", job.chart().mermaid());
    }
}
