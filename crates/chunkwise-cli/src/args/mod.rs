//! The command line's grammar. Its doc comments are the help text.

mod crash_test;
mod log_format;
mod order;
mod serve;
mod spring;
mod values;
mod worker;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use chunkwise::BatchStatus;
use clap::{Parser, Subcommand, ValueEnum};
use jiff::Timestamp;

pub use self::crash_test::CrashTest;
pub use self::log_format::LogFormat;
pub use self::order::Ordered;
pub use self::serve::Serve;
pub use self::spring::{Convert, Spring};
pub use self::worker::Worker;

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
    /// The form of progress, logs and failures on standard error
    #[arg(long, global = true, value_name = "FORMAT", env = log_format::VARIABLE, default_value = "text")]
    pub log_format: LogFormat,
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
    /// The PostgreSQL schema or MySQL database of the repository's tables
    #[arg(long, global = true, value_name = "NAME", env = "CHUNKWISE_SCHEMA")]
    pub schema: Option<String>,
    /// How long a silent process keeps its run in a repository on a server [default: 15s]
    #[arg(long, global = true, value_name = "DURATION", env = "CHUNKWISE_LEASE", value_parser = values::lease)]
    pub lease: Option<Duration>,
    /// Folders in which Spring XML finds `classpath:` resources; may be repeated
    #[arg(
        long,
        global = true,
        value_name = "FOLDER[:FOLDER]",
        env = "CHUNKWISE_CLASSPATH",
        value_delimiter = ':'
    )]
    pub classpath: Vec<String>,
    /// The value of a ${placeholder} in Spring XML; may be repeated
    #[arg(short = 'D', global = true, value_name = "NAME=VALUE", value_parser = values::pair)]
    pub properties: Vec<(String, String)>,
    /// The largest job file that is read
    #[arg(long, global = true, value_name = "BYTES", default_value_t = 8 << 20)]
    pub max_job_file_bytes: u64,
    #[arg(skip)]
    pub own: crate::Cli,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a job, or resume it where it was stopped, failed or killed
    Run(Run),
    /// List every problem of a job file, then each step's delivery guarantee
    Check(Check),
    /// Kill a job again and again, on copies, and compare its outcome with an undisturbed run's
    CrashTest(CrashTest),
    /// Print a job file that loads files like a sample into a database
    Init(Init),
    /// List executions, newest first
    History(History),
    /// Show one execution with its steps and contexts
    Show(Reachable),
    /// Ask a running execution to finish its chunk and stop
    Stop(Execution),
    /// Resume an execution's instance, with that execution's job file and parameters
    Restart(Restart),
    /// Give up an instance for good, or one of its steps, so that a restart passes over it
    Abandon(Abandon),
    /// Record the end of an execution whose process is dead, without resuming it
    Recover(Reachable),
    /// Drop old executions of finished instances, but never an instance's last
    Purge(Purge),
    /// List or export the records that an execution's instance skipped
    Rejects(Rejects),
    /// Send skipped records, mended or as they are, through their step again
    Replay(Replay),
    /// Show or set the marks, sequences and Kafka offsets of a job file
    State(State),
    /// Run partitions for a job that runs elsewhere: from its RabbitMQ queues, or one by its ticket
    Worker(Worker),
    /// Launch and watch the jobs of a folder over HTTP, on their schedules and in a console
    Serve(Serve),
    /// Take the arguments of Spring Batch's CommandLineJobRunner, and give its exit statuses
    Spring(Spring),
    /// Write the jobs of a Spring Batch XML file as job files, with a report of what is left to port
    Convert(Convert),
    /// Print definitions for other tools
    #[command(subcommand)]
    Schema(Schema),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
    /// Write the man pages of these commands into a folder
    Man {
        /// It is created if it is missing
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Launch {
    /// The job file, or Spring Batch XML
    pub file: PathBuf,
    /// The job's parameters, behind its name if the file has several jobs
    #[arg(value_name = "NAME=VALUE")]
    pub parameters: Vec<String>,
}

#[derive(clap::Args)]
#[command(override_usage = "chunkwise run [OPTIONS] <FILE> [JOB] [NAME=VALUE]...")]
pub struct Run {
    #[command(flatten)]
    pub launch: Launch,
    /// Resume the newest instance with these parameters if it is unfinished, else start a new one
    #[arg(long)]
    pub next: bool,
    /// Show the first rows as each writer would get them, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// How many rows a dry run shows for each writer
    #[arg(long, value_name = "COUNT", default_value = "10", requires = "dry_run")]
    pub rows: NonZeroUsize,
    #[command(flatten)]
    pub doubts: Doubts,
}

#[derive(clap::Args)]
#[command(override_usage = "chunkwise check [OPTIONS] <FILE> [JOB] [NAME=VALUE]...")]
pub struct Check {
    #[command(flatten)]
    pub launch: Launch,
    /// Print the flow as a Mermaid chart instead
    #[arg(long)]
    pub graph: bool,
    /// Also ask the databases about tables, columns, rights and types
    #[arg(long)]
    pub connect: bool,
}

#[derive(clap::Args)]
pub struct Init {
    /// A file like those that the job will read
    pub sample: PathBuf,
    /// The database to load them into
    #[arg(long, value_name = "URL")]
    pub to: String,
    /// The sheet of a workbook [default: its first]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

#[derive(clap::Args)]
#[command(override_usage = "chunkwise state [OPTIONS] <FILE> [JOB] [NAME=VALUE]...")]
pub struct State {
    #[command(flatten)]
    pub launch: Launch,
    /// Give a mark or offsets this value, or make it a sequence's last number; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::pair)]
    pub set: Vec<(String, String)>,
    /// Make this mark, sequence or topic start over; may be repeated
    #[arg(long, value_name = "NAME")]
    pub clear: Vec<String>,
}

#[derive(clap::Args)]
pub struct Restart {
    #[command(flatten)]
    pub execution: Execution,
    /// The job's secret parameters, and non-identifying ones that are to change
    #[arg(value_name = "NAME=VALUE")]
    pub parameters: Vec<String>,
    #[command(flatten)]
    pub doubts: Doubts,
}

#[derive(clap::Args)]
pub struct Abandon {
    #[command(flatten)]
    pub target: Reachable,
    /// Give up only this step, which failed or stopped
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    /// The exit code by which a restart leaves that step
    #[arg(long, value_name = "CODE", default_value = "ABANDONED", requires = "step")]
    pub exit_code: String,
}

#[derive(clap::Args)]
pub struct Purge {
    /// Only those of the job with this name
    pub job: Option<String>,
    /// Only those that ended at least this long ago
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = values::duration)]
    pub older_than: Duration,
    /// Only count them
    #[arg(long)]
    pub dry_run: bool,
    /// Use the repository that this job file names
    #[arg(long, value_name = "JOB_FILE")]
    pub file: Option<PathBuf>,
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
    /// Only those with this status, such as FAILED
    #[arg(long, value_parser = values::status)]
    pub status: Option<BatchStatus>,
    /// Only those with this exit code
    #[arg(long, value_name = "CODE")]
    pub exit_code: Option<String>,
    /// Only those of the instance with this id
    #[arg(long, value_name = "ID")]
    pub instance: Option<i64>,
    /// Only those with this parameter; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::pair)]
    pub parameter: Vec<(String, String)>,
    /// Only those launched at or after this date or time in UTC, or within an age such as 7d
    #[arg(long, value_name = "WHEN", value_parser = values::moment)]
    pub since: Option<Timestamp>,
    /// Only those launched before it
    #[arg(long, value_name = "WHEN", value_parser = values::moment)]
    pub until: Option<Timestamp>,
    /// Only those with a lower id, for the next page
    #[arg(long, value_name = "ID")]
    pub before: Option<i64>,
    /// At most so many [default: 20, and all with --json]
    #[arg(long, value_name = "COUNT")]
    pub limit: Option<usize>,
    /// Use the repository that this job file names
    #[arg(long, value_name = "JOB_FILE")]
    pub file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Execution {
    /// The execution's id, as `history` lists it
    pub id: i64,
    /// The job file, if it names the repository or has moved
    #[arg(long, value_name = "JOB_FILE")]
    pub file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Reachable {
    #[command(flatten)]
    pub execution: Execution,
    /// The secret parameters that the job's connections use
    #[arg(value_name = "NAME=VALUE")]
    pub secrets: Vec<String>,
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
    #[arg(value_name = "EXPORT | NAME=VALUE")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub doubts: Doubts,
}

#[derive(Subcommand)]
pub enum Schema {
    /// Print the JSON Schema of job files, for editors
    Job,
    /// Print the DDL of the repository, for users who may not create tables
    Sql {
        /// The kind of database [default: the repository's]
        #[arg(long)]
        dialect: Option<Dialect>,
        /// Print only what a job needs in a database that it writes
        #[arg(long)]
        target: bool,
        /// Print only what is added to the tables that Spring Batch has created
        #[arg(long, conflicts_with = "target")]
        spring: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dialect {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
}
