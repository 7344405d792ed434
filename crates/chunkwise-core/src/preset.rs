//! Settings that several steps or jobs share.

use std::sync::Arc;

use crate::{JobBuilder, Step};

/// Builder calls to apply to many a [`Step`] or [`JobBuilder`], as a job file's template is. Later
/// calls override them, and add to their listeners.
///
/// ```
/// # use chunkwise_core::{Preset, Repeat, Retry, Step};
/// let careful = Preset::new(|step: Step| step.start_limit(3));
/// let patient = careful.and(|step| step.retry(Retry::attempts(5).on("transient")));
/// let step = Step::from_fn("call", |_| Ok(Repeat::Finished)).preset(&patient).start_limit(9);
/// ```
#[derive(Clone)]
pub struct Preset<T>(Arc<dyn Fn(T) -> T + Send + Sync>);

crate::opaque_debug!(Preset<T>);

impl<T: 'static> Preset<T> {
    /// A preset that does what `apply` does.
    pub fn new(apply: impl Fn(T) -> T + Send + Sync + 'static) -> Self {
        Self(Arc::new(apply))
    }

    /// A preset that inherits from this one.
    pub fn and(&self, apply: impl Fn(T) -> T + Send + Sync + 'static) -> Self {
        let parent = Arc::clone(&self.0);
        Self::new(move |builder| apply(parent(builder)))
    }
}

impl Step {
    /// Applies `preset`.
    pub fn preset(self, preset: &Preset<Self>) -> Self {
        preset.0(self)
    }
}

impl JobBuilder {
    /// Applies `preset`.
    pub fn preset(self, preset: &Preset<Self>) -> Self {
        preset.0(self)
    }
}
