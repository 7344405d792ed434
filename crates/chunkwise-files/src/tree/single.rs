//! JSON records that come one by one, and not from a file.

use chunkwise_core::{Error, Masker, Result, Schema, class};
use chunkwise_row::Row;

use super::columns::Declarations;
use super::masker::TreeMasker;
use super::survey::Survey;
use super::typing::Typing;
use super::{Limits, TreeField};
use crate::json::{Json, is_deeper};

/// Reads objects as a [`JsonReader`](crate::JsonReader) with `fields` does.
#[doc(hidden)]
pub struct JsonDecoder {
    syntax: Json,
    typing: Typing<Json>,
    limits: Limits,
}

impl JsonDecoder {
    pub fn new(fields: Vec<TreeField>, nesting: usize) -> Result<Self> {
        let (syntax, limits) = (Json::new(true), Limits { nesting, ..Limits::default() });
        let declarations = Declarations { fields: Some(fields), ..Declarations::default() };
        let columns = declarations.columns(&syntax, &Survey::default(), limits)?;
        Ok(Self { syntax, typing: Typing::new(columns), limits })
    }

    pub fn schema(&self) -> &Schema {
        &self.typing.columns.schema
    }

    /// A row, a `data` error, or both if the row has NULL for values that do not convert.
    pub fn decode(&mut self, record: &[u8]) -> (Option<Row>, Option<Error>) {
        let refusal = if let Err(error) = str::from_utf8(record) {
            format!("byte {} is not valid UTF-8", error.valid_up_to() + 1)
        } else if is_deeper(record, self.limits.nesting) {
            self.limits.too_deep().message().to_owned()
        } else {
            return match self.typing.row(&self.syntax, record) {
                Ok(row) => (Some(row), None),
                Err(error) => (self.typing.remains.take(), Some(error)),
            };
        };
        (None, Some(Error::new(class::PARSE, refusal)))
    }

    /// The columns that no record so far has had. It tells them only once.
    pub fn take_unseen(&mut self) -> impl Iterator<Item = &str> {
        self.typing.take_unseen()
    }

    pub fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        Ok(Box::new(TreeMasker::new(self.syntax.clone(), self.typing.columns.clone(), columns)?))
    }
}
