//! `chunkwise check`.

use chunkwise::jobfile::Purpose;
use serde_json::json;

use crate::args::{Global, Launch};
use crate::outcome::{Outcome, Status};
use crate::report;

pub fn check(global: &Global, args: &Launch) -> Outcome {
    let (file, given) = args.load(global)?;
    let steps = file.check(&given, Purpose::Review)?;
    if global.json {
        let steps = steps.iter().map(|step| {
            let guarantee = step.guarantee.to_string();
            json!({ "name": step.name, "guarantee": guarantee, "reason": step.reason, "notes": step.notes })
        });
        report::print(
            json!({ "job": file.name(), "errors": [], "steps": steps.collect::<Vec<_>>() }),
        )?;
        return Ok(Status::COMPLETED);
    }
    let mut lines = vec![format!("job `{}` has no problems", file.name())];
    for step in &steps {
        lines.push(format!("step `{}`: {} ({})", step.name, step.guarantee, step.reason));
        lines.extend(step.notes.iter().map(|note| format!("  note: {note}")));
    }
    report::print(lines.join("\n"))?;
    Ok(Status::COMPLETED)
}
