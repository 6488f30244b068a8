#!/usr/bin/python3
"""Times jobs' way through the API, the daemon and PostgreSQL, on 1,000 simulated hosts unless a row
says otherwise. Needs wrk and pgbench.

Usage: bench_jobs.py [NAME...], where a name is one of BENCHMARKS.
"""

import contextlib
import itertools
import random
import subprocess
import sys
import threading
import time

from figures import median_ms, memory_mb, report
from served import SPEC, await_none, fleet, pgbench, served, spent_s, wrk

from controller import eventually, time_from_now

CONNECTIONS = 32
IDLE_S = 10
STORED_JOBS = 1_000_000
OPEN_JOBS = 100_000
BATCH_JOBS = 10_000


@contextlib.contextmanager
def meanwhile(action, threads=1):
    over = threading.Event()

    def repeat():
        while not over.is_set():
            action()

    workers = [threading.Thread(target=repeat) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        yield
        assert all(worker.is_alive() for worker in workers)
    finally:
        over.set()
        for worker in workers:
            worker.join()


def submit_varied(api, count):
    draw = random.Random(1)
    for _ in range(count // BATCH_JOBS):
        jobs = [{**SPEC, "runtime_s": draw.randint(600, 30_000), "tasks": draw.randint(1, 3),
                 "cores_per_task": draw.randint(1, 8),
                 "deadline": time_from_now(draw.randint(40_000, 400_000))}
                for _ in range(BATCH_JOBS)]
        api.change("POST", "/v1/workflows", {"jobs": jobs}, 201)
    await_none(api, "state = 'new'")


def submissions():
    with served(fleet()) as api:
        baseline = pgbench(api, CONNECTIONS, 1)
        before_s = spent_s(api)
        rate, p99_ms = wrk(api, "/v1/jobs", CONNECTIONS, SPEC)
        report("Durable single-job POSTs on 32 connections", rate, "/s", at_least=baseline / 2,
               baseline=f"pgbench, a row a commit: {baseline:,.0f}/s")
        report("Durable single-job POSTs, p99", p99_ms, "ms", at_most=20)
        await_none(api, "state = 'new'")
        report_cpu("CPU to accept, plan and store a job", api, before_s)


def report_cpu(name, api, before_s):
    used_s = spent_s(api) - before_s
    report(name, 1e6 * used_s / int(api.sql("SELECT count(*) FROM jobs")), "µs")


def lifetimes():
    with served(fleet()) as api:
        before_s, start = spent_s(api), time.monotonic()
        wrk(api, "/v1/jobs", CONNECTIONS, {**SPEC, "runtime_s": 1, "cores_per_task": 1})
        await_none(api, "state < 'succeeded'")
        taken_s = time.monotonic() - start
        count = int(api.sql("SELECT count(*) FROM jobs WHERE state = 'succeeded'"))
        report("Jobs of 1 s, from single POSTs to their end", count / taken_s, "/s", at_least=2000)
        report_cpu("CPU for a job's whole life", api, before_s)


def responsiveness():
    for hosts in 10, 10_000:
        with served(fleet(hosts)) as api:
            def submit_and_see_running():
                job_id = api.submit(runtime_s=3600)
                while api.job(job_id)["state"] != "running":
                    pass

            report(f"From a POST until the job reads as running, {hosts:,} hosts",
                   median_ms(submit_and_see_running), "ms", at_most=50)
            eventually(lambda: api.sql("SELECT count(*) FROM ledger_backlog") == "0")
            before_s = spent_s(api)
            time.sleep(IDLE_S)
            used_s = spent_s(api) - before_s
            report(f"An idle controller with its PostgreSQL, {hosts:,} hosts",
                   100 * used_s / IDLE_S, "% of a core", at_most=1)


def commands():
    with served(fleet()) as api:
        job_id = api.submit(**SPEC)
        bare_ms = median_ms(lambda: subprocess.run(["true"], capture_output=True))
        for name, words in (("jobs ID", ["jobs", job_id]), ("sites", ["sites"]),
                            ("submit", ["submit", "--runtime=1h", "true"])):
            report(f"`sunward {name}`", median_ms(lambda: api.cli(*words)), "ms", at_most=20,
                   baseline=f"`true`: {bare_ms:.1f} ms")


def store_copies(api):
    api.wait(api.submit(runtime_s=1))
    api.sql(f"""
        INSERT INTO jobs (submitted, spec, state, attempt)
        SELECT submitted - interval '30 days', spec, state, 1
        FROM jobs, generate_series(2, {STORED_JOBS});
        SET session_replication_role = replica;
        INSERT INTO attempts (job_id, number, site, shares, frequency_ghz, launched, ready, outcome,
            started, exited, ended, exit_code)
        SELECT id, 1, first.site, shares, first.frequency_ghz, launched, ready, outcome,
            first.started, exited, first.ended, exit_code
        FROM attempts AS first, jobs WHERE id <> first.job_id;
        VACUUM ANALYZE; CHECKPOINT""")


def reading():
    paths = {"a job": f"/v1/jobs/{STORED_JOBS // 2}", "a page of jobs": "/v1/jobs"}
    with served(fleet()) as api:
        store_copies(api)
        for name, path in {**paths, "a page of a rare state": "/v1/jobs?state=failed"}.items():
            report(f"Reading {name} of a million, p99", wrk(api, path, 1)[1], "ms", at_most=5)
        submit_varied(api, BATCH_JOBS)
        taxes = itertools.cycle([0, 1000])

        def replan():
            api.change("PATCH", "/v1/policy", {"virtual_carbon_tax_per_tonne": next(taxes)})
            time.sleep(0.2)

        with meanwhile(replan):
            for name, path in paths.items():
                report(f"Reading {name} during replans of 10,000 jobs, p99", wrk(api, path, 1)[1],
                       "ms", at_most=5)


def starvation():
    with served(fleet()) as api:
        def read():
            api.get("/v1/dashboard/carbon")

        alone_ms = median_ms(read)
        array = {**SPEC, "array": "1-20000"}
        with meanwhile(lambda: api.change("POST", "/v1/workflows", array, 201), threads=6):
            time.sleep(0.2)
            report("A dashboard while six clients submit arrays of 20,000", median_ms(read), "ms",
                   at_most=100, baseline=f"alone: {alone_ms:.1f} ms")


def restart():
    with served(fleet(10_000)) as api:
        report("Taking in 100,000 varied jobs that fill 10,000 hosts",
               median_ms(lambda: submit_varied(api, OPEN_JOBS), 1) / 1e3, "s")
        api.kill()
        start = time.monotonic()
        api.start()
        report("Restart with 100,000 open jobs and 10,000 hosts, until serving",
               time.monotonic() - start, "s", at_most=5)
        eventually(lambda: api.request("POST", "/v1/jobs?dry_run=true", SPEC).status == 200)
        report("The same, until the core answers", time.monotonic() - start, "s", at_most=5)
        time.sleep(5)
        report("The same, peak memory", memory_mb(api.process.pid), "MB", at_most=1000)
        api.change("PATCH", "/v1/policy", {"virtual_carbon_tax_per_tonne": 1000})
        report("The same, from SIGTERM during a replan to the exit", median_ms(api.stop, 1) / 1e3,
               "s")


BENCHMARKS = {run.__name__: run for run in (
    submissions, lifetimes, responsiveness, commands, reading, starvation, restart)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[chosen]()
