//! How a command ends: its exit status, and what it says when it cannot do its work.

use std::process::ExitCode;

use chunkwise_control::Definition;
pub use chunkwise_control::Failure;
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

impl Status {
    /// The status for an exit code, which is this one unless the job file says otherwise.
    pub fn or_as_in(self, definition: &Definition, exit_code: &str) -> Self {
        definition.file.as_ref().and_then(|file| file.exit_status(exit_code)).map_or(self, Self)
    }

    /// Says what is wrong.
    pub fn reporting(failure: &Failure, as_json: bool) -> Self {
        match failure {
            Failure::Problems(problems) => {
                report::say_causes(problems.to_string().trim_end(), &failure.causes())
            }
            Failure::Usage(errors) => errors.iter().for_each(report::say_error),
            Failure::Failed(error) => report::say_error(error),
        }
        if as_json {
            report::print_after_the_fact(json!({ "errors": failure.causes() }));
        }
        Self::of(failure)
    }

    pub fn of(failure: &Failure) -> Self {
        if matches!(failure, Failure::Failed(_)) { Self::FAILED } else { Self::USAGE }
    }
}
