use std::path::Path;
use std::process::Command;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{Result, Value};
use chunkwise_sql::Database;
use test_servers::{MariaDb, Postgres};

#[test]
fn no_url_shows_its_password() {
    for url in [
        "postgres://me:hunter2@127.0.0.1:1/db",
        "postgres://me:hun@hunter2@127.0.0.1:1/db",
        "postgres://me:a/hunter2@127.0.0.1:1/db",
        "postgres://me:a?hunter2@127.0.0.1:1/db",
        "postgres://me@127.0.0.1:1/db?password=hunter2",
        "postgres://me:hunter2@127.0.0.1:1/db?sslmode=perhaps",
        "postgres://me:hunter2@127.0.0.1:1/db?colour=red",
        "postgres://me:hunter2@127.0.0.1:port/db",
        "mysql://me:hunter2@127.0.0.1:1/db",
        "mariadb://me:hun@hunter2@127.0.0.1:1/db",
        "mysql://me:a/hunter2@127.0.0.1:1/db",
        "mysql://me@127.0.0.1:1/db?password=hunter2",
        "mysql://me:hunter2@127.0.0.1:1/db?ssl-mode=perhaps",
        "mysql://me:hunter2@127.0.0.1:1",
        "mysql://me:hunter2/db",
        "oracle://me:hunter2@127.0.0.1:1/db",
        "me:hunter2@127.0.0.1:1/db",
    ] {
        let parsed = Database::parse(url);
        let error = parsed.clone().and_then(|database| database.connect().map(drop)).unwrap_err();
        assert!(!format!("{parsed:?} {error:?}").contains("hunter2"), "{url}: {error:?}");
    }
}

/// Makes `NAME.crt` and `NAME.key`, signed by `ca` or else by themselves.
fn certify(folder: &Path, name: &str, ca: Option<&str>) {
    let mut openssl = Command::new("openssl");
    openssl
        .current_dir(folder)
        .args("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' '));
    openssl.args(format!("-subj /CN={name} -keyout {name}.key -out {name}.crt").split(' '));
    if let Some(ca) = ca {
        openssl.args(
            format!("-CA {ca}.crt -CAkey {ca}.key -addext subjectAltName=DNS:{name}").split(' '),
        );
        openssl.args(["-addext", "basicConstraints=CA:FALSE"]);
    }
    let output = openssl.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn tls_modes_passwords_and_client_certificates_work_as_in_libpq() {
    let folder = tempfile::tempdir().unwrap();
    for (name, ca) in
        [("ca", None), ("stranger", None), ("localhost", Some("ca")), ("carded", Some("ca"))]
    {
        certify(folder.path(), name, ca);
    }
    let server = Postgres::start();
    let admin = server.database();
    let encrypted = |user_and_host: &str, options: &str| -> Result<Value> {
        let url = format!("postgres://{user_and_host}:{}/postgres?{options}", server.port());
        let mut session = Database::parse(&url)?.relative_to(folder.path()).connect()?;
        Ok(session
            .query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", &[])?
            .remove(0)
            .remove(0))
    };
    assert_eq!(encrypted("postgres@127.0.0.1", ""), Ok(false.into()));
    assert!(encrypted("postgres@127.0.0.1", "sslmode=require").is_err());

    for (file, name) in
        [("localhost.crt", "server.crt"), ("localhost.key", "server.key"), ("ca.crt", "ca.crt")]
    {
        server.write(name, &std::fs::read_to_string(folder.path().join(file)).unwrap());
    }
    server.write("pg_hba.conf", "hostssl all carded all cert\nhost all me all scram-sha-256\n");
    for sql in [
        "CREATE ROLE carded LOGIN; CREATE ROLE me LOGIN PASSWORD 'p@ss/word'",
        "ALTER SYSTEM SET ssl = on",
        "ALTER SYSTEM SET ssl_ca_file = 'ca.crt'",
    ] {
        Postgres::psql(&admin, sql);
    }
    server.crash();
    server.resume();

    let (by_address, by_name) = ("me:p%40ss%2Fword@127.0.0.1", "me:p%40ss%2Fword@localhost");
    for (who, options, expected) in [
        (by_address, "sslmode=disable&application_name=test&connect_timeout=5", Some(false)),
        (by_address, "", Some(true)),
        (by_address, "sslmode=require&channel_binding=require", Some(true)),
        (by_address, "sslmode=verify-ca&sslrootcert=ca.crt", Some(true)),
        (by_address, "sslmode=verify-ca&sslrootcert=stranger.crt", None),
        (by_address, "sslmode=verify-full&sslrootcert=ca.crt", None),
        (by_name, "sslmode=verify-full&sslrootcert=ca.crt", Some(true)),
        (by_name, "sslmode=verify-full", None),
        ("me:wrong@127.0.0.1", "", None),
        ("carded@127.0.0.1", "sslcert=carded.crt&sslkey=carded.key", Some(true)),
        ("carded@127.0.0.1", "", None),
    ] {
        let outcome = encrypted(who, options);
        assert_eq!(outcome.clone().ok(), expected.map(Value::from), "{who} {options}: {outcome:?}");
    }
}

#[test]
fn tls_modes_passwords_and_client_certificates_work_on_mariadb() {
    let folder = tempfile::tempdir().unwrap();
    for (name, ca) in
        [("ca", None), ("stranger", None), ("localhost", Some("ca")), ("carded", Some("ca"))]
    {
        certify(folder.path(), name, ca);
    }
    let encrypted = |server: &MariaDb, user_and_host: &str, options: &str| -> Result<bool> {
        let url = format!("mysql://{user_and_host}:{}/information_schema?{options}", server.port());
        let mut session = Database::parse(&url)?.relative_to(folder.path()).connect()?;
        Ok(session.query("SHOW SESSION STATUS LIKE 'Ssl_cipher'", &[])?[0][1] != Value::from(""))
    };
    // MySQL makes itself a certificate.
    if !MariaDb::is_mysql() {
        let plain = MariaDb::start(&["--skip-ssl"]);
        assert_eq!(encrypted(&plain, "root@127.0.0.1", ""), Ok(false));
        assert!(encrypted(&plain, "root@127.0.0.1", "ssl-mode=required").is_err());
    }

    let files = [("cert", "localhost.crt"), ("key", "localhost.key"), ("ca", "ca.crt")];
    let options = files
        .map(|(option, name)| format!("--ssl-{option}={}", folder.path().join(name).display()));
    let server = MariaDb::start(&options.each_ref().map(String::as_str));
    MariaDb::sql(
        &server.database(),
        "CREATE USER me IDENTIFIED BY 'p@ss/word'; CREATE USER carded REQUIRE X509",
    );
    let (by_address, by_name) = ("me:p%40ss%2Fword@127.0.0.1", "me:p%40ss%2Fword@localhost");
    for (who, options, expected) in [
        (by_address, "ssl-mode=disabled&connect-timeout=30", Some(false)),
        (by_address, "", Some(true)),
        (by_address, "ssl-mode=REQUIRED", Some(true)),
        (by_address, "ssl-ca=ca.crt", None),
        (by_name, "ssl-ca=ca.crt", Some(true)),
        (by_name, "ssl-ca=stranger.crt", None),
        (by_name, "ssl-ca=missing.crt", None),
        (by_name, "ssl-mode=verify-identity", None),
        ("me:wrong@127.0.0.1", "", None),
        ("carded@127.0.0.1", "ssl-cert=carded.crt&ssl-key=carded.key", Some(true)),
        ("carded@127.0.0.1", "", None),
    ] {
        let outcome =
            encrypted(&server, who, options).map_err(|error| (error.class().to_owned(), error));
        let class = outcome.clone().map_err(|(class, _)| class);
        assert_eq!(class, expected.ok_or("config".to_owned()), "{who} {options}: {outcome:?}");
    }
}

#[test]
fn a_server_that_stays_silent_is_given_up() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://me@{}/db?connect-timeout=1", silent.local_addr().unwrap());
    let error = Database::parse(&url).unwrap().connect().map(drop).unwrap_err();
    assert_eq!(error.class(), chunkwise_core::class::CONNECTION, "{error}");
}
