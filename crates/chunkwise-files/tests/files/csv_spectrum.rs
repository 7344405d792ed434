//! Max Ogden's csv-spectrum, read from `csv-spectrum/` in the folder `CHUNKWISE_PUBLIC_DATA`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use chunkwise_files::CsvReader;
use chunkwise_row::Row;

use crate::support::read_all;

#[test]
fn each_file_reads_as_its_json_says() {
    let Some(data) = std::env::var_os("CHUNKWISE_PUBLIC_DATA") else {
        // Not `eprintln!`, which the test harness hides when a test passes.
        let notice = b"skipped csv-spectrum: CHUNKWISE_PUBLIC_DATA is not set\n";
        return std::io::stderr().write_all(notice).unwrap();
    };
    let spectrum = Path::new(&data).join("csv-spectrum");
    let files: Vec<_> = fs::read_dir(spectrum.join("csvs")).unwrap().collect();
    assert!(!files.is_empty());
    for csv in files.into_iter().map(|entry| entry.unwrap().path()) {
        let json = spectrum.join("json").join(csv.file_name().unwrap()).with_extension("json");
        let expected: Vec<BTreeMap<String, String>> =
            serde_json::from_slice(&fs::read(json).unwrap()).unwrap();
        let schema = CsvReader::open(&csv).columns().unwrap();
        let object = |Row(values)| -> BTreeMap<_, _> {
            let names = schema.columns().iter().map(|column| column.name.clone());
            names.zip(values.iter().map(|value| value.get::<String>().unwrap())).collect()
        };
        let rows: Vec<_> =
            read_all(CsvReader::open(&csv)).unwrap().into_iter().map(object).collect();
        assert_eq!(rows, expected, "{}", csv.display());
    }
}
