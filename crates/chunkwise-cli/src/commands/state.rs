//! `chunkwise state`.

use chunkwise::sql::{Database, State};
use chunkwise::{Error, Value};
use serde_json::json;

use crate::args::{self, Global};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;
use crate::repository::Location;

pub fn state(global: &Global, args: &args::State) -> Outcome {
    let (definition, given) = args.launch.load(global)?;
    let (file, parameters) = (definition.file_for("state")?, definition.known_parameters(&given)?);
    let mut states = file.states(&parameters)?;
    let mut seen = std::collections::HashSet::new();
    states.retain(|(state, database)| {
        seen.insert((state.to_string(), database.as_ref().map(Database::to_string)))
    });

    let changes = args.set.iter().map(|(name, text)| (name, Value::from(text.as_str())));
    let changes = changes.chain(args.clear.iter().map(|name| (name, Value::Null)));
    let changes = changes
        .map(|(name, value)| Ok((named(&states, name)?, value)))
        .collect::<Outcome<Vec<_>>>()?;
    let location =
        || Location::of(global, Some((file, &parameters)))?.fit_for(Some((file, &parameters)));
    for ((state, database), value) in changes {
        let database = database
            .clone()
            .map_or_else(|| Outcome::Ok(location()?.open()?.database().clone()), Ok)?;
        state.set(&database, &value)?;
    }

    let mut rows = Vec::new();
    for (state, database) in &states {
        let database = match database {
            None => location()?.open_existing()?.map(|repository| repository.database().clone()),
            own => own.clone(),
        };
        let value = database.as_ref().map_or(Ok(Value::Null), |database| state.get(database))?;
        rows.push((
            state,
            value,
            database.map_or("the repository".to_owned(), |database| database.to_string()),
        ));
    }
    if global.json {
        let rows = rows.iter().map(|(state, value, database)| {
            json!({ "kind": state.kind(), "name": state.name(), "value": report::value_json(value), "database": database })
        });
        report::print(rows.collect::<serde_json::Value>())?;
    } else if rows.is_empty() {
        report::say(format!("job `{}` has no mark or sequence", file.name()));
    } else {
        let rows = rows.into_iter().map(|(state, value, database)| {
            [
                state.kind().to_owned(),
                state.name().to_owned(),
                if value.is_null() { "-".to_owned() } else { value.to_string() },
                database,
            ]
        });
        report::print(report::table(["Kind", "Name", "Value", "Database"], rows))?;
    }
    Ok(Status::COMPLETED)
}

fn named<'s>(
    states: &'s [(State, Option<Database>)],
    name: &str,
) -> Outcome<&'s (State, Option<Database>)> {
    let found: Vec<_> = states.iter().filter(|(state, _)| state.name() == name).collect();
    let error = match found[..] {
        [only] => return Ok(only),
        [] => Error::config(format!("the job has no mark or sequence `{name}`"))
            .with_hint("`chunkwise state FILE` lists them"),
        _ => Error::config(format!("several of the job's marks and sequences are named `{name}`")),
    };
    Err(Failure::usage(error))
}
