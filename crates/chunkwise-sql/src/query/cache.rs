//! A lookup's answers, of which the least recently used go when they take too much memory.

use chunkwise_core::Value;
use hashlink::LruCache;

use super::bytes_of;

/// What the map and the allocator take for each entry.
const ENTRY_BYTES: usize = 112;

/// The row that was found, if one was.
pub(super) type Answer = Option<Vec<Value>>;

pub(super) struct Cache {
    answers: LruCache<Vec<u8>, Answer>,
    bytes: usize,
    limit: usize,
}

impl Cache {
    pub fn new(limit: usize) -> Self {
        Self { answers: LruCache::new_unbounded(), bytes: 0, limit }
    }

    /// Writes `values` so that no others give the same bytes.
    pub fn question<'a>(values: impl Iterator<Item = &'a Value>, out: &mut Vec<u8>) {
        out.clear();
        for value in values {
            out.push(value.ty().map_or(0, |ty| ty as u8 + 1));
            value.write_text(out);
            // No UTF-8 text holds this byte.
            out.push(0xff);
        }
    }

    pub fn get(&mut self, question: &[u8]) -> Option<&Answer> {
        self.answers.get(question)
    }

    /// Keeps the answer to a question that it has none for.
    pub fn put(&mut self, question: &[u8], answer: &Answer) {
        let answer = answer.clone();
        let bytes = cost(question, &answer);
        if bytes > self.limit {
            return;
        }
        self.answers.insert(question.to_vec(), answer);
        self.bytes += bytes;
        while self.bytes > self.limit
            && let Some((question, answer)) = self.answers.remove_lru()
        {
            self.bytes -= cost(&question, &answer);
        }
    }
}

fn cost(question: &[u8], answer: &Answer) -> usize {
    ENTRY_BYTES + question.len() + answer.as_deref().map_or(0, bytes_of)
}
