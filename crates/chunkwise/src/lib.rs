//! Batch jobs that land every record exactly once, however often they are killed.
//!
//! A [`Job`] is a sequence of [`Step`]s. A chunk step takes items from a [`Reader`], passes them
//! through closures and [`Processor`]s, and gives them to a [`Writer`]. Each chunk commits together
//! with the reader's position, so a [`Launcher`] that is given the same job and parameters again
//! goes on from the last commit.
//!
//! ```
//! # #[cfg(all(feature = "files", feature = "sqlite"))]
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use chunkwise::files::CsvReader;
//! use chunkwise::sql::{Database, RepositorySettings, SqlRepository};
//! use chunkwise::{BatchStatus, Decimal, Job, JobParameters, Launcher, Step};
//! use chunkwise::{ReadTyped, WriteTyped};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     id: u32,
//!     total: Decimal,
//!     cancelled: bool,
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! std::fs::write("orders.csv", "id,total,cancelled\n1,19.90,no\n2,5.00,yes\n")?;
//! let shop = Database::parse("sqlite:shop.db")?;
//!
//! let load = Step::chunk("load", 10_000)
//!     .reader(|scope| Ok(CsvReader::open(scope.path("input")?).typed::<Order>()))
//!     .filter(|order| !order.cancelled)
//!     .writer(shop.table("orders").create(true).typed());
//! let job = Job::builder("import-orders").step(load).build()?;
//!
//! let launcher = Launcher::new(SqlRepository::open(&shop, RepositorySettings::default())?);
//! let execution = launcher.run(&job, JobParameters::new().with("input", "orders.csv"))?;
//! assert_eq!(execution.status, BatchStatus::Completed);
//! assert_eq!(execution.steps[0].counters.written, 1);
//! # Ok(())
//! # }
//! # #[cfg(not(all(feature = "files", feature = "sqlite")))]
//! # fn main() {}
//! ```
//!
//! [`ReadTyped`] and [`WriteTyped`] turn any component of [`Row`]s into one of your own serde types,
//! and [`adapter`] makes components from iterators, closures and other components.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `files` (default) | Readers and writers of files: CSV, fixed width and JSON. |
//! | `xml` | The XML reader and writer. |
//! | `xlsx` | The reader of Excel workbooks. |
//! | `sqlite` (default) | SQLite, bundled, as a repository and a target. |
//! | `mysql` | MySQL and MariaDB as a repository and a target. |
//! | `postgres` | PostgreSQL as a repository and a target. |
//! | `rabbitmq` | Queues of RabbitMQ, and workers that take partitions from them. |
//! | `amqp10` | Queues of JMS brokers, over AMQP 1.0. |
//! | `table-queue` | Queues and outboxes that are tables. |
//! | `expressions` | SQL expressions over rows. |
//! | `system` | Tasklets that run commands and handle files. |
//! | `jobfile` | TOML job files, and all of the above. |
//! | `server` | The HTTP API, the schedule and the console as an axum router, and `jobfile`. |
//! | `kafka` | Kafka topics, also in job files. It compiles librdkafka, and links OpenSSL. |
//! | `kubernetes` | Partitions on the pods of Kubernetes, also in job files. |

pub use chunkwise_core::*;
#[cfg(feature = "files")]
#[doc(inline)]
pub use chunkwise_files as files;
#[cfg(feature = "jobfile")]
#[doc(inline)]
pub use chunkwise_jobfile as jobfile;
#[cfg(feature = "kubernetes")]
#[doc(inline)]
pub use chunkwise_kubernetes as kubernetes;
#[cfg(any(
    feature = "amqp10",
    feature = "kafka",
    feature = "rabbitmq",
    feature = "table-queue"
))]
#[doc(inline)]
pub use chunkwise_queue as queue;
pub use chunkwise_row::*;
#[cfg(feature = "server")]
#[doc(inline)]
pub use chunkwise_server as server;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
#[doc(inline)]
pub use chunkwise_sql as sql;
#[cfg(feature = "system")]
#[doc(inline)]
pub use chunkwise_system as system;
