#!/usr/bin/python3
"""Times the submission of large arrays, graphs and batches, each to a fresh controller.

Usage: tests/bench/api/bench_workflows.py [NAME...], where a name is one of BODIES.
"""

import json
import sys
import time

from figures import report
from served import SPEC, await_none, fleet, pgbench, served, spent_s

from controller import time_from_now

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


def measure(api, name):
    baseline = f"pgbench, 64 rows a commit: {pgbench(api, 2, 64):,.0f}/s" if name == "batch" else ""
    body = json.dumps(BODIES[name]()).encode()
    before_s, start = spent_s(api), time.monotonic()
    reply = api.request("POST", "/v1/workflows", body)
    taken_s = time.monotonic() - start
    assert reply.status == 201, reply.body
    report(f"Jobs accepted in one {name} of {COUNT:,}", COUNT / taken_s, "/s", at_least=50_000,
           baseline=baseline)
    await_none(api, "state = 'new'")
    report(f"Until the core has all of that {name}", time.monotonic() - start, "s",
           baseline=f"{spent_s(api) - before_s:.1f} s of CPU")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or BODIES:
        with served(fleet()) as started:
            measure(started, chosen)
