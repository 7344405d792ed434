//! Writing to the two streams, which may be closed, full or a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use chunkwise::{Error, Result};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

/// Prints a result. A reader that has seen enough, as `head` has, is no error.
pub fn print(text: impl Display) -> Result<()> {
    write_out(&format!("{}\n", inert(text)))
}

/// Prints the result of something that has happened, and whose exit status no full pipe can change.
pub fn print_after_the_fact(text: impl Display) {
    if let Err(error) = print(text) {
        say(format!("warning: {error}"));
    }
}

fn write_out(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::from(error).at("standard output"))
        }
        _ => Ok(()),
    }
}

/// Says something on standard error. If that is gone there is nobody to tell, and the job goes on.
pub fn say(text: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", inert(text)).as_bytes());
}

pub fn say_error(error: &Error) {
    say(described(error));
}

pub fn described(error: &Error) -> String {
    let hint = error.hint().map(|hint| format!("\n  hint: {hint}")).unwrap_or_default();
    format!("error[{}]: {error}{hint}", error.class())
}

/// Users' data must not steer a terminal. The escape is JSON's, so JSON keeps its meaning.
fn inert(text: impl Display) -> String {
    let mut inert = String::new();
    for c in text.to_string().chars() {
        match c.is_control() && !matches!(c, '\n' | '\t') {
            true => inert.push_str(&format!("\\u{:04x}", u32::from(c))),
            false => inert.push(c),
        }
    }
    inert
}

pub fn log_to_stderr() {
    // A program that brings its own subscriber keeps it.
    let _ = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .with_max_level(tracing::Level::INFO)
        .finish()
        // These log each refusal by a server, also those that are expected or reported anyway.
        .with(filter_fn(|source| {
            !["lapin", "kube_client::client::builder"]
                .iter()
                .any(|noisy| source.target().starts_with(noisy))
        }))
        .try_init();
}

/// Prints an array piece by piece, so that its length costs no memory.
#[derive(Default)]
pub struct JsonArray {
    begun: bool,
}

impl JsonArray {
    pub fn push(&mut self, member: impl Display) -> Result<()> {
        let before = if std::mem::replace(&mut self.begun, true) { ",\n" } else { "[" };
        write_out(&format!("{before}{}", inert(member)))
    }

    pub fn finish(self) -> Result<()> {
        write_out(if self.begun { "]\n" } else { "[]\n" })
    }
}
