//! Records with their lines and heading, and exports of them that read the same.

use chunkwise_core::{Reader, Type, class};
use chunkwise_files::CsvReader;
use chunkwise_testkit::conformance;
use fastrand::Rng;

use crate::support::{Folder, Reading, piped, read_all, refused, row};

fn heading(reader: CsvReader) -> String {
    let mut reading = Reading::start(reader).unwrap();
    assert!(reading.0.origin().is_none(), "the header is no record");
    reading.read().unwrap().unwrap();
    String::from_utf8(reading.0.origin().unwrap().heading.to_vec()).unwrap()
}

#[test]
fn the_heading_is_the_header_with_its_line_end() {
    let folder = Folder::new();
    for (start, expected) in [
        ("a,b\n", "a,b\n"),
        (" a ,\"b\"\r\n", " a ,\"b\"\r\n"),
        ("a,b\r", "a,b\n"),
        ("\u{feff}\r\n\"a\nz\",b\r\n\r\n", "\u{feff}\"a\nz\",b\r\n"),
    ] {
        let content = format!("{start}1,2");
        assert_eq!(heading(folder.csv(&content)), expected);
        let bytes = content.as_bytes().chunks(1).inspect(|_| std::thread::yield_now());
        assert_eq!(piped(bytes, |pipe| heading(CsvReader::open(pipe))), expected);
    }
    assert_eq!(heading(folder.csv("\u{feff}1,2\r\n").names(["a", "b"])), "");
}

#[test]
fn a_line_end_that_straddles_the_buffer_is_seen_whole() {
    let folder = Folder::new();
    for length in (64 << 10) - 2..=64 << 10 {
        let header = format!("{}\r\n", "a".repeat(length));
        assert!(heading(folder.csv(format!("{header}1"))) == header, "{length}");
    }
}

#[test]
fn a_redirected_reader_keeps_its_settings_and_names_the_new_file() {
    let folder = Folder::new();
    let mut reader = CsvReader::open(folder.path("gone.csv")).delimiter(b';').names(["a", "b"]);
    reader.redirect(&folder.put("mended.csv", "1;x,y\n2\n")).unwrap();
    let mut reading = Reading::start(reader).unwrap();
    assert_eq!(reading.read().unwrap(), Some(row(&["1", "x,y"])));
    refused(reading.read(), class::PARSE, &["mended.csv:2:"]);
}

#[test]
fn a_pipe_cannot_be_replayed() {
    let read = piped([&b"1\n"[..]].into_iter(), |pipe| {
        let mut reader = CsvReader::open("in.csv").names(["a"]);
        reader.redirect(&pipe).unwrap();
        read_all(reader)
    });
    refused(read, class::CONFIG, &["only once", "replay"]);
}

/// Good and bad records of the columns `id` and `note`, each with the line breaks that it holds.
const RECORDS: [(&[u8], u64); 16] = [
    (b"1,plain", 0),
    (b",", 0),
    (b"2,\"\"", 0),
    (b"3,5\" nail", 0),
    (b"4,\"a,\"\"b\"\"\"", 0),
    (b"5,\"a\nb\r\nc\r\"", 3),
    (b"6,\"\n\n\"", 2),
    (b"x,\"not a\r\nnumber\"", 1),
    (b"7", 0),
    (b"8,too,many", 0),
    (b"\"9\nshort\"", 1),
    (b"10,\"stray\"text\"", 0),
    (b"\"11\"!,\"stray,\nthen a break\"", 1),
    (b"12,Jo\xE3o", 0),
    (b"13,nul\0", 0),
    (b"\x1a", 0),
];

#[test]
fn any_export_reads_as_the_same_records() {
    let folder = Folder::new();
    for seed in 0..300 {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let (is_named, keeps_blanks, mixes_ends) = (rng.bool(), rng.bool(), rng.bool());
        let ends: [&[u8]; 3] = [b"\n", b"\r\n", b"\r"];
        let usual_end = rng.choice(ends).unwrap();
        let mut content = Vec::from(if rng.bool() { "\u{feff}" } else { "" });
        let (mut lines, mut line) = (Vec::new(), 1);
        if !is_named {
            content.extend([b"id,\"note\"", usual_end].concat());
            line += 1;
        }
        for _ in 0..rng.usize(..8) {
            let blank = (rng.u32(..5) == 0).then(|| rng.choice([&b""[..], b" \t"]).unwrap());
            let (text, breaks) = blank.map_or_else(|| rng.choice(RECORDS).unwrap(), |b| (b, 0));
            let end = if mixes_ends { rng.choice(ends).unwrap() } else { usual_end };
            if text.is_empty() && end == b"\n" && content.ends_with(b"\r") {
                continue;
            }
            content.extend([text, end].concat());
            lines.extend((blank.is_none() || keeps_blanks).then_some(line));
            line += 1 + breaks;
        }
        let last: [&[u8]; 5] =
            [b"", b"14,no end", b"15,\"no end\"", b"16,\"open", b"17,\"open\r\n"];
        let last = rng.choice(last).unwrap();
        content.extend(last);
        lines.extend((!last.is_empty()).then_some(line));

        let path = folder.put("in.csv", content);
        let reader = || {
            let reader = CsvReader::open(&path).types([("id", Type::Integer)]);
            let reader = reader.keep_blank_lines(keeps_blanks);
            if is_named { reader.names(["id", "note"]) } else { reader }
        };
        conformance::rejects(reader, &lines, &folder.path("export.csv"));
    }
}
