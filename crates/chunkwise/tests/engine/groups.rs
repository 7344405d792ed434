//! Steps that group their records, against a plain model, under bad records, retries and kills.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chunkwise::{
    BatchStatus, ChunkContext, Counters, Error, JobExecution, Launcher, Observer, Point, Processor,
    Reader, Result, Retry, Skip, Step, adapter, class,
};

use crate::support::{job, launcher, run};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    Filtered,
    Unreadable,
    Keyless,
    Unprocessable,
    Unwritable,
}

#[derive(Clone, Copy, Debug)]
struct Line {
    id: i64,
    group: i64,
    flaw: Flaw,
}

#[derive(Clone)]
struct Lines(Arc<Vec<Line>>, usize);

impl Reader for Lines {
    type Item = Line;
    type Position = usize;

    fn open(&mut self, from: Option<usize>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.1 = from.unwrap_or(0);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Line>> {
        let line = self.0.get(self.1).inspect(|_| self.1 += 1);
        match line.map(|line| line.flaw) {
            Some(Flaw::Unreadable | Flaw::Keyless) => Err(Error::new(class::PARSE, "unreadable")),
            _ => Ok(line.copied()),
        }
    }

    fn remains(&mut self) -> Option<Line> {
        Some(self.0[self.1 - 1]).filter(|line| line.flaw != Flaw::Keyless)
    }

    fn position(&self) -> usize {
        self.1
    }

    fn has_effects(&self) -> bool {
        false
    }
}

/// True once in every so many calls.
#[derive(Clone)]
struct Every(u64, Arc<AtomicU64>);

impl Every {
    fn is_due(&self) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed) % self.0 == self.0 - 1
    }
}

impl Observer for Every {
    fn reached(&self, point: Point) -> Result<()> {
        let is_killed = matches!(point, Point::Written | Point::Decided) && self.is_due();
        if is_killed { Err(Error::new(class::FENCED, "killed")) } else { Ok(()) }
    }
}

fn checked(line: &Line) -> Result<Line> {
    if line.flaw == Flaw::Unprocessable {
        Err(Error::new(class::VALIDATION, "bad"))
    } else {
        Ok(*line)
    }
}

/// Appends to the step context, which commits and rolls back as a table would.
fn write(groups: &[Vec<Line>], cx: &mut ChunkContext<'_>) -> Result<()> {
    for group in groups {
        let written = cx.step_context().get::<String>("written")?.unwrap_or_default();
        cx.step_context_mut().put("written", format!("{written}{:?}", ids(group)));
        if group.iter().any(|line| line.flaw == Flaw::Unwritable) {
            return Err(Error::new(class::CHECK, "refused"));
        }
    }
    Ok(())
}

fn ids(lines: &[Line]) -> Vec<i64> {
    lines.iter().map(|line| line.id).collect()
}

fn grouped(lines: &[Line], chunk: usize, has_effects: bool) -> Step {
    let lines = Lines(Arc::new(lines.to_vec()), 0);
    let members = Step::chunk("sum", chunk)
        .reader(move |_| Ok(lines.clone()))
        .filter(|line| line.flaw != Flaw::Filtered);
    let members = match has_effects {
        true => members.processor(adapter::processor(|line: &Line, _| checked(line).map(Some))),
        false => members.try_map(|line| checked(&line)),
    };
    let deadlocks = Every(7, Arc::default());
    let commit =
        chunkwise::listener::before_commit(move |_, _| match has_effects && deadlocks.is_due() {
            true => Err(Error::new(class::DEADLOCK, "deadlock")),
            false => Ok(()),
        });
    let step = members.group_by(|line: &Line| line.group).writer(adapter::writer(write));
    let step = step.skip(Skip::up_to(1000).on("data")).retry(Retry::attempts(3).on("transient"));
    if has_effects { step.listener(commit) } else { step }
}

/// What is written, and how many records are written, filtered and skipped.
fn model(lines: &[Line]) -> (String, [u64; 3]) {
    let keyed = |line: &&Line| line.flaw != Flaw::Keyless;
    let mut bad = BTreeSet::new();
    for (at, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !matches!(line.flaw, Flaw::None | Flaw::Filtered))
    {
        let around = [lines[..=at].iter().rfind(keyed), lines[at..].iter().find(keyed)];
        bad.extend(
            around
                .into_iter()
                .flatten()
                .map(|neighbour| neighbour.group)
                .chain(keyed(&line).then_some(line.group)),
        );
    }
    let good: Vec<_> =
        lines.iter().filter(keyed).filter(|line| !bad.contains(&line.group)).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    good.iter()
        .filter(|line| line.flaw == Flaw::None)
        .for_each(|line| groups.entry(line.group).or_default().push(line.id));
    let written = groups.values().map(Vec::len).sum::<usize>();
    (
        groups.values().map(|ids| format!("{ids:?}")).collect(),
        [written, good.len() - written, lines.len() - good.len()].map(|count| count as u64),
    )
}

fn until_complete(launcher: &Launcher, step: Step) -> JobExecution {
    let job = job([step]);
    let mut attempts = std::iter::repeat_with(|| run(launcher, &job)).take(500);
    attempts.find(|ended| ended.status == BatchStatus::Completed).expect("a run that completes")
}

#[test]
fn a_group_is_written_or_rejected_whole_at_any_chunk_size() {
    const FLAWS: [Flaw; 6] = [
        Flaw::Filtered,
        Flaw::Filtered,
        Flaw::Unreadable,
        Flaw::Keyless,
        Flaw::Unprocessable,
        Flaw::Unwritable,
    ];
    for seed in 0..300 {
        let (mut dice, mut group) = (fastrand::Rng::with_seed(seed), 0);
        let lines = (0..dice.i64(0..60)).map(|id| {
            group += i64::from(dice.u8(..3) == 0);
            Line { id, group, flaw: FLAWS.get(dice.usize(..40)).copied().unwrap_or(Flaw::None) }
        });
        let lines: Vec<_> = lines.collect();
        let launcher = launcher().observer(Every(dice.u64(3..12), Arc::default()));
        let ended = until_complete(&launcher, grouped(&lines, dice.usize(1..20), dice.bool()));

        let (step, rejects) =
            (&ended.steps[0], launcher.explorer().rejects(&ended.instance, "sum").count());
        let totals @ Counters { written, filtered, .. } = step.totals();
        let text = step.context.get("written").unwrap().unwrap_or_default();
        assert_eq!((text, [written, filtered, totals.skips()]), model(&lines), "seed {seed}");
        assert_eq!(rejects as u64, totals.skips(), "seed {seed}");
    }
}

fn of_groups(groups: &[i64]) -> Vec<Line> {
    groups.iter().zip(0..).map(|(group, id)| Line { id, group: *group, flaw: Flaw::None }).collect()
}

#[test]
fn unsorted_input_is_an_error_also_behind_a_restart() {
    let (launcher, job) = (launcher(), job([grouped(&of_groups(&[1, 1, 2, 1]), 1, false)]));
    for _ in 0..2 {
        let ended = run(&launcher, &job);
        let error = ended.failures().next().unwrap();
        assert_eq!((error.class(), ended.steps[0].totals().written), (class::UNSORTED, 3));
        assert!(error.to_string().contains("(1) follows (2)"), "{error}");
    }
}

#[test]
fn a_group_must_fit_a_chunk() {
    let reader = Step::chunk("sum", 10).max_bytes(1000).reader(|_| Ok(adapter::iter(0_i64..)));
    let step = reader.group_by(|_: &i64| 1).writer(adapter::writer(|_: &[Vec<i64>], _| Ok(())));
    let ended = run(&launcher(), &job([step]));
    assert!(
        ended.failures().next().unwrap().message().contains("larger than a chunk's 1000 bytes")
    );
}

#[derive(Clone)]
struct Balance;

impl Processor<i64> for Balance {
    type Output = i64;

    fn process(&mut self, amount: &i64, cx: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        Ok(Some(cx.step_context_mut().get("balance")?.unwrap_or(0) + amount))
    }

    fn sees_writes(&self) -> bool {
        true
    }
}

#[test]
fn a_processor_that_sees_writes_sees_those_of_every_earlier_record() {
    let post = |balances: &[i64], cx: &mut ChunkContext<'_>| {
        balances.iter().try_for_each(|balance| {
            cx.step_context_mut().put("balance", *balance);
            if *balance < 0 { Err(Error::new(class::CHECK, "overdrawn")) } else { Ok(()) }
        })
    };
    for chunk in [1, 2, 1000] {
        let amounts =
            Step::chunk("post", chunk).reader(|_| Ok(adapter::iter([5, -3, -3, 4, -6, -1, 2])));
        let step = amounts
            .processor(Balance)
            .writer(adapter::writer(post))
            .skip(Skip::up_to(9).on("data"));
        let step = run(&launcher(), &job([step])).steps.remove(0);
        assert_eq!(
            (step.context.get("balance").unwrap(), step.counters.write_skips),
            (Some(2_i64), 2)
        );
    }
}
