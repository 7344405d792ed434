//! One module for each command.

mod check;
mod history;
mod launch;
mod recorded;
mod rejects;
mod replay;
mod run;
mod schema;

use chunkwise::Error;
use chunkwise::jobfile::JobFile;

use crate::args::{Args, Command, Global, Launch, Schema};
use crate::outcome::{Failure, Outcome};

pub fn dispatch(Args { command, global }: &Args) -> Outcome {
    match command {
        Command::Run(args) => run::run(global, args),
        Command::Check(args) => check::check(global, args),
        Command::History(args) => history::history(global, args),
        Command::Show(args) => history::show(global, args),
        Command::Rejects(args) => rejects::rejects(global, args),
        Command::Replay(args) => replay::replay(global, args),
        Command::Schema(Schema::Sql { dialect, target }) => schema::sql(global, *dialect, *target),
    }
}

impl Launch {
    /// The job file, and the names and values that were given for it.
    fn load(&self, global: &Global) -> Outcome<(JobFile, Vec<(String, String)>)> {
        let file = JobFile::load_with(&self.file, global.max_job_file_bytes)?;
        let mut given = Vec::new();
        for (index, word) in self.parameters.iter().enumerate() {
            match word.split_once('=') {
                Some((name, value)) => given.push((name.to_owned(), value.to_owned())),
                None if index == 0 && word == file.name() => {}
                // It is not quoted, since it may be the second half of a secret.
                None => {
                    let message = format!(
                        "argument {} after the file is neither NAME=VALUE nor the job's name, `{}`",
                        index + 1,
                        file.name()
                    );
                    return Err(Failure::usage(Error::config(message)));
                }
            }
        }
        Ok((file, given))
    }
}
