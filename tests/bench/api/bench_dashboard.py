"""The dashboard's own routes and its first page, with 1,000 hosts, a million jobs and a year of
sums. This is a long benchmark."""

import statistics
import subprocess
import tempfile

from figures import cpu_s, median_ms, report
from controller import ROOT, Controller, eventually, simulated_config, simulated_site, time_from_now

SITES = 10
PROJECTS = 10
STORED_JOBS = 1_000_000
OPEN_JOBS = 5000
DAY_S = 86400
REPEATS = 15

# A tenth of the jobs, and the oldest, share a name: that is the worst for a search.
HISTORY = f"""
    INSERT INTO jobs (submitted, spec, project, state, attempt, held_cores)
    SELECT now() - ({STORED_JOBS} - n) * interval '31 seconds' - interval '1 hour',
        json_build_object(
            'name', CASE WHEN n < {STORED_JOBS // 10} THEN 'old-' ELSE 'job-' END || n,
            'command', ARRAY['true'], 'runtime_s', 3600), 'p' || n % {PROJECTS}, 'succeeded', 1, 1
    FROM generate_series(1, {STORED_JOBS}) AS n;
    INSERT INTO attempts (job_id, number, site, shares, frequency_ghz, launched, started, ended,
        outcome, exit_code)
    SELECT id, 1, 's' || id % {SITES}, '[]', 2, submitted, submitted, submitted + interval '1 hour',
        'exited', 0 FROM jobs;
    INSERT INTO ledger_by_site (span_s, start, site, project, modelled, simulated, synthetic,
        estimated, traits, row_count, it_energy_j, energy_j, carbon_g, water_l, revenue,
        energy_cost, carbon_tax, operating_cost, sales_tax, corporation_tax, carbon_saved_g,
        cost_saved, measured_j, network_j, onsite_j, core_s, embodied_g)
    SELECT span_s, start, 's' || site, 'p' || project, false, true, false, false, 0, 1,
        1e6, 1e6, random(), random(), random(), random(), random(), random(), random(), 0, 0, 0,
        0, 0, 0, 0, 0
    FROM unnest('{{3600, 86400}}'::integer[]) AS span_s,
        generate_series(date_trunc('day', now(), 'UTC') - interval '365 days', now(),
            span_s * interval '1 second') AS start,
        generate_series(0, {SITES - 1}) AS site, generate_series(0, {PROJECTS - 1}) AS project;
    INSERT INTO ledger_by_kind SELECT kind.* FROM ledger_by_site AS sums,
        jsonb_populate_record(sums, '{{"project": "(jobs)"}}') AS kind WHERE sums.project = 'p0';
    VACUUM ANALYZE; CHECKPOINT"""


def spent_s(api):
    return sum(map(cpu_s, (api.process.pid, api.postgres_pid())))


def measure(api):
    week = f"from={time_from_now(-5 * DAY_S)}&to={time_from_now(2 * DAY_S)}"
    for path in ("power", "load", f"load?{week}", "timeline", f"timeline?{week}", "jobs?name=job",
                 "jobs?name=old", "jobs?name=job-5555", "jobs?name=none",
                 "jobs?name=job&state=failed", "jobs?name=job&project=none",
                 "jobs?name=old&project=p1", "jobs?at_risk=true", "sites",
                 "status", "hosts?limit=48"):
        api.get(f"/v1/{path}")
        before_s = spent_s(api)
        time_ms = median_ms(lambda: api.request("GET", f"/v1/{path}"), REPEATS)
        report(f"GET /v1/{path.replace(week, 'a week')}", time_ms, "ms", at_most=100,
               baseline=f"{(spent_s(api) - before_s) * 1000 / REPEATS:.0f} ms of CPU")
    times = subprocess.check_output(["node", ROOT / "tests/browser/first_page.js"],
                                    env=api.environment(), text=True)
    report("the overview, drawn in a fresh tab", statistics.median(map(float, times.split())), "ms",
           at_most=1000)


if __name__ == "__main__":
    sites = [simulated_site(f"s{index}", 100 + 50 * index, 80, 100) for index in range(SITES)]
    with tempfile.TemporaryDirectory() as directory:
        with Controller(directory, {**simulated_config(), "sites": sites}) as controller:
            controller.sql(HISTORY)
            controller.submit(array=f"1-{OPEN_JOBS}", runtime_s=4 * 3600, cores_per_task=4,
                              deadline=time_from_now(DAY_S))
            eventually(lambda: controller.get("/v1/status")["jobs_queued"] == 0, 600)
            measure(controller)
