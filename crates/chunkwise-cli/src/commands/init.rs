//! `chunkwise init`.

use std::path::{Path, absolute};

use chunkwise::sql::{Database, Dialect};
use chunkwise::{Error, Result, Type};
use serde_json::{Map, Value, json};

use crate::args::{Global, Init};
use crate::guess::{Column, Guess, Setting};
use crate::outcome::{Failure, Outcome, Status};
use crate::report::{self, thousands};

pub fn init(global: &Global, args: &Init) -> Outcome {
    let target = connection(&args.to).map_err(|error| Failure::usage(error.about("--to")))?;
    let guess = Guess::of(&args.sample, args.sheet.as_deref()).map_err(Failure::usage)?;
    let job = job_file(&args.sample, &guess, target).map_err(Failure::usage)?;
    if !global.json {
        report::print(job)?;
        guess.doubts.iter().for_each(|doubt| report::say(format!("check: {doubt}")));
        return Ok(Status::COMPLETED);
    }
    let settings =
        guess.settings.iter().map(|setting| (setting.key.to_owned(), setting.value.clone()));
    let reader: Map<_, _> =
        [("type".to_owned(), guess.reader.into())].into_iter().chain(settings).collect();
    let columns = guess.columns.iter().map(|column| {
        [("name".to_owned(), column.name.as_str().into())]
            .into_iter()
            .chain(keys(column))
            .collect::<Map<_, _>>()
    });
    report::print(json!({
        "job_file": job + "\n", "reader": reader, "columns": columns.collect::<Vec<_>>(),
        "records": guess.records, "doubts": guess.doubts, "errors": [],
    }))?;
    Ok(Status::COMPLETED)
}

/// The line that names the database, wherever the job file is saved, and without a password.
fn connection(url: &str) -> Result<String> {
    let url = url.trim();
    let variable = match Database::parse(url)?.dialect() {
        Dialect::Sqlite => {
            let path = url.trim_start_matches("sqlite:");
            let path = absolute_text(Path::new(path.strip_prefix("//").unwrap_or(path)))?;
            return Ok(entry("target", &format!("sqlite:{path}").into(), ""));
        }
        Dialect::Mysql => "MYSQL_PWD",
        _ => "PGPASSWORD",
    };
    let shown = crate::redact::without_password(url);
    Ok(match shown.split_once(":***@") {
        _ if shown == url && !url.contains('%') => entry("target", &url.into(), ""),
        Some((user, address)) if !address.contains(['*', '%']) => entry(
            "target",
            &format!("{user}@{address}").into(),
            &format!("The password comes from {variable}."),
        ),
        _ => "target = \"${env.DATABASE_URL}\"  # Set it to the URL, which may hold a password."
            .to_owned(),
    })
}

fn job_file(sample: &Path, guess: &Guess, target: String) -> Result<String> {
    let name = sample.file_prefix().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "records".to_owned() } else { words.join("_") };
    let table = &name[..name.floor_char_boundary(50)];
    let mut lines = vec![format!(
        "# Guessed from {} records. Save it as job.toml, then: chunkwise run job.toml [input=FILE]",
        thousands(guess.records as u64)
    )];
    lines.extend(guess.doubts.iter().map(|doubt| format!("# CHECK: {doubt}")));
    lines.extend([
        entry("name", &format!("import-{}", table.replace('_', "-")).into(), ""),
        "\n[parameters]".into(),
        entry("input", &json!({ "type": "path", "default": absolute_text(sample)? }), ""),
        format!("\n[connections]\n{target}\n\n[[step]]\nname = \"load\""),
        "# skip = { limit = 100, include = [\"data\"] }  # Sets bad records aside, for `chunkwise rejects`.".into(),
        "\n[step.reader]".into(),
    ]);
    lines.extend([entry("type", &guess.reader.into(), ""), "path = \"${params.input}\"".into()]);
    lines.extend(
        guess.settings.iter().map(|Setting { key, value, comment }| entry(key, value, comment)),
    );
    lines.push("\n[step.reader.types]".into());
    lines.extend(guess.columns.iter().map(|column @ Column { name, ty, spelling, comment }| {
        entry(
            name,
            &if spelling.is_empty() { Type::name(*ty).into() } else { keys(column).into() },
            comment,
        )
    }));
    lines.extend([
        "\n[step.writer]\ntype = \"table\"\nconnection = \"target\"".into(),
        entry("table", &table.into(), ""),
        entry("create", &true.into(), "Unless it is there."),
    ]);
    Ok(lines.join("\n"))
}

fn keys(column: &Column) -> Map<String, Value> {
    [("type".to_owned(), column.ty.name().into())]
        .into_iter()
        .chain(column.spelling.clone())
        .collect()
}

fn absolute_text(path: &Path) -> Result<String> {
    absolute(path)?
        .into_os_string()
        .into_string()
        .map_err(|_| Error::config("the path is not UTF-8").at(path.display()))
}

fn entry(key: &str, value: &Value, comment: &str) -> String {
    let is_bare = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let key = if is_bare { key.to_owned() } else { toml(&key.into()) };
    format!("{key} = {}{}{comment}", toml(value), if comment.is_empty() { "" } else { "  # " })
}

/// JSON's strings are TOML's too.
fn toml(value: &Value) -> String {
    match value {
        Value::Array(list) => format!("[{}]", list.iter().map(toml).collect::<Vec<_>>().join(", ")),
        Value::Object(table) => {
            format!(
                "{{ {} }}",
                table
                    .iter()
                    .map(|(key, value)| entry(key, value, ""))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        _ => value.to_string().replace("${", "$${").replace('\u{7f}', "\\u007f"),
    }
}
