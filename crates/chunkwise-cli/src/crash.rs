//! Kills or pauses this process at a chosen point of the commit protocol, to test the promise, or lists
//! the points that it reaches.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chunkwise::{Error, Event, Observer, Point, Result};
use signal_hook::consts::{SIGKILL, SIGSTOP};

pub const KILL_AT: &str = "CHUNKWISE_KILL_AT";
pub const PAUSE_AT: &str = "CHUNKWISE_PAUSE_AT";
pub const TRACE_TO: &str = "CHUNKWISE_TRACE_TO";
/// Stands before a step's name in a trace. Every other line is a point.
pub const STEP: &str = "step ";

const VARIABLES: [(&str, i32); 2] = [(KILL_AT, SIGKILL), (PAUSE_AT, SIGSTOP)];

#[derive(Clone)]
pub struct Crash {
    point: Point,
    visit: u64,
    visits: Arc<AtomicU64>,
    signal: i32,
}

impl Crash {
    /// Reads `POINT` or `POINT:VISIT`, such as `decided:3`, from the environment.
    pub fn from_environment() -> Result<Vec<Self>> {
        let set = VARIABLES
            .iter()
            .filter_map(|(name, signal)| Some((name, std::env::var(name).ok()?, signal)));
        set.map(|(name, setting, &signal)| {
            let (point, visit) = setting.split_once(':').unwrap_or((&setting, "1"));
            let points = [Point::ALL, Point::OF_ROLES].concat();
            let point =
                points.iter().find(|known| format!("{known:?}").eq_ignore_ascii_case(point));
            let (&point, visit) = point.zip(visit.parse().ok()).ok_or_else(|| {
                Error::config(format!("{name} is POINT or POINT:VISIT, with one of {points:?}"))
            })?;
            Ok(Self { point, visit, visits: Arc::default(), signal })
        })
        .collect()
    }
}

impl Observer for Crash {
    fn reached(&self, point: Point) -> Result<()> {
        if point == self.point && self.visits.fetch_add(1, Ordering::Relaxed) + 1 == self.visit {
            signal_hook::low_level::raise(self.signal)?;
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Trace(Arc<File>);

impl Trace {
    pub fn from_environment() -> Result<Option<Self>> {
        let file = std::env::var_os(TRACE_TO).map(|path| {
            let file = File::options().create(true).append(true).open(path);
            file.map_err(|error| Error::from(error).at(TRACE_TO))
        });
        Ok(file.transpose()?.map(|file| Self(Arc::new(file))))
    }

    /// In one write, since several threads do.
    fn add(&self, line: String) -> Result<()> {
        Ok((&*self.0).write_all((line + "\n").as_bytes())?)
    }
}

impl Observer for Trace {
    fn notice(&self, event: Event<'_>) {
        if let Event::StepStarted(step) = event
            && step.partition().is_none()
            && let Err(error) = self.add(format!("{STEP}{:?}", step.name))
        {
            tracing::warn!("{TRACE_TO}: {error}");
        }
    }

    fn reached(&self, point: Point) -> Result<()> {
        self.add(format!("{point:?}"))
    }
}
