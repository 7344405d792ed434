//! Spring Batch 6 as a baseline: `Orders.java` in `compat/runners`, with its repository in the target.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use test_servers::SpringBatch;

use super::database::Database;
use crate::install;

/// Those of which the quickest is found before the rounds.
pub const CHUNK_SIZES: [u32; 3] = [1_000, 5_000, 20_000];

pub struct Spring {
    release: SpringBatch,
    schema: String,
}

impl Spring {
    pub fn build(scratch: &Path) -> Result<Self> {
        install::java()?;
        let mut release = SpringBatch::new(6, "UTC", scratch);
        let schema = release.schema();
        release.kill();
        Ok(Self { release, schema })
    }

    /// Creates its repository, and returns the command that loads `csv`.
    pub fn loader(&self, database: &Database, csv: &str, chunk: u32) -> Result<Command> {
        database.query(&self.schema)?;
        let url = database.url().replace("postgres://postgres@", "jdbc:postgresql://");
        let mut java = self.release.command("chunkwise.bench.Orders");
        java.args([&format!("{url}?user=postgres"), csv, &chunk.to_string()]);
        // Of Java's collectors, this one has the most throughput.
        java.env("JAVA_TOOL_OPTIONS", "-XX:+UseParallelGC");
        Ok(java)
    }
}
