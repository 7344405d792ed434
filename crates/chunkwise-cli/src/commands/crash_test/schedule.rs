//! Where the kills of a run fall. That follows from its seed, and from the undisturbed run's course.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use chunkwise::{Error, Result};
use fastrand::Rng;

use super::at;
use crate::crash::STEP;

/// For so many kills at points, one falls at a random moment.
const POINTS_PER_MOMENT: usize = 3;
/// A later kill comes within so many visits, so that the job has work left for the next.
const SOON: u64 = 3;

/// What befalls one process.
#[derive(Clone)]
pub enum Blow {
    KillAt(Visit),
    KillAfter(Duration),
    /// It pauses there, while the user's command runs.
    Fault(Visit),
}

/// The moment when a process reaches `point` for the `number`th time.
#[derive(Clone)]
pub struct Visit {
    pub point: String,
    number: u64,
}

/// The visits to one point during one step.
struct Window {
    point: String,
    numbers: RangeInclusive<u64>,
}

pub struct Course {
    windows: Vec<Window>,
    /// For each seed in turn, the window of the first kill, or none for a random moment.
    slots: Vec<Option<usize>>,
    duration: Duration,
}

impl Course {
    pub fn read(trace: &Path, duration: Duration) -> Result<Self> {
        let (mut visits, mut step) = (HashMap::<String, u64>::new(), String::new());
        let mut spans = BTreeMap::new();
        for line in BufReader::new(File::open(trace).map_err(at(trace))?).lines() {
            let line = line.map_err(at(trace))?;
            if let Some(name) = line.strip_prefix(STEP) {
                name.clone_into(&mut step);
                continue;
            }
            let number = visits.entry(line.clone()).or_default();
            *number += 1;
            spans.entry((step.clone(), line)).or_insert((*number, 0)).1 = *number;
        }
        let windows = spans
            .into_iter()
            .map(|((_, point), (first, last))| Window { point, numbers: first..=last });
        let windows: Vec<_> = windows.collect();
        if windows.is_empty() {
            return Err(Error::internal("the undisturbed run has reached no point"));
        }
        let mut slots: Vec<_> = (0..windows.len()).map(Some).collect();
        slots.resize(windows.len() + windows.len().div_ceil(POINTS_PER_MOMENT), None);
        // So that a few runs in a row are spread over the job too.
        Rng::with_seed(0).shuffle(&mut slots);
        Ok(Self { windows, slots, duration })
    }

    /// So many seeds in a row kill each step at each of its points.
    pub fn slots(&self) -> u64 {
        self.slots.len() as u64
    }

    /// How long a process may take before it counts as stuck.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(60) + 10 * self.duration
    }

    /// One blow for each process. All but the first fall on a run that is recovering.
    pub fn plan(&self, seed: u64, kills: u64, has_fault: bool) -> impl Iterator<Item = Blow> {
        let mut random = Rng::with_seed(seed);
        let first = match self.slots[(seed % self.slots()) as usize] {
            _ if has_fault => Blow::Fault(self.any_window(&mut random).any_visit(&mut random)),
            Some(window) => Blow::KillAt(self.windows[window].any_visit(&mut random)),
            None => Blow::KillAfter(self.duration.mul_f64(random.f64())),
        };
        let later = (u64::from(!has_fault)..kills).map(move |_| {
            if random.usize(..=POINTS_PER_MOMENT) == 0 {
                return Blow::KillAfter(self.duration.mul_f64(random.f64() * random.f64()));
            }
            let window = self.any_window(&mut random);
            let number = random.u64(1..=window.visits().min(SOON));
            Blow::KillAt(Visit { point: window.point.clone(), number })
        });
        std::iter::once(first).chain(later)
    }

    /// The points of chunks come more often than those of a step's start and end, up to a bound.
    fn any_window(&self, random: &mut Rng) -> &Window {
        const MAX_WEIGHT: u64 = 20;
        loop {
            let window = &self.windows[random.usize(..self.windows.len())];
            if random.u64(..MAX_WEIGHT) < window.visits() {
                return window;
            }
        }
    }
}

impl Window {
    fn visits(&self) -> u64 {
        self.numbers.end() - self.numbers.start() + 1
    }

    fn any_visit(&self, random: &mut Rng) -> Visit {
        Visit { point: self.point.clone(), number: random.u64(self.numbers.clone()) }
    }
}

/// As `CHUNKWISE_KILL_AT` takes it.
impl fmt::Display for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.point, self.number)
    }
}

impl fmt::Display for Blow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::KillAt(visit) => write!(f, "a kill at {visit}"),
            Self::KillAfter(moment) => write!(f, "a kill after {moment:.1?}"),
            Self::Fault(visit) => write!(f, "the fault at {visit}"),
        }
    }
}
