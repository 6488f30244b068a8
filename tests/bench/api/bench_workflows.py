#!/usr/bin/python3
"""Times the submission of large arrays, graphs and batches, each to a fresh controller.

Usage: tests/bench/api/bench_workflows.py [NAME...], where a name is one of BODIES.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from bench_api import SPEC, Controller, eventually, fleet, report, time_from_now

COUNT = 100_000
WIDTH = 100


def step(number):
    parents = {number - WIDTH, number - number % WIDTH - 1} if number >= WIDTH else ()
    return {**SPEC, "name": f"s{number}", "after": [f"s{parent}" for parent in parents]}


BODIES = {
    "array": lambda: {**SPEC, "array": f"1-{COUNT}%100", "script": "echo hi\n" * 500},
    "graph": lambda: {"deadline": time_from_now(10**7), "jobs": list(map(step, range(COUNT)))},
    "batch": lambda: {"jobs": [SPEC] * COUNT},
}


def api_cpu_s(api):
    """Of the threads that serve requests and of PostgreSQL's backends."""
    postmaster = api.postgres_pid()
    backends = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()
    tasks = [task for task in Path(f"/proc/{api.process.pid}/task").iterdir()
             if (task / "comm").read_text().startswith(("api", "MHD"))]
    tasks += [Path("/proc", backend) for backend in backends]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def measure(api, name):
    body = json.dumps(BODIES[name]()).encode()
    cpu_s, start = api_cpu_s(api), time.perf_counter()
    reply = api.request("POST", "/v1/workflows", body)
    taken_s, cpu_s = time.perf_counter() - start, api_cpu_s(api) - cpu_s
    assert reply.status == 201, reply.body
    report(f"{name} of {COUNT:,}, {len(body) / 1e6:.1f} MB",
           f"{taken_s:.2f} s, {COUNT / taken_s:,.0f} jobs/s, {cpu_s:.2f} s of CPU")
    eventually(lambda: time.sleep(0.2) or
               not api.sql("SELECT 1 FROM jobs WHERE state = 'new' LIMIT 1"), 300)
    report("  until the core has them all", f"{time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    report("load", f"{os.getloadavg()[0]:.1f}")
    for chosen in sys.argv[1:] or BODIES:
        with tempfile.TemporaryDirectory() as directory, Controller(directory, fleet()) as started:
            measure(started, chosen)
