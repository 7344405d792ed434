//! What a step's partitions come from.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::partition::Partition;
use chunkwise_core::{Error, ExecutionContext, Scope};

use super::files::FilesPlan;
use super::list::ListPlan;
use super::query::QueryPlan;
use super::usage::{NUMBER, Usage};
use super::{BY, By, Cut, NewPartitioner, own};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Place, Table};
use crate::late::Late;
use crate::registered::{BuildPartitioner, Registered};
use crate::step::Work;

pub(super) enum Source {
    Input(Cut),
    Files(FilesPlan, Place),
    List(ListPlan, Place),
    Query(QueryPlan, Place),
    Own(Registered<BuildPartitioner>),
}

impl Source {
    /// A program's own partitioner takes all the keys that `table` has not been asked for.
    pub fn read(table: &mut Table<'_>) -> Option<Self> {
        if table.node.entry("type").is_some() {
            return table.node.reading.components.partitioners.read(table).map(Self::Own);
        }
        if let Some(files) = table.get("files") {
            return Some(Self::Files(FilesPlan::read(files, table.get("key"))?, files.key_place()));
        }
        let [by, count, list, query, _] =
            ["by", "count", "list", "query", "type"].map(|key| table.get(key));
        match [by.or(count), list, query] {
            [None, None, None] => table.needs_one_of(&["count", "by", "list", "query", "type"]),
            [None, Some(list), None] => Some(Self::List(ListPlan::read(list)?, list.key_place())),
            [None, None, Some(query)] => Some(Self::Query(QueryPlan::read(query)?, query.key_place())),
            [Some(_), None, None] => Some(Self::Input(Cut {
                by: by.and_then(|by| by.choice("way to partition", BY)),
                count: count.and_then(Late::read),
                place: table.node.place(),
            })),
            _ => query.or(list)?.refuse(Error::config(
                "partitions come from `by` and `count`, from a `list` or from a `query`, not from several",
            )),
        }
    }

    /// It makes at most `limit` partitions of `work`.
    pub fn bind(
        &self,
        (work, usage): (&dyn Work, &Usage),
        limit: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<NewPartitioner> {
        match self {
            Self::Input(cut) => {
                usage.check_manager(&[], binder);
                let count = binder.optional(&cut.count).flatten().map(NonZeroUsize::get);
                count
                    .map_or(Some(()), |count| require_at_most(limit, count, &cut.place, binder))?;
                match cut.by {
                    None if usage.competes => Some(fixed(vec![Partition::new(); count?])),
                    _ => work.partitioner(cut, binder, connections),
                }
            }
            Self::Files(files, place) => {
                let keys = std::slice::from_ref(&files.key);
                usage.check(Some(keys), place, binder);
                usage.check_manager(keys, binder);
                files.bind(binder)
            }
            Self::List(list, place) => {
                usage.check(Some(&list.keys()), place, binder);
                usage.check_manager(&list.keys(), binder);
                list.require_values(&usage.of_work, binder);
                require_at_most(limit, list.count(), place, binder)?;
                list.bind(usage.tells_twins_apart(), binder).map(fixed)
            }
            Self::Query(query, place) => {
                usage.check(None, place, binder);
                let used: Vec<_> = usage
                    .of_work
                    .named
                    .iter()
                    .map(|(key, _)| key.clone())
                    .filter(|key| !key.contains('.'))
                    .collect();
                usage.check_manager(&used, binder);
                let query = query.bind(limit, binder, connections)?;
                Some(Arc::new(move |_| Ok(Box::new(query.clone()))))
            }
            Self::Own(plan) => {
                usage.check_manager(&[], binder);
                Some(own::bind(plan, usage, binder, connections))
            }
        }
    }

    /// As much of the first partition as a check can know.
    pub fn first(
        &self,
        usage: &Usage,
        limit: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Partition {
        match self {
            Self::List(list, _) => list.first(binder),
            Self::Query(query, place) => {
                let Some(first) = query.first(limit, binder, connections) else {
                    return Partition::new();
                };
                let mut context = ExecutionContext::new();
                first.begin(0, &mut context);
                let columns =
                    context.iter().map(|(key, _)| key.to_owned()).filter(|key| key != NUMBER);
                usage.check(Some(&columns.collect::<Vec<_>>()), place, binder);
                first
            }
            Self::Input(_) | Self::Files(..) | Self::Own(_) => Partition::new(),
        }
    }

    /// Completes "it runs as".
    pub fn describe(&self, usage: &Usage, binder: &mut Binder<'_>) -> String {
        match self {
            Self::Input(_) if usage.competes => {
                "partitions that compete for the queue's messages".to_owned()
            }
            Self::Input(Cut { by, count, .. }) => {
                let count = binder.optional(count).flatten();
                let most = count.map(|count| format!("up to {count} ")).unwrap_or_default();
                match by {
                    Some(By::File) => format!("{most}partitions of whole files"),
                    _ => format!("{most}partitions, which share out its input"),
                }
            }
            Self::List(list, _) => {
                format!("one partition for each member of its list, {} in all", list.count())
            }
            Self::Files(..) => "one partition for each file".to_owned(),
            Self::Query(..) => "one partition for each row of the partitions' query".to_owned(),
            Self::Own(plan) => format!("the partitions that `{}` makes", plan.name),
        }
    }
}

fn fixed(partitions: Vec<Partition>) -> NewPartitioner {
    let partitioner = move |_: &Scope| Ok(partitions.clone());
    Arc::new(move |_| Ok(Box::new(partitioner.clone())))
}

/// Refuses before any planning what the manager would refuse after it.
fn require_at_most(
    limit: usize,
    count: usize,
    place: &Place,
    binder: &mut Binder<'_>,
) -> Option<()> {
    let error = || Error::config(format!("these are {count} partitions, and the limit is {limit}"));
    let too_many = || Err(error().with_hint("make them larger, or raise `max-partitions`"));
    binder.accept(place, if count > limit { too_many() } else { Ok(()) })
}
