//! The arguments of `chunkwise serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = TOKENS)]
pub struct Serve {
    /// The folder of job files
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Where to listen; anywhere but on loopback needs CHUNKWISE_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    pub listen: String,
    /// How many jobs run at once [default: 4]
    #[arg(long, value_name = "COUNT")]
    pub max_running: Option<NonZeroUsize>,
    /// How many launches wait behind them, before further ones get 429 [default: 20]
    #[arg(long, value_name = "COUNT")]
    pub max_queued: Option<usize>,
    /// A folder besides DIR that callers' parameters may lead to; may be repeated
    #[arg(long, value_name = "FOLDER")]
    pub allow_path: Vec<PathBuf>,
    /// The name by which it finds its own runs after a restart [default: by host and DIR]
    #[arg(long)]
    pub name: Option<String>,
}

const TOKENS: &str = "With CHUNKWISE_TOKEN set, each request needs `Authorization: Bearer TOKEN`. \
                      CHUNKWISE_READ_TOKEN is a second token, which can change nothing.";
