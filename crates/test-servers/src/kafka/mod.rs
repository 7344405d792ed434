//! A Kafka cluster of one node, in a temporary folder.

mod client;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use self::client::{KafkaProducer, KafkaRecord};
use crate::java::Jvm;
use crate::output;
use crate::port::Port;

/// Internal topics of one partition start fast, and the intervals let tests see expiry and compaction.
const SETTINGS: &str = r#"
process.roles=broker,controller
node.id=1
log.dirs=data
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
log.cleaner.dedupe.buffer.size=2097152
log.cleaner.backoff.ms=200
log.index.size.max.bytes=65536
broker.heartbeat.interval.ms=250
broker.session.timeout.ms=5000
ssl.keystore.type=PEM
ssl.keystore.location=broker.pem
ssl.truststore.type=PEM
ssl.truststore.location=ca.crt
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="p@ss/w0rd";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
"#;

/// A private broker. Ask [`has_java`](crate::has_java) first.
pub struct Kafka {
    jvm: Jvm,
    /// Plain, with SASL, with mutual TLS, and the controller's.
    ports: [Port; 4],
}

impl Kafka {
    /// The broker that all tests of this process share. Each takes its own [`topic`](Self::topic).
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Kafka> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    /// Starts a broker of its own, for a test that stops it.
    pub fn start() -> Self {
        let jvm = Jvm::new("kafka");
        certify(jvm.folder());
        let ports = [(); 4].map(|()| Port::reserve());
        let [port, sasl_port, mutual_tls_port, controller] = &ports;
        let listeners = format!(
            "PLAINTEXT://127.0.0.1:{port},SASL_SSL://127.0.0.1:{sasl_port},SSL://127.0.0.1:{mutual_tls_port}"
        );
        let settings = format!(
            "listeners={listeners},CONTROLLER://127.0.0.1:{controller}
advertised.listeners={listeners}
controller.quorum.voters=1@127.0.0.1:{controller}{SETTINGS}"
        );
        std::fs::write(jvm.folder().join("server.properties"), settings)
            .expect("a writable folder");
        let format = "format -c server.properties -t Y2h1bmt3aXNlLXRlc3RzIQ \
                      --add-scram SCRAM-SHA-512=[name=bob,password=s3cret]";
        output(jvm.command("kafka.tools.StorageTool").args(format.split(' ')));
        let broker = Self { jvm, ports };
        broker.resume();
        broker
    }

    /// Its address without TLS or passwords.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.ports[0])
    }

    /// Its TLS port for `alice` with the PLAIN password `p@ss/w0rd`, and `bob` with the SCRAM-SHA-512
    /// password `s3cret`.
    pub fn sasl_port(&self) -> u16 {
        self.ports[1].number
    }

    /// Its TLS port for `client.crt` and `client.key`.
    pub fn mutual_tls_port(&self) -> u16 {
        self.ports[2].number
    }

    /// The folder of those files, and of `ca.crt`, which vouches for the broker as 127.0.0.1.
    pub fn certificates(&self) -> PathBuf {
        self.jvm.folder().to_owned()
    }

    /// Ends it with SIGKILL. Its data stays.
    pub fn crash(&self) {
        self.jvm.crash();
    }

    /// Starts the stopped broker, and waits until it takes connections.
    pub fn resume(&self) {
        let mut command = self.jvm.command("kafka.Kafka");
        // The line that says it is ready is no warning.
        command.env(
            "JDK_JAVA_OPTIONS",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
        );
        self.jvm
            .start(command.arg("server.properties"), |log| log.contains("Kafka Server started"));
    }
}

fn certify(folder: &Path) {
    let leaf = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE \
                -addext subjectAltName=IP:127.0.0.1";
    for (name, options) in [("ca", ""), ("broker", leaf), ("client", leaf)] {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {name}.key -out {name}.crt {options}"
        );
        output(Command::new("openssl").current_dir(folder).args(arguments.split_whitespace()));
    }
    let parts =
        ["broker.key", "broker.crt"].map(|name| std::fs::read(folder.join(name)).expect("a file"));
    std::fs::write(folder.join("broker.pem"), parts.concat()).expect("a writable folder");
}
