//! CSV in other encodings, with other quotes, and with lines above and below its records.

use chunkwise_core::{Column, Reader, Schema, Type, Value, class};
use chunkwise_files::{CsvReader, CsvWriter, Encoding, Spelling};
use chunkwise_row::Row;
use chunkwise_testkit::conformance;
use fastrand::Rng;

use crate::support::{Folder, Reading, piped, read_all, refused, row, texts, warnings, write_all};

/// With characters of which a byte is a delimiter, a quote or a line end in ASCII.
const ENCODINGS: [(&str, &str); 9] = [
    ("utf-8", "é김😀"),
    ("utf-16le", "ਊഊⰬ∢😀"),
    ("utf-16be", "ਊഊⰬ∢😀"),
    ("latin-1", "çãÿ"),
    ("windows-1252", "€“é"),
    ("cp949", "똠갂홍"),
    ("shift_jis", "ポ表ソ"),
    ("gbk", "億亅中"),
    ("cp037", "ç¢¬"),
];

fn encoding(name: &str) -> Encoding {
    name.parse().unwrap()
}

fn encoded(text: &str, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding(name).encode(text, &mut bytes).unwrap();
    bytes
}

#[test]
fn what_is_written_in_any_dialect_reads_back_across_restarts() {
    for seed in 0..180 {
        println!("seed {seed}");
        let (rng, folder) = (&mut Rng::with_seed(seed), Folder::new());
        let (name, own) = ENCODINGS[seed as usize % ENCODINGS.len()];
        let alphabet: Vec<_> = own.chars().chain("a ,|\\A\"'\r\n".chars()).collect();
        let mut cell = || match rng.usize(..8) {
            7 => Value::Null,
            length => {
                (0..length).map(|_| rng.choice(&alphabet).unwrap()).collect::<String>().into()
            }
        };
        let rows: Vec<_> = (0..12).map(|_| Row(vec![cell(), cell()])).collect();
        let (delimiter, quote) = (*rng.choice(b",|\\A").unwrap(), rng.choice(*b"\"'"));
        let writer = folder.out().encoding(encoding(name)).delimiter(delimiter).quote(quote);
        let writer = writer.crlf(rng.bool()).quote_all(rng.bool());
        write_all(writer, &texts(&["a", own]), &rows).unwrap();
        let reader =
            |path| CsvReader::open(path).encoding(encoding(name)).delimiter(delimiter).quote(quote);
        conformance::reader(|| reader(folder.path("out.csv")), &rows);
        let bytes = std::fs::read(folder.path("out.csv")).unwrap();
        assert_eq!(piped(bytes.chunks(rng.usize(1..4)), |pipe| read_all(reader(pipe))), Ok(rows));
    }
}

#[test]
fn rejects_are_exported_in_their_own_encoding_without_title_or_footer() {
    let folder = Folder::new();
    for (name, own) in ENCODINGS {
        for end in
            ["\n", "\r\n", "\r", "\u{85}"].into_iter().take(if name == "cp037" { 4 } else { 3 })
        {
            let text = format!("sep=|\n\"Title\n\nn|t\n1|{own}\nx|\"{own}\n\"\n\n3\n\nTotal|\"4\n");
            let path = folder.put("in.csv", encoded(&text.replace('\n', end), name));
            let reader = || {
                CsvReader::open(&path)
                    .encoding(encoding(name))
                    .types([("n", Type::Integer)])
                    .skip_footer(2)
            };
            conformance::rejects(|| reader().skip_lines(3), &[5, 6, 9], &folder.path("export.csv"));
            conformance::rejects(
                || reader().skip_lines(4).names(["n", "t"]),
                &[5, 6, 9],
                &folder.path("export.csv"),
            );
        }
    }
}

#[test]
fn a_masked_cell_is_hidden_in_any_encoding() {
    let folder = Folder::new();
    for (name, own) in ENCODINGS {
        let reader = folder.csv(encoded("a|b\n", name)).encoding(encoding(name)).delimiter(b'|');
        let masker = Reading::start(reader).unwrap().0.masker(&["b".into()]).unwrap();
        let (concealed, values) = masker.conceal(&encoded(&format!("{own}|{own}7"), name));
        assert_eq!(
            (concealed, values),
            (encoded(&format!("{own}|***"), name), vec![format!("{own}7")])
        );
    }
}

#[test]
fn a_byte_order_mark_says_the_encoding() {
    let folder = Folder::new();
    for name in ["utf-8", "utf-16le", "utf-16be"] {
        let reader = || folder.csv(encoded("\u{feff}\"a\",b\r\né,\"\"\r\n", name));
        conformance::reader(reader, &[row(&["é", ""])]);
        assert_eq!(read_all(reader().encoding(encoding("latin-1"))).unwrap(), [row(&["é", ""])]);
    }
}

#[test]
fn a_bad_byte_costs_its_record_and_names_its_cell() {
    let folder = Folder::new();
    let surrogate =
        [encoded("a,b\n1,", "utf-16le"), vec![0, 0xD8], encoded("\n2,y\n", "utf-16le")].concat();
    for (name, content) in [
        ("cp949", &b"a,b\n1,\xC8\n2,y\n"[..]),
        ("latin-1", b"a,b\n1,\x80\n2,y\n"),
        ("utf-16le", &surrogate),
    ] {
        let mut reading = Reading::start(folder.csv(content).encoding(encoding(name))).unwrap();
        refused(reading.read(), class::PARSE, &["in.csv:2:", "cell 2", "`encoding"]);
        assert_eq!(reading.rest().unwrap(), [row(&["2", "y"])]);
    }
    let cut = encoded("\u{feff}a\nxy", "utf-16be");
    refused(read_all(folder.csv(&cut[..cut.len() - 1])), class::PARSE, &["in.csv:2:", "UTF-16BE"]);
}

#[test]
fn utf8_is_not_taken_for_another_encoding() {
    let folder = Folder::new();
    let late = format!("a\n{}João\n", "x\n".repeat(50_000));
    for name in ["latin-1", "windows-1252", "cp949", "gbk"] {
        refused(
            read_all(folder.csv(&late).encoding(encoding(name))),
            class::CONFIG,
            &[":50002:", "in UTF-8", "leave `encoding` out"],
        );
    }
    for name in ["utf-16", "cp037"] {
        refused(
            read_all(folder.csv(&late).encoding(encoding(name))),
            class::CONFIG,
            &["line ends", "`encoding`"],
        );
    }
    let input = chunkwise_files::Input::from(folder.put("in.csv", "a\né\n")).force_encoding(true);
    let forced = CsvReader::open(input).encoding(encoding("latin-1"));
    assert_eq!(read_all(forced).unwrap(), [row(&["Ã©"])]);
    let proven = || folder.csv(b"a\n\xE9\n\xC3\xA9\n").encoding(encoding("latin-1"));
    conformance::reader(proven, &[row(&["é"]), row(&["Ã©"])]);
}

#[test]
fn a_footer_is_its_last_physical_lines() {
    let folder = Folder::new();
    let rows = ["1", "2", "3"].map(|cell| row(&[cell, "x"]));
    for (footer, lines, kept) in [
        ("", 0, 3),
        ("", 1, 2),
        ("\n", 1, 2),
        ("\n\n", 1, 3),
        ("\r\n\r\n\"Total\r\n", 2, 3),
        ("\n", 3, 0),
    ] {
        conformance::reader(
            || folder.csv(format!("a,b\n1,x\n2,x\n3,x{footer}")).skip_footer(lines),
            &rows[..kept],
        );
    }
    let long = format!("a,b\n{}", "1,x\n".repeat(100_000));
    assert_eq!(read_all(folder.csv(long).skip_footer(40_000)).unwrap().len(), 60_000);
    refused(
        read_all(folder.csv("a\n\"1\n2\"\n").skip_footer(1)),
        class::CONFIG,
        &[":2:", "line 3", "`skip-footer`"],
    );
    refused(read_all(folder.csv("a\n").skip_footer(1)), class::CONFIG, &["not even a header"]);
    refused(
        read_all(folder.csv("a\n").names(["a"]).skip_lines(2)),
        class::CONFIG,
        &["fewer lines"],
    );
}

#[test]
fn an_endless_title_or_footer_is_refused() {
    let block = [b'x'; 4096];
    for (skip, start) in
        [(CsvReader::skip_lines as fn(_, _) -> _, ""), (CsvReader::skip_footer, "a\n1\n")]
    {
        let endless = std::iter::once(start.as_bytes()).chain(std::iter::repeat(&block[..]));
        let read =
            piped(endless, |path| read_all(skip(CsvReader::open(path).max_record_bytes(100), 1)));
        refused(read, class::CONFIG, &["`max-record-bytes`"]);
    }
}

#[test]
fn a_file_that_does_not_fit_gets_the_setting_that_would() {
    let folder = Folder::new();
    for (content, setting) in [
        ("Orders\n\nid,price\n1,2\n", "`skip-lines = 2`"),
        ("Orders,\n,\nid,price\n1,2\n", "`skip-lines = 2`"),
        ("id,price\n1,2\nTotal,2\n", "`skip-footer = 1`"),
        ("id,price\n1,2\n\nPrices are net, or gross, or so\n", "quote a cell"),
        ("id,price\n1,2\n\nPrices are net\nSee above\n\n", "`skip-footer = 3`"),
        ("id,price\n1,\"2,5\"\n", "`decimal-mark = \",\"`"),
        ("id,price\n1,N/A\n", "`null-values`"),
        ("'id','price'\n1,2\n", "`quote = \"'\"`"),
        ("id,price\n\"1,2\n3,4\n", "`quote = false`"),
    ] {
        let error =
            read_all(folder.csv(content).types([("id", Type::Integer), ("price", Type::Decimal)]))
                .unwrap_err();
        assert!(error.hint().unwrap().contains(setting), "{content:?}: {error:?}");
    }
    refused(
        read_all(folder.csv("Orders\nid,price\n").called(["id"])),
        class::CONFIG,
        &["`skip-lines = 1`"],
    );
    refused(
        read_all(folder.csv("a,b\n1,2\n").delimiter(b';')),
        class::CONFIG,
        &["`delimiter = \",\"`"],
    );
    refused(read_all(folder.csv("sep=;\na;b\n").delimiter(b',')), class::CONFIG, &["`sep=;`"]);
    let named = folder.csv("ID\n1\n").names(["id"]).types([("id", Type::Integer)]);
    refused(read_all(named), class::CONVERSION, &["`skip-lines = 1`"]);
}

#[test]
fn empty_rows_and_totals_are_kept_with_a_warning_unless_the_job_says() {
    let folder = Folder::new();
    let (path, content) =
        (folder.path("in.csv").display().to_string(), ",\na,b\n,\n1,x\n,\nTotal,1\n");
    assert_eq!(warnings(&path), [""; 0]);
    assert_eq!(
        read_all(folder.csv(content).skip_empty_rows(true).skip_footer(1)).unwrap(),
        [row(&["1", "x"])]
    );
    assert_eq!(warnings(&path), [""; 0]);
    assert_eq!(read_all(folder.csv(content)).unwrap().len(), 4);
    let [empty, total] = &warnings(&path)[..] else { panic!("{:?}", warnings(&path)) };
    assert!(empty.contains("`skip-empty-rows`") && total.contains("`skip-footer = 1`"));
}

#[test]
fn spaces_around_cells_are_trimmed_on_request() {
    let folder = Folder::new();
    let reader = || folder.csv("a, b, c\n x , \" y, z \",  \n").trim(true);
    conformance::reader(reader, &[row(&["x", " y, z ", "NULL"])]);
    let path = folder.put("spaced.csv", "a, b\n1, x\n").display().to_string();
    assert_eq!(warnings(&path), [""; 0]);
    assert_eq!(read_all(CsvReader::open(&path)).unwrap(), [row(&["1", " x"])]);
    assert!(warnings(&path)[0].contains("`trim`"));
}

#[test]
fn with_no_quote_every_quote_is_text() {
    let (folder, rows) = (Folder::new(), [row(&["\"x", "y\""])]);
    write_all(folder.out().quote(None), &texts(&["a", "b"]), &rows).unwrap();
    assert_eq!(read_all(CsvReader::open(folder.path("out.csv")).quote(None)).unwrap(), rows);
}

#[test]
fn what_a_file_cannot_hold_is_an_error_with_its_column() {
    let write = |set: fn(CsvWriter) -> CsvWriter, cell| {
        write_all(set(Folder::new().out()), &texts(&["a", "b"]), &[row(&["1", cell])])
    };
    let folder = Folder::new();
    let lacking = write_all(
        folder.out().encoding(encoding("latin-1")),
        &texts(&["a", "b"]),
        &[row(&["1", "😀"])],
    );
    refused(lacking, class::CONVERSION, &["column `b`", "U+1F600"]);
    let folder = Folder::new();
    refused(
        write_all(folder.out().quote(None), &texts(&["a"]), &[row(&["1,2"])]),
        class::CONVERSION,
        &["column `a`", "no `quote`"],
    );
    refused(
        write(|out| out.encoding(encoding("cp949")).byte_order_mark(true), ""),
        class::CONFIG,
        &["no byte-order mark"],
    );
    refused(write(|out| out.excel(true).quote(None), ""), class::CONFIG, &["need a `quote`"]);
    refused(
        write(|out| out.column("b", Type::Date, Spelling::default()), ""),
        class::CONFIG,
        &["`b` is text"],
    );
}

#[test]
fn for_excel_no_cell_runs_as_a_formula_and_numbers_stay() {
    let folder = Folder::new();
    let schema =
        Schema::new([Column::new("=a", Type::Text), Column::new("n", Type::Float)]).unwrap();
    let cells = ["=1+1", " @x", "+1", "-2+3", "\t=1", "x;=1", "-5.25", "é"];
    let numbers = [-1.5, f64::NEG_INFINITY].into_iter().chain([0.0; 6]);
    let rows: Vec<_> =
        cells.into_iter().zip(numbers).map(|(text, n)| Row(vec![text.into(), n.into()])).collect();
    write_all(
        folder.out().excel(true).delimiter(b';').spelling(Spelling::default().decimal_mark(',')),
        &schema,
        &rows,
    )
    .unwrap();
    assert_eq!(
        folder.text("out.csv").unwrap(),
        "\u{feff}'=a;n\r\n'=1+1;-1,5\r\n' @x;'-Infinity\r\n'+1;0\r\n'-2+3;0\r\n\"'\t=1\";0\r\n\"x;=1\";0\r\n-5.25;0\r\né;0\r\n"
    );
}

#[test]
fn no_damage_in_any_dialect_makes_the_reader_panic_or_hang() {
    let folder = Folder::new();
    let samples = ENCODINGS.map(|(name, own)| {
        encoded(&format!("sep=,\r\nT\na,b\r\n1,\"{own}\"\"\ny\"\r,\n\n2,{own}\nTotal,3"), name)
    });
    crate::fuzz::fuzz(&samples.each_ref().map(Vec::as_slice), |bytes| {
        for (name, _) in ENCODINGS {
            let reader = folder
                .csv(bytes)
                .encoding(encoding(name))
                .skip_lines(2)
                .skip_footer(bytes.len() as u64 % 3);
            let Ok(mut reading) =
                Reading::start(reader.trim(bytes.len() % 2 == 0).types([("a", Type::Integer)]))
            else {
                continue;
            };
            let masker = reading.0.masker(&["a".into()]).unwrap();
            while reading.read().map_or_else(|error| error.is("data"), |row| row.is_some()) {
                masker.conceal(reading.0.origin().unwrap().raw);
            }
        }
    });
}

#[test]
fn commas_in_the_cells_of_another_delimiter_are_not_taken_for_it() {
    let folder = Folder::new();
    for other in [";", "\t", "|"] {
        let text = "Nome;Valor, R$;Data\nAna;1,50;x\nBia;2,75;y\n".replace(';', other);
        refused(
            read_all(folder.csv(&text)),
            class::CONFIG,
            &["in.csv", "another delimiter", "`delimiter"],
        );
        assert_eq!(read_all(folder.csv(&text).delimiter(b',')).unwrap().len(), 2);
    }
    for text in ["a;b,c\n1,2\n", "\"a;b\",c\n\"1;2\",3\n", "a;b,c,d\n1;2,3,4\n"] {
        assert_eq!(read_all(folder.csv(text)).unwrap().len(), 1);
    }
}
