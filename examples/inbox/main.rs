//! A resource of its own in the Follower role: a folder into which another program moves one file for
//! each payment. A file is removed only after its payment has committed, and dedup by the file's name
//! drops one that a kill left behind.
//!
//! ```sh
//! cargo run -p chunkwise --example inbox
//! ```

use std::error::Error as StdError;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use chunkwise::protocol::{Decider, Dedup, DedupKey, Follower};
use chunkwise::sql::{Database, RepositorySettings, SqlRepository};
use chunkwise::{
    ChunkContext, Job, JobParameters, Launcher, Origin, Reader, Result, Step, adapter,
};

struct Inbox {
    folder: PathBuf,
    unread: Vec<PathBuf>,
    /// The files of the open chunk.
    taken: Vec<PathBuf>,
    /// The name, the key and the text of the last one.
    last: Option<(Arc<str>, DedupKey, String)>,
}

impl Reader for Inbox {
    type Item = String;
    /// The folder itself says what is left.
    type Position = ();

    fn open(&mut self, _: Option<()>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.taken.clear();
        self.unread =
            self.folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<String>> {
        let Some(file) = self.unread.pop() else { return Ok(None) };
        let text = fs::read_to_string(&file)?;
        let key = DedupKey::of(file.file_name().map(|name| name.as_encoded_bytes()));
        self.last = Some((file.display().to_string().into(), key, text.clone()));
        self.taken.push(file);
        Ok(Some(text))
    }

    fn position(&self) {}

    fn origin(&self) -> Option<Origin<'_>> {
        let (name, key, text) = self.last.as_ref()?;
        Some(Origin::new(name, 1, text.as_bytes()).keyed(Some(key)))
    }

    fn dedup(&self) -> Option<Dedup> {
        Some(Dedup::new(DedupKey::of(["payments inbox"]), Duration::from_secs(30 * 86_400)))
    }

    fn follower(&mut self) -> Option<&mut dyn Follower> {
        Some(self)
    }
}

impl Follower for Inbox {
    fn acknowledge(&mut self) -> Result<()> {
        self.taken.drain(..).try_for_each(|file| Ok(fs::remove_file(file)?))
    }

    /// The files are still there, so the step may as well replay the chunk from memory.
    fn release(&mut self) -> bool {
        false
    }
}

/// The job that books the payments in `folder`.
pub fn job(folder: &Path, bank: &Database) -> Result<Job> {
    let folder = folder.to_owned();
    let book = adapter::writer(|payments: &[String], cx: &mut ChunkContext<'_>| {
        payments.iter().try_for_each(|text| {
            cx.transaction()?
                .execute("INSERT INTO payments VALUES (?)", &[text.as_str().into()])
                .map(drop)
        })
    });
    let step = Step::chunk("book", 2)
        .reader(move |_| {
            Ok(Inbox { folder: folder.clone(), unread: Vec::new(), taken: Vec::new(), last: None })
        })
        .writer(book)
        .connection(bank.clone());
    Job::builder("inbox").step(step).build()
}

fn main() -> Result<(), Box<dyn StdError>> {
    let (inbox, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for number in 1..=5 {
        fs::write(inbox.path().join(format!("payment-{number}")), format!("{number}00.00 EUR"))?;
    }
    let bank = Database::parse("sqlite:bank.db")?.relative_to(home.path());
    bank.connect()?.execute("CREATE TABLE payments (text text)", &[])?;
    let launcher = Launcher::new(SqlRepository::open(&bank, RepositorySettings::default())?);
    let execution = launcher.run(&job(inbox.path(), &bank)?, JobParameters::new())?;
    let (booked, left) = (execution.steps[0].counters.written, inbox.path().read_dir()?.count());
    println!("{}: {booked} payments are booked, and {left} files are left", execution.status);
    Ok(())
}
