//! Connection URLs. No message here quotes one, since it may hold a password.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chunkwise_core::{Error, Result};
use mysql::consts::CapabilityFlags;
use mysql::{ClientIdentity, OptsBuilder, SslOpts};
use percent_encoding::percent_decode_str;

#[derive(Clone, Default)]
pub(crate) struct Mysql {
    user: String,
    password: Option<String>,
    host: String,
    port: u16,
    database: String,
    socket: Option<PathBuf>,
    pub(super) connect_timeout: Duration,
    mode: SslMode,
    authorities: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum SslMode {
    Disabled,
    #[default]
    Preferred,
    Required,
    VerifyIdentity,
}

impl Mysql {
    /// Reads what follows `mysql:` or `mariadb:`.
    pub fn parse(rest: &str) -> Result<Self> {
        let rest =
            rest.strip_prefix("//").ok_or_else(|| malformed("it must begin with mysql://"))?;
        let (credentials, rest) =
            rest.rsplit_once('@').ok_or_else(|| malformed("it names no user"))?;
        if credentials.contains(['/', '?']) {
            return Err(malformed(
                "write `/`, `?` and `@` in a password or option as %2F, %3F and %40",
            ));
        }
        let (user, password) = match credentials.split_once(':') {
            Some((user, password)) => (user, Some(decoded(password)?)),
            None => (credentials, std::env::var("MYSQL_PWD").ok()),
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (address, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
            Some((host, port)) => {
                (host, port.parse().map_err(|_| malformed("its port is not a port number"))?)
            }
            None => (address, 3306),
        };
        if host.is_empty() || database.is_empty() {
            return Err(malformed("it must name a host and a database"));
        }
        let mut server = Self {
            user: decoded(user)?,
            password,
            host: host.to_owned(),
            port,
            database: decoded(database)?,
            connect_timeout: Duration::from_secs(10),
            ..Self::default()
        };
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (key, value) =
                option.split_once('=').ok_or_else(|| malformed("an option lacks its `=`"))?;
            server.set(key, decoded(value)?)?;
        }
        if server.certificate.is_some() != server.key.is_some() {
            return Err(malformed("ssl-cert and ssl-key need each other"));
        }
        if server.authorities.is_some() && server.mode != SslMode::Disabled {
            server.mode = SslMode::VerifyIdentity;
        }
        Ok(server)
    }

    fn set(&mut self, key: &str, value: String) -> Result<()> {
        match key {
            "ssl-mode" => self.mode = SslMode::parse(&value)?,
            "ssl-ca" => self.authorities = Some(value.into()),
            "ssl-cert" => self.certificate = Some(value.into()),
            "ssl-key" => self.key = Some(value.into()),
            "socket" => self.socket = Some(value.into()),
            "connect-timeout" => {
                let seconds = value.parse::<u16>().ok().filter(|seconds| *seconds > 0);
                let seconds =
                    seconds.ok_or_else(|| malformed("connect-timeout is a number of seconds"))?;
                self.connect_timeout = Duration::from_secs(seconds.into());
            }
            _ => {
                return Err(malformed(
                    "its options are ssl-mode, ssl-ca, ssl-cert, ssl-key, socket and connect-timeout",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn with_paths_from(&self, folder: &Path) -> Self {
        let mut server = self.clone();
        let paths =
            [&mut server.socket, &mut server.authorities, &mut server.certificate, &mut server.key];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
        server
    }

    /// The driver's options, less TLS.
    pub(super) fn options(&self) -> OptsBuilder {
        OptsBuilder::new()
            .user(Some(&self.user))
            .pass(self.password.as_ref())
            .ip_or_hostname(Some(&self.host))
            .tcp_port(self.port)
            .db_name(Some(&self.database))
            .socket(self.socket.as_ref().map(|path| path.to_string_lossy()))
            .prefer_socket(false)
            .tcp_connect_timeout(Some(self.connect_timeout))
            .tcp_keepalive_time_ms(Some(30_000))
            .tcp_keepalive_probe_interval_secs(Some(10))
            .stmt_cache_size(64)
            // Without it, an UPDATE that changes nothing seems to have found no row.
            .additional_capabilities(CapabilityFlags::CLIENT_FOUND_ROWS)
    }

    pub(super) fn tls(&self) -> Result<Option<SslOpts>> {
        if self.mode == SslMode::Disabled {
            return Ok(None);
        }
        // The driver would report a missing file as a lost connection.
        for path in [&self.authorities, &self.certificate, &self.key].into_iter().flatten() {
            std::fs::File::open(path).map_err(|why| {
                Error::config(format!("cannot use {} for TLS: {why}", path.display()))
            })?;
        }
        let identity = self.certificate.clone().zip(self.key.clone());
        Ok(Some(
            SslOpts::default()
                .with_danger_accept_invalid_certs(self.mode != SslMode::VerifyIdentity)
                .with_root_cert_path(self.authorities.clone())
                .with_client_identity(identity.map(|(chain, key)| ClientIdentity::new(chain, key))),
        ))
    }

    pub(super) fn may_go_unencrypted(&self) -> bool {
        self.mode == SslMode::Preferred
    }
}

impl SslMode {
    fn parse(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().replace('_', "-").as_str() {
            "disabled" => Ok(Self::Disabled),
            "preferred" => Ok(Self::Preferred),
            "required" => Ok(Self::Required),
            "verify-identity" => Ok(Self::VerifyIdentity),
            // The driver always trusts the public authorities too, so verify-ca would let anyone in.
            _ => Err(malformed("ssl-mode is disabled, preferred, required or verify-identity")),
        }
    }
}

/// The same for both schemes, since it tells a step's decider from another.
impl fmt::Display for Mysql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { user, host, port, database, .. } = self;
        write!(f, "mysql://{user}@{host}:{port}/{database}")?;
        self.socket.iter().try_for_each(|socket| write!(f, "?socket={}", socket.display()))
    }
}

fn decoded(text: &str) -> Result<String> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| malformed("it is not UTF-8"))?.into())
}

fn malformed(why: &str) -> Error {
    Error::config(format!("the MySQL URL is malformed: {why}"))
        .with_hint("write mysql://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE")
}
