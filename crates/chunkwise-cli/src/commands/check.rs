//! `chunkwise check`.

use std::collections::HashSet;

use chunkwise::jobfile::Purpose;
use serde_json::json;

use crate::args::{Check, Global};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;
use crate::repository::Location;

/// What there is to say of a job that has no problems.
struct Verdict {
    text: String,
    json: serde_json::Value,
}

pub fn check(global: &Global, args: &Check) -> Outcome {
    let named = args.launch.job();
    let jobs = if named.is_none() { global.jobs_in(&args.launch.file)? } else { Vec::new() };
    if jobs.len() > 1 {
        return check_each(global, args, &jobs);
    }
    let Verdict { text, json } = verdict(global, args, named)?;
    report::print(if global.json { json.to_string() } else { text })?;
    Ok(Status::COMPLETED)
}

fn check_each(global: &Global, args: &Check, jobs: &[String]) -> Outcome {
    let (mut status, mut verdicts, mut errors) = (Status::COMPLETED, Vec::new(), Vec::new());
    // Several jobs may trip over one bean.
    let mut said = HashSet::new();
    for job in jobs {
        verdicts.push(verdict(global, args, Some(job)).unwrap_or_else(|failure| {
            let causes = failure.causes();
            for (cause, text) in causes.iter().zip(texts(&failure)) {
                if said.insert(text.clone()) {
                    report::say_causes(format_args!("{text}\n"), std::slice::from_ref(cause));
                    errors.push(cause.clone());
                }
            }
            status = Status::of(&failure);
            let text = format!("job `{job}` has problems");
            Verdict { text, json: json!({ "job": job, "errors": causes }) }
        }));
    }
    let (texts, jobs): (Vec<_>, Vec<_>) = verdicts.into_iter().map(|it| (it.text, it.json)).unzip();
    report::print(match global.json {
        true => json!({ "jobs": jobs, "errors": errors }).to_string(),
        false => texts.join("\n\n"),
    })?;
    Ok(status)
}

fn texts(failure: &Failure) -> Vec<String> {
    match failure {
        Failure::Problems(problems) => problems.iter().map(ToString::to_string).collect(),
        Failure::Usage(errors) => errors.iter().map(report::described).collect(),
        Failure::Failed(error) => vec![report::described(error)],
    }
}

fn verdict(global: &Global, args: &Check, job: Option<&str>) -> Outcome<Verdict> {
    let (definition, given) = args.launch.load_job(global, job)?;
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
        let json = json!({ "job": job.name(), "errors": [], "graph": graph });
        return Ok(Verdict { text: graph, json });
    }
    let listed = steps.iter().map(|step| {
        // As job files spell it.
        let guarantee = step.guarantee.to_string().replace(' ', "-");
        json!({ "name": step.name, "guarantee": guarantee, "reason": step.reason, "remedy": step.remedy, "notes": step.notes })
    });
    let json = json!({ "job": job.name(), "errors": [], "steps": listed.collect::<Vec<_>>() });
    let mut lines = vec![format!("job `{}` has no problems", job.name())];
    for step in &steps {
        lines.push(format!("step `{}`: {} ({})", step.name, step.guarantee, step.reason));
        lines.extend(step.remedy.iter().map(|remedy| format!("  to raise it: {remedy}")));
        lines.extend(step.notes.iter().map(|note| format!("  note: {note}")));
    }
    Ok(Verdict { text: lines.join("\n"), json })
}
