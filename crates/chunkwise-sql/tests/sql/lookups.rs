//! Lookups, in a step's transaction and apart from it.

use chunkwise_core::{
    ChunkContext, Column, JobParameters, Processor, Result, Schema, Scope, Skip, Step, Type, Value,
    class,
};
use chunkwise_row::Row;
use chunkwise_sql::{Dialect, Lookup, Missing, Sql};

use crate::queries::copies;
use crate::support::{Scratch, run};

const NAME: &str = "SELECT name FROM names WHERE id = :id";

impl Scratch {
    fn lookup(&self, sql: &str) -> Lookup {
        self.database.lookup(Sql::parse(sql).unwrap())
    }

    fn with_names(self) -> Self {
        self.prepare(&[
            "CREATE TABLE names (id integer, name varchar(9))",
            "INSERT INTO names VALUES (1, 'one'), (3, 'three'), (9, 'a'), (9, 'b')",
        ]);
        self
    }

    /// A step that puts the rows of `n` through `lookup`, and into a new table `found`.
    fn enriching(&self, lookup: Lookup, size: usize, columns: &str) -> Step {
        self.prepare(&["DROP TABLE IF EXISTS found", &format!("CREATE TABLE found ({columns})")]);
        let reader = self.query("SELECT id FROM n", &["id"]);
        let step = Step::chunk("enrich", size).reader(copies(reader));
        step.processor(lookup).writer(self.database.table("found"))
    }

    fn enrich(&self, lookup: Lookup, size: usize) -> Result<Vec<String>> {
        run(self.enriching(lookup, size, "id integer, name text"), JobParameters::new())?;
        Ok(self.sql("SELECT * FROM found ORDER BY id"))
    }
}

fn schema(ty: Type) -> Schema {
    Schema::new([Column::new("id", ty)]).unwrap()
}

/// Opens `lookup` outside a step, and gives what it adds to a row.
fn opened(mut lookup: Lookup, ty: Type) -> impl FnMut(Value) -> Result<String> {
    let mut scope = Scope::default();
    lookup.open(Some(schema(ty)), &mut ChunkContext::detached(&mut scope)).unwrap();
    move |id| {
        let row = lookup.process(&Row(vec![id]), &mut ChunkContext::detached(&mut scope))?;
        Ok(row.unwrap().0[1].to_string())
    }
}

#[test]
fn a_missing_row_is_an_error_or_nulls_or_filtered_whichever_database_the_step_writes() {
    let all = Scratch::all().map(Scratch::with_names);
    for target in &all {
        target.numbers(3);
        for source in &all {
            let enrich = |missing| target.enrich(source.lookup(NAME).missing(missing), 2);
            assert_eq!(enrich(Missing::Null).unwrap(), ["1|one", "2|NULL", "3|three"]);
            assert_eq!(enrich(Missing::Filter).unwrap(), ["1|one", "3|three"]);
            let error = enrich(Missing::Error).unwrap_err();
            assert!(error.is(class::MISSING) && error.to_string().contains("id = 2"), "{error}");
        }
    }
}

#[test]
fn a_lookup_that_cannot_work_says_why() {
    for scratch in Scratch::all().map(Scratch::with_names) {
        let input = schema(Type::Integer);
        let columns = |sql| scratch.lookup(sql).columns(&input, &Scope::default());
        assert_eq!(columns(NAME).unwrap().columns()[1], Column::new("name", Type::Text));
        for (sql, words) in [
            ("SELECT name FROM names WHERE id = :code", "the rows have only id"),
            ("SELECT * FROM names WHERE id = :id", "adds `id`, which the rows already have"),
            ("DELETE FROM names WHERE id = :id", "gives no columns"),
        ] {
            let error = columns(sql).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
        let error = opened(scratch.lookup(NAME), Type::Integer)(9.into()).unwrap_err();
        assert!(error.is(class::CONFIG) && error.to_string().contains("several rows"), "{error}");
        let last = scratch.lookup(&format!("{NAME} ORDER BY name DESC LIMIT 1"));
        assert_eq!(opened(last, Type::Integer)(9.into()).unwrap(), "b");
    }
}

#[test]
fn answers_are_remembered_until_newer_ones_need_their_room() {
    for scratch in Scratch::all().map(Scratch::with_names) {
        let lookup = scratch.lookup(NAME).missing(Missing::Null).cache_bytes(2000);
        let mut name = opened(lookup, Type::Integer);
        assert_eq!([1, 2].map(|id| name(id.into()).unwrap()), ["one", ""]);
        scratch.prepare(&["UPDATE names SET name = 'new'", "INSERT INTO names VALUES (2, 'two')"]);
        assert_eq!([1, 2].map(|id| name(id.into()).unwrap()), ["one", ""]);
        (100..150).for_each(|id| assert_eq!(name(id.into()).unwrap(), ""));
        assert_eq!([1, 2].map(|id| name(id.into()).unwrap()), ["new", "two"]);
    }
}

#[test]
fn values_of_each_type_find_their_row_and_null_finds_none() {
    for scratch in Scratch::all() {
        for (ty, column, value, other) in [
            (Type::Text, "varchar(20)", "a?:b", "' OR ''='"),
            (Type::Integer, "bigint", "9007199254740993", "9007199254740992"),
            (Type::Decimal, "decimal(20, 2)", "1.10", "1.11"),
            (Type::Date, "date", "2024-01-31", "2024-02-01"),
            (Type::Timestamp, "timestamp(6)", "2024-01-31 10:00:00.5", "2024-01-31 10:00:00"),
        ] {
            scratch.prepare(&[
                "DROP TABLE IF EXISTS names",
                &format!("CREATE TABLE names (id {column}, name text)"),
                &format!("INSERT INTO names VALUES ('{value}', 'found')"),
            ]);
            let mut name = opened(scratch.lookup(NAME).missing(Missing::Null), ty);
            let [value, other] = [value, other].map(|text| Value::parse(text, ty).unwrap());
            let found = [value, other, Value::Null].map(|id| name(id).expect(column));
            assert_eq!(found, ["found", "", ""], "{column}");
        }
    }
}

#[test]
fn one_that_sees_writes_gives_the_same_result_with_any_chunk_size() {
    for scratch in Scratch::all() {
        scratch.numbers(12);
        let sql = "SELECT count(*) AS earlier FROM found";
        let lookup = scratch.lookup(sql).sees_writes(true);
        let kept = (1..=12).filter(|id| *id != 5).enumerate();
        let expected: Vec<_> = kept.map(|(earlier, id)| format!("{id}|{earlier}")).collect();
        for size in [1, 5, 100] {
            let columns = "id integer CHECK (id <> 5), earlier integer";
            let step = scratch.enriching(lookup.clone(), size, columns);
            run(step.skip(Skip::up_to(1).on("data")), JobParameters::new()).unwrap();
            assert_eq!(scratch.sql("SELECT * FROM found ORDER BY id"), expected, "{size}");
        }
        let elsewhere = Scratch::sqlite().with_names();
        let error = scratch.enrich(elsewhere.lookup(NAME).sees_writes(true), 5).unwrap_err();
        assert!(error.to_string().contains("must see the step's writes"), "{error}");
    }
}

#[test]
fn a_row_on_which_the_query_fails_is_skipped_alone() {
    for scratch in [Scratch::postgres(), Scratch::mariadb()] {
        scratch.numbers(5);
        let sql = match scratch.database.dialect() {
            Dialect::Postgres => "SELECT 1 / (:id - 3) AS v",
            _ => "SELECT 9223372036854775807 + (:id = 3) AS v",
        };
        for sees_writes in [false, true] {
            let lookup = scratch.lookup(sql).sees_writes(sees_writes);
            let step = scratch.enriching(lookup, 100, "id integer, v bigint");
            run(step.skip(Skip::up_to(1).on("data")), JobParameters::new()).unwrap();
            assert_eq!(scratch.sql("SELECT id FROM found ORDER BY id"), ["1", "2", "4", "5"]);
        }
    }
}
