//! The SQL connectors against real databases.
#![cfg(all(feature = "mysql", feature = "postgres", feature = "sqlite"))]

mod connections;
mod mysql_sessions;
mod mysql_values;
mod repository;
mod skips;
mod statements;
mod support;
mod tables;
mod transactions;
