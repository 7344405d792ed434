//! The dynamic row that job files use, with SQL expressions and row processors.

#[cfg(feature = "expressions")]
mod expr;
#[cfg(feature = "expressions")]
mod names;
#[cfg(feature = "expressions")]
mod processors;
mod row;

pub use self::row::Row;
#[cfg(feature = "expressions")]
pub use self::{
    expr::{Compiled, Expr, Variable, Variables},
    processors::{RowProcessors, Verb},
};
