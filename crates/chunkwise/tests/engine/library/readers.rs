use chunkwise::adapter::{self, Chain};
use chunkwise::files::CsvReader;
use chunkwise::listener::ItemListener;
use chunkwise::{
    ChunkContext, Error, JobParameters, LaunchError, Progress, ReadTyped, Reader, Replay, Result,
    Retry, Skip, Step, WriteTyped,
};
use chunkwise_testkit::conformance;
use serde::{Deserialize, Serialize};

use super::world::{World, assert_error, detached, read_all};
use crate::support::{Collector, Fault, Number, job};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Account {
    id: u8,
    pin: String,
}

/// Collects in chunks of two, and fails at the item 3 while there is a `fault`.
fn collect<R: Reader<Item = i64>>(
    build: impl Fn() -> R + Send + Sync + 'static,
    fault: &Fault,
    collector: &Collector,
) -> Step {
    let fault = fault.clone();
    Step::chunk("collect", 2)
        .reader(move |_| Ok(build()))
        .try_map(move |number| match number == 3 && fault.is_there() {
            true => Err(Error::new("broken", "at 3")),
            false => Ok(Number(number)),
        })
        .writer(collector.clone())
}

fn from_closure(mut numbers: std::ops::Range<i64>) -> impl Reader<Item = i64> {
    adapter::reader(move |_| Ok(numbers.next()))
}

fn load_both(world: &World) -> Step {
    let paths = [world.path("a.csv"), world.path("b.csv")];
    Step::chunk("load", 2)
        .reader(move |_| Ok(Chain::of(paths.iter().map(|p| CsvReader::open(p).typed::<Account>()))))
        .writer(world.shop.table("accounts").create(true).typed())
}

#[test]
fn an_iterator_restarts_by_count_if_it_has_enough_items() {
    conformance::reader(|| adapter::iter([4, 5, 6]), &[4, 5, 6]);

    let (world, fault, collector) = (World::new(), Fault::default(), Collector::default());
    let up_to = |last| collect(move || adapter::iter(1..=last), &fault, &collector);
    assert_error(&world.fail(&up_to(5)), "broken", "at 3");
    fault.mend();
    assert_error(&world.fail(&up_to(1)), "config.changed-input", "2 are committed");
    world.complete(&up_to(5));
    assert_eq!(collector.items(), [1, 2, 3, 4, 5]);
}

#[test]
fn an_iterator_refuses_to_go_back() {
    let mut reader = adapter::iter(1..9);
    let reopened = detached(|cx| reader.read(cx).and_then(|_| reader.open(None, cx)));
    assert_error(&reopened.unwrap_err(), "config", "cannot go back");
}

#[test]
fn a_closure_cannot_resume_alone_or_in_a_chain() {
    let (fault, collector) = (Fault::default(), Collector::default());
    let alone = collect(|| from_closure(1..5), &fault, &collector);
    let chained = collect(|| Chain::of([from_closure(1..5)]), &fault, &collector);
    for step in [alone, chained] {
        let world = World::new();
        assert_error(&world.fail(&step), "broken", "at 3");
        assert_error(&world.fail(&step), "config", "cannot resume");
    }
    assert_eq!(collector.items(), [1, 2, 1, 2]);
}

#[test]
fn a_chain_resumes_behind_any_item() {
    let chain = || Chain::of([1..1, 1..3, 3..3].map(adapter::iter)).then(adapter::iter([3]));
    conformance::reader(chain, &[1, 2, 3]);
    conformance::reader(|| Chain::of([(); 0].map(|()| chain())), &[]);
}

#[test]
fn a_finished_reader_of_a_chain_need_not_resume() {
    let (world, fault, collector) = (World::new(), Fault::default(), Collector::default());
    let chain = || Chain::of([from_closure(1..2)]).then(adapter::iter(2..5));
    let step = collect(chain, &fault, &collector);
    world.fail(&step);
    fault.mend();
    world.complete(&step);
    assert_eq!(collector.items(), [1, 2, 3, 4]);
}

#[test]
fn a_rollback_takes_a_chain_back_into_an_earlier_reader() {
    let world = World::new();
    world.put("a.csv", "id,pin\n1,a\n2,b\n3,c\n");
    world.put("b.csv", "id,pin\n4,d\n");
    world.sql("CREATE TABLE seen (id INTEGER)");

    #[derive(Clone)]
    struct Audit(Fault);
    impl ItemListener<Account, Account> for Audit {
        fn after_read(&mut self, item: &Account, cx: &mut ChunkContext<'_>) -> Result<()> {
            cx.transaction()?
                .execute("INSERT INTO seen VALUES (?)", &[i64::from(item.id).into()])?;
            Ok(())
        }

        fn after_write(&mut self, items: &[Account], _: &mut ChunkContext<'_>) -> Result<()> {
            if items.iter().any(|item| item.id == 4) && self.0.is_there() {
                self.0.mend();
                return Err(Error::new("transient.deadlock", "once"));
            }
            Ok(())
        }
    }
    let paths = [world.path("a.csv"), world.path("b.csv")];
    let step = Step::chunk("load", 2)
        .reader(move |_| Ok(Chain::of(paths.iter().map(|p| CsvReader::open(p).typed::<Account>()))))
        .item_listener(Audit(Fault::default()))
        .writer(world.shop.table("accounts").create(true).typed())
        .retry(Retry::attempts(2).on("transient"));
    assert_eq!(world.complete(&step).steps[0].counters.rollbacks, 1);
    assert_eq!(world.sql("SELECT id FROM accounts"), "1 2 3 4");
    assert_eq!(world.sql("SELECT id FROM seen"), "1 2 3 4");
}

#[test]
fn a_restart_of_a_chain_verifies_the_files_that_are_finished() {
    let world = World::new();
    world.put("a.csv", "id,pin\n1,a\n");
    world.put("b.csv", "pin,id\nb,2\nc,x\n");
    assert_error(&world.fail(&load_both(&world)), "data.conversion", "b.csv:3");

    world.put("a.csv", "id,pin\n9,a\n");
    world.put("b.csv", "pin,id\nb,2\nc,3\n");
    let refused = world.launcher.run(&job([load_both(&world)]), JobParameters::new());
    assert!(
        matches!(refused, Err(LaunchError::Refused(error)) if error.is("config.changed-input"))
    );

    world.put("a.csv", "id,pin\n1,a\n");
    world.complete(&load_both(&world));
    assert_eq!(world.sql("SELECT * FROM accounts"), "1,a 2,b 3,c");
}

#[test]
fn a_chain_masks_a_column_wherever_it_stands() {
    let world = World::new();
    world.put("a.csv", "id,pin,note\nx,secret,one\n");
    world.put("b.csv", "pin,id,note\nsecret,x,two\n");
    let execution =
        world.complete(&load_both(&world).skip(Skip::up_to(2).on("data")).mask(["pin"]));
    let raws: Vec<_> =
        world.rejects(&execution).into_iter().filter_map(|reject| reject.raw).collect();
    assert_eq!(raws, [b"***,***,one", b"***,***,two"]);
}

#[test]
fn a_chain_replays_the_rejects_of_all_its_readers() {
    let world = World::new();
    world.put("a.csv", "id,pin\n1,a\nx,b\n");
    world.put("b.csv", "id,pin\ny,c\n4,d\n");
    let step = load_both(&world).skip(Skip::up_to(2).on("data"));
    let execution = world.complete(&step);
    let replay = Replay::new(&execution.instance, "load", world.put("m.csv", "id,pin\n2,b\n3,c\n"));
    world.launcher.replay(&job([step]), replay, JobParameters::new()).unwrap();
    assert_eq!(world.sql("SELECT id FROM accounts"), "1 4 2 3");
}

#[test]
fn a_chain_of_rows_needs_the_same_columns_and_shares_its_progress() {
    let world = World::new();
    let files = |second| {
        Chain::of([world.put("a.csv", "id\n1\n"), world.put("b.csv", second)].map(CsvReader::open))
    };
    assert_error(&read_all(files("key\n2\n")).unwrap_err(), "config", "different columns");

    let mut chain = files("id\n2\n");
    detached(|cx| chain.open(None, cx)).unwrap();
    for percents in [26..=50, 76..=100] {
        detached(|cx| chain.read(cx)).unwrap();
        let Progress { done, total } = chain.progress().unwrap();
        assert!(percents.contains(&(100 * done / total)), "{done} of {total}");
    }
}
