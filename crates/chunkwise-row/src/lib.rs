//! The dynamic row that job files use, with SQL expressions and row processors, and the serde
//! adapter between rows and the user's own types.

#[cfg(feature = "expressions")]
mod expr;
mod names;
#[cfg(feature = "expressions")]
mod processors;
mod row;
#[cfg(feature = "expressions")]
mod summing;
mod typed;

pub use self::row::{Group, Row};
pub use self::typed::{
    ReadTyped, SerdeError, TypedReader, TypedWriter, ValueDeserializer, WriteTyped,
};
#[cfg(feature = "expressions")]
pub use self::{
    expr::{Compiled, Expr, Variable, Variables},
    processors::{RowProcessors, Verb},
    summing::{Aggregate, Fold, GrandTotals, GroupBy, Summary, Totals},
};
