//! What every [`Preparer`] must do.

use chunkwise_core::protocol::{Branch, BranchId, Fence, Preparer, Standing, StepKey};
use chunkwise_core::{JobInstance, Result, TransactionSettings, class};

/// Checks that a prepared branch outlives its connection, that only its own step finds it, and that the
/// fence keeps an old owner out. `write` makes one change in a branch, and `count` says how many are committed.
///
/// # Panics
/// If it breaks a rule.
pub fn preparer(
    resource: &dyn Preparer,
    write: impl Fn(&mut dyn Branch) -> Result<()>,
    count: impl Fn() -> usize,
) {
    let instance = JobInstance::new("conformance", "key");
    let key = &StepKey::new(&instance, "step");
    let begin = |branch: &mut dyn Branch, epoch, sequence| {
        branch.begin(key, BranchId { epoch, sequence }, &TransactionSettings::default())
    };
    let prepare = |branch: &mut dyn Branch, epoch, sequence| {
        begin(branch, epoch, sequence)
            .and_then(|()| write(branch))
            .and_then(|()| branch.prepare())
            .unwrap();
    };
    // As the engine does it: a branch may be out of reach until the fence has ended its connection.
    let take_over = |epoch, commit| {
        let mut branch = resource.join().unwrap();
        for _ in 0..30 {
            for id in branch.in_doubt(key).unwrap() {
                branch.settle(key, id, commit).unwrap();
            }
            match branch.fence(key, &format!("lineage {epoch}"), epoch).unwrap() {
                Fence::Raised { sequence } => return (branch, sequence),
                other => assert_eq!(other, Fence::Blocked),
            }
        }
        panic!("the fence stays blocked");
    };

    assert_eq!(resource.join().unwrap().standing(key).unwrap(), None);
    let (mut first, sequence) = take_over(1, false);
    assert_eq!(sequence, 0);
    begin(&mut *first, 1, 1).and_then(|()| write(&mut *first)).unwrap();
    first.rollback().unwrap();
    prepare(&mut *first, 1, 1);
    first.rollback().unwrap();
    assert_eq!(count(), 0, "a rollback undoes a branch, prepared or not");

    begin(&mut *first, 1, 1).and_then(|()| write(&mut *first)).unwrap();
    first.savepoint(0).and_then(|()| write(&mut *first)).unwrap();
    assert!(first.rollback_to(0).unwrap());
    first.prepare().unwrap();
    assert_eq!(count(), 0, "a prepared branch is not committed");
    first.commit().unwrap();
    assert_eq!(count(), 1);

    prepare(&mut *first, 1, 2);
    drop(first);
    let mut onlooker = resource.join().unwrap();
    assert_eq!(onlooker.in_doubt(key).unwrap(), [BranchId { epoch: 1, sequence: 2 }]);
    assert_eq!(onlooker.in_doubt(&StepKey::new(&instance, "another step")).unwrap(), []);
    assert_eq!(
        onlooker.fence(key, "another", 2).unwrap(),
        Fence::Blocked,
        "a prepared branch holds the fence"
    );
    let standing =
        |epoch, sequence| Some(Standing::new(format!("lineage {epoch}"), epoch, sequence));
    assert_eq!(onlooker.standing(key).unwrap(), standing(1, 1), "a branch does not hide the fence");
    let (mut second, sequence) = take_over(2, true);
    assert_eq!((sequence, count()), (2, 2));
    second
        .settle(key, BranchId { epoch: 1, sequence: 2 }, true)
        .expect("one that is gone is no error");
    assert_eq!(onlooker.fence(key, "another", 2).unwrap(), Fence::Ahead(2));
    assert_eq!(
        onlooker.standing(key).unwrap(),
        standing(2, 2),
        "only raising it changes its lineage"
    );

    // This owner is only paused, and keeps its connection.
    prepare(&mut *second, 2, 3);
    let (mut third, sequence) = take_over(3, false);
    assert_eq!((sequence, count()), (2, 2));
    assert!(second.commit().is_err(), "what was rolled back cannot be committed");
    assert!(begin(&mut *second, 2, 3).is_err(), "the old owner is fenced");
    assert!(begin(&mut *third, 2, 3).unwrap_err().is(class::FENCED), "and so is its epoch");
    third.rollback().unwrap();
    assert_eq!((third.in_doubt(key).unwrap(), count()), (Vec::new(), 2));
}
