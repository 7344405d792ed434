//! The job that a command is about: a job file, or one that the program has registered.

use std::path::Path;

use chunkwise::jobfile::{JobFile, Purpose, StepReport};
use chunkwise::{Error, Job, JobParameters};

use crate::args::Global;
use crate::outcome::{Failure, Outcome, Status};

/// `NAME=VALUE` pairs.
pub type Given = Vec<(String, String)>;

pub struct Definition {
    pub job: Job,
    pub file: Option<JobFile>,
}

impl Definition {
    /// A registered job's name goes before a file's, which can also be written `./NAME`.
    pub fn named(global: &Global, name: &Path) -> Outcome<Self> {
        if let Some(job) = name.to_str().and_then(|name| global.own.jobs.get(name)) {
            return Ok(Self { job: job.clone(), file: None });
        }
        let registered: Vec<_> = global.own.jobs.jobs().map(Job::name).collect();
        if !registered.is_empty() && !name.exists() {
            let error = Error::config("there is no such job or job file").at(name.display());
            return Err(Failure::usage(
                error.with_hint(format!("the jobs are {}", registered.join(", "))),
            ));
        }
        let file = global.job_file(name)?;
        Ok(Self { job: file.job(), file: Some(file) })
    }

    pub fn check(&self, given: &Given, purpose: Purpose) -> Outcome<Vec<StepReport>> {
        match &self.file {
            Some(file) => Ok(file.check(given, purpose)?),
            None if purpose != Purpose::Run && given.is_empty() => Ok(Vec::new()),
            None => self.parameters(given).map(|_| Vec::new()),
        }
    }

    /// The job file, for a `command` that needs one.
    pub fn file_for(&self, command: &str) -> Outcome<&JobFile> {
        let message = || {
            format!(
                "`{command}` needs a job file, and `{}` is a job of this program's own",
                self.job.name()
            )
        };
        self.file.as_ref().ok_or_else(|| Failure::usage(Error::config(message())))
    }

    /// All of the job's parameters.
    pub fn parameters(&self, given: &Given) -> Outcome<JobParameters> {
        match &self.file {
            Some(file) => Ok(file.parameters(given)?),
            None => self.job.resolve(&self.known_parameters(given)?).map_err(Failure::Usage),
        }
    }

    /// Those that are given, and perhaps some defaults.
    pub fn known_parameters(&self, given: &Given) -> Outcome<JobParameters> {
        let Some(file) = &self.file else {
            return given.iter().try_fold(JobParameters::new(), |known, (name, text)| {
                let twice =
                    || Failure::usage(Error::config(format!("parameter `{name}` is given twice")));
                known
                    .value(name)
                    .is_none()
                    .then(|| known.with(name, text.as_str()))
                    .ok_or_else(twice)
            });
        };
        Ok(file.known_parameters(given)?)
    }

    /// The status for an exit code, which is `usual` unless the job file says otherwise.
    pub fn status(&self, exit_code: &str, usual: Status) -> Status {
        self.file.as_ref().and_then(|file| file.exit_status(exit_code)).map_or(usual, Status)
    }
}

impl Global {
    pub fn job_file(&self, path: &Path) -> Outcome<JobFile> {
        Ok(JobFile::load_with(path, self.max_job_file_bytes, &self.own.components)?)
    }
}
