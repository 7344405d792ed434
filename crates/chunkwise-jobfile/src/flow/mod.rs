//! A list of `[[step]]`s and the ways between them: a job's own, or one under `[flow.NAME]`.

mod decider;
mod outline;
mod reader;
mod restart;
mod split;
mod transition;

use std::sync::Arc;

use chunkwise_core::Flow;

use self::decider::DeciderPlan;
pub(crate) use self::decider::QUESTIONS;
use self::outline::Outline;
pub(crate) use self::reader::FlowReader;
pub(crate) use self::restart::note_repeats;
use self::split::SplitPlan;
use crate::StepReport;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::Node;
use crate::step::StepPlan;

pub(crate) struct FlowPlan {
    parts: Vec<(Outline, Part)>,
    keeps_names: bool,
}

enum Part {
    Step(Arc<StepPlan>),
    Decider(Arc<DeciderPlan>),
    Flow(FlowPlan),
    Split(SplitPlan),
}

impl FlowPlan {
    /// The flow, unless it has a problem that shows only once the nested ones are laid out in it.
    pub fn build(&self, job: Node<'_>, connections: &Connections) -> Option<Flow> {
        let flow = self.assemble(connections);
        outline::report(job, &flow, self.parts.iter().map(|(outline, _)| outline)).then_some(flow)
    }

    fn assemble(&self, connections: &Connections) -> Flow {
        let empty = if self.keeps_names { Flow::new().keep_names() } else { Flow::new() };
        self.parts.iter().fold(empty, |flow, (outline, part)| {
            let flow = match part {
                Part::Step(step) => flow.step(step.late(connections)),
                Part::Flow(inner) => flow.flow(&outline.name, inner.assemble(connections)),
                Part::Split(split) => flow.split(&outline.name, split.assemble(connections)),
                Part::Decider(decider) => {
                    let (decider, connections) = (Arc::clone(decider), connections.clone());
                    flow.decider(&outline.name, move |scope, last| {
                        decider.decide(scope, last, &connections)
                    })
                }
            };
            outline.on.add_to(flow, Some)
        })
    }

    /// Its steps in the order written, each with the name under which it runs.
    pub fn steps(&self) -> Vec<(String, &StepPlan)> {
        let each = self.parts.iter().flat_map(|(outline, part)| match part {
            Part::Step(step) => vec![(outline.name.clone(), &**step)],
            Part::Decider(_) => Vec::new(),
            Part::Flow(inner) => inner.steps_within(&outline.name),
            Part::Split(split) => split.steps(&outline.name),
        });
        each.collect()
    }

    /// What the engine calls its step `name`, where it is nested as `outer`.
    fn inner_name(&self, outer: &str, name: String) -> String {
        if self.keeps_names { name } else { format!("{outer}.{name}") }
    }

    fn steps_within(&self, outer: &str) -> Vec<(String, &StepPlan)> {
        self.steps().into_iter().map(|(name, step)| (self.inner_name(outer, name), step)).collect()
    }

    fn check_within(
        &self,
        outer: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
        is_first: bool,
    ) -> Vec<StepReport> {
        let reports = self.check(binder, connections, is_first).into_iter();
        reports
            .map(|report| StepReport { name: self.inner_name(outer, report.name), ..report })
            .collect()
    }

    /// Reports on each of its [`steps`](FlowPlan::steps). `is_first` says that nothing runs before it.
    pub fn check(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        is_first: bool,
    ) -> Vec<StepReport> {
        let mut reports = Vec::new();
        for (index, (outline, part)) in self.parts.iter().enumerate() {
            let is_first = is_first && index == 0;

            match part {
                Part::Step(step) => {
                    let mut report = step.check(binder, connections, is_first);
                    report.notes.extend(outline.on.note());
                    reports.push(report);
                }
                Part::Decider(decider) => {
                    decider.check(binder, connections);
                    // They would pass for the next step's.
                    binder.notes.clear();
                }
                Part::Flow(inner) => {
                    reports.extend(inner.check_within(&outline.name, binder, connections, is_first))
                }
                Part::Split(split) => {
                    reports.extend(split.check(&outline.name, binder, connections, is_first))
                }
            }
        }
        reports
    }
}
