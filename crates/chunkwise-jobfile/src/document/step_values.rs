//! What a part of a job file takes from the step context.

use super::{Node, Place};

#[derive(Default)]
pub(crate) struct StepValues {
    /// The key of each `step.KEY`, and where it is written.
    pub named: Vec<(String, Place)>,
    /// Whether a program's own component is among it, which may get and put any value.
    pub is_open: bool,
}

impl Node<'_> {
    pub fn names_step_value(self, key: &str) {
        self.reading.step_values.borrow_mut().named.push((key.to_owned(), self.place()));
    }
}
