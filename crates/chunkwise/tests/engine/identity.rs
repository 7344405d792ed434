use chunkwise::spring::job_key;
use chunkwise::{Job, JobParameters, LaunchError, ParameterSpec, Repeat, Step, Type};

use crate::support::launcher;

fn job(parameters: impl IntoIterator<Item = ParameterSpec>) -> Job {
    let step = Step::from_fn("nothing", |_| Ok(Repeat::Finished));
    Job::builder("test").parameters(parameters).step(step).build().unwrap()
}

#[test]
fn job_keys_are_those_of_spring_batch_6() {
    let none = JobParameters::new;
    for (parameters, key) in [
        (
            none().with_non_identifying("a", 1).with_secret("b", 2),
            "d41d8cd98f00b204e9800998ecf8427e",
        ),
        (none().with("run.id", 1), "c10c24e08259063ee40f28b6aa617f12"),
        (
            none().with("input", "data/a.csv").with("Day", "2024-01-31"),
            "6b5741cc53de12b5766150331f94a1be",
        ),
        (none().with("name", "é").with("rate", 1e7), "f65161e582ccf23043064fa248da237e"),
    ] {
        assert_eq!(job_key(&parameters), key);
    }
}

#[test]
fn an_instance_completes_once_and_a_new_default_orphans_none() {
    let launcher = launcher();
    let day = || ParameterSpec::new("day", Type::Date);
    let chunk = || ParameterSpec::new("chunk", Type::Integer).default(10).non_identifying();
    let monday = || JobParameters::new().with("day", "2024-01-01");
    let is_new = |job: &Job, parameters| match launcher.run(job, parameters) {
        Err(LaunchError::AlreadyComplete(_)) => false,
        other => other.is_ok(),
    };
    let old = job([day(), chunk()]);
    assert!(is_new(&old, monday()));
    assert!(!is_new(&old, monday().with("chunk", 5)));
    assert!(is_new(&old, JobParameters::new().with("day", "2024-01-02")));

    let new = job([day(), chunk(), ParameterSpec::new("region", Type::Text).default("eu")]);
    assert!(!is_new(&new, monday()));
    assert!(!is_new(&new, monday().with("region", "eu")));
    assert!(is_new(&new, monday().with("region", "us")));
}

#[test]
fn every_problem_with_the_parameters_is_listed() {
    let job = job([
        ParameterSpec::new("day", Type::Date),
        ParameterSpec::new("pin", Type::Integer).secret(),
    ]);
    let refusal =
        launcher().run(&job, JobParameters::new().with("pin", "hunter2").with("night", 1));
    let Err(LaunchError::InvalidParameters(problems)) = refusal else { panic!("{refusal:?}") };
    assert_eq!(problems.len(), 3);
    assert!(!format!("{problems:?}").contains("hunter2"));
}
