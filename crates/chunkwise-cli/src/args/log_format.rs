//! `--log-format`.

use clap::ValueEnum;

pub const VARIABLE: &str = "CHUNKWISE_LOG_FORMAT";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    /// Text for people, with progress bars on a terminal
    Text,
    /// One JSON object on each line
    Json,
}

impl LogFormat {
    /// What a command line that clap has refused asks for, since that refusal is logged too.
    pub fn despite_bad_usage() -> Self {
        let words: Vec<_> =
            std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
        let given = words.iter().enumerate().find_map(|(at, word)| match word.as_str() {
            "--log-format" => words.get(at + 1).cloned(),
            word => word.strip_prefix("--log-format=").map(str::to_owned),
        });
        let name = given.or_else(|| std::env::var(VARIABLE).ok()).unwrap_or_default();
        Self::from_str(&name, false).unwrap_or(Self::Text)
    }
}
