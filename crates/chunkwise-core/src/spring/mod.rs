//! Parameters and contexts as Spring Batch stores them, so that both can use one repository.

pub(crate) mod handover;
mod jackson;
mod key;
mod parameters;

pub use self::key::{Installation, Release, job_key};
pub(crate) use self::parameters::java_class;
pub use self::parameters::{parameter, stored_parameter, stored_text};
