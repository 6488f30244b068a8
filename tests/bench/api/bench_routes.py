#!/usr/bin/python3
"""Times every route that reads, on a busy fleet and on one ten times its size, to show which grow.
This is a long benchmark.

The routes come from the OpenAPI document, so a new one is timed without being named here."""

import random
import time

from figures import median_ms, report
from served import SITES, SPEC, await_none, fleet, served

from controller import eventually, time_from_now

HOSTS = 1000
JOBS_PER_HOST = 5
VMS_PER_HOST = 2
BATCH_JOBS = 5000
REPEATS = 9
ENDLESS = ("/v1/events",)
NAMES = {"hosts": "s0-1", "sites": "s0", "vms": "s0-1.0", "projects": "p0"}
QUERIES = {"/emissions": "location=s0", "/v1/sites/{name}/points": "quantity=carbon",
           "/v1/report": f"from={time_from_now(-3600)}&to={time_from_now(3600)}"}


def busy_fleet(hosts):
    vms = [{"name": f"s{site}-{host + 1}.{number}", "host": f"s{site}-{host + 1}", "cpu_ghz": 1,
            "memory_gib": 2, "usage_percent": 30} for site in range(SITES)
           for host in range(hosts // SITES) for number in range(VMS_PER_HOST)]
    return {**fleet(hosts), "simulated_vms": vms}


def fill(api, hosts):
    draw = random.Random(1)
    for batch in range(hosts * JOBS_PER_HOST // BATCH_JOBS):
        jobs = [{**SPEC, "runtime_s": draw.randint(3600, 30_000), "project": f"p{batch}",
                 "cores_per_task": draw.randint(1, 3)} for _ in range(BATCH_JOBS)]
        api.change("POST", "/v1/workflows", {"jobs": jobs}, 201)
    await_none(api, "state = 'new'")
    eventually(lambda: time.sleep(1) or api.sql("SELECT count(*) FROM ledger_backlog") == "0")
    api.sql("VACUUM ANALYZE")


def example_of(route, job_id):
    path = route.replace("jobs/{id}", f"jobs/{job_id}").replace("{id}", "1")
    path = path.replace("{name}", NAMES.get(route.split("/")[-2], "s0"))
    return path + "".join(f"?{query}" for start, query in QUERIES.items()
                          if route.startswith(start))


def time_routes(hosts):
    """By route. One that has nothing to show on this fleet, such as an upload, is left out."""
    with served(busy_fleet(hosts)) as api:
        fill(api, hosts)
        job_id = api.get("/v1/jobs?limit=1")["jobs"][0]["id"]
        paths = {route: example_of(route, job_id) for route, methods
                 in api.get("/openapi.json")["paths"].items()
                 if "get" in methods and route not in ENDLESS}
        statuses = {route: api.request("GET", path).status for route, path in paths.items()}
        print("Left out:", *(f"{route} ({status})" for route, status in statuses.items()
                             if status != 200))
        times_ms = {route: median_ms(lambda: api.request("GET", path), REPEATS)
                    for route, path in paths.items() if statuses[route] == 200}
        times_ms["new token"] = time_new_token(api, hosts)
        return times_ms


def time_new_token(api, hosts):
    """When each host has one."""
    api.sql("INSERT INTO tokens (hash, name, role) SELECT sha256(number::text::bytea), 'agent',"
            f" 'viewer' FROM generate_series(1, {hosts}) AS number")
    agent = {"name": "agent", "role": "agent", "host": NAMES["hosts"]}
    return median_ms(lambda: api.change("POST", "/v1/tokens", agent, 201), REPEATS)


def main():
    small, large = time_routes(HOSTS), time_routes(10 * HOSTS)
    for route in sorted(large, key=large.get, reverse=True):
        name = f"GET `{route}`" if route.startswith("/") else f"A {route}"
        report(name, large[route], "ms", baseline=f"at a tenth: {small[route]:.1f} ms")


if __name__ == "__main__":
    main()
