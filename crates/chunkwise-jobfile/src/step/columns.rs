//! Follows the columns from a reader through the processors, before any row is read.

use std::collections::HashSet;

use chunkwise_core::{Column, Error, Schema, Type};
use chunkwise_row::Verb;

use super::ReaderPlan;
use super::processor::ProcessorPlan;
use crate::binder::{Binder, Stage};
use crate::connections::Connections;
use crate::document::Place;

/// What a job file says about a reader's columns.
pub(crate) enum Declared {
    /// It names them all.
    All(Schema),
    /// It gives the types of these, and any others are text.
    Typed(Vec<Column>),
    /// The input has a say about types too.
    Surveyed,
}

/// One processor. Its parts all see the same incoming row.
type Parts<'p> = Vec<(Verb, &'p Place)>;

/// Returns how many of the processors it has checked.
pub(super) fn check(
    reader: &dyn ReaderPlan,
    processors: &[ProcessorPlan],
    binder: &mut Binder<'_>,
    is_first_step: bool,
) -> usize {
    let processors: Vec<_> = processors.iter().map_while(|plan| plan.parts(binder)).collect();
    check_parts(reader, &processors, binder, is_first_step);
    if reader.declared(binder).is_some() { processors.len() } else { 0 }
}

/// The reader's columns, if they are certain or a database may be asked about them.
pub(super) fn known(
    reader: &dyn ReaderPlan,
    binder: &mut Binder<'_>,
    connections: &Connections,
    is_first_step: bool,
) -> Option<Schema> {
    match reader.declared(binder) {
        Some(Declared::All(schema)) => reader.inquire(binder, connections).or(Some(schema)),
        Some(Declared::Typed(_) | Declared::Surveyed)
            if is_first_step || binder.defined.is_some() =>
        {
            reader.header(binder)?.0.ok()
        }
        _ => reader.inquire(binder, connections),
    }
}

/// Checks that the input has the columns that are named at `place`.
pub(super) fn check_names(
    reader: &dyn ReaderPlan,
    (names, place): (Vec<String>, &Place),
    binder: &mut Binder<'_>,
    is_first_step: bool,
) {
    check_parts(reader, &[vec![(Verb::Select(names), place)]], binder, is_first_step);
}

fn check_parts(
    reader: &dyn ReaderPlan,
    processors: &[Parts<'_>],
    binder: &mut Binder<'_>,
    is_first_step: bool,
) {
    let Some(declared) = reader.declared(binder) else { return };
    let is_review = binder.stage == Stage::Review;
    let misfits = match (is_review || is_first_step).then(|| reader.header(binder)).flatten() {
        Some((Ok(header), _)) => follow(header, processors, binder),
        Some((Err(error), place)) if is_review => vec![(place, with_own_place(&error))],
        // A step that cannot read its header fails by itself, and that failure is recorded.
        _ => return report(assumed(declared, processors, binder), binder),
    };
    let certain = assumed(declared, processors, binder);
    if is_first_step {
        // What the header shows is more exact, where both find fault with one place.
        let taken: HashSet<_> = misfits.iter().map(|(place, _)| place.offset()).collect();
        report(certain.into_iter().filter(|(place, _)| !taken.contains(&place.offset())), binder);
        return report(misfits, binder);
    }
    report(certain, binder);
    for (place, error) in misfits {
        let message = error.message();
        binder.note(format!("unless an earlier step replaces the input, {place} fails: {message}"));
    }
}

fn report<'p>(faults: impl IntoIterator<Item = (&'p Place, Error)>, binder: &mut Binder<'_>) {
    faults.into_iter().for_each(|(place, error)| binder.report(place, error));
}

/// `error` with its place in the input as part of the message.
fn with_own_place(error: &Error) -> Error {
    error.place().into_iter().fold(error.clone(), Error::about)
}

/// The faults that there are whatever the header says.
fn assumed<'p>(
    declared: Declared,
    processors: &[Parts<'p>],
    binder: &Binder<'_>,
) -> Vec<(&'p Place, Error)> {
    let mut columns = match declared {
        Declared::All(schema) => return follow(schema, processors, binder),
        Declared::Typed(columns) => columns,
        Declared::Surveyed => return Vec::new(),
    };
    let mut seen: HashSet<_> = columns.iter().map(|column| column.name.clone()).collect();
    for parts in processors {
        let unseen =
            parts.iter().flat_map(|(verb, _)| verb.used()).filter(|c| seen.insert(c.clone()));
        columns.extend(unseen.map(|name| Column::new(name, Type::Text)));
        seen.extend(parts.iter().flat_map(|(verb, _)| verb.made()));
    }
    // `seen` has kept the names apart, so this is a schema.
    Schema::new(columns).map(|schema| follow(schema, processors, binder)).unwrap_or_default()
}

fn follow<'p>(
    mut schema: Schema,
    processors: &[Parts<'p>],
    binder: &Binder<'_>,
) -> Vec<(&'p Place, Error)> {
    let mut faults = Vec::new();
    // Columns that a faulty part should have made. Their uses are not faults of their own.
    let mut doubtful = HashSet::new();
    for parts in processors {
        if let Some(Ok(next)) = joined(parts, &doubtful).map(|verb| verb.check(&schema, binder)) {
            schema = next;
            continue;
        }
        for (verb, place) in parts.iter().filter(|(verb, _)| !uses_any(verb, &doubtful)) {
            let errors = verb.check(&schema, binder).err().into_iter().flatten();
            faults.extend(errors.map(|error| (*place, error)));
        }
        doubtful.extend(parts.iter().flat_map(|(verb, _)| verb.made()));
    }
    faults
}

/// The whole processor again, unless it uses a `doubtful` column.
fn joined(parts: &Parts<'_>, doubtful: &HashSet<String>) -> Option<Verb> {
    let verbs = parts.iter().map(|(verb, _)| verb.clone());
    let verb = verbs.reduce(|whole, part| match (whole, part) {
        (Verb::Set(mut columns), Verb::Set(more)) => {
            columns.extend(more);
            Verb::Set(columns)
        }
        (whole, _) => whole,
    });
    verb.filter(|verb| !uses_any(verb, doubtful))
}

fn uses_any(verb: &Verb, columns: &HashSet<String>) -> bool {
    verb.used().iter().any(|column| columns.contains(column))
}
