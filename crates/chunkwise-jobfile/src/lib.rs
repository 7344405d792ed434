//! Turns chunkwise job files into checked jobs.
//!
//! A [`JobFile`] is read once into a plan. The same code then fills in the plan's late-bound
//! settings to [check](JobFile::check) it and, when a step starts, to build that step through the
//! public builders. So what was checked is what runs.
//!
//! ```no_run
//! # use chunkwise_core::{Launcher, repository::MemoryRepository};
//! # use chunkwise_jobfile::{JobFile, Purpose};
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let file = JobFile::load("job.toml".as_ref())?;
//! let given = [("input".to_owned(), "orders.csv".to_owned())];
//! file.check(&given, Purpose::Run)?;
//! Launcher::new(MemoryRepository::new()).run(&file.job(), file.parse_parameters(&given)?)?;
//! # Ok(())
//! # }
//! ```

mod binder;
mod confinement;
mod connections;
mod document;
mod endpoint;
mod exit_codes;
mod facts;
mod flow;
#[doc(hidden)]
pub mod footprint;
mod incrementer;
mod inherit;
mod job_file;
mod late;
mod listener;
mod notation;
mod options;
mod parameters;
mod paths;
mod problems;
mod registered;
mod rehearsal;
mod report;
mod schedule;
mod schema;
#[doc(hidden)]
pub mod scratch;
mod spring;
mod step;
mod suggest;
mod template;
mod validator;
mod worker;

pub use self::confinement::AllowedPaths;
pub use self::job_file::JobFile;
pub use self::options::LoadOptions;
pub use self::problems::{Problem, Problems};
pub use self::registered::{Components, Setup};
pub use self::rehearsal::{Preview, Sample};
pub use self::report::{Guarantee, Purpose, StepReport};
pub use self::schedule::{Missed, Overlap, Schedule};
pub use self::schema::json_schema;
pub use self::spring::{Conversion, XmlOptions, convert_xml, is_spring_xml, jobs_in_xml};
