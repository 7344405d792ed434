//! Seeded random input. A failure prints its seed.

use chunkwise_core::{Column, Decimal, Error, Schema, Type, Value};
use chunkwise_files::CsvReader;
use chunkwise_row::Row;
use fastrand::Rng;

use crate::support::{Folder, Reading, piped, write_all};

const DELIMITERS: &[u8] = b",;\t|. -1";

fn text(rng: &mut Rng) -> String {
    let pieces = ["a", "1", " ", ",", ";", "\t", "\"", "\"\"", "\n", "\r", "\r\n", "é", "김", "\0"];
    let length = if rng.u32(..400) == 0 { rng.usize(..100_000) } else { rng.usize(..12) };
    (0..length).map(|_| rng.choice(pieces).unwrap()).collect()
}

fn value(rng: &mut Rng, ty: Type) -> Value {
    let date = format!("{:04}-{:02}-{:02}", rng.u32(1..9999), rng.u32(1..=12), rng.u32(1..=28));
    let time = format!("{:02}:{:02}:07.{}", rng.u32(..24), rng.u32(..60), rng.u32(..1_000_000));
    let parsed = |text: String| Value::parse(&text, ty).unwrap();
    match ty {
        _ if rng.u32(..8) == 0 => Value::Null,
        Type::Text => text(rng).into(),
        Type::Integer => rng.i64(..).into(),
        Type::Decimal => Decimal::new(rng.i64(..), rng.u16(..25)).into(),
        Type::Float => (rng.f64() * 10_f64.powi(rng.i32(-30..30))).into(),
        Type::Boolean => rng.bool().into(),
        Type::Date => parsed(date),
        Type::Time => parsed(time),
        Type::Timestamp => parsed(format!("{date} {time}")),
        Type::Timestamptz => parsed(format!("{date} {time}+00")),
        Type::Bytes => text(rng).into_bytes().into(),
        Type::Json => parsed(serde_json::json!({ "k": [text(rng), 1] }).to_string()),
    }
}

#[test]
fn what_is_written_reads_back_across_restarts() {
    for seed in 0..20 {
        let (rng, folder) = (&mut Rng::with_seed(seed), Folder::new());
        let mut types = vec![Type::Text];
        types.extend((0..rng.usize(1..8)).map(|_| *rng.choice(Type::ALL).unwrap()));
        rng.shuffle(&mut types);
        let columns: Vec<_> = (0..).map(|index| format!("c{index},\"x")).zip(types).collect();
        let schema = Schema::new(columns.iter().map(|(name, ty)| Column::new(name, *ty))).unwrap();
        let rows: Vec<Row> =
            (0..1500).map(|_| columns.iter().map(|(_, ty)| value(rng, *ty)).collect()).collect();
        let delimiter = *rng.choice(DELIMITERS).unwrap();
        write_all(folder.out().delimiter(delimiter), &schema, &rows).unwrap();

        let reader =
            || CsvReader::open(folder.path("out.csv")).delimiter(delimiter).types(columns.clone());
        let mut reading = Reading::start(reader()).unwrap();
        for (index, row) in rows.iter().enumerate() {
            assert_eq!(reading.read(), Ok(Some(row.clone())), "seed {seed}, row {index}");
            if rng.u32(..400) == 0 {
                reading = Reading::resume(reader(), &reading.position()).unwrap();
            }
        }
        assert_eq!(reading.read(), Ok(None), "seed {seed}");
    }
}

/// A row or an error's class and message, with the line and the raw text of its record.
type Outcome = (Result<Row, (String, String)>, Option<(u64, String)>);

/// Reads as a step that skips every `data` error would, and calls `between` after each record.
fn outcomes(
    reader: CsvReader,
    limit: usize,
    mut between: impl FnMut(&mut Reading),
) -> Vec<Outcome> {
    let told = |error: Error| (error.class().to_owned(), error.message().to_owned());
    let mut reading = match Reading::start(reader) {
        Ok(reading) => reading,
        Err(error) => return vec![(Err((error.class().into(), String::new())), None)],
    };
    let mut outcomes = Vec::new();
    while let Some(read) = reading.read().transpose() {
        assert!(outcomes.len() < limit, "there are more records than bytes");
        let goes_on = read.as_ref().err().is_none_or(|error| error.is("data"));
        outcomes.push((read.map_err(told), goes_on.then(|| reading.origin())));
        if !goes_on {
            break;
        }
        between(&mut reading);
    }
    outcomes
}

#[test]
fn random_bytes_read_the_same_in_pieces_and_across_restarts() {
    let folder = Folder::new();
    for seed in 0..2000 {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let byte = |rng: &mut Rng| match rng.u32(..20) {
            0 => rng.u8(..),
            _ => *rng.choice(b"a11,,\"\"\n\r ").unwrap(),
        };
        let bytes: Vec<_> = (0..rng.usize(..80)).map(|_| byte(rng)).collect();
        let path = folder.put("in.csv", &bytes);
        let (named, limit) = (rng.u32(..4) > 0, rng.usize(10..100));
        let reader = |path| {
            let reader = CsvReader::open(path).max_record_bytes(limit).max_columns(3);
            if named { reader.names(["a", "b"]).types([("a", Type::Integer)]) } else { reader }
        };
        let whole = outcomes(reader(path.clone()), bytes.len(), |_| {});
        let restarted = outcomes(reader(path.clone()), bytes.len(), |reading| {
            *reading = Reading::resume(reader(path.clone()), &reading.position()).unwrap();
        });
        assert_eq!(restarted, whole);
        let pieces = bytes.chunks(rng.usize(1..4)).inspect(|_| std::thread::yield_now());
        assert_eq!(piped(pieces, |pipe| outcomes(reader(pipe), bytes.len(), |_| {})), whole);
    }
}
