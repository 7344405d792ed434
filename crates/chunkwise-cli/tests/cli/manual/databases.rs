//! The pages about databases and queues.

use test_servers::{Artemis, JmsMessage, MariaDb, Postgres, RabbitMq, has_java};

use super::page::{OUTPUT, Page};
use crate::world::on_server;

/// The start of a step that reads these rows.
fn reading(page: &Page, csv: &str, types: &str) -> String {
    page.write("in.csv", csv);
    format!("reader = {{ type = 'csv', path = 'in.csv', types = {{ {types} }} }}\n")
}

#[track_caller]
fn run(page: &Page, step: &str) {
    page.complete("", step);
    page.run("run job.toml").expect(0);
}

/// Takes one order from a table queue that has it twice.
fn deduplicates(page: &Page, reader: &str) {
    let orders = reading(page, "order_id,product\n7,Mug\n7,Mug\n", "order_id = 'integer'");
    run(
        page,
        &(orders
            + "writer = { type = 'queue', connection = 'shop', queue = 'orders', create = true }"),
    );
    let writer = "writer = { type = 'table', connection = 'shop', table = 'taken', create = true }";
    run(page, &format!("{writer}\n{reader}idle-timeout = '1ms'"));
    assert_eq!(page.sql("SELECT order_id, product FROM taken"), "7|Mug");
}

pub fn queries(page: &mut Page) {
    page.sql("CREATE TABLE orders (id INTEGER, ordered_on DATE)");
    page.sql("INSERT INTO orders VALUES (1, '2025-01-30'), (2, '2025-01-31')");
    page.complete("parameters.day.type = 'date'", &format!("{OUTPUT}\n{}", page.take("query")));
    page.run("run job.toml day=2025-01-31").expect(0);
    assert_eq!(page.read("out.csv"), "id,ordered_on\n2,2025-01-31\n");

    page.world.repository = Some(page.url.clone());
    page.sql("DROP TABLE orders");
    page.sql("CREATE TABLE orders (id INTEGER, total INTEGER, changed_at TIMESTAMP)");
    page.sql(
        "INSERT INTO orders VALUES (1, 5, '2025-01-30 10:00:00'), (2, 6, '2025-01-31 10:00:00')",
    );
    assert_eq!(page.rows(&page.take("mark =")).lines().count(), 3);
    page.run("run job.toml --next").expect(0);
    assert_eq!(page.read("out.csv"), "id,total,changed_at\n2,6,2025-01-31 10:00:00\n");
}

pub fn writing(page: &mut Page) {
    page.sql("CREATE TABLE prices (supplier, sku, price, PRIMARY KEY (supplier, sku))");
    run(page, &(reading(page, "supplier,sku,price\nA,1,5\nA,1,6\n", "") + &page.take("upsert")));
    assert_eq!(page.sql("SELECT * FROM prices"), "A|1|6");

    page.sql("CREATE TABLE payment (id INTEGER PRIMARY KEY, account, amount, day)");
    page.sql("CREATE TABLE account AS SELECT 'A' AS id, 10 AS balance, NULL AS last_payment");
    page.sql("CREATE TABLE reminder (account)");
    let payments = reading(page, "account,amount\nA,5\n", "amount = 'integer'");
    page.complete("parameters.day.type = 'date'", &(payments + &page.take("INTO payment")));
    page.run("run job.toml day=2025-01-31").expect(0);
    assert_eq!(page.sql("SELECT * FROM account"), "A|15|1");

    page.sql("CREATE TABLE invoice (id INTEGER PRIMARY KEY, customer, total)");
    page.sql("CREATE TABLE invoice_line (invoice, amount)");
    let lines = reading(page, "customer,amount\nA,5\nA,6\n", "amount = 'integer'");
    let writer = "processor.group = { by = 'customer', set.total = 'sum(amount)' }
        [step.writer]\ntype = 'sql'\nconnection = 'shop'\n";
    run(page, &(lines + writer + &page.take("invoice_line")));
    assert_eq!(
        page.sql("SELECT total, amount FROM invoice JOIN invoice_line ON invoice = id"),
        "11|5\n11|6"
    );
}

pub fn processors(page: &mut Page) {
    page.world.repository = Some(page.url.clone());
    page.sql("CREATE TABLE customers (id TEXT, name TEXT, branch TEXT)");
    page.sql("INSERT INTO customers VALUES ('A', 'Bakery', 'north')");
    let reader = reading(page, "customer,amount\nA,5\nA,6\n", "amount = 'integer'");
    let blocks = ["totals", "group", "lookup", "sequence"].map(|words| page.take(words));
    assert_eq!(
        page.rows(&(reader + &blocks.concat())),
        "customer,lines,net,name,branch,number\nA,2,11,Bakery,north,1001\n"
    );
    assert_eq!(page.history()[0]["context"]["invoices"], 1);
}

pub fn queues(page: &mut Page) {
    deduplicates(page, &page.take("dedup"));
    let reader = reading(page, "number\n1001\n", "");
    run(page, &(reader.clone() + &page.take("invoices") + "create = true"));
    assert_eq!(page.sql("SELECT message_id FROM invoices"), "1001");
    run(page, &(reader.clone() + &page.take("SCHEMA.TABLE")));
    assert_eq!(page.sql("SELECT body FROM orders"), r#"{"number":"1001"}"#);

    // A table queue cannot have a point in its name, since that would set a schema apart.
    let outbox = page.take("relay").replace("orders.placed", "orders");
    run(page, &(reader.clone() + &outbox));
    assert_eq!(page.sql("SELECT count(*) FROM orders"), "2");
    page.sql(&page.take("INSERT INTO chunkwise_outbox").replace("orders.placed", "orders"));
    page.run("run job.toml --next").expect(0);
    assert_eq!(page.sql("SELECT count(*) FROM orders WHERE body LIKE '%order_id%'"), "1");

    // `check` parses a URL, and connects to nothing.
    let urls = ["amqp://", "amqp10://", "kafka://"].map(|scheme| page.take(scheme)).concat();
    for url in urls.lines().filter(|url| cfg!(feature = "kafka") || !url.starts_with("kafka")) {
        let writer = "writer = { type = 'queue', connection = 'remote', queue = 'a' }";
        page.complete(&format!("connections.remote = '{url}'"), &(reader.clone() + writer));
        page.run("check job.toml").expect(0);
    }
}

pub fn transactions(page: &mut Page) {
    deduplicates(page, &page.take("dedup = {"));

    page.world.url = Postgres::shared().database();
    let bank = MariaDb::shared().database();
    for url in [&page.url, &bank] {
        on_server(url, "CREATE TABLE prices (id integer PRIMARY KEY)");
    }
    let table = |name| {
        format!("[[step.writer]]\ntype = 'table'\nconnection = '{name}'\ntable = 'prices'\n")
    };
    let apply = |other: &str, step: &[&str]| {
        let name = format!("name = 'job-{}'", fastrand::u64(..));
        let connections = format!("connections = {{ shop = '${{env.SHOP_URL}}', {other} }}");
        page.save(
            "job.toml",
            &format!("{name}\n{connections}\n[[step]]\nname = 'apply'\n{}", step.concat()),
        );
        let verdict = page.run("check job.toml").expect(0).stdout;
        page.run("run job.toml").expect(0);
        verdict
    };
    let assert_exact = |verdict: String, ids: &str| {
        assert!(verdict.contains("step `apply`: exactly once"), "{verdict}");
        assert_eq!(page.sql("SELECT string_agg(id::text, ' ' ORDER BY id) FROM prices"), ids);
    };
    let from = |queue: &str| {
        format!(
            "reader = {{ type = 'queue', connection = 'broker', queue = '{queue}', types.id = 'integer', idle-timeout = '1s' }}\n"
        )
    };

    let (file, xa) = (reading(page, "id\n1\n", "id = 'integer'"), page.take("{ coordination"));
    assert_exact(
        apply(&format!("bank = '{bank}'"), &[&file, &xa, &table("shop"), &table("bank")]),
        "1",
    );
    assert_eq!(on_server(&bank, "SELECT id FROM prices"), "1");

    let rabbit = RabbitMq::shared();
    let (broker, queue) = (format!("broker = '{}'", rabbit.url()), rabbit.queue());
    let weak = apply(&broker, &[&from(&queue), &table("shop")]);
    assert!(weak.contains(&page.take("to raise it")), "{weak}");
    rabbit.publish(&queue, [r#"{"id": 2}"#; 2]);
    assert_exact(apply(&broker, &[&from(&queue), &page.take("idempotent = true")]), "1 2");

    let decides = page.take("connection = \"broker\"");
    if has_java() {
        let artemis = Artemis::shared();
        let (broker, queue) = (format!("broker = '{}'", artemis.url()), artemis.queue("endless"));
        artemis.send(&queue, [JmsMessage::text(r#"{"id": 3}"#)]);
        assert_exact(apply(&broker, &[&decides, &from(&queue), &table("shop")]), "1 2 3");
    }
}
