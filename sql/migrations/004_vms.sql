-- The core's records of web VMs. `record` is the JSON that the core is restored from and that the
-- API shows; the columns beside it repeat what queries and constraints need.
ALTER TABLE installation ADD control text; -- JSON

CREATE TYPE vm_state AS ENUM ('running', 'paused', 'stopped', 'missing', 'forgotten');

-- A forgotten VM keeps its row, to give a name to its part of the ledger.
CREATE TABLE vms (
    uuid text COLLATE "C" PRIMARY KEY CHECK (length(uuid) = 36),
    name text COLLATE "C" NOT NULL CHECK (name <> ''),
    state vm_state NOT NULL,
    host text,
    site text,
    record text NOT NULL,
    CONSTRAINT host_has_site CHECK ((host IS NULL) = (site IS NULL))
);
CREATE INDEX vms_by_name ON vms (name, uuid) WHERE state <> 'forgotten';
CREATE INDEX vms_by_host ON vms (host, name) WHERE state <= 'paused';

-- Apart, so that a round of samples rewrites only these narrow rows, in place.
CREATE TABLE vm_usage (
    uuid text COLLATE "C" PRIMARY KEY REFERENCES vms,
    used_ghz float8 CHECK (used_ghz >= 0),
    usage text -- JSON
) WITH (fillfactor = 50);

CREATE TYPE migration_state AS ENUM ('waiting', 'running', 'succeeded', 'failed', 'aborted');

CREATE TABLE migrations (
    id integer PRIMARY KEY CHECK (id > 0),
    vm_uuid text COLLATE "C" NOT NULL REFERENCES vms,
    state migration_state NOT NULL,
    source text, -- null if the host has left the fleet
    destination text,
    started timestamptz,
    ended timestamptz,
    keeps_disks boolean NOT NULL,
    record text NOT NULL,
    CONSTRAINT goes_elsewhere CHECK (source <> destination),
    CONSTRAINT run_has_start CHECK (started IS NOT NULL OR state NOT IN ('running', 'succeeded')),
    CONSTRAINT outcome_has_end CHECK ((state > 'running') = (ended IS NOT NULL)),
    CONSTRAINT disks_were_left CHECK (state = 'succeeded' OR NOT keeps_disks)
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX one_open_migration ON migrations (vm_uuid) WHERE state <= 'running';
CREATE INDEX migrations_by_state ON migrations (state, id);
CREATE INDEX migrations_by_vm ON migrations (vm_uuid, id);
CREATE INDEX migrations_by_start ON migrations (started);
CREATE INDEX migrations_with_disks ON migrations (id) WHERE keeps_disks;

CREATE TYPE plan_state AS ENUM
    ('recommended', 'pending', 'running', 'done', 'rejected', 'expired', 'superseded');

CREATE TABLE plans (
    id integer PRIMARY KEY CHECK (id > 0),
    state plan_state NOT NULL,
    created timestamptz NOT NULL,
    lapsed boolean NOT NULL, -- over, with no decision and no move made
    move_count integer NOT NULL CHECK (move_count > 0),
    record text NOT NULL, -- without its moves, which a list leaves out
    moves text NOT NULL
);
CREATE INDEX plans_by_state ON plans (state, id);
CREATE INDEX plans_lapsed ON plans (created) WHERE lapsed;

CREATE TABLE host_records (
    name text PRIMARY KEY,
    record text NOT NULL
);
