//! What the manual's page on workers says to do on a cluster.

use serde_json::Value;
use test_servers::Kubernetes;

use super::Site;
use crate::manual::Page;
use crate::world::Ended;

pub fn follow(page: &Page) {
    let mut site = Site::new();
    page.copy(&["deploy/rbac.yaml", "deploy/cronjob.yaml"]);
    page.write("repository", &site.world.url);
    page.write("shop", &site.world.url);
    // Its `kubectl` can find no other cluster, since the page's folder is its home.
    page.write(".kube/config", Kubernetes::shared().administrator(&site.namespace));
    for words in ["kubectl create", "kubectl apply"] {
        let programs = Kubernetes::prefix().join("bin");
        let line = format!("PATH='{}':$PATH {}", programs.display(), page.take(words));
        Ended::of(&mut page.shell(&line)).expect(0);
    }
    let stored: Value =
        serde_json::from_str(&site.kubectl("get secret/chunkwise cronjob/stock -o json")).unwrap();
    let keys = stored["items"][0]["data"].as_object().unwrap().keys();
    assert!(keys.eq(site.kubelet.secret.keys()), "{stored}");

    // Three records make no more than three of the page's 200 ranges.
    site.world.write("in.csv", "item\n1\n2\n3\n");
    let job = "name = 'stock'\nparameters.night.type = 'text'\nconnections.shop = '${env.SHOP_URL}'
        [[step]]\nname = 'record'\nreader = { type = 'csv', path = 'in.csv' }
        writer = { type = 'table', connection = 'shop', table = 'stock_history' }\n";
    page.save("job.toml", &(job.to_owned() + &page.take("\"kubernetes\"")));
    site.world.write("job.toml", page.read("job.toml"));
    site.run().expect(0);
    assert_eq!(site.world.sql("SELECT item FROM stock_history ORDER BY 1"), "1\n2\n3");
    assert!(site.kubelet.started.len() > 1);
}
