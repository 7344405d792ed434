//! The job files that users copy: those of the reference, and the example.

use chunkwise_jobfile::Purpose;

use crate::Folder;

fn reference_jobs() -> Vec<&'static str> {
    let pages = [
        include_str!("../../../../docs/job-files.md"),
        include_str!("../../../../docs/faults.md"),
        include_str!("../../../../docs/listeners.md"),
        include_str!("../../../../docs/flow.md"),
        include_str!("../../../../docs/server.md"),
    ];
    let blocks = pages.into_iter().flat_map(|page| page.split("```toml\n").skip(1));
    blocks.map(|block| block.split("```").next().unwrap()).collect()
}

#[test]
fn the_jobs_of_the_reference_pass_a_review() {
    let names = reference_jobs().into_iter().map(|job| {
        let file = Folder::with_job(job).and("import-orders.toml", reference_jobs()[0]).load();
        file.check(&[], Purpose::Review).unwrap_or_else(|problems| panic!("{problems}"));
        file.name().to_owned()
    });
    assert_eq!(
        names.collect::<Vec<_>>(),
        [
            "import-orders",
            "weekly",
            "price-list",
            "archive",
            "hand-over",
            "branches",
            "payments",
            "stock",
            "nightly",
            "drain",
            "month-end",
            "import-both",
            "settlement"
        ]
    );
}

#[test]
fn the_price_list_of_the_reference_runs() {
    let folder = Folder::with_job(reference_jobs()[2]).and("articles.txt", "A1;Mug;7.50\n");
    folder.complete(&[]);
    assert_eq!(folder.read("prices-0.19.csv"), "sku,gross\nA1,8.93\n");
}

#[test]
fn the_orders_example_runs_with_no_arguments() {
    let folder = Folder::with_job(include_str!("../../../../examples/orders/job.toml"))
        .and("orders.csv", include_str!("../../../../examples/orders/orders.csv"));
    folder.complete(&[]);
    assert_eq!(
        folder.query("shop.db", "SELECT * FROM daily_sales ORDER BY day"),
        ["2025-03-03|3|7870", "2025-03-04|3|12378", "2025-03-05|4|11085"]
    );
}
