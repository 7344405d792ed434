//! What a worker or its manager refuses, and the exit statuses of a worker that has one ticket.

use rustix::process::Signal;
use test_servers::{Postgres, RabbitMq};

use crate::ledger::{Hand, Ledger, RUN};
use crate::workers::on_rabbitmq;
use crate::world::{Kind, Running, World, eventually};

fn ledger(partitions: u64) -> (Ledger, String) {
    on_rabbitmq(World::new(Kind::Postgres), RabbitMq::shared(), partitions)
}

fn tickets(queue: &str) -> Vec<String> {
    let node = RabbitMq::shared();
    eventually(|| node.look_at(queue).message_count() > 0);
    node.drain(queue).into_iter().map(|message| String::from_utf8(message.data).unwrap()).collect()
}

#[test]
fn another_job_file_is_refused_until_it_is_mended_and_starves_no_other_worker() {
    let (ledger, queue) = ledger(8);
    ledger.write("other.toml", ledger.read("job.toml").replace("id % 10", "id % 7"));
    let foreign = r#"{"repository":"r","job":"payroll","instance":1,"step":"s","partition":0}"#;
    RabbitMq::shared().publish(&queue, [&b"hunter2"[..], b"", b"\xff{", b"{}", foreign.as_bytes()]);
    let stale = Hand::of(&mut ledger.command("worker other.toml --threads 3"));
    stale.await_words("no ticket is dropped");
    stale.await_words("the ticket is for job `payroll`");

    ledger.manager(" patience=8s").wait().expect(1).says(&["no-workers", "taken in vain"]);
    stale.await_words("job `ledger` is not the one that execution 1");
    let good = ledger.worker("", &[]);
    ledger.run(RUN).expect(0);
    ledger.assert_exact();
    assert!(
        ledger.attempts().iter().all(|step| good.ran(step)) && !stale.log().contains("hunter2")
    );

    drop(good);
    ledger.write("other.toml", ledger.read("job.toml"));
    ledger.manager(" day=2").wait().expect(0);
    ledger.assert_exact();
}

#[test]
fn secrets_stay_out_of_tickets_and_come_from_the_worker_also_for_a_child_job() {
    let (ledger, queue) = ledger(20);
    let secret = "[parameters]\ntoken = { type = \"text\", secret = true }";
    ledger.edit("job.toml", "[parameters]", secret);
    ledger.edit("job.toml", "id % 10 <> 0", "id % 10 <> 0 AND length(params.token) = 7");
    let step = "[[step]]\nname = \"child\"\njob = { file = \"job.toml\" }";
    ledger.write("night.toml", format!("name = \"night\"\n{secret}\n{step}"));

    let start = format!(
        "chunkwise worker {}`",
        ledger.path("night.toml").canonicalize().unwrap().display()
    );
    let unserved = ledger.run("run night.toml token=hunter2 --repository sqlite:x.db");
    unserved.expect(2).says(&["workers cannot share a SQLite repository"]);
    ledger.edit("job.toml", "default = \"2m\"", "default = \"500ms\"");
    let words =
        ["no worker has come", "20 of 20 partitions wait", &queue, "has 0 consumers", &start];
    ledger.run("run night.toml token=hunter2").expect(1).says(&words);
    let tickets = tickets(&queue);
    assert!(tickets.len() == 4 && !tickets.concat().contains("hunter2"), "{tickets:?}");

    ledger.edit("job.toml", "500ms", "2m");
    ledger.run("worker night.toml").expect(2).says(&["secret parameter `token` is missing"]);
    let worker = Hand::of(&mut ledger.command("worker night.toml token=hunter2 --threads 2"));
    ledger.run("run night.toml token=hunter2").expect(0);
    ledger.assert_exact();
    assert!(!worker.log().contains("hunter2"));
}

#[test]
fn what_a_worker_cannot_reach_is_named_with_its_cause() {
    let (ledger, _) = ledger(2);
    std::fs::create_dir(ledger.path("elsewhere")).unwrap();
    ledger.write("elsewhere/job.toml", ledger.read("job.toml"));
    let blind = Hand::of(&mut ledger.command("worker elsewhere/job.toml"));
    ledger.run(RUN).expect(1).says(&[
        "`load:partition1` on ",
        "elsewhere/part-1.csv",
        "does not exist",
    ]);
    assert!(ledger.attempts().iter().all(|step| blind.ran(step)));
    drop(blind);

    let other = Postgres::shared().database();
    let astray = ledger.worker("", &[("SHOP_URL", &other)]);
    ledger
        .run(RUN)
        .expect(1)
        .says(&["`load:partition0` on ", "is not the database that holds the manager's"]);
    drop(astray);

    let (stranger, manager) =
        (ledger.worker("", &[("CHUNKWISE_REPOSITORY", &other)]), ledger.manager(""));
    stranger.await_words("the manager of job `ledger` has another repository");
    let _worker = ledger.worker("", &[]);
    manager.wait().expect(0);
    ledger.assert_exact();
}

#[test]
fn a_job_that_cannot_have_workers_is_refused_at_the_start() {
    let (mut ledger, queue) = ledger(1);
    let (commands, job) = (["check", "run", "worker"], ledger.read("job.toml"));
    for command in commands {
        let refused = ledger.run(&format!("{command} job.toml --repository sqlite:x.db"));
        refused.expect(2).says(&["workers cannot share a SQLite repository", "--repository"]);
    }
    assert!(!ledger.path("x.db").exists());
    ledger.edit("job.toml", "${env.SHOP_URL}", "sqlite:shop.db");
    for command in &commands[..2] {
        ledger
            .run(&format!("{command} job.toml"))
            .expect(2)
            .says(&["`shop` is SQLite, which workers cannot share"]);
    }
    ledger.write("job.toml", job.replace("connection = \"broker\"", "connection = \"shop\""));
    ledger.run("check job.toml").expect(2).says(&["only RabbitMQ"]);
    ledger.write("job.toml", job.split("[step.partition.workers]").next().unwrap());
    ledger
        .run("worker job.toml")
        .expect(2)
        .says(&["no step of job `ledger` leaves its partitions"]);

    ledger.write("job.toml", job.replace(&queue, "${params.lane}"));
    ledger.edit("job.toml", "[parameters]", "[parameters]\nlane = { type = \"text\" }");
    ledger
        .run("worker job.toml")
        .expect(2)
        .says(&["its own NAME=VALUE", "`${params.lane}` has no value"]);
    ledger
        .worker(&format!(" lane={queue}"), &[])
        .await_words(&format!("waiting on the queue `{queue}`"));

    ledger.write("job.toml", job);
    ledger.world.env =
        vec![("BROKER_URL", RabbitMq::shared().url().replace(":guest@", ":hunter2@"))];
    for (command, status) in [("check job.toml --connect", 2), ("worker job.toml", 1), (RUN, 1)] {
        let refused = ledger.run(command).expect(status).says(&["ACCESS_REFUSED"]);
        assert!(!format!("{refused:?}").contains("hunter2"), "{refused:?}");
    }
}

#[test]
fn a_worker_with_a_ticket_exits_with_0_only_if_its_partition_is_complete() {
    let (ledger, queue) = ledger(4);
    let manager = ledger.manager("");
    let ticket = tickets(&queue).swap_remove(0);
    let pod = |index: &str, more: &str, env: &[(&str, &str)]| {
        ledger.worker(
            more,
            &[&[("CHUNKWISE_TICKET", &*ticket), ("JOB_COMPLETION_INDEX", index)], env].concat(),
        )
    };
    let holder = pod("0", " --lease 1h", &[("CHUNKWISE_PAUSE_AT", "written:2")]);
    holder.await_pause();
    pod("0", "", &[]).wait().expect(5);
    holder.signal(Signal::TERM);
    holder.signal(Signal::CONT);
    holder.wait().expect(3);
    assert_eq!(pod("0", " --json", &[]).wait().expect(0).json()["step"]["totals"]["read"], 100);
    assert_eq!(pod("0", " --json", &[]).wait().expect(0).json()["outcome"], "already COMPLETED");

    let list = [("CHUNKWISE_PARTITIONS", "3,1-2")];
    assert_eq!(
        pod("2", " --json", &list).wait().expect(0).json()["step"]["name"],
        "load:partition2"
    );
    pod("3", "", &list).wait().expect(2).says(&["no position 3"]);
    pod("0", "", &[("CHUNKWISE_PARTITIONS", "2-1")]).wait().expect(2);
    pod("0", "", &[("CHUNKWISE_TICKET", "{")]).wait().expect(2).says(&["no ticket"]);
    ledger.run("worker job.toml --partition 1").expect(2).says(&["needs a --ticket"]);
    pod("4", "", &[]).wait().expect(1).says(&["has no partition 4"]);

    pod("0", " --partition 3", &[]).wait().expect(0);
    let sound = ledger.read("part-1.csv");
    ledger.edit("part-1.csv", "150", "15o");
    pod("1", "", &[]).wait().expect(1).says(&["part-1.csv:51"]);
    manager.wait().expect(1).says(&["`load:partition1` on ", "part-1.csv:51"]);
    let [unwanted, complete] = ["1", "0"].map(|index| pod(index, "", &[]));
    unwanted.wait().expect(3);
    complete.wait().expect(0);

    // It waits for a manager that is restarting.
    ledger.write("part-1.csv", sound);
    let (early, manager) = (pod("1", "", &[]), Running::of(&mut ledger.command(RUN)));
    early.wait().expect(0);
    manager.wait().expect(0);
    ledger.assert_exact();
}
