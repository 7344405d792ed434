//! A copy of one of `examples/`, with small chunks and the lane's servers.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

/// The job file that runs an example's jobs.
pub const MAIN: &str = "soak.toml";
pub const SETUP: &str = "setup.toml";
const FURTHER_ROWS: u32 = 60;

pub struct Example {
    pub name: &'static str,
    /// Several run as the steps of one job, so that what one sends ends in the other's tables.
    pub jobs: &'static [&'static str],
    pub parameters: &'static [&'static str],
    pub chunk: i64,
    pub input: Option<Input>,
    /// A file that must be there.
    pub marker: Option<&'static str>,
}

/// A file, and its nth further line.
pub type Input = (&'static str, fn(u32) -> String);

#[derive(Clone)]
pub struct Urls {
    pub database: String,
    pub partner: Option<String>,
    pub broker: Option<String>,
    /// What stands before the names of queues.
    pub queue_prefix: &'static str,
}

impl Example {
    /// Returns the connections of [`MAIN`] that lead to servers.
    pub fn copy_to(&self, folder: &Path, urls: &Urls) -> Result<Vec<String>> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(self.name);
        for entry in source.read_dir().with_context(|| source.display().to_string())? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            if path.extension().is_some_and(|ending| ending == "toml") {
                let mut job: Table = fs::read_to_string(&path)?.parse()?;
                self.adapt(&mut job, urls, name == SETUP);
                fs::write(folder.join(name), job.to_string())?;
            } else if path.is_file() && !name.to_string_lossy().contains(".db") {
                fs::copy(&path, folder.join(name))?;
            }
        }
        if let Some((name, line)) = self.input {
            let further: String = (1..=FURTHER_ROWS).map(|n| line(n) + "\n").collect();
            fs::write(folder.join(name), fs::read_to_string(folder.join(name))? + &further)?;
        }
        self.marker.iter().try_for_each(|marker| fs::write(folder.join(marker), ""))?;
        let main = self.main(folder, urls)?;
        fs::write(folder.join(MAIN), main.to_string())?;
        let connections = main.get("connections").and_then(Value::as_table).into_iter().flatten();
        let servers =
            connections.filter(|(_, url)| url.as_str().is_some_and(|it| it.contains("://")));
        Ok(servers.map(|(name, _)| name.clone()).collect())
    }

    fn main(&self, folder: &Path, urls: &Urls) -> Result<Table> {
        if let [only] = self.jobs {
            return Ok(fs::read_to_string(folder.join(only))?.parse()?);
        }
        let steps =
            self.jobs.iter().map(|file| format!("{{ name = '{file}', job.file = '{file}' }}"));
        let steps = steps.collect::<Vec<_>>().join(", ");
        let text = format!(
            "name = 'soak'\nconnections = {{ database = '', broker = '' }}\nstep = [{steps}]"
        );
        let mut main = text.parse()?;
        self.adapt(&mut main, urls, false);
        Ok(main)
    }

    fn adapt(&self, job: &mut Table, urls: &Urls, is_setup: bool) {
        for (name, url) in
            job.get_mut("connections").and_then(Value::as_table_mut).into_iter().flatten()
        {
            let other = match name.as_str() {
                "broker" | "kafka" => urls.broker.as_ref(),
                "partner" => urls.partner.as_ref(),
                _ => None,
            };
            *url = other.unwrap_or(&urls.database).as_str().into();
        }
        if let Some(repository) = job.get_mut("repository") {
            *repository = urls.database.as_str().into();
        }
        let steps = job.get_mut("step").and_then(Value::as_array_mut).into_iter().flatten();
        for step in steps.filter_map(Value::as_table_mut).filter(|_| !is_setup) {
            if step.contains_key("reader") {
                step.insert("commit-interval".to_owned(), self.chunk.into());
            }
            for part in step.iter_mut().filter_map(|(_, part)| part.as_table_mut()) {
                match part.get("type").and_then(Value::as_str) {
                    Some("relay") => _ = part.insert("batch-size".to_owned(), self.chunk.into()),
                    Some("queue") => adapt_queue(part, urls),
                    _ => {}
                }
            }
        }
    }
}

fn adapt_queue(part: &mut Table, urls: &Urls) {
    if let Some(Value::String(queue)) = part.get_mut("queue") {
        queue.insert_str(0, urls.queue_prefix);
    }
    if let Some(idle) = part.get_mut("idle-timeout") {
        // A busy broker must not look like an empty one.
        *idle = if urls.broker.is_some() { "1500ms" } else { "100ms" }.into();
    }
}
