//! Excel workbooks. Reading goes from the `package` to the `book`, a `sheet`'s cells, and `rows`.
//!
//! calamine is not used, since it holds the shared strings and each cell in memory with no limit.

mod book;
mod cell;
mod package;
mod reader;
mod rows;
mod sheet;
mod style;
mod table;

pub use self::reader::XlsxReader;
