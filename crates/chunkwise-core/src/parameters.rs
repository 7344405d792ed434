//! What a launch is given, and what a job declares that it takes.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Error, FromValue, Result, Type, Value};

/// The longest name and value that Spring Batch's tables hold, in characters.
pub(crate) const MAX_NAME: usize = 100;
const MAX_VALUE: usize = 2500;

/// One parameter of a launch.
#[derive(Clone)]
#[non_exhaustive]
pub struct JobParameter {
    /// Its value.
    pub value: Value,
    /// Whether another value makes another job instance.
    pub identifying: bool,
    /// Whether it is never stored or shown. A secret never identifies.
    pub secret: bool,
    /// The Java class that it was given with.
    class: Option<String>,
}

impl JobParameter {
    pub(crate) fn of_class(value: Value, class: &str, identifying: bool) -> Self {
        Self { value, identifying, secret: false, class: Some(class.to_owned()) }
    }

    /// `spec`, unless it has a Java class: to Spring Batch, another class makes another instance.
    pub(crate) fn declared_as(&self, spec: ParameterSpec) -> ParameterSpec {
        match self.class.as_ref().and(self.value.ty()) {
            Some(ty) => ParameterSpec { ty, identifying: self.identifying, ..spec },
            None => spec,
        }
    }

    /// The Java class under which it is stored and hashed.
    #[doc(hidden)]
    pub fn java_class(&self) -> &str {
        self.class
            .as_deref()
            .unwrap_or(crate::spring::java_class(self.value.ty().unwrap_or(Type::Text)))
    }
}

impl PartialEq for JobParameter {
    fn eq(&self, other: &Self) -> bool {
        (&self.value, self.identifying, self.secret, self.java_class())
            == (&other.value, other.identifying, other.secret, other.java_class())
    }
}

impl fmt::Debug for JobParameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value: &dyn fmt::Debug = if self.secret { &"***" } else { &self.value };
        write!(f, "{value:?}{}", if self.identifying { " (identifying)" } else { "" })
    }
}

/// The parameters of a launch, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobParameters(BTreeMap<String, JobParameter>);

impl JobParameters {
    /// No parameters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an identifying parameter. Where the job declares it, the declaration decides.
    pub fn with(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.insert(name.into(), value.into(), true, false)
    }

    /// Adds a parameter that may change from one execution of an instance to the next.
    pub fn with_non_identifying(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.insert(name.into(), value.into(), false, false)
    }

    /// Adds a parameter that is never stored or shown.
    pub fn with_secret(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.insert(name.into(), value.into(), false, true)
    }

    /// Adds a parameter as it is, such as one of another launch or [Spring Batch's](crate::spring::parameter).
    pub fn with_parameter(mut self, name: impl Into<String>, parameter: JobParameter) -> Self {
        let identifying = parameter.identifying && !parameter.secret;
        self.0.insert(name.into(), JobParameter { identifying, ..parameter });
        self
    }

    fn insert(self, name: String, value: Value, identifying: bool, secret: bool) -> Self {
        self.with_parameter(name, JobParameter { value, identifying, secret, class: None })
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&JobParameter> {
        self.0.get(name)
    }

    /// The value of that name, if there is one.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.get(name).map(|parameter| &parameter.value)
    }

    /// The value of that name as a Rust type.
    pub fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        let value = self.value(name).ok_or_else(|| missing(name))?;
        value.get().map_err(|error| invalid(name, error.message()))
    }

    /// Every parameter, in name order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &JobParameter)> {
        self.0.iter().map(|(name, parameter)| (name.as_str(), parameter))
    }

    /// The names of the identifying parameters, in order.
    pub fn identifying_names(&self) -> Vec<String> {
        self.iter().filter(|(_, p)| p.identifying).map(|(name, _)| name.to_owned()).collect()
    }

    /// `error` with the value of every secret parameter replaced by stars.
    pub fn hide_secrets(&self, error: Error) -> Error {
        let secrets = self.0.values().filter(|parameter| parameter.secret);
        secrets.fold(error, |error, secret| error.hiding(&secret.value.to_string()))
    }

    /// `text` with the value of every secret parameter replaced by stars.
    pub fn without_secrets(&self, text: &str) -> String {
        self.hide_secrets(Error::config(text)).cause()
    }

    /// Fails if `value`, which is to be stored and was made from the parameters `used`, shows a secret one.
    #[doc(hidden)]
    pub fn refuse_to_store<'a>(
        &self,
        value: &Value,
        used: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let shows = |name: &&str| {
            self.0.get(*name).is_some_and(|given| {
                let secret = given.value.to_string().to_lowercase();
                given.secret
                    && !secret.is_empty()
                    && value.to_string().to_lowercase().contains(&secret)
            })
        };
        used.into_iter().find(shows).map_or(Ok(()), |name| {
            Err(Error::config(format!("this would store the secret parameter `{name}`")))
        })
    }

    /// These parameters, with `others` in place of those of the same name.
    pub(crate) fn merged(&self, others: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(others.0.clone()).collect())
    }

    /// Those that `keep` accepts.
    pub fn only(&self, keep: impl Fn(&str, &JobParameter) -> bool) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|name, parameter| keep(name, parameter));
        kept
    }

    /// Applies `declared` to what was given: types, defaults and flags. Lists every problem.
    pub(crate) fn resolve(
        &self,
        declared: &[ParameterSpec],
        takes_any: bool,
    ) -> Result<Self, Vec<Error>> {
        let mut problems = Vec::new();
        let mut resolved = self.clone();
        for spec in declared {
            let secret = spec.secret || self.0.get(&spec.name).is_some_and(|given| given.secret);
            match spec.value_from(self.value(&spec.name), secret) {
                Ok(value) => {
                    let unconverted = self.0.get(&spec.name).filter(|given| given.value == value);
                    let (class, identifying) =
                        (unconverted.and_then(|given| given.class.clone()), spec.identifying);
                    resolved = resolved.with_parameter(
                        &spec.name,
                        JobParameter { value, identifying, secret, class },
                    );
                }
                Err(problem) => problems.push(problem),
            }
        }
        for (name, parameter) in resolved.iter() {
            if takes_any || declared.iter().any(|spec| spec.name == name) {
                problems.extend(unstorable(name, parameter).map(|why| invalid(name, &why)));
            } else {
                problems.push(undeclared(name, declared));
            }
        }
        if problems.is_empty() { Ok(resolved) } else { Err(problems) }
    }
}

fn unstorable(name: &str, parameter: &JobParameter) -> Option<String> {
    let text = parameter.value.to_string();
    if parameter.value.is_null() {
        Some("it cannot be NULL".to_owned())
    } else if name.chars().count() > MAX_NAME {
        Some(format!("a name has at most {MAX_NAME} characters"))
    } else if !parameter.secret && text.chars().count() > MAX_VALUE {
        Some(format!("a value has at most {MAX_VALUE} characters"))
    } else {
        text.contains('\0').then(|| "a value cannot hold a NUL character".to_owned())
    }
}

fn missing(name: &str) -> Error {
    Error::config(format!("parameter `{name}` is missing"))
        .with_hint(format!("give it as {name}=VALUE"))
}

fn invalid(name: &str, why: &str) -> Error {
    Error::config(format!("parameter `{name}`: {why}"))
}

fn undeclared(name: &str, declared: &[ParameterSpec]) -> Error {
    let names: Vec<_> = declared.iter().map(|spec| spec.name.as_str()).collect();
    let takes = if names.is_empty() { "no parameters".to_owned() } else { names.join(", ") };
    Error::config(format!("the job has no parameter `{name}`"))
        .with_hint(format!("it takes {takes}"))
}

/// A parameter that a job declares. It is required and identifying unless it says otherwise.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct ParameterSpec {
    /// Its name.
    pub name: String,
    /// The type that a given value is converted to.
    pub ty: Type,
    /// Its value when none is given.
    pub default: Option<Value>,
    /// Whether another value makes another job instance.
    pub identifying: bool,
    /// Whether it is never stored or shown.
    pub secret: bool,
    /// Whether it names a file or a folder.
    pub is_path: bool,
}

crate::opaque_debug!(ParameterSpec);

impl ParameterSpec {
    /// A required, identifying parameter.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            default: None,
            identifying: true,
            secret: false,
            is_path: false,
        }
    }

    /// A text that names a file or a folder. A server takes it only within its allowed folders.
    pub fn path(name: impl Into<String>) -> Self {
        Self { is_path: true, ..Self::new(name, Type::Text) }
    }

    /// Makes it optional.
    pub fn default(self, value: impl Into<Value>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    /// Lets it change from one execution of an instance to the next.
    pub fn non_identifying(self) -> Self {
        Self { identifying: false, ..self }
    }

    /// Keeps it out of the repository, the logs and every message.
    pub fn secret(self) -> Self {
        Self { identifying: false, secret: true, ..self }
    }

    pub(crate) fn value_from(&self, given: Option<&Value>, secret: bool) -> Result<Value> {
        let value = given.or(self.default.as_ref()).ok_or_else(|| missing(&self.name))?;
        value.convert(self.ty).map_err(|error| match secret {
            true => invalid(&self.name, &format!("its value is not of type {}", self.ty)),
            false => invalid(&self.name, error.message()),
        })
    }
}
