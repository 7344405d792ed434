//! Launches jobs at their times. The repository has the last time that was dealt with, and servers take
//! turns at it under a lease.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use chunkwise_core::repository::Leasing;
use chunkwise_core::{BatchStatus, Error, Launcher, Type};
use chunkwise_jobfile::{Missed, Overlap, Schedule};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::app::{App, locked};
use crate::catalog::Served;
use crate::overview;
use crate::refusal::{Answer, Refusal};

const TOPIC: &str = "schedules";
const RETRY: SignedDuration = SignedDuration::from_secs(1);
/// How late a time may be without counting as missed.
const GRACE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(crate) struct Scheduler(Mutex<HashMap<String, Watch>>);

/// What this server knows of one job's schedule.
#[derive(Clone)]
struct Watch {
    /// With the time at which this server first saw the rule.
    seen: Cursor,
    next_look: Timestamp,
    /// Why its latest time has not started a run.
    hindrance: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Cursor {
    /// The expression and its zone. Times of a changed rule were never missed.
    rule: String,
    time: Timestamp,
}

impl Scheduler {
    pub fn hindrance(&self, job: &str) -> Option<String> {
        locked(&self.0).get(job)?.hindrance.clone()
    }

    pub fn tick(&self, app: &Arc<App>) {
        let listing = app.catalog.listing();
        for served in listing.values().filter_map(|entry| entry.served()) {
            let Some(schedule) = &served.schedule else { continue };
            let (rule, now) =
                (format!("{} {}", schedule.cron(), schedule.time_zone()), Timestamp::now());
            let known =
                locked(&self.0).get(served.name()).filter(|watch| watch.seen.rule == rule).cloned();
            let mut watch = known.unwrap_or(Watch {
                seen: Cursor { rule, time: now },
                next_look: now,
                hindrance: None,
            });
            if watch.next_look <= now && app.runs.knows_its_orders() && !app.is_stopping() {
                let mut turn = Turn { app, served, schedule, watch: &mut watch, now };
                let next = turn.take().unwrap_or_else(|refusal| turn.wait(&refusal.reason));
                watch.next_look = next;
            }
            locked(&self.0).insert(served.name().to_owned(), watch);
        }
    }
}

/// One look at one schedule.
struct Turn<'a> {
    app: &'a Arc<App>,
    served: &'a Served,
    schedule: &'a Schedule,
    watch: &'a mut Watch,
    now: Timestamp,
}

impl Turn<'_> {
    /// Deals with at most one time, and says when to look again.
    fn take(&mut self) -> Answer<Timestamp> {
        let (launcher, job) = (self.app.launcher()?, self.served.name());
        let Leasing::Granted(_lease) = launcher.repository().lease(job, TOPIC)? else {
            return Ok(self.now + RETRY);
        };
        let first = self.schedule.after(self.cursor(&launcher)?).unwrap_or(Timestamp::MAX);
        if first > self.now {
            // Another server may have run what this one was waiting with.
            self.watch.hindrance.take_if(|why| why.starts_with("it waits"));
            return Ok(first);
        }
        let due = if self.schedule.missed == Missed::All { first } else { self.latest_from(first) };
        let is_busy = self.schedule.overlap != Overlap::Allow && self.is_busy(&launcher)?;
        let passed_over = match self.schedule.overlap {
            Overlap::Wait if is_busy => return Ok(self.wait("the job is still running")),
            _ if is_busy => Some("the job was still running".to_owned()),
            _ if self.schedule.missed == Missed::Skip && self.now.duration_since(due) > GRACE => {
                Some("it was missed".to_owned())
            }
            _ => match self.launch(&launcher, due) {
                Err(refusal) if refusal.may_pass() => return Err(refusal),
                launched => launched.err().map(|refusal| refusal.reason),
            },
        };
        self.save(&launcher, due)?;
        if first < due {
            tracing::warn!(
                "job `{job}`: the times from {first} to before {due} were missed, and do not run"
            );
        }
        self.watch.hindrance = passed_over.map(|why| format!("{due} did not run: {why}"));
        self.watch
            .hindrance
            .iter()
            .for_each(|hindrance| tracing::warn!("job `{job}`: {hindrance}"));
        Ok(self.schedule.after(due).unwrap_or(Timestamp::MAX))
    }

    fn wait(&mut self, why: &str) -> Timestamp {
        let hindrance = format!("it waits, since {why}");
        if self.watch.hindrance.as_ref() != Some(&hindrance) {
            tracing::info!("the schedule of job `{}`: {hindrance}", self.served.name());
        }
        self.watch.hindrance = Some(hindrance);
        self.now + RETRY
    }

    fn cursor(&self, launcher: &Launcher) -> Answer<Timestamp> {
        let stored = launcher.repository().notes(TOPIC)?.remove(self.served.name());
        let stored = stored.map(|text| serde_json::from_str::<Cursor>(&text)).transpose();
        let seen = &self.watch.seen;
        match stored.map_err(|error| Error::config(format!("its note is damaged: {error}")))? {
            Some(stored) if stored.rule == seen.rule => Ok(stored.time),
            other => {
                let time = other.map_or(seen.time, |other| other.time.max(seen.time));
                self.save(launcher, time).map(|()| time)
            }
        }
    }

    fn save(&self, launcher: &Launcher, time: Timestamp) -> Answer<()> {
        let text =
            serde_json::json!(Cursor { rule: self.watch.seen.rule.clone(), time }).to_string();
        Ok(launcher.repository().set_note(TOPIC, self.served.name(), Some(&text))?)
    }

    /// The last time that has come. It looks back ever further, and not through a long outage.
    fn latest_from(&self, first: Timestamp) -> Timestamp {
        let has_come = |time: Option<Timestamp>| time.filter(|time| *time <= self.now);
        let look_back =
            |minutes| has_come(self.schedule.after(self.now - SignedDuration::from_mins(minutes)));
        let near = [1, 60, 24 * 60, 32 * 24 * 60]
            .into_iter()
            .find_map(look_back)
            .unwrap_or(first)
            .max(first);
        std::iter::successors(Some(near), |time| has_come(self.schedule.after(*time)))
            .last()
            .unwrap_or(near)
    }

    /// Whether a live process, here or elsewhere, runs any instance of the job.
    fn is_busy(&self, launcher: &Launcher) -> Answer<bool> {
        let job = self.served.name();
        if self.app.runs.is_busy_with(job) {
            return Ok(true);
        }
        for execution in overview::running(launcher)?.iter().filter(|it| it.instance.job == job) {
            let is_alive = match overview::is_alive(launcher, execution) {
                Some(is_alive) => is_alive,
                None => matches!(
                    launcher.repository().lease(job, overview::lease_key(execution))?,
                    Leasing::Held(_)
                ),
            };
            if is_alive {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// No check goes before it, so that what is wrong fails a step, and stands in the history.
    fn launch(&self, launcher: &Launcher, time: Timestamp) -> Answer<()> {
        let (definition, name) = (&self.served.definition, &self.schedule.parameter);
        let spec = definition.specs().iter().find(|spec| spec.name == *name);
        let value = self.schedule.value(time, spec.map_or(Type::Timestamptz, |spec| spec.ty))?;
        let given = [&self.schedule.parameters[..], &[(name.clone(), value.to_string())]].concat();
        // A launch would restart it, as after a kill just before the cursor was saved.
        let repository = launcher.repository();
        let key = repository.job_key(&definition.parameters(&given)?);
        let known = repository.instance(self.served.name(), &key)?;
        let last =
            known.map(|instance| repository.last_execution(instance.id)).transpose()?.flatten();
        if let Some(last) = last.filter(|last| last.status != BatchStatus::Starting) {
            let message = format!("execution {} has already run it", last.id);
            return Err(Refusal::of_action(Error::config(message)));
        }
        let execution =
            self.app.runs.in_turn(self.served.name(), || self.app.enqueue(definition, &given))?;
        tracing::info!(
            "job `{}`: execution {} is scheduled for {time}",
            self.served.name(),
            execution.id
        );
        Ok(())
    }
}
