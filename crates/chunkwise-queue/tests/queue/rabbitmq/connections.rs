use chunkwise_core::Type;
use chunkwise_queue::{Broker, Findings};
use lapin::options::QueueDeclareOptions;
use lapin::types::AMQPValue::{self, LongInt};

use super::{Rabbit, node, table, text};
use crate::suite::{Fixture, Rig};

fn check(url: &str, queue: &str) -> Findings {
    Rabbit(url.to_owned()).broker().reader(queue).check()
}

fn as_clerk() -> String {
    node().url().replace("guest:guest", "clerk:p%40ss%2Fword")
}

#[test]
fn a_url_never_shows_its_password() {
    let shown = |url| Broker::parse(url).unwrap().to_string();
    assert_eq!(shown("amqp://ann:hush@[::1]/shop?heartbeat=5"), "amqp://ann@[::1]:5672/shop");
    assert_eq!(shown("amqps://ann:hu@sh@broker/%2f"), "amqps://ann@broker:5671/%2F");
    let malformed = [
        "ann:hush@broker",
        "amqp://ann:hush",
        "amqp://ann:hush/x@broker",
        "amqp://ann:hush@",
        "amqp://broker?hush=1",
        "amqp://ann:hush@broker?heartbeat=0",
        "amqp://ann:hush@broker?sslrootcert=ca.crt",
        "amqps://ann:hush@broker?sslcert=own.crt",
    ];
    for url in malformed {
        let error = Broker::parse(url).unwrap_err();
        assert!(error.is("config") && !format!("{error:?}").contains("hush"), "{url}: {error:?}");
    }
}

#[test]
fn settings_that_cannot_work_are_refused_without_a_connection() {
    let broker = Broker::parse("amqp://broker").unwrap();
    let reader = || broker.reader("orders").types([("n", Type::Integer)]);
    let refusals = [
        (broker.reader("orders").columns().err(), "columns"),
        (reader().dedup_by(["m"]).columns().err(), "`m`"),
        (reader().id_column("n").columns().err(), "`n`"),
        (reader().dead_letter("orders").columns().err(), "another queue"),
        (broker.writer("orders").key("n").validate(None).err(), "Kafka"),
        (broker.writer("orders").id("m").validate(reader().columns().ok().as_ref()).err(), "`m`"),
        (broker.decider().err(), "not atomic"),
    ];
    for (error, words) in refusals {
        assert!(error.as_ref().is_some_and(|error| error.message().contains(words)), "{error:?}");
    }
}

#[test]
fn a_wrong_password_or_virtual_host_is_no_passing_fault() {
    for url in [node().url().replace(":guest", ":hush"), node().url() + "/absent"] {
        let problems = check(&url, "orders").problems;
        assert!(
            problems[0].is("config") && !format!("{problems:?}").contains("hush"),
            "{problems:?}"
        );
    }
}

#[test]
fn a_user_who_may_declare_nothing_can_read() {
    let clerk = Rabbit(as_clerk());
    let rig = Rig::new(&clerk);
    rig.publish_numbers(0..3);
    assert!(rig.reader().check().notes[0].contains("cannot see"));
    rig.run(rig.load(rig.reader()));
    rig.assert_taken(0..3);
}

#[test]
fn tls_checks_the_authority_and_the_name_and_shows_a_certificate() {
    let (url, own) = (node().tls_url(), "sslcert=localhost.crt&sslkey=localhost.key");
    let secure = Rabbit(format!("{url}?sslrootcert=ca.crt&{own}"));
    let rig = Rig::new(&secure);
    rig.publish_numbers(0..30);
    rig.run(rig.load(rig.reader()));
    rig.assert_taken(0..30);

    let refused = [
        (format!("{url}?{own}"), "UnknownIssuer"),
        (secure.0.replace("@localhost", "@127.0.0.1"), "not valid for name"),
        (format!("{url}?sslrootcert=absent.crt"), "absent.crt"),
    ];
    for (url, words) in refused {
        let problems = check(&url, &rig.queue).problems;
        assert!(problems[0].is("config") && problems[0].message().contains(words), "{problems:?}");
    }
    assert_eq!(check(&format!("{url}?sslrootcert=ca.crt"), &rig.queue).problems.len(), 1);
}

#[test]
fn a_check_names_the_settings_that_lose_messages() {
    let found = |arguments: &[(&str, AMQPValue)]| {
        let Findings { problems, notes, .. } =
            check(&node().url(), &node().queue_with(table(arguments.to_vec())));
        (problems.iter().map(ToString::to_string).collect::<String>(), notes.join("\n"))
    };
    let (short, brief) = (("x-max-length", LongInt(5)), ("x-message-ttl", LongInt(9000)));
    let (quorum, limit) = (("x-queue-type", text("quorum")), ("x-delivery-limit", LongInt(2)));
    let kept = ("x-dead-letter-exchange", text("amq.fanout"));
    assert_eq!(found(&[]), Default::default());
    assert_eq!(found(&[short.clone(), ("x-overflow", text("reject-publish"))]), Default::default());
    assert_eq!(found(&[short.clone(), kept.clone()]), Default::default());
    let (problems, notes) = found(&[quorum.clone(), limit.clone(), kept]);
    assert!(problems.is_empty() && notes.contains("completes without them"), "{notes}");
    let (_, notes) = found(&[short.clone(), ("x-dead-letter-exchange", text("absent"))]);
    assert!(notes.contains("`absent` does not exist") && notes.contains("x-max-length"), "{notes}");
    let by_key =
        [("x-dead-letter-exchange", text("")), ("x-dead-letter-routing-key", text("gone"))];
    assert!(found(&by_key).1.contains("queue `gone` does not exist"));
    let (_, notes) = found(&[short, brief]);
    assert!(notes.contains("x-max-length") && notes.contains("x-message-ttl"), "{notes}");
    assert!(found(&[quorum.clone(), limit]).0.contains("x-delivery-limit of 2"));
    assert!(found(&[quorum]).1.contains("20 deliveries"));
    assert!(found(&[("x-queue-type", text("stream"))]).0.contains("stream"));

    let fleeting = QueueDeclareOptions { auto_delete: true, ..Default::default() };
    node().client(async |channel| {
        channel.queue_declare("fleeting".into(), fleeting, table([])).await
    });
    node().publish("fleeting", ["{}"]);
    let notes = check(&node().url(), "fleeting").notes.join("\n");
    assert!(notes.contains("not durable") && notes.contains("auto-delete"), "{notes}");
    assert!(!node().drain("fleeting")[0].redelivered);
}
