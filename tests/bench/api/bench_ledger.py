#!/usr/bin/python3
"""Times the dashboards and reports over a year of 1,000 hosts, 1,000 VMs and a million jobs, and
what the ledger's sums cost the leader. Times are the CPU's, of the controller and its PostgreSQL
together. This is a long benchmark."""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import year_of_ledger as year  # noqa: E402
from figures import children_of, report  # noqa: E402
from controller import SUNWARD, Controller, eventually  # noqa: E402
from served import await_none, fleet, served  # noqa: E402

TARGET_MS = 100
TARGET_JOBS_PER_S = 2000
BURST_JOBS = 10_000
REPEATS = 5
SESSIONS = 5  # The API may use so many for a route, and each plans a query once.
HOUR_S = 3600
DAY_S = 86400
FIRST_MONDAY = 4 * DAY_S
PERIOD_DAYS = {"day": 1, "month": 31, "year": 365}
EDGE_WEEKS = [year.WEEKS - 6, year.WEEKS - 5, year.WEEKS - 1]  # Those in which the periods end.


def config():
    vms = [{"name": f"web-{site}-{host}", "host": f"s{site}-{host + 1}", "cpu_ghz": 2,
            "memory_gib": 2, "usage_percent": 30}
           for site in range(year.SITES) for host in range(year.HOSTS // year.SITES)]
    settings = {**fleet(year.HOSTS), "simulated_vms": vms}
    settings["policy"]["balancer"] = "none"
    return settings


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def spent_ms(api):
    """By process or thread, since PostgreSQL's come and go."""
    spent = {}
    for pid in (api.process.pid, *children_of(api.postgres_pid())):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            spent.update({task: int(task.read_text().split()[0]) / 1e6
                          for task in Path(f"/proc/{pid}/task").glob("*/schedstat")})
    return spent


def cpu_ms(api, action):
    before = spent_ms(api)
    action()
    return sum(now - before.get(task, 0) for task, now in spent_ms(api).items())


def fetch(api, path):
    reply = api.request("GET", path)
    assert reply.status == 200, reply.body


def time_route(api, name, path):
    times = [cpu_ms(api, lambda: fetch(api, path)) for _ in range(SESSIONS + REPEATS)]
    report(name, statistics.median(times[SESSIONS:]), "ms", at_most=TARGET_MS)


def dashboards(api, end):
    for name, days in PERIOD_DAYS.items():
        period = f"from={stamp(end - days * DAY_S)}&to={stamp(end)}"
        queries = [f"carbon?group_by={group}" for group in ("time", "site", "project", "job", "vm")]
        queries += ["profit?group_by=job", "profit?group_by=vm", "carbon?group_by=job&site=s0",
                    "carbon?group_by=job&project=p1",
                    f"carbon?group_by=job&project={year.SMALL_PROJECT}", "carbon?vm=web-3-3"]
        for query in queries:
            time_route(api, f"a {name}: {query}", f"/v1/dashboard/{query}&{period}")


def routes(api, end):
    for path in ("/v1/status", "/metrics", "/v1/power", "/v1/sites", "/v1/hosts", "/v1/vms",
                 "/v1/projects", "/v1/jobs", "/v1/jobs?name=run-5000", "/v1/jobs?name=run",
                 "/v1/jobs?at_risk=true"):
        time_route(api, path, path)
    for name in ("day", "month"):
        period = f"from={stamp(end - PERIOD_DAYS[name] * DAY_S)}&to={stamp(end)}"
        for path in ("/v1/load", "/v1/timeline", "/v1/sites/s0/series"):
            time_route(api, f"a {name}: {path}", f"{path}?{period}")


def reports(api, end):
    for name, group in (("year", "project"), ("year", "vm"), ("month", "job"), ("year", "job")):
        arguments = ["report", "--csv", "--by", group, "--to", stamp(end),
                     "--from", stamp(end - PERIOD_DAYS[name] * DAY_S)]
        with tempfile.TemporaryFile() as file:
            took_ms = cpu_ms(api, lambda: subprocess.run(
                [SUNWARD, *arguments], env=api.environment(), stdout=file, check=True))
            file.seek(0)
            report(f"report of a {name} by {group}", took_ms / 1e3, "s",
                   baseline=f"{sum(1 for _ in file) - 1:,} rows")


def jobs_per_cpu_s(api):
    def run():
        api.change("POST", "/v1/workflows", {
            "command": ["true"], "runtime_s": 1, "project": "p1",
            "jobs": [{"name": f"j{number}"} for number in range(BURST_JOBS)]}, 201)
        await_none(api, "state < 'succeeded'")

    return BURST_JOBS / cpu_ms(api, run) * 1e3


def jobs(api, _):
    with served(config()) as bare:
        bare.sql("ALTER TABLE ledger DISABLE TRIGGER USER")
        without = jobs_per_cpu_s(bare)
    report("jobs run to their end, for each second of CPU", jobs_per_cpu_s(api), "/s",
           at_least=TARGET_JOBS_PER_S, baseline=f"{without:,.0f}/s with no sums and no history")


BENCHMARKS = {run.__name__: run for run in (dashboards, routes, reports, jobs)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(BENCHMARKS)}")
    parser.add_argument("--keep", metavar="DIR", help="keep the database here, or reuse it")
    parser.add_argument("--whole", action="store_true",
                        help="store also the hours that no query here reads, which takes 12 GB")
    options = parser.parse_args()
    with (tempfile.TemporaryDirectory() as scratch,
          Controller(options.keep or scratch, config()) as api):
        if not api.sql("SELECT 1 FROM jobs LIMIT 1"):
            eventually(lambda: api.sql("SELECT count(*) FROM vms") == str(year.HOSTS))
            now = int(time.time())
            monday = now - (now - FIRST_MONDAY) % year.WEEK_S
            api.kill()
            year.fill(api, monday - year.WEEKS * year.WEEK_S, None if options.whole else EDGE_WEEKS)
            api.start()
        start = int(api.sql("SELECT extract(epoch FROM min(start))::bigint FROM ledger"))
        # Ending within a day and a week leaves short spans to be read at both ends.
        end = start + year.WEEKS * year.WEEK_S - 3 * DAY_S - 11 * HOUR_S
        for name in options.names or BENCHMARKS:
            BENCHMARKS[name](api, end)


if __name__ == "__main__":
    main()
