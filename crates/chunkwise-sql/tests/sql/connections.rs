use std::path::Path;
use std::process::Command;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{Result, Value};
use chunkwise_sql::Database;
use test_servers::Postgres;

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
