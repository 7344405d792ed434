//! The command line's grammar. Its doc comments are the help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};

/// Runs batch jobs that can be killed at any moment: run the same command again, and every record
/// lands exactly once.
#[derive(Parser)]
#[command(name = "chunkwise", version, after_help = EXIT_STATUSES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

const EXIT_STATUSES: &str = "Exit status: 0 completed, 1 failed or refused, 2 bad usage, job file or \
parameters, 3 stopped, 4 already complete, 5 already running.";

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Where executions are recorded [default: the job file's, else SQLite in .chunkwise/]
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "CHUNKWISE_REPOSITORY",
        hide_env_values = true
    )]
    pub repository: Option<String>,
    /// What the names of the repository's tables begin with [default: BATCH_]
    #[arg(long, global = true, value_name = "PREFIX", env = "CHUNKWISE_TABLE_PREFIX")]
    pub table_prefix: Option<String>,
    /// The PostgreSQL schema of the repository's tables
    #[arg(long, global = true, value_name = "NAME", env = "CHUNKWISE_SCHEMA")]
    pub schema: Option<String>,
    /// How long a silent process keeps its run in a PostgreSQL repository [default: 15s]
    #[arg(long, global = true, value_name = "DURATION", env = "CHUNKWISE_LEASE", value_parser = lease)]
    pub lease: Option<Duration>,
    /// The largest job file that is read
    #[arg(long, global = true, value_name = "BYTES", default_value_t = 8 << 20)]
    pub max_job_file_bytes: u64,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a job, or resume it where it was stopped, failed or killed
    Run(Run),
    /// List every problem of a job file, then each step's delivery guarantee
    Check(Launch),
    /// List executions, newest first
    History(History),
    /// Show one execution with its steps and contexts
    Show(Execution),
    /// List or export the records that an execution's instance skipped
    Rejects(Rejects),
    /// Send skipped records, mended or as they are, through their step again
    Replay(Replay),
    /// Print definitions for other tools
    #[command(subcommand)]
    Schema(Schema),
}

#[derive(clap::Args)]
pub struct Launch {
    /// The job file
    pub file: PathBuf,
    /// The job's parameters, which its name may precede
    #[arg(value_name = "NAME=VALUE")]
    pub parameters: Vec<String>,
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub launch: Launch,
    #[command(flatten)]
    pub doubts: Doubts,
}

#[derive(clap::Args)]
pub struct Doubts {
    /// What to do with a checkpoint that this repository did not write
    #[arg(long, value_name = "WHAT")]
    pub checkpoints: Option<Checkpoints>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Checkpoints {
    /// Resume from it
    Adopt,
    /// Start over, and write its records again
    Discard,
}

#[derive(clap::Args)]
pub struct History {
    /// Only the executions of the job with this name
    pub job: Option<String>,
    /// At most so many [default: 20, and all with --json]
    #[arg(long, value_name = "COUNT")]
    pub limit: Option<usize>,
    /// Use the repository that this job file names
    #[arg(long)]
    pub file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Execution {
    /// The execution's id, as `history` lists it
    pub id: i64,
    /// The job file, if it names the repository or has moved
    #[arg(long)]
    pub file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Selection {
    /// Only the rejects of this step
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    /// Only the rejects with these numbers, such as 3,17
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    pub only: Vec<u64>,
}

#[derive(clap::Args)]
pub struct Rejects {
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub selection: Selection,
    /// Also those that a replay has resolved
    #[arg(long)]
    pub all: bool,
    /// At most so many [default: 20, and all with --json or --export]
    #[arg(long, value_name = "COUNT")]
    pub limit: Option<usize>,
    /// Write them to this new file in their input's format, or with - to standard output
    #[arg(long, value_name = "FILE")]
    pub export: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    pub execution: Execution,
    /// A mended export of the rejects, and the job's secret or non-identifying parameters
    #[arg(value_name = "FILE | NAME=VALUE")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub doubts: Doubts,
}

#[derive(Subcommand)]
pub enum Schema {
    /// Print the DDL of the repository, for users who may not create tables
    Sql {
        /// The kind of database [default: the repository's]
        #[arg(long)]
        dialect: Option<Dialect>,
        /// Print only what a job needs in a database that it writes
        #[arg(long)]
        target: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dialect {
    #[value(alias = "postgresql")]
    Postgres,
    Sqlite,
}

fn lease(text: &str) -> Result<Duration, &'static str> {
    let duration =
        text.parse::<jiff::SignedDuration>().ok().and_then(|signed| signed.try_into().ok());
    let sensible = Duration::from_millis(100)..=Duration::from_secs(86_400);
    duration.filter(|duration| sensible.contains(duration)).ok_or("write 100ms to 24h, such as 30s")
}
