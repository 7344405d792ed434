//! The writer of lines.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use chunkwise_core::{Error, Result, Schema, Scope, Type, Value};
use chunkwise_row::Variables;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Aggregator, java};
use crate::Encoding;
use crate::output::Layout;
use crate::writer::{FileWriter, Format, Legacy};

/// Writes lines of text as Spring Batch's `FlatFileItemWriter` does.
///
/// ```no_run
/// # use chunkwise_files::{Aggregator, LinesWriter};
/// let writer = LinesWriter::create("report.txt")
///     .columns(["name", "credit"])
///     .aggregator(Aggregator::format("%-20s%,12.2f")?);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// By default, a line is all of a row's values with commas between them, in UTF-8, and ends in LF.
pub type LinesWriter = FileWriter<LinesFormat>;

#[doc(hidden)]
pub struct LinesFormat {
    aggregator: Aggregator,
    chosen: Option<Vec<String>>,
    unpacks: bool,
    encoding: Encoding,
    line_end: String,
    length: RangeInclusive<usize>,
    /// Once it is open: the names and the columns of the fields.
    names: Vec<String>,
    columns: Vec<usize>,
    is_packed: bool,
    line: String,
}

impl LinesWriter {
    /// A writer of the file at `path`, which it does not touch until its step starts.
    pub fn create(path: impl Into<PathBuf>) -> Self {
        let (chosen, unpacks, encoding, names, columns, is_packed, line) = Default::default();
        let (aggregator, line_end, length) =
            (Aggregator::delimited(",", ""), "\n".to_owned(), 0..=usize::MAX);
        let format = LinesFormat {
            aggregator,
            chosen,
            unpacks,
            encoding,
            line_end,
            length,
            names,
            columns,
            is_packed,
            line,
        };
        Self::of(format, path.into())
    }

    /// How the fields become a line.
    pub fn aggregator(mut self, aggregator: Aggregator) -> Self {
        self.format.aggregator = aggregator;
        self
    }

    /// The columns that are the fields, in their order. One may stand twice.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.format.chosen = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Whether a sole JSON column holds the fields, as a [packed](crate::LinesReader::packed) row's does.
    pub fn unpack(mut self, unpacks: bool) -> Self {
        self.format.unpacks = unpacks;
        self
    }

    /// UTF-8 unless it is set, with no byte-order mark. A character that it lacks is a `data.conversion` error.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.format.encoding = encoding;
        self
    }

    /// What follows each line. It may be any text.
    pub fn line_end(mut self, line_end: impl Into<String>) -> Self {
        self.format.line_end = line_end.into();
        self
    }

    /// How many characters a line may have, without its end. Any other is a `data.conversion` error.
    pub fn length(mut self, length: RangeInclusive<usize>) -> Self {
        self.format.length = length;
        self
    }

    /// Whether the lines follow those of a file that is already there. That is copied, and stays as it is until
    /// the step completes. The step fails if anybody else has changed it by then.
    pub fn append(mut self, appends: bool) -> Self {
        self.file().habits.appends = appends;
        self
    }

    /// Whether a step that writes nothing leaves an empty file, as it does unless this is set. If not, it
    /// removes the file that it would have overwritten.
    pub fn keep_empty(mut self, keeps: bool) -> Self {
        self.file().habits.drops_empty = !keeps;
        self
    }

    /// Whether to make the file's folder if that does not exist.
    pub fn create_folder(mut self, creates: bool) -> Self {
        self.file().habits.creates_folder = creates;
        self
    }

    /// In a step that failed under Spring Batch, goes on with the file of the `FlatFileItemWriter` that has one of
    /// these `names`. `split_names` are those of a `MultiResourceItemWriter` around it.
    #[doc(hidden)]
    pub fn spring_names(mut self, names: Vec<String>, split_names: Vec<String>) -> Self {
        self.legacy = Some(Legacy { names, split_names });
        self
    }
}

impl LinesFormat {
    /// The columns of the fields, and whether that is one in which they are packed.
    fn find(&self, schema: &Schema) -> Result<(Vec<usize>, bool)> {
        let index_of = |name: &String| {
            schema.index_of(name).ok_or_else(|| {
                let known: Vec<_> = schema.columns().iter().map(|column| &*column.name).collect();
                Error::config(format!("there is no column `{name}` to write"))
                    .with_hint(format!("the columns are {}", known.join(", ")))
            })
        };
        let columns: Vec<_> = match &self.chosen {
            Some(names) => names.iter().map(index_of).collect::<Result<_>>()?,
            None => (0..schema.columns().len()).collect(),
        };
        let is_packed = self.unpacks
            && matches!(columns[..], [only] if schema.columns()[only].ty == Type::Json);
        if !is_packed {
            self.aggregator.check(columns.len())?;
        }
        Ok((columns, is_packed))
    }
}

impl Format for LinesFormat {
    type State = ();

    fn called(&self) -> Vec<String> {
        self.chosen.clone().unwrap_or_default()
    }

    fn check(&self, schema: &Schema, _: &dyn Variables) -> Result<()> {
        self.find(schema).map(drop)
    }

    fn open(&mut self, schema: &Schema, _: &Scope) -> Result<Layout> {
        (self.columns, self.is_packed) = self.find(schema)?;
        self.names = self.columns.iter().map(|at| schema.columns()[*at].name.clone()).collect();
        self.ending().map_err(|error| Error::config(error.message()).about("`line-end`"))?;
        let Self { aggregator, names, encoding, line_end, .. } = &*self;
        let settings =
            serde_json::json!([aggregator.settings, names, encoding.name(), line_end]).to_string();
        Ok(Layout::new(Vec::new(), settings.as_bytes()))
    }

    fn is_stateless(&self) -> bool {
        true
    }

    fn ending(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.encoding.encode(&self.line_end, &mut bytes).map(|()| bytes)
    }

    fn record(&mut self, (): &mut (), values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        self.line.clear();
        let fields: Vec<_> = self.columns.iter().map(|at| &values[*at]).collect();
        match fields[..] {
            [Value::Json(json)] if self.is_packed => {
                let (names, members) = serde_json::Deserializer::from_str(json)
                    .deserialize_any(Members)
                    .map_err(|_| {
                        Error::conversion("packed fields must be an array or an object of text")
                    })?;
                self.aggregator.write(
                    &names,
                    &members.iter().collect::<Vec<_>>(),
                    &mut self.line,
                )?;
            }
            _ => self.aggregator.write(&self.names, &fields, &mut self.line)?,
        }
        match (java::length(&self.line), self.length.start(), self.length.end()) {
            (length, least, _) if length < *least => {
                Err(format!("{length} characters, and needs {least}"))
            }
            (length, _, most) if length > *most => {
                Err(format!("{length} characters, and may have {most}"))
            }
            _ => Ok(()),
        }
        .map_err(|misfit| Error::conversion(format!("the line has {misfit}")).quoting_no_value())?;
        self.line.push_str(&self.line_end);
        self.encoding.encode(&self.line, out)
    }
}

/// Reads the names, if there are any, and the values of packed fields, in their order.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = (Vec<String>, Vec<Value>);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let values = std::iter::from_fn(|| array.next_element::<Option<String>>().transpose());
        Ok((Vec::new(), values.map(|value| value.map(Value::from)).collect::<Result<_, _>>()?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let entries =
            std::iter::from_fn(|| object.next_entry::<String, Option<String>>().transpose());
        entries.map(|entry| entry.map(|(name, value)| (name, Value::from(value)))).collect()
    }
}
