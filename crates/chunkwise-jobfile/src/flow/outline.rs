//! A flow's names and ways, which can be checked while what its steps do is still faulty.

use std::collections::{HashMap, HashSet};

use chunkwise_core::{Error, Flow, Repeat, Step};

use super::transition::Transitions;
use crate::document::{Node, Place, quoted};
use crate::suggest;

/// One `[[step]]`, without what it does.
pub(super) struct Outline {
    pub name: String,
    /// Where its name stands.
    pub place: Place,
    pub is_decider: bool,
    pub on: Transitions,
}

/// Reports unknown targets, steps out of reach and loops that run no step. `names` has one entry for
/// each step of the list, and `outlines` lacks those that could not be read.
pub(super) fn check(list: Node<'_>, names: &[&str], outlines: &[&Outline]) {
    let known: HashSet<_> = names.iter().copied().collect();
    let targets = outlines.iter().flat_map(|outline| outline.on.targets());
    for (name, place) in targets.filter(|(name, _)| !known.contains(name.as_str())) {
        let error = Error::config(format!("there is no step {} in this flow", quoted(name)));
        let hint = suggest::hint(name, "steps", names.iter().copied());
        list.report_unknown(place, error.with_hint(hint));
    }
    if outlines.len() < names.len() || outlines.iter().any(|outline| outline.on.is_faulty) {
        return;
    }
    // A slip is taken as meant, so that it is one problem and hides no other.
    let meant = |name| match known.contains(name) {
        true => Some(name),
        false => suggest::nearest(name, names.iter().copied()),
    };
    let flow = outlines.iter().fold(Flow::new(), |flow, outline| {
        let flow = match outline.is_decider {
            true => flow.decider(&outline.name, |_, _| Ok(String::new())),
            false => flow.step(Step::from_fn(&outline.name, |_| Ok(Repeat::Finished))),
        };
        outline.on.add_to(flow, meant)
    });
    report(list, &flow, outlines.iter().copied());
}

/// Reports the engine's problems with `flow` at the steps that they concern. True if it has none.
pub(super) fn report<'o>(
    node: Node<'_>,
    flow: &Flow,
    outlines: impl Iterator<Item = &'o Outline>,
) -> bool {
    let places: HashMap<_, _> = outlines.map(|outline| (&*outline.name, &outline.place)).collect();
    let (problems, whole) = (flow.problems(), node.place());
    for (name, error) in &problems {
        let outer = name.rmatch_indices('.').map(|(end, _)| &name[..end]);
        let place = [name.as_str()].into_iter().chain(outer).find_map(|name| places.get(name));
        node.report(place.copied().unwrap_or(&whole), error.clone());
    }
    problems.is_empty()
}
