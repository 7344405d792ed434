//! The names and types of an item's columns, for items that only know them when the job runs.

use std::collections::HashSet;
use std::sync::Arc;

use crate::{Error, Result, Type};

/// One named, typed column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// The name. Case matters.
    pub name: String,
    /// The type of every value in it that is not NULL.
    pub ty: Type,
}

impl Column {
    /// A column.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty }
    }
}

/// Columns in order, each with a name of its own. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    columns: Arc<Vec<Column>>,
    members: Option<Arc<Schema>>,
}

impl Schema {
    /// Fails if a name stands twice.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let columns: Vec<_> = columns.into_iter().collect();
        let mut seen = HashSet::new();
        match columns.iter().find(|column| !seen.insert(&column.name)) {
            Some(twice) => Err(Error::config(format!("two columns are named `{}`", twice.name))),
            None => Ok(Self { columns: Arc::new(columns), members: None }),
        }
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The same columns, as those of a group whose members have the columns `members`.
    pub fn of_groups(self, members: Option<Schema>) -> Self {
        Self { members: members.map(Arc::new), ..self }
    }

    /// For a group, the columns of its members.
    pub fn members(&self) -> Option<&Schema> {
        self.members.as_deref()
    }

    /// Where the column of that name stands.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }
}
