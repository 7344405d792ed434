//! Two databases in one step: both have a chunk, or neither has.

use std::time::Duration;

use rustix::process::Signal;
use test_servers::Postgres;

use crate::world::{
    Ended, KILLED, KINDS, Kind, Running, SERVERS, Server, World, eventually, random,
};

pub const RUN: &str = "run job.toml";

/// The example `transfer`, in which no statement is safe to run twice.
pub struct Transfer {
    pub bank: World,
    pub partner: World,
    rows: u64,
}

impl Transfer {
    pub fn new(mut bank: World, partner: World, rows: u64) -> Self {
        bank.env = vec![("BANK_URL", bank.url.clone()), ("PARTNER_URL", partner.url.clone())];
        bank.write("job.toml", include_str!("../../../../examples/transfer/job.toml"));
        bank.write("setup.toml", include_str!("../../../../examples/transfer/setup.toml"));
        // The first cannot be debited, and the second not credited.
        let records = (0..rows).map(|row| format!("{},{},1\n", row % 3 + 1, row % 2 + 1));
        bank.write(
            "transfers.csv",
            format!("payer,payee,cents\n1,1,999999\n1,9,5\n{}", records.collect::<String>()),
        );
        bank.run("run setup.toml").expect(0);
        Self { bank, partner, rows }
    }

    pub fn between(bank: Kind, partner: Kind, rows: u64) -> Self {
        Self::new(World::new(bank), World::new(partner), rows)
    }

    /// How much has left the bank, and how much has reached the partner.
    pub fn moved(&self) -> [u64; 2] {
        [&self.bank, &self.partner].map(|world| {
            world.sql("SELECT sum(cents) FROM accounts").parse::<u64>().unwrap().abs_diff(300_000)
        })
    }

    pub fn last_id(&self) -> String {
        self.bank.history()[0]["execution"].to_string()
    }

    pub fn in_doubt(&self) -> serde_json::Value {
        let shown = self.bank.run(&format!("show {} --json", self.last_id())).expect(0).json();
        assert_ne!(shown.get("in_doubt"), Some(&serde_json::Value::Null), "it could not look");
        shown["in_doubt"].clone()
    }

    #[track_caller]
    pub fn assert_exact(&self) {
        assert_eq!(self.moved(), [self.rows; 2]);
        assert_eq!(self.bank.totals("move", ["written", "write_skips"]), [self.rows, 2]);
        self.assert_nothing_is_locked();
    }

    /// A prepared branch would hold its fence.
    #[track_caller]
    pub fn assert_nothing_is_locked(&self) {
        self.partner.sql("SELECT epoch FROM chunkwise_checkpoint FOR UPDATE NOWAIT");
    }
}

#[test]
fn every_mix_is_exact_under_a_kill_at_each_point() {
    for (bank, partner) in KINDS.into_iter().flat_map(|bank| SERVERS.map(|partner| (bank, partner)))
    {
        let transfer = Transfer::between(bank, partner, 1450);
        for point in [
            "prepared",
            "opened",
            "finished",
            "written:2",
            "prepared:3",
            "decided:2",
            "finished:3",
            "mirrored",
            "complete",
            "stepended",
        ] {
            transfer.bank.run_to(point, RUN).expect(KILLED);
        }
        transfer.bank.run(RUN).expect(0);
        transfer.assert_exact();
    }
}

#[test]
fn three_databases_are_exact_under_random_kills() {
    let mut random = random();
    let mut transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 6000);
    let archive = World::new(Kind::MariaDb);
    archive.sql("CREATE TABLE transfers (payer int, payee int, cents bigint)");
    transfer.bank.env.push(("ARCHIVE_URL", archive.url.clone()));
    transfer.bank.edit(
        "job.toml",
        "[connections]",
        "[connections]\narchive = '${env.ARCHIVE_URL}'",
    );
    let third = "[[step.writer]]\ntype = 'table'\nconnection = 'archive'\ntable = 'transfers'\n";
    transfer.bank.write("job.toml", transfer.bank.read("job.toml") + third);
    // Between one branch and the next.
    for point in ["prepared:5", "finished:5"] {
        transfer.bank.run_to(point, RUN).expect(KILLED);
    }
    let kills = (1..).take_while(|round| {
        let running = Running::of(&mut transfer.bank.command(RUN));
        std::thread::sleep(Duration::from_micros(random.u64(..round * 15_000)));
        let ended = running.signal(Signal::KILL).wait();
        assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
        ended.status == KILLED
    });
    assert!(kills.count() >= 3);
    transfer.assert_exact();
    assert_eq!(archive.sql("SELECT count(*) FROM transfers FOR UPDATE NOWAIT"), "6000");
}

#[test]
fn show_lists_a_branch_and_recover_settles_it_but_not_another_programs() {
    for kind in SERVERS {
        let transfer = Transfer::between(Kind::Sqlite, kind, 450);
        let (foreign, finish) = match kind {
            Kind::Postgres => (
                "BEGIN; INSERT INTO accounts VALUES (7, 0); PREPARE TRANSACTION 'theirs'",
                "COMMIT PREPARED 'theirs'",
            ),
            _ => (
                "XA START 'theirs'; INSERT INTO accounts VALUES (7, 0); XA END 'theirs'; XA PREPARE 'theirs'",
                "XA COMMIT 'theirs'",
            ),
        };
        transfer.partner.sql(foreign);
        for (point, is_decided, before, after) in
            [("prepared:2", false, [0, 0], [0, 0]), ("decided", true, [98, 0], [98, 98])]
        {
            transfer.bank.run_to(point, RUN).expect(KILLED);
            let (id, listed) = (transfer.last_id(), transfer.in_doubt());
            assert_eq!(
                (listed.as_array().unwrap().len(), &listed[0]["decided"]),
                (1, &is_decided.into())
            );
            assert!(
                transfer
                    .bank
                    .run(&format!("show {id}"))
                    .stdout
                    .contains(listed[0]["id"].as_str().unwrap())
            );
            assert_eq!(transfer.moved(), before);
            assert!(
                transfer.bank.run(&format!("recover {id}")).expect(0).stdout.contains("is settled")
            );
            assert_eq!((transfer.moved(), transfer.in_doubt()), (after, serde_json::Value::Null));
        }
        transfer.bank.run_to("decided", RUN).expect(KILLED);
        transfer.bank.run(&format!("abandon {}", transfer.last_id())).expect(0);
        assert_eq!(transfer.moved(), [198, 198]);
        transfer.assert_nothing_is_locked();
        transfer.partner.sql(finish);
        assert_eq!(transfer.partner.sql("SELECT count(*) FROM accounts"), "4");
    }
}

#[test]
fn a_connection_with_a_secret_is_reached_once_that_is_given() {
    let transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 150);
    transfer.bank.edit("job.toml", "${env.PARTNER_URL}", "${params.partner}");
    transfer.bank.edit(
        "job.toml",
        "[connections]",
        "[parameters]\npartner = { type = 'text', secret = true }\n[connections]",
    );
    let secret = format!("partner={}", transfer.partner.url);
    transfer.bank.run_to("decided", &format!("{RUN} {secret}")).expect(KILLED);
    let id = transfer.last_id();
    transfer.bank.run(&format!("show {id}")).expect(0).says(&["cannot look for the branches"]);
    transfer.bank.run(&format!("recover {id}")).expect(1).says(&["cannot settle the branches"]);
    transfer.bank.run(&format!("recover {id} {secret}")).expect(0);
    assert_eq!(transfer.moved(), [98, 98]);
}

#[test]
fn a_paused_owner_cannot_finish_what_its_successor_has_settled() {
    for kind in SERVERS {
        for point in ["written:2", "prepared:3", "decided:2"] {
            let transfer = Transfer::new(
                World::new(Kind::Postgres).with_repository_in_target(),
                World::new(kind),
                450,
            );
            let run = format!("{RUN} --lease 1s");
            let paused = transfer.bank.pause_at(point, &run);
            eventually(|| match transfer.bank.run(&run) {
                Ended { status: 5, .. } => false,
                ended => ended.expect(0).status == 0,
            });
            paused.resume().expect(1);
            transfer.assert_exact();
        }
    }
}

#[test]
fn either_server_may_crash_between_the_two_commits() {
    for server in Server::each() {
        for (decides, point) in [
            (true, "prepared:3"),
            (true, "decided:2"),
            (false, "written:2"),
            (false, "prepared:3"),
            (false, "decided:2"),
        ] {
            let transfer = match decides {
                true => Transfer::new(World::on(&server), World::new(Kind::Postgres), 450),
                false => Transfer::new(World::new(Kind::Sqlite), World::on(&server), 450),
            };
            let paused = transfer.bank.pause_at(point, RUN);
            server.crash();
            let running = paused.signal(Signal::CONT);
            server.resume();
            running.wait().expect(0);
            transfer.assert_exact();
        }
    }
}

#[test]
fn a_decided_branch_that_somebody_rolled_back_stops_the_next_run() {
    let transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 450);
    transfer.bank.run_to("decided:2", RUN).expect(KILLED);
    transfer
        .partner
        .sql(&format!("ROLLBACK PREPARED {}", transfer.in_doubt()[0]["id"].as_str().unwrap()));
    transfer.bank.run(RUN).expect(1).says(&[
        "has made 3 commits",
        "holds 2 of them",
        "--checkpoints adopt",
    ]);
    assert_eq!(transfer.moved(), [198, 98]);
    transfer.bank.run(&format!("{RUN} --checkpoints adopt")).expect(0);
    assert_eq!(transfer.moved(), [450, 350]);
}

#[test]
fn a_server_that_cannot_prepare_is_found_before_the_first_row() {
    let server = Postgres::start();
    Postgres::psql(&server.database(), "ALTER SYSTEM SET max_prepared_transactions = 0");
    server.crash();
    server.resume();
    let server = Server::Postgres(server);
    let transfer = Transfer::new(World::new(Kind::Sqlite), World::on(&server), 10);
    transfer.bank.run("check job.toml --connect").expect(2).says(&["max_prepared_transactions"]);
    transfer.bank.run(RUN).expect(1).says(&["max_prepared_transactions"]);
    assert_eq!(transfer.moved(), [0, 0]);
}

#[test]
fn sqlite_takes_part_as_the_decider() {
    let transfer = Transfer::between(Kind::Postgres, Kind::Sqlite, 150);
    transfer.bank.run(RUN).expect(2).says(&["SQLite, which cannot prepare"]);
    transfer.bank.edit("job.toml", "{ coordination", "{ connection = 'partner', coordination");
    let checked = transfer.bank.run("check job.toml --connect").expect(0).stdout;
    assert!(
        checked.contains("exactly once (each chunk is prepared on connection `bank`"),
        "{checked}"
    );
    transfer.bank.run(RUN).expect(0);
    assert_eq!(transfer.moved(), [150, 150]);
}

#[test]
fn two_names_of_one_database_need_no_branch() {
    let transfer = Transfer::between(Kind::Sqlite, Kind::Sqlite, 150);
    Ended::of(transfer.bank.command(RUN).env("PARTNER_URL", &transfer.bank.url)).expect(0);
    assert_eq!(
        transfer.bank.sql("SELECT cents FROM accounts ORDER BY id"),
        "100025\n100025\n99950"
    );
}

#[test]
fn a_replay_changes_both_databases_once() {
    let transfer = Transfer::between(Kind::MariaDb, Kind::Postgres, 10);
    transfer.bank.run(RUN).expect(0);
    transfer.bank.write("mended.csv", "payer,payee,cents\n1,1,20\n1,2,5\n");
    let replay = format!("replay {} mended.csv", transfer.last_id());
    transfer.bank.run_to("decided", &replay).expect(KILLED);
    transfer.bank.run(&replay).expect(0);
    assert_eq!(transfer.moved(), [35, 35]);
}
