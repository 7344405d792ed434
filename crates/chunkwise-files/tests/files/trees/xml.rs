//! XML.

use chunkwise_core::{Type, class};
use chunkwise_files::{Encoding, TreeField, XmlReader, XmlWriter};
use chunkwise_testkit::conformance;

use super::{outcomes, position_behind, rows, table, utf16, write};
use crate::fuzz::fuzz;
use crate::support::{Folder, piped, refused, row, texts};

const ORDERS: &str = r#"<!DOCTYPE shop SYSTEM "shop.dtd">
<shop xmlns="urn:shop" xmlns:m="urn:money" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <made>today</made><!-- <order/> -->
  <orders>
    <order id="1"><note xsi:nil="true"/><to/><m:total ccy="a&#9;&amp;">1.50</m:total></order>
    <order id='2' xsi:type="x">
      <note>é &lt;<![CDATA[</order>
&]]>&#x21;</note>
      <to><city>Köln</city></to>
    </order>
    <order id="3"><note/><total xmlns="urn:money"></total></order>
  </orders>
</shop>
"#;
const TABLE: [&str; 4] = [
    "id text|note text|total_ccy text|total decimal|to_city text",
    "1|~|a\t&|1.50|~",
    "2|é <</order>\n&!|~|~|Köln",
    "3||~|~|~",
];

fn orders(folder: &Folder, bytes: impl AsRef<[u8]>) -> XmlReader {
    XmlReader::open(folder.put("in", bytes)).records("order").types([("total", Type::Decimal)])
}

#[test]
fn records_are_read_in_the_encoding_that_the_file_has() {
    let folder = Folder::new();
    let declared = |name| format!("<?xml version='1.0' encoding='{name}'?>\n{ORDERS}");
    let mut latin = Vec::new();
    "latin-1".parse::<Encoding>().unwrap().encode(&declared("ISO-8859-1"), &mut latin).unwrap();
    for bytes in [
        ORDERS.into(),
        format!("\u{FEFF}{}", ORDERS.replace('\n', "\r\n")).into(),
        utf16(&format!("\u{FEFF}{}", declared("UTF-16"))),
        declared("utf-16").into(),
        latin.clone(),
    ] {
        assert_eq!(table(orders(&folder, bytes)), TABLE);
    }
    let misread = orders(&folder, latin).encoding(Encoding::UTF_8);
    refused(rows(misread), class::CONFIG, &["in:8", "set `encoding`"]);
    refused(rows(orders(&folder, declared("x"))), class::CONFIG, &["not a known encoding"]);
    // The second byte of this character is a `]`.
    let japanese = b"<?xml encoding='Shift_JIS'?><a><b><![CDATA[\x83]]>x]]></b></a>";
    assert_eq!(table(XmlReader::open(folder.put("in", japanese))), ["text text", "ゾ]>x"]);
}

#[test]
fn paths_know_namespaces_and_places() {
    let folder = Folder::new();
    let text = |name: &str, path: &str| TreeField::new(name, Type::Text).at(path);
    let reader = XmlReader::open(folder.put("in", ORDERS))
        .namespaces([("s", "urn:shop"), ("cash", "urn:money")])
        .records("/s:shop/*/s:order")
        .fields([text("id", "@id"), text("total", "cash:total"), text("other", "s:total")]);
    assert_eq!(table(reader)[1..], ["1|1.50|~", "2|~|~", "3||~"]);

    let path = folder.put("in", "<a>\n<r><i><v>1</v></i><i><v>2</v><v>3</v></i></r></a>");
    let fields = |path_in| XmlReader::open(&path).fields([text("v", path_in)]);
    assert_eq!(table(fields("i/v[2]"))[1..], ["3"]);
    assert_eq!(table(fields("i[1]/v"))[1..], ["1"]);
    refused(rows(fields("i/v")), class::PARSE, &["in:2", "twice", "`item[2]`"]);
    refused(rows(fields("i[1]")), class::CONVERSION, &["`i` holds elements"]);
    refused(rows(fields("p:i")), class::CONFIG, &["has no namespace"]);
    refused(rows(fields("@a/b")), class::CONFIG, &["behind an attribute"]);
}

#[test]
fn a_bad_record_costs_only_itself_and_no_entity_is_expanded() {
    let folder = Folder::new();
    let secret = folder.put("secret", "hidden");
    let doctype = format!(
        r#"<!DOCTYPE a [<!ENTITY x SYSTEM "file://{}"><!ENTITY y "&y;&y;">]>"#,
        secret.display()
    );
    for (record, phrase) in [
        ("<r><n>&x;</n></r>", "the entity `x` is not expanded"),
        ("<r k='&y;'/>", "not expanded"),
        ("<r><late/></r>", "`late` is in no column"),
        ("<r late=''/>", "`@late` is in no column"),
        ("<r>text</r>", "is in no column"),
        ("<r k='1' k='2'/>", "duplicated"),
    ] {
        let file =
            format!("{doctype}<a>{}\n{record}<r/></a>", "<r k='1'><n>1</n></r>".repeat(1000));
        let mut read = outcomes(&mut XmlReader::open(folder.put("in", file)), None);
        assert!(read.len() == 1002 && read.pop().unwrap().is_ok());
        refused(read.pop().unwrap(), class::PARSE, &["in:2", phrase]);
    }
}

#[test]
fn a_file_of_another_shape_gets_its_cause() {
    let folder = Folder::new();
    for (text, phrase) in [
        ("", "is empty"),
        ("a,b\n1,2", "an XML file"),
        ("<a><r>1</r>", "cut off"),
        ("<a><r>1</r><r", "cut off"),
        ("<a><r>1</r><r>\n<b></r></a>", "in:2: in the record from line 1: not well-formed"),
        ("<a><r>1 & 2</r></a>", "`&amp;`"),
        ("<a><r>1</r>&more;</a>", "not expanded"),
        ("<a><r>1</r></a><a/>", "second root"),
        ("<a><head>1</head><r/></a>", "`records`"),
    ] {
        refused(rows(XmlReader::open(folder.put("in", text))), class::CONFIG, &[phrase]);
    }
    refused(
        rows(orders(&folder, ORDERS).records("ordr")),
        class::CONFIG,
        &["no element is at `ordr`"],
    );
    assert_eq!(table(orders(&folder, "<a><b/></a>").allow_no_records(true)), ["total decimal"]);
    assert_eq!(table(orders(&folder, "<a/>")), ["total decimal"]);
    for (start, piece, phrase) in [
        ("<a><r>", "x", "max-record-bytes"),
        ("<a><!--", "x", "max-record-bytes"),
        ("", "<a>", "max-nesting"),
    ] {
        let piece = piece.repeat(4096);
        let pieces = [start].into_iter().chain(std::iter::repeat(&*piece)).map(str::as_bytes);
        refused(piped(pieces, |path| rows(XmlReader::open(path))), class::CONFIG, &[phrase]);
    }
}

#[test]
fn the_reader_conforms_and_refuses_changed_records() {
    let folder = Folder::new();
    conformance::reader(|| orders(&folder, ORDERS), &rows(orders(&folder, ORDERS)).unwrap());
    let position = position_behind(orders(&folder, ORDERS), 1);
    let resumed =
        |old, new| outcomes(&mut orders(&folder, ORDERS.replace(old, new)), Some(position.clone()));
    refused(resumed("1.50", "1.51").remove(0), class::CHANGED_INPUT, &["have changed"]);
    assert_eq!(resumed("Köln", "Bonn")[0].as_ref().unwrap().0[4], "Bonn".into());
}

#[test]
fn the_writer_conforms_and_refuses_what_xml_cannot_hold() {
    let (folder, schema) = (Folder::new(), texts(&["sum", "ccy", "city"]));
    let items = [["1", "\"\n", "<&\r"], ["NULL", "x", "NULL"], ["", "NULL", ""], ["NULL"; 3]]
        .map(|it| row(&it));
    let build = |trial: &str| {
        let writer =
            XmlWriter::create(folder.path(trial)).records("a/b/r").namespaces([("p", "urn:p")]);
        writer.paths([("ccy", "sum/@ccy"), ("city", "p:to/city")])
    };
    assert_eq!(
        conformance::rewindable(build, Some(&schema), &items, |trial| folder.text(trial)),
        r#"<?xml version="1.0" encoding="UTF-8"?>
<a xmlns:p="urn:p">
<b>
<r><sum ccy="&quot;&#10;">1</sum><p:to><city>&lt;&amp;&#13;</city></p:to></r>
<r><sum ccy="x"></sum></r>
<r><sum></sum><p:to><city></city></p:to></r>
<r></r>
</b>
</a>
"#
    );
    let written = write(build("control"), &schema, &[row(&["1", "2", "\u{1}"])]);
    refused(written, class::CONVERSION, &["column `city`", "U+0001"]);
    for name in ["two words", "1st", "a/b", "a><b"] {
        let written = write(XmlWriter::create(folder.path("name")), &texts(&[name]), &[]);
        refused(written, class::CONFIG, &[name, "cannot be a name in XML"]);
    }
    refused(write(build("root").records("r"), &schema, &[]), class::CONFIG, &["the root"]);
    refused(write(build("path").paths([("x", "y")]), &schema, &[]), class::CONFIG, &["no column"]);
}

#[test]
fn fuzz_xml() {
    let folder = Folder::new();
    let korean = b"<?xml version='1.0' encoding='euc-kr'?><a><order>\xB0\xA1<b c='d'/></order></a>";
    fuzz(&[ORDERS.as_bytes(), &utf16(ORDERS), korean], |bytes| {
        outcomes(&mut orders(&folder, bytes), None);
        outcomes(&mut orders(&folder, bytes).namespaces([("", "urn:shop")]), None);
        let field = TreeField::new("a", Type::Text).at("order[2]/@id");
        outcomes(&mut XmlReader::open(folder.path("in")).records("orders").fields([field]), None);
    });
}
