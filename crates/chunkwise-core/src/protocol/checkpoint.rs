//! All that a step must remember to go on after its last commit.

use serde::{Deserialize, Serialize};

use super::StoredCheckpoint;
use super::lineage::Lineage;
use crate::context::ContextChanges;
use crate::partition::PlanId;
use crate::{
    CheckpointMirror, Counters, Error, ExecutionContext, ExitStatus, Result, SavedState,
    StepExecution,
};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub format: u32,
    pub pass: u32,
    /// The step execution that wrote it, or 0 if it was adopted from another repository.
    pub step_execution: i64,
    pub position: Option<SavedState>,
    /// One for each participant, once the step has opened them.
    pub marks: Option<Vec<SavedState>>,
    /// Whether the work of the before-step listeners is committed, although there may be no `marks` yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_begun: bool,
    pub context: ExecutionContext,
    pub job_changes: ContextChanges,
    pub counters: Counters,
    pub earlier: Counters,
    /// Whether all work is committed, and only publishing is left.
    pub complete: bool,
    /// The exit status that the after-step listeners gave the completed step.
    pub exit: Option<ExitStatus>,
    /// How many rejects the step has stored, over all passes.
    pub rejects: u64,
    /// The marks of the pass before, whose outputs this one may replace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_marks: Vec<SavedState>,
    /// The epoch of the claim under which it was committed, which names its branches.
    pub epoch: u64,
    /// How many resources were prepared for it.
    pub branches: usize,
    #[serde(default)]
    pub lineage: Lineage,
    /// If it is a partition's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanId>,
    /// The context that Spring Batch left, until a chunk is committed here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover: Option<ExecutionContext>,
}

impl Checkpoint {
    pub fn new() -> Self {
        Self {
            format: FORMAT,
            pass: 0,
            step_execution: 0,
            position: None,
            marks: None,
            has_begun: false,
            context: ExecutionContext::new(),
            job_changes: ContextChanges::default(),
            counters: Counters::default(),
            earlier: Counters::default(),
            complete: false,
            exit: None,
            rejects: 0,
            former_marks: Vec::new(),
            epoch: 0,
            branches: 0,
            lineage: Lineage::default(),
            plan: None,
            handover: None,
        }
    }

    /// Whether more than the step's opening is committed.
    pub fn has_work(&self) -> bool {
        self.pass > 0 || self.complete || (self.earlier + self.counters).commits > 0
    }

    /// Whether a chunk, a call or a plan of this pass was committed here, and not only by Spring Batch.
    pub fn has_own_work(&self) -> bool {
        self.complete
            || self.position.is_some()
            || (self.handover.is_none() && (self.earlier + self.counters).commits > 0)
    }

    /// The checkpoint to go on from in `pass`: this one, or the start if it is of an earlier pass.
    pub fn in_pass(self, pass: u32) -> Self {
        if self.pass >= pass {
            return self;
        }
        Self {
            pass,
            rejects: self.rejects,
            former_marks: self.marks.unwrap_or_default(),
            ..Self::new()
        }
    }

    /// What `stored` holds, if it was ever committed.
    pub fn decode(stored: &StoredCheckpoint) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }

        let Some(state) = &stored.state else { return Ok(None) };
        let damaged = |error| Error::config(format!("the checkpoint is damaged: {error}"));
        let Versioned { format } = serde_json::from_str(state).map_err(damaged)?;
        if format > FORMAT {
            let message =
                format!("the checkpoint has format {format}, and this release knows {FORMAT}");
            return Err(Error::config(message).with_hint("upgrade chunkwise"));
        }
        serde_json::from_str(state).map(Some).map_err(damaged)
    }

    pub fn encode(&self) -> Result<String> {
        serde_json::to_string(self)
            .map_err(|error| Error::config(format!("cannot save the checkpoint: {error}")))
    }

    /// Hands the checkpoint to another step execution, whose own counters start at zero.
    pub fn resumed_by(self, step_execution: i64) -> Self {
        let earlier = self.earlier + self.counters;
        Self { step_execution, earlier, counters: Counters::default(), ..self }
    }

    /// Copies into `step` what the repository mirrors.
    pub fn mirror(&self, step: &mut StepExecution, decider: &str, sequence: u64) {
        // A failed execution counted its last rollbacks and retries after its last commit.
        let rollbacks = step.counters.rollbacks.max(self.counters.rollbacks);
        let retries = step.counters.retries.max(self.counters.retries);
        step.counters = Counters { rollbacks, retries, ..self.counters };
        step.context = self.context.clone();
        step.details.pass = self.pass;
        step.details.has_loose_work &= !self.complete;
        step.details.earlier = self.earlier;
        step.details.job_changes.clone_from(&self.job_changes);
        let (decider, position) = (decider.to_owned(), self.position.clone());
        step.details.checkpoint =
            Some(CheckpointMirror { decider, sequence, position, is_complete: self.complete });
    }
}
