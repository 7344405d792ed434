//! Makes a scenario from a seed.

mod chunks;
mod dice;
mod transitions;

use self::dice::Dice;
use self::transitions::CODES;
use super::model;
use super::rules::Rule;
use super::scenario::{Job, Kind, Node, Scenario, Step, Tasklet, Then, Transition, Work};

const DEEPEST: u32 = 2;

pub fn scenario(seed: u64) -> Scenario {
    let mut generator = Generator { dice: Dice::new(seed), seed, names: 0 };
    loop {
        let scenario = generator.scenario();
        if [&[], Rule::ALL].iter().all(|rules| model::predict(&scenario, rules).is_some()) {
            return scenario;
        }
    }
}

struct Generator {
    dice: Dice,
    seed: u64,
    names: u32,
}

impl Generator {
    fn scenario(&mut self) -> Scenario {
        self.names = 0;
        let job = match self.dice.within(1..=10) {
            1..=3 => self.job(Self::one_chunk_step),
            4 => self.job(Self::counted_loop),
            5 => self.job(Self::stages),
            _ => self.job(|generator| generator.flow(0)),
        };
        let launches = self.dice.within(2..=5) as usize;
        Scenario { job, has_parameters: self.dice.chance(92), launches }
    }

    fn job(&mut self, nodes: impl FnOnce(&mut Self) -> Vec<Node>) -> Job {
        let name = format!("{}-{}", self.name("job"), self.seed);
        Job { name, restartable: self.dice.chance(93), nodes: nodes(self) }
    }

    fn one_chunk_step(&mut self) -> Vec<Node> {
        let work = Work::Chunks(chunks::chunks(&mut self.dice));
        vec![self.step(work)]
    }

    /// Steps that a decider sends round again. Random wiring seldom fails in the middle of one.
    fn counted_loop(&mut self) -> Vec<Node> {
        let mut nodes: Vec<_> = (0..self.dice.within(1..=3)).map(|_| self.plain_step()).collect();
        let answers = self.dice.list(1..=5, |_| "AGAIN");
        let mut decider = self.node("decider", Kind::Decider(answers));
        decider.transitions = vec![
            Transition {
                on: "AGAIN".to_owned(),
                then: Then::Next,
                target: Some(nodes[0].name.clone()),
                exit_code: None,
            },
            Transition { on: "*".to_owned(), then: Then::End, target: None, exit_code: None },
        ];
        nodes.push(decider);
        nodes
    }

    /// Nodes with stops between them, so that each restart has more of them to cross.
    fn stages(&mut self) -> Vec<Node> {
        let mut nodes: Vec<_> = (0..self.dice.within(1..=4)).map(|_| self.any_node(1)).collect();
        nodes.push(self.plain_step());
        for index in 1..nodes.len() {
            if matches!(nodes[index - 1].kind, Kind::Decider(_)) || self.dice.chance(50) {
                let target = Some(nodes[index].name.clone());
                let exit_code = self.dice.maybe(30, |dice| dice.one_of(&CODES));
                let stop = Transition { on: "*".to_owned(), then: Then::Stop, target, exit_code };
                nodes[index - 1].transitions.push(stop);
            }
        }
        nodes
    }

    fn flow(&mut self, depth: u32) -> Vec<Node> {
        let length = self.dice.within(1..=if depth == 0 { 5 } else { 3 });
        let mut nodes: Vec<_> = (0..length).map(|_| self.any_node(depth)).collect();
        // Spring Batch refuses a flow with no step of its own.
        if !nodes.iter().any(|node| matches!(node.kind, Kind::Step(_))) {
            nodes.push(self.plain_step());
        }
        transitions::wire(&mut self.dice, &mut nodes);
        nodes
    }

    fn any_node(&mut self, depth: u32) -> Node {
        match self.dice.within(1..=100) {
            1..=18 => {
                let answers = self.dice.list(0..=4, |dice| dice.one_of(&CODES));
                self.node("decider", Kind::Decider(answers))
            }
            19..=28 if depth < DEEPEST => {
                let nodes = self.flow(depth + 1);
                self.node("flow", Kind::Flow(nodes))
            }
            29..=36 if depth < DEEPEST => {
                let job = self.job(|generator| generator.flow(depth + 1));
                self.step(Work::Job(job))
            }
            _ => self.plain_step(),
        }
    }

    fn plain_step(&mut self) -> Node {
        let dice = &mut self.dice;
        let work = dice.maybe(20, chunks::chunks).map(Work::Chunks).unwrap_or_else(|| {
            let calls = dice.within(1..=3);
            let failing_calls =
                dice.list(0..=3, |dice| dice.maybe(35, |dice| dice.within(1..=calls)));
            Work::Tasklet(Tasklet { calls, failing_calls })
        });
        self.step(work)
    }

    fn step(&mut self, work: Work) -> Node {
        let dice = &mut self.dice;
        // Batch XML has a start limit only on tasklets.
        let start_limit =
            dice.maybe(15, |dice| dice.within(1..=3)).filter(|_| !matches!(work, Work::Job(_)));
        let exit_codes = dice
            .maybe(30, |dice| dice.list(1..=4, |dice| dice.maybe(70, |dice| dice.one_of(&CODES))));
        let step = Step {
            start_limit,
            allow_start_if_complete: dice.chance(20),
            exit_codes: exit_codes.unwrap_or_default(),
            work,
        };
        self.node("step", Kind::Step(Box::new(step)))
    }

    fn node(&mut self, noun: &str, kind: Kind) -> Node {
        Node { name: self.name(noun), kind, transitions: Vec::new() }
    }

    fn name(&mut self, noun: &str) -> String {
        self.names += 1;
        format!("{noun}{}", self.names)
    }
}
