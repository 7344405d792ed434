//! A job's `parent` file, and `abstract`.

use chunkwise_core::Error;

use super::merge;
use crate::document::{self, Chain, Node};

const NOT_INHERITED: &[&str] = &["name", "description", "schedule", "step", "abstract"];

/// Hands `read` the job at `root` with all that it inherits.
pub(crate) fn with_parents<T>(
    root: Node<'_>,
    mut read: impl FnMut(Node<'_>) -> Option<T>,
) -> Option<T> {
    if let Some(flag) = root.entry("abstract").filter(|flag| flag.value().as_bool() == Some(true)) {
        let hint = "name it as the `parent` of a job file, and run or check that";
        return flag.refuse(Error::config("an abstract file cannot run").with_hint(hint));
    }
    inherit(root, &Chain::starting_at(root.place().file()), &mut read)
}

/// A tree borrows its file's text, so it can only be handed on, and not returned.
fn inherit<T>(
    root: Node<'_>,
    chain: &Chain,
    then: &mut dyn FnMut(Node<'_>) -> Option<T>,
) -> Option<T> {
    let is_abstract = root.entry("abstract").and_then(Node::boolean) == Some(true);
    if let Some(steps) = root.entry("step").filter(|_| is_abstract) {
        let error = Error::config("an abstract file has no steps, since steps are not inherited");
        steps.report(&steps.key_place(), error.with_hint("make them templates, or a flow"));
    }
    let Some(name) = root.entry("parent") else {
        return then(root.with(&merge::orphan(root)));
    };
    let (source, chain) = root.reading.files.follow(name, chain)?;
    let parent = document::parse(&source);
    let parent = parent.map_err(|problem| root.reading.problems.borrow_mut().push(problem)).ok()?;
    inherit(root.with(&parent), &chain, &mut |parent| {
        let merged = merge::inherit(root, merge::without(parent.tree(), NOT_INHERITED))?;
        then(root.with(&merged))
    })
}
