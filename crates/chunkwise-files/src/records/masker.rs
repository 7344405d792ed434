//! Hides columns in the records of an item and of its headers.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, MASK, Masker, Result};

use super::plan::{Kind, Plan};

pub(super) struct RecordMasker {
    plan: Arc<Plan>,
    /// One for each type that has a masked field.
    maskers: Vec<Option<Box<dyn Masker>>>,
}

impl RecordMasker {
    pub fn new(plan: &Arc<Plan>, names: &[String]) -> Result<Self> {
        let index_of = |name: &String| {
            plan.schema
                .index_of(name)
                .ok_or_else(|| Error::config(format!("the input has no column `{name}` to mask")))
        };
        let masked = names.iter().map(index_of).collect::<Result<Vec<_>>>()?;
        let masker = |Kind { layout, columns, folds, .. }: &Kind| {
            // Of a part that repeats, also the fields from which a masked column is made.
            let is_masked = |name: &String| {
                let is_used = |folds: &Vec<(_, Vec<String>)>| {
                    let mut users = folds
                        .iter()
                        .zip(&columns[1..])
                        .filter(|((_, used), _)| used.contains(name));
                    masked.contains(&columns[0]) || users.any(|(_, column)| masked.contains(column))
                };
                names.contains(name) || folds.as_ref().is_some_and(is_used)
            };
            let fields: Vec<_> = layout
                .schema()
                .columns()
                .iter()
                .map(|field| field.name.clone())
                .filter(is_masked)
                .collect();
            (!fields.is_empty()).then(|| layout.masker(&fields)).transpose()
        };
        let maskers = plan.kinds.iter().map(masker).collect::<Result<_>>()?;
        Ok(Self { plan: Arc::clone(plan), maskers })
    }
}

impl Masker for RecordMasker {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let mut values = Vec::new();
        let conceal = |(text, record): (&[u8], Cow<'_, [u8]>)| {
            let kinds = self.plan.choices.of(&record);
            // A broken record may be a piece of another, or hold one.
            let is_understood = |kind: usize| {
                self.maskers[kind].is_some() || self.plan.fields(kind, &record, |_| false).is_ok()
            };
            if !kinds.clone().any(is_understood) {
                values.push(String::from_utf8_lossy(text).into());
                return MASK.into();
            }
            kinds.filter_map(|kind| self.maskers[kind].as_ref()).fold(
                text.to_vec(),
                |hidden, masker| {
                    values.extend(masker.conceal(text).1);
                    masker.conceal(&hidden).0
                },
            )
        };
        let texts: Vec<_> = self.plan.codec.split(raw).into_iter().map(conceal).collect();
        (texts.join(&b'\n'), values)
    }
}
