//! Private database servers on loopback, for tests and benchmarks.
//!
//! A server stops when its value is dropped, and also when the process that started it dies.

mod postgres;

pub use self::postgres::Postgres;
