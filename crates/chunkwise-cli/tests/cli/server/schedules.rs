//! Launches by the clock.

use jiff::{SignedDuration, Timestamp};
use rustix::process::Signal;

use super::{Serving, shop};
use crate::world::{KINDS, Kind, World, eventually};

/// Its runs fail, so a second launch of one time would be taken for a restart, and show.
const EACH_SECOND: &str = r#"
name = "tick"
schedule = { cron = "* * * * * *", time-zone = "UTC", parameter = "at", missed = "all", overlap = "allow" }
parameters = { at = { type = "timestamptz" } }
step = [{ name = "a", tasklet = { type = "command", argv = ["false"] } }]
"#;

/// The scheduled second of each execution, in order.
fn times(world: &World) -> Vec<i64> {
    let at = |execution: serde_json::Value| {
        execution["parameters"]["at"].as_str().unwrap().parse::<Timestamp>().unwrap()
    };
    let mut times: Vec<_> =
        world.history().into_iter().map(|execution| at(execution).as_second()).collect();
    times.sort_unstable();
    times
}

#[test]
fn two_servers_start_each_time_once() {
    for kind in KINDS {
        let world = shop(World::new(kind).with_repository_in_target());
        world.write("jobs/tick.toml", EACH_SECOND);
        let servers = ["--name one", "--name two"].map(|name| Serving::start(&world, name));
        eventually(|| servers[0].items("/api/executions").len() >= 4);
        assert!(servers[1].get("/api/jobs/tick").expect(200)["schedule"]["next"].is_string());
        for server in servers {
            server.end(Signal::TERM).expect(0);
        }
        let times = times(&world);
        assert!(times.windows(2).all(|pair| pair[1] == pair[0] + 1), "{times:?}");
    }
}

#[test]
fn missed_times_follow_their_rule() {
    let now = Timestamp::now();
    // Once an hour, half an hour from now.
    let minute = (now + SignedDuration::from_mins(30)).strftime("%M").to_string();
    let cron = format!("{minute} * * * *");
    for (missed, count) in [("all", 3), ("last", 1), ("skip", 0)] {
        let world = shop(World::new(Kind::Sqlite).with_repository_in_target());
        world.write(
            "jobs/tick.toml",
            EACH_SECOND.replace("* * * * * *", &cron).replace("\"all\"", &format!("'{missed}'")),
        );
        let cursor = || world.sql("SELECT body FROM chunkwise_note WHERE topic = 'schedules'");
        let server = Serving::start(&world, "");
        server.get("/health").expect(200);
        eventually(|| !cursor().is_empty());
        server.end(Signal::TERM).expect(0);
        assert!(times(&world).is_empty(), "a new schedule has missed nothing");

        let outage = now - SignedDuration::from_hours(3);
        world
            .sql(&format!("UPDATE chunkwise_note SET body = json_set(body, '$.time', '{outage}')"));
        let server = Serving::start(&world, "");
        let last = now - SignedDuration::from_mins(30);
        eventually(|| cursor().contains(&last.strftime("%H:%M:00").to_string()));
        server.end(Signal::TERM).expect(0);
        let expected: Vec<_> =
            (0..count).rev().map(|hours| last.as_second() / 60 * 60 - hours * 3600).collect();
        assert_eq!(times(&world), expected, "{missed}");
    }
}

#[test]
fn a_time_waits_for_a_running_job_or_is_skipped() {
    for (overlap, hindrance) in [("wait", "it waits"), ("skip", "did not run")] {
        let world = shop(World::new(Kind::Sqlite));
        let waiting = EACH_SECOND
            .replace(r#""command", argv = ["false"]"#, "'file', action = 'wait', path = 'go'");
        world.write("jobs/tick.toml", waiting.replace("allow", overlap));
        let server = Serving::start(&world, "");
        eventually(|| server.get("/api/jobs/tick").text.contains(hindrance));
        assert_eq!(times(&world).len(), 1);
        world.write("jobs/go", "");
        eventually(|| times(&world).len() > 1);
        let times = times(&world);
        assert_eq!(times[1] == times[0] + 1, overlap == "wait", "{times:?}");
    }
}
