//! Launching and operating.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chunkwise_control::json::Execution;
use chunkwise_control::{Failure, Selection};
use chunkwise_core::{Error, JobExecution, Operator, Purge, Registry};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Shared;
use super::body::{Body, Parameters};
use super::paging::searchable;
use crate::app::execution;
use crate::console::Visit;
use crate::refusal::{Answer, Refusal};

/// Parameters for the job. An existing execution takes only secret and non-identifying ones.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Launch {
    #[serde(default)]
    parameters: Parameters,
}

fn accepted(visit: &Visit, execution: &JobExecution) -> Response {
    let location = [(header::LOCATION, format!("{}api/executions/{}", visit.base, execution.id))];
    (StatusCode::ACCEPTED, location, Json(Execution::from(execution))).into_response()
}

/// Starts the instance that the parameters identify, or resumes it, in the background.
#[utoipa::path(post, path = "/api/jobs/{name}/executions", request_body = Option<Launch>, responses(
    (status = 202, description = "It is recorded. Unless it was given a secret, it outlives a kill of the server.", body = Execution),
))]
pub(super) async fn launch(
    State(app): Shared,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
    Body(body): Body<Launch>,
) -> Answer<Response> {
    Ok(accepted(&visit, &app.act(move |app| app.launch(&name, body.parameters.0, false)).await?))
}

/// Resumes the newest instance with these parameters if it is unfinished, and else starts the next.
#[utoipa::path(post, path = "/api/jobs/{name}/next", request_body = Option<Launch>, responses(
    (status = 202, description = "It is recorded. Unless it was given a secret, it outlives a kill of the server.", body = Execution),
))]
pub(super) async fn next(
    State(app): Shared,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
    Body(body): Body<Launch>,
) -> Answer<Response> {
    Ok(accepted(&visit, &app.act(move |app| app.launch(&name, body.parameters.0, true)).await?))
}

/// Resumes an execution's instance, with that execution's parameters.
#[utoipa::path(post, path = "/api/executions/{id}/restart", request_body = Option<Launch>, responses(
    (status = 202, description = "The new execution.", body = Execution),
))]
pub(super) async fn restart(
    State(app): Shared,
    Extension(visit): Extension<Visit>,
    Path(id): Path<i64>,
    Body(body): Body<Launch>,
) -> Answer<Response> {
    Ok(accepted(&visit, &app.act(move |app| app.restart(id, body.parameters.0)).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

/// Asks a running or queued execution to finish its chunk and stop, whichever process has it.
#[utoipa::path(post, path = "/api/executions/{id}/stop", request_body = Option<Nothing>, responses(
    (status = 202, description = "It is STOPPING.", body = Execution),
))]
pub(super) async fn stop(
    State(app): Shared,
    Extension(visit): Extension<Visit>,
    Path(id): Path<i64>,
    _: Body<Nothing>,
) -> Answer<Response> {
    let stopping = app.act(move |app| {
        let launcher = app.launcher()?;
        execution(&launcher, id)?;
        let stopping =
            Operator::new(launcher, Registry::new()).stop(id).map_err(Refusal::of_action)?;
        app.runs.release(app, id);
        Ok(stopping)
    });
    Ok(accepted(&visit, &stopping.await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Abandon {
    /// Give up only this step, so that a restart passes over it.
    step: Option<String>,
    /// The exit code by which a restart leaves that step, instead of ABANDONED.
    exit_code: Option<String>,
    #[serde(default)]
    parameters: Parameters,
}

/// Gives up an execution's instance for good, or one of its steps. What is committed stays.
#[utoipa::path(post, path = "/api/executions/{id}/abandon", request_body = Option<Abandon>, responses(
    (status = 200, description = "The execution as it now stands.", body = Execution),
))]
pub(super) async fn abandon(
    State(app): Shared,
    Path(id): Path<i64>,
    Body(body): Body<Abandon>,
) -> Answer<Json<Execution>> {
    app.act(move |app| {
        let operator = app.operator(&body.parameters.0, &execution(&app.launcher()?, id)?)?;
        let abandoned = match (body.step, body.exit_code) {
            (Some(step), code) => {
                operator.abandon_step(id, &step, code.as_deref().unwrap_or("ABANDONED"))
            }
            (None, Some(_)) => return Err(Refusal::invalid("`exit_code` needs a `step`")),
            (None, None) => operator.abandon(id),
        };
        Ok(Json((&abandoned?).into()))
    })
    .await
}

/// Records the end of an execution whose process is dead, and settles its branches.
#[utoipa::path(post, path = "/api/executions/{id}/recover", request_body = Option<Launch>, responses(
    (status = 200, description = "The execution as it now stands.", body = Execution),
))]
pub(super) async fn recover(
    State(app): Shared,
    Path(id): Path<i64>,
    Body(body): Body<Launch>,
) -> Answer<Json<Execution>> {
    app.act(move |app| {
        let operator = app.operator(&body.parameters.0, &execution(&app.launcher()?, id)?)?;
        Ok(Json((&operator.recover(id)?).into()))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Replay {
    /// Only the rejects of this step.
    step: Option<String>,
    /// Only the rejects with these numbers.
    #[serde(default)]
    only: Vec<u64>,
    /// A mended export of them, in Base64. Without it, they are replayed as they are.
    mended: Option<String>,
    #[serde(default)]
    parameters: Parameters,
}

/// Sends the open rejects of an execution's instance through their steps again.
#[utoipa::path(post, path = "/api/executions/{id}/replay", request_body = Option<Replay>, responses(
    (status = 202, description = "The replay of the first step. Those of further steps follow it.", body = Execution),
))]
pub(super) async fn replay(
    State(app): Shared,
    Extension(visit): Extension<Visit>,
    Path(id): Path<i64>,
    Body(body): Body<Replay>,
) -> Answer<Response> {
    let replay = app.act(move |app| {
        let mended = body
            .mended
            .map(|text| STANDARD.decode(text.split_ascii_whitespace().collect::<String>()));
        let mended = mended.transpose().map_err(|_| Refusal::invalid("`mended` is not Base64"))?;
        let selection = Selection { step: body.step, only: body.only };
        app.replay(id, selection, mended.as_deref(), body.parameters.0)
    });
    let replay =
        replay.await?.ok_or_else(|| Refusal::of_action(Error::config("no reject is open")))?;
    Ok(accepted(&visit, &replay))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Purging {
    /// Only what ended at least so long ago.
    #[schema(pattern = "^[0-9]{1,4}[dhms]$", example = "30d")]
    older_than: String,
    /// Only what belongs to this job.
    job: Option<String>,
    /// Only count it.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Purged {
    executions: u64,
    rejects: u64,
    dry_run: bool,
}

fn age(text: &str) -> Result<std::time::Duration, Failure> {
    let units = [('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];
    let seconds = units.into_iter().find_map(|(unit, seconds)| {
        let digits = text.strip_suffix(unit).filter(|it| it.len() <= 4 && !it.starts_with('+'))?;
        Some(digits.parse::<u64>().ok()? * seconds)
    });
    let unfit =
        || Failure::usage(Error::config("`older_than` must be a duration such as 30d or 12h"));
    seconds.map(std::time::Duration::from_secs).ok_or_else(unfit)
}

/// Drops old executions of finished instances, but never an instance's last.
#[utoipa::path(post, path = "/api/purge", request_body = Purging, responses(
    (status = 200, description = "What was dropped.", body = Purged),
))]
pub(super) async fn purge(State(app): Shared, Body(body): Body<Purging>) -> Answer<Json<Purged>> {
    let age = age(&body.older_than)?;
    let purge = searchable(body.job)?
        .into_iter()
        .fold(Purge::older_than(age).dry_run(body.dry_run), Purge::job);
    let purged = app
        .act(move |app| Ok(Operator::new(app.reader()?, Registry::new()).purge(&purge)?))
        .await?;
    Ok(Json(Purged {
        executions: purged.executions,
        rejects: purged.rejects,
        dry_run: body.dry_run,
    }))
}
