"""Each scheduler's gap to the lower bound, lateness and CPU time, on the reference scenarios and on
others made from the public data. Run it with SUNWARD_DATA set. This is a long benchmark."""

import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from scenarios import RECIPES, write_scenario

SUNWARD = os.environ.get("SUNWARD_BIN", Path(__file__).resolve().parents[2] / "build" / "sunward")


def simulate(scenario, scheduler, *arguments):
    command = [SUNWARD, "simulate", scenario, "--scheduler", scheduler, "--json", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(scenario):
    bound = simulate(scenario, "earliest", "--bound")["bound"]
    cells = []
    for scheduler in ("earliest", "cpa-greedy", "cpa"):
        before = cpu_s()
        result = simulate(scenario, scheduler)
        cells.append(f"{result['objective'] / bound - 1:5.0%} {result['late']:5} "
                     f"{result['late_core_hours']:7.0f} {cpu_s() - before:4.1f}")
    print(f"{scenario.stem:17}", " | ".join(cells), flush=True)


def main():
    data = Path(os.environ["SUNWARD_DATA"])
    print("gap, late jobs, late core-hours and CPU s under earliest | cpa-greedy | cpa")
    for name in ("six-sites-carbon", "six-sites-profit"):
        report(data.parent / "reference" / f"{name}.json")
    with tempfile.TemporaryDirectory() as folder:
        for name in RECIPES:
            report(write_scenario(data, name, folder))


if __name__ == "__main__":
    main()
