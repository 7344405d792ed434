//! What the writers that run statements for each row need to know about tables and statements.

use std::sync::Arc;

use chunkwise_core::{Error, Result, Type, Value, class};
use mysql::Statement;
use mysql::consts::ColumnFlags;
use mysql::prelude::Queryable;

use super::column::Column;
use super::connection::MyConnection;
use super::{batch, catalog, upsert, values};
use crate::Dialect;
use crate::connection::{Connection, Fields};
use crate::statement::shape::Shape;
use crate::statement::{dotted_names, split_at_word, with_marks};
use crate::table::TableName;
use crate::writing::keyed::Keyed;
use crate::writing::{
    Bulk, Call, Omitted, Outcome, Prepared, Purpose, Refusal, Table, TableColumn, Writable,
    gathered,
};

/// A part that is an expression, or just the start of a column, gets no name.
const KEY_FACTS: &str =
    "INDEX_NAME, NON_UNIQUE = 0, IF(SUB_PART IS NULL, COALESCE(COLUMN_NAME, ''), '')";
const REFERENCE_FACTS: &str = "REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, COLUMN_NAME";

impl Writable for MyConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        let Some(table) = catalog::locate(self, table)? else { return Ok(None) };
        let fragility = match table.require_rollback(self) {
            Err(error) if !error.is(class::CONFIG) => return Err(error),
            checked => checked.err(),
        };
        let is_plain = table.is_plain(self, &["INSERT", "UPDATE"])?;
        let columns = Column::all_of(self, &table)?.into_iter().map(|column| TableColumn {
            name: column.name.clone(),
            // A trigger may fill it.
            when_omitted: if column.has_default || !is_plain {
                Omitted::Filled
            } else {
                Omitted::Refused
            },
            is_generated: column.is_generated,
            adds: column.adds(),
            fit: Arc::new(column),
        });
        let columns = columns.collect();
        let mut keys = Vec::new();
        for mut row in table
            .describe(self, KEY_FACTS, "STATISTICS", "INDEX_NAME, SEQ_IN_INDEX")?
            .into_iter()
            .map(Fields::of)
        {
            if let (index, true, column) = (row.take::<String>()?, row.take()?, row.take()?) {
                keys.push((index, column));
            }
        }
        let (keys, mut references) = (gathered(keys), Vec::new());
        for mut row in table
            .describe(self, REFERENCE_FACTS, "KEY_COLUMN_USAGE", "1, 2")?
            .into_iter()
            .map(Fields::of)
        {
            if let (Some(database), Some(name), column) = (row.take()?, row.take()?, row.take()?) {
                references
                    .push((TableName::of(&[database, name]).quoted_in(Dialect::Mysql), column));
            }
        }
        let primary_key =
            keys.iter().find(|(index, key)| index == "PRIMARY" && !key.contains(&String::new()));
        Ok(Some(Table {
            dialect: Dialect::Mysql,
            name: table.to_string(),
            columns,
            primary_key: primary_key.map(|(_, key)| key.clone()).unwrap_or_default(),
            unique_keys: keys.into_iter().map(|(_, key)| key).collect(),
            references: gathered(references),
            is_plain,
            fragility,
        }))
    }

    fn require_create(&mut self, table: &TableName) -> Result<()> {
        // The server checks rights as it prepares.
        self.prepare(&format!("CREATE TABLE {} (id int)", table.quoted_in(Dialect::Mysql)))?;
        let [database, _] = table.parts() else { return Ok(()) };
        match self
            .query(
                "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
                &[database.as_str().into()],
            )?
            .is_empty()
        {
            true => Err(Error::config(format!("there is no database {database}"))),
            false => Ok(()),
        }
    }

    fn prepare_for_rows(&mut self, sql: &str, _: &[Option<Type>], _: Purpose) -> Result<Prepared> {
        let shape = Shape::of(sql, Dialect::Mysql);
        if shape.ignores_errors {
            return Err(Error::config("with IGNORE, MySQL cuts a value that does not fit")
.with_hint("to pass over a row that is already there, write ON DUPLICATE KEY UPDATE id = id"));
        }
        if shape.verb == "CALL" {
            self.require_procedure(sql)?;
        }
        let (statement, returning, sql) =
            match split_at_word(sql, "RETURNING", Dialect::Mysql).zip(shape.targets.first()) {
                Some(((head, list), target)) => {
                    // MariaDB does not tell what it will return until it runs.
                    let table = TableName::of(&target.table).quoted_in(Dialect::Mysql);
                    let returning = self.prepare(&format!("SELECT {list}\nFROM {table}"))?;
                    let sql = if self.link().is_mariadb {
                        sql
                    } else {
                        require_generated_key(&shape, head, &returning).map(|()| head)?
                    };
                    (self.prepare(sql)?, Some(returning), sql)
                }
                None => (self.prepare(sql)?, None, sql),
            };
        let columns = returning.as_ref().unwrap_or(&statement).columns();
        // The server can only guess the type of what it computes from a value.
        let ty =
            |column| Some(values::type_of(column)).filter(|_| !column.org_name_ref().is_empty());
        Ok(Prepared {
            sql: sql.to_owned(),
            fits: vec![None; statement.num_params().into()],
            returns: columns
                .iter()
                .map(|column: &mysql::Column| (column.name_str().into_owned(), ty(column)))
                .collect(),
        })
    }

    fn run_calls(&mut self, calls: &[Call<'_>], done: &mut Vec<Outcome>) -> Result<(), Refusal> {
        batch::run(self, calls, done)
    }

    fn bulk_upsert(&mut self, keyed: &Keyed<'_>) -> Result<Option<Box<dyn Bulk>>> {
        upsert::plan(self, keyed)
    }
}

impl MyConnection {
    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        let native = with_marks(sql, Dialect::Mysql, || "?".to_owned());
        self.call(|conn| conn.prep(&native))
    }

    /// The server looks for a procedure only when the `call` runs.
    fn require_procedure(&mut self, call: &str) -> Result<()> {
        let Some(parts) = dotted_names(call, Dialect::Mysql).into_iter().nth(1) else {
            return Ok(());
        };
        let names: [Value; 2] =
            [parts.iter().nth_back(1).cloned().into(), parts.last().cloned().into()];
        let sql = "SELECT 1 FROM information_schema.ROUTINES
            WHERE ROUTINE_SCHEMA = COALESCE(?, DATABASE()) AND ROUTINE_NAME = ? AND ROUTINE_TYPE = 'PROCEDURE'";
        match self.catalog()?.query(sql, &names)?.is_empty() {
            true => Err(Error::config(format!(
                "there is no procedure {} that the user may call",
                parts.join(".")
            ))),
            false => Ok(()),
        }
    }
}

/// MySQL has no `RETURNING`, but its answer to an `INSERT` holds the `AUTO_INCREMENT` value.
fn require_generated_key(shape: &Shape, head: &str, returning: &Statement) -> Result<()> {
    let is_key = |column: &mysql::Column| column.flags().contains(ColumnFlags::AUTO_INCREMENT_FLAG);
    let is_insert =
        shape.verb == "INSERT" && split_at_word(head, "DUPLICATE", Dialect::Mysql).is_none();
    if is_insert && returning.columns().iter().all(is_key) {
        return Ok(());
    }
    Err(Error::config("MySQL can return only the AUTO_INCREMENT column of a plain INSERT")
        .with_hint("fetch other columns with a SELECT behind it"))
}
