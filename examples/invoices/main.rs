//! Bills orders with a reader of its own, which marks each order in the chunk's transaction.
//!
//! One order has no price, so the first run fails. Once that is mended, the second run goes on from
//! the last commit, and every order has exactly one invoice.
//!
//! ```sh
//! cargo run -p chunkwise --example invoices
//! ```

use std::error::Error as StdError;

use chunkwise::protocol::Decider;
use chunkwise::sql::{Database, RepositorySettings, SqlRepository};
use chunkwise::{
    ChunkContext, Decimal, Error, Job, JobExecution, JobParameters, Launcher, Reader, Result, Step,
    WriteTyped, class,
};
use serde::{Deserialize, Serialize};

struct Order {
    id: i64,
    quantity: i64,
    price: Option<Decimal>,
}

#[derive(Serialize, Deserialize)]
struct Invoice {
    order_id: i64,
    total: Decimal,
}

/// Takes the unbilled orders by ascending id, and marks each as billed.
#[derive(Default)]
struct UnbilledOrders {
    last_id: i64,
}

impl Reader for UnbilledOrders {
    type Item = Order;
    // A key, because a count would be wrong as soon as the job had changed the rows that it selects.
    type Position = i64;

    fn open(&mut self, from: Option<i64>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.last_id = from.unwrap_or(0);
        Ok(())
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Order>> {
        // The mark commits with the order's invoice and the position, or is rolled back with them.
        let rows = cx.transaction()?.query(
            "UPDATE orders SET billed = TRUE
             WHERE id = (SELECT min(id) FROM orders WHERE id > ? AND NOT billed)
             RETURNING id, quantity, price",
            &[self.last_id.into()],
        )?;
        let Some([id, quantity, price]) = rows.first().map(Vec::as_slice) else { return Ok(None) };
        self.last_id = id.get()?;
        Ok(Some(Order { id: self.last_id, quantity: quantity.get()?, price: price.get()? }))
    }

    fn position(&self) -> i64 {
        self.last_id
    }
}

fn bill(Order { id, quantity, price }: Order) -> Result<Invoice> {
    let price =
        price.ok_or_else(|| Error::new(class::VALIDATION, format!("order {id} has no price")))?;
    Ok(Invoice { order_id: id, total: price.checked_mul(&quantity.into())? })
}

fn job(shop: &Database) -> Result<Job> {
    let step = Step::chunk("bill", 100)
        .reader(|_| Ok(UnbilledOrders::default()))
        .try_map(bill)
        .writer(shop.table("invoices").create(true).typed());
    Job::builder("invoices").step(step).build()
}

fn run_once(shop: &Database) -> Result<JobExecution, Box<dyn StdError>> {
    let launcher = Launcher::new(SqlRepository::open(shop, RepositorySettings::default())?);
    let execution = launcher.run(&job(shop)?, JobParameters::new().with("month", "2024-01"))?;
    let written: u64 = execution.steps.iter().map(|step| step.counters.written).sum();
    println!("execution {}: {}, with {written} invoices", execution.id, execution.status);
    execution.failures().for_each(|failure| println!("  {failure}"));
    Ok(execution)
}

/// Fills `shop` with 1,000 orders, and runs the job until it fails and then to its end.
pub fn fail_and_restart(shop: &Database) -> Result<[JobExecution; 2], Box<dyn StdError>> {
    let mut clerk = shop.connect()?;
    clerk.execute(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, quantity INTEGER, price TEXT, billed BOOLEAN)",
        &[],
    )?;
    clerk.execute(
        "WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 1000)
         INSERT INTO orders SELECT id, 3, iif(id = 250, NULL, '19.90'), FALSE FROM ids",
        &[],
    )?;
    let failed = run_once(shop)?;
    clerk.execute("UPDATE orders SET price = '0.10' WHERE price IS NULL", &[])?;
    Ok([failed, run_once(shop)?])
}

fn main() -> Result<(), Box<dyn StdError>> {
    let folder = tempfile::tempdir()?;
    fail_and_restart(&Database::parse("sqlite:shop.db")?.relative_to(folder.path())).map(drop)
}
