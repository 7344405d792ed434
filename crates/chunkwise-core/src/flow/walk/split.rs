//! A visit to a split: a walk for each branch, and what their ends come to.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::share::Share;
use super::{Cause, Halt, Place, Walk};
use crate::flow::graph::{Branches, Graph, Node, Target};
use crate::flow::lane::{Fuse, Junction, Lane, Views};
use crate::launch::Run;
use crate::{BatchStatus, Error, ExecutionContext, Result, StepExecution};

/// How a walk came to a split. Each step execution within stores it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Fork {
    place: Place,
    pub(super) has_run_a_step: bool,
    /// Step executions up to this id belong to earlier rounds of a loop around the split.
    pub(in crate::flow) floor: i64,
    /// The job context that the branches begin with.
    pub(in crate::flow) context: ExecutionContext,
    /// The branches that had ended before this one began, if a decider had a say in how. Asked again
    /// by a takeover, that might see what this one has done since.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ended: Vec<Ending>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ending {
    branch: String,
    outcome: Outcome,
    place: Place,
    causes: Vec<Cause>,
    has_asked: bool,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Outcome {
    Completed,
    Stopped,
    Failed,
    /// These two are no end of the branch's flow, so no transition may lead on from them.
    Interrupted,
    Broken,
}

impl<'a> Walk<'a> {
    /// Goes on with the split's last visit if that is still to be passed over, and else begins a new one.
    pub(super) fn visit_split(
        &mut self,
        node: &'a Node,
        branches: &'a Branches,
    ) -> Result<&'a Target, Halt> {
        self.enter(node)?;
        let last = self.history.steps(self.job).find(|step| node.holds(&step.name));
        let is_resumed = !self.joined.contains(node.name.as_str())
            && last.is_some_and(|last| self.is_to_pass_over(last));
        let floor = match last {
            Some(last) if is_resumed => last.fork(self.depth()).map_or(0, |fork| fork.floor),
            last => last.map_or(0, |last| last.id),
        };
        let fork = Fork {
            place: self.place.clone(),
            has_run_a_step: self.has_run_a_step(),
            floor: floor.max(self.floor()),
            ..Fork::default()
        };
        self.run_split(node, branches, fork)
    }

    /// Goes on with the visit in which a run was killed.
    pub(super) fn take_over_split(
        &mut self,
        node: &'a Node,
        branches: &'a Branches,
        fork: &Fork,
    ) -> Result<&'a Target, Halt> {
        (self.place, self.circle) = (fork.place.clone(), node.circle);
        self.run_split(node, branches, Fork { ended: Vec::new(), ..fork.clone() })
    }

    fn run_split(
        &mut self,
        node: &'a Node,
        branches: &'a Branches,
        mut fork: Fork,
    ) -> Result<&'a Target, Halt> {
        let threads =
            self.threads(branches).map_err(|e| e.about(format_args!("split `{}`", node.name)))?;
        let (depth, floor, began) = (self.depth(), fork.floor, self.place.began);
        let is_of_round = |step: &&StepExecution| step.id > floor && node.holds(&step.name);
        let steps: Vec<_> = self.history.steps(self.job).filter(is_of_round).collect();
        let views = match Views::left_by(&steps, branches, depth) {
            Some(left) => left.brought_up_to(&self.job.context),
            None => Views::new(&self.job.context, branches),
        };
        fork.context = views.base.clone();
        let killed = steps.iter().filter(|step| step.job_execution >= began);
        let known: Vec<_> =
            killed.filter_map(|step| step.fork(depth)).flat_map(|fork| &fork.ended).collect();
        let ending_of = |name: &String| known.iter().find(|ending| ending.branch == *name);
        let endings = (branches.graphs.iter())
            .map(|(name, _)| {
                ending_of(name).map_or_else(OnceLock::new, |&ending| ending.clone().into())
            })
            .collect();

        let (run, fuse) = self.run_of_branches();
        let mut shares = Share::deal(branches, self.job, self.history);
        shares
            .iter_mut()
            .zip(&views.of_branches)
            .for_each(|(share, view)| share.job.context.clone_from(view));
        let junction = Junction { outer: self.lane, views: Mutex::new(views), fuse };
        let visit = Visit { run, branches, junction, fork, endings };
        visit.walk_all(&mut shares, threads);
        Share::gather(shares, self.job, self.history);

        let Visit { junction: Junction { views, fuse, .. }, endings, .. } = visit;
        self.job.context = views.into_inner().unwrap_or_else(PoisonError::into_inner).merged();
        if let Some(cause) = fuse.cause() {
            return Err(Halt::Unrecorded(cause.clone()));
        }
        let has_run = self
            .history
            .steps(self.job)
            .filter(is_of_round)
            .any(|step| step.job_execution >= began);
        (self.last, self.has_passed_over_last) = (None, !has_run);
        self.joined.insert(node.name.as_str());
        self.join(node, endings.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    fn join(&mut self, node: &'a Node, endings: Vec<Ending>) -> Result<&'a Target, Halt> {
        let worst = endings.iter().map(|ending| ending.outcome).max();
        self.causes.clear();
        for Ending { place, causes, has_asked, .. } in endings {
            self.merge(place.exit_code.as_deref());
            self.advance(place.furthest.max(self.place.horizon));
            self.causes.extend(causes);
            self.has_asked |= has_asked;
        }
        match worst.unwrap_or(Outcome::Completed) {
            Outcome::Completed => self.route(node, BatchStatus::Completed.name()),
            Outcome::Stopped => {
                let unused = self.route(node, BatchStatus::Stopped.name())?;
                self.stop(None, unused).and(Err(Halt::Stop))
            }
            Outcome::Failed => self.route(node, BatchStatus::Failed.name()),
            Outcome::Interrupted if self.causes.is_empty() => Err(Halt::Interruption),
            Outcome::Interrupted | Outcome::Broken => {
                Err(Halt::Failure(std::mem::take(&mut self.causes)))
            }
        }
    }

    fn threads(&self, branches: &Branches) -> Result<usize> {
        let scope = self.run.scope("", &self.job.context, &ExecutionContext::new());
        let limit = branches.threads.as_ref().map(|threads| Error::catching(|| threads(&scope)));
        Ok(limit.transpose()?.map_or(usize::MAX, usize::from).min(branches.graphs.len()))
    }

    /// Splits within one another have one fuse.
    fn run_of_branches(&self) -> (Run, Arc<Fuse>) {
        let mut run = self.run.clone();
        if let Some(lane) = self.lane {
            return (run, Arc::clone(&lane.junction.fuse));
        }
        let fuse = Fuse::before(&run.lease);
        let watched = Arc::clone(&fuse);
        run.lease = fuse.clone();
        run.base.stop = run.base.stop.or(move || watched.cause().is_some());
        (run, fuse)
    }

    fn into_ending(mut self, branch: &str) -> Result<Ending> {
        let (outcome, mut causes) = match self.follow() {
            Ok(BatchStatus::Completed) => (Outcome::Completed, Vec::new()),
            Ok(_) => (Outcome::Failed, self.causes_of_failure()),
            Err(Halt::Stop) => (Outcome::Stopped, Vec::new()),
            Err(Halt::Interruption) => (Outcome::Interrupted, Vec::new()),
            Err(Halt::Failure(causes)) => (Outcome::Broken, causes),
            Err(Halt::Unrecorded(error)) => return Err(error),
        };
        for cause in &mut causes {
            cause.branch.get_or_insert_with(|| branch.to_owned());
            // It may be stored.
            cause.error = self.run.base.parameters().hide_secrets(cause.error.clone());
        }
        let Self { place, has_asked, .. } = self;
        Ok(Ending { branch: branch.to_owned(), outcome, place, causes, has_asked })
    }
}

struct Visit<'a> {
    run: Run,
    branches: &'a Branches,
    junction: Junction<'a>,
    fork: Fork,
    endings: Vec<OnceLock<Ending>>,
}

impl Visit<'_> {
    /// This thread is one of the `threads`.
    fn walk_all(&self, shares: &mut [Share], threads: usize) {
        let waiting = Mutex::new(shares.iter_mut().zip(&self.branches.graphs).enumerate());
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            for (index, (share, (name, graph))) in std::iter::from_fn(&next) {
                if self.endings[index].get().is_none() && self.junction.fuse.cause().is_none() {
                    match Error::catching(|| self.walk(index, name, graph, share)) {
                        Ok(ending) => _ = self.endings[index].set(ending),
                        Err(error) => self.junction.fuse.blow(error),
                    }
                }
            }
        };
        std::thread::scope(|scope| {
            for running in 1..threads {
                let thread = std::thread::Builder::new().name("chunkwise-branch".to_owned());
                if let Err(error) = thread.spawn_scoped(scope, work) {
                    tracing::warn!("only {running} branches of the split run at once: {error}");
                    break;
                }
            }
            work();
        });
    }

    fn walk(&self, index: usize, name: &str, graph: &Graph, share: &mut Share) -> Result<Ending> {
        let ended = self.endings.iter().filter_map(OnceLock::get);
        let ended = ended.filter(|it| it.has_asked && it.outcome != Outcome::Interrupted);
        let mut forks = self.junction.outer.map(|outer| outer.forks.clone()).unwrap_or_default();
        forks.push(Fork { ended: ended.cloned().collect(), ..self.fork.clone() });
        let lane = Lane { junction: &self.junction, index, name, forks };
        let mut walk = Walk::new(&self.run, graph, &mut share.job, &mut share.history);
        (walk.lane, walk.place.began) = (Some(&lane), self.fork.place.began);
        walk.into_ending(name)
    }
}
