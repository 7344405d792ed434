//! Masked columns, in good records and in broken ones.

use chunkwise_core::{Masker, Reader, class};
use chunkwise_files::CsvReader;
use chunkwise_testkit::conformance;
use fastrand::Rng;

use crate::support::{Folder, Reading, refused};

const COLUMNS: [&str; 5] = ["a", "b", "c", "d", "e"];

fn opened(delimiter: u8) -> CsvReader {
    Reading::start(Folder::new().csv("").names(COLUMNS).delimiter(delimiter)).unwrap().0
}

fn masker_of_c(delimiter: u8) -> Box<dyn Masker> {
    opened(delimiter).masker(&["c".into()]).unwrap()
}

#[track_caller]
fn check(raw: impl AsRef<[u8]>, concealed: &str, values: &[&str]) {
    let (text, hidden) = masker_of_c(b',').conceal(raw.as_ref());
    assert_eq!(String::from_utf8(text).unwrap(), concealed);
    assert_eq!(hidden, values);
}

#[test]
fn only_the_masked_cell_of_a_whole_record_changes() {
    check("1,\"x,y\",pin,5\" nail,\"\"", "1,\"x,y\",***,5\" nail,\"\"", &["pin"]);
    check("1,2,\"p,\"\"i\"\"\r\nn\",\"4,\n4\",5", "1,2,***,\"4,\n4\",5", &["p,\"i\"\r\nn"]);
    check(b"1,2,Jo\xE3o,4,5", "1,2,***,4,5", &["Jo\u{fffd}o"]);
    check("1,2,,4,5", "1,2,,4,5", &[]);
    check("", "", &[]);
}

#[test]
fn a_wrong_count_hides_each_cell_that_the_value_may_have_moved_to() {
    check("1,2,3,4,5,6", "1,2,***,***,5,6", &["3", "4"]);
    check("1,2,3,4", "1,***,***,4", &["2", "3"]);
    check("1;2;3;4;5", "***", &["1;2;3;4;5"]);
}

#[test]
fn broken_quotes_hide_the_whole_record() {
    let endless = ",".repeat(2000);
    for raw in ["\"1\"x,2,3,4,5", "1,\"2,3,4,5", "3,3,3\",4", "1,\"2\n2\",3,4", &endless] {
        check(raw, "***", &[raw]);
    }
}

#[test]
fn a_cell_that_may_have_swallowed_other_records_is_hidden() {
    check("1,2,3,\"4,5\n1,2,pin,4\",5", "1,2,***,***,5", &["3", "4,5\n1,2,pin,4"]);
}

#[test]
fn a_mask_that_mending_has_moved_is_still_known() {
    check("1,2,pin,***,\"***\"", "1,2,***,***,\"***\"", &["pin", "***"]);
    check("1,2,\"***\",4,5", "1,2,***,4,5", &["***"]);
}

#[test]
fn a_mask_stays_one_cell_between_stars() {
    let (text, _) = masker_of_c(b'*').conceal(b"1*2*3*4*5");
    assert_eq!(text, b"1*2*\"***\"*4*5");
}

#[test]
fn an_unknown_column_is_refused() {
    let masker = opened(b',').masker(&["c".into(), "C".into()]);
    refused(masker, class::CONFIG, &["in.csv", "no column `C` to mask"]);
}

const SECRET: &str = "SECRET";

/// A cell as a careful writer would write it.
fn cell(rng: &mut Rng, word: &str, delimiter: char) -> String {
    match rng.u32(..8) {
        0 => String::new(),
        1 => format!("\"{word}\""),
        2 => format!("\"{word}{delimiter}\"\"{word}\""),
        3 => format!("\"{word}\r\n{word}\""),
        _ => word.to_owned(),
    }
}

/// A record with at most one fault, which a careless writer would make.
fn record(rng: &mut Rng, words: &[&str], delimiter: char) -> String {
    let mut cells: Vec<_> = words.iter().map(|word| cell(rng, word, delimiter)).collect();
    let at = rng.usize(..cells.len());
    let (word, mut separator) = (words[at], delimiter.to_string());
    match rng.u32(..9) {
        0 => drop(cells.drain(at..rng.usize(at..cells.len()))),
        1 => cells[at] = vec![word; rng.usize(2..5)].join(&separator),
        2 if (1..cells.len() - 1).contains(&at) => cells[at] = format!("{word}\n{word}"),
        3 => cells[at] = format!("\"{word}\"{word}{delimiter}{word}\""),
        4 => cells.extend(cells.clone()),
        5 => (cells, separator) = (words.iter().map(ToString::to_string).collect(), ":".into()),
        6 => {
            let words: Vec<_> = words.iter().map(ToString::to_string).collect();
            let (mut first, mut second) = (words.clone(), words);
            first[at].insert(0, '"');
            second[rng.usize(..cells.len())].push('"');
            return format!("{}\n{}", first.join(&separator), second.join(&separator));
        }
        _ => {}
    }
    cells.join(&separator)
}

#[test]
fn no_masked_value_survives() {
    let folder = Folder::new();
    for seed in 0..500 {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let columns = &COLUMNS[..rng.usize(1..=COLUMNS.len())];
        let masked = [*rng.choice(columns).unwrap(), *rng.choice(columns).unwrap()];
        let words: Vec<_> = columns
            .iter()
            .map(|name| if masked.contains(name) { SECRET } else { "open" })
            .collect();
        let delimiter = rng.choice([',', ';', '\t', '*']).unwrap();
        let mut lines = vec![columns.join(&delimiter.to_string())];
        lines.extend((0..20).map(|_| record(rng, &words, delimiter)));
        lines.push(format!("\"{}", words.join(&delimiter.to_string())));
        let path = folder.put("in.csv", lines.join("\n"));
        let reader = || CsvReader::open(&path).delimiter(delimiter as u8).keep_blank_lines(true);
        conformance::masker(reader, &masked, &[SECRET], &folder.path("export.csv"));
    }
}
