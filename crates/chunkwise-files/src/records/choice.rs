//! Which types a record may have, by its bytes.

use std::cmp::Reverse;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Value};

use super::record_type::Subject;
use super::source::{Codec, Layout, Test};

#[derive(Default)]
pub(super) struct Choices(Vec<Choice>);

struct Choice {
    kind: usize,
    /// How many characters its conditions ask for.
    weight: usize,
    /// Each condition, with its alternatives.
    tests: Vec<Vec<Test>>,
}

impl Choices {
    pub fn add(
        &mut self,
        kind: usize,
        conditions: &[(Subject, Vec<String>)],
        codec: &dyn Codec,
        layout: &Arc<dyn Layout>,
    ) -> Result<()> {
        let test = |subject: &Subject, text: &str| match subject {
            Subject::Start => codec.test(None, text),
            Subject::Position(0) => Err(Error::config("positions are counted from 1")),
            Subject::Position(position) => codec.test(Some(*position), text),
            Subject::Field(name) => field_test(Arc::clone(layout), name, text),
        };
        let tests = conditions
            .iter()
            .map(|(subject, texts)| texts.iter().map(|text| test(subject, text)).collect());
        let shortest =
            |texts: &[String]| texts.iter().map(|text| text.chars().count().max(1)).min();
        let weight = conditions.iter().filter_map(|(_, texts)| shortest(texts)).sum();
        self.0.push(Choice { kind, weight, tests: tests.collect::<Result<_>>()? });
        self.0.sort_by_key(|choice| Reverse(choice.weight));
        Ok(())
    }

    /// The types that fit `raw` best, in the order declared.
    pub fn of<'a>(&'a self, raw: &'a [u8]) -> impl Iterator<Item = usize> + Clone + 'a {
        let fits =
            move |choice: &&Choice| choice.tests.iter().all(|any| any.iter().any(|test| test(raw)));
        let mut rest = self.0.iter();
        let best = rest.find(fits);
        let ties =
            rest.take_while(move |choice| best.is_some_and(|best| best.weight == choice.weight));
        best.into_iter().chain(ties.filter(fits)).map(|choice| choice.kind)
    }
}

fn field_test(layout: Arc<dyn Layout>, name: &str, text: &str) -> Result<Test> {
    let index = field(&*layout, name)?;
    let wanted = Value::parse(text, layout.schema().columns()[index].ty)
        .map_err(|error| Error::config(error.message()).about(format_args!("`match.{name}`")))?;
    let slots: Vec<_> =
        (0..layout.schema().columns().len()).map(|each| (each == index).then_some(0)).collect();
    Ok(Box::new(move |raw| {
        let mut found = [Value::Null];
        // What else is wrong with the record shows when it is read.
        let _ = layout.read(raw, &slots, &mut found);
        !found[0].is_null() && found[0].order(&wanted).is_eq()
    }))
}

pub(super) fn field(layout: &dyn Layout, name: &str) -> Result<usize> {
    layout.schema().index_of(name).ok_or_else(|| Error::config(format!("it has no field `{name}`")))
}
