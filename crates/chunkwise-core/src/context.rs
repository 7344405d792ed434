//! The values that a job or a step keeps across commits and restarts.

use std::collections::BTreeMap;

use crate::{FromValue, Result, Value};

/// Named values that commit and roll back with each chunk, and come back on a restart.
///
/// It serializes to JSON in the form that Spring Batch's Jackson serializer reads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExecutionContext(BTreeMap<String, Value>);

impl ExecutionContext {
    /// An empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value under `key`, if there is one.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// The value under `key` as a Rust type, if there is one.
    pub fn get<T: FromValue>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.get(key).map(Value::get).transpose();
        value.map_err(|error| error.about(format_args!("context key `{key}`")))
    }

    /// Stores a value. Storing NULL removes the key.
    pub fn put(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        match value.into() {
            Value::Null => self.0.remove(&key.into()),
            value => self.0.insert(key.into(), value),
        };
    }

    /// Every key and its value, in key order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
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
        context.0.extend(self.put.0.clone());
        context.0.retain(|key, _| !self.removed.contains(key));
    }
}
