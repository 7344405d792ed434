//! Readers and writers of files. A format adds its own keys to those that all of them have.

mod controls;
pub(super) mod csv;
mod fields;
pub(super) mod fixed;
mod input;
mod intake;
pub(super) mod lines;
mod output;
mod partition;
mod records;
pub(super) mod spelling;
pub(super) mod trees;
pub(super) mod xlsx;

use self::input::{InputFormat, Opener, file_reader};
use self::output::{Creator, OutputPlan};
