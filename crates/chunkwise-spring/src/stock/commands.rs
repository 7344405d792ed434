//! `SystemCommandTasklet`.

use crate::context::{Bean, Piece, Shape, Text, all};
use crate::table::{Table, literal};

pub(super) fn tasklet(bean: &Bean<'_>) -> Option<Table> {
    // A stop or a timeout always ends the command, and is noticed at once.
    bean.ignore(&[
        "terminationCheckInterval",
        "interruptOnCancel",
        "taskExecutor",
        "jobExplorer",
        "jobRepository",
    ]);
    let mut table = Table::of_type("command", bean.spot());
    if let Some(command) = bean.require("command") {
        // Spring cuts one text at its commas. Before version 5, Java cut it at its spaces.
        let words = command.texts().map(|words| {
            if let ([line], Shape::Text(_)) = (&words[..], command.shape()) {
                line.split(char::is_whitespace)
            } else {
                words
            }
        });
        if let Some(words) = words {
            table.set_at(
                "argv",
                words.iter().map(Text::template).collect::<Vec<_>>(),
                command.spot(),
            );
        }
    }
    table.set_some(
        "timeout",
        bean.get("timeout")
            .and_then(|it| it.template())
            .map(|millis| format!("{}ms", millis.trim())),
    );
    table.set_some(
        "folder",
        bean.get("workingDirectory")
            .and_then(|it| it.template())
            .map(|folder| format!("file:{folder}")),
    );
    if let Some(variables) = bean.get("environmentParams") {
        bean.note(
            "the command inherits the environment besides these \
             variables, where Java gives it only them",
        );
        let pairs = variables.texts().and_then(|texts| {
            all(texts
                .into_iter()
                .map(|text| variable(text).or_else(|| variables.must_be("a list of NAME=VALUE"))))
        });
        table.set_some("env", pairs.map(toml::Table::from_iter));
    }
    let outcomes = bean.get("systemProcessExitCodeMapper").and_then(|mapper| mapper.bean(outcomes));
    table.set_some("outcomes", outcomes.filter(|outcomes| !outcomes.is_empty()));
    Some(table)
}

fn variable(mut text: Text) -> Option<(String, toml::Value)> {
    let Piece::Literal(first) = text.0.first_mut()? else { return None };
    let (name, value) =
        first.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))?;
    *first = value;
    Some((name, text.template().into()))
}

/// The statuses that complete the step with an exit code.
fn outcomes(mapper: &Bean<'_>) -> Option<toml::Table> {
    match mapper.stock() {
        "SimpleSystemProcessExitCodeMapper" => return Some(toml::Table::new()),
        "ConfigurableSystemProcessExitCodeMapper" => {}
        _ => {
            return mapper.refuse(format!(
                "{} has no counterpart; a job file gives a command its `outcomes`",
                mapper.subject()
            ));
        }
    }
    let mappings = mapper.require("mappings")?;
    let rules =
        all(mappings.map()?.iter().map(|(status, code)| status.literal().zip(code.literal())))?;
    let code_of = |status: &str| {
        rules.iter().rfind(|(known, _)| known.trim() == status).map(|(_, code)| code.trim())
    };
    let otherwise = code_of("else").or_else(|| mappings.must_be("a map with the key `else`"))?;
    let mut outcomes = toml::Table::new();
    for status in (0..=u8::MAX).map(|status| status.to_string()) {
        match (status.as_str(), code_of(&status).unwrap_or(otherwise)) {
            ("0", "FAILED") => return mappings.refuse("the status 0 cannot fail a step here"),
            ("0", "COMPLETED") | (_, "FAILED") => {}
            (_, code) => _ = outcomes.insert(status.clone(), literal(code).into()),
        }
    }
    Some(outcomes)
}
