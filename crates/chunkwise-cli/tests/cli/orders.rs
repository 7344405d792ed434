//! The job that most tests run, in which nothing is safe to do twice, and its right result.

use crate::world::{World, total};

pub const RUN: &str = "run job.toml";
pub const CHUNK: u64 = 100;

const JOB: &str = r#"
name = "orders"

[connections]
shop = "${env.SHOP_URL}"

[[step]]
name = "load"
commit-interval = 100
reader = { type = "csv", path = "orders.csv", types = { id = "integer", price = "decimal" } }
processor = [{ filter = "id % 10 <> 0" }, { set = { total = "price * 3" } }]
writer = { type = "table", connection = "shop", table = "orders" }

[[step]]
name = "count"
tasklet = { type = "sql", connection = "shop", sql = "INSERT INTO counts SELECT count(*) FROM orders" }

[[step]]
name = "export"
commit-interval = 100
reader = { type = "csv", path = "orders.csv" }
writer = { type = "csv", path = "copy.csv" }
"#;

pub struct Orders {
    pub world: World,
    rows: u64,
}

impl std::ops::Deref for Orders {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Orders {
    pub fn new(world: World, rows: u64) -> Self {
        let records = (1..=rows).map(|id| format!("{id},\"Zoë, no. {id}\",{id}.01\n"));
        world.write("orders.csv", format!("id,name,price\n{}", records.collect::<String>()));
        world.write("job.toml", JOB);
        world.sql("CREATE TABLE orders (id bigint, name text, price text, total text)");
        world.sql("CREATE TABLE counts (n bigint)");
        Self { world, rows }
    }

    pub fn loaded(&self) -> u64 {
        self.sql("SELECT count(*) FROM orders").parse().unwrap()
    }

    #[track_caller]
    pub fn assert_data_is_exact(&self) {
        let kept = (1..=self.rows).filter(|id| id % 10 != 0);
        let rows: Vec<_> = kept.map(|id| format!("{id}|Zoë, no. {id}|{}.03", 3 * id)).collect();
        assert!(
            self.sql("SELECT id, name, total FROM orders ORDER BY id") == rows.join("\n"),
            "{} rows",
            self.loaded()
        );
        assert_eq!(self.sql("SELECT n FROM counts"), rows.len().to_string());
        assert!(self.read("copy.csv") == self.read("orders.csv"), "the copy differs");
        let names =
            std::fs::read_dir(self.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(names.filter(|name| name.to_string_lossy().contains(".part")).count(), 0);
    }

    /// The data, and the repository's account of it, are those of an undisturbed run.
    #[track_caller]
    pub fn assert_exact(&self) {
        self.assert_data_is_exact();
        let history = self.history();
        let totals = ["read", "written", "filtered", "commits"]
            .map(|counter| total(&history, "load", counter));
        let filtered = self.rows / 10;
        assert_eq!(totals, [self.rows, self.rows - filtered, filtered, self.rows.div_ceil(CHUNK)]);
        assert_eq!(
            [total(&history, "count", "commits"), total(&history, "export", "written")],
            [1, self.rows]
        );
        assert_eq!(history[0]["status"], "COMPLETED");
        assert!(history[1..].iter().all(|earlier| ["FAILED", "STOPPED"].contains(&earlier["status"].as_str().unwrap())));
    }
}
