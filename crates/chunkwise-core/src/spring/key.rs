//! `JOB_KEY`, the hash by which Spring Batch finds an instance.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use md5::{Digest, Md5};

use super::parameters::{fraction, stored_text};
use crate::{JobParameter, JobParameters, Value};

/// A major release of Spring Batch. Each hashes parameters in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Release {
    /// 5.0 to 5.2.
    Five,
    /// 6.0.
    Six,
}

/// The Spring Batch that uses a repository too.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Installation {
    /// Its release.
    pub release: Release,
    /// The zone of its process, in which it stores times and hashes a `java.util.Date`.
    pub zone: TimeZone,
}

impl Installation {
    /// One of this release, whose process runs in `zone`.
    pub fn new(release: Release, zone: TimeZone) -> Self {
        Self { release, zone }
    }

    /// The `JOB_KEY` that it gives these parameters.
    pub fn job_key(&self, parameters: &JobParameters) -> String {
        hash(parameters, self.release, |instant| {
            instant
                .to_zoned_datetime(self.zone.clone())
                .strftime("%a %b %d %H:%M:%S %Z %Y")
                .to_string()
        })
    }

    /// The key that the instance has if it is older than the repository's last upgrade.
    pub(crate) fn former_job_key(&self, parameters: &JobParameters) -> Option<String> {
        (self.release == Release::Six)
            .then(|| Self::new(Release::Five, self.zone.clone()).job_key(parameters))
    }
}

/// The `JOB_KEY` in a repository of our own: that of Spring Batch 6 in UTC.
pub fn job_key(parameters: &JobParameters) -> String {
    // Java drops the fraction, which would make two instants one job instance.
    hash(parameters, Release::Six, |instant| {
        let (time, year) = (instant.strftime("%a %b %d %H:%M:%S"), instant.strftime("%Y"));
        format!("{time}{} UTC {year}", fraction(instant.subsec_nanosecond()))
    })
}

fn hash(
    parameters: &JobParameters,
    release: Release,
    date: impl Fn(Timestamp) -> String,
) -> String {
    let mut identifying: Vec<_> = parameters.iter().filter(|(_, p)| p.identifying).collect();
    identifying.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
    let mut hash = Md5::new();
    for (name, parameter) in identifying {
        let (value, class) = (hashed_text(parameter, &date), parameter.java_class());
        let fields = format!("value={value}, type=class {class}, identifying=true");
        hash.update(match release {
            Release::Five => format!("{name}={{{fields}}};"),
            Release::Six => format!("JobParameter{{name='{name}', {fields}}}"),
        });
    }
    hex::encode(hash.finalize())
}

/// What Java's `toString` gives.
fn hashed_text(parameter: &JobParameter, date: impl Fn(Timestamp) -> String) -> String {
    let stored = stored_text(&parameter.value);
    let moment = |moment: DateTime| format!("{}T{}", moment.date(), local_time_text(moment.time()));
    match (&parameter.value, parameter.java_class()) {
        (Value::Timestamptz(instant), _) => date(*instant),
        (_, "java.time.LocalTime") => stored.parse().map_or(stored, local_time_text),
        (_, "java.time.LocalDateTime") => stored.parse().map_or(stored, moment),
        _ => stored,
    }
}

fn local_time_text(time: Time) -> String {
    match (time.second(), time.subsec_nanosecond()) {
        (0, 0) => time.strftime("%H:%M").to_string(),
        (_, nanos) => format!("{}{}", time.strftime("%H:%M:%S"), fraction(nanos)),
    }
}
