//! Tasklets that act on the machine. No transaction covers them, so a kill can repeat their work.

mod command;
mod file;
mod group;
mod output;

pub use self::command::Command;
pub use self::file::{FileTasklet, WaitForFile};
