//! Holds the two traces of a scenario against each other, and against the rules.

use anyhow::{Context, Result, bail};

use super::model;
use super::rules::Rule;
use super::scenario::Scenario;
use super::trace::Trace;

/// The rules by which the traces differ, which are none if they are equal. Fails if they differ in
/// any other way.
pub fn explain(scenario: &Scenario, spring: &Trace, chunkwise: &Trace) -> Result<Vec<Rule>> {
    // Also for equal traces: a rule that chunkwise fails to apply is a fault too.
    let spring_rest = check("Spring Batch", spring, model::predict(scenario, &[]))?;
    let chunkwise_rest = check("chunkwise", chunkwise, model::predict(scenario, Rule::ALL))?;
    if spring == chunkwise {
        return Ok(Vec::new());
    }
    let with_first = |count| model::predict(scenario, &Rule::ALL[..count]);
    let stages: Vec<_> = (0..=Rule::ALL.len()).map(with_first).collect();
    let changes = Rule::ALL.iter().zip(stages.windows(2)).filter(|(_, pair)| pair[0] != pair[1]);
    let mut met: Vec<_> = changes.map(|(rule, _)| *rule).collect();
    met.extend((spring_rest != chunkwise_rest).then_some(Rule::OwnRollbacks));
    Ok(met)
}

/// Fails unless `found` is as `expected`. Gives the rollback counts that the model leaves open.
fn check(engine: &str, found: &Trace, expected: Option<Trace>) -> Result<Vec<u64>> {
    let mut expected = expected.context("the model takes the scenario to be endless")?;
    let mut open = Vec::new();
    for (expected, found) in expected.steps_mut().zip(found.clone().steps_mut()) {
        if expected.counts.rollbacks.is_none() {
            expected.counts.rollbacks = found.counts.rollbacks;
            open.extend(found.counts.rollbacks);
        }
    }
    if *found != expected {
        let (found, expected) = (found.to_string(), expected.to_string());
        let same = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
        let line = |text: &str| text.lines().nth(same).unwrap_or("nothing").trim().to_owned();
        bail!(
            "line {} of the trace of {engine} is\n  {}\nand should be\n  {}",
            same + 1,
            line(&found),
            line(&expected)
        );
    }
    Ok(open)
}
