//! A blocking connection with one session, and its local transactions.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::{Error, Result, class};
use fe2o3_amqp::connection::{ConnectionHandle, OpenError};
use fe2o3_amqp::link::delivery::DeliveryInfo;
use fe2o3_amqp::sasl_profile::SaslProfile;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::transaction::{
    Controller, Transaction, TransactionDischarge, TransactionPosting, TransactionRetirement,
};
use fe2o3_amqp::types::definitions::{AmqpError, ErrorCondition, SenderSettleMode};
use fe2o3_amqp::types::messaging::Target;
use fe2o3_amqp::types::primitives::Symbol;
use fe2o3_amqp::{Sender, Session};
use futures_util::FutureExt;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_rustls::TlsConnector;

use super::errors::{Failure, accepted, lost};
use super::inlet::Inlet;
use super::message::Outgoing;
use crate::address::{Address, Tls, malformed};

/// How long the broker may be silent, or take over one request.
const PATIENCE: Duration = Duration::from_secs(60);
const FAREWELL: Duration = Duration::from_secs(2);

/// How long the broker is given to hang up on an earlier run. Artemis takes a minute by default.
pub(super) const EVICTION: Duration = Duration::from_secs(180);

/// After an error it must be dropped, which gives back what it holds.
pub(super) struct Connection {
    senders: HashMap<String, Sender>,
    controller: Option<Controller>,
    pub session: SessionHandle<()>,
    handle: ConnectionHandle<()>,
    pub io: Io,
}

/// A runtime whose own thread sends heartbeats while the step is busy.
pub(super) struct Io(Runtime);

/// Messages that a transaction takes from their queue.
pub(super) type Taken<'a> = (&'a mut Inlet, Vec<DeliveryInfo>);

impl Io {
    pub fn wait<T>(&self, work: impl Future<Output = Result<T, impl Failure>>) -> Result<T> {
        let silent = || lost(format_args!("it has not answered for {PATIENCE:?}"));
        self.within(PATIENCE, work).ok_or_else(silent)?.map_err(Failure::classify)
    }

    pub fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.0.block_on(async { tokio::time::timeout(limit, work).await.ok() })
    }

    /// What `work` gives without any wait.
    pub fn now<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.0.block_on(async { work.now_or_never() })
    }
}

/// A name that no other connection, link or probe has.
pub(super) fn unique_name() -> String {
    format!("chunkwise-{:032x}", fastrand::u128(..))
}

impl Connection {
    pub fn open(address: &Address) -> Result<Self> {
        Self::open_alone(address, &unique_name())?.ok_or_else(|| lost("it refuses a new name"))
    }

    /// Nothing, if the broker still has a connection of this name.
    pub fn open_alone(address: &Address, name: &str) -> Result<Option<Self>> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let io = Io(runtime.worker_threads(1).thread_name("amqp10").enable_all().build()?);
        let Some(mut handle) = io.wait(handshake(address, name))? else { return Ok(None) };
        let session = match io.wait(Session::begin(&mut handle)) {
            Ok(session) => session,
            // A broker opens the connection first, and then closes it with its reason.
            Err(error) => {
                return match io.within(FAREWELL, handle.on_close()) {
                    Some(Err(fe2o3_amqp::connection::Error::RemoteClosedWithError(why))) => {
                        refused(OpenError::RemoteClosedWithError(why))
                    }
                    _ => Err(error),
                };
            }
        };
        Ok(Some(Self { senders: HashMap::new(), controller: None, session, handle, io }))
    }

    pub fn is_closed(&self) -> bool {
        self.handle.is_closed()
    }

    /// Waits for an answer to something that changes nothing.
    pub fn ping(&mut self) -> Result<()> {
        let mut session = self.io.wait(Session::begin(&mut self.handle))?;
        self.io.wait(session.end())
    }

    /// Attaches to `queue` for sending, which shows whether that is allowed.
    pub fn attach(&mut self, queue: &str) -> Result<()> {
        if !self.senders.contains_key(queue) {
            let target = Target::builder().address(queue).capabilities(vec![Symbol::from("queue")]);
            let link = Sender::builder().name(unique_name()).target(target.build());
            let link = link.sender_settle_mode(SenderSettleMode::Unsettled);
            let sender = self.io.wait(link.attach(&mut self.session));
            self.senders.insert(queue.to_owned(), sender.map_err(about(queue))?);
        }
        Ok(())
    }

    /// Sends outside any transaction, and waits until the broker has the message.
    pub fn send(&mut self, queue: &str, message: Outgoing) -> Result<()> {
        self.attach(queue)?;
        let sender = self.senders.get_mut(queue).ok_or_else(unattached)?;
        self.io.wait(sender.send(message)).and_then(accepted).map_err(about(queue))
    }

    /// Takes and sends in one transaction. After an error, it may be committed all the same.
    pub fn transact(
        &mut self,
        mut taken: Vec<Taken<'_>>,
        sent: Vec<(&str, Outgoing)>,
    ) -> Result<()> {
        sent.iter().try_for_each(|(queue, _)| self.attach(queue))?;
        let Self { senders, controller, session, io, .. } = self;
        let controller = match controller {
            Some(controller) => controller,
            none => none.insert(io.wait(Controller::attach(session, unique_name()))?),
        };
        let mut transaction = io.wait(Transaction::declare(controller, None))?;
        // Hanging up rolls it back.
        transaction.set_rollback_on_drop_trials(0);
        for (inlet, deliveries) in &mut taken {
            for delivery in deliveries.drain(..) {
                io.wait(transaction.accept(&mut inlet.receiver, delivery))?;
            }
        }
        let mut outcomes = Vec::with_capacity(sent.len());
        for (queue, message) in sent {
            let sender = senders.get_mut(queue).ok_or_else(unattached)?;
            let posted = io.wait(transaction.post_batchable(sender, message));
            outcomes.push((queue, posted.map_err(about(queue))?));
        }
        for (queue, outcome) in outcomes {
            io.wait(outcome).and_then(accepted).map_err(about(queue))?;
        }
        // Artemis ignores what is accepted on a link that it has closed, and would commit the rest.
        // Having answered the later sends, it has also told of such a link.
        taken.iter_mut().try_for_each(|(inlet, _)| inlet.catch_up(io))?;
        io.wait(transaction.commit())
    }
}

/// Artemis counts a delivery attempt for what a client holds when it goes without a farewell.
impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.io.within(FAREWELL, self.handle.close()) {
            tracing::debug!("a connection to a broker did not close well: {error}");
        }
    }
}

async fn handshake(address: &Address, name: &str) -> Result<Option<ConnectionHandle<()>>> {
    let unreachable = |error| Error::new(class::CONNECTION, format!("cannot connect: {error}"));
    let tls = address.tls.as_ref().map(Tls::config).transpose()?;
    let socket = TcpStream::connect((address.host.as_str(), address.port)).await;
    let socket = socket.map_err(unreachable)?;
    socket.set_nodelay(true).map_err(unreachable)?;
    let login = match address.credentials.clone() {
        Some((username, password)) => SaslProfile::Plain { username, password },
        None => SaslProfile::Anonymous,
    };
    let builder = fe2o3_amqp::Connection::builder()
        .container_id(name)
        .add_desired_capabilities("sole-connection-for-container")
        .hostname(address.host.as_str())
        .idle_time_out(PATIENCE.as_millis() as u32)
        .sasl_profile(login);
    let opened = match tls {
        None => builder.open_with_stream(socket).await,
        Some(config) => {
            let server = address.host.clone().try_into();
            let server = server.map_err(|_| malformed("its host is no name for TLS"))?;
            let secured = TlsConnector::from(Arc::new(config)).connect(server, socket).await;
            let secured = secured.map_err(|error| match error.kind() {
                std::io::ErrorKind::InvalidData => Error::config(format!("TLS fails: {error}")),
                _ => unreachable(error),
            })?;
            builder.open_with_stream(secured).await
        }
    };
    opened.map(Some).or_else(refused)
}

/// Nothing, if it is the connection's name that is refused.
fn refused<T>(error: OpenError) -> Result<Option<T>> {
    let name_is_taken = ErrorCondition::AmqpError(AmqpError::InvalidField);
    match error {
        OpenError::RemoteClosedWithError(why) if why.condition == name_is_taken => Ok(None),
        error => Err(error.classify()),
    }
}

pub(super) fn about(queue: &str) -> impl Fn(Error) -> Error {
    move |error| error.about(format_args!("queue `{queue}`"))
}

fn unattached() -> Error {
    Error::internal("a queue was sent to before it was attached")
}
