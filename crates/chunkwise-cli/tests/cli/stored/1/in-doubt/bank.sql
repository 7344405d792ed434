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
CREATE TABLE public.chunkwise_state (
    state_key character varying(32) NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    type text,
    value text,
    version bigint NOT NULL
);
CREATE TABLE public.numbers (
    n bigint,
    kind text
);
INSERT INTO public.chunkwise_checkpoint VALUES ('53af7a9cd55bf50725fe94078422b105', 'branches', 'copy', 'dae4ec23fa6ef82437262ff1e7f5024f', 1, 2, '27945/1798716226.419887', '''chunkwise-dffe03b81415e1384c56f9e5c473a076-2768df0999d05ee4-1-2''');
INSERT INTO public.numbers VALUES (1, 'a');
INSERT INTO public.numbers VALUES (2, 'a');
INSERT INTO public.numbers VALUES (3, 'a');
INSERT INTO public.numbers VALUES (4, 'a');
INSERT INTO public.numbers VALUES (5, 'a');
ALTER TABLE ONLY public.chunkwise_checkpoint
    ADD CONSTRAINT chunkwise_checkpoint_pkey PRIMARY KEY (step_key);
ALTER TABLE ONLY public.chunkwise_dedup
    ADD CONSTRAINT chunkwise_dedup_pkey PRIMARY KEY (scope, dedup_key);
ALTER TABLE ONLY public.chunkwise_dedup
    ADD CONSTRAINT chunkwise_dedup_scope_seen_millis_dedup_key_key UNIQUE (scope, seen_millis, dedup_key);
ALTER TABLE ONLY public.chunkwise_reject
    ADD CONSTRAINT chunkwise_reject_pkey PRIMARY KEY (step_key, number);
ALTER TABLE ONLY public.chunkwise_reject
    ADD CONSTRAINT chunkwise_reject_step_key_resolved_cause_number_key UNIQUE (step_key, resolved, cause, number);
ALTER TABLE ONLY public.chunkwise_state
    ADD CONSTRAINT chunkwise_state_pkey PRIMARY KEY (state_key);
