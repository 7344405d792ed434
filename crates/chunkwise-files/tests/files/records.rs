//! Several types of record, and control totals.

use std::path::{Path, PathBuf};

use chunkwise_core::{ChunkContext, Reader, Result, SavedState, Scope, Type, class};
use chunkwise_files::{
    ControlTotal, CsvField, CsvReader, Field, Files, Framing, Occurs, RecordReader, RecordType,
    Role,
};
use chunkwise_row::{Aggregate, Expr, Row};
use chunkwise_testkit::conformance;

use crate::fuzz::fuzz;
use crate::support::{Folder, refused};

const BAD_FILE: &str = "config.bad-file";

const GOOD: &str = "F0031\nB0001\nT0010\nU0001\nN0005\nN0007\nT0020\nU0002\nE0630\nB0002\nE0000\nB0003\nT0095\n\
                    U0003\nR0007\nT0006\nU0004\nE0401\nZ0319\n*****\n";

/// Each record is a letter and four digits, which `fields` names as one number or as two.
fn declare<L>(reader: RecordReader<L>, fields: impl Fn(&[&str]) -> Vec<L>) -> RecordReader<L> {
    let record = |name: &str, role, names: &[&str]| {
        RecordType::new(name, role).prefix([name[..1].to_uppercase()]).fields(fields(names))
    };
    let aggregate = |text| Aggregate::parse(text).unwrap();
    let hash = ControlTotal::of_rows(aggregate("sum(amount)")).digits(2);
    let note = record("note", Role::Part, &["code"]).occurs(Occurs::Any);
    let end = record("end", Role::Trailer, &["count", "hash"]).total("hash", hash);
    let last = record("zend", Role::Trailer, &["batches", "all"]);
    reader
        .type_column("kind")
        .record(
            record("file", Role::Header, &["day"]).validate(Expr::parse("day = 31").unwrap(), None),
        )
        .record(record("batch", Role::Header, &["batch"]))
        .record(record("title", Role::Item, &["amount"]))
        .record(record("u", Role::Part, &["fee"]))
        .record(note.set("codes", aggregate("sum(code)")))
        .record(record("refund", Role::Item, &["fee"]))
        .record(end.total("count", ControlTotal::of_records(["title", "u", "note"])))
        .record(
            last.total("batches", ControlTotal::of_records(["batch"]))
                .total("all", ControlTotal::of_records(["*"])),
        )
        .record(RecordType::new("filler", Role::Ignored).prefix(["*"]))
}

fn fixed(path: &Path) -> RecordReader<Field> {
    declare(RecordReader::fixed_width(path, Framing::default().record_length(5)), |names| {
        let width = 4 / names.len();
        let field = |(at, name): (usize, &&str)| {
            Field::new(*name, width).start(2 + at * width).of_type(Type::Integer)
        };
        names.iter().enumerate().map(field).collect()
    })
}

fn delimited(path: &Path) -> RecordReader<CsvField> {
    declare(RecordReader::csv(CsvReader::open(path).delimiter(b';')), |names| {
        [CsvField::unread()]
            .into_iter()
            .chain(names.iter().map(|name| CsvField::new(*name, Type::Integer)))
            .collect()
    })
}

fn with_delimiters(text: &str) -> String {
    let line = |line: &str| match line.split_at(1) {
        (kind @ ("E" | "Z"), rest) => format!("{kind};{};{}\n", &rest[..2], &rest[2..]),
        (kind, rest) => format!("{kind};{rest}\n"),
    };
    text.lines().map(line).collect()
}

fn opened<R: Reader>(mut reader: R, from: Option<&SavedState>) -> Result<R> {
    let from = from.map(|from| from.restore().unwrap());
    reader.open(from, &mut ChunkContext::detached(&mut Scope::default())).map(|()| reader)
}

fn next<R: Reader>(reader: &mut R) -> Result<Option<R::Item>> {
    reader.read(&mut ChunkContext::detached(&mut Scope::default()))
}

fn rest<R: Reader>(reader: &mut R) -> Result<Vec<R::Item>> {
    std::iter::from_fn(|| next(reader).transpose()).collect()
}

fn all<R: Reader>(reader: R) -> Result<Vec<R::Item>> {
    rest(&mut opened(reader, None)?)
}

fn shown(rows: &[Row]) -> Vec<String> {
    let cell = |value: &chunkwise_core::Value| {
        if value.is_null() { String::new() } else { value.to_string() }
    };
    rows.iter().map(|row| row.0.iter().map(cell).collect::<Vec<_>>().join("|")).collect()
}

#[test]
fn items_carry_their_headers_also_after_a_restart() {
    let folder = Folder::new();
    let (lines, cells) = (folder.put("lines", GOOD), folder.put("cells", with_delimiters(GOOD)));
    let rows = all(fixed(&lines)).unwrap();
    let first = r#"title|31|1|10|1|[{"code":5},{"code":7}]|12"#;
    assert_eq!(
        shown(&rows),
        [
            first,
            "title|31|1|20|2|[]|",
            "title|31|3|95|3|[]|",
            "refund|31|3||7||",
            "title|31|3|6|4|[]|"
        ]
    );
    let unbroken = folder.put("unbroken", GOOD.replace('\n', ""));
    conformance::reader(|| fixed(&lines), &rows);
    conformance::reader(|| fixed(&unbroken), &rows);
    conformance::reader(|| delimited(&cells), &rows);
    let saved = with_delimiters(GOOD).replace('\n', ";;\r\n\r\n").replace("T;", "\"T\";");
    assert_eq!(all(delimited(&folder.put("saved", format!("\u{feff}{saved}")))).unwrap(), rows);
}

#[test]
fn a_bad_file_is_refused_before_its_first_row() {
    let folder = Folder::new();
    for (old, new, phrases) in [
        (
            "E0630",
            "E0730",
            ["in:9", "`count` declares 7, but the count of `title` and `u` and `note` is 6"],
        ),
        ("T0095", "T0096", ["in:18", "declares 1, but in the low 2 digits the items give 2"]),
        ("Z0319", "Z0419", ["in:19", "`batches` declares 4"]),
        ("Z0319", "Z0320", ["in:19", "the count of all records is 19"]),
        (
            "Z0319\n*****\n",
            "",
            ["in:18", "ends too soon: the `file` of line 1 has no record `zend`"],
        ),
        (GOOD, "", ["in:1", "the file has no record `file`"]),
        ("*****", "Z0319", ["in:20", "behind the `zend` of line 19"]),
        ("*****", "F0031", ["in:20", "has one already, on line 1"]),
        ("B0002\n", "T0001\n", ["in:10", "behind the `end` of line 9"]),
        ("B0001\n", "", ["in:2", "needs a record `batch` before it"]),
        ("E0000\n", "", ["in:11", "the `batch` of line 10 has no record `end`"]),
        ("U0002\n", "", ["in:8", "the `title` of line 7 has no record `u`"]),
        ("N0007", "U0007", ["in:6", "has one already, on line 4"]),
        ("R0007", "X0007", ["in:15", "no known type"]),
        ("F0031", "F0030", ["in:1", "`day = 31` is not true; `day` is 30"]),
        ("T0006", "T00x6", ["in:16", "`amount`"]),
        ("B0003", "B00x3", ["in:12", "`batch`"]),
    ] {
        let text = GOOD.replace(old, new);
        refused(opened(fixed(&folder.put("in", &text)), None), BAD_FILE, &phrases);
        refused(
            opened(delimited(&folder.put("in", with_delimiters(&text))), None),
            BAD_FILE,
            &phrases,
        );
    }
    let glued = folder.put("in", GOOD.replace("*****", "*****R0001"));
    refused(opened(fixed(&glued), None), BAD_FILE, &["in:20", "long record"]);
    let spaced = folder.put("in", with_delimiters(GOOD) + ";;\n");
    refused(opened(delimited(&spaced), None), BAD_FILE, &["in:21", "skip-empty-rows"]);
    let commas = folder.put("in", with_delimiters(GOOD).replace(';', ","));
    refused(opened(delimited(&commas), None), BAD_FILE, &["in:1", "delimiter"]);
}

#[test]
fn a_bad_field_rejects_its_item_which_replays_behind_its_headers() {
    let folder = Folder::new();
    let mut reader =
        opened(fixed(&folder.put("in", GOOD.replace("U0003", "U00x3"))), None).unwrap();
    assert!(next(&mut reader).and(next(&mut reader)).is_ok());
    refused(next(&mut reader), class::CONVERSION, &["in:14", "record `u`", "`fee`"]);
    assert_eq!(shown(&[reader.remains().unwrap()]), ["title|31|3|95||[]|"]);
    let origin = reader.origin().unwrap();
    assert_eq!((origin.line, origin.raw), (14, &b"F0031\nB0003\nT0095\nU00x3"[..]));
    let masker = reader.masker(&["batch".into(), "amount".into(), "codes".into()]).unwrap();
    assert_eq!(masker.conceal(origin.raw).0, b"F0031\nB****\nT****\nU00x3");
    assert_eq!(masker.conceal(b"N0005\nX0005\nU0001T0095").0, b"N****\n***\n***");
    assert_eq!(rest(&mut reader).unwrap().len(), 2);

    let mut replay = fixed(Path::new("gone"));
    replay
        .redirect(&folder.put("export", "F0031\nB0003\nT0095\nU0003\nF0031\nB0001\nR0001\n"))
        .unwrap();
    assert_eq!(shown(&all(replay).unwrap()), ["title|31|3|95|3|[]|", "refund|31|1||1||"]);
}

#[test]
fn free_standing_records_are_bad_one_by_one() {
    let folder = Folder::new();
    let path = folder.put("in", "01;a\n3;b\n2;c\n");
    let reader = || {
        let fields = || [CsvField::new("code", Type::Integer), CsvField::new("name", Type::Text)];
        RecordReader::csv(CsvReader::open(&path).delimiter(b';'))
            .type_column("kind")
            .record(RecordType::new("one", Role::Item).match_field("code", ["1"]).fields(fields()))
            .record(RecordType::new("two", Role::Item).match_at(2, ["c", "d"]).fields(fields()))
    };
    let mut first = opened(reader(), None).unwrap();
    assert_eq!(shown(&[next(&mut first).unwrap().unwrap()]), ["one|1|a"]);
    refused(next(&mut first), class::PARSE, &["in:2", "no known type"]);
    assert_eq!(first.origin().unwrap().raw, b"3;b");
    let position = SavedState::of(&first.position()).unwrap();
    assert_eq!(shown(&rest(&mut opened(reader(), Some(&position)).unwrap()).unwrap()), ["two|2|c"]);
}

#[test]
fn trimmed_cells_tell_the_type() {
    let folder = Folder::new();
    let fields = [CsvField::unread(), CsvField::new("name", Type::Text)];
    let reader = RecordReader::csv(CsvReader::open(folder.put("in", " A , b , \n")).trim(true))
        .record(RecordType::new("a", Role::Item).match_at(1, ["A"]).fields(fields));
    assert_eq!(shown(&all(reader).unwrap()), ["b"]);
}

#[test]
fn a_restart_checks_the_file_again() {
    let folder = Folder::new();
    let mut first = opened(fixed(&folder.put("in", GOOD)), None).unwrap();
    next(&mut first).unwrap();
    let position = SavedState::of(&first.position()).unwrap();
    let resume =
        |old, new| opened(fixed(&folder.put("in", GOOD.replace(old, new))), Some(&position));
    refused(resume("T0010", "T0011"), class::CHANGED_INPUT, &["first 6 records"]);
    refused(resume("T0020", "T0021"), BAD_FILE, &["in:9"]);
    assert_eq!(
        shown(&rest(&mut resume("U0002", "U0009").unwrap()).unwrap())[0],
        "title|31|1|20|9|[]|"
    );
}

#[test]
fn every_file_is_checked_first_and_no_later_change_is_read() {
    let folder = Folder::new();
    let files = || Files::matching(folder.path("*.txt"), fixed);
    folder.put("a.txt", GOOD);
    folder.put("b.txt", GOOD.replace("T0020", "T0021"));
    refused(opened(files(), None), BAD_FILE, &["b.txt:9"]);

    folder.put("b.txt", GOOD);
    conformance::reader(files, &all(files()).unwrap());
    let mut reader = opened(files(), None).unwrap();
    folder.put("b.txt", GOOD.replace("T0020", "T0021"));
    assert!((0..5).all(|_| next(&mut reader).unwrap().is_some()));
    refused(next(&mut reader), class::CHANGED_IN_USE, &["b.txt", "changed since it was checked"]);

    let long = GOOD.replace("*****\n", "").replace("T0006", &("*****\n".repeat(200_000) + "T0006"));
    let unbound = |path: &PathBuf| {
        let item = RecordType::new("item", Role::Item).prefix(["T"]).occurs(Occurs::AtLeastOnce);
        RecordReader::fixed_width(path, Framing::default())
            .record(item)
            .record(RecordType::new("rest", Role::Ignored))
    };
    let mut reader = opened(unbound(&folder.put("long", &long)), None).unwrap();
    folder.put("long", long.replace("T0006", "T0007"));
    assert!((0..3).all(|_| next(&mut reader).unwrap().is_some()));
    refused(next(&mut reader), class::CHANGED_IN_USE, &["changed since it was checked"]);
}

#[test]
fn an_item_past_the_limit_is_refused() {
    let folder = Folder::new();
    let reader = RecordReader::fixed_width(
        folder.put("in", "A\n".to_owned() + &"B\n".repeat(99)),
        Framing::default().max_record_bytes(50),
    )
    .record(RecordType::new("a", Role::Item).prefix(["A"]))
    .record(RecordType::new("b", Role::Part).occurs(Occurs::Any));
    refused(opened(reader, None), class::CONFIG, &["in:26", "limit of 50 bytes"]);
}

#[test]
fn random_files_read_back_and_lose_no_record_unnoticed() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(7));
    for _ in 0..100 {
        let (mut lines, mut rows, batches) =
            (vec!["F0031".to_owned()], Vec::new(), random.usize(..4));
        for batch in 0..batches {
            lines.push(format!("B{batch:04}"));
            let (start, mut sum) = (lines.len(), 0);
            for _ in 0..random.usize(..5) {
                let (amount, fee, notes) =
                    (random.u32(..10_000), random.u32(..10_000), random.usize(..3));
                let mut parts = vec!["N0002".to_owned(); notes];
                parts.insert(random.usize(..=notes), format!("U{fee:04}"));
                lines.extend([format!("T{amount:04}")].into_iter().chain(parts));
                let (list, codes) = (vec![r#"{"code":2}"#; notes].join(","), ["", "2", "4"][notes]);
                rows.push(format!("title|31|{batch}|{amount}|{fee}|[{list}]|{codes}"));
                sum += amount;
            }
            lines.push(format!("E{:02}{:02}", lines.len() - start, sum % 100));
        }
        lines.push(format!("Z{batches:02}{:02}", lines.len() + 1));
        let end = *random.choice(&["\n", "\r\n", ""]).unwrap();
        assert_eq!(shown(&all(fixed(&folder.put("in", lines.join(end)))).unwrap()), rows);
        assert_eq!(
            shown(&all(delimited(&folder.put("in", with_delimiters(&lines.join("\n"))))).unwrap()),
            rows
        );
        lines.remove(random.usize(..lines.len()));
        refused(opened(fixed(&folder.put("in", lines.join(end))), None), BAD_FILE, &["in:"]);
    }
}

#[test]
fn damaged_files_cause_no_panic() {
    fn drain<R: Reader>(build: impl Fn() -> R, path: &Path, bytes: &[u8], good: &Path) {
        let mut replay = build();
        replay.redirect(path).unwrap();
        for mut reader in
            [build(), replay].into_iter().filter_map(|reader| opened(reader, None).ok())
        {
            while next(&mut reader).map_or_else(|error| error.is("data"), |row| row.is_some()) {}
        }
        let mut reader = build();
        reader.redirect(good).unwrap();
        opened(reader, None)
            .unwrap()
            .masker(&["amount".into(), "note".into()])
            .unwrap()
            .conceal(bytes);
    }
    let folder = Folder::new();
    let empty = folder.put("empty", "");
    fuzz(
        &[GOOD.as_bytes(), GOOD.replace('\n', "").as_bytes(), with_delimiters(GOOD).as_bytes()],
        |bytes| {
            let path = folder.put("in", bytes);
            drain(|| fixed(&path), &path, bytes, &empty);
            drain(|| delimited(&path), &path, bytes, &empty);
        },
    );
}
