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
mod handover;
mod input;
mod json;
mod lines;
mod many;
mod matching;
mod output;
mod partition;
mod records;
mod seal;
mod spelling;
mod trail;
mod tree;
mod writer;
#[cfg(feature = "xlsx")]
mod xlsx;
#[cfg(feature = "xml")]
mod xml;

pub use self::control::{Controls, Placement};
pub use self::csv::{CsvField, CsvFormat, CsvReader, CsvWriter};
pub use self::encoding::Encoding;
#[doc(hidden)]
pub use self::fixed::FixedPosition;
pub use self::fixed::{
    Align, Boundary, Field, FixedWidthReader, FixedWidthWriter, Framing, Sign, Usage,
};
pub use self::input::Input;
pub use self::json::{JsonReader, JsonWriter};
pub use self::lines::{Aggregator, LinesReader, LinesWriter, RecordEnd, Tokenizer};
pub use self::many::Files;
pub use self::matching::matching_files;
pub use self::partition::{Divisible, FilePartitioner};
pub use self::records::{ControlTotal, Occurs, RecordReader, RecordType, Role};
pub use self::spelling::Spelling;
#[doc(hidden)]
pub use self::tree::Syntax;
pub use self::tree::{TreeField, TreeReader};
pub use self::writer::{FileOutput, FileWriter};
#[cfg(feature = "xlsx")]
pub use self::xlsx::XlsxReader;
#[cfg(feature = "xml")]
pub use self::xml::{XmlReader, XmlWriter};
#[doc(hidden)]
pub use self::{
    control::Controlled, fixed::FixedFormat, json::JsonEncoder, lines::LinesFormat,
    tree::JsonDecoder, writer::Format,
};
