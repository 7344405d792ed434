//! The user's pod, from which the workers are made.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chunkwise_core::{Error, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use serde_saphyr::Spanned;

use crate::fleet::OWN_VARIABLES;

/// No larger object fits into a cluster's store.
const MAX_BYTES: u64 = 1 << 20;

/// The manifest of a Pod, in YAML or JSON, whose container runs a worker.
#[derive(Clone)]
pub struct PodTemplate(Value);

chunkwise_core::opaque_debug!(PodTemplate);

impl PodTemplate {
    /// Reads the file, and checks what can be checked without a cluster.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let refuse = |error: Error| error.at(path.display());
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(Error::from(error).about("cannot read the pod template")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(refuse(Error::config("the pod template is larger than 1 MiB")));
        }
        let text = String::from_utf8(bytes)
            .map_err(|_| refuse(Error::config("the pod template is not UTF-8")))?;
        Self::parse(&text, &path.display().to_string())
    }

    /// As [`read`](Self::read), for a text that errors call `name`.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let place = |Flaw(line, error)| match line {
            0 => error.at(name),
            line => error.at(format_args!("{name}:{line}")),
        };
        let pod: Value = from_yaml(text).map_err(place)?;
        from_yaml::<Outline>(text).and_then(|outline| outline.check()).map_err(place)?;
        let metadata = &pod["metadata"];
        let metadata =
            json!({ "labels": metadata["labels"], "annotations": metadata["annotations"] });
        Ok(Self(json!({ "metadata": metadata, "spec": pod["spec"] })))
    }

    /// Its `spec` is an object with a list of `containers`, and its labels are an object or null.
    pub(crate) fn value(&self) -> &Value {
        &self.0
    }
}

/// A line, or 0 if there is none, and what is wrong there.
struct Flaw(u64, Error);

fn flaw<T>(at: &Spanned<T>, cause: &str, hint: &str) -> Result<(), Flaw> {
    Err(Flaw(at.referenced.line(), Error::config(cause).with_hint(hint)))
}

fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Flaw> {
    // kubectl reads a file mode such as 0400 as octal. A snippet could show a password.
    let options = serde_saphyr::options! { legacy_octal_numbers: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let (line, cause) = (
            error.location().map_or(0, |at| at.line()),
            error.render_with_formatter(&serde_saphyr::UserMessageFormatter),
        );
        let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
        Flaw(line, Error::config(cause))
    })
}

/// What a worker depends on. The API server judges the rest.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Outline {
    #[serde(rename = "apiVersion")]
    _api_version: Option<IgnoredAny>,
    kind: Option<Spanned<String>>,
    metadata: Option<Metadata>,
    spec: Spec,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(rename = "labels")]
    _labels: Option<BTreeMap<String, IgnoredAny>>,
    #[serde(rename = "annotations")]
    _annotations: Option<BTreeMap<String, IgnoredAny>>,
    namespace: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    containers: Spanned<Vec<Container>>,
    #[serde(default)]
    init_containers: Vec<Container>,
    restart_policy: Option<Spanned<String>>,
}

#[derive(Deserialize)]
struct Container {
    #[serde(rename = "name")]
    _name: String,
    #[serde(rename = "image")]
    _image: String,
    #[serde(default)]
    command: Vec<Spanned<String>>,
    #[serde(default)]
    args: Vec<Spanned<String>>,
    #[serde(default)]
    env: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    name: Spanned<String>,
    value: Option<Spanned<String>>,
}

impl Outline {
    fn check(&self) -> Result<(), Flaw> {
        let Spec { containers, init_containers, restart_policy } = &self.spec;
        if let Some(kind) = self.kind.as_ref().filter(|kind| kind.value != "Pod") {
            return flaw(kind, "the template must be a Pod", "the manager puts a Job around it");
        }
        if let Some(namespace) = self.metadata.as_ref().and_then(|own| own.namespace.as_ref()) {
            let hint = "set the `namespace` of the step's `workers`";
            return flaw(namespace, "a pod template has no namespace of its own", hint);
        }
        if let Some(policy) = restart_policy.as_ref().filter(|policy| policy.value != "Never") {
            let hint = "the manager replaces the pods that are lost";
            return flaw(policy, "`restartPolicy` must be `Never`, or left out", hint);
        }
        if containers.value.is_empty() {
            let hint = "add one that runs `chunkwise worker FILE`";
            return flaw(containers, "the pod has no container", hint);
        }
        containers.value.iter().chain(init_containers).try_for_each(Container::check)
    }
}

impl Container {
    fn check(&self) -> Result<(), Flaw> {
        let mut names = self.env.iter().map(|variable| &variable.name);
        if let Some(name) = names.find(|name| OWN_VARIABLES.contains(&name.value.as_str())) {
            return flaw(name, &format!("`{}` is set for each pod", name.value), "leave it out");
        }
        let values = self.env.iter().filter_map(|variable| variable.value.as_ref());
        let mut texts = values.chain(&self.command).chain(&self.args);
        texts.find(|text| has_password(&text.value)).map_or(Ok(()), |url| {
            let cause = "this URL has a password, which all who may list pods would see";
            flaw(url, cause, "put it into a Secret, and refer to that with `secretKeyRef`")
        })
    }
}

/// A `$` begins the name of a variable, which Kubernetes or a shell fills in.
fn has_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ']).next().unwrap_or(rest);
        let login = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
        login.is_some_and(|(_, password)| !password.is_empty() && !password.starts_with('$'))
    })
}
