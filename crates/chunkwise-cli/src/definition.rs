//! Finding the job that a command is about.

use std::path::Path;

use chunkwise::jobfile::JobFile;
use chunkwise::{Error, Job};
pub use chunkwise_control::{Definition, Given};

use crate::args::Global;
use crate::outcome::{Failure, Outcome};

impl Global {
    /// A registered job's name goes before a file's, which can also be written `./NAME`.
    pub fn definition(&self, name: &Path) -> Outcome<Definition> {
        if let Some(job) = name.to_str().and_then(|name| self.own.jobs.get(name)) {
            return Ok(job.clone().into());
        }
        let registered: Vec<_> = self.own.jobs.jobs().map(Job::name).collect();
        if !registered.is_empty() && !name.exists() {
            let error = Error::config("there is no such job or job file").at(name.display());
            return Err(Failure::usage(
                error.with_hint(format!("the jobs are {}", registered.join(", "))),
            ));
        }
        self.job_file(name).map(Definition::from)
    }

    pub fn job_file(&self, path: &Path) -> Outcome<JobFile> {
        Ok(JobFile::load_with(path, self.max_job_file_bytes, &self.own.components)?)
    }
}
