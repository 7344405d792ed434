//! PostgreSQL's SQLSTATE codes as error classes.

use std::error::Error as _;

use chunkwise_core::{Error, class};
use tokio_postgres::error::DbError;

pub(super) fn classify(error: tokio_postgres::Error) -> Error {
    if let Some(refusal) = error.as_db_error() {
        return refused(refusal);
    }
    let message = error.source().map_or(error.to_string(), |cause| format!("{error}: {cause}"));
    let io = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
    let is_tls = io.and_then(|io| io.get_ref()).is_some_and(|cause| cause.is::<rustls::Error>());
    if error.is_closed() || (io.is_some() && !is_tls) {
        lost(message)
    } else {
        Error::config(message)
    }
}

pub(super) fn lost(message: String) -> Error {
    Error::new(class::CONNECTION, message)
        .with_hint("check that the server runs, and can be reached")
}

fn refused(refusal: &DbError) -> Error {
    let message = refusal.message().to_owned();
    let code = refusal.code().code();
    let class = match (code.get(..2).unwrap_or_default(), code) {
        ("08", _) | (_, "57P01" | "57P02" | "57P03" | "57P05" | "25P03" | "53300") => {
            return lost(message);
        }
        (_, "53100") => {
            return Error::new(class::IO, message).with_hint("free some space on the server");
        }
        (_, "23505") => class::UNIQUE,
        (_, "23514") | ("44", _) => class::CHECK,
        (_, "23502") => class::NOT_NULL,
        (_, "23503") => class::FOREIGN_KEY,
        ("23", _) => class::CONSTRAINT,
        ("22", _) => class::CONVERSION,
        (_, "40001" | "40P01") => class::DEADLOCK,
        (_, "55P03" | "57014") => class::TIMEOUT,
        ("P0", _) | (_, "54000") => class::RAISED,
        ("53" | "58", _) => class::IO,
        _ => class::CONFIG,
    };
    let mut error = Error::new(class, message);
    if let Some(detail) = refusal.detail() {
        error = error.with_detail(detail.trim_end_matches('.'));
    }
    if let Some(hint) = refusal.hint() {
        error = error.with_hint(hint);
    }
    refusal.where_().and_then(copy_place).map_or(error.clone(), |(line, column)| {
        column
            .map_or(error.clone(), |name| error.about(format_args!("column {name}")))
            .for_item(line - 1)
    })
}

/// The line and column in a context such as `COPY orders, line 3, column price: "x"`. A server that
/// speaks another language gives none, and the row is then found the slow way.
fn copy_place(context: &str) -> Option<(usize, Option<&str>)> {
    let (_, place) =
        context.lines().find(|line| line.starts_with("COPY "))?.split_once(", line ")?;
    let (line, rest) =
        place.split_at(place.find(|c: char| !c.is_ascii_digit()).unwrap_or(place.len()));
    let column = rest.strip_prefix(", column ").and_then(|column| column.split(": ").next());
    Some((line.parse().ok().filter(|line| *line > 0)?, column))
}
