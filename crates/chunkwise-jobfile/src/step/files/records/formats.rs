//! What differs between records of fixed width and delimited ones.

use std::sync::Arc;

use chunkwise_core::{Error, Type};
use chunkwise_files::{CsvField, Field, RecordReader, Spelling};

use super::RecordsFormat;
use crate::binder::Binder;
use crate::document::{Table, quoted};
use crate::late::Late;
use crate::step::files::csv::CsvReaderPlan;
use crate::step::files::fields::{FieldPlan, FramingPlan};
use crate::step::files::spelling::{SpellingPlan, TypePlan};
use crate::step::files::{InputFormat, Opener};
use crate::step::processor::column_entry;
use crate::suggest;

/// The name of a cell that is not read.
const UNREAD: &str = "_";

pub(in crate::step::files) struct FixedRecords(pub FramingPlan, pub SpellingPlan);

impl RecordsFormat for FixedRecords {
    type Field = Field;
    type Fields = Vec<FieldPlan>;

    fn read_fields(table: &mut Table<'_>) -> Vec<FieldPlan> {
        table.optional("fields", FieldPlan::read_all).unwrap_or_default()
    }

    fn bind_fields(&self, fields: &Vec<FieldPlan>, binder: &mut Binder<'_>) -> Option<Vec<Field>> {
        FieldPlan::bind_all(fields, self.1.bind(binder).as_ref(), binder)
    }

    fn bind_file(&self, binder: &mut Binder<'_>) -> Option<Opener<RecordReader<Field>>> {
        let framing = self.0.bind(binder)?;
        Some(Arc::new(move |input| RecordReader::fixed_width(input, framing.clone())))
    }
}

impl RecordsFormat for CsvReaderPlan {
    type Field = CsvField;
    type Fields = (Vec<Late<String>>, Vec<(String, TypePlan)>);

    fn read_fields(table: &mut Table<'_>) -> Self::Fields {
        let names = table.optional("names", |node| node.list(Late::read));
        let types =
            table.optional("types", |node| node.entries(|node| column_entry(node, TypePlan::read)));
        (names.unwrap_or_default(), types.unwrap_or_default())
    }

    fn bind_fields(
        &self,
        (names, types): &Self::Fields,
        binder: &mut Binder<'_>,
    ) -> Option<Vec<CsvField>> {
        let names = binder.list(names)?;
        let mut fields: Vec<_> =
            names
                .iter()
                .map(|name| {
                    if name == UNREAD {
                        CsvField::unread()
                    } else {
                        CsvField::new(name, Type::Text)
                    }
                })
                .collect();
        binder.each(types, |binder, (name, plan)| {
            let cell =
                names.iter().position(|known| known == name && known != UNREAD).ok_or_else(|| {
                    let hint = suggest::hint(name, "names", names.iter().map(String::as_str));
                    Error::config(format!("{} has a type, but is not in `names`", quoted(name)))
                        .with_hint(hint)
                });
            let (cell, (ty, spelling)) = binder
                .accept(&plan.place, cell)
                .zip(plan.bind(Some(&Spelling::default()), binder))?;
            fields[cell] = CsvField::new(name, ty).spelling(spelling);
            Some(())
        })?;
        Some(fields)
    }

    fn bind_file(&self, binder: &mut Binder<'_>) -> Option<Opener<RecordReader<CsvField>>> {
        let open = self.bind(binder)?;
        Some(Arc::new(move |input| RecordReader::csv(open(input))))
    }
}
