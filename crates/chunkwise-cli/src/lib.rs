//! The `chunkwise` command: runs TOML job files exactly once.

mod args;
mod commands;
mod crash;
mod outcome;
mod redact;
mod report;
mod repository;

use std::process::ExitCode;

use clap::Parser;

use self::args::Args;
use self::outcome::Status;

/// Runs the command line of this process, and returns its exit status.
pub fn main() -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(usage) => {
            report::say(redact::arguments_in(usage.to_string().trim_end()));
            return Status::USAGE.into();
        }
    };
    report::log_to_stderr();
    commands::dispatch(&args).unwrap_or_else(|failure| failure.report(args.global.json)).into()
}
