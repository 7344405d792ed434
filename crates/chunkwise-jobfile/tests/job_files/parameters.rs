//! From declarations and a command line to typed parameters.

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{JobParameters, LaunchError, Launcher};

use crate::{Folder, STEP, assert_problems, given, marked, unmarked};

/// The declarations start on line 3.
fn declaring(parameters: &str) -> String {
    format!("name = 'j'\n[parameters]\n{parameters}{STEP}")
}

fn text_of(folder: &Folder, arguments: &[&str]) -> String {
    folder.load().parse_parameters(&given(arguments)).unwrap().get("p").unwrap()
}

#[test]
fn defaults_keep_the_digits_that_were_written() {
    for (ty, default, expected) in [
        ("decimal", "0.10", "0.10"),
        ("decimal", "1_234_567_890_123_456_789.012_345", "1234567890123456789.012345"),
        ("decimal", "123456789012345678901234567890", "123456789012345678901234567890"),
        ("decimal", "-1.5e2", "-150"),
        ("integer", "0xff", "255"),
        ("integer", "'7'", "7"),
        ("float", "-inf", "-Infinity"),
        ("boolean", "true", "true"),
        ("date", "2025-01-31", "2025-01-31"),
        ("time", "23:59:30.25", "23:59:30.25"),
        ("timestamp", "2025-01-31T23:59:30", "2025-01-31 23:59:30"),
        ("timestamptz", "2025-01-31t23:59:30z", "2025-01-31 23:59:30+00"),
        ("text", "''", ""),
        ("text", "'$${env.X} $5'", "${env.X} $5"),
        ("text", "'in ${env.CARGO_PKG_NAME}'", "in chunkwise-jobfile"),
    ] {
        let folder =
            Folder::with_job(declaring(&format!("p = {{ type = '{ty}', default = {default} }}")));
        let parameters = folder.load().parse_parameters(&[]).unwrap();
        let value = parameters.value("p").unwrap();
        assert_eq!((value.ty().unwrap().name(), value.to_string().as_str()), (ty, expected));
    }
}

#[test]
fn faulty_declarations_are_refused_at_load() {
    let job = declaring(
        r#"a = "text" #! must be a table such as
        b = { default = 1 } #! needs `type`
        c = { type = "pth" } #! did you mean `path`?
        d = { type = "integer", default = 1.5 } #! must be of type integer
        e = { type = "date", default = "2025-02-30" } #! "2025-02-30" is not a date
        f = { type = "date", default = 2025-01-31T10:00:00 } #! is not a date
        g = { type = "path", default = "" } #! a path cannot be empty
        h = { type = "text", secret = true, identifying = true } #! cannot be identifying
        i = { type = "time", default = 10:00:00.1234567 } #! to the microsecond
        "j=k" = { type = "text" } #! cannot be a parameter's name"#,
    );
    assert_problems(&Folder::with_job(unmarked(&job)).try_load().unwrap_err(), &marked(&job));
}

#[test]
fn all_faults_of_a_command_line_are_listed_at_once() {
    let folder = Folder::with_job(declaring(
        "day = { type = 'date' }
        count = { type = 'integer' }
        input = { type = 'path' }
        region = { type = 'text', default = '${env.CHUNKWISE_NEVER_SET}' }",
    ));
    let arguments = given(&["dya=2025-01-31", "count=many", "input=", "count=2", "count=3"]);
    assert_problems(
        &folder.load().parse_parameters(&arguments).unwrap_err(),
        &[
            (0, "no parameter `dya`; did you mean `day`?"),
            (0, "`count` is given twice"),
            (3, "`day` is missing; give it as day=DATE"),
            (5, "a path cannot be empty"),
            (6, "`CHUNKWISE_NEVER_SET` is not set"),
        ],
    );
    let arguments = given(&["day=today", "count=1", "input=a", "region=north"]);
    assert_problems(
        &folder.load().parse_parameters(&arguments).unwrap_err(),
        &[(3, "is not a date")],
    );
}

#[test]
fn a_value_that_the_repository_cannot_store_is_a_problem() {
    let file = Folder::with_job(declaring("p = { type = 'text' }")).load();
    let problems =
        file.parse_parameters(&given(&[&format!("p={}", "x".repeat(2501))])).unwrap_err();
    assert_problems(&problems, &[(0, "at most 2500 characters")]);
}

#[test]
fn flags_decide_what_identifies() {
    let folder = Folder::with_job(declaring(
        "a = { type = 'integer', default = 1 }
        b = { type = 'integer', default = 1, identifying = false }
        c = { type = 'integer', default = 1, secret = true }",
    ));
    let file = folder.load();
    let parameters = file.parse_parameters(&[]).unwrap();
    assert_eq!(parameters.identifying_names(), ["a"]);
    assert_eq!(file.job().resolve(&JobParameters::new()).unwrap(), parameters);
}

#[test]
fn a_job_with_no_parameters_takes_none() {
    let job = Folder::with_job(format!("name = 'j'{STEP}")).load().job();
    let launch =
        Launcher::new(MemoryRepository::new()).run(&job, JobParameters::new().with("x", 1));
    assert!(matches!(launch, Err(LaunchError::InvalidParameters(_))));
}

#[test]
fn a_path_has_one_spelling() {
    let folder = Folder::with_job(declaring("p = { type = 'path', default = './x/../a.csv' }"));
    assert_eq!(text_of(&folder, &[]), folder.path("a.csv").to_str().unwrap());

    let here = std::env::current_dir().unwrap().join("a.csv");
    let here = here.to_str().unwrap();
    for spelling in ["a.csv", "./a.csv", "x/../a.csv", "x//./y/../../a.csv", here] {
        assert_eq!(text_of(&folder, &[&format!("p={spelling}")]), here);
    }
    assert_eq!(text_of(&folder, &["p=/../a.csv"]), "/a.csv");
}

#[cfg(unix)]
#[test]
fn a_link_is_resolved_only_before_two_dots() {
    let folder = Folder::with_job(declaring("p = { type = 'path' }"));
    std::fs::create_dir_all(folder.path("real/inner")).unwrap();
    std::os::unix::fs::symlink("real/inner", folder.path("link")).unwrap();
    let stored = |name| text_of(&folder, &[&format!("p={}", folder.path(name).display())]);

    assert_eq!(stored("link/a.csv"), folder.path("link/a.csv").to_str().unwrap());
    let beside = folder.path("real").canonicalize().unwrap().join("a.csv");
    assert_eq!(stored("link/../a.csv"), beside.to_str().unwrap());
}
