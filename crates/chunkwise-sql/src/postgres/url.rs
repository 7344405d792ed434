//! Connection URLs as libpq reads them. No message here quotes one, since it may hold a password.

use std::collections::BTreeMap;
use std::time::Duration;

use chunkwise_core::{Error, Result};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use super::Postgres;
use super::tls::Tls;

impl Postgres {
    /// Reads what follows `postgres:`.
    pub fn parse(rest: &str) -> Result<Self> {
        let rest =
            rest.strip_prefix("//").ok_or_else(|| malformed("it must begin with postgres://"))?;
        let (credentials, address) = match rest.rsplit_once('@') {
            Some((credentials, _)) if credentials.contains(['/', '?']) => {
                return Err(malformed(
                    "write `/`, `?` and `@` in a password or option as %2F, %3F and %40",
                ));
            }
            Some((credentials, address)) => (credentials.replace('@', "%40") + "@", address),
            None => (String::new(), rest),
        };
        let (address, query) = address.split_once('?').unwrap_or((address, ""));
        let mut tls = Tls::default();
        let mut others = Vec::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (key, value) =
                option.split_once('=').ok_or_else(|| malformed("an option lacks its `=`"))?;
            let value = percent_decode_str(value)
                .decode_utf8()
                .map_err(|_| malformed("it is not UTF-8"))?;
            if !tls.set(key, &value)? {
                others.push(option);
            }
        }
        let url = format!("postgres://{credentials}{address}?{}", others.join("&"));
        let mut config: Config = url.parse().map_err(|error: tokio_postgres::Error| {
            malformed(&error.into_source().map(|cause| cause.to_string()).unwrap_or_default())
        })?;
        config.ssl_mode(tls.mode());
        if !others.iter().any(|option| option.starts_with("keepalives_idle=")) {
            // The driver's two hours would leave a job waiting all night on a server that is gone.
            config.keepalives_idle(Duration::from_secs(30));
        }
        fill_defaults(&mut config);
        Ok(Self { name: name(&config), config, tls })
    }
}

fn fill_defaults(config: &mut Config) {
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        config.host("/var/run/postgresql");
    }
    if config.get_password().is_none()
        && let Ok(password) = std::env::var("PGPASSWORD")
    {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("chunkwise");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(Duration::from_secs(10));
    }
    if config.get_keepalives_interval().is_none() {
        config.keepalives_interval(Duration::from_secs(10));
    }
}

/// Two URLs with one name share a connection, so it has all that decides which tables they reach.
fn name(config: &Config) -> String {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name.clone(),
        Some(Host::Unix(folder)) => folder.display().to_string(),
        None => config.get_hostaddrs().iter().map(ToString::to_string).collect(),
    };
    let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
    let port = config.get_ports().first().unwrap_or(&5432);
    let address = config.get_hostaddrs().first().filter(|_| !config.get_hosts().is_empty());
    let mut further: Vec<_> = address.iter().map(|address| format!("hostaddr={address}")).collect();
    let settings = settings_that_find_tables(config.get_options().unwrap_or_default());
    further.extend(settings.iter().map(|(name, value)| format!("{name}={value}")));
    let (database, mark) =
        (config.get_dbname().unwrap_or_default(), if further.is_empty() { "" } else { "?" });
    format!("postgres://{user}{host}:{port}/{database}{mark}{}", further.join("&"))
}

/// Those of the server's command-line `options` that decide what a table's name means. Any other may be a secret.
fn settings_that_find_tables(options: &str) -> BTreeMap<String, String> {
    let (mut words, mut letters) = (vec![String::new()], options.chars());
    while let Some(letter) = letters.next() {
        match words.last_mut() {
            Some(word) if letter == '\\' => word.extend(letters.next()),
            Some(word) if !letter.is_ascii_whitespace() => word.push(letter),
            _ => words.push(String::new()),
        }
    }
    let setting = |word: &String| {
        let bare = word.strip_prefix("--").or(word.strip_prefix("-c")).unwrap_or(word);
        let (name, value) = bare.split_once('=')?;
        let name = name.to_ascii_lowercase().replace('-', "_");
        ["search_path", "role", "session_authorization"]
            .contains(&name.as_str())
            .then(|| (name, value.to_owned()))
    };
    words.iter().filter_map(setting).collect()
}

pub(super) fn malformed(why: &str) -> Error {
    Error::config(format!("the PostgreSQL URL is malformed: {why}"))
        .with_hint("write postgres://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE")
}
