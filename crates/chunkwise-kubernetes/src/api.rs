//! The few requests that a manager makes, as blocking calls on a private runtime.

use std::fmt;
use std::time::Duration;

use chunkwise_core::{Error, Result, class};
use kube::api::{DeleteParams, ListParams, PostParams};
use kube::config::{KubeConfigOptions, KubeconfigError};
use kube::core::Request;
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

const TIMEOUT: Duration = Duration::from_secs(15);
/// Bad credentials, or a missing right.
pub(crate) const DENIED: &str = "config.denied";
/// A quota or a policy refuses a request for now.
const NOT_ADMITTED: &str = "transient.admission";

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Jobs,
    Pods,
    Events,
}

impl Kind {
    fn group_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::Jobs => ("batch", "jobs"),
            Self::Pods => ("", "pods"),
            Self::Events => ("", "events"),
        }
    }
}

#[derive(Clone, Copy)]
struct Right(&'static str, Kind);

const RIGHTS: [Right; 6] = [
    Right("create", Kind::Jobs),
    Right("list", Kind::Jobs),
    Right("delete", Kind::Jobs),
    Right("list", Kind::Pods),
    Right("delete", Kind::Pods),
    Right("list", Kind::Events),
];

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1.group_and_name().1)
    }
}

type Built = Result<http::Request<Vec<u8>>, kube::core::request::Error>;

/// One namespace of a cluster.
pub(crate) struct Api {
    client: Client,
    server: String,
    namespace: String,
    runtime: Runtime,
}

impl Api {
    /// Reads the credentials. The first request connects.
    pub fn connect(namespace: Option<&str>) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let mut config = runtime.block_on(configuration())?;
        // The manager tries again by itself, and must look at the repository meanwhile.
        config.default_retry = false;
        let url = &config.cluster_url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let server = format!("{}{port}", url.host().unwrap_or_default());
        let namespace = namespace.unwrap_or(&config.default_namespace).to_owned();
        let client = runtime.block_on(async { Client::try_from(config) }).map_err(|error| {
            Error::config(format!("cannot use the credentials for Kubernetes: {}", causes(&error)))
        })?;
        Ok(Self { client, server, namespace, runtime })
    }

    pub fn list(&self, kind: Kind, which: &ListParams) -> Result<Vec<Value>> {
        self.items(kind, self.path(kind).list(which))
    }

    /// As [`list`](Self::list), with only the `metadata` of each.
    pub fn list_metadata(&self, kind: Kind, which: &ListParams) -> Result<Vec<Value>> {
        self.items(kind, self.path(kind).list_metadata(which))
    }

    fn items(&self, kind: Kind, request: Built) -> Result<Vec<Value>> {
        let mut list =
            self.send(request).map_err(|error| self.classify(Right("list", kind), error))?;
        Ok(list
            .get_mut("items")
            .and_then(Value::as_array_mut)
            .map(std::mem::take)
            .unwrap_or_default())
    }

    /// One of that name which is there already is as good: an earlier request has made it.
    pub fn create_job(&self, job: &Value) -> Result<()> {
        self.post_job(job, "")
    }

    pub fn rehearse_job(&self, job: &Value) -> Result<()> {
        self.post_job(job, "&dryRun=All")
    }

    fn post_job(&self, job: &Value, options: &str) -> Result<()> {
        // Unless it is strict, the server drops a misspelt field. `PostParams` cannot ask for that.
        let url = format!("{}?fieldValidation=Strict{options}", self.path(Kind::Jobs).url_path);
        let request = http::Request::post(url).header("content-type", "application/json");
        let request = request.body(job.to_string().into_bytes());
        self.change(
            Right("create", Kind::Jobs),
            request.map_err(kube::core::request::Error::BuildRequest),
            409,
        )
    }

    /// What it owns goes with it, as a Job's pods do.
    pub fn delete(&self, kind: Kind, name: &str) -> Result<()> {
        let request = self.path(kind).delete(name, &DeleteParams::background());
        self.change(Right("delete", kind), request, 404)
    }

    /// The status `needless` says that the change was already made.
    fn change(&self, right: Right, request: Built, needless: u16) -> Result<()> {
        match self.send(request) {
            Err(Failure::Status(code, _)) if code == needless => Ok(()),
            sent => sent.map(drop).map_err(|failure| self.classify(right, failure)),
        }
    }

    pub fn missing_rights(&self) -> Result<Vec<Error>> {
        let mut missing = Vec::new();
        for right in RIGHTS {
            let is_allowed = self.may(right).map_err(|failure| self.explain(right, failure))?;
            missing.extend((!is_allowed).then(|| self.lacks(right)));
        }
        Ok(missing)
    }

    fn may(&self, Right(verb, kind): Right) -> Result<bool, Failure> {
        let (group, resource) = kind.group_and_name();
        let asked = json!({ "namespace": self.namespace, "verb": verb, "group": group, "resource": resource });
        let review = json!({ "spec": { "resourceAttributes": asked } }).to_string().into_bytes();
        let reviews = Request::new("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews");
        Ok(self.send(reviews.create(&PostParams::default(), review))?["status"]["allowed"] == true)
    }

    fn path(&self, kind: Kind) -> Request {
        let namespace = &self.namespace;
        Request::new(match kind.group_and_name() {
            ("", name) => format!("/api/v1/namespaces/{namespace}/{name}"),
            (group, name) => format!("/apis/{group}/v1/namespaces/{namespace}/{name}"),
        })
    }

    fn send(&self, request: Built) -> Result<Value, Failure> {
        let request = request.map_err(|error| Failure::Status(400, error.to_string()))?;
        let answer = async { tokio::time::timeout(TIMEOUT, self.client.request(request)).await };
        match self.runtime.block_on(answer) {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(kube::Error::Api(status))) => Err(Failure::Status(status.code, status.message)),
            Ok(Err(error)) => Err(Failure::Silence(causes(&error))),
            Err(_) => Err(Failure::Silence(format!("no answer in {TIMEOUT:?}"))),
        }
    }

    /// A missing right and a full quota have the same status, so the server is asked which it is.
    fn classify(&self, right: Right, failure: Failure) -> Error {
        match failure {
            Failure::Status(403, _) if matches!(self.may(right), Ok(false)) => self.lacks(right),
            failure => self.explain(right, failure),
        }
    }

    fn explain(&self, right: Right, failure: Failure) -> Error {
        let (code, cause) = match failure {
            Failure::Status(code, cause) => (code, cause),
            Failure::Silence(cause) => {
                let message = format!("cannot reach Kubernetes at {}: {cause}", self.server);
                return Error::new(class::CONNECTION, message);
            }
        };
        let message = format!("Kubernetes at {} refuses to {right}: {cause}", self.server);
        match code {
            401 => Error::new(DENIED, message).with_hint("renew the manager's credentials"),
            403 => Error::new(NOT_ADMITTED, message),
            400 | 422 => Error::config(message).with_hint("mend the pod template"),
            408 | 409 | 429 | 500.. => Error::new(class::CONNECTION, message),
            _ => Error::config(message),
        }
    }

    fn lacks(&self, right: Right) -> Error {
        let (namespace, (group, resource)) = (&self.namespace, right.1.group_and_name());
        Error::new(
            DENIED,
            format!("the manager lacks the right to {right} in the namespace `{namespace}`"),
        )
        .with_hint(format!(
            "give its Role the verb `{}` on `{resource}` of the API group \"{group}\"",
            right.0
        ))
    }
}

enum Failure {
    Status(u16, String),
    Silence(String),
}

/// A `KUBECONFIG` that cannot be read must not lead to another cluster.
async fn configuration() -> Result<Config> {
    if std::env::var_os("KUBECONFIG").is_none() {
        return Config::infer().await.map_err(|_| {
            Error::config("neither ~/.kube/config nor a service account names a usable cluster")
                .with_hint(
                    "set KUBECONFIG, or run the manager in a pod that has its account's token",
                )
        });
    }
    Config::from_kubeconfig(&KubeConfigOptions::default()).await.map_err(|error| {
        let cause = match error {
            // The parser's words may quote a token.
            KubeconfigError::Parse(_) => "it is no valid kubeconfig".to_owned(),
            error => causes(&error),
        };
        Error::config(format!("cannot use the file that KUBECONFIG names: {cause}"))
    })
}

fn causes(error: &dyn std::error::Error) -> String {
    let sources = std::iter::successors(error.source(), |&error| error.source());
    sources.map(ToString::to_string).fold(error.to_string(), |all, cause| {
        match all.contains(&cause) {
            true => all,
            false => format!("{all}: {cause}"),
        }
    })
}
