//! What a check has found.

use chunkwise_core::{Error, Result};

use crate::Broker;

/// What a look at a broker has shown.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// What would keep the step from running, or make it lose messages.
    pub problems: Vec<Error>,
    /// What its user should know, such as settings with which the broker itself drops messages.
    pub notes: Vec<String>,
}

impl Findings {
    /// A run refuses what a check calls a problem.
    #[cfg(any(feature = "amqp10", feature = "rabbitmq"))]
    pub(crate) fn refuse_problems(self) -> Result<()> {
        self.problems.into_iter().next().map_or(Ok(()), Err)
    }

    /// All that was `found`, with each problem placed at `broker`.
    pub(crate) fn at(broker: &Broker, found: impl IntoIterator<Item = Result<Self>>) -> Self {
        let mut all = Self::default();
        for found in found {
            let (problems, notes) = match found {
                Ok(Self { problems, notes }) => (problems, notes),
                Err(error) => (vec![error], Vec::new()),
            };
            for problem in problems.into_iter().map(|problem| problem.at(broker)) {
                if !all.problems.contains(&problem) {
                    all.problems.push(problem);
                }
            }
            all.notes.extend(notes);
        }
        all
    }
}
