//! Cuts a query's rows into ranges of its key that hold equally many.

use std::num::NonZeroUsize;

use chunkwise_core::partition::{Partition, Partitioner};
use chunkwise_core::{Key, Result, Scope};
use serde::{Deserialize, Serialize};

use super::keyset::{Filter, Keyset};
use super::position::QueryPosition;
use super::shape::Shape;
use super::{QueryReader, Source};

/// Shares out the rows of a [`QueryReader`] as ranges of its key. See [`QueryReader::ranges`].
///
/// ```no_run
/// # use chunkwise_core::partition::Partitioning;
/// # use chunkwise_core::{Scope, Step};
/// # use chunkwise_sql::{Database, Sql};
/// let shop = Database::parse("postgres://batch@db/shop")?;
/// let (sql, source) = (Sql::parse("SELECT * FROM orders")?, shop.clone());
/// let orders = move |_: &Scope| Ok(source.query(sql.clone()).key(["id"]));
/// let count = 8.try_into()?;
/// let step = Step::chunk("archive", 10_000)
///     .reader(orders.clone())
///     .writer(shop.table("archive"))
///     .partitioned(move |scope| Ok(Partitioning::new(orders(scope)?.ranges(count))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The database sorts the keys once, so the ranges hold equally many rows however the keys are spread.
/// The last one ends at the highest key that there is then. There are fewer if there are too few rows or
/// groups, but always one.
#[derive(Clone)]
#[must_use]
pub struct KeyRanges {
    reader: QueryReader,
    count: NonZeroUsize,
    leading: NonZeroUsize,
}

chunkwise_core::opaque_debug!(KeyRanges);

/// One partition's share.
#[derive(Serialize, Deserialize)]
pub(super) struct KeyRange {
    /// The end of the range before it.
    above: Option<Key>,
    /// It has no `upper` key if the query had no rows.
    pub start: QueryPosition,
    /// So that a row has the number that it would have in a step without partitions.
    pub rows_before: u64,
}

impl KeyRange {
    pub fn narrow(&self, filter: Filter, shape: &Shape) -> Result<Filter> {
        let Some(upper) = &self.start.upper else { return Ok(filter.and_nothing()) };
        let keyset = Keyset::of(shape, &self.start.key, &self.start.descending)?;
        Ok(keyset.between(shape, filter, self.above.as_ref(), upper))
    }
}

impl KeyRanges {
    pub(super) fn new(reader: QueryReader, count: NonZeroUsize) -> Self {
        Self { reader, count, leading: NonZeroUsize::MAX }
    }

    /// Keeps rows together that agree in the first `columns` of the key, as a step that groups by
    /// those needs.
    pub fn by_leading(self, columns: NonZeroUsize) -> Self {
        Self { leading: columns, ..self }
    }

    /// The last key of each range, with the number of rows up to there.
    fn ends(
        &self,
        shape: &Shape,
        filter: Filter,
        source: &mut dyn Source,
    ) -> Result<Vec<(Key, u64)>> {
        let keyset = Keyset::of(shape, &self.reader.key, &self.reader.descending)?;
        keyset.refuse_nulls(shape, &filter, source)?;
        let Some(highest) = keyset.highest(shape, &filter, source)? else { return Ok(Vec::new()) };
        let filter = keyset.between(shape, filter, None, &highest);
        let total = filter.count(shape, source)?;
        let count = total.min(self.count.get() as u64);
        let mut ends = Vec::new();
        if count > 1 {
            let sql = self.cuts(shape, &keyset, &filter, count, total);
            for mut values in source.find(&sql, &filter.values)? {
                let rows = values.pop().unwrap_or_default().get::<i64>()?.unsigned_abs();
                let key = Key(values);
                keyset.check_limit(shape, &key)?;
                ends.push((key, rows));
            }
        }
        // A large group reaches over several cuts.
        ends.dedup_by_key(|(_, rows)| *rows);
        ends.push((highest, total));
        Ok(ends)
    }

    /// The SQL that picks, in one sort, each row with which another `count`th of the `total` is full.
    /// Paging there with OFFSET would pass over all rows for each cut, where the key has no index.
    fn cuts(
        &self,
        shape: &Shape,
        keyset: &Keyset,
        filter: &Filter,
        count: u64,
        total: u64,
    ) -> String {
        let columns = &keyset.columns[..self.leading.get().min(keyset.columns.len())];
        let window = format!("OVER ({})", keyset.order(columns.len(), false));
        // A window's count takes in the rest of the row's group, and costs more than its number.
        let rows = if columns.len() < keyset.columns.len() { "count(*)" } else { "row_number()" };
        let keys = columns.iter().enumerate();
        let keys: String =
            keys.map(|(n, at)| format!("{} AS k{n}, ", shape.outputs(&[*at]))).collect();
        let numbered = format!("{keys}row_number() {window} AS nth, {rows} {window} AS reach");
        let names: String = (0..columns.len()).map(|n| format!("k{n}, ")).collect();
        format!(
            "SELECT {names}reach FROM ({}) AS chunkwise_cuts \
             WHERE (nth * {count}) % {total} < {count} AND reach < {total} ORDER BY nth",
            shape.select(&numbered, &filter.clause())
        )
    }
}

impl Partitioner for KeyRanges {
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>> {
        self.reader.require_ranges()?;
        let (mut source, shape, filter) = self.reader.select(Vec::new(), scope)?;
        let ends = self.ends(&shape, filter, &mut *source);
        let ends = ends.map_err(|error| error.at(&self.reader.query.database))?;
        // Without rows, one partition still opens the writers, which may make a file or a table.
        let ranges = (0..ends.len().max(1)).map(|at| {
            let before = at.checked_sub(1).map(|before| &ends[before]);
            let upper = ends.get(at).map(|(key, _)| key.clone());
            Partition::new().sharing(&KeyRange {
                above: before.map(|(key, _)| key.clone()),
                start: QueryPosition::before(upper, &self.reader, &shape),
                rows_before: before.map_or(0, |(_, rows)| *rows),
            })
        });
        ranges.collect()
    }

    fn reads_committed_work(&self) -> bool {
        true
    }
}
