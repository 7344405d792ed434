//! File readers and writers for chunkwise.
//!
//! Each format has a folder. All of them read through one input file, which can prove on a restart
//! that its committed part is unchanged, and write through one output file, which can be cut back
//! to a checkpoint and shows under its name only when it is complete.

mod control;
mod csv;
mod encoding;
mod failure;
mod fixed;
mod input;
mod many;
mod matching;
mod output;
mod records;
mod seal;
mod spelling;
mod writer;

pub use self::control::{Controls, Position};
pub use self::csv::{CsvField, CsvFormat, CsvReader, CsvWriter};
pub use self::encoding::Encoding;
pub use self::fixed::{
    Align, Boundary, Field, FixedPosition, FixedWidthReader, FixedWidthWriter, Framing, Sign, Usage,
};
pub use self::input::Input;
pub use self::many::Files;
pub use self::matching::matching_files;
pub use self::records::{ControlTotal, Occurs, RecordReader, RecordType, Role};
pub use self::spelling::Spelling;
pub use self::writer::FileWriter;
#[doc(hidden)]
pub use self::{control::Controlled, fixed::FixedFormat, writer::Format};
