//! The pass over a file that gives its rows.

use std::sync::Arc;

use chunkwise_core::{Error, Origin, Result, Value};
use chunkwise_row::Row;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::item::Items;
use super::plan::Plan;
use super::walk::Walk;
use super::{Role, Source, refusing_the_file};

/// It holds no header's values: a restart reads them again on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Consumed {
    records: u64,
    xxh3: u64,
    pub is_all: bool,
}

pub(super) struct Pass {
    pub plan: Arc<Plan>,
    pub source: Box<dyn Source>,
    pub consumed: Consumed,
    pub remains: Option<Row>,
    name: Arc<str>,
    walk: Walk,
    items: Items,
    /// Whether the source stands at a record that only showed the last item to be complete.
    is_ahead: bool,
    /// The open headers' records, and then the last item's.
    text: Vec<u8>,
    /// Where each open header's record ends in that.
    header_ends: Vec<usize>,
    /// That of the last item's first record, or of its bad one.
    line: Option<u64>,
}

impl Pass {
    pub fn new(plan: &Arc<Plan>, source: Box<dyn Source>, name: Arc<str>, is_replay: bool) -> Self {
        let (consumed, remains, is_ahead, text, header_ends, line) = Default::default();
        let (walk, items) = (Walk::new(plan, is_replay), Items::new(plan, |_| true));
        let plan = Arc::clone(plan);
        Self {
            plan,
            source,
            consumed,
            remains,
            name,
            walk,
            items,
            is_ahead,
            text,
            header_ends,
            line,
        }
    }

    /// Goes on to `committed`, if all before it is unchanged, and carries the headers that are open there.
    pub fn resume(&mut self, committed: Consumed) -> Result<()> {
        while self.consumed.records < committed.records && self.advance_over_faults()? {
            self.consume();
            // What is wrong here was skipped, or shows in the hash or in the check.
            let Ok(kind) = self.walk.choose(self.source.raw()) else { continue };
            if self.enter(kind) == Role::Header {
                let _ = self.carry(kind);
            }
        }
        self.consumed.is_all = committed.is_all && !self.advance_over_faults()?;
        if self.consumed == committed {
            return Ok(());
        }
        let message = match committed.is_all {
            true => "the file has changed since all of it was committed".to_owned(),
            false => format!(
                "the file has changed within its first {} records, which were already committed",
                committed.records
            ),
        };
        Err(crate::input::changed(message).at(&self.name))
    }

    pub fn next(&mut self) -> Result<Option<Row>> {
        (self.line, self.remains) = (None, None);
        let (mut item, mut fault) = (None, None);
        while let Some(kind) = self.next_kind()? {
            let node = &self.plan.nodes[kind];
            let is_last =
                node.role == Role::End || node.role == Role::Item && node.children.is_empty();
            if item.is_some() && !matches!(node.role, Role::Part | Role::End | Role::Ignored) {
                self.is_ahead = true;
                break;
            }
            self.consume();
            match self.enter(kind) {
                Role::Trailer | Role::Ignored => continue,
                Role::Header => {
                    self.carry(kind).map_err(|error| refusing_the_file(self.blame(kind, error)))?;
                    continue;
                }
                Role::Item => (item, self.line) = (Some(kind), Some(self.source.line())),
                Role::Part | Role::End => {}
            }
            self.keep_text();
            if let (Err(error), None) = (self.items.add(kind, self.source.raw()), &fault) {
                (fault, self.line) = (Some(self.blame(kind, error)), Some(self.source.line()));
            }
            if is_last {
                break;
            }
        }
        self.consumed.is_all = item.is_none();
        let row = item.map(|item| Row(std::mem::take(self.items.finish(item))));
        let Some(error) = fault else { return Ok(row) };
        self.remains = row;
        Err(error)
    }

    pub fn origin(&self) -> Option<Origin<'_>> {
        let size = self.text.len() + self.plan.schema.columns().len() * size_of::<Value>();
        let origin =
            Origin::new(&self.name, self.line?, &self.text).under(self.plan.heading).sized(size);
        Some(self.plan.encoding.map_or(origin, |name| origin.encoded(name, b"\n")))
    }

    /// Only a file that needs no check has records that fail here, and each of those stands alone.
    fn next_kind(&mut self) -> Result<Option<usize>> {
        let found =
            if std::mem::take(&mut self.is_ahead) { Ok(true) } else { self.source.advance() };
        let kind =
            found.and_then(|found| found.then(|| self.walk.choose(self.source.raw())).transpose());
        kind.map_err(|error| {
            if error.is("data") {
                self.consume();
                self.text.clear();
                self.keep_text();
                self.line = Some(self.source.line());
            }
            self.source.blame(error)
        })
    }

    fn advance_over_faults(&mut self) -> Result<bool> {
        self.source.advance().or_else(|error| {
            if error.is("data") { Ok(true) } else { Err(self.source.blame(error)) }
        })
    }

    fn consume(&mut self) {
        self.consumed.records += 1;
        self.consumed.xxh3 = xxh3_64_with_seed(self.source.raw(), self.consumed.xxh3);
    }

    fn enter(&mut self, kind: usize) -> Role {
        while let Some(left) = self.walk.leave_for(kind) {
            self.leave(left);
        }
        if let Some(closed) = self.walk.enter(kind, self.source.line()) {
            self.leave(closed);
        }
        let role = self.plan.nodes[kind].role;
        if matches!(role, Role::Header | Role::Item) {
            self.text.truncate(self.header_ends.last().copied().unwrap_or(0));
        }
        role
    }

    fn leave(&mut self, kind: usize) {
        if self.plan.nodes[kind].role == Role::Header {
            self.header_ends.pop();
            self.items.drop_header(kind);
        }
    }

    fn carry(&mut self, header: usize) -> Result<()> {
        self.keep_text();
        self.header_ends.push(self.text.len());
        self.items.add(header, self.source.raw())
    }

    fn blame(&self, kind: usize, error: Error) -> Error {
        self.source.blame(self.plan.about(kind, error))
    }

    fn keep_text(&mut self) {
        if !self.text.is_empty() {
            self.text.push(b'\n');
        }
        self.text.extend_from_slice(self.source.text());
    }
}
