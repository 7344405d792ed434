//! What PostgreSQL's catalogue says about a table.

use std::sync::Arc;

use chunkwise_core::{Error, Result, Type, class};

use super::column::{Column, Kind};
use super::connection::PgConnection;
use super::durability::require_durable;
use super::loader::check_length;
use crate::Dialect;
use crate::connection::{Connection, Fields, single};
use crate::table::TableName;
use crate::writing::{Omitted, Table, TableColumn, gathered};

/// Whether it is plain, and whether a BEFORE (2) INSERT (4) trigger or a rule may fill its columns.
const TRAITS: &str = "WITH t AS (SELECT * FROM pg_class WHERE oid = to_regclass(?)),
    triggers AS (SELECT tgtype FROM pg_trigger, t WHERE NOT tgisinternal
        AND (tgrelid = t.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(t.oid))))
    SELECT (relkind = 'p' OR (relkind = 'r' AND NOT relhassubclass AND NOT relispartition))
            AND NOT relhasrules AND NOT row_security_active(oid) AND NOT EXISTS (SELECT FROM triggers),
        relhasrules OR EXISTS (SELECT FROM triggers WHERE tgtype & 6 = 6)
    FROM t";

const OMITTED: &str = "SELECT attnotnull AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL,
        EXISTS (SELECT FROM pg_attrdef d
            JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid
                AND refclassid = 'pg_class'::regclass
            JOIN pg_class s ON s.oid = refobjid
            WHERE adrelid = attrelid AND adnum = attnum
                AND CASE WHEN relkind = 'S' THEN NOT has_sequence_privilege(s.oid, 'USAGE, UPDATE') END)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

const KEYS: &str = "SELECT indexrelid::bigint, indisprimary, indimmediate, attname
    FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])
    WHERE indrelid = to_regclass(?) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    ORDER BY 1, attnum";

const REFERENCES: &str = "SELECT format('%s.%I', relnamespace::regnamespace, relname), attname
    FROM pg_constraint JOIN pg_class c ON c.oid = confrelid
        JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
    WHERE conrelid = to_regclass(?) AND contype = 'f' ORDER BY 1";

pub(super) fn describe(connection: &mut PgConnection, table: &TableName) -> Result<Option<Table>> {
    table.parts().iter().try_for_each(|part| check_length(part))?;
    let Some(name) = table.locate(connection)? else { return Ok(None) };
    let fragility = match require_durable(connection, &name) {
        Err(error) if !error.is(class::CONFIG) => return Err(error),
        checked => checked.err(),
    };
    let columns = Column::all_of(connection, &name)?;
    let mut rows = |sql| {
        Result::<Vec<_>>::Ok(
            connection.query(sql, &[name.as_str().into()])?.into_iter().map(Fields::of).collect(),
        )
    };
    let mut traits = rows(TRAITS)?.pop().ok_or_else(|| Error::config("the table has vanished"))?;
    let (is_plain, may_be_filled): (bool, bool) = (traits.take()?, traits.take()?);
    let columns = columns.into_iter().zip(rows(OMITTED)?).map(|(column, mut row)| {
        let when_omitted = match (row.take()?, row.take()?) {
            (true, _) if !may_be_filled => Omitted::Refused,
            (_, true) => Omitted::Denied,
            _ => Omitted::Filled,
        };
        let (name, adds) =
            (column.name.clone(), matches!(column.kind, Kind::Integer(_)).then_some(Type::Integer));
        Ok(TableColumn {
            name,
            when_omitted,
            is_generated: column.is_generated,
            adds,
            fit: Arc::new(column),
        })
    });
    let columns = columns.collect::<Result<_>>()?;
    let keys = rows(KEYS)?
        .into_iter()
        .map(|mut row| Ok(((row.take()?, row.take()?, row.take()?), row.take()?)));
    let keys: Vec<((i64, bool, bool), _)> = gathered(keys.collect::<Result<_>>()?);
    let references = rows(REFERENCES)?.into_iter().map(|mut row| Ok((row.take()?, row.take()?)));
    let references = gathered(references.collect::<Result<_>>()?);
    let primary_key =
        keys.iter().find(|((_, is_primary, _), _)| *is_primary).map(|(_, key)| key.clone());
    let unique_keys =
        keys.into_iter().filter(|((.., is_immediate), _)| *is_immediate).map(|(_, key)| key);
    Ok(Some(Table {
        dialect: Dialect::Postgres,
        name,
        columns,
        primary_key: primary_key.unwrap_or_default(),
        unique_keys: unique_keys.collect(),
        references,
        is_plain,
        fragility,
    }))
}

pub(super) fn require_create(connection: &mut PgConnection, table: &TableName) -> Result<()> {
    let schema = table.parts().iter().nth_back(1);
    let sql = "SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace
        WHERE nspname = coalesce(?, current_schema())";
    let may = single(connection.query(sql, &[schema.cloned().into()])?)?;
    let schema =
        schema.map_or("its current schema".to_owned(), |name| format!("the schema {name}"));
    match may {
        Some(true) => Ok(()),
        Some(false) => Err(Error::config(format!("the role may not create tables in {schema}"))),
        None => Err(Error::config(format!("the role does not find {schema}"))),
    }
}
