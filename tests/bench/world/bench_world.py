#!/usr/bin/python3
"""Times changes to a running fleet of 1,000 simulated hosts at ten sites, through the API."""

import json
import statistics
import time

from figures import report
from served import fleet, served

from controller import eventually
from feed_mock import HOUR, stamp, this_hour

PAST_HOURS = 48


def timed(name, action, repeats=1):
    seconds = []
    for number in range(repeats):
        start = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - start)
    report(name, 1000 * statistics.median(seconds), "ms")


def carbon(start, step_s, count, value):
    return {"quantity": "carbon",
            "points": [{"start": stamp(start + i * step_s), "end": stamp(start + (i + 1) * step_s),
                        "value": value} for i in range(count)]}


def measure(api):
    now = this_hour()
    api.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory';"
            f"UPDATE installation SET settled_until = '{stamp(now - PAST_HOURS * HOUR)}'")
    api.wait(api.submit())
    timed("A host joins", lambda number: api.change(
        "POST", "/v1/hosts",
        {"name": f"new{number}", "site": "s0", "model": "node", "driver": "simulated"}, 201), 9)
    timed("PUT of a day's forecast", lambda number: api.change(
        "PUT", "/v1/sites/s0/series", carbon(now + 2 * HOUR, 900, 96, number)), 9)
    year = json.dumps(carbon(now + 2 * HOUR, 300, 105120, 1)).encode()
    timed("PUT of a year in 105,120 points",
          lambda _: api.change("PUT", "/v1/sites/s1/series", year))
    timed("GET of three days of a site", lambda _: api.get("/v1/sites/s0/series"), 9)

    def correct(_):
        api.change("PUT", "/v1/sites/s2/series", carbon(now - PAST_HOURS * HOUR, HOUR, 48, 7))
        api.change("DELETE", "/v1/hosts/new0")  # so that the leader settles at once
        eventually(lambda: api.sql("SELECT count(*) FROM ledger_corrections") == "0")

    timed("Correcting two days of a site's 100 hosts", correct)


if __name__ == "__main__":
    with served(fleet()) as started:
        measure(started)
