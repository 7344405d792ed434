//! The text of a binary record in a reject: its offset, a colon, and its bytes in hexadecimal.

const AFTER_OFFSET: &[u8] = b": ";

/// Appends two digits for each byte. Every record goes through this, so it is written to be vectorized.
pub(super) fn push(bytes: &[u8], out: &mut Vec<u8>) {
    let digit = |half: u8| half + if half < 10 { b'0' } else { b'A' - 10 };
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    for (pair, byte) in out[start..].as_chunks_mut::<2>().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 0xF)];
    }
}

pub(super) fn show(offset: u64, record: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(itoa::Buffer::new().format(offset).as_bytes());
    out.extend_from_slice(AFTER_OFFSET);
    push(record, out);
}

/// The offset in `line`, and where its digits begin.
pub(super) fn offset(line: &[u8]) -> Option<(u64, usize)> {
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let offset = str::from_utf8(&line[..digits]).ok()?.parse().ok()?;
    line[digits..].starts_with(AFTER_OFFSET).then_some((offset, digits + AFTER_OFFSET.len()))
}

/// The byte of each pair of `digits`, unless it is something else, such as a mask.
pub(super) fn bytes(digits: &[u8]) -> impl Iterator<Item = Option<u8>> {
    let half = |digit: &u8| char::from(*digit).to_digit(16);
    digits
        .trim_ascii_end()
        .chunks(2)
        .map(move |pair| Some((half(&pair[0])? << 4 | half(pair.get(1)?)?) as u8))
}
