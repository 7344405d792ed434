//! The tables that a step writes, kept in its context. Resuming in a new or another table would
//! complete the step with rows missing.

use chunkwise_core::{ChunkContext, Error, Result};
use serde::{Deserialize, Serialize};

const KEY: &str = "chunkwise.tables";

/// One step may have several table writers, which share this.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StepTables {
    names: Vec<String>,
    /// The job execution that opened them.
    opened_by: i64,
    has_rows: bool,
}

impl StepTables {
    pub fn load(cx: &ChunkContext<'_>) -> Result<Self> {
        let Some(json) = cx.step_context().get::<String>(KEY)? else {
            return Ok(Self::default());
        };
        serde_json::from_str(&json)
            .map_err(|error| Error::config(format!("`{KEY}` in the step's context: {error}")))
    }

    /// Fails if the step has rows, and `found` is not one of the tables that it began with.
    pub fn require_known(&self, found: Option<&str>) -> Result<()> {
        let now = match found {
            _ if !self.has_rows => return Ok(()),
            Some(found) if self.names.iter().any(|name| name == found) => return Ok(()),
            Some(_) => "this is another table",
            None => "there is no such table now",
        };
        let begun = self.names.join(" and ");
        Err(Error::config(format!("{now}, and this step has committed rows to {begun}")).with_hint(
            "go on with that table, restored if it was dropped, \
             or start over as a new instance, with other identifying parameters",
        ))
    }

    /// Until the step has rows, each execution may choose its tables anew.
    pub fn note_opened(mut self, name: String, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.has_rows {
            return Ok(());
        }
        if self.opened_by != cx.execution_id() {
            self = Self { opened_by: cx.execution_id(), ..Self::default() };
        }
        if !self.names.contains(&name) {
            self.names.push(name);
        }
        self.save(cx)
    }

    pub fn note_rows(self, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.has_rows { Ok(()) } else { Self { has_rows: true, ..self }.save(cx) }
    }

    fn save(&self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let json = serde_json::to_string(self).map_err(|e| Error::internal(e.to_string()))?;
        cx.step_context_mut().put(KEY, json);
        Ok(())
    }
}
