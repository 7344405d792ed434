//! Builds a scenario's job with chunkwise's public builders.

use std::sync::atomic::{AtomicUsize, Ordering};

use chunkwise_core::{Flow, Job, Result, Retry, Scope, Skip, Step, StepExecution, Then};

use super::components::{Calls, Items, Output, Starts, check_once};
use crate::compat::scenario::{self, Chunks, Kind, NO_STEP, Node, Transition, Work};

/// Adds nodes to a `Flow` or a `JobBuilder`, whose methods are alike but share no trait.
macro_rules! add_nodes {
    ($builder:expr, $nodes:expr, $output:expr) => {{
        let mut builder = $builder;
        for Node { name, kind, transitions } in $nodes {
            builder = match kind {
                Kind::Step(script) => builder.step(step(name, script, $output)?),
                Kind::Decider(answers) => builder.decider(name, decider(answers.clone())),
                Kind::Flow(nodes) => builder.flow(name, flow(nodes, $output)?),
            };
            for transition in transitions {
                builder = builder.on(&transition.on, then(transition));
            }
        }
        builder
    }};
}

pub fn build(job: &scenario::Job, output: &Output) -> Result<Job> {
    add_nodes!(Job::builder(&job.name).restartable(job.restartable), &job.nodes, output).build()
}

fn flow(nodes: &[Node], output: &Output) -> Result<Flow> {
    Ok(add_nodes!(Flow::new(), nodes, output))
}

fn then(transition: &Transition) -> Then {
    let then = match (transition.then, &transition.target) {
        (scenario::Then::Next, target) => Then::next(target.clone().unwrap_or_default()),
        (scenario::Then::End, _) => Then::end(),
        (scenario::Then::Fail, _) => Then::fail(),
        (scenario::Then::Stop, None) => Then::stop(),
        (scenario::Then::Stop, Some(target)) => Then::stop().restart_at(target),
    };
    transition.exit_code.into_iter().fold(then, Then::exit_code)
}

fn decider(
    answers: Vec<&'static str>,
) -> impl Fn(&Scope, Option<&StepExecution>) -> Result<String> {
    let asked = AtomicUsize::new(0);
    move |_, last| {
        let answer = answers.get(asked.fetch_add(1, Ordering::SeqCst)).copied();
        Ok(answer.or(last.map(|last| last.exit.code.as_str())).unwrap_or(NO_STEP).to_owned())
    }
}

fn step(name: &str, script: &scenario::Step, output: &Output) -> Result<Step> {
    let starts = Starts::new(script);
    let mut step = match &script.work {
        Work::Tasklet(script) => {
            let (script, starts, output) = (script.clone(), starts.clone(), output.clone());
            Step::tasklet(name, Calls { script, starts, output })
        }
        Work::Chunks(script) => with_policies(chunks(name, script, &starts, output), script),
        Work::Job(job) => Step::job(name, build(job, output)?),
    };
    if script.allow_start_if_complete {
        step = step.allow_start_if_complete();
    }
    Ok(script.start_limit.into_iter().fold(step, Step::start_limit).listener(starts))
}

fn chunks(name: &str, script: &Chunks, starts: &Starts, output: &Output) -> Step {
    let shared = (script.clone(), starts.clone(), output.clone());
    let items = move |_: &Scope| Ok(Items::new(&shared.0, &shared.1, &shared.2));
    let read = Step::chunk(name, script.size).reader(items.clone());
    let processed = if script.reads_ahead {
        let filtered = script.filtered.clone();
        read.try_map(check_once(script, starts)).filter(move |item| !filtered.contains(item))
    } else {
        read.processor_with(items.clone())
    };
    processed.writer_with(items)
}

fn with_policies(mut step: Step, script: &Chunks) -> Step {
    if let Some(policy) = &script.skip {
        let skip = policy.include.iter().copied().fold(Skip::up_to(policy.limit.into()), Skip::on);
        let skip = policy.exclude.iter().copied().fold(skip, Skip::except);
        step = step.skip(if script.skips_per_attempt { skip.per_attempt() } else { skip });
    }
    if let Some(policy) = &script.retry {
        let retry = policy.include.iter().copied().fold(Retry::attempts(policy.limit), Retry::on);
        step = step.retry(policy.exclude.iter().copied().fold(retry, Retry::except));
    }
    step
}
