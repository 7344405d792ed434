//! Finding the job that a command is about.

use std::path::Path;

use chunkwise::jobfile::{JobFile, LoadOptions, XmlOptions, jobs_in_xml};
use chunkwise::{Error, Job};
pub use chunkwise_control::{Definition, Given, is_xml};

use crate::args::Global;
use crate::outcome::{Failure, Outcome};

impl Global {
    /// A registered job's name goes before a file's, which can also be written `./NAME`. `job` picks one
    /// of an XML file's.
    pub fn definition(&self, name: &Path, job: Option<&str>) -> Outcome<Definition> {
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
        self.job_file(name, job).map(Definition::from)
    }

    pub fn job_file(&self, path: &Path, job: Option<&str>) -> Outcome<JobFile> {
        Ok(match is_xml(path) {
            true => JobFile::load_xml(path, job, &self.load_options())?,
            false => JobFile::load_with(path, &self.load_options())?,
        })
    }

    /// For a command that wants only the file's repository: its first job that is sound.
    pub fn any_job_of(&self, path: &Path) -> Outcome<JobFile> {
        let names = self.jobs_in(path)?;
        let sound = names.iter().find_map(|name| self.job_file(path, Some(name)).ok());
        sound.map_or_else(|| self.job_file(path, names.first().map(String::as_str)), Ok)
    }

    /// The names of an XML file's jobs, and none for any other file.
    pub fn jobs_in(&self, path: &Path) -> Outcome<Vec<String>> {
        match is_xml(path) {
            true => Ok(jobs_in_xml(path, &self.load_options())?),
            false => Ok(Vec::new()),
        }
    }

    pub fn class_folders(&self) -> impl Iterator<Item = &Path> {
        self.classpath.iter().filter(|folder| !folder.is_empty()).map(Path::new)
    }

    pub fn load_options(&self) -> LoadOptions {
        let options = LoadOptions::default().max_bytes(self.max_job_file_bytes);
        options.components(self.own.components.clone()).xml(self.xml_options())
    }

    pub fn xml_options(&self) -> XmlOptions {
        let options = self.class_folders().fold(XmlOptions::default(), XmlOptions::classpath);
        self.properties.iter().fold(options, |options, (name, value)| options.property(name, value))
    }
}
