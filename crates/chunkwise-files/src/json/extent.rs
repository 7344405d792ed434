//! Finds where a value ends, by its quotes and brackets alone.

#[derive(Default)]
pub(super) struct Extent {
    depth: usize,
    pub deepest: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Extent {
    /// Takes the value's next piece, and returns the length of its share in it if it ends there. It also
    /// ends where it gets deeper than `max_depth`.
    pub fn end_in(&mut self, piece: &[u8], max_depth: usize) -> Option<usize> {
        for (at, byte) in piece.iter().enumerate() {
            match (self.in_string, byte) {
                (true, _) if self.is_escaped => self.is_escaped = false,
                (true, b'\\') => self.is_escaped = true,
                // No string holds one, so a quote is missing.
                (true, b'\n') => return Some(at + 1),
                (true, b'"') if self.depth == 0 => return Some(at + 1),
                (_, b'"') => self.in_string = !self.in_string,
                (true, _) => {}
                (false, b'{' | b'[') => {
                    self.depth += 1;
                    self.deepest = self.deepest.max(self.depth);
                    if self.depth > max_depth {
                        return Some(at + 1);
                    }
                }
                (false, b'}' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n') if self.depth == 0 => {
                    return Some(at);
                }
                (false, b'}' | b']') if self.depth == 1 => return Some(at + 1),
                (false, b'}' | b']') => self.depth -= 1,
                (false, _) => {}
            }
        }
        None
    }
}

/// Whether `value` is nested deeper than `limit`.
pub(crate) fn is_deeper(value: &[u8], limit: usize) -> bool {
    let mut extent = Extent::default();
    if memchr::memchr2_iter(b'{', b'[', value).nth(limit).is_some() {
        extent.end_in(value, limit);
    }
    extent.deepest > limit
}
