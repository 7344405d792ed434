//! The pages about whole jobs and their steps.

use test_servers::Postgres;

use super::page::{OUTPUT, Page};

const ORDERS: &str = "price,quantity,status\n1.50,2,PAID\n9,1,CANCELLED\n";
const ORDERS_TABLE: &str = "CREATE TABLE orders (price, quantity, status, total, ordered_on)";

pub fn job_files(page: &mut Page) {
    page.job("import-orders");
    page.write("orders.csv", ORDERS);
    page.enter("chunkwise check");
    page.enter("chunkwise run");
    assert_eq!(page.sql("SELECT total FROM orders"), "3.00");

    page.write("prices.csv", "sku,price\nA1,7.50\n");
    page.enter("chunkwise init");
    page.save("prices.toml", &page.read("prices.toml"));
    page.enter("chunkwise run");
    assert_eq!(page.sql("SELECT * FROM prices"), "A1|7.50");

    page.programs(&["inspect", "publish"]);
    page.job("nightly");
    page.run("run job.toml").expect(0);
    assert_eq!(page.read("calls"), "inspect\npublish\n");

    page.world.url = Postgres::shared().database();
    page.sql("CREATE TABLE orders AS SELECT '2024-12-31'::date AS ordered_on");
    page.sql("CREATE TABLE old_orders (LIKE orders)");
    page.job("old_orders");
    page.edit("job.toml", "//batch:", "//postgres:");
    page.edit("job.toml", "localhost/shop", page.url.split_once('@').unwrap().1);
    page.run("run job.toml before=2025-01-01 password=hush").expect(0);
    assert_eq!(page.sql("TABLE old_orders UNION ALL TABLE orders"), "2024-12-31");
}

pub fn job_file(page: &mut Page) {
    page.job("weekly");
    page.programs(&["report"]);
    page.run("run job.toml monday=2025-01-07").expect(2);
    page.run("run job.toml monday=2025-01-06").expect(0);
    page.run("run job.toml --next").expect(0);
    assert_eq!(page.read("calls"), "report 2025-01-06 0 100\nreport 2025-01-13 0 100\n");

    page.job("branches");
    page.sql(ORDERS_TABLE);
    page.write("north.csv", ORDERS.replace(',', ";"));
    page.write("south.csv", ORDERS.replace(',', ";") + "broken\n");
    page.run("run job.toml").expect(0);
    assert_eq!(page.sql("SELECT status FROM orders"), "PAID\nPAID");
}

pub fn expressions(page: &mut Page) {
    page.write(
        "in.csv",
        "status,ordered_on,price,quantity,vat,Order Date\nPAID,2025-01-02,1.50,2,0.19,31/01/2025\n",
    );
    let expressions = page.take("params.since");
    let set = expressions.lines().zip(1..).map(|(it, at)| format!("set.c{at} = '''{it} '''\n"));
    page.complete(
        "parameters.since.type = 'date'",
        &format!(
            "{OUTPUT}\nreader = {{ type = 'csv', path = 'in.csv', types = {{ ordered_on = 'date',
            price = 'decimal', quantity = 'integer', vat = 'decimal' }} }}\n[[step.processor]]\n{}",
            set.collect::<String>()
        ),
    );
    page.run("run job.toml since=2025-01-01").expect(0);
    let rows = page.read("out.csv");
    assert!(rows.contains(",true,3.57,2025-02-28"), "{rows}");
}

pub fn faults(page: &mut Page) {
    page.world.env.push(("BANK_URL", page.url.clone()));
    page.save("payments.toml", &page.take("BANK_URL"));
    page.sql("CREATE TABLE payments (card, amount)");
    page.write("monday.csv", "card,amount\n4111,1.50\n4222,ten\n");
    assert!(page.enter("chunkwise run").stdout.contains("COMPLETED WITH SKIPS"));
    page.enter("chunkwise rejects");
    page.edit("bad.csv", "***,ten", "4222,10");
    page.enter("chunkwise replay");
    assert_eq!(page.sql("SELECT card, amount FROM payments"), "4111|1.50\n4222|10");
}

pub fn flow(page: &mut Page) {
    page.programs(&["dump", "verify"]);
    page.job("drain");
    page.sql("CREATE TABLE log AS WITH n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 5000) SELECT id FROM n");
    page.run("run job.toml").expect(0);
    assert_eq!(page.sql("SELECT count(*) FROM log"), "0");

    let child = "name = 'import'\nparameters.input.type = 'path'\n[[step]]\nname = 'copy'
        reader = { type = 'csv', path = '${params.input}' }";
    page.write("import-orders.toml", format!("{child}\n{OUTPUT}"));
    page.write("orders-may.csv", ORDERS);
    page.job("month-end");
    page.run("run job.toml month=may").expect(0);
    assert_eq!(page.read("out.csv"), ORDERS);
    assert_eq!(page.read("calls"), "dump\nverify\ndump\nverify\n");
}

pub fn listeners(page: &mut Page) {
    page.job("stock");
    page.programs(&["page-someone"]);
    page.sql("CREATE TABLE staging AS SELECT 'old' AS sku");
    page.run("run job.toml").expect(1);
    page.write("stock.csv", "sku\nA1\n");
    assert_eq!(page.run("run job.toml --json").expect(0).json()["context"]["loaded"], 1);
    assert_eq!(page.sql("SELECT sku FROM staging"), "A1");
    assert_eq!(page.read("calls"), "page-someone\n");
}

pub fn partitions(page: &mut Page) {
    let orders: String = (1..=40).map(|id| format!("{id},north\n")).collect();
    let orders = format!("id,region\n{orders}");
    page.write("orders.csv", &orders);
    let load = "reader = { type = 'csv', path = 'orders.csv', types.id = 'integer' }
        writer = { type = 'table', connection = 'shop', table = 'orders', create = true }";
    let step = page.take("[[step]]");
    page.save(
        "job.toml",
        &format!("name = 'load'\nconnections.shop = 'sqlite:shop.db'\n{step}{load}"),
    );
    page.run("run job.toml").expect(0);

    page.complete("", &page.take("eight byte ranges"));
    page.run("run job.toml").expect(0);
    assert_eq!(page.read("out.csv"), orders);

    let query = |condition| {
        format!(
            "reader = {{ type = 'query', connection = 'shop', key = 'id', sql = 'SELECT * FROM orders WHERE {condition}' }}"
        )
    };
    assert_eq!(page.rows(&(page.take("`query` reader") + &query("true"))), orders);
    for way in page.take("partition.list").lines() {
        let condition = if way.contains("step.value") {
            "region = :step.value"
        } else {
            "region = :step.region"
        };
        assert_eq!(page.rows(&format!("{way}\n{}", query(condition))), orders);
    }
}
