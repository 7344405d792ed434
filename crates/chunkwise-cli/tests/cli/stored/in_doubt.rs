//! An XA branch that SQLite has decided, and that PostgreSQL still holds prepared.

use test_servers::Postgres;

use super::record::{dump, keep};
use super::{DUMPS, FIXTURES, folder, given, on_sqlite};
use crate::world::{KILLED, Kind, World};

const RUN: &str = "run branches.toml";
const NUMBERS: &str = "SELECT count(*), sum(n) FROM numbers";

/// The name of the bank's database is part of each branch's id.
fn shop_and_bank(fixture: &str) -> (World, World) {
    let (mut shop, mut bank) = (given(fixture, Kind::Sqlite), World::new(Kind::Postgres));
    bank.sql(&format!("CREATE DATABASE bank_{fixture}"));
    bank.url = format!("postgres://postgres@{}/bank_{fixture}", server());
    shop.env.push(("BANK_URL", bank.url.clone()));
    (shop, bank)
}

fn server() -> String {
    format!("127.0.0.1:{}", Postgres::shared().port())
}

pub fn record(fixture: &str) {
    let (shop, bank) = shop_and_bank(fixture);
    shop.run_to("decided:2", RUN).expect(KILLED);
    for name in DUMPS {
        shop.write(name, dump(&shop, Kind::Sqlite, name).replace(&server(), "{server}"));
    }
    shop.write("bank.sql", dump(&bank, Kind::Postgres, ""));
    // No dump has a prepared transaction, so it becomes one that leads to the same rows.
    let id = bank.sql("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()");
    bank.sql(&format!("COMMIT PREPARED '{id}'"));
    let after = dump(&bank, Kind::Postgres, "");
    let rows: String =
        after.split_inclusive('\n').filter(|line| line.starts_with("INSERT")).collect();
    let clear = "DELETE FROM numbers;\nDELETE FROM chunkwise_checkpoint;";
    shop.write("branch.sql", format!("BEGIN;\n{clear}\n{rows}PREPARE TRANSACTION '{id}';\n"));
    keep(fixture, &shop, &folder(fixture, "in-doubt"));
}

#[test]
fn a_decided_branch_is_committed() {
    for fixture in FIXTURES {
        let (shop, bank) = shop_and_bank(fixture);
        let stored = |name: &str| {
            let text = std::fs::read_to_string(folder(fixture, "in-doubt").join(name)).unwrap();
            super::placed(&shop, &text).replace("{server}", &server())
        };
        DUMPS.iter().for_each(|name| on_sqlite(&shop, &name.replace(".sql", ".db"), &stored(name)));
        bank.sql(&stored("bank.sql"));
        bank.sql(&stored("branch.sql"));
        assert_eq!([shop.sql(NUMBERS), bank.sql(NUMBERS)], ["10|55", "5|15"]);
        shop.run(RUN).expect(0);
        assert_eq!([shop.sql(NUMBERS), bank.sql(NUMBERS)], ["12|78", "12|78"]);
    }
}
