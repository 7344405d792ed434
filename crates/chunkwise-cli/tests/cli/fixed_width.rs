//! Fixed-width jobs under kills: the two examples, and the public files.

use std::path::{Path, PathBuf};

use crate::examples::{set_up, through_kills};
use crate::world::{KINDS, Kind, World};

const PAY: &str = "run job.toml created=2025-01-31T18:30:00";

fn public(name: &str) -> Option<PathBuf> {
    let data = std::env::var_os("CHUNKWISE_PUBLIC_DATA");
    if data.is_none() {
        eprintln!("skipped: CHUNKWISE_PUBLIC_DATA is not set");
    }
    Some(Path::new(&data?).join(name))
}

fn in_chunks(kind: Kind, example: &str, size: u32) -> World {
    let world = set_up(kind, example);
    world.edit("job.toml", "commit-interval = 1000", &format!("commit-interval = {size}"));
    world
}

#[test]
fn a_payout_file_and_its_marks_agree_whatever_kills_the_run() {
    let calm = set_up(Kind::Sqlite, "nacha-payout");
    calm.run(PAY).expect(0);
    let file = calm.read("payout-1.ach");
    let lines: Vec<_> = file.lines().collect();
    assert!(lines.iter().all(|line| line.len() == 94));
    assert_eq!(lines.iter().map(|line| &line[..1]).collect::<String>(), "15668568568999999999");
    assert_eq!(&lines[0][..40], "101 12345678012345678902501311830A094101");
    assert_eq!(
        lines[2],
        "622123456780100200300        00001850001              Joao Conceicao          0123456780000001"
    );
    assert_eq!([&lines[3][54..76], &lines[6][54..66]], ["Alexandra Featherstone", "Mary O'Neill"]);
    assert_eq!(lines[11].trim_end(), "9000003000002000000040222222220000000003990000000447315");
    for kind in KINDS {
        let world = in_chunks(kind, "nacha-payout", 1);
        through_kills(&world, PAY).expect(0);
        assert_eq!(world.read("payout-1.ach"), file);
        assert_eq!(
            world.sql(
                "SELECT id FROM payments WHERE status = 'sent' AND file_number = 1 ORDER BY 1"
            ),
            "1\n2\n3\n5"
        );

        world.sql("UPDATE payments SET routing = '123456780', amount = 100000000 WHERE id = 4");
        let next = "run job.toml created=2025-02-01T18:30:00";
        world.run(next).expect(1).says(&["field `amount` (bytes 30-39)", "does not fit"]);
        assert!(!world.path("payout-2.ach").exists());
        world.sql("UPDATE payments SET amount = 99 WHERE id = 4");
        through_kills(&world, next).expect(0);
        assert_eq!(
            (
                &world.read("payout-2.ach")[33..34],
                world.sql("SELECT id FROM payments WHERE file_number = 2")
            ),
            ("B", "4".into())
        );
    }
}

#[test]
fn the_control_records_of_a_public_nacha_file_are_reproduced() {
    let Some(path) = public("nacha/web-debit.ach") else { return };
    let (original, world) =
        (std::fs::read_to_string(path).unwrap(), in_chunks(Kind::Sqlite, "nacha-payout", 2));
    world.sql("DELETE FROM payments");
    let mut batch = "";
    for (id, line) in original.lines().enumerate() {
        batch = if line.starts_with('5') { line } else { batch };
        if line.starts_with('6') {
            let direction = if &line[1..3] == "22" { "credit" } else { "debit" };
            let effective = format!("20{}-{}-{}", &batch[69..71], &batch[71..73], &batch[73..75]);
            let texts = [
                &batch[40..50],
                &batch[4..20],
                direction,
                &batch[50..53],
                &effective,
                &line[3..12],
                &line[12..29],
            ];
            world.sql(&format!(
                "INSERT INTO payments VALUES ({id}, '{}', {} / 100.0, '{}', 'approved', NULL)",
                texts.join("', '"),
                &line[29..39],
                &line[54..76]
            ));
        }
    }
    through_kills(&world, &format!("{PAY} bank_routing=081000032")).expect(0);
    let controls = |file: &str| {
        file.lines()
            .filter(|line| line.starts_with(['8', '9']))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let written = controls(&world.read("payout-1.ach"));
    assert_eq!(written, controls(&original));
    assert_eq!(written[3].trim_end(), "9000003000002000000060050600106000000015000000000026820");
}

#[test]
fn an_extract_is_posted_once_and_its_rejects_are_mended_in_hex() {
    const BALANCES: &str = "SELECT balance_cents FROM accounts ORDER BY id";
    for kind in KINDS {
        let world = in_chunks(kind, "mainframe-daily", 1);
        through_kills(&world, "run job.toml").expect(8);
        assert_eq!(world.sql(BALANCES), "15147\n18799");
        assert_eq!(
            world.sql("SELECT merchant FROM transactions WHERE amount_cents = 4250"),
            "Café Meridian"
        );

        let id = &world.history()[0]["execution"];
        let rejects = world.run(&format!("rejects {id} --json")).expect(0).json();
        let [message, raw] = ["message", "raw"].map(|key| rejects[0][key].as_str().unwrap());
        assert!(
            message.starts_with("record at byte 1050: field `amount` (bytes 133-143)"),
            "{message}"
        );
        assert!(
            raw.starts_with("1050: F0F0") && !rejects.to_string().contains("40000000000000"),
            "{rejects}"
        );
        assert_eq!(
            (&rejects[0]["line"], &rejects[1]["class"]),
            (&4.into(), &"data.missing".into())
        );

        world.run(&format!("rejects {id} --export bad.hex")).expect(0);
        world.run(&format!("replay {id} bad.hex")).expect(1).says(&["still masked"]);
        world.edit("bad.hex", "F0E7F0", "F0F0F0");
        for card in ["F1F0", "F2F8"] {
            world.edit("bad.hex", &"*".repeat(32), &format!("F4{}{card}", "F0".repeat(13)));
        }
        through_kills(&world, &format!("replay {id} bad.hex")).expect(0);
        assert_eq!(world.sql(BALANCES), "15897\n21904");
    }
}

#[test]
fn the_public_card_transactions_are_posted_from_ebcdic_and_from_ascii() {
    let Some(folder) = public("ebcdic-carddemo") else { return };
    let twin = std::fs::read_to_string(folder.join("dailytran.txt")).unwrap();
    let cards: std::collections::BTreeSet<_> = twin.lines().map(|line| &line[262..278]).collect();
    let posted = [("AWS.M2.CARDDEMO.DALYTRAN.PS", "cp037"), ("dailytran.txt", "ascii")].map(|(name, encoding)| {
        let world = in_chunks(Kind::Sqlite, "mainframe-daily", 40);
        world.edit("job.toml", "cp037", encoding);
        world.write(name, std::fs::read(folder.join(name)).unwrap());
        world.sql("DELETE FROM accounts");
        let rows: Vec<_> = cards.iter().enumerate().map(|(id, card)| format!("({id}, '{card}', 0)")).collect();
        world.sql(&format!("INSERT INTO accounts VALUES {}", rows.join(", ")));
        through_kills(&world, &format!("run job.toml input={name}")).expect(0);
        assert_eq!(world.sql("SELECT count(*), sum(balance_cents) FROM accounts"), "50|10480154");
        assert_eq!(
            world.sql("SELECT kind, count(*), sum(amount_cents), sum(amount_cents < 0) FROM transactions GROUP BY 1"),
            "01|250|12920083|0\n03|50|-2439929|50"
        );
        assert_eq!(world.sql("SELECT amount_cents FROM transactions ORDER BY rowid LIMIT 2"), "50477\n-91900");
world.sql("SELECT * FROM transactions ORDER BY id")
    });
    assert_eq!(posted[0], posted[1]);
}

/// What a job with a reader of these `settings` makes of `input`, as CSV.
fn converted(input: &Path, settings: &str) -> Result<String, String> {
    let world = World::new(Kind::Sqlite);
    let reader =
        format!("[step.reader]\ntype = 'fixed-width'\npath = '{}'\n{settings}", input.display());
    world.write("job.toml", format!("name = 'convert'\n[[step]]\nname = 'copy'\nwriter = {{ type = 'csv', path = 'out.csv' }}\n{reader}"));
    let ended = world.run("run job.toml");
    if ended.status == 0 { Ok(world.read("out.csv")) } else { Err(ended.stderr) }
}

#[test]
fn public_files_give_their_facts() {
    let Some(data) = public("") else { return };
    let read = |name, settings: &str| converted(&data.join(name), settings);
    let types = "encoding = 'cp037'\nrecord-length = 60\nfields = [{ name = 'code', width = 2 }, { name = 'text', width = 50 }]";
    assert_eq!(
        read("ebcdic-carddemo/AWS.M2.CARDDEMO.TRANTYPE.PS", types).unwrap(),
        "code,text\n01,Purchase\n02,Payment\n03,Credit\n04,Authorization\n05,Refund\n06,Reversal\n07,Adjustment\n"
    );
    let credits = "fields = [{ name = 'name', start = 1, width = 9 }, { name = 'credit', start = 10, width = 2, type = 'integer' }]";
    let credits = read("spring-flatfiles/fixedLength.txt", credits).unwrap();
    let credits: Vec<u32> =
        credits.lines().skip(1).map(|line| line[10..].parse().unwrap()).collect();
    assert_eq!((credits.len(), credits.iter().sum()), (6, 210));

    let kinds =
        |length| format!("record-length = {length}\nfields = [{{ name = 'kind', width = 1 }}]\n");
    assert_eq!(
        read("nacha/ppd-debit-fixedLength.ach", &kinds(94)).unwrap(),
        "kind\n1\n5\n6\n8\n9\n"
    );
    assert_eq!(read("nacha/web-debit.ach", &kinds(94)).unwrap().lines().count(), 21);
    assert!(read("cnab240-bb/CNAB240.RET", &kinds(240)).unwrap_err().contains("pad-short-lines"));
    assert_eq!(
        read("cnab240-bb/CNAB240.RET", &(kinds(240) + "pad-short-lines = true"))
            .unwrap()
            .lines()
            .count(),
        75
    );
}

#[test]
fn a_check_finds_what_is_wrong_with_fields_and_controls() {
    let job = "name = 'copy'\n[[step]]\nname = 'copy'
        reader = { type = 'fixed-width', path = 'in.txt', fields = [{ name = 'n', start = 1, width = 2, type = 'integer' }] }
        [step.writer]\ntype = 'fixed-width'\npath = 'out.txt'\nfields = [{ name = 'n', start = 1, width = 3 }]\n";
    for (more, problem) in [
        (
            "file-header.fields = [{ width = 3, value = 'count(*)' }]",
            "only a trailer can have an aggregate",
        ),
        ("file-trailer.fields = [{ width = 3, name = 'n' }]", "`sum(n)`"),
        ("file-trailer.fields = [{ width = 3, text = 'LONG' }]", "does not fit"),
        ("group-trailer.fields = [{ width = 3, text = 'T' }]", "needs `group-by`"),
        ("record.fields = [{ width = 3, value = 'row_numbr' }]", "`row_number`"),
        (
            "record.fields = [{ width = 3, text = 'a' }, { start = 3, width = 1, text = 'b' }]",
            "overlap",
        ),
        (
            "record.fields = [{ width = 3, name = 'n', truncate = true }]",
            "only text can have `truncate`",
        ),
        ("record-length = 2", "ends behind the `record-length`"),
    ] {
        let world = World::new(Kind::Sqlite);
        world.write("job.toml", format!("{job}{more}"));
        world.run("check job.toml").expect(2).says(&[problem]);
    }
}

#[test]
fn a_skipped_row_is_in_no_total_of_either_format() {
    let world = World::new(Kind::Sqlite);
    world.write("in.csv", "Shop,Amount\na,1.50\nb,1000.00\na,2.25\nc,x\nc,3.00\n");
    world.write("job.toml", r#"name = "report"
parameters = { day = { type = "date" } }
[[step]]
name = "write"
commit-interval = 2
skip = { limit = 2, include = ["data"] }
totals = { all = "sum(amount)" }
reader = { type = "csv", path = "in.csv", types = { amount = "decimal" } }
[[step.writer]]
type = "csv"
path = "out.csv"
delimiter = ";"
decimal-mark = ","
byte-order-mark = true
group-by = "shop"
file-header.fields = [{ text = "H;1" }, { value = "params.day", format = "%d/%m/%Y" }]
group-trailer.fields = [{ text = "S" }, { name = "shop" }, { value = "sum(amount)" }]
file-trailer.fields = [{ text = "T" }, { value = "group_number" }, { value = "record_number" }, { value = "step.all" }]
[[step.writer]]
type = "fixed-width"
path = "out.txt"
split-rows = 2
fields = [{ name = "shop", start = 1, width = 1 }, { name = "amount", start = 2, width = 4, type = "decimal", scale = 2 }]
file-trailer.fields = [{ width = 1, value = "count(*)" }, { width = 4, value = "sum(amount)", scale = 2 }]"#);
    through_kills(&world, "run job.toml day=2025-01-31").expect(0);
    assert_eq!(
        world.read("out.csv"),
        "\u{feff}\"H;1\";31/01/2025\nshop;amount\na;1,50\na;2,25\nS;a;3,75\nc;3,00\nS;c;3,00\nT;2;7;6,75\n"
    );
    assert_eq!(
        [world.read("out-0001.txt"), world.read("out-0002.txt")],
        ["a0150\na0225\n20375\n", "c0300\n10300\n"]
    );
}

#[test]
fn a_reject_of_text_is_shown_and_replayed_in_its_encoding() {
    let world = World::new(Kind::Sqlite);
    world.write("in.dat", b"TITLE!Jo\xE3o1xAna 02");
    world.write("job.toml", "name = 'load'\n[[step]]\nname = 'load'\nskip = { limit = 1, include = ['data'] }
        writer = { type = 'csv', path = 'out.csv' }
        [step.reader]\ntype = 'fixed-width'\npath = 'in.dat'\nencoding = 'latin-1'\nframing = 'none'\nskip-lines = 1
        fields = [{ name = 'name', width = 4 }, { name = 'n', width = 2, type = 'integer' }]");
    world.run("run job.toml").expect(0);
    assert_eq!(world.run("rejects 1 --json").expect(0).json()[0]["raw"], "João1x");
    world.run("rejects 1 --export bad.dat").expect(0);
    assert_eq!(std::fs::read(world.path("bad.dat")).unwrap(), b"Jo\xE3o1x\n");
    world.write("bad.dat", b"Jo\xE3o01\r\n");
    world.run("replay 1 bad.dat").expect(0);
    assert_eq!(
        [world.read("out.csv"), world.read("out.replay-1.csv")],
        ["name,n\nAna,2\n", "name,n\nJoão,1\n"]
    );
}
