"""Turnaround when jobs are ranked by compute plus transfer, against compute alone, on measured
links between six cloud regions. Run it with SUNWARD_DATA set. This is a long benchmark."""

import csv
import json
import os
import random
import tempfile
from datetime import datetime, timezone
from pathlib import Path
from statistics import mean

from bench_schedulers import simulate
from scenarios import CORES_PER_HOST, KTH, WEEK_S, Recipe, read_jobs, site_entry, stamp

REGIONS = {
    "AU-NSW": "aws:ap-southeast-2",
    "BR-SP": "aws:sa-east-1",
    "CA-ON": "aws:ca-central-1",
    "DE-LU": "aws:eu-central-1",
    "SG": "aws:ap-southeast-1",
    "ZA": "aws:af-south-1",
}
RECIPE = Recipe(KTH, 8, 16, "2023-01-16", tuple(REGIONS), load=0.3, priced=True, weeks=1)
HOST_GBIT_PER_S = 10
INPUT_GB_PER_HOUR = (10, 100, 1000, 3000)
OUTPUT_SHARE = 0.1


def link_means(path, ends, column):
    """Between each two regions, over both directions and all runs."""
    samples = {}
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            if row[column]:
                samples.setdefault(frozenset(map(row.get, ends)), []).append(float(row[column]))
    return {pair: mean(values) for pair, values in samples.items()}


def read_links(folder):
    regions = ("src_region", "dst_region")
    bits_per_s = link_means(folder / "throughput.csv", regions, "throughput_received")
    latencies_ms = link_means(folder / "latency.csv", regions, "avg_rtt")
    prices = link_means(folder / "egress_cost.csv", ("src", "dest"), "cost")
    pairs = {(one, other): frozenset((REGIONS[one], REGIONS[other]))
             for one in REGIONS for other in REGIONS if one < other}
    return [{"between": [one.lower(), other.lower()], "gbit_per_s": bits_per_s[pair] / 1e9,
             "latency_ms": latencies_ms[pair], "egress_price_per_gb": prices[pair]}
            for (one, other), pair in pairs.items()]


def write_scenario(data, folder, jobs):
    mean_cores = sum(runtime * cores for _, runtime, cores in jobs) / WEEK_S
    hosts = round(mean_cores / RECIPE.load / len(REGIONS) / CORES_PER_HOST)
    node = {"cores": CORES_PER_HOST, "memory_gib": 64, "frequencies_ghz": [3], "power_w": [48, 160]}
    path = folder / "scenario.json"
    path.write_text(json.dumps({
        "policy": {"host_sleep": True},
        "server_models": {"node": node},
        "sites": [site_entry(data, site, hosts, RECIPE.priced) for site in REGIONS],
        "network": {"host_gbit_per_s": HOST_GBIT_PER_S, "links": read_links(data / "network")},
        "data": {"stores": {site.lower(): {"site": site.lower(), "writable": True}
                            for site in REGIONS}},
        "workload": {"jobs": {"file": "jobs.csv"}},
    }))
    return path


def write_jobs(path, jobs, gb_per_hour):
    """Each job reads from and writes to the store of one site. Returns when each is submitted."""
    start = datetime.fromisoformat(RECIPE.start).replace(tzinfo=timezone.utc).timestamp()
    draw = random.Random(1)
    with open(path, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow("name submit runtime_s cores_per_task inputs outputs".split())
        for number, (offset, runtime, cores) in enumerate(jobs):
            store, size_gb = draw.choice(RECIPE.sites).lower(), gb_per_hour * runtime / 3600
            rows.writerow([number, stamp(start + offset), runtime, cores, f"{store}:in@{size_gb}GB",
                           f"{store}:out@{size_gb * OUTPUT_SHARE}GB"])
    return [start + offset for offset, _, _ in jobs]


def replay(scenario, submitted, plans_transfers):
    """The mean hours from submission to the end of the epilog, and the run's totals."""
    schedule = scenario.with_name("schedule.csv")
    totals = simulate(scenario, "cpa", "--schedule", schedule,
                      "--set", f"data.plan_transfers={str(plans_transfers).lower()}")
    with open(schedule, newline="") as file:
        turnarounds_s = [datetime.fromisoformat(run["end"]).timestamp() - submitted[int(run["job"])]
                         for run in csv.DictReader(file)]
    assert len(turnarounds_s) == len(submitted)
    return mean(turnarounds_s) / 3600, totals


def main():
    data = Path(os.environ["SUNWARD_DATA"])
    jobs = sorted((offset, runtime, cores) for offset, runtime, _, cores in read_jobs(data, RECIPE)
                  if cores <= CORES_PER_HOST)
    speeds = [link["gbit_per_s"] for link in read_links(data / "network")]
    print(f"{len(jobs)} jobs; links of {min(speeds):.1f} to {max(speeds):.1f} Gbit/s")
    print("GB an hour | turnaround h, egress, carbon kg by compute alone | with transfer | ratio")
    with tempfile.TemporaryDirectory() as name:
        scenario = write_scenario(data, Path(name), jobs)
        for gb_per_hour in INPUT_GB_PER_HOUR:
            submitted = write_jobs(Path(name, "jobs.csv"), jobs, gb_per_hour)
            runs = [replay(scenario, submitted, plans) for plans in (False, True)]
            cells = [f"{hours:7.2f} {totals['operating_cost']:9.0f} {totals['carbon_kg']:6.0f}"
                     for hours, totals in runs]
            print(f"{gb_per_hour:6} |", " | ".join(cells), f"| {runs[1][0] / runs[0][0]:.2f}",
                  flush=True)


if __name__ == "__main__":
    main()
