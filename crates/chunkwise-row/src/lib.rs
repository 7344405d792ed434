//! The dynamic row that job files use, with SQL expressions and row processors.

mod row;

pub use self::row::Row;
