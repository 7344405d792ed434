//! Every answer that is not a success.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use chunkwise_control::Failure;
use chunkwise_control::json::Cause;
use chunkwise_core::{Error, LaunchError, class};
use serde::Serialize;
use utoipa::ToSchema;

use crate::catalog::Broken;

pub(crate) type Answer<T> = Result<T, Refusal>;

/// Why a request was not carried out.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Refusal {
    #[serde(skip)]
    pub status: StatusCode,
    /// Such as ALREADY_RUNNING, ALREADY_COMPLETE, REFUSED, INVALID, BROKEN_JOB or NOT_FOUND.
    pub code: String,
    /// In a line, for people.
    pub reason: String,
    /// Each thing that is wrong, with its place and what to do.
    pub errors: Vec<Cause>,
    /// The execution that is in the way, if it is known.
    pub execution: Option<i64>,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        let code = status.canonical_reason().unwrap_or_default().to_uppercase().replace(' ', "_");
        Self { status, code, reason: reason.into(), errors: Vec::new(), execution: None }
    }

    fn of(status: StatusCode, code: &str, errors: Vec<Cause>) -> Self {
        let messages: Vec<_> = errors.iter().map(|cause| cause.message.as_str()).collect();
        Self { status, code: code.to_owned(), reason: messages.join("; "), errors, execution: None }
    }

    pub fn bad_request(reason: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }

    pub fn not_found(reason: String) -> Self {
        Self::new(StatusCode::NOT_FOUND, reason)
    }

    pub fn invalid(reason: impl Into<String>) -> Self {
        Failure::usage(Error::config(reason)).into()
    }

    pub fn unavailable(error: &Error) -> Self {
        Self::of(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", vec![error.into()])
    }

    pub fn broken(broken: &Broken) -> Self {
        Self::of(StatusCode::UNPROCESSABLE_ENTITY, "BROKEN_JOB", broken.causes.clone())
    }

    pub fn already_running(reason: String, execution: Option<i64>) -> Self {
        Self {
            execution,
            ..Self::of(
                StatusCode::CONFLICT,
                "ALREADY_RUNNING",
                vec![(&Error::config(reason)).into()],
            )
        }
    }

    /// For an action, which a rule may refuse as well as a server fail.
    pub fn of_action(error: Error) -> Self {
        match ["transient", class::IO, class::FENCED, class::INTERNAL].iter().any(|it| error.is(it))
        {
            true => error.into(),
            false => Self::of(StatusCode::CONFLICT, "REFUSED", vec![(&error).into()]),
        }
    }

    pub fn is_already_running(&self) -> bool {
        self.code == "ALREADY_RUNNING"
    }

    /// Whether the same request may succeed later, with nothing mended.
    pub fn may_pass(&self) -> bool {
        [StatusCode::SERVICE_UNAVAILABLE, StatusCode::TOO_MANY_REQUESTS].contains(&self.status)
    }
}

/// An error of the repository.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error.is(class::INTERNAL) {
            true => Self::of(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", vec![(&error).into()]),
            false => Self::unavailable(&error),
        }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Failed(error) => Self::of_action(error),
            wrong => Self::of(StatusCode::UNPROCESSABLE_ENTITY, "INVALID", wrong.causes()),
        }
    }
}

impl From<LaunchError> for Refusal {
    fn from(refusal: LaunchError) -> Self {
        let said = refusal.to_string();
        match refusal {
            LaunchError::InvalidParameters(errors) => Failure::Usage(errors).into(),
            LaunchError::AlreadyComplete(earlier) => Self {
                execution: Some(earlier.id),
                ..Self::of(
                    StatusCode::CONFLICT,
                    "ALREADY_COMPLETE",
                    vec![(&Error::config(said)).into()],
                )
            },
            LaunchError::AlreadyRunning { .. } => Self::already_running(said, None),
            LaunchError::Refused(error) => Self::of_action(error),
            _ => Self::of_action(Error::config(said)),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.may_pass() {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(5));
        } else if self.status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // For the gate, which makes a page of it where a page was asked for.
        response.extensions_mut().insert(self);
        response
    }
}
