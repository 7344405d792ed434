use chunkwise_core::{
    ChunkContext, JobParameters, Reader, RejectExport, Replay, Scope, Skip, Step, class,
};
use chunkwise_files::{Files, LinesReader, LinesWriter, RecordEnd, Tokenizer};
use chunkwise_testkit::conformance;

use super::commas;
use crate::engine::{STEP, completed, job, launcher, rejects};
use crate::support::{Folder, refused, row};

/// Each record's values with `|` between them, or `!LINE` for a bad one.
fn read(content: impl AsRef<[u8]>, set: impl Fn(LinesReader) -> LinesReader) -> Vec<String> {
    let (folder, scope) = (Folder::new(), &mut Scope::default());
    let (mut reader, cx) =
        (set(LinesReader::open(folder.put("in", content))), &mut ChunkContext::detached(scope));
    Reader::open(&mut reader, None, cx).unwrap();
    let shown = std::iter::from_fn(|| reader.read(cx).transpose()).map(|record| match record {
        Ok(row) => row
            .0
            .iter()
            .map(|it| if it.is_null() { "NULL".into() } else { it.to_string() })
            .collect::<Vec<_>>()
            .join("|"),
        Err(error) => {
            assert_eq!(error.class(), class::PARSE, "{error}");
            format!("!{}", error.place().unwrap().rsplit(':').next().unwrap())
        }
    });
    shown.collect()
}

fn cut(content: &str, tokenizer: Tokenizer) -> Vec<String> {
    read(content, |reader| reader.layout("*", tokenizer.clone()))
}

fn unquoted(suffix: Option<&str>) -> RecordEnd {
    RecordEnd::Unquoted {
        quote: "\"".into(),
        continuation: "\\".into(),
        suffix: suffix.map(Into::into),
        trim: true,
    }
}

#[test]
fn quotes_follow_springs_rules() {
    let content = " a , \"b,\"\"c\" \nx\"y,z\"w,\n\"open,\n\n1,2,3\n1,\"\n";
    assert_eq!(
        cut(content, commas(&["a", "b"])),
        [" a |b,\"c", "x\"y,z\"w|", "\"open|", "!4", "!5", "!6"]
    );
    assert_eq!(cut("\n1\n1,2,3\n", commas(&["a", "b"]).strict(false)), ["|", "1|", "1|2"]);
    assert_eq!(cut("1, 2\n\n", commas(&[]).trim(true)), [r#"["1","2"]"#, "[]"]);
    let long = Tokenizer::delimited("::", '\'', Some(vec![3, 1])).unwrap().names(["a", "c"]);
    assert_eq!(cut("'a::b'::x:::é", long), ["a::b|:é"]);
}

#[test]
fn ranges_count_as_java_does() {
    let ranges = |last| Tokenizer::ranges(vec![(1, Some(2)), (3, last)]).unwrap().names(["a", "b"]);
    assert_eq!(
        cut("éa12\n😀12\na😀2\nabc\nabcde", ranges(Some(4))),
        ["éa|12", "😀|12", "!3", "!4", "!5"]
    );
    assert_eq!(cut("ab\nabcdé😀", ranges(None)), ["!1", "ab|cdé😀"]);
    assert_eq!(cut("a\nabcde", ranges(Some(4)).strict(false)), ["a|", "ab|cd"]);
}

#[test]
fn the_first_layout_that_matches_cuts_a_record() {
    let groups = Tokenizer::regex("(T)([0-9]+)(x)?").unwrap().names(["kind", "n", "x"]);
    let layouts = |reader: LinesReader| {
        reader.layout("C?,*", commas(&["kind", "name"])).layout("*T*", groups.clone())
    };
    let content = "C1,T5\n T7\nother\nT\n";
    assert_eq!(read(content, layouts), ["C1|T5|NULL|NULL", "T|NULL|7|NULL", "!3", "!4"]);
    assert_eq!(read(content, |it| layouts(it).packed(true))[1], r#"{"kind":"T","n":"7","x":null}"#);
}

#[test]
fn comments_are_no_records_and_blank_lines_are() {
    let content = "#c\nheading\r#c\r\n1\n\n #3\n4\n5";
    let counted =
        |reader: LinesReader| reader.comments(["#"]).skip_lines(1).skip_records(1).end_after(4);
    assert_eq!(read(content, counted), ["", " #3", "4"]);
    assert_eq!(read(b"\xEF\xBB\xBFa\n\xFF\nb", |it| it), ["a", "!2", "b"]);
    assert_eq!(read(b"\xFE\xFF\0a\0\n\0b", |it| it), ["a", "b"]);
}

#[test]
fn records_go_on_over_several_lines() {
    let ending = |content: &str, end: RecordEnd| {
        read(content, |it| it.comments(["#"]).record_end(end.clone()))
    };
    assert_eq!(ending("\"a\r\n#b\"\nc \\ \nd\n\"e\nf", unquoted(None)), ["\"a\n#b\"", "c d", "!5"]);
    assert_eq!(ending("a\n\nb; \nc\\\n;", unquoted(Some(";"))), ["ab", "c"]);
    assert_eq!(ending("{a:{}\n} \n{}", RecordEnd::Braces), ["{a:{}} ", "{}"]);
}

#[test]
fn it_resumes_behind_any_record_of_several_files() {
    let (one, other) = (Folder::new(), Folder::new());
    let paths = [
        one.put("b.txt", "h\n#c\n2,\"x\r\ny\"\r\n3,z"),
        other.put("a.txt", "h\n1,w\r#end"),
        one.path("c.txt"),
    ];
    let open = |path: &std::path::Path| {
        let reader = LinesReader::open(path).comments(["#"]).skip_lines(1).missing_is_empty(true);
        reader.record_end(unquoted(None)).layout("*", commas(&["n", "text"]))
    };
    let rows = [row(&["1", "w"]), row(&["2", "x\ny"]), row(&["3", "z"])];
    conformance::reader(|| Files::matching(&paths[0], open).also(paths[1..].to_vec(), true), &rows);
    conformance::reader(|| Files::matching(one.path("*.none"), open).no_match_is_empty(true), &[]);
}

#[test]
fn a_changed_file_and_an_endless_record_are_refused() {
    let (folder, scope) = (Folder::new(), &mut Scope::default());
    let cx = &mut ChunkContext::detached(scope);
    let mut first = LinesReader::open(folder.put("in", "a"));
    Reader::open(&mut first, None, cx).and_then(|()| first.read(cx)).unwrap();
    let mut resumed = |content: &str| {
        let mut reader = LinesReader::open(folder.put("in", content))
            .max_record_bytes(8)
            .record_end(unquoted(None));
        Reader::open(&mut reader, Some(first.position()), cx).and_then(|()| reader.read(cx))
    };
    assert_eq!(resumed("a\r\nb").unwrap(), Some(row(&["b"])));
    refused(resumed("x\nb"), class::CHANGED_INPUT, &["has changed"]);
    refused(resumed("ab\nc"), class::CHANGED_INPUT, &["line 1 has grown"]);
    refused(resumed("a\n\"\n1\n2\n3\n4\n5\n6"), class::CONFIG, &["in:2", "limit of 8 bytes"]);
}

#[test]
fn masks_hide_fields_or_else_the_whole_record() {
    let conceal = |tokenizer: Tokenizer, raw: &str| {
        let masker =
            LinesReader::open("").layout("*", tokenizer).masker(&["pin".to_owned()]).unwrap();
        String::from_utf8(masker.conceal(raw.as_bytes()).0).unwrap()
    };
    let names = ["id", "pin", "note"];
    assert_eq!(conceal(commas(&names), "1,\"4,7\",x"), "1,***,x");
    assert_eq!(conceal(commas(&names), "1,2,4711,x"), "***");
    assert_eq!(conceal(commas(&names).strict(false), "1,2,4711,x"), "***");
    let ranges =
        Tokenizer::ranges(vec![(1, Some(1)), (2, Some(5)), (6, None)]).unwrap().names(names);
    assert_eq!(conceal(ranges, "é4711x"), "é****x");
}

#[test]
fn rejects_are_exported_and_replayed() {
    let folder = Folder::new();
    let (input, output) = (folder.put("in", "heading\n1,a\n2\n3,c\n"), folder.path("out.txt"));
    let step = Step::chunk(STEP, 2)
        .reader(move |_| {
            Ok(LinesReader::open(&input).skip_lines(1).layout("*", commas(&["n", "text"])))
        })
        .writer_with(move |_| Ok(LinesWriter::create(&output).append(true)))
        .skip(Skip::up_to(1).on("data.parse"));
    let (launcher, job) = (launcher(), job(step));
    let instance = completed(launcher.run(&job, JobParameters::new()).unwrap()).instance;
    let (reject, mut text) = (&rejects(&launcher, &instance)[0], Vec::new());
    RejectExport::new(&mut text).add(reject).unwrap();
    assert_eq!((reject.line, &text[..]), (Some(3), &b"2\n"[..]));
    let replay = Replay::new(&instance, STEP, folder.put("mended", "2,b\n"));
    completed(launcher.replay(&job, replay, JobParameters::new()).unwrap().unwrap());
    assert_eq!(folder.text("out.txt").unwrap(), "1,a\n3,c\n");
    assert_eq!(folder.text("out.replay-1.txt").unwrap(), "2,b\n");
}
