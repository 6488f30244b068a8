"""Job scenarios from the public data, on other logs, seasons and sites than the reference ones."""

import csv
import gzip
import json
import random
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

WEEK_S = 7 * 86400
SLACKS_S = (2 * 3600, 6 * 3600, 24 * 3600)
CPU_BOUNDS = (0.5, 0.8, 1)
CORES_PER_HOST = 16
PRICE_ZONES = {
    "AU-NSW": "Etc/GMT-10",
    "BR-SP": "Etc/GMT+3",
    "CA-ON": "Etc/GMT+5",
    "DE-LU": "Europe/Berlin",
    "SG": "Etc/GMT-8",
    "ZA": "Etc/GMT-2",
}
USA = ("US-CAL-CISO", "US-TEX-ERCO", "US-MIDA-PJM")
SIX_SITES = ("CA-ON", "DE-LU", "SG", *USA)


@dataclass
class Recipe:
    """Weeks of a log laid over one another, on sites sized for a given load."""

    log: str
    first_week: int
    log_weeks: int
    start: str
    sites: tuple
    load: float
    priced: bool
    weeks: int = 2
    requested_times: bool = False
    copies: int = 1  # of those weeks, which begin at even distances of whole weeks


CTC = "CTC-SP2.easy-replay.swf.gz"
KTH = "KTH-SP2-1996-2.1-cln.swf.gz"
NASA = "NASA-iPSC-1993-3.1-cln.swf.gz"
RECIPES = {
    "ctc-autumn": Recipe(CTC, 30, 12, "2023-10-02", ("BR-SP", "DE-LU", "SG", *USA), 0.6, False),
    "ctc-summer": Recipe(CTC, 16, 8, "2023-07-10", ("CA-ON", "DE-LU", *USA[:2]), 0.65, True),
    "kth-winter": Recipe(KTH, 8, 32, "2023-01-16", ("AU-NSW", "DE-LU", "ZA", *USA), 0.55, True),
    "nasa-spring": Recipe(NASA, 0, 12, "2023-05-08", ("CA-ON", "AU-NSW", USA[0]), 0.5, False),
    "kth-busy": Recipe(KTH, 20, 24, "2023-09-04", ("DE-LU", *USA), 0.8, False),
    "ctc-requested": Recipe(
        CTC, 36, 10, "2023-11-06", ("CA-ON", "DE-LU", *USA), 0.6, True, requested_times=True
    ),
}


def stamp(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def read_jobs(data, recipe):
    """Yields (offset, runtime, estimate, cores)."""
    with gzip.open(data / "jobs" / recipe.log, "rt") as log:
        for fields in (line.split() for line in log if line.strip() and line[0] != ";"):
            offset = int(fields[1]) - recipe.first_week * WEEK_S
            runtime, cores, requested = int(fields[3]), int(fields[4]), int(fields[8])
            if 0 <= offset < recipe.log_weeks * WEEK_S and runtime > 0 and cores > 0:
                estimate = requested if recipe.requested_times and requested > 0 else runtime
                for copy in range(recipe.copies):
                    shift = copy * recipe.weeks // recipe.copies * WEEK_S
                    yield (offset + shift) % (recipe.weeks * WEEK_S), runtime, estimate, cores


def write_jobs(path, jobs, start):
    draw = random.Random(1)
    with open(path, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(
            "name submit runtime_s actual_runtime_s tasks cores_per_task deadline cpu_bound".split()
        )
        for number, (offset, runtime, estimate, cores) in enumerate(jobs):
            deadline = stamp(start + offset + estimate + draw.choice(SLACKS_S))
            rows.writerow([f"j{number}", stamp(start + offset), estimate, runtime, cores, 1,
                           deadline, draw.choice(CPU_BOUNDS)])


def site_entry(data, name, hosts, priced):
    with open(data / "sites" / "sites.csv") as file:
        rate = next(row["usd_per_unit"] for row in csv.DictReader(file) if row["site"] == name)
    price = {
        "file": str(data / "sites" / name / "price_2023.csv"),
        "timezone": PRICE_ZONES.get(name, "UTC"),
        "exchange_rate": float(rate),
    }
    return {
        "name": name.lower(),
        "carbon": {"file": str(data / "sites" / name / "carbon_2023.csv")},
        "price": price if priced else {"constant": 0},
        "cooling": {"pue": 1.2},
        "hosts": [{"name": name.lower(), "model": "node", "count": hosts}],
    }


def write_scenario(data, name, folder, recipe=None):
    """Writes the recipe's scenario, by default RECIPES[name], into `folder`. Returns its path."""
    recipe = recipe or RECIPES[name]
    jobs = sorted(read_jobs(data, recipe))
    mean_cores = sum(runtime * cores for _, runtime, _, cores in jobs) / (recipe.weeks * WEEK_S)
    hosts = round(mean_cores / recipe.load / len(recipe.sites) / CORES_PER_HOST)
    start = datetime.fromisoformat(recipe.start).replace(tzinfo=timezone.utc).timestamp()
    fitting = [job for job in jobs if job[3] <= hosts * CORES_PER_HOST]
    write_jobs(Path(folder, f"{name}.csv"), fitting, start)
    node = {
        "cores": CORES_PER_HOST,
        "memory_gib": 64,
        "frequencies_ghz": [1.8, 2.1, 2.4, 2.7, 3.0],
        "power_w": [48, 160],
        "dvfs_exponent": 3,
    }
    scenario = {
        "policy": {"virtual_carbon_tax_per_tonne": 100, "forecast": "oracle", "host_sleep": True},
        "server_models": {"node": node},
        "sites": [site_entry(data, site, hosts, recipe.priced) for site in recipe.sites],
        "workload": {"jobs": {"file": f"{name}.csv"}},
    }
    path = Path(folder, f"{name}.json")
    path.write_text(json.dumps(scenario))
    return path
