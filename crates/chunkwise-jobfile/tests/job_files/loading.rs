//! What is wrong with a file itself.

use std::time::{Duration, Instant};

use chunkwise_jobfile::JobFile;

use crate::{Folder, STEP, assert_problems, marked, unmarked};

#[track_caller]
fn refused(job: &str) {
    assert_problems(&Folder::with_job(unmarked(job)).try_load().unwrap_err(), &marked(job));
}

#[test]
fn a_problem_shows_its_file_line_and_hint() {
    let folder = Folder::with_job(format!("name = 'j'{STEP}commit-intervall = 5\n"));
    let expected = format!(
        "\
error: unknown key `commit-intervall` in a step
 --> {}:6:1
  |
6 | commit-intervall = 5
  | ^^^^^^^^^^^^^^^^
  |
  = help: did you mean `commit-interval`?",
        folder.path("job.toml").display()
    );
    let problems = folder.try_load().unwrap_err();
    assert_eq!(problems.to_string(), expected);
    assert_eq!(problems.iter().next().unwrap().file(), folder.path("job.toml"));
}

#[test]
fn a_misspelt_key_is_one_problem_at_any_depth() {
    refused(
        r#"nmae = "j" #! did you mean `name`?
        [parameters]
        day = { type = "date", identifing = false } #! did you mean `identifying`?
        [[step]]
        name = "a"
        colour = "red" #! the keys are `name`, `tasklet`, `reader`
        reader = { type = "csv", pth = "in.csv" } #! unknown key `pth` in the csv reader
        writer = { type = "cvs", path = "out.csv" } #! unknown writer type `cvs`; did you mean `csv`?
        [[step.processor]]
        filtre = "true" #! did you mean `filter`?
        "#,
    );
}

#[test]
fn missing_keys_are_named() {
    let empty = Folder::with_job("").try_load().unwrap_err();
    assert_problems(&empty, &[(0, "a job file needs `name`"), (0, "a job file needs `step`")]);
    refused(
        r#"name = "j"
        [[step]] #! a step needs `name` #! a step needs `reader` or `tasklet`
        [[step]] #! a step needs `writer`
        name = "b"
        reader = { path = "in.csv" } #! a reader needs `type`
        processor = [{}] #! a processor needs `filter` or `set`
        [[step]]
        name = "c"
        tasklet = { type = "sql" } #! needs `connection` #! needs `sql`
        "#,
    );
}

#[test]
fn values_of_the_wrong_kind_or_range_are_refused() {
    refused(
        r#"name = "" #! 1 to 100 printable characters
        description = 5 #! must be a string, not a whole number
        [[step]]
        name = "a"
        commit-interval = 0 #! must be a whole number of at least 1, not `0`
        max-chunk-bytes = 1.5 #! not a fraction
        [step.reader]
        type = "csv"
        path = "" #! but it is empty
        types = { id = "integr" } #! did you mean `integer`?
        names = [] #! `names` is empty
        delimiter = '\t' #! in double quotes
        max-columns = -1 #! not `-1`
        max-record-bytes = 99999999999999999999999 #! at least 1
        [step.writer]
        type = "csv"
        path = ["a"] #! not a list
        delimiter = "§" #! one ASCII character
        overwrite = "maybe" #! must be true or false
        "#,
    );
}

#[test]
fn steps_have_one_shape_and_a_name_of_their_own() {
    refused(
        r#"name = "j"
        connections = { db = "sqlite:a.db" }
        [[step]]
        name = "a"
        tasklet = { type = "sql", connection = "db", sql = "SELECT 1" }
        commit-interval = 5 #! a step with a `tasklet` has no `commit-interval`
        [[step]]
        name = "a" #! two steps are named `a`
        reader = { type = "csv", path = "in.csv" }
        processor = [
            { filter = "true", select = ["a"] }, #! one verb, not `filter` and `select`
            { filter = "true", message = "no" }, #! only `validate` has a `message`
            { set = {} }, #! `set` is empty
        ]
        [[step.writer]]
        type = "table"
        connection = "bd" #! did you mean `db`?
        table = "t"
        mode = "merge" #! must be `insert`
        [[step.writer]]
        type = "csv"
        path = "out.csv"
        "#,
    );
    refused("name = 'j'\n[step] #! each headed `[[step]]`\nname = 'a'");
    refused("name = 'j'\nstep = [] #! `step` is empty");
}

#[test]
fn variables_must_be_well_formed_declared_and_known_in_time() {
    refused(
        r#"name = "j-${params.day}" #! this name is fixed
        repository = "sqlite:${job.file}" #! use `${env.NAME}` or `${params.NAME}`
        [parameters]
        day = { type = "date" }
        other = { type = "text", default = "${params.day}" } #! use `${env.NAME}`
        [connections]
        db = "sqlite:${step.file}" #! `${step.NAME}` is not known yet
        [[step]]
        name = "a"
        commit-interval = "${param.day}" #! `${param.day}` is not a variable
        max-chunk-bytes = "${env.}" #! is not a variable
        reader = { type = "csv", path = "${params.dya}.csv" } #! did you mean `day`?
        writer = { type = "csv", path = "${params.day.csv" } #! is not closed
        "#,
    );
}

#[test]
fn code_binds_its_variables_and_never_pastes_them() {
    refused(
        r#"name = "j"
        parameters = { day = { type = "date" } }
        connections = { db = "sqlite:a.db" }
        [[step]]
        name = "a"
        reader = { type = "csv", path = "in.csv" }
        writer = { type = "csv", path = "out.csv" }
        processor = [
            { filter = "d = '${params.day}'" }, #! write `params.day`
            { filter = "params.dya IS NULL" }, #! did you mean `day`?
            { set = { "${params.day}" = "1" } }, #! this name is fixed
        ]
        [[step]]
        name = "b"
        [step.tasklet]
        type = "sql"
        connection = "db"
        sql = [
            "DELETE FROM t WHERE d = '${params.day}'", #! write `:params.day`
            "DELETE FROM t WHERE d = '${env.DAY}'", #! default = "${env.DAY}"
            "DELETE FROM t WHERE d = :params.dya", #! did you mean `day`?
            "DELETE FROM t WHERE d = :day", #! write `:params.NAME`
            "COMMIT", #! COMMIT
        ]
        "#,
    );
}

#[test]
fn a_file_that_is_refused_anyway_lists_its_type_errors_too() {
    refused(
        r#"name = "j"
        [[step]]
        name = "a"
        reader = { type = "csv", path = "in.csv", types = { n = "integer" } }
        writer = { type = "csv", path = "out.csv", overwirte = true } #! did you mean `overwrite`?
        processor = { filter = "n + 1" } #! integer
        [[step]]
        name = "b"
        reader = { type = "csv", path = "in.csv", tpyes = { n = "integer" } } #! did you mean `types`?
        writer = { type = "csv", path = "out.csv" }
        processor = { filter = "n + 1 > 2" }
        "#,
    );
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved = |job: String| Folder::with_job(format!("\u{feff}{}", job.replace('\n', "\r\n")));
    let file = saved(format!("name = 'j'\ndescription = '''a\nb'''{STEP}")).load();
    assert_eq!((file.name(), file.description()), ("j", Some("a\nb")));

    let problems = saved(format!("name = 'j'{STEP}colour = 'é'\n")).try_load().unwrap_err();
    assert_problems(&problems, &[(6, "unknown key `colour`")]);
    assert!(problems.to_string().contains("6 | colour = 'é'\n"), "{problems}");
}

#[test]
fn what_is_no_job_file_is_a_clear_error() {
    let brackets = format!("a = {}", "[".repeat(100_000));
    let dots = format!("{}a = 1", "a.".repeat(100_000));
    for (contents, line, part) in [
        (&b"name = 'j'\ndescription = '\xe9'"[..], 2, "not UTF-8"),
        (b"\xff\xfen\0a\0", 1, "not UTF-8"),
        (b"name = 'j'\nname = 'k'", 2, "duplicate key"),
        (b"id,price\n1,2\n", 1, "not valid TOML"),
        (b"name = ", 1, "not valid TOML"),
        (brackets.as_bytes(), 1, "nested too deeply"),
        (dots.as_bytes(), 1, "nested too deeply"),
        (&vec![b'#'; (8 << 20) + 1], 0, "larger than 8388608 bytes"),
    ] {
        let problems = Folder::with_job(contents).try_load().unwrap_err();
        assert_problems(&problems, &[(line, part)]);
        assert!(problems.to_string().contains("job.toml"), "{problems}");
    }
    let folder = Folder::with_job(format!("name = 'j'{STEP}"));
    let limited = folder.try_load_at_most(10).unwrap_err();
    assert_problems(&limited, &[(0, "larger than 10 bytes")]);
    for name in ["missing.toml", ""] {
        assert_problems(&JobFile::load(&folder.path(name)).unwrap_err(), &[(0, "cannot read")]);
    }
}

#[test]
fn brackets_and_dotted_keys_together_do_not_overflow_the_stack() {
    let key = ["a"; 78].join(".");
    let nested = format!("{}1{}", format!("{{ {key} = ").repeat(78), " }".repeat(78));
    let folder = Folder::with_job(format!("name = 'j'\nx = {nested}{STEP}"));
    assert_problems(&folder.try_load().unwrap_err(), &[(2, "nested too deeply")]);
}

#[test]
fn every_truncation_of_a_job_file_is_loaded_or_explained() {
    let job =
        format!("name = 'jö'\n[parameters]\nä = {{ type = 'text', default = '$${{€' }}{STEP}");
    for length in 0..=job.len() {
        match Folder::with_job(&job.as_bytes()[..length]).try_load() {
            Ok(file) => assert_eq!(file.name(), "jö"),
            Err(problems) => assert!(problems.to_string().starts_with("error: "), "{length}"),
        }
    }
}

/// Quadratic work would take minutes here, so the bound leaves room for a busy machine.
#[test]
fn many_problems_are_reported_in_linear_time() {
    let keys: Vec<_> = (0..20_000).map(|n| format!("key{n} = 1")).collect();
    let on_many_lines = format!("name = 'j'{STEP}{}", keys.join("\n"));
    let on_one_line =
        format!("name = 'j'{STEP}processor = {{ filter = 'true', {} }}", keys.join(", "));
    let started = Instant::now();
    for job in [on_many_lines, on_one_line] {
        let shown = Folder::with_job(job).try_load().unwrap_err().to_string();
        assert_eq!(shown.matches("error: unknown key").count(), keys.len());
    }
    assert!(started.elapsed() < Duration::from_secs(60), "{:?}", started.elapsed());
}
