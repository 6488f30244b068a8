"""The CPU time that sharing adds to a replay of a long backlog from many projects."""

import csv
import json
import random
import tempfile
from pathlib import Path

from bench_schedulers import cpu_s, simulate

JOBS = 100_000
PROJECTS = 50
HOSTS = 100


def write_scenario(folder):
    draw = random.Random(1)
    with open(folder / "jobs.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["submit", "runtime_s", "tasks", "project"])
        for _ in range(JOBS):
            rows.writerow(["2030-01-01T00:00:00Z", draw.randint(300, 7200), 2**draw.randint(0, 5),
                           f"p{draw.randrange(PROJECTS)}"])
    node = {"cores": 32, "memory_gib": 128, "frequencies_ghz": [3.0], "power_w": [100, 400]}
    site = {"name": "one", "carbon": {"constant": 100}, "price": {"constant": 100},
            "cooling": {"pue": 1.2}, "hosts": [{"name": "one", "model": "node", "count": HOSTS}]}
    path = folder / "scenario.json"
    path.write_text(json.dumps({"server_models": {"node": node}, "sites": [site],
                                "workload": {"jobs": {"file": "jobs.csv"}}}))
    return path


def main():
    with tempfile.TemporaryDirectory() as folder:
        scenario = write_scenario(Path(folder))
        for label, settings in (("as they come", []), ("fair share", ["--set=sharing={}"])):
            before = cpu_s()
            result = simulate(scenario, "cpa", *settings)
            print(f"{label:13}{cpu_s() - before:6.1f} s, ends {result['end']}", flush=True)


if __name__ == "__main__":
    main()
