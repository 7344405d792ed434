use std::collections::HashSet;
use std::sync::Arc;

use crate::protocol::StepKey;
use crate::reject::paged;
use crate::repository::{Query, Repository};
use crate::{Error, JobExecution, JobInstance, Launcher, Reject, Result};

const PAGE: usize = 500;
/// Where a job step's context names its child's instance, as `JOB/KEY`.
pub(crate) const CHILD: &str = "chunkwise.child";

/// Reads a repository, and changes nothing. Its iterators fetch a page at a time. Cheap to clone.
#[derive(Clone)]
pub struct Explorer(Arc<dyn Repository>);

crate::opaque_debug!(Explorer);

impl Launcher {
    /// An explorer of its repository.
    pub fn explorer(&self) -> Explorer {
        Explorer(Arc::clone(&self.repository))
    }
}

impl Explorer {
    /// An explorer of `repository`.
    pub fn new(repository: impl Repository) -> Self {
        Self(Arc::new(repository))
    }

    /// The names of the jobs that have run, in order.
    pub fn job_names(&self) -> Result<Vec<String>> {
        self.0.job_names()
    }

    /// At most `limit` instances of `job`, newest first. The last id of one page is the next's `before`.
    pub fn instances(
        &self,
        job: &str,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<JobInstance>> {
        self.0.instances(job, before, limit)
    }

    /// The executions that `query` selects, with their steps, newest first.
    pub fn executions(&self, query: &Query) -> impl Iterator<Item = Result<JobExecution>> + use<> {
        let (repository, mut query) = (Arc::clone(&self.0), query.clone());
        let mut left = query.limit.unwrap_or(usize::MAX);
        flattened(std::iter::from_fn(move || {
            query.limit = Some(left.min(PAGE)).filter(|limit| *limit > 0);
            let page = query.limit.map(|_| repository.executions(&query))?;
            let last = page.as_ref().ok().and_then(|page| page.get(PAGE - 1));
            (query.before, left) = last.map_or((None, 0), |last| (Some(last.id), left - PAGE));
            Some(page)
        }))
    }

    /// The execution with this id. That there is none is an error.
    pub fn execution(&self, id: i64) -> Result<JobExecution> {
        self.0.execution(id)?.ok_or_else(|| {
            Error::config(format!("there is no execution {id}"))
                .with_hint("`chunkwise history` lists them")
        })
    }

    /// The newest execution of `instance`.
    pub fn last_execution(&self, instance: &JobInstance) -> Result<Option<JobExecution>> {
        self.0.last_execution(instance.id)
    }

    /// The last execution of each unfinished instance that a [job step](crate::Step::job) of
    /// `instance` has begun, at any depth.
    pub fn unfinished_children(&self, instance: &JobInstance) -> Result<Vec<JobExecution>> {
        let (mut found, mut parents) = (Vec::new(), vec![instance.id]);
        let mut seen = HashSet::from([instance.id]);
        while let Some(parent) = parents.pop() {
            for execution in self.executions(&Query { instance: Some(parent), ..Query::default() })
            {
                for step in execution?.steps.iter().filter(|step| !step.status.is_final()) {
                    let named = step.context.get::<String>(CHILD)?.unwrap_or_default();
                    let Some((job, key)) = named.rsplit_once('/') else { continue };
                    let child = self.0.instance(job, key)?.filter(|child| seen.insert(child.id));
                    let Some(child) = child else { continue };
                    parents.push(child.id);
                    found.extend(
                        self.last_execution(&child)?.filter(|last| !last.status.is_final()),
                    );
                }
            }
        }
        Ok(found)
    }

    /// The rejects of `step` in `instance`, in order, those that are resolved included.
    pub fn rejects(
        &self,
        instance: &JobInstance,
        step: &str,
    ) -> impl Iterator<Item = Result<Reject>> + use<> {
        let (repository, key) = (Arc::clone(&self.0), StepKey::new(instance, step));
        flattened(paged(0, move |after, limit| repository.rejects(&key, after, limit)))
    }
}

fn flattened<T>(pages: impl Iterator<Item = Result<Vec<T>>>) -> impl Iterator<Item = Result<T>> {
    pages.flat_map(|page| match page {
        Ok(items) => items.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}
