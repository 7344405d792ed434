//! Which repository a command uses.

use std::path::Path;

use chunkwise::jobfile::JobFile;
use chunkwise::sql::{Database, Dialect, RepositorySettings, SqlRepository};
use chunkwise::{Error, JobParameters};

use crate::args::Global;
use crate::outcome::{Failure, Outcome};

const DEFAULT_FOLDER: &str = ".chunkwise";

#[derive(Clone)]
pub struct Location {
    pub database: Database,
    pub settings: RepositorySettings,
    pub is_default: bool,
    /// Unless it is left at its default.
    pub table_prefix: Option<String>,
}

impl Location {
    /// The command line's or the environment's, else the job file's, else the default one.
    pub fn of(global: &Global, job: Option<(&JobFile, &JobParameters)>) -> Outcome<Self> {
        let named = match (global.repository.as_deref(), job) {
            (Some(url), _) => {
                Some(Database::parse(url).map_err(|e| Failure::usage(e.at("the repository")))?)
            }
            (None, Some((file, parameters))) => file.repository(parameters)?,
            (None, None) => None,
        };
        let is_default = named.is_none();
        let default = || Database::parse(&format!("sqlite:{DEFAULT_FOLDER}/repository.db"));
        let database = named.map_or_else(default, Ok)?;
        let table_prefix =
            global.table_prefix.as_deref().or(job.and_then(|(file, _)| file.table_prefix()));
        Ok(Self {
            table_prefix: table_prefix.map(str::to_owned),
            database,
            settings: settings(global, table_prefix),
            is_default,
        })
    }

    /// For a command that takes no parameters, and only perhaps a job file.
    pub fn with_file(global: &Global, file: Option<&Path>) -> Outcome<Self> {
        match file {
            Some(path) => Self::named_by(global, &global.any_job_of(path)?),
            None => Self::of(global, None),
        }
    }

    /// As far as the defaults of the file's parameters tell.
    pub fn named_by(global: &Global, file: &JobFile) -> Outcome<Self> {
        Self::of(global, Some((file, &file.known_parameters(&[])?)))
    }

    /// Fails if this is the default repository, and `file` would keep in it what outlives an instance.
    pub fn fit_for(self, job: Option<(&JobFile, &JobParameters)>) -> Outcome<Self> {
        if self.is_default
            && job.is_some_and(|(file, parameters)| file.keeps_state_in_the_repository(parameters))
        {
            let message = "a step keeps a mark, a sequence, its intake, dedup keys or offsets in the repository, and the default one depends on the working directory";
            let hint =
                "set `repository` in the job file, or give that step a `transaction.connection`";
            return Err(Failure::usage(Error::config(message).with_hint(hint)));
        }
        Ok(self)
    }

    /// For a job whose partitions run on workers.
    pub fn require_server(&self) -> Outcome<()> {
        if self.database.dialect() != Dialect::Sqlite {
            return Ok(());
        }
        let hint = "name one on PostgreSQL, MySQL or MariaDB with --repository, CHUNKWISE_REPOSITORY or the job file's `repository`";
        let error = Error::config("workers cannot share a SQLite repository").at(&self.database);
        Err(Failure::usage(error.with_hint(hint)))
    }

    pub fn open(self) -> Outcome<SqlRepository> {
        self.check_settings()?;
        if self.is_default {
            std::fs::create_dir_all(DEFAULT_FOLDER).map_err(|error| {
                let hint =
                    "run in a folder that may be written, or name a repository with --repository";
                Error::from(error).at(DEFAULT_FOLDER).with_hint(hint)
            })?;
        }
        Ok(SqlRepository::open(&self.database, self.settings)?)
    }

    /// Looking at a repository does not create one.
    pub fn open_existing(&self) -> Outcome<Option<SqlRepository>> {
        self.check_settings()?;
        Ok(SqlRepository::open_existing(&self.database, self.settings.clone())?)
    }

    pub fn check_settings(&self) -> Outcome<()> {
        self.settings.ddl(self.database.dialect()).map(drop).map_err(Failure::usage)
    }
}

fn settings(global: &Global, table_prefix: Option<&str>) -> RepositorySettings {
    let mut settings = RepositorySettings::default();
    if let Some(prefix) = table_prefix {
        settings = settings.table_prefix(prefix);
    }
    if let Some(schema) = &global.schema {
        settings = settings.schema(schema);
    }
    if let Some(lease) = global.lease {
        settings = settings.lease(lease);
    }
    settings
}

/// The options with which a command that takes an id finds the repository of a run of `job`.
pub fn options_for(global: &Global, job: Option<(&JobFile, &JobParameters)>) -> Vec<String> {
    let flags = [
        ("--repository", "CHUNKWISE_REPOSITORY", &global.repository),
        ("--table-prefix", "CHUNKWISE_TABLE_PREFIX", &global.table_prefix),
        ("--schema", "CHUNKWISE_SCHEMA", &global.schema),
    ];
    let typed =
        flags.into_iter().filter(|(_, variable, value)| std::env::var(variable).ok() != **value);
    let mut options: Vec<_> =
        typed.filter_map(|(flag, _, value)| Some((flag, value.clone()?))).collect();
    if let Some((file, parameters)) = job {
        let shown = |location: Outcome<Location>| location.ok().map(|it| it.database.to_string());
        let used = shown(Location::of(global, Some((file, parameters))));
        if file.table_prefix().is_some() || used != shown(Location::of(global, None)) {
            options.extend(file.files().first().map(|path| ("--file", path.display().to_string())));
            options.extend(global.classpath.iter().map(|folder| ("--classpath", folder.clone())));
            options.extend(
                global.properties.iter().map(|(name, value)| ("-D", format!("{name}={value}"))),
            );
        }
        // `--file` knows only the parameters' defaults.
        let differs =
            |used: &String| Some(used) != shown(Location::named_by(global, file)).as_ref();
        options.extend(used.filter(differs).map(|used| ("--repository", used)));
    }
    options.into_iter().flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
}
