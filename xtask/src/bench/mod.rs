//! The benchmark. Each case runs our load and its baseline in turns, so that a machine which slows
//! down costs both the same, and no figure is printed for a load whose result is wrong.

mod cases;
mod consumer;
mod copy;
mod database;
mod export;
mod files;
mod pages;
mod patterns;
mod report;
mod repository;
mod runner;
mod server;
mod spring;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::value_parser;

use self::cases::{Case, Loader, Target};
pub use self::consumer::consume;
use self::patterns::{Broker, Pattern};
use self::report::Round;
use self::runner::Runner;
use crate::process;

#[derive(clap::Args)]
pub struct Options {
    /// How many orders to load
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    rows: u64,
    /// How often to time each case
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Run just the case of this name
    #[arg(long, value_name = "CASE")]
    only: Vec<String>,
    /// Time this binary from a cargo target folder, instead of building one for release
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

impl Options {
    fn takes(&self, case: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| only == case)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let cases = chosen_cases(options)?;
    let mut engines = Vec::new();
    let pages: Vec<_> = pages::CASES.into_iter().filter(|(name, _)| options.takes(name)).collect();
    cases.iter().filter_map(Case::broker).try_for_each(Broker::install)?;
    for engine in
        cases.iter().map(|case| case.engine).chain(pages.iter().map(|(_, engine)| *engine))
    {
        if !engines.contains(&engine) {
            engine.install()?;
            engines.push(engine);
        }
    }
    if cases
        .iter()
        .any(|case| matches!(case.baseline.loader, Loader::Through(Pattern::BareConsumer)))
    {
        build_release(&["--package", "xtask"])?;
    }
    let has_kafka = cases.iter().any(|case| case.broker() == Some(Broker::Kafka));
    let features = if has_kafka { "kafka" } else { "" };
    let binary = match &options.binary {
        Some(path) => {
            path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?
        }
        None => build_release(&[
            "--package",
            "chunkwise-cli",
            "--bin",
            "chunkwise",
            "--features",
            features,
        ])?,
    };
    let target = binary.ancestors().nth(2).context("the binary is not in a target folder")?;
    let mut runner = Runner::new(binary.clone(), target)?;
    let mut lines = Vec::new();
    for case in &cases {
        let rounds = run_rounds(&mut runner, case, options.rounds);
        lines.push(report::line(case, &rounds.with_context(|| format!("case {}", case.name))?));
    }
    for (name, engine) in pages {
        lines.extend(pages::run(
            name,
            engine,
            options.rows,
            options.rounds,
            &binary,
            runner.scratch(),
        )?);
    }
    println!("{}", report::table(lines));
    println!("Times are medians of {} rounds; a memory target gets one round.", options.rounds);
    println!("Memory is the peak resident size of the loading process.");
    println!("{}", report::setting(&engines)?);
    Ok(())
}

fn chosen_cases(options: &Options) -> Result<Vec<Case>> {
    let mut cases = cases::all(options.rows);
    cases.retain(|case| cfg!(feature = "kafka") || case.broker() != Some(Broker::Kafka));
    let names = cases.iter().map(|case| case.name);
    let names: Vec<_> = names.chain(pages::CASES.map(|(name, _)| name)).collect();
    for only in &options.only {
        ensure!(
            names.contains(&only.as_str()),
            "there is no case `{only}`, only {}",
            names.join(", ")
        );
    }
    cases.retain(|case| options.takes(case.name));
    Ok(cases)
}

fn build_release(arguments: &[&str]) -> Result<PathBuf> {
    let mut build = process::cargo();
    build.args(["build", "--release"]).args(arguments);
    let messages = process::output(build.arg("--message-format=json-render-diagnostics"))?;
    let executable = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    messages.lines().rev().find_map(executable).context("cargo built no binary")
}

fn run_rounds(runner: &mut Runner, case: &Case, timed_rounds: u32) -> Result<Vec<Round>> {
    let count = if matches!(case.target, Target::FlatMemory(_)) { 1 } else { timed_rounds };
    let mut rounds = Vec::new();
    for number in 1..=count {
        let mut measure = |load| runner.measure(case.engine, load);
        // They take turns at going first, too.
        let round = match number % 2 {
            1 => Round { baseline: measure(case.baseline)?, ours: measure(case.ours)? },
            _ => Round { ours: measure(case.ours)?, baseline: measure(case.baseline)? },
        };
        eprintln!(
            "{}, round {number} of {count}: ours {:.2} s, baseline {:.2} s",
            case.name, round.ours.seconds, round.baseline.seconds
        );
        rounds.push(round);
    }
    Ok(rounds)
}
