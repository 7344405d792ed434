PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
CREATE TABLE chunkwise_state (
    state_key VARCHAR(32) NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT,
    value TEXT,
    version BIGINT NOT NULL
);
CREATE TABLE chunkwise_dedup (
    scope BLOB NOT NULL,
    dedup_key BLOB NOT NULL,
    seen_millis BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    PRIMARY KEY (scope, dedup_key),
    UNIQUE (scope, seen_millis, dedup_key)
);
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
INSERT INTO chunkwise_checkpoint VALUES('dffe03b81415e1384c56f9e5c473a076','branches','copy','f18e1ca3aed1695c4a2124593f484e5e',1,3,NULL,'{"format":1,"pass":0,"step_execution":1,"position":[[["",{"offset":47,"xxh3":16464169681292151204,"line":11,"last":"Text","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"numbers\",\"public.numbers\"],\"opened_by\":1,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":10,"written":10,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":2,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":1,"lineage":{"id":"dae4ec23fa6ef82437262ff1e7f5024f"}}');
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
COMMIT;
