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

-- As ledger_by_site, with '(jobs)' in the place of each project, of which there may be many.
CREATE TABLE ledger_by_kind (LIKE ledger_by_site INCLUDING INDEXES) WITH (fillfactor = 80);

-- Fills it, and makes ledger_roll_up_kinds(added, removed).
DO $make$
DECLARE
    kind text := $$CASE WHEN starts_with(project, '(') THEN project ELSE '(jobs)' END$$;
    labels text := 'modelled, simulated, synthetic, estimated, traits';
    sums text;
    additions text;
BEGIN
    SELECT string_agg(format('sum(sign * %1$I) AS %1$I', attname), ', ' ORDER BY attnum),
           string_agg(format('%1$I = stored.%1$I + excluded.%1$I', attname), ', ')
        INTO sums, additions FROM pg_attribute
        WHERE attrelid = 'ledger_by_kind'::regclass AND attnum > (SELECT attnum FROM pg_attribute
            WHERE attrelid = 'ledger_by_kind'::regclass AND attname = 'traits');
    EXECUTE format('INSERT INTO ledger_by_kind SELECT span_s, start, site, %1$s, %2$s, %3$s
        FROM (SELECT 1 AS sign, * FROM ledger_by_site) AS stored GROUP BY 1, 2, 3, 4, %2$s',
        kind, labels, sums);
    EXECUTE format($function$
        CREATE FUNCTION ledger_roll_up_kinds(added ledger[], removed ledger[]) RETURNS void
        LANGUAGE plpgsql AS $body$
        DECLARE
            emptied tid[];
        BEGIN
            WITH saved AS (
                INSERT INTO ledger_by_kind AS stored
                SELECT spans.span_s, date_bin(spans.span, start, '1970-01-05Z'), site, kind, %2$s,
                    %3$s
                FROM (SELECT 1 AS sign, start, site, %1$s AS kind, %2$s, %3$s
                        FROM (SELECT 1 AS sign, 1 AS row_count, * FROM unnest(added)
                            UNION ALL SELECT -1, 1, * FROM unnest(removed)) AS change
                        GROUP BY 2, 3, 4, %2$s) AS hours,
                    (VALUES (3600, interval '1 hour'), (86400, '24 hours'), (604800, '168 hours'))
                        AS spans (span_s, span)
                GROUP BY 1, 2, 3, 4, %2$s
                ON CONFLICT ON CONSTRAINT ledger_by_kind_pkey DO UPDATE SET %4$s
                RETURNING ctid, row_count)
            SELECT array_agg(ctid) INTO emptied FROM saved WHERE row_count = 0;
            IF emptied IS NOT NULL THEN
                DELETE FROM ledger_by_kind WHERE ctid = ANY (emptied);
            END IF;
        END $body$$function$, kind, labels, sums, additions);
END $make$;

CREATE OR REPLACE FUNCTION follow_ledger() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    added ledger[];
    removed ledger[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM ledger_by_site;
        DELETE FROM ledger_by_owner;
        DELETE FROM job_bounds;
        DELETE FROM ledger_by_kind;
    END IF;
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        SELECT array_agg(new_rows::ledger) INTO added FROM new_rows;
    END IF;
    IF TG_OP IN ('UPDATE', 'DELETE') THEN
        SELECT array_agg(old_rows::ledger) INTO removed FROM old_rows;
    END IF;
    IF added IS NOT NULL OR removed IS NOT NULL THEN
        PERFORM ledger_roll_up(added, removed);
        PERFORM ledger_roll_up_kinds(added, removed);
    END IF;
    RETURN NULL;
END $$;

-- JSON, as attempts.shares: where the core has chosen a planned job's hosts, for the next to keep.
ALTER TABLE jobs ADD planned_shares text;
