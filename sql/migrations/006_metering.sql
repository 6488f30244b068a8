-- The part of it_energy_j that a meter, a BMC or RAPL gave.
ALTER TABLE ledger_by_site ADD measured_j bigint NOT NULL DEFAULT 0;

ALTER TABLE ledger
    ADD measured_j bigint NOT NULL DEFAULT 0,
    -- The part of it_energy_j that came from hosts' readings, measured or not.
    ADD reported_j bigint NOT NULL DEFAULT 0,
    -- The seconds of the hour that the rest stands for, until readings cover them.
    ADD unreported int4multirange NOT NULL DEFAULT '{[0,3600)}',
    -- The part of cost_saved that does not follow energy.
    ADD operating_saved float8 NOT NULL DEFAULT 0;

-- Reports on their way from the API to the leader, which deletes them as it counts them.
CREATE TABLE host_reports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    host text NOT NULL,
    received timestamptz NOT NULL,
    body text NOT NULL -- JSON
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0);
ALTER TABLE host_reports ALTER body SET STORAGE EXTERNAL;

-- What the leader keeps of each host that has reported.
CREATE TABLE host_meters (
    name text PRIMARY KEY,
    agent_heard timestamptz, -- these four are from its agent's last report
    clock_skew_s float8,
    sets_frequency boolean NOT NULL,
    findings text, -- JSON: abilities, leases and the power limit in force
    read_until timestamptz, -- these three are of its last reading
    power_w float8,
    measured_share float8,
    account text NOT NULL, -- JSON: how far its readings are counted, and those not yet in the ledger
    package_limit_w float8 CHECK (package_limit_w > 0) -- as ordered
) WITH (fillfactor = 40, toast_tuple_target = 8160);

-- The shares that should be running on real hosts, for a report's reply to find by host.
CREATE TABLE host_tasks (
    host text,
    job_id bigint,
    first_rank integer,
    attempt integer NOT NULL,
    tasks integer NOT NULL,
    cores integer NOT NULL, -- of each
    frequency_ghz float8 NOT NULL,
    launched timestamptz NOT NULL,
    PRIMARY KEY (host, job_id, first_rank)
);
CREATE INDEX host_tasks_by_job ON host_tasks (job_id);

-- What has been learnt of each server model. The texts are JSON.
CREATE TABLE power_models (
    name text PRIMARY KEY,
    learning text NOT NULL, -- the samples and the sums of migrations
    fit text, -- the latest, as the API shows it
    adopted text, -- the model's `fitted` key
    adopted_at timestamptz
);
