//! Lines of text, cut and put together by the rules of Spring Batch's flat files, which are not CSV's.
//!
//! As in Java, lengths count UTF-16 code units, and white space is all up to U+0020.

mod aggregator;
mod java;
mod layouts;
mod masker;
mod printf;
mod reader;
mod record_end;
mod records;
mod tokenizer;
mod writer;

pub use self::aggregator::Aggregator;
pub use self::reader::LinesReader;
pub use self::record_end::RecordEnd;
pub use self::tokenizer::Tokenizer;
pub use self::writer::{LinesFormat, LinesWriter};
