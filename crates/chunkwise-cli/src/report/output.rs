//! Writing to standard output, which may be closed, full or a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use chunkwise::{Error, Result};

/// Prints a result. A reader that has seen enough, as `head` has, is no error.
pub fn print(text: impl Display) -> Result<()> {
    write_out(&format!("{}\n", inert(text)))
}

/// Prints the result of something that has happened, and whose exit status no full pipe can change.
pub fn print_after_the_fact(text: impl Display) {
    if let Err(error) = print(text) {
        super::warn(error);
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

/// Users' data must not steer a terminal. The escape is JSON's, so JSON keeps its meaning.
pub(super) fn inert(text: impl Display) -> String {
    let mut inert = String::new();
    for c in text.to_string().chars() {
        match c.is_control() && !matches!(c, '\n' | '\t') {
            true => inert.push_str(&format!("\\u{:04x}", u32::from(c))),
            false => inert.push(c),
        }
    }
    inert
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
