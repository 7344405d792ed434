//! Translates Spring Batch's XML into the text of chunkwise job files. It runs nothing.
//!
//! `context/` is Spring's container: files, beans and placeholders. `batch/` turns its jobs and steps
//! into tables, and `stock/` the beans that Spring Batch ships. This crate promises no compatibility.

mod batch;
mod context;
mod findings;
mod report;
mod resources;
mod stock;
mod table;
mod translator;

pub use self::context::{Context, XmlOptions, is_spring_xml};
pub use self::findings::{Finding, Role, Spot};
pub use self::report::report;
pub use self::resources::Resources;
pub use self::translator::{Document, Purpose, Translation};
