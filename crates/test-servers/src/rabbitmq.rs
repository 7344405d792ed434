//! A RabbitMQ node in a temporary folder, and a client of it.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use lapin::message::Delivery;
use lapin::options::{BasicConsumeOptions, QueueDeclareOptions};
use lapin::types::FieldTable;
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties, Queue};

use crate::output;
use crate::port::Port;

/// Waits until its standard input closes, which also happens when its parent is killed.
const WATCHDOG: &str = r#"trap '' INT TERM; read -r _
for pid in "$0"/*.pid; do [ -e "$pid" ] && kill -9 "$(cat "$pid")"; done; sleep 0.2; rm -rf "$0""#;

const DEFINITIONS: &str = r#"{
"vhosts": [{"name": "/"}],
"users": [
  {"name": "guest", "password": "guest", "tags": "administrator"},
  {"name": "clerk", "password": "p@ss/word", "tags": ""}],
"permissions": [
  {"user": "guest", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
  {"user": "clerk", "vhost": "/", "configure": "^$", "write": ".*", "read": ".*"}]}"#;

/// A private node. Its user `guest` may do anything, and `clerk`, with the password `p@ss/word`, may declare
/// nothing.
pub struct RabbitMq {
    folder: PathBuf,
    /// For AMQP, AMQP with TLS, Erlang's port mapper, and Erlang's distribution.
    ports: [Port; 4],
    server: Mutex<Option<Child>>,
    mapper: Child,
    watchdog: Child,
}

impl RabbitMq {
    /// The server's program, if it is installed.
    pub fn server_program() -> Option<PathBuf> {
        // The one that Debian puts on the path runs only as the system's own node.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            std::iter::once("/usr/lib/rabbitmq/bin".into()).chain(std::env::split_paths(&path));
        folders.map(|folder| folder.join("rabbitmq-server")).find(|program| program.is_file())
    }

    /// The node that all tests of this process share. Each takes a [`queue`](Self::queue).
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<RabbitMq> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    /// Starts a node of its own, for a test that stops it.
    pub fn start() -> Self {
        assert!(
            Self::server_program().is_some(),
            "RabbitMQ is missing: `cargo xtask test` installs it"
        );
        let folder = tempfile::Builder::new().prefix("chunkwise-rabbit-").tempdir();
        let folder = folder.expect("a temporary folder").keep();
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", WATCHDOG]).arg(&folder).stdin(Stdio::piped());
        let watchdog =
            watchdog.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("a shell");
        let ports = [(); 4].map(|()| Port::reserve());
        let mut mapper = Command::new("epmd");
        mapper.args(["-address", "127.0.0.1", "-port", &ports[2].to_string()]);
        let mapper = spawn(&mut mapper, &folder, "mapper");
        let server = Self { folder, ports, server: Mutex::new(None), mapper, watchdog };
        server.configure();
        server.resume();
        server
    }

    /// Its URL, as `guest`.
    pub fn url(&self) -> String {
        format!("amqp://guest:guest@127.0.0.1:{}", self.ports[0])
    }

    /// Its URL with TLS, where it is `localhost` and asks for a client's certificate.
    pub fn tls_url(&self) -> String {
        format!("amqps://guest:guest@localhost:{}", self.ports[1])
    }

    /// Holds `ca.crt`, and `localhost.crt` and `localhost.key`, which serve a client too.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Stops the node as a crash would. Its data stays.
    pub fn crash(&self) {
        // RabbitMQ 3.10 can answer a declaration before Mnesia's decision to commit it is on the disk.
        // That waits for two seconds, or for the next declaration.
        self.queue();
        self.kill();
    }

    fn kill(&self) {
        if let Some(mut server) = self.server.lock().expect("no panic in a start").take() {
            std::fs::remove_file(self.folder.join("server.pid")).expect("the server's pid file");
            server.kill().and_then(|()| server.wait()).expect("the server to end");
        }
    }

    /// Starts the stopped node, and waits until it takes connections.
    pub fn resume(&self) {
        let mut command = Command::new(Self::server_program().expect("RabbitMQ"));
        let files = [
            ("CONF_ENV_FILE", "env.conf"),
            ("CONFIG_FILE", "rabbitmq.conf"),
            ("ADVANCED_CONFIG_FILE", "advanced.config"),
            ("ENABLED_PLUGINS_FILE", "plugins"),
            ("MNESIA_BASE", "data"),
            ("LOG_BASE", "log"),
        ];
        command
            .envs(files.map(|(name, file)| (format!("RABBITMQ_{name}"), self.folder.join(file))));
        let erlang = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} \
                      +sbwt none +sbwtdcpu none +sbwtdio none";
        command.current_dir(&self.folder).env("HOME", &self.folder).envs([
            ("ERL_EPMD_ADDRESS", "127.0.0.1"),
            ("ERL_EPMD_PORT", &self.ports[2].to_string()),
            ("RABBITMQ_DIST_PORT", &self.ports[3].to_string()),
            ("RABBITMQ_NODENAME", "test@localhost"),
            ("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", erlang),
            // The script then becomes the server, instead of being its parent.
            ("RUNNING_UNDER_SYSTEMD", "true"),
        ]);
        let mut slot = self.server.lock().expect("no panic in a start");
        let server = slot.insert(spawn(&mut command, &self.folder, "server"));
        let deadline = Instant::now() + Duration::from_secs(180);
        // lapin can miss that its dial was refused, and then waits for ever.
        let listens = || TcpStream::connect(("127.0.0.1", self.ports[0].number)).is_ok();
        while !listens() || self.attempt(async |_| Ok(())).is_err() {
            let is_starting =
                server.try_wait().is_ok_and(|ended| ended.is_none()) && Instant::now() < deadline;
            let printed = std::fs::read_to_string(self.folder.join("server.out"));
            assert!(is_starting, "{command:?}: {}", printed.unwrap_or_default());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Does `work` on a connection of its own.
    pub fn client<T>(&self, work: impl AsyncFnOnce(&Channel) -> lapin::Result<T>) -> T {
        self.attempt(work).expect("the broker to do as it is asked")
    }

    /// Declares a durable queue with a new name, and returns that.
    pub fn queue(&self) -> String {
        self.queue_with(FieldTable::default())
    }

    /// As [`queue`](Self::queue), with these arguments.
    pub fn queue_with(&self, arguments: FieldTable) -> String {
        static DECLARED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", DECLARED.fetch_add(1, Ordering::Relaxed));
        self.declare(&name, arguments);
        name
    }

    /// Declares a durable queue.
    pub fn declare(&self, queue: &str, arguments: FieldTable) {
        let durable = QueueDeclareOptions { durable: true, ..QueueDeclareOptions::default() };
        self.client(async |channel| channel.queue_declare(queue.into(), durable, arguments).await);
    }

    /// Publishes persistent messages with no id, and waits until all are confirmed.
    pub fn publish(&self, queue: &str, bodies: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        self.publish_with(queue, bodies.into_iter().map(|body| (BasicProperties::default(), body)));
    }

    /// As [`publish`](Self::publish), for messages with properties.
    pub fn publish_with(
        &self,
        queue: &str,
        messages: impl IntoIterator<Item = (BasicProperties, impl AsRef<[u8]>)>,
    ) {
        let mut messages = messages.into_iter().peekable();
        self.client(async |channel| {
            channel.confirm_select(Default::default()).await?;
            while messages.peek().is_some() {
                let burst: Vec<_> = messages.by_ref().take(5000).collect();
                let sent = burst.iter().map(|(properties, body)| {
                    let persistent = properties.clone().with_delivery_mode(2);
                    channel.basic_publish(
                        "".into(),
                        queue.into(),
                        Default::default(),
                        body.as_ref(),
                        persistent,
                    )
                });
                for confirm in futures_util::future::join_all(sent).await {
                    assert!(confirm?.await?.is_ack(), "`{queue}` has refused a message");
                }
            }
            Ok(())
        });
    }

    /// How many messages `queue` has, once its consumers are gone and have given theirs back.
    pub fn count(&self, queue: &str) -> usize {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let found = self.look_at(queue);
            if found.consumer_count() == 0 {
                return found.message_count() as usize;
            }
            assert!(Instant::now() < deadline, "`{queue}` still has a consumer");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Its consumers, and the messages that none of them holds.
    pub fn look_at(&self, queue: &str) -> Queue {
        let passive = QueueDeclareOptions { passive: true, ..QueueDeclareOptions::default() };
        self.client(async |channel| {
            channel.queue_declare(queue.into(), passive, FieldTable::default()).await
        })
    }

    /// Takes all messages out of `queue`.
    pub fn drain(&self, queue: &str) -> Vec<Delivery> {
        let count = self.count(queue);
        self.client(async |channel| {
            let options = BasicConsumeOptions { no_ack: true, ..BasicConsumeOptions::default() };
            let mut consumer = channel
                .basic_consume(queue.into(), "".into(), options, FieldTable::default())
                .await?;
            let deliveries: Vec<_> = consumer.by_ref().take(count).collect().await;
            channel.basic_cancel(consumer.tag(), Default::default()).await?;
            deliveries.into_iter().collect()
        })
    }

    fn attempt<T>(&self, work: impl AsyncFnOnce(&Channel) -> lapin::Result<T>) -> lapin::Result<T> {
        static RUNTIME: OnceLock<tokio::runtime::Runtime> = OnceLock::new();
        RUNTIME.get_or_init(|| tokio::runtime::Runtime::new().expect("a runtime")).block_on(async {
            let connection =
                Connection::connect(&self.url(), ConnectionProperties::default()).await?;
            let channel = connection.create_channel().await?;
            let outcome = work(&channel).await?;
            channel.close(200, "".into()).await?;
            connection.close(200, "".into()).await.map(|()| outcome)
        })
    }

    fn configure(&self) {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let signed = "-CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
        for (name, signing) in [("ca", ""), ("localhost", signed)] {
            let arguments =
                format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {signing}");
            output(
                Command::new("openssl")
                    .current_dir(&self.folder)
                    .args(arguments.split_whitespace()),
            );
        }
        let (folder, [plain, tls, ..]) = (self.folder.display(), &self.ports);
        let settings = format!(
            "listeners.tcp.1 = 127.0.0.1:{plain}
listeners.ssl.1 = 127.0.0.1:{tls}
ssl_options.cacertfile = {folder}/ca.crt
ssl_options.certfile = {folder}/localhost.crt
ssl_options.keyfile = {folder}/localhost.key
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
load_definitions = {folder}/definitions.json
"
        );
        let files = [
            ("rabbitmq.conf", &*settings),
            ("definitions.json", DEFINITIONS),
            ("plugins", "[]."),
            ("env.conf", ""),
        ];
        for (name, content) in files {
            std::fs::write(self.folder.join(name), content).expect("a writable folder");
        }
    }
}

impl Drop for RabbitMq {
    fn drop(&mut self) {
        if !self.server.is_poisoned() {
            self.kill();
        }
        // Waiting closes the watchdog's standard input first.
        self.watchdog.wait().and_then(|_| self.mapper.wait()).expect("the watchdog to end all");
    }
}

/// Starts a program that the watchdog of `folder` ends.
fn spawn(command: &mut Command, folder: &Path, name: &str) -> Child {
    let printed =
        std::fs::File::create(folder.join(format!("{name}.out"))).expect("a writable folder");
    command.stdin(Stdio::null()).stdout(printed.try_clone().expect("a file")).stderr(printed);
    let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    std::fs::write(folder.join(format!("{name}.pid")), child.id().to_string())
        .expect("a writable folder");
    child
}
