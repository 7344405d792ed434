//! `partition.query`: one partition for each row.

use chunkwise_core::Type;
use chunkwise_core::partition::{Partition, Partitioner};
use chunkwise_sql::{QueryPartitioner, Reach, Sql};

use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place};
use crate::facts::Facts;
use crate::late::Late;
use crate::step::processor::column_entry;

pub(super) struct QueryPlan {
    connection: Connection,
    sql: Sql,
    types: Vec<(String, Late<Type>)>,
    place: Place,
}

impl QueryPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("the partitions' `query`", |table| {
            let connection = table.required("connection", Connection::read);
            let sql = table.required("sql", |node| Facts::default().read_sql(node));
            let types =
                table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
            Some(Self {
                connection: connection?,
                sql: sql?,
                types: types.unwrap_or_default(),
                place: node.place(),
            })
        })
    }

    pub fn bind(
        &self,
        limit: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<QueryPartitioner> {
        let (database, types) =
            (self.connection.bind(binder, connections), binder.entries(&self.types));
        Some(database?.partitions(self.sql.clone()).types(types?).max_partitions(limit))
    }

    /// The first partition, if the database may be asked and has one.
    pub fn first(
        &self,
        limit: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Partition> {
        let mut query = self.bind(limit, binder, connections)?;
        let reach = Reach::of(std::slice::from_ref(&self.sql));
        let all = binder.inquire(&self.place, &reach, |scope| {
            query.partition(scope).map_err(|error| vec![error])
        });
        all?.into_iter().next()
    }
}
