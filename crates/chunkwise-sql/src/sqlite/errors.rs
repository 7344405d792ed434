//! SQLite's result codes as error classes.

use chunkwise_core::{Error, class};
use rusqlite::{ErrorCode, ffi};

const CONSTRAINT_DATATYPE: i32 = ffi::SQLITE_CONSTRAINT | (12 << 8);

pub(super) fn classify(error: rusqlite::Error) -> Error {
    let (failure, message) = match &error {
        rusqlite::Error::SqlInputError { error, msg, .. } => (*error, msg.clone()),
        rusqlite::Error::SqliteFailure(failure, _) => (*failure, error.to_string()),
        _ => return Error::config(error.to_string()),
    };
    let of = |class: &'static str| Error::new(class, message.clone());
    match (failure.code, failure.extended_code.get()) {
        (
            _,
            ffi::SQLITE_CONSTRAINT_UNIQUE
            | ffi::SQLITE_CONSTRAINT_PRIMARYKEY
            | ffi::SQLITE_CONSTRAINT_ROWID,
        ) => of(class::UNIQUE),
        (_, ffi::SQLITE_CONSTRAINT_CHECK) => of(class::CHECK),
        (_, ffi::SQLITE_CONSTRAINT_NOTNULL) => of(class::NOT_NULL),
        (_, ffi::SQLITE_CONSTRAINT_FOREIGNKEY) => of(class::FOREIGN_KEY),
        (_, ffi::SQLITE_CONSTRAINT_TRIGGER) => of(class::RAISED),
        (_, CONSTRAINT_DATATYPE) | (ErrorCode::TypeMismatch | ErrorCode::TooBig, _) => {
            of(class::CONVERSION)
        }
        (ErrorCode::ConstraintViolation, _) => of(class::CONSTRAINT),
        (ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked, _) => of(class::TIMEOUT)
            .with_hint("another program holds a transaction open on that file; end it"),
        (ErrorCode::OperationInterrupted, _) => of(class::TIMEOUT),
        (ErrorCode::DiskFull, _) => of(class::IO).with_hint("free some space on that disk"),
        (ErrorCode::CannotOpen, _) => {
            of(class::IO).with_hint("check that its folder exists, and may be written")
        }
        (ErrorCode::SystemIoFailure | ErrorCode::DatabaseCorrupt, _) => {
            of(class::IO).with_hint("check the disk and its free space")
        }
        _ => of(class::CONFIG),
    }
}
