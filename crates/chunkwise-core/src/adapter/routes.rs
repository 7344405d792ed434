//! The members of a composite writer.
//!
//! The list of members is a type, so that a composite is `Clone` exactly when they all are. These
//! names are `pub` only because that type shows them.

use std::sync::Arc;

use super::group::Listeners;
use super::selectors::{Selector, Share};
use crate::protocol::{Decider, Participant};
use crate::{ChunkContext, Result, Schema, Writer};

/// A member's write of the items that it has taken.
type Write<'a> = Box<dyn FnOnce(&mut ChunkContext<'_>) -> Result<()> + 'a>;

/// A chunk's items while they are shared out.
pub struct Routing<'a, T> {
    pub(super) items: &'a [T],
    /// For each item, whether a member has it.
    pub(super) taken: Vec<bool>,
    pub(super) writes: Vec<Write<'a>>,
}

/// Any number of members.
pub trait Routes<T>: Send + 'static {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()>;

    fn route<'a>(
        &'a mut self,
        routing: &mut Routing<'a, T>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()>;

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()>;

    fn decider(&self) -> Option<Arc<dyn Decider>>;

    fn participants(&mut self) -> Vec<Participant<'_>>;

    fn listeners(&mut self) -> Listeners<'_>;
}

impl<T> Routes<T> for () {
    fn open(&mut self, _: Option<&Schema>, _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn route(&mut self, _: &mut Routing<'_, T>, _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        None
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        Vec::new()
    }

    fn listeners(&mut self) -> Listeners<'_> {
        Vec::new()
    }
}

impl<T: 'static> Routes<T> for Box<dyn Routes<T>> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).open(schema, cx)
    }

    fn route<'a>(
        &'a mut self,
        routing: &mut Routing<'a, T>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        (**self).route(routing, cx)
    }

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).finish(cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        (**self).decider()
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        (**self).participants()
    }

    fn listeners(&mut self) -> Listeners<'_> {
        (**self).listeners()
    }
}

/// The members `before`, and then a `writer` of what `selector` gives it.
#[derive(Clone)]
pub struct Route<M, S, W> {
    pub(super) before: M,
    pub(super) selector: S,
    pub(super) writer: W,
}

impl<T, M: Routes<T>, S: Selector<T>, W: Writer<S::Output>> Routes<T> for Route<M, S, W> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.before.open(schema, cx)?;
        let schema = self.selector.open(schema.cloned(), cx)?;
        self.writer.open(schema.as_ref(), cx)
    }

    fn route<'a>(
        &'a mut self,
        routing: &mut Routing<'a, T>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        let Self { before, selector, writer } = self;
        before.route(routing, cx)?;
        let (outputs, indexes) = match selector.select(routing.items, &routing.taken, cx)? {
            Share::All(items) => {
                routing.taken.fill(true);
                routing.writes.push(Box::new(move |cx| writer.write(items, cx)));
                return Ok(());
            }
            Share::Some { outputs, indexes } => (outputs, indexes),
        };
        indexes.iter().for_each(|index| routing.taken[*index] = true);
        let no_item = routing.items.len();
        routing.writes.push(Box::new(move |cx| {
            writer.write(&outputs, cx).map_err(|error| match error.item() {
                Some(own) => error.for_item(indexes.get(own).copied().unwrap_or(no_item)),
                None => error,
            })
        }));
        Ok(())
    }

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.before.finish(cx)?;
        self.writer.finish(cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        self.before.decider().or_else(|| self.writer.decider())
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        let mut participants = self.before.participants();
        participants.extend(self.writer.participants());
        participants
    }

    fn listeners(&mut self) -> Listeners<'_> {
        let mut listeners = self.before.listeners();
        listeners.extend(self.selector.listener());
        listeners.extend(self.writer.listener());
        listeners
    }
}
