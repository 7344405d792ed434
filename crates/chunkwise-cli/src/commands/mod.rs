//! One module for each command.

mod check;
mod convert;
mod crash_test;
mod dry_run;
mod help;
mod history;
mod init;
mod launch;
mod operate;
mod recorded;
mod rejects;
mod replay;
mod run;
mod schema;
mod serve;
mod spring;
mod state;
mod worker;

use std::path::Path;

use chunkwise::Error;

use crate::args::{Args, Command, Global, Launch, Schema};
use crate::definition::{Definition, Given, is_xml};
use crate::outcome::{Failure, Outcome};
use crate::report;

pub fn dispatch(Args { command, global }: &Args) -> Outcome {
    match command {
        Command::Run(args) if args.dry_run => dry_run::dry_run(global, args),
        Command::State(args) => state::state(global, args),
        Command::Run(args) => run::run(global, args),
        Command::Check(args) => check::check(global, args),
        Command::CrashTest(args) => crash_test::crash_test(global, args),
        Command::Init(args) => init::init(global, args),
        Command::History(args) => history::history(global, args),
        Command::Show(args) => history::show(global, args),
        Command::Stop(args) => operate::stop(global, args),
        Command::Restart(args) => run::restart(global, args),
        Command::Abandon(args) => operate::abandon(global, args),
        Command::Recover(args) => operate::recover(global, args),
        Command::Purge(args) => operate::purge(global, args),
        Command::Rejects(args) => rejects::rejects(global, args),
        Command::Replay(args) => replay::replay(global, args),
        Command::Serve(args) => serve::serve(global, args),
        Command::Spring(args) => spring::spring(global, args),
        Command::Convert(args) => convert::convert(global, args),
        Command::Worker(args) => worker::worker(global, args),
        Command::Completions { shell } => help::completions(global, *shell),
        Command::Man { folder } => help::man(global, folder),
        Command::Schema(Schema::Job) => schema::job(global),
        Command::Schema(Schema::Sql { dialect, target, spring }) => {
            schema::sql(global, *dialect, *target, *spring)
        }
    }
}

impl Launch {
    fn job(&self) -> Option<&str> {
        self.parameters.first().map(String::as_str).filter(|word| !word.contains('='))
    }

    /// The job, and the names and values that were given for it.
    fn load(&self, global: &Global) -> Outcome<(Definition, Given)> {
        self.load_job(global, self.job())
    }

    fn load_job(&self, global: &Global, job: Option<&str>) -> Outcome<(Definition, Given)> {
        let definition = global.definition(&self.file, job)?;
        warn_of_properties(global, &self.file);
        let mut given = Vec::new();
        for (index, word) in self.parameters.iter().enumerate() {
            match word.split_once('=') {
                Some((name, value)) => given.push((name.to_owned(), value.to_owned())),
                None if index == 0 && word == definition.job.name() => {}
                // It is not quoted, since it may be the second half of a secret.
                None => {
                    let message = format!(
                        "argument {} after the file is neither NAME=VALUE nor the job's name, `{}`",
                        index + 1,
                        definition.job.name()
                    );
                    return Err(Failure::usage(Error::config(message)));
                }
            }
        }
        Ok((definition, given))
    }
}

fn warn_of_properties(global: &Global, file: &Path) {
    if !global.properties.is_empty() && !is_xml(file) {
        report::warn("-D fills only the placeholders of XML; a job file reads ${env.NAME}");
    }
}
