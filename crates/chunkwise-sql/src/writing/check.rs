//! Finds what would keep a step from writing, and changes nothing.

use std::collections::HashSet;

use chunkwise_core::{Column, Error, Result, Schema, Scope, Type, Value};

use super::compile::{Compiler, Entry};
use super::keyed::{Keyed, key_of, lacks_key};
use super::program::Binding;
use super::{Omitted, Purpose, Table, Writable};
use crate::connection::Connection;
use crate::rejects::RejectTable;
use crate::statement::shape::{Shape, words};
use crate::statement::{Marked, refuse_transaction_control};
use crate::table::{TableName, match_columns};
use crate::{Database, Mode};

/// What `find` finds, and then what keeps the step from storing its checkpoint.
pub(crate) fn on(
    database: &Database,
    find: impl FnOnce(&mut dyn Connection) -> Result<Vec<Error>>,
) -> Vec<Error> {
    let problems = database.driver.connect_to_check().and_then(|mut connection| {
        let mut problems = find(&mut *connection).unwrap_or_else(|error| vec![error]);
        problems.extend(own_tables(&mut *connection, &database.checkpoint_table)?);
        Ok(problems)
    });
    problems
        .unwrap_or_else(|error| vec![error])
        .into_iter()
        .map(|error| error.at(database))
        .collect()
}

fn own_tables(connection: &mut dyn Connection, checkpoints: &str) -> Result<Vec<Error>> {
    if connection.locate(checkpoints)?.is_none() {
        let refused = connection.writable().require_create(&TableName::parse(checkpoints)?).err();
        let explain = |error: Error| {
            let error = error.about(format_args!("cannot create {checkpoints}"));
            error.with_hint("`chunkwise schema sql --target` prints it for someone who may")
        };
        return Ok(refused.map(explain).into_iter().collect());
    }
    let RejectTable(rejects) = RejectTable::beside(checkpoints);
    let fragile = [checkpoints, &rejects].map(|table| connection.require_rollback(table).err());
    let (connection, mut problems) =
        (connection.writable(), Vec::from_iter(fragile.into_iter().flatten()));
    for (table, deletes) in [(checkpoints, false), (&rejects, true)] {
        let mut statements = vec![
            format!("INSERT INTO {table} (step_key) VALUES ('')"),
            format!("UPDATE {table} SET job_name = '' WHERE step_key = ''"),
        ];
        statements.extend(deletes.then(|| format!("DELETE FROM {table} WHERE step_key = ''")));
        let refused = statements
            .iter()
            .find_map(|sql| connection.prepare_for_rows(sql, &[], Purpose::Check).err());
        let rights =
            if deletes { "SELECT, INSERT, UPDATE and DELETE" } else { "SELECT, INSERT and UPDATE" };
        problems.extend(refused.map(|error| {
            error
                .about(format_args!("table {table}"))
                .with_hint(format!("the job's role needs {rights} on it"))
        }));
    }
    Ok(problems)
}

/// What keeps rows with the columns `schema` from going into `table`.
pub(crate) fn table(
    connection: &mut dyn Writable,
    table: &Table,
    schema: Option<&Schema>,
    key: &[String],
    mode: Mode,
) -> Vec<Error> {
    let mut problems: Vec<_> = table.fragility.iter().cloned().collect();
    let key = key_of(table, key, mode).map_err(|error| problems.push(error)).ok();
    let mut matched = Vec::new();
    for column in schema.iter().flat_map(|schema| schema.columns()) {
        let alone = Schema::new([column.clone()]);
        match alone.and_then(|alone| match_columns(&alone, &table.columns, |column| &column.name)) {
            Ok(_) => matched.push(column.clone()),
            Err(error) => problems.push(error),
        }
    }
    let is_given = |name: &str| matched.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    let lacking: Vec<_> = key.iter().flatten().copied().filter(|name| !is_given(name)).collect();
    if schema.is_some() {
        problems.extend(lacking.iter().map(|name| lacks_key(name)));
        if mode != Mode::Update {
            problems.extend(omitted(
                table,
                matched.iter().map(|column| column.name.as_str()).chain(lacking.iter().copied()),
            ));
        }
    }
    // The rights are checked on the key, and on at least one more column.
    let mut more = table
        .columns
        .iter()
        .filter(|column| !column.is_generated)
        .map(|column| column.name.as_str());
    let more = more.find(|name| matched.is_empty() && !lacking.contains(name));
    matched.extend(lacking.into_iter().chain(more).map(|name| Column::new(name, Type::Text)));
    let mode = if key.is_some() { mode } else { Mode::Insert };
    let checked = Schema::new(matched).and_then(|schema| {
        Ok(Keyed::new(table, &schema, &key.unwrap_or_default(), mode)?.check(connection))
    });
    problems.extend(checked.unwrap_or_else(|error| vec![error]));
    problems
}

/// The columns that an insert into just those `given` cannot leave out.
pub(crate) fn omitted<'a>(table: &Table, given: impl Iterator<Item = &'a str>) -> Vec<Error> {
    let given: HashSet<_> =
        given.filter_map(|name| table.column(name)).map(|column| &column.name).collect();
    let omitted = table.columns.iter().filter(|column| !given.contains(&column.name));
    let problems = omitted.filter_map(|column| {
        let name = &column.name;
        match column.when_omitted {
            Omitted::Filled => None,
            Omitted::Refused => Some(
                Error::config(format!(
                    "column {name} is NOT NULL, has no default, and gets no value"
                ))
                .with_hint("give it a value, or a default"),
            ),
            #[cfg(feature = "postgres")]
            Omitted::Denied => Some(
                Error::config(format!("column {name}: the role may not use its sequence"))
                    .with_hint("grant USAGE on that sequence"),
            ),
        }
    });
    problems.collect()
}

/// The places that refuse even the values of their type that fit most easily.
pub(super) fn never_fitting(bindings: &[Binding]) -> impl Iterator<Item = Error> {
    bindings.iter().filter_map(|binding| {
        let (ty, fit) = binding.ty.zip(binding.fit.as_ref())?;
        let samples: &[&str] = match ty {
            Type::Text | Type::Json => return None,
            Type::Integer | Type::Decimal | Type::Float => &["0", "1", "2000", "20000101"],
            Type::Boolean => &["true"],
            Type::Date => &["2000-01-01"],
            Type::Time => &["00:00:00"],
            Type::Timestamp => &["2000-01-01 00:00:00"],
            Type::Timestamptz => &["2000-01-01 00:00:00+00"],
            Type::Bytes => &["\\x"],
        };
        let is_refused =
            |text: &&str| Value::parse(text, ty).is_ok_and(|value| fit.fit_value(&value).is_err());
        samples.iter().all(is_refused).then(|| {
            Error::config(format!("{}: no value of type {ty} fits it", binding.subject))
                .with_hint("convert the value with `set`, or change the column's type")
        })
    })
}

/// Words in the head of a `CREATE`, `ALTER` or `DROP` that name no object.
const DDL_WORDS: &[&str] = &[
    "table", "view", "index", "if", "not", "exists", "or", "on", "to", "set", "add", "column",
    "default", "null", "unique",
];

/// Checks the statements that run once, except those that an earlier one may make possible.
pub(crate) fn script(database: &Database, statements: Vec<Marked>, scope: &Scope) -> Vec<Error> {
    on(database, |connection| {
        let (dialect, connection) = (database.dialect(), connection.writable());
        let (mut problems, mut defined, mut is_blind) = (Vec::new(), HashSet::new(), false);
        for (statement, number) in statements.into_iter().zip(1..) {
            let (shape, words) =
                (Shape::of(&statement.sql, dialect), words(&statement.sql, dialect));
            let is_variable = |name: &&String| {
                matches!(name.split_once('.'), Some(("params" | "job" | "step", _)))
            };
            let unknown = statement.names.iter().filter(|name| !is_variable(name));
            let unknown = unknown.map(|name| super::compile::no_value(name));
            let found = unknown.chain(refuse_transaction_control(&statement.sql, dialect).err());
            problems.extend(found.map(|error| error.about(format_args!("statement {number}"))));
            match shape.verb.as_str() {
                "CREATE" | "ALTER" | "DROP" => {
                    is_blind |= words.iter().take(2).any(|word| word == "extension");
                    let head =
                        words.into_iter().skip(1).take_while(|word| word != "(" && word != "as");
                    defined.extend(head.filter(|word| !DDL_WORDS.contains(&word.as_str())));
                }
                "TRUNCATE" | "ANALYZE" | "VACUUM" | "LOCK" | "COMMENT" | "REFRESH" => {}
                // It may define anything, or change what names mean.
                _ if !shape.is_about_rows(dialect) => is_blind = true,
                _ if is_blind || words.iter().any(|word| defined.contains(word)) => {}
                verb => {
                    let mut compiler = Compiler::once(&mut *connection, dialect, scope);
                    compiler.add(&Entry { statement, each: false, allows_no_rows: true }, number);
                    problems.append(&mut compiler.problems);
                    is_blind = verb == "CALL";
                }
            }
        }
        Ok(problems)
    })
}
