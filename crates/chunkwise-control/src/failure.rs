//! Why a command or a request could not be carried out.

use chunkwise_core::Error;
use chunkwise_jobfile::Problems;

use crate::json::Cause;

/// What a command or a request gives.
pub type Outcome<T> = Result<T, Failure>;

/// Why it gave nothing.
#[derive(Debug)]
pub enum Failure {
    /// The job file or its parameters are wrong.
    Problems(Problems),
    /// What was asked for is wrong.
    Usage(Vec<Error>),
    /// It was tried, and failed.
    Failed(Error),
}

impl Failure {
    /// What was asked for is wrong in this one way.
    pub fn usage(error: Error) -> Self {
        Self::Usage(vec![error])
    }

    /// For a process that logs it, and goes on.
    pub fn into_error(self) -> Error {
        match self {
            Self::Problems(problems) => Error::config(problems.to_string().trim_end()),
            Self::Usage(mut errors) if errors.len() == 1 => errors.remove(0),
            Self::Usage(errors) => {
                Error::config(errors.iter().map(Error::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Failed(error) => error,
        }
    }

    /// Each thing that is wrong.
    pub fn causes(&self) -> Vec<Cause> {
        match self {
            Self::Problems(problems) => problems.iter().map(Cause::from).collect(),
            Self::Usage(errors) => errors.iter().map(Cause::from).collect(),
            Self::Failed(error) => vec![error.into()],
        }
    }
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Self {
        Self::Problems(problems)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
