CREATE TABLE public.batch_job_execution (
    job_execution_id bigint NOT NULL,
    version bigint,
    job_instance_id bigint NOT NULL,
    create_time timestamp without time zone NOT NULL,
    start_time timestamp without time zone,
    end_time timestamp without time zone,
    status character varying(10),
    exit_code character varying(2500),
    exit_message character varying(2500),
    last_updated timestamp without time zone
);
CREATE TABLE public.batch_job_execution_context (
    job_execution_id bigint NOT NULL,
    short_context character varying(2500) NOT NULL,
    serialized_context text
);
CREATE TABLE public.batch_job_execution_params (
    job_execution_id bigint NOT NULL,
    parameter_name character varying(100) NOT NULL,
    parameter_type character varying(100) NOT NULL,
    parameter_value character varying(2500),
    identifying character(1) NOT NULL
);
CREATE SEQUENCE public.batch_job_execution_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.batch_job_instance (
    job_instance_id bigint NOT NULL,
    version bigint,
    job_name character varying(100) NOT NULL,
    job_key character varying(32) NOT NULL
);
CREATE SEQUENCE public.batch_job_instance_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.batch_step_execution (
    step_execution_id bigint NOT NULL,
    version bigint NOT NULL,
    step_name character varying(100) NOT NULL,
    job_execution_id bigint NOT NULL,
    create_time timestamp without time zone NOT NULL,
    start_time timestamp without time zone,
    end_time timestamp without time zone,
    status character varying(10),
    commit_count bigint,
    read_count bigint,
    filter_count bigint,
    write_count bigint,
    read_skip_count bigint,
    write_skip_count bigint,
    process_skip_count bigint,
    rollback_count bigint,
    exit_code character varying(2500),
    exit_message character varying(2500),
    last_updated timestamp without time zone
);
CREATE TABLE public.batch_step_execution_context (
    step_execution_id bigint NOT NULL,
    short_context character varying(2500) NOT NULL,
    serialized_context text
);
CREATE SEQUENCE public.batch_step_execution_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.chunkwise_checkpoint (
    step_key character varying(32) NOT NULL,
    job_name text NOT NULL,
    step_name text NOT NULL,
    repository text NOT NULL,
    epoch bigint NOT NULL,
    seq bigint NOT NULL,
    owner text,
    state text
);
CREATE TABLE public.chunkwise_dedup (
    scope bytea NOT NULL,
    dedup_key bytea NOT NULL,
    seen_millis bigint NOT NULL,
    batch bigint NOT NULL
);
CREATE TABLE public.chunkwise_identity (
    job_name character varying(100) NOT NULL,
    parameter_names text NOT NULL
);
CREATE TABLE public.chunkwise_job_details (
    job_execution_id bigint NOT NULL,
    details text NOT NULL
);
CREATE TABLE public.chunkwise_lease (
    lease_key character varying(32) NOT NULL,
    token bigint NOT NULL,
    holder text NOT NULL,
    backend text NOT NULL,
    expires timestamp with time zone NOT NULL
);
CREATE TABLE public.chunkwise_note (
    topic character varying(100) NOT NULL,
    name character varying(100) NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.chunkwise_reject (
    step_key character varying(32) NOT NULL,
    job_name text NOT NULL,
    step_name text NOT NULL,
    number bigint NOT NULL,
    phase text NOT NULL,
    class text NOT NULL,
    message text NOT NULL,
    source text,
    line bigint,
    heading bytea NOT NULL,
    raw bytea,
    mended bytea,
    masked boolean NOT NULL,
    round bigint NOT NULL,
    resolved boolean NOT NULL,
    encoding text,
    line_end bytea,
    dedup_keys text NOT NULL,
    cause character varying(16) NOT NULL
);
CREATE TABLE public.chunkwise_repository (
    id character varying(32) NOT NULL,
    schema_version bigint NOT NULL
);
CREATE TABLE public.chunkwise_series (
    job_name character varying(100) NOT NULL,
    series_key character varying(32) NOT NULL,
    job_instance_id bigint NOT NULL
);
CREATE TABLE public.chunkwise_state (
    state_key character varying(32) NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    type text,
    value text,
    version bigint NOT NULL
);
CREATE TABLE public.chunkwise_step_details (
    step_execution_id bigint NOT NULL,
    retry_count bigint NOT NULL,
    details text NOT NULL
);
CREATE TABLE public.copied (
    n bigint
);
CREATE TABLE public.inbox (
    id bigint NOT NULL,
    message_id text DEFAULT gen_random_uuid(),
    headers text,
    body text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.inbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.numbers (
    n bigint,
    kind text
);
CREATE TABLE public.orders (
    id bigint,
    total numeric(8,2) NOT NULL,
    invoice bigint
);
CREATE TABLE public.taken (
    n bigint
);
CREATE TABLE public.visits (
    step character varying(20)
);
INSERT INTO public.batch_job_execution VALUES (1, 2, 1, '2026-12-31 11:23:41.18', '2026-12-31 11:23:41.18', '2026-12-31 11:23:41.237', 'COMPLETED', 'COMPLETED WITH SKIPS', '', '2026-12-31 11:23:41.237');
INSERT INTO public.batch_job_execution VALUES (2, 2, 2, '2026-12-31 11:23:41.288', '2026-12-31 11:23:41.288', '2026-12-31 11:23:41.365', 'COMPLETED', 'COMPLETED', '', '2026-12-31 11:23:41.365');
INSERT INTO public.batch_job_execution VALUES (3, 1, 3, '2026-12-31 11:23:41.425', '2026-12-31 11:23:41.425', NULL, 'STARTED', 'UNKNOWN', '', '2026-12-31 11:23:41.433');
INSERT INTO public.batch_job_execution VALUES (4, 1, 4, '2026-12-31 11:23:41.553', '2026-12-31 11:23:41.553', NULL, 'STARTED', 'UNKNOWN', '', '2026-12-31 11:23:41.563');
INSERT INTO public.batch_job_execution VALUES (5, 2, 5, '2026-12-31 11:23:41.693', '2026-12-31 11:23:41.693', NULL, 'STARTED', 'UNKNOWN', '', '2026-12-31 11:23:41.756');
INSERT INTO public.batch_job_execution VALUES (6, 4, 6, '2026-12-31 11:23:41.872', '2026-12-31 11:23:41.872', NULL, 'STARTED', 'UNKNOWN', '', '2026-12-31 11:23:42.021');
INSERT INTO public.batch_job_execution VALUES (7, 4, 7, '2026-12-31 11:23:42.146', '2026-12-31 11:23:42.146', NULL, 'STARTED', 'UNKNOWN', '', '2026-12-31 11:23:42.243');
INSERT INTO public.batch_job_execution VALUES (8, 2, 8, '2026-12-31 11:23:42.346', '2026-12-31 11:23:42.346', '2026-12-31 11:23:42.398', 'STOPPED', 'STOPPED', '', '2026-12-31 11:23:42.398');
INSERT INTO public.batch_job_execution VALUES (9, 2, 9, '2026-12-31 11:23:42.452', '2026-12-31 11:23:42.452', '2026-12-31 11:23:42.495', 'FAILED', 'FAILED', '`sh` failed with exit status: 1', '2026-12-31 11:23:42.495');
INSERT INTO public.batch_job_execution_context VALUES (1, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (2, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (3, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (4, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (5, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (6, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (7, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (8, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_context VALUES (9, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_job_execution_params VALUES (1, 'batch', 'java.lang.Long', '7', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (1, 'day', 'java.time.LocalDate', '2025-01-01', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (1, 'note', 'java.lang.String', 'Zoë''s', 'N');
INSERT INTO public.batch_job_execution_params VALUES (2, 'night', 'java.lang.Long', '1', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (3, 'batch', 'java.lang.Long', '7', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (3, 'day', 'java.time.LocalDate', '2025-01-02', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (3, 'note', 'java.lang.String', 'Zoë''s', 'N');
INSERT INTO public.batch_job_execution_params VALUES (4, 'night', 'java.lang.Long', '2', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (8, 'case', 'java.lang.String', 'stopped', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (8, 'status', 'java.lang.Long', '4', 'N');
INSERT INTO public.batch_job_execution_params VALUES (9, 'case', 'java.lang.String', 'failed', 'Y');
INSERT INTO public.batch_job_execution_params VALUES (9, 'status', 'java.lang.Long', '1', 'N');
INSERT INTO public.batch_job_instance VALUES (1, 0, 'load', 'afa8c64f092bbaaad54774762c49a784');
INSERT INTO public.batch_job_instance VALUES (2, 0, 'export', '358cbdc955bb395ef6ceeb8dfcd658c9');
INSERT INTO public.batch_job_instance VALUES (3, 0, 'load', '9fe327b888ed4a26d3bbb68f6e3984b1');
INSERT INTO public.batch_job_instance VALUES (4, 0, 'export', '5e631b47c6e813cb469d29703d6c81b8');
INSERT INTO public.batch_job_instance VALUES (5, 0, 'inbox', 'd41d8cd98f00b204e9800998ecf8427e');
INSERT INTO public.batch_job_instance VALUES (6, 0, 'keys', 'd41d8cd98f00b204e9800998ecf8427e');
INSERT INTO public.batch_job_instance VALUES (7, 0, 'flow', 'd41d8cd98f00b204e9800998ecf8427e');
INSERT INTO public.batch_job_instance VALUES (8, 0, 'review', '9db8a01bee4d993e6f830a455c484664');
INSERT INTO public.batch_job_instance VALUES (9, 0, 'review', '92fd7e221632cffce9549ac7ca6d692f');
INSERT INTO public.batch_step_execution VALUES (15, 3, 'inspect', 8, '2026-12-31 11:23:42.353', '2026-12-31 11:23:42.353', '2026-12-31 11:23:42.395', 'COMPLETED', 1, 0, 0, 0, 0, 0, 0, 0, 'REVIEW', '', '2026-12-31 11:23:42.395');
INSERT INTO public.batch_step_execution VALUES (1, 4, 'load', 1, '2026-12-31 11:23:41.19', '2026-12-31 11:23:41.19', '2026-12-31 11:23:41.231', 'COMPLETED', 1, 2, 0, 2, 1, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:41.232');
INSERT INTO public.batch_step_execution VALUES (9, 5, 'copy:partition0', 6, '2026-12-31 11:23:41.961', '2026-12-31 11:23:41.961', '2026-12-31 11:23:42.019', 'COMPLETED', 2, 4, 0, 4, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:42.019');
INSERT INTO public.batch_step_execution VALUES (16, 2, 'inspect', 9, '2026-12-31 11:23:42.458', '2026-12-31 11:23:42.458', '2026-12-31 11:23:42.493', 'FAILED', 0, 0, 0, 0, 0, 0, 0, 1, 'FAILED', '`sh` failed with exit status: 1', '2026-12-31 11:23:42.493');
INSERT INTO public.batch_step_execution VALUES (2, 4, 'export', 2, '2026-12-31 11:23:41.296', '2026-12-31 11:23:41.296', '2026-12-31 11:23:41.357', 'COMPLETED', 1, 2, 0, 2, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:41.358');
INSERT INTO public.batch_step_execution VALUES (10, 2, 'copy:partition1', 6, '2026-12-31 11:23:42.021', '2026-12-31 11:23:42.021', NULL, 'STARTED', 1, 2, 0, 2, 0, 0, 0, 0, 'EXECUTING', '', '2026-12-31 11:23:42.068');
INSERT INTO public.batch_step_execution VALUES (3, 3, 'load', 3, '2026-12-31 11:23:41.433', '2026-12-31 11:23:41.433', NULL, 'STARTED', 2, 5, 0, 4, 1, 1, 0, 3, 'EXECUTING', '', '2026-12-31 11:23:41.485');
INSERT INTO public.batch_step_execution VALUES (4, 2, 'export', 4, '2026-12-31 11:23:41.563', '2026-12-31 11:23:41.563', NULL, 'STARTED', 1, 2, 0, 2, 0, 0, 0, 0, 'EXECUTING', '', '2026-12-31 11:23:41.625');
INSERT INTO public.batch_step_execution VALUES (5, 3, 'send', 5, '2026-12-31 11:23:41.701', '2026-12-31 11:23:41.701', '2026-12-31 11:23:41.753', 'COMPLETED', 1, 8, 0, 8, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:41.753');
INSERT INTO public.batch_step_execution VALUES (11, 3, 'both.left.note', 7, '2026-12-31 11:23:42.152', '2026-12-31 11:23:42.152', '2026-12-31 11:23:42.183', 'COMPLETED', 1, 0, 0, 0, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:42.183');
INSERT INTO public.batch_step_execution VALUES (12, 3, 'both.right.note', 7, '2026-12-31 11:23:42.153', '2026-12-31 11:23:42.153', '2026-12-31 11:23:42.191', 'COMPLETED', 1, 0, 0, 0, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:42.191');
INSERT INTO public.batch_step_execution VALUES (6, 3, 'take', 5, '2026-12-31 11:23:41.756', '2026-12-31 11:23:41.756', NULL, 'STARTED', 2, 4, 0, 4, 0, 0, 0, 0, 'EXECUTING', '', '2026-12-31 11:23:41.812');
INSERT INTO public.batch_step_execution VALUES (7, 3, 'fill', 6, '2026-12-31 11:23:41.881', '2026-12-31 11:23:41.881', '2026-12-31 11:23:41.919', 'COMPLETED', 1, 12, 0, 12, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:41.919');
INSERT INTO public.batch_step_execution VALUES (8, 1, 'copy', 6, '2026-12-31 11:23:41.922', '2026-12-31 11:23:41.922', NULL, 'STARTED', 0, 0, 0, 0, 0, 0, 0, 0, 'EXECUTING', '', '2026-12-31 11:23:41.955');
INSERT INTO public.batch_step_execution VALUES (13, 3, 'round', 7, '2026-12-31 11:23:42.198', '2026-12-31 11:23:42.198', '2026-12-31 11:23:42.233', 'COMPLETED', 1, 0, 0, 0, 0, 0, 0, 0, 'COMPLETED', '', '2026-12-31 11:23:42.233');
INSERT INTO public.batch_step_execution VALUES (14, 2, 'round', 7, '2026-12-31 11:23:42.243', '2026-12-31 11:23:42.243', NULL, 'STARTED', 1, 0, 0, 0, 0, 0, 0, 0, 'EXECUTING', '', '2026-12-31 11:23:42.28');
INSERT INTO public.batch_step_execution_context VALUES (14, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (1, '{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.orders\"],\"opened_by\":1,\"has_rows\":true}"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (15, '{"@class":"java.util.HashMap","exit_status":["java.lang.Long",4]}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (2, '{"@class":"java.util.HashMap","mark.holder":"execution 2 of job `export`","mark.up_to":["java.lang.Long",3]}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (16, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (3, '{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.orders\"],\"opened_by\":3,\"has_rows\":true}"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (4, '{"@class":"java.util.HashMap","mark.above":["java.lang.Long",3],"mark.found":["java.lang.Long",3],"mark.holder":"execution 4 of job `export`","mark.up_to":["java.lang.Long",9]}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (5, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (6, '{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.taken\"],\"opened_by\":5,\"has_rows\":true}"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (7, '{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.numbers\"],\"opened_by\":6,\"has_rows\":true}"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (8, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (9, '{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",0]}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (10, '{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",1]}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (11, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (12, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.batch_step_execution_context VALUES (13, '{"@class":"java.util.HashMap"}', NULL);
INSERT INTO public.chunkwise_checkpoint VALUES ('2c57b71271bffa7733294f83e95af451', 'keys', 'copy:partition0', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 4, '27577/1798716221.965708', '{"format":1,"pass":0,"step_execution":9,"position":[{"key":["n"],"last":[["integer","4"]],"upper":[["integer","4"]],"rows":4}],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",0]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":4,"written":4,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":2,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"fc98e83d62f54cd7e94ae0f4acbabf28"},"plan":{"epoch":1,"random":991411594}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('ec5e68466b378675fbf0a97def438eec', 'keys', 'copy:partition1', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 2, '27580/1798716222.025589', '{"format":1,"pass":0,"step_execution":10,"position":[{"key":["n"],"last":[["integer","6"]],"upper":[["integer","8"]],"rows":2}],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",1]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"2a16e7ab5f251b576dd383bc1bf09d0b"},"plan":{"epoch":1,"random":991411594}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('e9397cf9732392f439d1be38b67d1bec', 'load', 'load', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 4, '27521/1798716221.195834', '{"format":1,"pass":0,"step_execution":1,"position":[[["",{"offset":30,"xxh3":2045153021531981168,"line":5,"last":"Lf","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.orders\"],\"opened_by\":1,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":1,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"COMPLETED","description":""},"rejects":1,"epoch":1,"branches":0,"lineage":{"id":"3ac4a9f20de83fd8e6cb53ca83beeeaf"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('70676a529ce6bfafc4af653d92e652d6', 'flow', 'both.left.note', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 2, '27594/1798716222.158464', '{"format":1,"pass":0,"step_execution":11,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"3f2ab9d22fc4234570ff5c9a9246764f"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('717aab88c1919d9d6973d5f9701eee5a', 'flow', 'both.right.note', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 2, '27595/1798716222.161226', '{"format":1,"pass":0,"step_execution":12,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"0c372f0de3fa7d0b5693b8edabe88ba1"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('efce242a5b9fd4e057483fbfe827302c', 'flow', 'round', 'c7d186f1498eafa4f8a1268959f7d41a', 2, 4, '27598/1798716222.251053', '{"format":1,"pass":1,"step_execution":14,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":2,"branches":0,"lineage":{"id":"7e3003390f0435a965ee5ae0f76c0f12"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('2c964a56afc415b69c478f365e1b9147', 'review', 'inspect', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 3, '27607/1798716222.358350', '{"format":1,"pass":0,"step_execution":15,"position":null,"marks":[],"context":{"@class":"java.util.HashMap","exit_status":["java.lang.Long",4]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"REVIEW","description":""},"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"837ef94206b97f4b28eeb84c7699305a"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('3e9ebdf6700feed401ed723ef8dab581', 'export', 'export', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 4, '27529/1798716221.301007', '{"format":1,"pass":0,"step_execution":2,"position":[{"key":["id"],"last":[["integer","3"]],"upper":[["integer","3"]],"rows":2}],"marks":[[{"file":[{"path":"{folder}/night-1.csv","length":23,"crc32":789534404,"layout":822735951}],"book":{"split":{"name":"night-1.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","mark.holder":"execution 2 of job `export`","mark.up_to":["java.lang.Long",3]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"COMPLETED","description":""},"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"45cc42c76ccbb0c0dacbad76bb92e841"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('1633b6976c11d9f3bf45abe35db7462d', 'keys', 'fill', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 2, '27572/1798716221.885257', '{"format":1,"pass":0,"step_execution":7,"position":[[["",{"offset":58,"xxh3":17626136615926963709,"line":14,"last":"Lf","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.numbers\"],\"opened_by\":6,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":12,"written":12,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"e216b8a31eb0116b19d94f701113cf59"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('df009aaf0b28045d889fa59af615ccb0', 'load', 'load', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 3, '27540/1798716221.440823', '{"format":1,"pass":0,"step_execution":3,"position":[[["",{"offset":48,"xxh3":12803937933219312489,"line":7,"last":"Text","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.orders\"],\"opened_by\":3,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":4,"filtered":0,"read_skips":1,"process_skips":0,"write_skips":1,"commits":2,"rollbacks":3,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":2,"epoch":1,"branches":0,"lineage":{"id":"5a9d5dd4d96b20d8a1ea5d0bf08a85e5"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('7fc72a649705e00dc769b38cf71890a9', 'inbox', 'take', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 3, '27562/1798716221.759976', '{"format":1,"pass":0,"step_execution":6,"position":[{"messages":4}],"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"public.taken\"],\"opened_by\":5,\"has_rows\":true}"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":4,"written":4,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":2,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"e6d9c630f7c6ababa5a2c01b9832549e"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('3d5f1747a5445a3147ebd30d222b7041', 'export', 'export', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 2, '27548/1798716221.568256', '{"format":1,"pass":0,"step_execution":4,"position":[{"key":["id"],"last":[["integer","6"]],"upper":[["integer","9"]],"rows":2}],"marks":[[{"file":[{"path":"{folder}/night-2.csv","length":23,"crc32":4078833820,"layout":822735951}],"book":{"split":{"name":"night-2.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","mark.above":["java.lang.Long",3],"mark.found":["java.lang.Long",3],"mark.holder":"execution 4 of job `export`","mark.up_to":["java.lang.Long",9]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"a027d559ba0e2400fba2a91b259c6684"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('71beafbd4140bf748fbaeeb42ea04253', 'inbox', 'send', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 2, '27560/1798716221.706795', '{"format":1,"pass":0,"step_execution":5,"position":[[["",{"offset":18,"xxh3":1288980964930627365,"line":10,"last":"Lf","may_be_utf8":false}]]],"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":8,"written":8,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"1bd941aeb7d0e446051a527379f1db7a"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('37502bc7efc1cffd55ce5dd87bce1e86', 'keys', 'copy', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 1, '27574/1798716221.925417', '{"format":1,"pass":0,"step_execution":8,"position":[{"id":{"epoch":1,"random":991411594},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"above":null,"start":{"key":["n"],"last":[],"upper":[["integer","4"]],"rows":0},"rows_before":0}]},{"share":[{"above":[["integer","4"]],"start":{"key":["n"],"last":[],"upper":[["integer","8"]],"rows":0},"rows_before":4}]},{"share":[{"above":[["integer","8"]],"start":{"key":["n"],"last":[],"upper":[["integer","12"]],"rows":0},"rows_before":8}]}]}],"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"ae494274ca630a787a7005d961fdfcc2"}}');
INSERT INTO public.chunkwise_checkpoint VALUES ('5b98f3ad09986adff24649e4f3a04963', 'review', 'inspect', 'c7d186f1498eafa4f8a1268959f7d41a', 1, 1, '27619/1798716222.462744', '{"format":1,"pass":0,"step_execution":16,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"2a203f7623a94de470372ce2413d5e52"}}');
INSERT INTO public.chunkwise_dedup VALUES ('\xa24110b295b52a671cc6c410c4ca667a', '\x46921be5d6763d4f72c6cb0d0cb2cc10', 1798716221804, -2257667632234688663);
INSERT INTO public.chunkwise_dedup VALUES ('\xa24110b295b52a671cc6c410c4ca667a', '\x801450dccb30a8b439d63e47dde7dd6a', 1798716221804, -2257667632234688663);
INSERT INTO public.chunkwise_dedup VALUES ('\xa24110b295b52a671cc6c410c4ca667a', '\xb71aa24e1899f190b6d927154bd56b33', 1798716221810, -3237717006796354484);
INSERT INTO public.chunkwise_dedup VALUES ('\xa24110b295b52a671cc6c410c4ca667a', '\xdba6958cbad05c11ab1f3d568c1562f6', 1798716221810, -3237717006796354484);
INSERT INTO public.chunkwise_identity VALUES ('load', '["batch","day"]');
INSERT INTO public.chunkwise_identity VALUES ('export', '["night"]');
INSERT INTO public.chunkwise_identity VALUES ('inbox', '[]');
INSERT INTO public.chunkwise_identity VALUES ('keys', '[]');
INSERT INTO public.chunkwise_identity VALUES ('flow', '[]');
INSERT INTO public.chunkwise_identity VALUES ('review', '["case"]');
INSERT INTO public.chunkwise_job_details VALUES (1, '{"source":"{folder}/load.toml","definition":"5566cc6d6ec7c26147f21e0a3d8e0ab4","failures":[],"killed":false,"earlier_steps":[],"series":"afa8c64f092bbaaad54774762c49a784","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (2, '{"source":"{folder}/export.toml","definition":"5b03e2ab900f0a5605bfa3862acec52b","failures":[],"killed":false,"earlier_steps":[],"series":"358cbdc955bb395ef6ceeb8dfcd658c9","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (3, '{"source":"{folder}/load.toml","definition":"5566cc6d6ec7c26147f21e0a3d8e0ab4","failures":[],"killed":false,"earlier_steps":[],"series":"9fe327b888ed4a26d3bbb68f6e3984b1","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (4, '{"source":"{folder}/export.toml","definition":"5b03e2ab900f0a5605bfa3862acec52b","failures":[],"killed":false,"earlier_steps":[],"series":"5e631b47c6e813cb469d29703d6c81b8","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (5, '{"source":"{folder}/inbox.toml","definition":"da0bcedaa7b28c18ae7889ca2901bd56","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (6, '{"source":"{folder}/keys.toml","definition":"e8d882d70edcdf55ff87d89e451cff9f","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (7, '{"source":"{folder}/flow.toml","definition":"3c1118e87a053a5b403d39f19fd4d832","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (8, '{"source":"{folder}/review.toml","definition":"0c68b4273f2f3bee05bd5ff56747bbe9","failures":[],"killed":false,"earlier_steps":[],"series":"9db8a01bee4d993e6f830a455c484664","replay_of":null}');
INSERT INTO public.chunkwise_job_details VALUES (9, '{"source":"{folder}/review.toml","definition":"0c68b4273f2f3bee05bd5ff56747bbe9","failures":[],"killed":false,"earlier_steps":[],"series":"92fd7e221632cffce9549ac7ca6d692f","replay_of":null}');
INSERT INTO public.chunkwise_lease VALUES ('a23f377819b03bcd5369ff9eda085cd9', -3859335137358146653, 'process 27533 on localhost', '27536/1798716221.411764', '2026-12-31 11:23:56.446878+00');
INSERT INTO public.chunkwise_lease VALUES ('450316646c3645191f5d63c45b57cd34', -3822395254453557238, 'process 27541 on localhost', '27544/1798716221.537900', '2026-12-31 11:23:56.574792+00');
INSERT INTO public.chunkwise_lease VALUES ('3e21b9c2dd81a2af0eeec4e5cbce3876', 5358513420161852958, 'process 27552 on localhost', '27555/1798716221.668672', '2026-12-31 11:23:56.765826+00');
INSERT INTO public.chunkwise_lease VALUES ('7c5c1f4ebca78bc259e3e9cb7847782a', -1576329814380517406, 'process 27564 on localhost', '27567/1798716221.852181', '2026-12-31 11:23:57.031518+00');
INSERT INTO public.chunkwise_lease VALUES ('c98879d719e5eb951882a37276590d53', -1388089555234661659, 'process 27583 on localhost', '27586/1798716222.108953', '2026-12-31 11:23:57.257903+00');
INSERT INTO public.chunkwise_reject VALUES ('e9397cf9732392f439d1be38b67d1bec', 'load', 'load', 1, 'read', 'data.conversion', 'column `total`: "many" is not a decimal number such as 1234.50', '{folder}/orders-2025-01-01.csv', 3, '\x69642c746f74616c0a', '\x322c6d616e79', NULL, false, 0, false, NULL, NULL, '', '09a93f853f6d5efa');
INSERT INTO public.chunkwise_reject VALUES ('df009aaf0b28045d889fa59af615ccb0', 'load', 'load', 1, 'write', 'data.constraint.not-null', 'table orders: null value in column "total" of relation "orders" violates not-null constraint: Failing row contains (5, null, 104)', '{folder}/orders-2025-01-02.csv', 3, '\x69642c746f74616c0a', '\x352c', NULL, false, 0, false, NULL, NULL, '', 'ca41cb441e426ca5');
INSERT INTO public.chunkwise_reject VALUES ('df009aaf0b28045d889fa59af615ccb0', 'load', 'load', 2, 'read', 'data.conversion', 'column `total`: "zwölf" is not a decimal number such as 1234.50', '{folder}/orders-2025-01-02.csv', 6, '\x69642c746f74616c0a', '\x382c7a77c3b66c66', NULL, false, 0, false, NULL, NULL, '', '09a93f853f6d5efa');
INSERT INTO public.chunkwise_repository VALUES ('c7d186f1498eafa4f8a1268959f7d41a', 1);
INSERT INTO public.chunkwise_series VALUES ('load', 'afa8c64f092bbaaad54774762c49a784', 1);
INSERT INTO public.chunkwise_series VALUES ('export', '358cbdc955bb395ef6ceeb8dfcd658c9', 2);
INSERT INTO public.chunkwise_series VALUES ('load', '9fe327b888ed4a26d3bbb68f6e3984b1', 3);
INSERT INTO public.chunkwise_series VALUES ('export', '5e631b47c6e813cb469d29703d6c81b8', 4);
INSERT INTO public.chunkwise_series VALUES ('inbox', 'd41d8cd98f00b204e9800998ecf8427e', 5);
INSERT INTO public.chunkwise_series VALUES ('keys', 'd41d8cd98f00b204e9800998ecf8427e', 6);
INSERT INTO public.chunkwise_series VALUES ('flow', 'd41d8cd98f00b204e9800998ecf8427e', 7);
INSERT INTO public.chunkwise_series VALUES ('review', '9db8a01bee4d993e6f830a455c484664', 8);
INSERT INTO public.chunkwise_series VALUES ('review', '92fd7e221632cffce9549ac7ca6d692f', 9);
INSERT INTO public.chunkwise_state VALUES ('5a54c5ac47e2a087e05fe14c6ac70d9c', 'sequence', 'invoice', 'integer', '106', 4);
INSERT INTO public.chunkwise_state VALUES ('5b4c99c57e287c230bcec2fbf7e2c248', 'mark', 'exported', 'integer', '3', 7);
INSERT INTO public.chunkwise_state VALUES ('a1f31f3f8517e47986b93e401fa8c500', 'holder of mark', 'exported', 'text', 'execution 4 of job `export`', 4);
INSERT INTO public.chunkwise_step_details VALUES (3, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":3,"position":[[["",{"offset":48,"xxh3":12803937933219312489,"line":7,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":48,"total":89},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":3}}');
INSERT INTO public.chunkwise_step_details VALUES (8, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":1,"position":[{"id":{"epoch":1,"random":991411594},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"above":null,"start":{"key":["n"],"last":[],"upper":[["integer","4"]],"rows":0},"rows_before":0}]},{"share":[{"above":[["integer","4"]],"start":{"key":["n"],"last":[],"upper":[["integer","8"]],"rows":0},"rows_before":4}]},{"share":[{"above":[["integer","8"]],"start":{"key":["n"],"last":[],"upper":[["integer","12"]],"rows":0},"rows_before":8}]}]}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":6},"is_managing":true}');
INSERT INTO public.chunkwise_step_details VALUES (6, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":3,"position":[{"messages":4}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":5}}');
INSERT INTO public.chunkwise_step_details VALUES (1, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":4,"position":[[["",{"offset":30,"xxh3":2045153021531981168,"line":5,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":30,"total":30},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":1}}');
INSERT INTO public.chunkwise_step_details VALUES (4, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":[{"key":["id"],"last":[["integer","6"]],"upper":[["integer","9"]],"rows":2}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":4}}');
INSERT INTO public.chunkwise_step_details VALUES (2, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":4,"position":[{"key":["id"],"last":[["integer","3"]],"upper":[["integer","3"]],"rows":2}],"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":2}}');
INSERT INTO public.chunkwise_step_details VALUES (5, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":[[["",{"offset":18,"xxh3":1288980964930627365,"line":10,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":18,"total":18},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":5}}');
INSERT INTO public.chunkwise_step_details VALUES (9, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":4,"position":[{"key":["n"],"last":[["integer","4"]],"upper":[["integer","4"]],"rows":4}],"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":991411594},"index":0}}');
INSERT INTO public.chunkwise_step_details VALUES (7, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":[[["",{"offset":58,"xxh3":17626136615926963709,"line":14,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":58,"total":58},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":6}}');
INSERT INTO public.chunkwise_step_details VALUES (11, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":7},"lane":{"name":"both.left","forks":[{"place":{"horizon":0,"furthest":0,"began":7},"has_run_a_step":false,"floor":0,"context":{"@class":"java.util.HashMap"}}],"context":{"@class":"java.util.HashMap"},"has_stopped_itself":false}}');
INSERT INTO public.chunkwise_step_details VALUES (10, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":[{"key":["n"],"last":[["integer","6"]],"upper":[["integer","8"]],"rows":2}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":991411594},"index":1}}');
INSERT INTO public.chunkwise_step_details VALUES (12, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":7},"lane":{"name":"both.right","forks":[{"place":{"horizon":0,"furthest":0,"began":7},"has_run_a_step":false,"floor":0,"context":{"@class":"java.util.HashMap"}}],"context":{"@class":"java.util.HashMap"},"has_stopped_itself":false}}');
INSERT INTO public.chunkwise_step_details VALUES (16, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":1,"position":null,"is_complete":false},"failures":[{"class":"command","message":"`sh` failed with exit status: 1","place":null,"hint":null}],"killed":false,"has_loose_work":true,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":9}}');
INSERT INTO public.chunkwise_step_details VALUES (13, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"exit_code":"COMPLETED","horizon":9223372036854775807,"furthest":9223372036854775807,"began":7}}');
INSERT INTO public.chunkwise_step_details VALUES (14, 0, '{"pass":1,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":4,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"exit_code":"COMPLETED","horizon":9223372036854775807,"furthest":9223372036854775807,"began":7}}');
INSERT INTO public.chunkwise_step_details VALUES (15, 0, '{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"postgres://postgres@{server}/{database}","sequence":3,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":8}}');
INSERT INTO public.copied VALUES (1);
INSERT INTO public.copied VALUES (2);
INSERT INTO public.copied VALUES (3);
INSERT INTO public.copied VALUES (4);
INSERT INTO public.copied VALUES (5);
INSERT INTO public.copied VALUES (6);
INSERT INTO public.inbox OVERRIDING SYSTEM VALUE VALUES (5, 'ac7af755-4623-43b4-b719-f8be6547283f', NULL, '{"n":1}', '2026-12-31 11:23:41.749619+00');
INSERT INTO public.inbox OVERRIDING SYSTEM VALUE VALUES (6, '2496405b-fb83-4c9b-92ec-5ff1aa23a7cf', NULL, '{"n":5}', '2026-12-31 11:23:41.749619+00');
INSERT INTO public.inbox OVERRIDING SYSTEM VALUE VALUES (7, '85c8a12f-40a5-4fc9-a87a-aa6db6d7dfe2', NULL, '{"n":2}', '2026-12-31 11:23:41.749619+00');
INSERT INTO public.inbox OVERRIDING SYSTEM VALUE VALUES (8, 'b30ed4b5-ef63-4b55-97e1-510a04e21e72', NULL, '{"n":6}', '2026-12-31 11:23:41.749619+00');
INSERT INTO public.numbers VALUES (1, 'a');
INSERT INTO public.numbers VALUES (2, 'a');
INSERT INTO public.numbers VALUES (3, 'a');
INSERT INTO public.numbers VALUES (4, 'a');
INSERT INTO public.numbers VALUES (5, 'a');
INSERT INTO public.numbers VALUES (6, 'b');
INSERT INTO public.numbers VALUES (7, 'b');
INSERT INTO public.numbers VALUES (8, 'b');
INSERT INTO public.numbers VALUES (9, 'c');
INSERT INTO public.numbers VALUES (10, 'c');
INSERT INTO public.numbers VALUES (11, 'c');
INSERT INTO public.numbers VALUES (12, 'c');
INSERT INTO public.orders VALUES (1, 1.10, 101);
INSERT INTO public.orders VALUES (3, 3.30, 102);
INSERT INTO public.orders VALUES (4, 4.40, 103);
INSERT INTO public.orders VALUES (6, 6.60, 104);
INSERT INTO public.orders VALUES (7, 7.70, 105);
INSERT INTO public.orders VALUES (9, 9.90, 106);
INSERT INTO public.taken VALUES (1);
INSERT INTO public.taken VALUES (2);
INSERT INTO public.taken VALUES (3);
INSERT INTO public.taken VALUES (4);
INSERT INTO public.visits VALUES ('left');
INSERT INTO public.visits VALUES ('right');
INSERT INTO public.visits VALUES ('round');
INSERT INTO public.visits VALUES ('round');
SELECT pg_catalog.setval('public.batch_job_execution_seq', 9, true);
SELECT pg_catalog.setval('public.batch_job_instance_seq', 9, true);
SELECT pg_catalog.setval('public.batch_step_execution_seq', 16, true);
SELECT pg_catalog.setval('public.inbox_id_seq', 8, true);
ALTER TABLE ONLY public.batch_job_execution_context
    ADD CONSTRAINT batch_job_execution_context_pkey PRIMARY KEY (job_execution_id);
ALTER TABLE ONLY public.batch_job_execution
    ADD CONSTRAINT batch_job_execution_pkey PRIMARY KEY (job_execution_id);
ALTER TABLE ONLY public.batch_job_instance
    ADD CONSTRAINT batch_job_instance_pkey PRIMARY KEY (job_instance_id);
ALTER TABLE ONLY public.batch_step_execution_context
    ADD CONSTRAINT batch_step_execution_context_pkey PRIMARY KEY (step_execution_id);
ALTER TABLE ONLY public.batch_step_execution
    ADD CONSTRAINT batch_step_execution_pkey PRIMARY KEY (step_execution_id);
ALTER TABLE ONLY public.chunkwise_checkpoint
    ADD CONSTRAINT chunkwise_checkpoint_pkey PRIMARY KEY (step_key);
ALTER TABLE ONLY public.chunkwise_dedup
    ADD CONSTRAINT chunkwise_dedup_pkey PRIMARY KEY (scope, dedup_key);
ALTER TABLE ONLY public.chunkwise_dedup
    ADD CONSTRAINT chunkwise_dedup_scope_seen_millis_dedup_key_key UNIQUE (scope, seen_millis, dedup_key);
ALTER TABLE ONLY public.chunkwise_identity
    ADD CONSTRAINT chunkwise_identity_pkey PRIMARY KEY (job_name, parameter_names);
ALTER TABLE ONLY public.chunkwise_job_details
    ADD CONSTRAINT chunkwise_job_details_pkey PRIMARY KEY (job_execution_id);
ALTER TABLE ONLY public.chunkwise_lease
    ADD CONSTRAINT chunkwise_lease_pkey PRIMARY KEY (lease_key);
ALTER TABLE ONLY public.chunkwise_note
    ADD CONSTRAINT chunkwise_note_pkey PRIMARY KEY (topic, name);
ALTER TABLE ONLY public.chunkwise_reject
    ADD CONSTRAINT chunkwise_reject_pkey PRIMARY KEY (step_key, number);
ALTER TABLE ONLY public.chunkwise_reject
    ADD CONSTRAINT chunkwise_reject_step_key_resolved_cause_number_key UNIQUE (step_key, resolved, cause, number);
ALTER TABLE ONLY public.chunkwise_repository
    ADD CONSTRAINT chunkwise_repository_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chunkwise_series
    ADD CONSTRAINT chunkwise_series_pkey PRIMARY KEY (job_name, series_key);
ALTER TABLE ONLY public.chunkwise_state
    ADD CONSTRAINT chunkwise_state_pkey PRIMARY KEY (state_key);
ALTER TABLE ONLY public.chunkwise_step_details
    ADD CONSTRAINT chunkwise_step_details_pkey PRIMARY KEY (step_execution_id);
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.batch_job_instance
    ADD CONSTRAINT job_inst_un UNIQUE (job_name, job_key);
CREATE INDEX chunkwise_executions ON public.batch_job_execution USING btree (job_instance_id, job_execution_id);
CREATE INDEX chunkwise_instances ON public.batch_job_instance USING btree (job_name, job_instance_id);
CREATE INDEX chunkwise_params ON public.batch_job_execution_params USING btree (job_execution_id);
CREATE INDEX chunkwise_statuses ON public.batch_job_execution USING btree (status, job_execution_id);
CREATE INDEX chunkwise_steps ON public.batch_step_execution USING btree (job_execution_id, step_name);
ALTER TABLE ONLY public.batch_job_execution_context
    ADD CONSTRAINT job_exec_ctx_fk FOREIGN KEY (job_execution_id) REFERENCES public.batch_job_execution(job_execution_id);
ALTER TABLE ONLY public.batch_job_execution_params
    ADD CONSTRAINT job_exec_params_fk FOREIGN KEY (job_execution_id) REFERENCES public.batch_job_execution(job_execution_id);
ALTER TABLE ONLY public.batch_step_execution
    ADD CONSTRAINT job_exec_step_fk FOREIGN KEY (job_execution_id) REFERENCES public.batch_job_execution(job_execution_id);
ALTER TABLE ONLY public.batch_job_execution
    ADD CONSTRAINT job_inst_exec_fk FOREIGN KEY (job_instance_id) REFERENCES public.batch_job_instance(job_instance_id);
ALTER TABLE ONLY public.batch_step_execution_context
    ADD CONSTRAINT step_exec_ctx_fk FOREIGN KEY (step_execution_id) REFERENCES public.batch_step_execution(step_execution_id);
