//! A program's own components in a job file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chunkwise_core::listener::{after_job, after_step};
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    ChunkContext, Decimal, Error, ExitStatus, JobExecution, Launcher, Repeat, adapter,
};
use chunkwise_files::CsvReader;
use chunkwise_jobfile::{Components, Guarantee, JobFile, LoadOptions, Problems, Purpose};
use chunkwise_row::Row;
use serde::Deserialize;

use crate::flows::{failure, job, way};
use crate::{Folder, assert_problems, given, marked, unmarked};

#[derive(Deserialize)]
struct Input {
    file: PathBuf,
}

#[derive(Deserialize)]
struct Word {
    word: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(dead_code, reason = "the test reads them through `Debug`")]
struct Everything {
    max_count: u8,
    #[serde(default)]
    rates: Vec<Decimal>,
    day: Option<jiff::civil::Date>,
    modes: Option<(Mode, Mode)>,
    flags: Option<BTreeMap<String, bool>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(dead_code, reason = "the test reads them through `Debug`")]
enum Mode {
    Quick,
    Slow { factor: f64 },
}

fn components() -> Result<Components, Error> {
    Components::new()
        .reader("semicolons", |input: Input, _| Ok(CsvReader::open(input.file).delimiter(b';')))?
        .processor("refuse", |refused: Word, _| {
            Ok(adapter::processor(move |row: &Row, _| match row.0[0].to_string() == refused.word {
                true => Err(Error::new("data.refused", "not this one")),
                false => Ok(Some(row.clone())),
            }))
        })?
        .processor("double", |(), _| {
            Ok(adapter::processor(|row: &Row, _| Ok(Some(Row([&row.0[..], &row.0[..]].concat())))))
        })?
        .writer("archive", |(), setup| Ok(setup.database()?.table(setup.step_name()).create(true)))?
        .tasklet("show", |settings: Everything, _| {
            Ok(move |cx: &mut ChunkContext<'_>| {
                cx.job_context_mut().put("shown", format!("{settings:?}"));
                Ok(Repeat::Finished)
            })
        })?
        .step_listener("label", |label: Word, _| {
            Ok(after_step(move |_, _| Ok(Some(ExitStatus::new(&label.word)))))
        })?
        .job_listener("label", |label: Word, _| {
            Ok(after_job(move |_, _| Ok(Some(ExitStatus::new(&label.word)))))
        })?
        .decider("written", |prefix: Word, _, last| {
            Ok(format!("{} {}", prefix.word, last.map_or(0, |step| step.totals().written)))
        })
}

fn load(folder: &Folder) -> Result<JobFile, Problems> {
    JobFile::load_with(
        &folder.path("job.toml"),
        &LoadOptions::default().components(components().unwrap()),
    )
}

#[track_caller]
fn launch(folder: &Folder, launcher: &Launcher, arguments: &[&str]) -> JobExecution {
    let (file, given) = (load(folder).unwrap(), given(arguments));
    file.check(&given, Purpose::Run).unwrap();
    launcher.run(&file.job(), file.parse_parameters(&given).unwrap()).unwrap()
}

#[test]
fn each_role_is_built_anew_for_a_restart_that_lands_each_row_once() {
    let folder = Folder::with_job(job(r#"
connections.shop = "sqlite:shop.db"
listeners = { type = "label", word = "TRIED ${params.status}" }
template.own.reader.file = "in.txt"
[[step]]
name = "kept"
parent = "own"
commit-interval = 1
reader.type = "semicolons"
processor = [{ filter = "id <> '2'" }, { type = "refuse", word = "${params.status}" }, { set.name = "upper(name)" }]
writer = { type = "archive", connection = "shop" }
listeners = { type = "label", word = "LOADED" }
on = { FAILED.then = "fail", LOADED.next = "count" }
[[step]]
name = "count"
decider = { type = "written", word = "ROWS" }
on."ROWS 3".then = "end"
"#))
    .and("in.txt", "id;name\n1;a\n2;b\n3;c\n4;d\n");
    let report = load(&folder).unwrap().check(&[], Purpose::Review).unwrap().remove(0);
    assert_eq!(report.guarantee, Guarantee::ExactlyOnce);

    let launcher = Launcher::new(MemoryRepository::new());
    let failed = launch(&folder, &launcher, &["status=3"]);
    assert_eq!(failed.steps[0].exit.code, "FAILED");
    assert_eq!(way(failed), "FAILED/TRIED 3: kept");
    assert_eq!(folder.query("shop.db", "SELECT * FROM kept"), ["1|A"]);
    assert_eq!(way(launch(&folder, &launcher, &["status=9"])), "COMPLETED/TRIED 9: kept");
    assert_eq!(folder.query("shop.db", "SELECT * FROM kept"), ["1|A", "3|C", "4|D"]);
}

#[test]
fn settings_of_any_type_are_exact_and_may_be_late_also_in_a_child() {
    let child = job(r#"
[[step]]
name = "first"
parent = "pass"
listeners = { type = "promote", set = { loud = "true" } }
[[step]]
name = "show"
[step.tasklet]
type = "show"
max-count = "${params.status}"
rates = [0.10, "${params.status}.5"]
day = 2025-01-31
modes = ["quick", { slow.factor = 1.5 }]
flags = { loud = "${job.loud}" }
"#);
    let folder = Folder::with_job(&child);
    let execution = launch(&folder, &Launcher::new(MemoryRepository::new()), &["status=7"]);
    let shown = execution.context.value("shown").unwrap().to_string();
    let rates = [Decimal::new(10, 2), Decimal::new(75, 1)];
    assert_eq!(
        shown,
        format!(
            "Everything {{ max_count: 7, rates: {rates:?}, day: Some(2025-01-31), \
             modes: Some((Quick, Slow {{ factor: 1.5 }})), flags: Some({{\"loud\": true}}) }}"
        )
    );

    let outer = Folder::with_job("name = 'outer'\nstep = [{ name = 's', job.file = 'c.toml' }]")
        .and("c.toml", child);
    let report = load(&outer).unwrap().check(&[], Purpose::Review).unwrap().remove(0);
    assert!(
        report.notes.iter().any(|note| note.contains("`${job.loud}` is known only")),
        "{report:?}"
    );
}

#[test]
fn every_faulty_setting_is_listed_with_its_line() {
    let text = job(r#"
template.unused.tasklet = { type = "show", dey = 1 } #! did you mean `day`?
[[step]]
name = "a"
[step.tasklet]
type = "show"
rates = [1, "${params.nope}"] #! no parameter `nope`
[[step]]
name = "b"
[step.tasklet]
type = "show"
flags = { loud = "${job.loud}" }
max-count = 300 #! `max-count`: invalid value: integer `300`
modes = ["quick", { slow = { facter = 2 } }] #! unknown key `facter` in `slow`; did you mean `factor`?
day = "soon" #! `day`: 
[[step]]
name = "c"
reader = { type = "semicolons" } #! the semicolons reader needs `file`
processor = { type = "double", times = 2 } #! unknown key `times` in the double processor; it has no settings
writer = { type = "archiv" } #! did you mean `archive`?
listeners = { type = "label", wort = "x" } #! did you mean `word`?
[[step]]
name = "d"
decider = { type = "written", word = "x", connection = "shop" } #! no connection `shop`
on."*".then = "end"
"#);
    assert_problems(&load(&Folder::with_job(unmarked(&text))).unwrap_err(), &marked(&text));
}

#[test]
fn a_secret_that_does_not_fit_is_not_shown() {
    let folder = Folder::with_job(job(r#"
parameters.key = { type = "text", secret = true }
[[step]]
name = "a"
tasklet = { type = "show", max-count = "${params.key}" }
"#));
    let problems =
        load(&folder).unwrap().check(&given(&["key=hunter2"]), Purpose::Run).unwrap_err();
    assert_problems(&problems, &[(10, "`max-count` cannot take the value that it is given")]);
}

#[test]
fn a_component_that_breaks_its_terms_fails_its_step() {
    for (parts, cause) in [
        ("writer.type = 'archive'", "job.toml:9: the archive writer needs `connection`"),
        (
            "writer = { type = 'csv', path = 'o' }\nprocessor.type = 'double'",
            "made 2 values for 1 columns",
        ),
    ] {
        let step =
            format!("[[step]]\nname = 'a'\nreader = {{ type = 'csv', path = 'in.csv' }}\n{parts}");
        let folder = Folder::with_job(job(&step)).and("in.csv", "id\n1\n");
        let failure = failure(&launch(&folder, &Launcher::new(MemoryRepository::new()), &[]));
        assert!(failure.contains(cause), "{failure}");
    }
}

#[test]
fn a_name_is_registered_once_and_is_no_built_in_one() {
    for (name, why) in [("show", "already registered"), ("sql", "built in"), ("", "a name has")] {
        let idle = |_: &mut ChunkContext<'_>| Ok(Repeat::Finished);
        let refusal = components().unwrap().tasklet(name, move |(), _| Ok(idle)).err().unwrap();
        assert!(refusal.message().contains(why), "{refusal}");
    }
    crate::assert_refused(&job(r#"
[[step]]
name = "d"
decider = { type = "written", word = "x" } #! this program has registered no decider
on."*".then = "end"
"#));
}
