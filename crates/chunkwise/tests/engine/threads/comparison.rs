//! Seeded steps run on one thread and on several, and everything that can be seen of them is compared.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use chunkwise::listener::ItemListener;
use chunkwise::{
    BatchStatus, ChunkContext, Error, Processor, Result, Retry, Scope, Skip, Step, adapter, class,
};
use fastrand::Rng;

use crate::support::{job, launcher, run};

#[derive(Clone, Copy, Debug)]
enum Link {
    Transform,
    /// Needs no order, and times out for some items.
    Service,
    /// Counts some items in the step context, and puts the count into their outputs.
    Counter {
        says_so: bool,
    },
    Group,
}

#[derive(Clone, Debug)]
struct Shape {
    seed: u64,
    links: Vec<Link>,
    chunk: usize,
    skip_limit: Option<u64>,
    attempts: u32,
    keeps_outputs: bool,
    no_rollback: bool,
    /// If there is a listener: whether it is told of items before they are processed.
    listener: Option<bool>,
}

impl Shape {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut links: Vec<_> = (0..random.usize(1..5))
            .map(|_| match random.u8(..5) {
                0 | 1 => Link::Transform,
                2 | 3 => Link::Service,
                _ => Link::Counter { says_so: random.bool() },
            })
            .collect();
        if random.u8(..3) == 0 {
            links.insert(random.usize(..=links.len()), Link::Group);
        }
        Self {
            seed,
            links,
            chunk: random.usize(1..40),
            skip_limit: random.choice([None, Some(5), Some(999), Some(999), Some(999)]).unwrap(),
            attempts: random.u32(1..4),
            keeps_outputs: random.bool(),
            no_rollback: random.bool(),
            listener: random.bool().then(|| random.bool()),
        }
    }

    /// A link that is found to need order has the items under way processed again.
    fn has_a_surprise(&self) -> bool {
        self.links.iter().any(|link| matches!(link, Link::Counter { says_so: false }))
    }
}

/// A record's number, and what the links have made of it.
type Item = (u64, u64);

/// One link at work. What it does with a record depends only on the seed.
#[derive(Clone)]
struct Stage {
    link: Link,
    at: u64,
    shape: Shape,
    calls: Arc<Mutex<BTreeMap<(u64, u64), u32>>>,
}

impl Stage {
    fn apply(&self, (id, value): Item) -> Result<Option<Item>> {
        let mut calls = self.calls.lock().unwrap();
        let calls = calls.entry((self.at, id)).and_modify(|calls| *calls += 1).or_insert(1);
        let may_time_out = matches!(self.link, Link::Service) && !self.shape.has_a_surprise();
        match Rng::with_seed(self.shape.seed << 20 | self.at << 10 | id).u32(..40) {
            0 | 1 => Err(Error::conversion(format!("link {} refuses {id}", self.at))),
            2 | 3 => Ok(None),
            4 if may_time_out && *calls <= 1 + id as u32 % 2 => {
                Err(Error::new(class::TIMEOUT, format!("no answer for {id}")))
            }
            _ => Ok(Some((id, 3 * value + self.at))),
        }
    }
}

impl Processor<Item> for Stage {
    type Output = Item;

    fn process(
        &mut self,
        &(id, mut value): &Item,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<Item>> {
        if matches!(self.link, Link::Counter { .. }) && id % 7 == 6 {
            let count = cx.step_context().get::<i64>("count")?.unwrap_or(0) + 1;
            cx.step_context_mut().put("count", count);
            value += count as u64;
        }
        self.apply((id, value))
    }

    fn needs_order(&self) -> bool {
        matches!(self.link, Link::Counter { says_so: true })
    }
}

#[derive(Clone)]
struct Diary {
    entries: Arc<Mutex<Vec<String>>>,
    notes_items_before: bool,
}

impl Diary {
    fn note(&self, entry: String) -> Result<()> {
        self.entries.lock().unwrap().push(entry);
        Ok(())
    }
}

impl ItemListener<Item, Item> for Diary {
    fn needs_before_process(&self) -> bool {
        self.notes_items_before
    }

    fn before_process(&mut self, item: &Item, _: &Scope) -> Result<()> {
        if self.notes_items_before { self.note(format!("before {item:?}")) } else { Ok(()) }
    }

    fn after_process(&mut self, output: Option<&Item>, _: &Scope) -> Result<()> {
        self.note(format!("after {output:?}"))
    }

    fn on_process_error(&mut self, error: &Error, _: &Scope) -> Result<()> {
        self.note(format!("failed: {error}"))
    }
}

fn observe(shape: &Shape, threads: usize) -> Vec<String> {
    let diary = Diary { entries: Arc::default(), notes_items_before: shape.listener == Some(true) };
    let calls = Arc::default();
    let records = |_: &Scope| Ok(adapter::iter((0..90).map(|id| (id, id))));
    let mut items = Step::chunk("load", shape.chunk).threads(threads).reader(records);
    for (&link, at) in shape.links.iter().zip(0..) {
        let stage = Stage { link, at, shape: shape.clone(), calls: Arc::clone(&calls) };
        items = match link {
            Link::Transform => items
                .try_map(move |item| stage.apply(item))
                .filter(Option::is_some)
                .map(Option::unwrap),
            Link::Service | Link::Counter { .. } => items.processor(stage),
            Link::Group => items
                .group_by(|(id, _): &Item| *id as i64 / 3)
                .map(|members| (members[0].0, members.iter().map(|member| member.1).sum())),
        };
    }
    let written = diary.clone();
    let writer = adapter::writer(move |items: &[Item], _| {
        written.note(format!("write {items:?}"))?;
        let refused = items.iter().find(|(id, _)| id % 31 == 27);
        refused.map_or(Ok(()), |(id, _)| Err(Error::conversion(format!("the writer refuses {id}"))))
    });
    let mut step = match shape.listener {
        Some(_) => items.item_listener(diary.clone()).writer(writer),
        None => items.writer(writer),
    };
    step = step.retry(Retry::attempts(shape.attempts).on("transient"));
    if let Some(limit) = shape.skip_limit {
        step = step.skip(Skip::up_to(limit).on("data").on("transient"));
    }
    if shape.keeps_outputs {
        step = step.keep_outputs();
    }
    if shape.no_rollback {
        step = step.no_rollback("data");
    }

    let launcher = launcher();
    let ended = run(&launcher, &job([step]));
    let mut seen = diary.entries.lock().unwrap().clone();
    seen.extend(launcher.explorer().rejects(&ended.instance, "load").map(|it| format!("{it:?}")));
    seen.extend(ended.failures().map(|error| format!("{}: {error}", error.class())));
    seen.push(format!("{:?} {:?}", ended.steps[0].counters, ended.steps[0].context));
    // In a group, the threads go on behind a member that a link in order will refuse.
    let has_groups = shape.links.iter().any(|link| matches!(link, Link::Group));
    if ended.status == BatchStatus::Completed && !shape.has_a_surprise() && !has_groups {
        seen.push(format!("{:?}", calls.lock().unwrap()));
    }
    seen
}

#[test]
fn several_threads_give_all_the_results_of_one() {
    for seed in 0..600 {
        let shape = Shape::new(seed);
        assert_eq!(observe(&shape, 1), observe(&shape, 2 + seed as usize % 4), "{shape:?}");
    }
}
