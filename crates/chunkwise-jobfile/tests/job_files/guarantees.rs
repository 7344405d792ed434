//! What `check` promises for each pattern of two resources.

use chunkwise_jobfile::Guarantee::{AtLeastOnce, ExactlyOnce};
use chunkwise_jobfile::{Purpose, StepReport};

use crate::{Folder, assert_refused};

/// Nothing connects to these.
const HEAD: &str = "name = 'job'
[connections]
shop = 'postgres://127.0.0.1/shop'
archive = 'mysql://batch@127.0.0.1/archive'
rabbit = 'amqp://127.0.0.1'
jms = 'amqp10://127.0.0.1'
unknown = '${env.CHUNKWISE_NOT_SET}'
[[step]]
name = 'step'
";
const FILE: &str = "type = 'csv', path = 'in.csv'";
const BROKER_DECIDES: &str = "transaction = { connection = 'jms', coordination = 'xa' }";

fn queue(connection: &str, more: &str) -> String {
    format!("type = 'queue', connection = '{connection}', queue = 'q'{more}")
}

fn from(connection: &str, more: &str) -> String {
    queue(connection, &format!(", types = {{ id = 'integer' }}{more}"))
}

fn table(connection: &str, more: &str) -> String {
    format!("type = 'table', connection = '{connection}', table = 't'{more}")
}

fn sql(connection: &str, sql: &str) -> String {
    format!("type = 'sql', connection = '{connection}', sql = '{sql}'")
}

fn job(reader: &str, writers: &[String], rest: &str) -> String {
    format!("{HEAD}reader = {{ {reader} }}\nwriter = [{{ {} }}]\n{rest}\n", writers.join(" }, { "))
}

fn review(job: &str) -> Result<StepReport, String> {
    let reviewed = Folder::with_job(job).and("in.csv", "id\n").load().check(&[], Purpose::Review);
    reviewed.map(|mut reports| reports.remove(0)).map_err(|problems| problems.to_string())
}

#[test]
fn each_pattern_says_what_it_guarantees_and_a_weak_one_what_would_raise_it() {
    let (shop, upsert) = (table("shop", ""), table("shop", ", mode = 'upsert', idempotent = true"));
    let xa = "transaction = { coordination = 'xa' }";
    let cases = [
        (
            FILE.to_owned(),
            vec![shop.clone(), table("archive", "")],
            xa,
            ExactlyOnce,
            "prepared on connection `archive`",
        ),
        (from("rabbit", ""), vec![shop.clone()], "", AtLeastOnce, "give the reader a `dedup`"),
        (
            from("rabbit", ", transactional = true"),
            vec![shop.clone()],
            "",
            AtLeastOnce,
            "delivers a chunk again",
        ),
        (from("rabbit", ", dedup = true"), vec![shop.clone()], "", ExactlyOnce, "dedup key"),
        (from("rabbit", ", dedup = false"), vec![shop.clone()], "", AtLeastOnce, "`dedup`"),
        (from("rabbit", ""), vec![upsert.clone()], "", ExactlyOnce, "idempotent"),
        (from("rabbit", ""), vec![upsert, shop.clone()], "", AtLeastOnce, "every writer"),
        (from("jms", ""), vec![shop.clone()], "", AtLeastOnce, "let the broker decide"),
        (from("jms", ""), vec![shop.clone()], BROKER_DECIDES, ExactlyOnce, "leave their queue"),
        (from("rabbit", ""), vec![shop.clone()], BROKER_DECIDES, AtLeastOnce, "acknowledged after"),
        (
            from("shop", ""),
            vec![shop.clone(), queue("shop", "")],
            "",
            ExactlyOnce,
            "leave their table",
        ),
        (
            from("jms", ""),
            vec![queue("jms", "")],
            "",
            ExactlyOnce,
            "transaction on connection `jms`",
        ),
        (FILE.to_owned(), vec![queue("rabbit", "")], "", AtLeastOnce, "sends them again"),
        (
            FILE.to_owned(),
            vec![queue("rabbit", ", id = 'id', idempotent = true")],
            "",
            ExactlyOnce,
            "says that it is idempotent",
        ),
        (
            FILE.to_owned(),
            vec![queue("jms", ""), shop],
            "",
            AtLeastOnce,
            "commits on connection `shop`",
        ),
    ];
    for (reader, writers, rest, guarantee, words) in cases {
        let job = job(&reader, &writers, rest);
        let report = review(&job).unwrap();
        assert_eq!(
            (report.guarantee, report.remedy.is_some()),
            (guarantee, guarantee == AtLeastOnce),
            "{job}"
        );
        assert!(
            format!("{} {:?}", report.reason, report.remedy).contains(words),
            "{job}{report:?}"
        );
        match review(&format!("{job}guarantee = 'exactly-once'")) {
            Ok(_) => assert_eq!(guarantee, ExactlyOnce, "{job}"),
            Err(problems) => assert!(
                guarantee == AtLeastOnce && problems.contains("only at least once"),
                "{problems}"
            ),
        }
    }
}

#[test]
fn a_url_that_is_not_known_promises_the_least_and_refuses_nothing_yet() {
    let report =
        review(&job(&from("unknown", ""), &[table("shop", "")], "guarantee = 'exactly-once'"))
            .unwrap();
    assert_eq!(report.guarantee, AtLeastOnce);
    assert!(
        report.notes.iter().any(|note| note.contains("`guarantee` is checked once")),
        "{report:?}"
    );
}

#[test]
fn what_no_transaction_can_cover_is_refused() {
    let shop = || table("shop", "");
    let cases = [
        (
            from("rabbit", ""),
            vec![shop()],
            "transaction = { connection = 'rabbit', coordination = 'xa' }",
            "not atomic",
        ),
        (from("rabbit", ""), vec![shop()], "transaction = { coordination = 'xa' }", "not atomic"),
        (
            from("jms", ""),
            vec![shop()],
            "transaction = { coordination = 'xa' }",
            "so that it decides",
        ),
        (
            from("jms", ""),
            vec![shop()],
            "transaction = { connection = 'jms' }",
            "commit in two phases",
        ),
        (
            from("jms", ", dedup = true"),
            vec![shop()],
            BROKER_DECIDES,
            "dedup keys commit in a database",
        ),
        (from("archive", ""), vec![shop()], "", "one transaction covers one database"),
        (from("rabbit", ""), vec![table("shop", ", idempotent = true")], "", "only adds rows"),
        (from("rabbit", ""), vec![format!("{FILE}, idempotent = true")], "", "only adds rows"),
        (FILE.to_owned(), vec![queue("rabbit", ", idempotent = true")], "", "only adds rows"),
        (
            from("rabbit", ""),
            vec![sql("shop", "INSERT INTO t VALUES (:id)") + ", idempotent = true"],
            "",
            "only adds rows",
        ),
        (from("rabbit", ", dedup = { key = 'di' }"), vec![shop()], "", "`di`"),
        (FILE.to_owned(), vec![table("rabbit", "")], "", "is a broker, and this needs a database"),
    ];
    for (reader, writers, rest, words) in cases {
        let job = job(&reader, &writers, rest);
        let problems = review(&job).expect_err(&job);
        assert!(problems.contains(words), "{problems}");
    }
    assert_refused(&format!(
        "{HEAD}reader = {{ {} }} #! needs `types`\nwriter = {{ {} }}",
        queue("rabbit", ""),
        shop()
    ));
}

#[test]
fn an_insert_with_a_guard_may_be_idempotent() {
    for text in [
        "INSERT INTO t VALUES (:id) ON CONFLICT DO NOTHING",
        "DELETE FROM t WHERE id = :id; INSERT INTO t VALUES (:id)",
    ] {
        let job = job(&from("rabbit", ""), &[sql("shop", text) + ", idempotent = true"], "");
        assert_eq!(review(&job).unwrap().guarantee, ExactlyOnce);
    }
}

#[test]
fn writers_take_turns_only_at_a_table_of_one_database() {
    for (second, takes_turns) in [("shop", true), ("archive", false)] {
        let writers = ["shop", second].map(|connection| sql(connection, "UPDATE t SET n = :id"));
        let notes =
            review(&job(FILE, &writers, "transaction = { coordination = 'xa' }")).unwrap().notes;
        assert_eq!(notes.iter().any(|note| note.contains("take turns")), takes_turns, "{notes:?}");
    }
}

#[test]
fn a_relay_refuses_two_phases_that_would_not_cover_its_broker() {
    let relay = "tasklet = { type = 'relay', connection = 'shop', broker = 'archive' }";
    let problems =
        review(&format!("{HEAD}{relay}\ntransaction = {{ coordination = 'xa' }}")).unwrap_err();
    assert!(problems.contains("do not cover connection `archive`"), "{problems}");
}

#[test]
#[cfg(feature = "kafka")]
fn two_steps_may_not_hide_messages_from_each_other() {
    let two = |first: &str, second: &str, target: &str| {
        let step = format!(
            "[[step]]\nname = 'two'\nreader = {{ {second} }}\nwriter = {{ {} }}",
            table(target, "")
        );
        let job = job(first, &[table("shop", "")], &step);
        review(&job.replace("unknown =", "kafka = 'kafka://127.0.0.1:9092'\nunknown ="))
    };
    let (topic, keyed) = (from("kafka", ""), from("rabbit", ", dedup = true"));
    assert!(two(&topic, &topic, "shop").unwrap_err().contains("would share their offsets"));
    two(&topic, &from("kafka", ", consumer = 'other'"), "shop").unwrap();
    two(&topic, &topic, "archive").unwrap();
    two(&keyed, &keyed, "shop").unwrap();
    let problems = two(&keyed, &from("jms", ", dedup = true"), "shop").unwrap_err();
    assert!(problems.contains("would share their dedup keys"), "{problems}");
}
