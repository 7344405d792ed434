//! Hides columns in a record's raw text.

use std::sync::Arc;

use chunkwise_core::{MASK, Masker};

use super::layouts::Layouts;
use super::record_end::{Joined, RecordEnd};
use crate::Encoding;

pub(super) struct LinesMasker {
    pub layouts: Arc<Layouts>,
    pub columns: Vec<String>,
    pub encoding: Encoding,
    pub end: RecordEnd,
}

impl LinesMasker {
    /// `None` where it is not certain where the masked `values` stand in `raw`.
    fn concealed(&self, raw: &str, values: &mut Vec<String>) -> Option<String> {
        let mut joined = Joined::default();
        for line in raw.replace("\r\n", "\n").split(['\n', '\r']) {
            joined.add(line, &self.end);
        }
        let (layout, tokens) = self.layouts.cut(&joined.text).ok()?;
        let (tokenizer, mut spans) = (&layout.tokenizer, Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            let is_masked =
                self.layouts.is_packed || self.columns.contains(&tokenizer.names[index]);
            if let Some(text) =
                token.text.as_deref().filter(|text| is_masked && !text.trim().is_empty())
            {
                let is_stars = text.trim().bytes().all(|byte| byte == b'*');
                values.push(if is_stars { MASK } else { text }.to_owned());
                spans.push(token.span.clone());
            }
        }
        // In a record that is too short or too long, a value may have moved into another field.
        if !raw.starts_with(&joined.text) || !tokenizer.fits_exactly(&joined.text) {
            return None;
        }
        spans.sort_by_key(|span| span.start);
        let (mut concealed, mut done) = (String::new(), 0);
        for span in spans {
            let hidden = span.start.max(done)..span.end.max(done);
            concealed += &raw[done..hidden.start];
            done = hidden.end;
            match tokenizer.is_positional() {
                true => concealed += &"*".repeat(super::java::length(&raw[hidden])),
                false => concealed += MASK,
            }
        }
        Some(concealed + &raw[done..])
    }
}

impl Masker for LinesMasker {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let (text, mut values) = (self.encoding.lossy(raw), Vec::new());
        let encoded = |text: &str| {
            let mut bytes = Vec::new();
            self.encoding.encode(text, &mut bytes).ok().map(|()| bytes)
        };
        if let Some(concealed) = self.concealed(&text, &mut values).and_then(|text| encoded(&text))
        {
            return (concealed, values);
        }
        values.push(text.into_owned());
        (encoded(MASK).unwrap_or_default(), values)
    }
}
