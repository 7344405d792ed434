//! A file in `compat/scenarios`: the launches of one job, and what happens between them.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use super::{compat, files_in};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scenario {
    /// The XML file, on the class path.
    pub config: String,
    pub job: String,
    table_prefix: Option<String>,
    /// Whether the job needs a queue.
    #[serde(default)]
    pub queue: bool,
    /// The steps that are flows.
    #[serde(default)]
    pub flow_steps: Vec<String>,
    /// Spring's name for each partition, and ours.
    #[serde(default)]
    pub partitions: BTreeMap<String, String>,
    #[serde(rename = "launch")]
    pub launches: Vec<Launch>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Launch {
    /// A command that runs first, in the working directory.
    pub shell: Option<String>,
    /// Statements that run first.
    pub sql: Option<String>,
    /// What follows the job's name.
    pub arguments: String,
    /// The exit status of the process.
    pub status: i32,
    /// That of the job's newest execution, or none if the launch is refused.
    pub exit_code: Option<String>,
    /// The outputs of steps that have not completed.
    #[serde(default)]
    pub unfinished: Vec<String>,
}

pub fn names() -> Vec<String> {
    let files = files_in(&compat("scenarios"));
    let names = files.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".toml"));
    names.map(str::to_owned).collect()
}

impl Scenario {
    pub fn named(name: &str) -> Self {
        toml::from_str(&fs::read_to_string(compat(&format!("scenarios/{name}.toml"))).unwrap())
            .unwrap()
    }

    pub fn table_prefix(&self) -> &str {
        self.table_prefix.as_deref().unwrap_or("BATCH_")
    }
}
