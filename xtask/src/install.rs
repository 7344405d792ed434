//! Installs the programs that the chores need, from Debian's packages and conda-forge.

use std::process::Command;

use anyhow::{Result, ensure};
use test_servers::{Kubernetes, MariaDb, Postgres, RabbitMq};

use crate::process::{self, succeeds};

pub fn postgres() -> Result<()> {
    if Postgres::programs().is_some() { Ok(()) } else { install("postgresql", "initdb") }
}

pub fn mariadb() -> Result<()> {
    if MariaDb::server_program().is_some() { Ok(()) } else { install("mariadb-server", "mariadbd") }
}

pub fn rabbitmq() -> Result<()> {
    if RabbitMq::server_program().is_some() {
        Ok(())
    } else {
        install("rabbitmq-server", "rabbitmq-server")
    }
}

pub fn sqlite() -> Result<()> {
    if succeeds("sqlite3", &["--version"]) { Ok(()) } else { install("sqlite3", "sqlite3") }
}

pub fn pip() -> Result<()> {
    if succeeds("python3", &["-m", "pip", "--version"]) {
        Ok(())
    } else {
        install("python3-pip", "pip")
    }
}

/// What building librdkafka takes.
pub fn c_toolchain() -> Result<()> {
    let needs: [(_, _, &[_]); 5] = [
        ("g++", "c++", &["--version"]),
        ("make", "make", &["--version"]),
        ("pkg-config", "pkg-config", &["--version"]),
        ("libssl-dev", "pkg-config", &["--exists", "openssl"]),
        ("zlib1g-dev", "pkg-config", &["--exists", "zlib"]),
    ];
    let mut missing = needs.into_iter().filter(|(_, program, asked)| !succeeds(program, asked));
    missing.try_for_each(|(package, program, _)| install(package, program))
}

pub fn java() -> Result<()> {
    if !succeeds("javac", &["-version"]) {
        install("default-jdk-headless", "javac")?;
    }
    if succeeds("mvn", &["--version"]) { Ok(()) } else { install("maven", "mvn") }
}

/// Debian has no API server. They go into a folder of the user's, so this needs no root.
pub fn kubernetes() -> Result<()> {
    if Kubernetes::is_installed() {
        return Ok(());
    }
    ensure!(
        succeeds("micromamba", &["--version"]),
        "micromamba is missing: install it, or put etcd, kube-apiserver, kube-controller-manager and kubectl on PATH"
    );
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
    let packages = ["etcd", "kubernetes-server=1.34", "kubernetes-client=1.34"];
    process::run(create.arg("--prefix").arg(Kubernetes::prefix()).args(packages))
}

fn install(package: &str, program: &str) -> Result<()> {
    ensure!(
        succeeds("apt-get", &["--version"]),
        "{package} is missing: install it with your package manager, and put `{program}` on PATH"
    );
    let root = process::output(Command::new("id").arg("-u"))? == "0";
    ensure!(
        root || succeeds("sudo", &["-n", "true"]),
        "{package} is missing: run `sudo apt-get install {package}`, and then this command again"
    );
    let apt_get = || {
        let mut command = Command::new(if root { "env" } else { "sudo" });
        command.args(if root { &[][..] } else { &["-n", "env"] });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
        command
    };
    eprintln!("installing {package}");
    process::run(apt_get().arg("update"))?;
    process::run(apt_get().args(["install", "-y", "--no-install-recommends", package]))
}
