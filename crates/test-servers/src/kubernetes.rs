//! A Kubernetes control plane in a temporary folder. It has no scheduler and no node.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

use crate::output;
use crate::port::Port;

/// Waits until its standard input closes, which also happens when its parent is killed.
const WATCHDOG: &str = r#"trap '' INT TERM; read -r _
for pid in "$0"/*.pid; do [ -e "$pid" ] && kill -9 "$(cat "$pid")"; done; sleep 0.2; rm -rf "$0""#;

const PROGRAMS: [&str; 4] = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"];

/// Whether the programs of [`Kubernetes`] are installed. If not, it prints that the calling test is skipped.
///
/// # Panics
/// Instead of skipping, if `CHUNKWISE_REQUIRE_KUBERNETES` is set.
pub fn has_kubernetes() -> bool {
    if Kubernetes::is_installed() {
        return true;
    }
    let why = "it needs Kubernetes' programs, which `cargo xtask kubernetes` installs";
    assert!(std::env::var_os("CHUNKWISE_REQUIRE_KUBERNETES").is_none(), "{why}");
    let notice = format!("skipped {}: {why}\n", std::thread::current().name().unwrap_or("a test"));
    // The test harness would hide what `eprintln!` prints.
    io::stderr().write_all(notice.as_bytes()).expect("a standard error");
    false
}

/// A private etcd, an API server that enforces RBAC, and the controllers that Jobs need.
pub struct Kubernetes {
    folder: PathBuf,
    /// The API server's, and two for etcd.
    ports: [Port; 3],
    /// The administrator's.
    token: String,
    /// The watchdog and the servers. They end with this process.
    processes: Vec<Child>,
}

impl Kubernetes {
    /// Where `cargo xtask kubernetes` installs the programs. They may be on `PATH` instead.
    pub fn prefix() -> PathBuf {
        let home = || std::env::home_dir().expect("a home folder").join(".cache");
        std::env::var_os("XDG_CACHE_HOME")
            .map_or_else(home, PathBuf::from)
            .join("chunkwise/kubernetes")
    }

    /// Whether all of its programs are there.
    pub fn is_installed() -> bool {
        PROGRAMS.into_iter().all(|name| find(name).is_some())
    }

    /// The one that all tests of this process share. Each takes a [`namespace`](Self::namespace).
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Kubernetes> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("chunkwise-kubernetes-").tempdir();
        let folder = folder.expect("a temporary folder").keep();
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", WATCHDOG]).arg(&folder).stdin(Stdio::piped());
        let watchdog = watchdog.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let ports = [(); 3].map(|()| Port::reserve());
        let [port, store, peer] = ports.each_ref().map(|port| port.number);
        let openssl = |arguments: &str| {
            output(Command::new("openssl").args(arguments.split(' ')).current_dir(&folder))
        };
        openssl("genrsa -out accounts.key 2048");
        let token = openssl("rand -hex 16").trim().to_owned();
        let mut cluster =
            Self { folder, ports, token, processes: vec![watchdog.expect("a shell")] };
        cluster.write("tokens.csv", &format!("{},admin,1,system:masters\n", cluster.token));
        cluster.write("kubeconfig", &cluster.administrator("default"));

        let [store, peer] = [store, peer].map(|port| format!("http://127.0.0.1:{port}"));
        cluster.spawn("etcd", &format!(
            "--data-dir=etcd --listen-client-urls={store} --advertise-client-urls={store} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        cluster.spawn("kube-apiserver", &format!(
            "--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} \
             --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC \
             --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
             --service-account-issuer=https://127.0.0.1:{port} --service-cluster-ip-range=10.0.0.0/24"
        ));
        cluster.await_path("/readyz", "kube-apiserver");
        cluster.spawn(
            "kube-controller-manager",
            "--kubeconfig=kubeconfig --controllers=job,garbagecollector,serviceaccount,ttl-after-finished \
             --leader-elect=false --secure-port=0",
        );
        cluster.await_path(
            "/api/v1/namespaces/default/serviceaccounts/default",
            "kube-controller-manager",
        );
        cluster
    }

    /// The API server's port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.ports[0].number
    }

    /// Creates a namespace that admits only the most restricted pods, and returns its name.
    pub fn namespace(&self) -> String {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test-{}", CREATED.fetch_add(1, Ordering::Relaxed));
        let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted" });
        self.request(
            "POST",
            "/api/v1/namespaces",
            &json!({ "metadata": { "name": name, "labels": labels } }),
        );
        self.await_path(
            &format!("/api/v1/namespaces/{name}/serviceaccounts/default"),
            "kube-controller-manager",
        );
        name
    }

    /// The text of a kubeconfig that reaches this server through `port` of 127.0.0.1.
    pub fn kubeconfig(&self, port: u16, token: &str, namespace: &str) -> String {
        let cluster = json!({ "server": format!("https://127.0.0.1:{port}"), "certificate-authority": self.certificates() });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test", "namespace": namespace } }],
            "current-context": "test",
        });
        config.to_string()
    }

    /// The text of the administrator's kubeconfig.
    pub fn administrator(&self, namespace: &str) -> String {
        self.kubeconfig(self.port(), &self.token, namespace)
    }

    /// What `kubectl` prints, as the administrator.
    pub fn kubectl(&self, namespace: &str, arguments: &[&str]) -> String {
        output(
            self.command("kubectl")
                .args(["--kubeconfig=kubeconfig", "--namespace", namespace])
                .args(arguments),
        )
    }

    /// The answer to a request of the administrator, which is null if the object is not there. A
    /// `PATCH` merges.
    pub fn request(&self, method: &str, path: &str, body: &Value) -> Value {
        match self.exchange(method, path, body).expect("the API server to answer") {
            (404, _) => Value::Null,
            (200..300, answer) => serde_json::from_str(&answer).expect("JSON"),
            (status, answer) => panic!("{method} {path}: {status} {answer}"),
        }
    }

    /// Whether such a request succeeds.
    pub fn attempt(&self, method: &str, path: &str, body: &Value) -> bool {
        matches!(self.exchange(method, path, body), Ok((200..300, _)))
    }

    /// It speaks HTTP/1.0, whose answers are not chunked, since a `kubectl` for each would be slow.
    fn exchange(&self, method: &str, path: &str, body: &Value) -> io::Result<(u16, String)> {
        let mut roots = RootCertStore::empty();
        let certificates = CertificateDer::pem_file_iter(self.certificates());
        roots.add_parsable_certificates(certificates.map_err(io::Error::other)?.flatten());
        #[expect(deprecated, reason = "the post-quantum provider is a far longer C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ClientConfig::builder_with_provider(provider);
        let config = config.with_safe_default_protocol_versions().map_err(io::Error::other)?;
        let config = config.with_root_certificates(roots).with_no_client_auth();
        let tls = ClientConnection::new(Arc::new(config), std::net::Ipv4Addr::LOCALHOST.into());
        let socket = TcpStream::connect(("127.0.0.1", self.port()))?;
        socket.set_nodelay(true)?;
        let mut stream = StreamOwned::new(tls.map_err(io::Error::other)?, socket);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let format = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let (token, length, mut answer) = (&self.token, body.len(), String::new());
        let head = format!(
            "Authorization: Bearer {token}\r\nContent-Type: application/{format}\r\nContent-Length: {length}"
        );
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes())?;
        stream.read_to_string(&mut answer)?;
        let status = answer.split(' ').nth(1).and_then(|status| status.parse().ok());
        let body = answer.split_once("\r\n\r\n").map(|(_, body)| body.to_owned());
        status.zip(body).ok_or_else(|| io::Error::other("this is no HTTP"))
    }

    fn await_path(&self, path: &str, program: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.attempt("GET", path, &Value::Null) {
            let log = || fs::read_to_string(self.folder.join(format!("{program}.log")));
            assert!(Instant::now() < deadline, "{program} does not start: {:?}", log());
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn certificates(&self) -> PathBuf {
        self.folder.join("certs/apiserver.crt")
    }

    /// Nothing in its environment or its home leads to another cluster.
    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(find(name).expect("`cargo xtask kubernetes` to have run"));
        command.env_clear().env("HOME", &self.folder).current_dir(&self.folder);
        command
    }

    fn spawn(&mut self, name: &str, arguments: &str) {
        let log = File::create(self.folder.join(format!("{name}.log"))).expect("a writable folder");
        let mut command = self.command(name);
        command.args(arguments.split(' ')).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        let server = command.spawn().expect("the program to start");
        self.write(&format!("{name}.pid"), &server.id().to_string());
        self.processes.push(server);
    }

    fn write(&self, name: &str, content: &str) {
        fs::write(self.folder.join(name), content).expect("a writable folder");
    }
}

fn find(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders =
        std::iter::once(Kubernetes::prefix().join("bin")).chain(std::env::split_paths(&path));
    folders.map(|folder| folder.join(name)).find(|program| Path::is_file(program))
}
