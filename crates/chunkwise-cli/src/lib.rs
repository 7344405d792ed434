//! The `chunkwise` command, also as the `main` of a program that has jobs and components of its own.
//!
//! ```no_run
//! use chunkwise::{Job, Registry, Repeat, Step};
//!
//! fn main() -> Result<std::process::ExitCode, chunkwise::Error> {
//!     let greet = Step::from_fn("greet", |cx| {
//!         println!("Hello, {}", cx.param::<String>("name")?);
//!         Ok(Repeat::Finished)
//!     });
//!     let mut jobs = Registry::new();
//!     jobs.register(Job::builder("hello").step(greet).build()?)?;
//!     Ok(chunkwise_cli::Cli::new().jobs(jobs).main())
//! }
//! ```
//!
//! That program takes `run hello name=Ada`, and every other command, job files included.

mod args;
mod commands;
mod crash;
mod definition;
mod guess;
mod outcome;
mod redact;
mod report;
mod repository;

use std::process::ExitCode;

use chunkwise::Registry;
use chunkwise::jobfile::Components;
use clap::Parser;

use self::args::{Args, LogFormat, Ordered};
use self::outcome::Status;

/// The command line, with what a program adds to it.
#[derive(Clone, Default)]
#[must_use]
pub struct Cli {
    jobs: Registry,
    components: Components,
}

chunkwise::opaque_debug!(Cli);

impl Cli {
    /// The command line of the `chunkwise` binary.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets commands take the name of one of these jobs in the place of a job file.
    pub fn jobs(mut self, jobs: Registry) -> Self {
        self.jobs = jobs;
        self
    }

    /// Lets job files name these components.
    pub fn components(mut self, components: Components) -> Self {
        self.components = components;
        self
    }

    /// Runs the command line of this process, and returns its exit status.
    pub fn main(self) -> ExitCode {
        let Ordered { arguments, is_spring } = Ordered::of(std::env::args_os());
        // Spring Batch does not tell bad usage from a failure.
        let refusal = |status| if is_spring { Status::FAILED } else { status };
        let mut args = match Args::try_parse_from(arguments) {
            Ok(args) => args,
            Err(help) if !help.use_stderr() => help.exit(),
            Err(usage) => {
                let usage = redact::arguments_in(usage.to_string().trim_end());
                let error = chunkwise::Error::config(&usage);
                report::log_to_stderr(LogFormat::despite_bad_usage());
                report::say_causes(usage, &[(&error).into()]);
                if std::env::args_os().any(|argument| argument == "--json") {
                    report::print_after_the_fact(serde_json::json!({ "errors": [error] }));
                }
                return refusal(Status::USAGE).into();
            }
        };
        args.global.own = self;
        report::log_to_stderr(args.global.log_format);
        commands::dispatch(&args)
            .unwrap_or_else(|failure| refusal(Status::reporting(&failure, args.global.json)))
            .into()
    }
}
