//! A run's progress: a bar on a terminal, and a plain line now and then anywhere else.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chunkwise::{BatchStatus, Event, Observer, Progress, StepExecution};
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::log::{is_json, say};
use super::text::{records, status, thousands};

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct ProgressReport {
    bars: MultiProgress,
    /// By the id of their execution.
    steps: Mutex<HashMap<i64, Running>>,
}

struct Running {
    bar: ProgressBar,
    first_count: Option<(Instant, u64)>,
    last_line: Instant,
    /// The first commit. A resumed step begins in mid-input, so its speed counts from here.
    first: Option<(Instant, u64)>,
}

impl ProgressReport {
    pub fn new() -> Self {
        let target =
            if is_json() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { bars: MultiProgress::with_draw_target(target), steps: Mutex::default() }
    }
}

impl Observer for ProgressReport {
    fn notice(&self, event: Event<'_>) {
        let mut running = self.steps.lock().unwrap_or_else(PoisonError::into_inner);
        let say = |line: String| self.bars.suspend(|| say(line));
        // A manager speaks for the partitions in its process.
        let is_spoken_for =
            |step: &StepExecution| step.partition().is_some() && step.worker().is_none();
        match event {
            Event::StepStarted(step) if is_spoken_for(step) => {}
            Event::StepEnded(step) if is_spoken_for(step) && step.status != BatchStatus::Failed => {
            }
            Event::TookOver(dead) => {
                say(format!("execution {} died without a word; taking over", dead.id))
            }
            Event::JobStarted(job) => {
                say(format!("job `{}`: execution {} started", job.instance.job, job.id))
            }
            Event::StepPassedOver(step) => {
                say(format!(
                    "step `{}`: passed over, as it is {} in execution {}",
                    step.name, step.status, step.job_execution
                ));
            }
            Event::StepStarted(step) => {
                say(match step.totals().read + step.totals().read_skips {
                    0 => format!("step `{}`: started", step.name),
                    read => {
                        format!("step `{}`: resuming after {}", step.name, records(read))
                    }
                });
                running
                    .insert(step.id, Running::new(self.bars.add(ProgressBar::no_length()), step));
            }
            Event::Committed { step, progress, .. } => {
                running
                    .get_mut(&step.id)
                    .into_iter()
                    .for_each(|running| running.update(step, progress));
            }
            Event::StepEnded(step) => {
                running.remove(&step.id).inspect(|running| running.bar.finish_and_clear());
                say(format!("step `{}`: {}", step.name, status(step.status, &step.exit)));
            }
            _ => {}
        }
    }
}

impl Running {
    fn new(bar: ProgressBar, step: &StepExecution) -> Self {
        bar.set_prefix(step.name.clone());
        bar.set_style(style("{spinner} {prefix} {elapsed} {msg}"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, first_count: None, last_line: Instant::now(), first: None }
    }

    fn update(&mut self, step: &StepExecution, progress: Option<Progress>) {
        // A manager's counters begin with those of its partitions' earlier attempts.
        let (since, before) = *self.first_count.get_or_insert((Instant::now(), step.counters.read));
        let rate = match step.counters.read.saturating_sub(before) {
            0 => 0.0,
            read => read as f64 / since.elapsed().as_secs_f64(),
        };
        let mut message =
            format!("{} records, {}/s", thousands(step.totals().read), thousands(rate as u64));
        if let Some(Progress { done, total }) = progress.filter(|progress| progress.total > 0) {
            let (since, from) = *self.first.get_or_insert_with(|| {
                self.bar.set_style(style("{prefix} [{wide_bar}] {msg}"));
                (Instant::now(), done)
            });
            self.bar.set_length(total);
            self.bar.set_position(done);
            message += &format!(", {:.0}%", 100.0 * done as f64 / total as f64);
            let ahead = total.saturating_sub(done) as f64 / done.saturating_sub(from) as f64;
            if let Ok(left) = Duration::try_from_secs_f64(since.elapsed().as_secs_f64() * ahead) {
                message += &format!(", {:#} left", HumanDuration(left));
            }
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(message);
        } else if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            say(format!("step `{}`: {message}", step.name));
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
}
