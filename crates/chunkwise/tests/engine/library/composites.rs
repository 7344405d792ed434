use chunkwise::adapter::{self, Chain, CompositeWriter};
use chunkwise::files::CsvWriter;
use chunkwise::{
    ChunkContext, Column, Error, Processor, Result, Row, Schema, Skip, Step, Type, WriteTyped,
    Writer,
};

use super::world::{Log, World, assert_error, detached};
use crate::support::{Collector, Fault, Number, numbers};

/// Notes each call, and refuses the item 13.
fn noting(log: &Log, name: &'static str) -> impl Writer<i64> + Clone + use<> {
    let log = log.clone();
    adapter::writer(move |items: &[i64], _| {
        log.note(format!("{name} {items:?}"));
        let unlucky = items.iter().position(|item| *item == 13);
        unlucky.map_or(Ok(()), |index| Err(Error::new("data.unlucky", name).for_item(index)))
    })
}

/// Makes rows of one column of this name.
#[derive(Clone)]
struct AsRow(&'static str);

impl Processor<Number> for AsRow {
    type Output = Row;

    fn open(&mut self, _: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        Schema::new([Column::new(self.0, Type::Integer)]).map(Some)
    }

    fn process(&mut self, item: &Number, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        Ok(Some(Row(vec![item.0.into()])))
    }
}

#[test]
fn each_member_is_called_once_with_its_share() {
    let log = Log::default();
    let mut writer = CompositeWriter::new()
        .when(|n: &i64| n % 2 == 0, noting(&log, "even"))
        .mapped(|n| (n % 3 == 0).then_some(n * 10), noting(&log, "thirds"))
        .boxed()
        .otherwise(noting(&log, "rest"))
        .when(|n| *n > 99, noting(&log, "large"))
        .all(noting(&log, "all"));
    detached(|cx| writer.write(&[1, 2, 3, 4, 5, 6], cx)).unwrap();
    assert_eq!(
        log.entries(),
        ["even [2, 4, 6]", "thirds [30, 60]", "rest [1, 5]", "large []", "all [1, 2, 3, 4, 5, 6]"]
    );
}

#[test]
fn an_error_names_its_item_by_the_place_in_the_whole_chunk() {
    let log = Log::default();
    let positive = adapter::processor(|n: &i64, _| match n {
        0 => Err(Error::conversion("zero")),
        _ => Ok((*n > 0).then_some(*n)),
    });
    let mut writer = CompositeWriter::new()
        .when(|n: &i64| *n == -1, noting(&log, "minus one"))
        .processed(positive, noting(&log, "positive"));
    let mut refusal = |items: &[i64]| {
        let error = detached(|cx| writer.write(items, cx)).unwrap_err();
        (error.class().to_owned(), error.item())
    };
    assert_eq!(refusal(&[1, -1, -2]), ("data.unrouted".into(), Some(2)));
    assert_eq!(refusal(&[-1, 0]), ("data.conversion".into(), Some(1)));
    assert!(log.entries().is_empty(), "nothing is written until all is routed");
    assert_eq!(refusal(&[-1, 1, -1, 13]), ("data.unlucky".into(), Some(3)));
}

#[test]
fn the_first_database_decides_and_a_skipped_item_leaves_nothing() {
    let world = World::new();
    world.sql("CREATE TABLE small (n INTEGER CHECK (n <> 2))");
    let small = world.shop.table("small").typed_as([("n", Type::Integer)]);
    let writer = CompositeWriter::new()
        .all(adapter::writer(|_: &[Number], _| Ok(())))
        .processed(AsRow("id"), world.shop.table("journal").create(true))
        .mapped(|number| (number.0 < 4).then_some((number.0,)), small);
    let step = Step::chunk("load", 10).reader(|_| numbers(5)).writer(writer);
    let counters = world.complete(&step.skip(Skip::up_to(1).on("data"))).steps[0].counters;
    assert_eq!((counters.written, counters.write_skips), (4, 1));
    assert_eq!(world.sql("SELECT id FROM journal"), "1 3 4 5");
    assert_eq!(world.sql("SELECT n FROM small"), "1 3");
}

#[test]
fn the_files_of_all_members_are_cut_back_and_published() {
    let (world, fault) = (World::new(), Fault::default());
    let (odd, all, broken) = (world.path("odd.csv"), world.path("all.csv"), fault.clone());
    let step = Step::chunk("export", 2).reader(|_| numbers(5)).writer_with(move |_| {
        let odd = CsvWriter::create(&odd).typed_as([("n", Type::Integer)]);
        let broken = broken.clone();
        Ok(CompositeWriter::new()
            .mapped(|number: &Number| (number.0 % 2 == 1).then_some((number.0,)), odd)
            .processed(AsRow("id"), CsvWriter::create(&all))
            .all(adapter::writer(move |items: &[Number], _| {
                match items.contains(&Number(3)) && broken.is_there() {
                    true => Err(Error::new("broken", "at 3")),
                    false => Ok(()),
                }
            })))
    });
    assert_error(&world.fail(&step), "broken", "at 3");
    fault.mend();
    world.complete(&step);
    assert_eq!(world.text("odd.csv"), "n\n1\n3\n5\n");
    assert_eq!(world.text("all.csv"), "id\n1\n2\n3\n4\n5\n");
}

#[test]
fn members_that_listen_are_called_as_a_step_would_call_them() {
    let log = Log::default();
    let readers = [log.spy("a"), log.spy("b")];
    let branches = adapter::classify(|n: &i64| *n > 0, log.spy("d"), log.spy("e"));
    let step = Step::chunk("listen", 10)
        .reader(move |_| Ok(Chain::of(readers.clone())))
        .processor(adapter::compose(log.spy("c"), branches))
        .writer(CompositeWriter::new().processed(log.spy("f"), log.spy("g")).all(log.spy("h")));
    let execution = World::new().complete(&step);
    assert_eq!(log.entries().join(" "), "a b c d e f g h");
    assert_eq!(execution.steps[0].exit.code, "COMPLETED h g f e d c b a");
}

#[test]
fn only_a_member_that_watches_chunks_turns_reading_ahead_off() {
    let log = Log::default();
    let mut writer = CompositeWriter::new().all(noting(&log, "plain"));
    assert!(writer.listener().is_none());
    assert!(writer.all(log.spy("spy")).listener().unwrap().watches_chunks());
}

#[test]
fn processors_are_composed_and_classified() {
    let (world, collector) = (World::new(), Collector::default());
    world.sql("CREATE TABLE seen (n INTEGER)");
    let not_three = adapter::processor(|n: &Number, _| Ok((n.0 != 3).then_some(n.0)));
    let audited = adapter::processor(|n: &i64, cx| {
        cx.transaction()?.execute("INSERT INTO seen VALUES (?)", &[(*n).into()])?;
        Ok(Some(Number(n * 10)))
    });
    let negated = adapter::processor(|n: &i64, _| Ok(Some(Number(-n))));
    let step = Step::chunk("process", 2)
        .reader(|_| numbers(5))
        .processor(adapter::compose(not_three, adapter::classify(|n| n % 2 == 0, audited, negated)))
        .writer(collector.clone())
        .connection(world.shop.clone());
    assert_eq!(world.complete(&step).steps[0].counters.filtered, 1);
    assert_eq!(collector.items(), [-1, 20, 40, -5]);
    assert_eq!(world.sql("SELECT n FROM seen"), "2 4");
}

#[test]
fn the_branches_of_a_classifier_must_make_the_same_columns() {
    let open = |other| {
        let mut classifier = adapter::classify(|_: &Number| true, AsRow("id"), AsRow(other));
        detached(|cx| classifier.open(None, cx))
    };
    assert_eq!(open("id").unwrap().unwrap().index_of("id"), Some(0));
    assert_error(&open("key").unwrap_err(), "config", "different columns");
}
