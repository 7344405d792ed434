//! The JSON API, and the OpenAPI document that is generated from it.

mod actions;
mod body;
mod executions;
mod jobs;
mod paging;
mod rejects;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;
use crate::refusal::{Answer, Refusal};

const MAX_BODY: usize = 1 << 20;
/// A replay's body holds a file.
const MAX_REPLAY_BODY: usize = 32 << 20;

type Shared = State<Arc<App>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "chunkwise", description = "Launch and watch batch jobs."),
    components(schemas(Refusal, rejects::Format))
)]
struct Document;

pub(crate) fn routes() -> Router<Arc<App>> {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(actions::replay))
        .layer(DefaultBodyLimit::max(MAX_REPLAY_BODY))
        .routes(routes!(health))
        .routes(routes!(metrics))
        .routes(routes!(jobs::jobs))
        .routes(routes!(jobs::job))
        .routes(routes!(jobs::instances))
        .routes(routes!(executions::of_job, actions::launch))
        .routes(routes!(actions::next))
        .routes(routes!(executions::executions))
        .routes(routes!(executions::execution))
        .routes(routes!(executions::steps))
        .routes(routes!(executions::contexts))
        .routes(routes!(executions::in_doubt))
        .routes(routes!(rejects::rejects))
        .routes(routes!(rejects::causes))
        .routes(routes!(rejects::export))
        .routes(routes!(actions::stop))
        .routes(routes!(actions::restart))
        .routes(routes!(actions::abandon))
        .routes(routes!(actions::recover))
        .routes(routes!(actions::purge))
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .split_for_parts();
    add_what_all_share(&mut document);
    router.route("/api/openapi.json", get(async move || Json(document)))
}

/// The token, and the refusals that come from the gate and the extractors.
fn add_what_all_share(document: &mut utoipa::openapi::OpenApi) {
    const OF_ALL: &[(&str, &str)] = &[
        ("400", "The path, the query or the JSON is malformed."),
        ("401", "The token is missing or wrong."),
        ("403", "The token may only read, or another site's page has sent this."),
        ("404", "There is no such job or execution."),
        ("409", "The instance is running or complete, or another rule refuses this."),
        ("422", "The parameters, the selection or the job's file are wrong."),
        ("503", "The repository is down, or the server is shutting down."),
    ];
    const OF_ACTIONS: &[(&str, &str)] = &[
        ("413", "The body is too large."),
        ("415", "The body is not declared as JSON."),
        ("429", "The queue is full."),
    ];
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    // A server without a token needs none.
    document.security =
        Some(vec![SecurityRequirement::new("token", [""; 0]), SecurityRequirement::default()]);
    for item in document.paths.paths.values_mut() {
        for (operation, more) in [(&mut item.get, &[][..]), (&mut item.post, OF_ACTIONS)] {
            let Some(operation) = operation else { continue };
            for (status, description) in OF_ALL.iter().chain(more) {
                let content = Content::new(Some(Ref::from_schema_name("Refusal")));
                let response = ResponseBuilder::new()
                    .description(*description)
                    .content("application/json", content);
                operation.responses.responses.insert((*status).to_owned(), response.build().into());
            }
        }
    }
}

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

/// Whether the repository answers. It needs no token, and so gives no reason.
#[utoipa::path(get, path = "/health", security(()), responses((status = 200, description = "It does.", body = Health)))]
async fn health(State(app): Shared) -> Answer<Json<Health>> {
    let asked = app.read(|_, launcher| Ok(launcher.repository().status(0)?)).await;
    let down = |refusal: Refusal| Refusal::new(refusal.status, "the repository is down");
    asked.map(|_| Json(Health { status: "ok" })).map_err(down)
}

/// Counts, durations and last successes, for Prometheus.
#[utoipa::path(get, path = "/metrics", responses(
    (status = 200, description = "The metrics.", body = String, content_type = "application/openmetrics-text"),
))]
async fn metrics(State(app): Shared) -> Answer<impl IntoResponse> {
    let text = app.read(|app, launcher| Ok(app.metrics.scrape(app, launcher)?)).await?;
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        text,
    ))
}
