//! The `XA` statements.

use chunkwise_core::{Error, Result, TransactionSettings, class};
use mysql::prelude::Queryable;

use super::connection::MyConnection;
use super::errors::number;
use super::link::rows_of;
use crate::Dialect::Mysql;
use crate::branch::{TwoPhase, Xid};
use crate::connection::Connection;

const UNKNOWN_XID: u16 = 1397;
/// The branch was rolled back already: for no stated reason, after a timeout, after a deadlock.
const ROLLED_BACK: [u16; 3] = [1402, 1613, 1614];
/// Older ones roll a prepared branch back when its client goes away.
const FIRST_MARIADB: [u16; 3] = [10, 5, 2];

impl MyConnection {
    /// False if there is no such branch to `verb`.
    fn xa(&mut self, verb: &str, xid: &Xid) -> Result<bool> {
        self.call(|conn| match conn.query_drop(format!("XA {verb} {}", xid.literal(Mysql))) {
            Err(error)
                if number(&error)
                    .is_some_and(|code| code == UNKNOWN_XID || ROLLED_BACK.contains(&code)) =>
            {
                Ok(false)
            }
            done => done.map(|()| true),
        })
    }
}

impl TwoPhase for MyConnection {
    fn require_prepare(&mut self) -> Result<()> {
        // The handshake says 5.5.5, for the sake of old clients.
        let version: Option<String> = self.call(|conn| conn.query_first("SELECT @@version"))?;
        let numbers = version.iter().flat_map(|version| version.split(['.', '-']));
        if self.link().is_mariadb
            && numbers.map_while(|number| number.parse::<u16>().ok()).lt(FIRST_MARIADB)
        {
            return Err(Error::config(
                "MariaDB before 10.5.2 loses a prepared transaction with its connection",
            ));
        }
        self.prepared_ids().map(drop).map_err(|error| match error.is(class::CONFIG) {
            true => error
                .about("cannot list prepared transactions")
                .with_hint("grant this user XA_RECOVER_ADMIN"),
            false => error,
        })
    }

    fn prepared_ids(&mut self) -> Result<Vec<String>> {
        let rows = self.call(|conn| rows_of(conn.query_iter("XA RECOVER")?))?;
        // Another program's need not be text.
        Ok(rows.iter().filter_map(|row| row.get_opt("data")?.ok()).collect())
    }

    fn begin_branch(&mut self, xid: &Xid, settings: &TransactionSettings) -> Result<()> {
        // Autocommit stays on: nothing commits inside a branch, and MySQL needs it on to finish one.
        self.start("autocommit = 1", &format!("XA START {}", xid.literal(Mysql)), settings)
    }

    fn prepare_branch(&mut self, xid: &Xid) -> Result<()> {
        self.script(&format!("XA END {0}; XA PREPARE {0}", xid.literal(Mysql)))
    }

    fn abort_branch(&mut self, xid: &Xid) -> Result<()> {
        let epilogue = self.leave_transaction();
        if let Err(error) = self.xa("END", xid) {
            tracing::debug!("the branch has ended already: {error}");
        }
        self.xa("ROLLBACK", xid)?;
        self.script(&epilogue)
    }

    fn finish_branch(&mut self, xid: &Xid, commit: bool) -> Result<bool> {
        let epilogue = self.leave_transaction();
        let was_there = self.xa(if commit { "COMMIT" } else { "ROLLBACK" }, xid)?;
        self.script(&epilogue).map(|()| was_there)
    }
}
