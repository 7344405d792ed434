//! `lookup`.

use std::num::NonZeroUsize;

use chunkwise_core::{Schema, Type};
use chunkwise_sql::{Lookup, Missing, Reach, Sql};

use super::processor::column_entry;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place};
use crate::late::{Late, with};
use crate::template::Language;

const MISSING: &[(&str, Missing)] =
    &[("error", Missing::Error), ("null", Missing::Null), ("filter", Missing::Filter)];

pub(crate) struct LookupPlan {
    connection: Connection,
    sql: Sql,
    missing: Missing,
    types: Vec<(String, Late<Type>)>,
    cache_bytes: Option<Late<NonZeroUsize>>,
    sees_writes: Option<Late<bool>>,
    place: Place,
}

/// What a step's writers do to the databases that they write.
pub(super) struct Written<'p> {
    pub connections: Vec<&'p Connection>,
    pub reaches: Vec<Reach>,
}

impl LookupPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`lookup`", |table| {
            let connection = table.required("connection", Connection::read);
            let sql = table.required("sql", |node| {
                let sql = node.accept(Sql::parse(&Language::Sql.read(node)?))?;
                for name in sql.placeholders().iter().filter(|name| name.contains('.')) {
                    Language::Sql.check_variable(node, name);
                }
                Some(sql)
            });
            let types =
                table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
            Some(Self {
                missing: table
                    .optional("missing", |node| node.choice("choice", MISSING))
                    .unwrap_or(Missing::Error),
                types: types.unwrap_or_default(),
                cache_bytes: table.optional("cache-bytes", Late::read),
                sees_writes: table.optional("sees-writes", Late::read),
                connection: connection?,
                sql: sql?,
                place: node.place(),
            })
        })
    }

    pub(super) fn reach(&self) -> Reach {
        Reach::of(std::slice::from_ref(&self.sql))
    }

    /// The columns that it names with AS, each with those that it binds and so may hand on.
    pub fn echoes(&self) -> Vec<(String, Vec<String>)> {
        let Reach { aliases, placeholders, .. } = self.reach();
        aliases.into_iter().map(|alias| (alias, placeholders.clone())).collect()
    }

    pub fn filters(&self) -> bool {
        matches!(self.missing, Missing::Filter)
    }

    pub(super) fn bind(
        &self,
        written: &Written<'_>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Lookup> {
        let (lookup, said) =
            (self.lookup(binder, connections), binder.optional(&self.sees_writes)?);
        let reach = self.reach();
        let is_changed = written
            .reaches
            .iter()
            .any(|written| written.calls || reach.names_any(&written.changed));
        let is_written = is_changed
            && said.is_none()
            && self.connection.is_among(&written.connections, binder, connections)?;
        if is_written {
            binder.note(format!(
                "the lookup at {} may read what the step writes, so records go one at a time; \
                 `sees-writes = false` is faster, if no write changes what it finds",
                self.place
            ));
        }
        Some(lookup?.sees_writes(said.unwrap_or(is_written) && binder.rehearsal.is_none()))
    }

    pub fn columns(
        &self,
        input: &Schema,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Schema> {
        let lookup = self.lookup(binder, connections)?;
        binder.inquire(&self.place, &self.reach(), |scope| {
            lookup.columns(input, scope).map_err(|error| vec![error])
        })
    }

    fn lookup(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Lookup> {
        let database = self.connection.bind(binder, connections);
        let (types, cache) = (binder.entries(&self.types), binder.optional(&self.cache_bytes));
        let lookup = database?.lookup(self.sql.clone()).missing(self.missing).types(types?);
        Some(with(lookup, cache?, |lookup, bytes| lookup.cache_bytes(bytes.get())))
    }
}
