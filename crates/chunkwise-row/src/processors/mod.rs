//! The row processors of job files that have no effects.

mod stage;
mod verb;

use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Scope, Transform, Value};

use self::stage::Stage;
pub use self::verb::Verb;
use crate::Row;

/// [`Verb`]s that run on each row, in order.
///
/// ```
/// use chunkwise_core::{Column, Schema, Scope, Transform, Type};
/// use chunkwise_row::{Expr, Row, RowProcessors, Verb};
///
/// let set = Verb::Set(vec![("email".into(), Expr::parse("lower(email)")?)]);
/// let mut processors = RowProcessors::new(vec![(set, "job.toml:12".into())]);
/// processors.open(Some(Schema::new([Column::new("email", Type::Text)])?), &Scope::default())?;
/// let row = processors.apply(Row(vec!["Ada@Example.com".into()]))?;
/// assert_eq!(row, Some(Row(vec!["ada@example.com".into()])));
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RowProcessors {
    verbs: Vec<(Verb, String)>,
    opened: Option<Opened>,
    /// Holds a `set`'s values until all are computed. Kept to save an allocation for each row.
    scratch: Vec<Value>,
}

#[derive(Clone, Debug)]
struct Opened {
    input_width: usize,
    stages: Arc<[Stage]>,
}

impl RowProcessors {
    /// Each verb comes with its place in the job file, for the errors of `open`.
    pub fn new(verbs: Vec<(Verb, String)>) -> Self {
        Self { verbs, opened: None, scratch: Vec::new() }
    }
}

impl Transform<Row> for RowProcessors {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, scope: &Scope) -> Result<Option<Schema>> {
        self.opened = None;
        let mut schema = input
            .ok_or_else(|| Error::config("row processors need a reader that names its columns"))?;
        let input_width = schema.columns().len();
        let mut stages = Vec::new();
        for (verb, place) in &self.verbs {
            let (stage, output) = verb.plan(&schema, scope).map_err(|problems| {
                let first = problems.into_iter().next();
                first.unwrap_or_else(|| Error::internal("a column has no type")).at(place)
            })?;
            stages.extend(stage);
            schema = output;
        }
        self.opened = Some(Opened { input_width, stages: stages.into() });
        Ok(Some(schema))
    }

    fn apply(&mut self, mut row: Row) -> Result<Option<Row>> {
        let Some(Opened { input_width, stages }) = &self.opened else {
            return Err(Error::internal("row processors were used before they were opened"));
        };
        if row.0.len() != *input_width {
            let found = row.0.len();
            return Err(Error::internal(format!(
                "a row has {found} values for {input_width} columns"
            )));
        }
        for stage in stages.iter() {
            if !stage.run(&mut row.0, &mut self.scratch)? {
                return Ok(None);
            }
        }
        Ok(Some(row))
    }

    /// The reader has counted the values that lie within the row, and an expression can make long ones.
    fn added_bytes(&self, Row(values): &Row) -> usize {
        let outside = values.iter().map(|value| match value {
            Value::Text(text) if text.is_heap_allocated() => text.len(),
            Value::Json(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        });
        outside.sum()
    }
}
