//! Inserts rows: by `LOAD DATA` where that takes them without a word, and otherwise many to a
//! prepared `INSERT`.

use std::borrow::Cow;

use chunkwise_core::{Error, Result, Schema, Value, class};
use chunkwise_row::Row;
use mysql::Value as Wire;

use super::column::Column;
use super::connection::{MyConnection, weight};
use super::infile::Infile;
use super::{catalog, quoted, values};
use crate::connection::{Connection, Loader, native};
use crate::table::TableName;

/// For fewer rows, one `INSERT` is as fast.
const FEWEST_FOR_INFILE: usize = 64;
const MOST_ROWS: usize = 1024;
const MOST_MARKS: usize = 65_535;
const MOST_BYTES: usize = 1 << 20;
const NAME_CHARACTERS: usize = 64;

pub(super) fn plan(
    connection: &mut MyConnection,
    table: &TableName,
    schema: &Schema,
) -> Result<Option<Box<dyn Loader>>> {
    let column_names = schema.columns().iter().map(|column| column.name.as_str());
    table.parts().iter().map(String::as_str).chain(column_names).try_for_each(check_length)?;
    let Some(table) = catalog::locate(connection, table)? else { return Ok(None) };
    table.require_rollback(connection)?;
    let columns = Column::matching(connection, &table, schema)?;
    // A trigger would run twice for the rows that are redone, and might do what no rollback undoes.
    // MySQL's LOAD DATA makes up a value for a column with no default, without a warning.
    let is_filled = |column: &Column| {
        column.has_default || columns.iter().any(|given| given.name == column.name)
    };
    let is_exact = table.is_plain(connection, &["INSERT"])?
        && Column::all_of(connection, &table)?.iter().all(is_filled);
    let infile = is_exact.then(|| Infile::plan(&table, &columns));
    Ok(Some(Box::new(Load {
        infile,
        inserts: Inserts::new(&table.to_string(), columns, String::new()),
    })))
}

fn check_length(name: &str) -> Result<()> {
    match name.chars().count() {
        ..=NAME_CHARACTERS => Ok(()),
        length => Err(Error::config(format!(
            "the name \"{name}\" has {length} characters, and MySQL's limit is {NAME_CHARACTERS}"
        ))
        .with_hint("choose a shorter name; `rename` gives a column one")),
    }
}

struct Load {
    infile: Option<Infile>,
    inserts: Inserts,
}

impl Loader for Load {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        let connection = native::<MyConnection>(connection)?;
        if let Some(infile) = &self.infile
            && connection.link().takes_infile
            && rows.len() >= FEWEST_FOR_INFILE
            && infile.load(connection, &self.inserts.columns, rows)?
        {
            return Ok(());
        }
        self.inserts.run(connection, rows)
    }
}

/// `INSERT`s of many rows, each within the server's limits on bytes and marks.
pub(super) struct Inserts {
    head: String,
    marks: String,
    tail: String,
    columns: Vec<Column>,
}

impl Inserts {
    /// `tail` stands behind the last row.
    pub fn new(table: &str, columns: Vec<Column>, tail: String) -> Self {
        let names =
            columns.iter().map(|column| quoted(&column.name)).collect::<Vec<_>>().join(", ");
        let marks = format!("({})", columns.iter().map(Column::mark).collect::<Vec<_>>().join(","));
        Self { head: format!("INSERT INTO {table} ({names}) VALUES "), marks, tail, columns }
    }

    /// Stops at the first row that is refused, and names it.
    pub fn run(&self, connection: &mut MyConnection, rows: &[Row]) -> Result<()> {
        let room = connection.room().min(MOST_BYTES);
        let most = MOST_ROWS
            .min(MOST_MARKS / self.columns.len().max(1))
            .min(room / 2 / (self.marks.len() + 1));
        let (mut done, mut most) = (0, most.max(1));
        while done < rows.len() {
            let (count, values) = self
                .batch(&rows[done..], most, room)
                .map_err(|(at, error)| error.for_item(done + at))?;
            let sql = [&*self.head, &vec![&*self.marks; count].join(","), &self.tail].concat();
            match connection.execute_native(&sql, values) {
                Ok(_) => done += count,
                Err(error) if !error.is("data") && !error.is(class::RAISED) => return Err(error),
                Err(error) if count == 1 => return Err(error.for_item(done)),
                // The server has undone the whole statement, and does not say which row it refused.
                Err(_) => most = count / 2,
            }
        }
        Ok(())
    }

    /// The values of the first rows. Their number is a power of two, so that few statements are prepared.
    fn batch(
        &self,
        rows: &[Row],
        most: usize,
        room: usize,
    ) -> Result<(usize, Vec<Wire>), (usize, Error)> {
        let (mut count, mut bytes, mut batch) = (0_usize, 0, Vec::new());
        for row in &rows[..1 << rows.len().min(most).ilog2()] {
            for value in fitted(&self.columns, row).map_err(|error| (count, error))? {
                let value =
                    value.and_then(|value| values::sent(&value)).map_err(|error| (count, error))?;
                bytes += weight(&value);
                batch.push(value);
            }
            if bytes > room {
                break;
            }
            count += 1;
        }
        let count = 1 << count.max(1).ilog2();
        batch.truncate(count * self.columns.len());
        Ok((count, batch))
    }
}

pub(super) fn fitted<'a>(
    columns: &[Column],
    Row(values): &'a Row,
) -> Result<impl Iterator<Item = Result<Cow<'a, Value>>>> {
    if values.len() != columns.len() {
        return Err(Error::internal("a row does not have the columns that the writer was told"));
    }
    Ok(values.iter().zip(columns).map(|(value, column)| column.fit(value)))
}
