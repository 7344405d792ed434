//! However a file is cut, its partitions read what one reader would.

use std::path::Path;

use chunkwise_core::{Result, Type};
use chunkwise_files::{
    Boundary, CsvReader, Divisible, Encoding, Field, Files, FixedWidthReader, Framing, JsonReader,
};
use chunkwise_row::GroupBy;
use fastrand::Rng;

use super::{Load, count, csv};
use crate::engine::{completed, outcome};
use crate::support::{Folder, piped, refused};

const CASES: u64 = 200;

/// Calls `case` with seeded random numbers. It says whether its file was cut, as most must be.
fn for_each_seed(case: impl Fn(&mut Rng, u64) -> bool) {
    let first = std::env::var("CHUNKWISE_SEED").map_or(0, |seed| seed.parse().unwrap());
    let cut = (first..first + CASES).filter(|seed| case(&mut Rng::with_seed(*seed), *seed)).count();
    assert!(cut as u64 > CASES / 3, "only {cut} files were cut");
}

/// Compares the rows, the rejects and the failure. Returns whether there were several partitions.
fn is_cut_alike<R: Divisible>(
    content: &[u8],
    (random, seed): (&mut Rng, u64),
    build: impl Fn(&Path) -> R + Clone + Send + Sync + 'static,
) -> bool {
    let folder = Folder::new();
    let (path, partitions) = (folder.put("in", content), count(random.usize(2..40)));
    let files = move || Files::matching(&path, build.clone()).line_column("line");
    let whole = Load::in_chunks(500, files.clone()).skipping();
    let cut = Load::in_chunks(500, files.clone())
        .skipping()
        .cut(move || files().partitioner().by_range().count(partitions));
    let (expected, found) = (whole.run().unwrap(), cut.run().unwrap());
    let case =
        format!("CHUNKWISE_SEED={seed}: {}", content[..content.len().min(2000)].escape_ascii());
    if let Err(expected) = outcome(&expected) {
        let found = outcome(&found).expect_err(&case);
        assert!(found.message().ends_with(expected.message()), "{found} for {expected}: {case}");
        return false;
    }
    outcome(&found).expect(&case);
    assert_eq!(cut.rows(), whole.rows(), "{case}");
    let rejects = |load: &Load, execution| -> Vec<_> {
        load.rejects(execution)
            .into_iter()
            .map(|it| (it.line, it.raw, it.heading, it.message))
            .collect()
    };
    assert_eq!(rejects(&cut, &found), rejects(&whole, &expected), "{case}");
    assert!(found.steps.len() <= partitions.get() + 1, "{case}");
    found.steps.len() > 2
}

fn pick<'a>(random: &mut Rng, options: &[&'a str]) -> &'a str {
    options[random.usize(..options.len())]
}

/// `first`, and then lines from `line`, with ends of one kind or of all, and perhaps none at the end.
fn lines(random: &mut Rng, first: &[&str], line: impl Fn(&mut Rng) -> String) -> String {
    let ends = &["\n", "\r\n", "\r"][random.usize(..2)..][..random.usize(1..3)];
    // Some are larger than the reader's buffer.
    let length = if random.u8(..80) == 0 { 9000 } else { random.usize(..40) };
    let mut text = String::new();
    for at in 0..first.len() + length {
        text += &first.get(at).map_or_else(|| line(random), |given| (*given).to_owned());
        text += pick(random, ends);
    }
    text.truncate(if random.bool() {
        text.len()
    } else {
        text.trim_end_matches(['\r', '\n']).len()
    });
    text
}

/// `text` in one of `names`, and perhaps with a byte-order mark. `§` stands for a letter beyond ASCII.
fn encoded(random: &mut Rng, text: &str, names: &[&str]) -> (Vec<u8>, Encoding) {
    let name = pick(random, names);
    let letter = match name {
        // Its second byte is `|`.
        "shift_jis" => "ポ",
        // Its bytes are those of LF and the quote.
        "utf-16le" | "utf-16be" => "\u{220a}",
        _ => "é",
    };
    let mark = if name.starts_with("utf") && random.bool() { "\u{feff}" } else { "" };
    let (encoding, mut bytes): (Encoding, _) = (name.parse().unwrap(), Vec::new());
    encoding.encode(&(mark.to_owned() + &text.replace('§', letter)), &mut bytes).unwrap();
    (bytes, encoding)
}

#[test]
fn csv_in_any_dialect() {
    for_each_seed(|random, seed| {
        let (skip, footer, has_names) =
            (random.u64(..2), random.u64(..6).saturating_sub(2), random.bool());
        let (quote, trim, keep) = (
            [Some(b'"'), Some(b'"'), Some(b'|'), None][random.usize(..4)],
            random.bool(),
            random.bool(),
        );
        let is_broken = random.u8(..8) == 0;
        let top =
            [("sep=,", random.u8(..4) == 0), ("a \"title", skip > 0), ("id,text", !has_names)];
        let first: Vec<_> =
            top.iter().filter(|(_, is_there)| *is_there).map(|(line, _)| *line).collect();
        let skip = skip * first.iter().filter(|line| **line != "id,text").count() as u64;
        let text = lines(random, &first, |random| {
            let cells = [
                "a",
                "a",
                "a",
                "",
                "§§",
                "5\" disk",
                " \"x,y\"",
                "\"1\n2,3\r\n4\r\"",
                "\"\"\"\n7,§\"",
                "\"x\"y",
                "a,b",
            ];
            match random.u8(..24) {
                0 => pick(random, &["", " ", ",", "\u{1a}", "x,1"]).to_owned(),
                1 if is_broken => "1,\"open".to_owned(),
                _ => format!("{},{}", random.u16(..), pick(random, &cells)),
            }
        });
        let text = text.replace('"', &char::from(quote.unwrap_or(b'"')).to_string());
        let names = ["utf-8", "utf-8", "utf-16le", "utf-16be", "latin-1", "shift_jis", "cp037"];
        let (mut bytes, encoding) = encoded(random, &text, &names);
        if let Some(byte) = bytes.get_mut(random.usize(20..2000)) {
            *byte = 0x81;
        }
        is_cut_alike(&bytes, (random, seed), move |path| {
            let reader = CsvReader::open(path)
                .encoding(encoding)
                .quote(quote)
                .trim(trim)
                .keep_blank_lines(keep);
            let reader = reader.skip_lines(skip).skip_footer(footer).types([("id", Type::Integer)]);
            if has_names { reader.names(["id", "text"]) } else { reader }
        })
    });
}

#[test]
fn json_lines_whose_later_records_show_other_columns() {
    for_each_seed(|random, seed| {
        let text = lines(random, &[], |random| match random.u8(..12) {
            0 => pick(random, &["", "  ", "{\"id\":", "7", "{\"id\":\"x\"}"]).to_owned(),
            1 => format!(" {{\"rare\":{},\"id\":1}} ", pick(random, &["true", "null", "2"])),
            _ => format!("{{\"id\":{},\"text\":\"§\\n\"}}", random.u16(..)),
        });
        let (bytes, encoding) =
            encoded(random, &text, &["utf-8", "utf-16le", "utf-16be", "latin-1"]);
        is_cut_alike(&bytes, (random, seed), move |path| JsonReader::lines(path).encoding(encoding))
    });
}

#[test]
fn fixed_width_with_any_boundary() {
    for_each_seed(|random, seed| {
        let record = |random: &mut Rng| {
            format!("{:03}{}", random.u8(..), pick(random, &["ab", "  ", "a\""]))
        };
        let record = |random: &mut Rng| {
            if random.u8(..9) == 0 { "x1xab".to_owned() } else { record(random) }
        };
        let boundary = [Boundary::Lines, Boundary::LinesOrNone, Boundary::None, Boundary::Rdw]
            [random.usize(..4)];
        let text = match boundary {
            Boundary::Rdw => {
                (0..random.u8(..40)).map(|_| format!("\0\u{9}\0\0{}", record(random))).collect()
            }
            Boundary::None | Boundary::LinesOrNone
                if boundary == Boundary::None || random.bool() =>
            {
                (0..random.u8(..40)).map(|_| record(random)).collect::<String>()
                    + pick(random, &["", "\r\n", "12"])
            }
            _ => lines(random, &[], |random| match random.u8(..6) {
                0 => pick(random, &["", " ", "\u{1a}", "12", "123abc"]).to_owned(),
                _ => record(random),
            }),
        };
        let names: &[_] =
            if boundary == Boundary::Rdw { &["latin-1"] } else { &["utf-8", "cp037"] };
        let (bytes, encoding) = encoded(random, &text, names);
        let framing = Framing::default()
            .encoding(encoding)
            .boundary(boundary)
            .record_length(5)
            .skip_lines(random.u64(..2));
        is_cut_alike(&bytes, (random, seed), move |path| {
            let fields = [Field::new("id", 3).of_type(Type::Integer), Field::new("text", 2)];
            FixedWidthReader::open(path, fields).framing(framing.clone())
        })
    });
}

#[test]
fn ranges_are_of_even_size_and_never_more_than_the_records() {
    for (records, sizes) in [(0, vec![]), (3, vec![1; 3]), (400, vec![100; 4])] {
        let folder = Folder::new();
        folder.put("in.csv", format!("id\n{}", "7\n".repeat(records)));
        let files = csv(&folder, "in.csv");
        let load = Load::of(files.clone()).cut(move || files().partitioner().count(count(4)));
        assert_eq!(completed(load.run().unwrap()).steps.len(), 1 + sizes.len().max(1));
        assert_eq!(load.shares().iter().map(Vec::len).collect::<Vec<_>>(), sizes);
    }
}

#[test]
fn no_cut_falls_within_a_group_or_beside_a_record_without_a_key() {
    let folder = Folder::new();
    folder.put("in.csv", "id\n1\n1\n1\n2\nx\n3\n\n4\n4\n0\n5\n");
    let files = csv(&folder, "in.csv");
    let load = Load::of(files.clone())
        .skipping()
        .cut(move || files().partitioner().count(count(99)).group_by(GroupBy::columns(["id"])));
    completed(load.run().unwrap());
    let shares: Vec<_> = load.shares().iter().map(|share| share.join(" ")).collect();
    assert_eq!(shares, ["1|2 1|3 1|4", "2|5 3|7", "4|9 4|10 0|11", "5|12"]);
}

#[test]
fn what_cannot_be_cut_is_one_partition_unless_ranges_are_demanded() {
    let folder = Folder::new();
    let path = folder.put("in.json", r#"[{"id":1},{"id":2}]"#);
    let files = move || Files::matching(&path, |path| JsonReader::array(path));
    let (plain, demanding) = (files.clone(), files.clone());
    let load = Load::of(files.clone()).cut(move || plain().partitioner().count(count(2)));
    completed(load.run().unwrap());
    assert_eq!(load.shares(), [["1", "2"]]);
    let load = Load::of(files).cut(move || demanding().partitioner().by_range().count(count(2)));
    refused(
        outcome(&load.run().unwrap()),
        "config",
        &["cannot be cut into ranges", "one document"],
    );

    let through_a_pipe = |path: std::path::PathBuf| -> Result<_> {
        let files = move || Files::matching(Path::new(&path), |path| CsvReader::open(path));
        let load = Load::of(files.clone()).cut(move || files().partitioner().count(count(2)));
        outcome(&load.run()?).map(|()| load.shares())
    };
    assert_eq!(piped([&b"id\n1\n2\n"[..]].into_iter(), through_a_pipe).unwrap(), [["1", "2"]]);
}
