//! `[parameters]`: what a job takes, and how the text of a command line becomes that.

use std::collections::BTreeMap;
use std::path::Path;

use chunkwise_core::{Error, JobParameters, ParameterSpec, Result, Scope, Type, Value};
use toml::de::DeValue;

use crate::binder::{Binder, Filled, Stage};
use crate::document::{Node, Place, holds_credentials, quoted};
use crate::template::{self, Namespace, Piece, Template};
use crate::{Problem, paths};

/// The declared parameters, by name.
#[derive(Default)]
pub(crate) struct Parameters(BTreeMap<String, Parameter>);

struct Parameter {
    name: String,
    place: Place,
    kind: Kind,
    default: Option<(Template, Place)>,
    identifying: bool,
    secret: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Value(Type),
    Path,
}

impl Parameters {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let mut declared = BTreeMap::new();
        // The sound ones are kept beside a faulty one, so that expressions can still be checked.
        node.entries(|node| {
            node.reading.parameters.borrow_mut().insert(node.key().to_owned());
            declared.extend(Parameter::read(node).map(|read| (read.name.clone(), read)));
            Some(())
        })?;
        Some(Self(declared))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn type_of(&self, name: &str) -> Option<Type> {
        self.0.get(name).map(|parameter| parameter.kind.stored_type())
    }

    /// The declarations for the engine. A default that the environment leaves open is none.
    pub fn specs(&self) -> impl Iterator<Item = ParameterSpec> {
        self.0.values().map(|parameter| {
            let mut spec = ParameterSpec::new(&parameter.name, parameter.kind.stored_type());
            spec.default = parameter.default(&mut Binder::new(Stage::Use, &Scope::default(), None));
            spec.identifying = parameter.identifying;
            spec.secret = parameter.secret;
            spec
        })
    }

    /// The values that `given` and the defaults yield, and what is wrong with the others.
    pub fn resolve(
        &self,
        given: &[(String, String)],
        stage: Stage,
        file: &Place,
    ) -> (JobParameters, Vec<Problem>) {
        let nothing = Scope::default();
        let mut binder = Binder::new(stage, &nothing, None);
        let mut texts = BTreeMap::new();
        for (name, text) in given {
            if !self.0.contains_key(name) {
                let declared = self.0.keys().map(String::as_str);
                binder.report(file, template::undeclared_parameter(name, declared));
            } else if texts.insert(name, text).is_some() {
                binder.report(file, Error::config(format!("parameter `{name}` is given twice")));
            }
        }
        let mut values = JobParameters::new();
        for (name, parameter) in &self.0 {
            values = match parameter.value(texts.get(name).map(|text| text.as_str()), &mut binder) {
                Some(value) if parameter.secret => values.with_secret(name, value),
                Some(value) if parameter.identifying => values.with(name, value),
                Some(value) => values.with_non_identifying(name, value),
                None => values,
            };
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
            let (name, place) = (name.to_owned(), node.key_place());
            Some(Self { name, place, kind: kind?, default, identifying, secret })
        })?;
        Binder::try_out(node, |binder| parameter.default(binder));
        Some(parameter)
    }

    fn value(&self, given: Option<&str>, binder: &mut Binder<'_>) -> Option<Value> {
        let name = &self.name;
        if let Some(text) = given {
            let value = self.kind.parse(text, Path::new(""), self.secret);
            return binder
                .accept(&self.place, value.map_err(|e| e.about(format!("parameter `{name}`"))));
        }
        if self.default.is_none() && binder.stage != Stage::Review {
            let error = Error::config(format!("parameter `{name}` is missing"));
            let hint = format!("give it as {name}={}", self.kind.name().to_uppercase());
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
                let path = paths::normalised(&folder.join(text))?;
                let text = path.to_str().ok_or_else(|| Error::config("its full path is not UTF-8"));
                text.map(Value::from)
            }
        }
    }
}
