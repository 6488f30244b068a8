-- A new job is one that the core has not claimed yet. Users see it as queued.
CREATE TYPE job_state AS ENUM
    ('new', 'queued', 'planned', 'running', 'succeeded', 'failed', 'cancelled');

CREATE TABLE jobs (
    id bigserial PRIMARY KEY,

    -- Desired, and written by the API.
    submitted timestamptz NOT NULL,
    spec text NOT NULL, -- JSON; as text, its length is known without reading it
    project text,
    deadline timestamptz,
    idempotency_key text,
    cancel_requested boolean NOT NULL DEFAULT false,

    -- Observed, and written by the core. The API itself cancels a job that has not launched.
    state job_state NOT NULL DEFAULT 'new',
    cancel_claimed boolean NOT NULL DEFAULT false,
    site text,
    model text,
    driver text,
    planned_start timestamptz,
    planned_end timestamptz,
    frequency_ghz float8,
    attempt integer NOT NULL DEFAULT 0,
    reason text,

    CONSTRAINT slot_is_held CHECK (
        state NOT IN ('planned', 'running')
        OR (site, model, driver, planned_start, planned_end, frequency_ghz) IS NOT NULL),
    CONSTRAINT run_has_attempt CHECK (attempt > 0 OR state NOT IN ('running', 'succeeded')),
    CONSTRAINT cancel_was_requested CHECK (cancel_requested OR NOT cancel_claimed)
);
CREATE INDEX jobs_by_state ON jobs (state, id);
CREATE INDEX jobs_to_cancel ON jobs (id) WHERE cancel_requested AND NOT cancel_claimed;
CREATE UNIQUE INDEX jobs_by_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TYPE outcome AS ENUM
    ('none', 'exited', 'cancelled', 'time_limit', 'boot_failed', 'lost', 'unreachable');

CREATE TABLE attempts (
    job_id bigint REFERENCES jobs,
    number integer CHECK (number > 0),
    site text NOT NULL,
    shares json NOT NULL, -- [{"host", "tasks", "cores"}], in order of rank
    frequency_ghz float8 NOT NULL,
    launched timestamptz NOT NULL,
    ready timestamptz,

    -- Desired: 'none' while it should run, and otherwise why it should be gone.
    outcome outcome NOT NULL,

    -- Observed.
    started timestamptz,
    exited timestamptz,
    ended timestamptz,
    exit_code integer,

    PRIMARY KEY (job_id, number),
    CONSTRAINT exit_has_code CHECK ((outcome = 'exited') = (exit_code IS NOT NULL)),
    CONSTRAINT end_has_outcome CHECK (ended IS NULL OR outcome <> 'none')
);
CREATE UNIQUE INDEX one_open_attempt ON attempts (job_id) WHERE ended IS NULL;

-- Apart from jobs, whose rows change more often. Compressing these would slow every turn.
CREATE TABLE explanations (
    job_id bigint PRIMARY KEY REFERENCES jobs,
    explanation text NOT NULL -- JSON
) WITH (toast_tuple_target = 8160);

CREATE TABLE log_chunks (
    job_id bigint REFERENCES jobs,
    attempt integer,
    rank integer CHECK (rank >= 0),
    stream integer CHECK (stream IN (0, 1)), -- standard output, standard error
    end_offset bigint,
    bytes bytea NOT NULL CHECK (length(bytes) BETWEEN 1 AND end_offset),
    PRIMARY KEY (job_id, attempt, rank, stream, end_offset)
);
