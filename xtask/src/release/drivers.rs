//! A library user compiles only the drivers that their features name.

use crate::process;

const DRIVERS: &[&str] = &[
    "axum",
    "fe2o3-amqp",
    "kube",
    "lapin",
    "mysql",
    "quick-xml",
    "rdkafka",
    "rusqlite",
    "rustls",
    "tokio",
    "tokio-postgres",
];

/// Those of [`DRIVERS`] that `chunkwise` is built with, given these arguments.
fn drivers(arguments: &[&str]) -> Vec<&'static str> {
    let tree = ["tree", "--locked", "--package=chunkwise", "--edges=no-dev", "--prefix=none"];
    let tree = process::output(process::cargo().args(tree).args(arguments)).unwrap();
    let is_built = |name: &&str| tree.lines().any(|line| line.split(' ').next() == Some(name));
    DRIVERS.iter().copied().filter(is_built).collect()
}

#[test]
fn csv_and_sqlite_need_no_other_driver() {
    assert_eq!(drivers(&[]), ["rusqlite"]);
    assert_eq!(drivers(&["--no-default-features", "--features=files"]), [""; 0]);
    assert_eq!(drivers(&["--all-features"]), DRIVERS);
}
