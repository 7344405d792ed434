//! Hides columns in a record's raw text.

use std::collections::HashSet;

use chunkwise_core::{Error, MASK, Masker, Result};

use super::columns::Columns;
use super::{Found, Kind, Shape, Syntax};

pub(super) struct TreeMasker<S: Syntax> {
    syntax: S,
    columns: Columns<S>,
    is_masked: Vec<bool>,
    /// With `fields`, a key that is spelt otherwise is no error, and still holds the secret.
    loose: Option<Shape<S::Step>>,
}

impl<S: Syntax> TreeMasker<S> {
    pub fn new(syntax: S, columns: Columns<S>, names: &[String]) -> Result<Self> {
        let mut is_masked = vec![false; columns.fields.len()];
        for name in names {
            let unknown = || Error::config(format!("the input has no column `{name}` to mask"));
            is_masked[columns.schema.index_of(name).ok_or_else(unknown)?] = true;
        }
        let loose = (!columns.is_whole).then(|| columns.shape.clone().loosened(&is_masked));
        Ok(Self { syntax, columns, is_masked, loose })
    }

    /// Fails on a record in which a value may stand anywhere.
    fn conceal_values(&self, record: &str) -> Result<(Vec<u8>, Vec<String>)> {
        let (mut spans, mut values) = (Vec::new(), Vec::new());
        let Columns { shape, is_whole, .. } = &self.columns;
        let mut seen = HashSet::new();
        let mut take = |column: usize, found: &Found<'_>| {
            if self.is_masked[column]
                && found.kind != Kind::Null
                && !found.span.is_empty()
                && seen.insert(found.span.clone())
            {
                spans.push(found.span.clone());
                values.push(found.text.to_owned());
            }
            Ok(())
        };
        for shape in std::iter::once(shape).chain(&self.loose) {
            self.syntax.extract(record, shape, *is_whole, &mut take)?;
        }
        spans.sort_by_key(|span| span.start);
        let (mut concealed, mut done) = (String::new(), 0);
        for span in spans {
            // One that starts earlier lies within the last.
            if let Some(between) = record.get(done..span.start) {
                concealed.extend([between, S::MASKS[0]]);
                done = span.end;
            }
        }
        Ok(((concealed + &record[done..]).into(), values))
    }
}

impl<S: Syntax> Masker for TreeMasker<S> {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let (record, whole) = (String::from_utf8_lossy(raw), S::MASKS[1]);
        if record.trim() == whole {
            return (whole.into(), vec![MASK.into()]);
        }
        let concealed = str::from_utf8(raw).ok().and_then(|raw| self.conceal_values(raw).ok());
        concealed.unwrap_or_else(|| (whole.into(), vec![record.into()]))
    }
}
