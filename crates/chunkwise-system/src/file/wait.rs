//! Waits for a file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use chunkwise_core::{ChunkContext, Error, Repeat, Result, Tasklet, class};
use chunkwise_files::matching_files;

use super::COUNT_KEY;

const FILE_KEY: &str = "file";
const POLL: Duration = Duration::from_millis(100);

/// Waits until a path names a file, or until the job is asked to stop. Its last part may be a glob.
///
/// The step context gets the first match in name order as `file`, and their number as `file_count`.
#[derive(Clone, Debug)]
#[must_use]
pub struct WaitForFile {
    path: PathBuf,
    timeout: Option<Duration>,
}

impl WaitForFile {
    /// Waits for as long as it takes.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), timeout: None }
    }

    /// Fails with `transient.timeout` after this long. Each attempt has the whole time.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

impl Tasklet for WaitForFile {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let began = Instant::now();
        while !cx.is_stopping() {
            let files = matching_files(&self.path)?;
            if let Some(first) = files.first() {
                cx.step_context_mut().put(FILE_KEY, first.to_string_lossy().into_owned());
                cx.step_context_mut().put(COUNT_KEY, files.len() as i64);
                return Ok(Repeat::Finished);
            }
            if let Some(timeout) = self.timeout.filter(|timeout| began.elapsed() >= *timeout) {
                let message = format!("{} did not appear in {timeout:?}", self.path.display());
                return Err(Error::new(class::TIMEOUT, message));
            }
            std::thread::sleep(POLL);
        }
        Ok(Repeat::Continue)
    }
}
