"""Jobs per CPU second of whole replays under `easy`, from reading the log to the report, with the
ledger on. Run it with SUNWARD_DATA set."""

import json
import os
import tempfile
from pathlib import Path

from bench_schedulers import cpu_s, simulate
from figures import report

REPEATS = 5
JOBS_PER_S = 300_000
CURIE_S = 2
# Each log's own machine, as hosts and cores for each.
LOGS = [
    ("KTH-SP2.easy-replay.swf.gz", 100, 1),
    ("KTH-SP2.easy-replay.swf.gz", 1, 100),
    ("CTC-SP2.easy-replay.swf.gz", 338, 1),
    ("CTC-SP2.easy-replay.swf.gz", 1, 338),
    ("CEA-Curie-slice.swf.gz", 5832, 16),
]


def write_scenario(path, log, hosts, cores):
    node = {"cores": cores, "memory_gib": 64, "frequencies_ghz": [3],
            "power_w": [3 * cores, 10 * cores]}
    site = {"name": "main", "carbon": {"constant": 400}, "price": {"constant": 100},
            "cooling": {"pue": 1}, "hosts": [{"name": "n", "model": "node", "count": hosts}]}
    jobs = {"file": str(log), "start": "2023-01-02T00:00:00Z"}
    path.write_text(json.dumps(
        {"server_models": {"node": node}, "sites": [site], "workload": {"jobs": jobs}}))


def timed(scenario):
    before = cpu_s()
    jobs = simulate(scenario, "easy")["jobs"]
    return cpu_s() - before, jobs


def main():
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "replay.json")
        for log, hosts, cores in LOGS:
            write_scenario(scenario, Path(os.environ["SUNWARD_DATA"], "jobs", log), hosts, cores)
            seconds, jobs = min(timed(scenario) for _ in range(REPEATS))
            name = f"{log.partition('.')[0]}, {jobs:,} jobs on {hosts:,} x {cores} cores"
            if "Curie" in log:
                report(name, seconds, "CPU s", at_most=CURIE_S)
            else:
                report(name, jobs / seconds, "/s", at_least=JOBS_PER_S)


if __name__ == "__main__":
    main()
