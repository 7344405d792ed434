//! The result is exact whatever befalls pods, Jobs and managers.

use std::collections::HashSet;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use test_servers::{Kubernetes, has_kubernetes};

use super::kubelet::{Fate, RUNNING, Started};
use super::{DEPLOY, ITEMS, REGIONS, RUN, Site};
use crate::proxy::relay;
use crate::world::{KILLED, eventually};

const MIDWAY: Fate = Fate::PausedAt("written:2");

fn jobs_of(pods: &[Started]) -> usize {
    pods.iter().map(Started::job).collect::<HashSet<_>>().len()
}

#[test]
fn the_shipped_cron_job_runs_as_it_is() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new();
    site.world.write("job.toml", std::fs::read(format!("{DEPLOY}/job.toml")).unwrap());
    site.world.run("check job.toml night=first --connect").expect(0);
    site.kubelet
        .secret
        .values_mut()
        .for_each(|url| *url = url.replace("postgres@", "postgres:hush-hush@"));
    Kubernetes::shared()
        .kubectl(&site.namespace, &["apply", "-f", &format!("{DEPLOY}/cronjob.yaml")]);
    site.kubectl("create job tonight --from=cronjob/stock");
    let mut manifests = String::new();
    site.until(|site| {
        let jobs = site.jobs();
        manifests.extend(jobs.iter().map(ToString::to_string));
        jobs.iter()
            .any(|job| job["metadata"]["name"] == "tonight" && job["status"]["succeeded"] == 1)
    });
    site.assert_exact();
    assert_eq!(site.world.sql("SELECT DISTINCT night FROM stock_history"), "tonight");
    assert_eq!((site.kubelet.started.len(), jobs_of(&site.kubelet.started)), (1 + REGIONS, 2));
    assert!(manifests.contains("CHUNKWISE_TICKET") && !manifests.contains("hush-hush"));
    site.until(|site| site.kubelet.pods().len() == 1);
    assert_eq!(site.jobs().len(), 1);
    site.world.run("run job.toml night=tonight").expect(0);
    site.assert_exact();
}

#[test]
fn three_workers_and_their_manager_are_killed_paused_and_started_twice() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new().with_lease("2s");
    let [early, late] = ["written:2", "decided:3"].map(Fate::KilledAt);
    site.kubelet.fates = [
        early,
        MIDWAY,
        Fate::StartedTwice,
        late,
        Fate::PausedAt("decided:2"),
        Fate::Runs,
        late,
        Fate::PausedAt("written"),
    ]
    .into();

    let mut first = site.manager();
    site.until(|site| site.kubelet.paused() >= 2);
    first.signal(Signal::KILL);
    site.finish(first).expect(KILLED);

    let mut twins = [site.manager(), site.manager()];
    site.until(|_| twins.iter_mut().any(|twin| twin.ended().is_some()));
    twins.sort_by_key(|twin| !twin.log().contains("already running"));
    let [refused, mut second] = twins;
    site.finish(refused).expect(5);
    site.until(|site| site.kubelet.paused() == 3);
    second.signal(Signal::STOP);

    site.until(|site| site.run().status == 0 || site.world.history().len() > 2);
    site.assert_exact();
    // Those that were paused wake to find everything done.
    second.signal(Signal::CONT);
    site.finish(second).expect(1).says(&["taken this run over"]);
    site.kubelet.resume_all();
    site.assert_clean();
    site.assert_exact();
    assert!(site.kubelet.fates.is_empty());
}

#[test]
fn a_restarted_manager_adopts_its_job() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new().with_lease("1h");
    // Neither its length nor its letters may spoil a name or a ticket.
    site.world.edit(
        "job.toml",
        "name = \"stock\"",
        &format!("name = \"Größe $(NIGHT) {}\"", "x".repeat(80)),
    );
    site.kubelet.fates = [MIDWAY; 3].into();
    let first = site.manager();
    site.until(|site| site.kubelet.paused() == 3);
    drop(first);
    let job = site.jobs().remove(0);
    assert_eq!(
        [&job["spec"]["ttlSecondsAfterFinished"], &job["spec"]["activeDeadlineSeconds"]],
        [3600, 604_800]
    );
    assert!(!job["spec"]["template"].to_string().contains("$(NIGHT)"));

    let second = site.manager();
    site.until(|site| {
        site.world.history().iter().filter(|one| one["steps"][0].is_object()).count() == 2
    });
    let since = std::time::Instant::now();
    site.until(|_| since.elapsed().as_secs() >= 2);
    assert_eq!(site.jobs().len(), 1);
    site.kubelet.resume_all();
    site.finish(second).expect(0);
    site.assert_exact();
    assert_eq!((site.kubelet.started.len(), jobs_of(&site.kubelet.started)), (REGIONS, 1));
    site.assert_clean();
}

#[test]
fn a_lost_pod_or_job_is_replaced_while_others_still_run() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new().with_lease("1h");
    site.kubelet.fates = [Fate::KilledAt("decided:2"), MIDWAY, MIDWAY, MIDWAY].into();
    let manager = site.manager();
    // All places of the first Job are taken, and two of its partitions have had no pod.
    let completed = "SELECT count(*) FROM batch_step_execution WHERE status = 'COMPLETED'";
    site.until(|site| site.kubelet.paused() == 3 && site.world.sql(completed) == "1");
    assert_eq!((site.kubelet.started.len(), jobs_of(&site.kubelet.started)), (5, 2));

    site.kubectl("delete jobs --all --wait=false");
    site.until(|site| site.world.sql(completed) == "3");
    site.until(|site| {
        site.kubelet
            .pods()
            .iter()
            .filter(|pod| pod["metadata"]["deletionTimestamp"].is_string())
            .count()
            >= 3
    });
    site.kubelet.resume_all();
    site.finish(manager).expect(0);
    site.assert_exact();
    site.assert_clean();
}

#[test]
fn a_pod_that_hangs_before_it_takes_its_partition_is_replaced() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new().with_lease("1h").with_timeout("12s");
    site.kubelet.fates = [MIDWAY, Fate::Shows(RUNNING)].into();
    let manager = site.manager();
    site.until(|site| site.kubelet.started.len() == REGIONS + 1);
    site.kubelet.resume_all();
    site.finish(manager).expect(0).says(&["ran without its partition"]);
    site.assert_exact();
}

#[test]
fn a_pod_that_takes_and_loses_its_partition_unseen_is_replaced() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new().with_lease("1h");
    site.kubelet.fates = [MIDWAY].into();
    let mut manager = site.manager();
    site.world.env.push(("CHUNKWISE_LEASE", "2s".to_owned()));
    // No pod starts before the node looks.
    eventually(|| !site.jobs().is_empty());
    manager.signal(Signal::STOP);
    site.until(|site| site.kubelet.paused() == 1);
    let since = std::time::Instant::now();
    site.until(|_| since.elapsed().as_secs() >= 3);
    manager.signal(Signal::CONT);
    site.finish(manager).expect(0).says(&["ran without its partition"]);
    site.assert_exact();
}

#[test]
fn a_stop_reaches_the_pods_and_cleans_up() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new().with_lease("1h");
    site.kubelet.fates = [MIDWAY; 3].into();
    let manager = site.manager();
    site.until(|site| site.kubelet.paused() == 3);
    site.world.run("stop 1").expect(0);
    site.kubelet.resume_all();
    site.finish(manager).expect(3);
    site.assert_clean();
    assert!((1..=ITEMS / 2).contains(&site.loaded()));
    site.run().expect(0);
    site.assert_exact();
}

#[test]
fn a_failed_partition_gets_no_other_pod_until_a_restart_which_starts_only_those() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new();
    site.world.sql("ALTER TABLE stock_history ADD CONSTRAINT picky CHECK (item NOT IN (301, 304))");
    site.run().expect(1).says(&["record:partition1", "record:partition4", "picky"]);
    site.assert_clean();
    assert_eq!(site.kubelet.started.len(), REGIONS);
    site.world.sql("ALTER TABLE stock_history DROP CONSTRAINT picky");
    site.run().expect(0);
    site.assert_exact();
    assert_eq!(site.kubelet.started.len(), REGIONS + 2);
}

#[test]
fn a_mended_template_replaces_the_job_that_a_killed_manager_has_left() {
    if !has_kubernetes() {
        return;
    }
    let mut site = Site::new();
    site.kubelet.fates = [Fate::Shows(r#"{"phase": "Pending"}"#); 3].into();
    let first = site.manager();
    site.until(|site| site.kubelet.started.len() == 3);
    drop(first);
    site.world.edit("pod.yaml", "chunkwise-stock:1", "chunkwise-stock:2");
    site.run().expect(0);
    site.assert_exact();
    site.assert_clean();
}

#[test]
fn an_outage_of_the_api_server_is_waited_out_for_the_start_timeout() {
    if !has_kubernetes() {
        return;
    }
    let (mut site, cluster) = (Site::new().with_timeout("1s"), Kubernetes::shared());
    let (listener, is_up) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicBool::new(false)));
    let (port, passes) = (listener.local_addr().unwrap().port(), Arc::clone(&is_up));
    std::thread::spawn(move || {
        for client in listener.incoming().flatten().filter(|_| passes.load(Ordering::SeqCst)) {
            let server = TcpStream::connect(("127.0.0.1", cluster.port())).unwrap();
            relay(&client, &server, |_| true);
            relay(&server, &client, |_| true);
        }
    });
    site.world.write("kubeconfig", cluster.kubeconfig(port, &site.token, &site.namespace));
    site.world
        .run(RUN)
        .expect(1)
        .says(&["transient.connection", &format!("cannot reach Kubernetes at 127.0.0.1:{port}")]);

    site.world.edit("job.toml", "\"1s\"", "\"10m\"");
    let manager = site.manager();
    site.until(|_| manager.log().contains("trying again"));
    is_up.store(true, Ordering::SeqCst);
    site.finish(manager).expect(0);
    site.assert_exact();
}
