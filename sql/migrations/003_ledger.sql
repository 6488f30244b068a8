-- The ledger again, summed for reports over long periods: by hour and by day of UTC.
CREATE TABLE ledger_by_site (
    span_s integer CHECK (span_s IN (3600, 86400)),
    start timestamptz,
    site text,
    project text, -- '' for jobs without one; '(idle)', '(vms)' or '(migrations)' for no job
    modelled boolean NOT NULL,
    simulated boolean NOT NULL,
    synthetic boolean NOT NULL,
    estimated boolean NOT NULL,
    it_energy_j bigint NOT NULL,
    energy_j bigint NOT NULL,
    carbon_g float8 NOT NULL,
    water_l float8 NOT NULL,
    revenue float8 NOT NULL,
    energy_cost float8 NOT NULL,
    carbon_tax float8 NOT NULL,
    operating_cost float8 NOT NULL,
    sales_tax float8 NOT NULL,
    corporation_tax float8 NOT NULL,
    carbon_saved_g float8 NOT NULL,
    cost_saved float8 NOT NULL,
    PRIMARY KEY (span_s, start, site, project),
    CONSTRAINT starts_on_boundary CHECK (date_part('epoch', start)::bigint % span_s = 0),
    CONSTRAINT has_source CHECK (modelled OR simulated),
    CONSTRAINT energy_is_not_negative CHECK (it_energy_j >= 0 AND energy_j >= 0)
) WITH (fillfactor = 80);

CREATE TYPE owner_kind AS ENUM ('idle', 'job', 'vm', 'migration');

-- What each owner used on each host in each hour. A VM's migrations count as one owner.
CREATE TABLE ledger (
    host text,
    owner owner_kind,
    job_id bigint,
    vm_uuid text COLLATE "C",
    LIKE ledger_by_site INCLUDING CONSTRAINTS,
    PRIMARY KEY (start, host, owner, job_id, vm_uuid, site),
    CONSTRAINT spans_an_hour CHECK (span_s = 3600),
    CONSTRAINT job_is_named CHECK (job_id >= 0 AND (owner = 'job') = (job_id <> 0)),
    CONSTRAINT vm_is_named CHECK ((owner IN ('vm', 'migration')) = (vm_uuid <> ''))
) WITH (fillfactor = 80);
CREATE INDEX ledger_by_job ON ledger (job_id) WHERE job_id <> 0;
CREATE INDEX ledger_by_vm ON ledger (vm_uuid) WHERE vm_uuid <> '';
