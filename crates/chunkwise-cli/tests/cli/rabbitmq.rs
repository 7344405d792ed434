//! Jobs on RabbitMQ.

use test_servers::RabbitMq;

use crate::examples::set_up;
use crate::queues::{self, Queues, Stock};
use crate::takeover::take_over;
use crate::world::{Kind, Running, World, eventually};

impl Queues for RabbitMq {
    fn url(&self) -> String {
        self.url()
    }

    fn queue(&self) -> String {
        self.queue()
    }

    fn publish(&self, queue: &str, bodies: &[String]) {
        self.publish(queue, bodies);
    }

    fn drain(&self, queue: &str) -> Vec<String> {
        self.drain(queue)
            .into_iter()
            .map(|message| String::from_utf8(message.data).unwrap())
            .collect()
    }

    fn crash(&self) {
        self.crash();
    }

    fn resume(&self) {
        self.resume();
    }
}

macro_rules! on_the_shared_node {
    ($($test:ident,)*) => {$(
        #[test]
        fn $test() {
            queues::$test(RabbitMq::shared());
        }
    )*};
}

on_the_shared_node! {
    the_stock_is_exact_under_kills_at_random_moments,
    the_stock_is_exact_under_a_kill_at_each_point,
    best_effort_lets_a_duplicate_through_and_dedup_or_idempotence_removes_it,
    a_lost_database_is_retried_and_never_skipped,
    a_bad_message_that_ends_the_transaction_costs_no_other_its_write,
    bad_messages_are_set_aside_once_under_kills_and_replayed,
    a_signal_stops_a_step_that_waits,
    publishing_under_kills_loses_nothing,
}

#[test]
fn a_lost_broker_is_retried_and_never_skipped() {
    queues::a_lost_broker_is_retried_and_never_skipped(&RabbitMq::start());
}

#[test]
fn a_takeover_waits_for_the_messages_that_a_paused_owner_holds() {
    let node = RabbitMq::shared();
    let stock = Stock::new(World::new(Kind::Postgres).with_repository_in_target(), node, 150);
    stock.edit("job.toml", "${env.BROKER_URL}", "${env.BROKER_URL}?heartbeat=2");
    let old = stock.pause_at("written", "run job.toml --lease 400ms");
    eventually(|| node.look_at(&stock.queue).message_count() == 0);
    take_over(|| stock.run("run job.toml")).expect(0);
    stock.assert_exact();
    old.resume().expect(1);
    stock.assert_exact();
}

#[test]
fn two_consumers_share_a_queue_and_its_dedup_keys() {
    let stock = Stock::new(
        World::new(Kind::Postgres).with_repository_in_target(),
        RabbitMq::shared(),
        2000,
    );
    stock.send(0..2000);
    stock.edit(
        "job.toml",
        "[connections]",
        "parameters = { worker = { type = \"integer\" } }\n[connections]",
    );
    // A row for each order, since the two would deadlock over the products.
    stock.sql("CREATE TABLE sales (order_id BIGINT)");
    stock.edit(
        "job.toml",
        "UPDATE inventory SET stock = stock - :quantity WHERE product = :product",
        "INSERT INTO sales VALUES (:order_id)",
    );
    let workers = [1, 2]
        .map(|worker| Running::of(&mut stock.command(&format!("run job.toml worker={worker}"))));
    workers.into_iter().for_each(|worker| _ = worker.wait().expect(0));
    assert_eq!(stock.sql("SELECT count(*), count(DISTINCT order_id) FROM sales"), "2000|2000");
    assert_eq!(stock.total("apply", "filtered"), 2000);
}

#[test]
fn fields_reach_into_a_body() {
    let node = RabbitMq::shared();
    let stock = Stock::new(World::new(Kind::Sqlite), node, 0);
    let fields = r#"fields = [
    { name = "order_id", path = "order.id", type = "integer" },
    { name = "product", path = "lines.0.product" },
    { name = "quantity", path = "lines.0.quantity", type = "integer" }]
# types"#;
    stock.edit("job.toml", "types", fields);
    node.publish(
        &stock.queue,
        [r#"{"order":{"id":1},"lines":[{"product":"p2","quantity":3}]}"#; 2],
    );
    stock.run("run job.toml").expect(0);
    assert_eq!(stock.sold(), 3);
}

#[test]
fn a_check_names_what_loses_messages_and_refuses_rabbitmq_as_the_decider() {
    let node = RabbitMq::shared();
    let stock = Stock::new(World::new(Kind::Sqlite), node, 0);
    node.client(async |channel| {
        channel.queue_declare("frail".into(), Default::default(), Default::default()).await
    });
    stock.edit("job.toml", &stock.queue, "frail");
    let checked = stock.run("check job.toml --connect").expect(0);
    assert!(
        checked.stdout.contains("`frail` is not durable") && checked.stderr.is_empty(),
        "{checked:?}"
    );
    stock.edit("job.toml", "frail", "absent");
    stock.run("check job.toml --connect").expect(2).says(&["no queue 'absent'"]);
    stock.set("transaction = { connection = \"broker\", coordination = \"xa\" }");
    stock.run("check job.toml").expect(2).says(&["not atomic"]);
}

#[test]
fn the_example_lowers_the_stock_once_however_often_its_orders_come() {
    let node = RabbitMq::shared();
    ["orders", "orders.dead"].iter().for_each(|queue| node.declare(queue, Default::default()));
    let world = set_up(Kind::Sqlite, "stock");
    for _ in 0..2 {
        for job in ["send.toml", "job.toml"] {
            world.run(&format!("run {job} --next broker={}", node.url())).expect(0);
        }
        assert_eq!(world.sql("SELECT * FROM inventory ORDER BY 1"), "kettle|33\nlamp|24\nrug|7");
    }
    assert_eq!([node.count("orders"), node.count("orders.dead")], [0, 1]);
}
