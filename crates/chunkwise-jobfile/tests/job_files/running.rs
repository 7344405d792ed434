//! A job file and an input give an output.

use chunkwise_core::{BatchStatus, JobParameters};

use crate::{Folder, STEP, given};

#[test]
fn processors_run_in_order_and_set_keeps_the_order_written() {
    let folder = Folder::with_job(
        r#"name = "j"
        parameters = { rate = { type = "decimal", default = 0.10 } }
        [[step]]
        name = "a"
        reader = { type = "csv", path = "in.csv", types = { net = "decimal" } }
        writer = [{ type = "csv", path = "out.csv" }]
        processor = [
            { filter = "net > 0" },
            { validate = "id IS NOT NULL" },
            { select = ["net", "id"] },
            { set = { z = "net * params.rate", net = "net + 1", a = "'$${' || id || '}'" } },
            { rename = { id = "key" } },
        ]"#,
    )
    .and("in.csv", "id,net,note\nx,0.30,n\ny,0,n\nz,2,n\n");
    folder.complete(&[]);
    assert_eq!(folder.read("out.csv"), "net,key,z,a\n1.30,x,0.0300,${x}\n3,z,0.20,${z}\n");
}

#[test]
fn every_kind_of_setting_can_be_late() {
    let folder = Folder::with_job(
        r#"name = "j"
        [parameters]
        chunk = { type = "integer" }
        force = { type = "boolean" }
        column = { type = "text" }
        kind = { type = "text" }
        separator = { type = "text" }
        [[step]]
        name = "a"
        commit-interval = "${params.chunk}"
        processor = { select = ["${params.column}", "n"] }
        [step.reader]
        type = "csv"
        path = "${env.CARGO_PKG_NAME}.csv"
        names = ["n", "${params.column}"]
        types = { n = "${params.kind}" }
        delimiter = "${params.separator}"
        [step.writer]
        type = "csv"
        path = "$${out}.csv"
        delimiter = "\t"
        overwrite = "${params.force}""#,
    )
    .and("chunkwise-jobfile.csv", "01;a\n02;b\n03;c\n")
    .and("${out}.csv", "old");
    let arguments =
        ["chunk=2", "force=yes", "column=${params.kind}", "kind=integer", "separator=;"];
    let execution = folder.launch(&arguments);
    assert_eq!(folder.read("${out}.csv"), "${params.kind}\tn\na\t1\nb\t2\nc\t3\n");
    assert_eq!(execution.steps[0].counters.commits, 2);
    assert_eq!(execution.details.source.as_deref(), folder.path("job.toml").to_str());
}

#[test]
fn limits_reach_their_components() {
    let run = |step: &str, reader: &str| {
        let job = format!(
            "name = 'j'\n[[step]]\nname = 'a'\n{step}
            reader = {{ type = 'csv', path = 'in.csv', {reader} }}
            writer = {{ type = 'csv', path = 'out.csv' }}"
        );
        Folder::with_job(job).and("in.csv", "a,b\n1,2\n3,4\n5,a longer cell\n").launch(&[])
    };
    assert_eq!(run("", "").steps[0].counters.commits, 1);
    assert_eq!(run("max-chunk-bytes = 1", "").steps[0].counters.commits, 3);
    assert_eq!(run("", "max-record-bytes = 8").status, BatchStatus::Failed);
    assert_eq!(run("", "max-columns = 1").status, BatchStatus::Failed);
}

#[test]
fn a_failed_validation_gives_its_message() {
    let job =
        format!("name = 'j'{STEP}processor = {{ validate = \"a = 'x'\", message = 'not x' }}");
    let execution = Folder::with_job(job).and("in.csv", "a\nx\ny\n").launch(&[]);
    let failure = execution.failures().next().unwrap();
    assert!(failure.is("data.validation") && failure.message().contains("not x"), "{failure}");
}

#[test]
fn a_late_error_names_its_line() {
    let folder = Folder::with_job(format!("name = 'j'{STEP}commit-interval = '${{job.size}}'"));
    let execution = folder.and("in.csv", "a\n").launch(&[]);
    let failure = execution.failures().next().unwrap();
    assert!(failure.to_string().ends_with("job.toml:6: `${job.size}` has no value"), "{failure}");
}

#[test]
fn a_table_and_a_tasklet_share_the_database_beside_the_job_file() {
    let folder = Folder::with_job(
        r#"name = "j"
        parameters = { name = { type = "text" }, db = { type = "text", default = "shop" } }
        connections = { shop = "sqlite:${params.db}.db" }
        [[step]]
        name = "load"
        reader = { type = "csv", path = "in.csv", types = { n = "integer" } }
        writer = { type = "table", connection = "shop", table = "t", mode = "insert", create = true }
        [[step]]
        name = "mend"
        [step.tasklet]
        type = "sql"
        connection = "${params.db}"
        sql = ["DELETE FROM t WHERE n = 1; UPDATE t SET n = n * 10", "INSERT INTO t VALUES (:params.name, 0)"]
        "#,
    )
    .and("in.csv", "name,n\na,1\nb,2\n");
    folder.complete(&["name=it's"]);
    assert_eq!(folder.query("shop.db", "SELECT * FROM t ORDER BY n"), ["it's|0", "b|20"]);
    assert_eq!(folder.query("shop.db", "SELECT count(*) FROM chunkwise_checkpoint"), ["2"]);
}

#[test]
fn only_a_url_that_comes_whole_from_outside_is_not_relative_to_the_job_file() {
    let is_beside = |url: &str, argument: &str| {
        let folder = Folder::with_job(format!(
            "name = 'j'\nrepository = '{url}'\nparameters = {{ p = {{ type = 'text' }} }}{STEP}"
        ));
        let file = folder.load();
        let database =
            file.repository(&file.parse_parameters(&given(&[argument])).unwrap()).unwrap();
        database.unwrap().to_string().contains(folder.path("runs.db").to_str().unwrap())
    };
    assert!(is_beside("sqlite:runs.db", "p=unused"));
    assert!(is_beside("sqlite:${params.p}", "p=runs.db"));
    assert!(!is_beside("${params.p}", "p=sqlite:runs.db"));

    let file = Folder::with_job(format!("name = 'j'{STEP}")).load();
    assert!(file.repository(&JobParameters::new()).unwrap().is_none());
}
