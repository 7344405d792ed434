//! Spring Batch and chunkwise take turns on one instance, in one repository that Spring has made.

use std::fs;
use std::process::Command;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use test_servers::{Launched, SpringBatch};

use super::jvm;
use super::site::{Ended, Site};

const RECORDS: usize = 95;

/// An order that is `blocked` fails its chunk, and one that is `held` keeps it waiting.
const OBSTACLES: &str = "
    CREATE TABLE blocked (id integer);
    CREATE TABLE held (id integer);
    CREATE FUNCTION hinder() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF NEW.id IN (SELECT id FROM blocked) THEN RAISE 'blocked'; END IF;
        WHILE NEW.id IN (SELECT id FROM held) LOOP PERFORM pg_sleep(0.02); END LOOP;
        RETURN NEW;
    END $$;
    CREATE TRIGGER hinder BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION hinder();";

struct Both {
    spring: MutexGuard<'static, SpringBatch>,
    site: Site,
    /// The command line that both get.
    arguments: String,
    /// The second in which the test began.
    began: i64,
}

pub fn a_failed_job_is_finished_here(release: u8, job: &str) {
    let mut both = Both::new(release, job);
    both.site.sql("INSERT INTO blocked VALUES (34), (78)");
    assert_eq!((both.there().status, both.landed()), (1, 30), "{}", both.spring.log());

    both.site.sql("DELETE FROM blocked WHERE id = 34");
    for (point, landed) in [("opened:1", 30), ("synced:1", 30), ("decided:3", 60)] {
        let ended = Ended::of(both.here().env("CHUNKWISE_KILL_AT", point));
        assert_eq!((ended.status, both.landed()), (None, landed), "{point}: {}", ended.said);
    }
    both.is_refused_there("already running");
    Ended::of(&mut both.here()).expect(1, "blocked");

    // Spring cannot read our position, and would begin the step again.
    both.site.sql("TRUNCATE blocked");
    assert_eq!((both.there().status, both.landed()), (1, 70), "{}", both.spring.log());
    let springs_own = fs::read_to_string(both.site.folder.join("copy.csv")).unwrap();
    assert_eq!(springs_own, orders(";").split_inclusive('\n').take(30).collect::<String>());

    Ended::of(&mut both.here()).expect(0, "");
    both.has_each_record_once(job);
    both.is_refused_there("is complete");
}

pub fn each_leaves_the_others_instance_alone(release: u8) {
    let mut both = Both::new(release, "fromFile");
    both.site.sql("INSERT INTO held VALUES (34), (78)");
    both.spring.begin(&both.site.java_arguments(&both.arguments));
    both.wait_until_held_at(30);
    Ended::of(&mut both.here()).expect(1, "running");

    both.spring.kill();
    both.site.sql("DELETE FROM held WHERE id = 34");
    Ended::of(&mut both.here()).expect(1, "recover");
    assert_eq!(both.landed(), 30);
    let execution = both.site.sql("SELECT job_execution_id FROM batch_job_execution");
    let recover = format!("recover {execution} --repository {}", both.site.url);
    Ended::of(&mut both.site.command(&recover)).expect(0, "");

    let mut command = both.here();
    let run = std::thread::spawn(move || Ended::of(&mut command));
    both.wait_until_held_at(70);
    both.is_refused_there("already running");
    both.site.sql("DELETE FROM held");
    run.join().unwrap().expect(0, "");
    both.has_each_record_once("fromFile");

    // Spring's sequences have moved on with our rows, so it can add its own.
    both.site.sql("TRUNCATE orders");
    both.arguments += " again=yes";
    assert_eq!((both.there().status, both.landed()), (0, RECORDS), "{}", both.spring.log());
    Ended::of(&mut both.here()).expect(1, "complete");
    assert_eq!(both.site.sql("SELECT count(*) FROM batch_job_instance"), "2");
}

/// Every order, with this between its fields. A name has more bytes than characters.
fn orders(between: &str) -> String {
    (1..=RECORDS)
        .map(|id| format!("{id},Zoë {id},{},{id}.50\n", id % 7).replace(',', between))
        .collect()
}

impl Both {
    fn new(release: u8, job: &str) -> Self {
        let mut spring = jvm(release);
        let site = Site::new(&spring.folder(), &(spring.schema() + OBSTACLES));
        site.sql(&format!(
            "TRUNCATE archive; INSERT INTO archive
             SELECT n, 'Zoë ' || n, n % 7, n + 0.5 FROM generate_series(1, {RECORDS}) AS n"
        ));
        let input = format!("id,customer,quantity,price\n# not a record\n{}", orders(","));
        fs::write(site.folder.join("orders.csv"), input).unwrap();
        let arguments = format!(
            "handover-{release}.xml {job} day=2024-01-31,java.time.LocalDate size=9,java.lang.Long"
        );
        Self { spring, site, arguments, began: Timestamp::now().as_second() }
    }

    fn there(&mut self) -> Launched {
        self.spring.launch(&self.site.java_arguments(&self.arguments))
    }

    fn here(&self) -> Command {
        self.site.xml_command(&format!("spring {}", self.arguments))
    }

    #[track_caller]
    fn is_refused_there(&mut self, words: &str) {
        let ended = self.there();
        assert!(ended.status == 1 && ended.refusal.contains(words), "{ended:?}");
    }

    fn landed(&self) -> usize {
        self.site.sql("SELECT count(*) FROM orders").parse().unwrap()
    }

    #[track_caller]
    fn wait_until_held_at(&self, landed: usize) {
        let sleepers = "SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event = 'PgSleep'";
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.landed() != landed || self.site.sql(sleepers) == "0" {
            assert!(Instant::now() < deadline, "it never got to {landed}: {}", self.spring.log());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// In the table, in the file, and in the history as Spring's explorer reads it.
    fn has_each_record_once(&mut self, job: &str) {
        assert_eq!(self.site.sql("SELECT * FROM orders ORDER BY id") + "\n", orders("|"));
        let read = |name| fs::read_to_string(self.site.folder.join(name)).unwrap();
        assert_eq!((read("copy.csv"), read("starts.txt").as_str()), (orders(";"), "started\n"));

        let history = self.spring.history(&format!("{}?user=postgres", self.site.jdbc_url()));
        let rows: Vec<Vec<_>> = history.lines().map(|line| line.split('\t').collect()).collect();
        let stored = "SELECT (SELECT count(*) FROM batch_job_execution) + count(*) FROM batch_step_execution";
        assert_eq!(rows.len().to_string(), self.site.sql(stored), "{history}");
        let times = self.began..=Timestamp::now().as_second();
        for row in &rows {
            assert!(
                row[4..6].iter().all(|time| times.contains(&time.parse().unwrap())),
                "{history}"
            );
        }

        let named = |name: &str| rows.iter().filter(|row| row[0] == name).collect::<Vec<_>>();
        let (executions, copies) = (named(job), named(&format!("{job}/{job}.copy")));
        for attempts in [&executions, &copies] {
            let (last, earlier) = attempts.split_last().unwrap();
            assert_eq!(last[1..3], ["COMPLETED", "COMPLETED"], "{history}");
            assert!(earlier.iter().all(|row| row[1] == "FAILED"), "{history}");
        }
        assert!(
            executions
                .iter()
                .all(|row| row[6].contains("value=2024-01-31, type=class java.time.LocalDate")),
            "{history}"
        );
        let written: usize = copies.iter().map(|row| row[3].parse::<usize>().unwrap()).sum();
        assert_eq!(written, RECORDS, "{history}");
        assert!(copies[0][7].contains(".written=30"), "{history}");
    }
}
