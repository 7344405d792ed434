//! `[parameters]`: what a job takes, and how the text of a command line becomes that.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{Error, JobParameters, ParameterSpec, Result, Scope, Type, Value};
use toml::de::DeValue;

use crate::binder::{Binder, Filled, Stage};
use crate::document::{Node, Place, holds_credentials, quoted};
use crate::notation::Notation;
use crate::template::{self, Namespace, Piece, Template};
use crate::validator::Validator;
use crate::{Problem, paths, scratch};

/// The declared parameters, by name.
#[derive(Default)]
pub(crate) struct Parameters {
    declared: BTreeMap<String, Parameter>,
    /// `run.id`, if the job takes it without declaring it.
    implied: Option<Parameter>,
    /// If it takes any others too, in Spring's notation: those that must be given.
    open: Option<Vec<String>>,
}

/// The `NAME=VALUE` pairs of a launch.
#[derive(Default)]
pub(crate) struct Arguments {
    given: Vec<(String, String)>,
    /// The names of those that have no value yet, and so must not get their default either.
    pending: Vec<String>,
}

impl Arguments {
    pub fn of(given: &[(String, String)]) -> Self {
        Self { given: given.to_vec(), pending: Vec::new() }
    }

    pub fn add(&mut self, name: &str, text: Option<String>) {
        match text {
            Some(text) => self.given.push((name.to_owned(), text)),
            None => self.pending.push(name.to_owned()),
        }
    }
}

struct Parameter {
    name: String,
    place: Place,
    kind: Kind,
    default: Option<(Template, Place)>,
    identifying: bool,
    secret: bool,
    /// Whether it may be left without any value.
    is_optional: bool,
    validator: Option<Arc<Validator>>,
}

#[derive(Clone, Copy)]
enum Kind {
    Value(Type),
    Path,
}

impl Parameters {
    pub const RUN_ID: &str = "run.id";

    pub fn read(node: Node<'_>) -> Option<Self> {
        // A validator may name a parameter that is declared behind its own.
        let nodes = node.entries(Some)?;
        node.reading.parameters.borrow_mut().extend(nodes.iter().map(|node| node.key().to_owned()));
        // The sound ones are kept beside a faulty one, so that expressions can still be checked.
        let sound = nodes.into_iter().filter_map(Parameter::read);
        Some(Self {
            declared: sound.map(|read| (read.name.clone(), read)).collect(),
            implied: None,
            open: None,
        })
    }

    /// Takes `run.id` as well, unless it is declared.
    pub fn imply_run_id(&mut self, file: &Place, is_optional: bool) {
        self.implied = (!self.declared.contains_key(Self::RUN_ID)).then(|| Parameter {
            name: Self::RUN_ID.to_owned(),
            place: file.clone(),
            kind: Kind::Value(Type::Integer),
            default: None,
            identifying: true,
            secret: false,
            is_optional,
            validator: None,
        });
    }

    pub fn take_any(&mut self, required: Vec<String>) {
        self.open = Some(required);
    }

    /// The declared names.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.declared.keys().map(String::as_str)
    }

    /// The names that may be given.
    pub fn accepted(&self) -> impl Iterator<Item = &str> {
        self.all().map(|parameter| parameter.name.as_str())
    }

    pub fn type_of(&self, name: &str) -> Option<Type> {
        self.get(name).map(|parameter| parameter.kind.stored_type())
    }

    pub fn is_path(&self, name: &str) -> bool {
        self.get(name).is_some_and(|parameter| matches!(parameter.kind, Kind::Path))
    }

    pub fn is_secret(&self, name: &str) -> bool {
        self.get(name).is_some_and(|parameter| parameter.secret)
    }

    pub fn is_required(&self, name: &str) -> bool {
        self.get(name).is_some_and(Parameter::is_required)
    }

    /// Where `name` is declared, unless that is as an identifying parameter of type `ty`.
    pub fn unless_identifying(&self, name: &str, ty: Type) -> Option<&Place> {
        let parameter = self.get(name)?;
        (!parameter.identifying || parameter.kind.stored_type() != ty).then_some(&parameter.place)
    }

    pub fn validators(&self) -> impl Iterator<Item = Arc<Validator>> {
        self.all().filter_map(|parameter| parameter.validator.clone())
    }

    fn get(&self, name: &str) -> Option<&Parameter> {
        self.declared.get(name).or(self.implied.as_ref().filter(|implied| implied.name == name))
    }

    fn all(&self) -> impl Iterator<Item = &Parameter> {
        self.declared.values().chain(&self.implied)
    }

    /// The declarations for the engine. A default that the environment leaves open is none.
    pub fn specs(&self) -> impl Iterator<Item = ParameterSpec> {
        self.declared.values().map(|parameter| {
            let mut spec = ParameterSpec::new(&parameter.name, parameter.kind.stored_type());
            spec.default = parameter.default(&mut Binder::new(Stage::Use, &Scope::default(), None));
            spec.identifying = parameter.identifying;
            spec.secret = parameter.secret;
            spec.is_path = matches!(parameter.kind, Kind::Path);
            spec
        })
    }

    /// The values that `arguments` and the defaults yield, and what is wrong with the others.
    pub fn resolve(
        &self,
        arguments: &Arguments,
        stage: Stage,
        file: &Place,
    ) -> (JobParameters, Vec<Problem>) {
        let nothing = Scope::default();
        let mut binder = Binder::new(stage, &nothing, None);
        let mut texts = BTreeMap::new();
        for (name, text) in &arguments.given {
            if self.get(name).is_none() && self.open.is_none() {
                binder.report(file, template::undeclared_parameter(name, self.names()));
            } else if texts.insert(name, text).is_some() {
                binder.report(file, Error::config(format!("parameter `{name}` is given twice")));
            }
        }
        let mut values = JobParameters::new();
        for parameter in self.all().filter(|parameter| !arguments.pending.contains(&parameter.name))
        {
            let name = &parameter.name;
            let text = texts.get(name).map(|text| match self.open {
                Some(_) => Notation::of(text).into_value(),
                None => (*text).clone(),
            });
            values = match parameter.value(text.as_deref(), &mut binder) {
                Some(value) if parameter.secret => values.with_secret(name, value),
                Some(value) if parameter.identifying => values.with(name, value),
                Some(value) => values.with_non_identifying(name, value),
                None => values,
            };
        }
        for (name, text) in texts.iter().filter(|(name, _)| self.get(name).is_none()) {
            let parameter = Notation::of(text).parameter();
            let parameter = parameter.map_err(|error| error.about(format!("parameter `{name}`")));
            if let Some(parameter) = binder.accept(file, parameter) {
                values = values.with_parameter(*name, parameter);
            }
        }
        let is_missing =
            |name: &&String| values.value(name).is_none() && !arguments.pending.contains(name);
        for name in self
            .open
            .iter()
            .flatten()
            .filter(is_missing)
            .filter(|_| !matches!(stage, Stage::Load | Stage::Review))
        {
            binder.report(
                file,
                Error::config(format!("parameter `{name}` is missing"))
                    .with_hint(format!("give it as {name}=VALUE")),
            );
        }
        (values, binder.problems)
    }
}

impl Parameter {
    fn read(node: Node<'_>) -> Option<Self> {
        let name = node.key();
        if !template::is_name(name) || name.chars().count() > crate::job_file::MAX_NAME {
            let error = Error::config(format!("{} cannot be a parameter's name", quoted(name)));
            let hint = "use up to 100 letters, digits, `_`, `-` and `.`";
            node.report(&node.key_place(), error.with_hint(hint));
        }
        if !node.value().is_table() {
            return node.must_be("a table such as `{ type = \"text\" }`");
        }
        let parameter = node.table(&format!("parameter {}", quoted(name)), |table| {
            let kind = table.required("type", Kind::read);
            let default =
                table.optional("default", |node| Some((kind?.read_default(node)?, node.place())));
            let secret = table.optional("secret", Node::boolean).unwrap_or(false);
            let identifying = table.optional("identifying", |node| match node.boolean()? {
                true if secret => node.refuse(
                    Error::config("a secret parameter cannot be identifying")
                        .with_hint("it is never stored, so leave `identifying` out"),
                ),
                identifying => Some(identifying),
            });
            let identifying = identifying.unwrap_or(!secret);
            let validates = table.get("validate").or(table.get("message")).is_some();
            let validator =
                validates.then(|| Validator::read(table, Some(name))).flatten().map(Arc::new);
            let (name, place) = (name.to_owned(), node.key_place());
            Some(Self {
                name,
                place,
                kind: kind?,
                default,
                identifying,
                secret,
                is_optional: false,
                validator,
            })
        })?;
        Binder::try_out(node, |binder| parameter.default(binder));
        Some(parameter)
    }

    fn is_required(&self) -> bool {
        self.default.is_none() && !self.is_optional
    }

    fn value(&self, given: Option<&str>, binder: &mut Binder<'_>) -> Option<Value> {
        let name = &self.name;
        if let Some(text) = given {
            let value = self.kind.parse(text, Path::new(""), self.secret);
            return binder
                .accept(&self.place, value.map_err(|e| e.about(format!("parameter `{name}`"))));
        }
        if self.is_required() && !matches!(binder.stage, Stage::Load | Stage::Review) {
            let error = Error::config(format!("parameter `{name}` is missing"));
            let or_next = if name == Parameters::RUN_ID { ", or run with `--next`" } else { "" };
            let hint = format!("give it as {name}={}{or_next}", self.kind.name().to_uppercase());
            binder.report(&self.place, error.with_hint(hint));
        }
        self.default(binder)
    }

    fn default(&self, binder: &mut Binder<'_>) -> Option<Value> {
        let (template, place) = self.default.as_ref()?;
        let Filled { text, confidential } = binder.fill(template, place)?;
        let confidential = confidential || self.secret || !place.is_quotable();
        let value = self.kind.parse(&text, place.folder(), confidential);
        let subject = || format!("the default of parameter {}", quoted(&self.name));
        binder.accept(place, value.map_err(|error| error.about(subject())))
    }
}

impl Kind {
    fn read(node: Node<'_>) -> Option<Self> {
        let kinds = Type::ALL.iter().map(|ty| Self::Value(*ty)).chain([Self::Path]);
        node.choice("type", &kinds.map(|kind| (kind.name(), kind)).collect::<Vec<_>>())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Value(ty) => ty.name(),
            Self::Path => "path",
        }
    }

    fn stored_type(self) -> Type {
        match self {
            Self::Value(ty) => ty,
            Self::Path => Type::Text,
        }
    }

    fn read_default(self, node: Node<'_>) -> Option<Template> {
        use Type::{Boolean, Date, Decimal, Float, Integer, Time, Timestamp, Timestamptz};
        match (node.value(), self.stored_type()) {
            (DeValue::String(_), _) => Template::read(node, &[Namespace::Env]),
            (DeValue::Integer(_), Integer | Decimal | Float)
            | (DeValue::Float(_), Decimal | Float)
            | (DeValue::Boolean(_), Boolean)
            | (DeValue::Datetime(_), Date | Time | Timestamp | Timestamptz) => {
                Some(Template(vec![Piece::Text(node.digits())]))
            }
            _ => node.must_be(&format!("of type {}", self.name())),
        }
    }

    /// A relative path is relative to `folder`.
    fn parse(self, text: &str, folder: &Path, confidential: bool) -> Result<Value> {
        match self {
            Self::Value(ty) => Value::parse(text, ty).map_err(|error| {
                if confidential || holds_credentials(text) {
                    return Error::config(format!("its value is not of type {ty}"));
                }
                error
            }),
            Self::Path if text.is_empty() => Err(Error::config("a path cannot be empty")),
            Self::Path => {
                let path = scratch::path(paths::normalised(&folder.join(text))?);
                let text = path.to_str().ok_or_else(|| Error::config("its full path is not UTF-8"));
                text.map(Value::from)
            }
        }
    }
}
