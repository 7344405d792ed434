//! Wires nodes together, so that each can be reached.

use super::dice::Dice;
use crate::compat::scenario::{Kind, Node, Then, Transition, Work};

/// Codes for listeners, deciders and endings: some of each severity, and some that look alike.
pub const CODES: [&str; 9] = [
    "COMPLETED",
    "COMPLETED WITH SKIPS",
    "NOOP",
    "STOPPED EARLY",
    "FAILED",
    "FAILED BADLY",
    "NO INPUT",
    "REVIEW",
    "RENEW",
];

pub fn wire(dice: &mut Dice, nodes: &mut [Node]) {
    let names: Vec<_> = nodes.iter().map(|node| node.name.clone()).collect();
    // chunkwise refuses a loop that runs no step, so only these are gone back to.
    let mut behind = Vec::new();
    for (index, node) in nodes.iter_mut().enumerate() {
        behind.extend(begins_with_a_step(node).then(|| node.name.clone()));
        let ahead = &names[index + 1..];
        if !matches!(node.kind, Kind::Decider(_)) && dice.chance(45) {
            continue;
        }
        let codes = likely_codes(&node.kind);
        let mut patterns = dice.list(1..=3, |dice| {
            let code = dice.one_of(&codes);
            pattern(dice, code)
        });
        patterns.extend(dice.maybe(85, |_| "*".to_owned()));
        patterns.sort();
        patterns.dedup();
        node.transitions =
            patterns.into_iter().map(|on| transition(dice, on, &behind, ahead)).collect();
        // The order in which they are declared must not matter.
        let turn = dice.below(node.transitions.len());
        node.transitions.rotate_left(turn);
        // Spring Batch also refuses a flow that has no end.
        let onward = &mut node.transitions[0];
        onward.target = ahead.first().cloned();
        match (onward.then, ahead.is_empty()) {
            (Then::Next | Then::Stop, true) => onward.then = Then::End,
            (Then::End | Then::Fail, false) => (onward.then, onward.exit_code) = (Then::Next, None),
            _ => {}
        }
    }
}

fn begins_with_a_step(node: &Node) -> bool {
    match &node.kind {
        Kind::Step(_) => true,
        Kind::Decider(_) => false,
        Kind::Flow(nodes) => begins_with_a_step(&nodes[0]),
    }
}

fn likely_codes(kind: &Kind) -> Vec<&'static str> {
    let mut codes = vec!["COMPLETED", "FAILED"];
    match kind {
        Kind::Step(step) => {
            codes.extend(step.exit_codes.iter().flatten());
            codes.extend(matches!(step.work, Work::Job(_)).then_some("NOOP"));
        }
        Kind::Decider(answers) => codes.extend(answers),
        Kind::Flow(_) => {}
    }
    codes
}

/// `code` with wildcards in place of some of its parts.
fn pattern(dice: &mut Dice, code: &str) -> String {
    let mut pattern = code.to_owned();
    for _ in 0..dice.one_of(&[0, 0, 0, 1, 1, 2, 3]) {
        let start = dice.below(pattern.len());
        if dice.chance(35) {
            pattern.replace_range(start..=start, "?");
        } else {
            pattern.replace_range(start..start + dice.below(pattern.len() - start + 1), "*");
        }
    }
    pattern
}

fn transition(dice: &mut Dice, on: String, behind: &[String], ahead: &[String]) -> Transition {
    let goes_back = ahead.is_empty() || (!behind.is_empty() && dice.chance(35));
    let targets = if goes_back { behind } else { ahead };
    let then =
        dice.one_of(&[Then::Next, Then::Next, Then::Next, Then::End, Then::Fail, Then::Stop]);
    let target = match then {
        Then::Next | Then::Stop => Some(targets[dice.below(targets.len())].clone()),
        Then::End | Then::Fail => None,
    };
    let exit_code = dice.maybe(40, |dice| dice.one_of(&CODES)).filter(|_| then != Then::Next);
    Transition { on, then, target, exit_code }
}
