//! Reads the workload from a file of one format, measures that and checks its result.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::runner::{Measurement, time};

/// The job reads every row and writes only these, so that reading takes the time.
const KEPT_ROWS: usize = 1000;

const TYPES: &str = r#"types = { id = "integer", customer_id = "integer", price = "decimal",
    quantity = "integer", ordered_on = "date" }"#;

const FIELDS: &str = r#"fields = [
    { name = "id", start = 1, width = 10, type = "integer" },
    { name = "customer_id", start = 11, width = 6, type = "integer" },
    { name = "name", start = 17, width = 16 },
    { name = "email", start = 33, width = 22 },
    { name = "price", start = 55, width = 7, type = "decimal", scale = 2 },
    { name = "quantity", start = 62, width = 2, type = "integer" },
    { name = "ordered_on", start = 64, width = 10, type = "date" },
    { name = "status", start = 74, width = 9 },
]"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Csv,
    Gzip,
    FixedWidth,
    JsonLines,
    Json,
    Xml,
}

impl FileFormat {
    /// The keys of its reader and its writer, but for `path` and `types`.
    fn keys(self) -> String {
        match self {
            Self::Csv => r#"type = "csv""#.into(),
            Self::Gzip => r#"type = "csv", gzip = true"#.into(),
            Self::FixedWidth => format!(r#"type = "fixed-width", {FIELDS}"#),
            Self::JsonLines => r#"type = "jsonl""#.into(),
            Self::Json => r#"type = "json""#.into(),
            Self::Xml => r#"type = "xml""#.into(),
        }
    }

    fn reader(self, path: &Path) -> String {
        let types = if self == Self::FixedWidth { "" } else { TYPES };
        format!("reader = {{ path = {path:?}, {}, {types} }}", self.keys())
    }

    fn writer(self, path: &Path) -> String {
        format!("writer = {{ path = {path:?}, {} }}", self.keys())
    }
}

/// `csv` holds so many `rows` of the workload, and chunkwise first converts it.
pub fn measure(format: FileFormat, csv: &Path, rows: u64, binary: &Path) -> Result<Measurement> {
    let folder = TempDir::with_prefix_in("read-", csv.parent().unwrap_or(csv))?;
    let run = |name: &str, keys: &[&str]| {
        let job = format!("name = {name:?}\n[[step]]\nname = {name:?}\n{}", keys.join("\n"));
        fs::write(folder.path().join("job.toml"), job)?;
        let mut chunkwise = Command::new(binary);
        chunkwise.args(["run", "job.toml", "--json"]).env_remove("CHUNKWISE_REPOSITORY");
        time(&mut chunkwise, folder.path())
    };
    let (mut input, output) = (csv.to_owned(), folder.path().join("out.csv"));
    if format != FileFormat::Csv {
        input = folder.path().join("input");
        run("convert", &[&FileFormat::Csv.reader(csv), &format.writer(&input)])?;
    }
    let filter = format!("processor = {{ filter = \"id <= {KEPT_ROWS}\" }}");
    let measurement =
        run("read", &[&format.reader(&input), &filter, &FileFormat::Csv.writer(&output)])?;

    let printed = fs::read_to_string(folder.path().join("log"))?.replace([' ', '\n'], "");
    ensure!(printed.contains(&format!("\"read\":{rows},")), "the job did not read {rows} rows");
    let kept = BufReader::new(File::open(csv)?).lines().take(1 + KEPT_ROWS);
    let kept = kept.map(|line| Ok(line? + "\n")).collect::<Result<String>>()?;
    ensure!(fs::read_to_string(output)? == kept, "the job did not read the workload's values");
    Ok(Measurement { input_bytes: Some(input.metadata()?.len()), ..measurement })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_reads_nothing_gives_no_figure() {
        let csv = tempfile::NamedTempFile::new().unwrap();
        let error = measure(FileFormat::Xml, csv.path(), 10, Path::new("true")).err().unwrap();
        assert!(error.to_string().contains("did not read 10 rows"), "{error}");
    }
}
