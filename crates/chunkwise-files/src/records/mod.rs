//! Files with several types of record, fixed or delimited.
//!
//! The declared types become a `plan`. A `walk` gives each record its type and its place, and `item`
//! builds rows of them. Before that, `check` goes through the whole file once.

mod check;
mod choice;
mod item;
mod masker;
mod outline;
mod pass;
mod plan;
mod reader;
mod record_type;
pub(crate) mod source;
mod total;
mod walk;

use chunkwise_core::Error;

pub use self::reader::RecordReader;
pub use self::record_type::{Occurs, RecordType, Role};
use self::source::{Layout, Source};
pub use self::total::ControlTotal;

/// A fault of the file as a whole. No skip policy covers a `config` error.
fn bad_file(message: impl Into<String>) -> Error {
    Error::new("config.bad-file", message)
}

/// A bad record as a fault of its file. No masker sees such an error, so it quotes no value.
fn refusing_the_file(error: Error) -> Error {
    if !error.is("data") {
        return error;
    }
    let message = error.message();
    let refusal = bad_file(match message.find('"').zip(message.rfind('"')) {
        Some((first, last)) => format!("{}the value{}", &message[..first], &message[last + 1..]),
        None => message.to_owned(),
    });
    let refusal = error.hint().into_iter().fold(refusal, Error::with_hint);
    error.place().into_iter().fold(refusal, Error::at)
}
