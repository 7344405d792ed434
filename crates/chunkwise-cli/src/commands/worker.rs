//! `chunkwise worker`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use chunkwise::jobfile::JobFile;
use chunkwise::partition::{Ticket, Worked, Worker};
use chunkwise::queue::TicketQueue;
use chunkwise::repository::Query;
use chunkwise::{BatchStatus, Error, Job, JobParameters, Launcher, Result, StepExecution};
use serde_json::json;

use super::launch::Launching;
use crate::args::{self, Global};
use crate::definition::{Definition, Given};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;
use crate::repository::Location;

/// How long a worker with one ticket waits for a manager, which may be restarting.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(250);

pub fn worker(global: &Global, args: &args::Worker) -> Outcome {
    let launching = Launching::begin(&args::Doubts { checkpoints: None })?;
    let ticket = args.ticket().map_err(Failure::usage)?;
    let (definition, given) = args.launch.load(global)?;
    let known = definition.known_parameters(&given)?;
    check_parameters(&definition, &given, &known)?;

    let explain = |failure: Failure| {
        if matches!(failure, Failure::Problems(_)) {
            report::say(
                "a worker finds its queues and its repository by its own NAME=VALUE and environment:",
            );
        }
        failure
    };
    let queues = queues(&definition, &known, ticket.is_some()).map_err(explain)?;
    let location =
        Location::of(global, definition.file.as_ref().zip(Some(&known))).map_err(explain)?;
    location.require_server()?;
    let repository = location.open().map_err(|failure| known.hide_secrets(failure.into_error()))?;

    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let hand = Hand {
        global,
        name: format!("{host}:{}", std::process::id()),
        stop: Arc::clone(&launching.stop),
        launcher: launching.launcher(repository),
    };
    match ticket {
        Some(ticket) => hand.work_once(&definition, &known, &ticket),
        None => hand.serve(args, &queues).map_err(|error| known.hide_secrets(error).into()),
    }
}

/// A partition gets the manager's parameters from the repository, which has no secret.
fn check_parameters(definition: &Definition, given: &Given, known: &JobParameters) -> Outcome<()> {
    let secrets: Vec<_> = definition.specs().iter().filter(|spec| spec.secret).collect();
    let missing =
        secrets.iter().filter(|spec| spec.default.is_none() && known.value(&spec.name).is_none());
    let missing = missing.map(|spec| {
        Error::config(format!("the secret parameter `{}` is missing", spec.name))
            .with_hint(format!("no secret comes from the manager: give it as {}=VALUE", spec.name))
    });
    let mut errors: Vec<_> = missing.collect();
    for (name, _) in given.iter().filter(|(name, _)| secrets.iter().all(|spec| spec.name != *name))
    {
        match definition.file {
            Some(_) => report::say(format!(
                "note: `{name}` only finds the queues and the repository; partitions get their manager's value"
            )),
            None => {
                errors.push(Error::config(format!("the job declares no secret parameter `{name}`")))
            }
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::Usage(errors)) }
}

fn queues(
    definition: &Definition,
    known: &JobParameters,
    has_ticket: bool,
) -> Outcome<Vec<TicketQueue>> {
    let (job, file) = (definition.job.name(), definition.file.as_ref());
    let refuse =
        |message: String, hint: &str| Err(Failure::usage(Error::config(message).with_hint(hint)));
    if !file.is_none_or(JobFile::has_workers) {
        return refuse(
            format!("no step of job `{job}` leaves its partitions to workers"),
            "give one `partition.workers`",
        );
    }
    match file {
        _ if has_ticket => Ok(Vec::new()),
        Some(file) => match file.ticket_queues(known)? {
            queues if queues.is_empty() => refuse(
                format!("no step of job `{job}` has workers of type `rabbitmq`"),
                "its manager starts them, each with a --ticket",
            ),
            queues => Ok(queues),
        },
        None => refuse(
            format!("`{job}` is a job of this program's own, whose queue is not known"),
            "give a --ticket, or call `TicketQueue::serve` in the program",
        ),
    }
}

struct Hand<'a> {
    global: &'a Global,
    name: String,
    stop: Arc<AtomicBool>,
    launcher: Launcher,
}

impl Hand<'_> {
    fn serve(&self, args: &args::Worker, queues: &[TicketQueue]) -> Result<Status> {
        let completed = AtomicU64::new(0);
        // The file is read for each ticket, since it may have been mended.
        let load = || {
            let (definition, given) = args.launch.load(self.global)?;
            definition.known_parameters(&given).map(|known| (definition, known))
        };
        TicketQueue::serve(queues, args.threads, &self.stop, |ticket| {
            let (definition, known) = load().map_err(Failure::into_error)?;
            let worked = self.work(&definition, &known, ticket)?;
            if let Worked::Ran(step) = &worked {
                step.details.failures.iter().for_each(report::say_error);
                completed
                    .fetch_add((step.status == BatchStatus::Completed).into(), Ordering::Relaxed);
            }
            Ok(worked)
        })?;
        let (name, completed) = (&self.name, completed.into_inner());
        report::print_after_the_fact(match self.global.json {
            true => json!({ "worker": name, "completed": completed }).to_string(),
            false => format!("worker {name} has stopped; partitions completed: {completed}"),
        });
        Ok(Status::COMPLETED)
    }

    fn work_once(
        &self,
        definition: &Definition,
        known: &JobParameters,
        ticket: &Ticket,
    ) -> Outcome {
        let began = Instant::now();
        let is_patient = || began.elapsed() < PATIENCE && !self.stop.load(Ordering::Relaxed);
        let worked = loop {
            match self.work(definition, known, ticket)? {
                Worked::NotWanted if is_patient() => std::thread::sleep(POLL),
                Worked::NotWanted => break self.completed_earlier(ticket)?,
                worked => break worked,
            }
        };
        let (status, outcome, step) = match worked {
            Worked::Ran(step) => (status_of(&step), step.status.to_string(), Some(step)),
            Worked::AlreadyEnded(step) => {
                (status_of(&step), format!("already {}", step.status), Some(step))
            }
            Worked::Held(owner) => {
                (Status::ALREADY_RUNNING, format!("already running, in {owner}"), None)
            }
            _ => (Status::STOPPED, "no running manager wants it".to_owned(), None),
        };
        let errors = step.as_ref().map_or(&[][..], |step| &step.details.failures);
        errors.iter().for_each(report::say_error);
        let Ticket { job, step: manager, partition, .. } = ticket;
        report::print_after_the_fact(match self.global.json {
            true => json!({
                "job": job, "partition": partition, "outcome": outcome,
                "step": step.as_deref().map(report::step_json), "errors": errors,
            })
            .to_string(),
            false => format!("partition {partition} of step `{manager}`: {outcome}"),
        });
        Ok(status)
    }

    fn work(
        &self,
        definition: &Definition,
        known: &JobParameters,
        ticket: &Ticket,
    ) -> Result<Worked> {
        let found = match &definition.file {
            Some(file) => file.job_named(&ticket.job, known),
            None => self
                .global
                .own
                .jobs
                .get(&ticket.job)
                .map(|job| (job.clone(), secrets_of(job, known))),
        };
        let (job, secrets) = found.ok_or_else(|| {
            let (wanted, own) = (ticket.job.escape_debug(), definition.job.name());
            Error::config(format!("the ticket is for job `{wanted}`, and this worker has `{own}`"))
                .with_hint("give each job its own workers, and those their own queue")
        })?;
        Worker::new(self.launcher.clone(), &self.name).with_secrets(secrets).work(&job, ticket)
    }

    /// What a manager that has ended has left of the partition, in its last pass.
    fn completed_earlier(&self, ticket: &Ticket) -> Result<Worked> {
        let last = |name: String| {
            let mut query = Query::default();
            (query.instance, query.step) = (Some(ticket.instance), Some(name));
            let executions = self.launcher.repository().executions(&query)?;
            Ok::<_, Error>(executions.into_iter().find_map(|mut execution| execution.steps.pop()))
        };
        let pass = last(ticket.step.clone())?.map(|manager| manager.details.pass);
        let own = last(format!("{}:partition{}", ticket.step, ticket.partition))?;
        let own = own.filter(|own| own.status.is_final() && Some(own.details.pass) == pass);
        Ok(own.map_or(Worked::NotWanted, |own| Worked::AlreadyEnded(Box::new(own))))
    }
}

/// A registered job's parameters are given as plain text.
fn secrets_of(job: &Job, given: &JobParameters) -> JobParameters {
    let secrets = job.parameters().iter().filter(|spec| spec.secret);
    let values = secrets.filter_map(|spec| Some((&spec.name, given.value(&spec.name)?)));
    values.fold(JobParameters::new(), |all, (name, value)| all.with_secret(name, value.clone()))
}

fn status_of(partition: &StepExecution) -> Status {
    match partition.status {
        status if status.is_final() => Status::COMPLETED,
        BatchStatus::Stopped => Status::STOPPED,
        _ => Status::FAILED,
    }
}
