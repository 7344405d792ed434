//! URLs, logins, TLS, and the broker's settings that would lose messages.

use chunkwise_core::class;
use chunkwise_queue::Broker;

use super::{Jms, artemis, assert_fails};
use crate::suite::writing::{payments, send};
use crate::suite::{Fixture, Rig};

#[test]
fn a_url_is_checked_and_never_shows_its_password() {
    let shown = |url| Broker::parse(url).map(|broker| broker.to_string());
    assert_eq!(shown("amqp10://me:hush@host").unwrap(), "amqp10://me@host:5672");
    assert_eq!(
        shown("amqp10s://host?checkpoints=mine").unwrap(),
        "amqp10s://host:5671?checkpoints=mine"
    );
    for bad in [
        "amqp10://me:hush@host/orders",
        "amqp10://me:hush@host?typo=1",
        "amqp10://me:hush@host?checkpoints=",
    ] {
        let error = shown(bad).unwrap_err();
        assert!(error.is(class::CONFIG) && !error.to_string().contains("hush"), "{error}");
    }
}

#[test]
fn tls_checks_the_broker_and_a_login_is_needed() {
    let Some(jms) = Jms::plain() else { return };
    let trusting =
        format!("{}?sslrootcert={}", artemis().tls_url(), artemis().authority().display());
    let secure = Jms { url: trusting.clone(), ..jms };
    let rig = Rig::new(&secure);
    rig.publish_numbers(0..3);
    rig.run(rig.load(rig.reader()));
    rig.assert_taken(0..3);

    for (url, words) in [
        (artemis().tls_url(), "TLS"),
        (trusting.replace("localhost", "127.0.0.1"), "TLS"),
        (artemis().url().replace("s3cr", "wrong"), "user or password"),
        (artemis().url().replace("admin:s3cr%40t@", ""), "validate user"),
    ] {
        let error = &Broker::parse(&url).unwrap().writer(&rig.queue).check().problems[0];
        let message = error.to_string();
        assert!(error.is(class::CONFIG) && message.contains(words), "{url}: {error}");
        assert!(!message.contains("s3cr") && !message.contains("wrong"));
    }
}

#[test]
fn a_queue_that_would_drop_messages_is_refused() {
    let Some(jms) = Jms::plain() else { return };
    let dropping = jms.with_queues("dropping");
    let rig = Rig::new(&dropping);
    assert!(rig.reader().check().problems[0].to_string().contains("drops a message that 10 runs"));
    assert_fails(&rig.attempt(rig.load(rig.reader())), class::CONFIG, "drops a message");

    let leaking = jms.broker().writer(jms.with_queues("leaking").queue());
    assert!(leaking.check().problems[0].hint().unwrap().contains("address-full-policy"));
    assert_fails(&rig.attempt(send(payments(1), leaking)), class::CONFIG, "drops them");

    assert_fails(
        &rig.attempt(send(payments(1), jms.broker().writer("misspelt"))),
        class::CONFIG,
        "not exist",
    );
    assert_eq!(artemis().manage("broker", "listBindingsForAddress", &["misspelt"]), "");
}

#[test]
fn a_check_says_where_messages_may_go_and_what_it_cannot_see() {
    let Some(jms) = Jms::plain() else { return };
    let notes = |jms: &Jms| {
        let findings = Rig::new(jms).reader().check();
        assert_eq!(findings.problems, []);
        findings.notes.concat()
    };
    assert!(notes(&jms).contains("10 runs have fetched and not committed to `DLQ`"));
    assert_eq!(notes(&jms.with_queues("endless")), "");
    assert!(notes(&jms.with("checkpoints=capped.checked")).contains("cannot decide a step"));
    for blind in [jms.as_clerk(), jms.with("management=off")] {
        assert!(notes(&blind).contains("cannot be seen"));
        let rig = Rig::new(&blind);
        rig.run(send(payments(3), blind.broker().writer(&rig.queue)));
        assert_eq!(rig.run(rig.load(rig.reader())).steps[0].counters.read, 3);
    }
}

#[test]
fn a_control_queue_that_would_lose_the_checkpoint_is_refused() {
    let Some(jms) = Jms::plain() else { return };
    let rig = Rig::new(&jms);
    for (jms, words) in [
        (jms.with("checkpoints=capped.seen"), "expire"),
        (jms.with("checkpoints=capped.unseen").as_clerk(), "expire"),
        (jms.with("checkpoints=once.control"), "one kill"),
    ] {
        assert_fails(
            &rig.attempt(send(payments(1), jms.broker().writer(&rig.queue))),
            class::CONFIG,
            words,
        );
    }
    assert_eq!(artemis().depth(&rig.queue), 0);
}

#[test]
fn a_full_queue_takes_no_part_of_a_chunk() {
    let Some(jms) = Jms::plain() else { return };
    let failing = jms.with_queues("failing");
    for database_decides in [false, true] {
        // A queue of its own, since the broker may still be undoing the last attempt in another.
        let rig = Rig::new(&failing);
        let step = send(payments(50), failing.broker().writer(&rig.queue));
        let step = if database_decides { step.connection(rig.database.clone()) } else { step };
        assert_fails(&rig.attempt(step), "transient.refused", "full");
        assert_eq!(artemis().depth(&rig.queue), 0);
    }
}
