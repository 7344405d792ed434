//! JSON Lines and JSON arrays.

use chunkwise_core::{Reader, Type, class};
use chunkwise_files::{Files, JsonReader, JsonWriter, Spelling, TreeField};
use chunkwise_testkit::conformance;

use super::{outcomes, position_behind, rows, table, utf16};
use crate::fuzz::fuzz;
use crate::support::{Folder, piped, refused, row, texts, warnings};

const LINES: &str = r#"{"id":1,"note":null,"n":1,"ok":true,"tags":[1.10]}
{"n":1.50,"id":2,"note":"é\n\"😀","late":"x"}
{"id":12345678901234567890.000000000000000000001,"note":7,"tags":"a"}
"#;
const TABLE: [&str; 4] = [
    "id decimal|note text|n decimal|ok boolean|tags json|late text",
    "1|~|1|true|[1.10]|~",
    "2|é\n\"😀|1.50|~|~|x",
    "12345678901234567890.000000000000000000001|7|~|~|\"a\"|~",
];

fn nested() -> String {
    let items = LINES.trim().replace('\n', ",\n");
    format!(
        r#"{{"items":0,"x":{{"data":[{{"items":[1]}}]}},"data":{{"a":"]","items":[{items}],"z":[]}}}}"#
    )
}

#[test]
fn columns_come_from_the_first_records_however_the_file_is_saved() {
    let folder = Folder::new();
    let array = format!("[{}]", LINES.trim().replace('\n', "\n,\n"));
    let savings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| text.trim().replace('\n', "\r").into(),
        |text| format!("\u{FEFF}\r\n {}\t", text.replace('\n', " \r\n\r\n")).into(),
        |text| utf16(&format!("\u{FEFF}{text}")),
        |text| utf16(text).chunks(2).flat_map(|unit| [unit[1], unit[0]]).collect(),
        // The first record's end falls behind the first piece that is read.
        |text| utf16(&format!("{}{text}", " ".repeat(32_700))),
    ];
    for save in savings {
        assert_eq!(table(JsonReader::lines(folder.put("in", save(LINES)))), TABLE);
        assert_eq!(table(JsonReader::array(folder.put("in", save(&array)))), TABLE);
        let reader = JsonReader::array(folder.put("in", save(&nested()))).records("data.items");
        assert_eq!(table(reader), TABLE);
    }
    assert_eq!(piped(LINES.as_bytes().chunks(7), |path| table(JsonReader::lines(path))), TABLE);
    let latin = JsonReader::lines(folder.put("in", b"{\"a\":\"\xE9\"}"));
    assert_eq!(table(latin.encoding("latin-1".parse().unwrap())), ["a text", "é"]);
}

#[test]
fn fields_take_paths_and_spellings_and_pass_over_the_rest() {
    let folder = Folder::new();
    let line = r#"{"x":1,"a":{"b.c":"1,5","list":[0,3.0]},"n":2.5,"day":"31/01/2024"}"#;
    let path = folder
        .put("in", format!("{line}\n{{\"a\":null}}\n{{\"a\":5}}\n{{\"a\":{{\"list\":[0,0.5]}}}}"));
    let reader = JsonReader::lines(&path).spelling(Spelling::default().decimal_mark(',')).fields([
        TreeField::new("bc", Type::Decimal).at("a.b\\.c"),
        TreeField::new("second", Type::Integer).at("a.list.1"),
        TreeField::new("list", Type::Json).at("a.list"),
        TreeField::new("n", Type::Decimal),
        TreeField::new("day", Type::Date).spelling(Spelling::default().format("%d/%m/%Y")),
        TreeField::new("misspelt", Type::Text),
    ]);
    warnings("");
    assert_eq!(
        table(reader)[1..],
        ["1.5|3|[0,3.0]|2.5|2024-01-31|~", "~|~|~|~|~|~", "data.conversion 3", "data.conversion 4"]
    );
    assert_eq!(warnings(&format!("{}: no record has", path.display())).len(), 1);
}

#[test]
fn a_bad_line_costs_only_itself() {
    let folder = Folder::new();
    let bad: [(&[u8], _, _); 10] = [
        (br#"{"n":1,"n":2}"#, class::PARSE, "column `n`: the record has it twice"),
        (br#"{"n":1,"late":2}"#, class::PARSE, "`late` is in no column"),
        (br#"{"n":"007"}"#, class::CONVERSION, "give the column its type"),
        (br#"{"n":[1]}"#, class::CONVERSION, "the type `json`"),
        (br#"{"n":01}"#, class::PARSE, "not valid JSON at byte 7"),
        (br#"{"n":1}{"n":2}"#, class::PARSE, "trailing characters"),
        (br#"{"n":"a"#, class::PARSE, "cut off"),
        (b"{\"n\":\"\xE9\"}", class::PARSE, "set `encoding`"),
        (br#"{"n":-Infinity}"#, class::PARSE, "no `NaN` or `Infinity`"),
        (b"5", class::PARSE, "not an object"),
    ];
    for (line, class, phrase) in bad {
        let file = ["{\"n\":1}\r\n".repeat(1000).as_bytes(), line, b"\n{\"n\":3}"].concat();
        let mut read = outcomes(&mut JsonReader::lines(folder.put("in", file)), None);
        assert!(read.len() == 1002 && read.pop().unwrap().is_ok());
        refused(read.pop().unwrap(), class, &["in:1001", phrase]);
    }
}

#[test]
fn a_file_of_another_shape_gets_its_cause() {
    let folder = Folder::new();
    let lines = |text: &str| rows(JsonReader::lines(folder.put("in", text)));
    refused(lines("[{\"a\":1}]"), class::CONFIG, &["in:1", "an array", "`type = \"json\"`"]);
    refused(lines("{\n  \"a\": 1\n}"), class::CONFIG, &["several lines"]);
    refused(lines("a,b\n1,2\n"), class::PARSE, &["in:1", "not valid JSON"]);
    refused(lines("\n"), class::CONFIG, &["columns are not known", "`fields`"]);
    for (text, phrase) in [
        (LINES, "`type = \"jsonl\"`"),
        ("", "is empty"),
        ("// note\n[]", "no comments"),
        ("[{\n\"a\": NaN}]", "in:2: not valid JSON: it has no `NaN`"),
        ("a,b", "not a JSON array"),
        ("[{\"a\":1},\n{\"a\":", "in:2: the file is cut off"),
        ("[{\"a\":1}", "cut off"),
        ("[{\"a\":1},\n]", "in:2: not valid JSON: a trailing comma"),
        ("[{\"a\":1}\n{\"a\":2}]", "in:2: not valid JSON: expected `,`"),
        ("[{\"a\":1},{\n\"a\":\"x},\n{\"a\":\"y\"}]", "in:2: not valid JSON"),
        ("[{\"a\":1}]\n[{\"a\":2}]", "more follows"),
    ] {
        refused(rows(JsonReader::array(folder.put("in", text))), class::CONFIG, &[phrase]);
    }
    let under = |text: &str| rows(JsonReader::array(folder.put("in", text)).records("d"));
    refused(under(r#"{"e":{"d":[{"a":1}]}}"#), class::CONFIG, &["has no `d`"]);
    refused(under(r#"{"d":[{"a":1}],"d":[]}"#), class::CONFIG, &["`d` twice"]);
    let empty = JsonReader::array(folder.put("in", "[ ]")).types([("a", Type::Date)]);
    assert_eq!(table(empty), ["a date"]);
    let miscased = JsonReader::lines(folder.put("in", LINES)).types([("ID", Type::Text)]);
    refused(rows(miscased), class::CONFIG, &["the file has `id`"]);
}

#[test]
fn endless_input_is_refused_at_its_limit() {
    for (start, piece, phrase) in
        [("{\"a\":\"", "x", "max-record-bytes"), ("{\"a\":", "[", "max-nesting")]
    {
        let piece = piece.repeat(4096);
        for (lead, open) in [("", JsonReader::lines as fn(_) -> _), ("[", JsonReader::array)] {
            let end = if phrase == "max-nesting" { "1\n" } else { "" };
            let pieces = [lead, start, &piece, end].into_iter().chain(std::iter::repeat(&*piece));
            let read = piped(pieces.map(str::as_bytes), |path| rows(open(path)));
            refused(read, class::CONFIG, &[":1", phrase]);
        }
    }
    let folder = Folder::new();
    let wide = JsonReader::lines(folder.put("in", LINES)).max_columns(5);
    refused(rows(wide), class::CONFIG, &["in:2", "max-columns"]);
    let deep = |levels| JsonReader::lines(folder.put("in", LINES)).max_nesting(levels);
    assert!(rows(deep(2)).is_ok() && rows(deep(1)).is_err());
}

#[test]
fn the_readers_and_writers_conform() {
    let folder = Folder::new();
    let (lines, nested) = (folder.put("lines", LINES), folder.put("nested", nested()));
    let expected = rows(JsonReader::lines(&lines)).unwrap();
    conformance::reader(|| JsonReader::lines(&lines), &expected);
    conformance::reader(|| JsonReader::array(&nested).records("data.items"), &expected);

    let schema = texts(&["a", "b.", "c"]);
    let items = ["1", "NULL", "\"\n", "4", ""].map(|cell| row(&[cell, "x", "y"]));
    let array = |trial: &str| {
        JsonWriter::array(folder.path(trial)).records("d").paths([("a", "o.a"), ("c", "o.c")])
    };
    let output = conformance::rewindable(array, Some(&schema), &items, |trial| folder.text(trial));
    let objects = ["\"1\"", "null", r#""\"\n""#, "\"4\"", "\"\""]
        .map(|a| format!(r#"{{"o":{{"a":{a},"c":"y"}},"b.":"x"}}"#));
    assert_eq!(output, format!("{{\"d\":[\n{}\n]}}\n", objects.join(",\n")));
    assert_eq!(folder.text("empty-undisturbed").unwrap(), "{\"d\":[\n]}\n");

    let folder = Folder::new();
    let lines =
        |trial: &str| JsonWriter::lines(folder.path(trial)).paths([("a", "o.a"), ("c", "o.c")]);
    let output = conformance::rewindable(lines, Some(&schema), &items, |trial| folder.text(trial));
    assert_eq!(output, objects.join("\n") + "\n");
    let clash = JsonWriter::lines(folder.path("clash")).paths([("c", "a.c")]);
    refused(super::write(clash, &schema, &[]), class::CONFIG, &["also holds another column"]);
}

#[test]
fn a_restart_keeps_the_columns_and_refuses_changed_records() {
    let folder = Folder::new();
    let reader = |text: &str| JsonReader::lines(folder.put("in", text));
    let position = position_behind(reader("{\"a\":null}\n{\"a\":\"x\",\"b\":1}\n"), 1);
    let mut mended = reader("{\"a\":null}\n{\"a\":1.0}\n");
    assert_eq!(
        outcomes(&mut mended, Some(position.clone())).remove(0).unwrap(),
        row(&["1.0", "NULL"])
    );
    assert_eq!(mended.origin().map(|origin| origin.line), None);
    for text in ["{\"a\":0}\n", "{\"a\":null}x\n", ""] {
        let mut resumed = outcomes(&mut reader(text), Some(position.clone()));
        refused(resumed.remove(0), class::CHANGED_INPUT, &["already committed"]);
    }
}

#[test]
fn further_files_have_the_columns_of_the_first() {
    let folder = Folder::new();
    folder.put("1.jsonl", r#"{"a":1,"b":"x"}"#);
    folder.put("2.jsonl", "");
    folder.put("3.jsonl", "{\"b\":null}\n{\"c\":1}");
    let files = Files::matching(folder.path("*.jsonl"), |path| JsonReader::lines(path));
    let expected = ["a decimal|b text", "1|x", "~|~", "data.parse 2"];
    assert_eq!(table(files.following(JsonReader::following)), expected);
}

#[test]
fn fuzz_json() {
    let (folder, nested) = (Folder::new(), nested());
    fuzz(&[LINES.as_bytes(), nested.as_bytes(), &utf16(LINES), b"[{\"a\":[{}]},1e5]"], |bytes| {
        let path = folder.put("in", bytes);
        let fields =
            [TreeField::new("id", Type::Integer), TreeField::new("t", Type::Json).at("tags.0")];
        outcomes(&mut JsonReader::lines(&path), None);
        outcomes(&mut JsonReader::lines(&path).fields(fields), None);
        outcomes(&mut JsonReader::array(&path).records("data.items"), None);
        let is_read = rows(JsonReader::array(&path).max_nesting(20)).is_ok();
        if is_read && !bytes.contains(&0) {
            serde_json::from_slice::<serde::de::IgnoredAny>(bytes).unwrap();
        }
    });
}
