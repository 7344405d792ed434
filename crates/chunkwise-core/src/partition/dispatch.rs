//! How partitions reach workers. A ticket only wakes one up: the repository says who has what.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::protocol::StepKey;
use crate::{Error, JobInstance, Result};

/// Hands [`Ticket`]s to workers, through a system that exists for that.
///
/// A ticket may be lost, come twice or come late, and none of that does harm.
pub trait Dispatcher: Send + 'static {
    /// Sees to it that each waiting partition comes to a worker soon. It is called up to ten times a
    /// second for as long as any is unfinished. A `transient` error is borne until the step's patience
    /// is up, and any other ends the step once the running partitions have ended.
    fn offer(&mut self, demand: &Demand) -> Result<()>;

    /// Cleans up, since the step has completed, failed or stopped, and no partition is running. It is
    /// also called without an offer, for what a manager that was killed has left.
    fn withdraw(&mut self, demand: &Demand) -> Result<()> {
        let _ = demand;
        Ok(())
    }

    /// Why no worker may have come, and what to do about it.
    fn explain_absence(&mut self, demand: &Demand) -> String;
}

impl Dispatcher for Box<dyn Dispatcher> {
    fn offer(&mut self, demand: &Demand) -> Result<()> {
        (**self).offer(demand)
    }

    fn withdraw(&mut self, demand: &Demand) -> Result<()> {
        (**self).withdraw(demand)
    }

    fn explain_absence(&mut self, demand: &Demand) -> String {
        (**self).explain_absence(demand)
    }
}

/// How the partitions of a step stand.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Demand {
    /// The manager. It is the same in each of the instance's executions.
    pub step: StepKey,
    /// How many partitions the plan has.
    pub partitions: usize,
    /// Those that nobody has: not begun, or left by a worker that stopped, died or fell silent.
    pub waiting: Vec<usize>,
    /// Those that a live worker has.
    pub running: Vec<usize>,
    /// For each partition, how often a worker has taken it. This also shows one that came and went
    /// between two demands.
    pub attempts: Vec<usize>,
    pub(crate) first: Ticket,
}

impl Demand {
    /// The ticket for the partition of this number.
    pub fn ticket(&self, partition: usize) -> Ticket {
        self.first.clone().for_partition(partition)
    }
}

/// Names a partition, and holds no parameter or secret. As text it is JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
pub struct Ticket {
    /// The [id](crate::repository::Repository::id) of the manager's repository.
    pub repository: String,
    /// The job's name.
    pub job: String,
    /// The id of its instance.
    pub instance: i64,
    /// The manager's name.
    pub step: String,
    /// The partition's number.
    pub partition: usize,
}

impl Ticket {
    /// The ticket for another partition of the same step.
    pub fn for_partition(self, partition: usize) -> Self {
        Self { partition, ..self }
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|error| Error::config(format!("this is no ticket: {error}")))
    }
}

/// What a worker leases while it runs the partition `name`.
pub(crate) fn lease_key(instance: &JobInstance, name: &str) -> String {
    format!("{}/{name}", instance.key)
}
