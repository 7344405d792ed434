//! JSON, XML and xlsx.

mod json;
mod properties;
mod rejects;
#[cfg(feature = "xlsx")]
mod workbook;
#[cfg(feature = "xlsx")]
mod xlsx;
#[cfg(feature = "xml")]
mod xml;

use chunkwise_core::{ChunkContext, Reader, Result, Schema, Scope, Value, Writer, protocol};
use chunkwise_files::{FileWriter, Format};
use chunkwise_row::Row;

/// Each record's outcome, up to the end or an error that is not about data.
fn outcomes<R: Reader<Item = Row>>(reader: &mut R, from: Option<R::Position>) -> Vec<Result<Row>> {
    let mut scope = Scope::default();
    let cx = &mut ChunkContext::detached(&mut scope);
    let mut outcomes = Vec::from_iter(reader.open(from, cx).err().map(Err));
    let mut goes_on = outcomes.is_empty();
    while goes_on && let Some(outcome) = reader.read(cx).transpose() {
        goes_on = outcome.as_ref().err().is_none_or(|error| error.is("data"));
        outcomes.push(outcome);
    }
    outcomes
}

fn rows(mut reader: impl Reader<Item = Row>) -> Result<Vec<Row>> {
    outcomes(&mut reader, None).into_iter().collect()
}

/// The columns and then the rows, with `|` between cells and `~` for NULL. An error is its class and line.
fn table(mut reader: impl Reader<Item = Row>) -> Vec<String> {
    let lines = outcomes(&mut reader, None).into_iter().map(|outcome| match outcome {
        Ok(Row(values)) => {
            let text = |value: &Value| if value.is_null() { "~".into() } else { value.to_string() };
            values.iter().map(text).collect::<Vec<_>>().join("|")
        }
        Err(error) => {
            println!("{error}");
            format!(
                "{} {}",
                error.class(),
                error.place().unwrap().rsplit([':', '/']).next().unwrap()
            )
        }
    });
    let header = reader.schema().map(|schema| {
        let columns = schema.columns().iter().map(|it| format!("{} {}", it.name, it.ty));
        columns.collect::<Vec<_>>().join("|")
    });
    header.into_iter().chain(lines).collect()
}

/// The position behind the first `count` records.
fn position_behind<R: Reader>(mut reader: R, count: usize) -> R::Position {
    let mut scope = Scope::default();
    let cx = &mut ChunkContext::detached(&mut scope);
    reader.open(None, cx).unwrap();
    (0..count).for_each(|_| assert!(reader.read(cx).unwrap().is_some()));
    reader.position()
}

fn write<F: Format>(mut writer: FileWriter<F>, schema: &Schema, rows: &[Row]) -> Result<()> {
    fn file<F: Format>(writer: &mut FileWriter<F>) -> &mut dyn protocol::Rewindable {
        let Some(protocol::Participant::Rewindable(file)) = writer.participants().pop() else {
            panic!("the writer has no rewindable participant")
        };
        file
    }
    let mut scope = Scope::default();
    let cx = &mut ChunkContext::detached(&mut scope);
    writer.open(Some(schema), cx)?;
    let start = file(&mut writer).acquire(None, 1)?;
    file(&mut writer).rewind(&start)?;
    writer.write(rows, cx)?;
    writer.finish(cx)?;
    let file = file(&mut writer);
    file.sync()?;
    let end = file.mark()?;
    file.publish(&end)
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
