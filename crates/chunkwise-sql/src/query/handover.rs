//! The position that one of Spring Batch's JDBC readers has saved.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use chunkwise_core::{Error, ExecutionContext, Key, Result, Type, Value};
use jiff::tz::TimeZone;
use serde_json::value::RawValue;

use super::position::QueryPosition;
use super::shape::Shape;

/// How many items of an unfinished chunk were committed one by one.
const OFFSET: &str = "org.springframework.batch.core.step.item.ChunkMonitor.OFFSET";

#[derive(Clone)]
pub(super) struct SpringReader {
    /// It may have any of these.
    pub names: Vec<String>,
    /// `None` for a cursor.
    pub page_size: Option<NonZeroUsize>,
}

impl SpringReader {
    /// Moves `position` to where Spring would go on, and says whether `saved` knows this reader.
    pub fn take_over(
        &self,
        saved: &ExecutionContext,
        shape: &Shape,
        position: &mut QueryPosition,
    ) -> Result<bool> {
        let mut counted = self.names.iter().map(|name| (name, format!("{name}.read.count")));
        let Some((name, read)) = counted.find(|(_, key)| saved.value(key).is_some()) else {
            return Ok(false);
        };
        let read = count(saved, &read)?;
        // The saved key is that before the current page, unless the page is used up.
        let paged = self.page_size.map_or(0, |size| read - read % size.get() as u64);
        if paged > 0 {
            let name = format!("{name}.start.after");
            position.last = key(saved.value(&name), shape, &position.key).map_err(|error| {
                Error::config(format!("Spring Batch's `{name}` is no key: {}", error.message()))
                    .with_hint("give the reader the sort keys and the page size that it had there")
            })?;
        }
        position.rows = paged;
        position.ahead = read - paged + count(saved, OFFSET)?;
        Ok(true)
    }
}

fn count(saved: &ExecutionContext, name: &str) -> Result<u64> {
    let count = saved.value(name).map_or(Ok(0), |value| value.to_string().parse::<u32>());
    count.map(u64::from).map_err(|_| Error::config(format!("Spring Batch's `{name}` is no count")))
}

fn key(saved: Option<&Value>, shape: &Shape, columns: &[String]) -> Result<Key> {
    let text = saved.map(Value::to_string).unwrap_or_default();
    let entries: BTreeMap<String, &RawValue> =
        serde_json::from_str(&text).map_err(|_| Error::config("it is missing, or is no map"))?;
    let value = |column: &String| {
        let is_meant = |name: &str| {
            let bare = name.rsplit('.').next().unwrap_or(name).trim_matches(['"', '`']);
            bare.eq_ignore_ascii_case(column)
        };
        let found = entries.iter().find(|(name, raw)| is_meant(name) && raw.get() != "null");
        let (_, raw) = found.ok_or_else(|| Error::config(format!("it has no `{column}`")))?;
        let text = serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned());
        stored(&text, shape.stored_type(shape.find(column)?))
    };
    // A key may have gained columns at its end.
    columns.iter().take(entries.len().max(1)).map(value).collect()
}

/// JDBC gives dates and local times as instants, in the zone of its process.
fn stored(text: &str, ty: Type) -> Result<Value> {
    let local = text.parse::<jiff::Timestamp>().map(|at| TimeZone::system().to_datetime(at));
    match (ty, local) {
        (Type::Timestamp, Ok(local)) => Ok(local.into()),
        (Type::Date, Ok(local)) => Ok(local.date().into()),
        (Type::Time, Ok(local)) => Ok(local.time().into()),
        _ => crate::fit::exactly(&text.into(), ty),
    }
}
