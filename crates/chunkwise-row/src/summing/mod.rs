//! Sums over many rows: of a group, and of all that a step writes.

mod aggregate;
mod grand_totals;
mod group_by;
mod summary;
mod totals;

pub use self::aggregate::{Aggregate, Fold};
pub use self::grand_totals::GrandTotals;
pub use self::group_by::GroupBy;
pub use self::summary::Summary;
pub use self::totals::Totals;
