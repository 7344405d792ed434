use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::{Error, Job, Result};

/// Jobs by name.
#[derive(Clone, Default)]
pub struct Registry(BTreeMap<String, Job>);

crate::opaque_debug!(Registry);

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `job`, unless its name is taken.
    pub fn register(&mut self, job: Job) -> Result<()> {
        let Entry::Vacant(free) = self.0.entry(job.name().to_owned()) else {
            return Err(Error::config(format!("two jobs are named `{}`", job.name())));
        };
        free.insert(job);
        Ok(())
    }

    /// The job of this name.
    pub fn get(&self, name: &str) -> Option<&Job> {
        self.0.get(name)
    }

    /// Every job, in name order.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.0.values()
    }
}
