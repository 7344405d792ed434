PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE orders (id bigint, total numeric(8, 2) NOT NULL, invoice bigint);
INSERT INTO orders VALUES(1,1.1000000000000000888,101);
INSERT INTO orders VALUES(3,3.2999999999999998223,102);
INSERT INTO orders VALUES(4,4.4000000000000003552,103);
INSERT INTO orders VALUES(6,6.5999999999999996447,104);
INSERT INTO orders VALUES(7,7.7000000000000001776,105);
INSERT INTO orders VALUES(9,9.9000000000000003552,106);
CREATE TABLE visits (step varchar(20));
INSERT INTO visits VALUES('right');
INSERT INTO visits VALUES('left');
INSERT INTO visits VALUES('round');
INSERT INTO visits VALUES('round');
CREATE TABLE chunkwise_reject (
    step_key VARCHAR(32) NOT NULL,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    number BIGINT NOT NULL,
    phase TEXT NOT NULL,
    class TEXT NOT NULL,
    message TEXT NOT NULL,
    source TEXT,
    line BIGINT,
    heading BLOB NOT NULL,
    raw BLOB,
    mended BLOB,
    masked BOOLEAN NOT NULL,
    round BIGINT NOT NULL,
    resolved BOOLEAN NOT NULL,
    encoding TEXT,
    line_end BLOB,
    dedup_keys TEXT NOT NULL,
    cause VARCHAR(16) NOT NULL,
    PRIMARY KEY (step_key, number),
    UNIQUE (step_key, resolved, cause, number)
);
INSERT INTO chunkwise_reject VALUES('e9397cf9732392f439d1be38b67d1bec','load','load',1,'read','data.conversion','column `total`: "many" is not a decimal number such as 1234.50','{folder}/orders-2025-01-01.csv',3,X'69642c746f74616c0a',X'322c6d616e79',NULL,0,0,0,NULL,NULL,'','09a93f853f6d5efa');
INSERT INTO chunkwise_reject VALUES('df009aaf0b28045d889fa59af615ccb0','load','load',1,'write','data.constraint.not-null','table orders: NOT NULL constraint failed: orders.total','{folder}/orders-2025-01-02.csv',3,X'69642c746f74616c0a',X'352c',NULL,0,0,0,NULL,NULL,'','b2ee4c4405cd3754');
INSERT INTO chunkwise_reject VALUES('df009aaf0b28045d889fa59af615ccb0','load','load',2,'read','data.conversion','column `total`: "zwölf" is not a decimal number such as 1234.50','{folder}/orders-2025-01-02.csv',6,X'69642c746f74616c0a',X'382c7a77c3b66c66',NULL,0,0,0,NULL,NULL,'','09a93f853f6d5efa');
CREATE TABLE chunkwise_state (
    state_key VARCHAR(32) NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT,
    value TEXT,
    version BIGINT NOT NULL
);
INSERT INTO chunkwise_state VALUES('5a54c5ac47e2a087e05fe14c6ac70d9c','sequence','invoice','integer','106',4);
CREATE TABLE chunkwise_dedup (
    scope BLOB NOT NULL,
    dedup_key BLOB NOT NULL,
    seen_millis BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    PRIMARY KEY (scope, dedup_key),
    UNIQUE (scope, seen_millis, dedup_key)
);
INSERT INTO chunkwise_dedup VALUES(X'a24110b295b52a671cc6c410c4ca667a',X'46921be5d6763d4f72c6cb0d0cb2cc10',1798716218692,180222819029049895);
INSERT INTO chunkwise_dedup VALUES(X'a24110b295b52a671cc6c410c4ca667a',X'801450dccb30a8b439d63e47dde7dd6a',1798716218692,180222819029049895);
INSERT INTO chunkwise_dedup VALUES(X'a24110b295b52a671cc6c410c4ca667a',X'b71aa24e1899f190b6d927154bd56b33',1798716218695,6027524510595164934);
INSERT INTO chunkwise_dedup VALUES(X'a24110b295b52a671cc6c410c4ca667a',X'dba6958cbad05c11ab1f3d568c1562f6',1798716218695,6027524510595164934);
CREATE TABLE chunkwise_checkpoint (
    step_key VARCHAR(32) NOT NULL PRIMARY KEY,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    repository TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    owner TEXT,
    state TEXT
);
INSERT INTO chunkwise_checkpoint VALUES('e9397cf9732392f439d1be38b67d1bec','load','load','3313d48d1966c2fbadd84bbc39d6c890',1,4,NULL,'{"format":1,"pass":0,"step_execution":1,"position":[[["",{"offset":30,"xxh3":2045153021531981168,"line":5,"last":"Lf","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"orders\"],\"opened_by\":1,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":1,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"COMPLETED","description":""},"rejects":1,"epoch":1,"branches":0,"lineage":{"id":"a909713ad3bfd93299bf558f165c760b"}}');
INSERT INTO chunkwise_checkpoint VALUES('df009aaf0b28045d889fa59af615ccb0','load','load','3313d48d1966c2fbadd84bbc39d6c890',1,3,NULL,'{"format":1,"pass":0,"step_execution":3,"position":[[["",{"offset":48,"xxh3":12803937933219312489,"line":7,"last":"Text","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"orders\"],\"opened_by\":3,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":4,"filtered":0,"read_skips":1,"process_skips":0,"write_skips":1,"commits":2,"rollbacks":3,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":2,"epoch":1,"branches":0,"lineage":{"id":"d3f78f4c192fa2a1932caf6963aa883c"}}');
INSERT INTO chunkwise_checkpoint VALUES('71beafbd4140bf748fbaeeb42ea04253','inbox','send','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":5,"position":[[["",{"offset":18,"xxh3":1288980964930627365,"line":10,"last":"Lf","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":8,"written":8,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"cf891313cccb0271db380640ca0aea5d"}}');
INSERT INTO chunkwise_checkpoint VALUES('7fc72a649705e00dc769b38cf71890a9','inbox','take','3313d48d1966c2fbadd84bbc39d6c890',1,3,NULL,'{"format":1,"pass":0,"step_execution":6,"position":[{"messages":4}],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"taken\"],\"opened_by\":5,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":4,"written":4,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":2,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"afbaa843ac3367c4bf37ed7193ffcf40"}}');
INSERT INTO chunkwise_checkpoint VALUES('1633b6976c11d9f3bf45abe35db7462d','keys','fill','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":7,"position":[[["",{"offset":58,"xxh3":17626136615926963709,"line":14,"last":"Lf","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"numbers\"],\"opened_by\":6,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":12,"written":12,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"6f2deff72093d9d057027c740cbfe451"}}');
INSERT INTO chunkwise_checkpoint VALUES('37502bc7efc1cffd55ce5dd87bce1e86','keys','copy','3313d48d1966c2fbadd84bbc39d6c890',1,1,NULL,'{"format":1,"pass":0,"step_execution":8,"position":[{"id":{"epoch":1,"random":2041716512},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"above":null,"start":{"key":["n"],"last":[],"upper":[["integer","4"]],"rows":0},"rows_before":0}]},{"share":[{"above":[["integer","4"]],"start":{"key":["n"],"last":[],"upper":[["integer","8"]],"rows":0},"rows_before":4}]},{"share":[{"above":[["integer","8"]],"start":{"key":["n"],"last":[],"upper":[["integer","12"]],"rows":0},"rows_before":8}]}]}],"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"c93f36dd7ec1130a79220d5d9135631f"}}');
INSERT INTO chunkwise_checkpoint VALUES('2c57b71271bffa7733294f83e95af451','keys','copy:partition0','3313d48d1966c2fbadd84bbc39d6c890',1,4,NULL,'{"format":1,"pass":0,"step_execution":9,"position":[{"key":["n"],"last":[["integer","4"]],"upper":[["integer","4"]],"rows":4}],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",0]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":4,"written":4,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":2,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"f0b19f2aadc007df0d4b5f55df4d5992"},"plan":{"epoch":1,"random":2041716512}}');
INSERT INTO chunkwise_checkpoint VALUES('ec5e68466b378675fbf0a97def438eec','keys','copy:partition1','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":10,"position":[{"key":["n"],"last":[["integer","6"]],"upper":[["integer","8"]],"rows":2}],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",1]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"417662ae15720005e9127f23432d61cd"},"plan":{"epoch":1,"random":2041716512}}');
INSERT INTO chunkwise_checkpoint VALUES('717aab88c1919d9d6973d5f9701eee5a','flow','both.right.note','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":11,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"d628be67f358e835549addf95e68d1c1"}}');
INSERT INTO chunkwise_checkpoint VALUES('70676a529ce6bfafc4af653d92e652d6','flow','both.left.note','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":12,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"ddea9790dc64d2989ffcc80396f589d9"}}');
INSERT INTO chunkwise_checkpoint VALUES('efce242a5b9fd4e057483fbfe827302c','flow','round','3313d48d1966c2fbadd84bbc39d6c890',2,4,NULL,'{"format":1,"pass":1,"step_execution":14,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":2,"branches":0,"lineage":{"id":"540cf661606bef0fbc5c5f9fe0e3b579"}}');
CREATE TABLE IF NOT EXISTS "inbox" (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id TEXT DEFAULT (lower(hex(randomblob(16)))),
    headers TEXT,
    body TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO inbox VALUES(5,'0ee26a53c48a252cc17e6c3c479276ee',NULL,'{"n":1}','2026-12-31 11:23:38');
INSERT INTO inbox VALUES(6,'57a0faaf2e3c1b5df2c03a0576e47e98',NULL,'{"n":5}','2026-12-31 11:23:38');
INSERT INTO inbox VALUES(7,'6ad66790f829f58072cc6de96505117a',NULL,'{"n":2}','2026-12-31 11:23:38');
INSERT INTO inbox VALUES(8,'70496b0109e8f93607126fc0276cbd3f',NULL,'{"n":6}','2026-12-31 11:23:38');
CREATE TABLE IF NOT EXISTS "taken" ("n" BIGINT);
INSERT INTO taken VALUES(1);
INSERT INTO taken VALUES(2);
INSERT INTO taken VALUES(3);
INSERT INTO taken VALUES(4);
CREATE TABLE IF NOT EXISTS "numbers" ("n" BIGINT, "kind" text);
INSERT INTO numbers VALUES(1,'a');
INSERT INTO numbers VALUES(2,'a');
INSERT INTO numbers VALUES(3,'a');
INSERT INTO numbers VALUES(4,'a');
INSERT INTO numbers VALUES(5,'a');
INSERT INTO numbers VALUES(6,'b');
INSERT INTO numbers VALUES(7,'b');
INSERT INTO numbers VALUES(8,'b');
INSERT INTO numbers VALUES(9,'c');
INSERT INTO numbers VALUES(10,'c');
INSERT INTO numbers VALUES(11,'c');
INSERT INTO numbers VALUES(12,'c');
CREATE TABLE IF NOT EXISTS "copied" ("n" BIGINT);
INSERT INTO copied VALUES(1);
INSERT INTO copied VALUES(2);
INSERT INTO copied VALUES(3);
INSERT INTO copied VALUES(4);
INSERT INTO copied VALUES(5);
INSERT INTO copied VALUES(6);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('inbox',8);
COMMIT;
