//! Reads a list of steps, and the reusable flows that they name.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use chunkwise_core::Error;

use super::decider::DeciderPlan;
use super::outline::{self, Outline};
use super::split::SplitPlan;
use super::transition::Transitions;
use super::{FlowPlan, Part};
use crate::document::{Node, quoted, weight};
use crate::inherit::Templates;
use crate::job_file::read_name;
use crate::parameters::Parameters;
use crate::step::StepPlan;
use crate::suggest;

const MAX_NESTED_FLOWS: usize = 16;

/// A flow is read anew for each use, which the bound on a job's size pays for.
pub(crate) struct FlowReader<'r, 'a> {
    parameters: &'r Parameters,
    templates: &'r Templates<'a>,
    flows: BTreeMap<&'a str, Node<'a>>,
    used: HashSet<&'a str>,
    /// The flows that are being read, the outermost first.
    within: Vec<&'a str>,
}

impl<'r, 'a> FlowReader<'r, 'a> {
    /// `flows` is the job's `[flow]` table.
    pub fn new(
        parameters: &'r Parameters,
        templates: &'r Templates<'a>,
        flows: Option<Node<'a>>,
    ) -> Self {
        let flows = flows.and_then(|flows| flows.entries(|flow| Some((flow.key(), flow))));
        let flows = flows.into_iter().flatten().collect();
        Self { parameters, templates, flows, used: HashSet::new(), within: Vec::new() }
    }

    pub fn steps(&mut self, list: Node<'a>) -> Option<FlowPlan> {
        if list.value().is_table() {
            let flow = self.within.last().map(|name| format!("flow.{name}.")).unwrap_or_default();
            return list.must_be(&format!("a list of tables, each headed `[[{flow}step]]`"));
        }
        let (mut names, mut taken) = (Vec::new(), HashSet::new());
        let entries = list.list(|node| {
            names.push(
                node.entry("name").and_then(|name| name.value().as_str()).unwrap_or_default(),
            );
            let step = self.templates.apply(node);
            Some(step.and_then(|step| self.entry(node.with(&step), &mut taken)))
        })?;
        let outlines: Vec<_> = entries.iter().flatten().map(|(outline, _)| outline).collect();
        outline::check(list, &names, &outlines);
        let entries = entries.into_iter().map(|entry| {
            let (outline, part) = entry?;
            Some((outline, part?))
        });
        entries.collect::<Option<_>>().map(|parts| FlowPlan { parts, keeps_names: false })
    }

    /// Looks for slips in the templates, and in the flows that no step has used.
    pub fn check_unused(mut self) {
        for node in self.templates.nodes() {
            node.reading.draft(|| self.entry(node, &mut HashSet::new()));
        }
        for (name, flow) in self.flows.clone() {
            if !self.used.contains(name) {
                flow.reading.draft(|| self.flow(flow));
            }
        }
    }

    /// `taken` holds the names of the steps before this one.
    fn entry(
        &mut self,
        node: Node<'_>,
        taken: &mut HashSet<String>,
    ) -> Option<(Outline, Option<Part>)> {
        let [decider, flow, split] = ["decider", "flow", "split"].map(|key| node.entry(key));
        let what = match (decider, flow, split) {
            (Some(_), ..) => "a step with a `decider`",
            (_, Some(_), _) => "a step with a `flow`",
            (.., Some(_)) => "a step with a `split`",
            _ => "a step",
        };
        node.table(what, |table| {
            let name = table.required("name", |node| match read_name(node)? {
                name if taken.insert(name.clone()) => Some((name, node.place())),
                name => {
                    node.refuse(Error::config(format!("two steps are named {}", quoted(&name))))
                }
            });
            let part = if decider.is_some() {
                table.required("on", Some);
                table.required("decider", DeciderPlan::read).map(Arc::new).map(Part::Decider)
            } else if flow.is_some() {
                table.required("flow", |name| self.named(name)).map(Part::Flow)
            } else if split.is_some() {
                SplitPlan::read(table, |name| self.named(name)).map(Part::Split)
            } else {
                let name = name.as_ref().map(|(name, _)| name.as_str());
                let step = StepPlan::read(table, name, self.parameters);
                table.knows(&["decider", "flow", "split"]);
                step.map(Arc::new).map(Part::Step)
            };
            let on = table
                .get("on")
                .map(|on| Transitions::read(on, !self.within.is_empty()))
                .unwrap_or_default();
            if decider.is_none() && !node.reading.is_spring() {
                on.refuse_hidden_failure(node);
            }
            table.knows(&["parent", "merge"]);
            let (name, place) = name?;
            Some((Outline { name, place, is_decider: decider.is_some(), on }, part))
        })
    }

    /// The flow that the string at `node` names.
    fn named(&mut self, node: Node<'_>) -> Option<FlowPlan> {
        let name = node.string()?;
        let Some(&flow) = self.flows.get(name) else {
            let hint = suggest::hint(name, "flows", self.flows.keys().copied());
            let error = Error::config(format!("there is no flow {}", quoted(name)));
            return node.refuse(error.with_hint(hint));
        };
        if self.within.contains(&flow.key()) {
            let error = Error::config(format!("flow {} contains itself", quoted(name)));
            node.report_unknown(&node.place(), error.with_hint("a loop is written with `next`"));
            return None;
        }
        if self.within.len() == MAX_NESTED_FLOWS {
            let message = format!("at most {MAX_NESTED_FLOWS} flows can lie within one another");
            return node.refuse(Error::config(message));
        }
        let files = node.reading.files;
        if files.is_spent() {
            return None;
        }
        files.spend(node, weight(flow.tree()))?;
        self.flow(flow)
    }

    fn flow(&mut self, flow: Node<'a>) -> Option<FlowPlan> {
        self.used.insert(flow.key());
        self.within.push(flow.key());
        let what = format!("flow {}", quoted(flow.key()));
        let plan = flow.table(&what, |table| {
            let keeps_names = table.optional("keep-names", Node::boolean).unwrap_or(false);
            Some(FlowPlan { keeps_names, ..table.required("step", |list| self.steps(list))? })
        });
        self.within.pop();
        plan
    }
}
