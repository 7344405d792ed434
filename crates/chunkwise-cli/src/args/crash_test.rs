//! The arguments of `crash-test`.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use super::{Launch, values};

#[derive(clap::Args)]
#[command(override_usage = "chunkwise crash-test [OPTIONS] <FILE> [JOB] [NAME=VALUE]...")]
#[command(after_help = EXIT_STATUSES)]
pub struct CrashTest {
    #[command(flatten)]
    pub launch: Launch,
    /// The seed of the first run with kills. Each further run takes the next number
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// How many runs have kills [default: one for each point of each step, and some more]
    #[arg(long, value_name = "COUNT")]
    pub runs: Option<NonZeroU64>,
    /// The most kills in one run
    #[arg(long, value_name = "COUNT", default_value = "3")]
    pub kills: NonZeroU64,
    /// Let the test write to this connection, URL or other target that a refusal names, and delete its history of runs; may be repeated
    #[arg(long, value_name = "NAME", requires = "reset")]
    pub disposable: Vec<String>,
    /// The shell command that puts all that is disposable back, before each run
    #[arg(long, value_name = "COMMAND", requires = "disposable")]
    pub reset: Option<String>,
    /// Also copy this file or folder, which the job does not name; may be repeated
    #[arg(long, value_name = "PATH")]
    pub copy: Vec<PathBuf>,
    /// Do not compare this file, TABLE, TABLE.COLUMN, STEP.TOTAL or rejects.FIELD, which may be a glob; may be repeated
    #[arg(long, value_name = "NAME")]
    pub ignore: Vec<glob::Pattern>,
    /// Begin each run by pausing the job at a seeded point, while this shell command does some harm
    #[arg(long, value_name = "COMMAND")]
    pub fault: Option<String>,
    /// How long any process may take [default: after a kill, a minute and ten undisturbed runs]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    pub timeout: Option<Duration>,
    /// The most that is copied
    #[arg(long, value_name = "BYTES", default_value_t = 2 << 30)]
    pub max_copy_bytes: u64,
    /// Leave the scratch folder behind
    #[arg(long)]
    pub keep: bool,
}

const EXIT_STATUSES: &str = "Exit status: 0 no kill changed the outcome, 1 one did or the job \
fails without kills, 2 bad usage or a target that cannot be copied, 3 interrupted.";
