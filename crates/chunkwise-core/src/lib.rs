//! The domain, the step loop and the commit protocol of chunkwise.
//!
//! This crate knows no database driver, file format or async runtime. Depend on `chunkwise`, which
//! re-exports it.

pub mod adapter;
mod clock;
mod component;
mod context;
mod counters;
mod error;
mod execution;
mod flow;
mod incrementer;
mod job;
mod launch;
pub mod listener;
mod observer;
mod opaque;
mod operate;
mod parameters;
pub mod partition;
mod policy;
mod preset;
pub mod protocol;
mod reject;
pub mod repository;
mod schema;
#[doc(hidden)]
pub mod spring;
mod status;
mod step;
mod value;

/// A flow as boxes and arrows.
pub mod chart {
    pub use crate::flow::{Arrow, Chart, ChartNode, Shape, Way};
}

pub use self::clock::Clock;
pub use self::component::{
    ChunkContext, Grouping, JobScoped, NoRestart, Origin, Processor, Progress, Reader, Repeat,
    Scope, Tasklet, Transform, Writer,
};
pub use self::context::ExecutionContext;
pub use self::counters::Counters;
pub use self::error::{Error, Result, class};
pub use self::execution::{
    CheckpointMirror, JobDetails, JobExecution, JobInstance, StepDetails, StepExecution, Times,
};
pub use self::flow::{ExitPatterns, Flow, Split, Then};
pub use self::incrementer::{Incrementer, NextDate, RunId};
pub use self::job::{Job, JobBuilder};
pub use self::launch::{Checkpoints, LaunchError, Launcher, QueuedJob, Replay, RunningJob};
pub use self::observer::{Event, Observer, Point};
pub use self::operate::{Explorer, Operator, Purge, Purged, Registry};
pub use self::parameters::{JobParameter, JobParameters, ParameterSpec};
pub use self::policy::{
    Backoff, CompletionPolicy, Fill, Isolation, Propagation, Retry, RetryPolicy, Skip, SkipPolicy,
    Tally, TransactionSettings,
};
pub use self::preset::Preset;
pub use self::protocol::saved_state::SavedState;
pub use self::reject::{FailedRecord, MASK, Masker, Phase, Reject, RejectExport, RejectGroup};
pub use self::schema::{Column, Schema};
pub use self::status::{BatchStatus, ExitStatus};
pub use self::step::{ChunkBuilder, ItemsBuilder, StartRules, Step, WriterBuilder};
pub use self::value::{Decimal, FromValue, Key, Text, Type, Value};
