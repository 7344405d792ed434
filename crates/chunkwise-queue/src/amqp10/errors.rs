//! The client's errors, classified by the condition that the broker gave.

use std::fmt::Display;

use chunkwise_core::{Error, class};
use fe2o3_amqp::connection::OpenError;
use fe2o3_amqp::link::{
    DetachError, IllegalLinkStateError, LinkStateError, ReceiverAttachError, RecvError, SendError,
    SenderAttachError,
};
use fe2o3_amqp::session::BeginError;
use fe2o3_amqp::transaction::{ControllerSendError, PostError};
use fe2o3_amqp::types::definitions::{self, AmqpError, ErrorCondition, LinkError};
use fe2o3_amqp::types::messaging::{Outcome, Rejected};
use fe2o3_amqp::types::sasl::SaslCode;

const REFUSED: &str = "transient.refused";

/// An error of the client. Unless the broker has said why, the connection is lost.
pub(super) trait Failure: Display + Sized {
    fn classify(self) -> Error {
        lost(self)
    }
}

pub(super) fn lost(why: impl Display) -> Error {
    Error::new(class::CONNECTION, format!("the broker is lost: {why}"))
}

/// Fails unless the broker has taken the message.
pub(super) fn accepted(outcome: Outcome) -> Result<(), Error> {
    match outcome {
        Outcome::Accepted(_) => Ok(()),
        Outcome::Rejected(Rejected { error: Some(error) }) => Err(refusal(error)),
        other => Err(Error::new(REFUSED, format!("the broker refuses a message: {other:?}"))),
    }
}

fn refusal(error: definitions::Error) -> Error {
    let class = match &error.condition {
        ErrorCondition::AmqpError(AmqpError::ResourceLimitExceeded) => REFUSED,
        // Artemis says the latter also of a consumer that an operator has closed. Connecting again tells.
        ErrorCondition::AmqpError(AmqpError::InternalError | AmqpError::ResourceDeleted) => {
            class::CONNECTION
        }
        ErrorCondition::AmqpError(_)
        | ErrorCondition::LinkError(LinkError::MessageSizeExceeded) => class::CONFIG,
        _ => class::CONNECTION,
    };
    let why = error.description.unwrap_or_else(|| format!("{:?}", error.condition));
    Error::new(class, format!("the broker refuses: {why}"))
}

impl Failure for Error {
    fn classify(self) -> Error {
        self
    }
}

impl Failure for BeginError {}
impl Failure for fe2o3_amqp::session::Error {}
impl Failure for IllegalLinkStateError {}
impl Failure for DetachError {}

impl Failure for OpenError {
    fn classify(self) -> Error {
        match self {
            Self::SaslError { code: SaslCode::Auth, .. } => {
                Error::config("the broker refuses this user or password")
            }
            Self::ProtocolHeaderMismatch(_) | Self::NotImplemented(_) => {
                Error::config(format!("the server does not take this kind of connection: {self}"))
                    .with_hint("its port must speak AMQP 1.0. With TLS, write amqp10s://")
            }
            Self::RemoteClosedWithError(error) => refusal(error),
            other => Error::new(class::CONNECTION, format!("cannot connect: {other}")),
        }
    }
}

impl Failure for LinkStateError {
    fn classify(self) -> Error {
        match self {
            Self::RemoteClosedWithError(error) | Self::RemoteDetachedWithError(error) => {
                refusal(error)
            }
            other => lost(other),
        }
    }
}

impl Failure for SenderAttachError {
    fn classify(self) -> Error {
        match self {
            Self::RemoteClosedWithError(error) => refusal(error),
            other => lost(other),
        }
    }
}

impl Failure for ReceiverAttachError {
    fn classify(self) -> Error {
        match self {
            Self::RemoteClosedWithError(error) => refusal(error),
            Self::DesiredFilterNotSupported(_) => Error::config("the broker has no JMS selectors"),
            other => lost(other),
        }
    }
}

impl Failure for RecvError {
    fn classify(self) -> Error {
        match self {
            Self::LinkStateError(error) => error.classify(),
            other => lost(other),
        }
    }
}

impl Failure for SendError {
    fn classify(self) -> Error {
        match self {
            Self::LinkStateError(error) => error.classify(),
            other => lost(other),
        }
    }
}

impl Failure for PostError {
    fn classify(self) -> Error {
        match self {
            Self::LinkStateError(error) => error.classify(),
            // Artemis answers from outside the transaction, and the client drops its reason.
            Self::IllegalDeliveryState => {
                Error::new(REFUSED, "the broker refuses a message, as it does if the queue is full")
            }
            Self::MessageSizeExceeded(error) => Error::config(error.to_string()),
            other => lost(other),
        }
    }
}

impl Failure for ControllerSendError {
    fn classify(self) -> Error {
        match self {
            Self::LinkStateError(error) => error.classify(),
            Self::Rejected(rejected) => {
                rejected.error.map_or_else(|| lost("it has refused a transaction"), refusal)
            }
            other => lost(other),
        }
    }
}
