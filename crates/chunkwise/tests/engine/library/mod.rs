//! Typed components and adapters, as a Rust program uses them on real files and SQLite.

mod composites;
mod example;
mod readers;
mod typed_reading;
mod typed_writing;
mod world;
