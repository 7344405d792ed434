//! Templates, parent files and `merge`.

use chunkwise_jobfile::{JobFile, Purpose};

use crate::{Folder, STEP, assert_problems, assert_refused};

const TEMPLATES: &str = r#"name = "j"
    [template.copy]
    parent = "read"
    processor = { set = { by = "'parent'" } }
    writer = { type = "csv", path = "out.csv", delimiter = ";" }
    skip = { limit = 1, include = ["data.conversion"] }
    [template.read]
    reader = { type = "csv", path = "in.csv", types = { n = "integer", type = "integer" } }
    [[step]]
    name = "s"
    parent = "copy"
"#;

#[test]
fn tables_merge_and_lists_replace_unless_they_are_named() {
    for (own, output) in [
        ("", "n;type;by\n1;7;parent\n2;8;parent\n"),
        ("writer = { delimiter = '|' }\nprocessor = []", "n|type\n1|7\n2|8\n"),
        ("processor = { filter = 'n = 2' }", "n;type\n2;8\n"),
        ("merge = ['processor']\nprocessor = { select = ['by'] }", "by\nparent\nparent\n"),
        ("reader.types.type = 'text'", "n;type;by\n1;07;parent\n2;08;parent\n"),
        (
            "merge = ['skip.include']
            skip = { limit = 2, include = ['data.validation'] }
            processor = { validate = 'n = 1' }",
            "n;type\n1;7\n",
        ),
    ] {
        let folder = Folder::with_job(format!("{TEMPLATES}{own}"));
        let folder = folder.and("in.csv", "n,type\n1,07\nx,0\n2,08\n");
        folder.complete(&[]);
        assert_eq!(folder.read("out.csv"), output, "{own}");
    }
}

#[test]
fn a_table_of_another_type_replaces_its_parents() {
    let own = "writer = { type = 'table', connection = 'db', table = 't', create = true }";
    let job = format!("connections.db = 'sqlite:a.db'\n{TEMPLATES}{own}");
    let folder = Folder::with_job(job).and("in.csv", "n,type\n1,2\n");
    folder.complete(&[]);
    assert_eq!(folder.query("a.db", "SELECT * FROM t"), ["1|2|parent"]);
}

#[test]
fn faulty_inheritance_is_reported_once_where_it_is_written() {
    assert_refused(
        r#"name = "j"
        [template]
        hen = { parent = "egg" } #! `hen` inherits from itself
        egg = { parent = "hen" }
        named = { name = "x" } #! in its header
        shared = { tasklet = { timeout = "1s", evn = {} } } #! did you mean `env`?
        unused = { comit-interval = 5, reader = { path = "${params.of-another-job}" } } #! `commit-interval`?
        typeless = { writer = { tabel = "t" } } #! did you mean `table`?
        mistyped = { tasklet = { type = "comand" } } #! did you mean `command`?
        sound = { tasklet = { type = "command", argv = ["true"] } }
        [[step]]
        name = "a"
        parent = "shared"
        tasklet = { type = "command", argv = ["true"] }
        [[step]]
        name = "b"
        parent = "suond" #! did you mean `sound`?
        [[step]]
        name = "c"
        parent = "sound"
        merge = ["tasklet", "listners", "tasklet.argv"] #! `tasklet` is not a list #! has that key
        [[step]]
        name = "d"
        parent = "egg"
        [[step]]
        name = "e"
        merge = ["listeners"] #! no `parent`
        tasklet = { type = "command", argv = ["true"] }"#,
    );
}

const BASE: &str = r#"abstract = true
    description = "Not inherited"
    parameters = { word = { type = "text", default = "base" }, n = { type = "decimal", default = 0.10 } }
    listeners = { type = "command", on = "before-job", argv = ["touch", "from-base"] }
    [template.copy]
    reader = { type = "csv", path = "in.csv" }
    writer = { type = "csv", path = "${params.word}-${params.n}.csv" }
"#;

#[test]
fn a_job_inherits_from_files_whose_paths_stay_their_own() {
    let job = r#"name = "j"
        parent = "lib/middle.toml"
        merge = ["listeners"]
        parameters.word.default = "own"
        listeners = { type = "command", argv = ["touch", "from-job"] }
        step = [{ name = "s", parent = "copy", reader.path = "in.csv" }]"#;
    let folder = Folder::with_job(job)
        .and("lib/middle.toml", format!("name = 'middle'\nparent = 'base.toml'{STEP}"))
        .and("lib/base.toml", BASE)
        .and("in.csv", "a\n1\n");
    let file = folder.load();
    assert_eq!((file.description(), file.check(&[], Purpose::Run).unwrap().len()), (None, 1));
    folder.complete(&[]);
    assert_eq!(folder.read("lib/own-0.10.csv"), "a\n1\n");
    assert!(folder.path("lib/from-base").exists() && folder.path("from-job").exists());
}

#[test]
fn a_problem_with_a_parent_names_its_file_and_line() {
    for (base, file, line, part) in [
        ("\n\ncolour = 1", "base.toml", 3, "unknown key `colour`"),
        ("\nname = ", "base.toml", 2, "not valid TOML"),
        ("parent = 'job.toml'", "base.toml", 1, "form a cycle"),
        ("parent = 'gone.toml'", "base.toml", 1, "gone.toml is missing"),
        ("abstract = true\n[[step]]", "base.toml", 2, "has no steps"),
    ] {
        let folder = Folder::with_job(format!("name = 'j'\nparent = 'base.toml'{STEP}"));
        let problems = folder.and("base.toml", base).try_load().unwrap_err();
        assert_problems(&problems, &[(line, part)]);
        assert!(problems.iter().all(|problem| problem.file().ends_with(file)), "{problems}");
    }
    assert_problems(&Folder::with_job(BASE).try_load().unwrap_err(), &[(1, "cannot run")]);
}

#[test]
fn what_templates_add_is_bounded() {
    let heirs = (1..20_000).rev().map(|n| format!("t{n} = {{ parent = 't{}' }}\n", n - 1));
    let job = |size| {
        let first = format!("t0.tasklet.argv = ['{}']", "x".repeat(size));
        format!("name = 'j'{STEP}[template]\n{}{first}", heirs.clone().collect::<String>())
    };
    Folder::with_job(job(1)).load();
    let problems = JobFile::load(&Folder::with_job(job(1000)).path("job.toml")).unwrap_err();
    assert_eq!(problems.iter().len(), 1);
    assert!(problems.to_string().contains("add more than 8388608 bytes"), "{problems}");
}
