//! What is written is read back, for values of every type.

use chunkwise_core::{Column, Decimal, Schema, Type, Value};
use chunkwise_files::{JsonReader, JsonWriter};
use chunkwise_row::Row;
use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::Offset;

use super::{rows, write};
use crate::support::Folder;

const PIECES: [&str; 16] = [
    "a", " ", "\t", "\r", "\n", "\"", "'", "\\", "<", "]]>", "&amp;", "é", "😀", "}", "\u{2028}",
    "\u{FEFF}",
];

fn value(ty: Type, random: &mut Rng) -> Value {
    let instant = Timestamp::from_microsecond(random.i64(-1 << 55..1 << 57)).unwrap();
    let local = Offset::UTC.to_datetime(instant);
    let text: String = (0..random.usize(..6)).map(|_| *random.choice(&PIECES).unwrap()).collect();
    match ty {
        _ if random.u8(..6) == 0 => Value::Null,
        Type::Text => text.into(),
        Type::Integer => random.i64(..).into(),
        Type::Decimal => {
            let factor = Decimal::new(random.i64(..) >> random.u8(..64), random.u16(..25));
            factor.checked_mul(&Decimal::new(random.i64(..) >> random.u8(..64), 2)).unwrap().into()
        }
        Type::Float if random.u8(..9) == 0 => f64::NEG_INFINITY.into(),
        Type::Float => ((random.f64() - 0.5) * 10_f64.powi(random.i32(-30..30))).into(),
        Type::Boolean => random.bool().into(),
        Type::Date => local.date().into(),
        Type::Time => local.time().into(),
        Type::Timestamp => local.into(),
        Type::Timestamptz => instant.into(),
        Type::Bytes => text.into_bytes().into(),
        Type::Json => Value::Json(format!("[1.10, {}]", serde_json::json!(text)).into()),
    }
}

#[test]
fn rows_of_every_type_come_back_exactly() {
    for seed in 0..20 {
        let (folder, random) = (Folder::new(), &mut Rng::with_seed(seed));
        let mut types: Vec<_> = Type::ALL.iter().map(|ty| (ty.name(), *ty)).collect();
        random.shuffle(&mut types);
        let schema = Schema::new(types.iter().map(|(name, ty)| Column::new(*name, *ty))).unwrap();
        // The larger files have records across the ends of the reader's buffer.
        let count = if seed == 0 { 1200 } else { random.usize(1..30) };
        let row = |_| Row(types.iter().map(|(_, ty)| value(*ty, random)).collect());
        let written: Vec<_> = (0..count).map(row).collect();
        let [lines, array] = ["lines.gz", "array"].map(|name| folder.path(name));
        write(JsonWriter::lines(&lines), &schema, &written).unwrap();
        write(JsonWriter::array(&array), &schema, &written).unwrap();
        let check =
            |read: Vec<Row>| assert_eq!(format!("{read:?}"), format!("{written:?}"), "seed {seed}");
        check(rows(JsonReader::lines(lines).types(types.clone())).unwrap());
        check(rows(JsonReader::array(array).types(types.clone())).unwrap());
        #[cfg(feature = "xml")]
        {
            use chunkwise_files::{TreeField, XmlReader, XmlWriter};

            let path = ["a/b", "a/@b", "@b", "text/@b", "c[1]"][seed as usize % 5];
            let writer = XmlWriter::create(folder.path("xml")).nil(random.bool());
            write(writer.paths([("text", path)]), &schema, &written).unwrap();
            let field = |(name, ty): &(&str, Type)| {
                TreeField::new(*name, *ty).at(if *ty == Type::Text { path } else { name })
            };
            check(
                rows(XmlReader::open(folder.path("xml")).fields(types.iter().map(field))).unwrap(),
            );
        }
    }
}
