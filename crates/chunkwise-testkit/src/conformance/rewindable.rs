//! The suite for writers whose output is [`Rewindable`].

use std::fmt::Debug;

use chunkwise_core::protocol::{Participant, Rewindable};
use chunkwise_core::{ChunkContext, Error, Result, SavedState, Schema, Scope, Writer, class};

const CHUNK_ITEMS: usize = 2;

/// The stages from a restart to its first commit of a chunk.
const TAKEOVER_STAGES: usize = 6;

/// Checks that nothing which can happen to a step changes what a writer publishes, and returns that.
///
/// The suite plays the engine's part in the commit protocol, with `items` and with no items. At
/// every point of it, it kills the run (and then its successor), rolls it back, and pauses it to
/// wake it after a takeover. Each time the output must stay hidden until it is published, equal
/// that of an undisturbed run, and survive being published again.
///
/// Every trial has a name that is fit for a file. `build(name)` gives a new writer to that trial's
/// own output. `published(name)` reads what the world sees of it, which at first is `None`. Writers
/// are opened with `schema`, and get no transaction. Five items are enough.
///
/// # Panics
///
/// If the writer fails, has no rewindable participant, or breaks one of these rules.
pub fn rewindable<T, W: Writer<T>, O: PartialEq + Debug>(
    build: impl Fn(&str) -> W,
    schema: Option<&Schema>,
    items: &[T],
    published: impl Fn(&str) -> Option<O>,
) -> O {
    let suite = |label, items| Suite { label, build: &build, schema, items, published: &published };
    suite("empty", &[]).run();
    suite("items", items).run()
}

struct Suite<'a, T, W, O> {
    label: &'a str,
    build: &'a dyn Fn(&str) -> W,
    schema: Option<&'a Schema>,
    items: &'a [T],
    published: &'a dyn Fn(&str) -> Option<O>,
}

impl<T, W: Writer<T>, O: PartialEq + Debug> Suite<'_, T, W, O> {
    fn run(&self) -> O {
        let mut undisturbed = self.trial("undisturbed".into());
        let mut attempt = undisturbed.start();
        let stages = undisturbed.advance(&mut attempt, usize::MAX);
        drop(attempt);
        let expected = (self.published)(&undisturbed.name);
        let expected = expected.expect("an undisturbed run has published nothing");
        for stage in 0..=stages {
            self.roll_back(stage).expect(&expected);
            for later in 0..=TAKEOVER_STAGES {
                self.kill(stage, later).expect(&expected);
            }
            for later in (0..=TAKEOVER_STAGES).chain([stages]) {
                self.pause(stage, later).expect(&expected);
            }
        }
        expected
    }

    fn roll_back(&self, stage: usize) -> Trial<'_, T, W, O> {
        let mut trial = self.trial(format!("rolled-back-at-{stage}"));
        let mut attempt = trial.start();
        trial.advance(&mut attempt, stage);
        if attempt.stage.is_in_chunk() {
            trial.must("a rollback", attempt.roll_back());
            trial.advance(&mut attempt, 1);
            trial.must("undoing one write", attempt.write_and_undo(self.items));
        }
        trial.advance(&mut attempt, usize::MAX);
        trial
    }

    fn kill(&self, stage: usize, later: usize) -> Trial<'_, T, W, O> {
        let mut trial = self.trial(format!("killed-at-{stage}-and-{later}"));
        for stages in [stage, later, usize::MAX] {
            let mut attempt = trial.start();
            trial.advance(&mut attempt, stages);
        }
        trial
    }

    /// The old owner keeps all that it holds, as after SIGSTOP, and goes on until it is fenced.
    fn pause(&self, stage: usize, later: usize) -> Trial<'_, T, W, O> {
        let mut trial = self.trial(format!("paused-at-{stage}-woken-at-{later}"));
        let mut old = trial.start();
        trial.advance(&mut old, stage);
        let mut successor = trial.start();
        trial.advance(&mut successor, later);
        while old.stage != Stage::Done && old.advance(self, &mut trial.stored).is_ok() {}
        if old.stage.is_in_chunk() {
            // It may fail, as anything that an old owner does. It only must not do harm.
            let _ = old.roll_back();
        }
        drop(old);
        trial.advance(&mut successor, usize::MAX);
        trial
    }

    fn trial(&self, case: String) -> Trial<'_, T, W, O> {
        Trial { suite: self, name: format!("{}-{case}", self.label), stored: Checkpoint::default() }
    }
}

/// One output, and the checkpoint that all attempts at it share.
struct Trial<'a, T, W, O> {
    suite: &'a Suite<'a, T, W, O>,
    name: String,
    stored: Checkpoint,
}

impl<T, W: Writer<T>, O: PartialEq + Debug> Trial<'_, T, W, O> {
    /// Claims the checkpoint for a new writer.
    fn start(&mut self) -> Attempt<W> {
        self.stored.epoch += 1;
        let mut writer = (self.suite.build)(&self.name);
        assert!(!outputs(&mut writer).is_empty(), "the writer has no rewindable participant");
        Attempt {
            writer,
            scope: Scope::default(),
            committed: self.stored.clone(),
            pending: self.stored.clone(),
            stage: if self.stored.complete { Stage::Publish } else { Stage::Acquire },
        }
    }

    /// Takes `attempt` through so many stages, or to its end, and returns how many those were.
    fn advance(&mut self, attempt: &mut Attempt<W>, stages: usize) -> usize {
        let mut passed = 0;
        while passed < stages && attempt.stage != Stage::Done {
            let stage = format!("{:?}", attempt.stage);
            let outcome = attempt.advance(self.suite, &mut self.stored);
            self.must(&stage, outcome);
            let hidden = self.stored.complete || (self.suite.published)(&self.name).is_none();
            assert!(hidden, "{}: unfinished output shows after {stage}", self.name);
            passed += 1;
        }
        passed
    }

    fn expect(mut self, expected: &O) {
        let published = |trial: &Self| (trial.suite.published)(&trial.name);
        let name = self.name.clone();
        assert_eq!(published(&self).as_ref(), Some(expected), "{name}: the output is wrong");
        let mut again = self.start();
        self.advance(&mut again, usize::MAX);
        drop(again);
        assert_eq!(published(&self).as_ref(), Some(expected), "{name}: publishing again did harm");
    }

    fn must(&self, action: &str, outcome: Result<()>) {
        outcome.unwrap_or_else(|error| panic!("{}: {action} fails: {error}", self.name));
    }
}

#[derive(Clone, Default)]
struct Checkpoint {
    epoch: u64,
    marks: Vec<SavedState>,
    written: usize,
    complete: bool,
}

/// What an attempt does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Acquire,
    CommitOpening,
    Rewind,
    Write,
    Sync,
    CommitChunk,
    Publish,
    Done,
}

impl Stage {
    fn is_in_chunk(self) -> bool {
        matches!(self, Self::Write | Self::Sync | Self::CommitChunk)
    }
}

/// One process's run of the step.
struct Attempt<W> {
    writer: W,
    scope: Scope,
    committed: Checkpoint,
    /// What the next commit will store.
    pending: Checkpoint,
    stage: Stage,
}

impl<W> Attempt<W> {
    fn advance<T, O>(&mut self, suite: &Suite<'_, T, W, O>, stored: &mut Checkpoint) -> Result<()>
    where
        W: Writer<T>,
    {
        let cx = &mut ChunkContext::detached(&mut self.scope);
        let Checkpoint { epoch, marks, written, .. } = &self.committed;
        self.stage = match self.stage {
            Stage::Acquire => {
                self.writer.open(suite.schema, cx)?;
                let outputs = outputs(&mut self.writer).into_iter().enumerate();
                let acquired =
                    outputs.map(|(index, output)| output.acquire(marks.get(index), *epoch));
                self.pending.marks = acquired.collect::<Result<_>>()?;
                Stage::CommitOpening
            }
            Stage::CommitOpening => self.commit(stored).map(|()| Stage::Rewind)?,
            Stage::Rewind => rewind(&mut self.writer, marks).map(|()| Stage::Write)?,
            Stage::Write => {
                let chunk = suite.items[*written..].chunks(CHUNK_ITEMS).next().unwrap_or_default();
                if !chunk.is_empty() {
                    self.writer.write(chunk, cx)?;
                }
                self.pending.written = written + chunk.len();
                self.pending.complete = chunk.len() < CHUNK_ITEMS;
                if self.pending.complete {
                    self.writer.finish(cx)?;
                }
                Stage::Sync
            }
            Stage::Sync => {
                outputs(&mut self.writer).into_iter().try_for_each(Rewindable::sync)?;
                self.pending.marks = mark(&mut self.writer)?;
                Stage::CommitChunk
            }
            Stage::CommitChunk => {
                self.commit(stored)?;
                if stored.complete { Stage::Publish } else { Stage::Write }
            }
            Stage::Publish => {
                let mut outputs = outputs(&mut self.writer).into_iter().zip(marks);
                outputs.try_for_each(|(output, mark)| output.publish(mark))?;
                Stage::Done
            }
            Stage::Done => Stage::Done,
        };
        Ok(())
    }

    fn commit(&mut self, stored: &mut Checkpoint) -> Result<()> {
        if stored.epoch != self.committed.epoch {
            return Err(Error::new(class::FENCED, "a later attempt has claimed the checkpoint"));
        }
        self.committed = self.pending.clone();
        *stored = self.pending.clone();
        Ok(())
    }

    fn roll_back<T>(&mut self) -> Result<()>
    where
        W: Writer<T>,
    {
        self.stage = Stage::Write;
        rewind(&mut self.writer, &self.committed.marks)
    }

    /// Goes back to a mark that was neither synced nor committed, as after a refused write.
    fn write_and_undo<T>(&mut self, items: &[T]) -> Result<()>
    where
        W: Writer<T>,
    {
        let marks = mark(&mut self.writer)?;
        if !items.is_empty() {
            self.writer.write(items, &mut ChunkContext::detached(&mut self.scope))?;
        }
        rewind(&mut self.writer, &marks)
    }
}

fn outputs<T>(writer: &mut impl Writer<T>) -> Vec<&mut dyn Rewindable> {
    let rewindable =
        writer.participants().into_iter().filter_map(|participant| match participant {
            Participant::Rewindable(output) => Some(output),
            _ => None,
        });
    rewindable.collect()
}

fn mark<T>(writer: &mut impl Writer<T>) -> Result<Vec<SavedState>> {
    outputs(writer).into_iter().map(Rewindable::mark).collect()
}

fn rewind<T>(writer: &mut impl Writer<T>, marks: &[SavedState]) -> Result<()> {
    outputs(writer).into_iter().zip(marks).try_for_each(|(output, mark)| output.rewind(mark))
}
