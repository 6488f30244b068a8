"""Each scheduler's gap to the lower bound, lateness and CPU time, on the reference scenarios and on
others made from the public data. Run it with SUNWARD_DATA set. This is a long benchmark."""

import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from figures import report
from scenarios import RECIPES, write_scenario

SUNWARD = os.environ.get("SUNWARD_BIN", Path(__file__).resolve().parents[2] / "build" / "sunward")
GAP_TARGETS_PERCENT = {"six-sites-carbon": 16, "six-sites-profit": 25}


def simulate(scenario, scheduler, *arguments):
    command = [SUNWARD, "simulate", scenario, "--scheduler", scheduler, "--json", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(scenario):
    """Prints a line, and returns the results by scheduler."""
    bound = simulate(scenario, "earliest", "--bound")["bound"]
    cells, results = [], {}
    for scheduler in ("earliest", "cpa-greedy", "cpa"):
        before = cpu_s()
        result = results[scheduler] = simulate(scenario, scheduler)
        result.update(gap_percent=100 * (result["objective"] / bound - 1), cpu_s=cpu_s() - before)
        cells.append(f"{result['gap_percent']:4.0f}% {result['late']:5} "
                     f"{result['late_core_hours']:7.0f} {result['cpu_s']:4.1f}")
    print(f"{scenario.stem:17}", " | ".join(cells), flush=True)
    return results


def judge(name, results):
    cpa, greedy_gap = results["cpa"], results["cpa-greedy"]["gap_percent"]
    report(f"{name}: gap", cpa["gap_percent"], "%", baseline=f"cpa-greedy: {greedy_gap:.1f}%",
           at_most=min(GAP_TARGETS_PERCENT[name], greedy_gap / 2))
    for key in ("late", "late_core_hours"):
        report(f"{name}: {key}", cpa[key], at_most=results["earliest"][key], baseline="earliest's")
    report(f"{name}: CPU", cpa["cpu_s"], "s", at_most=10)


def main():
    data = Path(os.environ["SUNWARD_DATA"])
    print("gap, late jobs, late core-hours and CPU s under earliest | cpa-greedy | cpa")
    judged = {name: compare(data.parent / "reference" / f"{name}.json")
              for name in GAP_TARGETS_PERCENT}
    with tempfile.TemporaryDirectory() as folder:
        for name in RECIPES:
            compare(write_scenario(data, name, folder))
    for name, results in judged.items():
        judge(name, results)


if __name__ == "__main__":
    main()
