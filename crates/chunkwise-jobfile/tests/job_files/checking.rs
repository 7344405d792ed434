//! What a check finds with the parameters, the environment and the inputs at hand.

use chunkwise_jobfile::Guarantee;
use chunkwise_jobfile::Purpose::{Review, Run};

use crate::{Folder, STEP, assert_problems, given, marked, unmarked};

/// The reader stands on line 5 and the processors on line 6.
fn step(name: &str, reader: &str, processors: &str) -> String {
    format!(
        "\n[[step]]\nname = '{name}'\nwriter = {{ type = 'csv', path = '{name}.out' }}
        reader = {{ type = 'csv', path = '{name}.csv', {reader} }}
        processor = [{processors}]"
    )
}

fn job(steps: &[String]) -> Folder {
    Folder::with_job(format!("name = 'j'{}", steps.concat()))
}

const OPEN_ENDS: &str = r#"name = "j"
repository = "${env.CHUNKWISE_NEVER_SET_REPOSITORY}"
[parameters]
input = { type = "path" } #! `input` is missing
[connections]
db = "${env.CHUNKWISE_NEVER_SET}" #! `CHUNKWISE_NEVER_SET` is not set
unused = "${env.CHUNKWISE_NEVER_SET_EITHER}"
[[step]]
name = "load"
reader = { type = "csv", path = "${params.input}" }
writer = { type = "table", connection = "db", table = "${job.table}" }
[[step]]
name = "sum"
tasklet = { type = "sql", connection = "db", sql = "SELECT :job.total, :step.n" }
"#;

#[test]
fn a_review_notes_what_is_not_given() {
    let reports = Folder::with_job(unmarked(OPEN_ENDS)).load().check(&[], Review).unwrap();
    let notes: Vec<_> = reports[0].notes.iter().map(|note| note.split(", so").next()).collect();
    assert_eq!(
        notes,
        [
            "environment variable `CHUNKWISE_NEVER_SET` is not set",
            "`${job.table}` is known only when the step starts",
            "parameter `input` is not given",
        ]
        .map(Some)
    );
    for (report, name) in reports.iter().zip(["load", "sum"]) {
        assert_eq!((report.name.as_str(), report.guarantee), (name, Guarantee::ExactlyOnce));
        assert!(report.reason.contains("connection `db`"), "{report:?}");
    }
}

#[test]
fn a_run_needs_what_its_steps_use_and_no_more() {
    let file = Folder::with_job(unmarked(OPEN_ENDS)).load();
    assert_problems(&file.check(&[], Run).unwrap_err(), &marked(OPEN_ENDS));
    let parameters = file.parse_parameters(&given(&["input=a"])).unwrap();
    let Err(problems) = file.repository(&parameters) else { panic!("the variable is not set") };
    assert_problems(&problems, &[(2, "`CHUNKWISE_NEVER_SET_REPOSITORY` is not set")]);
}

#[test]
fn parameters_late_values_urls_and_types_are_listed_together() {
    let job = r#"name = "j"
        [parameters]
        day = { type = "date" } #! is not a date
        chunk = { type = "integer" }
        word = { type = "text" }
        [connections]
        db = "${params.word}" #! connection `db`
        [[step]]
        name = "a"
        commit-interval = "${params.chunk}" #! at least 1, not `0`
        reader = { type = "csv", path = "in.csv", delimiter = "${params.word}" } #! one ASCII character
        writer = { type = "table", connection = "db", table = "t", create = "${params.word}" } #! true or false
        processor = { filter = "params.day" } #! date
        [[step]]
        name = "b"
        tasklet = { type = "sql", connection = "${params.word}", sql = "SELECT 1" } #! there is no connection
        "#;
    let file = Folder::with_job(unmarked(job)).load();
    for purpose in [Review, Run] {
        let problems = file.check(&given(&["day=x", "chunk=0", "word=oops"]), purpose).unwrap_err();
        assert_problems(&problems, &marked(job));
    }
}

#[test]
fn each_faulty_expression_is_reported_once_on_its_own_line() {
    let job = format!(
        r#"name = "j"{STEP}
        [[step.processor]]
        [step.processor.set]
        fine = "lower(name)"
        double = "name * 2" #! text
        half = "name / 2" #! text
        [[step.processor]]
        filter = "double > 2"
        [[step.processor]]
        validate = "name" #! text
        "#
    );
    let problems = Folder::with_job(unmarked(&job)).load().check(&[], Review).unwrap_err();
    assert_problems(&problems, &marked(&job));
}

#[test]
fn without_a_header_the_columns_are_those_that_the_file_mentions() {
    let sound =
        "{ rename = { a = 'b' } }, { set = { c = 'n + 1' } }, { filter = 'b = d AND c > 1' }";
    let reports = job(&[step("a", "types = { n = 'integer' }", sound)]).load().check(&[], Review);
    assert!(reports.unwrap()[0].notes[0].contains("a.csv does not exist"));

    for (reader, processors, line, part) in [
        ("", "{ select = ['a'] }, { filter = 'gone IS NULL' }", 6, "gone"),
        ("", "{ rename = { old = 'new' } }, { select = ['old'] }", 6, "old"),
        ("names = ['price']", "{ filter = 'prize IS NULL' }", 6, "prize"),
        ("names = ['a', 'a']", "", 5, "two columns are named `a`"),
        ("names = ['price'], types = { prize = 'decimal' }", "", 5, "did you mean `price`?"),
    ] {
        let problems = job(&[step("a", reader, processors)]).load().check(&[], Run).unwrap_err();
        assert_problems(&problems, &[(line, part)]);
    }
}

#[test]
fn a_header_that_does_not_fit_is_a_problem_only_for_the_first_step() {
    let uses_prize = |name| step(name, "", "{ filter = 'prize IS NULL' }");
    let folder =
        job(&[uses_prize("a"), uses_prize("b")]).and("a.csv", "price\n").and("b.csv", "price\n");
    for purpose in [Review, Run] {
        assert_problems(&folder.load().check(&[], purpose).unwrap_err(), &[(6, "prize")]);
    }

    let folder = folder.and("a.csv", "prize\n");
    let reports = folder.load().check(&[], Review).unwrap();
    assert!(reports[0].notes.is_empty(), "{reports:?}");
    assert!(reports[1].notes[0].contains("job.toml:11"), "{reports:?}");
    assert!(folder.load().check(&[], Run).unwrap()[1].notes.is_empty());
}

#[test]
fn a_header_that_the_reader_refuses_is_left_to_the_run() {
    let folder = job(&[step("a", "types = { prize = 'decimal' }", "")]).and("a.csv", "price\n1\n");
    assert_problems(&folder.load().check(&[], Review).unwrap_err(), &[(5, "prize")]);
    assert!(folder.launch(&[]).failures().any(|failure| failure.message().contains("prize")));
}

/// Opening a pipe that has no writer would hang.
#[cfg(unix)]
#[test]
fn a_pipe_is_never_opened() {
    let folder = job(&[step("a", "", "")]);
    let made = std::process::Command::new("mkfifo").arg(folder.path("a.csv")).status();
    assert!(made.unwrap().success());
    for purpose in [Review, Run] {
        let reports = folder.load().check(&[], purpose).unwrap();
        assert!(reports[0].notes[0].contains("is not a regular file"), "{reports:?}");
    }
}
