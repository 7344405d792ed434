//! Branches in doubt: who may settle them, and who does.

use crate::world::{Ended, KILLED, Kind, SERVERS, World};
use crate::xa::{RUN, Transfer};

const FOREIGN: &[&str] = &["a checkpoint that is not this one", "--checkpoints adopt"];

#[test]
fn another_decider_is_refused_every_time_and_settles_nothing() {
    for (kind, way_out) in SERVERS.into_iter().zip(["adopt", "discard"]) {
        let transfer = Transfer::between(Kind::Sqlite, kind, 150);
        let other = Transfer::between(Kind::Sqlite, kind, 150);
        let astray = |run: &str| {
            Ended::of(other.bank.command(run).env("PARTNER_URL", &transfer.partner.url))
        };
        transfer.bank.run_to("decided", RUN).expect(KILLED);
        for round in 0..2 {
            for _ in 0..3 {
                let refused = astray(RUN).expect(1).says(FOREIGN);
                assert!(!refused.stderr.contains("committed: nothing"), "{refused:?}");
                // With a partner of its own, its epoch overtakes the fence's.
                if round == 0 {
                    other.bank.run_to("claimed", RUN).expect(KILLED);
                }
            }
        }
        transfer.bank.run(RUN).expect(0);
        transfer.assert_exact();
        astray(RUN).expect(1).says(FOREIGN);
        astray(&format!("{RUN} --checkpoints {way_out}")).expect(0);
        assert_eq!(transfer.moved(), [150, 300]);
    }
}

#[test]
fn a_restored_decider_is_refused_every_time() {
    // The second is behind only by a claim.
    for (before, after) in [("mirrored", "decided:2"), ("finished:2", "prepared")] {
        let transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 450);
        let bank = &transfer.bank;
        let run = format!("{RUN} --repository {}", bank.url);
        bank.run_to(before, &run).expect(KILLED);
        bank.sql(&format!("VACUUM INTO '{}'", bank.path("backup.db").display()));
        bank.run_to(after, &run).expect(KILLED);
        let backup = format!("sqlite:{}", bank.path("backup.db").display());
        for _ in 0..3 {
            let mut restored = bank.command(&format!("{RUN} --repository {backup}"));
            Ended::of(restored.env("BANK_URL", &backup)).expect(1).says(FOREIGN);
        }
        bank.run(&run).expect(0);
        assert_eq!(transfer.moved(), [450, 450]);
    }
}

#[test]
fn two_schemas_of_one_database_are_two_connections() {
    let bank = World::new(Kind::Postgres);
    bank.sql("CREATE SCHEMA partner");
    let mut partner = World::new(Kind::Sqlite);
    let mark = if bank.url.contains('?') { '&' } else { '?' };
    partner.url =
        format!("{}{mark}options=-c%20search_path%3Dpartner%20-capp.token%3Dhunter2", bank.url);
    let transfer = Transfer::new(bank, partner, 150);
    transfer.bank.run_to("decided", RUN).expect(KILLED);
    let name = transfer.in_doubt()[0]["resource"].to_string();
    assert!(name.contains("search_path=partner") && !name.contains("hunter2"), "{name}");
    transfer.bank.run(RUN).expect(0);
    transfer.assert_exact();
}

#[test]
fn a_wait_for_another_instances_branch_ends_and_says_why() {
    std::thread::scope(|threads| {
        for kind in SERVERS {
            threads.spawn(move || {
                let transfer = Transfer::between(Kind::Sqlite, kind, 150);
                transfer.bank.edit("job.toml", "attempts = 5", "attempts = 1");
                transfer.bank.run_to("decided", RUN).expect(KILLED);
                let blocked = transfer.bank.run(&format!("{RUN} run.id=7")).expect(1);
                blocked.says(&["transient.timeout", "chunkwise recover", "another order"]);
            });
        }
    });
}

#[test]
fn a_replay_and_its_instance_settle_each_others_branches() {
    let transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 450);
    transfer.bank.run_to("decided:2", RUN).expect(KILLED);
    transfer.bank.write("mended.csv", "payer,payee,cents\n1,1,20\n1,2,5\n");
    let replay = format!("replay {} mended.csv", transfer.last_id());
    transfer.bank.run_to("decided", &replay).expect(KILLED);
    assert_eq!(transfer.moved(), [223, 198]);
    transfer.bank.run(RUN).expect(0);
    assert_eq!(transfer.moved(), [475, 475]);
    transfer.bank.run(&replay).expect(0);
    assert_eq!(transfer.moved(), [475, 475]);
}

#[test]
fn recover_commits_a_decided_branch_after_the_step_went_on_without_its_database() {
    let transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 150);
    let (bank, job) = (&transfer.bank, transfer.bank.read("job.toml"));
    bank.run_to("decided", RUN).expect(KILLED);
    let recover = format!("recover {}", transfer.last_id());
    bank.write("job.toml", job.rsplit_once("[[step.writer]]").unwrap().0);
    bank.edit("job.toml", "transaction = ", "# ");
    bank.run(RUN).expect(1).says(&["began with 1 prepared"]);
    bank.run(&format!("{RUN} --checkpoints adopt")).expect(0);
    bank.run(&recover).expect(1).says(&["no longer commits in two phases"]);
    bank.write("job.toml", job);
    assert!(bank.run(&recover).expect(0).stdout.contains("is settled"));
    assert_eq!(transfer.moved(), [150, 98]);
    transfer.assert_nothing_is_locked();
}

#[test]
fn the_commands_on_a_parent_reach_its_childs_branch() {
    let transfer = Transfer::between(Kind::Sqlite, Kind::Postgres, 450);
    let bank = &transfer.bank;
    bank.write(
        "parent.toml",
        "name = 'parent'\nstep = [{ name = 'child', job = { file = 'job.toml' } }]",
    );
    for (command, moved) in [("recover", 98), ("abandon", 198)] {
        bank.run_to("decided", "run parent.toml").expect(KILLED);
        let parent = bank.history()[1]["execution"].to_string();
        assert!(bank.run(&format!("show {parent}")).expect(0).stdout.contains("In doubt"));
        bank.run(&format!("{command} {parent}")).expect(0);
        assert_eq!(transfer.moved(), [moved; 2]);
        assert_eq!(bank.history()[0]["status"], "FAILED");
    }
}
