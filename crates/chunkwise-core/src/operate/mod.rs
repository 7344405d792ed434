//! What operators and the programs that serve them use: looking, finding jobs by name, and acting.

mod explorer;
mod operator;
mod purge;
mod registry;

pub(crate) use self::explorer::CHILD;
pub use self::explorer::Explorer;
pub use self::operator::Operator;
pub use self::purge::{Purge, Purged};
pub use self::registry::Registry;
