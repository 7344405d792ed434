//! `[step.on]`: where each exit code leads.

use chunkwise_core::{BatchStatus, Error, ExitPatterns, ExitStatus, Flow, Then};

use crate::document::{Node, Place, Table, quoted};
use crate::job_file::read_name;
use crate::late::{Name, Setting, with};
use crate::template;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Next,
    End,
    Fail,
    Stop,
}

const ENDINGS: &[(&str, Way)] = &[("end", Way::End), ("fail", Way::Fail), ("stop", Way::Stop)];

/// The sound ones of a step's transitions.
#[derive(Default)]
pub(super) struct Transitions {
    sound: ExitPatterns<Transition>,
    /// Whether there are others, which have been reported.
    pub is_faulty: bool,
}

struct Transition {
    /// Where its pattern stands.
    place: Place,
    way: Way,
    /// The step that follows, now or on a restart.
    target: Option<(String, Place)>,
    exit_code: Option<String>,
}

impl Transitions {
    pub fn read(node: Node<'_>, is_in_flow: bool) -> Self {
        let mut sound = Vec::new();
        let all =
            node.entries(|node| Transition::read(node, is_in_flow).map(|read| sound.push(read)));
        let all = all.and_then(|all| if all.is_empty() { node.refuse_empty() } else { Some(()) });
        Self { sound: sound.into_iter().collect(), is_faulty: all.is_none() }
    }

    pub fn targets(&self) -> impl Iterator<Item = &(String, Place)> {
        self.sound.iter().filter_map(|(_, transition)| transition.target.as_ref())
    }

    /// Adds them to the last node of `flow`. One whose target `resolve` does not know leads nowhere.
    pub fn add_to<'t>(&'t self, flow: Flow, resolve: impl Fn(&'t str) -> Option<&'t str>) -> Flow {
        self.sound.iter().fold(flow, |flow, (pattern, transition)| {
            let target = transition.target.as_ref().and_then(|(name, _)| resolve(name));
            let then = match transition.way {
                Way::Stop if target.is_none() && transition.target.is_some() => Then::fail(),
                Way::Next => target.map_or_else(Then::fail, Then::next),
                Way::End => Then::end(),
                Way::Fail => Then::fail(),
                Way::Stop => with(Then::stop(), target, Then::restart_at),
            };
            flow.on(pattern, with(then, transition.exit_code.as_deref(), Then::exit_code))
        })
    }

    /// Nobody who writes `"*"` is sure to have thought of a failure, so going on must be asked for.
    pub fn refuse_hidden_failure(&self, step: Node<'_>) {
        let Some(star) = self.star_that_takes_a_failure().filter(|_| !self.is_faulty) else {
            return;
        };
        let outcome = match (star.way, &star.target) {
            (Way::Next, Some((name, _))) => format!("go on to {}", quoted(name)),
            (Way::End, _) => "complete".to_owned(),
            _ => return,
        };
        let message =
            format!("`*` matches `FAILED` too, so after a failure the flow would {outcome}");
        let hint =
            "add `FAILED = { then = \"fail\" }`, or give `FAILED` the same way if that is meant";
        step.report(&star.place, Error::config(message).with_hint(hint));
    }

    pub fn note(&self) -> Option<String> {
        let star = self.star_that_takes_a_failure().filter(|star| star.way == Way::Stop)?;
        Some(format!(
            "the `*` at {} matches `FAILED` too, so a failure only stops the job",
            star.place
        ))
    }

    fn star_that_takes_a_failure(&self) -> Option<&Transition> {
        let (pattern, transition) = self.sound.find(BatchStatus::Failed.name())?;
        pattern.chars().all(|c| c == '*').then_some(transition)
    }
}

impl Transition {
    fn read(node: Node<'_>, is_in_flow: bool) -> Option<(String, Self)> {
        let pattern = pattern(node);
        if !node.value().is_table() {
            return node.must_be("a table such as `{ next = \"STEP\" }` or `{ then = \"end\" }`");
        }
        pattern.zip(node.table("a transition", |table| Self::read_keys(table, is_in_flow)))
    }

    fn read_keys(table: &mut Table<'_>, is_in_flow: bool) -> Option<Self> {
        let [next, then, exit_code, restart] =
            ["next", "then", "exit-code", "restart"].map(|key| table.get(key));
        let way = match (next, then) {
            (Some(_), None) => Way::Next,
            (None, Some(then)) => then.choice("ending", ENDINGS)?,
            (None, None) => return table.needs_one_of(&["next", "then"]),
            (Some(_), Some(then)) => {
                return then.refuse(Error::config("a transition has `next` or `then`, not both"));
            }
        };
        if let Some(restart) = restart.filter(|_| way != Way::Stop) {
            return restart.refuse(Error::config("only `then = \"stop\"` has a `restart`"));
        }
        if let Some(exit_code) = exit_code.filter(|_| way == Way::Next) {
            return exit_code
                .refuse(Error::config("only a transition with `then` has an `exit-code`"));
        }
        let mildest = match way {
            // A job may go on from a flow that has failed.
            Way::Fail if !is_in_flow => BatchStatus::Failed,
            Way::Stop => BatchStatus::Stopped,
            _ => BatchStatus::Completed,
        };
        let exit_code = exit_code.and_then(|node| read_exit_code(node, mildest));
        let target = match next.or(restart) {
            Some(node) => Some((read_name(node)?, node.place())),
            None => None,
        };
        Some(Self { place: table.node.key_place(), way, target, exit_code })
    }
}

/// A job ends with the more severe of this code and its status's name. Spring's jobs count on that.
fn read_exit_code(node: Node<'_>, status: BatchStatus) -> Option<String> {
    let code = read_name(node)?;
    if node.reading.is_spring() || ExitStatus::from(status).and(ExitStatus::new(&code)).code == code
    {
        return Some(code);
    }
    let message =
        format!("{} begins like a milder status, so the job would end as {status}", quoted(&code));
    node.refuse(Error::config(message).with_hint("begin the exit code with another word"))
}

fn pattern(node: Node<'_>) -> Option<String> {
    let unfit = || Error::config(format!("a pattern has {}", Name::EXPECTED));
    let pattern =
        template::fixed(node.key()).and_then(|text| Name::from_text(&text).ok_or_else(unfit));
    pattern.map(|pattern| pattern.0).map_err(|error| node.report(&node.key_place(), error)).ok()
}
