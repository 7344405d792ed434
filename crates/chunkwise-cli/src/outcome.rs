//! How a command ends: its exit status, and what it says when it cannot do its work.

use std::process::ExitCode;

use chunkwise::Error;
use chunkwise::jobfile::Problems;
use serde_json::json;

use crate::report;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const COMPLETED: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const STOPPED: Self = Self(3);
    pub const ALREADY_COMPLETE: Self = Self(4);
    pub const ALREADY_RUNNING: Self = Self(5);
}

impl From<Status> for ExitCode {
    fn from(Status(status): Status) -> Self {
        status.into()
    }
}

pub type Outcome<T = Status> = Result<T, Failure>;

pub enum Failure {
    /// The job file or its parameters are wrong.
    Problems(Problems),
    /// The command line is wrong.
    Usage(Vec<Error>),
    Failed(Error),
}

impl Failure {
    pub fn usage(error: Error) -> Self {
        Self::Usage(vec![error])
    }

    /// For a process that logs it, and goes on.
    pub fn into_error(self) -> Error {
        match self {
            Self::Problems(problems) => Error::config(problems.to_string().trim_end()),
            Self::Usage(errors) => {
                Error::config(errors.iter().map(Error::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Failed(error) => error,
        }
    }

    pub fn report(self, as_json: bool) -> Status {
        let (status, errors) = match &self {
            Self::Problems(problems) => {
                report::say(problems.to_string().trim_end());
                let entries = problems.iter().map(|problem| {
                    json!({
                        "class": chunkwise::class::CONFIG,
                        "message": problem.message(),
                        "file": problem.file(),
                        "line": problem.line(),
                        "hint": problem.hint(),
                    })
                });
                (Status::USAGE, entries.collect())
            }
            Self::Usage(errors) => (Status::USAGE, said(errors)),
            Self::Failed(error) => (Status::FAILED, said(std::slice::from_ref(error))),
        };
        if as_json {
            report::print_after_the_fact(json!({ "errors": errors }));
        }
        status
    }
}

fn said(errors: &[Error]) -> Vec<serde_json::Value> {
    errors.iter().inspect(|error| report::say_error(error)).map(|error| json!(error)).collect()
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
