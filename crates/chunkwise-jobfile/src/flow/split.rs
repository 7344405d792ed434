//! `split`: flows that run side by side.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use chunkwise_core::{Error, Split};

use super::FlowPlan;
use crate::StepReport;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Node, Table, quoted};
use crate::late::Late;
use crate::paths::normalised;
use crate::step::StepPlan;
use crate::template::Namespace;

pub(super) struct SplitPlan {
    /// Each has the name of its flow.
    branches: Vec<(String, FlowPlan)>,
    threads: Option<Arc<Late<NonZeroUsize>>>,
}

impl SplitPlan {
    /// `flow` reads the flow that a string names.
    pub fn read(
        table: &mut Table<'_>,
        mut flow: impl FnMut(Node<'_>) -> Option<FlowPlan>,
    ) -> Option<Self> {
        let threads =
            table.optional("threads", |node| Late::read_from(node, Namespace::BEFORE_THE_STEP));
        let branches = table.required("split", |list| {
            let mut names = Vec::new();
            let flows = list.list(|node| {
                let name = node.string()?.to_owned();
                if names.contains(&name) {
                    return node
                        .refuse(Error::config(format!("flow {} stands twice", quoted(&name))));
                }
                names.push(name);
                flow(node)
            })?;
            if flows.len() < 2 {
                let error = Error::config("a split has at least two flows");
                return list.refuse(error.with_hint("to run one, write `flow = \"NAME\"`"));
            }
            Some(names.into_iter().zip(flows).collect())
        });
        Some(Self { branches: branches?, threads: threads.map(Arc::new) })
    }

    pub fn assemble(&self, connections: &Connections) -> Split {
        let branches = self.branches.iter();
        let split = branches.fold(Split::new(), |split, (name, flow)| {
            split.branch(name, flow.assemble(connections))
        });
        let Some(threads) = self.threads.clone() else { return split };
        split.threads_with(move |scope| Binder::for_use(scope, |binder| binder.get(&threads)))
    }

    /// As [`FlowPlan::steps`].
    pub fn steps(&self, split: &str) -> Vec<(String, &StepPlan)> {
        self.branches
            .iter()
            .flat_map(|(name, flow)| flow.steps_within(&format!("{split}.{name}")))
            .collect()
    }

    /// As [`FlowPlan::check`].
    pub fn check(
        &self,
        split: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
        is_first: bool,
    ) -> Vec<StepReport> {
        let threads = self.threads.as_ref().map(|threads| binder.get(threads));
        let is_in_order =
            threads.is_some_and(|threads| threads.is_none_or(|known| known.get() == 1));
        if !is_in_order {
            self.refuse_shared_files(binder);
        }
        // They would pass for the next step's, and each step makes its own.
        binder.notes.clear();
        let mut reports = Vec::new();
        for (index, (name, flow)) in self.branches.iter().enumerate() {
            let is_first = is_first && (index == 0 || !is_in_order);
            reports.extend(flow.check_within(
                &format!("{split}.{name}"),
                binder,
                connections,
                is_first,
            ));
        }
        reports
    }

    /// What comes of a file that one branch writes and another uses would depend on which is faster.
    fn refuse_shared_files(&self, binder: &mut Binder<'_>) {
        let mut uses = Vec::new();
        for (index, (name, flow)) in self.branches.iter().enumerate() {
            for (step, plan) in flow.steps_within(name) {
                for (path, is_written) in plan.files() {
                    // The steps report what is wrong with their settings.
                    let reported = binder.problems.len();
                    let known = binder.path(path).and_then(|path| normalised(&path).ok());
                    binder.problems.truncate(reported);
                    uses.extend(
                        known.map(|known| (known, is_written, index, step.clone(), &path.place)),
                    );
                }
            }
        }
        let mut writers = HashMap::<&PathBuf, _>::new();
        for (path, _, index, step, _) in uses.iter().filter(|(_, is_written, ..)| *is_written) {
            writers.entry(path).or_insert((index, step));
        }
        for (path, is_written, index, step, place) in &uses {
            let Some((_, writer)) = writers.get(path).filter(|(other, _)| *other != index) else {
                continue;
            };
            let (verb, hint) = match is_written {
                true => ("writes too", "give each branch a file of its own"),
                false => ("reads", "put both steps in one flow, or read the file behind the split"),
            };
            let message = format!(
                "`{writer}` writes the file that `{step}` {verb}, and they run side by side"
            );
            binder.report(place, Error::config(message).with_hint(hint));
        }
    }
}
