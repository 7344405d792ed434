//! The promise behind a 202, as a note in the repository. It stays until its run has come to an end
//! that somebody wanted.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use chunkwise_control::{Definition, Given, is_cut_short};
use chunkwise_core::{BatchStatus, Error, JobExecution};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::refusal::Answer;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Order {
    /// The id of the execution that its caller was told of.
    pub id: i64,
    pub job: String,
    /// The id of the instance that it runs now.
    instance: i64,
    /// Whether it was given secrets, without which it cannot go on.
    has_secrets: bool,
    #[serde(skip)]
    pub secrets: Given,
    pub replay: Option<ReplayOrder>,
    /// Since when it waits to be taken up again, and for how long.
    #[serde(skip)]
    pause: Option<(Instant, Duration)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ReplayOrder {
    /// The id of an execution of the instance whose rejects these are.
    pub of: i64,
    /// Each has a replay of its own.
    pub steps: Vec<String>,
    /// How many of them are behind it.
    pub done: usize,
    pub only: Vec<u64>,
    pub mended: Option<PathBuf>,
    /// Those that are to differ from the instance's, secrets aside.
    pub parameters: Given,
}

impl Order {
    pub fn new(definition: &Definition, given: &Given) -> Self {
        let is_secret =
            |name: &str| definition.specs().iter().any(|spec| spec.secret && spec.name == name);
        let secrets: Given = given.iter().filter(|(name, _)| is_secret(name)).cloned().collect();
        Self {
            job: definition.job.name().to_owned(),
            has_secrets: !secrets.is_empty(),
            secrets,
            ..Self::default()
        }
    }

    pub fn all(app: &App) -> Answer<Vec<Self>> {
        let mut orders = Vec::new();
        for (name, text) in app.launcher()?.repository().notes(&app.topic)? {
            match serde_json::from_str::<Self>(&text) {
                Ok(order) => orders.push(order),
                Err(error) => tracing::warn!(
                    "execution {name} is not resumed, as its note is damaged: {error}"
                ),
            }
        }
        orders.sort_by_key(|order| order.id);
        Ok(orders)
    }

    /// Stores that `execution` now carries it out.
    pub fn follow(&mut self, app: &App, execution: &JobExecution) -> Answer<()> {
        self.id = if self.id == 0 { execution.id } else { self.id };
        self.instance = execution.instance.id;
        let text = serde_json::to_string(self).map_err(|error| Error::config(error.to_string()))?;
        Ok(app.launcher()?.repository().set_note(&app.topic, &self.id.to_string(), Some(&text))?)
    }

    pub fn forget(&self, app: &App) -> Answer<()> {
        app.launcher()?.repository().set_note(&app.topic, &self.id.to_string(), None)?;
        if let Some(file) = self.replay.as_ref().and_then(|replay| replay.mended.as_ref())
            && let Err(error) = std::fs::remove_file(file)
        {
            tracing::warn!("cannot remove {}: {error}", file.display());
        }
        Ok(())
    }

    pub fn last_execution(&self, app: &App) -> Answer<Option<JobExecution>> {
        Ok(app.launcher()?.repository().last_execution(self.instance)?)
    }

    /// Whether nothing is owed once its instance's `last` execution stands as it does.
    pub fn ends_with(&self, last: &JobExecution) -> bool {
        let has_more =
            self.replay.as_ref().is_some_and(|replay| replay.done + 1 < replay.steps.len());
        !(is_cut_short(last) || (has_more && last.status == BatchStatus::Completed))
    }

    /// Each run whose end cannot be recorded doubles the pause before the next.
    pub fn back_off(&mut self) {
        let pause = self.pause.map_or(Duration::from_secs(1), |(_, last)| 2 * last);
        self.pause = Some((Instant::now(), pause.min(Duration::from_mins(10))));
    }

    pub fn is_due(&self) -> bool {
        self.pause.is_none_or(|(since, pause)| since.elapsed() >= pause)
    }

    pub fn has_lost_its_secrets(&self) -> bool {
        self.has_secrets && self.secrets.is_empty()
    }
}
