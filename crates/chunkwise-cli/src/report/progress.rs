//! A run's progress: a bar on a terminal, and a plain line now and then anywhere else.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chunkwise::{Event, Observer, Progress, StepExecution};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::say;
use super::text::{records, status, thousands};

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct ProgressReport {
    step: Mutex<Option<Running>>,
}

struct Running {
    bar: ProgressBar,
    began: Instant,
    last_line: Instant,
    /// The first commit. A resumed step begins in mid-input, so its speed counts from here.
    first: Option<(Instant, u64)>,
}

impl ProgressReport {
    pub fn new() -> Self {
        Self { step: Mutex::new(None) }
    }
}

impl Observer for ProgressReport {
    fn notice(&self, event: Event<'_>) {
        let mut running = self.step.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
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
                *running = Some(Running::new(step));
            }
            Event::Committed { step, progress } => {
                running.iter_mut().for_each(|running| running.update(step, progress));
            }
            Event::StepEnded(step) => {
                running.take().inspect(|running| running.bar.finish_and_clear());
                say(format!("step `{}`: {}", step.name, status(step.status, &step.exit)));
            }
            _ => {}
        }
    }
}

impl Running {
    fn new(step: &StepExecution) -> Self {
        let bar = ProgressBar::no_length().with_prefix(step.name.clone());
        bar.set_style(style("{spinner} {prefix} {elapsed} {msg}"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, began: Instant::now(), last_line: Instant::now(), first: None }
    }

    fn update(&mut self, step: &StepExecution, progress: Option<Progress>) {
        let rate = step.counters.read as f64 / self.began.elapsed().as_secs_f64();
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
