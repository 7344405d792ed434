//! The SQL connectors against real databases.
#![cfg(all(feature = "mysql", feature = "postgres", feature = "sqlite"))]

mod branches;
mod checks;
mod connections;
mod lookups;
mod modes;
mod mysql_sessions;
mod mysql_values;
mod mysql_writers;
mod partitions;
mod queries;
mod repository;
mod resuming;
mod skips;
mod spring;
mod sql_writer;
mod statements;
mod support;
mod tables;
mod transactions;
mod transfers;
mod turns;
