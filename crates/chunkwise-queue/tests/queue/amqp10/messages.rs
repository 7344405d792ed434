//! What JMS clients send and see.

use chunkwise_core::{Type, class};
use chunkwise_queue::Body;
use serde_json::json;
use test_servers::{JmsKind, JmsMessage};

use super::{Jms, artemis};
use crate::suite::writing::{payments, send};
use crate::suite::{Fixture, Rig, skipping};

#[test]
fn text_and_bytes_are_read_with_their_properties_and_an_object_is_a_reject() {
    let Some(jms) = Jms::plain() else { return };
    for sends in [test_servers::Artemis::send, test_servers::Artemis::send_over_amqp] {
        let rig = Rig::new(&jms);
        let text = JmsMessage { id: "ID:1".into(), ..JmsMessage::text(r#"{"n":1,"note":"ü"}"#) };
        let text = text.with("who", "String", "me").with("big", "Long", "9007199254740993");
        let text = text.with("small", "Integer", "-1").with("sure", "Boolean", "true");
        let of = |kind, body| JmsMessage { kind, ..JmsMessage::text(body) };
        let others = [
            of(JmsKind::Object, "serialized"),
            of(JmsKind::Bytes, r#"{"n":2}"#),
            of(JmsKind::Text, ""),
        ];
        sends(artemis(), &rig.queue, [vec![text], others.to_vec()].concat());

        let execution =
            rig.run(skipping(rig.load(rig.reader().id_column("id").headers_column("headers"))));
        rig.assert_taken([1, 2]);
        assert!(rig.taken("note, id")[0].starts_with("ü|ID:"), "{:?}", rig.taken("note, id"));
        let headers: serde_json::Value = serde_json::from_str(&rig.taken("headers")[0]).unwrap();
        assert_eq!(
            headers,
            json!({"who": "me", "big": 9007199254740993_i64, "small": -1, "sure": true})
        );
        let classes: Vec<_> =
            rig.rejects(&execution).into_iter().map(|reject| reject.class).collect();
        assert_eq!(classes, [class::PARSE; 2]);
        assert_eq!(artemis().depth(&rig.queue), 0);
    }
}

#[test]
fn a_jms_client_gets_persistent_text_messages_with_typed_properties() {
    let Some(jms) = Jms::plain() else { return };
    let rig = Rig::new(&jms);
    rig.run(send(payments(2), jms.broker().writer(&rig.queue).headers(["number", "amount"])));
    assert_eq!(
        artemis().manage(&format!("queue.{}", rig.queue), "getDurableMessageCount", &[]),
        "2"
    );
    let message = &artemis().take(&rig.queue)[1];
    assert_eq!(message.kind, JmsKind::Text);
    assert_eq!(message.property("number"), Some(("Long", "1")));
    assert_eq!(message.property("amount"), Some(("String", "0.10")));
}

#[test]
fn messages_of_many_frames_pass_both_ways() {
    let Some(jms) = Jms::plain() else { return };
    let (rig, note) = (Rig::new(&jms), "x".repeat(1 << 20));
    rig.publish((0..3).map(|n| format!(r#"{{"n":{n},"note":"{note}"}}"#)));
    let (reader, onward) = (rig.reader().idle_timeout(10 * jms.idle_timeout()), jms.queue());
    rig.run(super::deciding::forward(&jms, reader, &onward));
    let bodies = jms.drain(&onward).into_iter().map(|message| message.body);
    assert!(bodies.eq((0..3).map(|n| format!(r#"{{"n":{n},"note":"{note}"}}"#).into_bytes())));
}

#[test]
fn a_message_that_cannot_be_decoded_is_never_taken() {
    let Some(jms) = Jms::plain() else { return };
    let rig = Rig::new(&jms);
    let numbered = |n| JmsMessage::text(format!(r#"{{"n":{n}}}"#));
    let listed = |n| numbered(n).with("tags", "List", "x");
    artemis().send_over_amqp(&rig.queue, [numbered(1), listed(2), listed(3), numbered(4)]);
    for _ in 0..2 {
        let execution = rig.attempt(skipping(rig.load(rig.reader().dedup_by(["n"]))));
        super::assert_fails(&execution, class::CONFIG, "not valid AMQP");
        rig.assert_taken([1]);
        assert_eq!(artemis().depth(&rig.queue), 3);
    }
}

#[test]
fn maps_pass_both_ways() {
    let Some(jms) = Jms::plain() else { return };
    let map = |body: &str| JmsMessage { kind: JmsKind::Map, ..JmsMessage::text(body) };
    for sends in [test_servers::Artemis::send, test_servers::Artemis::send_over_amqp] {
        let (rig, long) = (Rig::new(&jms), "ü".repeat(300));
        let second = map(&format!("n:String:2,note:String:{long}"));
        sends(
            artemis(),
            &rig.queue,
            vec![map("n:Integer:1,note:String:"), JmsMessage::text("3"), second],
        );
        let execution = rig.run(skipping(rig.load(rig.reader().body(Body::Map))));
        assert_eq!(rig.taken("n, note"), ["1|".to_owned(), format!("2|{long}")]);
        assert!(rig.rejects(&execution)[0].message.contains("a map is expected"));
    }

    let rig = Rig::new(&jms);
    rig.run(send(payments(2), jms.broker().writer(&rig.queue).body(Body::Map)));
    let message = &artemis().take(&rig.queue)[1];
    assert_eq!(message.kind, JmsKind::Map);
    let entries = "amount:String:0.10,number:Integer:1,payee:String:O'Hara \"ü\"";
    assert_eq!(str::from_utf8(&message.body), Ok(entries));
}

#[test]
fn plain_text_passes_unchanged() {
    let Some(jms) = Jms::plain() else { return };
    let (rig, onward, texts) = (Rig::new(&jms), jms.queue(), [" a \"b\"\n", "{ü", "{}"]);
    artemis().send(&rig.queue, texts.map(JmsMessage::text));
    let reader = jms.broker().reader(&rig.queue).body(Body::Text).types([("line", Type::Text)]);
    let step = chunkwise_core::Step::chunk("pass", 10)
        .reader(crate::suite::copies(reader.idle_timeout(jms.idle_timeout())))
        .writer(jms.broker().writer(&onward).body(Body::Text));
    rig.run(step);
    let sent = artemis().take(&onward).into_iter().map(|message| (message.kind, message.body));
    assert_eq!(
        sent.collect::<Vec<_>>(),
        texts.map(|text| (JmsKind::Text, text.as_bytes().to_vec()))
    );
}
