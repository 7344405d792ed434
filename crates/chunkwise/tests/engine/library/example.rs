use chunkwise::BatchStatus;

use super::world::{World, assert_error};

#[path = "../../../../../examples/invoices/main.rs"]
#[expect(dead_code, reason = "the test stands in for its `main`")]
mod invoices;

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
