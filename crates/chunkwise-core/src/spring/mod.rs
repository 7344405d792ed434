//! Parameters and contexts as Spring Batch stores them, so that it can read our repository.

mod jackson;
mod parameters;

pub use self::parameters::{java_class, job_key, parse_stored, stored_text};
