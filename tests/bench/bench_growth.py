"""What a job costs `cpa` when ten times as much of a log comes to a larger fleet in one week,
plain and with each feature that the planner has work for. Run it with SUNWARD_DATA set.
This is a long benchmark."""

import csv
import json
import os
import random
import tempfile
from pathlib import Path

from bench_schedulers import cpu_s, simulate
from figures import report
from scenarios import CTC, SIX_SITES, Recipe, write_scenario

LOG_WEEKS = (4, 40)
GROWTH_LIMIT = 1.5
PROJECTS = 50
WORKFLOW_STEPS = 8
INPUT_GB_PER_HOUR = 100


def plain(scenario, jobs):
    pass


def workflows(scenario, jobs):
    """Each is a binary tree of jobs that arrive one after another."""
    scenario["workload"]["jobs"]["slack_s"] = 6 * 3600
    for number, job in enumerate(jobs):
        step = number % WORKFLOW_STEPS
        job["after"] = jobs[number - step + (step - 1) // 2]["name"] if step else ""
        del job["deadline"]


def sharing(scenario, jobs):
    draw = random.Random(1)
    scenario["sharing"] = {}
    for job in jobs:
        job["project"] = f"p{draw.randrange(PROJECTS)}"


def preemptible(scenario, jobs):
    scenario["workload"]["jobs"]["freedoms"] = {"preemptible": True}


def files(scenario, jobs):
    draw = random.Random(1)
    names = [site["name"] for site in scenario["sites"]]
    scenario["data"] = {"stores": {name: {"site": name} for name in names}}
    for job in jobs:
        size_gb = INPUT_GB_PER_HOUR * int(job["runtime_s"]) / 3600
        job["inputs"] = f"{draw.choice(names)}:in@{size_gb:.3f}GB"


FEATURES = (plain, workflows, sharing, preemptible, files)


def write_variant(data, folder, feature, log_weeks):
    recipe = Recipe(CTC, 2, log_weeks, "2023-03-06", SIX_SITES, load=0.6, priced=True, weeks=1)
    path = write_scenario(data, f"{feature.__name__}-{log_weeks}", folder, recipe)
    scenario = json.loads(path.read_text())
    with open(path.with_suffix(".csv"), newline="") as file:
        jobs = list(csv.DictReader(file))
    feature(scenario, jobs)
    path.write_text(json.dumps(scenario))
    with open(path.with_suffix(".csv"), "w", newline="") as file:
        rows = csv.DictWriter(file, jobs[0])
        rows.writeheader()
        rows.writerows(jobs)
    return path


def measure(scenario):
    """CPU microseconds for each job."""
    before = cpu_s()
    jobs = simulate(scenario, "cpa")["jobs"]
    return (cpu_s() - before) / jobs * 1e6


def main():
    data = Path(os.environ["SUNWARD_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        for feature in FEATURES:
            usual_us, large_us = (measure(write_variant(data, folder, feature, weeks))
                                  for weeks in LOG_WEEKS)
            report(f"A job of the large week: {feature.__name__}", large_us, "us",
                   at_most=GROWTH_LIMIT * usual_us, baseline=f"{usual_us:.0f} us in the usual one")


if __name__ == "__main__":
    main()
