use std::sync::Mutex;
use std::time::Duration;

use chunkwise_core::protocol::{Claim, Decision, Rejects, StepKey};
use chunkwise_core::{JobInstance, Skip, Step, Type, class};
use chunkwise_testkit::conformance;
use test_servers::KafkaRecord;

use super::{Drain, Into, id, refused};
use crate::suite::copies;

/// Longer than a reader waits for markers, so that it has looked at the open transaction.
const A_WHILE: Duration = Duration::from_millis(1500);

#[test]
fn it_is_a_decider() {
    let Some(drain) = Drain::new(Into::Topic) else { return };
    conformance::decider(&drain.broker.decider().unwrap());
}

#[test]
fn a_checkpoint_behind_an_open_transaction_is_waited_for_and_a_peek_fences_nobody() {
    let Some(drain) = Drain::new(Into::Topic) else { return };
    let (decider, topic) = (drain.broker.decider().unwrap(), &drain.checkpoints);
    let key = &StepKey::new(&JobInstance::new("job", "key"), "step");
    let claim = |epoch| Claim::new(key, epoch, "ours");
    let decision =
        |sequence, state| Decision::new(key, 1, sequence, "ours", state, Rejects::Add(&[]));
    let mut owner = decider.connect().unwrap();
    owner.claim(&claim(0)).unwrap().unwrap();
    assert_eq!(decider.connect().unwrap().peek(key).unwrap().unwrap().state, None);
    assert_eq!(decider.connect().unwrap().claim(&claim(0)), Ok(None));
    let other = drain.server.begin("another step");
    other.send(topic, [KafkaRecord { key: Some("other".into()), ..KafkaRecord::new(0, "") }]);
    owner.commit(&decision(0, "behind it")).unwrap();

    let untouched = StepKey::new(&JobInstance::new("job", "key"), "new step");
    assert_eq!(decider.connect().unwrap().peek(&untouched), Ok(None), "nothing holds this one up");
    std::thread::scope(|scope| {
        let peeked = scope.spawn(|| decider.connect().unwrap().peek(key));
        let claimed = scope.spawn(|| decider.connect().unwrap().claim(&claim(1)));
        std::thread::sleep(A_WHILE);
        other.abort();
        for found in [peeked, claimed] {
            assert_eq!(found.join().unwrap().unwrap().unwrap().state.unwrap(), "behind it");
        }
    });
    assert!(owner.commit(&decision(1, "late")).is_err());
}

#[test]
fn a_transaction_that_a_killed_owner_left_open_is_passed_over_and_then_aborted() {
    let Some(drain) = Drain::new(Into::Topic) else { return };
    let (decider, topic) = (drain.broker.decider().unwrap(), &drain.checkpoints);
    let key = &StepKey::new(&JobInstance::new("job", "key"), "step");
    let claim = |epoch| Claim::new(key, epoch, "ours");
    let first = decider.connect().unwrap().claim(&claim(0)).unwrap().unwrap();
    let mut undecided = drain.server.committed(topic).remove(0);
    undecided.value =
        undecided.value.map(|text| text.replace(r#""sequence":0"#, r#""sequence":1"#));
    drain.server.begin(&format!("{topic}.{}", key.hash)).send(topic, [undecided]);

    let mut successor = decider.connect().unwrap();
    assert_eq!(successor.peek(key), Ok(Some(first)));
    let claimed = successor.claim(&claim(1)).unwrap().unwrap();
    assert_eq!((claimed.epoch, claimed.sequence), (2, 0));
}

#[test]
fn a_rival_that_is_still_committing_the_same_offsets_decides_by_how_it_ends() {
    for commits in [true, false] {
        let Some(drain) = Drain::new(Into::Topic) else { return };
        drain.send(1..=4);
        let (rival, ends) = (drain.clone(), std::sync::Arc::new(Mutex::new(None)));
        let ending = ends.clone();
        let outcome = drain.run_with(1, 1, move || {
            let open = rival.server.begin(&rival.input);
            open.send(&rival.checkpoints, [rival.offsets_record("0:2,1:2")]);
            *ending.lock().unwrap() = Some(std::thread::spawn(move || {
                std::thread::sleep(A_WHILE);
                if commits { open.commit() } else { open.abort() }
            }));
            Ok(())
        });
        ends.lock().unwrap().take().unwrap().join().unwrap();
        if commits {
            refused(outcome, "config", "have moved");
        }
        assert_eq!(drain.landed(), if commits { vec![] } else { vec![1, 2, 3, 4] });
    }
}

#[test]
fn keys_go_to_the_partitions_that_the_java_client_chooses() {
    let Some(drain) = Drain::new(Into::Topic) else { return };
    let (topic, reader) = (drain.server.topic(3, &[]), copies(drain.reader()));
    drain.send(1..=8);
    let writer = drain.broker.writer(&topic).key("id").id("id").headers(["id"]);
    let step = Step::chunk("copy", 10).reader(reader).writer(writer);
    assert_eq!(drain.launch(step, 1), Ok(8));
    let mut records = drain.server.committed(&topic);
    records.sort_by_key(id);
    // What `Utils.murmur2` of kafka-clients gives for these keys.
    assert_eq!(Vec::from_iter(records.iter().map(|one| one.partition)), [0, 2, 2, 1, 0, 1, 0, 0]);
    assert_eq!(records[0].key.as_deref(), Some("1"));
    assert_eq!(records[0].headers, ["id", "chunkwise_id"].map(|name| (name.into(), "1".into())));
}

#[test]
fn a_record_that_the_topic_would_refuse_is_skipped_alone_with_or_without_a_transaction() {
    for drain in Drain::both() {
        let settings = [("max.message.bytes", "2000"), ("cleanup.policy", "compact")];
        let topic = drain.server.topic(1, &settings);
        let record = |id| {
            let text = "x".repeat(if id == 7 { 2000 } else { 500 });
            let key = if id == 12 { "null".to_owned() } else { format!("{id}") };
            KafkaRecord::new(0, format!(r#"{{"id":{id},"key":{key},"text":"{text}"}}"#))
        };
        drain.server.send(&drain.input, (1..=20).map(record));
        let reader = copies(drain.reader().types([("key", Type::Integer), ("text", Type::Text)]));
        let step = Step::chunk("copy", 100).reader(reader);
        let step = step.writer(drain.broker.writer(&topic).key("key"));
        let step = match drain.into {
            Into::Table => step.connection(drain.database.clone()),
            Into::Topic => step,
        };
        refused(drain.launch(step.clone(), 1), class::CONSTRAINT, "max.message.bytes=2000");
        assert_eq!(drain.server.committed(&topic), []);
        assert_eq!(drain.launch(step.skip(Skip::up_to(2).on("data")), 1), Ok(20));
        let landed = Vec::from_iter(drain.server.committed(&topic).iter().map(id));
        assert_eq!(landed, Vec::from_iter((1..=20).filter(|id| ![7, 12].contains(id))));
    }
}

#[test]
fn a_checkpoint_topic_that_would_lose_checkpoints_is_refused() {
    let compact = ("cleanup.policy", "compact");
    for (partitions, settings, words) in [
        (1, &[][..], "deletes records by retention.ms"),
        (1, &[("cleanup.policy", "compact,delete")], "deletes records by retention.ms"),
        (1, &[compact, ("unclean.leader.election.enable", "true")], "unclean.leader.election"),
        (2, &[compact], "has 2 partitions"),
    ] {
        let Some(drain) = Drain::new(Into::Topic) else { return };
        drain.server.create(&drain.checkpoints, partitions, settings);
        refused(drain.run(1), "config", words);
        let problems = drain.broker.writer(&drain.output).check().problems;
        assert!(problems[0].message().contains(words), "{problems:?}");
    }
}
