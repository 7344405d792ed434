//! SQLite's catalogue, and prepared statements that run for each row.

use std::sync::Arc;

use chunkwise_core::{Error, Result, Type};

use super::connection::{SqliteConnection, loaded, stored};
use super::errors::classify;
use super::loader::Target;
use crate::Dialect;
use crate::connection::{Connection, Fields};
use crate::statement::numbered;
use crate::table::{TableName, temporary};
use crate::writing::{
    Call, Omitted, Outcome, Prepared, Purpose, Refusal, Table, TableColumn, Writable, gathered,
};

/// A key of one `INTEGER` column is the row id, and fills itself.
const COLUMNS: &str = "SELECT name, type, pk > 0, \"notnull\" AND dflt_value IS NULL
        AND NOT (pk > 0 AND type = 'INTEGER' COLLATE NOCASE AND max(pk) OVER () = 1)
    FROM pragma_table_info(?, ?) ORDER BY cid";

/// A part that is an expression has no name.
const KEYS: &str = "SELECT i.name, coalesce(c.name, '') FROM pragma_index_list(?, ?) i, pragma_index_info(i.name) c
    WHERE i.\"unique\" AND NOT i.partial ORDER BY 1";

impl Writable for SqliteConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        let database = table.parts().iter().nth_back(1).map_or("main", String::as_str);
        if database.eq_ignore_ascii_case("temp") {
            return Err(temporary());
        }
        let names = [table.parts().last().cloned().into(), database.into()];
        let (mut columns, mut primary_key) = (Vec::new(), Vec::new());
        for mut row in self.query(COLUMNS, &names)?.into_iter().map(Fields::of) {
            let (name, declared, is_key): (String, String, bool) =
                (row.take()?, row.take()?, row.take()?);
            let when_omitted = if row.take()? { Omitted::Refused } else { Omitted::Filled };
            let target = Target::new(name.clone(), &declared, is_key);
            primary_key.extend(is_key.then(|| name.clone()));
            columns.push(TableColumn {
                name,
                when_omitted,
                is_generated: false,
                adds: target.holds_integers().then_some(Type::Integer),
                fit: Arc::new(target),
            });
        }
        if columns.is_empty() {
            return Ok(None);
        }
        let keys = self.query(KEYS, &names)?.into_iter().map(Fields::of);
        let keys = keys.map(|mut row| Ok((row.take::<String>()?, row.take()?)));
        let keys = gathered(keys.collect::<Result<_>>()?).into_iter().map(|(_, key)| key);
        Ok(Some(Table {
            dialect: Dialect::Sqlite,
            name: table.quoted(),
            columns,
            unique_keys: keys.chain([primary_key.clone()]).collect(),
            primary_key,
            // With no round trips to save, nothing here is reordered, and nobody asks.
            references: Vec::new(),
            is_plain: false,
            fragility: None,
        }))
    }

    fn require_create(&mut self, table: &TableName) -> Result<()> {
        match table.parts() {
            [database, _] if !database.eq_ignore_ascii_case("main") => {
                Err(Error::config(format!("there is no database {database}")))
            }
            _ => Ok(()),
        }
    }

    fn prepare_for_rows(&mut self, sql: &str, _: &[Option<Type>], _: Purpose) -> Result<Prepared> {
        let sql = numbered(sql, Dialect::Sqlite);
        let statement = self.prepare(&sql)?;
        let fits = vec![None; statement.parameter_count()];
        let returns = statement.column_names().map(|name| (name.to_owned(), None)).collect();
        Ok(Prepared { sql, fits, returns })
    }

    fn run_calls(&mut self, calls: &[Call<'_>], done: &mut Vec<Outcome>) -> Result<(), Refusal> {
        let mut scratch = Vec::new();
        for calls in calls.chunk_by(|a, b| std::ptr::eq(a.statement, b.statement)) {
            let mut statement = self.prepare(&calls[0].statement.sql)?;
            for call in calls {
                for (at, value) in call.values.iter().enumerate() {
                    let value = stored(value, &mut scratch)
                        .map_err(|error| Refusal { error, value: Some(at) })?;
                    statement.raw_bind_parameter(at + 1, value).map_err(classify)?;
                }
                let (before, mut outcome) = (self.total_changes(), Outcome::default());
                let mut rows = statement.raw_query();
                while let Some(row) = rows.next().map_err(classify)? {
                    if outcome.count == 0 {
                        let values = call
                            .wanted
                            .iter()
                            .map(|at| loaded(row.get_ref(*at).map_err(classify)?));
                        outcome.values = values.collect::<Result<_>>()?;
                    }
                    outcome.count += 1;
                }
                // The total also counts what a view's trigger has changed.
                outcome.count = outcome.count.max(u64::from(self.total_changes() != before));
                done.push(outcome);
            }
        }
        Ok(())
    }
}
