//! `chunkwise run --dry-run`.

use chunkwise::jobfile::{Preview, Purpose};
use chunkwise::repository::MemoryRepository;
use chunkwise::{Error, Launcher};
use serde_json::json;

use crate::args::{Global, Run};
use crate::outcome::{Outcome, Status};
use crate::report;
use crate::repository::Location;

pub fn dry_run(global: &Global, args: &Run) -> Outcome {
    let (definition, mut given) = args.launch.load(global)?;
    let (file, known) = (definition.file_for("--dry-run")?, definition.known_parameters(&given)?);
    let repository = Location::of(global, Some((file, &known)))?
        .fit_for(Some((file, &known)))?
        .open_existing()?;
    let database = repository.as_ref().map(|repository| repository.database().clone());
    if args.next {
        let launcher =
            repository.map_or_else(|| Launcher::new(MemoryRepository::new()), Launcher::new);
        let added = definition.next(&launcher, &given, &known);
        given.extend(added.map_err(|refusal| Error::config(refusal.to_string()))?);
    }
    definition.check(&given, Purpose::Run)?;
    let previews = file.dry_run(&definition.parameters(&given)?, database.as_ref(), args.rows);
    report::print(match global.json {
        true => {
            let steps: Vec<_> = previews.iter().map(report::preview_json).collect();
            json!({ "job": file.name(), "dry_run": true, "steps": steps }).to_string()
        }
        false => previews.iter().map(report::preview).collect::<Vec<_>>().join("\n\n"),
    })?;
    for (index, Preview { step, failure, .. }) in previews.iter().enumerate() {
        if let Some(error) = failure {
            let unless = if index > 0 { ", unless the steps before it see to that" } else { "" };
            report::say(format!("step `{step}` would fail{unless}:"));
            report::say_error(error);
        }
    }
    report::say("this was a dry run, and nothing was changed");
    Ok(if previews.first().is_some_and(|first| first.failure.is_some()) {
        Status::FAILED
    } else {
        Status::COMPLETED
    })
}
