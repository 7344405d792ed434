//! The examples that read banks' files, under kills.

use std::path::Path;

use crate::examples::{context, set_up, through_kills};
use crate::records::public;
use crate::world::{KINDS, Kind, World};

fn nacha(kind: Kind) -> World {
    let (world, folder) = (
        World::new(kind),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/nacha-import"),
    );
    for name in ["job.toml", "payroll.ach"] {
        world.write(name, std::fs::read(folder.join(name)).unwrap());
    }
    world.edit("job.toml", "env.BANK_URL", "env.SHOP_URL");
    world.edit("job.toml", "name = \"load\"", "name = \"load\"\ncommit-interval = 2");
    world
}

fn sums(world: &World, file: &str) -> String {
    world.sql(&format!("SELECT direction, count(*), sum(amount_cents) FROM entries WHERE file_name = '{file}' GROUP BY 1 ORDER BY 1"))
}

const PAYROLL: &str = "credit|3|385325\ndebit|2|100500";

#[test]
fn nacha_entries_land_once_or_not_at_all() {
    for kind in KINDS {
        let world = nacha(kind);
        through_kills(&world, "run job.toml input=payroll.ach").expect(0);
        assert_eq!(sums(&world, "payroll.ach"), PAYROLL);
        assert_eq!(
            world.sql(
                "SELECT batch_number, receiver, return_reason FROM entries WHERE line_number = 10"
            ),
            "2|DOCK KIOSK|R01"
        );

        world.edit(
            "job.toml",
            "commit-interval",
            "skip = { limit = 99, include = ['data'] }\ncommit-interval",
        );
        world.write("short.ach", world.read("payroll.ach").replace("0000004500E", "0000004501E"));
        world.run("run job.toml input=short.ach").expect(1).says(&[
            "short.ach:12",
            "declares 100500",
            "100501",
        ]);
        assert_eq!(world.sql("SELECT count(*) FROM entries"), "5");
    }
}

#[test]
fn nacha_is_read_however_it_was_sent() {
    let world = nacha(Kind::Sqlite);
    let clean = world.read("payroll.ach");
    let filler = "9".repeat(94) + "\n";
    let empty = format!("{}\n9000000000001{:0<42}\n", &clean[..94], "");
    world.write("empty", empty);
    world.run("run job.toml input=empty").expect(0);
    assert_eq!(sums(&world, "empty"), "");
    for (name, text) in [
        ("crlf", clean.replace('\n', "\r\n") + "\r\n\x1a"),
        ("unbroken", clean.replace('\n', "")),
        (
            "bare",
            clean
                .replace(&filler, "")
                .lines()
                .map(|line| line.trim_end().to_owned() + "\n")
                .collect(),
        ),
    ] {
        world.write(name, text);
        world.run(&format!("run job.toml input={name}")).expect(0);
        assert_eq!(sums(&world, name), PAYROLL);
    }
    world.write("blocks", clean.replace("\n9000002000002", "\n9000002000003"));
    world
        .run("run job.toml input=blocks")
        .expect(1)
        .says(&["blocks:13", "`block_count` declares 3"]);
}

#[test]
fn nacha_advices_have_wider_amounts_and_totals() {
    let world = nacha(Kind::Sqlite);
    let clean = world.read("payroll.ach");
    let advice = |code: u8, cents: u64| format!("6{code}231380104{:15}{cents:012}", "744-5678");
    let totals = format!("{:010}{:020}{:020}", 46_276_020, 250_000, 10_000_050_000_u64);
    let records = [
        clean[..94].to_owned(),
        format!("{:50}{:37}0000001", "5280OPERATOR", "ADV"),
        advice(81, 10_000_050_000),
        advice(82, 250_000),
        format!("8280000002{totals}"),
        format!("900000100000100000002{totals}"),
    ];
    let text = records.join("\n");
    world.write("advices", &text);
    world.run("run job.toml input=advices").expect(0);
    assert_eq!(sums(&world, "advices"), "credit|1|10000050000\ndebit|1|250000");

    // The file's own sums are checked in both layouts.
    world.write("wide", format!("{}1", &text[..text.len() - 1]));
    world.run("run job.toml input=wide").expect(1).says(&["wide:6", "`advice_credit`"]);
    let at = clean.find("\n9000002").unwrap() + 43;
    world.write("narrow", format!("{}7{}", &clean[..at], &clean[at + 1..]));
    world.run("run job.toml input=narrow").expect(1).says(&["narrow:13", "`total_debit`"]);
}

#[test]
fn the_public_nacha_files_give_their_facts() {
    let world = nacha(Kind::Sqlite);
    for (name, facts) in [
        ("web-debit.ach", "3|6|50600106|15000|26820"),
        ("ppd-debit.ach", "1|1|23138010|100000000|0"),
        ("ppd-debit-fixedLength.ach", "1|1|5320001|10500|0"),
        ("20110805A.ach", "4|83|136685201|5101000|200"),
    ] {
        let Some(bytes) = public(&format!("nacha/{name}")) else { return };
        world.write(name, bytes);
        let (run, own) = (
            format!("run job.toml input={name}"),
            format!("FROM entries WHERE file_name = '{name}'"),
        );
        if name == "20110805A.ach" {
            world.run(&run).expect(1).says(&[
                "20110805A.ach:93",
                "`batch_count` declares 5",
                "is 4",
            ]);
            assert_eq!(sums(&world, name), "");
            world.edit(name, "\n9000005", "\n9000004");
        }
        through_kills(&world, &run).expect(0);
        let found = format!(
            "SELECT count(DISTINCT batch_number), sum(1 + json_array_length(addenda)), sum(CAST(substr(routing_number, 1, 8) AS INT)), \
             sum(amount_cents * (direction = 'debit')), sum(amount_cents * (direction = 'credit')) {own}"
        );
        assert_eq!(world.sql(&found), facts);
    }
    assert_eq!(
        world.sql(
            "SELECT account, receiver FROM entries WHERE entry_class = 'IAT' AND amount_cents = 18"
        ),
        "998412345|AIDAN BANKS"
    );
}

fn cnab(kind: Kind) -> World {
    let world = set_up(kind, "cnab240-return");
    world.edit("job.toml", "name = \"post\"", "name = \"post\"\ncommit-interval = 2");
    world
}

const PAID: &str = "SELECT count(*), round(100 * sum(paid)), round(100 * sum(fee)), round(100 * sum(net)) FROM payments";

#[test]
fn a_return_pays_each_invoice_once() {
    for kind in KINDS {
        let world = cnab(kind);
        std::fs::copy(world.path("sample.RET"), world.path("again.RET")).unwrap();
        through_kills(&world, "run job.toml input=sample.RET").expect(0);
        assert_eq!(world.sql(PAID), "2|138456|300|138156");
        assert_eq!(
            world.sql("SELECT our_number, outcome FROM notices ORDER BY 1"),
            "70000000002|refused\n70000000009|unknown"
        );
        assert!(world.path("archive/sample.RET").exists() && !world.path("sample.RET").exists());

        let id = world.history()[0]["execution"].clone();
        world.sql("UPDATE invoices SET status = 'open' WHERE id = 4");
        through_kills(&world, &format!("replay {id}")).expect(0);
        assert_eq!(
            world.sql("SELECT bank, file_number, lot FROM payments WHERE invoice = 4"),
            "999|42|2"
        );
        world.run("run job.toml input=again.RET").expect(1).says(&["already taken"]);
        world.run("run job.toml input=none.RET").expect(1).says(&["does not exist"]);
        assert_eq!(world.sql(PAID), "3|140456|450|140006");
    }
}

#[test]
fn the_public_return_gives_35_titles() {
    let Some(bytes) = public("cnab240-bb/CNAB240.RET") else { return };
    let world = cnab(Kind::Sqlite);
    world.write("bb.RET", bytes);
    for (id, title) in (10..).zip(world.read("bb.RET").lines().filter(|line| &line[13..14] == "T"))
    {
        world.sql(&format!(
            "INSERT INTO invoices VALUES ({id}, '{}', 'open')",
            title[37..57].trim()
        ));
    }
    world.edit("job.toml", "pad-short-lines = true", "pad-short-lines = false");
    world.run("run job.toml input=bb.RET").expect(1).says(&["bb.RET:1", "pad-short-lines"]);
    world.edit("job.toml", "pad-short-lines = false", "pad-short-lines = true");
    world.edit("job.toml", "titles = ", "face = \"sum(face_value)\", titles = ");
    through_kills(&world, "run job.toml input=bb.RET").expect(0);
    assert_eq!(world.sql(PAID), "35|2188094|3605|2184489");
    assert_eq!(context(&world, "post")["face"], "21880.94");
}

#[test]
fn a_settlement_is_matched_both_ways_and_corrected_on_request() {
    const CLASSES: &str = "SELECT approval, class, theirs, ours, fee FROM matches ORDER BY 1";
    for kind in KINDS {
        let world = set_up(kind, "card-reconciliation");
        world.edit("job.toml", "name = \"stage\"", "name = \"stage\"\ncommit-interval = 1");
        let sample = std::fs::read(world.path("sample.dat")).unwrap();
        world.write("sample.dat.done", "");
        world
            .run("run job.toml day=2025-02-03 input=sample.dat")
            .expect(1)
            .says(&["another business day", "2025-01-31"]);
        through_kills(&world, "run job.toml day=2025-01-31 input=sample.dat").expect(0);
        assert_eq!(
            world.sql(CLASSES),
            "A|equal|100|100|1\nB|amount differs|200|210|3\nC|only theirs|50||1\nD|only ours||70|"
        );
        let report = world.read("exceptions-2025-01-31-1.csv");
        assert!(
            report.starts_with('\u{feff}')
                && report.contains("C,only theirs,M200,똠양꿍식당,999900******0003,50,\r\n"),
            "{report}"
        );
        assert!(
            world
                .read("subtotals-2025-01-31-1.csv")
                .ends_with("M100,300,310,4\r\nM200,50,70,1\r\n")
        );

        let mut lines: Vec<_> = sample.chunks(80).map(<[u8]>::to_vec).collect();
        lines[2][69..72].copy_from_slice(b"210");
        lines[4][21..24].copy_from_slice(b"360");
        world.write("new.dat", lines.join(&b"\r\n"[..]));
        world.write("new.dat.done", "");
        let run = "run job.toml day=2025-01-31 input=new.dat";
        world.run(run).expect(4);
        world.run(&format!("{run} revision=2")).expect(2).says(&["asked_by"]);
        through_kills(&world, &format!("{run} revision=2 asked_by=Kim")).expect(0);
        assert_eq!(
            world.sql(CLASSES),
            "A|equal|100|100|1\nB|equal|210|210|3\nC|only theirs|50||1\nD|only ours||70|"
        );
        assert_eq!(
            world.sql("SELECT revision, asked_by, replaced_rows FROM loads ORDER BY 1"),
            "1||0\n2|Kim|4"
        );
    }
}
