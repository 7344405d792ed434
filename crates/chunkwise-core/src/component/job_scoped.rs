use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Result, Scope};

/// A value that is built once for each job execution, when a step first asks for it, and dropped at
/// that execution's end. A restart builds it anew, so what must last belongs in a context.
///
/// ```
/// # use chunkwise_core::{JobScoped, Repeat, Step};
/// let rates = JobScoped::new(|scope| Ok(std::fs::read_to_string(scope.path("rates")?)?));
/// let step = Step::from_fn("convert", move |cx| {
///     println!("{}", rates.get(cx)?);
///     Ok(Repeat::Finished)
/// });
/// ```
pub struct JobScoped<T>(Arc<Build<T>>);

crate::opaque_debug!(JobScoped<T>);

type Build<T> = dyn Fn(&Scope) -> Result<T> + Send + Sync;
type Slot<T> = (JobScoped<T>, Mutex<Option<Arc<T>>>);

impl<T: Send + Sync + 'static> JobScoped<T> {
    /// `build` sees the parameters, and the contexts of the step that asks first.
    pub fn new(build: impl Fn(&Scope) -> Result<T> + Send + Sync + 'static) -> Self {
        Self(Arc::new(build))
    }

    /// The value for the job execution that `scope` belongs to.
    pub fn get(&self, scope: &Scope) -> Result<Arc<T>> {
        let slot = self.slot(&scope.job_scoped);
        let mut value = slot.1.lock().unwrap_or_else(PoisonError::into_inner);
        let built = value.clone().map_or_else(|| (self.0)(scope).map(Arc::new), Ok)?;
        Ok(Arc::clone(value.insert(built)))
    }

    /// Each has a lock of its own, so that building one value can ask for another.
    fn slot(&self, slots: &JobSlots) -> Arc<Slot<T>> {
        let mut slots = slots.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut typed = slots.iter().filter_map(|slot| Arc::clone(slot).downcast::<Slot<T>>().ok());
        typed.find(|slot| Arc::ptr_eq(&slot.0.0, &self.0)).unwrap_or_else(|| {
            let slot = Arc::new((self.clone(), Mutex::new(None)));
            slots.push(slot.clone());
            slot
        })
    }
}

impl<T> Clone for JobScoped<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// The job-scoped values of one execution.
#[derive(Clone, Default)]
pub(crate) struct JobSlots(Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>);

impl fmt::Debug for JobSlots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JobSlots")
    }
}
