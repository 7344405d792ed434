//! A reject as the body of a message, for a broker that decides a step.

use chunkwise_core::{Error, Reject, Result};
use serde::{Deserialize, Serialize};

/// A reject is this on one line, and then its texts as they are, since they may be any bytes.
#[derive(Serialize, Deserialize)]
struct RejectEntry {
    number: u64,
    phase: String,
    class: String,
    message: String,
    source: Option<String>,
    line: Option<u64>,
    encoding: Option<(String, Vec<u8>)>,
    masked: bool,
    round: u64,
    resolved: bool,
    keys: Vec<String>,
    /// Of its heading, its raw text and its mended text.
    lengths: [Option<usize>; 3],
}

pub(crate) fn encode(reject: &Reject) -> Result<Vec<u8>> {
    let texts = [Some(&reject.heading), reject.raw.as_ref(), reject.mended.as_ref()];
    let entry = RejectEntry {
        number: reject.number,
        phase: reject.phase.to_string(),
        class: reject.class.clone(),
        message: reject.message.clone(),
        source: reject.source.clone(),
        line: reject.line,
        encoding: reject.encoding.clone(),
        masked: reject.masked,
        round: reject.round,
        resolved: reject.resolved,
        keys: reject.keys.iter().map(ToString::to_string).collect(),
        lengths: texts.map(|text| text.map(Vec::len)),
    };
    let mut value =
        serde_json::to_vec(&entry).map_err(|error| Error::internal(error.to_string()))?;
    value.push(b'\n');
    texts.into_iter().flatten().for_each(|text| value.extend_from_slice(text));
    Ok(value)
}

pub(crate) fn decode(value: &[u8]) -> Result<Reject> {
    let mut parts = value.splitn(2, |byte| *byte == b'\n');
    let (line, mut texts) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let entry: RejectEntry = serde_json::from_slice(line).map_err(damaged)?;
    let [heading, raw, mended] = entry.lengths.map(|length| {
        let text = length.map(|length| texts.split_off(..length).map(<[u8]>::to_vec));
        text.map(|text| text.ok_or_else(|| damaged("a text is cut short"))).transpose()
    });
    let error = Error::new(entry.class, entry.message);
    let mut reject = Reject::new(entry.number, entry.phase.parse()?, &error);
    (reject.source, reject.line, reject.encoding) = (entry.source, entry.line, entry.encoding);
    (reject.heading, reject.raw, reject.mended) = (heading?.unwrap_or_default(), raw?, mended?);
    (reject.masked, reject.round, reject.resolved) = (entry.masked, entry.round, entry.resolved);
    reject.keys = entry.keys.iter().map(|key| key.parse()).collect::<Result<_>>()?;
    Ok(reject)
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::config(format!("a stored reject is damaged: {why}"))
}

#[test]
fn the_stored_form_stays() {
    let stored = concat!(
        r#"{"number":3,"phase":"read","class":"data.parse","message":"no JSON","source":"orders","#,
        r#""line":7,"encoding":null,"masked":false,"round":1,"resolved":true,"keys":[],"#,
        r#""lengths":[2,3,null]}"#,
        "\nn\n{\n1"
    );
    let reject = decode(stored.as_bytes()).unwrap();
    assert_eq!((&*reject.heading, reject.raw.as_deref()), (&b"n\n"[..], Some(&b"{\n1"[..])));
    assert_eq!(encode(&reject).unwrap(), stored.as_bytes());
}
