//! What a [`Decider`] that keeps dedup keys must do.

use std::time::Duration;

use chunkwise_core::protocol::{Claim, Decider, Decision, DedupKey, Rejects, StepKey};
use chunkwise_core::{JobInstance, TransactionSettings};

/// Checks that keys commit with the checkpoint, belong to their scope, and expire by age.
///
/// # Panics
/// If it breaks a rule.
pub fn dedup(decider: &dyn Decider) {
    let key = &StepKey::new(&JobInstance::new("conformance", "key"), "deduplicating");
    let mut session = decider.connect().unwrap();
    session.claim(&Claim::new(key, 0, "first")).unwrap();
    let keys: Vec<_> = (0..1200_u32).map(|number| DedupKey::of([number.to_le_bytes()])).collect();
    let [ours, theirs] = ["ours", "theirs"].map(|name| DedupKey::of([name]));
    let [monday, tuesday] = [0, 86_400]
        .map(|seconds| (std::time::UNIX_EPOCH + Duration::from_secs(seconds)).try_into().unwrap());
    let mut sequence = 0;
    let mut new_of = |scope, keys: &[DedupKey], now, limit, commits| {
        session.begin(&TransactionSettings::default()).unwrap();
        session.expire(scope, limit).unwrap();
        let new = session.remember(scope, keys, now).unwrap();
        if commits {
            let rejects = Rejects::Add(&[]);
            session.commit(&Decision::new(key, 1, sequence, "first", "", rejects)).unwrap();
            sequence += 1;
        } else {
            session.rollback().unwrap();
        }
        keys.iter().copied().filter(|key| new.contains(key)).collect::<Vec<_>>()
    };

    assert_eq!(new_of(ours, &keys, monday, monday, false), keys);
    assert_eq!(new_of(ours, &keys[..700], monday, monday, true), keys[..700], "a rollback forgets");
    assert_eq!(new_of(ours, &keys, tuesday, monday, true), keys[700..]);
    assert_eq!(new_of(theirs, &keys, monday, monday, true), keys, "scopes share nothing");
    assert_eq!(new_of(ours, &keys, tuesday, tuesday, true), keys[..700], "only old keys expire");
    assert_eq!(new_of(theirs, &keys, tuesday, monday, true), []);
}
