//! What every [`Decider`] must do.

use chunkwise_core::protocol::{
    Claim, Decider, Decision, DedupKey, Rejects, Session, StepKey, StoredCheckpoint,
};
use chunkwise_core::{Error, JobInstance, Phase, Reject, Result, TransactionSettings, class};

/// Checks that a decider keeps checkpoints, and lets only the latest claim commit.
///
/// # Panics
/// If it breaks a rule.
pub fn decider(decider: &dyn Decider) {
    let instance = JobInstance::new("conformance", "key");
    let key = &StepKey::new(&instance, "step");
    let claim =
        |session: &mut dyn Session, epoch| session.claim(&Claim::new(key, epoch, "first")).unwrap();
    let commit = |session: &mut dyn Session, epoch, sequence, state| -> Result<()> {
        session.begin(&TransactionSettings::default())?;
        let committed = session.commit(&Decision::new(
            key,
            epoch,
            sequence,
            "second",
            state,
            Rejects::Add(&[]),
        ));
        committed.or_else(|error| session.rollback().and(Err(error)))
    };
    let stored = |repository: &str, epoch, sequence, state: Option<&str>| {
        let (repository, state) = (repository.to_owned(), state.map(str::to_owned));
        Some(StoredCheckpoint::new(repository, epoch, sequence, state))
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
    keeps_rejects(new);
}

pub(super) fn some_rejects() -> Vec<Reject> {
    let mut rejects: Vec<_> = (1..=40)
        .map(|number| Reject::new(number, Phase::Read, &Error::conversion("a \0 ?")))
        .collect();
    (rejects[0].source, rejects[0].line) = (Some("in.csv".to_owned()), Some(7));
    rejects[0].encoding = Some(("latin-1".to_owned(), b"\r\n".to_vec()));
    rejects[0].keys = vec![DedupKey::of(["one"]), DedupKey::of(["two"])];
    (rejects[0].heading, rejects[0].raw) = (b"id\r\n".to_vec(), Some(b"\xff\0\\".to_vec()));
    rejects
}

fn keeps_rejects(session: &mut dyn Session) {
    let key = &StepKey::new(&JobInstance::new("conformance", "key"), "rejecting");
    session.claim(&Claim::new(key, 0, "first")).unwrap();
    let mut sequence = 0;
    let mut commit = |rejects: Rejects<'_>| {
        session.begin(&TransactionSettings::default()).unwrap();
        session
            .savepoint(0)
            .and_then(|()| session.savepoint(1))
            .and_then(|()| session.savepoint(1))
            .unwrap();
        assert!(session.rollback_to(0).unwrap());
        let committed = session.commit(&Decision::new(key, 1, sequence, "first", "", rejects));
        session.rollback().unwrap();
        sequence += u64::from(committed.is_ok());
        (committed.is_ok(), session.rejects(key, 0, 100).unwrap())
    };
    let mut rejects = some_rejects();
    assert_eq!(commit(Rejects::Add(&rejects)), (true, rejects.clone()));

    let mut replayed =
        [1, 2].map(|number| Reject::new(number, Phase::Write, &Error::new("data.other", "again")));
    (replayed[0].resolved, replayed[0].round, replayed[1].round) = (true, 1, 1);
    replayed[1].keys = vec![DedupKey::of(["three"])];
    replayed[1].mended = Some(b"mended".to_vec());
    rejects.iter_mut().zip(&replayed).for_each(|(stored, replayed)| stored.update(replayed));
    assert_eq!(commit(Rejects::Update(key, &replayed)), (true, rejects.clone()));
    (replayed[0].round, replayed[1].round) = (2, 2);
    assert_eq!(
        commit(Rejects::Update(key, &replayed)),
        (false, rejects),
        "a reject is resolved once"
    );
    assert_eq!(commit(Rejects::Forget), (true, Vec::new()));
}
