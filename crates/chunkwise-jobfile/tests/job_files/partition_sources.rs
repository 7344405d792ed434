//! Partitions by key, by a list, by a query and by a program's own partitioner.

use std::num::NonZeroUsize;

use chunkwise_core::partition::Partition;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{BatchStatus, JobExecution, Launcher, Scope};
use chunkwise_jobfile::{Components, JobFile, LoadOptions, Problems, Purpose};

use crate::flows::failure;
use crate::{Folder, assert_problems, assert_refused, given};

const HEAD: &str = r#"name = "j"
parameters.night = { type = "integer", default = 1 }
connections.db = "sqlite:db"
[[step]]
name = "a"
"#;
const ALL: &str = r#"reader = { type = "query", connection = "db", sql = "SELECT * FROM t", key = ["shop", "id"] }"#;
const OF_SHOP: &str = r#"reader = { type = "query", connection = "db", sql = "SELECT * FROM t WHERE shop = :step.shop", key = "id" }"#;
const OUT: &str = r#"writer = { type = "table", connection = "db", table = "o", create = true }"#;
const SHOPS: &str = r#"{ connection = "db", sql = "SELECT DISTINCT shop FROM t ORDER BY 1" }"#;

/// The table `t` has the ids 1 to 30 in the shops 0 to 5, of which the later ones are larger.
fn folder(step: &str) -> Folder {
    let folder = Folder::with_job(format!("{HEAD}{step}"));
    let rows: Vec<_> = (1..=30_u32)
        .map(|id| format!("({id}, {}, {id}.25)", id.isqrt() - u32::from(id == 1)))
        .collect();
    folder.query("db", "CREATE TABLE t (id INTEGER, shop INTEGER, price DECIMAL(9, 2))");
    folder.query("db", &format!("INSERT INTO t VALUES {}", rows.join(", ")));
    folder
}

fn partitions(execution: &JobExecution) -> usize {
    execution.steps.iter().filter(|step| step.partition().is_some()).count()
}

#[test]
fn any_partitioning_gives_the_groups_totals_and_rejects_of_the_whole_step() {
    let rest = r#"commit-interval = 2
skip = { limit = 100, include = ["data"] }
processor = [
  { rename = { shop = "store" } },
  { validate = "id <> 12" },
  { group = { by = "store", set = { n = "count(*)", net = "sum(price)" } } },
]
totals = { groups = "count(*)", net = "sum(net)", least = "min(net)", most = "max(n)", one = "first(store)", last = "last(store)" }
listeners = { type = "promote", keys = ["groups", "net", "least", "most", "one", "last", "none", "rows"] }
[step.writer]
type = "table"
connection = "db"
table = "o"
create = true
totals = { none = "sum(NULL + net)", rows = "sum(n)" }"#;
    let outcome = |head: String| {
        let (folder, launcher) =
            (folder(&format!("{head}\n{rest}")), Launcher::new(MemoryRepository::new()));
        let ended = folder.launch_with(&launcher, &[]);
        assert_eq!(failure(&ended), "", "{head}");
        let explorer = launcher.explorer();
        let rejects =
            ended.steps.iter().flat_map(|step| explorer.rejects(&ended.instance, &step.name));
        let lines: Vec<_> = rejects.map(|reject| reject.unwrap().line.unwrap()).collect();
        let seen = (
            folder.query("db", "SELECT * FROM o ORDER BY 1"),
            format!("{:?}", ended.context),
            ended.exit.code.clone(),
        );
        (seen, lines, partitions(&ended))
    };
    let (whole, lines, _) = outcome(ALL.to_owned());
    assert_eq!((whole.0.len(), &lines[..]), (5, &[9, 10, 11, 12, 13, 14, 15][..]));
    assert_eq!(outcome(format!("{ALL}\npartition.count = 3")), (whole.clone(), lines.clone(), 3));
    assert_eq!(outcome(format!("{ALL}\npartition.by = 'key'")), (whole.clone(), lines, 4));
    for head in [
        format!("{OF_SHOP}\npartition.query = {SHOPS}"),
        format!(
            "{}\npartition.list = [0, 1, 2, 3, 4, 5]",
            OF_SHOP.replace("step.shop", "step.value")
        ),
    ] {
        let (seen, _, count) = outcome(head);
        assert_eq!((seen, count), (whole.clone(), 6));
    }
}

#[test]
fn totals_are_there_after_a_failure_and_are_not_counted_twice() {
    let folder = folder(&format!(
        r#"{ALL}
{OUT}
partition = {{ count = 3, threads = 1 }}
commit-interval = 5
totals.rows = "count(*)"
processor.validate = "price > 0"
listeners = {{ type = "sql", connection = "db", sql = "INSERT INTO audit VALUES (:status, :step.rows)" }}"#
    ));
    folder.query("db", "CREATE TABLE audit (status TEXT, n INTEGER)");
    folder.query("db", "UPDATE t SET price = 0 WHERE id = 17");
    let launcher = Launcher::new(MemoryRepository::new());
    let failed = failure(&folder.launch_with(&launcher, &[]));
    assert!(failed.contains("query:17: `a:partition1`"), "{failed}");
    folder.query("db", "UPDATE t SET price = 1 WHERE id = 17");
    folder.launch_with(&launcher, &[]);
    assert_eq!(folder.query("db", "SELECT * FROM audit"), ["FAILED|25", "COMPLETED|30"]);
}

#[test]
fn a_mark_and_a_sequence_span_all_partitions() {
    for (reader, partition) in
        [(ALL, "count = 4".to_owned()), (OF_SHOP, format!("query = {SHOPS}"))]
    {
        let reader = reader.replace(" }", r#", mark = { name = "m", column = "id" } }"#);
        let folder = folder(&format!(
            "{reader}\n{OUT}\npartition.{partition}\ncommit-interval = 3\n\
             processor.sequence = {{ name = 's', into = 'n' }}"
        ));
        let launcher = Launcher::new(MemoryRepository::new());
        let written = |night| {
            let ended = folder.launch_with(&launcher, &[night]);
            assert_eq!(failure(&ended), "");
            ended.steps[0].totals().written
        };
        assert_eq!([written("night=1"), written("night=2")], [30, 0]);
        folder.query("db", "INSERT INTO t VALUES (31, 5, 1), (32, 0, 1), (33, 9, 1)");
        assert_eq!([written("night=3"), written("night=4")], [3, 0]);
        let counts = "SELECT count(*), count(DISTINCT id), count(DISTINCT n), max(n) FROM o";
        assert_eq!(folder.query("db", counts), ["33|33|33|33"]);
    }
}

#[test]
fn a_list_partitions_a_tasklet_and_a_child_job() {
    let folder = folder(
        r#"partition.list = [{ shop = 2, day = 2025-01-31 }, { shop = 3, day = "${params.night}" }]
tasklet = { type = "sql", connection = "db", sql = "INSERT INTO o SELECT count(*), :step.day FROM t WHERE shop = :step.shop" }
[[step]]
name = "b"
partition.list = ["north", "south"]
job = { file = "child.toml", parameters = { region = "${step.value}" } }"#,
    )
    .and(
        "child.toml",
        r#"name = "child"
parameters.region = { type = "text" }
connections.db = "sqlite:db"
[[step]]
name = "note"
tasklet = { type = "sql", connection = "db", sql = "INSERT INTO o VALUES (0, :params.region)" }"#,
    );
    folder.query("db", "CREATE TABLE o (n INTEGER, what TEXT)");
    folder.complete(&[]);
    assert_eq!(
        folder.query("db", "SELECT * FROM o ORDER BY 1, 2"),
        ["0|north", "0|south", "5|2025-01-31", "7|1"]
    );
    for report in folder.load().check(&[], Purpose::Review).unwrap() {
        let expected = "it runs as one partition for each member of its list, 2 in all, as many at a time as there are cores";
        assert_eq!(report.notes, [expected]);
    }
}

#[test]
fn a_check_binds_the_first_partition_and_a_dry_run_shows_it() {
    let step = format!(
        "{OF_SHOP}\n{OUT}\nskip = {{ limit = 1, include = ['data'] }}\npartition.threads = 2\npartition.query = "
    );
    let later = SHOPS.replace("ORDER", "WHERE shop > 1 ORDER");
    let sound = folder(&format!("{step}{later}"));
    let notes = sound.load().check(&[], Purpose::Connect).unwrap().remove(0).notes;
    assert_eq!(notes.len(), 1, "{notes:?}");
    assert!(notes[0].ends_with("2 at a time; each has a skip limit of its own"), "{notes:?}");

    let misnamed =
        folder(&format!("{step}{}", later.replace("DISTINCT shop", "DISTINCT shop AS shops")));
    let problems = misnamed.load().check(&[], Purpose::Connect).unwrap_err();
    assert_problems(&problems, &[(6, "no value `shop`; did you mean `shops`?")]);

    let by_key = folder(&format!("{ALL}\n{OUT}\npartition.count = 10"));
    for (folder, ids) in [(sound, "45678"), (by_key, "123")] {
        let file = folder.load();
        let preview = file
            .dry_run(&file.parse_parameters(&[]).unwrap(), None, NonZeroUsize::new(9).unwrap())
            .remove(0);
        assert_eq!((preview.is_of_first_partition, preview.failure), (true, None));
        assert_eq!(
            preview.samples[0].rows.iter().map(|row| row.0[0].to_string()).collect::<String>(),
            ids
        );
        assert_eq!(folder.query("db", "SELECT name FROM sqlite_master"), ["t"]);
    }
}

#[test]
fn consumers_of_one_queue_need_no_values() {
    for partition in ["count = 3", "list = [{}, {}, {}]"] {
        let folder = folder(&format!(
            r#"{ALL}
writer = {{ type = "queue", connection = "db", queue = "q", create = true }}
[[step]]
name = "b"
partition.{partition}
commit-interval = 4
reader = {{ type = "queue", connection = "db", queue = "q", types.id = "integer", idle-timeout = "100ms" }}
{OUT}"#
        ));
        let ended = folder.launch(&[]);
        assert_eq!((failure(&ended), partitions(&ended)), (String::new(), 3));
        assert_eq!(folder.query("db", "SELECT count(*), count(DISTINCT id) FROM o"), ["30|30"]);
    }
}

#[test]
fn what_would_repeat_or_part_records_is_refused() {
    let (all, of_shop) = (format!("{ALL}\n{OUT}"), format!("{OF_SHOP}\n{OUT}"));
    let tasklet = "tasklet = { type = 'command', argv = ['true'] }";
    for step in [
        format!(
            "{all}\npartition.list = [1, 2] #! uses no value of its partitions, so each would do the same work; write `${{step.value}}`"
        ),
        format!("{tasklet}\npartition.query = {SHOPS} #! uses no value"),
        format!("{tasklet}\npartition.count = 2 #! only the input of a file or a query"),
        format!(
            "{OF_SHOP} #! no value `shop`; did you mean `shops`?\n{OUT}\npartition.list = [{{ shops = 1 }}]"
        ),
        format!(
            "{of_shop}\npartition.list = [{{ shop = 1 }},\n{{ shoq = 2 }}] #! partition 1 has no `shop`"
        ),
        format!(
            "{of_shop}\npartition.list = [{{ shop = 1 }},\n{{ shop = 1 }}] #! partitions 0 and 1 have the same values"
        ),
        format!("{of_shop}\npartition.list = [[1]] #! single values or of tables"),
        format!("{of_shop}\npartition.list = [{{ shop = '${{env.HOME}}' }}] #! may hold secrets"),
        format!("{of_shop}\npartition = {{ count = 2, list = [1] }} #! not from several"),
        format!(
            "{of_shop}\npartition.list = [{{ shop = 1 }}]\nlisteners = {{ type = 'log', message = '${{step.shop}}' }} #! runs once for all"
        ),
        format!("{all}\npartition = {{ count = 3, max-partitions = 2 }} #! the limit is 2"),
        format!("{all}\npartition.by = 'file' #! ranges of its key"),
        format!("{all}\npartition.type = 'mine' #! registered no partitioner"),
        format!(
            "{all}\nprocessor.group.by = 'price'\npartition.count = 2 #! middle of one of the step's groups"
        ),
        format!(
            "{all}\nprocessor = [{{ set.shop = 'shop / 2' }}, {{ group.by = 'shop' }}]\npartition.count = 2 #! middle of one"
        ),
        format!(
            "{} #! share one mark\n{OUT}\npartition.count = 2",
            ALL.replace(" }", ", mark = { name = '${step.partition}', column = 'id' } }")
        ),
    ] {
        assert_refused(&format!("{HEAD}{step}"));
    }
}

#[cfg(feature = "kafka")]
#[test]
fn a_topics_reader_is_not_partitioned() {
    let head = HEAD.replace("[[step]]", "connections.log = 'kafka://127.0.0.1:9092'\n[[step]]");
    let reader =
        "reader = { type = 'queue', connection = 'log', queue = 'q', types.id = 'integer' }";
    assert_refused(&format!(
        "{head}{reader} #! reads Kafka cannot be partitioned\n{OUT}\npartition.count = 2"
    ));
}

#[test]
fn a_programs_own_partitioner_gets_its_settings_and_no_secret_into_the_plan() {
    #[derive(serde::Deserialize)]
    struct Grid {
        count: i64,
        label: String,
    }
    let components = Components::new().partitioner("grid", |Grid { count, label }, _| {
        let one = move |shop| Partition::new().with("shop", shop).with("label", label.as_str());
        Ok(move |_: &Scope| Ok((0..count).map(&one).collect()))
    });
    let components = components.unwrap();
    let launch = |reader: &str, partition: &str| -> Result<JobExecution, Problems> {
        let folder = folder(&format!("{reader}\n{OUT}\npartition = {partition}"));
        let job = folder
            .read("job.toml")
            .replace("[[step]]", "parameters.key = { type = 'text', secret = true }\n[[step]]");
        let folder = folder.and("job.toml", job);
        let file = JobFile::load_with(
            &folder.path("job.toml"),
            &LoadOptions::default().components(components.clone()),
        )
        .unwrap();
        let given = given(&["key=hunter2"]);
        file.check(&given, Purpose::Run)?;
        Ok(Launcher::new(MemoryRepository::new())
            .run(&file.job(), file.parse_parameters(&given)?)
            .unwrap())
    };
    let grid = "{ type = 'grid', count = 3, label = 'x', threads = 2 }";
    let ended = launch(OF_SHOP, grid).unwrap();
    assert_eq!(
        (ended.status, partitions(&ended), ended.steps[0].totals().written),
        (BatchStatus::Completed, 3, 8)
    );
    assert!(failure(&launch(ALL, grid).unwrap()).contains("each would do the same work"));
    let leaked = failure(&launch(OF_SHOP, &grid.replace("'x'", "'${params.key}'")).unwrap());
    assert!(leaked.contains("store a secret parameter, as `label`"), "{leaked}");
    let listed = launch(OF_SHOP, "{ list = [{ shop = '${params.key}' }] }");
    assert_problems(&listed.unwrap_err(), &[(9, "cannot use a secret")]);
}
