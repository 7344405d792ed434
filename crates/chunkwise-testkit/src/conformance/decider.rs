//! What every [`Decider`] must do.

use chunkwise_core::protocol::{Claim, Decider, Decision, Session, StepKey, StoredCheckpoint};
use chunkwise_core::{JobInstance, Result, class};

/// Checks that a decider keeps checkpoints, and lets only the latest claim commit.
///
/// # Panics
/// If it breaks a rule.
pub fn decider(decider: &dyn Decider) {
    let instance = JobInstance::new("conformance", "key");
    let key = &StepKey::new(&instance, "step");
    let claim = |session: &mut dyn Session, epoch| {
        session.claim(&Claim { key, epoch, repository: "first" }).unwrap()
    };
    let commit = |session: &mut dyn Session, epoch, sequence, state| -> Result<()> {
        session.begin()?;
        let committed =
            session.commit(&Decision { key, epoch, sequence, repository: "second", state });
        committed.or_else(|error| session.rollback().and(Err(error)))
    };
    let stored = |repository: &str, epoch, sequence, state: Option<&str>| {
        let (repository, state) = (repository.to_owned(), state.map(str::to_owned));
        Some(StoredCheckpoint { repository, epoch, sequence, state })
    };

    let old = &mut *decider.connect().unwrap();
    assert_eq!(old.peek(key).unwrap(), None);
    assert_eq!(claim(old, 0), stored("first", 1, 0, None));
    commit(old, 1, 0, "one").unwrap();
    assert!(commit(old, 1, 0, "again").unwrap_err().is(class::FENCED), "a chunk commits once");

    let new = &mut *decider.connect().unwrap();
    assert_eq!(claim(new, 0), None, "a claim that has missed another one fails");
    assert_eq!(claim(new, 1), stored("second", 2, 1, Some("one")));
    assert!(commit(old, 1, 1, "late").is_err(), "the old owner is fenced");
    assert!(commit(new, 1, 1, "late").unwrap_err().is(class::FENCED), "and so is its epoch");
    commit(new, 2, 1, "two").unwrap();
    assert_eq!(decider.connect().unwrap().peek(key).unwrap(), stored("second", 2, 2, Some("two")));
    assert_eq!(new.peek(&StepKey::new(&instance, "another step")).unwrap(), None);
}
