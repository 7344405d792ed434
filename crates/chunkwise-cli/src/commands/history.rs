//! `chunkwise history` and `chunkwise show`.

use chunkwise::Explorer;
use chunkwise::repository::Query;

use crate::args::{Global, History, Reachable};
use crate::outcome::{Outcome, Status};
use crate::report::{self, JsonArray};
use crate::repository::Location;

const DEFAULT_LIMIT: usize = 20;

pub fn history(global: &Global, args: &History) -> Outcome {
    let location = Location::with_file(global, args.file.as_deref())?;
    let explorer = location.open_existing()?.map(Explorer::new);
    let mut query = Query::default();
    (query.job, query.status, query.exit_code) =
        (args.job.clone(), args.status, args.exit_code.clone());
    (query.instance, query.parameters) = (args.instance, args.parameter.clone());
    (query.since, query.until, query.before) = (args.since, args.until, args.before);
    query.limit = args.limit.or((!global.json).then_some(DEFAULT_LIMIT));
    let executions = explorer.iter().flat_map(|explorer| explorer.executions(&query));
    if global.json {
        let mut array = JsonArray::default();
        for execution in executions {
            array.push(report::execution_json(&execution?))?;
        }
        array.finish()?;
        return Ok(Status::COMPLETED);
    }
    match executions.collect::<Result<Vec<_>, _>>()?.as_slice() {
        [] => report::say(format!("no such executions in {}", location.database)),
        executions => report::print(report::history(executions))?,
    }
    Ok(Status::COMPLETED)
}

pub fn show(global: &Global, args: &Reachable) -> Outcome {
    let (operator, execution) = args.operator(global)?;
    let in_doubt = operator.in_doubt(execution.id).inspect_err(report::say_error).ok();
    report::print(match global.json {
        true => {
            let mut json = report::execution_json(&execution);
            if in_doubt.as_ref().is_none_or(|found| !found.is_empty()) {
                let listed =
                    in_doubt.map(|found| found.iter().map(report::branch_json).collect::<Vec<_>>());
                json["in_doubt"] = listed.into();
            }
            json.to_string()
        }
        false => report::details(&execution, &in_doubt.unwrap_or_default()),
    })?;
    Ok(Status::COMPLETED)
}
