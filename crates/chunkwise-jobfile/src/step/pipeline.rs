//! Puts a step's reader, processors and writers together.

use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::{
    ChunkBuilder, ChunkContext, ItemsBuilder, Processor, Reader, Result, Schema, Scope, Step,
    Transform, WriterBuilder,
};
use chunkwise_row::{Group, GroupBy, Row, RowProcessors, Summary, Verb};

use super::registered::NewOwnProcessor;
use super::routing::Writers;
use crate::registered::{NewItemListener, Recipe};

/// A processor whose settings are filled in.
pub(super) enum Link {
    /// With its place.
    Verb(Verb, String),
    /// One that runs in the chunk's transaction.
    Processor(NewOwnProcessor),
}

/// Where a step's rows become groups, and the processors of those.
pub(super) struct Grouped {
    pub by: GroupBy,
    pub summary: Summary,
    pub links: Vec<Link>,
}

/// All of a step but its reader.
pub(crate) struct Downstream {
    pub(super) chunk: ChunkBuilder,
    pub(super) links: Vec<Link>,
    pub(super) grouped: Option<Grouped>,
    pub(super) listeners: Vec<(Recipe, Arc<NewItemListener>)>,
    pub(super) writers: Writers,
}

impl Downstream {
    pub fn behind<R>(self, reader: impl Fn(&Scope) -> Result<R> + Send + Sync + 'static) -> Step
    where
        R: Reader<Item = Row>,
    {
        let Self { chunk, links, grouped, listeners, writers } = self;
        let rows = linked(
            chunk.reader(reader),
            links,
            ItemsBuilder::transform,
            ItemsBuilder::processor_with,
        );
        let Some(Grouped { by, summary, links }) = grouped else {
            let rows =
                listeners.into_iter().fold(WriterBuilder::from(rows), |rows, (recipe, build)| {
                    rows.item_listener_with(move |scope| build(&recipe, scope))
                });
            return rows.writer_with(move |scope| writers.of_rows(scope));
        };
        let groups = linked(
            rows.group_by(by).transform(summary),
            links,
            |groups, verbs| groups.transform(OfGroups(verbs)),
            |groups, build| groups.processor_with(move |scope| build(scope).map(OfGroups)),
        );
        groups.writer_with(move |scope| writers.of_groups(scope))
    }
}

/// Verbs that follow one another run as one.
fn linked<B>(
    mut items: B,
    links: Vec<Link>,
    transform: fn(B, RowProcessors) -> B,
    process: fn(B, NewOwnProcessor) -> B,
) -> B {
    let mut verbs = Vec::new();
    for link in links {
        match link {
            Link::Verb(verb, place) => verbs.push((verb, place)),
            Link::Processor(build) => {
                items =
                    process(transform(items, RowProcessors::new(std::mem::take(&mut verbs))), build)
            }
        }
    }
    transform(items, RowProcessors::new(verbs))
}

/// A processor of rows at work on a group's own row. The members stay as they are.
#[derive(Clone)]
pub(super) struct OfGroups<P>(pub P);

fn keeping_members(
    input: Option<Schema>,
    open: impl FnOnce(Option<Schema>) -> Result<Option<Schema>>,
) -> Result<Option<Schema>> {
    let members = input.as_ref().and_then(Schema::members).cloned();
    Ok(open(input)?.map(|output| output.of_groups(members)))
}

impl Transform<Group> for OfGroups<RowProcessors> {
    type Output = Group;

    fn open(&mut self, input: Option<Schema>, scope: &Scope) -> Result<Option<Schema>> {
        keeping_members(input, |input| self.0.open(input, scope))
    }

    fn apply(&mut self, Group { row, members }: Group) -> Result<Option<Group>> {
        Ok(self.0.apply(row)?.map(|row| Group { row, members }))
    }
}

impl<P: Processor<Row, Output = Row>> Processor<Group> for OfGroups<P> {
    type Output = Group;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        keeping_members(input, |input| self.0.open(input, cx))
    }

    fn process(&mut self, group: &Group, cx: &mut ChunkContext<'_>) -> Result<Option<Group>> {
        Ok(self.0.process(&group.row, cx)?.map(|row| Group { row, members: group.members.clone() }))
    }

    fn sees_writes(&self) -> bool {
        self.0.sees_writes()
    }

    fn needs_order(&self) -> bool {
        self.0.needs_order()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.0.listener()
    }
}
