//! The broker as a step's decider.

use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use chunkwise_core::protocol::{Claim, StepKey};
use chunkwise_core::{Error, JobInstance, Point, Retry, Step, adapter, class};
use chunkwise_queue::QueueReader;
use chunkwise_row::{ReadTyped, WriteTyped};
use chunkwise_testkit::{Trial, conformance};

use super::{Jms, artemis};
use crate::suite::{Fixture, Rig, copies, new_instance, skipping, succeeded};

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Numbered {
    n: i64,
}

pub fn forward(jms: &Jms, reader: QueueReader, onward: &str) -> Step {
    Step::chunk("forward", 10).reader(copies(reader)).writer(jms.broker().writer(onward))
}

#[test]
fn it_conforms_also_where_messages_are_paged_or_given_a_lifetime() {
    let Some(jms) = Jms::plain() else { return };
    for control in ["conforming", "paging.conforming", "expiring.conforming"] {
        let decider = jms.with(&format!("checkpoints={control}")).broker().decider().unwrap();
        conformance::decider(&decider);
        assert_eq!(artemis().depth(control), 4, "a marker and a checkpoint for each of two steps");
    }
}

#[test]
fn of_rival_first_claims_one_wins() {
    let Some(jms) = Jms::plain() else { return };
    let decider = jms.with("checkpoints=rivals").broker().decider().unwrap();
    for round in 0..10 {
        let (key, start) =
            (&StepKey::new(&JobInstance::new("job", "key"), &round.to_string()), Barrier::new(4));
        let claim = |epoch| Claim::new(key, epoch, "any");
        let rival = || {
            let mut session = decider.connect().unwrap();
            start.wait();
            session.claim(&claim(0)).unwrap()
        };
        let claims = std::thread::scope(|threads| {
            [(); 4].map(|()| threads.spawn(rival)).map(|one| one.join().unwrap())
        });
        assert_eq!(claims.iter().flatten().count(), 1, "{claims:?}");
        assert_eq!(decider.connect().unwrap().claim(&claim(1)).unwrap().unwrap().epoch, 2);
    }
}

#[test]
fn a_checkpoint_that_is_away_is_waited_for() {
    let Some(jms) = Jms::plain() else { return };
    let (control, away) = (jms.queue(), jms.queue());
    let decider = jms.with(&format!("checkpoints={control}")).broker().decider().unwrap();
    let (key, mut session) =
        (&StepKey::new(&JobInstance::new("job", "key"), "step"), decider.connect().unwrap());
    let claimed = session.claim(&Claim::new(key, 0, "any")).unwrap();
    let shift = |from: &str, to: &str| {
        artemis().manage(
            &format!("queue.{from}"),
            "moveMessages",
            &["chunkwise_version IS NOT NULL", to],
        )
    };
    assert_eq!(shift(&control, &away), "1");
    std::thread::scope(|threads| {
        let peek = threads.spawn(|| session.peek(key).unwrap());
        std::thread::sleep(Duration::from_millis(500));
        shift(&away, &control);
        assert_eq!(peek.join().unwrap(), claimed);
    });
}

#[test]
fn queue_to_queue_is_exact_through_crashes_rollbacks_and_skips() {
    let Some(jms) = Jms::plain() else { return };
    let rig = Rig::new(&jms);
    for point in [Point::Written, Point::Decided, Point::Mirrored] {
        let (onward, dead) = (jms.queue(), jms.queue());
        rig.publish_numbers(0..15);
        rig.publish(["not JSON"]);
        rig.publish_numbers([-1].into_iter().chain(15..30));
        let faults = Arc::new(Mutex::new(Some(Error::new(class::DEADLOCK, "a passing fault"))));
        let reader = copies(rig.reader().dead_letter(&dead));
        let step = Step::chunk("forward", 10)
            .reader(move |scope| Ok(reader(scope)?.typed::<Numbered>()))
            .processor(adapter::processor(move |item: &Numbered, _| match item.n {
                -1 => Err(Error::new(class::VALIDATION, "it is negative")),
                25 => faults.lock().unwrap().take().map_or(Ok(Some(*item)), Err),
                _ => Ok(Some(*item)),
            }))
            .writer(jms.broker().writer(&onward).typed());
        let job = rig.job(skipping(step).retry(Retry::attempts(2).on("transient")));
        let trial = Trial::new().crash_at(point, 2);
        succeeded(trial.run_through(&job, new_instance()));
        assert!(trial.has_crashed());

        let bodies =
            |queue| jms.drain(queue).into_iter().map(|one| String::from_utf8(one.body).unwrap());
        let mut numbers: Vec<_> = bodies(&onward)
            .map(|body| serde_json::from_str::<Numbered>(&body).unwrap().n)
            .collect();
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(0..30), "{point:?}");
        assert_eq!(bodies(&dead).count(), 2);
        assert_eq!(artemis().depth(&rig.queue), 0);
    }
}

#[test]
fn a_failed_step_takes_no_message_of_its_last_chunk() {
    let Some(jms) = Jms::plain() else { return };
    let (rig, onward) = (Rig::new(&jms), jms.queue());
    rig.publish_numbers(0..12);
    rig.publish(["not JSON"]);
    // More often than the broker would deliver a message that a consumer has failed.
    for _ in 0..12 {
        super::assert_fails(&rig.attempt(forward(&jms, rig.reader(), &onward)), class::PARSE, "");
    }
    assert_eq!(artemis().depth(&rig.queue) + artemis().depth(&onward), 13);
}
