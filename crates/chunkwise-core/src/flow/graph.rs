//! A checked flow, with its nested flows laid out flat and its names turned into indexes. Each branch
//! of a split is a graph of its own.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;

use super::{Decide, ExitPatterns, Flow, Part, Split, Then};
use crate::job::check_name;
use crate::step::Factory;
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
    Split(Branches),
}

#[derive(Clone)]
pub(super) struct Branches {
    pub graphs: Vec<(String, Graph)>,
    pub threads: Option<Factory<NonZeroUsize>>,
    /// For each step within, however deep, the index of its branch.
    owners: HashMap<String, usize>,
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
        let mut problems = Problems::new();
        let graph = Self::laid_out(flow, None, &mut problems);
        let (all, mut names) = (graph.with_those_within(), HashSet::new());
        for (_, Node { name, .. }) in all.iter().flat_map(|graph| graph.named_nodes()) {
            let twice = || Error::config(format!("two steps are named `{name}`"));
            let problem = check_name("a step's name", name).err();
            let problem = problem.or_else(|| (!names.insert(name)).then(twice));
            problems.extend(problem.map(|error| (name.clone(), error)));
        }
        // A misspelt target would also leave its node out of reach.
        if problems.is_empty() {
            problems = all
                .iter()
                .flat_map(|graph| graph.unreachable().chain(graph.idle_loops()))
                .collect();
        }
        if problems.is_empty() { Ok(graph) } else { Err(problems) }
    }

    pub fn steps(&self) -> std::vec::IntoIter<&Step> {
        Vec::from_iter(self.nodes.iter().flat_map(Node::steps)).into_iter()
    }

    pub fn steps_after(&self, name: &str) -> Vec<&str> {
        let Some(start) = self.find(name) else { return Vec::new() };
        let own = &self.nodes[start];
        let comes_again = own.circle.is_some();
        let within =
            own.graphs().filter(|_| !comes_again).flat_map(|graph| graph.steps_after(name));
        let reached =
            self.reach(start, |_| true).into_iter().filter(|at| comes_again || *at != start);
        let later = reached.flat_map(|index| self.nodes[index].steps()).map(Step::name);
        within.chain(later).filter(|other| *other != name).collect()
    }

    /// The node that [holds](Node::holds) the step `name`.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.holds(name))
    }

    fn with_those_within(&self) -> Vec<&Self> {
        let within = self.nodes.iter().flat_map(Node::graphs).flat_map(Self::with_those_within);
        std::iter::once(self).chain(within).collect()
    }

    fn laid_out(flow: &Flow, outer: Option<&str>, problems: &mut Problems) -> Self {
        let mut graph = Self { nodes: Vec::new() };
        graph.lay_out(flow, outer, None, problems);
        for (number, circle) in graph.circles(|_| true).into_iter().enumerate() {
            circle.into_iter().for_each(|index| graph.nodes[index].circle = Some(number));
        }
        graph
    }

    /// Adds the nodes of `flow`, which has an `outer` name unless it is the job's own.
    fn lay_out(
        &mut self,
        flow: &Flow,
        outer: Option<&str>,
        exit: Option<usize>,
        problems: &mut Problems,
    ) {
        let prefix = outer
            .filter(|_| !flow.keeps_names)
            .map(|outer| format!("{outer}."))
            .unwrap_or_default();
        if flow.entries.is_empty() || flow.has_stray_transition {
            let flow = outer.map_or("a job".to_owned(), |outer| format!("flow `{outer}`"));
            let error = Error::config(format!("{flow} must begin with a step"));
            problems.push((outer.unwrap_or_default().to_owned(), error));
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
                Part::Split(split) => Kind::Split(Branches::of(split, &name, problems)),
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
                self.lay_out(inner, Some(&name), Some(routed), problems);
            }
            self.nodes[routed].routes = routes.into_iter().collect();
            self.nodes[routed].has_default_routes = entry.transitions.is_empty();
        }
    }

    pub(super) fn named_nodes(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| !matches!(node.kind, Kind::Exit))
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

    pub fn branches(&self) -> Option<&Branches> {
        if let Kind::Split(branches) = &self.kind { Some(branches) } else { None }
    }

    /// Whether it is the step `name`, or a split that has it.
    pub fn holds(&self, name: &str) -> bool {
        self.step().is_some_and(|step| step.name() == name)
            || self.branches().is_some_and(|branches| branches.owner(name).is_some())
    }

    pub fn graphs(&self) -> impl Iterator<Item = &Graph> {
        self.branches().into_iter().flat_map(|branches| &branches.graphs).map(|(_, graph)| graph)
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.step().into_iter().chain(self.graphs().flat_map(Graph::steps))
    }
}

impl Branches {
    fn of(split: &Split, name: &str, problems: &mut Problems) -> Self {
        let (mut graphs, mut owners, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        if split.branches.is_empty() {
            problems.push((name.into(), Error::config(format!("split `{name}` has no branch"))));
        }
        for (own, flow) in &split.branches {
            let twice = || Error::config(format!("split `{name}` has two branches `{own}`"));
            let problem = check_name("a branch's name", own).err();
            if let Some(error) = problem.or_else(|| (!seen.insert(own)).then(twice)) {
                problems.push((name.into(), error));
                continue;
            }
            let name = format!("{name}.{own}");
            let graph = Graph::laid_out(flow, Some(&name), problems);
            owners.extend(graph.steps().map(|step| (step.name().to_owned(), graphs.len())));
            graphs.push((name, graph));
        }
        Self { graphs, threads: split.threads.clone(), owners }
    }

    /// The index of the branch that has the step `name`.
    pub fn owner(&self, name: &str) -> Option<usize> {
        self.owners.get(name).copied()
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
