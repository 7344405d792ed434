//! Whether a step's own connection reaches the repository, so that its counters commit with its rows.

use chunkwise_core::{Result, StepExecution, class};

use super::tables::Tables;
use crate::Dialect;
use crate::connection::Connection;
use crate::table::TableName;

impl Tables {
    /// The names under which `connection` can update `step` in the repository with this id: the
    /// tables' full ones, or else those of views in the connection's own schema.
    pub fn shared_with(
        &self,
        connection: &mut dyn Connection,
        step: &StepExecution,
        repository: &str,
    ) -> Result<Option<Self>> {
        let mut refusal = None;
        for mut tables in [self.clone(), self.unqualified()] {
            match tables.is_reached(connection, step, repository) {
                Ok(true) => return Ok(Some(tables)),
                Ok(false) => {}
                Err(error) if error.is(class::CONFIG) => refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        if let Some(refusal) = refusal {
            tracing::info!(
                "the repository gets the counters of step `{}` after each commit, and not in it: {}",
                step.name,
                refusal.message()
            );
        }
        Ok(None)
    }

    fn is_reached(
        &mut self,
        connection: &mut dyn Connection,
        step: &StepExecution,
        repository: &str,
    ) -> Result<bool> {
        let Some(located) = connection.locate(&self.batch("STEP_EXECUTION"))? else {
            return Ok(false);
        };
        self.pin_batch_schema(&located);
        let Some(own) = connection.locate(&self.own("REPOSITORY"))? else { return Ok(false) };
        self.pin_own_schema(&own);
        // No URL can tell, but only this very database holds a row that was made a moment ago.
        for probe in self.touch_step(step, repository) {
            if connection.execute(&probe.sql, &probe.values)? != 1 {
                return Ok(false);
            }
        }
        // A foreign table shows that row too, and commits by itself.
        match connection.dialect() {
            Dialect::Postgres => {
                let table = connection.writable().describe(&TableName::parse(&located)?)?;
                table.and_then(|table| table.fragility).map_or(Ok(true), Err)
            }
            _ => connection.require_rollback(&located).map(|()| true),
        }
    }
}
