//! What a compiled verb does to a row.

use chunkwise_core::{Error, Result, Value, class};

use crate::Compiled;

#[derive(Debug)]
pub(super) enum Stage {
    Filter(Compiled),
    Validate { condition: Compiled, message: String },
    Set { assignments: Vec<Assignment>, width: usize },
    Select { swaps: Vec<(usize, usize)>, width: usize },
}

#[derive(Debug)]
pub(super) struct Assignment {
    pub name: String,
    pub index: usize,
    pub value: Compiled,
}

impl Stage {
    /// Brings the columns at `sources`, which all differ, to the front of a row of `input_width`.
    pub fn select(sources: &[usize], input_width: usize) -> Self {
        let mut column_at: Vec<_> = (0..input_width).collect();
        let mut place_of = column_at.clone();
        let mut swaps = Vec::new();
        for (target, &source) in sources.iter().enumerate() {
            let current = place_of[source];
            if current != target {
                swaps.push((target, current));
                place_of.swap(source, column_at[target]);
                column_at.swap(target, current);
            }
        }
        Self::Select { swaps, width: sources.len() }
    }

    /// Changes `row` in place, and says whether to keep it.
    #[inline]
    pub fn run(&self, row: &mut Vec<Value>, scratch: &mut Vec<Value>) -> Result<bool> {
        match self {
            Self::Filter(condition) => return holds(condition, row),
            Self::Validate { condition, message } => {
                if !holds(condition, row)? {
                    return Err(Error::new(class::VALIDATION, message));
                }
            }
            Self::Set { assignments, width } => {
                scratch.clear();
                for Assignment { name, value, .. } in assignments {
                    let about = |error: Error| error.about(format_args!("column `{name}`"));
                    scratch.push(value.eval(row).map_err(about)?);
                }
                row.reserve_exact(width - row.len());
                // New columns come in the order of their places.
                for (assignment, value) in assignments.iter().zip(scratch) {
                    match row.get_mut(assignment.index) {
                        Some(old) => std::mem::swap(old, value),
                        None => row.push(std::mem::take(value)),
                    }
                }
            }
            Self::Select { swaps, width } => {
                for &(a, b) in swaps {
                    row.swap(a, b);
                }
                row.truncate(*width);
            }
        }
        Ok(true)
    }
}

#[inline]
fn holds(condition: &Compiled, row: &[Value]) -> Result<bool> {
    Ok(matches!(condition.eval(row)?, Value::Boolean(true)))
}
