//! The job that a command or a request is about: a job file, or one that the program has registered.

use std::path::Path;

use chunkwise_core::{
    Error, Job, JobExecution, JobParameter, JobParameters, LaunchError, Launcher, ParameterSpec,
};
use chunkwise_jobfile::{AllowedPaths, JobFile, Purpose, StepReport};

use crate::{Failure, Outcome};

/// `NAME=VALUE` pairs.
pub type Given = Vec<(String, String)>;

/// Whether `path` is to be read as Spring XML, and not as TOML.
pub fn is_xml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xml"))
}

/// A job, and its file if it has one.
pub struct Definition {
    /// The job.
    pub job: Job,
    /// The file that defines it.
    pub file: Option<JobFile>,
    specs: Vec<ParameterSpec>,
}

impl From<Job> for Definition {
    fn from(job: Job) -> Self {
        Self { specs: job.parameters().to_vec(), job, file: None }
    }
}

impl From<JobFile> for Definition {
    fn from(file: JobFile) -> Self {
        Self { job: file.job(), specs: file.parameters(), file: Some(file) }
    }
}

impl Definition {
    /// The parameters that it declares, also if it takes others too.
    pub fn specs(&self) -> &[ParameterSpec] {
        &self.specs
    }

    /// As [`JobFile::check`]. A job without a file has only its parameters checked.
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
            Some(file) => Ok(file.parse_parameters(given)?),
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

    /// What the job's incrementer adds to `given`, whose values are `known`.
    pub fn next(
        &self,
        launcher: &Launcher,
        given: &Given,
        known: &JobParameters,
    ) -> Result<Given, LaunchError> {
        let typed = among(known, given);
        let next = launcher.next_parameters(&self.job, typed.clone())?;
        let mut added = self.given(&next);
        added.retain(|(name, _)| typed.value(name).is_none());
        Ok(added)
    }

    /// Just `given`, without the defaults that would replace what an execution has recorded.
    pub fn only(&self, given: &Given) -> Outcome<JobParameters> {
        Ok(among(&self.known_parameters(given)?, given))
    }

    /// The pairs that give this job `parameters`.
    pub fn given(&self, parameters: &JobParameters) -> Given {
        parameters.iter().map(|(name, parameter)| self.pair(name, parameter)).collect()
    }

    fn pair(&self, name: &str, parameter: &JobParameter) -> (String, String) {
        let text = self.file.as_ref().map(|file| file.text_of(parameter));
        (name.to_owned(), text.unwrap_or_else(|| parameter.value.to_string()))
    }

    /// Whether it takes parameters that it does not declare, in Spring's notation.
    pub fn is_spring(&self) -> bool {
        self.file.as_ref().is_some_and(JobFile::is_spring)
    }

    /// As [`only`](Self::only), for an instance that they are to leave what it is.
    pub fn further(&self, further: &Given) -> Outcome<JobParameters> {
        Ok(self.only(further)?.iter().fold(JobParameters::new(), |all, (name, parameter)| {
            let mut parameter = parameter.clone();
            parameter.identifying = false;
            all.with_parameter(name, parameter)
        }))
    }

    /// Fails if the relative paths of `execution` went by another working directory than this one.
    pub fn require_folder(execution: &JobExecution) -> Result<(), Error> {
        let Some(folder) = &execution.details.folder else { return Ok(()) };
        if Path::new(folder).canonicalize().ok() == Some(std::env::current_dir()?) {
            return Ok(());
        }
        let id = execution.id;
        Err(Error::config(format!(
            "the relative paths of execution {id} go by the folder {folder}"
        )))
    }

    /// Fails if `further` would make another instance than that of `execution`.
    pub fn keep_identity(further: &Given, execution: &JobExecution) -> Outcome<()> {
        let identifying = execution.parameters.identifying_names();
        further.iter().find(|(name, _)| identifying.contains(name)).map_or(Ok(()), |(name, _)| {
            let message =
                format!("parameter `{name}` identifies the instance, so it stays as it is");
            Err(Failure::usage(Error::config(message)))
        })
    }

    /// `further`, and the parameters of `execution` that they leave and that still matter.
    pub fn with_recorded(&self, mut further: Given, execution: &JobExecution) -> Given {
        for (name, parameter) in execution.parameters.iter() {
            let is_declared = self.specs().iter().any(|spec| spec.name == name);
            if (parameter.identifying || is_declared || self.is_spring())
                && further.iter().all(|(known, _)| known != name)
            {
                further.push(self.pair(name, parameter));
            }
        }
        further
    }

    /// As [`with_recorded`](Self::with_recorded), for the same instance. What is new does not identify.
    pub fn for_restart(&self, further: Given, execution: &JobExecution) -> Outcome<Given> {
        let further = if self.is_spring() { self.given(&self.further(&further)?) } else { further };
        Ok(self.with_recorded(further, execution))
    }

    /// Fails if what a caller has `chosen` may lead the job out of the `allowed` folders. It goes with the
    /// parameters `known`, and where it equals a default it is the job's own choice.
    pub fn confine(
        &self,
        chosen: &Given,
        known: &JobParameters,
        allowed: &AllowedPaths,
    ) -> Outcome<()> {
        let (mut texts, mut problems) = (Vec::new(), Vec::new());
        for (name, _) in chosen {
            let spec = self.specs().iter().find(|spec| spec.name == *name);
            match (spec, known.value(name)) {
                (Some(spec), value) if spec.default.as_ref() == value => {}
                (Some(spec), Some(path)) if spec.is_path => {
                    let checked = allowed.check(path.to_string().as_ref());
                    problems.extend(
                        checked.err().map(|it| it.about(format_args!("parameter `{name}`"))),
                    );
                }
                _ => texts.push(name.as_str()),
            }
        }
        problems
            .extend(self.file.iter().filter_map(|file| file.confine(known, &texts, allowed).err()));
        if problems.is_empty() { Ok(()) } else { Err(Failure::Usage(problems)) }
    }
}

/// Those of `known` that are `given`.
fn among(known: &JobParameters, given: &Given) -> JobParameters {
    known.only(|name, _| given.iter().any(|(given, _)| given == name))
}
