//! Fixed-width files with several types of record.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, Masker, Progress, Result, Schema, Value};

use super::charset::Charset;
use super::masker::record_of;
use super::{Field, FieldMasker, Frames, Framing, RecordLayout, Shape};
use crate::Encoding;
use crate::input::{Input, Passes};
use crate::records::source::{Codec, Format, Layout, Prepared, Source, Test};
use crate::records::{RecordReader, RecordType};

impl RecordReader<Field> {
    /// A reader of a fixed-width `input`, which it does not touch until its step starts.
    pub fn fixed_width(input: impl Into<Input>, framing: Framing) -> Self {
        Self::new(input.into(), framing)
    }
}

impl Format<Field> for Framing {
    fn prepare(&self, types: &[RecordType<Field>]) -> Result<Prepared> {
        let layout = |fields: &[Field]| {
            let layout = RecordLayout::new(fields, self)?;
            Ok((Schema::new(layout.columns())?, Arc::new(layout)))
        };
        let layouts = types.iter().map(|each| each.layout(layout)).collect::<Result<Vec<_>>>()?;
        let shape = Shape {
            length: layouts.iter().map(|(_, layout)| layout.length).max().unwrap_or(0),
            has_binary_fields: layouts.iter().any(|(_, layout)| layout.has_binary_fields()),
        };
        let is_hex = shape.shows_hex(self, &Charset::new(self.encoding)?);
        let shared =
            |(schema, layout)| Arc::new(Fields { schema, layout, is_hex }) as Arc<dyn Layout>;
        Ok(Prepared {
            codec: Box::new(Cutting { framing: self.clone(), shape, is_hex }),
            layouts: layouts.into_iter().map(shared).collect(),
            max_item_bytes: self.max_record_bytes,
            heading: &[],
            encoding: (!is_hex && self.encoding != Encoding::UTF_8).then(|| self.encoding.name()),
        })
    }
}

struct Cutting {
    framing: Framing,
    shape: Shape,
    is_hex: bool,
}

impl Codec for Cutting {
    fn source(&self, input: &Input, passes: Passes, is_replay: bool) -> Result<Box<dyn Source>> {
        Ok(Box::new(Frames::open(input, &self.framing, self.shape, None, passes, is_replay)?))
    }

    fn test(&self, position: Option<usize>, text: &str) -> Result<Test> {
        let encoded = |text| {
            let mut bytes = Vec::new();
            let encoded = self.framing.encoding.encode(text, &mut bytes);
            encoded.map(|()| bytes).map_err(|error| Error::config(error.message()))
        };
        let (start, wanted, space) =
            (position.map_or(0, |at| at - 1), encoded(text)?, encoded(" ")?[0]);
        // A line may have lost the spaces at its end.
        Ok(Box::new(move |raw| {
            let found =
                raw.get(start..).unwrap_or_default().iter().chain(std::iter::repeat(&space));
            wanted.iter().zip(found).all(|(wanted, found)| wanted == found)
        }))
    }

    fn split<'a>(&self, reject: &'a [u8]) -> Vec<(&'a [u8], Cow<'a, [u8]>)> {
        reject
            .split(|byte| *byte == b'\n')
            .map(|text| (text, record_of(text, self.is_hex)))
            .collect()
    }
}

impl Source for Frames {
    fn advance(&mut self) -> Result<bool> {
        self.advance()
    }

    fn raw(&self) -> &[u8] {
        self.bytes()
    }

    fn text(&self) -> &[u8] {
        self.origin().map_or(&[], |origin| origin.raw)
    }

    fn line(&self) -> u64 {
        self.origin().map_or(0, |origin| origin.line)
    }

    fn blame(&self, error: Error) -> Error {
        if error.place().is_some() { error } else { Frames::blame(self, error) }
    }

    fn progress(&self) -> Option<Progress> {
        self.progress()
    }
}

struct Fields {
    schema: Schema,
    layout: Arc<RecordLayout>,
    is_hex: bool,
}

impl Layout for Fields {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn read(&self, raw: &[u8], slots: &[Option<usize>], row: &mut [Value]) -> Result<()> {
        // With neither fields nor a `record-length`, nothing says how long it is.
        if self.layout.length > 0 {
            self.layout.check_length(raw)?;
        }
        let (mut scratch, mut misfit) = (Vec::new(), None);
        for (field, slot) in self.layout.slots.iter().zip(slots) {
            let Some(slot) = slot else { continue };
            match field.read(raw, &self.layout.charset, &mut scratch) {
                Ok(value) => row[*slot] = value,
                Err(error) => drop(misfit.get_or_insert(error.about(field))),
            }
        }
        misfit.map_or(Ok(()), Err)
    }

    fn masker(&self, fields: &[String]) -> Result<Box<dyn Masker>> {
        Ok(Box::new(FieldMasker {
            layout: Arc::clone(&self.layout),
            columns: fields.to_vec(),
            is_hex: self.is_hex,
        }))
    }
}
