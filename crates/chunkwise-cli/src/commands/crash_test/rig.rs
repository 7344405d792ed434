//! The world in which each run starts: fresh copies, and disposable targets that are reset.

use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use chunkwise::jobfile::footprint::Remote;
use chunkwise::jobfile::scratch::within;
use chunkwise::sql::inventory::Inventory;
use chunkwise::sql::{Database, RepositorySettings};
use chunkwise::{Error, JobParameters, Result};

use super::at;
use super::copier::Copier;
use super::process::Processes;
use super::runner::{Invocation, Runner};
use super::scratch::{Scratch, has_tables, sqlite, walk};
use super::targets::{Repository, Targets};
use crate::args::{CrashTest, Global};
use crate::definition::Definition;
use crate::outcome::{Failure, Outcome};
use crate::repository::Location;

pub struct Rig<'a> {
    pub args: &'a CrashTest,
    pub scratch: Rc<Scratch>,
    pub runner: Runner,
    pub disposable: Vec<Remote>,
    /// Where the runs are recorded.
    pub repository: Location,
    /// Its file among the copies, if it is not disposable.
    repository_file: Option<PathBuf>,
    schema: Option<&'a str>,
}

impl<'a> Rig<'a> {
    pub fn new(
        global: &'a Global,
        args: &'a CrashTest,
        definition: &Definition,
        Targets { copied, disposable, repository }: Targets,
        parameters: &JobParameters,
    ) -> Outcome<Self> {
        let stop = crate::commands::launch::stop_on_signals().map_err(Error::from)?;
        let scratch = Rc::new(Scratch::new(args.keep)?);
        Copier::copy(&scratch, &copied, args.max_copy_bytes)
            .map_err(|error| Failure::usage(parameters.hide_secrets(error)))?;
        let (repository, repository_file) = match repository {
            Repository::Disposable(location) => (location, None),
            Repository::Copied(location, file) => {
                let file = within(&scratch.work, &file);
                (Location { database: sqlite(&file)?, ..location }, Some(file))
            }
            Repository::Replaced => {
                let file = scratch.work.join("repository.db");
                let (database, settings) = (sqlite(&file)?, RepositorySettings::default());
                let table_prefix = Some("BATCH_".to_owned());
                (Location { database, settings, is_default: false, table_prefix }, Some(file))
            }
        };
        let schema = global.schema.as_deref().filter(|_| repository_file.is_none());
        let url = match repository_file {
            Some(_) => Some(repository.database.to_string()),
            None => global.repository.clone(),
        };
        let variables = [
            ("CHUNKWISE_REPOSITORY", url),
            ("CHUNKWISE_SCHEMA", schema.map(str::to_owned)),
            ("CHUNKWISE_TABLE_PREFIX", repository.table_prefix.clone()),
        ];
        let invocation = Invocation::of(global, args, definition, parameters, &scratch, variables)?;
        let processes = Processes::new(Rc::clone(&scratch), parameters.clone(), stop);
        let runner = Runner { invocation, processes, fault: args.fault.clone() };
        let rig = Self { args, scratch, runner, disposable, repository, repository_file, schema };
        rig.forget_copied_runs()?;
        Ok(rig)
    }

    /// An unfinished run of the user's would be resumed, with the real paths that it has stored.
    fn forget_copied_runs(&self) -> Result<()> {
        // Opening a database removes its log, so the walk must be over by then.
        for (path, kind) in walk(&self.scratch.original).collect::<Result<Vec<_>>>()? {
            let file = self.scratch.original.join(path);
            if kind.is_file() && file.exists() && has_tables(&file)? {
                self.inventory(&sqlite(&file)?)?.forget_runs()?;
            }
        }
        Ok(())
    }

    pub fn reset(&self) -> Result<()> {
        self.scratch.restore()?;
        if let Some(folder) = self.repository_file.as_ref().and_then(|file| file.parent()) {
            std::fs::create_dir_all(folder).map_err(at(folder))?;
        }
        if let Some(reset) = &self.args.reset {
            let mut shell = Command::new("/bin/sh");
            self.runner.processes.help("--reset", shell.args(["-c", reset]), self.args.timeout)?;
        }
        let mut databases = self.disposable.iter().filter_map(|remote| remote.database.as_ref());
        databases.try_for_each(|database| self.inventory(database)?.forget_runs())
    }

    pub fn inventory(&self, database: &Database) -> Result<Inventory> {
        let holds_runs = database.to_string() == self.repository.database.to_string();
        let schema = self.schema.filter(|_| holds_runs);
        Inventory::of(database, schema, self.repository.table_prefix.as_deref())
    }
}
