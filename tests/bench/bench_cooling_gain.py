"""What planning with the cooling model gains over assuming each site's yearly PUE. The ledger
charges what the plants draw in every run. Rounding the PUEs shows how far results scatter.
Run it with SUNWARD_DATA set. This is a long benchmark."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from bench_schedulers import SUNWARD, simulate
from scenarios import write_scenario

RECIPE = "ctc-summer"
TAX_PER_KG = 0.1
FLEETS = {
    "water-economizer": ["water-economizer"] * 4,
    "air-cooled": ["air-cooled"] * 4,
    "mixed": ["water-economizer", "chiller", "air-economizer", "air-cooled"],
}


def yearly_pue(plant, weather):
    options = ["--plant", plant, "--weather", weather, "--load", "0.7", "--json"]
    return json.loads(subprocess.check_output([SUNWARD, "cooling", *options]))["pue"]


def assuming(scenario, scheduler, pues):
    settings = (f"--set=sites.{site}.cooling.planning_pue={pue}" for site, pue in enumerate(pues))
    result = simulate(scenario, scheduler, *settings)
    return {**result, "cost_with_tax": result["energy_cost"] + TAX_PER_KG * result["carbon_kg"]}


def report(name, original, scheduler, host_factor):
    fleet = json.loads(original.read_text())
    pues = []
    for site, plant in zip(fleet["sites"], FLEETS[name]):
        weather = str(Path(site["carbon"]["file"]).with_name("weather_2023.json"))
        site.update(cooling={"plant": plant}, weather={"file": weather})
        site["hosts"][0]["count"] *= host_factor
        pues.append(yearly_pue(plant, weather))
    scenario = original.with_name("with-plants.json")
    scenario.write_text(json.dumps(fleet))
    constant = assuming(scenario, scheduler, pues)
    for label, assumed in (("the model", []), ("PUEs rounded", [round(pue, 2) for pue in pues])):
        result = assuming(scenario, scheduler, assumed)
        changes = (f"{key} {result[key] / constant[key] - 1:+.1%}"
                   for key in ("cost_with_tax", "energy_kwh", "carbon_kg", "energy_cost"))
        print(f"{scheduler:11}{name:17}{label:13}", *changes, sep="  ", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        scenario = write_scenario(Path(os.environ["SUNWARD_DATA"]), RECIPE, folder)
        for scheduler, host_factor in (("cpa-greedy", 2), ("cpa", 1)):
            for name in FLEETS:
                report(name, scenario, scheduler, host_factor)


if __name__ == "__main__":
    main()
