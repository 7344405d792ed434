//! Forms, which the script sends to the API as JSON.

use chunkwise_core::{JobExecution, ParameterSpec, Type};
use maud::{Markup, html};

use crate::catalog::Served;

pub(crate) fn type_name(spec: &ParameterSpec) -> &'static str {
    if spec.is_path { "path" } else { spec.ty.name() }
}

/// A default may come from the environment, and be a URL with a password.
pub(crate) fn shown_default(spec: &ParameterSpec) -> Option<String> {
    let text = spec.default.as_ref().filter(|_| !spec.secret)?.to_string();
    (!text.contains("://") && !text.to_lowercase().contains("password")).then_some(text)
}

/// `route` is below `api/`. A refresh leaves a form alone for as long as it has that route.
pub(super) fn action(route: &str, content: Markup) -> Markup {
    html! { form method="post" action={ "api/" (route) } data-api { (content) output role="alert" {} } }
}

/// Left empty, it is not sent.
pub(super) fn field(
    spec: &ParameterSpec,
    is_required: bool,
    placeholder: Option<String>,
) -> Markup {
    let name = format!("parameters.{}", spec.name);
    let example = match spec.ty {
        Type::Timestamp => Some("2025-01-31 23:59:30"),
        Type::Timestamptz => Some("2025-01-31 23:59:30+01:00"),
        _ => None,
    };
    let kind = match spec.ty {
        _ if spec.secret => "password",
        Type::Date => "date",
        _ => "text",
    };
    html! { label.field {
        span {
            (spec.name) " "
            small.muted {
                (type_name(spec))
                @if spec.secret { ", secret" } @else if !spec.identifying { ", not identifying" }
                @if is_required { ", required" }
                @if let Some(default) = placeholder.as_ref().filter(|_| kind == "date") { ", default " (default) }
            }
        }
        @if spec.ty == Type::Boolean && !spec.secret {
            select name=(name) required[is_required] {
                option value="" { @if let Some(default) = &placeholder { "default: " (default) } }
                option { "true" }
                option { "false" }
            }
        } @else {
            input type=(kind) name=(name) required[is_required] placeholder=[placeholder.as_deref().or(example)]
                autocomplete="off" autocapitalize="off" spellcheck="false";
        }
    } }
}

/// For a Spring job, which takes parameters that it does not declare.
pub(super) fn undeclared(example: &str) -> Markup {
    html! { label.field {
        span { "Parameters " small.muted { "one a line: name=value, or name=value,type,identifying" } }
        textarea name="lines" rows="3" placeholder=(example) autocapitalize="off" spellcheck="false" {}
    } }
}

/// The parameters that a further execution of its instance can be given.
pub(super) fn further(served: Option<&Served>, execution: &JobExecution) -> Markup {
    let specs = served.iter().flat_map(|served| served.definition.specs());
    let (needed, optional): (Vec<_>, Vec<_>) = specs
        .filter(|spec| !spec.identifying)
        .partition(|spec| spec.secret && spec.default.is_none());
    let is_spring = served.is_some_and(|served| served.definition.is_spring());
    html! {
        @for spec in needed { (field(spec, true, None)) }
        @if is_spring || !optional.is_empty() {
            details {
                summary { "Change parameters" }
                @for spec in optional {
                    (field(spec, false, execution.parameters.value(&spec.name).map(ToString::to_string)))
                }
                @if is_spring { (undeclared("limit=10,java.lang.Long")) }
            }
        }
    }
}
