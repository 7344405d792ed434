//! `chunkwise stop`, `abandon`, `recover` and `purge`.

use chunkwise::{BatchStatus, Error, JobExecution, LaunchError, Launcher, Purge, Purged};
use serde_json::json;

use super::recorded::operator;
use crate::args::{self, Execution, Global, Reachable};
use crate::outcome::{Failure, Outcome, Status};
use crate::report::{self, thousands};
use crate::repository::Location;

pub fn stop(global: &Global, args: &Execution) -> Outcome {
    let id = args.id;
    let said = format!(
        "execution {id} stops at its next commit; if its process is dead, `recover` ends it"
    );
    let (repository, _) = args.find(global)?;
    done(global, operator(Launcher::new(repository), None)?.stop(id).map_err(Into::into), said)
}

pub fn abandon(global: &Global, args: &args::Abandon) -> Outcome {
    let (operator, id) = (args.target.operator(global)?.0, args.target.execution.id);
    match &args.step {
        None => done(
            global,
            operator.abandon(id),
            format!("execution {id} and its instance are abandoned"),
        ),
        Some(step) => {
            let said = format!("step `{step}` is abandoned, and a restart passes over it");
            done(global, operator.abandon_step(id, step, &args.exit_code), said)
        }
    }
}

pub fn recover(global: &Global, args: &Reachable) -> Outcome {
    let (operator, JobExecution { id, .. }) = args.operator(global)?;
    // If they cannot be listed, recovering says why.
    let branches = operator.in_doubt(id).unwrap_or_default();
    let recovered = operator.recover(id).and_then(|execution| {
        let left = if branches.is_empty() { Vec::new() } else { operator.in_doubt(id)? };
        let Some(branch) = left.first() else { return Ok(execution) };
        let message = format!("{} in {} is still prepared", branch.label, branch.resource);
        Err(Error::config(message).with_hint("run this command again").into())
    });
    let status = recovered.as_ref().map_or(BatchStatus::Failed, |execution| execution.status);
    let settled = branches
        .iter()
        .map(|branch| format!("{} in {} is settled\n", branch.label, branch.resource));
    let said = format!(
        "{}execution {id} is recorded as {status}, and can be restarted",
        settled.collect::<String>()
    );
    done(global, recovered, said)
}

pub fn purge(global: &Global, args: &args::Purge) -> Outcome {
    let purge = Purge::older_than(args.older_than).dry_run(args.dry_run);
    let purge = args.job.iter().fold(purge, Purge::job);
    let Purged { executions, rejects, .. } =
        match Location::with_file(global, args.file.as_deref())?.open_existing()? {
            Some(repository) => operator(Launcher::new(repository), None)?.purge(&purge)?,
            None => Purged::default(),
        };
    report::print_after_the_fact(match global.json {
        true => json!({ "executions": executions, "rejects": rejects, "dry_run": args.dry_run })
            .to_string(),
        false => format!(
            "{} {} executions and {} replayed rejects",
            if args.dry_run { "would drop" } else { "dropped" },
            thousands(executions),
            thousands(rejects)
        ),
    });
    Ok(Status::COMPLETED)
}

fn done(global: &Global, outcome: Result<JobExecution, LaunchError>, said: String) -> Outcome {
    let execution = match outcome {
        Ok(execution) => execution,
        Err(LaunchError::Refused(error)) => return Err(error.into()),
        Err(running) => {
            let error = Error::config(running.to_string()).with_hint("`chunkwise stop` stops it");
            Status::reporting(&Failure::Failed(error), global.json);
            return Ok(Status::ALREADY_RUNNING);
        }
    };
    report::print_after_the_fact(if global.json {
        report::execution_json(&execution).to_string()
    } else {
        said
    });
    Ok(Status::COMPLETED)
}
