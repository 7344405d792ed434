//! Data sources as the URLs of job files.

use crate::context::Bean;
use crate::stock::address::{Address, Setting, encoded};

/// The properties under which one data source holds another, or its settings.
const WRAPPED: &[&str] = &[
    "targetDataSource",
    "dataSource",
    "xaDataSource",
    "configuration",
    "poolProperties",
    "driver",
];
const PACKAGES: [&str; 9] = [
    "org.postgresql.",
    "com.mysql.",
    "org.mariadb.",
    "org.sqlite.",
    "com.zaxxer.hikari.",
    "org.apache.commons.dbcp",
    "org.apache.tomcat.",
    "com.mchange.",
    "com.atomikos.",
];
const KNOWN: &str = "the databases are PostgreSQL, MySQL, MariaDB and SQLite";

/// The URL of a data source, as a setting of a job file.
pub(crate) fn url(bean: &Bean<'_>) -> Option<String> {
    let mut address = Address::new(bean, "database");
    gather(&mut address, bean)?;
    let class = address
        .value(&["dataSourceClassName", "xaDataSourceClassName", "driverClassName", "driverClass"])
        .unwrap_or_default();
    let (scheme, server) = match address.take(&["url", "jdbcUrl"]) {
        Some(url) if address.is_variable(&url.value) => return address.unknown(&url),
        Some(url) => parse(&url, &mut address)?,
        None => by_parts(&class, &mut address)?,
    };
    let url = match scheme {
        "sqlite" => sqlite(&server, &mut address)?,
        "postgres" => format!(
            "postgres://{}{server}{}",
            address.credentials(),
            query(postgres(&mut address)?)
        ),
        _ => format!("mysql://{}{server}{}", address.credentials(), query(mysql(&mut address)?)),
    };
    address.finish(&url)
}

fn gather<'t>(address: &mut Address<'t>, bean: &Bean<'t>) -> Option<()> {
    let class = bean.class();
    let arguments: &[&str] = match bean.stock() {
        "DriverManagerDataSource" => &["url", "username", "password"],
        "SingleConnectionDataSource" if bean.argument(2).is_none() => &["url", "suppressClose"],
        "SingleConnectionDataSource" => &["url", "username", "password", "suppressClose"],
        "SimpleDriverDataSource" => &["driver", "url", "username", "password"],
        "DelegatingDataSource"
        | "LazyConnectionDataSourceProxy"
        | "TransactionAwareDataSourceProxy"
        | "UserCredentialsDataSourceAdapter"
        | "ExtendedConnectionDataSourceProxy" => &["targetDataSource"],
        "<jee:jndi-lookup>" | "JndiObjectFactoryBean" => {
            return bean.refuse(format!(
                "{} is looked up in JNDI, which is not there outside \
                 Java; define a data source with a URL",
                bean.subject()
            ));
        }
        name if name == "<jdbc:embedded-database>" || name.starts_with("EmbeddedDatabase") => {
            return bean.refuse(format!("{} lives inside Java; {KNOWN}", bean.subject()));
        }
        _ if PACKAGES.iter().any(|package| class.starts_with(package)) => &["configuration"],
        _ => {
            return bean.refuse(format!(
                "{} is no data source that has a counterpart; {KNOWN}",
                bean.subject()
            ));
        }
    };
    if scheme_in(class).is_some() {
        address.set("dataSourceClassName", class.to_owned(), bean.spot());
    }
    address.gather(bean, arguments, WRAPPED, gather)
}

/// Ours for the database that a class or a JDBC URL names.
fn scheme_in(name: &str) -> Option<&'static str> {
    let schemes = [
        ("postgresql", "postgres"),
        ("mysql", "mysql"),
        ("mariadb", "mysql"),
        ("sqlite", "sqlite"),
    ];
    schemes
        .into_iter()
        .find(|(word, _)| name.split('.').any(|part| part == *word))
        .map(|(_, scheme)| scheme)
}

/// The scheme, and `HOST:PORT/NAME` or a path.
fn parse(
    Setting { value, spot, .. }: &Setting,
    address: &mut Address<'_>,
) -> Option<(&'static str, String)> {
    let Some((name, rest)) = value.trim().strip_prefix("jdbc:").and_then(|url| url.split_once(':'))
    else {
        return address.refuse(
            spot,
            "this is no JDBC URL, which begins with `jdbc:` and the database's name",
        );
    };
    let server = match (scheme_in(name), rest.strip_prefix("//")) {
        (None, _) => {
            let name =
                name.chars().take_while(char::is_ascii_alphanumeric).take(20).collect::<String>();
            return address.refuse(spot, format!("`jdbc:{name}` has no counterpart; {KNOWN}"));
        }
        (Some("sqlite"), _) => {
            let (path, options) = rest.split_once('?').unwrap_or((rest, ""));
            address.add_options(options, &['&'], spot);
            path.to_owned()
        }
        (Some("postgres"), None) => {
            format!("localhost/{}", address.split(rest, spot).trim_start_matches('/'))
        }
        (Some(_), Some(rest)) => address.split(rest, spot),
        (Some(_), None) => {
            return address.refuse(
                spot,
                "a JDBC URL for several servers has no counterpart; name the one that is written",
            );
        }
    };
    let scheme = scheme_in(name)?;
    // These would be a sign of a password that was not encoded, or of MySQL's other notations.
    if scheme != "sqlite" && server.contains(['=', ';', '(', '&'])
        || scheme == "mysql" && server.contains(',')
    {
        return address.refuse(spot, "this JDBC URL is not of the form `//HOST:PORT/NAME?OPTIONS`");
    }
    Some((
        scheme,
        if server.starts_with('/') && scheme != "sqlite" {
            format!("localhost{server}")
        } else {
            server
        },
    ))
}

fn by_parts(class: &str, address: &mut Address<'_>) -> Option<(&'static str, String)> {
    let (Some(scheme), Some(name)) = (scheme_in(class), address.value(&["databaseName"])) else {
        return address.refuse(&address.spot, format!("this data source needs a `url`; {KNOWN}"));
    };
    let host = address.value(&["serverName", "serverNames"]).unwrap_or("localhost".to_owned());
    let port = address.value(&["port", "portNumber", "portNumbers"]).map(|port| format!(":{port}"));
    if host.contains(',') || scheme == "sqlite" {
        return address.refuse(&address.spot, "give this data source a `url`");
    }
    Some((scheme, format!("{host}{}/{}", port.unwrap_or_default(), encoded(&name))))
}

type Options = Vec<(&'static str, Option<String>)>;

fn query(options: Options) -> String {
    let options: Vec<_> = options
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}={}", encoded(&value?))))
        .collect();
    if options.is_empty() { String::new() } else { format!("?{}", options.join("&")) }
}

fn postgres(address: &mut Address<'_>) -> Option<Options> {
    // Text always takes the type of its place, and the server's encoding is converted.
    address.take(&[
        "stringtype",
        "characterEncoding",
        "useUnicode",
        "charSet",
        "binaryTransfer",
        "assumeMinServerVersion",
    ]);
    let implied = match (address.flag("ssl"), address.take(&["sslfactory"])) {
        (_, Some(factory)) if !factory.value.contains("NonValidating") => {
            return address.refuse(
                &factory.spot,
                "`sslfactory` has no counterpart; set `sslmode` and `sslrootcert`",
            );
        }
        (Some(true), factory) => {
            Some(if factory.is_some() { "require" } else { "verify-full" }.to_owned())
        }
        _ => None,
    };
    let schema = address.value(&["currentSchema", "schema", "defaultSchema"]);
    let path = schema.map(|schema| {
        format!("-c search_path={}", schema.replace('\\', "\\\\").replace(' ', "\\ "))
    });
    let options: Vec<_> = address.value(&["options"]).into_iter().chain(path).collect();
    let is_primary = address
        .value(&["targetServerType"])
        .is_some_and(|it| ["primary", "master"].contains(&it.as_str()));
    address.take(&["loadBalanceHosts"]);
    Some(vec![
        ("sslmode", address.value(&["sslmode"]).or(implied)),
        ("sslrootcert", address.value(&["sslrootcert"])),
        ("sslcert", address.value(&["sslcert"])),
        ("sslkey", address.value(&["sslkey"])),
        ("application_name", address.value(&["applicationName"])),
        ("target_session_attrs", is_primary.then(|| "read-write".to_owned())),
        ("options", (!options.is_empty()).then(|| options.join(" "))),
    ])
}

fn mysql(address: &mut Address<'_>) -> Option<Options> {
    address.take(&[
        "allowPublicKeyRetrieval",
        "characterEncoding",
        "useUnicode",
        "allowMultiQueries",
        "useLegacyDatetimeCode",
        "nullCatalogMeansCurrent",
        "pinGlobalTxToPhysicalConnection",
        "useLocalSessionState",
        "useBulkStmts",
    ]);
    if let Some(zone) = address
        .take(&["serverTimezone", "connectionTimeZone"])
        .filter(|zone| !["UTC", "GMT"].contains(&zone.value.as_str()))
    {
        address.note(
            &zone.spot,
            "the session's time zone is UTC, so a TIMESTAMP column takes and gives times in UTC",
        );
    }
    let [uses, requires, verifies] =
        ["useSSL", "requireSSL", "verifyServerCertificate"].map(|name| address.flag(name));
    let mode = match (address.take(&["sslMode"]), uses) {
        (Some(mode), _) => match mode.value.to_ascii_lowercase().replace('_', "-").as_str() {
            "disable" | "disabled" => Some("disabled"),
            "preferred" => None,
            "required" | "trust" => Some("required"),
            "verify-ca" | "verify-identity" | "verify-full" => Some("verify-identity"),
            _ => return address.refuse(&mode.spot, "this `sslMode` is not known"),
        },
        (None, Some(false)) => Some("disabled"),
        _ if verifies == Some(true) => Some("verify-identity"),
        _ => (requires.or(uses) == Some(true)).then_some("required"),
    };
    Some(vec![("ssl-mode", mode.map(str::to_owned)), ("ssl-ca", address.value(&["serverSslCert"]))])
}

fn sqlite(path: &str, address: &mut Address<'_>) -> Option<String> {
    // Foreign keys are always enforced, and a commit is always synced.
    address.take(&[
        "user",
        "username",
        "password",
        "journal_mode",
        "synchronous",
        "transaction_mode",
        "foreign_keys",
    ]);
    let path = path.strip_prefix("file:").unwrap_or(path);
    if path.is_empty() || path.starts_with(':') {
        return address.refuse(
            &address.spot,
            "a SQLite database in memory or in a jar has no counterpart; name a file",
        );
    }
    Some(format!("sqlite:{path}"))
}
