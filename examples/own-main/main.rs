//! The whole `chunkwise` command line, with a processor that job files can name.
//!
//! `cargo run --example own-main -- run examples/own-main/job.toml`

use std::process::ExitCode;

use chunkwise::jobfile::Components;
use chunkwise::{ChunkContext, Error, Processor, Result, Row, Schema, class};
use chunkwise_cli::Cli;

/// Hides all but the end of a column's text.
#[derive(serde::Deserialize)]
struct Redact {
    column: String,
    keep: usize,
    #[serde(skip)]
    index: usize,
}

impl Processor<Row> for Redact {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let mut columns = input.iter().flat_map(Schema::columns);
        let missing = || Error::config(format!("there is no column `{}`", self.column));
        self.index = columns.position(|column| column.name == self.column).ok_or_else(missing)?;
        Ok(input)
    }

    fn process(&mut self, row: &Row, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let text: String = row.0[self.index].get()?;
        let too_short = || Error::new(class::VALIDATION, format!("`{}` is too short", self.column));
        let hidden = text.chars().count().checked_sub(self.keep).ok_or_else(too_short)?;
        let shown = text.chars().enumerate().map(|(at, c)| if at < hidden { '*' } else { c });
        let mut row = row.clone();
        row.0[self.index] = shown.collect::<String>().into();
        Ok(Some(row))
    }
}

pub(crate) fn main() -> Result<ExitCode> {
    let components = Components::new().processor("redact", |redact: Redact, _| Ok(redact))?;
    Ok(Cli::new().components(components).main())
}
