//! What Prometheus scrapes.

use std::sync::atomic::AtomicU64;

use chunkwise_core::{Error, JobExecution, Launcher, Result};
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::app::App;
use crate::overview;

type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;

/// What has ended in this server since it started.
pub(crate) struct Metrics {
    executions: Family<Labels, Counter>,
    records: Family<Labels, Counter>,
    durations: Family<Labels, Histogram, fn() -> Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let durations = Family::new_with_constructor(
            (|| Histogram::new(exponential_buckets(0.25, 4.0, 10))) as _,
        );
        Self { executions: Family::default(), records: Family::default(), durations }
    }
}

/// Prometheus keeps `job` for itself.
fn labels(job: &str, more: Option<(&'static str, &str)>) -> Labels {
    [("job_name", job)]
        .into_iter()
        .chain(more)
        .map(|(name, value)| (name, value.to_owned()))
        .collect()
}

impl Metrics {
    pub fn count(&self, ended: &JobExecution) {
        let job = &ended.instance.job;
        self.executions.get_or_create(&labels(job, Some(("status", ended.status.name())))).inc();
        overview::seconds(ended)
            .inspect(|seconds| self.durations.get_or_create(&labels(job, None)).observe(*seconds));
        for counters in ended.flow_steps().map(|step| step.counters) {
            for (fate, count) in [
                ("written", counters.written),
                ("filtered", counters.filtered),
                ("skipped", counters.skips()),
            ] {
                self.records.get_or_create(&labels(job, Some(("fate", fate)))).inc_by(count);
            }
        }
    }

    pub fn scrape(&self, app: &App, launcher: &Launcher) -> Result<String> {
        let mut registry = Registry::with_prefix("chunkwise");
        registry.register(
            "executions",
            "Executions that ended in this server",
            self.executions.clone(),
        );
        registry.register("records", "Records that those committed", self.records.clone());
        registry.register(
            "execution_duration_seconds",
            "How long they took",
            self.durations.clone(),
        );

        let (running, queued) = app.runs.counts();
        let broken =
            app.catalog.listing().values().filter(|entry| entry.broken().is_some()).count();
        for (name, help, count) in [
            ("running", "Executions that this server is running", running),
            ("queued", "Executions that wait in this server", queued),
            ("broken_job_files", "Job files that cannot be served", broken),
        ] {
            let gauge: Gauge = Gauge::default();
            gauge.set(count as i64);
            registry.register(name, help, gauge);
        }

        let [success, duration, status] = [(); 3].map(|()| Gauges::default());
        for job in overview::names(app, launcher)? {
            let recent = overview::recent(launcher, &job)?;
            let ended =
                overview::last_success(launcher, &job, &recent)?.and_then(|it| it.times.ended);
            let as_seconds = |time: Timestamp| time.as_duration().as_secs_f64();
            ended.inspect(|ended| {
                _ = success.get_or_create(&labels(&job, None)).set(as_seconds(*ended))
            });
            if let Some((last, seconds)) =
                recent.iter().find_map(|it| Some((it, overview::seconds(it)?)))
            {
                duration.get_or_create(&labels(&job, None)).set(seconds);
                status.get_or_create(&labels(&job, Some(("status", last.status.name())))).set(1.0);
            }
        }
        registry.register(
            "last_success_timestamp_seconds",
            "When the job last completed, in any process",
            success,
        );
        registry.register("last_duration_seconds", "How long its last execution took", duration);
        registry.register("last_status", "How its last execution ended", status);

        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .map_err(|error| Error::internal(error.to_string()))?;
        Ok(text)
    }
}
