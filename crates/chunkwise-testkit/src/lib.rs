//! Tests for chunkwise jobs and components: a [`Trial`] runs a job or one of its steps against a
//! scratch repository, with a crash if asked, and [`conformance`] has a suite for each trait.

pub mod conformance;
mod trial;

pub use self::trial::Trial;
