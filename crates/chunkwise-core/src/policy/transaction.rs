use std::time::Duration;

/// How a step's transactions are run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransactionSettings {
    /// The isolation level, instead of the database's default. SQLite is always serializable.
    pub isolation: Option<Isolation>,
    /// A transaction that lasts longer is rolled back with `transient.timeout`.
    pub timeout: Option<Duration>,
    /// The longest wait for a lock. A step with branches has one, its `timeout` or else 10 seconds,
    /// since no server sees a deadlock that spans two transactions of one client.
    pub lock_wait: Option<Duration>,
    /// Whether the step's work is in the checkpoint's transaction.
    pub propagation: Propagation,
}

/// SQL's isolation levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// `READ UNCOMMITTED`.
    ReadUncommitted,
    /// `READ COMMITTED`.
    ReadCommitted,
    /// `REPEATABLE READ`.
    RepeatableRead,
    /// `SERIALIZABLE`.
    Serializable,
}

/// A step never runs inside another transaction, so Spring's propagations come down to these two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Propagation {
    /// The work commits with its checkpoint, and so happens exactly once.
    #[default]
    Required,
    /// Each statement commits by itself and the checkpoint follows, so the work happens at least once.
    NotSupported,
}
