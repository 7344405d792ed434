//! The `query` reader.

use chunkwise_core::{Result, Schema, Step, Type};
use chunkwise_sql::{QueryReader, Sql};

use super::processor::column_entry;
use super::{Declared, Downstream, ReaderPlan};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::facts::Facts;
use crate::late::Late;

struct QueryReaderPlan {
    connection: Connection,
    sql: Sql,
    key: Vec<Late<String>>,
    types: Vec<(String, Late<Type>)>,
}

pub(super) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let connection = table.required("connection", Connection::read);
    let sql = table.required("sql", |node| Facts::default().read_sql(node));
    let key = table.required("key", |node| node.one_or_more(Late::read));
    let types = table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
    Some(Box::new(QueryReaderPlan {
        connection: connection?,
        sql: sql?,
        key: key?,
        types: types.unwrap_or_default(),
    }))
}

impl QueryReaderPlan {
    fn opener(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<impl Fn() -> QueryReader + use<>> {
        let database = self.connection.bind(binder, connections);
        let (key, types) = (binder.list(&self.key), binder.entries(&self.types));
        let (database, sql, key, types) = (database?, self.sql.clone(), key?, types?);
        Some(move || database.query(sql.clone()).key(key.clone()).types(types.clone()))
    }
}

impl ReaderPlan for QueryReaderPlan {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        let open = self.opener(binder, connections)?;
        Some(downstream?.behind(move |_| Ok(open())))
    }

    /// Only the database knows the columns.
    fn declared(&self, _: &mut Binder<'_>) -> Option<Declared> {
        None
    }

    fn header(&self, _: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        None
    }
}
