//! What an engine did with a scenario, as its repository and its output tell.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Trace(pub Vec<Launch>);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Launch {
    pub refusal: Option<Refusal>,
    /// The job's own, and then those that its job steps launched.
    pub executions: Vec<Execution>,
    /// What it committed, in order, each as `step:number`.
    pub items: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    AlreadyComplete,
    CannotRestart,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Execution {
    pub job: String,
    pub status: String,
    pub exit_code: String,
    pub steps: Vec<StepRun>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct StepRun {
    pub name: String,
    pub status: String,
    pub exit_code: String,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Counts {
    pub read: u64,
    pub written: u64,
    pub filtered: u64,
    pub read_skips: u64,
    pub process_skips: u64,
    pub write_skips: u64,
    pub commits: u64,
    /// The model leaves them open where they depend on how an engine skips or retries.
    pub rollbacks: Option<u64>,
}

impl Counts {
    pub fn skips(&self) -> u64 {
        self.read_skips + self.process_skips + self.write_skips
    }
}

impl Trace {
    pub fn steps_mut(&mut self) -> impl Iterator<Item = &mut StepRun> {
        let executions = self.0.iter_mut().flat_map(|launch| &mut launch.executions);
        executions.flat_map(|execution| &mut execution.steps)
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (launch, number) in self.0.iter().zip(1..) {
            match launch.refusal {
                Some(refusal) => writeln!(f, "launch {number} is refused: {refusal:?}")?,
                None => writeln!(f, "launch {number} writes [{}]", launch.items.join(" "))?,
            }
            for Execution { job, status, exit_code, steps } in &launch.executions {
                writeln!(f, "  {job} {status} {exit_code:?}")?;
                for StepRun { name, status, exit_code, counts } in steps {
                    writeln!(f, "    {name} {status} {exit_code:?} {counts}")?;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { read, written, filtered, read_skips, process_skips, write_skips, .. } = self;
        write!(f, "read {read}, written {written}, filtered {filtered}, ")?;
        write!(f, "skips {read_skips}/{process_skips}/{write_skips}, commits {}", self.commits)?;
        self.rollbacks.map_or(Ok(()), |rollbacks| write!(f, ", rollbacks {rollbacks}"))
    }
}
