//! The engine through the public builders, with components of the tests' own.

mod identity;
mod listeners;
mod policies;
mod simulation;
mod steps;
mod support;
