//! Bad templates, missing rights, and pods that never work.

use std::collections::HashSet;

use test_servers::{Kubernetes, has_kubernetes};

use super::kubelet::{Fate, Started};
use super::{DEPLOY, RUN, Site, with_shipped_files};
use crate::world::Kind;

const CHECK: &str = "check job.toml night=first";
const CONNECT: &str = "check job.toml night=first --connect";

/// Each takes its own namespace, and spends most of its time waiting.
fn side_by_side<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    let test = &test;
    std::thread::scope(|scope| {
        cases.into_iter().for_each(|case| _ = scope.spawn(move || test(case)))
    });
}

#[test]
fn check_names_the_line_and_the_cause_in_a_bad_template() {
    let world = with_shipped_files(Kind::Postgres);
    let good = world.read("pod.yaml");
    let shop = "valueFrom:\n            secretKeyRef: { name: chunkwise, key: shop }";
    let cases = [
        ("kind: Pod", "kind: Deployment", "must be a Pod"),
        ("name: stock-worker", "namespace: batch", "no namespace of its own"),
        ("name: stock-worker", "lables: {}", "lables"),
        ("automountServiceAccountToken: false", "restartPolicy: Always", "must be `Never`"),
        ("args: [worker, job.toml]", "args: [worker, job.toml]]", ""),
        ("args: [worker, job.toml]", "image: another", "duplicate"),
        ("name: SHOP_URL", "name: CHUNKWISE_TICKET", "is set for each pod"),
        (shop, "value: postgres://me:hush-hush@shop/shop", "put it into a Secret"),
    ];
    for (old, new, cause) in cases {
        world.write("pod.yaml", good.replacen(old, new, 1));
        let line = good[..good.find(old).unwrap()].matches('\n').count() + 1;
        let refused =
            world.run(CHECK).expect(2).says(&[&format!("pod.yaml:{line}: "), cause, "job.toml:"]);
        assert!(!refused.stderr.contains("hush-hush"));
    }
    let json = r#"{"spec": {"containers": [{"name": "w", "image": "i", "args": ["postgres://me:$(WORD)@shop"]}]}}"#;
    world.write("pod.yaml", json);
    world.run(CHECK).expect(0);
    let large = "#".repeat(2 << 20);
    let unusable = [
        ("", "pod.yaml"),
        ("spec: {containers: []}", "no container"),
        ("metadata: {}", "spec"),
        (large.as_str(), "1 MiB"),
    ];
    for (text, cause) in unusable {
        world.write("pod.yaml", text);
        world.run(CHECK).expect(2).says(&[cause]);
    }
    world.write("pod.yaml", good);
    world.edit("job.toml", "parallelism = 3", "namespace = \"../other\"");
    world.run(CHECK).expect(2).says(&["a namespace's name"]);
    world.edit("job.toml", "pod.yaml", "nowhere.yaml");
    world.run(CHECK).expect(2).says(&["nowhere.yaml", "cannot read the pod template"]);
}

#[test]
fn the_server_judges_the_manifest_and_the_credentials() {
    if !has_kubernetes() {
        return;
    }
    let (site, cluster) = (Site::new(), Kubernetes::shared());
    let (world, good) = (&site.world, site.world.read("pod.yaml"));
    for (old, new, cause) in [
        ("resources:", "resuorces:", "resuorces"),
        ("name: worker", "name: Worker", "containers[0].name"),
    ] {
        world.write("pod.yaml", good.replacen(old, new, 1));
        world.run(CHECK).expect(0);
        world.run(CONNECT).expect(2).says(&[cause, "mend the pod template"]);
        world.run(RUN).expect(1).says(&[cause]);
    }
    // As kubectl reads it, this mode is octal. As a decimal it would be too large.
    let volume = "volumes: [{ name: keys, secret: { secretName: keys, defaultMode: 0640 } }]";
    world.write("pod.yaml", good.replace("automountServiceAccountToken: false", volume));
    world.run(CONNECT).expect(0);
    assert!(site.jobs().is_empty());

    world.edit("job.toml", "parallelism = 3", "namespace = \"default\"");
    world.run(CONNECT).expect(2).says(&["create jobs in the namespace `default`", "list events"]);
    let unusable = [
        (
            cluster.kubeconfig(cluster.port(), "hush-hush", "default"),
            "renew the manager's credentials",
        ),
        ("users: [{ name: me, user: { token: hush-hush ".to_owned(), "KUBECONFIG"),
    ];
    for (kubeconfig, cause) in unusable {
        world.write("kubeconfig", kubeconfig);
        assert!(!world.run(RUN).expect(1).says(&[cause]).stderr.contains("hush-hush"));
    }
    std::fs::remove_file(world.path("kubeconfig")).unwrap();
    world.run(CONNECT).expect(2).says(&["cannot use the file that KUBECONFIG names"]);
}

#[test]
fn each_verb_of_the_shipped_role_is_needed() {
    if !has_kubernetes() {
        return;
    }
    let role = std::fs::read_to_string(format!("{DEPLOY}/rbac.yaml")).unwrap();
    let lists = |key: &'static str| {
        role.lines().filter_map(move |line| line.trim().strip_prefix(key)?.strip_suffix(']'))
    };
    let rules = lists("resources: [").zip(lists("verbs: ["));
    let rights: Vec<_> = rules
        .flat_map(|(resource, verbs)| verbs.split(", ").map(move |verb| (resource, verbs, verb)))
        .collect();
    assert_eq!(rights.len(), 6);
    side_by_side(rights, |(resource, verbs, verb)| {
        let rule = |verbs: &str| format!("[{resource}]\n    verbs: [{verbs}]");
        let without = |world: &crate::world::World| {
            world.edit("rbac.yaml", &rule(verbs), &rule(&verbs.replace(verb, "none")))
        };
        let mut site = Site::prepared(without).with_lease("1s");
        let lack = format!("lacks the right to {verb} {resource}");
        assert_eq!(
            site.world.run(CONNECT).expect(2).says(&[&lack]).stderr.matches("lacks").count(),
            1
        );
        if matches!((verb, resource), ("delete", "jobs") | (_, "events")) {
            site = site.with_timeout("6s");
            site.kubelet.usual = Fate::Shows(r#"{"phase": "Pending"}"#);
        } else {
            site.kubelet.fates = [Fate::PausedAt("written")].into();
        }
        site.run().expect(1).says(&[&lack]);
    });
}

#[test]
fn pods_that_never_work_end_the_step_with_their_reason() {
    if !has_kubernetes() {
        return;
    }
    const UNPLACED: &str = r#"{"conditions": [
        {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu"}]}"#;
    const NO_IMAGE: &str = r#"{"containerStatuses": [
        {"name": "worker", "state": {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}}]}"#;
    type Spoil = fn(&mut Site);
    let cases: [(Spoil, &str); 5] = [
        (
            |site| site.kubelet.usual = Fate::Shows(UNPLACED),
            "has no node: Unschedulable: Insufficient cpu",
        ),
        (
            |site| site.kubelet.usual = Fate::Shows(NO_IMAGE),
            "cannot start: ImagePullBackOff: no such image",
        ),
        (|site| site.limit_pods("0"), "exceeded quota"),
        (
            |site| site.world.edit("pod.yaml", "[worker, job.toml]", "[--version]"),
            "must run `chunkwise worker`",
        ),
        (
            |site| {
                site.world.write("old.toml", site.world.read("job.toml").replace("= 20", "= 30"));
                site.world.edit("pod.yaml", "job.toml", "old.toml");
            },
            "is not the one that execution 1",
        ),
    ];
    side_by_side(cases, |(spoil, reason)| {
        let mut site = Site::new().with_timeout("10s");
        site.world.edit(
            "job.toml",
            ", { region = 2 }, { region = 3 }, { region = 4 }, { region = 5 }",
            "",
        );
        spoil(&mut site);
        let ended = site.run().expect(1);
        let failure = ended.stderr.split_once("no worker has come for 10s").map(|(_, rest)| rest);
        assert!(failure.is_some_and(|failure| failure.contains(reason)), "{}", ended.stderr);
        // The pauses between its Jobs double.
        assert!(site.kubelet.started.iter().map(Started::job).collect::<HashSet<_>>().len() <= 3);
        site.assert_clean();
    });
}
