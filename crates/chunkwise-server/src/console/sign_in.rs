//! Trading a token for a cookie.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::html;
use serde::Deserialize;

use super::Visit;
use super::frame::bare;
use crate::app::App;
use crate::refusal::{Answer, Refusal};
use crate::tokens::{COOKIE, SIGN_IN_SECONDS};

#[derive(Deserialize)]
pub(super) struct Credentials {
    token: String,
}

#[derive(Deserialize)]
pub(super) struct Destination {
    to: Option<String>,
}

pub(super) async fn form(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
) -> Response {
    match app.tokens.are_needed() {
        true => page(&Visit { page: String::new(), ..visit }).into_response(),
        false => Redirect::to(&format!("{}jobs", visit.base)).into_response(),
    }
}

/// It leads on to the page that was asked for. If that is signing in, a token was wrong.
pub(super) fn page(visit: &Visit) -> Html<String> {
    let has_failed = visit.page.starts_with("sign-in");
    let action = match has_failed {
        true => visit.page.clone(),
        false => format!("sign-in?to={}", super::words::encoded(&visit.page)),
    };
    bare(
        visit,
        "Sign in",
        html! {
            main.narrow {
                form.card method="post" action=(action) {
                    h1.brand { "chunkwise" }
                    label.field {
                        span { "Token" }
                        input type="password" name="token" autocomplete="current-password" required autofocus;
                    }
                    @if has_failed { p.bad role="alert" { "That is not this server's token." } }
                    button.primary { "Sign in" }
                }
            }
        },
    )
}

pub(super) async fn sign_in(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
    axum::extract::Query(Destination { to }): axum::extract::Query<Destination>,
    headers: HeaderMap,
    Form(credentials): Form<Credentials>,
) -> Answer<impl IntoResponse> {
    let pass = app.tokens.pass_for(&credentials.token);
    let pass = pass.ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "the token is wrong"))?;
    // Anything else might lead to another site.
    let is_own = |to: &String| {
        ["jobs", "executions"].iter().any(|page| to.starts_with(page))
            && to.bytes().all(|c| c.is_ascii_graphic())
    };
    let to = format!("{}{}", visit.base, to.filter(is_own).as_deref().unwrap_or("jobs"));
    let is_secure =
        headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    Ok(([(header::SET_COOKIE, cookie(&visit, &pass, SIGN_IN_SECONDS) + secure)], Redirect::to(&to)))
}

pub(super) async fn sign_out(Extension(visit): Extension<Visit>) -> impl IntoResponse {
    ([(header::SET_COOKIE, cookie(&visit, "", 0))], Redirect::to(&format!("{}sign-in", visit.base)))
}

/// Lax, so that a link in an alert opens. The gate refuses all else that another site sends.
fn cookie(visit: &Visit, value: &str, seconds: i64) -> String {
    let path =
        Some(visit.base.trim_end_matches('/')).filter(|path| !path.is_empty()).unwrap_or("/");
    format!("{COOKIE}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax")
}
