"""A year of six sites under `cpa` with its own forecasts: the CTC log, seven times over, on real
carbon intensity and prices. Run it with SUNWARD_DATA set. This is a long benchmark."""

import os
import resource
import tempfile
from pathlib import Path

from bench_schedulers import cpu_s, simulate
from figures import report
from scenarios import CTC, SIX_SITES, Recipe, write_scenario

YEAR = Recipe(CTC, 0, 46, "2023-01-01", SIX_SITES, load=0.6, priced=True, weeks=52, copies=7)


def main():
    with tempfile.TemporaryDirectory() as folder:
        scenario = write_scenario(Path(os.environ["SUNWARD_DATA"]), "year", folder, YEAR)
        result = simulate(scenario, "cpa", "--set", "policy.forecast=builtin")
    name = f"A year of {result['jobs']:,} jobs, {result['late']:,} of them late"
    report(name, cpu_s(), "CPU s", at_most=180)
    peak_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    report("Its peak memory", peak_kib * 1024 / 1e6, "MB", at_most=1000)


if __name__ == "__main__":
    main()
