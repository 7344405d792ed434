//! Reading executions.

use axum::Json;
use axum::extract::{Path, Query, State};
use chunkwise_control::json::{self, Branch, Execution, Step, Values};
use chunkwise_core::{Error, Launcher, StepExecution};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Shared;
use super::paging::{Page, Paging, searchable};
use crate::refusal::{Answer, Refusal};
use crate::{app, overview};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Filter {
    /// Only those of this job.
    job: Option<String>,
    /// Only those of the instance with this id.
    instance: Option<i64>,
    /// Only those with this status, such as FAILED.
    status: Option<String>,
    /// Only those with this exit code.
    exit_code: Option<String>,
    /// Only those with this parameter, as NAME=VALUE.
    parameter: Option<String>,
    /// Only those launched at or after this time.
    #[param(value_type = Option<String>, format = DateTime)]
    since: Option<Timestamp>,
    /// Only those launched before this time.
    #[param(value_type = Option<String>, format = DateTime)]
    until: Option<Timestamp>,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// The most items on the page.
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<usize>,
}

impl Filter {
    fn page(self, launcher: &Launcher) -> Answer<Json<Page<Execution>>> {
        let paging = Paging { cursor: self.cursor, limit: self.limit };
        let mut query = chunkwise_core::repository::Query::default();
        (query.job, query.exit_code) = (searchable(self.job)?, searchable(self.exit_code)?);
        let status = self.status.map(|status| status.parse()).transpose();
        query.status = status.map_err(|error: Error| Refusal::bad_request(error.message()))?;
        if let Some(parameter) = searchable(self.parameter)? {
            let pair = parameter
                .split_once('=')
                .ok_or_else(|| Refusal::bad_request("`parameter` is NAME=VALUE"))?;
            query.parameters.push((pair.0.to_owned(), pair.1.to_owned()));
        }
        // Nothing has run before 1970, and databases differ on the years before 1.
        [query.since, query.until] =
            [self.since, self.until].map(|time| Some(time?.max(Timestamp::UNIX_EPOCH)));
        (query.instance, query.before, query.limit) =
            (self.instance, paging.cursor()?, Some(paging.to_fetch()?));
        let mut executions = launcher.repository().executions(&query)?;
        let next = paging.cut(&mut executions, |execution| execution.id);
        Ok(Json(Page::new(executions.iter().map(Execution::from), next)))
    }
}

/// Executions, newest first, whichever process has run them.
#[utoipa::path(get, path = "/api/executions", params(Filter), responses(
    (status = 200, description = "A page.", body = Page<Execution>),
))]
pub(super) async fn executions(
    State(app): Shared,
    Query(filter): Query<Filter>,
) -> Answer<Json<Page<Execution>>> {
    app.read(|_, launcher| filter.page(launcher)).await
}

/// A job's executions, newest first.
#[utoipa::path(get, path = "/api/jobs/{name}/executions", operation_id = "executions_of_job", params(Paging), responses(
    (status = 200, description = "A page.", body = Page<Execution>),
))]
pub(super) async fn of_job(
    State(app): Shared,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Execution>>> {
    app.read(move |app, launcher| {
        overview::require_job(app, launcher, &name)?;
        let (instance, status, exit_code, parameter, since, until) = Default::default();
        let Paging { cursor, limit } = paging;
        Filter {
            job: Some(name),
            instance,
            status,
            exit_code,
            parameter,
            since,
            until,
            cursor,
            limit,
        }
        .page(launcher)
    })
    .await
}

/// An execution, and where to follow its instance.
#[derive(Serialize, ToSchema)]
pub(super) struct Followed {
    #[serde(flatten)]
    execution: Execution,
    /// The id of its instance's newest execution, which after a takeover or a restart is another.
    latest: i64,
}

/// One execution. Ask again to follow it.
#[utoipa::path(get, path = "/api/executions/{id}", responses((status = 200, description = "The execution.", body = Followed)))]
pub(super) async fn execution(State(app): Shared, Path(id): Path<i64>) -> Answer<Json<Followed>> {
    app.read(move |_, launcher| {
        let execution = app::execution(launcher, id)?;
        let latest = overview::last_of(launcher, std::slice::from_ref(&execution.instance))?.pop();
        Ok(Json(Followed {
            execution: (&execution).into(),
            latest: latest.map_or(id, |latest| latest.id),
        }))
    })
    .await
}

/// The part of `steps` that `paging` asks for.
fn of_steps(
    mut steps: Vec<StepExecution>,
    paging: &Paging,
) -> Answer<(Vec<StepExecution>, Option<String>)> {
    let after = paging.cursor()?.unwrap_or(0);
    steps.retain(|step| step.id > after);
    steps.truncate(paging.to_fetch()?);
    let next = paging.cut(&mut steps, |step| step.id);
    Ok((steps, next))
}

/// An execution's steps and partitions, in the order in which they started.
#[utoipa::path(get, path = "/api/executions/{id}/steps", params(Paging), responses(
    (status = 200, description = "A page.", body = Page<Step>),
))]
pub(super) async fn steps(
    State(app): Shared,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Step>>> {
    let execution = app.read(move |_, launcher| app::execution(launcher, id)).await?;
    let (steps, next) = of_steps(execution.steps, &paging)?;
    Ok(Json(Page::new(steps.iter().map(Step::from), next)))
}

/// The values that a job or a step keeps across commits and restarts.
#[derive(Serialize, ToSchema)]
pub(super) struct Context {
    /// Null for the job's own.
    step: Option<String>,
    #[schema(value_type = Object)]
    values: Values,
}

/// An execution's contexts. The first page has the job's before those of its steps.
#[utoipa::path(get, path = "/api/executions/{id}/contexts", params(Paging), responses(
    (status = 200, description = "A page.", body = Page<Context>),
))]
pub(super) async fn contexts(
    State(app): Shared,
    Path(id): Path<i64>,
    Query(paging): Query<Paging>,
) -> Answer<Json<Page<Context>>> {
    let execution = app.read(move |_, launcher| app::execution(launcher, id)).await?;
    let (steps, next) = of_steps(execution.steps, &paging)?;
    let own = paging.cursor.is_none().then_some((None, execution.context));
    let all = own.into_iter().chain(steps.into_iter().map(|step| (Some(step.name), step.context)));
    Ok(Json(Page::new(
        all.map(|(step, context)| Context { step, values: json::values(context.iter()) }),
        next,
    )))
}

/// The transactions that an execution has prepared in further databases, and nobody has finished.
#[utoipa::path(get, path = "/api/executions/{id}/in-doubt", responses(
    (status = 200, description = "All of them.", body = Vec<Branch>),
))]
pub(super) async fn in_doubt(State(app): Shared, Path(id): Path<i64>) -> Answer<Json<Vec<Branch>>> {
    app.read(move |app, launcher| {
        let branches = app.operator(&Vec::new(), &app::execution(launcher, id)?)?.in_doubt(id);
        Ok(Json(branches.map_err(Refusal::of_action)?.iter().map(Branch::from).collect()))
    })
    .await
}
