//! The node that the test's cluster lacks. It runs the real binary as each pod's spec says.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use test_servers::Kubernetes;

use crate::world::{Ended, World};

/// A process that can be looked at while it runs, and is killed if its test ends first.
pub struct Process {
    child: Child,
    output: [NamedTempFile; 2],
}

impl Process {
    pub fn of(command: &mut Command) -> Self {
        let output = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [stdout, stderr] = output.each_ref().map(|file| File::create(file).unwrap());
        Self { child: command.stdout(stdout).stderr(stderr).spawn().unwrap(), output }
    }

    pub fn ended(&mut self) -> Option<Ended> {
        let status = self.child.try_wait().unwrap()?;
        let status = status.code().unwrap_or_else(|| -status.signal().unwrap());
        let stdout = std::fs::read_to_string(&self.output[0]).unwrap();
        Some(Ended { status, stdout, stderr: self.log() })
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.output[1]).unwrap()
    }

    pub fn is_paused(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        matches!(
            rustix::process::waitid(WaitId::Pid(Pid::from_child(&self.child)), options),
            Ok(Some(_))
        )
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.child.try_wait().unwrap().is_none() {
            rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}: {}", self.child.try_wait(), self.log());
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// What befalls a pod as it starts.
#[derive(Clone, Copy)]
pub enum Fate {
    Runs,
    KilledAt(&'static str),
    PausedAt(&'static str),
    /// Kubernetes may start a pod's program twice.
    StartedTwice,
    /// It is reported with this status, and nothing runs.
    Shows(&'static str),
}

pub struct Started {
    pub manifest: Value,
    /// The first is the one that is reported.
    pub processes: Vec<Process>,
    is_terminating: bool,
    has_ended: bool,
}

impl Started {
    pub fn job(&self) -> &str {
        self.manifest["metadata"]["ownerReferences"][0]["uid"].as_str().unwrap()
    }

    pub fn is_paused(&self) -> bool {
        self.processes.iter().any(Process::is_paused)
    }
}

pub struct Kubelet {
    /// The path of its namespace.
    root: String,
    /// What the Secret `chunkwise` holds.
    pub secret: BTreeMap<&'static str, String>,
    /// Those of the next pods. The others have the `usual` one.
    pub fates: VecDeque<Fate>,
    pub usual: Fate,
    /// In the order of their starts.
    pub started: Vec<Started>,
}

impl Kubelet {
    pub fn new(namespace: &str, world: &World) -> Self {
        Self {
            root: format!("/api/v1/namespaces/{namespace}"),
            secret: [("repository", world.url.clone()), ("shop", world.url.clone())].into(),
            fates: VecDeque::new(),
            usual: Fate::Runs,
            started: Vec::new(),
        }
    }

    pub fn pods(&self) -> Vec<Value> {
        let pods =
            Kubernetes::shared().request("GET", &format!("{}/pods", self.root), &Value::Null);
        pods["items"].as_array().unwrap().clone()
    }

    pub fn paused(&self) -> usize {
        self.started.iter().filter(|pod| pod.is_paused()).count()
    }

    pub fn resume_all(&mut self) {
        self.started
            .iter_mut()
            .flat_map(|pod| &mut pod.processes)
            .for_each(|one| one.signal(Signal::CONT));
    }

    /// Starts what is new, reports what has ended, and ends what is deleted.
    pub fn tick(&mut self, world: &World) {
        for pod in self.pods() {
            let path = format!("{}/pods/{}", self.root, pod["metadata"]["name"].as_str().unwrap());
            let is_deleted = !pod["metadata"]["deletionTimestamp"].is_null();
            let is_same =
                |known: &&mut Started| known.manifest["metadata"]["uid"] == pod["metadata"]["uid"];
            let Some(known) = self.started.iter_mut().find(is_same) else {
                if !is_deleted {
                    self.start(&path, pod, world);
                }
                continue;
            };
            if is_deleted && !std::mem::replace(&mut known.is_terminating, true) {
                known.processes.iter_mut().for_each(|process| process.signal(Signal::TERM));
            }
            if let Some(ended) = known.processes.first_mut().and_then(Process::ended)
                && !std::mem::replace(&mut known.has_ended, true)
            {
                report(&path, &end_of(&pod["spec"]["containers"][0], &ended));
            }
            if is_deleted && (known.has_ended || known.processes.is_empty()) {
                Kubernetes::shared().request(
                    "DELETE",
                    &format!("{path}?gracePeriodSeconds=0"),
                    &Value::Null,
                );
            }
        }
    }

    fn start(&mut self, path: &str, manifest: Value, world: &World) {
        // Only a pod that has a node outlasts its deletion, as one that is cut off does.
        let binding = json!({ "metadata": { "name": manifest["metadata"]["name"] }, "target": { "name": "node" } });
        if !Kubernetes::shared().attempt("POST", &format!("{path}/binding"), &binding) {
            return;
        }
        let (fate, mut command) =
            (self.fates.pop_front().unwrap_or(self.usual), self.command(&manifest, world));
        let processes = match fate {
            Fate::Runs => vec![Process::of(&mut command)],
            Fate::KilledAt(point) => vec![Process::of(command.env("CHUNKWISE_KILL_AT", point))],
            Fate::PausedAt(point) => vec![Process::of(command.env("CHUNKWISE_PAUSE_AT", point))],
            Fate::StartedTwice => vec![Process::of(&mut command), Process::of(&mut command)],
            Fate::Shows(_) => Vec::new(),
        };
        let status = if let Fate::Shows(status) = fate { status } else { RUNNING };
        report(path, &serde_json::from_str(status).unwrap());
        self.started.push(Started { manifest, processes, is_terminating: false, has_ended: false });
    }

    /// The image's entry point, in a folder that has its files.
    fn command(&self, pod: &Value, world: &World) -> Command {
        let container = &pod["spec"]["containers"][0];
        let variables = container["env"].as_array().unwrap().iter();
        let variables: Vec<_> =
            variables.map(|one| (one["name"].as_str().unwrap(), self.value(one, pod))).collect();
        let expand = |word: &Value| {
            let fill = |word: String, (name, value): &(_, String)| {
                word.replace(&format!("$({name})"), value)
            };
            variables.iter().fold(word.as_str().unwrap().to_owned(), fill)
        };
        let mut command = world.program(env!("CARGO_BIN_EXE_chunkwise"), []);
        command.env_remove("SHOP_URL").env_remove("CHUNKWISE_REPOSITORY");
        // The kubeconfig stands in for the account's mounted token. A worker gets one that is not there.
        if pod["spec"]["serviceAccountName"] != "chunkwise" {
            command.env("KUBECONFIG", world.path("no-credentials"));
        }
        command.args(container["args"].as_array().unwrap().iter().map(expand));
        command.envs(variables.iter().cloned());
        command
    }

    fn value(&self, variable: &Value, pod: &Value) -> String {
        let (secret, field) =
            (&variable["valueFrom"]["secretKeyRef"], &variable["valueFrom"]["fieldRef"]);
        if let Some(key) = secret["key"].as_str() {
            assert_eq!(secret["name"], "chunkwise");
            return self.secret[key].clone();
        }
        let value = field["fieldPath"].as_str().map_or(&variable["value"], |path| {
            let path = path.strip_prefix("metadata.").and_then(|path| path.strip_suffix("']"));
            let (map, key) = path.unwrap().split_once("['").unwrap();
            &pod["metadata"][map][key]
        });
        value.as_str().unwrap().to_owned()
    }
}

pub const RUNNING: &str = r#"{"phase": "Running"}"#;

fn report(path: &str, status: &Value) {
    Kubernetes::shared().request("PATCH", &format!("{path}/status"), &json!({ "status": status }));
}

fn end_of(container: &Value, ended: &Ended) -> Value {
    let code = if ended.status < 0 { 128 - ended.status } else { ended.status };
    let shows_log = code != 0 && container["terminationMessagePolicy"] == "FallbackToLogsOnError";
    let state = json!({ "terminated": { "exitCode": code, "message": shows_log.then_some(&ended.stderr) } });
    json!({
        "phase": if code == 0 { "Succeeded" } else { "Failed" },
        "containerStatuses": [{ "name": container["name"], "state": state }],
    })
}
