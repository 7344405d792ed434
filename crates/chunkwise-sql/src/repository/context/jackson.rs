//! Contexts in JSON, with the class names that Jackson 2 and 3 add.

use std::collections::BTreeMap;

use chunkwise_core::{Decimal, ExecutionContext, Result, Type, Value};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use serde_json::value::RawValue;

use super::{Form, MAX_PLAIN_DEPTH, damaged, date, exactly, list, map};

const CLASS_KEY: &str = "@class";

type Entries<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn read(text: &str, zone: &TimeZone) -> Result<ExecutionContext> {
    let mut context = ExecutionContext::new();
    for (key, json) in entries(text)? {
        match json.get().parse() {
            Ok(number) => context.put_int(key, number),
            Err(_) => context.put(key, plain(json.get(), zone, 0)),
        }
    }
    Ok(context)
}

pub(super) fn write(
    context: &ExecutionContext,
    base: Option<(&str, ExecutionContext)>,
    form: Form,
) -> Result<String> {
    let own = serde_json::to_string(context).map_err(damaged)?;
    let typed = |json: &RawValue| match form == Form::Jackson3 && json.get().starts_with('{') {
        true => {
            let inner = serde_json::to_string(&entries(json.get())?).map_err(damaged)?;
            Result::<_>::Ok(format!(r#"["java.util.HashMap",{inner}]"#))
        }
        false => Ok(json.get().to_owned()),
    };
    let written = entries(&own)?.into_iter().map(|(key, json)| Ok((key, typed(json)?)));
    let mut written = written.collect::<Result<BTreeMap<_, _>>>()?;
    if let Some((text, base)) = base {
        let kept =
            entries(text)?.into_iter().filter(|(key, _)| base.value(key) == context.value(key));
        written.extend(kept.map(|(key, json)| (key, json.get().to_owned())));
    }
    let class = (form == Form::Jackson2).then(|| format!(r#""{CLASS_KEY}":"java.util.HashMap""#));
    let entries =
        written.into_iter().map(|(key, json)| format!("{}:{json}", super::json(&key.into())));
    Ok(format!("{{{}}}", class.into_iter().chain(entries).collect::<Vec<_>>().join(",")))
}

fn entries(text: &str) -> Result<Entries<'_>> {
    let mut entries: Entries<'_> = serde_json::from_str(text).map_err(damaged)?;
    entries.remove(CLASS_KEY);
    Ok(entries)
}

fn plain(json: &str, zone: &TimeZone, depth: usize) -> Option<Value> {
    match json.as_bytes().first().filter(|_| depth <= MAX_PLAIN_DEPTH)? {
        b'n' => Some(Value::Null),
        b't' | b'f' => json.parse::<bool>().ok().map(Value::from),
        b'"' => serde_json::from_str::<String>(json).ok().map(Value::from),
        b'{' => {
            let class = serde_json::from_str::<Entries<'_>>(json).ok()?.remove(CLASS_KEY)?;
            of_class(class.get().trim_matches('"'), json, zone, depth)
        }
        b'[' => {
            let (class, inner): (&str, &RawValue) = serde_json::from_str(json).ok()?;
            of_class(class, inner.get(), zone, depth)
        }
        _ => Value::parse(json, Type::Integer).or_else(|_| Value::parse(json, Type::Float)).ok(),
    }
}

fn of_class(class: &str, json: &str, zone: &TimeZone, depth: usize) -> Option<Value> {
    let (text, is_text) = (json.trim_matches('"'), json.starts_with('"'));
    let parts = || serde_json::from_str::<Vec<i32>>(json).ok();
    let inner = |json: &RawValue| plain(json.get(), zone, depth + 1);
    match class {
        "java.lang.Long" | "java.lang.Integer" | "java.lang.Short" | "java.lang.Byte" => {
            Value::parse(text, Type::Integer).ok()
        }
        "java.lang.Double" | "java.lang.Float" => Value::parse(text, Type::Float).ok(),
        "java.math.BigDecimal" | "java.math.BigInteger" => Value::parse(text, Type::Decimal).ok(),
        "java.lang.Character" | "java.util.UUID" => inner(serde_json::from_str(json).ok()?),
        "java.time.LocalDate" if is_text => Some(exactly(text, Type::Date)),
        "java.time.LocalTime" if is_text => Some(exactly(text, Type::Time)),
        "java.time.LocalDateTime" if is_text => Some(exactly(text, Type::Timestamp)),
        "java.time.LocalDate" => day(&parts()?).map(Value::from),
        "java.time.LocalTime" => Some(exactly(time(&parts()?)?, Type::Time)),
        "java.time.LocalDateTime" => {
            let parts = parts()?;
            Some(exactly(day(&parts)?.to_datetime(time(parts.get(3..)?)?), Type::Timestamp))
        }
        "java.time.Instant" if !is_text => {
            let nanos = text.parse::<Decimal>().ok()?.checked_mul(&Decimal::new(1_000_000_000, 0));
            let nanos = nanos.ok()?.trunc(0).ok()?.to_string().parse().ok()?;
            Some(date(class, Timestamp::from_nanosecond(nanos).ok()?, zone))
        }
        "java.time.Instant" | "java.util.Date" | "java.sql.Timestamp" | "java.sql.Date"
        | "java.sql.Time" => {
            let instant = text.parse().map_or_else(|_| text.parse(), Timestamp::from_millisecond);
            Some(instant.map_or_else(|_| text.into(), |instant| date(class, instant, zone)))
        }
        _ if !class.starts_with("java.util.") => None,
        _ if class.contains("Map") => {
            let entries =
                entries(json).ok()?.into_iter().map(|(key, json)| Some((key, inner(json)?)));
            map(entries.collect::<Option<_>>()?)
        }
        _ if class.contains("List") || class.contains("Set") => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            items.into_iter().map(inner).collect::<Option<Vec<_>>>().map(list)
        }
        _ => None,
    }
}

fn day(parts: &[i32]) -> Option<Date> {
    let &[year, month, day] = parts.first_chunk()?;
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// Seconds and nanoseconds are left out when they are zero.
fn time(parts: &[i32]) -> Option<Time> {
    let part = |index| parts.get(index).copied().unwrap_or(0);
    let [hour, minute, second] = [0, 1, 2].map(|index| i8::try_from(part(index)).ok());
    Time::new(hour?, minute?, second?, part(3)).ok()
}
