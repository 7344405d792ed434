//! What every request passes: who may ask, the log of actions, and the form of refusals.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::body::to_bytes;
use axum::extract::{ConnectInfo, OriginalUri, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::app::App;
use crate::console::{self, Visit};
use crate::refusal::{Answer, Refusal};
use crate::tokens::Right;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) async fn pass(
    State(app): State<Arc<App>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let right = app.tokens.right_of(request.headers());
    let visit = Visit {
        base: base(&request),
        page: request
            .uri()
            .path_and_query()
            .map_or("", |it| it.as_str())
            .trim_start_matches('/')
            .to_owned(),
        may_act: right == Some(Right::Full),
        is_signed_in: app.tokens.are_needed() && right.is_some(),
    };
    let peer = request.extensions().get::<ConnectInfo<SocketAddr>>();
    let peer = peer.map_or("a caller".to_owned(), |peer| peer.ip().to_string());
    request.extensions_mut().insert(visit.clone());
    let answered = match check_site(&app, &request).and_then(|()| check_right(&request, right)) {
        Ok(()) => with_reason(next.run(request).await).await,
        Err(refusal) => refusal.into_response(),
    };

    let refusal = answered.extensions().get::<Refusal>().cloned();
    if !method.is_safe() || path.ends_with("/export") {
        let token = match right.filter(|_| visit.is_signed_in) {
            Some(Right::Full) => " with the token",
            Some(Right::Read) => " with the read-only token",
            None => "",
        };
        let location = answered.headers().get(header::LOCATION).and_then(|to| to.to_str().ok());
        let outcome =
            refusal.as_ref().map(|refusal| refusal.code.as_str()).or(location).unwrap_or("done");
        tracing::info!(
            "{method} {path} by {peer}{token}: {} {outcome}",
            answered.status().as_u16()
        );
    }
    let mut response = match refusal.filter(|_| is_page(&path)) {
        Some(refusal) => replace_body(answered, console::refused(&visit, &refusal)),
        None => answered,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub(crate) async fn no_route() -> Refusal {
    Refusal::not_found("there is no such route".to_owned())
}

fn is_page(path: &str) -> bool {
    !path.starts_with("/api") && !["/health", "/metrics"].contains(&path)
}

/// The path under which the router is nested, with a slash behind it.
fn base(request: &Request) -> String {
    let own = request.uri().path();
    let whole = request.extensions().get::<OriginalUri>().map_or(own, |whole| whole.path());
    format!("{}/", whole.strip_suffix(own).unwrap_or(whole).trim_end_matches('/'))
}

/// Refuses what another site's page has made a browser send.
fn check_site(app: &App, request: &Request) -> Answer<()> {
    let forbidden = |reason| Err(Refusal::new(StatusCode::FORBIDDEN, reason));
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header("host").or(request.uri().authority().map(Authority::as_str));
    if !app.tokens.are_needed() && !host.is_none_or(|host| is_own_host(app, host)) {
        return forbidden(
            "without a token, the server answers only to its address and to `localhost`",
        );
    }
    let is_foreign = match header("sec-fetch-site") {
        Some(site) => !["same-origin", "none"].contains(&site),
        None => header("origin")
            .is_some_and(|origin| origin.split_once("://").map(|(_, rest)| rest) != host),
    };
    let follows_a_link = request.method().is_safe()
        && header("sec-fetch-dest") == Some("document")
        && is_page(request.uri().path());
    if is_foreign && !follows_a_link {
        forbidden("another site's page cannot call this server")
    } else {
        Ok(())
    }
}

fn is_own_host(app: &App, host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host();
    name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || app
            .hosts
            .iter()
            .map(String::as_str)
            .chain(["localhost"])
            .any(|own| own.eq_ignore_ascii_case(name))
}

fn check_right(request: &Request, right: Option<Right>) -> Answer<()> {
    let path = request.uri().path();
    match right {
        _ if ["/health", "/sign-in", "/sign-in/console.css"].contains(&path) => Ok(()),
        None => Err(Refusal::new(
            StatusCode::UNAUTHORIZED,
            "send the token as `Authorization: Bearer TOKEN`",
        )),
        Some(Right::Read) if !request.method().is_safe() && path != "/sign-out" => {
            Err(Refusal::new(StatusCode::FORBIDDEN, "this token may only read"))
        }
        Some(_) => Ok(()),
    }
}

/// Makes a [`Refusal`] of one of axum's own, which are plain text.
async fn with_reason(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error() || response.extensions().get::<Refusal>().is_some() {
        return response;
    }
    let (parts, body) = response.into_parts();
    let text = to_bytes(body, 1 << 12).await.ok().filter(|text| !text.is_empty());
    let reason =
        text.map_or(status.to_string(), |text| String::from_utf8_lossy(&text).into_owned());
    replace_body(parts.into_response(), Refusal::new(status, reason))
}

/// Keeps the status, and headers such as `Allow`.
fn replace_body(old: Response, new: impl IntoResponse) -> Response {
    let ((mut parts, _), (new, body)) = (old.into_parts(), new.into_response().into_parts());
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.extend(new.headers);
    parts.extensions.extend(new.extensions);
    Response::from_parts(parts, body)
}
