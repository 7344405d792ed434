use chunkwise::repository::MemoryRepository;
use chunkwise::{BatchStatus, Error, JobParameters, Launcher, Observer, Point, Result, class};

use super::world::{World, assert_error};

#[path = "../../../../../examples/invoices/main.rs"]
#[expect(dead_code, reason = "the test stands in for its `main`")]
mod invoices;

#[path = "../../../../../examples/inbox/main.rs"]
#[expect(dead_code, reason = "the test stands in for its `main`")]
mod inbox;

struct DieBeforeAcknowledging;

impl Observer for DieBeforeAcknowledging {
    fn reached(&self, point: Point) -> Result<()> {
        if point == Point::Decided {
            Err(Error::new(class::FENCED, "as if killed"))
        } else {
            Ok(())
        }
    }
}

#[test]
fn the_inbox_books_once_what_it_could_not_remove() {
    let (world, folder) = (World::new(), tempfile::tempdir().unwrap());
    world.sql("CREATE TABLE payments (text text)");
    (1..=5)
        .for_each(|number| std::fs::write(folder.path().join(number.to_string()), "same").unwrap());
    let (job, launcher) =
        (inbox::job(folder.path(), &world.shop).unwrap(), Launcher::new(MemoryRepository::new()));
    let left = || folder.path().read_dir().unwrap().count();

    launcher.clone().observer(DieBeforeAcknowledging).run(&job, JobParameters::new()).unwrap();
    assert_eq!((world.sql("SELECT count(*) FROM payments").as_str(), left()), ("2", 5));
    let counters = launcher.run(&job, JobParameters::new()).unwrap().steps[0].counters;
    assert_eq!((counters.written, counters.filtered), (3, 2));
    assert_eq!((world.sql("SELECT count(*) FROM payments").as_str(), left()), ("5", 0));
}

#[test]
fn the_example_fails_restarts_and_bills_each_order_once() {
    let world = World::new();
    let [failed, restarted] = invoices::fail_and_restart(&world.shop).unwrap();

    assert_error(failed.failures().next().unwrap(), "data.validation", "order 250 has no price");
    assert_eq!(failed.steps[0].counters.written, 200);
    // Had the marks of orders 201 to 250 outlived the rollback, these would be fewer.
    assert_eq!(
        (restarted.status, restarted.steps[0].counters.written),
        (BatchStatus::Completed, 800)
    );
    assert_eq!(world.sql("SELECT count(*) FROM orders WHERE billed"), "1000");
    let totals = "SELECT total, count(*), count(DISTINCT order_id) FROM invoices GROUP BY total";
    assert_eq!(world.sql(totals), "0.30,1,1 59.70,999,999");
}
