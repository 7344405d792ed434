//! A PostgreSQL server in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::output;
use crate::port::Port;

/// Waits until its standard input closes, which also happens when its parent is killed.
const WATCHDOG: &str =
    r#"trap '' INT TERM; read -r _; "$0" -D "$1/data" -m immediate stop; rm -rf "$1""#;

/// A private server with default settings, except that it can prepare transactions. Its
/// superuser `postgres` needs no password.
pub struct Postgres {
    folder: PathBuf,
    port: Port,
    watchdog: Child,
}

impl Postgres {
    /// The folder of PostgreSQL's server programs, if they are installed.
    pub fn programs() -> Option<PathBuf> {
        let debian = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut folders =
            debian.map(|version| version.path().join("bin")).chain(std::env::split_paths(&path));
        folders.find(|folder| folder.join("initdb").is_file())
    }

    /// The server that all tests of this process share. Each takes a [`database`](Self::database).
    /// It neither vacuums nor syncs, which would take long for hundreds of those.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Postgres> = OnceLock::new();
        SHARED.get_or_init(|| {
            Self::start_with("autovacuum = off\nfsync = off\nfull_page_writes = off")
        })
    }

    /// Starts a server of its own, for a benchmark, or a test that stops or reconfigures it.
    pub fn start() -> Self {
        Self::start_with("")
    }

    fn start_with(more_settings: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("chunkwise-pg-").tempdir();
        let folder = folder.expect("a temporary folder").keep();
        give_to_server(&folder);
        let watchdog = as_server_user("sh")
            .args(["-c", WATCHDOG])
            .args([&program("pg_ctl"), &folder])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("a shell");
        let server = Self { folder, port: Port::reserve(), watchdog };
        let options =
            ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"];
        output(as_server_user(program("initdb")).arg("-D").arg(server.data()).args(options));
        let settings = "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\ntimezone = 'UTC'\nmax_prepared_transactions = 50";
        server.write(
            "postgresql.auto.conf",
            &format!("{settings}\n{more_settings}\nport = {}\n", server.port),
        );
        server.resume();
        server
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number
    }

    /// Creates an empty database, and returns its URL.
    pub fn database(&self) -> String {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", CREATED.fetch_add(1, Ordering::Relaxed));
        let server = format!("postgres://postgres@127.0.0.1:{}", self.port);
        Self::psql(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
        format!("{server}/{name}")
    }

    /// Runs `sql` through `psql`, and returns a line for each row, with `|` between its values.
    pub fn psql(url: &str, sql: &str) -> String {
        let options = ["-X", "-q", "-A", "-t", "-v", "ON_ERROR_STOP=1", "-c", sql, url];
        let mut psql = Command::new(program("psql"));
        output(psql.env("PGCLIENTENCODING", "UTF8").args(options)).trim_end_matches('\n').to_owned()
    }

    /// Writes a file into the data folder, such as `pg_hba.conf` or a key, for the server alone.
    pub fn write(&self, name: &str, content: &str) {
        use std::os::unix::fs::PermissionsExt;
        let path = self.data().join(name);
        std::fs::write(&path, content).expect("a writable data folder");
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).expect("our own file");
        give_to_server(&path);
    }

    /// Stops the server as a crash would. Its data stays.
    pub fn crash(&self) {
        output(self.pg_ctl().args(["-m", "immediate", "stop"]));
    }

    /// Starts the stopped server, and waits until it takes connections.
    pub fn resume(&self) {
        output(self.pg_ctl().arg("-l").arg(self.folder.join("log")).arg("start"));
    }

    fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    fn pg_ctl(&self) -> Command {
        let mut command = as_server_user(program("pg_ctl"));
        command.arg("-w").arg("-D").arg(self.data());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes the watchdog's standard input first.
        self.watchdog.wait().expect("the watchdog to end");
    }
}

fn program(name: &str) -> PathBuf {
    Postgres::programs().expect("PostgreSQL is missing: `cargo xtask test` installs it").join(name)
}

/// PostgreSQL refuses to run as root.
fn as_server_user(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(&program);
    if rustix::process::geteuid().is_root() {
        command = Command::new("setpriv");
        command.args(["--reuid=postgres", "--regid=postgres", "--init-groups"]).arg(program);
    }
    command.current_dir("/");
    command
}

fn give_to_server(path: &Path) {
    if rustix::process::geteuid().is_root() {
        output(Command::new("chown").arg("postgres:").arg(path));
    }
}
