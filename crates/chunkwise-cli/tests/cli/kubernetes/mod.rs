//! The files of `deploy/`, on a real API server and Job controller.

mod kubelet;
mod manual;
mod refusals;
mod running;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use test_servers::Kubernetes;

use self::kubelet::{Kubelet, Process};
pub use self::manual::follow;
use crate::world::{Ended, Kind, World, eventually};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy");
const RUN: &str = "run job.toml night=first";
const REGIONS: usize = 6;
/// Five chunks for each region.
const ITEMS: usize = 600;

/// A folder with the shipped files, whose binary can find no cluster but that of its own `kubeconfig`.
fn with_shipped_files(kind: Kind) -> World {
    let mut world = World::new(kind).with_repository_in_target();
    for name in ["job.toml", "pod.yaml", "rbac.yaml", "cronjob.yaml"] {
        world.write(name, std::fs::read(format!("{DEPLOY}/{name}")).unwrap());
    }
    world.env.push(("KUBECONFIG", world.path("kubeconfig").display().to_string()));
    world
}

/// A namespace, a database and a node. The manager has the rights of `rbac.yaml`, and no others.
struct Site {
    world: World,
    namespace: String,
    token: String,
    kubelet: Kubelet,
}

impl Site {
    fn new() -> Self {
        Self::prepared(|_| ())
    }

    fn prepared(prepare: impl FnOnce(&World)) -> Self {
        let (world, cluster) = (with_shipped_files(Kind::Postgres), Kubernetes::shared());
        world.edit("job.toml", "commit-interval = 10000", "commit-interval = 20");
        world.sql(&format!(
            "CREATE TABLE stock (item bigint PRIMARY KEY, region bigint, quantity bigint);
             INSERT INTO stock SELECT n, n % {REGIONS}, 7 * n FROM generate_series(1, {ITEMS}) n;
             CREATE TABLE stock_history (LIKE stock, night text)"
        ));
        prepare(&world);
        let namespace = cluster.namespace();
        cluster.kubectl(&namespace, &["apply", "-f", world.path("rbac.yaml").to_str().unwrap()]);
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/chunkwise/token");
        let token = cluster.request("POST", &account, &json!({ "spec": {} }));
        let token = token["status"]["token"].as_str().unwrap().to_owned();
        world.write("kubeconfig", cluster.kubeconfig(cluster.port(), &token, &namespace));
        let site = Self { kubelet: Kubelet::new(&namespace, &world), world, namespace, token };
        // The server learns of a new Role a moment later.
        eventually(|| site.may_list("pods") || site.may_list("events"));
        site
    }

    fn may_list(&self, resource: &str) -> bool {
        let spec = json!({
            "user": format!("system:serviceaccount:{}:chunkwise", self.namespace),
            "resourceAttributes": { "namespace": self.namespace, "verb": "list", "resource": resource },
        });
        let reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
        Kubernetes::shared().request("POST", reviews, &json!({ "spec": spec }))["status"]["allowed"]
            == true
    }

    fn with_lease(mut self, lease: &str) -> Self {
        self.world.env.push(("CHUNKWISE_LEASE", lease.to_owned()));
        self
    }

    fn with_timeout(self, timeout: &str) -> Self {
        self.world.edit("job.toml", "\"10m\"", &format!("\"{timeout}\""));
        self
    }

    /// Admits no more than so many pods.
    fn limit_pods(&self, pods: &str) {
        let (cluster, hard) = (Kubernetes::shared(), json!({ "pods": pods }));
        let quotas = format!("/api/v1/namespaces/{}/resourcequotas", self.namespace);
        cluster.request(
            "POST",
            &quotas,
            &json!({ "metadata": { "name": "few" }, "spec": { "hard": hard } }),
        );
        let status = json!({ "status": { "hard": hard, "used": { "pods": "0" } } });
        cluster.request("PATCH", &format!("{quotas}/few/status"), &status);
    }

    fn kubectl(&self, arguments: &str) -> String {
        Kubernetes::shared().kubectl(&self.namespace, &arguments.split(' ').collect::<Vec<_>>())
    }

    fn jobs(&self) -> Vec<Value> {
        let jobs = format!("/apis/batch/v1/namespaces/{}/jobs", self.namespace);
        Kubernetes::shared().request("GET", &jobs, &Value::Null)["items"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn manager(&self) -> Process {
        Process::of(&mut self.world.command(RUN))
    }

    /// Plays the node until that holds.
    #[track_caller]
    fn until(&mut self, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(90);
        while !holds(self) {
            assert!(
                Instant::now() < deadline,
                "it never came true: {}",
                self.kubectl("get jobs,pods")
            );
            self.kubelet.tick(&self.world);
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    fn finish(&mut self, mut process: Process) -> Ended {
        self.until(|_| process.ended().is_some());
        process.ended().unwrap()
    }

    #[track_caller]
    fn run(&mut self) -> Ended {
        self.finish(self.manager())
    }

    fn loaded(&self) -> usize {
        self.world.sql("SELECT count(*) FROM stock_history").parse().unwrap()
    }

    #[track_caller]
    fn assert_exact(&self) {
        let rows = |table| {
            self.world.sql(&format!("SELECT item, region, quantity FROM {table} ORDER BY 1"))
        };
        assert!(rows("stock_history") == rows("stock"), "{} rows", self.loaded());
        let last = &self.world.history()[0];
        assert_eq!(
            (&last["status"], &last["steps"][0]["written"]),
            (&json!("COMPLETED"), &json!(ITEMS))
        );
    }

    #[track_caller]
    fn assert_clean(&mut self) {
        assert_eq!(self.jobs(), [Value::Null; 0]);
        self.until(|site| site.kubelet.pods().is_empty());
    }
}
