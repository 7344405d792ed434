//! The pages that are mostly commands.

use std::process::Command;

use serde_json::Value;
use test_servers::{Postgres, RabbitMq};

use super::page::Page;
use crate::world::{Ended, Running, eventually};
use crate::xml_commands::{NOTE, beans, job};

const EXAMPLE: &[&str] = &["examples/orders/job.toml", "examples/orders/orders.csv"];

pub fn readme(page: &mut Page) {
    page.copy(EXAMPLE);
    page.enter("chunkwise run examples");
    page.save("import.toml", &page.take("import-orders"));
    let import = page.take("chunkwise run import.toml");
    Ended::of(&mut page.shell(&import)).expect(0);
    Ended::of(&mut page.shell(&import)).expect(4);
    assert_eq!(page.sql("SELECT count(*) FROM orders"), "10");

    page.world.url = "sqlite:".to_owned() + page.path("examples/orders/shop.db").to_str().unwrap();
    assert_eq!(
        page.sql("SELECT * FROM daily_sales ORDER BY day"),
        "2025-03-03|3|7870\n2025-03-04|3|12378\n2025-03-05|4|11085"
    );
}

fn briefly(page: &Page, words: &str) {
    let line = format!("{} --runs 2", page.take(words).trim_end());
    Ended::of(&mut page.shell(&line)).expect(0);
}

/// Saves a job that loads two rows into the table `orders`.
fn load_orders(page: &Page) {
    page.write("in.csv", "id\n1\n2\n");
    page.complete(
        "",
        "reader = { type = 'csv', path = 'in.csv' }
        writer = { type = 'table', connection = 'shop', table = 'orders' }",
    );
    page.sql("CREATE TABLE orders (id integer)");
}

pub fn reliability(page: &mut Page) {
    page.copy(EXAMPLE);
    briefly(page, "crash-test examples");

    let append = "tasklet = { type = 'command', argv = ['sh', '-c', 'echo paid >> ledger.txt'] }";
    page.complete("", append);
    let (shown, said) = (page.take("another outcome"), page.run("crash-test job.toml").expect(1));
    for (label, _) in shown.lines().skip(1).filter_map(|line| line.split_once(':')) {
        assert!(format!("{}{}", said.stdout, said.stderr).contains(label), "{label}: {said:?}");
    }

    page.world.url = Postgres::shared().database();
    load_orders(page);
    briefly(page, "--disposable");
}

pub fn installing(page: &mut Page) {
    for words in ["mkdir", "completions bash", "chunkwise man", "schema job"] {
        page.enter(words);
    }
    assert!(page.read(".local/share/bash-completion/completions/chunkwise").contains("--dry-run"));
    assert!(page.read(".local/share/man/man1/chunkwise.1").contains(".TH chunkwise 1"));
    assert!(page.read("job.schema.json").contains("commit-interval"));
}

/// Whether `real` has each key of `shown`, with a value of that kind.
fn is_like(shown: &Value, real: &Value) -> bool {
    match shown {
        Value::Object(keys) => keys.iter().all(|(key, shown)| is_like(shown, &real[key])),
        Value::Array(list) => list.iter().all(|shown| is_like(shown, &real[0])),
        _ => std::mem::discriminant(shown) == std::mem::discriminant(real),
    }
}

pub fn command_line(page: &mut Page) {
    load_orders(page);
    briefly(page, "--fault");

    let ended = page.run("run job.toml --next --json --log-format json").expect(0);
    for (words, real) in [("\"level\"", &ended.stderr), ("\"instance\"", &ended.stdout)] {
        let [shown, real] = [&page.take(words), real.lines().next().unwrap()]
            .map(|json| serde_json::from_str(json).unwrap());
        assert!(is_like(&shown, &real), "{real}");
    }

    page.sql("CREATE TABLE sent (id integer, number integer)");
    page.complete(
        "",
        "reader = { type = 'query', connection = 'shop', sql = 'SELECT id FROM orders', key = 'id', mark = {
            name = 'exported-orders', column = 'id' } }
        processor.sequence = { name = 'invoice', into = 'number' }
        writer = { type = 'table', connection = 'shop', table = 'sent' }",
    );
    page.run("run job.toml --next").expect(0);
    assert!(page.enter("lists them").stdout.contains("exported-orders"));
    page.enter("--set");
    page.enter("--clear");
    page.run("run job.toml --next").expect(0);
    assert_eq!(page.sql("SELECT * FROM sent"), "1|1\n2|2\n1|5001\n2|5002");
}

pub fn migrating(page: &mut Page) {
    let note = NOTE.replace("${word:ran}", "${db.host:nowhere}");
    page.write("conf/note.xml", beans(&note));
    let job = job("importOrders", r#"incrementer="counter""#, "note");
    page.write("jobs.xml", beans(&format!(r#"<import resource="classpath:note.xml"/>{job}"#)));
    page.enter("chunkwise check");
    page.enter("chunkwise run");
    page.enter("chunkwise spring");
    assert_eq!(page.read("runs"), "localhost\nlocalhost\n");
    page.enter("chunkwise convert");
    page.save("job.toml", &page.read("jobs/importOrders.toml"));
}

pub fn server(page: &mut Page) {
    page.job("settlement");
    page.programs(&["settle"]);
    page.run("run job.toml day=2025-01-31 branch=north").expect(0);
    assert_eq!(page.read("calls"), "settle 2025-01-31 north\n");

    let (serve, curl) = (page.take("chunkwise serve"), page.take("curl"));
    if Command::new("curl").arg("--version").output().is_err() {
        return eprintln!("skipped: curl is missing");
    }
    page.copy(EXAMPLE);
    page.write("url", "");
    // The page's port may be another program's.
    let serve = format!("exec {} --listen 127.0.0.1:0 > url", serve.trim_end());
    let _server = Running::of(&mut page.shell(&serve));
    eventually(|| page.read("url").ends_with('\n'));
    let (before, after) = curl.split_once("http://127.0.0.1:8080").unwrap();
    let curl = [before, page.read("url").trim_end(), after].concat();
    assert_eq!(Ended::of(&mut page.shell(&curl)).expect(0).json()["job"], "orders");
    eventually(|| page.history()[0]["status"] == "COMPLETED");
}

pub fn workers(page: &mut Page) {
    let node = RabbitMq::shared();
    page.world.url = Postgres::shared().database();
    page.world.repository = Some(page.url.clone());
    page.sql("CREATE TABLE regions (name text)");
    let insert = "tasklet = { type = 'sql', connection = 'shop', sql = 'INSERT INTO regions VALUES (:step.region)' }";
    let token = "parameters.token = { type = 'text', secret = true }";
    page.complete(token, &format!("{insert}\n{}", page.take("\"rabbitmq\"")));
    page.edit("job.toml", "broker = '${env.SHOP_URL}'", &format!("broker = '{}'", node.url()));
    let _worker = Running::of(&mut page.shell(&format!("exec {}", page.take("chunkwise worker"))));
    page.enter("chunkwise run");
    assert_eq!(page.sql("SELECT name FROM regions ORDER BY 1"), "north\nsouth");

    #[cfg(feature = "kubernetes")]
    if test_servers::has_kubernetes() {
        return crate::kubernetes::follow(page);
    }
    for skipped in ["\"kubernetes\"", "kubectl create", "kubectl apply"] {
        page.take(skipped);
    }
}
