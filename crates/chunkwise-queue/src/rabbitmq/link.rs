//! A connection, behind blocking calls that all end.

use std::io;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use chunkwise_core::{Error, Result, class};
use lapin::options::QueueDeclareOptions;
use lapin::protocol::AMQPError;
use lapin::tcp::{AsyncTcpStream, RustlsConnector};
use lapin::types::{FieldTable, ShortString};
use lapin::uri::{AMQPUri, AMQPUserInfo};
use lapin::{Channel, Connection, ConnectionProperties, ErrorKind, Queue};
use tokio::runtime::{Builder, Runtime};

use super::RabbitMq;

pub(super) const ACCESS_REFUSED: u16 = 403;
pub(super) const NOT_FOUND: u16 = 404;
pub(super) const PRECONDITION_FAILED: u16 = 406;
const CONNECTION_FORCED: u16 = 320;
const RESOURCE_ERROR: u16 = 506;
const INTERNAL_ERROR: u16 = 541;
pub(super) const SUCCESS: u16 = 200;

/// How long the broker may take over an answer.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);

/// Its thread sends the heartbeats, however long a chunk keeps the step's own thread busy.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("chunkwise-rabbitmq")
        .enable_all()
        .build()
});

pub(super) struct Link {
    runtime: &'static Runtime,
    connection: Connection,
    pub channel: Channel,
}

impl Link {
    pub fn open(broker: &RabbitMq) -> Result<Self> {
        let runtime = RUNTIME.as_ref().map_err(|error| Error::new(class::IO, error.to_string()))?;
        let (address, mut uri) = (&broker.address, AMQPUri::default());
        (uri.authority.host, uri.authority.port) = (address.host.clone(), address.port);
        if let Some((username, password)) = address.credentials.clone() {
            uri.authority.userinfo = AMQPUserInfo { username, password };
        }
        if !address.path.is_empty() {
            uri.vhost = short("the name of the virtual host", &address.path)?.into();
        }
        uri.query.heartbeat = Some(broker.heartbeat);
        let tls =
            address.tls.as_ref().map(|tls| tls.config().map(RustlsConnector::from)).transpose()?;
        let connect = async {
            let connection = connect(uri, tls).await?;
            Ok(Self { runtime, channel: connection.create_channel().await?, connection })
        };
        within(runtime, CONNECT_PATIENCE, connect)
            .unwrap_or_else(|| Err(silence()))
            .map_err(|error| failure(&error).about("cannot connect"))
    }

    /// The outcome of `work`, unless that takes longer than `patience`.
    pub fn within<T>(&self, patience: Duration, work: impl Future<Output = T>) -> Option<T> {
        within(self.runtime, patience, work)
    }

    /// For a caller that tells the broker's refusals apart.
    pub fn attempt<T>(&self, request: impl Future<Output = lapin::Result<T>>) -> lapin::Result<T> {
        self.within(PATIENCE, request).unwrap_or_else(|| Err(silence()))
    }

    pub fn ask<T>(&self, request: impl Future<Output = lapin::Result<T>>) -> Result<T> {
        self.attempt(request).map_err(|error| failure(&error))
    }

    /// A refusal closes the channel that it came on.
    pub fn spare_channel(&self) -> Result<Channel> {
        self.ask(self.connection.create_channel())
    }

    /// Fails if there is no such queue.
    pub fn look_at(&self, channel: &Channel, queue: &ShortString) -> Result<Queue> {
        let passive = QueueDeclareOptions { passive: true, ..QueueDeclareOptions::default() };
        let found =
            self.attempt(channel.queue_declare(queue.clone(), passive, FieldTable::default()));
        found.map_err(|error| match code(&error) {
            Some(NOT_FOUND) => {
                failure(&error).with_hint("declare it on the broker, as a durable queue")
            }
            _ => failure(&error),
        })
    }

    pub fn is_sound(&self) -> bool {
        self.connection.status().connected() && self.channel.status().connected()
    }

    pub fn is_blocked(&self) -> bool {
        self.connection.status().blocked()
    }
}

/// Once the channel is closed, its acknowledgements have arrived and its other messages are back in their
/// places. If that fails, the broker delivers them again.
impl Drop for Link {
    fn drop(&mut self) {
        self.within(Duration::from_secs(5), async {
            let _ = self.channel.close(SUCCESS, "".into()).await;
            let _ = self.connection.close(SUCCESS, "".into()).await;
        });
    }
}

async fn connect(uri: AMQPUri, tls: Option<RustlsConnector>) -> lapin::Result<Connection> {
    let properties = ConnectionProperties::default().with_connection_name("chunkwise".into());
    let runtime = lapin::runtime::default_runtime()?;
    // Dialled beforehand, since lapin can miss that its own dial has failed, and then waits for ever.
    let (host, port) = (&uri.authority.host, uri.authority.port);
    let addresses = runtime.to_socket_addrs((host.clone(), port));
    let mut stream = AsyncTcpStream::connect(&runtime, addresses).await?;
    if let Some(tls) = &tls {
        stream = stream.into_rustls(tls, host).await?;
    }
    let stream = Mutex::new(Some(stream));
    let hand_over = async move |_, _| {
        let stream = stream.lock().unwrap_or_else(PoisonError::into_inner).take();
        stream.ok_or_else(|| io::Error::from(io::ErrorKind::ConnectionAborted).into())
    };
    Connection::connector(uri, runtime, hand_over, properties).await
}

fn within<T>(runtime: &Runtime, patience: Duration, work: impl Future<Output = T>) -> Option<T> {
    runtime.block_on(async { tokio::time::timeout(patience, work).await.ok() })
}

pub(super) fn silence() -> lapin::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the broker does not answer").into()
}

pub(super) fn short(what: &str, text: &str) -> Result<ShortString> {
    let fitting =
        ShortString::try_new(text).ok().filter(|_| lapin::types::is_sendable_short_string(text));
    fitting.ok_or_else(|| {
        Error::config(format!("{what} is longer than 255 bytes, or has a NUL in it"))
    })
}

pub(super) fn refusal(error: &lapin::Error) -> Option<&AMQPError> {
    match error.kind() {
        ErrorKind::ProtocolError(refusal) => Some(refusal),
        _ => None,
    }
}

pub(super) fn code(error: &lapin::Error) -> Option<u16> {
    refusal(error).map(AMQPError::get_id)
}

pub(super) fn failure(error: &lapin::Error) -> Error {
    match error.kind() {
        ErrorKind::ProtocolError(refusal) => {
            let is_passing =
                matches!(refusal.get_id(), CONNECTION_FORCED | RESOURCE_ERROR | INTERNAL_ERROR);
            let class = if is_passing { class::CONNECTION } else { class::CONFIG };
            Error::new(class, refusal.get_message().as_str())
        }
        // That is how TLS refuses a certificate.
        ErrorKind::IOError(cause) if cause.kind() == io::ErrorKind::InvalidData => {
            Error::config(cause.to_string())
                .with_hint("check the scheme, the port and `sslrootcert`")
        }
        ErrorKind::IOError(cause) => Error::new(class::CONNECTION, cause.to_string()),
        ErrorKind::InvalidChannel(_)
        | ErrorKind::InvalidChannelState(..)
        | ErrorKind::InvalidConnectionState(_)
        | ErrorKind::MissingHeartbeatError => lost(),
        // The parser's own words would quote the bytes, which may be a message's.
        ErrorKind::ParsingError(_) => Error::config("what the broker sent cannot be read as AMQP 0-9-1")
            .with_hint("check the scheme and the port; or move a message out of the queue that cannot be skipped: its id, correlation id, other text property or a header's name is not UTF-8, or its headers are nested more than 64 deep"),
        _ => Error::config(error.to_string()),
    }
}

pub(super) fn lost() -> Error {
    Error::new(class::CONNECTION, "the connection to the broker is lost")
}
