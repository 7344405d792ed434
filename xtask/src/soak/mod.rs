//! `cargo xtask soak`: `chunkwise crash-test` over the examples, on every server and under faults.

mod cases;
mod example;
mod hook;
mod relay;
mod report;
mod servers;
mod trial;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};

use self::cases::{Case, Lane};
use self::report::Line;
use self::servers::Servers;
use crate::process;

const MIN_KILLS: u64 = 1000;

#[derive(clap::Args)]
pub struct Options {
    /// Test this binary, built with `--features kafka`, instead of building one for release
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Chooses the kills
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Make this share of each case's runs, and at least one
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    percent: u64,
    /// Only the cases whose name, such as postgres/orders/cut, has this in it; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Be the command of a reset or a fault, and pass it on to the soak that listens here
    #[arg(long, hide = true, num_args = 2)]
    call: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    if let [socket, request] = &options.call[..] {
        return hook::call(socket, request);
    }
    let is_chosen = |name: String| options.only.iter().any(|only| name.contains(only));
    let mut cases = cases::all();
    cases.retain(|case| options.only.is_empty() || is_chosen(case.name()));
    ensure!(!cases.is_empty(), "no case has such a name");
    if !cfg!(feature = "kafka") && cases.iter().any(|case| case.lane == Lane::Kafka) {
        return again_with_kafka();
    }
    let lanes: Vec<_> = cases.chunk_by(|one, next| one.lane == next.lane).collect();
    lanes.iter().try_for_each(|cases| servers::install(cases[0].lane))?;
    let (binary, begun) = (binary(options)?, Instant::now());
    // Much of a lane's time is spent waiting, and no lane's faults reach another's servers.
    let lanes: Vec<Result<Vec<Line>>> = std::thread::scope(|scope| {
        let binary = &binary;
        let spawn = |cases| scope.spawn(move || run_lane(cases, binary, options));
        let threads: Vec<_> = lanes.into_iter().map(spawn).collect();
        let broken = |_| Err(anyhow!("a server did not do as it was asked"));
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(broken)).collect()
    });
    let lines: Vec<_> = lanes.iter().flatten().flatten().collect();
    println!("{}\nSeed {}, {:.0?}.", report::table(&lines), options.seed, begun.elapsed());
    let failures = lines.iter().filter(|line| line.failure.is_some()).count();
    let kills: u64 = lines.iter().map(|line| line.kills).sum();
    lanes.into_iter().try_for_each(|lane| lane.map(drop))?;
    ensure!(failures == 0, "{failures} of the cases failed");
    let is_full = options.percent >= 100 && options.only.is_empty();
    ensure!(!is_full || kills >= MIN_KILLS, "only {kills} kills have hit");
    Ok(())
}

fn run_lane(cases: &[Case], binary: &std::path::Path, options: &Options) -> Result<Vec<Line>> {
    let servers = Servers::start(cases[0].lane);
    let lines = cases.iter().map(|case| {
        let runs = (case.runs * options.percent).div_ceil(100);
        let seed = u64::from(options.seed) * 10_000_000 + case.number * 10_000;
        let line = trial::run(case, &servers, binary, seed, runs).with_context(|| case.name())?;
        match &line.failure {
            None => eprintln!("{}: {} kills, no difference", line.name, line.kills),
            Some(failure) => eprintln!(
                "{0}: {failure}\n  to repeat: cargo xtask soak --seed {1} --percent {2} --only {0}",
                line.name, options.seed, options.percent
            ),
        }
        Ok(line)
    });
    lines.collect()
}

fn binary(options: &Options) -> Result<PathBuf> {
    if let Some(path) = &options.binary {
        return path.canonicalize().with_context(|| format!("cannot find {}", path.display()));
    }
    let mut build = process::cargo();
    build.args(["build", "--release", "--package", "chunkwise-cli", "--bin", "chunkwise"]);
    build.args(["--features", "kafka", "--message-format=json-render-diagnostics"]);
    let executable = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    process::output(&mut build)?.lines().rev().find_map(executable).context("cargo built no binary")
}

/// Kafka's topics are made with librdkafka, which the other chores do without.
fn again_with_kafka() -> Result<()> {
    crate::install::c_toolchain()?;
    let mut cargo = process::cargo();
    cargo.args(["run", "--quiet", "--package", "xtask", "--features", "kafka", "--"]);
    process::run(cargo.args(std::env::args_os().skip(1)).current_dir(std::env::current_dir()?))
}
