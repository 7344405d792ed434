//! The plain values among serialized Java objects.

use bigdecimal::num_bigint::BigUint;
use chunkwise_core::{ExecutionContext, Result, Type, Value};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use super::java_stream::{Item, Node, Object, parse};
use super::{MAX_PLAIN_DEPTH, MAX_SIZE, damaged, date, exactly, list, map};

/// The kinds of `java.time.Ser`, which stands for each class of that package.
pub(super) const INSTANT: u8 = 2;
pub(super) const LOCAL_DATE: u8 = 3;
pub(super) const LOCAL_TIME: u8 = 4;
pub(super) const LOCAL_DATE_TIME: u8 = 5;
/// Printing a number takes quadratic time.
const MAX_MAGNITUDE: usize = 4096;

pub(super) fn context(bytes: &[u8], zone: &TimeZone) -> Result<ExecutionContext> {
    let (root, nodes) = parse(bytes)?;
    let mut reader = Reader { nodes: &nodes, zone, budget: 4 * MAX_SIZE };
    let root = reader.object(root).filter(|root| is_map(root));
    let mut context = ExecutionContext::new();
    for [key, value] in pairs(root.ok_or_else(|| damaged("it is not a map"))?) {
        let Some(Value::Text(key)) = reader.plain(key, 0) else { continue };
        let is_int = reader.object(value).is_some_and(|it| it.class() == "java.lang.Integer");
        match reader.plain(value, 0) {
            Some(Value::Integer(number)) if is_int => context.put_int(key, number as i32),
            value => context.put(key, value),
        }
    }
    if reader.budget == 0 {
        return Err(damaged("it refers to the same objects too often"));
    }
    Ok(context)
}

struct Reader<'a> {
    nodes: &'a [Node],
    zone: &'a TimeZone,
    /// Roughly how many more bytes may be made. An object that is stored once may be held very often.
    budget: usize,
}

impl<'a> Reader<'a> {
    fn node(&self, item: Item) -> Option<&'a Node> {
        if let Item::Node(index) = item { self.nodes.get(index) } else { None }
    }

    fn object(&self, item: Item) -> Option<&'a Object> {
        if let Node::Object(object) = self.node(item)? { Some(object) } else { None }
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(bytes);
        (self.budget > 0).then_some(())
    }

    fn plain(&mut self, item: Item, depth: usize) -> Option<Value> {
        self.spend(8).filter(|()| depth <= MAX_PLAIN_DEPTH)?;
        match item {
            Item::Null => Some(Value::Null),
            Item::Whole(number) => Some(number.into()),
            Item::Float(number) => Value::parse(&number.to_string(), Type::Float).ok(),
            Item::Double(number) => Some(number.into()),
            Item::Boolean(truth) => Some(truth.into()),
            Item::Char(unit) => Some(String::from_utf16_lossy(&[unit]).into()),
            Item::Node(_) => match self.node(item)? {
                Node::Text(text) => self.spend(text.len()).map(|()| text.as_str().into()),
                Node::Bytes(bytes) => self.spend(bytes.len()).map(|()| bytes.clone().into()),
                Node::Array(items) => self.list(items, depth),
                Node::Object(object) => self.of_class(object, depth),
                Node::Class(_) | Node::Other => None,
            },
        }
    }

    fn of_class(&mut self, object: &Object, depth: usize) -> Option<Value> {
        self.spend(object.size())?;
        let whole =
            |name| if let Item::Whole(number) = object.field(name)? { Some(number) } else { None };
        let mut field = |name| self.plain(object.field(name)?, depth + 1);
        match object.class().strip_prefix("java.")? {
            "lang.Integer" | "lang.Long" | "lang.Short" | "lang.Byte" | "lang.Double"
            | "lang.Float" | "lang.Boolean" | "lang.Character" => field("value"),
            "math.BigInteger" => {
                let Value::Bytes(magnitude) = field("magnitude")? else { return None };
                let sign = if whole("signum")? < 0 { "-" } else { "" };
                let digits = (magnitude.len() <= MAX_MAGNITUDE)
                    .then(|| BigUint::from_bytes_be(&magnitude))?;
                Value::parse(&format!("{sign}{digits}"), Type::Decimal).ok()
            }
            "math.BigDecimal" => {
                let exponent = whole("scale")?
                    .checked_neg()
                    .filter(|it| it.unsigned_abs() <= MAX_MAGNITUDE as u64)?;
                let text = format!("{}E{exponent}", field("intVal")?);
                self.spend(exponent.unsigned_abs() as usize)?;
                Value::parse(&text, Type::Decimal).ok()
            }
            "util.UUID" => {
                let hex = format!("{:016x}{:016x}", whole("mostSigBits")?, whole("leastSigBits")?);
                Some(
                    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]]
                        .join("-")
                        .into(),
                )
            }
            "util.Date" | "sql.Date" | "sql.Time" | "sql.Timestamp" => {
                let millis = i64::from_be_bytes(*object.data.first_chunk()?);
                let instant = match whole("nanos") {
                    Some(nanos) => Timestamp::new(millis.div_euclid(1000), nanos.try_into().ok()?),
                    None => Timestamp::from_millisecond(millis),
                };
                Some(date(object.class(), instant.ok()?, self.zone))
            }
            "time.Ser" => temporal(&object.data),
            "util.Arrays$ArrayList" => field("a"),
            "util.Collections$UnmodifiableMap" => field("m"),
            "util.Collections$UnmodifiableList" | "util.Collections$UnmodifiableSet" => field("c"),
            _ if is_map(object) => {
                let entry = |[key, value]: [Item; 2]| {
                    Some((self.plain(key, depth + 1)?.to_string(), self.plain(value, depth + 1)?))
                };
                map(pairs(object).map(entry).collect::<Option<_>>()?)
            }
            "util.ArrayList"
            | "util.LinkedList"
            | "util.HashSet"
            | "util.LinkedHashSet"
            | "util.CollSer"
            | "util.Collections$EmptyList" => self.list(&object.items, depth),
            // Its comparator comes first.
            "util.TreeSet" => self.list(object.items.get(1..)?, depth),
            _ => None,
        }
    }

    fn list(&mut self, items: &[Item], depth: usize) -> Option<Value> {
        items.iter().map(|item| self.plain(*item, depth + 1)).collect::<Option<Vec<_>>>().map(list)
    }
}

fn is_map(object: &Object) -> bool {
    match object.class().strip_prefix("java.util.") {
        Some(
            "HashMap"
            | "LinkedHashMap"
            | "TreeMap"
            | "concurrent.ConcurrentHashMap"
            | "Collections$EmptyMap",
        ) => true,
        // It stands for what `List.of`, `Set.of` and `Map.of` make.
        Some("CollSer") => matches!(object.field("tag"), Some(Item::Whole(3))),
        _ => false,
    }
}

/// A `ConcurrentHashMap` ends with a pair of nulls.
fn pairs(map: &Object) -> impl Iterator<Item = [Item; 2]> {
    map.items
        .chunks_exact(2)
        .map(|pair| [pair[0], pair[1]])
        .filter(|[key, _]| !matches!(key, Item::Null))
}

fn temporal(data: &[u8]) -> Option<Value> {
    Some(match data.split_first()? {
        (&INSTANT, rest) => {
            let (seconds, nanos) = rest.split_first_chunk()?;
            let (seconds, nanos) =
                (i64::from_be_bytes(*seconds), i32::from_be_bytes(*nanos.first_chunk()?));
            exactly(Timestamp::new(seconds, nanos).ok()?, Type::Timestamptz)
        }
        (&LOCAL_DATE, rest) => exactly(day(rest)?, Type::Date),
        (&LOCAL_TIME, rest) => exactly(time(rest)?, Type::Time),
        (&LOCAL_DATE_TIME, rest) => {
            exactly(day(rest)?.to_datetime(time(rest.get(6..)?)?), Type::Timestamp)
        }
        _ => return None,
    })
}

fn day(data: &[u8]) -> Option<Date> {
    let &[year @ .., month, day] = data.first_chunk::<6>()?;
    Date::new(i32::from_be_bytes(year).try_into().ok()?, month as i8, day as i8).ok()
}

/// A part whose bits are inverted is the last that is not zero.
fn time(data: &[u8]) -> Option<Time> {
    let mut parts = [0; 3];
    for index in 0..parts.len() {
        let part = *data.get(index)? as i8;
        parts[index] = part.max(!part);
        if part < 0 {
            return Time::new(parts[0], parts[1], parts[2], 0).ok();
        }
    }
    Time::new(parts[0], parts[1], parts[2], i32::from_be_bytes(*data.get(3..)?.first_chunk()?)).ok()
}
