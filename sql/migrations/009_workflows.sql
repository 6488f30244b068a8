-- Jobs that were submitted together. Ids come from the jobs' sequence, so one id names one thing.
-- A single job that waits for others has a row of the kind 'job', with its own id, for its key.
CREATE TABLE workflows (
    id bigint PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('job', 'array', 'workflow')),
    name text,
    project text,
    submitted timestamptz NOT NULL,
    deadline timestamptz, -- the last of its jobs'
    job_count integer NOT NULL CHECK (job_count > 0),
    critical_path_s float8 NOT NULL,
    idempotency_key text UNIQUE,
    digest text, -- of what was submitted under that key
    CONSTRAINT key_has_digest CHECK ((idempotency_key IS NULL) = (digest IS NULL))
);

-- What an array's tasks share, or several steps that wait for the same jobs.
CREATE TABLE cohorts (
    id bigint PRIMARY KEY,
    parents bigint[],
    shared text -- JSON: an array's indices, script and env
);

-- No foreign keys: the rows are written together, and checking them would double the cost.
ALTER TABLE jobs
    ADD workflow_id bigint,
    ADD cohort_id bigint, -- null if `parents` says all
    ADD parents bigint[], -- each has a lower id, so the core hears of it first
    ADD array_index integer,
    ADD head_s float8, -- null for a job that stands alone
    ADD tail_s float8,
    ADD due timestamptz;
CREATE INDEX jobs_by_workflow ON jobs (workflow_id, id) WHERE workflow_id IS NOT NULL;
