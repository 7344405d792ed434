//! A step's connection to a database that prepares.
//!
//! The fence is a row of that database's checkpoint table, under a key that no checkpoint has.
//! Its lineage is in the column `repository`.

use std::time::Duration;

use chunkwise_core::protocol::{Branch, BranchId, Fence, Session, Standing, StepKey, Transaction};
use chunkwise_core::repository::taken_over;
use chunkwise_core::{Error, Result, TransactionSettings, Value, class};
use md5::{Digest, Md5};

use crate::connection::{Connection, count, single};
use crate::session::{Label, SqlSession, explain_deferred};
use crate::{Database, Dialect};

const FENCE_PATIENCE: Duration = Duration::from_secs(1);

/// What a database that commits in two phases can do besides.
pub(crate) trait TwoPhase {
    /// Fails unless the server lets this user prepare, and find what is prepared.
    fn require_prepare(&mut self) -> Result<()>;
    /// The ids of all prepared transactions that may be in this database, each in one piece.
    fn prepared_ids(&mut self) -> Result<Vec<String>>;
    fn begin_branch(&mut self, xid: &Xid, settings: &TransactionSettings) -> Result<()>;
    fn prepare_branch(&mut self, xid: &Xid) -> Result<()>;
    /// Rolls back a branch that is not prepared.
    fn abort_branch(&mut self, xid: &Xid) -> Result<()>;
    /// Ends a prepared branch. False if it is gone, or another connection has it.
    fn finish_branch(&mut self, xid: &Xid, commit: bool) -> Result<bool>;
}

/// A branch's id, in the two parts of at most 64 bytes that XA has. Nothing in it needs escaping.
#[derive(Clone)]
pub(crate) struct Xid {
    step: String,
    id: BranchId,
}

impl Xid {
    /// As the statements of `dialect` write it.
    pub fn literal(&self, dialect: Dialect) -> String {
        let Self { step, id: BranchId { epoch, sequence } } = self;
        let between = if dialect == Dialect::Mysql { "','" } else { "" };
        format!("'{step}{between}-{epoch}-{sequence}'")
    }
}

pub(crate) struct SqlBranch {
    pub session: SqlSession,
    /// Tells this fence table's branches from those of the server's other databases.
    place: String,
    open: Option<Xid>,
    is_prepared: bool,
}

impl SqlBranch {
    pub fn open(database: &Database) -> Result<Self> {
        let mut session = SqlSession::open(database)?;
        two_phase(&mut *session.connection)?.require_prepare()?;
        Ok(Self { session, place: String::new(), open: None, is_prepared: false })
    }

    fn two_phase(&mut self) -> Result<&mut dyn TwoPhase> {
        two_phase(&mut *self.session.connection)
    }

    /// False if there is no fence table yet, and so no branch.
    fn locate(&mut self) -> Result<bool> {
        let Some(table) = self.session.existing_table()? else { return Ok(false) };
        // On MySQL the table's name has its database in it.
        let database = match self.session.connection.dialect() {
            Dialect::Postgres => {
                single(self.session.connection.query("SELECT current_database()::text", &[])?)?
            }
            _ => None,
        };
        self.place =
            hex::encode(&Md5::digest([database.unwrap_or_default(), table].join("\0"))[..8]);
        Ok(true)
    }

    fn prefix(&self, key: &StepKey) -> String {
        format!("chunkwise-{}-{}", key.hash, self.place)
    }

    fn xid(&self, key: &StepKey, id: BranchId) -> Xid {
        Xid { step: self.prefix(key), id }
    }

    fn end(&mut self, commit: bool) -> Result<()> {
        let Some(xid) = self.open.take() else { return Ok(()) };
        self.session.note_ended();
        let ended = match std::mem::take(&mut self.is_prepared) {
            false => self.two_phase()?.abort_branch(&xid),
            true => self.two_phase()?.finish_branch(&xid, commit).and_then(|was_there| {
                match was_there || !commit {
                    true => Ok(()),
                    false => {
                        Err(Error::config("a prepared transaction was finished by somebody else"))
                    }
                }
            }),
        };
        self.session.placed(ended)
    }
}

fn two_phase(connection: &mut dyn Connection) -> Result<&mut dyn TwoPhase> {
    connection.two_phase().ok_or_else(|| {
        Error::config("SQLite cannot prepare a transaction")
            .with_hint("it can decide: name it as the `connection` of the step's transaction")
    })
}

fn fence_key(key: &StepKey) -> StepKey {
    let mut fence = key.clone();
    fence.hash = hex::encode(Md5::digest([&key.hash, "branch"].join("\0")));
    fence
}

impl Transaction for SqlBranch {
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        self.session.execute(sql, values)
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        self.session.query(sql, values)
    }
}

impl Branch for SqlBranch {
    fn in_doubt(&mut self, key: &StepKey) -> Result<Vec<BranchId>> {
        if !self.locate()? {
            return Ok(Vec::new());
        }
        let prefix = self.prefix(key) + "-";
        let own = |xid: &String| {
            let (epoch, sequence) = xid.strip_prefix(&prefix)?.split_once('-')?;
            Some(BranchId { epoch: epoch.parse().ok()?, sequence: sequence.parse().ok()? })
        };
        Ok(self.two_phase()?.prepared_ids()?.iter().filter_map(own).collect())
    }

    fn standing(&mut self, key: &StepKey) -> Result<Option<Standing>> {
        let row = self.session.peek(&fence_key(key))?;
        Ok(row.map(|row| Standing::new(row.repository, row.epoch, row.sequence)))
    }

    fn label(&self, key: &StepKey, id: BranchId) -> String {
        self.xid(key, id).literal(self.session.connection.dialect())
    }

    fn settle(&mut self, key: &StepKey, id: BranchId, commit: bool) -> Result<()> {
        let xid = self.xid(key, id);
        self.two_phase()?.finish_branch(&xid, commit).map(drop)
    }

    fn fence(&mut self, key: &StepKey, lineage: &str, epoch: u64) -> Result<Fence> {
        let key = fence_key(key);
        let seen = self.session.peek(&key)?.map_or(0, |fence| fence.epoch);
        if seen >= epoch {
            return Ok(Fence::Ahead(seen));
        }
        let raised =
            match self.session.raise(&key, seen..epoch, Label::Always(lineage), FENCE_PATIENCE) {
                Err(error) if error.is(class::TIMEOUT) || error.is(class::DEADLOCK) => None,
                raised => raised?,
            };
        self.locate()?;
        Ok(raised.map_or(Fence::Blocked, |fence| Fence::Raised { sequence: fence.sequence }))
    }

    fn begin(&mut self, key: &StepKey, id: BranchId, settings: &TransactionSettings) -> Result<()> {
        let (table, xid) = (self.session.table()?, self.xid(key, id));
        let begun = self.two_phase()?.begin_branch(&xid, settings);
        self.session.placed(begun)?;
        self.session.note_begun(settings);
        (self.open, self.session.holds_work) = (Some(xid), true);
        // The id makes the row change even if the number stays, and MySQL counts only such rows.
        let sql = format!("UPDATE {table} SET seq = ?, state = ? WHERE step_key = ? AND epoch = ?");
        let values = [
            count(id.sequence),
            self.label(key, id).into(),
            fence_key(key).hash.into(),
            count(id.epoch),
        ];
        if self.session.execute(&sql, &values)? == 1 { Ok(()) } else { Err(taken_over()) }
    }

    fn savepoint(&mut self, level: u8) -> Result<()> {
        self.session.savepoint(level)
    }

    fn rollback_to(&mut self, level: u8) -> Result<bool> {
        self.session.rollback_to(level)
    }

    fn savepoint_budget(&self) -> Option<usize> {
        self.session.savepoint_budget()
    }

    fn prepare(&mut self) -> Result<()> {
        let xid = self.open.clone().ok_or_else(|| Error::internal("no branch is open"))?;
        let prepared = self.two_phase()?.prepare_branch(&xid).map_err(explain_deferred);
        self.is_prepared = prepared.is_ok();
        self.session.placed(prepared)
    }

    fn commit(&mut self) -> Result<()> {
        if self.is_prepared {
            self.end(true)
        } else {
            Err(Error::internal("no branch is prepared"))
        }
    }

    fn rollback(&mut self) -> Result<()> {
        self.end(false)
    }
}
