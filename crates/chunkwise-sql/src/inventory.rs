//! All the tables of a database, for a test that compares one run's outcome with another's.

use std::collections::VecDeque;

use chunkwise_core::{Result, Value};

use crate::connection::Fields;
use crate::{Database, Dialect};

/// Those that record runs, each before any that it refers to. The first have our prefix.
const OWN_HISTORY: [&str; 7] =
    ["checkpoint", "reject", "identity", "series", "note", "step_details", "job_details"];
const BATCH_HISTORY: [&str; 6] = [
    "step_execution_context",
    "step_execution",
    "job_execution_context",
    "job_execution_params",
    "job_execution",
    "job_instance",
];
const OWN_OTHERS: [&str; 3] = ["repository", "lease", "dedup"];

// Each gives schema, table, column, and whether the column's default is a clock, a counter or chance.
// SQLite's counters are part of the transaction.
const OF_SQLITE: &str =
    "SELECT '', t.name, c.name, coalesce(c.dflt_value LIKE 'current!_%' ESCAPE '!'
        OR c.dflt_value LIKE '%(%current!_%' ESCAPE '!' OR c.dflt_value LIKE '%random%(%'
        OR c.dflt_value LIKE '%time(%' OR c.dflt_value LIKE '%date(%'
        OR c.dflt_value LIKE '%julianday(%' OR c.dflt_value LIKE '%unixepoch(%', 0)
    FROM (SELECT name FROM pragma_table_list t WHERE schema = 'main' AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
        AND (type = 'table' OR (type = 'virtual' AND EXISTS
            (SELECT 1 FROM pragma_table_list s WHERE s.type = 'shadow' AND instr(s.name, t.name || '_') = 1)))
    ) t, pragma_table_info(t.name) c
    ORDER BY t.name, c.cid";
const OF_POSTGRES: &str = "SELECT n.nspname::text, t.relname::text, c.attname::text,
        (c.attidentity <> '' OR coalesce(pg_get_expr(d.adbin, d.adrelid), '')
            ~* '(nextval|now|timestamp|random|uuid[a-z0-9_]*)[(]|current_(date|time)|localtime')::int::bigint
    FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
    JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
    LEFT JOIN pg_attrdef d ON d.adrelid = t.oid AND d.adnum = c.attnum
    WHERE t.relkind IN ('r', 'p') AND NOT t.relispartition
        AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    ORDER BY 1, 2, c.attnum";
const OF_MYSQL: &str = "SELECT c.TABLE_SCHEMA, c.TABLE_NAME, c.COLUMN_NAME,
        CAST(lower(concat(c.EXTRA, ' ', coalesce(c.COLUMN_DEFAULT, '')))
            REGEXP 'auto_increment|current_timestamp|(timestamp|now|rand|uuid|curdate|nextval)[(]' AS SIGNED)
    FROM information_schema.COLUMNS c
    WHERE c.TABLE_SCHEMA = ? AND c.TABLE_NAME IN (SELECT TABLE_NAME FROM information_schema.TABLES
        WHERE TABLE_SCHEMA = ? AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED'))
    ORDER BY 2, c.ORDINAL_POSITION";

/// The tables of one database.
pub struct Inventory {
    database: Database,
    /// What the names of Spring Batch's tables begin with, in lower case.
    prefix: String,
    tables: Vec<Table>,
}

/// One of them.
#[derive(Clone)]
pub struct Table {
    /// Empty on SQLite.
    pub schema: String,
    /// Its name, without the schema.
    pub name: String,
    /// The columns that [`Inventory::read`] gives.
    pub columns: Vec<String>,
    /// The others, whose default is a clock, a counter that no rollback resets, or chance.
    pub volatile: Vec<String>,
}

impl Inventory {
    /// Lists all schemas on PostgreSQL. On MySQL it lists the URL's database, and the repository's
    /// `schema`. `prefix` is that of the repository's tables.
    pub fn of(database: &Database, schema: Option<&str>, prefix: Option<&str>) -> Result<Self> {
        let prefix = prefix.unwrap_or("BATCH_");
        let (schema, prefix) = match prefix.split_once('.') {
            Some((own, prefix)) => (schema.or(Some(own)), prefix),
            None => (schema, prefix),
        };
        let mut tables = Vec::<Table>::new();
        for row in columns(database, schema).map_err(|error| error.at(database))? {
            let mut fields = Fields::of(row);
            let (schema, name, column) =
                (text(&mut fields)?, text(&mut fields)?, text(&mut fields)?);
            let known = tables.pop_if(|last| last.schema == schema && last.name == name);
            let (columns, volatile) = Default::default();
            let mut table = known.unwrap_or(Table { schema, name, columns, volatile });
            if fields.count()? == 0 { &mut table.columns } else { &mut table.volatile }
                .push(column);
            tables.push(table);
        }
        Ok(Self { database: database.clone(), prefix: prefix.to_lowercase(), tables })
    }

    /// Those that hold the user's data, marks and sequences.
    pub fn data(&self) -> impl Iterator<Item = Table> {
        let data = self.tables.iter().filter(|table| {
            let is_counter =
                table.name.to_lowercase().strip_prefix(&self.prefix).is_some_and(|rest| {
                    rest.ends_with("_seq")
                        && (rest.starts_with("job_") || rest.starts_with("step_"))
                });
            let is_own = OWN_OTHERS.iter().any(|noun| table.is_own(noun));
            self.place_in_history(table).is_none() && !is_counter && !is_own
        });
        data.cloned().map(|mut table| {
            if table.is_own("state") {
                table.columns = ["kind", "name", "value"].map(str::to_owned).into();
            }
            table
        })
    }

    /// Deletes all executions, checkpoints and rejects, so that any job starts as a new instance.
    pub fn forget_runs(&self) -> Result<()> {
        let history = self.tables.iter().filter_map(|it| Some((self.place_in_history(it)?, it)));
        let mut history: Vec<_> = history.collect();
        if history.is_empty() {
            return Ok(());
        }
        history.sort_by_key(|(place, _)| *place);
        let mut connection = self.database.driver.connect()?;
        history.into_iter().try_for_each(|(_, table)| {
            let name = table.quoted(self.database.dialect());
            let deleted = connection.execute(&format!("DELETE FROM {name}"), &[]);
            deleted.map(drop).map_err(|error| error.at(&self.database))
        })
    }

    /// Hands `take` each row of `table`, in no order.
    pub fn read(&self, table: &Table, mut take: impl FnMut(&[Value]) -> Result<()>) -> Result<()> {
        let dialect = self.database.dialect();
        let cast = if dialect == Dialect::Postgres { "::text" } else { "" };
        let columns: Vec<_> = table.columns.iter().map(|it| dialect.quoted(it) + cast).collect();
        let columns = if columns.is_empty() { "1".to_owned() } else { columns.join(", ") };
        let mut sql = format!("SELECT {columns} FROM {}", table.quoted(dialect));
        // Other kinds name an execution, or a place in a broker.
        if table.is_own("state") {
            sql += " WHERE kind IN ('mark', 'sequence')";
        }
        let mut read = || -> Result<()> {
            let mut cursor = self.database.driver.connect_to_read()?.stream(&sql, &[])?;
            let (mut rows, mut has_more) = (VecDeque::new(), true);
            while has_more {
                has_more = cursor.fetch(&mut rows)?;
                rows.drain(..).try_for_each(|row| take(&row))?;
            }
            Ok(())
        };
        read().map_err(|error| error.about(format_args!("table {}", table.name)).at(&self.database))
    }

    fn place_in_history(&self, table: &Table) -> Option<usize> {
        let name = table.name.to_lowercase();
        let of_batch =
            || BATCH_HISTORY.iter().position(|it| name.strip_prefix(&self.prefix) == Some(it));
        let own = OWN_HISTORY.iter().position(|noun| table.is_own(noun));
        own.or_else(|| Some(OWN_HISTORY.len() + of_batch()?))
    }
}

impl Table {
    fn is_own(&self, noun: &str) -> bool {
        self.name.to_lowercase().ends_with(&format!("chunkwise_{noun}"))
    }

    fn quoted(&self, dialect: Dialect) -> String {
        match &*self.schema {
            "" => dialect.quoted(&self.name),
            schema => format!("{}.{}", dialect.quoted(schema), dialect.quoted(&self.name)),
        }
    }
}

fn columns(database: &Database, schema: Option<&str>) -> Result<Vec<Vec<Value>>> {
    let mut connection = database.driver.connect()?;
    match database.dialect() {
        Dialect::Sqlite => connection.query(OF_SQLITE, &[]),
        Dialect::Postgres => connection.query(OF_POSTGRES, &[]),
        Dialect::Mysql => {
            let mut schemas = connection.query("SELECT database()", &[])?.concat();
            schemas.extend(schema.map(Value::from));
            schemas.dedup();
            let each = schemas.into_iter().map(|it| connection.query(OF_MYSQL, &[it.clone(), it]));
            Ok(each.collect::<Result<Vec<_>>>()?.concat())
        }
    }
}

/// MySQL's catalog gives some names as bytes.
fn text(fields: &mut Fields) -> Result<String> {
    Ok(match fields.take::<Value>()? {
        Value::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        other => other.to_string(),
    })
}
