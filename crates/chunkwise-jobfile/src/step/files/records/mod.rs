//! `[[step.reader.record]]`: a `fixed-width` or `csv` reader of several types of record.

mod formats;
mod record;
mod total;

use std::sync::Arc;

use chunkwise_files::RecordReader;

pub(super) use self::formats::FixedRecords;
use self::record::RecordPlan;
use super::{InputFormat, Opener, file_reader};
use crate::binder::Binder;
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::step::{Declared, ReaderPlan};

/// A reader's settings for its file as a whole.
pub(super) trait RecordsFormat: Send + Sync + 'static {
    type Field: Clone + Send + Sync + 'static;
    /// The keys that give one type its fields.
    type Fields: Send + Sync;

    fn read_fields(table: &mut Table<'_>) -> Self::Fields;

    fn bind_fields(
        &self,
        fields: &Self::Fields,
        binder: &mut Binder<'_>,
    ) -> Option<Vec<Self::Field>>;

    /// Makes readers that know no type yet.
    fn bind_file(&self, binder: &mut Binder<'_>) -> Option<Opener<RecordReader<Self::Field>>>;
}

struct RecordsPlan<F: RecordsFormat> {
    format: F,
    types: Vec<RecordPlan<F>>,
    type_column: Option<Late<String>>,
    place: Place,
}

pub(super) fn are_declared(table: &mut Table<'_>) -> bool {
    table.get("record").is_some()
}

pub(super) fn reader(
    format: impl RecordsFormat,
    table: &mut Table<'_>,
) -> Option<Box<dyn ReaderPlan>> {
    let type_column = table.optional("type-column", Late::read);
    let types = table.optional("record", |node| {
        Some((node.list(|node| node.table("a record", RecordPlan::read))?, node.key_place()))
    });
    file_reader(
        types.map(|(types, place)| RecordsPlan { format, types, type_column, place }),
        table,
    )
}

impl<F: RecordsFormat> InputFormat for RecordsPlan<F> {
    type Reader = RecordReader<F::Field>;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<Self::Reader>> {
        let (open, column) = (self.format.bind_file(binder), binder.optional(&self.type_column));
        let types = binder.each(&self.types, |binder, each| each.bind(&self.format, binder))?;
        let (open, column) = (open?, column?);
        Some(Arc::new(move |input| {
            let reader = with(open(input), column.clone(), RecordReader::type_column);
            types.iter().cloned().fold(reader, RecordReader::record)
        }))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let columns = self.bind(binder)?("".into()).columns(binder);
        binder.accept(&self.place, columns).map(Declared::All)
    }
}
