//! Validators and incrementers.

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{JobParameters, LaunchError, Launcher};
use chunkwise_jobfile::Purpose;

use crate::flows::job;
use crate::{Folder, assert_problems, assert_refused, given};

const PASSING: &str = "step = [{ name = 's', parent = 'pass' }]";

#[test]
fn validators_refuse_a_launch_together_and_with_their_lines() {
    let folder = Folder::with_job(job(&format!(
        r#"parameters.low = {{ type = "integer", validate = "params.low < params.top", message = "${{params.low}} is too high" }}
parameters.top = {{ type = "integer" }}
validators = [{{ validate = "params.low + params.top < 10" }}]
{PASSING}"#
    )));
    let file = folder.load();
    folder.complete(&["low=1", "top=2"]);
    file.check(&given(&["low=99"]), Purpose::Review).unwrap();
    let problems = file.check(&given(&["low=9", "top=2"]), Purpose::Run).unwrap_err();
    assert_problems(&problems, &[(6, "parameter `low`: 9 is too high"), (8, "< 10` is not true")]);

    let unchecked = JobParameters::new().with("low", 3).with("top", 2);
    let refusal = Launcher::new(MemoryRepository::new()).run(&file.job(), unchecked).unwrap_err();
    assert!(matches!(refusal, LaunchError::InvalidParameters(errors) if errors.len() == 1));
}

#[test]
fn a_validator_shows_no_part_of_a_secret() {
    let folder = Folder::with_job(job(&format!(
        "parameters.pin = {{ type = 'text', secret = true, validate = 'upper(params.pin)::integer > 0' }}\n{PASSING}"
    )));
    let problems = folder.load().parse_parameters(&given(&["pin=hunter2"])).unwrap_err();
    assert_problems(&problems, &[(6, "cannot be evaluated")]);
    assert!(!problems.to_string().to_lowercase().contains("hunter2"));
}

#[test]
fn validators_and_incrementers_are_checked() {
    assert_refused(&job(&format!(
        r#"parameters.a = {{ type = "text", message = "no" }} #! needs `validate`
parameters.b = {{ type = "text", validate = "b <> ''" }} #! write each as `params.NAME`
validators = {{ validate = "job.x = 1" }} #! sees only parameters
incrementer = {{ type = "next-date", parameter = "status" }} #! needs `status` to be an identifying date
repository = "sqlite:${{params.run.id}}" #! no parameter `run.id`
{PASSING}"#
    )));
    assert_refused(&job(&format!(
        "validators.validate = 'params.status' #! must be of type boolean\n{PASSING}"
    )));
    assert_refused(&job(&format!(
        "parameters.'run.id'.type = 'text' #! an identifying integer\n{PASSING}"
    )));
}

#[test]
fn the_next_date_moves_by_its_days() {
    let folder = Folder::with_job(job(&format!(
        "parameters.day.type = 'date'\nincrementer = {{ type = 'next-date', parameter = 'day', days = 7 }}\n{PASSING}"
    )));
    let launcher = Launcher::new(MemoryRepository::new());
    folder.launch_with(&launcher, &["day=2024-02-26"]);
    let next = launcher.next_parameters(&folder.load().job(), JobParameters::new()).unwrap();
    assert_eq!(next.value("day").unwrap().to_string(), "2024-03-04");
}

#[test]
fn the_run_id_needs_no_declaration_and_is_required_once_it_is_used() {
    let plain = Folder::with_job(job(PASSING));
    assert_eq!(plain.launch(&["run.id=4"]).parameters.identifying_names(), ["run.id"]);
    assert!(plain.launch(&[]).parameters.identifying_names().is_empty());

    let using = Folder::with_job(job(r#"
connections.shop = "sqlite:shop.db"
[[step]]
name = "copy"
reader = { type = "csv", path = "in.csv" }
processor.set.next = "params.run.id + 1"
writer = { type = "csv", path = "out-${params.run.id}.csv" }
listeners = { type = "sql", connection = "shop", sql = "CREATE TABLE t AS SELECT :params.run.id" }
"#))
    .and("in.csv", "id\n1\n");
    using.complete(&["run.id=7"]);
    assert_eq!(using.read("out-7.csv"), "id,next\n1,8\n");
    assert_eq!(using.query("shop.db", "SELECT * FROM t"), ["7"]);
    let problems = using.load().check(&[], Purpose::Run).unwrap_err();
    assert_problems(
        &problems,
        &[(0, "`run.id` is missing; give it as run.id=INTEGER, or run with `--next`")],
    );
}
