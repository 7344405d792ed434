//! `chunkwise crash-test`: runs a job on copies, undisturbed and then with kills, and compares.

mod copier;
mod difference;
mod process;
mod rig;
mod runner;
mod schedule;
mod scratch;
mod snapshot;
mod targets;
mod verdict;

use std::time::{Duration, Instant};

use chunkwise::jobfile::Purpose;
use chunkwise::{Error, Result, class};

use self::rig::Rig;
use self::schedule::Course;
use self::snapshot::Snapshot;
use self::targets::Targets;
use self::verdict::{Finding, Verdict};
use crate::args::{CrashTest, Global};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;

const BETWEEN_NOTES: Duration = Duration::from_secs(5);

pub fn crash_test(global: &Global, args: &CrashTest) -> Outcome {
    let (definition, given) = args.launch.load(global)?;
    definition.check(&given, Purpose::Run)?;
    let parameters = definition.parameters(&given)?;
    let targets = Targets::of(global, args, &definition, &parameters)?;
    let rig = Rig::new(global, args, &definition, targets, &parameters)?;
    match test(&rig, args) {
        Ok(verdict) => {
            report::print(match global.json {
                true => verdict.json(&definition).to_string(),
                false => verdict.text(&definition),
            })?;
            Ok(if verdict.finding.is_none() { Status::COMPLETED } else { Status::FAILED })
        }
        Err(error) if error.is(class::STOPPED) => {
            Status::reporting(&Failure::Failed(error), global.json);
            Ok(Status::STOPPED)
        }
        Err(error) => Err(parameters.hide_secrets(error).into()),
    }
}

fn test(rig: &Rig<'_>, args: &CrashTest) -> Result<Verdict> {
    rig.reset()?;
    let course = rig.runner.undisturbed(args.timeout)?;
    let expected = Snapshot::take(rig, "expected")?.set_aside(&rig.scratch)?;
    let runs = args.runs.map_or(course.slots(), u64::from);
    let (mut verdict, mut noted) = (Verdict::new(args.seed, &expected), Instant::now());
    for seed in (0..runs).map(|run| args.seed.wrapping_add(run)) {
        rig.reset()?;
        let plan = course.plan(seed, args.kills.get(), args.fault.is_some());
        let run = rig.runner.disturbed(plan, args.timeout.unwrap_or(course.patience()))?;
        verdict.count(&run.blows);
        let (difference, is_unsteady) = match run.failure {
            Some(why) => (difference::of_ending(&why), false),
            None => match difference::first(rig, &expected, &Snapshot::take(rig, "found")?)? {
                Some(difference) => (difference, differs_anyway(rig, &expected, &course, args)?),
                None => {
                    if noted.elapsed() >= BETWEEN_NOTES {
                        report::say(format!("{} of {runs} runs, no difference", verdict.runs));
                        noted = Instant::now();
                    }
                    continue;
                }
            },
        };
        verdict.finding = Some(Finding { seed, blows: run.blows, difference, is_unsteady });
        break;
    }
    Ok(verdict)
}

/// Whether a second undisturbed run differs too, so that the kills may not be to blame.
fn differs_anyway(
    rig: &Rig<'_>,
    expected: &Snapshot,
    course: &Course,
    args: &CrashTest,
) -> Result<bool> {
    rig.scratch.move_work_to("different")?;
    rig.reset()?;
    let patience = args.timeout.unwrap_or(course.patience());
    Ok(rig.runner.disturbed(std::iter::empty(), patience)?.failure.is_some()
        || difference::first(rig, expected, &Snapshot::take(rig, "found")?)?.is_some())
}

fn at(path: &std::path::Path) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::from(error).at(path.display())
}
