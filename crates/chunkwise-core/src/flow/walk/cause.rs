//! Why a flow has failed, and how the job tells it.

use serde::{Deserialize, Serialize};

use super::Walk;
use crate::Error;
use crate::flow::graph::Node;
use crate::flow::lane::blame;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Cause {
    /// The innermost branch that it has failed.
    pub branch: Option<String>,
    pub error: Error,
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self { branch: None, error }
    }
}

impl Walk<'_> {
    pub(super) fn causes_of_failure(&mut self) -> Vec<Cause> {
        if !self.causes.is_empty() {
            return std::mem::take(&mut self.causes);
        }
        let (Node { name: node, .. }, code) = &self.choice;
        let whole = if self.lane.is_some() { "branch" } else { "job" };
        let message = format!("`{node}` ended with `{code}`, which fails the {whole}");
        vec![self.run.explain(Error::new("flow", message)).into()]
    }

    /// Adds `causes` to the job's failures, and describes them.
    pub(super) fn note(&mut self, causes: Vec<Cause>) -> String {
        let told = causes.into_iter().map(|Cause { branch, error }| {
            let error = branch.map_or(error.clone(), |branch| blame(&branch, &error));
            self.job.note_failure(error.clone());
            error.to_string()
        });
        told.collect::<Vec<_>>().join("; ")
    }
}
