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

pub(crate) struct FlowPlan(Vec<(Outline, Part)>);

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
        outline::report(job, &flow, self.0.iter().map(|(outline, _)| outline)).then_some(flow)
    }

    fn assemble(&self, connections: &Connections) -> Flow {
        self.0.iter().fold(Flow::new(), |flow, (outline, part)| {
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
        let each = self.0.iter().flat_map(|(outline, part)| match part {
            Part::Step(step) => vec![(outline.name.clone(), &**step)],
            Part::Decider(_) => Vec::new(),
            Part::Flow(inner) => outline.around(inner.steps()),
            Part::Split(split) => outline.around(split.steps()),
        });
        each.collect()
    }

    /// Reports on each of its [`steps`](FlowPlan::steps). `is_first` says that nothing runs before it.
    pub fn check(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        is_first: bool,
    ) -> Vec<StepReport> {
        let mut reports = Vec::new();
        for (index, (outline, part)) in self.0.iter().enumerate() {
            let is_first = is_first && index == 0;
            let named = |report: StepReport| StepReport {
                name: outline.inner_name(&report.name),
                ..report
            };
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
                Part::Flow(inner) => reports
                    .extend(inner.check(binder, connections, is_first).into_iter().map(named)),
                Part::Split(split) => reports
                    .extend(split.check(binder, connections, is_first).into_iter().map(named)),
            }
        }
        reports
    }
}
