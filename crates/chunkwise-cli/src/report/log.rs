//! Standard error: what commands say and what the engine logs, as text or as JSON lines.

use std::fmt::{Debug, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use chunkwise::Error;
use chunkwise_control::json::Cause;
use serde_json::{Map, Value, json};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, filter_fn};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

use super::output::inert;
use crate::args::LogFormat;

static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn log_to_stderr(format: LogFormat) {
    let is_json = format == LogFormat::Json;
    IS_JSON.store(is_json, Ordering::Relaxed);
    if is_json {
        std::panic::set_hook(Box::new(|panic| write(Level::ERROR, panic)));
    }
    let text = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    // A program that brings its own subscriber keeps it.
    let _ = tracing_subscriber::registry()
        .with(if is_json { JsonLines.boxed() } else { text.boxed() })
        .with(LevelFilter::INFO)
        // These log each refusal by a server, also those that are expected or reported anyway.
        .with(filter_fn(|source| {
            !["lapin", "kube_client::client::builder"]
                .iter()
                .any(|noisy| source.target().starts_with(noisy))
        }))
        .try_init();
}

pub(super) fn is_json() -> bool {
    IS_JSON.load(Ordering::Relaxed)
}

pub fn say(text: impl Display) {
    write(Level::INFO, text);
}

pub fn warn(text: impl Display) {
    write(Level::WARN, format_args!("{}{text}", if is_json() { "" } else { "warning: " }));
}

pub fn say_error(error: &Error) {
    say_causes(described(error), &[error.into()]);
}

/// Says `text`, which tells people of these `causes`, or else gives each of them a JSON line.
pub fn say_causes(text: impl Display, causes: &[Cause]) {
    match is_json() {
        true => causes.iter().for_each(|cause| write_json(Level::ERROR, json!(cause))),
        false => write_line(text),
    }
}

pub fn described(error: &Error) -> String {
    let hint = error.hint().map(|hint| format!("\n  hint: {hint}")).unwrap_or_default();
    format!("error[{}]: {error}{hint}", error.class())
}

fn write(level: Level, text: impl Display) {
    match is_json() {
        true => write_json(level, json!({ "message": text.to_string().trim() })),
        false => write_line(text),
    }
}

fn write_json(level: Level, fields: Value) {
    let time = format!("{:.6}", jiff::Timestamp::now());
    let mut line = json!({ "time": time, "level": level.as_str().to_lowercase() });
    for (key, value) in fields.as_object().into_iter().flatten() {
        if line.get(key).is_none() {
            line[key] = value.clone();
        }
    }
    write_line(line);
}

/// If standard error is gone there is nobody to tell, and the job goes on.
fn write_line(text: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", inert(text)).as_bytes());
}

/// Gives the engine's events the same form as what commands say.
struct JsonLines;

impl<S: Subscriber> Layer<S> for JsonLines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Map::from_iter([("message".to_owned(), json!(""))]);
        event.record(&mut |field: &Field, value: &dyn Debug| {
            fields.insert(field.name().to_owned(), format!("{value:?}").into());
        });
        write_json(*event.metadata().level(), fields.into());
    }
}
