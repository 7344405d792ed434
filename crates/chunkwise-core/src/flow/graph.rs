//! A checked flow, with its nested flows laid out flat and its names turned into indexes.

use std::collections::{HashMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::{Decide, ExitPatterns, Flow, Part, Then};
use crate::job::check_name;
use crate::{BatchStatus, Error, Step};

/// It begins at node 0.
#[derive(Clone)]
pub(crate) struct Graph {
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub name: String,
    pub kind: Kind,
    pub routes: ExitPatterns<Target>,
    pub has_default_routes: bool,
    /// Nodes that can each lead to the other have the same number.
    pub circle: Option<usize>,
    /// The way out of the nested flow that it is in.
    pub exit: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Step(Step),
    Decider(Decide),
    /// The way into a nested flow.
    Entrance,
    /// The way out of one, which has the flow's transitions.
    Exit,
}

#[derive(Clone)]
pub(super) enum Target {
    Node(usize),
    /// Completes or fails the job, or else the nested flow that has this `exit`.
    End {
        status: BatchStatus,
        code: Option<String>,
        exit: Option<usize>,
    },
    Stop {
        code: Option<String>,
        restart: Box<Target>,
    },
}

impl Target {
    /// The node that it leads to, now or on a restart.
    pub fn node(&self) -> Option<usize> {
        match self {
            Self::Node(index) => Some(*index),
            Self::End { exit, .. } => *exit,
            Self::Stop { restart, .. } => restart.node(),
        }
    }
}

type Problems = Vec<(String, Error)>;

impl Graph {
    pub fn of(flow: &Flow) -> Result<Self, Problems> {
        let (mut graph, mut problems) = (Self { nodes: Vec::new() }, Problems::new());
        graph.lay_out(flow, "", None, &mut problems);
        let mut names = HashSet::new();
        for Node { name, .. } in graph.named_nodes().map(|(_, node)| node) {
            let twice = || Error::config(format!("two steps are named `{name}`"));
            let problem = check_name("a step's name", name).err();
            let problem = problem.or_else(|| (!names.insert(name)).then(twice));
            problems.extend(problem.map(|error| (name.clone(), error)));
        }
        // A misspelt target would also leave its node out of reach.
        if problems.is_empty() {
            problems = graph.unreachable().chain(graph.idle_loops()).collect();
        }
        for (number, circle) in graph.circles(|_| true).into_iter().enumerate() {
            circle.into_iter().for_each(|index| graph.nodes[index].circle = Some(number));
        }
        if problems.is_empty() { Ok(graph) } else { Err(problems) }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.nodes.iter().filter_map(Node::step)
    }

    pub fn steps_after(&self, name: &str) -> Vec<&str> {
        let reached = self.find(name).into_iter().flat_map(|start| self.reach(start));
        let steps = reached.filter_map(|index| self.nodes[index].step());
        steps.map(Step::name).filter(|other| *other != name).collect()
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.step().is_some_and(|step| step.name() == name))
    }

    /// Adds the nodes of `flow`, which is nested if it has an `exit`.
    fn lay_out(&mut self, flow: &Flow, outer: &str, exit: Option<usize>, problems: &mut Problems) {
        let prefix = if exit.is_some() { format!("{outer}.") } else { String::new() };
        if flow.entries.is_empty() || flow.has_stray_transition {
            let flow = if exit.is_some() { format!("flow `{outer}`") } else { "a job".to_owned() };
            problems
                .push((outer.to_owned(), Error::config(format!("{flow} must begin with a step"))));
        }
        let first = self.nodes.len();
        let indexes: HashMap<_, _> =
            flow.entries.iter().map(|e| e.name.as_str()).zip(first..).collect();
        for entry in &flow.entries {
            let name = format!("{prefix}{}", entry.name);
            let kind = match &entry.part {
                Part::Step(step) => Kind::Step(step.clone().renamed(&name)),
                Part::Decider(decide) => Kind::Decider(decide.clone()),
                Part::Flow(_) => Kind::Entrance,
            };
            self.nodes.push(Node::new(name, kind, exit));
        }
        let end = |status, code| Target::End { status, code, exit };
        for (entry, index) in flow.entries.iter().zip(first..) {
            let name = self.nodes[index].name.clone();
            let following = match index + 1 < first + flow.entries.len() {
                true => Target::Node(index + 1),
                false => end(BatchStatus::Completed, None),
            };
            let (mut routes, mut seen) = (Vec::new(), HashSet::new());
            for (pattern, then) in &entry.transitions {
                let target = match seen.insert(pattern) {
                    true => target(then, &indexes, &following, exit),
                    false => Err(Error::config("that pattern stands twice")),
                };
                let about = |error: Error| error.about(format_args!("`{name}` on `{pattern}`"));
                match target {
                    Ok(target) => routes.push((pattern.clone(), target)),
                    Err(error) => problems.push((name.clone(), about(error))),
                }
            }
            if entry.transitions.is_empty() {
                routes = vec![
                    ("FAILED".into(), end(BatchStatus::Failed, None)),
                    ("*".into(), following),
                ];
            }
            let mut routed = index;
            if let Part::Flow(inner) = &entry.part {
                routed = self.nodes.len();
                self.nodes.push(Node::new(name.clone(), Kind::Exit, exit));
                let inside =
                    (!inner.entries.is_empty()).then(|| ("*".into(), Target::Node(routed + 1)));
                self.nodes[index].routes = inside.into_iter().collect();
                self.lay_out(inner, &name, Some(routed), problems);
            }
            self.nodes[routed].routes = routes.into_iter().collect();
            self.nodes[routed].has_default_routes = entry.transitions.is_empty();
        }
    }

    fn named_nodes(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| !matches!(node.kind, Kind::Exit))
    }

    fn unreachable(&self) -> impl Iterator<Item = (String, Error)> {
        let reached: HashSet<_> = self.reach(0).into_iter().collect();
        self.named_nodes().filter(move |(index, _)| !reached.contains(index)).map(|(_, node)| {
            let error = Error::config(format!("no way leads to `{}`", node.name));
            (
                node.name.clone(),
                error.with_hint("a step that has transitions goes only where they say"),
            )
        })
    }

    fn idle_loops(&self) -> impl Iterator<Item = (String, Error)> {
        self.circles(|node| node.step().is_none()).into_iter().map(|circle| {
            let name = &self.nodes[circle[0]].name;
            (name.clone(), Error::config(format!("`{name}` is in a loop that runs no step")))
        })
    }

    fn reach(&self, start: usize) -> Vec<usize> {
        let edges = self.edges(|_| true);
        Dfs::new(&edges, NodeIndex::new(start)).iter(&edges).map(NodeIndex::index).collect()
    }

    /// The sets of chosen nodes that can each lead to the other, or to themselves.
    fn circles(&self, is_chosen: fn(&Node) -> bool) -> Vec<Vec<usize>> {
        let edges = self.edges(is_chosen);
        let circles = kosaraju_scc(&edges).into_iter();
        let circles = circles.filter(|set| set.len() > 1 || edges.contains_edge(set[0], set[0]));
        circles.map(|set| set.into_iter().map(NodeIndex::index).collect()).collect()
    }

    fn edges(&self, is_chosen: fn(&Node) -> bool) -> DiGraph<(), ()> {
        let mut edges = DiGraph::new();
        let indexes: Vec<_> = self.nodes.iter().map(|_| edges.add_node(())).collect();
        for (node, from) in self.nodes.iter().zip(&indexes).filter(|(node, _)| is_chosen(node)) {
            for to in node.routes.iter().filter_map(|(_, target)| target.node()) {
                edges.add_edge(*from, indexes[to], ());
            }
        }
        edges
    }
}

impl Node {
    fn new(name: String, kind: Kind, exit: Option<usize>) -> Self {
        Self {
            name,
            kind,
            routes: ExitPatterns::default(),
            has_default_routes: true,
            circle: None,
            exit,
        }
    }

    pub fn step(&self) -> Option<&Step> {
        if let Kind::Step(step) = &self.kind { Some(step) } else { None }
    }
}

fn target(
    then: &Then,
    indexes: &HashMap<&str, usize>,
    following: &Target,
    exit: Option<usize>,
) -> Result<Target, Error> {
    let node = then.node.as_deref().map(|name| {
        let unknown = || Error::config(format!("there is no step `{name}` in its flow"));
        indexes.get(name).copied().map(Target::Node).ok_or_else(unknown)
    });
    let (node, code) = (node.transpose()?.unwrap_or(following.clone()), then.exit_code.clone());
    code.iter().try_for_each(|code| check_name("an exit code", code))?;
    match then.end {
        Some(BatchStatus::Stopped) => Ok(Target::Stop { code, restart: Box::new(node) }),
        _ if then.is_restart => Err(Error::config("only a stop has a place to restart at")),
        Some(status) => Ok(Target::End { status, code, exit }),
        None if code.is_some() => {
            Err(Error::config("only an end, a failure or a stop has an exit code"))
        }
        None => Ok(node),
    }
}
