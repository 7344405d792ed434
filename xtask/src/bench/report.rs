//! The table of results, in Markdown.

use std::process::Command;

use anyhow::Result;

use super::cases::{Case, Loader, Target};
use super::database::Engine;
use super::patterns::Pattern;
use super::runner::Measurement;
use crate::process;

/// The peaks of two identical runs differ, so this much more memory does not count as growth.
const MEMORY_NOISE: f64 = 1.1;

const HEADINGS: [&str; 10] = [
    "case",
    "rows",
    "baseline",
    "ours, s",
    "baseline, s",
    "ratio (range)",
    "ours, MiB",
    "baseline, MiB",
    "target",
    "met",
];

pub type Line = [String; HEADINGS.len()];

#[derive(Clone, Copy)]
pub struct Round {
    pub ours: Measurement,
    pub baseline: Measurement,
}

/// Sums up the `rounds` of a case, of which there is at least one.
pub fn line(case: &Case, rounds: &[Round]) -> Line {
    let spread = |figure: fn(&Round) -> f64| Spread::of(rounds.iter().map(figure).collect());
    let ratio = match case.target {
        Target::ByteRate(_) => spread(|round| byte_rate(round.ours) / byte_rate(round.baseline)),
        Target::TimeRatioForEachRow(_) => {
            let more_rows = case.ours.workload.rows as f64 / case.baseline.workload.rows as f64;
            let ratio = |round: &Round| round.ours.seconds / round.baseline.seconds / more_rows;
            Spread::of(rounds.iter().map(ratio).collect())
        }
        _ => spread(|round| round.ours.seconds / round.baseline.seconds),
    };
    let peak = spread(|round| round.ours.peak_mib).max;
    let baseline_peak = spread(|round| round.baseline.peak_mib).max;
    let (target, met) = match case.target {
        Target::TimeRatio(limit) => (format!("ratio <= {limit}"), ratio.median <= limit),
        Target::TimeRatioWithin(limit, mib) => {
            (format!("ratio <= {limit}, <= {mib} MiB"), ratio.median <= limit && peak <= mib)
        }
        Target::TimeRatioForEachRow(limit) => {
            (format!("ratio for each row <= {limit}"), ratio.median <= limit)
        }
        Target::Cost => ("none".to_owned(), true),
        Target::ByteRate(least) => {
            (format!("ratio of bytes a second >= {least}"), ratio.median >= least)
        }
        Target::FlatMemory(limit) => (
            format!("<= {limit} MiB, <= {MEMORY_NOISE} x baseline"),
            peak <= limit && peak <= baseline_peak * MEMORY_NOISE,
        ),
    };
    [
        case.name.into(),
        case.ours.workload.rows.to_string(),
        match case.baseline.loader {
            Loader::Bulk if case.baseline.upserts => "\\copy, then ON CONFLICT".into(),
            Loader::Bulk => case.engine.bulk_loader_name().into(),
            Loader::Spring => "Spring Batch 6".into(),
            Loader::Copy(_) => "DuckDB".into(),
            Loader::Export(_) => "psql \\copy to".into(),
            Loader::Through(Pattern::BareConsumer) => "a bare consumer".into(),
            Loader::Through(_) => "two separate loads".into(),
            Loader::Served { .. } => "no console".into(),
            Loader::Command(_) => format!("{} executions", case.baseline.workload.rows),
            Loader::Read(_) if matches!(case.target, Target::ByteRate(_)) => {
                "chunkwise, CSV".into()
            }
            Loader::Job { parameters: [parameter], .. } => format!("chunkwise, {parameter}"),
            Loader::Job { .. } | Loader::Restart | Loader::Routine | Loader::Read(_) => {
                format!("chunkwise, {} rows", case.baseline.workload.rows)
            }
        },
        format!("{:.3}", spread(|round| round.ours.seconds).median),
        format!("{:.3}", spread(|round| round.baseline.seconds).median),
        ratio.to_string(),
        format!("{peak:.1}"),
        format!("{baseline_peak:.1}"),
        target,
        if met { "yes" } else { "NO" }.into(),
    ]
}

/// Sums up the `rounds` of one route of the server, against the same on a small repository.
pub fn line_of_route(name: String, rows: u64, rounds: &[Round], limit: f64) -> Line {
    let spread = |figure: fn(&Round) -> f64| Spread::of(rounds.iter().map(figure).collect());
    let ratio = spread(|round| round.ours.seconds / round.baseline.seconds);
    [
        name,
        rows.to_string(),
        "100 of each".into(),
        format!("{:.4}", spread(|round| round.ours.seconds).median),
        format!("{:.4}", spread(|round| round.baseline.seconds).median),
        ratio.to_string(),
        String::new(),
        String::new(),
        format!("ratio <= {limit}"),
        if ratio.median <= limit { "yes" } else { "NO" }.into(),
    ]
}

fn byte_rate(run: Measurement) -> f64 {
    run.input_bytes.unwrap_or(0) as f64 / run.seconds
}

pub fn table(mut lines: Vec<Line>) -> String {
    lines.insert(0, HEADINGS.map(String::from));
    let widths: [usize; HEADINGS.len()] =
        std::array::from_fn(|column| lines.iter().map(|l| l[column].len()).max().unwrap_or(0));
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let padded = |line: &Line| {
        let cells = line.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    lines.iter().map(padded).collect()
}

/// The hardware and the programs that the figures depend on.
pub fn setting(engines: &[Engine]) -> Result<String> {
    let system = process::output(Command::new("uname").arg("-srm"))?;
    let cores = std::thread::available_parallelism()?;
    let mut machine = vec![system, format!("{cores} cores")];
    machine.extend(linux_fact("/proc/cpuinfo", "model name"));
    machine.extend(linux_fact("/proc/meminfo", "MemTotal").map(|size| format!("{size} of memory")));
    let mut versions = vec![
        format!("chunkwise {}", env!("CARGO_PKG_VERSION")),
        process::output(Command::new("rustc").arg("--version"))?,
    ];
    for engine in engines {
        versions.push(engine.version()?);
    }
    Ok(format!("Machine: {}\nVersions: {}", machine.join(", "), versions.join(", ")))
}

fn linux_fact(file: &str, key: &str) -> Option<String> {
    let facts = std::fs::read_to_string(file).ok()?;
    let (_, value) = facts.lines().find(|line| line.starts_with(key))?.split_once(':')?;
    Some(value.trim().to_owned())
}

struct Spread {
    min: f64,
    median: f64,
    max: f64,
}

impl Spread {
    fn of(mut figures: Vec<f64>) -> Self {
        figures.sort_by(f64::total_cmp);
        let last = figures.len() - 1;
        let median = figures[last / 2].midpoint(figures[last.div_ceil(2)]);
        Self { min: figures[0], median, max: figures[last] }
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.2} ({:.2} to {:.2})", self.median, self.min, self.max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::cases;

    fn summary(case: &str, rounds: &[[(f64, f64); 2]]) -> Line {
        let case = cases::all(1).into_iter().find(|known| known.name == case).unwrap();
        let rounds = rounds.iter().map(|round| {
            let [ours, baseline] = round.map(|(seconds, peak_mib)| Measurement {
                seconds,
                peak_mib,
                input_bytes: Some(100),
            });
            Round { ours, baseline }
        });
        line(&case, &rounds.collect::<Vec<_>>())
    }

    #[test]
    fn the_ratio_is_the_median_of_the_rounds_ratios() {
        let rounds =
            [[(1.0, 20.0), (2.0, 5.0)], [(9.0, 30.0), (6.0, 5.0)], [(4.0, 9.0), (1.0, 5.0)]];
        let expected = ["4.000", "2.000", "1.50 (0.50 to 4.00)", "30.0", "5.0", "ratio <= 1", "NO"];
        assert_eq!(summary("postgres", &rounds)[3..], expected);
        assert_eq!(summary("postgres", &rounds[..2])[5], "1.00 (0.50 to 1.50)");
        assert_eq!(summary("postgres", &rounds[..2])[9], "yes");
    }

    #[test]
    fn a_reader_must_reach_half_of_the_baselines_bytes_a_second() {
        for (seconds, met) in [(1.9, "yes"), (2.1, "NO")] {
            assert_eq!(summary("jsonl-read", &[[(seconds, 1.0), (1.0, 1.0)]])[9], met);
        }
    }

    #[test]
    fn ten_times_the_partitions_may_take_twelve_times_as_long() {
        for (seconds, met) in [(11.9, "yes"), (12.1, "NO")] {
            assert_eq!(summary("many-partitions", &[[(seconds, 1.0), (1.0, 1.0)]])[9], met);
        }
    }

    #[test]
    fn memory_must_be_both_small_and_flat() {
        for (ours, baseline, met) in [(31.0, 30.0, "yes"), (40.0, 30.0, "NO"), (65.0, 65.0, "NO")] {
            assert_eq!(summary("csv-memory", &[[(10.0, ours), (1.0, baseline)]])[9], met);
        }
    }
}
