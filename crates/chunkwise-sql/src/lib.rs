//! The repository, checkpoints and table writers of chunkwise on SQL databases.
//!
//! Each database has a feature and a folder, in which it implements one private `Connection` trait.
//! Everything else is written once, against that trait.
// Queues name its types, and leave the choice of a driver to their user.
#![cfg_attr(
    not(any(feature = "mysql", feature = "postgres", feature = "sqlite")),
    allow(dead_code, unreachable_code, unused)
)]

mod branch;
mod connection;
mod database;
mod dedup;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod dropped_rows;
mod fit;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod heartbeat;
#[doc(hidden)]
pub mod inventory;
#[doc(hidden)]
pub mod messages;
#[cfg(feature = "mysql")]
mod mysql;
mod names;
#[cfg(feature = "postgres")]
mod postgres;
mod query;
mod rejects;
mod repository;
mod session;
#[cfg(feature = "sqlite")]
mod sqlite;
mod state;
mod statement;
mod step_tables;
mod table;
mod tasklet;
mod writing;

pub use self::connection::Dialect;
pub use self::database::Database;
pub use self::query::{KeyRanges, Lookup, Missing, QueryPartitioner, QueryReader, Resume};
pub use self::repository::{RepositorySettings, SqlRepository};
pub use self::state::{Mark, Overlap, Sequence, State};
pub use self::statement::{Reach, Sql};
pub use self::table::{Mode, TableWriter};
pub use self::tasklet::SqlTasklet;
pub use self::writing::{RowSql, SqlWriter};
