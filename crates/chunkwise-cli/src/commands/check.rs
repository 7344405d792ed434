//! `chunkwise check`.

use chunkwise::jobfile::Purpose;
use serde_json::json;

use crate::args::{Check, Global};
use crate::outcome::{Outcome, Status};
use crate::report;
use crate::repository::Location;

pub fn check(global: &Global, args: &Check) -> Outcome {
    let (definition, given) = args.launch.load(global)?;
    let purpose = if args.connect { Purpose::Connect } else { Purpose::Review };
    let (steps, job) = (definition.check(&given, purpose)?, &definition.job);
    // A repository that is not known yet is left to the run.
    if let Some(file) = definition.file.as_ref().filter(|file| file.has_workers()) {
        match Location::of(global, Some((file, &file.known_parameters(&given)?))) {
            Ok(location) if !location.is_default => location.require_server()?,
            Ok(_) => report::say(
                "note: workers cannot share a SQLite repository, so a run must name one on a server",
            ),
            Err(_) => {}
        }
    }
    if args.graph {
        let graph = job.chart().mermaid();
        report::print(if global.json {
            json!({ "job": job.name(), "errors": [], "graph": graph }).to_string()
        } else {
            graph
        })?;
        return Ok(Status::COMPLETED);
    }
    if global.json {
        let steps = steps.iter().map(|step| {
            let guarantee = step.guarantee.to_string();
            json!({ "name": step.name, "guarantee": guarantee, "reason": step.reason, "remedy": step.remedy, "notes": step.notes })
        });
        report::print(
            json!({ "job": job.name(), "errors": [], "steps": steps.collect::<Vec<_>>() }),
        )?;
        return Ok(Status::COMPLETED);
    }
    let mut lines = vec![format!("job `{}` has no problems", job.name())];
    for step in &steps {
        lines.push(format!("step `{}`: {} ({})", step.name, step.guarantee, step.reason));
        lines.extend(step.remedy.iter().map(|remedy| format!("  to raise it: {remedy}")));
        lines.extend(step.notes.iter().map(|note| format!("  note: {note}")));
    }
    report::print(lines.join("\n"))?;
    Ok(Status::COMPLETED)
}
