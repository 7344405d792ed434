//! The suites for readers whose records can be skipped, exported, masked and replayed.

use std::fmt::Debug;
use std::fs::File;
use std::path::Path;

use chunkwise_core::{
    ChunkContext, Error, MASK, Phase, Reader, Reject, RejectExport, SavedState, Scope,
};

/// Checks that a reader goes on behind bad records, and reads an export of any record as that record.
///
/// Each call of `build` gives a new reader of the same input. Its records, good or with a `data`
/// error, start on `lines`. A reader that is resumed behind any record must give the rest with the
/// same lines, texts and headings. Exports are written to the file `export`.
///
/// # Panics
///
/// If the reader fails with another class than `data`, or breaks one of these rules.
pub fn rejects<R>(mut build: impl FnMut() -> R, lines: &[u64], export: &Path)
where
    R: Reader<Item: PartialEq + Debug>,
{
    let records = read(&mut build(), None);
    let found: Vec<_> = records.iter().filter_map(|record| record.reject.line).collect();
    assert_eq!(found, lines, "the records start on other lines");

    for (index, record) in records.iter().enumerate() {
        let rest = read(&mut build(), Some(&record.behind));
        assert_eq!(
            rest.iter().map(Record::with_origin).collect::<Vec<_>>(),
            records[index + 1..].iter().map(Record::with_origin).collect::<Vec<_>>(),
            "resumed behind record {index}, the rest differs"
        );
    }

    for chosen in records.chunks(1).chain(records.chunks(records.len().max(1))) {
        let again = read_export(build(), chosen.iter().map(|record| &record.reject), export);
        assert_eq!(
            again.iter().map(Record::content).collect::<Vec<_>>(),
            chosen.iter().map(Record::content).collect::<Vec<_>>(),
            "an export reads as other records"
        );
    }
}

/// Checks that a reader's masker hides `secrets`, which its input holds in the masked `columns`.
///
/// The input should have bad records too. An export of the masked records, which is written to the
/// file `export`, must read as the same texts, so that a replay can pair them with their rejects,
/// and each that has lost a value must be known as still masked. An unknown column must be refused.
///
/// # Panics
///
/// If the reader fails with another class than `data`, or breaks one of these rules.
pub fn masker<R: Reader>(
    mut build: impl FnMut() -> R,
    columns: &[&str],
    secrets: &[&str],
    export: &Path,
) {
    let mut reader = build();
    let mut rejects: Vec<_> = read(&mut reader, None).into_iter().map(|r| r.reject).collect();
    assert!(reader.masker(&["no such column".into()]).is_err(), "an unknown column is accepted");
    let columns: Vec<_> = columns.iter().map(ToString::to_string).collect();
    let masker = reader.masker(&columns).unwrap_or_else(|error| panic!("no masker: {error}"));

    for raw in rejects.iter_mut().filter_map(|reject| reject.raw.as_mut()) {
        let (concealed, values) = masker.conceal(raw);
        let (before, after) = (String::from_utf8_lossy(raw), String::from_utf8_lossy(&concealed));
        for secret in secrets.iter().filter(|secret| before.contains(**secret)) {
            assert!(!after.contains(secret), "{before:?} is masked as {after:?}");
            let is_reported = values.iter().any(|value| value.contains(secret));
            assert!(is_reported, "{secret:?} is not among the hidden values of {before:?}");
        }
        let (again, masks) = masker.conceal(&concealed);
        assert_eq!(again, concealed, "masking {after:?} again changes it");
        let is_known = values.is_empty() || masks.iter().any(|value| value == MASK);
        assert!(is_known, "{after:?} is not known as still masked");
        *raw = concealed;
    }

    if !rejects.is_empty() {
        let again = read_export(build(), &rejects, export);
        assert_eq!(
            again.iter().map(|record| &record.reject.raw).collect::<Vec<_>>(),
            rejects.iter().map(|reject| &reject.raw).collect::<Vec<_>>(),
            "an export of masked records reads as other texts"
        );
    }
}

struct Record<T> {
    /// The item, or the class of its error.
    outcome: Result<T, String>,
    /// What a step that skipped it would store.
    reject: Reject,
    behind: (SavedState, Scope),
}

impl<T> Record<T> {
    fn with_origin(&self) -> (&Result<T, String>, &Reject) {
        (&self.outcome, &self.reject)
    }

    fn content(&self) -> (&Result<T, String>, Option<&[u8]>) {
        (&self.outcome, self.reject.text())
    }
}

fn read<R: Reader>(reader: &mut R, from: Option<&(SavedState, Scope)>) -> Vec<Record<R::Item>> {
    let mut scope = from.map(|(_, scope)| scope.clone()).unwrap_or_default();
    let position = from.map(|(position, _)| position.restore()).transpose();
    position
        .and_then(|position| reader.open(position, &mut ChunkContext::detached(&mut scope)))
        .unwrap_or_else(|error| panic!("the reader does not open: {error}"));
    let mut records = Vec::new();
    while let Some(outcome) = reader.read(&mut ChunkContext::detached(&mut scope)).transpose() {
        let outcome = outcome.map_err(|error| {
            assert!(error.is("data"), "reading fails: {error}");
            error.class().to_owned()
        });
        let origin = reader.origin().expect("a record has no origin");
        let mut reject = Reject::new(0, Phase::Read, &Error::new("data", "skipped"));
        (reject.source, reject.line) = (Some(origin.source.to_string()), Some(origin.line));
        (reject.heading, reject.raw) = (origin.heading.to_vec(), Some(origin.raw.to_vec()));
        reject.encoding = origin.encoding.map(|(name, end)| (name.to_owned(), end.to_vec()));
        let position = SavedState::of(&reader.position()).expect("the position cannot be saved");
        records.push(Record { outcome, reject, behind: (position, scope.clone()) });
    }
    records
}

fn read_export<'a, R: Reader>(
    mut reader: R,
    rejects: impl IntoIterator<Item = &'a Reject>,
    path: &Path,
) -> Vec<Record<R::Item>> {
    let mut export = RejectExport::new(File::create(path).expect("the export cannot be created"));
    (rejects.into_iter().try_for_each(|reject| export.add(reject)))
        .and_then(|()| Ok(export.finish()?))
        .unwrap_or_else(|error| panic!("the export fails: {error}"));
    reader.redirect(path).unwrap_or_else(|error| panic!("the reader cannot replay: {error}"));
    read(&mut reader, None)
}
