//! Fixed width. `frames` cuts a file into records as its `framing` says, and a `layout` of fields turns a
//! record's bytes into values and back. Neither knows the other.

mod charset;
mod cutter;
mod field;
mod fill;
mod frames;
mod framing;
mod hex;
mod layout;
mod masker;
mod number;
mod reader;
mod several;
mod slot;
mod writer;

pub(crate) use self::field::Content;
pub use self::field::{Align, Field, Sign, Usage};
pub use self::frames::FixedPosition;
pub use self::framing::{Boundary, Framing};
pub use self::reader::FixedWidthReader;
pub use self::writer::{FixedFormat, FixedWidthWriter};
pub(crate) use self::{
    frames::{Frames, Shape},
    layout::RecordLayout,
    masker::FieldMasker,
};
