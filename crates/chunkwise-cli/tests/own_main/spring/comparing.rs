//! A scenario on Spring Batch 5.2, on its XML here, and on what `convert` makes of that.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use test_servers::Artemis;

use super::outcome::Outcome;
use super::scenario::{Launch, Scenario};
use super::site::{Ended, Site};
use super::{compat, jvm};

/// What Spring Batch has done with a scenario.
struct Reference {
    scenario: Scenario,
    schema: String,
    outcomes: Vec<Outcome>,
}

pub fn three_ways(name: &str) {
    let reference = Reference::of(name);
    let differences = reference.both_ways(&reference.scenario.config);
    assert!(differences.is_empty(), "\n{differences}");
}

/// Only the schema of Spring Batch 2.0 has `is-reader-transactional-queue`, though the manual
/// still shows it. Here it is the same as the other spelling.
pub fn the_other_spelling() {
    let folder = TempDir::new().unwrap();
    let xml = fs::read_to_string(compat("jobs/messages.xml")).unwrap();
    let xml = xml.replace(" reader-transactional-queue=", " is-reader-transactional-queue=");
    let path = folder.path().join("respelt.xml");
    fs::write(&path, xml.replace("resource=\"common/", "resource=\"classpath:common/")).unwrap();
    let config = format!("file:{}", path.display());

    let mut spring = jvm(5);
    let (ended, log) = (spring.launch(&[config.clone(), "relay".to_owned()]), spring.log());
    assert!(
        ended.status == 1 && log.contains("'is-reader-transactional-queue' is not allowed"),
        "{log}"
    );
    drop(spring);
    let differences = Reference::of("messages").both_ways(&config);
    assert!(differences.is_empty(), "\n{differences}");
}

impl Reference {
    /// Spring must do what the scenario expects, or else two failures could pass for agreement.
    fn of(name: &str) -> Self {
        let scenario = Scenario::named(name);
        if scenario.queue {
            // It takes seconds to start, which nobody should wait for.
            Artemis::shared();
        }
        let mut spring = jvm(5);
        let schema = spring.schema().replace("BATCH_", scenario.table_prefix());
        let mut reference = Self { scenario, schema, outcomes: Vec::new() };
        let site = reference.site(&spring.folder());
        let Scenario { config, job, launches, .. } = &reference.scenario;
        for (index, launch) in launches.iter().enumerate() {
            prepare(&site, launch);
            let ended = spring
                .launch(&site.java_arguments(&format!("{config} {job} {}", launch.arguments)));
            let is_last = index + 1 == launches.len();
            let outcome = Outcome::of(&site, &reference.scenario, Some(ended.status), is_last);
            assert_eq!(
                (ended.status, outcome.exit_code(job).filter(|_| ended.refusal.is_empty())),
                (launch.status, launch.exit_code.as_deref()),
                "launch {} on Spring Batch: {}",
                index + 1,
                spring.log()
            );
            reference.outcomes.push(outcome.expected_here(&reference.scenario, &launch.unfinished));
        }
        reference
    }

    fn site(&self, folder: &Path) -> Site {
        let queue = self.scenario.queue.then(|| Artemis::shared().queue("endless"));
        Site { queue, ..Site::new(folder, &self.schema) }
    }

    /// The first difference with the XML, or else with the converted files.
    fn both_ways(&self, config: &str) -> String {
        let (work, converted) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let differences = self.differences(&self.site(work.path()), config);
        if !differences.is_empty() {
            return differences;
        }
        let site = self.site(work.path());
        let xml =
            config.strip_prefix("file:").map_or_else(|| compat("jobs").join(config), Into::into);
        Ended::of(site.xml_command("convert").arg(xml).arg("--out").arg(converted.path()))
            .expect(0, "");
        let file = converted.path().join(format!("{}.toml", self.scenario.job));
        self.differences(&site, &file.display().to_string())
    }

    fn differences(&self, site: &Site, config: &str) -> String {
        let Scenario { job, launches, .. } = &self.scenario;
        for (index, (launch, due)) in launches.iter().zip(&self.outcomes).enumerate() {
            prepare(site, launch);
            let arguments = format!("spring {config} {job} {}", launch.arguments);
            let mut command = site.xml_command(&arguments);
            // The broker still has the checkpoints of the site before this one.
            let is_new = launches[..index].iter().all(|it| it.arguments != launch.arguments);
            if is_new && self.scenario.queue {
                command.args(["--checkpoints", "discard"]);
            }
            let ended = Ended::of(&mut command);
            let outcome =
                Outcome::of(site, &self.scenario, ended.status, index + 1 == launches.len());
            let differences = outcome.differences(due);
            if !differences.is_empty() {
                return format!(
                    "launch {}, `{arguments}`:\n{}\n{differences}",
                    index + 1,
                    ended.said
                );
            }
        }
        String::new()
    }
}

fn prepare(site: &Site, launch: &Launch) {
    if let Some(line) = &launch.shell {
        site.shell(line);
    }
    if let Some(sql) = &launch.sql {
        site.sql(sql);
    }
}
