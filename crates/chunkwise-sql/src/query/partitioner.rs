//! One partition for each row of a query.

use std::collections::{BTreeMap, VecDeque};

use chunkwise_core::partition::{MAX_PARTITIONS, Partition, Partitioner};
use chunkwise_core::{Error, Key, Result, Scope, Type, Value};

use super::shape::Shape;
use super::{Query, Source, bytes_of};
use crate::{Database, Dialect, Sql};

/// One checkpoint holds all the rows.
const MAX_BYTES: usize = 16 << 20;

/// Makes one partition of each row of a query, in the query's order, with the row's columns in its
/// step context. See [`Database::partitions`].
///
/// A NULL is refused, since a context cannot hold one, and so is a row that comes twice.
#[derive(Clone, Debug)]
#[must_use]
pub struct QueryPartitioner {
    query: Query,
    max_partitions: usize,
}

impl QueryPartitioner {
    pub(crate) fn new(database: Database, sql: Sql) -> Self {
        Self { query: Query::new(database, sql), max_partitions: MAX_PARTITIONS }
    }

    /// Gives columns other types than the database does.
    pub fn types(mut self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        self.query.types.extend(types.into_iter().map(|(name, ty)| (name.into(), ty)));
        self
    }

    /// Fails as soon as there are more rows than this, instead of [`MAX_PARTITIONS`].
    pub fn max_partitions(self, max_partitions: usize) -> Self {
        Self { max_partitions, ..self }
    }

    fn fetch(
        &self,
        source: Box<dyn Source>,
        shape: &Shape,
        values: &[Value],
    ) -> Result<VecDeque<Vec<Value>>> {
        let sql = match shape.dialect {
            // It would drop the ORDER BY of a subquery.
            Dialect::Mysql => self.query.statement()?.sql,
            _ => {
                let limit =
                    i64::try_from(self.max_partitions).unwrap_or(i64::MAX).saturating_add(1);
                shape.select(&shape.all_outputs(), &format!("LIMIT {limit}"))
            }
        };
        let (mut cursor, mut rows, mut bytes) = (source.stream(&sql, values)?, VecDeque::new(), 0);
        loop {
            let known = rows.len();
            let has_more = cursor.fetch(&mut rows)?;
            bytes += rows.range(known..).map(|row| bytes_of(row)).sum::<usize>();
            if rows.len() > self.max_partitions {
                let message =
                    format!("it gives more rows than the limit of {}", self.max_partitions);
                return Err(
                    Error::config(message).with_hint("select fewer, or raise `max-partitions`")
                );
            } else if bytes > MAX_BYTES {
                return Err(Error::config(format!("its rows take more than {MAX_BYTES} bytes"))
                    .with_hint("select only what tells one partition from another"));
            } else if !has_more {
                return Ok(rows);
            }
        }
    }

    fn plan(&self, scope: &Scope) -> Result<Vec<Partition>> {
        let (values, mut source) = (self.query.values(scope)?, self.query.connect()?);
        let shape = Shape::of(&self.query, &mut *source, &values, Vec::new())?;
        let names = self.query.statement()?.names;
        let parameters = || names.iter().filter_map(|name| name.strip_prefix("params."));
        let (mut partitions, mut seen) = (Vec::new(), BTreeMap::new());
        for (mut row, number) in self.fetch(source, &shape, &values)?.into_iter().zip(1..) {
            row.iter()
                .try_for_each(|value| scope.parameters().refuse_to_store(value, parameters()))?;
            partitions.push(
                of_row(&shape, &mut row)
                    .map_err(|error| error.about(format_args!("row {number}")))?,
            );
            if let Some(first) = seen.insert(Key(row), number) {
                let message = format!(
                    "rows {first} and {number} are the same, so their work would be done twice"
                );
                return Err(Error::config(message).with_hint("write SELECT DISTINCT"));
            }
        }
        Ok(partitions)
    }
}

fn of_row(shape: &Shape, row: &mut [Value]) -> Result<Partition> {
    shape.fit_row(row).map_or(Ok(()), |misfit| Err(misfit.error))?;
    shape.columns.iter().zip(row.iter()).try_fold(Partition::new(), |partition, (column, value)| {
        if value.is_null() {
            return Err(Error::config(format!(
                "`{}` is NULL, which a step context cannot hold",
                column.name
            ))
            .with_hint("give it a value with coalesce, here and in the step's own SQL"));
        }
        Ok(partition.with(&column.name, value.clone()))
    })
}

impl Partitioner for QueryPartitioner {
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>> {
        self.plan(scope)
            .map_err(|error| error.about("the partitions' query").at(&self.query.database))
    }

    fn reads_committed_work(&self) -> bool {
        true
    }
}
