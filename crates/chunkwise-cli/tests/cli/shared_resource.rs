//! Repository and business tables in different schemas of one server, and one transaction for both.

use std::sync::atomic::{AtomicUsize, Ordering};

use chunkwise::Point;

use crate::examples::copy;
use crate::world::{KILLED, Kind, SERVERS, World, on_server};

const JOB: &str = r#"
name = "shared"
connections = { shop = "${env.SHOP_URL}" }

[[step]]
name = "load"
commit-interval = 2
skip = { limit = 100, include = ["data"] }
reader = { type = "csv", path = "orders.csv", types = { id = "integer" } }
writer = { type = "table", connection = "shop", table = "TABLE" }
"#;
const ROWS: u64 = 60;

/// The schemas `batch`, `sales` and `app`, and a user `app` who starts in the last and has no other.
/// On MariaDB they are databases.
struct Site {
    world: World,
    kind: Kind,
    admin: String,
    /// Ends each of those names, since users and MariaDB's databases belong to the whole server.
    suffix: usize,
    run: String,
}

impl Site {
    fn new(kind: Kind) -> Self {
        static SITES: AtomicUsize = AtomicUsize::new(0);
        let (world, suffix) = (World::new(kind), SITES.fetch_add(1, Ordering::Relaxed));
        let (admin, run) = (world.url.clone(), "run job.toml".to_owned());
        let mut site = Self { world, kind, admin, suffix, run };
        site.sql("CREATE SCHEMA sales#; CREATE SCHEMA app#");
        site.sql("CREATE TABLE sales#.orders (id bigint, CHECK (id % 10 <> 0))");
        site.sql("CREATE VIEW app#.orders AS SELECT id FROM sales#.orders");
        site.sql(site.either(
            "CREATE ROLE app# LOGIN; ALTER SCHEMA app# OWNER TO app#",
            "CREATE USER app#; GRANT ALL ON app#.* TO app#; GRANT SELECT ON sales#.* TO app#",
        ));
        site.grant("app#");
        let dialect = site.either("postgres", "mysql");
        let command = site.named(&format!("schema sql --dialect {dialect} --schema batch#"));
        let ddl = site.world.run(&command).expect(0).stdout;
        on_server(&site.admin, &ddl);
        site.world.url = site.url("app#", "app#");
        let ids: String = (1..=ROWS).map(|id| format!("{id}\n")).collect();
        site.world.write("orders.csv", format!("id\n{ids}"));
        site.writes("orders");
        site
    }

    fn either<'a>(&self, postgres: &'a str, mariadb: &'a str) -> &'a str {
        if self.kind == Kind::Postgres { postgres } else { mariadb }
    }

    fn named(&self, text: &str) -> String {
        text.replace('#', &format!("_{}", self.suffix))
    }

    fn sql(&self, sql: &str) -> String {
        on_server(&self.admin, &self.named(sql))
    }

    /// That of `user`, or of the administrator if that is empty, starting in `schema`.
    fn url(&self, user: &str, schema: &str) -> String {
        let admin = self.either("postgres@", "root@");
        let url = match user {
            "" => self.admin.clone(),
            _ => self.admin.replace(admin, &format!("{user}@")),
        };
        self.named(&match self.kind {
            Kind::Postgres => format!("{url}?options=-csearch_path%3D{schema}"),
            _ => format!("{}/{schema}", url.rsplit_once('/').unwrap().0),
        })
    }

    fn writes(&self, table: &str) {
        self.world.write("job.toml", JOB.replace("TABLE", &self.named(table)));
    }

    fn grant(&self, schema: &str) {
        let sql = self.either(
            "GRANT USAGE ON SCHEMA @ TO app#; GRANT USAGE ON ALL SEQUENCES IN SCHEMA @ TO app#;
             GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA @ TO app#",
            "GRANT SELECT, INSERT, UPDATE, DELETE ON @.* TO app#",
        );
        self.sql(&sql.replace('@', schema));
    }

    /// Gives `app` a view of each of the repository's tables that is `wanted`, and no right to change
    /// the table itself.
    fn add_views(&self, wanted: impl Fn(&str) -> bool) {
        let tables = self
            .sql("SELECT table_name FROM information_schema.tables WHERE table_schema = 'batch#'");
        let view = |name| format!("CREATE VIEW app#.{name} AS SELECT * FROM batch#.{name};");
        self.sql(
            &tables
                .lines()
                .filter(|name| wanted(&name.to_lowercase()))
                .map(view)
                .collect::<String>(),
        );
        self.grant("app#");
        self.sql(self.either(
            "GRANT USAGE ON ALL SEQUENCES IN SCHEMA batch# TO app#",
            "GRANT SELECT ON batch#.* TO app#",
        ));
    }

    /// The rows, and how many the repository says that there are.
    fn rows_and_counted(&self) -> (String, String) {
        let both = self.sql(
            "SELECT (SELECT count(*) FROM sales#.orders),
                (SELECT coalesce(sum(WRITE_COUNT), 0) FROM batch#.BATCH_STEP_EXECUTION)",
        );
        both.split_once('|').map(|(rows, counted)| (rows.to_owned(), counted.to_owned())).unwrap()
    }

    /// Looks straight after each kill, before any takeover could mend the counters.
    fn assert_one_transaction(&self) {
        let elsewhere = [Point::Sent, Point::Prepared, Point::Finished, Point::Acknowledged];
        let in_chunks = [Point::Written, Point::Synced, Point::Decided, Point::Mirrored];
        for point in Point::ALL.iter().filter(|point| !elsewhere.contains(point)) {
            let visit = if in_chunks.contains(point) { 3 } else { 1 };
            self.world.run_to(&format!("{point:?}:{visit}"), &self.run).expect(KILLED);
            let (rows, counted) = self.rows_and_counted();
            assert_eq!(rows, counted, "{:?} at {point:?}", self.kind);
        }
        self.assert_complete();
    }

    fn assert_complete(&self) {
        let ids: Vec<_> = (1..=ROWS).filter(|id| id % 10 != 0).map(|id| id.to_string()).collect();
        assert_eq!(self.sql("SELECT id FROM sales#.orders ORDER BY id"), ids.join("\n"));
        let totals = "SELECT sum(READ_COUNT), sum(WRITE_COUNT), sum(WRITE_SKIP_COUNT),
            (SELECT count(*) FROM batch#.chunkwise_reject) FROM batch#.BATCH_STEP_EXECUTION";
        assert_eq!(self.sql(totals), "60|54|6|6");
    }
}

#[test]
fn a_repository_in_a_schema_of_its_own() {
    for mut site in SERVERS.map(Site::new) {
        site.grant("batch#");
        site.grant("sales#");
        site.writes("sales#.orders");
        site.world.repository = Some(site.world.url.clone());
        site.run += &site.named(" --schema batch#");
        site.assert_one_transaction();
    }
}

#[test]
fn a_repository_with_a_user_and_a_url_of_its_own() {
    for mut site in SERVERS.map(Site::new) {
        site.grant("batch#");
        site.world.repository = Some(site.url("", "batch#"));
        site.assert_one_transaction();
    }
}

#[test]
fn a_step_that_has_only_views_of_the_repository() {
    for mut site in SERVERS.map(Site::new) {
        site.add_views(|name| name.contains("step_") || name == "chunkwise_repository");
        site.world.repository = Some(site.url("", "batch#"));
        site.assert_one_transaction();
    }
}

#[test]
fn a_repository_that_is_reached_only_through_views() {
    for mut site in SERVERS.map(Site::new) {
        site.add_views(|_| true);
        site.world.repository = Some(site.world.url.clone());
        site.assert_one_transaction();
    }
}

#[test]
fn views_of_spring_batchs_tables_alone_lead_to_the_rest() {
    for mut site in SERVERS.map(Site::new) {
        site.add_views(|name| name.starts_with("batch_") && !name.ends_with("_seq"));
        site.world.repository = Some(site.world.url.clone());
        if site.kind == Kind::Postgres {
            site.world.run(&site.run).expect(1).says(&["is a view", "CHUNKWISE_"]);
        }
        site.grant("batch#");
        site.assert_one_transaction();
    }
}

#[test]
fn a_run_through_views_and_one_without_share_their_lease() {
    for mut site in SERVERS.map(Site::new) {
        site.add_views(|_| true);
        site.world.repository = Some(site.world.url.clone());
        let first = site.world.pause_at("decided:2", &site.run);
        site.world.repository = Some(site.url("", "batch#"));
        site.world.run(&site.run).expect(5);
        first.resume().expect(0);
        site.assert_complete();
    }
}

#[test]
fn without_all_the_rights_the_counters_follow_the_commit() {
    for mut site in SERVERS.map(Site::new) {
        site.sql(site.either("GRANT USAGE ON SCHEMA batch# TO app#", "DO 0"));
        site.sql("GRANT SELECT, UPDATE ON batch#.BATCH_STEP_EXECUTION TO app#");
        site.sql("GRANT SELECT ON batch#.chunkwise_repository TO app#");
        site.world.repository = Some(site.url("", "batch#"));
        site.world.run_to("decided:2", &site.run).expect(KILLED).says(&["after each commit"]);
        assert_eq!(site.rows_and_counted(), ("4".to_owned(), "2".to_owned()));
        site.world.run(&site.run).expect(0);
        site.assert_complete();
    }
}

#[test]
fn the_example_takes_its_orders_in_that_transaction_too() {
    for world in SERVERS.map(World::new) {
        copy("shared-resource", &world);
        world.edit("job.toml", "commit-interval = 100", "commit-interval = 2");
        world.run("run setup.toml --schema batch").expect(0);
        let accounted = "SELECT sum(READ_COUNT) + (SELECT count(*) FROM warehouse.orders)
            FROM batch.BATCH_STEP_EXECUTION WHERE STEP_NAME = 'reserve'";
        for point in ["written:2", "decided", "written"] {
            world.run_to(point, "run job.toml --schema batch --next").expect(KILLED);
            assert_eq!(world.sql(accounted), "6");
        }
        world.run("run job.toml --schema batch --next").expect(0);
        assert_eq!(world.sql("SELECT * FROM warehouse.stock ORDER BY 1"), "anchor|1\nrope|45");
        assert_eq!(world.sql("SELECT count(*) FROM warehouse.refused_orders"), "2");
    }
}
