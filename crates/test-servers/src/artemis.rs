//! An ActiveMQ Artemis broker in a temporary folder, and a JMS client of it.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::java::Jvm;
use crate::output;
use crate::port::Port;

/// A private, persistent broker. What a queue's name begins with chooses its settings: see `Broker.java`.
pub struct Artemis {
    jvm: Jvm,
    /// Plain, with TLS, and with an idle timeout of seconds.
    ports: [Port; 3],
    client: Mutex<Child>,
}

/// Which interface of JMS a message has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JmsKind {
    /// `TextMessage`.
    #[default]
    Text,
    /// `BytesMessage`.
    Bytes,
    /// `ObjectMessage`, of a string.
    Object,
    /// `MapMessage`. The body is its entries in the order of their names, as `n:Integer:1,s:String:x`.
    Map,
}

/// A message as the JMS client sends or receives it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JmsMessage {
    /// Its interface.
    pub kind: JmsKind,
    /// `JMSMessageID`. A sender chooses it, or leaves it out, only over AMQP.
    pub id: String,
    /// Its text or bytes.
    pub body: Vec<u8>,
    /// The name, the Java class (`String`, `Long`, ...) and the value of each property.
    pub properties: Vec<[String; 3]>,
}

impl JmsMessage {
    /// A `TextMessage`.
    pub fn text(body: impl Into<String>) -> Self {
        Self { body: body.into().into_bytes(), ..Self::default() }
    }

    /// The same message with one more property.
    pub fn with(mut self, name: &str, class: &str, value: &str) -> Self {
        self.properties.push([name, class, value].map(str::to_owned));
        self
    }

    /// The class and the value of a property.
    pub fn property(&self, name: &str) -> Option<(&str, &str)> {
        let [_, class, value] = self.properties.iter().find(|[found, ..]| found == name)?;
        Some((class, value))
    }

    fn print(&self) -> String {
        let properties = self.properties.iter().map(|[name, class, value]| {
            format!(",{},{class},{}", hex::encode(name), hex::encode(value))
        });
        let (id, body) = (hex::encode(&self.id), hex::encode(&self.body));
        format!("\t{:?},{id},{body}{}", self.kind, properties.collect::<String>())
    }

    fn parse(field: &str) -> Self {
        let bytes = |part: &str| hex::decode(part).expect("hexadecimal digits");
        let text = |part: &str| String::from_utf8(bytes(part)).expect("UTF-8");
        let parts: Vec<_> = field.split(',').collect();
        let property = |parts: &[&str]| [text(parts[0]), parts[1].to_owned(), text(parts[2])];
        Self {
            kind: match parts[0] {
                "Text" => JmsKind::Text,
                "Map" => JmsKind::Map,
                _ => JmsKind::Bytes,
            },
            id: text(parts[1]),
            body: bytes(parts[2]),
            properties: parts[3..].chunks(3).map(property).collect(),
        }
    }
}

impl Artemis {
    /// The broker that all tests of this process share. Each takes a [`queue`](Self::queue).
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Artemis> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    /// Starts a broker of its own, for a test that crashes it.
    pub fn start() -> Self {
        let jvm = Jvm::new("artemis");
        let new_key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        for arguments in [
            format!("{new_key} -subj /CN=ca -keyout ca.key -out ca.crt"),
            format!(
                "{new_key} -subj /CN=localhost -keyout server.key -out server.crt -CA ca.crt \
                 -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
            ),
            "pkcs12 -export -in server.crt -inkey server.key -out server.p12 -passout pass:secret"
                .to_owned(),
        ] {
            output(Command::new("openssl").args(arguments.split(' ')).current_dir(jvm.folder()));
        }
        let ports = [(); 3].map(|()| Port::reserve());
        let mut client = jvm.command("chunkwise.artemis.Client");
        client.arg(ports[0].to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let client = Mutex::new(client.spawn().expect("java to start"));
        let broker = Self { jvm, ports, client };
        broker.resume();
        broker
    }

    /// Its URL, for a user who may do anything. The user `clerk` may not manage.
    pub fn url(&self) -> String {
        format!("amqp10://admin:s3cr%40t@127.0.0.1:{}", self.ports[0])
    }

    /// Its URL with TLS, for a client that trusts the [`authority`](Self::authority).
    pub fn tls_url(&self) -> String {
        format!("amqp10s://admin:s3cr%40t@localhost:{}", self.ports[1])
    }

    /// A URL at which it hangs up on a silent client after seconds, and not after a minute.
    pub fn impatient_url(&self) -> String {
        format!("amqp10://admin:s3cr%40t@127.0.0.1:{}", self.ports[2])
    }

    /// The certificate that has signed the broker's.
    pub fn authority(&self) -> PathBuf {
        self.jvm.folder().join("ca.crt")
    }

    /// Creates an empty queue whose name begins with `prefix`, and returns that name.
    pub fn queue(&self, prefix: &str) -> String {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("{prefix}.{}", CREATED.fetch_add(1, Ordering::Relaxed));
        self.create(&name);
        name
    }

    /// Creates an empty queue of exactly this name.
    pub fn create(&self, queue: &str) {
        self.ask(&format!("create\t{queue}"));
    }

    /// Sends persistent messages in one transaction, with Artemis's own JMS client.
    pub fn send(&self, queue: &str, messages: impl IntoIterator<Item = JmsMessage>) {
        let fields: String = messages.into_iter().map(|message| message.print()).collect();
        self.ask(&format!("send\t{queue}{fields}"));
    }

    /// The same with Qpid JMS, which speaks AMQP 1.0.
    pub fn send_over_amqp(&self, queue: &str, messages: impl IntoIterator<Item = JmsMessage>) {
        let fields: String = messages.into_iter().map(|message| message.print()).collect();
        self.ask(&format!("send-over-amqp\t{queue}{fields}"));
    }

    /// Consumes all that waits in a queue.
    pub fn take(&self, queue: &str) -> Vec<JmsMessage> {
        self.ask(&format!("take\t{queue}")).split_terminator('\t').map(JmsMessage::parse).collect()
    }

    /// How many messages a queue has, with those that are delivered and not acknowledged.
    pub fn depth(&self, queue: &str) -> usize {
        self.manage(&format!("queue.{queue}"), "getMessageCount", &[]).parse().expect("a number")
    }

    /// Calls an operation of Artemis's management, and returns its result.
    pub fn manage(&self, resource: &str, operation: &str, arguments: &[&str]) -> String {
        self.ask(&[&["manage", resource, operation], arguments].concat().join("\t"))
    }

    /// Ends the broker with SIGKILL. Its data stays.
    pub fn crash(&self) {
        self.jvm.crash();
    }

    /// Starts the stopped broker, and waits until it takes connections.
    pub fn resume(&self) {
        let mut broker = self.jvm.command("chunkwise.artemis.Broker");
        broker.args(self.ports.iter().map(Port::to_string));
        self.jvm.start(&mut broker, |printed| printed.lines().any(|line| line == "ready"));
    }

    fn ask(&self, request: &str) -> String {
        let mut client = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let input = client.stdin.as_mut().expect("a pipe");
        input.write_all(format!("{request}\n").as_bytes()).expect("the JMS client to listen");
        let mut answer = String::new();
        let mut printed = BufReader::new(client.stdout.as_mut().expect("a pipe"));
        printed.read_line(&mut answer).expect("the JMS client to answer");
        assert_eq!(answer.pop(), Some('\n'), "the JMS client has failed");
        answer
    }
}

impl Drop for Artemis {
    fn drop(&mut self) {
        let client = self.client.get_mut().unwrap_or_else(PoisonError::into_inner);
        client.kill().and_then(|()| client.wait()).expect("the JMS client to end");
    }
}
