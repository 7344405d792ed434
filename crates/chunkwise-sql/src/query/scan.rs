//! One pass over a query. A single ordered statement gives all the rows, since asking for each page
//! would run a join or a sort again each time. The key is for going on after a break.

use std::collections::VecDeque;

use chunkwise_core::{Error, Key, Result, Type, Value};
use serde::{Deserialize, Serialize};

use super::keyset::{Filter, Keyset};
use super::shape::Shape;
use super::{Cursor, Query, Source};

/// Where a [`QueryReader`](super::QueryReader) stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct QueryPosition {
    /// The key's columns.
    pub(super) key: Vec<String>,
    /// The key of the last row that was delivered.
    pub(super) last: Key,
    /// The highest key at the first start, or the end of a partition's range.
    pub(super) upper: Option<Key>,
    pub(super) rows: u64,
    /// Columns and the names of their types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    guessed: Vec<(String, String)>,
}

impl QueryPosition {
    /// The start of a read that ends at `upper`.
    pub(super) fn before(upper: Option<Key>, key: &[String], shape: &Shape) -> Self {
        Self { key: key.to_vec(), upper, guessed: guesses(shape), ..Self::default() }
    }

    /// The position to go on from with this `key`, which may have gained columns at its end: no
    /// commit has parted rows that the shorter one takes for equal.
    /// Until a row is committed, it is the `planned` one.
    pub(super) fn resume(
        from: Option<Self>,
        planned: Option<Self>,
        key: &[String],
    ) -> Result<Self> {
        match from.filter(|from| from.rows > 0).or(planned) {
            None => Ok(Self { key: key.to_vec(), ..Self::default() }),
            Some(from) if key.starts_with(&from.key) => Ok(Self { key: key.to_vec(), ..from }),
            Some(from) => Err(Error::config(format!(
                "the {} by the key ({}), and it is now ({})",
                if from.rows > 0 { "committed rows were read" } else { "partitions were cut" },
                from.key.join(", "),
                key.join(", ")
            ))
            .with_hint(
                "put the key back, or undo what is committed and run the job as a new instance",
            )),
        }
    }

    pub(super) fn guessed(&self) -> Result<Vec<(String, Type)>> {
        self.guessed.iter().map(|(name, ty)| Ok((name.clone(), ty.parse()?))).collect()
    }
}

fn guesses(shape: &Shape) -> Vec<(String, String)> {
    shape.guessed.iter().map(|(name, ty)| (name.clone(), ty.to_string())).collect()
}

pub(super) struct Scan {
    query: Query,
    pub shape: Shape,
    keyset: Keyset,
    filter: Filter,
    pub position: QueryPosition,
    link: Link,
    /// Holds a row beyond the one that is delivered, so that no commit parts two with one key.
    fetched: VecDeque<Vec<Value>>,
    /// False after a break until a row is delivered, so that a break which lasts fails the step.
    may_reconnect: bool,
}

enum Link {
    /// The query starts with the first read, and so sees what the step's opening committed.
    Idle(Box<dyn Source>),
    Streaming(Box<dyn Cursor>),
    Broken,
    Ended,
}

impl Scan {
    pub fn new(
        query: Query,
        source: Box<dyn Source>,
        shape: Shape,
        filter: Filter,
        mut position: QueryPosition,
    ) -> Result<Self> {
        let keyset = Keyset::of(&shape, &position.key)?;
        position.guessed = guesses(&shape);
        let (link, fetched) = (Link::Idle(source), VecDeque::new());
        Ok(Self { query, shape, keyset, filter, position, link, fetched, may_reconnect: true })
    }

    /// The next row, as it is stored.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Vec<Value>>> {
        while self.fetched.len() < 2 && !matches!(self.link, Link::Ended) {
            self.fetch().or_else(|error| self.recover(error))?;
        }
        let Some(row) = self.fetched.front() else { return Ok(None) };
        self.keyset
            .check(&self.shape, row, self.fetched.get(1))
            .map_err(|e| e.at(&self.query.database))?;
        let Key(last) = &mut self.position.last;
        last.clear();
        last.extend(self.keyset.columns.iter().map(|at| row[*at].clone()));
        self.position.rows += 1;
        self.may_reconnect = true;
        Ok(self.fetched.pop_front())
    }

    fn fetch(&mut self) -> Result<()> {
        self.link = match std::mem::replace(&mut self.link, Link::Broken) {
            Link::Broken => Link::Idle(self.query.connect()?),
            Link::Idle(source) => self.start(source)?,
            Link::Streaming(mut cursor) => match cursor.fetch(&mut self.fetched)? {
                true => Link::Streaming(cursor),
                false => Link::Ended,
            },
            Link::Ended => Link::Ended,
        };
        Ok(())
    }

    fn start(&mut self, mut source: Box<dyn Source>) -> Result<Link> {
        let Self { shape, keyset, filter, position, .. } = self;
        keyset.refuse_nulls(shape, filter, &mut *source)?;
        if position.upper.is_none() {
            position.upper = keyset.highest(shape, filter, &mut *source)?;
        }
        let Some(upper) = &position.upper else { return Ok(Link::Ended) };
        let last = (position.rows > 0).then_some(&position.last);
        let rest = keyset.between(shape, filter.clone(), last, upper);
        keyset.refuse_repeats(shape, &rest, &mut *source)?;
        Ok(Link::Streaming(source.stream(&keyset.ordered(shape, &rest), &rest.values)?))
    }

    fn recover(&mut self, error: Error) -> Result<()> {
        self.fetched.clear();
        let database = &self.query.database;
        if error.is("transient") && std::mem::take(&mut self.may_reconnect) {
            tracing::warn!(
                "{database}: {}; the query goes on behind its last row",
                error.message()
            );
            return Ok(());
        }
        if !error.is("data") {
            return Err(error.at(database));
        }
        // A division by zero ends the whole statement, so there is no record to skip.
        let failed = Error::config("the query failed").with_detail(error.cause());
        Err(failed.at(database).with_hint("mend the query or the data that it fails on"))
    }
}
