//! The real binary, in scratch folders, against real databases.

mod bad_input;
mod commands;
mod kills;
mod orders;
mod proxy;
mod retries;
mod skips;
mod takeover;
mod world;
