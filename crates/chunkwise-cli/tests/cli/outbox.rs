//! From a database through its outbox to RabbitMQ, and on into a table.

use std::collections::HashSet;
use std::time::Duration;

use rustix::process::Signal;
use test_servers::RabbitMq;

use crate::examples::{copy, through_kills};
use crate::ledger::Hand;
use crate::world::{KILLED, KINDS, Kind, Running, World, random};

const SEND: &str = r#"
name = "send"
connections = { shop = "${env.SHOP_URL}", broker = "${env.BROKER_URL}" }

[[step]]
name = "place"
commit-interval = 50
guarantee = "exactly-once"
reader = { type = "csv", path = "orders.csv", types = { n = "integer" } }
writer = [
    { type = "table", connection = "shop", table = "orders", create = true },
    { type = "outbox", connection = "shop", queue = "${env.QUEUE}", headers = ["n"] },
]

[[step]]
name = "relay"
retry = { attempts = 5, include = ["transient"], reconnect = "3m" }
tasklet = { type = "relay", connection = "shop", broker = "broker", batch-size = 30 }
"#;

const RECEIVE: &str = r#"
name = "receive"
connections = { shop = "${env.SHOP_URL}", broker = "${env.BROKER_URL}" }

[[step]]
name = "receive"
guarantee = "exactly-once"
writer = { type = "table", connection = "shop", table = "received", create = true }

[step.reader]
type = "queue"
connection = "broker"
queue = "${env.QUEUE}"
types = { n = "integer" }
idle-timeout = "500ms"
dedup = true
"#;

const RUN: &str = "run send.toml";

/// The world, and the name of its queue.
fn shop(kind: Kind, broker: &RabbitMq, orders: usize) -> (World, String) {
    let (mut world, queue) = (World::new(kind), broker.queue());
    world.env.extend([("BROKER_URL", broker.url()), ("QUEUE", queue.clone())]);
    world.write("send.toml", SEND);
    world.write("receive.toml", RECEIVE);
    world.write("orders.csv", format!("n\n{}\n", numbers(orders)));
    (world, queue)
}

fn numbers(count: usize) -> String {
    (1..=count).map(|n| n.to_string()).collect::<Vec<_>>().join("\n")
}

/// Asserts that each order came, first in its turn and always with one id. Returns how many came again.
#[track_caller]
fn repeats(broker: &RabbitMq, queue: &str, orders: usize) -> usize {
    let (deliveries, mut ids) = (broker.drain(queue), HashSet::new());
    let messages = deliveries.iter().map(|delivery| {
        let id = delivery.properties.message_id().as_ref().expect("an id").to_string();
        (id, String::from_utf8_lossy(&delivery.data).into_owned())
    });
    let firsts: Vec<_> = messages.filter(|message| ids.insert(message.clone())).collect();
    let bodies = firsts.iter().map(|(_, body)| body.clone());
    assert!(bodies.eq((1..=orders).map(|n| format!("{{\"n\":{n}}}"))), "{firsts:?}");
    assert_eq!(firsts.iter().map(|(id, _)| id).collect::<HashSet<_>>().len(), orders);
    deliveries.len() - orders
}

#[test]
fn a_kill_at_any_point_loses_nothing_and_repeats_one_batch_at_most() {
    for kind in KINDS {
        let (world, queue) = shop(kind, RabbitMq::shared(), 400);
        for point in
            ["opened", "written:2", "synced:2", "decided:2", "mirrored", "complete", "stepended"]
        {
            world.run_to(point, RUN).expect(KILLED);
            let both =
                world.sql("SELECT (SELECT count(*) FROM orders) - count(*) FROM chunkwise_outbox");
            assert_eq!(both, "0", "{kind:?} at {point}");
        }
        for point in [
            "opened",
            "written:2",
            "synced:2",
            "sent",
            "sent:2",
            "decided:2",
            "mirrored",
            "complete",
        ] {
            world.run_to(point, RUN).expect(KILLED);
        }
        world.run(RUN).expect(0);
        assert_eq!(repeats(RabbitMq::shared(), &queue, 400), 2 * 30);
        assert_eq!(world.sql("SELECT count(*) FROM chunkwise_outbox"), "0");
    }
}

#[test]
fn a_receiver_that_dedups_takes_each_once_through_random_kills() {
    let mut random = random();
    for kind in KINDS {
        let (world, _) = shop(kind, RabbitMq::shared(), 1000);
        world.run_to("sent:2", RUN).expect(KILLED);
        for command in [RUN, "run receive.toml"] {
            // The wait grows, so that a machine of any speed gets through.
            let is_killed = |round: &u32| {
                let running = Running::of(&mut world.command(command));
                let limit = if command == RUN { 15 } else { 150 } * u64::from(*round);
                std::thread::sleep(Duration::from_millis(random.u64(..limit)));
                let ended = running.signal(Signal::KILL).wait();
                assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
                ended.status == KILLED
            };
            assert!((1..).take_while(is_killed).count() > 0);
        }
        assert!(world.sql("SELECT n FROM received ORDER BY n") == numbers(1000));
        assert!(world.total("receive", "filtered") >= 30);
    }
}

#[test]
fn a_relay_outlasts_a_crash_of_its_broker() {
    let broker = RabbitMq::start();
    let kinds = KINDS.into_iter().chain([Kind::Sqlite]);
    let shops: Vec<_> = kinds.map(|kind| shop(kind, &broker, 300)).collect();
    // The first has had confirms that it has not committed, two are about to send, and the last
    // has not connected yet.
    let points = ["sent:3", "synced:10", "decided:10", "stepcreated:2"];
    shops[3].0.edit("send.toml", "attempts = 5", "attempts = 2");
    let relays = shops
        .iter()
        .zip(points)
        .map(|((world, _), point)| Hand::of(world.command(RUN).env("CHUNKWISE_PAUSE_AT", point)));
    let relays: Vec<_> = relays.inspect(Hand::await_pause).collect();
    broker.crash();
    for relay in &relays {
        relay.signal(Signal::CONT);
        relay.await_words("transient.connection");
    }
    broker.resume();
    for (relay, (_, queue)) in relays.into_iter().zip(&shops) {
        relay.wait().expect(0);
        assert_eq!(repeats(&broker, queue, 300), 0);
    }
}

#[test]
fn check_says_what_a_relay_guarantees() {
    let (world, _) = shop(Kind::Sqlite, RabbitMq::shared(), 1);
    let report = world.run("check send.toml --connect").expect(0).stdout;
    assert!(report.contains("at least once") && report.contains("with the same ids"), "{report}");
    world.edit("send.toml", "retry =", "guarantee = \"exactly-once\"\nretry =");
    world.run("check send.toml").expect(2).says(&["dedup = true"]);
    world.edit("send.toml", "batch-size = 30", "idempotent = true, queue = \"absent\"");
    world.run("check send.toml").expect(0);
    world.run("check send.toml --connect").expect(2).says(&["absent"]);
    assert!(!world.path("shop.db").exists());
}

#[test]
fn the_example_runs_through_kills() {
    let (mut world, broker) = (World::new(Kind::Sqlite), RabbitMq::shared());
    copy("outbox", &world);
    world.env.push(("BROKER_URL", broker.url()));
    broker.declare("orders.placed", Default::default());
    world.run_to("sent", "run job.toml").expect(KILLED);
    through_kills(&world, "run job.toml").expect(0);
    world.run("run receive.toml --next").expect(0);
    world.url = format!("sqlite:{}", world.path("billing.db").display());
    assert_eq!(world.sql("SELECT * FROM receivables"), "1|19.90\n2|240.00\n3|7.25");
    assert_eq!(world.total("receive", "filtered"), 3);
}
