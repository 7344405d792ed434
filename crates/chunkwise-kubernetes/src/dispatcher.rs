//! Keeps a pod on its way to each waiting partition.
//!
//! A Job starts one pod for each of its partitions. Those that still wait afterwards get another Job.
//! All that a manager needs to adopt them is in the Jobs themselves.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use chunkwise_core::partition::{Demand, Dispatcher};
use chunkwise_core::{Error, Result, class};

use crate::api::{Api, DENIED, Kind};
use crate::fleet::{Fleet, MAX_PARTITIONS_PER_JOB, fingerprint};
use crate::survey::{Job, Pod, Survey};
use crate::{Kubernetes, reasons};

const SURVEY_INTERVAL: Duration = Duration::from_secs(1);
/// Surveys of a large step take at most about this share of the time.
const PAUSE_PER_SURVEY: u32 = 5;
/// How long a kubelet may take to report the end of a worker that has lost its partition.
const LOST_GRACE: Duration = Duration::from_secs(3);
/// How long a pod may keep its place behind the end of its partition.
const ENDED_GRACE: Duration = Duration::from_secs(30);
/// The pause before a partition's next pod doubles up to 64 seconds.
const MAX_DOUBLINGS: u32 = 6;

pub(crate) struct Jobs {
    settings: Kubernetes,
    api: Option<Api>,
    watch: Watch,
    /// It is acted on with the next demand. In one that is older, a partition whose pod has just
    /// completed it would seem to wait.
    survey: Option<Survey>,
    next_survey: Instant,
    /// What keeps the last survey from being taken or acted on.
    trouble: Option<Error>,
    has_surveyed: bool,
}

/// What this manager has seen.
#[derive(Default)]
struct Watch {
    /// The highest attempt.
    attempt: u32,
    partitions: HashMap<usize, Seen>,
    /// The last demand's.
    attempts: Vec<usize>,
    /// Since when each running pod has been without its partition.
    idle: HashMap<String, Instant>,
    /// How the last pod ended that left its partition waiting.
    last_loss: Option<String>,
}

#[derive(Clone, Copy)]
enum Seen {
    /// So many Jobs in a row had it, the last since then, and no worker has taken it.
    Offered(u32, Instant),
    Running,
}

/// One survey, and what the repository said after it.
struct Round<'a> {
    api: &'a Api,
    settings: &'a Kubernetes,
    demand: &'a Demand,
    waiting: HashSet<usize>,
    running: HashSet<usize>,
}

impl Jobs {
    pub fn new(settings: Kubernetes) -> Self {
        Self {
            settings,
            api: None,
            watch: Watch::default(),
            survey: None,
            next_survey: Instant::now(),
            trouble: None,
            has_surveyed: false,
        }
    }

    fn advance(&mut self, demand: &Demand) -> Result<()> {
        let (api, settings) = (connected(&mut self.api, &self.settings)?, &self.settings);
        if let Some(survey) = self.survey.take() {
            let [waiting, running] =
                [&demand.waiting, &demand.running].map(|all| all.iter().copied().collect());
            self.watch.act(survey, &Round { api, settings, demand, waiting, running })?;
            self.trouble = None;
        } else if Instant::now() >= self.next_survey {
            let (began, survey) = (Instant::now(), Survey::take(api, &Fleet::of(demand)));
            let pause =
                if survey.is_ok() { began.elapsed() * PAUSE_PER_SURVEY } else { Duration::ZERO };
            self.next_survey = Instant::now() + pause.clamp(SURVEY_INTERVAL, 10 * SURVEY_INTERVAL);
            self.survey =
                Some(survey.map_err(|error| match self.has_surveyed && error.is(DENIED) {
                    // An API server that is starting denies what it has allowed before.
                    true => Error::new(class::CONNECTION, error.message()),
                    false => error,
                })?);
            if !std::mem::replace(&mut self.has_surveyed, true) {
                // Whether these have had their partitions is unknown, and most pods take them at once.
                let adopted = self.survey.iter().flat_map(|survey| &survey.pods);
                self.watch.partitions.extend(adopted.map(|pod| (pod.partition, Seen::Running)));
            }
        }
        Ok(())
    }
}

fn connected<'a>(api: &'a mut Option<Api>, settings: &Kubernetes) -> Result<&'a Api> {
    let found = api.take().map_or_else(|| Api::connect(settings.namespace.as_deref()), Ok)?;
    Ok(api.insert(found))
}

impl Dispatcher for Jobs {
    fn offer(&mut self, demand: &Demand) -> Result<()> {
        self.watch.note_taken(demand);
        if let Err(error) = self.advance(demand) {
            if self.trouble.is_none() && error.is("transient") {
                tracing::warn!("{error}; trying again");
            }
            self.trouble = Some(error);
        }
        self.trouble.clone().map_or(Ok(()), Err)
    }

    fn withdraw(&mut self, demand: &Demand) -> Result<()> {
        let api = connected(&mut self.api, &self.settings)?;
        Job::all(api, &Fleet::of(demand))?
            .iter()
            .try_for_each(|job| api.delete(Kind::Jobs, &job.name))
    }

    fn explain_absence(&mut self, demand: &Demand) -> String {
        let found = connected(&mut self.api, &self.settings)
            .and_then(|api| reasons::at_present(api, &Fleet::of(demand)));
        let mut found =
            found.unwrap_or_else(|error| vec![format!("the reason cannot be seen: {error}")]);
        found.extend(self.watch.last_loss.iter().map(|loss| format!("earlier, {loss}")));
        match found.is_empty() {
            true => "Kubernetes has started no pod, and gives no reason".to_owned(),
            false => found.join("; "),
        }
    }
}

impl Watch {
    /// A worker may take its partition and lose it again before the manager looks.
    fn note_taken(&mut self, demand: &Demand) {
        let before = std::mem::replace(&mut self.attempts, demand.attempts.clone());
        let changed = (0..before.len()).filter(|one| before.get(*one) != demand.attempts.get(*one));
        let taken = changed.chain(demand.running.iter().copied());
        self.partitions.extend(taken.map(|partition| (partition, Seen::Running)));
    }

    fn act(&mut self, Survey { jobs, pods }: Survey, round: &Round<'_>) -> Result<()> {
        self.attempt = jobs.iter().map(|job| job.attempt).fold(self.attempt, u32::max);
        // A Job cannot be changed, so one from before the template was mended must go.
        let current = fingerprint(round.settings);
        let (live, spent): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|job| !job.open.is_empty() && job.settings == current);
        spent.iter().try_for_each(|job| self.retire(job, round))?;
        self.delete_the_stuck(pods, round)?;
        self.cover(&live, round)
    }

    fn retire(&mut self, job: &Job, round: &Round<'_>) -> Result<()> {
        if let Some(index) = job.partitions.iter().position(|one| round.waiting.contains(one))
            && let Some(loss) = reasons::of_index(round.api, job, index)?
        {
            tracing::warn!("{loss}");
            self.last_loss = Some(loss);
        }
        round.api.delete(Kind::Jobs, &job.name)
    }

    /// A pod that is paused or cut off would keep its place for ever. Deleting it fails its index.
    fn delete_the_stuck(&mut self, pods: Vec<Pod>, round: &Round<'_>) -> Result<()> {
        let before = std::mem::take(&mut self.idle);
        for Pod { name, partition } in
            pods.into_iter().filter(|pod| !round.running.contains(&pod.partition))
        {
            let grace = match self.partitions.get(&partition) {
                _ if !round.waiting.contains(&partition) => ENDED_GRACE,
                Some(Seen::Running) => LOST_GRACE,
                _ => Duration::MAX,
            };
            let since = before.get(&name).copied().unwrap_or_else(Instant::now);
            if since.elapsed() > grace.min(round.settings.start_grace) {
                round.api.delete(Kind::Pods, &name)?;
                let loss =
                    format!("the pod `{name}` was deleted, since it ran without its partition");
                tracing::warn!("{loss}");
                self.last_loss = Some(loss);
            } else {
                self.idle.insert(name, since);
            }
        }
        Ok(())
    }

    /// Creates a Job for the waiting partitions to which none of `live` will send a pod.
    fn cover(&mut self, live: &[Job], round: &Round<'_>) -> Result<()> {
        let is_unfinished =
            |one: &&usize| round.waiting.contains(one) || round.running.contains(one);
        let busy = live
            .iter()
            .map(|job| job.open.iter().filter(is_unfinished).take(job.parallelism).count());
        // A Job refills its own places, so a replacement that waited for one would wait for that Job's end.
        let parallelism = round.settings.parallelism;
        let room = (2 * parallelism).saturating_sub(busy.sum());
        let covered: HashSet<_> = live.iter().flat_map(|job| &job.open).collect();
        let due =
            round.demand.waiting.iter().filter(|one| !covered.contains(one) && self.is_due(**one));
        let due: Vec<_> = due
            .take(if room < parallelism { room } else { usize::MAX }.min(MAX_PARTITIONS_PER_JOB))
            .copied()
            .collect();
        if due.is_empty() {
            return Ok(());
        }
        // After a request whose outcome is unknown, the next one has the same name.
        let (fleet, attempt) = (Fleet::of(round.demand), self.attempt.saturating_add(1));
        let ticket = round.demand.ticket(0).to_string();
        round.api.create_job(&fleet.job(round.settings, attempt, &due, &ticket))?;
        tracing::info!("the Job `{}` has {} of the partitions", fleet.name(attempt), due.len());
        self.attempt = attempt;
        for partition in due {
            let earlier = match self.partitions.get(&partition) {
                Some(Seen::Offered(times, _)) => *times,
                _ => 0,
            };
            self.partitions.insert(partition, Seen::Offered(earlier + 1, Instant::now()));
        }
        Ok(())
    }

    fn is_due(&self, partition: usize) -> bool {
        match self.partitions.get(&partition) {
            Some(Seen::Offered(times, at)) => {
                at.elapsed().as_secs() >= 1 << MAX_DOUBLINGS.min(*times)
            }
            _ => true,
        }
    }
}
