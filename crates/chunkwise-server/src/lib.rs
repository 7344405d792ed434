//! The HTTP API, the schedule and the console of chunkwise, as a router that a program can mount.
//!
//! ```no_run
//! # use chunkwise_core::{Launcher, Registry, repository::MemoryRepository};
//! # use chunkwise_server::Server;
//! # async fn serve(jobs: Registry, listener: tokio::net::TcpListener) -> Result<(), Box<dyn std::error::Error>> {
//! let repository = MemoryRepository::new();
//! let server = Server::builder(move || Ok(Launcher::new(repository.clone()))).jobs(jobs).start()?;
//! axum::serve(listener, axum::Router::new().nest("/batch", server.router())).await?;
//! server.shut_down();
//! # Ok(())
//! # }
//! ```
//!
//! The router does not know where it listens. So give it a [`token`](ServerBuilder::token), or put
//! your own sign-in before it and name your [`host`](ServerBuilder::host). Declare each parameter
//! that becomes a path with `ParameterSpec::path`, so that it stays in the allowed folders.

mod api;
mod app;
mod builder;
mod catalog;
mod causes;
mod console;
mod gate;
mod launching;
mod metrics;
mod overview;
mod refusal;
mod runs;
mod scheduler;
mod tokens;

pub use self::builder::{Server, ServerBuilder};
pub use self::catalog::job_files_in;
