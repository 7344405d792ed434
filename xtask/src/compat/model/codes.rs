//! How exit codes combine, and which transition one takes.

use std::cmp::Reverse;

use crate::compat::scenario::Transition;

pub const COMPLETED: &str = "COMPLETED";
pub const NOOP: &str = "NOOP";
pub const STOPPED: &str = "STOPPED";
pub const FAILED: &str = "FAILED";
pub const ABANDONED: &str = "ABANDONED";

/// The more severe of two codes.
pub fn worse(one: &'static str, other: &'static str) -> &'static str {
    let known = [COMPLETED, NOOP, STOPPED, FAILED];
    std::cmp::max_by_key(one, other, |code| {
        (known.iter().position(|known| code.starts_with(known)).unwrap_or(known.len()), *code)
    })
}

pub fn best_match<'t>(transitions: &'t [Transition], code: &str) -> Option<&'t Transition> {
    let matching = transitions.iter().filter(|it| matches(it.on.as_bytes(), code.as_bytes()));
    matching.min_by_key(|Transition { on, .. }| {
        let (stars, marks) = (on.matches('*').count(), on.matches('?').count());
        (stars > 0, Reverse(stars), marks, Reverse(on.len()), on)
    })
}

fn matches(pattern: &[u8], code: &[u8]) -> bool {
    match (pattern, code) {
        ([b'*', rest @ ..], _) => (0..=code.len()).any(|taken| matches(rest, &code[taken..])),
        ([wanted, rest @ ..], [found, code @ ..]) => {
            (*wanted == b'?' || wanted == found) && matches(rest, code)
        }
        _ => pattern.is_empty() && code.is_empty(),
    }
}
