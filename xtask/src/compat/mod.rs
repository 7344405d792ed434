//! Runs seeded scenarios on real Spring Batch and on chunkwise, and accounts for every difference.

mod chunkwise;
mod generate;
mod model;
mod rules;
mod scenario;
mod spring;
mod trace;
mod verdict;

use anyhow::{Context, Result, ensure};

use self::rules::Rule;
use self::scenario::Scenario;
use self::trace::Trace;

/// Further mismatches get a few lines each.
const SHOWN_IN_FULL: usize = 1;

#[derive(clap::Args)]
pub struct Options {
    /// How many scenarios to run
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    scenarios: u32,
    /// The seed of the first scenario. Each further one takes the next
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
}

pub fn run(options: &Options) -> Result<()> {
    let seeds = (0..options.scenarios).map(|index| options.seed.wrapping_add(index.into()));
    let scenarios: Vec<_> = seeds.clone().map(generate::scenario).collect();
    let on_spring = spring::run(&scenarios)?;

    let (mut explained, mut mismatches) = (Vec::new(), 0);
    for ((seed, scenario), spring) in seeds.zip(&scenarios).zip(&on_spring) {
        let chunkwise = chunkwise::run(scenario).with_context(|| format!("seed {seed}"))?;
        match verdict::explain(scenario, spring, &chunkwise) {
            Ok(rules) => explained.push(rules),
            Err(mismatch) => {
                eprintln!("seed {seed}: {mismatch}\n");
                if mismatches < SHOWN_IN_FULL {
                    show(scenario, spring, &chunkwise)?;
                }
                mismatches += 1;
            }
        }
    }
    summarise(&explained, mismatches);
    ensure!(mismatches == 0, "to see one in full, run `cargo xtask compat --scenarios 1 --seed S`");
    Ok(())
}

fn show(scenario: &Scenario, spring: &Trace, chunkwise: &Trace) -> Result<()> {
    let scenario = serde_json::to_string(scenario)?;
    eprintln!("{scenario}\n\nSpring Batch:\n{spring}\nchunkwise:\n{chunkwise}");
    Ok(())
}

fn summarise(explained: &[Vec<Rule>], mismatches: usize) {
    let equal = explained.iter().filter(|rules| rules.is_empty()).count();
    println!("{:>6} scenarios", explained.len() + mismatches);
    println!("{equal:>6} agree fully");
    println!("{:>6} differ by one or more rules:", explained.len() - equal);
    for rule in Rule::ALL {
        let met = explained.iter().filter(|rules| rules.contains(rule)).count();
        println!("{met:>12} {}", rule.title());
    }
    println!("{mismatches:>6} differ otherwise");
}
