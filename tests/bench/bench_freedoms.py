"""The carbon that each freedom saves on a scenario, when they are granted one after another.

    python3 tests/bench/bench_freedoms.py [SCENARIO.json]

By default it is six-sites-carbon, beside SUNWARD_DATA. This is a long benchmark.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAM = os.environ.get("SUNWARD_BIN", Path(__file__).parents[2] / "build" / "sunward")


def steps(scenario):
    """Yields each freedom with the settings that grant it and all before it."""
    top_only = [
        f"server_models.{name}.frequencies_ghz={model['frequencies_ghz'][-1:]}"
        for name, model in scenario["server_models"].items()
    ]
    yield "none", [*top_only, "policy.scheduler=earliest"]
    yield "site", [*top_only, "workload.jobs.freedoms.may_wait=false"]
    yield "time", top_only
    yield "frequency", []
    granted = []
    for name, key in (("suspension", "preemptible"), ("malleability", "malleable")):
        granted = [*granted, f"workload.jobs.freedoms.{key}=true"]
        yield name, granted


def simulate(path, settings):
    options = [word for setting in settings for word in ("--set", setting)]
    done = subprocess.run(
        [PROGRAM, "simulate", path, "--json", *options], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def main(path):
    names, settings = zip(*steps(json.loads(Path(path).read_text())))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda each: simulate(path, each), settings))
    print("| Freedom | Carbon, kg | Saved, kg | Saved | Late jobs |\n|---|---|---|---|---|")
    for name, result, before in zip(names, results, [results[0], *results]):
        carbon_kg = result["carbon_kg"]
        saved_kg = before["carbon_kg"] - carbon_kg
        share = saved_kg / before["carbon_kg"]
        verdict = ", for a target of at least 0: **MISS**" if saved_kg < 0 else ""
        print(f"| {name} | {carbon_kg:,.1f} | {saved_kg:,.1f} | {share:.1%}{verdict} "
              f"| {result['late']} |")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else
         Path(os.environ["SUNWARD_DATA"]).parent / "reference/six-sites-carbon.json")
