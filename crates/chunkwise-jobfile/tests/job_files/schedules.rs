//! `[schedule]`, and its times when clocks change.

use chunkwise_core::Type;
use chunkwise_jobfile::{JobFile, Missed, Overlap, Problems, Schedule};

/// The next four times after `from`, in Berlin's own words.
fn times(cron: &str, from: &str) -> Vec<String> {
    let schedule = Schedule::new(cron, "Europe/Berlin", "at").unwrap();
    let times = std::iter::successors(from.parse().ok(), |time| schedule.after(*time));
    let local = |time: jiff::Timestamp| {
        time.in_tz("Europe/Berlin").unwrap().strftime("%d %H:%M %Z").to_string()
    };
    times.skip(1).take(4).map(local).collect()
}

#[test]
fn a_time_of_day_runs_once_when_clocks_change_and_an_interval_follows_the_clock() {
    let (spring, autumn) = ("2025-03-29T23:45:00.5Z", "2025-10-25T22:45:00Z");
    assert_eq!(
        times("30 2,14 * * *", spring),
        ["30 03:00 CEST", "30 14:30 CEST", "31 02:30 CEST", "31 14:30 CEST"]
    );
    assert_eq!(
        times("30 2,14 * * *", autumn),
        ["26 02:30 CEST", "26 14:30 CET", "27 02:30 CET", "27 14:30 CET"]
    );
    assert_eq!(
        times("30 * * * *", spring),
        ["30 01:30 CET", "30 03:30 CEST", "30 04:30 CEST", "30 05:30 CEST"]
    );
    assert_eq!(
        times("30 * * * *", autumn),
        ["26 01:30 CEST", "26 02:30 CEST", "26 02:30 CET", "26 03:30 CET"]
    );
}

fn load(schedule: &str) -> Result<JobFile, Problems> {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "name = 'j'\nschedule = {{ {schedule} }}\nstep = [{{ name = 'a', tasklet = {{ type = 'command', argv = ['true'] }} }}]
         [parameters]\nday = {{ type = 'date' }}\nlimit = {{ type = 'integer' }}"
    );
    std::fs::write(folder.path().join("job.toml"), text).unwrap();
    JobFile::load(&folder.path().join("job.toml"))
}

const SOUND: &str = "cron = '30 0 * * MON-FRI', time-zone = 'Europe/Berlin', parameter = 'day', parameters = { limit = 5 }";

#[test]
fn a_date_is_the_zones_own() {
    let file = load(SOUND).unwrap();
    let schedule = file.schedule().unwrap();
    assert_eq!((schedule.missed, schedule.overlap), (Missed::Last, Overlap::Wait));
    let monday = schedule.after("2025-01-31T12:00:00Z".parse().unwrap()).unwrap();
    assert_eq!(monday.to_string(), "2025-02-02T23:30:00Z");
    assert_eq!(schedule.value(monday, Type::Date).unwrap().to_string(), "2025-02-03");
}

#[test]
fn a_schedule_that_could_not_run_is_refused() {
    for (old, new, cause) in [
        ("30 0", "61 0", "no cron expression"),
        ("* * MON-FRI", "31 2 *", "no date fits"),
        ("30 0", "30 0,12", "cannot tell the runs of one day apart"),
        ("Berlin", "Bonn", "no time zone"),
        ("time-zone = 'Europe/Berlin', ", "", "needs `time-zone`"),
        ("'day'", "'limit'", "of type date"),
        ("limit = 5", "", "lack the parameter `limit`"),
        ("limit = 5", "limit = 'many'", "parameter `limit`"),
        ("limit = 5", "limit = 5, day = 2025-01-31", "gets the scheduled time"),
    ] {
        let problems = load(&SOUND.replace(old, new)).unwrap_err().to_string();
        assert!(problems.contains(cause), "{new}: {problems}");
    }
}

#[test]
fn a_local_time_is_refused_where_it_would_name_two_runs() {
    let fits =
        |cron, zone| Schedule::new(cron, zone, "at").unwrap().check(Some(Type::Timestamp)).is_ok();
    assert!(fits("0 2,14 * * *", "Europe/Berlin") && fits("0 * * * *", "UTC"));
    assert!(!fits("0 * * * *", "Europe/Berlin"));
}
