use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result};

/// A component's typed state, such as a reader's position, as the JSON that a checkpoint holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedState(Box<RawValue>);

impl SavedState {
    /// Saves `state`.
    pub fn of(state: &impl Serialize) -> Result<Self> {
        // Wrapped, so that a state of `None` or `()` is not mistaken for no state at all.
        serde_json::value::to_raw_value(&[state])
            .map(Self)
            .map_err(|error| Error::internal(format!("cannot save a component's state: {error}")))
    }

    /// The state that was saved.
    pub fn restore<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.0.get()).map(|[state]: [T; 1]| state).map_err(|error| {
            Error::config(format!("the checkpoint does not fit the step as it is now: {error}"))
                .with_hint("finish this instance with the reader, the writers and the `partition` that began it")
        })
    }
}

impl PartialEq for SavedState {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}
