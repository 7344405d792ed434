use std::time::{Duration, Instant};

use chunkwise_core::{Error, Skip, Step, class};
use test_servers::KafkaRecord;

use super::{Drain, Into, orders, refused};
use crate::suite::copies;

#[test]
fn offsets_outlive_the_instance() {
    for drain in Drain::both() {
        drain.send(1..=3);
        assert_eq!(drain.run(1), Ok(3));
        drain.send(4..=5);
        assert_eq!([drain.run(2), drain.run(3)], [Ok(2), Ok(0)]);
        assert_eq!(drain.landed(), [1, 2, 3, 4, 5]);
    }
}

#[test]
fn only_committed_records_are_read_and_markers_end_no_step_early() {
    let Some(drain) = Drain::new(Into::Table) else { return };
    let (server, topic) = (drain.server, &drain.input);
    server.begin(topic).send(topic, orders(1..=3)).commit();
    server.begin(topic).send(topic, orders(90..=93)).abort();
    server.begin(topic).send(topic, orders(4..=5)).commit();
    server.begin(topic).send(topic, orders(94..=95)).abort();
    let open = server.begin(topic);
    open.send(topic, orders(6..=7));
    drain.send(8..=9);
    assert_eq!(drain.run(1), Ok(5));
    open.commit();
    server.committed(topic);
    assert_eq!(drain.run(2), Ok(4));
    server.begin(topic).send(topic, orders(10..=11)).commit();
    server.committed(topic);
    assert_eq!(drain.run(3), Ok(2));
    [0, 1].into_iter().for_each(|partition| server.expire(topic, partition));
    assert_eq!(drain.run(4), Ok(0), "the last markers have not expired unread");
    assert_eq!(drain.landed(), Vec::from_iter(1..=11));
}

#[test]
fn a_compacted_topic_is_read_across_its_gaps() {
    let Some(mut drain) = Drain::new(Into::Table) else { return };
    let settings =
        [("cleanup.policy", "compact"), ("segment.ms", "1"), ("min.cleanable.dirty.ratio", "0")];
    drain.input = drain.server.topic(1, &settings);
    let keyed = |key: i32, id| KafkaRecord {
        key: Some(key.to_string()),
        ..KafkaRecord::new(0, format!(r#"{{"id":{id}}}"#))
    };
    drain.server.send(&drain.input, (1..=6).map(|id| keyed(id % 2, id)));
    std::thread::sleep(Duration::from_millis(10));
    drain.server.send(&drain.input, [keyed(7, 7)]);
    let deadline = Instant::now() + Duration::from_secs(60);
    while drain.server.committed(&drain.input).len() > 3 {
        assert!(Instant::now() < deadline, "the topic is never compacted");
    }
    assert_eq!([drain.run(1), drain.run(2)], [Ok(3), Ok(0)]);
    assert_eq!(drain.landed(), [5, 6, 7]);
}

#[test]
fn a_restart_keeps_its_ends_and_the_next_instance_takes_new_records_and_partitions() {
    let Some(drain) = Drain::new(Into::Table) else { return };
    drain.send(1..=6);
    refused(drain.run_with(1, 3, || Err(Error::config("broken"))), "config", "broken");
    drain.send(7..=8);
    drain.server.widen(&drain.input, 3);
    drain.server.send(&drain.input, [KafkaRecord::new(2, r#"{"id":9}"#)]);
    assert_eq!([drain.run(1), drain.run(2)], [Ok(4), Ok(3)]);
    assert_eq!(drain.landed(), Vec::from_iter(1..=9));
}

#[test]
fn a_failed_instance_that_is_resumed_after_a_newer_one_doubles_nothing() {
    for drain in Drain::both() {
        drain.send(1..=6);
        refused(drain.run_with(1, 3, || Err(Error::config("broken"))), "config", "broken");
        drain.send(7..=8);
        assert_eq!([drain.run(2), drain.run(1), drain.run(3)], [Ok(6), Ok(0), Ok(0)]);
        assert_eq!(drain.landed(), Vec::from_iter(1..=8));
    }
}

#[test]
fn of_two_instances_at_once_the_slower_commits_nothing() {
    for (drain, nth) in [1, 3].into_iter().flat_map(|nth| Drain::both().map(move |d| (d, nth))) {
        drain.send(1..=6);
        let rival = drain.clone();
        refused(drain.run_with(1, nth, move || rival.run(2).map(drop)), "config", "have moved");
        assert_eq!(drain.run(1), Ok(0));
        assert_eq!(drain.landed(), Vec::from_iter(1..=6));
    }
}

#[test]
fn records_that_expired_unread_fail_the_step_until_they_are_given_up() {
    for drain in Drain::both() {
        drain.send(1..=4);
        assert_eq!(drain.run(1), Ok(4));
        drain.send(5..=8);
        drain.server.expire(&drain.input, 0);
        drain.send(9..=10);
        let error = refused(drain.run(2), class::CHANGED_INPUT, "offsets 2 to 3 of partition 0");
        drain.follow_hint(&error, "0:4,1:2/1@");
        assert_eq!(drain.run(2), Ok(4));
        assert_eq!(drain.landed(), [1, 2, 3, 4, 5, 7, 9, 10]);
    }
}

#[test]
fn a_topic_that_is_missing_or_was_made_anew_fails_the_step() {
    let Some(drain) = Drain::new(Into::Table) else { return };
    drain.send(1..=4);
    assert_eq!(drain.run(1), Ok(4));
    drain.server.delete(&drain.input);
    refused(drain.run(2), "config", "there is no topic");
    drain.server.create(&drain.input, 2, &[]);
    refused(drain.run(2), class::CHANGED_INPUT, "ends at offset 0, and was read up to 2");
    drain.send(5..=8);
    let error = refused(drain.run(2), class::CHANGED_INPUT, "has another record at offset 1");
    drain.follow_hint(&error, "0:0,1:0");
    assert_eq!(drain.run(2), Ok(4));
    assert_eq!(drain.landed(), Vec::from_iter(1..=8));
}

#[test]
fn ids_and_headers_are_columns_and_bad_records_become_dead_letters() {
    let Some(drain) = Drain::new(Into::Topic) else { return };
    let (input, dead) = (&drain.input, drain.server.topic(1, &[]));
    let pairs = |pairs: &[(&str, &str)]| pairs.iter().map(|&(a, b)| (a.into(), b.into())).collect();
    let headers = pairs(&[("chunkwise_id", "own"), ("tenant", "é")]);
    drain.server.send(
        input,
        [
            KafkaRecord::new(1, r#"{"id":1}"#),
            KafkaRecord { key: Some("k".into()), ..KafkaRecord::new(1, "{oops") },
            KafkaRecord { partition: 1, ..KafkaRecord::default() },
            KafkaRecord { headers, ..KafkaRecord::new(1, r#"{"id":2}"#) },
        ],
    );
    let reader =
        copies(drain.reader().id_column("message").headers_column("headers").dead_letter(&dead));
    let step = Step::chunk("drain", 10).reader(reader);
    let step = step.writer(drain.broker.writer(&drain.output)).skip(Skip::up_to(2).on("data"));
    assert_eq!(drain.launch(step, 1), Ok(2));
    let values =
        drain.server.committed(&drain.output).into_iter().filter_map(|record| record.value);
    assert_eq!(
        Vec::from_iter(values),
        [
            format!(r#"{{"id":1,"message":"{input}/1/0","headers":{{}}}}"#),
            r#"{"id":2,"message":"own","headers":{"tenant":"é"}}"#.to_owned(),
        ]
    );
    let [broken, tombstone] = &drain.server.committed(&dead)[..] else { panic!("not two letters") };
    assert_eq!((broken.key.as_deref(), broken.value.as_deref()), (Some("k"), Some("{oops")));
    assert!(tombstone.headers.contains(&("chunkwise_id".into(), format!("{input}/1/2"))));
}
