//! When a step may start.

use std::sync::Arc;

use super::Step;
use crate::{Result, Scope};

/// How often a step may start in one job instance. See [`Step::start_rules_with`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct StartRules {
    pub(crate) limit: u32,
    pub(crate) if_complete: bool,
}

impl StartRules {
    /// As [`Step::start_limit`].
    pub fn limit(self, limit: u32) -> Self {
        Self { limit, ..self }
    }

    /// As [`Step::allow_start_if_complete`].
    pub fn allow_start_if_complete(self, if_complete: bool) -> Self {
        Self { if_complete, ..self }
    }
}

impl Step {
    /// Fails the job rather than start the step more often than this, in restarts and loops together.
    /// An attempt that is killed counts only if no rollback undoes its work. A limit of 0 is none.
    pub fn start_limit(self, limit: u32) -> Self {
        let before = Arc::clone(&self.start_rules);
        self.start_rules_with(move |scope| Ok(before(scope)?.limit(limit)))
    }

    /// Runs the step from its beginning in each restart after a failure or a stop, although it has
    /// completed. A takeover after a kill does not.
    pub fn allow_start_if_complete(self) -> Self {
        let before = Arc::clone(&self.start_rules);
        self.start_rules_with(move |scope| Ok(before(scope)?.allow_start_if_complete(true)))
    }

    /// Takes both rules from the job's parameters or context.
    pub fn start_rules_with(
        self,
        rules: impl Fn(&Scope) -> Result<StartRules> + Send + Sync + 'static,
    ) -> Self {
        Self { start_rules: Arc::new(rules), ..self }
    }

    pub(crate) fn start_rules(&self, scope: &Scope) -> Result<StartRules> {
        if scope.is_replay() { Ok(StartRules::default()) } else { (self.start_rules)(scope) }
    }
}
