#!/usr/bin/python3
"""Times the REST API through the shipped binary. Needs wrk and pgbench.

Usage: tests/bench/api/bench_api.py [NAME...], where a name is one of BENCHMARKS.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "system"))

from controller import (Controller, eventually, postgres_program,  # noqa: E402
                        simulated_config, simulated_site, time_from_now)

SECONDS = 5
CONNECTIONS = 32
SITES = 10
HOSTS_PER_SITE = 100
PROJECTS = 5
VM_HOSTS_PER_SITE = 500
VMS_PER_HOST = 10
WATCHED_S = 120
STORED_JOBS = 1_000_000
SPEC = {"command": ["sh", "-c", "echo hi"], "runtime_s": 3600, "cores_per_task": 4}


def fleet():
    sites = [simulated_site(f"s{number}", 50 + 70 * number, 90 - 5 * number, HOSTS_PER_SITE)
             for number in range(SITES)]
    return {**simulated_config(), "sites": sites}


def report(name, figure):
    print(f"{name:52}{figure}", flush=True)


def wrk(api, path, connections, script=""):
    """Requests a second, and the 99th percentile in milliseconds."""
    script_path = api.directory / "wrk.lua"
    script_path.write_text(
        f'wrk.headers["Authorization"] = "Bearer {api.token}"\n{script}\n'
        'done = function(all, latency) print("result", all.requests / all.duration * 1e6,'
        ' latency:percentile(99) / 1e3, all.errors.status + all.errors.timeout) end')
    output = subprocess.check_output(["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "-s",
                                      script_path, api.url + path], text=True)
    rate, p99_ms, errors = map(float, output.split("result")[1].split())
    assert errors == 0, output
    return rate, p99_ms


def median_ms(action, repeats=15):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def submissions(api):
    api.sql("CREATE TABLE baseline (id bigserial PRIMARY KEY, spec text)")
    output = subprocess.check_output(
        [postgres_program("pgbench"), "-n", "-Mprepared", f"-c{CONNECTIONS}", f"-T{SECONDS}", "-f-",
         api.database_url()], text=True,
        input=f"INSERT INTO baseline (spec) VALUES ('{json.dumps(SPEC)}');")
    baseline = float(re.search(r"tps = ([\d.]+)", output)[1])
    rate, p99_ms = wrk(api, "/v1/jobs", CONNECTIONS,
                       f"wrk.method = 'POST'\nwrk.body = '{json.dumps(SPEC)}'")
    report("pgbench, single-row inserts", f"{baseline:,.0f}/s")
    report("POST /v1/jobs", f"{rate:,.0f}/s, {rate / baseline:.2f} of pgbench, p99 {p99_ms:.1f} ms")
    eventually(lambda: api.sql("SELECT count(*) FROM jobs WHERE state = 'new'") == "0")
    count = int(api.sql("SELECT count(*) FROM jobs"))
    api.kill()
    report(f"restart with {count:,} open jobs", f"{median_ms(api.start, 1):.0f} ms")


def responsiveness(api):
    def submit_and_see_running():
        job_id = api.submit(**SPEC)
        while api.job(job_id)["state"] != "running":
            pass

    def cpu_s():
        tasks = Path(f"/proc/{api.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    report("POST until the job reads as running", f"{median_ms(submit_and_see_running):.1f} ms")
    report("sunward jobs 1", f"{median_ms(lambda: api.cli('jobs', 1)):.1f} ms")
    before = cpu_s()
    time.sleep(SECONDS)
    report("idle controller", f"{(cpu_s() - before) / SECONDS:.2%} of a core")


def reading(api):
    api.wait(api.submit(runtime_s=1))
    api.sql(f"""
        INSERT INTO jobs (submitted, spec, state, attempt)
        SELECT submitted - interval '30 days', spec, state, 1
        FROM jobs, generate_series(2, {STORED_JOBS});
        INSERT INTO attempts SELECT id, 1, first.site, shares, first.frequency_ghz, launched, ready,
            outcome, started, exited, ended, exit_code FROM attempts AS first, jobs WHERE id > 1;
        VACUUM ANALYZE; CHECKPOINT""")
    for path in (f"/v1/jobs/{STORED_JOBS // 2}", "/v1/jobs", "/v1/jobs?state=failed"):
        report(f"GET {path}, a million stored", f"p99 {wrk(api, path, 1)[1]:.2f} ms")


def dashboards(api):
    api.sql(f"""
        INSERT INTO ledger_by_site
        SELECT span_s, start, 's' || site, 'p' || project, false, true, false, false, 1e6, 1e6,
            random(), random(), random(), random(), random(), random(), random(), 0, 0, 0
        FROM unnest('{{3600, 86400}}'::integer[]) AS span_s,
            generate_series(date_trunc('day', now(), 'UTC') - interval '8784 hours', now(),
                span_s * interval '1 second') AS start,
            generate_series(0, {SITES - 1}) AS site, generate_series(1, {PROJECTS}) AS project;
        VACUUM ANALYZE; CHECKPOINT""")
    for query in ("", "&step=1d", "&group_by=site", "&group_by=project"):
        path = f"/v1/dashboard/profit?from={time_from_now(-365 * 86400)}{query}"
        report(f"dashboard over a year{query}",
               f"{median_ms(lambda: api.request('GET', path)):.0f} ms, "
               f"{len(api.get(path)['series'])} rows")


def vms(api):
    for site in api.config["sites"]:
        site["hosts"][0]["count"] = VM_HOSTS_PER_SITE
    hosts = [f"s{site}-{number + 1}" for site in range(SITES)
             for number in range(VM_HOSTS_PER_SITE)]
    api.config["simulated_vms"] = [
        {"name": f"{host}.{number}", "host": host, "cpu_ghz": 2, "memory_gib": 2,
         "usage_percent": 30} for host in hosts for number in range(VMS_PER_HOST)]
    count = len(api.config["simulated_vms"])
    api.restart()
    eventually(lambda: api.sql("SELECT count(*) FROM vms") == str(count))
    for path in ("/v1/vms/s9-1.0", "/v1/vms", "/v1/vms?host=s9-1", "/v1/hosts", "/v1/hosts/s9-1"):
        report(f"GET {path}, {count} VMs", f"{median_ms(lambda: api.request('GET', path)):.0f} ms")
    position = api.sql("SELECT pg_current_wal_lsn()")
    waits_ms = []
    for _ in range(WATCHED_S):
        time.sleep(1)
        waits_ms.append(median_ms(lambda: api.set_rules("s9-1.0", sites=["s9"]), 1))
    report("PATCH of a VM's rules, once a second",
           f"median {statistics.median(waits_ms):.0f} ms, at most {max(waits_ms):.0f} ms")
    logged = int(api.sql(f"SELECT pg_current_wal_lsn() - '{position}'"))
    report(f"write-ahead log in those {WATCHED_S} s", f"{logged / 1e6:.0f} MB")
    api.kill()
    report("restart after kill -9", f"{median_ms(api.start, 1):.0f} ms")


BENCHMARKS = {run.__name__: run
              for run in (submissions, responsiveness, reading, dashboards, vms)}

if __name__ == "__main__":
    report(f"{SITES * HOSTS_PER_SITE} simulated hosts", f"load {os.getloadavg()[0]:.1f}")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as directory, Controller(directory, fleet()) as api:
            BENCHMARKS[name](api)
