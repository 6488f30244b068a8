-- What a job's saving was measured against, so that it can be measured again with later signals.
ALTER TABLE ledger
    ADD baseline_from_s integer, -- the part of the job's work; NULL if the row has none
    ADD baseline_to_s integer,
    ADD baseline_core_s float8 NOT NULL DEFAULT 0,
    ADD baseline_it_j bigint NOT NULL DEFAULT 0, -- the row's energy then, which meters may change
    ADD baseline_transfer_g float8 NOT NULL DEFAULT 0, -- of moving the job's files
    ADD baseline_transfer_cost float8 NOT NULL DEFAULT 0; -- energy and carbon tax

-- A large settlement's entries on their way into the ledger, a few hundred to a row. When the last
-- row has gone, settled_until moves up to booked_until.
ALTER TABLE installation ADD booked_until timestamptz;
CREATE TABLE ledger_backlog (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    start timestamptz[], host text[], owner owner_kind[], job_id bigint[], vm_uuid text[],
    site text[], from_s bigint[], to_s bigint[], operating_saved float8[], traits bigint[],
    modelled boolean[], simulated boolean[], synthetic boolean[], estimated boolean[],
    it_energy_j bigint[], energy_j bigint[], carbon_g float8[], revenue float8[],
    energy_cost float8[], carbon_tax float8[], operating_cost float8[], sales_tax float8[],
    corporation_tax float8[], carbon_saved_g float8[], cost_saved float8[], water_l float8[],
    measured_j bigint[], network_j bigint[], onsite_j bigint[], core_s float8[],
    embodied_g float8[], baseline_from_s bigint[], baseline_to_s bigint[],
    baseline_core_s float8[], baseline_it_j bigint[], baseline_transfer_g float8[],
    baseline_transfer_cost float8[]
);

-- The jobs' hours of ledger_by_site without their projects, of which there may be many.
CREATE TABLE job_load (
    start timestamptz,
    site text,
    modelled boolean,
    simulated boolean,
    row_count bigint NOT NULL, -- of the ledger; a sum of none is to be ignored
    it_energy_j bigint NOT NULL,
    measured_j bigint NOT NULL,
    PRIMARY KEY (start, site, modelled, simulated)
) WITH (fillfactor = 80);

INSERT INTO job_load
SELECT start, site, modelled, simulated, sum(row_count), sum(it_energy_j), sum(measured_j)
FROM ledger_by_site WHERE span_s = 3600 AND project NOT LIKE '(%' GROUP BY 1, 2, 3, 4;

CREATE OR REPLACE FUNCTION follow_ledger() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    added ledger[];
    removed ledger[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM ledger_by_site;
        DELETE FROM ledger_by_owner;
        DELETE FROM job_bounds;
        DELETE FROM job_load;
    END IF;
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        SELECT array_agg(new_rows::ledger) INTO added FROM new_rows;
    END IF;
    IF TG_OP IN ('UPDATE', 'DELETE') THEN
        SELECT array_agg(old_rows::ledger) INTO removed FROM old_rows;
    END IF;
    IF added IS NOT NULL OR removed IS NOT NULL THEN
        PERFORM ledger_roll_up(added, removed);
        INSERT INTO job_load AS stored
        SELECT start, site, modelled, simulated, sum(sign), sum(sign * it_energy_j),
            sum(sign * measured_j)
        FROM (SELECT 1 AS sign, * FROM unnest(added)
            UNION ALL SELECT -1, * FROM unnest(removed)) AS change
        WHERE job_id <> 0 GROUP BY 1, 2, 3, 4
        ON CONFLICT (start, site, modelled, simulated) DO UPDATE SET
            row_count = stored.row_count + excluded.row_count,
            it_energy_j = stored.it_energy_j + excluded.it_energy_j,
            measured_j = stored.measured_j + excluded.measured_j;
    END IF;
    RETURN NULL;
END $$;

-- JSON, as attempts.shares: where the core has chosen a planned job's hosts, for the next to keep.
ALTER TABLE jobs ADD planned_shares text;
