//! The values that a job or a step keeps across commits and restarts.

use std::collections::{BTreeMap, BTreeSet};

use crate::{FromValue, Result, Value};

/// Named values that commit and roll back with each chunk, and come back on a restart.
///
/// It serializes to JSON in the form that Spring Batch's Jackson serializer reads.
#[derive(Clone, Debug, Default)]
pub struct ExecutionContext {
    values: BTreeMap<String, Value>,
    /// The keys that Java knows as an `Integer`. It does not take a `Long` for one.
    ints: BTreeSet<String>,
}

impl PartialEq for ExecutionContext {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl ExecutionContext {
    /// An empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value under `key`, if there is one.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.values.get(key)
    }

    /// The value under `key` as a Rust type, if there is one.
    pub fn get<T: FromValue>(&self, key: &str) -> Result<Option<T>> {
        let value = self.values.get(key).map(Value::get).transpose();
        value.map_err(|error| error.about(format_args!("context key `{key}`")))
    }

    /// Stores a value. Storing NULL removes the key.
    pub fn put(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        match value.into() {
            Value::Null => self.values.remove(&key.into()),
            value => self.values.insert(key.into(), value),
        };
    }

    /// Stores a number that Spring Batch reads with `getInt`. Any other is a `Long` to it.
    pub fn put_int(&mut self, key: impl Into<String>, number: i32) {
        let key = key.into();
        self.ints.insert(key.clone());
        self.put(key, number);
    }

    /// The number under `key`, if that key was [stored as an int](Self::put_int) and it still fits one.
    pub fn int(&self, key: &str) -> Option<i32> {
        match self.value(key).filter(|_| self.ints.contains(key))? {
            Value::Integer(number) => i32::try_from(*number).ok(),
            _ => None,
        }
    }

    /// Every key and its value, in key order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

/// What one step did to the job context.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct ContextChanges {
    put: ExecutionContext,
    removed: Vec<String>,
}

impl ContextChanges {
    pub fn is_empty(&self) -> bool {
        self.put.is_empty() && self.removed.is_empty()
    }

    /// Adds whatever turned `before` into `after`.
    pub fn record(&mut self, before: &ExecutionContext, after: &ExecutionContext) {
        for (key, value) in after.iter().filter(|(key, value)| before.value(key) != Some(value)) {
            self.put.put(key, value.clone());
            self.removed.retain(|removed| removed != key);
        }
        for (key, _) in before.iter().filter(|(key, _)| after.value(key).is_none()) {
            self.put.put(key, Value::Null);
            self.removed.push(key.to_owned());
        }
    }

    pub fn apply(&self, context: &mut ExecutionContext) {
        context.values.extend(self.put.values.clone());
        context.values.retain(|key, _| !self.removed.contains(key));
    }
}
