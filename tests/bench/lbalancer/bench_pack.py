"""Runs `sunward pack` on the public bin-packing instances, and checks every placement.
This is a long benchmark.

    SUNWARD_DATA=FOLDER tests/bench/run pack
"""

import csv
import json
import os
import resource
import subprocess
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from figures import report

SUNWARD = os.environ.get("SUNWARD_BIN", Path(__file__).parents[3] / "build" / "sunward")
# Sizes become decimals, so that exact fills depend on how rounding is handled.
UNITS_PER_GIB = 1000


def read_instances(archive):
    with tarfile.open(archive) as files:
        for member in files:
            if member.isfile():
                _, capacity, *sizes = map(int, files.extractfile(member).read().split())
                yield Path(member.name).stem, capacity, sizes


def write_scenario(folder, capacity, sizes):
    rows = "".join(f"vm{i},0.001,{size / UNITS_PER_GIB}\n" for i, size in enumerate(sizes))
    (folder / "vms.csv").write_text("name,cpu_ghz,memory_gib\n" + rows)
    model = {"cores": 1, "memory_gib": capacity / UNITS_PER_GIB, "frequencies_ghz": [2],
             "power_w": [100, 200]}
    site = {"name": "main", "carbon": {"constant": 1}, "price": {"constant": 1},
            "cooling": {"pue": 1}, "hosts": [{"name": "bin", "model": "bin", "count": len(sizes)}]}
    scenario = {"server_models": {"bin": model}, "sites": [site],
                "workload": {"vms": {"file": "vms.csv"}}}
    (folder / "scenario.json").write_text(json.dumps(scenario))


def pack(folder, capacity, sizes):
    write_scenario(folder, capacity, sizes)
    command = [SUNWARD, "pack", "scenario.json", "--placements", "out.csv", "--json"]
    result = json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)
    with open(folder / "out.csv") as file:
        host_of = {row["vm"]: row["host"] for row in csv.DictReader(file)}
    fills = Counter()
    for i, size in enumerate(sizes):
        fills[host_of[f"vm{i}"]] += size
    assert max(fills.values()) <= capacity and len(fills) == result["hosts"]
    return result


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    data = Path(os.environ["SUNWARD_DATA"]).resolve() / "packing"
    optima = defaultdict(dict)
    with open(data / "binpacking_optima.csv") as file:
        for row in csv.DictReader(file):
            optima[row["set"]][row["instance"]] = int(row["best_known"])
    print("set           instances  optimal  proven  most above  CPU s")
    all_excesses = []
    for name, optimum_of in optima.items():
        started_s, excesses, proven = children_cpu_s(), [], 0
        for instance, capacity, sizes in read_instances(data / f"{name}.tar.gz"):
            with tempfile.TemporaryDirectory() as folder:
                result = pack(Path(folder), capacity, sizes)
            assert result["lower_bound"] <= optimum_of[instance]
            excesses.append(result["hosts"] - optimum_of[instance])
            proven += result["hosts"] == result["lower_bound"]
        print(f"{name:13} {len(excesses):9} {excesses.count(0):8} {proven:7} {max(excesses):11}"
              f" {children_cpu_s() - started_s:6.1f}", flush=True)
        all_excesses += excesses
    report(f"Optimal of {len(all_excesses)}", all_excesses.count(0), at_least=906)
    report("Most hosts above the optimum", max(all_excesses), at_most=1)
    report("CPU for all", children_cpu_s(), "s", at_most=120)


if __name__ == "__main__":
    main()
