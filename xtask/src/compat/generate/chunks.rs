//! Chunk steps, their bad items and their policies.

use super::dice::Dice;
use crate::compat::scenario::{Chunks, Fault, Phase, Policy};

const DATA: [&str; 4] = ["data", "data.parse", "data.constraint", "data.constraint.unique"];
const OTHERS: [&str; 3] = ["transient", "transient.deadlock", "io"];

pub fn chunks(dice: &mut Dice) -> Chunks {
    let items = dice.within(0..=14);
    let skip = dice.maybe(75, |dice| policy(dice, "data"));
    let retry = dice.maybe(50, |dice| policy(dice, "transient"));
    // The engines search for a refused item with different writes, so they would use up a passing
    // fault at different speeds. A step therefore never has both.
    let writes_pass = retry.is_some() && dice.chance(50);
    let density = dice.one_of(&[0, 15, 30, 45]);
    let mut faults = Vec::new();
    for item in 1..=items {
        faults.extend(dice.maybe(density, |dice| fault(dice, item, writes_pass)));
    }
    faults.retain(|fault| {
        let is_skippable = skip.as_ref().is_some_and(|skip| skip.covers(fault.error_class));
        !(writes_pass && fault.phase == Phase::Write && is_skippable)
    });
    Chunks {
        items,
        size: dice.within(1..=6) as usize,
        filtered: (1..=items).filter(|_| dice.chance(12)).collect(),
        faults,
        skips_per_attempt: dice.chance(50),
        // A closure is never retried.
        reads_ahead: retry.is_none() && dice.chance(50),
        skip,
        retry,
    }
}

fn fault(dice: &mut Dice, item: u32, writes_pass: bool) -> Fault {
    let phase = dice.one_of(&[Phase::Read, Phase::Process, Phase::Write]);
    let passes = match phase {
        Phase::Read => false,
        Phase::Process => dice.chance(40),
        Phase::Write => writes_pass,
    };
    let is_data = dice.chance(if passes { 20 } else { 85 });
    Fault {
        item,
        phase,
        error_class: if is_data { dice.one_of(&DATA) } else { dice.one_of(&OTHERS) },
        starts: dice.one_of(&[1, 1, 2, 3, 100]),
        times: passes.then(|| dice.within(1..=3)),
    }
}

fn policy(dice: &mut Dice, usual: &'static str) -> Policy {
    let mut policy = Policy { limit: dice.within(1..=4), include: vec![usual], exclude: vec![] };
    for class in DATA.into_iter().chain(OTHERS).filter(|class| *class != usual) {
        match dice.within(1..=10) {
            1 => policy.include.push(class),
            2 => policy.exclude.push(class),
            _ => {}
        }
    }
    policy
}
