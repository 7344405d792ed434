//! A MariaDB server in a temporary folder, or on demand a MySQL one.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::output;
use crate::port::Port;

/// Waits until its standard input closes, which also happens when its parent is killed.
const WATCHDOG: &str =
    r#"trap '' INT TERM; read -r _; [ -e "$0/pid" ] && kill -9 "$(cat "$0/pid")"; rm -rf "$0""#;

/// A private server with default settings, whose superuser `root` needs no password.
///
/// If `CHUNKWISE_MYSQL` names a folder that holds MySQL's `mysqld` and `mysql`, it is MySQL instead.
pub struct MariaDb {
    folder: PathBuf,
    port: Port,
    options: Vec<String>,
    server: Mutex<Option<Child>>,
    watchdog: Child,
}

impl MariaDb {
    /// Whether it is MySQL that the tests start.
    pub fn is_mysql() -> bool {
        std::env::var_os("CHUNKWISE_MYSQL").is_some()
    }

    /// The server's program, if it is installed.
    pub fn server_program() -> Option<PathBuf> {
        find(if Self::is_mysql() { "mysqld" } else { "mariadbd" })
    }

    /// The server that all tests of this process share. Each takes a [`database`](Self::database).
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<MariaDb> = OnceLock::new();
        SHARED.get_or_init(|| Self::start(&[]))
    }

    /// Starts a server of its own with these further options, for a test that stops or reconfigures it.
    pub fn start(options: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("chunkwise-my-").tempdir();
        let folder = folder.expect("a temporary folder").keep();
        let watchdog = Command::new("sh")
            .args(["-c", WATCHDOG])
            .arg(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("a shell");
        let server = Self {
            folder,
            port: Port::reserve(),
            options: options.iter().map(|option| (*option).to_owned()).collect(),
            server: Mutex::new(None),
            watchdog,
        };
        match Self::is_mysql() {
            true => output(server.on_data("mysqld").arg("--initialize-insecure")),
            false => output(
                server
                    .on_data("mariadb-install-db")
                    .args(["--auth-root-authentication-method=normal", "--skip-test-db"]),
            ),
        };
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
        Self::sql(&self.url("mysql"), &format!("CREATE DATABASE {name} CHARACTER SET utf8mb4"));
        self.url(&name)
    }

    /// The server's own client, as `root` in the database of a URL from [`database`](Self::database).
    /// It prints bare rows with tabs between their values.
    pub fn client(url: &str) -> Command {
        let address = url.rsplit_once(':').and_then(|(_, address)| address.split_once('/'));
        let (port, database) = address.expect("a URL with a port and a database");
        let mut client = Command::new(program(if Self::is_mysql() { "mysql" } else { "mariadb" }));
        client.args(["--no-defaults", "--batch", "--raw", "--skip-column-names", "--unbuffered"]);
        client.args(["--default-character-set=utf8mb4", "--local-infile", "-uroot", "-h127.0.0.1"]);
        client.args(["-P", port, "-D", database.split('?').next().unwrap_or_default()]);
        client
    }

    /// Runs `sql` through the client, and returns a line for each row, with `|` between its values.
    /// NULL is empty, as with `psql`.
    pub fn sql(url: &str, sql: &str) -> String {
        let printed = output(Self::client(url).args(["-e", sql]));
        let row = |line: &str| {
            line.split('\t')
                .map(|cell| if cell == "NULL" { "" } else { cell })
                .collect::<Vec<_>>()
                .join("|")
        };
        printed.lines().map(row).collect::<Vec<_>>().join("\n")
    }

    /// Stops the server as a crash would. Its data stays.
    pub fn crash(&self) {
        if let Some(mut server) = self.server.lock().expect("no panic in a start").take() {
            std::fs::remove_file(self.folder.join("pid")).expect("the server's pid file");
            server.kill().and_then(|()| server.wait()).expect("the server to end");
        }
    }

    /// Starts the stopped server, and waits until it takes connections.
    pub fn resume(&self) {
        let log = self.folder.join("log");
        let mut command = self.on_data(if Self::is_mysql() { "mysqld" } else { "mariadbd" });
        for (option, name) in [("socket", "socket"), ("pid-file", "own-pid"), ("log-error", "log")]
        {
            command.arg(format!("--{option}={}", self.folder.join(name).display()));
        }
        command.args([
            "--bind-address=127.0.0.1",
            &format!("--port={}", self.port),
            "--max-connections=500",
        ]);
        match Self::is_mysql() {
            true => command.args(["--mysqlx=OFF", "--local-infile", "--skip-log-bin"]),
            false => command.arg("--skip-name-resolve"),
        };
        command
            .args(&self.options)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut slot = self.server.lock().expect("no panic in a start");
        let server = slot.insert(command.spawn().expect("the server to start"));
        std::fs::write(self.folder.join("pid"), server.id().to_string())
            .expect("a writable folder");
        let deadline = Instant::now() + Duration::from_secs(120);
        let mut ask = Self::client(&self.url("mysql"));
        ask.args(["-e", "SELECT 1"]);
        while !ask.output().expect("the client to run").status.success() {
            let is_starting =
                server.try_wait().is_ok_and(|ended| ended.is_none()) && Instant::now() < deadline;
            assert!(
                is_starting,
                "{command:?}: {}",
                std::fs::read_to_string(&log).unwrap_or_default()
            );
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    fn url(&self, database: &str) -> String {
        format!("mysql://root@127.0.0.1:{}/{database}", self.port)
    }

    /// One of the server's programs, on its data folder.
    fn on_data(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command
            .arg("--no-defaults")
            .arg(format!("--datadir={}", self.folder.join("data").display()));
        // Servers that share a folder for temporary tables remove each other's as they start.
        command.arg(format!("--tmpdir={}", self.folder.display()));
        command.args(rustix::process::geteuid().is_root().then_some("--user=root"));
        command
    }
}

impl Drop for MariaDb {
    fn drop(&mut self) {
        if !self.server.is_poisoned() {
            self.crash();
        }
        // Waiting closes the watchdog's standard input first.
        self.watchdog.wait().expect("the watchdog to end");
    }
}

fn find(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("CHUNKWISE_MYSQL")
        .or_else(|| std::env::var_os("PATH"))
        .unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    folders.map(|folder| folder.join(name)).find(|program| program.is_file())
}

fn program(name: &str) -> PathBuf {
    find(name).unwrap_or_else(|| panic!("{name} is missing: `cargo xtask test` installs MariaDB"))
}
