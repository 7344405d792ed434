//! The arguments of the commands for those who come from Spring Batch.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    override_usage = "chunkwise spring [OPTIONS] CONFIG JOB [-next | -restart | -stop | -abandon] [PARAMETER]...",
    after_help = DETAILS
)]
pub struct Spring {
    /// CommandLineJobRunner's arguments, which further lines on standard input follow
    #[arg(value_name = "ARGUMENT")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub doubts: super::Doubts,
}

const DETAILS: &str = "\
CONFIG is Spring XML or a job file, as a path, file:PATH or classpath:PATH.
JOB is a job's name, or for -restart, -stop and -abandon also an execution's id.
A PARAMETER is name=value[,java.lang.Long[,false]], the same as JSON, or [-]name(long)=value.

Exit status: 0 for the exit code COMPLETED, 2 for NO_SUCH_JOB and JOB_NOT_PROVIDED, and else 1.";

#[derive(clap::Args)]
pub struct Convert {
    /// The Spring Batch XML
    pub file: PathBuf,
    /// The folder to write into. Nothing in it is overwritten
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub out: PathBuf,
}
