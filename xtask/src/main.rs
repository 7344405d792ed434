//! The project's chores. Run them as `cargo xtask`.

mod api;
mod bench;
mod compat;
mod documented;
mod install;
mod orders;
mod process;
mod release;
mod soak;

use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind};
use std::num::NonZeroU32;

use anyhow::Result;
use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test, after installing PostgreSQL, MariaDB and RabbitMQ if they are missing
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Compare the public API with its snapshot in api/
    Api(api::Options),
    /// Install the programs that the tests of Kubernetes need, from conda-forge with micromamba
    Kubernetes,
    /// Print the reference workload, a seeded CSV file of orders
    Orders {
        /// How many orders
        rows: u64,
        /// Give about one order in N a negative quantity, which the table refuses
        #[arg(long, value_name = "N")]
        poison_every: Option<NonZeroU32>,
    },
    /// Time the release binary against the databases' own bulk loaders
    Bench(bench::Options),
    /// Compare with real Spring Batch, after installing a JDK and Maven if they are missing
    Compat(compat::Options),
    /// Kill the examples over a thousand times, on every server and under faults
    Soak(soak::Options),
    /// Build an archive with the binary, its completions, its man pages and the manual
    Dist(release::Dist),
    /// Package, install and unpack chunkwise as its users would, and run the main job with each
    ReleaseCheck(release::Check),
    /// Empty a queue of RabbitMQ, as a baseline of the benchmark
    #[command(hide = true)]
    Consume { url: String, queue: String },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { .. } => test(),
        Task::Api(options) => api::run(&options),
        Task::Kubernetes => install::kubernetes(),
        Task::Orders { rows, poison_every } => {
            print_orders(orders::Workload { rows, poison_every })
        }
        Task::Bench(options) => bench::run(&options),
        Task::Soak(options) => soak::run(&options),
        Task::Consume { url, queue } => bench::consume(&url, &queue),
        Task::Compat(options) => compat::run(&options),
        Task::Dist(dist) => dist.run(),
        Task::ReleaseCheck(check) => check.run(),
    }
}

fn test() -> Result<()> {
    install::postgres()?;
    install::mariadb()?;
    install::rabbitmq()?;
    install::c_toolchain()?;
    // As they were typed: clap drops a leading `--`, which cargo needs.
    let arguments = std::env::args_os().skip(2);
    process::run(process::cargo().args(["test", "--workspace", "--all-features"]).args(arguments))
}

fn print_orders(workload: orders::Workload) -> Result<()> {
    match workload.write_input(BufWriter::new(io::stdout().lock())) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}
