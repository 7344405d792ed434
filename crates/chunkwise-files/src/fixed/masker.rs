//! Hides fields in a reject's text, which keeps its length.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{MASK, Masker};

use super::{RecordLayout, hex};

pub(crate) struct FieldMasker {
    pub layout: Arc<RecordLayout>,
    /// Those that the layout lacks are passed over.
    pub columns: Vec<String>,
    /// See [`Frames::shows_hex`](super::frames::Frames::shows_hex).
    pub is_hex: bool,
}

/// The record that a reject's `raw` text stands for, with `*` for what is masked.
pub(crate) fn record_of(raw: &[u8], is_hex: bool) -> Cow<'_, [u8]> {
    match hex::offset(raw).filter(|_| is_hex) {
        Some((_, start)) => hex::bytes(&raw[start..]).map(|byte| byte.unwrap_or(b'*')).collect(),
        None => raw.into(),
    }
}

impl Masker for FieldMasker {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let RecordLayout { slots, charset, length, pads_short, .. } = &*self.layout;
        let (first, step) = match hex::offset(raw) {
            _ if !self.is_hex => (0, 1),
            Some((_, start)) => (start, 2),
            None => return (MASK.into(), vec![String::from_utf8_lossy(raw).into()]),
        };
        let (record, mut concealed, mut values) =
            (record_of(raw, self.is_hex), raw.to_vec(), Vec::new());
        // Each byte too many may have pushed a value to the right, and each one too few to the left.
        let extra = record.len().saturating_sub(*length);
        let missing = if *pads_short { 0 } else { length.saturating_sub(record.len()) };
        for slot in slots.iter().filter(|slot| self.columns.contains(&slot.field.name)) {
            let [start, end] = [slot.range.start.saturating_sub(missing), slot.range.end + extra]
                .map(|at| at.min(record.len()));
            let (bytes, shown) =
                (&record[start..end], first + step * start..raw.len().min(first + step * end));
            if !slot.is_binary() && bytes.iter().all(|byte| *byte == charset.space)
                || shown.is_empty()
            {
                continue;
            }
            if raw[shown.clone()].trim_ascii().iter().all(|byte| *byte == b'*') {
                values.push(MASK.to_owned());
            } else {
                let scratch = &mut Vec::new();
                values.extend(charset.text(bytes, scratch).map(String::from));
                values.extend(slot.read(&record, charset, scratch).map(|value| value.to_string()));
            }
            concealed[shown].fill(b'*');
        }
        (concealed, values)
    }
}
