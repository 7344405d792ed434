//! The `query` reader.

use chunkwise_core::{Result, Schema, Step, Type};
use chunkwise_sql::{QueryReader, Reach, Sql};

use super::processor::column_entry;
use super::state::{MarkPlan, StatePlan};
use super::{Declared, Downstream, ReaderPlan, copies};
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
    mark: Option<MarkPlan>,
    place: Place,
}

pub(super) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let connection = table.required("connection", Connection::read);
    let sql = table.required("sql", |node| Facts::default().read_sql(node));
    let key = table.required("key", |node| node.one_or_more(Late::read));
    let types = table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
    Some(Box::new(QueryReaderPlan {
        mark: table.optional("mark", MarkPlan::read),
        connection: connection?,
        sql: sql?,
        key: key?,
        types: types.unwrap_or_default(),
        place: table.node.place(),
    }))
}

impl QueryReaderPlan {
    fn reader(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<QueryReader> {
        let database = self.connection.bind(binder, connections);
        let (key, types) = (binder.list(&self.key), binder.entries(&self.types));
        Some(database?.query(self.sql.clone()).key(key?).types(types?))
    }

    fn reach(&self) -> Reach {
        Reach::of(std::slice::from_ref(&self.sql))
    }
}

impl ReaderPlan for QueryReaderPlan {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        let reader = self.reader(binder, connections);
        let Some(plan) = &self.mark else {
            return Some(downstream?.behind(copies(reader?)));
        };
        let mark = plan.bind(reader, binder)?;
        Some(downstream?.behind(copies(mark.reader())).listener(mark))
    }

    /// Only the database knows the columns.
    fn declared(&self, _: &mut Binder<'_>) -> Option<Declared> {
        None
    }

    fn header(&self, _: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        None
    }

    fn inquire(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Schema> {
        let mut reader = self.reader(binder, connections)?;
        if let Some(plan) = &self.mark {
            reader = plan.bind(Some(reader), binder)?.reader();
        }
        binder.inquire(&self.place, &self.reach(), |scope| {
            reader.columns(scope).map_err(|error| vec![error])
        })
    }

    fn query(&self) -> Option<(&Connection, Reach)> {
        Some((&self.connection, self.reach()))
    }

    fn key(&self, binder: &mut Binder<'_>) -> Vec<String> {
        binder.list(&self.key).unwrap_or_default()
    }

    fn mark(&self) -> Option<&StatePlan> {
        self.mark.as_ref().map(|mark| &mark.state)
    }
}
