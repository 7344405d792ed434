use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use chunkwise_core::{BatchStatus, Error, Retry, Step, Value, adapter, class};
use chunkwise_queue::QueueReader;
use chunkwise_row::Row;
use lapin::BasicProperties;
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, DecimalValue};

use super::{Rabbit, assert_fails, node, table, text};
use crate::suite::{Rig, copies, new_instance, skipping, succeeded};

const NEVER: Duration = Duration::from_secs(3600);

/// A step that shows each chunk to `see`.
fn watching(
    reader: QueueReader,
    size: usize,
    see: impl Fn(&[Row]) -> Result<(), Error> + Clone + Send + Sync + 'static,
) -> Step {
    let writer = adapter::writer(move |rows: &[Row], _| see(rows));
    Step::chunk("watch", size).reader(copies(reader)).writer(writer)
}

fn chunk_sizes(rig: &Rig, size: usize) -> Vec<usize> {
    let (sizes, seen) = mpsc::channel();
    let tell =
        move |rows: &[Row]| sizes.send(rows.len()).map_err(|_| Error::internal("nobody listens"));
    let reader = rig.reader().max_wait(NEVER).idle_timeout(Duration::from_secs(1));
    rig.run(watching(reader, size, tell));
    seen.try_iter().collect()
}

#[test]
fn the_window_grows_to_the_chunk_on_each_kind_of_queue() {
    let rabbit = Rabbit::plain();
    for (kind, is_single) in [("classic", false), ("classic", true), ("quorum", false)] {
        let arguments = [
            ("x-queue-type", text(kind)),
            ("x-single-active-consumer", AMQPValue::Boolean(is_single)),
        ];
        let rig = Rig { queue: node().queue_with(table(arguments)), ..Rig::new(&rabbit) };
        rig.publish_numbers(0..6000);
        assert_eq!(chunk_sizes(&rig, 3000), [3000, 3000]);
        assert_eq!(node().count(&rig.queue), 0);
    }
}

#[test]
fn an_auto_delete_queue_lasts_until_it_is_empty() {
    let rabbit = Rabbit::plain();
    let rig = Rig { queue: "passing".to_owned(), ..Rig::new(&rabbit) };
    let passing = QueueDeclareOptions { auto_delete: true, ..Default::default() };
    node()
        .client(async |channel| channel.queue_declare("passing".into(), passing, table([])).await);
    rig.publish_numbers(0..200);
    assert_eq!(chunk_sizes(&rig, 100), [100, 100]);
}

#[test]
fn a_chunk_closes_when_the_window_is_used_up() {
    let rabbit = Rabbit(node().url() + "?prefetch=4");
    let rig = Rig::new(&rabbit);
    rig.publish_numbers(0..12);
    assert_eq!(chunk_sizes(&rig, 100), [4, 4, 4]);
}

#[test]
fn a_chunk_closes_on_its_timer_and_a_stop_ends_the_wait() {
    let rabbit = Rabbit::plain();
    let (rig, (sizes, seen)) = (Rig::new(&rabbit), mpsc::channel());
    let tell =
        move |rows: &[Row]| sizes.send(rows.len()).map_err(|_| Error::internal("nobody listens"));
    let job = rig.job(watching(rig.reader().idle_timeout(NEVER), 100, tell));
    let running = rig.launcher.start(&job, new_instance()).unwrap();
    for n in 0..2 {
        rig.publish_numbers([n]);
        assert_eq!(seen.recv_timeout(Duration::from_secs(60)), Ok(1));
    }
    running.stop();
    assert_eq!(succeeded(running.join()).status, BatchStatus::Stopped);
    assert_eq!(node().count(&rig.queue), 0);
}

#[test]
fn only_a_transactional_reader_gets_a_chunk_again_from_the_broker() {
    let rabbit = Rabbit::plain();
    for is_transactional in [false, true] {
        let rig = Rig::new(&rabbit);
        rig.publish_numbers([1]);
        let flags = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&flags);
        let reader = rig.reader().transactional(is_transactional).redelivered_column("again");
        let step = watching(reader, 1, move |rows| {
            let mut flags = flags.lock().unwrap();
            flags.push(rows[0].0[2].clone());
            if flags.len() == 1 { Err(Error::new(class::DEADLOCK, "once")) } else { Ok(()) }
        });
        rig.run(step.retry(Retry::attempts(2).on("transient")));
        assert_eq!(*seen.lock().unwrap(), [false, is_transactional].map(Value::from));
    }
}

#[test]
fn heartbeats_go_on_while_a_chunk_is_slow() {
    let rabbit = Rabbit(node().url() + "?heartbeat=2");
    let (rig, has_slept) = (Rig::new(&rabbit), Arc::new(AtomicBool::new(false)));
    rig.publish_numbers(0..2);
    let step = watching(rig.reader(), 1, move |_| {
        if !has_slept.swap(true, Ordering::Relaxed) {
            std::thread::sleep(Duration::from_secs(7));
        }
        Ok(())
    });
    assert_eq!(rig.run(step).steps[0].counters.written, 2);
}

#[test]
fn headers_of_any_type_are_json_and_stop_no_dead_letter() {
    let rabbit = Rabbit::plain();
    let (rig, dead) = (Rig::new(&rabbit), node().queue());
    let headers = table([
        ("CC", AMQPValue::FieldArray(vec![text("nowhere")].into())),
        ("price", AMQPValue::DecimalValue(DecimalValue { scale: 2, value: 150 })),
        (
            "route",
            AMQPValue::FieldTable(table([
                ("hops", AMQPValue::ShortInt(-2)),
                ("via", AMQPValue::Void),
            ])),
        ),
    ]);
    let properties = BasicProperties::default().with_headers(headers);
    let bodies = [&br#"{"n":1}"#[..], b"\xFF\n\x00"];
    node().publish_with(&rig.queue, bodies.map(|body| (properties.clone(), body)));
    let execution =
        rig.run(skipping(rig.load(rig.reader().headers_column("headers").dead_letter(&dead))));
    let json = r#"{"CC":["nowhere"],"price":1.50,"route":{"hops":-2,"via":null}}"#;
    assert_eq!(rig.taken("headers"), [json]);
    let text = format!(r#"{{"$message-headers":{json},"$unreadable":"\\xff0a00"}}"#);
    assert_eq!(rig.rejects(&execution)[0].raw, Some(text.into()));
    assert_eq!(node().drain(&dead)[0].data, bodies[1]);
}

#[test]
fn a_dead_letter_is_sent_whatever_its_id_and_headers() {
    let rabbit = Rabbit::plain();
    let (rig, dead) = (Rig::new(&rabbit), node().queue());
    let names: Vec<_> = (0..9000).map(|number| format!("h{number}")).collect();
    let headers = [
        table([("trace", text(&"x".repeat(125_000))), ("who", text("me"))]),
        table(names.iter().map(|name| (name.as_str(), AMQPValue::Void))),
        table([("who", text("me"))]),
    ];
    let properties = headers.map(|headers| BasicProperties::default().with_headers(headers));
    node().publish_with(&rig.queue, properties.map(|properties| (properties, "bad")));
    rig.publish_numbers([1]);
    rig.run(skipping(rig.load(rig.reader().dead_letter(&dead))));
    rig.assert_taken([1]);
    let letters = node().drain(&dead);
    let has = |name: &str| -> Vec<_> {
        let headers = letters.iter().flat_map(|letter| letter.properties.headers());
        headers.map(|headers| headers.contains_key(name)).collect()
    };
    assert!(letters.iter().all(|letter| letter.data == b"bad"));
    assert_eq!(has("chunkwise_altered"), [true, true, false]);
    assert_eq!(has("chunkwise_error"), [true; 3]);
    assert_eq!(has("who"), [true, false, true]);
}

#[test]
fn a_queue_that_would_drop_messages_is_not_read() {
    let rabbit = Rabbit::plain();
    let limited = [("x-queue-type", text("quorum")), ("x-delivery-limit", AMQPValue::LongInt(1))];
    for exchange in [None, Some(("x-dead-letter-exchange", text("absent")))] {
        let queue = node().queue_with(table(limited.clone().into_iter().chain(exchange)));
        let rig = Rig { queue, ..Rig::new(&rabbit) };
        rig.publish_numbers([1]);
        assert_fails(&rig.attempt(rig.load(rig.reader())), class::CONFIG, "x-delivery-limit of 1");
        assert!(!node().drain(&rig.queue)[0].redelivered);
    }
}
