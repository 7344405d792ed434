//! Threads of one process that write one SQLite file, with the repository in it.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{
    BatchStatus, Flow, Job, JobParameters, Launcher, Repeat, Split, Step, TransactionSettings,
    class,
};
use chunkwise_sql::{Database, RepositorySettings, SqlRepository};
use tempfile::TempDir;

const PAUSE: Duration = Duration::from_millis(5);

/// A file that has a table before chunkwise meets it, and so keeps its `journal` mode.
fn database(journal: &str) -> (TempDir, Database) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("one.db");
    let script = format!("PRAGMA journal_mode = {journal}; CREATE TABLE t (who, load)");
    rusqlite::Connection::open(&path).unwrap().execute_batch(&script).unwrap();
    (folder, Database::parse(&format!("sqlite:{}", path.display())).unwrap())
}

#[test]
fn a_writer_that_never_pauses_lets_another_in_after_each_commit() {
    let (_folder, database) = database("wal");
    let barrier = Barrier::new(2);
    std::thread::scope(|threads| {
        for who in [0, 1] {
            let (database, barrier) = (&database, &barrier);
            threads.spawn(move || {
                let mut session = database.connect().unwrap();
                // It takes some milliseconds, with the write lock.
                let slow = "INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL \
                            SELECT i + 1 FROM n WHERE i < 30000) SELECT ?, count(*) FROM n";
                barrier.wait();
                (0..30).for_each(|_| _ = session.execute(slow, &[who.into()]).unwrap());
            });
        }
    });
    let order = database.connect().unwrap().query("SELECT who FROM t ORDER BY rowid", &[]).unwrap();
    let changes = order.windows(2).filter(|pair| pair[0] != pair[1]).count();
    assert!(order.len() == 60 && changes >= 30, "{order:?}");
}

#[test]
fn a_transactions_timeout_ends_its_wait_and_its_place_in_the_queue() {
    let (_folder, database) = database("wal");
    let mut holder = database.connect().unwrap();
    holder.begin(&TransactionSettings::default()).unwrap();
    let begin = |timeout| {
        let mut settings = TransactionSettings::default();
        settings.timeout = timeout;
        std::thread::scope(|threads| {
            threads.spawn(|| database.connect()?.begin(&settings)).join().unwrap()
        })
    };
    assert!(begin(Some(PAUSE)).unwrap_err().is(class::TIMEOUT));
    drop(holder);
    begin(None).unwrap();
}

#[test]
fn a_step_that_has_the_write_lock_can_look_for_a_stop_while_others_wait_to_be_recorded() {
    // Without a write-ahead log, a transaction that outgrows the cache keeps even readers out.
    for (journal, bytes) in [("wal", 1), ("delete", 1), ("delete", 8 << 20)] {
        let (_folder, database) = database(journal);
        let has_the_lock = Arc::new(AtomicBool::new(false));
        let told = Arc::clone(&has_the_lock);
        let hold = Step::from_fn("hold", move |cx| {
            cx.transaction()?.execute("INSERT INTO t VALUES (0, zeroblob(?))", &[bytes.into()])?;
            told.store(true, SeqCst);
            for _ in 0..60 {
                assert!(!cx.is_stopping());
                std::thread::sleep(PAUSE);
            }
            Ok(Repeat::Finished)
        });
        let late = Flow::new().decider("wait", move |_, _| {
            while !has_the_lock.load(SeqCst) {
                std::thread::sleep(PAUSE);
            }
            Ok(String::new())
        });
        let late = late.step(Step::from_fn("late", |_| Ok(Repeat::Finished)));
        let all = Split::new()
            .branch("x", Flow::new().step(hold))
            .branch("y", late.clone())
            .branch("z", late);
        let job = Job::builder("turns").split("all", all).build().unwrap();
        let repository = SqlRepository::open(&database, RepositorySettings::default()).unwrap();
        let ended = Launcher::new(repository).run(&job, JobParameters::new()).unwrap();
        assert_eq!((ended.status, ended.steps.len()), (BatchStatus::Completed, 3), "{ended:?}");
    }
}
