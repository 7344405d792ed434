//! Sorts what a job touches into what is copied, what is disposable, and what refuses the test.

use std::path::PathBuf;

use chunkwise::jobfile::footprint::{Remote, Touch};
use chunkwise::sql::Database;
use chunkwise::{Error, JobParameters};

use crate::args::{CrashTest, Global};
use crate::definition::Definition;
use crate::outcome::{Failure, Outcome};
use crate::redact::without_password;
use crate::repository::Location;

const REPOSITORY: &str = "repository";

pub struct Targets {
    pub copied: Vec<Touch>,
    pub disposable: Vec<Remote>,
    pub repository: Repository,
}

/// Where the test's runs are recorded.
pub enum Repository {
    /// In a copy of this file.
    Copied(Location, PathBuf),
    Disposable(Location),
    /// In a new file, since the user's is on a server, and the job needs nothing from it.
    Replaced,
}

impl Targets {
    pub fn of(
        global: &Global,
        args: &CrashTest,
        definition: &Definition,
        parameters: &JobParameters,
    ) -> Outcome<Self> {
        let (mut copied, mut remotes) = (Vec::new(), Vec::new());
        for touch in touches(args, definition, parameters)? {
            match touch {
                Touch::Remote(remote) => remotes.push(remote),
                local => copied.push(local),
            }
        }
        let job = definition.file.as_ref().zip(Some(parameters));
        let location = Location::of(global, job)?.fit_for(job)?;
        location.check_settings()?;
        let address = location.database.to_string();
        let file = address.strip_prefix("sqlite:").map(PathBuf::from);
        if file.is_none() {
            remotes.push(database(REPOSITORY, location.database.clone()));
        }
        let (disposable, mut refused) = split(remotes, &args.disposable)?;
        let repository = match file {
            Some(file) => {
                copied.push(Touch::Files(file.clone()));
                Repository::Copied(location, file)
            }
            None if disposable.iter().any(|remote| remote.description == address) => {
                Repository::Disposable(location)
            }
            None => Repository::Replaced,
        };
        if !job.is_some_and(|(file, parameters)| file.keeps_state_in_the_repository(parameters)) {
            refused.retain(|remote| remote.name != REPOSITORY || remote.description != address);
        }
        if refused.is_empty() {
            return Ok(Self { copied, disposable, repository });
        }
        let refusals = refused.iter().map(|remote| parameters.hide_secrets(refusal(remote)));
        Err(Failure::Usage(refusals.collect()))
    }
}

fn touches(
    args: &CrashTest,
    definition: &Definition,
    parameters: &JobParameters,
) -> Outcome<Vec<Touch>> {
    let mut touches = Vec::new();
    for path in &args.copy {
        path.metadata().map_err(|error| Failure::usage(super::at(path)(error)))?;
        touches.push(Touch::Tree(path.clone()));
    }
    match &definition.file {
        Some(file) if file.has_workers() => {
            let error = Error::config("workers would run on the real files, and not on copies");
            return Err(Failure::usage(
                error.with_hint("test the job without `partition.workers`"),
            ));
        }
        Some(file) => touches.extend(file.footprint(parameters)),
        None => {
            let paths = definition.specs().iter().filter(|spec| spec.is_path);
            let paths = paths.filter_map(|spec| parameters.value(&spec.name));
            touches.extend(paths.map(|path| Touch::Tree(path.to_string().into())));
            let description = "whatever this program's own job writes".to_owned();
            touches.push(Touch::Remote(Remote::other(definition.job.name(), description)));
        }
    }
    Ok(touches)
}

fn database(name: &str, database: Database) -> Remote {
    Remote { database: Some(database.clone()), ..Remote::other(name, database.to_string()) }
}

/// Those that are `named`, or are at the address of one that is, and the others.
fn split(mut remotes: Vec<Remote>, named: &[String]) -> Outcome<(Vec<Remote>, Vec<Remote>)> {
    let mut addresses = Vec::new();
    for name in named {
        if name.contains("://") {
            let named = Database::parse(name).map_err(|e| Failure::usage(e.at("--disposable")))?;
            if named.to_string().starts_with("sqlite:") {
                return Err(Failure::usage(unknown(name, &remotes)));
            }
            addresses.push(named.to_string());
            remotes.push(database(&named.to_string(), named));
            continue;
        }
        let found: Vec<_> = remotes.iter().filter(|remote| remote.name == *name).collect();
        if found.is_empty() {
            return Err(Failure::usage(unknown(name, &remotes)));
        }
        let servers = found.into_iter().filter(|it| it.is_broker || it.database.is_some());
        addresses.extend(servers.map(|remote| remote.description.clone()));
    }
    let (mut disposable, mut refused) = (Vec::<Remote>::new(), Vec::<Remote>::new());
    for remote in remotes {
        let is_named = named.contains(&remote.name) || addresses.contains(&remote.description);
        let side = if is_named { &mut disposable } else { &mut refused };
        let is_known = |known: &Remote| {
            known.description == remote.description
                && (known.name == remote.name || remote.is_broker || remote.database.is_some())
        };
        if !side.iter().any(is_known) {
            side.push(remote);
        }
    }
    Ok((disposable, refused))
}

fn unknown(name: &str, remotes: &[Remote]) -> Error {
    let mut names: Vec<_> = remotes.iter().map(|remote| format!("`{}`", remote.name)).collect();
    names.dedup();
    let hint = match names.is_empty() {
        true => "this job needs none, since its files and SQLite databases are copied".to_owned(),
        false => format!("what cannot be copied is {}", names.join(", ")),
    };
    let name = without_password(name);
    Error::config(format!("there is no `{name}` that could be disposable")).with_hint(hint)
}

fn refusal(Remote { name, description, .. }: &Remote) -> Error {
    Error::config(format!("no copy can be made of `{name}`: {description}")).with_hint(format!(
        "if the test may ruin it, add `--disposable {name}`, and `--reset COMMAND` to put it back before each run"
    ))
}
