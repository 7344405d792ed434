//! Text as Java measures, trims and prints it.

use std::borrow::Cow;

use chunkwise_core::Value;
use chunkwise_core::spring::stored_text;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub(super) fn is_space(c: char) -> bool {
    c <= ' '
}

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub(super) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// What `toString` gives for the object that JDBC would make of `value`. NULL is empty.
pub(super) fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::Text(text) => text.as_str().into(),
        Value::Float(_) | Value::Decimal(_) => stored_text(value).into(),
        Value::Time(time) => time.strftime("%H:%M:%S").to_string().into(),
        Value::Timestamp(moment) => timestamp(*moment).into(),
        Value::Timestamptz(instant) => timestamp(TimeZone::system().to_datetime(*instant)).into(),
        _ => value.to_string().into(),
    }
}

fn timestamp(moment: DateTime) -> String {
    moment.strftime("%Y-%m-%d %H:%M:%S.%f").to_string()
}

/// The indexes of `keys`, in the order in which `java.util.Properties` lists them after they were put in.
pub(super) fn properties_order(keys: &[&str]) -> Vec<usize> {
    let hash = |key: usize| {
        let units = keys[key].encode_utf16();
        let hash = units.fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        (hash ^ (hash >> 16)) as usize
    };
    let mut bins = vec![Vec::new(); 16];
    for key in 0..keys.len() {
        let size = bins.len();
        bins[hash(key) % size].push(key);
        if key + 1 < size / 4 * 3 {
            continue;
        }
        // As the table doubles, a bin's last run of keys that stay together keeps its order. The others
        // are put in front one by one.
        let full = std::mem::replace(&mut bins, vec![Vec::new(); 2 * size]);
        let place = |key: usize| hash(key) % (2 * size);
        for bin in full {
            let run = bin.chunk_by(|a, b| place(*a) == place(*b)).last().unwrap_or_default();
            for key in bin[..bin.len() - run.len()].iter().rev().chain(run) {
                bins[place(*key)].push(*key);
            }
        }
    }
    bins.concat()
}
