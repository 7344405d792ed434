//! All that can be seen after a launch, as text that must be equal.
//!
//! These differences are kept on purpose, and [`Outcome::expected_here`] applies them to Spring's side:
//! - A partition is named after its manager and its number.
//! - A flow step has no row.
//! - An unfinished output is `NAME.part`.
//! - A flat file's fields are text, also in a JSON message.
//!
//! As `docs/spring-batch.md` says, commits and rollbacks are counted differently, and a step that
//! fails keeps the reads, filters and skips of its last chunk only there. Those are not looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use test_servers::{Artemis, JmsMessage};

use super::files_in;
use super::scenario::Scenario;
use super::site::Site;

const EXECUTIONS: &str = "
    SELECT job_name, job_key, status, exit_code, (
        SELECT string_agg(concat_ws(',', parameter_name, parameter_value, parameter_type, identifying),
            ' ' ORDER BY parameter_name)
        FROM BATCH_job_execution_params AS p WHERE p.job_execution_id = e.job_execution_id)
    FROM BATCH_job_execution AS e JOIN BATCH_job_instance USING (job_instance_id)
    ORDER BY job_execution_id";

const STEPS: &str = "
    SELECT dense_rank() OVER (ORDER BY job_execution_id), step_name, status, exit_code,
        'written ' || write_count,
        CASE status WHEN 'COMPLETED' THEN format('read %s, filtered %s, skipped %s %s %s',
            read_count, filter_count, read_skip_count, process_skip_count, write_skip_count) END
    FROM BATCH_step_execution";

const ROWS: &str = "
    SELECT 'orders', orders::text FROM orders UNION ALL SELECT 'totals', totals::text FROM totals
    UNION ALL SELECT 'in doubt', gid FROM pg_prepared_xacts WHERE database = current_database()
    ORDER BY 1, 2";

/// Lines, by what they are about.
pub struct Outcome(BTreeMap<String, Vec<String>>);

impl Outcome {
    /// Messages are consumed to be compared, so before the last launch they are only counted.
    pub fn of(site: &Site, scenario: &Scenario, status: Option<i32>, is_last: bool) -> Self {
        let query = |sql: &str| -> Vec<String> {
            let rows = site.sql(&sql.replace("BATCH_", scenario.table_prefix()));
            rows.lines().map(str::to_owned).collect()
        };
        let mut steps = query(STEPS);
        // Branches and partitions start in any order. `journal.txt` has that of other steps.
        steps.sort();
        let mut seen = BTreeMap::from([
            ("exit status".to_owned(), vec![format!("{status:?}")]),
            ("executions".to_owned(), query(EXECUTIONS)),
            ("steps".to_owned(), steps),
            ("rows".to_owned(), query(ROWS)),
        ]);
        for path in files_in(&site.folder) {
            let name = path.strip_prefix(&site.folder).unwrap().display();
            let bytes = fs::read(&path).unwrap();
            let lines = bytes.split_inclusive(|byte| *byte == b'\n');
            seen.insert(
                format!("./{name}"),
                lines.map(|line| line.escape_ascii().to_string()).collect(),
            );
        }
        if let Some(queue) = &site.queue {
            let broker = Artemis::shared();
            seen.insert("depth".to_owned(), vec![broker.depth(queue).to_string()]);
            if is_last {
                seen.insert(
                    "messages".to_owned(),
                    broker.take(queue).iter().map(describe).collect(),
                );
            }
        }
        Self(seen)
    }

    /// The exit code of the newest execution of `job`.
    pub fn exit_code(&self, job: &str) -> Option<&str> {
        let of_job = self.0["executions"].iter().rfind(|line| line.starts_with(&format!("{job}|")));
        of_job?.split('|').nth(3)
    }

    /// Turns Spring's outcome into the one that is due here.
    pub fn expected_here(mut self, scenario: &Scenario, unfinished: &[String]) -> Self {
        let steps = self.0.get_mut("steps").unwrap();
        for name in &scenario.flow_steps {
            steps.retain(|step| !step.contains(&format!("|{name}|")));
        }
        for (theirs, ours) in &scenario.partitions {
            for step in steps.iter_mut() {
                *step = step.replace(&format!("|{theirs}|"), &format!("|{ours}|"));
            }
        }
        steps.sort();
        for message in self.0.get_mut("messages").into_iter().flatten() {
            *message = with_numbers_quoted(message);
        }
        for name in unfinished {
            let lines = self.0.remove(&format!("./{name}")).expect("an output of Spring's");
            self.0.insert(format!("./{name}.part"), lines);
        }
        self
    }

    /// Where this differs from what is `due`. It is empty if it does not.
    pub fn differences(&self, due: &Self) -> String {
        let topics: BTreeSet<_> = self.0.keys().chain(due.0.keys()).collect();
        let show = |outcome: &Self, topic: &str| match outcome.0.get(topic) {
            Some(lines) => lines.iter().fold(String::new(), |all, line| all + "\n    " + line),
            None => " missing".to_owned(),
        };
        let differing = topics.into_iter().filter(|topic| self.0.get(*topic) != due.0.get(*topic));
        let both = |topic: &String| {
            format!("{topic}\n  Spring:{}\n  here:{}\n", show(due, topic), show(self, topic))
        };
        differing.map(both).collect()
    }
}

/// A message without its id, and without the properties that JMS and the broker reserve.
fn describe(message: &JmsMessage) -> String {
    let is_reserved =
        |name: &str| name.starts_with("JMS") || name.trim_start_matches('_').starts_with("AMQ");
    let properties: BTreeSet<_> =
        message.properties.iter().filter(|[name, ..]| !is_reserved(name)).collect();
    format!("{:?} {} {properties:?}", message.kind, String::from_utf8_lossy(&message.body))
}

fn with_numbers_quoted(json: &str) -> String {
    let quoted = |rest: &str| match rest.find(|c: char| !c.is_ascii_digit() && c != '.') {
        Some(end @ 1..) => format!("\"{}\"{}", &rest[..end], &rest[end..]),
        _ => rest.to_owned(),
    };
    json.split("\":").map(quoted).collect::<Vec<_>>().join("\":")
}
