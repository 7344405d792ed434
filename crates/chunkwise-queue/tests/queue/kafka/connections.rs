use std::net::TcpListener;

use chunkwise_core::{Error, class};
use chunkwise_queue::Broker;

use super::{Drain, Into};

#[test]
fn a_url_is_shown_without_its_password_and_a_bad_one_not_at_all() {
    let shown = |url| Broker::parse(url).unwrap().to_string();
    assert_eq!(
        shown("kafkas://al:hunter2@b,[::1]:9093/?timeout=3"),
        "kafkas://al@[::1]:9093,b:9092"
    );
    for (url, words) in [
        ("kafka://", "a host is missing"),
        ("kafka://al:hunter2@a,", "a host is missing"),
        ("kafka://al:hunter2", "not a port number"),
        ("kafka://hunter2@a", "need each other"),
        ("kafka://al:hunter2/@a", "%2F"),
        ("kafka://al:hunter2%00@a", "NUL"),
        ("kafka://al:hunter2@a/orders", "no path"),
        ("kafka://a?password=hunter2", "its options are"),
        ("kafka://a?sslrootcert=ca.crt", "need kafkas://"),
        ("kafkas://a?sslcert=a.crt", "need each other"),
        ("kafka://a?sasl-mechanism=plain", "needs a user"),
        ("kafka://al:hunter2@a?sasl-mechanism=gssapi", "scram-sha-512"),
        ("kafka://a?timeout=0", "number of seconds"),
        ("kafka://a?checkpoint-topic=a/b", "no topic's name"),
    ] {
        let error = format!("{:?}", Broker::parse(url).unwrap_err());
        assert!(error.contains(words) && !error.contains("hunter2"), "{url}: {error}");
    }
}

#[test]
fn it_connects_with_tls_passwords_certificates_and_a_dead_host_among_several() {
    let Some(mut drain) = Drain::new(Into::Topic) else { return };
    let (server, topic) = (drain.server, drain.input.clone());
    let (sasl, mutual) = (server.sasl_port(), server.mutual_tls_port());
    let broker = |url: &str| Broker::parse(url).unwrap().relative_to(&server.certificates());
    // It takes connections and never answers.
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let mute = socket.local_addr().unwrap();
    let urls = [
        format!("kafkas://alice:p%40ss%2Fw0rd@127.0.0.1:{sasl}?sslrootcert=ca.crt"),
        format!(
            "kafkas://bob:s3cret@127.0.0.1:{sasl}?sslrootcert=ca.crt&sasl-mechanism=scram-sha-512"
        ),
        format!(
            "kafkas://127.0.0.1:{mutual}?sslrootcert=ca.crt&sslcert=client.crt&sslkey=client.key"
        ),
    ];
    for (night, url) in (1..).zip(&urls) {
        drain.broker = broker(url);
        drain.send(night..=night);
        assert_eq!(drain.run(night.into()), Ok(1), "{url}");
    }
    assert_eq!(drain.landed(), [1, 2, 3]);
    let several = broker(&format!("kafka://{mute},{}", server.address()));
    assert_eq!(several.reader(&topic).check().problems, []);

    let problem = |url: &str| -> Error { broker(url).reader(&topic).check().problems.remove(0) };
    for (url, class, words) in [
        (
            format!("kafkas://alice:hunter2@127.0.0.1:{sasl}?sslrootcert=ca.crt"),
            "config",
            "uthentication",
        ),
        (format!("kafkas://alice:hunter2@127.0.0.1:{sasl}"), "config", "certificate verify failed"),
        (
            format!("kafkas://alice:hunter2@127.0.0.1:{sasl}?sslrootcert=none.crt"),
            "config",
            "none.crt",
        ),
        (format!("kafka://alice:hunter2@{mute}?timeout=1"), class::CONNECTION, "no answer"),
    ] {
        let error = problem(&url);
        assert!(error.is(class) && error.to_string().contains(words), "{url}: {error:?}");
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

#[test]
fn a_check_names_missing_topics_and_risky_settings_and_creates_nothing() {
    let Some(drain) = Drain::new(Into::Topic) else { return };
    let settings = [("unclean.leader.election.enable", "true"), ("retention.ms", "3600000")];
    let topic = drain.server.topic(1, &settings);
    let found = drain.broker.writer(&topic).check();
    assert_eq!(found.problems, []);
    for words in ["one replica", "unclean.leader.election.enable=true", "retention.ms=3600000"] {
        assert!(found.notes.iter().any(|note| note.contains(words)), "{found:?}");
    }
    for (topic, words) in
        [(&*drain.checkpoints, "there is no topic"), ("a b", "cannot be a topic")].repeat(2)
    {
        let problems = drain.broker.reader(topic).check().problems;
        assert!(problems[0].message().contains(words), "{problems:?}");
    }
}
