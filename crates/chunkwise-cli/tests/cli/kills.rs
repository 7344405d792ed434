//! The promise: kill -9 at any moment, the same command again, and nothing is lost or doubled.

use std::time::Duration;

use chunkwise::Point;
use rustix::process::Signal;

use crate::orders::{Orders, RUN};
use crate::world::{KILLED, KINDS, Kind, Running, World, random};

fn worlds(kind: Kind) -> [World; 2] {
    [World::new(kind), World::new(kind).with_repository_in_target()]
}

/// The final name shows the whole file or nothing, whenever the process dies.
fn assert_no_partial_output(orders: &Orders) {
    assert!(
        !orders.path("copy.csv").exists() || orders.read("copy.csv") == orders.read("orders.csv")
    );
}

/// Kills run after run at `point`, each time one visit later, until a run gets through.
fn kill_at_each_point(kind: Kind) {
    for point in Point::ALL {
        for world in worlds(kind) {
            let orders = Orders::new(world, 450);
            orders.run_to(&format!("{point:?}"), RUN).expect(KILLED);
            for visit in [1, 2, 1, 2, 2, 1, 3, 2, 3, 99] {
                assert_no_partial_output(&orders);
                let ended = orders.run_to(&format!("{point:?}:{visit}"), RUN);
                if ended.status != KILLED {
                    ended.expect(if *point == Point::JobEnded { 4 } else { 0 });
                    break;
                }
            }
            orders.assert_exact();
        }
    }
}

#[test]
fn at_each_point_of_the_protocol_on_sqlite() {
    kill_at_each_point(Kind::Sqlite);
}

#[test]
fn at_each_point_of_the_protocol_on_postgres() {
    kill_at_each_point(Kind::Postgres);
}

#[test]
fn at_each_point_of_the_protocol_on_mariadb() {
    kill_at_each_point(Kind::MariaDb);
}

#[test]
fn at_random_moments() {
    let mut random = random();
    for world in KINDS.into_iter().flat_map(worlds) {
        let orders = Orders::new(world, 30_000);
        // The wait grows, so that a machine of any speed gets through, after many kills.
        let kills = (1..).take_while(|round| {
            let running = Running::of(&mut orders.command(RUN));
            std::thread::sleep(Duration::from_micros(random.u64(..round * 6_000)));
            let ended = running.signal(Signal::KILL).wait();
            assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
            assert_no_partial_output(&orders);
            ended.status == KILLED
        });
        assert!(kills.count() >= 3);
        orders.assert_exact();
    }
}

#[test]
fn a_published_file_that_was_taken_away_is_not_written_again() {
    let orders = Orders::new(World::new(Kind::Sqlite), 150);
    orders.run_to("published:3", RUN).expect(KILLED);
    std::fs::remove_file(orders.path("copy.csv")).unwrap();
    std::fs::remove_file(orders.path("orders.csv")).unwrap();
    orders.run(RUN).expect(0).says(&["copy.csv"]);
    assert!(!orders.path("copy.csv").exists());
}
