//! `chunkwise history` and `chunkwise show`.

use chunkwise::repository::{Query, Repository};

use crate::args::{Execution, Global, History};
use crate::outcome::{Outcome, Status};
use crate::report::{self, JsonArray};
use crate::repository::Location;

const PAGE: usize = 500;
const DEFAULT_LIMIT: usize = 20;

pub fn history(global: &Global, args: &History) -> Outcome {
    let location = Location::with_file(global, args.file.as_deref())?;
    let repository = location.open_existing()?;
    let mut query = Query::default();
    query.job.clone_from(&args.job);
    let page =
        |query: &Query| repository.as_ref().map_or(Ok(Vec::new()), |found| found.executions(query));
    if global.json {
        let mut array = JsonArray::default();
        let mut left = args.limit.unwrap_or(usize::MAX);
        while left > 0 {
            query.limit = Some(left.min(PAGE));
            let executions = page(&query)?;
            let Some(last) = executions.last() else { break };
            (query.before, left) = (Some(last.id), left - executions.len());
            array.extend(executions.iter().map(report::execution_json))?;
        }
        array.finish()?;
        return Ok(Status::COMPLETED);
    }
    query.limit = Some(args.limit.unwrap_or(DEFAULT_LIMIT));
    match page(&query)?.as_slice() {
        [] => report::say(format!("no such executions in {}", location.database)),
        executions => report::print(report::history(executions))?,
    }
    Ok(Status::COMPLETED)
}

pub fn show(global: &Global, args: &Execution) -> Outcome {
    let (_, execution) = args.find(global)?;
    report::print(match global.json {
        true => report::execution_json(&execution).to_string(),
        false => report::details(&execution),
    })?;
    Ok(Status::COMPLETED)
}
