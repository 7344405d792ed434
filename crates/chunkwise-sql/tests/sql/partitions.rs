//! Partitions by ranges of a query's key, and by a query's rows.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use chunkwise_core::partition::{Partitioner, Partitioning};
use chunkwise_core::{
    BatchStatus, ChunkContext, ExecutionContext, Job, JobParameters, Point, Result, Scope, Step,
    adapter, class, listener,
};
use chunkwise_row::Row;
use chunkwise_sql::{KeyRanges, Mark, QueryReader, Sql, State};
use chunkwise_testkit::Trial;

use crate::queries::{Reading, copies};
use crate::support::{Scratch, run};

fn so_many(count: usize) -> NonZeroUsize {
    NonZeroUsize::new(count).unwrap()
}

fn cut(step: Step, ranges: KeyRanges) -> Step {
    let ranges = Mutex::new(ranges);
    step.partitioned(move |_| {
        Ok(Partitioning::new(ranges.lock().unwrap().clone()).threads(so_many(2)))
    })
}

/// The rows of each partition that has any.
fn parts(reader: &QueryReader, ranges: KeyRanges) -> Result<Vec<Vec<Row>>> {
    let parts = Arc::new(Mutex::new(BTreeMap::<_, Vec<Row>>::new()));
    let seen = Arc::clone(&parts);
    let writer = adapter::writer(move |rows: &[Row], cx: &mut ChunkContext<'_>| {
        seen.lock().unwrap().entry(cx.partition()).or_default().extend_from_slice(rows);
        Ok(())
    });
    let step = Step::chunk("read", 50).reader(copies(reader.clone())).writer(writer);
    run(cut(step, ranges), JobParameters::new())?;
    let parts = std::mem::take(&mut *parts.lock().unwrap());
    Ok(parts.into_values().collect())
}

fn whole(reader: &QueryReader) -> Vec<Row> {
    Reading::of(reader.clone()).unwrap().map(Result::unwrap).collect()
}

#[test]
fn ranges_of_skewed_keys_are_balanced_and_together_the_whole_query() {
    let seed = std::env::var("CHUNKWISE_SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("CHUNKWISE_SEED={seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let texts = ["TEXT COLLATE NOCASE", "varchar(20)", "varchar(20) COLLATE utf8mb4_general_ci"];
    for (scratch, text) in Scratch::all().iter().zip(texts) {
        scratch.prepare(&[&format!(
            "CREATE TABLE t (id bigint, name {text}, day date, price decimal(12, 2), shop integer)"
        )]);
        let rows = (0..random.i64(150..300)).map(|row| {
            // Most keys lie close together, and a few far away.
            let id = if random.u8(..10) == 0 { (row + 1).pow(7) } else { -row };
            let letter = random.choice(["a", "A", "b", "Z", "z", "é", "''"]).unwrap();
            let (day, shop) = (1 + random.u8(..27).min(random.u8(..27)), random.u8(..4).pow(3) / 8);
            format!("({id}, '{letter}{row}', '2024-02-{day:02}', {}.25, {shop})", row * row)
        });
        scratch
            .prepare(&[&format!("INSERT INTO t VALUES {}", rows.collect::<Vec<_>>().join(", "))]);
        for key in [&["id"][..], &["name"], &["price"], &["day", "name"], &["shop", "day", "id"]] {
            let reader = scratch.query("WITH q AS (SELECT * FROM t) SELECT * FROM q -- all", key);
            let (whole, count) = (whole(&reader), random.usize(2..8));
            let about = format!("{} {key:?} {count}", scratch.database);
            let even = parts(&reader, reader.ranges(so_many(count))).expect(&about);
            assert_eq!((even.len(), even.concat()), (count, whole.clone()), "{about}");
            assert!(
                even.iter().all(|part| part.len().abs_diff(whole.len() / count) <= 1),
                "{about}"
            );

            for leading in 1..key.len() {
                let ranges = reader.ranges(so_many(count)).by_leading(so_many(leading));
                let grouped = parts(&reader, ranges).expect(&about);
                assert!(grouped.len() > 1 && grouped.concat() == whole, "{about}");
                let columns = if key[0] == "day" { &[2][..] } else { &[4, 2][..leading] };
                let group =
                    |row: &Row| columns.iter().map(|at| row.0[*at].to_string()).collect::<Vec<_>>();
                let groups = |rows: &Vec<Row>| rows.iter().map(group).collect::<HashSet<_>>().len();
                assert_eq!(grouped.iter().map(groups).sum::<usize>(), groups(&whole), "{about}");
            }
        }
    }
}

#[test]
fn a_key_of_any_type_can_end_a_range() {
    let [sqlite, postgres, mariadb] = &Scratch::all();
    postgres.prepare(&["CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')"]);
    let cases = [
        (sqlite, "", "1, 2.5, '0', 'a'"),
        (sqlite, "DATETIME", "'2024-01-01T10:00:00', '2024-01-01 11:00', '2024-01-01'"),
        (sqlite, "BLOB", "x'', x'00', x'ff'"),
        (postgres, "mood", "'sad', 'fine', 'glad'"),
        (postgres, "inet", "'10.0.0.9', '10.0.0.10', '9.0.0.1'"),
        (postgres, "numeric", "1e40, 1e40 + 1, -0.5"),
        (postgres, "timestamptz", "'2024-01-01 10:00:00.000001+05', '2024-01-01 05:00Z'"),
        (mariadb, "varchar(9) CHARACTER SET latin1", "'å', 'z', 'ä', 'a'"),
        (mariadb, "bigint unsigned", "18446744073709551615, 18446744073709551614, 0"),
        (mariadb, "timestamp(6) NULL", "'2024-01-01 10:00:00.000001', '2024-01-01 10:00'"),
        (mariadb, "varbinary(9)", "'', x'00', x'ff'"),
        (mariadb, "text", "lpad('c',2000,'a'), lpad('b',2000,'a'), lpad('d',2000,'a'), 'b'"),
    ];
    for (number, (scratch, ty, values)) in cases.into_iter().enumerate() {
        scratch.prepare(&[
            &format!("CREATE TABLE t{number} (k {ty})"),
            &format!("INSERT INTO t{number} VALUES ({})", values.replace(", ", "), (")),
        ]);
        let reader = scratch.query(&format!("SELECT k FROM t{number}"), &["k"]);
        let singles: Vec<_> = whole(&reader).into_iter().map(|row| vec![row]).collect();
        assert_eq!(parts(&reader, reader.ranges(so_many(9))).expect(ty), singles, "{ty}");
    }
}

#[test]
fn a_null_or_repeated_key_is_found_also_at_a_cut() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (twice integer, gap integer, name varchar(9))",
            "INSERT INTO t VALUES (1, 1, 'a'), (2, NULL, 'b'), (2, 3, 'b'), (3, 4, 'c')",
        ]);
        for (key, words) in [
            (&["twice"][..], "to be (2) in several rows"),
            (&["name"], "to be (b) in several rows"),
            (&["twice", "gap"], "NULL in the key (twice, gap): (2, NULL)"),
        ] {
            let reader = scratch.query("SELECT * FROM t", key);
            let error = parts(&reader, reader.ranges(so_many(2))).unwrap_err();
            assert!(error.is(class::CONFIG) && error.to_string().contains(words), "{error}");
        }
        let none = scratch.query("SELECT * FROM t WHERE twice > 9", &["name"]);
        assert_eq!(none.ranges(so_many(4)).partition(&Scope::default()).unwrap().len(), 1);
        assert!(parts(&none, none.ranges(so_many(4))).unwrap().is_empty());
    }
}

#[test]
fn a_failed_planning_is_done_again_and_a_saved_plan_keeps_its_ranges() {
    for scratch in Scratch::all() {
        scratch.prepare(&["CREATE TABLE done (id integer CHECK (id <> 250))"]);
        let reader = scratch.query("SELECT 10 * id AS id FROM n", &["id"]);
        let step = Step::chunk("copy", 4)
            .reader(copies(reader.clone()))
            .writer(scratch.database.table("done"));
        let job = Job::builder("j").step(cut(step, reader.ranges(so_many(4)))).build().unwrap();
        let trial = Trial::new();
        let launch = || {
            let ended = trial.run(&job, JobParameters::new()).unwrap();
            (
                ended.status,
                ended.steps.iter().filter_map(|step| step.partition()).collect::<HashSet<_>>(),
            )
        };
        assert_eq!(launch(), (BatchStatus::Failed, HashSet::new()));
        scratch.numbers(40);
        assert_eq!(launch(), (BatchStatus::Failed, [0, 1, 2, 3].into()));

        // Ranges that were cut anew would now lie elsewhere.
        let added: Vec<_> = (41..100).chain(-30..0).map(|id| format!("({id})")).collect();
        scratch.prepare(&[
            &format!("INSERT INTO n VALUES {}", added.join(", ")),
            "DELETE FROM n WHERE id = 25",
        ]);
        assert_eq!(launch(), (BatchStatus::Completed, [2].into()));
        let expected = (1..=40).filter(|id| *id != 25).map(|id| (10 * id).to_string());
        assert_eq!(scratch.sql("SELECT id FROM done ORDER BY id"), expected.collect::<Vec<_>>());
    }
}

#[test]
fn the_plan_sees_what_a_listener_prepared_and_no_crash_repeats_that() {
    for scratch in Scratch::all() {
        scratch.prepare(&["CREATE TABLE n (id integer)", "CREATE TABLE done (id integer)"]);
        let mut round = 0;
        Trial::at_each_crash(|trial| {
            round += 1;
            scratch.prepare(&["DELETE FROM n", "DELETE FROM done"]);
            let fill = scratch
                .database
                .tasklet(vec![Sql::parse("INSERT INTO n VALUES (1), (2), (3)").unwrap()]);
            let fill = listener::before_step(move |cx| {
                if cx.is_first_start() { fill.run_in(cx, &[]) } else { Ok(()) }
            });
            let reader = scratch.query("SELECT id FROM n", &["id"]);
            let step = Step::chunk("copy", 2)
                .reader(copies(reader.clone()))
                .writer(scratch.database.table("done"));
            let job = Job::builder(format!("j{round}"))
                .step(cut(step, reader.ranges(so_many(1))).listener(fill));
            trial.run_through(&job.build().unwrap(), JobParameters::new());
            assert_eq!(
                scratch.sql("SELECT id FROM done ORDER BY id"),
                ["1", "2", "3"],
                "crash {round}"
            );
        });
    }
}

#[test]
fn a_mark_is_held_before_any_partition_commits_and_moves_once() {
    for scratch in Scratch::all() {
        scratch.numbers(20);
        scratch.prepare(&["CREATE TABLE done (id integer)"]);
        let state = State::mark("taken");
        let mark = Mark::new(state.clone(), scratch.query("SELECT id FROM n", &["id"]), "id");
        let each = Step::chunk("take", 3)
            .reader(copies(mark.reader()))
            .writer(scratch.database.table("done"));
        let step = cut(each.clone(), mark.reader().ranges(so_many(3))).listener(mark.clone());
        let job = Job::builder("nightly").step(step).build().unwrap();
        let night = |number: i64| JobParameters::new().with("night", number);

        let trial = Trial::new().crash_at(Point::Opened, 1);
        _ = trial.run(&job, night(1));
        scratch.prepare(&["INSERT INTO n VALUES (21), (22)"]);
        let early = trial.run(&job, night(2)).unwrap();
        assert!(early.exit.description.contains("is not finished"), "{}", early.exit.description);
        assert_eq!(trial.run(&job, night(1)).unwrap().steps[0].totals().written, 20);
        assert_eq!(state.get(&scratch.database), Ok(20.into()));
        for (number, written) in [(2, 2), (3, 0)] {
            let ended = trial.run(&job, night(number)).unwrap();
            assert_eq!(
                (ended.status, ended.steps[0].totals().written),
                (BatchStatus::Completed, written)
            );
        }
        assert_eq!(scratch.sql("SELECT count(*), count(DISTINCT id) FROM done"), ["22|22"]);

        let misplaced = cut(each.listener(mark.clone()), mark.reader().ranges(so_many(3)));
        assert_eq!(
            run(misplaced, JobParameters::new()).unwrap_err().hint(),
            Some("add it after `partitioned`")
        );
    }
}

#[test]
fn each_row_of_a_query_is_a_partition_in_the_querys_order() {
    for scratch in Scratch::all() {
        scratch.numbers(30);
        let plan = |sql: &str| {
            let scope = Scope::new(JobParameters::new().with_secret("key", "hunter2"));
            scratch
                .database
                .partitions(Sql::parse(sql).unwrap())
                .max_partitions(20)
                .partition(&scope)
        };
        let partitions =
            plan("SELECT id, 'x' AS name FROM n WHERE id < 4 ORDER BY id DESC").unwrap();
        let contexts = partitions.iter().enumerate().map(|(number, partition)| {
            let mut context = ExecutionContext::new();
            partition.begin(number, &mut context);
            context.iter().map(|(key, value)| format!("{key}={value} ")).collect::<String>()
        });
        let expected =
            ["id=3 name=x partition=0 ", "id=2 name=x partition=1 ", "id=1 name=x partition=2 "];
        assert_eq!(contexts.collect::<Vec<_>>(), expected);

        for (sql, words) in [
            ("SELECT id FROM n", "more rows than the limit of 20"),
            ("SELECT id % 2 AS odd FROM n WHERE id < 4 ORDER BY id", "rows 1 and 3 are the same"),
            ("SELECT nullif(id, 2) AS v FROM n WHERE id < 4 ORDER BY id", "row 2: `v` is NULL"),
            ("SELECT :params.key AS v", "would store the secret parameter `key`"),
            ("DELETE FROM n", "gives no columns"),
        ] {
            let error = plan(sql).unwrap_err();
            assert!(
                error.to_string().contains(words) && !error.to_string().contains("hunter2"),
                "{error}"
            );
        }
    }
}
