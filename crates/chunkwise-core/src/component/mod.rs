//! What a step is made of. All of it is plain blocking Rust.

mod grouping;
mod job_scoped;
mod processor;
mod reader;
mod scope;
mod tasklet;
mod usage;
mod writer;

pub use self::grouping::Grouping;
pub use self::job_scoped::JobScoped;
pub(crate) use self::job_scoped::JobSlots;
pub use self::processor::{Processor, Transform};
pub use self::reader::{NoRestart, Origin, Progress, Reader};
pub use self::scope::{ChunkContext, Scope};
pub use self::tasklet::{Repeat, Tasklet};
pub use self::writer::Writer;
