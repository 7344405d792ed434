//! Jobs and their instances.

use axum::Json;
use axum::extract::{Path, Query, State};
use chunkwise_control::json::{self, Cause, Values};
use chunkwise_core::{JobExecution, Launcher, ParameterSpec};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Shared;
use super::paging::{Page, Paging};
use crate::app::App;
use crate::catalog::Entry;
use crate::overview;
use crate::refusal::Answer;

/// A job that is served, has a broken file, or has only run in this repository.
#[derive(Serialize, ToSchema)]
pub(super) struct Job {
    name: String,
    description: Option<String>,
    file: Option<String>,
    /// Whether this server can launch it.
    served: bool,
    /// What is wrong with its file.
    errors: Vec<Cause>,
    parameters: Vec<Parameter>,
    steps: Vec<String>,
    schedule: Option<Schedule>,
    /// The latest among those of its 20 newest instances.
    last_execution: Option<Outcome>,
}

#[derive(Serialize, ToSchema)]
struct Parameter {
    name: String,
    r#type: &'static str,
    required: bool,
    /// Unless it is secret, or may hold a password.
    default: Option<String>,
    identifying: bool,
    secret: bool,
}

#[derive(Serialize, ToSchema)]
struct Schedule {
    cron: String,
    time_zone: String,
    parameter: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    next: Option<Timestamp>,
    /// Why its latest time has not started a run.
    hindrance: Option<String>,
}

/// An execution in brief.
#[derive(Serialize, ToSchema)]
struct Outcome {
    execution: i64,
    status: &'static str,
    exit_code: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    started: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    ended: Option<Timestamp>,
}

/// A job's name with one set of identifying parameters.
#[derive(Serialize, ToSchema)]
pub(super) struct Instance {
    job: String,
    instance: i64,
    #[schema(value_type = Object)]
    parameters: Values,
    last_execution: Outcome,
}

impl From<&JobExecution> for Outcome {
    fn from(JobExecution { id, status, exit, times, .. }: &JobExecution) -> Self {
        let (started, ended) = (times.started, times.ended);
        Self { execution: *id, status: status.name(), exit_code: exit.code.clone(), started, ended }
    }
}

impl From<&ParameterSpec> for Parameter {
    fn from(spec: &ParameterSpec) -> Self {
        Self {
            name: spec.name.clone(),
            r#type: crate::console::type_name(spec),
            required: spec.default.is_none(),
            default: crate::console::shown_default(spec),
            identifying: spec.identifying,
            secret: spec.secret,
        }
    }
}

fn describe(app: &App, launcher: &Launcher, name: &str) -> Answer<Job> {
    let entry = app.catalog.listing().get(name).cloned();
    let (served, broken) =
        (entry.as_ref().and_then(Entry::served), entry.as_ref().and_then(Entry::broken));
    let file =
        served.and_then(|served| served.file()).or(broken.map(|broken| broken.file.as_path()));
    let job = served.map(|served| &served.definition.job);
    Ok(Job {
        name: name.to_owned(),
        description: served.and_then(|served| served.description()).map(str::to_owned),
        file: file.map(|file| file.display().to_string()),
        served: served.is_some(),
        errors: broken.map(|broken| broken.causes.clone()).unwrap_or_default(),
        parameters: served
            .iter()
            .flat_map(|served| served.definition.specs())
            .map(Parameter::from)
            .collect(),
        steps: job.iter().flat_map(|job| job.steps()).map(|step| step.name().to_owned()).collect(),
        schedule: served.and_then(|served| served.schedule.as_ref()).map(|schedule| Schedule {
            cron: schedule.cron().to_owned(),
            time_zone: schedule.time_zone().to_owned(),
            parameter: schedule.parameter.clone(),
            next: schedule.after(Timestamp::now()),
            hindrance: app.scheduler.hindrance(name),
        }),
        last_execution: overview::recent(launcher, name)?.first().map(Outcome::from),
    })
}

/// The jobs, in name order.
#[utoipa::path(get, path = "/api/jobs", params(Paging), responses((status = 200, description = "A page.", body = Page<Job>)))]
pub(super) async fn jobs(
    State(app): Shared,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Job>>> {
    app.read(move |app, launcher| {
        let names = overview::names(app, launcher)?.into_iter();
        let later = names.filter(|name| paging.cursor.as_ref().is_none_or(|cursor| name > cursor));
        let mut names: Vec<_> = later.take(paging.to_fetch()?).collect();
        let next = paging.cut(&mut names, String::clone);
        let jobs = names.iter().map(|name| describe(app, launcher, name));
        Ok(Json(Page::new(jobs.collect::<Answer<Vec<_>>>()?, next)))
    })
    .await
}

/// One job.
#[utoipa::path(get, path = "/api/jobs/{name}", responses((status = 200, description = "The job.", body = Job)))]
pub(super) async fn job(State(app): Shared, Path(name): Path<String>) -> Answer<Json<Job>> {
    app.read(move |app, launcher| {
        overview::require_job(app, launcher, &name)?;
        describe(app, launcher, &name).map(Json)
    })
    .await
}

/// A job's instances, newest first.
#[utoipa::path(get, path = "/api/jobs/{name}/instances", params(Paging), responses(
    (status = 200, description = "A page.", body = Page<Instance>),
))]
pub(super) async fn instances(
    State(app): Shared,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Instance>>> {
    app.read(move |app, launcher| {
        overview::require_job(app, launcher, &name)?;
        let mut instances =
            launcher.explorer().instances(&name, paging.cursor()?, paging.to_fetch()?)?;
        let next = paging.cut(&mut instances, |instance| instance.id);
        let mut executions = overview::last_of(launcher, &instances)?;
        executions.sort_by_key(|last| -last.instance.id);
        let items = executions.iter().map(|last| {
            let identifying = last.parameters.iter().filter(|(_, parameter)| parameter.identifying);
            let parameters =
                json::values(identifying.map(|(name, parameter)| (name, &parameter.value)));
            Instance {
                job: name.clone(),
                instance: last.instance.id,
                parameters,
                last_execution: last.into(),
            }
        });
        Ok(Json(Page::new(items, next)))
    })
    .await
}
