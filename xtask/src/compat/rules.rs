//! The ways in which chunkwise differs on purpose. `docs/spring-batch.md` gives the reasons.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    CommittedCounters,
    NoEmptyCommit,
    OwnRollbacks,
    WholeChunks,
    ReadSkipTakesPlace,
    SkipLimitOverAttempts,
    ListenerReplacesCode,
    FailedStepFailsFlow,
    CompleteWithoutParameters,
    CompleteComesFirst,
    LoopResumes,
    LoopRunsAgain,
    CrossedStopLeavesNoCode,
}

impl Rule {
    pub const ALL: &[Self] = &[
        Self::CommittedCounters,
        Self::NoEmptyCommit,
        Self::OwnRollbacks,
        Self::WholeChunks,
        Self::ReadSkipTakesPlace,
        Self::SkipLimitOverAttempts,
        Self::ListenerReplacesCode,
        Self::FailedStepFailsFlow,
        Self::CompleteWithoutParameters,
        Self::CompleteComesFirst,
        Self::LoopResumes,
        Self::LoopRunsAgain,
        Self::CrossedStopLeavesNoCode,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::CommittedCounters => "Counters count committed work",
            Self::NoEmptyCommit => "An empty chunk is no commit",
            Self::OwnRollbacks => "Skips and retries cause other rollbacks",
            Self::WholeChunks => "A chunk commits as a whole",
            Self::ReadSkipTakesPlace => "A read skip takes a place in its chunk",
            Self::SkipLimitOverAttempts => "A skip limit holds over all attempts",
            Self::ListenerReplacesCode => "A listener's exit code replaces the step's",
            Self::CompleteWithoutParameters => "A completed instance with no parameters is refused",
            Self::CompleteComesFirst => "A completed instance is refused as complete",
            Self::FailedStepFailsFlow => "A failed step with no transitions fails its flow",
            Self::LoopResumes => "A loop resumes a step that failed",
            Self::LoopRunsAgain => "A restarted loop runs its steps again",
            Self::CrossedStopLeavesNoCode => "A crossed stop leaves no exit code",
        }
    }
}
