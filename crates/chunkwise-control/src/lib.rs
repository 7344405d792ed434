//! What the command line and the server of chunkwise share, so that both do and say the same.
//!
//! This crate promises no compatibility. Depend on `chunkwise`.

mod definition;
mod failure;
pub mod json;
mod liveness;
mod rejects;

pub use self::definition::{Definition, Given, is_xml};
pub use self::failure::{Failure, Outcome};
pub use self::liveness::{is_alive, is_cut_short, lease_key};
pub use self::rejects::{ChosenRejects, Selection, export};
