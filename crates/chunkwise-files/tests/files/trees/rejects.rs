//! Rejects are masked, exported, mended and replayed.

use std::path::Path;

use chunkwise_core::{JobParameters, Reader, RejectExport, Replay, Skip, Step, Type, class};
use chunkwise_files::{JsonReader, JsonWriter};
use chunkwise_row::Row;

use crate::engine::{STEP, completed, job, launcher, outcome, rejects};
use crate::support::{Folder, refused};

/// Loads `input` with `pin` masked, checks the export, and replays it as `mend` leaves it.
pub fn replayed<R: Reader<Item = Row>>(
    input: impl AsRef<[u8]>,
    open: fn(&Path) -> R,
    exported: &str,
    mend: &[(&str, &str)],
) -> String {
    let folder = Folder::new();
    let (path, out) = (folder.put("in", input), folder.path("out"));
    let step = Step::chunk(STEP, 2)
        .reader(move |_| Ok(open(&path)))
        .writer_with(move |_| Ok(JsonWriter::lines(&out)));
    let (launcher, job) = (launcher(), job(step.skip(Skip::up_to(9).on("data")).mask(["pin"])));
    let instance = completed(launcher.run(&job, JobParameters::new()).unwrap()).instance;
    std::fs::remove_file(folder.path("in")).unwrap();
    let mut text = Vec::new();
    let mut export = RejectExport::new(&mut text);
    for reject in rejects(&launcher, &instance) {
        assert!(!reject.message.contains("4711"), "{}", reject.message);
        export.add(&reject).unwrap();
    }
    assert_eq!(String::from_utf8(text).unwrap(), exported);

    let replay = |text: &str| {
        let replay = Replay::new(&instance, STEP, folder.put("mended", text));
        launcher.replay(&job, replay, JobParameters::new()).unwrap().unwrap()
    };
    refused(outcome(&replay(exported)), class::CONFIG, &["still masked"]);
    completed(replay(
        &mend.iter().fold(exported.to_owned(), |text, (old, new)| text.replacen(old, new, 1)),
    ));
    folder.text("out.replay-1").unwrap()
}

#[test]
fn json_is_replayed_with_the_columns_of_its_input() {
    let records = [r#"{"id":1,"pin":"0","n":1}"#, r#"{"pin": "4711", "id":"x"}"#, r#""4711""#];
    let exported = r#"{"$columns":[["id","number"],["pin","string"],["n","number"]]}
{"pin": "***", "id":"x"}
"***"
"#;
    let mend = [("\"***\", \"id\":\"x\"", "7,\"id\":2"), ("\"***\"", "{\"id\":3}")];
    let expected = "{\"id\":2,\"pin\":\"7\",\"n\":null}\n{\"id\":3,\"pin\":null,\"n\":null}\n";
    let lines = |path: &Path| JsonReader::lines(path).types([("id", Type::Integer)]);
    assert_eq!(replayed(records.join("\n"), lines, exported, &mend), expected);
    let array = |path: &Path| JsonReader::array(path).records("d");
    let input = super::utf16(&format!("{{\"d\":[{}]}}", records.join(",")));
    assert_eq!(replayed(input, array, exported, &mend), expected);
}

#[cfg(feature = "xml")]
#[test]
fn xml_is_replayed_with_the_namespaces_of_its_input() {
    let input = "<a xmlns='u'><r id='1'><pin>0</pin></r><r id='x'><pin>4711</pin></r><r><pin>4711&e;</pin></r></a>";
    let exported = r#"<?columns [["@id","text"],["pin","text"]]?>
<r xmlns="u" id='x'><pin>***</pin></r>
<masked>***</masked>
"#;
    let open = |path: &Path| {
        chunkwise_files::XmlReader::open(path)
            .namespaces([("", "u")])
            .types([("id", Type::Integer)])
    };
    let mend = [("'x'><pin>***", "'2'><pin>7"), ("<masked>***</masked>", "<r id='3'/>")];
    let expected = "{\"id\":2,\"pin\":\"7\"}\n{\"id\":3,\"pin\":null}\n";
    assert_eq!(replayed(input, open, exported, &mend), expected);
}

#[test]
fn a_masked_key_is_hidden_however_it_is_spelt() {
    fn concealed(mut reader: impl Reader<Item = Row>, raw: &str) -> String {
        super::outcomes(&mut reader, None);
        let masker = reader.masker(&["card".into(), "pin".into()]).unwrap();
        String::from_utf8(masker.conceal(raw.as_bytes()).0).unwrap()
    }
    let folder = Folder::new();
    let fields = |pin| {
        let text = |name| chunkwise_files::TreeField::new(name, Type::Text);
        [text("id"), text("card"), text("pin").at(pin)]
    };
    let raw = r#"{"id":"y","Card":"4711"," card ":"4711","card":"4711","KEYS":{"Pin_Code":"4711"},"n":1}"#;
    let json = JsonReader::lines(folder.put("json", raw)).fields(fields("keys.pin code"));
    assert_eq!(concealed(json, raw), raw.replace("4711", "***"));
    #[cfg(feature = "xml")]
    {
        let raw = "<r><id>y</id><Card>4711</Card><KEYS Pin='4711'/><n>1</n></r>";
        let xml = chunkwise_files::XmlReader::open(folder.put("xml", format!("<a>{raw}</a>")));
        assert_eq!(concealed(xml.fields(fields("keys/@pin")), raw), raw.replace("4711", "***"));
    }
}
