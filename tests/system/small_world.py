"""Small scenarios for `sunward simulate`, with times in hours from one Monday's midnight."""

import json
from collections import namedtuple
from datetime import datetime, timezone

from controller import seconds_of
from test_simulate import read_rows, run, write_rows

ORIGIN_S = seconds_of("2030-04-01T00:00:00Z")
HOUR_S = 3600
CORE_W = 100

Run = namedtuple("Run", "site start end cores")


def at(hours):
    return datetime.fromtimestamp(ORIGIN_S + hours * HOUR_S, timezone.utc).isoformat()


def site(name="one", hosts=1, **settings):
    """Of hosts with 4 cores, which draw nothing at rest and CORE_W for each busy core."""
    return {"name": name, "carbon": {"constant": 100}, "price": {"constant": 100},
            "cooling": {"pue": 1}, "hosts": [{"name": name, "model": "node", "count": hosts}],
            **settings}


def job(name, submit=0, hours=1, cores=1, deadline=None, **fields):
    return {"name": name, "submit": at(submit), "runtime_s": hours * HOUR_S, "tasks": cores,
            "deadline": at(deadline) if deadline else "", **fields}


def hourly(path, values, header="value"):
    write_rows(path, [{"time": at(hour), header: value} for hour, value in enumerate(values)])
    return {"file": str(path)}


def write_scenario(folder, jobs, sites=None, policy=None, **settings):
    keys = list(dict.fromkeys(key for entry in jobs for key in entry))
    write_rows(folder / "jobs.csv", [{key: entry.get(key, "") for key in keys} for entry in jobs])
    node = {"cores": 4, "memory_gib": 16, "frequencies_ghz": [1.0], "power_w": [0, 4 * CORE_W]}
    path = folder / "scenario.json"
    path.write_text(json.dumps({
        "policy": {"forecast": "oracle", **(policy or {})}, "server_models": {"node": node},
        "sites": sites or [site()], "workload": {"jobs": {"file": "jobs.csv"}}, **settings}))
    return path


def hours_of(text):
    return (seconds_of(text) - ORIGIN_S) / HOUR_S


def replay(folder, jobs, *arguments, **settings):
    """The report, and each job's last run by its name."""
    done = run(write_scenario(folder, jobs, **settings), "--json", "--schedule",
               folder / "runs.csv", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), {
        row["job"]: Run(row["site"], hours_of(row["start"]), hours_of(row["end"]),
                        int(row["cores"]))
        for row in read_rows(folder / "runs.csv")}


def refusal(folder, jobs=None, **settings):
    done = run(write_scenario(folder, jobs or [job("a")], **settings))
    assert done.returncode == 2, done.stderr
    return done.stderr


def cores_at(runs, hour):
    return sum(one.cores for one in runs if one.start <= hour < one.end)


def most_cores(runs, start=0, end=float("inf")):
    runs = list(runs)
    return max(cores_at(runs, hour) for hour in [start, *(one.start for one in runs)]
               if start <= hour < end)
