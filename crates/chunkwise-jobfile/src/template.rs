//! The syntax of late binding: text with `${namespace.name}` in it.

use std::fmt;

use chunkwise_core::{Error, Result};

use crate::document::{Node, Reading, quoted};
use crate::footprint::Mention;
use crate::suggest;

/// Where a variable's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Namespace {
    Env,
    Params,
    Job,
    Step,
}

impl Namespace {
    pub const ALL: &[Self] = &[Self::Env, Self::Params, Self::Job, Self::Step];
    /// A step's context comes out of its database, once it may start and that database is known.
    pub const BEFORE_THE_STEP: &[Self] = &[Self::Env, Self::Params, Self::Job];

    pub fn name(self) -> &'static str {
        match self {
            Self::Env => "env",
            Self::Params => "params",
            Self::Job => "job",
            Self::Step => "step",
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|namespace| namespace.name() == name)
    }
}

/// A variable, as `${params.day}` names one.
pub(crate) struct Reference {
    pub namespace: Namespace,
    pub name: String,
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${{{}.{}}}", self.namespace.name(), self.name)
    }
}

pub(crate) enum Piece {
    Text(String),
    Variable(Reference),
}

/// A string of the job file, split at its variables.
pub(crate) struct Template(pub Vec<Piece>);

impl Template {
    /// Reads a string that may name variables of the `allowed` namespaces.
    pub fn read(node: Node<'_>, allowed: &[Namespace]) -> Option<Self> {
        let pieces = split(node.string()?).into_iter().map(|part| match part {
            Part::Text(text) => Some(Piece::Text(text)),
            Part::Braced(inner) => {
                node.accept(reference(node, inner, allowed)).map(Piece::Variable)
            }
            Part::Unclosed => {
                node.refuse(Error::config("a `${` is not closed").with_hint(LITERAL_HINT))
            }
        });
        pieces.collect::<Vec<_>>().into_iter().collect::<Option<_>>().map(Self)
    }

    /// The text, if it names no variable.
    pub fn literal(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The variable, if there is nothing else.
    pub fn sole_variable(&self) -> Option<&Reference> {
        match &self.0[..] {
            [Piece::Variable(reference)] => Some(reference),
            _ => None,
        }
    }
}

const LITERAL_HINT: &str = "write a variable as `${params.NAME}`, and a literal `${` as `$${`";

enum Part<'t> {
    Text(String),
    Braced(&'t str),
    Unclosed,
}

fn split(mut rest: &str) -> Vec<Part<'_>> {
    let (mut parts, mut text) = (Vec::new(), String::new());
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            text.extend([before, "${"]);
            rest = after;
            continue;
        }
        text.push_str(before);
        parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
        let Some((inner, after)) = after.split_once('}').filter(|(inner, _)| !inner.contains("${"))
        else {
            parts.push(Part::Unclosed);
            return parts;
        };
        parts.push(Part::Braced(inner));
        rest = after;
    }
    text.push_str(rest);
    parts.extend((!text.is_empty()).then_some(Part::Text(text)));
    parts
}

fn reference(node: Node<'_>, inner: &str, allowed: &[Namespace]) -> Result<Reference> {
    let (prefix, name) = inner.split_once('.').unwrap_or((inner, ""));
    let Some(namespace) = Namespace::named(prefix).filter(|_| is_name(name)) else {
        // Braces that name no variable may be part of a password.
        let written = match node.place().is_quotable() {
            true => quoted(&format!("${{{inner}}}")),
            false => "what stands in `${...}`".to_owned(),
        };
        let hint = "write `${params.NAME}`, `${env.NAME}`, `${job.NAME}` or `${step.NAME}`, \
                    and a literal `${` as `$${`";
        return Err(Error::config(format!("{written} is not a variable")).with_hint(hint));
    };
    if !allowed.contains(&namespace) {
        let allowed: Vec<_> = allowed.iter().map(|n| format!("`${{{}.NAME}}`", n.name())).collect();
        let message = format!("`${{{prefix}.NAME}}` is not known yet when this value is needed");
        let hint = match allowed.is_empty() {
            true => "write the value out".to_owned(),
            false => format!("use {}", allowed.join(" or ")),
        };
        return Err(Error::config(message).with_hint(hint));
    }
    if namespace == Namespace::Params {
        declared_parameter(node.reading, name)?;
    } else if namespace == Namespace::Step {
        node.names_step_value(name);
    }
    Ok(Reference { namespace, name: name.to_owned() })
}

/// Whether both `${params.NAME}` and `NAME=VALUE` can spell `name`.
pub(crate) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

pub(crate) fn declared_parameter(reading: &Reading<'_>, name: &str) -> Result<()> {
    if reading.uses_parameter(name) {
        return Ok(());
    }
    let declared = reading.parameters.borrow();
    Err(undeclared_parameter(name, declared.iter().map(String::as_str)))
}

pub(crate) fn undeclared_parameter<'k>(
    name: &str,
    declared: impl Iterator<Item = &'k str> + Clone,
) -> Error {
    Error::config(format!("the job has no parameter {}", quoted(name))).with_hint(suggest::hint(
        name,
        "parameters",
        declared,
    ))
}

/// `text` with `$${` as a literal, or else the inside of its first `${...}`, if that is closed.
fn unbound(text: &str) -> Result<String, Option<&str>> {
    let parts = split(text).into_iter().map(|part| match part {
        Part::Text(text) => Ok(text),
        Part::Braced(inner) => Err(Some(inner)),
        Part::Unclosed => Err(None),
    });
    parts.collect()
}

/// A name that is needed before any variable is known.
pub(crate) fn fixed(text: &str) -> Result<String> {
    unbound(text).map_err(|_| {
        Error::config("this name is fixed, so `${...}` is not filled in here")
            .with_hint("write a literal `${` as `$${`")
    })
}

/// Code, into which no text is pasted: its variables are bound as values.
#[derive(Clone, Copy)]
pub(crate) enum Language {
    Sql,
    Expression,
}

impl Language {
    pub fn read(self, node: Node<'_>) -> Option<String> {
        let code = node.string()?;
        if matches!(self, Self::Sql) {
            Mention::note_sql(node, code);
        }
        node.accept(unbound(code).map_err(|inner| {
            let name = match self {
                Self::Sql => "SQL",
                Self::Expression => "an expression",
            };
            let inner = inner.filter(|inner| is_name(inner) && inner.contains('.'));
            Error::config(format!("`${{...}}` is not filled in inside {name}"))
                .with_hint(self.spelling(inner.unwrap_or("params.NAME")))
        }))
    }

    /// Checks a `variable`, such as `params.day`, that the code at `node` names.
    pub fn check_variable(self, node: Node<'_>, variable: &str) -> Option<()> {
        let (prefix, name) = variable.split_once('.').unwrap_or(("", variable));
        node.accept(match Namespace::named(prefix) {
            Some(Namespace::Params) => declared_parameter(node.reading, name),
            Some(Namespace::Job) => Ok(()),
            Some(Namespace::Step) => {
                node.names_step_value(name);
                Ok(())
            }
            Some(Namespace::Env) | None => {
                let written = quoted(&format!("{}{variable}", self.sigil()));
                Err(Error::config(format!("{written} is not a parameter or a context value"))
                    .with_hint(self.spelling(variable)))
            }
        })
    }

    fn sigil(self) -> &'static str {
        match self {
            Self::Sql => ":",
            Self::Expression => "",
        }
    }

    /// How to get at `variable` in this language.
    fn spelling(self, variable: &str) -> String {
        let sigil = self.sigil();
        match variable.split_once('.').and_then(|(prefix, _)| Namespace::named(prefix)) {
            Some(Namespace::Env) => format!(
                "declare a parameter with `default = \"${{{variable}}}\"`, and write \
                 `{sigil}params.NAME`"
            ),
            Some(_) => format!("write `{sigil}{variable}`, with no quotes around it"),
            None => format!("write `{sigil}params.NAME`, `{sigil}job.NAME` or `{sigil}step.NAME`"),
        }
    }
}
