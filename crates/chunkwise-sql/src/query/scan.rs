//! One pass over a query. A single ordered statement gives all the rows, since asking for each page
//! would run a join or a sort again each time. The key is for going on after a break. Without
//! one, the statement runs again, and the rows that were read are checked and passed over.

use std::collections::VecDeque;

use chunkwise_core::{Error, Key, Result, Value, class};

use super::keyset::{Filter, Keyset};
use super::position::QueryPosition;
use super::shape::Shape;
use super::tally::Tally;
use super::{Cursor, Query, Source};

pub(super) struct Scan {
    query: Query,
    pub shape: Shape,
    bookmark: Bookmark,
    filter: Filter,
    pub position: QueryPosition,
    end_after: u64,
    link: Link,
    /// Holds a row beyond the one that is delivered, so that no commit parts two with one key.
    fetched: VecDeque<Vec<Value>>,
    /// False after a break until a row is delivered, so that a break which lasts fails the step.
    may_reconnect: bool,
}

/// How it finds its place again.
enum Bookmark {
    Keyed(Keyset),
    /// `again` counts the next rows that were delivered before the statement started.
    Counted {
        tally: Tally,
        again: u64,
    },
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
        position: QueryPosition,
        end_after: u64,
    ) -> Result<Self> {
        let bookmark = match &position.key[..] {
            [] => Bookmark::Counted { tally: Tally::new(&shape), again: 0 },
            key => Bookmark::Keyed(Keyset::of(&shape, key, &position.descending)?),
        };
        Ok(Self {
            position: position.guessing(&shape),
            query,
            shape,
            bookmark,
            filter,
            end_after,
            link: Link::Idle(source),
            fetched: VecDeque::new(),
            may_reconnect: true,
        })
    }

    /// The next row, as it is stored.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Vec<Value>>> {
        while self.position.ahead > 0 {
            // Spring also counts the read that finds no more rows.
            if self.advance()?.is_none() && self.position.ahead > 1 {
                return Err(self.changed("the query has fewer rows than Spring Batch read from it"));
            }
            self.position.ahead -= 1;
        }
        if self.position.rows < self.end_after { self.advance() } else { Ok(None) }
    }

    #[inline]
    fn advance(&mut self) -> Result<Option<Vec<Value>>> {
        loop {
            while self.fetched.len() < 2 && !matches!(self.link, Link::Ended) {
                self.fetch().or_else(|error| self.recover(error))?;
            }
            if !self.pass_over()? {
                break;
            }
        }
        let (Some(row), next) = (self.fetched.front(), self.fetched.get(1)) else {
            return Ok(None);
        };
        match &mut self.bookmark {
            Bookmark::Keyed(keyset) => {
                keyset.check(&self.shape, row, next).map_err(|e| e.at(&self.query.database))?;
                let Key(last) = &mut self.position.last;
                last.clear();
                last.extend(keyset.columns.iter().map(|at| row[*at].clone()));
            }
            Bookmark::Counted { tally, .. } => self.position.digest = Some(tally.add(row, next)),
        }
        self.position.rows += 1;
        self.may_reconnect = true;
        Ok(self.fetched.pop_front())
    }

    /// Drops the next row if it comes a second time, and says whether it did.
    #[inline]
    fn pass_over(&mut self) -> Result<bool> {
        let Bookmark::Counted { tally, again: again @ 1.. } = &mut self.bookmark else {
            return Ok(false);
        };
        *again -= 1;
        let found = self.fetched.pop_front().map(|row| tally.add(&row, self.fetched.front()));
        if found
            .zip(self.position.digest)
            .is_some_and(|(now, then)| *again > 0 || now.confirms(&then))
        {
            return Ok(true);
        }
        (self.link, self.fetched) = (Link::Broken, VecDeque::new());
        let rows = self.position.rows;
        Err(self
            .changed(&format!("the query no longer begins with the {rows} rows that were read")))
    }

    fn changed(&self, message: &str) -> Error {
        Error::new(class::CHANGED_INPUT, message).at(&self.query.database).with_hint(
            "put those rows back. If the job takes its rows out of the query, set `resume = \"top\"` \
             (`saveState=\"false\"` in XML); if it changes them, give the query a unique ORDER BY",
        )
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
        let Self { shape, bookmark, filter, position, .. } = self;
        let keyset = match bookmark {
            Bookmark::Keyed(keyset) => keyset,
            Bookmark::Counted { tally, again } => {
                (*tally, *again) = (Tally::new(shape), position.rows);
                return Ok(Link::Streaming(source.stream(&shape.as_written(), &filter.values)?));
            }
        };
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
