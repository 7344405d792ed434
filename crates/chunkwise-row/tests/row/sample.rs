//! A schema with a column of each type, and values for it.

use chunkwise_core::{Column, JobParameters, Result, Schema, Scope, Type, Value};
use chunkwise_row::{Compiled, Expr};
use fastrand::Rng;

/// Each column's name and type, and its value in the fixed row.
pub const COLUMNS: &[(&str, Type, &str)] = &[
    ("t", Type::Text, "Héllo wörld"),
    ("i", Type::Integer, "7"),
    ("d", Type::Decimal, "19.50"),
    ("f", Type::Float, "2.5"),
    ("b", Type::Boolean, "true"),
    ("day", Type::Date, "2024-02-29"),
    ("clock", Type::Time, "13:04:05.25"),
    ("ts", Type::Timestamp, "2023-12-31 23:59:58.123456"),
    ("tz", Type::Timestamptz, "2024-03-31 00:30:00+00"),
    ("raw", Type::Bytes, "\\x00ff41"),
    ("doc", Type::Json, "{\"a\": 1}"),
];

pub fn schema() -> Schema {
    Schema::new(COLUMNS.iter().map(|(name, ty, _)| Column::new(*name, *ty))).unwrap()
}

pub fn fixed_row() -> Vec<Value> {
    COLUMNS.iter().map(|(_, ty, text)| Value::parse(text, *ty).unwrap()).collect()
}

pub fn scope() -> Scope {
    let parameters = JobParameters::new().with("zero", 0).with("run.id", 4).with("my-name", "Ada");
    Scope::new(parameters)
}

pub fn compile(text: &str) -> Result<Compiled> {
    Expr::parse(text)?.at("job.toml:12").compile(&schema(), &scope())
}

/// The value of an expression for the fixed row.
pub fn eval(text: &str) -> Result<Value> {
    compile(text)?.eval(&fixed_row())
}

/// The generator that `CHUNKWISE_SEED` chooses, and the rounds that `CHUNKWISE_ROUNDS` asks for.
pub fn seeded() -> (Rng, u64) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse().expect("a number"));
    let seed = setting("CHUNKWISE_SEED").unwrap_or(1);
    println!("CHUNKWISE_SEED={seed}");
    (Rng::with_seed(seed), setting("CHUNKWISE_ROUNDS").unwrap_or(3))
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn random_or_null(rng: &mut Rng, ty: Type) -> Value {
    if rng.u8(..12) == 0 { Value::Null } else { random(rng, ty) }
}

pub fn random(rng: &mut Rng, ty: Type) -> Value {
    let text = if rng.u8(..6) == 0 { pick(rng, extremes(ty)).into() } else { ordinary(rng, ty) };
    Value::parse(&text, ty).unwrap()
}

fn extremes(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Text => &[
            "",
            " ",
            "%",
            "a_b",
            "ß",
            "İ",
            "ΟΔΟΣ",
            "a\nb",
            "aaa",
            "it's",
            "A long text that is kept on the heap",
        ],
        Type::Integer => {
            &["0", "1", "-1", "9223372036854775807", "-9223372036854775808", "4294967296"]
        }
        Type::Decimal => &[
            "0",
            "0.00",
            "0.5",
            "-0.5",
            "-2.5",
            "9999",
            "10000",
            "0.0001",
            "0.9999",
            "1e-30",
            "1e30",
            "9223372036854775807.5",
            "-9223372036854775808",
            "-9.223372036854775808",
        ],
        Type::Float => &[
            "0",
            "-0",
            "0.5",
            "-2.5",
            "NaN",
            "Infinity",
            "-Infinity",
            "1e300",
            "1e-300",
            "5e-324",
            "1e15",
            "0.00001",
        ],
        Type::Boolean => &["t", "f"],
        Type::Date => &["0001-01-01", "9999-12-31", "2024-02-29", "2000-12-31", "2021-01-03"],
        Type::Time => &["00:00", "12:00", "23:59:59.999999"],
        Type::Timestamp => {
            &["0001-01-01", "9999-12-31 23:59:59.999999", "2024-03-31 02:30", "2024-10-27 02:30"]
        }
        Type::Timestamptz => &["1970-01-01 00:00Z", "1969-12-31 23:59:59.5Z", "2024-10-27 00:30Z"],
        Type::Bytes => &["\\x", "\\x00"],
        Type::Json => &["null", "[1,  2.50]"],
    }
}

fn ordinary(rng: &mut Rng, ty: Type) -> String {
    match ty {
        Type::Text => {
            let letters = [
                'a', 'a', 'b', 'b', 'A', 'B', 'c', '1', ' ', ',', '%', '_', 'é', 'É', 'я', '語',
                '🙂',
            ];
            (0..rng.usize(..9)).map(|_| pick(rng, &letters)).collect()
        }
        Type::Integer => (rng.i64(..) >> pick(rng, &[0, 30, 48, 56, 60, 61])).to_string(),
        Type::Decimal => {
            let (whole, fraction) =
                (pick(rng, &[1, 1, 2, 3, 5, 9, 22]), pick(rng, &[0, 1, 2, 2, 4, 7, 21]));
            let sign = pick(rng, &["", "", "-"]);
            let mut digits = |count| (0..count).map(|_| rng.digit(10)).collect::<String>();
            format!("{sign}{}.{}", digits(whole), digits(fraction))
        }
        Type::Float => ((rng.f64() - 0.3) * 10_f64.powi(rng.i32(-6..9))).to_string(),
        Type::Boolean => rng.bool().to_string(),
        Type::Date => {
            format!("{}-{:02}-{:02}", rng.u16(1950..2060), rng.u8(1..=12), rng.u8(1..=28))
        }
        Type::Time => {
            let microseconds = rng.u32(..1_000_000) * rng.u32(..2);
            format!("{:02}:{:02}:{:02}.{microseconds:06}", rng.u8(..24), rng.u8(..60), rng.u8(..60))
        }
        Type::Timestamp => format!("{} {}", ordinary(rng, Type::Date), ordinary(rng, Type::Time)),
        Type::Timestamptz => ordinary(rng, Type::Timestamp) + pick(rng, &["Z", "+05:30", "-08"]),
        Type::Bytes => format!("\\x{:04x}", rng.u16(..)),
        Type::Json => format!("{{\"n\": {}}}", rng.u8(..)),
    }
}
