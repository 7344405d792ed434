//! Conformance suites and fault injection for chunkwise jobs and components.

pub mod conformance;
