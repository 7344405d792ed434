//! The `query` reader.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Step, Type};
use chunkwise_row::GroupBy;
use chunkwise_sql::{Database, Mark, QueryReader, Reach, Resume, Sql};

use super::partition::{By, Cut, NewPartitioner};
use super::processor::column_entry;
use super::sql_values::SqlValues;
use super::state::{MarkPlan, StatePlan};
use super::{Declared, Downstream, ReaderPlan, Roles, copies};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::report::Delivery;
use crate::template::Language;

const DEFAULT_RANGES: NonZeroUsize = NonZeroUsize::new(8).unwrap();

const RESUMES: &[(&str, Resume)] =
    &[("key", Resume::Key), ("count", Resume::Count), ("top", Resume::Top)];

struct QueryReaderPlan {
    connection: Connection,
    sql: Sql,
    key: Vec<Late<String>>,
    descending: Vec<Late<String>>,
    resume: Resume,
    end_after: Option<Late<u64>>,
    values: SqlValues,
    types: Vec<(String, Late<Type>)>,
    property_names: Option<Late<bool>>,
    spring_names: Vec<Late<String>>,
    spring_page_size: Option<Late<NonZeroUsize>>,
    mark: Option<MarkPlan>,
    place: Place,
}

pub(super) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let connection = table.required("connection", Connection::read);
    let values = SqlValues::read(table);
    let sql = table.required("sql", |node| {
        let sql = node.accept(Sql::parse(&Language::Sql.read(node)?))?;
        for name in sql.placeholders().iter().filter(|name| !values.has(name)) {
            Language::Sql.check_variable(node, name);
        }
        Some(sql)
    });
    let resume = table.optional("resume", |node| node.choice("resume mode", RESUMES));
    let key = match resume {
        None | Some(Resume::Key) => table.required("key", |node| node.one_or_more(Late::read)),
        _ => table.optional("key", |node| node.one_or_more(Late::read)).or(Some(Vec::new())),
    };
    let descending = table.optional("descending", |node| node.one_or_more(Late::read));
    let types = table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
    Some(Box::new(QueryReaderPlan {
        mark: table.optional("mark", MarkPlan::read),
        end_after: table.optional("end-after", Late::read),
        property_names: table.optional("property-names", Late::read),
        spring_names: table
            .optional("spring-name", |node| node.one_or_more(Late::read))
            .unwrap_or_default(),
        spring_page_size: table.optional("spring-page-size", Late::read),
        descending: descending.unwrap_or_default(),
        resume: resume.unwrap_or_default(),
        values,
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
        let (descending, end_after) =
            (binder.list(&self.descending), binder.optional(&self.end_after));
        let (names, page_size) =
            (binder.list(&self.spring_names), binder.optional(&self.spring_page_size));
        let values = self.values.bind(database.as_ref().map(Database::dialect), binder);
        let called =
            binder.optional(&self.property_names)?.filter(|on| *on).map(|_| &binder.called);
        let reader = database?.query(self.sql.clone()).key(key?).descending(descending?);
        let reader = reader.resume(self.resume).values(values?).types(types?);
        let reader = with(reader, called, |reader, called| reader.property_names(called));
        let (reader, page_size) = (with(reader, end_after?, QueryReader::end_after), page_size?);
        let reader =
            with(reader, Some(names?).filter(|names| !names.is_empty()), |reader, names| {
                reader.spring_names(names, page_size)
            });
        binder.accept(&self.place, reader.validate()).map(|()| reader)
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
        if self.resume != Resume::Key || self.end_after.is_some() {
            let why = "a query is cut into ranges only if it resumes by its `key`, and has no `end-after`";
            return binder.accept(&cut.place, Err(Error::config(why)));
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

    fn delivery(&self, _: &Roles<'_>, is_absorbed: bool) -> Option<Delivery> {
        match self.resume {
            Resume::Count => Some(Delivery::exactly_once(
                "a restart runs the query again and passes over the committed rows, and is refused if those have changed",
            )),
            Resume::Top if is_absorbed => Some(Delivery::exactly_once(
                "a restart reads the query from the top, and every writer says that it is idempotent",
            )),
            Resume::Top => Some(Delivery::at_least_once(
                "a restart reads the query from the top, so a committed row that it still selects comes again",
                "have the step take each row out of the query, and say `idempotent = true` on its writers",
            )),
            _ => None,
        }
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
