//! Several types of record in job files.

use std::io::Write;
use std::path::Path;

use crate::examples::through_kills;
use crate::world::{Kind, World};

/// A file of the public data, or else a notice that the test is skipped.
pub fn public(name: &str) -> Option<Vec<u8>> {
    let Some(data) = std::env::var_os("CHUNKWISE_PUBLIC_DATA") else {
        // Not `eprintln!`, which the test harness hides when a test passes.
        let notice = format!("skipped {name}: CHUNKWISE_PUBLIC_DATA is not set\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    };
    Some(std::fs::read(Path::new(&data).join(name)).unwrap())
}

/// A job that loads `in.txt` into the table `items`.
fn world(input: impl AsRef<[u8]>, step: &str, reader: &str) -> World {
    let world = World::new(Kind::Sqlite);
    world.write("in.txt", input);
    let job = format!(
        "name = 'load'\nconnections = {{ db = '${{env.SHOP_URL}}' }}\n[[step]]\nname = 'load'\ncommit-interval = 2\n{step}\n\
         writer = {{ type = 'table', connection = 'db', table = 'items', create = true }}\n\
         [step.reader]\npath = 'in.txt'\n{reader}"
    );
    world.write("job.toml", job);
    world
}

const TRADES: &str = "type = 'csv'
record = [
    { name = 'begin', prefix = 'BEGIN' },
    { name = 'info', role = 'part', match = { 1 = 'INFO' }, names = ['_', 'isin', 'customer'] },
    { name = 'amount', role = 'part', match = { 1 = 'AMNT' }, names = ['_', 'quantity', 'price'], types = { quantity = 'integer', price = 'decimal' } },
    { name = 'end', role = 'end', prefix = 'END' },
]";

const GROUPS: &str = "type = 'fixed-width'
record = [
    { name = 'begin', prefix = 'BEGIN' },
    { name = 'trades', role = 'part', occurs = 'at-least-once', set = { lines = 'count(*)', quantity = 'sum(quantity)', price = 'sum(price)' }, fields = [
        { name = 'isin', width = 12 }, { name = 'quantity', width = 3, type = 'integer' }, { name = 'price', width = 5, type = 'decimal' }, { name = 'customer', width = 9 }] },
    { name = 'end', role = 'end', prefix = 'END' },
]";

const MIXED: &str = "type = 'fixed-width'
type-column = 'kind'
record = [
    { name = 'customer', prefix = 'CUST', fields = [{ name = 'id', start = 5, width = 5 }, { name = 'name', width = 9 }, { name = 'credit', width = 8, type = 'integer' }] },
    { name = 'trade', prefix = 'TRAD', fields = [
        { name = 'isin', start = 5, width = 12 }, { name = 'quantity', width = 3, type = 'integer' }, { name = 'price', width = 6, type = 'decimal' }, { name = 'name', width = 9 }] },
]";

const ORDERS: &str = "type = 'csv'
delimiter = ';'
record = [
    { name = 'order', prefix = 'HEA', names = ['_', 'id', 'day'], types = { day = 'date' } },
    { name = 'person', role = 'part', occurs = 'optional', prefix = 'NCU', names = ['_', 'surname', '_', '_', '_', '_', '_'] },
    { name = 'firm', role = 'part', occurs = 'optional', prefix = 'BCU', names = ['_', 'firm', '_', '_'] },
    { name = 'other', role = 'ignored', prefix = ['BAD', 'SAD', 'BIN', 'SIN'] },
    { name = 'line', role = 'part', occurs = 'any', prefix = 'LIT', names = ['_', 'article', '_', '_', '_', '_', '_', 'units', 'price'], types = { units = 'integer', price = 'decimal' }, set = { units = 'sum(units)', price = 'sum(price)' } },
    { name = 'foot', role = 'end', prefix = 'FOT', names = ['_', 'lines', 'count', 'total'], types = { lines = 'integer', count = 'integer', total = 'decimal' }, totals = { lines = { records = 'line' }, count = 'sum(units)', total = 'sum(price)' } },
]";

#[test]
fn springs_sample_files_give_their_facts() {
    for (name, reader, query, facts) in [
        (
            "multiLine",
            TRADES,
            "count(*), sum(quantity), round(sum(price), 2) FROM items",
            "6|2531|394.33",
        ),
        (
            "multilineStep",
            GROUPS,
            "group_concat(lines), sum(quantity), round(sum(price), 2) FROM items",
            "2,3|2297|161.88",
        ),
        (
            "multiRecordType",
            MIXED,
            "kind, count(*), sum(credit), sum(quantity), round(sum(price), 2) FROM items GROUP BY 1",
            "customer|6|222000||\ntrade|6||2531|394.33",
        ),
        (
            "multilineOrderInput",
            ORDERS,
            "surname, json_array_length(line), units, price FROM items",
            "Smith|2|2|267.34\n|5|36|14043.74",
        ),
    ] {
        let Some(bytes) = public(&format!("spring-flatfiles/{name}.txt")) else { return };
        let world = world(bytes, "", reader);
        through_kills(&world, "run job.toml").expect(0);
        assert_eq!(world.sql(&format!("SELECT {query}")), facts);
    }
}

#[test]
fn a_masked_item_is_exported_mended_and_replayed() {
    let item = |number, quantity| {
        format!("BEGIN\nINFO,X{number},\"Jo\u{e3}o,\n{number}\"\nAMNT,{quantity},1.50\nEND\n")
    };
    let text = [item(1, "one"), item(2, "2"), item(3, "three")].concat();
    let latin: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let step = "mask = ['isin']\nskip = { limit = 9, include = ['data'] }";
    let world = world(latin, step, &format!("encoding = 'latin-1'\n{TRADES}"));
    world.run("run job.toml").expect(0);
    let reject = &world.run("rejects 1 --json").expect(0).json()[1];
    assert_eq!(
        (&reject["line"], &reject["raw"]),
        (&14.into(), &item(3, "three").trim().replace("X3", "***").into())
    );
    world.run("rejects 1 --export bad.txt").expect(0);
    world.run("replay 1 bad.txt").expect(1).says(&["still masked"]);
    for (old, new) in [("***", "X1"), ("***", "X3"), ("one", "1"), ("three", "3")] {
        world.edit("bad.txt", old, new);
    }
    through_kills(&world, "replay 1 bad.txt").expect(0);
    assert_eq!(
        world.sql("SELECT isin, customer, quantity FROM items ORDER BY 1"),
        "X1|João,\n1|1\nX2|João,\n2|2\nX3|João,\n3|3"
    );
}

#[test]
fn an_ebcdic_item_is_replayed_from_hex_with_its_header() {
    let reader = "type = 'fixed-width'\nencoding = 'cp037'\nrecord-length = 3\nrecord = [
        { name = 'head', role = 'header', prefix = 'H', fields = [{ name = 'branch', start = 2, width = 2 }], totals = { branch = { records = 'item', holds = 'declared::integer = counted' } } },
        { name = 'item', prefix = 'D', fields = [{ name = 'amount', start = 2, width = 2, usage = 'comp-3' }] }]";
    let world = world(
        b"\xC8\xF0\xF2\xC4\x02\x5C\xC4\x0A\x1C",
        "skip = { limit = 1, include = ['data'] }",
        reader,
    );
    world.run("run job.toml").expect(0);
    world.run("rejects 1 --export bad.txt").expect(0);
    assert_eq!(world.read("bad.txt"), "0: C8F0F2\n6: C40A1C\n");
    world.edit("bad.txt", "0A1C", "001D");
    world.run("replay 1 bad.txt").expect(0);
    assert_eq!(world.sql("SELECT branch, amount FROM items"), "02|25\n02|-1");
}

#[test]
fn wrong_declarations_are_found_before_a_run() {
    for (old, new, words) in [
        ("records = 'line'", "records = 'lines'", "there is no record `lines`"),
        ("{ lines = { records", "{ line = { records", "it has no field `line`"),
        ("count = 'sum(units)'", "count = 'sum(unit)'", "unit"),
        ("count = 'sum(units)'", "count = { rows = 'sum(price)', digits = 4 }", "`digits`"),
        ("'_', 'firm'", "'_', 'surname'", "is also one of `person`"),
        ("name = 'order',", "name = 'order', role = 'header',", "belongs to no item"),
        ("name = 'order',", "name = 'order', of = 'foot',", "cannot be of `foot`"),
        ("types = { day", "types = { date", "is not in `names`"),
        ("delimiter =", "names = ['a']\ndelimiter =", "`names`"),
    ] {
        let world = world("", "", ORDERS);
        world.edit("job.toml", old, new);
        world.run("check job.toml").expect(2).says(&["job.toml:", words]);
    }
}
