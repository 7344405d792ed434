//! Kills or pauses this process at a chosen point of the commit protocol, to test the promise.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chunkwise::{Error, Observer, Point, Result};
use signal_hook::consts::{SIGKILL, SIGSTOP};

const VARIABLES: [(&str, i32); 2] =
    [("CHUNKWISE_KILL_AT", SIGKILL), ("CHUNKWISE_PAUSE_AT", SIGSTOP)];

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
