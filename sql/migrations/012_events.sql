-- The last day's events, a row for each of the leader's turns that had any. Only the leader writes,
-- so ids commit in order.
CREATE TABLE events (
    last_id bigint PRIMARY KEY, -- the lines count up to this
    count integer NOT NULL CHECK (count > 0),
    time timestamptz NOT NULL,
    lines text NOT NULL, -- each is the project, the kind and JSON, with tabs between
    jobs_succeeded bigint NOT NULL, -- these two since the first row ever
    jobs_failed bigint NOT NULL
);
ALTER TABLE events ALTER lines SET STORAGE EXTERNAL;

-- The most that /metrics has shown of each sum. A correction may lower the ledger's, and Prometheus
-- would take a counter that falls for one that started again from zero.
CREATE TABLE counter_peaks (
    site text PRIMARY KEY,
    most_energy_j float8 NOT NULL,
    most_measured_j float8 NOT NULL,
    most_carbon_g float8 NOT NULL,
    most_water_l float8 NOT NULL
);
