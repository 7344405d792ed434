//! No problem shows a password or a secret, however broken the file is.

use chunkwise_jobfile::Purpose;

use crate::{Folder, STEP, assert_problems, given};

const SECRET: &str = "hunter2";

#[track_caller]
fn assert_hidden(shown: String) {
    assert!(!shown.to_lowercase().contains(SECRET), "{shown}");
}

#[test]
fn faulty_files_keep_their_secrets() {
    for lines in [
        "[connections]\ndb = 'postgres://u:hunter2@localhost:port/db'",
        "[connections]\ndb = 'postgress://u:hunter2@localhost/db'",
        "[connections]\ndb = 'hunter2'",
        "[connections]\ndb = 'host=localhost password=hunter2'",
        "[connections]\ndb = 'postgres://u:hunter2@localhost/db",
        "[connections]\ndb = postgres://u:hunter2@localhost/db",
        "[connections]\ndb = 'postgres://u:${hunter2}@localhost/db'",
        "[connections]\ndb = 'postgres://u:${hunter2@localhost/db'",
        "[connections]\ndb = 'sqlite:a'\ndb = 'postgres://u:hunter2@localhost/db'",
        "[connections]\ndb = \"\"\"postgres://u:\\\n  hunter2\\q@localhost/db\"\"\"",
        "[connections]\ndb = { key = 'hunter2' }",
        "[connections]\n'postgres://u:hunter2@localhost/db' = 1",
        "[connections] db = 'hunter2'",
        "[conections]\ndb = 'postgres://u:hunter2@localhost/db'",
        "conections = { db = 'hunter2' }",
        "repositry = 'postgres://u:hunter2@localhost/db'",
        "repository = 'postgres:/u:hunter2@localhost/db'",
        "description = 'a'\rkey = 'hunter2'",
        "[parameters]\nkey = 'hunter2'",
        "[parameters]\nkey = { type = 'integer', secret = true, default = 'hunter2' }",
        "[parameters]\nkey = { type = 'integer', secrte = true, default = 'hunter2' }",
        "[parameters]\nkey = { type = 'text', secret = true, default = hunter2 }",
        "[parameters]\nkey = { type = 'text', secret = true, default = '${hunter2}' }",
        "[parameters]\nkey = {\n type = 'date',\n default = 'hunter2',\n secret = true }",
        "[parameters]\nkey.default = 'hunter2'\nkey.type = 'date'\nkey.secret = true",
        "[parameters.key]\ntype = 'text'\ndefualt = 'hunter2'\nsecret = true",
        "[paramters]\nkey = { type = 'text', secret = true, default = 'hunter2' }",
        "[[step]]\nname = 'a'\ndb = 'postgres://u:hunter2@localhost/db'",
        "[[step]]\nname = 'a'\ntasklet = { type = 'sql', connection = 'u:hunter2@localhost' }",
        "[[step]]\nname = 'a'\ntasklet = { type = 'postgres://u:hunter2@localhost' }",
        "[[step]]\nname = 'a'\nwriter = { type = 'table', password = 'hunter2' }",
    ] {
        let problems =
            Folder::with_job(format!("name = 'j'\n{lines}{STEP}")).try_load().unwrap_err();
        assert!(problems.iter().any(|problem| problem.line().is_some()), "{problems}");
        assert_hidden(format!("{problems}\n{problems:?}"));
    }
}

#[test]
fn neighbouring_lines_are_not_shown() {
    let folder = Folder::with_job(format!(
        "name = 'j'
        [parameters]
        a = {{ type = 'text', secret = true, default = 'hunter2' }}
        b = {{ type = 'dat' }}
        c = {{ type = 'text', secret = true, default = 'hunter2' }}{STEP}"
    ));
    let shown = folder.try_load().unwrap_err().to_string();
    assert!(shown.contains("b = { type = 'dat' }"), "{shown}");
    assert_hidden(shown);
}

#[test]
fn given_values_keep_their_secrets() {
    let folder = Folder::with_job(
        r#"name = "j"
        [parameters]
        pin = { type = "integer", secret = true }
        key = { type = "text", secret = true }
        url = { type = "text" }
        [connections]
        db = "${params.url}"
        [[step]]
        name = "a"
        commit-interval = "${params.key}"
        reader = { type = "csv", path = "${params.key}.csv" }
        writer = { type = "table", connection = "db", table = "t" }"#,
    );
    let arguments = given(&[
        "pin=hunter2",
        "key=HUNTER2",
        "kye=hunter2",
        "url=postgress://u:hunter2@localhost/db",
        "postgres://u:hunter2@localhost/db?sslmode=require",
    ]);
    let problems = folder.load().check(&arguments, Purpose::Run).unwrap_err();
    assert_problems(
        &problems,
        &[
            (0, "`kye`"),
            (0, "`***`"),
            (3, "not of type"),
            (7, "connection `db`"),
            (10, "at least 1"),
        ],
    );
    assert_hidden(format!("{problems}\n{problems:?}"));

    let reports = folder.load().check(&given(&["key=271828"]), Purpose::Review).unwrap();
    assert!(reports[0].notes.iter().any(|note| note.contains("***.csv")), "{reports:?}");
}

#[test]
fn no_context_or_exit_code_takes_a_secret() {
    for leak in [
        r#"listeners = { type = "promote", set = { z = "'<' || upper(params.key)" } }"#,
        r#"listeners = { type = "exit-code", expression = "params.key" }"#,
        r#"tasklet.save = "z""#,
    ] {
        let folder = Folder::with_job(format!(
            r#"name = "j"
parameters = {{ key = {{ type = "text", secret = true }} }}
connections = {{ db = "sqlite:db" }}
[[step]]
name = "a"
tasklet.type = "sql"
tasklet.connection = "db"
tasklet.sql = "SELECT :params.key"
{leak}"#
        ));
        let ended = folder.launch(&["key=hunter2"]);
        assert!(
            ended.failures().any(|error| error.message().contains("secret parameter `key`")),
            "{leak}"
        );
        assert_hidden(format!("{ended:?}"));
    }
}
