//! A context as the `java.util.HashMap` that Java's object serialization reads.
//!
//! Nothing that is written here refers back to an earlier object, so it can follow any other entries.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::Sign;
use chunkwise_core::{ExecutionContext, Result, Value};
use jiff::civil::{Date, Time};

use super::java_read::{INSTANT, LOCAL_DATE, LOCAL_DATE_TIME, LOCAL_TIME};
use super::java_stream::{
    ARRAY, BLOCK, CLASS_DESCRIPTION, END_OF_BLOCKS, EXTERNALIZABLE, IN_BLOCKS, LONG_STRING, MAGIC,
    NULL, OBJECT, SERIALIZABLE, STRING, WRITES_MORE,
};
use super::{TYPE_KEY, damaged};

/// A name, a `serialVersionUID`, flags, and the names and types of the fields.
struct Class(&'static str, u64, u8, &'static [(&'static str, &'static str)]);

const OWN_WAY: u8 = SERIALIZABLE | WRITES_MORE;
const HASH_MAP: Class = Class(
    "java.util.HashMap",
    0x0507_DAC1_C316_60D1,
    OWN_WAY,
    &[("loadFactor", "F"), ("threshold", "I")],
);
const NUMBER: Class = Class("java.lang.Number", 0x86AC_951D_0B94_E08B, SERIALIZABLE, &[]);
const INTEGER: Class =
    Class("java.lang.Integer", 0x12E2_A0A4_F781_8738, SERIALIZABLE, &[("value", "I")]);
const LONG: Class = Class("java.lang.Long", 0x3B8B_E490_CC8F_23DF, SERIALIZABLE, &[("value", "J")]);
const DOUBLE: Class =
    Class("java.lang.Double", 0x80B3_C24A_296B_FB04, SERIALIZABLE, &[("value", "D")]);
const BOOLEAN: Class =
    Class("java.lang.Boolean", 0xCD20_7280_D59C_FAEE, SERIALIZABLE, &[("value", "Z")]);
const BIG_DECIMAL: Class = Class(
    "java.math.BigDecimal",
    0x54C7_1557_F981_284F,
    OWN_WAY,
    &[("scale", "I"), ("intVal", "Ljava/math/BigInteger;")],
);
const BIG_INTEGER: Class = Class(
    "java.math.BigInteger",
    0x8CFC_9F1F_A93B_FB1D,
    OWN_WAY,
    &[("signum", "I"), ("magnitude", "[B")],
);
const BYTES: Class = Class("[B", 0xACF3_17F8_0608_54E0, SERIALIZABLE, &[]);
const TEMPORAL: Class =
    Class("java.time.Ser", 0x955D_84BA_1B22_48B2, EXTERNALIZABLE | IN_BLOCKS, &[]);

/// `context`, as far as possible by adding to a stream that was read as `base`: of two entries with
/// one key, Java keeps the later. No entry can be taken out, since others may refer to parts of it.
pub(super) fn context(
    context: &ExecutionContext,
    base: Option<(Vec<u8>, ExecutionContext)>,
) -> Result<Vec<u8>> {
    let mut out = Stream(MAGIC.to_vec());
    out.object(&[HASH_MAP]);
    let class = out.0.clone();
    out.map_head(0);
    let size_at = out.0.len() - 4;
    let mut held = ExecutionContext::new();
    if let Some((mut stream, base)) = base
        && stream.starts_with(&class)
        && stream.get(size_at - 6..size_at - 4) == Some(&[BLOCK, 8][..])
        && base.iter().all(|(key, _)| context.value(key).is_some())
    {
        stream.pop();
        (out.0, held) = (stream, base);
    }
    let mut size = u32::from_be_bytes(out.0[size_at..size_at + 4].try_into().map_err(damaged)?);
    for (key, value) in context.iter().filter(|(key, value)| held.value(key) != Some(value)) {
        out.text(key);
        match context.int(key) {
            Some(number) => out.object(&[INTEGER, NUMBER]).put(number.to_be_bytes()),
            None => out.value(value)?,
        };
        size = size.saturating_add(1);
    }
    out.0[size_at..size_at + 4].copy_from_slice(&size.to_be_bytes());
    out.put([END_OF_BLOCKS]);
    Ok(out.0)
}

struct Stream(Vec<u8>);

impl Stream {
    fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.put((name.len() as u16).to_be_bytes()).put(name)
    }

    /// A class and its superclasses.
    fn classes(&mut self, classes: &[Class]) -> &mut Self {
        for Class(name, version, flags, fields) in classes {
            self.put([CLASS_DESCRIPTION]).name(name).put(version.to_be_bytes()).put([*flags]);
            self.put((fields.len() as u16).to_be_bytes());
            for (name, ty) in *fields {
                self.put(&ty[..1]).name(name);
                if ty.len() > 1 {
                    self.text(ty);
                }
            }
            self.put([END_OF_BLOCKS]);
        }
        self.put([NULL])
    }

    fn object(&mut self, classes: &[Class]) -> &mut Self {
        self.put([OBJECT]).classes(classes)
    }

    /// The load factor, the threshold and the buckets of a new map, and then its size.
    fn map_head(&mut self, size: u32) -> &mut Self {
        self.put(0.75_f32.to_be_bytes()).put([0; 4]).put([BLOCK, 8]);
        self.put(16_u32.to_be_bytes()).put(size.to_be_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        let mut bytes = Vec::new();
        let tail = |bits: u16| 0x80 | (bits & 0x3F) as u8;
        for unit in text.encode_utf16() {
            match unit {
                1..0x80 => bytes.push(unit as u8),
                0 | 0x80..0x800 => bytes.extend([0xC0 | (unit >> 6) as u8, tail(unit)]),
                _ => bytes.extend([0xE0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
            }
        }
        match u16::try_from(bytes.len()) {
            Ok(length) => self.put([STRING]).put(length.to_be_bytes()),
            Err(_) => self.put([LONG_STRING]).put((bytes.len() as u64).to_be_bytes()),
        };
        self.put(bytes)
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.put([ARRAY]).classes(&[BYTES]).put((bytes.len() as u32).to_be_bytes()).put(bytes)
    }

    fn temporal(&mut self, kind: u8, parts: &[Vec<u8>]) -> &mut Self {
        let data = parts.concat();
        self.object(&[TEMPORAL])
            .put([BLOCK, data.len() as u8 + 1, kind])
            .put(data)
            .put([END_OF_BLOCKS])
    }

    fn value(&mut self, value: &Value) -> Result<&mut Self> {
        Ok(match value {
            Value::Null => self.put([NULL]),
            Value::Text(text) => self.text(text),
            Value::Integer(number) => self.object(&[LONG, NUMBER]).put(number.to_be_bytes()),
            Value::Float(number) => self.object(&[DOUBLE, NUMBER]).put(number.to_be_bytes()),
            Value::Boolean(truth) => self.object(&[BOOLEAN]).put([u8::from(*truth)]),
            Value::Decimal(number) => {
                let number: BigDecimal = number.to_string().parse().map_err(damaged)?;
                let (units, scale) = number.into_bigint_and_exponent();
                let (sign, magnitude) = units.to_bytes_be();
                let signum = i32::from(sign == Sign::Plus) - i32::from(sign == Sign::Minus);
                self.object(&[BIG_DECIMAL, NUMBER]).put((scale as i32).to_be_bytes());
                self.object(&[BIG_INTEGER, NUMBER]).put(signum.to_be_bytes());
                self.bytes(&magnitude).put([END_OF_BLOCKS; 2])
            }
            Value::Date(date) => self.temporal(LOCAL_DATE, &[day(*date)]),
            Value::Time(at) => self.temporal(LOCAL_TIME, &[time(*at)]),
            Value::Timestamp(at) => {
                self.temporal(LOCAL_DATE_TIME, &[day(at.date()), time(at.time())])
            }
            Value::Timestamptz(instant) => {
                let seconds = instant.as_nanosecond().div_euclid(1_000_000_000) as i64;
                let nanos = instant.subsec_nanosecond().rem_euclid(1_000_000_000);
                self.temporal(INSTANT, &[seconds.to_be_bytes().into(), nanos.to_be_bytes().into()])
            }
            Value::Bytes(bytes) => self.bytes(bytes),
            Value::Json(json) => {
                self.object(&[HASH_MAP]).map_head(2).text(TYPE_KEY).text("json");
                self.text("text").text(json).put([END_OF_BLOCKS])
            }
        })
    }
}

fn day(date: Date) -> Vec<u8> {
    [&i32::from(date.year()).to_be_bytes()[..], &[date.month() as u8, date.day() as u8]].concat()
}

fn time(time: Time) -> Vec<u8> {
    let clock = [time.hour(), time.minute(), time.second()].map(|part| part as u8);
    [&clock[..], &time.subsec_nanosecond().to_be_bytes()].concat()
}
