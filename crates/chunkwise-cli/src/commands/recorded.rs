//! From an execution's id to what the repository and the job file say about it.

use std::path::Path;

use chunkwise::jobfile::JobFile;
use chunkwise::repository::Repository;
use chunkwise::sql::SqlRepository;
use chunkwise::{Error, JobExecution, JobParameters};

use crate::args::{Execution, Global};
use crate::outcome::{Failure, Outcome};
use crate::repository::Location;

impl Execution {
    pub(super) fn find(&self, global: &Global) -> Outcome<(SqlRepository, JobExecution)> {
        let location = Location::with_file(global, self.file.as_deref())?;
        let repository = location.open_existing()?;
        let found = repository.as_ref().map(|found| found.execution(self.id)).transpose()?;
        repository.zip(found.flatten()).ok_or_else(|| {
            let message = format!("there is no execution {} in {}", self.id, location.database);
            Error::config(message).with_hint("`chunkwise history` lists them").into()
        })
    }

    /// The file that `--file` names, or else the one that `execution` ran.
    pub(super) fn job_file(&self, global: &Global, execution: &JobExecution) -> Outcome<JobFile> {
        let recorded = execution.details.source.as_deref().map(Path::new);
        let path = self.file.as_deref().or(recorded.filter(|path| path.exists()));
        let path = path.ok_or_else(|| {
            let message = match recorded {
                Some(path) => format!("its job file, {}, is gone", path.display()),
                None => "it records no job file".to_owned(),
            };
            let error = Error::config(message).about(format_args!("execution {}", self.id));
            Failure::usage(error.with_hint("name the job file with --file"))
        })?;
        Ok(JobFile::load_with(path, global.max_job_file_bytes)?)
    }
}

/// The `NAME=VALUE` words that go beside the parameters which `execution` recorded.
pub(super) fn further_parameters(
    words: &[String],
    execution: &JobExecution,
) -> Outcome<JobParameters> {
    let identifying = execution.parameters.identifying_names();
    words.iter().try_fold(JobParameters::new(), |given, word| {
        // It is not quoted, since it may be the second half of a secret.
        let (name, value) = (word.split_once('='))
            .ok_or_else(|| Failure::usage(Error::config("an argument is not NAME=VALUE")))?;
        if identifying.iter().any(|known| known == name) {
            let message =
                format!("parameter `{name}` identifies the instance, so it stays as it is");
            return Err(Failure::usage(Error::config(message)));
        }
        Ok(given.with_non_identifying(name, value))
    })
}
