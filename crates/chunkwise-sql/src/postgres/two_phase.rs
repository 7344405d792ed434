//! `PREPARE TRANSACTION`, and what follows it.

use chunkwise_core::repository::Durability;
use chunkwise_core::{Error, Result, TransactionSettings};
use tokio_postgres::error::SqlState;

use super::connection::PgConnection;
use super::errors::classify;
use crate::Dialect::Postgres;
use crate::branch::{TwoPhase, Xid};
use crate::connection::{Connection, Fields, single};

impl TwoPhase for PgConnection {
    fn require_prepare(&mut self) -> Result<()> {
        let sql = "SELECT current_setting('max_prepared_transactions')::bigint";
        if single(self.query(sql, &[])?)? != Some(0_i64) {
            return Ok(());
        }
        Err(Error::config("the server cannot prepare a transaction, since its max_prepared_transactions is 0").with_hint(
            "set that to at least the number of steps that run at once, and restart the server; \
             or name this database as the `connection` of the step's transaction, which needs no prepare",
        ))
    }

    fn prepared_ids(&mut self) -> Result<Vec<String>> {
        let rows = self
            .query("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()", &[])?;
        rows.into_iter().map(|row| Fields::of(row).take()).collect()
    }

    fn begin_branch(&mut self, _: &Xid, settings: &TransactionSettings) -> Result<()> {
        self.begin(Durability::Durable, settings)
    }

    fn prepare_branch(&mut self, xid: &Xid) -> Result<()> {
        // In a failed transaction PREPARE rolls back and reports success. The query fails there.
        self.script(&format!("SELECT 1; PREPARE TRANSACTION {}", xid.literal(Postgres)))
    }

    fn abort_branch(&mut self, _: &Xid) -> Result<()> {
        self.rollback()
    }

    fn finish_branch(&mut self, xid: &Xid, commit: bool) -> Result<bool> {
        let sql = format!(
            "{} PREPARED {}",
            if commit { "COMMIT" } else { "ROLLBACK" },
            xid.literal(Postgres)
        );
        let gone_or_busy = [SqlState::UNDEFINED_OBJECT, SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE];
        self.run(async {
            match self.client().batch_execute(&sql).await {
                Err(error) if error.code().is_some_and(|code| gone_or_busy.contains(code)) => {
                    Ok(false)
                }
                finished => finished.map(|()| true).map_err(classify),
            }
        })
    }
}
