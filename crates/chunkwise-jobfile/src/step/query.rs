//! The `query` reader.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Step, Type};
use chunkwise_row::GroupBy;
use chunkwise_sql::{Mark, QueryReader, Reach, Sql};

use super::partition::{By, Cut, NewPartitioner};
use super::processor::column_entry;
use super::state::{MarkPlan, StatePlan};
use super::{Declared, Downstream, ReaderPlan, copies};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::facts::Facts;
use crate::late::Late;

const DEFAULT_RANGES: NonZeroUsize = NonZeroUsize::new(8).unwrap();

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

    /// The reader, within the limits of its mark.
    fn limited(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<QueryReader> {
        let reader = self.reader(binder, connections);
        match &self.mark {
            Some(plan) => Some(plan.bind(reader, binder)?.reader()),
            None => reader,
        }
    }

    /// Cuts only where one of the `leading` columns of the key changes.
    fn ranges(
        &self,
        leading: NonZeroUsize,
        cut: &Cut,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<NewPartitioner> {
        if cut.by.is_some_and(|by| by != By::Key) {
            let error = Error::config("a query is cut into ranges of its key");
            return binder.accept(
                &cut.place,
                Err(error.with_hint("write `by = \"key\"`, or leave `by` out")),
            );
        }
        let (reader, count) = (self.limited(binder, connections), binder.optional(&cut.count));
        let ranges = copies(reader?.ranges(count?.unwrap_or(DEFAULT_RANGES)).by_leading(leading));
        Some(Arc::new(move |scope| Ok(Box::new(ranges(scope)?))))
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

    fn partitioner(
        &self,
        cut: &Cut,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<NewPartitioner> {
        self.ranges(NonZeroUsize::MAX, cut, binder, connections)
    }

    fn partitioner_of_groups(
        &self,
        by: &GroupBy,
        cut: &Cut,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<NewPartitioner> {
        binder.list(&self.key)?;
        match NonZeroUsize::new(by.leading_columns()) {
            Some(leading) => self.ranges(leading, cut, binder, connections),
            None => cut.refuse_for_groups(
                "begin the reader's `key` with a column that the step groups by, and compute that in the query",
                binder,
            ),
        }
    }

    fn shared_mark(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Option<Mark>> {
        binder.if_any(&self.mark, |plan, binder| {
            plan.require_shared(binder)?;
            plan.bind(self.reader(binder, connections), binder)
        })
    }

    /// Only the database knows the columns.
    fn declared(&self, _: &mut Binder<'_>) -> Option<Declared> {
        None
    }

    fn header(&self, _: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        None
    }

    fn inquire(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Schema> {
        let reader = self.limited(binder, connections)?;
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
