//! The engine through the public builders, with components of the tests' own.

mod flows;
mod groups;
mod identity;
#[cfg(all(feature = "files", feature = "sqlite"))]
mod library;
mod listeners;
mod operator;
mod partitions;
mod policies;
mod simulation;
mod splits;
mod steps;
mod support;
mod threads;
