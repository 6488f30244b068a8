"""Fills a controller's database with a year of ledger, without leaving PostgreSQL.

One week goes through the ledger's triggers. The others are copies of it and of its sums, each with
slightly different carbon and revenue.
"""

WEEKS = 53
WEEK_S = 7 * 86400
JOBS_PER_WEEK = 1_000_000 // WEEKS + 1
PROJECTS = 20
SMALL_PROJECT = "tiny"  # It has one job a week.
HOSTS = 1000
SITES = 10
FIGURES = ("it_energy_j, energy_j, carbon_g, water_l, revenue, energy_cost, carbon_tax,"
           " operating_cost, sales_tax, corporation_tax, carbon_saved_g, cost_saved, core_s,"
           " embodied_g")
COPIED = ("ledger", "ledger_by_site", "ledger_by_kind", "ledger_by_owner", "job_bounds")


def first_week(start):
    """One job in a hundred holds eight hosts for twelve hours, and the rest one for one or two."""
    return f"""
        SELECT setseed(0);
        CREATE TEMP TABLE runs AS SELECT id, (id - 1) * 156 / {JOBS_PER_WEEK} AS hour,
            CASE WHEN id % 100 = 0 THEN 8 ELSE 1 END AS hosts,
            CASE WHEN id % 100 = 0 THEN 12 ELSE 1 + id % 2 END AS hours,
            floor(random() * {SITES})::integer AS site, floor(random() * 90)::integer AS host,
            CASE id WHEN 1 THEN '{SMALL_PROJECT}' ELSE 'p' || floor(random() * {PROJECTS}) END
                AS project, 0.1 + random() AS size
            FROM generate_series(1, {JOBS_PER_WEEK}) AS id;
        INSERT INTO ledger (span_s, start, site, host, owner, job_id, vm_uuid, project, modelled,
            simulated, synthetic, estimated, {FIGURES})
        SELECT 3600, to_timestamp({start} + hour * 3600), 's' || site, 's' || site || '-' || host,
            owner::owner_kind, job_id, vm_uuid, project, false, true, false, false, 5e5 * size,
            7e5 * size, size * (10 + 14 * site), size / 3, size / 7, size / 49, size / 211,
            size / 97, size / 71, size / 33, size * 3, size / 401, size * 14400, size * 28
        FROM (SELECT hour, number % {SITES} AS site, number / {SITES} + 1 AS host, 'idle' AS owner,
                0 AS job_id, '' AS vm_uuid, '(idle)' AS project, 0.7::float8 AS size
            FROM generate_series(0, 167) AS hour, generate_series(0, {HOSTS - 1}) AS number
            UNION ALL SELECT hour, substr(site, 2)::integer, split_part(host, '-', 2)::integer,
                'vm', 0, uuid, '(vms)', random() FROM generate_series(0, 167) AS hour, vms
            UNION ALL SELECT hour + later, site, host + next, 'job', id, '', project, size
            FROM runs, generate_series(0, hours - 1) AS later, generate_series(1, hosts) AS next
        ) AS used ORDER BY hour;"""


def copies(api, table, start, condition):
    later = f" + week * interval '{WEEK_S} seconds'"
    changes = {"start": later, "first_hour": later, "last_hour": later,
               "job_id": f" + CASE job_id WHEN 0 THEN 0 ELSE week * {JOBS_PER_WEEK} END",
               "carbon_g": " * (1 + sin(week) / 9)", "revenue": " * (1 + sin(week) / 9)"}
    names = api.sql(f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass"
                    " AND attnum > 0 ORDER BY attnum").split()
    hour = "first_hour" if table == "job_bounds" else "start"
    return f"""
        CREATE TEMP TABLE model AS SELECT * FROM {table}
            WHERE {hour} < to_timestamp({start + WEEK_S});
        INSERT INTO {table} SELECT copy.* FROM generate_series(1, {WEEKS - 1}) AS week, LATERAL
            (SELECT {", ".join(name + changes.get(name, "") for name in names)} FROM model
             WHERE {condition} OFFSET 0) AS copy;
        DROP TABLE model;"""


def four_weeks():
    key = "job_id, vm_uuid, site, project, modelled, simulated, synthetic, estimated, traits"
    added = ["row_count", "measured_j", "network_j", "onsite_j", *FIGURES.split(",")]
    return f"""
        INSERT INTO ledger_by_owner (span_s, start, {key}, {", ".join(added)})
        SELECT {4 * WEEK_S}, date_bin('672 hours', start, '1970-01-05Z'), {key},
            {", ".join(f"sum({name})" for name in added)}
        FROM ledger_by_owner WHERE span_s = {WEEK_S} GROUP BY 2, {key};"""


def jobs(start):
    each = f"""FROM generate_series(0, {WEEKS - 1}) AS week, LATERAL (SELECT *,
        id + week * {JOBS_PER_WEEK} AS job,
        to_timestamp({start} + week * {WEEK_S} + hour * 3600) AS began FROM runs OFFSET 0) AS run"""
    end = "began + hours * interval '1 hour'"
    return f"""
        INSERT INTO jobs (id, submitted, spec, project, state, attempt, site)
        SELECT job, began, '{{"name":"run-' || job || '","command":["true"],"runtime_s":3600}}',
            project, 'succeeded', 1, 's' || site {each};
        INSERT INTO attempts (job_id, number, site, shares, frequency_ghz, launched, started,
            exited, ended, outcome, exit_code)
        SELECT job, 1, 's' || site, '[]', 2, began, began, {end}, {end}, 'exited', 0 {each};
        SELECT setval('jobs_id_seq', {WEEKS * JOBS_PER_WEEK});"""


def fill(api, start, whole_weeks=None):
    """`start` is a Monday. With `whole_weeks`, the others have only the sums of idle hosts and VMs,
    and not their hours."""
    tables = ", ".join(f"'{table}'::regclass" for table in (*COPIED, "jobs", "attempts"))
    indexes = [line.split("|") for line in api.sql(
        "SELECT indexrelid::regclass, pg_get_indexdef(indexrelid) FROM pg_index"
        f" WHERE indrelid IN ({tables}) AND NOT indisunique").splitlines()]
    kept = f"job_id <> 0 OR week = ANY (ARRAY{whole_weeks})" if whole_weeks else "true"
    api.sql("\n".join([
        "SET work_mem = '1GB'; SET maintenance_work_mem = '1GB'; SET temp_buffers = '256MB';",
        "SET max_parallel_maintenance_workers = 0; TRUNCATE ledger;",
        *(f"DROP INDEX {name};" for name, _ in indexes),
        first_week(start),
        "SET session_replication_role = replica;",
        f"DELETE FROM ledger_by_owner WHERE span_s > {WEEK_S};",
        *(copies(api, table, start, kept if table == "ledger" else "true") for table in COPIED),
        four_weeks(), jobs(start),
        *(f"{definition};" for _, definition in indexes),
        "VACUUM ANALYZE; CHECKPOINT;"]))
