-- Every sum of the ledger follows it through the triggers at the end, and nothing else writes one.
-- A sum's labels are part of its key, so taking a row out again takes its labels out too.

ALTER TABLE ledger
    ADD core_s float8 NOT NULL DEFAULT 0,
    ADD embodied_g float8 NOT NULL DEFAULT 0,
    ADD traits integer NOT NULL DEFAULT 201; -- see models/traits.h; this says that nothing is known

DROP INDEX ledger_by_job, ledger_by_vm;
CREATE INDEX ledger_by_job ON ledger (job_id, start) WHERE job_id <> 0;
CREATE INDEX ledger_by_vm ON ledger (vm_uuid, start) WHERE vm_uuid <> '';
CREATE INDEX ledger_by_project ON ledger (project, start) WHERE owner <> 'idle';

-- By hour, day and week. All spans count from a Monday's midnight, UTC.
DROP TABLE ledger_by_site;
CREATE TABLE ledger_by_site (
    span_s integer,
    start timestamptz,
    site text,
    project text, -- '' for jobs without one; '(idle)', '(vms)' or '(migrations)'
    modelled boolean,
    simulated boolean,
    synthetic boolean,
    estimated boolean,
    traits integer,
    row_count bigint NOT NULL, -- of the ledger; the sum goes with the last
    it_energy_j bigint NOT NULL,
    energy_j bigint NOT NULL,
    measured_j bigint NOT NULL,
    network_j bigint NOT NULL,
    onsite_j bigint NOT NULL,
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
    core_s float8 NOT NULL,
    embodied_g float8 NOT NULL,
    CONSTRAINT site_sum PRIMARY KEY
        (span_s, start, site, project, modelled, simulated, synthetic, estimated, traits)
) WITH (fillfactor = 80);

-- Jobs and migrations by day, and VMs by day, week and four weeks. Their hours are in the ledger.
CREATE TABLE ledger_by_owner (
    job_id bigint,
    vm_uuid text COLLATE "C",
    LIKE ledger_by_site,
    CONSTRAINT owner_sum PRIMARY KEY (job_id, vm_uuid, span_s, start, site, project,
                                      modelled, simulated, synthetic, estimated, traits)
) WITH (fillfactor = 80);
CREATE INDEX owners_by_project ON ledger_by_owner (project, span_s, start);

-- The most that a job can come to in any period, so that the largest are found without the rest.
CREATE TABLE job_bounds (
    job_id bigint PRIMARY KEY,
    first_hour timestamptz NOT NULL,
    last_hour timestamptz NOT NULL,
    carbon_g float8 NOT NULL,
    revenue float8 NOT NULL,
    project text NOT NULL,
    site text -- null for several
);
CREATE INDEX jobs_by_carbon ON job_bounds (carbon_g DESC, job_id, first_hour, last_hour)
    INCLUDE (project, site);
CREATE INDEX jobs_by_revenue ON job_bounds (revenue DESC, job_id, first_hour, last_hour)
    INCLUDE (project, site);

-- Makes ledger_roll_up(added, removed). Its text is put together here, so that the figures are
-- listed once.
DO $make$
DECLARE
    figures text[] := '{it_energy_j, energy_j, measured_j, network_j, onsite_j, carbon_g, water_l,
        revenue, energy_cost, carbon_tax, operating_cost, sales_tax, corporation_tax,
        carbon_saved_g, cost_saved, core_s, embodied_g}';
    changes text := '(SELECT 1 AS sign, * FROM unnest(added)
        UNION ALL SELECT -1, * FROM unnest(removed)) AS change';
    add_to text := $add$
        WITH saved AS (
            INSERT INTO ledger_by_%1$s AS stored
            SELECT %2$s spans.span_s, date_bin(spans.span, start, '1970-01-05Z') AS span_start,
                site, project, modelled, simulated, synthetic, estimated, traits, sum(sign), %4$s
            FROM %6$s,
                (VALUES (3600, interval '1 hour'), (86400, '24 hours'), (604800, '168 hours'),
                    (2419200, '672 hours')) AS spans (span_s, span)
            WHERE %3$s
            GROUP BY %2$s spans.span_s, span_start, site, project,
                modelled, simulated, synthetic, estimated, traits
            ON CONFLICT ON CONSTRAINT %1$s_sum
                DO UPDATE SET row_count = stored.row_count + excluded.row_count, %5$s
            RETURNING ctid, row_count)
        SELECT array_agg(ctid) INTO emptied FROM saved WHERE row_count = 0;
        IF emptied IS NOT NULL THEN
            DELETE FROM ledger_by_%1$s WHERE ctid = ANY (emptied);
        END IF;$add$;
    sums text;
    additions text;
BEGIN
    SELECT string_agg(format('sum(sign * %I)', figure), ', ' ORDER BY place),
           string_agg(format('%1$I = stored.%1$I + excluded.%1$I', figure), ', ')
        INTO sums, additions FROM unnest(figures) WITH ORDINALITY AS listed (figure, place);
    EXECUTE format($function$
        CREATE FUNCTION ledger_roll_up(added ledger[], removed ledger[]) RETURNS void
        LANGUAGE plpgsql AS $body$
        DECLARE
            emptied tid[];
        BEGIN
            %s
            %s
            INSERT INTO job_bounds AS stored
            SELECT job_id, min(start), max(start), sum(sign * greatest(carbon_g, 0)),
                sum(sign * greatest(revenue, 0)), min(project),
                CASE WHEN min(site) = max(site) THEN min(site) END
            FROM %s WHERE job_id <> 0 GROUP BY job_id
            ON CONFLICT (job_id) DO UPDATE SET
                first_hour = least(stored.first_hour, excluded.first_hour),
                last_hour = greatest(stored.last_hour, excluded.last_hour),
                carbon_g = stored.carbon_g + excluded.carbon_g,
                revenue = stored.revenue + excluded.revenue,
                site = CASE WHEN stored.site = excluded.site THEN stored.site END;
        END $body$$function$,
        format(add_to, 'site', '', 'spans.span_s <= 604800', sums, additions, changes),
        format(add_to, 'owner', 'job_id, vm_uuid,',
            $$owner <> 'idle' AND (spans.span_s = 86400 OR spans.span_s > 86400 AND owner = 'vm')$$,
            sums, additions, changes),
        changes);
END $make$;

CREATE FUNCTION follow_ledger() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    added ledger[];
    removed ledger[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM ledger_by_site;
        DELETE FROM ledger_by_owner;
        DELETE FROM job_bounds;
    END IF;
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        SELECT array_agg(new_rows::ledger) INTO added FROM new_rows;
    END IF;
    IF TG_OP IN ('UPDATE', 'DELETE') THEN
        SELECT array_agg(old_rows::ledger) INTO removed FROM old_rows;
    END IF;
    IF added IS NOT NULL OR removed IS NOT NULL THEN
        PERFORM ledger_roll_up(added, removed);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER inserted AFTER INSERT ON ledger REFERENCING NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION follow_ledger();
CREATE TRIGGER updated AFTER UPDATE ON ledger
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION follow_ledger();
CREATE TRIGGER deleted AFTER DELETE ON ledger REFERENCING OLD TABLE AS old_rows
    FOR EACH STATEMENT EXECUTE FUNCTION follow_ledger();
CREATE TRIGGER truncated AFTER TRUNCATE ON ledger
    FOR EACH STATEMENT EXECUTE FUNCTION follow_ledger();

SELECT ledger_roll_up(ARRAY(SELECT ledger FROM ledger WHERE start = hour), NULL)
    FROM (SELECT DISTINCT start AS hour FROM ledger) AS hours;
