//! What the test has found, for people and as JSON.

use std::collections::BTreeMap;

use serde_json::json;

use super::difference::Difference;
use super::schedule::Blow;
use super::snapshot::{Content, Snapshot, Subject};
use crate::definition::Definition;
use crate::redact;
use crate::report::thousands;

#[derive(Default)]
pub struct Verdict {
    pub runs: u64,
    pub finding: Option<Finding>,
    seed: u64,
    kills_at: BTreeMap<String, u64>,
    random_kills: u64,
    faults: u64,
    compared: Compared,
    left_out: Vec<String>,
}

#[derive(Default)]
struct Compared {
    tables: u64,
    rows: u64,
    files: u64,
    rejects: u64,
    totals: u64,
}

pub struct Finding {
    pub seed: u64,
    pub blows: Vec<Blow>,
    pub difference: Difference,
    /// Whether two undisturbed runs differ too.
    pub is_unsteady: bool,
}

impl Verdict {
    pub fn new(seed: u64, expected: &Snapshot) -> Self {
        let mut compared = Compared::default();
        for (subject, content) in &expected.contents {
            let rows = if let Content::Rows(rows) = content { rows.count } else { 0 };
            match subject {
                Subject::Table(_) => {
                    compared.tables += 1;
                    compared.rows += rows;
                }
                Subject::File(_) => compared.files += 1,
                Subject::Rejects(_) => compared.rejects += rows,
                Subject::Total(_) => compared.totals += 1,
            }
        }
        let left_out = expected.left_out.iter().cloned().collect();
        Self { seed, compared, left_out, ..Self::default() }
    }

    /// Adds a run.
    pub fn count(&mut self, blows: &[Blow]) {
        self.runs += 1;
        for blow in blows {
            *match blow {
                Blow::KillAt(visit) => self.kills_at.entry(visit.point.clone()).or_default(),
                Blow::KillAfter(_) => &mut self.random_kills,
                Blow::Fault(_) => &mut self.faults,
            } += 1;
        }
    }

    fn kills(&self) -> u64 {
        self.kills_at.values().sum::<u64>() + self.random_kills
    }

    pub fn text(&self, definition: &Definition) -> String {
        let job = definition.job.name();
        if let Some(finding) = &self.finding {
            return format!("job `{job}` {}", finding.text(definition));
        }
        let Compared { tables, rows, files, rejects, totals } = self.compared;
        let faults = match self.faults {
            0 => String::new(),
            faults => format!(" and {}", counted(faults, "fault")),
        };
        let (kills, runs) = (counted(self.kills(), "kill"), counted(self.runs, "run"));
        let mut lines = vec![
            format!("job `{job}` has the same outcome after {kills}{faults} in {runs}"),
            format!(
                "  killed: at {} of the commit protocol, and at {}, from seed {}",
                counted(self.kills_at.len() as u64, "point"),
                counted(self.random_kills, "random moment"),
                self.seed
            ),
            format!(
                "  compared: {} with {}, {}, {}, {}",
                counted(tables, "table"),
                counted(rows, "row"),
                counted(files, "file"),
                counted(rejects, "reject"),
                counted(totals, "total")
            ),
        ];
        if !self.left_out.is_empty() {
            lines.push(format!("  not compared: {}", self.left_out.join(", ")));
        }
        lines.join("\n")
    }

    pub fn json(&self, definition: &Definition) -> serde_json::Value {
        let Compared { tables, rows, files, rejects, totals } = self.compared;
        json!({
            "job": definition.job.name(),
            "same": self.finding.is_none(),
            "seed": self.seed,
            "runs": self.runs,
            "kills": self.kills(),
            "kills_at": self.kills_at,
            "random_kills": self.random_kills,
            "faults": self.faults,
            "compared": { "tables": tables, "rows": rows, "files": files, "rejects": rejects, "totals": totals },
            "not_compared": self.left_out,
            "difference": self.finding.as_ref().map(|finding| finding.json(definition)),
        })
    }
}

impl Finding {
    fn text(&self, definition: &Definition) -> String {
        let Difference { place, expected, found, .. } = &self.difference;
        let blows = match self.blows().join(", then ") {
            none if none.is_empty() => "a run that no kill hit".to_owned(),
            blows => blows,
        };
        let mut lines = vec![
            format!("has another outcome after {blows} (seed {})", self.seed),
            format!("  first difference: {place}"),
            format!("  undisturbed: {expected}"),
            format!("  this run:    {found}"),
            format!("  to repeat: {}", self.command(definition)),
        ];
        if self.is_unsteady {
            lines.push(
                "  note: two runs without kills differ too, so --ignore what holds the time or chance, or make --reset complete".to_owned(),
            );
        }
        lines.join("\n")
    }

    fn json(&self, definition: &Definition) -> serde_json::Value {
        let Difference { kind, place, expected, found } = &self.difference;
        json!({
            "seed": self.seed,
            "command": self.command(definition),
            "after": self.blows(),
            "kind": kind,
            "place": place,
            "expected": expected,
            "found": found,
            "also_without_kills": self.is_unsteady,
        })
    }

    fn blows(&self) -> Vec<String> {
        self.blows.iter().map(Blow::to_string).collect()
    }

    /// This process's command line, for just this run.
    fn command(&self, definition: &Definition) -> String {
        let (mut words, mut given) = (Vec::new(), redact::arguments());
        while let Some(word) = given.next() {
            let (option, has_value) =
                word.split_once('=').map_or((&*word, false), |it| (it.0, true));
            match option {
                "--seed" | "--runs" => {}
                // Nobody can tell a password in a shell's command.
                "--reset" | "--fault" => words.extend([option.to_owned(), "***".to_owned()]),
                _ => {
                    words.push(word);
                    continue;
                }
            }
            if !has_value {
                given.next();
            }
        }
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, ["--seed", &self.seed.to_string(), "--runs", "1"].map(String::from));
        redact::line_of(words, definition.specs())
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}
