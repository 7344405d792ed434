//! Code that is called around a job, a step, its chunks and its items.
//!
//! Implement one of the three traits, or turn a closure into a listener with the function that has
//! the name of its call:
//!
//! ```
//! # use chunkwise_core::{listener, ExitStatus, Repeat, Step};
//! let step = Step::from_fn("load", |_| Ok(Repeat::Finished)).listener(listener::after_step(|step, _| {
//!     Ok((step.totals().read == 0).then(|| ExitStatus::new("NO INPUT")))
//! }));
//! ```
//!
//! `before_` and skip calls go to the listeners in the order in which they were added, a step's
//! components last. `after_` and error calls go in reverse. A listener's error is never skipped: it
//! fails the step, unless it happens inside the transaction and the retry policy covers it.

mod closures;
mod item;
mod job;
mod step;

pub use self::closures::*;
pub use self::item::{ItemListener, Skipped};
pub use self::job::JobListener;
pub use self::step::StepListener;
