//! One suite for each trait. Call it from a test: it panics, and says why, if the component breaks
//! a rule that the engine relies on.

mod decider;
mod dedup;
mod preparer;
mod reader;
mod rejects;
mod repository;
mod rewindable;

pub use self::decider::decider;
pub use self::dedup::dedup;
pub use self::preparer::preparer;
pub use self::reader::reader;
pub use self::rejects::{masker, rejects};
pub use self::repository::repository;
pub use self::rewindable::rewindable;
