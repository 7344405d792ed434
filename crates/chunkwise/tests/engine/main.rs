//! The engine through the public builders, with components of the tests' own.

mod identity;
mod steps;
mod support;
