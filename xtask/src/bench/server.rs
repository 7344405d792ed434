//! A running `chunkwise serve`, and a load with and without a console that watches it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::runner::Measurement;

/// How often the console's script fetches a page that shows a running job.
const REFRESH: Duration = Duration::from_secs(1);

pub struct Server {
    process: Child,
    log: PathBuf,
    url: String,
    agent: ureq::Agent,
}

impl Server {
    /// Serves `folder`, with the repository and the job's tables at `database`.
    pub fn start(binary: &Path, folder: &Path, database: &str) -> Result<Self> {
        let log = folder.join("server.log");
        let mut command = Command::new(binary);
        command
            .args(["serve", ".", "--listen", "127.0.0.1:0", "--allow-path", ".."])
            .current_dir(folder);
        command
            .env("CHUNKWISE_REPOSITORY", database)
            .env("SHOP_URL", database)
            .env_remove("CHUNKWISE_TOKEN");
        let process = command.stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let mut server = Self { process, log, url: String::new(), agent };
        server.url = server.await_line("listening on ", |_| Ok(()))?;
        server.get("/health")?;
        Ok(server)
    }

    /// What follows `words` on the first line of the log that has them.
    fn await_line(
        &mut self,
        words: &str,
        mut meanwhile: impl FnMut(&Self) -> Result<()>,
    ) -> Result<String> {
        loop {
            let log = fs::read_to_string(&self.log)?;
            if let Some((rest, _)) =
                log.split_once(words).and_then(|(_, rest)| rest.split_once('\n'))
            {
                return Ok(rest.to_owned());
            }
            if self.process.try_wait()?.is_some() || log.contains("FAILED") {
                bail!("the server never said `{words}`:\n{log}");
            }
            meanwhile(self)?;
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn get(&self, path: &str) -> Result<String> {
        let response = self.agent.get(format!("{}{path}", self.url)).call();
        Ok(response.with_context(|| format!("GET {path}"))?.body_mut().read_to_string()?)
    }

    /// Launches `job`. If it `is_watched`, its page and the list of jobs are open meanwhile.
    pub fn load(&mut self, job: &str, input: &str, is_watched: bool) -> Result<Measurement> {
        let (start, mut refreshes) = (Instant::now(), 0);
        let body = serde_json::json!({ "parameters": { "input": input } }).to_string();
        let launch = self.agent.post(format!("{}/api/jobs/{job}/executions", self.url));
        launch.content_type("application/json").send(body)?;
        self.await_line("execution 1: COMPLETED", |server| {
            if is_watched && start.elapsed() >= REFRESH * refreshes {
                refreshes += 1;
                for page in ["/executions/1", "/jobs"] {
                    ensure!(server.get(page)?.contains(job), "{page} does not show the job");
                }
            }
            Ok(())
        })?;
        let seconds = start.elapsed().as_secs_f64();
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let peak = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
        let peak_mib = peak.context("expected the peak memory")?.parse::<f64>()? / 1024.0;
        Ok(Measurement { seconds, peak_mib, input_bytes: None })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
