//! The outbox and its relay. The broker here is another database, whose table shows what came in which order.

use std::collections::HashSet;

use chunkwise_core::adapter::{self, CompositeWriter};
use chunkwise_core::protocol::Decider;
use chunkwise_core::{Skip, Step, StepExecution};
use chunkwise_queue::{Outbox, QueueWriter, Relay};
use chunkwise_row::WriteTyped;
use chunkwise_sql::Dialect;

use crate::suite::Fixture;
use crate::table::{Order, Scratch, assert_says, run, some};

fn outbox(scratch: &Scratch) -> Outbox {
    Outbox::new(scratch.database.clone())
}

fn post(writer: QueueWriter, orders: Vec<Order>) -> Step {
    Step::chunk("post", 100)
        .reader(move |_| Ok(adapter::iter(orders.clone())))
        .writer(writer.typed())
}

/// How many messages it has sent.
fn relay(relay: Relay) -> chunkwise_core::Result<i64> {
    let sent = |step: StepExecution| step.context.get("sent").unwrap().unwrap_or(0);
    run(Step::tasklet("relay", relay)).map(sent)
}

fn receiver(queues: &[&str]) -> Scratch {
    let scratch = Scratch::new(Dialect::Sqlite);
    queues.iter().for_each(|queue| scratch.fill(queue, 0));
    scratch
}

#[test]
fn a_skipped_record_leaves_neither_its_row_nor_its_message() {
    for scratch in Scratch::all() {
        scratch.sql("CREATE TABLE orders (n BIGINT CHECK (n <> 2), note TEXT)");
        let mut orders = some(5);
        orders[2].note = Some("x".repeat(900 << 10));
        orders[3].note = Some("x".repeat(64 << 10));
        let messages = outbox(&scratch).writer("orders").headers(["note"]).key("n").typed();
        let (database, messages) = (scratch.database.clone(), std::sync::Mutex::new(messages));
        let both = move |_: &_| {
            Ok(CompositeWriter::new()
                .all(messages.lock().unwrap().clone())
                .all(database.table("orders").typed()))
        };
        let step = Step::chunk("post", 100)
            .reader(move |_| Ok(adapter::iter(orders.clone())))
            .writer_with(both);
        let step =
            run(step.connection(scratch.database.clone()).skip(Skip::up_to(3).on("data"))).unwrap();
        assert_eq!(step.counters.write_skips, 3);
        assert_eq!(scratch.sql("SELECT n FROM orders ORDER BY n"), ["1", "5"]);
        assert_eq!(
            scratch.sql("SELECT queue, message_key, body FROM chunkwise_outbox ORDER BY id"),
            [r#"orders|1|{"n":1,"note":null}"#, r#"orders|5|{"n":5,"note":null}"#]
        );
    }
}

#[test]
fn ids_differ_between_databases_and_after_the_table_is_made_anew() {
    let receiver = receiver(&["orders"]);
    let mut ids = Vec::new();
    for scratch in Scratch::all().iter().chain(&Scratch::all()) {
        for _ in 0..2 {
            run(post(outbox(scratch).writer("orders"), some(3))).unwrap();
            scratch.sql("INSERT INTO chunkwise_outbox (queue, body) VALUES ('orders', '{}')");
            ids.extend(scratch.sql("SELECT message_id FROM chunkwise_outbox ORDER BY id"));
            assert_eq!(relay(outbox(scratch).relay(receiver.broker())), Ok(4));
            scratch.sql("DROP TABLE chunkwise_outbox");
        }
    }
    assert_eq!(receiver.sql("SELECT message_id FROM orders ORDER BY id"), ids);
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), 48);
}

#[test]
fn an_applications_rows_go_to_their_queues_in_order() {
    let queues: Vec<_> = (0..20).map(|at| format!("q{at}")).collect();
    for scratch in Scratch::all() {
        queues.iter().for_each(|queue| scratch.fill(queue, 0));
        let all = outbox(&scratch).table("mail").relay(scratch.broker());
        assert_eq!(relay(all.clone()), Ok(0));
        let rows = (0..60).map(|n| format!(r#"('q{}', 'm{n}', '{{"n":{n}}}', 'no JSON')"#, n % 20));
        let rows = rows.collect::<Vec<_>>().join(", ");
        scratch.sql(&format!("INSERT INTO mail (queue, message_id, headers, body) VALUES {rows}"));
        for headers in ["[1]", "{"] {
            let sql = "INSERT INTO mail (queue, headers, body) VALUES ('q0', ?, '')";
            assert!(scratch.database.connect().unwrap().execute(sql, &[headers.into()]).is_err());
        }
        assert_eq!(all.check().problems, []);

        assert_eq!(relay(all.clone().queue("q3").batch_size(2)), Ok(3));
        assert_eq!(relay(all), Ok(57));
        for (at, queue) in queues.iter().enumerate() {
            let wanted = [at, at + 20, at + 40].map(|n| format!(r#"m{n}|{{"n":{n}}}|no JSON"#));
            assert_eq!(
                scratch.sql(&format!("SELECT message_id, headers, body FROM {queue} ORDER BY id")),
                wanted
            );
        }
    }
}

#[test]
fn three_relays_at_once_keep_the_order() {
    for scratch in Scratch::all() {
        let receiver = receiver(&["orders"]);
        run(post(outbox(&scratch).writer("orders").id("n"), some(600))).unwrap();
        let relays = [7, 11, 30].map(|size| {
            let one = outbox(&scratch).relay(receiver.broker()).batch_size(size);
            std::thread::spawn(|| relay(one).unwrap())
        });
        assert_eq!(relays.map(|thread| thread.join().unwrap()).iter().sum::<i64>(), 600);
        let wanted: Vec<_> = (1..=600).map(|n| n.to_string()).collect();
        assert_eq!(receiver.sql("SELECT message_id FROM orders ORDER BY id"), wanted);
    }
}

#[test]
fn a_row_that_cannot_be_sent_is_named_and_stays() {
    for scratch in Scratch::all() {
        let receiver = receiver(&["orders"]);
        for queue in ["orders", "absent", "orders"] {
            run(post(outbox(&scratch).writer(queue), some(2))).unwrap();
        }
        let all = outbox(&scratch).relay(receiver.broker());
        assert_says(&all.check().problems[0], "queue table absent");
        assert_says(&relay(all.clone()).unwrap_err(), "outbox chunkwise_outbox, row 3");
        assert_eq!(scratch.sql("SELECT min(id), count(*) FROM chunkwise_outbox"), ["3|4"]);
        receiver.fill("absent", 0);
        assert_eq!(relay(all), Ok(4));
        assert_eq!(receiver.sql("SELECT count(*) FROM orders"), ["4"]);
    }
}

#[cfg(feature = "kafka")]
#[test]
fn kafka_gets_each_messages_key_and_id() {
    let Some(kafka) = test_servers::has_java().then(test_servers::Kafka::shared) else { return };
    let (scratch, topic) = (Scratch::new(Dialect::Sqlite), kafka.queue());
    let mut orders = some(2);
    orders[1].note = Some("x".repeat(921_000));
    run(post(outbox(&scratch).writer(&topic).key("n"), orders)).unwrap();
    let ids = scratch.sql("SELECT message_id FROM chunkwise_outbox ORDER BY id");
    assert_eq!(relay(outbox(&scratch).relay(kafka.broker())), Ok(2));
    assert!(kafka.drain(&topic).into_iter().filter_map(|message| message.id).eq(ids));
    assert!(kafka.committed(&topic).into_iter().filter_map(|record| record.key).eq(["1", "2"]));
}
