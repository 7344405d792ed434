//! The servers' error numbers as error classes. Their SQLSTATE is HY000 for too many.

use std::io::ErrorKind;

use chunkwise_core::{Error, class};
use mysql::{DriverError, MySqlError};

pub(super) fn number(error: &mysql::Error) -> Option<u16> {
    if let mysql::Error::MySqlError(refusal) = error { Some(refusal.code) } else { None }
}

/// Whether the server has, or may have, rolled back the whole transaction: after a lock wait, a
/// full lock table, a deadlock, or a row that changed since the snapshot.
pub(super) fn ends_transaction(error: &mysql::Error) -> bool {
    matches!(number(error), Some(1205 | 1206 | 1213 | 1020))
}

pub(super) fn classify(error: mysql::Error) -> Error {
    use mysql::Error::{CodecError, DriverError as Driver, IoError, MySqlError as Server};
    // rustls reports what it refuses as invalid data.
    let of_io = |error: &std::io::Error| match error.kind() {
        ErrorKind::InvalidData => Error::config(error.to_string()),
        _ => lost(error.to_string()),
    };
    match error {
        Server(refusal) => refused(refusal),
        IoError(error) => of_io(&error),
        CodecError(error) => {
            let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref());
            cause.map_or_else(|| lost(error.to_string()), of_io)
        }
        Driver(DriverError::CouldNotConnect(Some((_, why, _)))) => {
            lost(format!("cannot connect: {why}"))
        }
        Driver(
            error @ (DriverError::CouldNotConnect(None)
            | DriverError::ConnectTimeout
            | DriverError::PacketOutOfSync),
        ) => lost(error.to_string()),
        Driver(error) => Error::config(error.to_string()),
        error => Error::config(error.to_string()),
    }
}

pub(super) fn lost(message: String) -> Error {
    Error::new(class::CONNECTION, message)
        .with_hint("check that the server runs, and can be reached")
}

fn refused(MySqlError { code, message, state }: MySqlError) -> Error {
    let class = match code {
        1040 | 1053 | 1152 | 1154..=1161 | 1184 | 1203 | 1927 | 4031 => return lost(message),
        1021 | 1114 => {
            return Error::new(class::IO, message).with_hint("free some space on the server");
        }
        1022 | 1062 | 1169 | 1586 => class::UNIQUE,
        1369 | 3819 => class::CHECK,
        // MySQL has given this number to an error of its own.
        4025 if state == "23000" => class::CHECK,
        1048 | 1263 => class::NOT_NULL,
        1216 | 1217 | 1451 | 1452 => class::FOREIGN_KEY,
        // No partition takes the row.
        1526 => class::CONSTRAINT,
        1264
        | 1265
        | 1292
        | 1300
        | 1365..=1367
        | 1406
        | 1411
        | 1416
        | 1441
        | 1690
        | 1918
        | 1977
        | 3140
        | 3141
        | 3157
        | 3854
        | 3988 => class::CONVERSION,
        1020 | 1213 => class::DEADLOCK,
        1205 | 1317 | 1969 | 3024 | 3572 => class::TIMEOUT,
        1643 | 1644 => class::RAISED,
        3 | 1024 | 1026 | 1030 | 1037 | 1041 | 1206 => class::IO,
        _ => class::CONFIG,
    };
    match without_value(&message).filter(|_| class.starts_with("data")) {
        Some((message, value)) => {
            Error::new(class, message).with_detail(format!("The value is '{value}'"))
        }
        None => Error::new(class, message),
    }
}

/// Takes the value out of `Duplicate entry 'x' for key 'k'` and its like. The server may have cut
/// it, so that a step which masks that column would not know it.
fn without_value(message: &str) -> Option<(String, &str)> {
    let (rest, place) = message.rsplit_once("' for ")?;
    let (fault, value) = rest.split_once(" '")?;
    Some((format!("{} for {place}", fault.trim_end_matches(':')), value))
}

pub(super) const TRUNCATED: u16 = 1292;

/// The error that an UPDATE gives for a value about which other statements only warn.
pub(super) fn truncation(message: String) -> mysql::Error {
    mysql::MySqlError { state: "22007".to_owned(), message, code: TRUNCATED }.into()
}
