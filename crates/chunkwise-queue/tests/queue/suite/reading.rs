use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkwise_core::listener::StepListener;
use chunkwise_core::{
    ChunkContext, Counters, Error, Point, Result, Retry, Step, Type, adapter, class,
};
use chunkwise_row::ReadTyped;
use chunkwise_testkit::Trial;

use super::{Message, Rig, copies, new_instance, skipping, succeeded};

pub fn each_message_is_read_once_and_in_order(rig: &Rig) {
    #[derive(serde::Deserialize)]
    struct Numbered {
        n: i64,
    }

    rig.publish_numbers(0..1200);
    let (reader, seen) = (copies(rig.reader()), Arc::new(Mutex::new(Vec::new())));
    let sink = Arc::clone(&seen);
    let step = Step::chunk("load", 500)
        .reader(move |scope| Ok(reader(scope)?.typed::<Numbered>()))
        .writer(adapter::writer(move |items: &[Numbered], _| {
            sink.lock().unwrap().extend(items.iter().map(|item| item.n));
            Ok(())
        }));
    rig.run(step.connection(rig.database.clone()));
    assert_eq!(*seen.lock().unwrap(), Vec::from_iter(0..1200));
    rig.assert_nothing_left();
}

pub fn a_message_has_its_id_and_headers(rig: &Rig) {
    let body = "\u{feff}{\n  \"other\": [1],\n  \"n\": 1.0,\n  \"note\": \"ü\"\n}\n";
    let headers = vec![("origin".to_owned(), "it's \"here\"".to_owned())];
    rig.fixture.publish(&rig.queue, &[Message { headers, ..Message::of(body).with_id("m-1") }]);
    rig.run(rig.load(rig.reader().id_column("id").headers_column("headers")));
    assert_eq!(rig.taken("n, note, id"), ["1|ü|m-1"]);
    let headers: serde_json::Value = serde_json::from_str(&rig.taken("headers")[0]).unwrap();
    assert_eq!(headers["origin"], "it's \"here\"");
}

pub fn a_crash_at_any_point_loses_and_doubles_nothing(rig: &Rig) {
    let points = [Point::Written, Point::Decided, Point::Acknowledged, Point::Complete];
    for (point, first) in points.into_iter().zip((0..).step_by(25)) {
        rig.publish_numbers(first..first + 25);
        let trial = Trial::new().crash_at(point, if point == Point::Complete { 1 } else { 2 });
        succeeded(
            trial.run_through(&rig.job(rig.load(rig.reader().dedup_by(["n"]))), new_instance()),
        );
        assert!(trial.has_crashed());
        rig.assert_taken(0..first + 25);
    }
    rig.assert_nothing_left();
}

pub fn a_rollback_costs_no_message(rig: &Rig) {
    /// Fails the second chunk once, when all of it is written.
    #[derive(Clone)]
    struct Stumble(u32);

    impl StepListener for Stumble {
        fn before_commit(&mut self, chunk: &Counters, _: &mut ChunkContext<'_>) -> Result<()> {
            self.0 += u32::from(chunk.read > 0);
            if self.0 == 2 && chunk.read > 0 {
                Err(Error::new(class::DEADLOCK, "once"))
            } else {
                Ok(())
            }
        }
    }

    for (is_transactional, first) in [(false, 0), (true, 30)] {
        rig.publish_numbers(first..first + 30);
        let step = rig.load(rig.reader().transactional(is_transactional)).listener(Stumble(0));
        let counters = rig.run(step.retry(Retry::attempts(2).on("transient"))).steps[0].counters;
        assert_eq!((counters.read, counters.retries), (30, 1));
        rig.assert_taken(0..first + 30);
    }
    rig.assert_nothing_left();
}

pub fn dedup_goes_by_the_value_of_a_key_across_instances(rig: &Rig) {
    let reader = rig.fixture.broker().reader(&rig.queue).idle_timeout(rig.fixture.idle_timeout());
    let reader = reader.types([("n", Type::Decimal), ("note", Type::Text)]).dedup_by(["n", "note"]);
    let keyed = |n: &str, note: &str| format!(r#"{{"n":{n},"note":"{note}"}}"#);
    rig.publish([keyed("1.0", "a"), keyed("1.00", "a"), keyed("10", "a"), keyed("1", "0a")]);
    assert_eq!(rig.run(rig.load(reader.clone())).steps[0].counters.filtered, 1);
    rig.publish([keyed("1e1", "a"), keyed("1", "A")]);
    let counters = rig.run(rig.load(reader.clone())).steps[0].counters;
    assert_eq!((counters.written, counters.filtered), (1, 1));
    rig.assert_taken([1, 1, 1, 10]);

    rig.publish([keyed("10", "a")]);
    let counters = rig.run(rig.load(reader.consumer("another"))).steps[0].counters;
    assert!(counters.written >= 1, "another consumer has keys of its own");
}

pub fn a_key_of_other_columns_is_another_key(rig: &Rig) {
    for column in ["n", "note"] {
        rig.publish([r#"{"n":1,"note":"1"}"#]);
        rig.run(rig.load(rig.reader().dedup_by([column])));
    }
    rig.assert_taken([1, 1]);
}

pub fn keys_expire_only_behind_their_redelivery(rig: &Rig) {
    let step = || rig.load(rig.reader().dedup_by(["n"]).retention(Duration::from_nanos(1)));
    rig.publish_numbers(0..5);
    let crashed = Trial::new().crash_at(Point::Decided, 1);
    let _ = crashed.run(&rig.job(step()), new_instance());
    assert!(crashed.has_crashed());
    // Another instance, on the real clock, and later than the retention.
    rig.run(step());
    rig.assert_taken(0..5);

    rig.publish_numbers([0]);
    rig.run(step());
    rig.assert_taken([0, 0, 1, 2, 3, 4]);
}

pub fn an_idle_queue_closes_the_chunk(rig: &Rig) {
    rig.publish_numbers([1]);
    rig.run(rig.load(rig.reader().max_wait(Duration::from_hours(1))));
    rig.assert_taken([1]);
}

pub fn dedup_by_id_needs_one(rig: &Rig) {
    let numbered = |n: i64, id: &str| Message::of(format!(r#"{{"n":{n}}}"#)).with_id(id);
    rig.fixture.publish(
        &rig.queue,
        &[numbered(1, "a"), numbered(2, "a"), numbered(3, "A"), Message::of(r#"{"n":4}"#)],
    );
    let execution = rig.run(skipping(rig.load(rig.reader().dedup_by_id().id_column("id"))));
    let classes: Vec<_> = rig.rejects(&execution).into_iter().map(|reject| reject.class).collect();
    // Some brokers give each message an id.
    match rig.taken("n, id").split_last().unwrap() {
        (last, _) if last.starts_with("4|") => assert!(last.len() > 2 && classes.is_empty()),
        _ => assert_eq!(classes, [class::MISSING]),
    }
    assert_eq!(rig.taken("n, id")[..2], ["1|a", "3|A"]);
}

pub fn a_missing_queue_is_named(rig: &Rig) {
    rig.publish_numbers([1]);
    assert_eq!(rig.reader().check().problems, []);
    let absent = rig.fixture.broker().reader("absent").types([("n", Type::Integer)]);
    assert!(absent.check().problems[0].to_string().contains("absent"));
    let execution = rig.attempt(rig.load(absent));
    let error = execution.failures().next().unwrap();
    assert!(error.is("config") && error.to_string().contains("absent"), "{error}");

    rig.run(rig.load(rig.reader()));
    rig.assert_taken([1]);
}
