"""What planning with the cooling model gains over assuming each site's yearly PUE. The ledger
charges what the plants draw in every run. Rounding the PUEs shows how far results scatter.
Run it with SUNWARD_DATA set."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from bench_schedulers import SUNWARD, simulate
from scenarios import write_scenario

RECIPE = "ctc-summer"
FLEETS = {
    "water-economizer": ["water-economizer"] * 4,
    "air-cooled": ["air-cooled"] * 4,
    "mixed": ["water-economizer", "chiller", "air-economizer", "air-cooled"],
}


def yearly_pue(plant, weather):
    options = ["--plant", plant, "--weather", weather, "--load", "0.7", "--json"]
    return json.loads(subprocess.check_output([SUNWARD, "cooling", *options]))["pue"]


def assuming(scenario, pues):
    settings = (f"--set=sites.{site}.cooling.planning_pue={pue}" for site, pue in enumerate(pues))
    return simulate(scenario, "cpa", *settings)


def report(name, scenario):
    fleet = json.loads(scenario.read_text())
    pues = []
    for site, plant in zip(fleet["sites"], FLEETS[name]):
        weather = str(Path(site["carbon"]["file"]).with_name("weather_2023.json"))
        site.update(cooling={"plant": plant}, weather={"file": weather})
        pues.append(yearly_pue(plant, weather))
    scenario.write_text(json.dumps(fleet))
    constant = assuming(scenario, pues)
    runs = {"the model": assuming(scenario, []),
            "PUEs rounded": assuming(scenario, [round(pue, 2) for pue in pues])}
    for label, result in runs.items():
        changes = (f"{key} {result[key] / constant[key] - 1:+.1%}"
                   for key in ("objective", "energy_kwh", "carbon_kg", "energy_cost"))
        print(f"{name:17}{label:13}", *changes, sep="  ", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        scenario = write_scenario(Path(os.environ["SUNWARD_DATA"]), RECIPE, folder)
        for name in FLEETS:
            report(name, scenario)


if __name__ == "__main__":
    main()
