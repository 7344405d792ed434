//! Kafka's error codes as classes.

use chunkwise_core::{Error, class};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::Kafka;

impl Kafka {
    pub(super) fn error(&self, error: KafkaError) -> Error {
        let error = match (&error, code(&error)) {
            // Its text has the setting's value.
            (KafkaError::ClientConfig(_, _, key, _), _) => {
                Error::config(format!("the client refuses its setting {key}"))
            }
            (KafkaError::Transaction(cause), Some(code)) => classified(code, cause.string()),
            (_, Some(code)) => classified(code, code.to_string()),
            (_, None) => Error::config(error.to_string()),
        };
        error.at(self)
    }

    pub(super) fn silence(&self) -> Error {
        Error::new(class::CONNECTION, format!("no answer came for {:?}", self.timeout)).at(self)
    }
}

pub(super) fn code(error: &KafkaError) -> Option<Code> {
    match error {
        KafkaError::AdminOp(code) => Some(*code),
        other => other.rdkafka_error_code(),
    }
}

/// Never `data`: what the cluster refuses is a batch, of which no one record can be blamed.
pub(super) fn classified(code: Code, message: String) -> Error {
    let hint = match code {
        Code::Authentication
        | Code::SaslAuthenticationFailed
        | Code::UnsupportedSASLMechanism
        | Code::IllegalSASLState => "check the URL's user, password and sasl-mechanism",
        Code::SSL => "check the URL's host and ssl options",
        Code::TopicAuthorizationFailed
        | Code::ClusterAuthorizationFailed
        | Code::TransactionalIdAuthorizationFailed => {
            "give the user the rights that docs/reference/queues.md lists"
        }
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => {
            "raise the topic's max.message.bytes"
        }
        Code::InvalidTransactionTimeout => {
            "lower the URL's transaction-timeout to the brokers' transaction.max.timeout.ms"
        }
        Code::UnknownTopic | Code::UnknownTopicOrPartition | Code::UnknownPartition => {
            "check that the topic exists"
        }
        Code::InvalidRecord
        | Code::InvalidTimestamp
        | Code::InvalidTopic
        | Code::InvalidConfig
        | Code::InvalidReplicationFactor
        | Code::PolicyViolation => "check the topic's settings",
        Code::BadMessage | Code::BadCompression | Code::NotImplemented => {
            "the topic holds a batch that this client cannot decode"
        }
        Code::UnsupportedFeature | Code::UnsupportedVersion => "the brokers are too old",
        _ => return Error::new(class::CONNECTION, message),
    };
    Error::config(message).with_hint(hint)
}
