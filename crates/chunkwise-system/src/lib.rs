//! Tasklets that act on the machine. No transaction covers them, so a kill can repeat their work.

mod command;
mod group;

pub use self::command::Command;
