"""Simulates a day of web VMs on each reference scenario beside SUNWARD_DATA. The figures come from
the scenario's files and the --placements file alone, so they leave out the energy of the moves."""

import csv
import gzip
import json
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache
from pathlib import Path

from figures import report

SUNWARD = os.environ.get("SUNWARD_BIN", Path(__file__).parents[3] / "build" / "sunward")
HOUR_S = 3600
SAMPLE_S = 300
ROUNDING_GHZ = 1e-9


@dataclass
class Case:
    name: str
    gap_percent: float
    moves_per_vm: float
    cpu_s: float = None
    memory_mb: float = None
    rivals: tuple = ()


CASES = [
    Case("planetlab-20110303", 25, 1.5, cpu_s=1.3, memory_mb=100),
    Case("planetlab-20110322", 25, 1.5),
    Case("planetlab-20110412", 25, 1.5),
    Case("four-sites-vms", 35, 2.5, rivals=("gga", "ffd")),
]


def rows_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        yield from csv.DictReader(file)


def seconds_of(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp()


@cache
def intensities_of(path):
    """Life-cycle g/kWh, by the hour."""
    return {seconds_of(row["Datetime (UTC)"]) // HOUR_S: row["Carbon Intensity gCO₂eq/kWh (LCA)"]
            for row in rows_of(path)}


class Host:
    def __init__(self, folder, site, model):
        self.folder, self.site, self.curve_w = folder, site, model["power_w"]
        self.capacity_ghz = model["cores"] * max(model["frequencies_ghz"])
        self.steps = len(self.curve_w) - 1
        self.least_w_per_ghz = min(self.curve_w[step] * self.steps / step / self.capacity_ghz
                                   for step in range(1, self.steps + 1))

    def power_w(self, demand_ghz):
        position = min(demand_ghz / self.capacity_ghz, 1) * self.steps
        step = min(int(position), self.steps - 1)
        low_w, high_w = self.curve_w[step:step + 2]
        return low_w + (high_w - low_w) * (position - step)

    def carbon_g_per_j(self, time):
        carbon = self.site["carbon"]
        intensity = (intensities_of(self.folder / carbon["file"])[time // HOUR_S]
                     if "file" in carbon else carbon["constant"])
        return float(intensity) * self.site["cooling"]["pue"] / (1000 * HOUR_S)


class Day:
    def __init__(self, path):
        scenario = json.loads(path.read_text())
        self.hosts, self.groups = {}, []
        for site in scenario["sites"]:
            for group in site["hosts"]:
                host = Host(path.parent, site, scenario["server_models"][group["model"]])
                self.groups.append((host, group["count"]))
                self.hosts |= {f"{group['name']}-{i + 1}": host for i in range(group["count"])}
        files = scenario["workload"]["vms"]
        sizes = {row["name"]: float(row["cpu_ghz"]) for row in rows_of(path.parent / files["file"])}
        self.vm_count = len(sizes)
        self.demands_ghz = {
            seconds_of(row["time"]): {vm: ghz * float(row[vm]) / 100 for vm, ghz in sizes.items()}
            for row in rows_of(path.parent / files["usage"])}

    def bound_g(self):
        """Each sample's demand on the cleanest hosts, at their most efficient load."""
        total_g = 0
        for time, demands in self.demands_ghz.items():
            left_ghz = sum(demands.values())
            for rate, room_ghz in sorted(
                    (host.least_w_per_ghz * host.carbon_g_per_j(time), host.capacity_ghz * count)
                    for host, count in self.groups):
                total_g += rate * min(left_ghz, room_ghz) * SAMPLE_S
                left_ghz = max(left_ghz - room_ghz, 0)
        return total_g

    def spells(self, placements):
        """Yields (host, start, seconds, GHz) for each spell of steady demand on an awake host."""
        changes = defaultdict(lambda: defaultdict(list))  # by host, and then by time
        host_of = {}
        for row in placements:
            for host in {row["host"], host_of.get(row["vm"])} - {None}:
                changes[host][seconds_of(row["time"])].append(row)
            host_of[row["vm"]] = row["host"]
        day_end = max(self.demands_ghz) + SAMPLE_S
        for host, rows_at in changes.items():
            guests, demands = {}, None
            times = sorted(time for time in {*rows_at, *self.demands_ghz} if time < day_end)
            for start, end in zip(times, [*times[1:], day_end]):
                demands = self.demands_ghz.get(start, demands)
                guests |= {row["vm"]: row["host"] == host for row in rows_at.get(start, ())}
                if used_ghz := [demands[vm] for vm, is_here in guests.items() if is_here]:
                    yield host, start, end - start, sum(used_ghz)

    def judge(self, placements):
        awake_s, overloaded_s = Counter(), Counter()
        carbon_g = asked = unserved = 0
        for name, start, seconds, demand_ghz in self.spells(placements):
            host = self.hosts[name]
            carbon_g += host.power_w(demand_ghz) * seconds * host.carbon_g_per_j(start)
            asked += demand_ghz * seconds
            awake_s[name] += seconds
            if demand_ghz > host.capacity_ghz + ROUNDING_GHZ:
                overloaded_s[name] += seconds
                unserved += (demand_ghz - host.capacity_ghz) * seconds
        return {
            "gap": 100 * (carbon_g / self.bound_g() - 1),
            "moves": len(placements) / self.vm_count - 1,
            "overload": 100 * overloaded_s.total() / awake_s.total(),
            "worst": max(100 * overloaded_s[name] / seconds
                         for name, seconds in awake_s.items() if seconds >= 12 * HOUR_S),
            "unserved": 100 * unserved / asked,
        }


def simulate(scenario, balancer, output):
    """Returns what the process used."""
    command = [SUNWARD, "simulate", scenario, "--balancer", balancer, "--placements", output]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, errors
    return usage


def report_case(case, day, runs):
    figures = {balancer: day.judge(list(rows_of(output))) for balancer, (output, _) in runs.items()}
    for balancer, (_, usage) in runs.items():
        figures[balancer] |= {"cpu": usage.ru_utime + usage.ru_stime,
                              "memory": usage.ru_maxrss * 1024 / 1e6}
    for key, title, unit, target in [
        ("gap", "gap to the bound", "%", case.gap_percent),
        ("moves", "moves per VM", "", case.moves_per_vm),
        ("overload", "awake time overloaded", "%", 3),
        ("worst", "the same on the worst host", "%", None),
        ("unserved", "demand unserved", "%", 0.5),
        ("cpu", "CPU time", "s", case.cpu_s),
        ("memory", "peak memory", "MB", case.memory_mb),
    ]:
        report(f"{case.name}: {title}", figures["mlgga"][key], unit, at_most=target,
               baseline=", ".join(f"{rival} {figures[rival][key]:.3g}" for rival in case.rivals))
    for rival in case.rivals:
        saved = 1 - (100 + figures["mlgga"]["gap"]) / (100 + figures[rival]["gap"])
        report(f"{case.name}: carbon saved against {rival}", 100 * saved, "%", at_least=0)


def main():
    reference = Path(os.environ["SUNWARD_DATA"]).parent / "reference"
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak memory starts from its parent's, so all run before any usage is read.
        runs = defaultdict(dict)
        for case in CASES:
            for balancer in ("mlgga", *case.rivals):
                output = Path(folder, f"{case.name}-{balancer}.csv")
                usage = simulate(reference / f"{case.name}.json", balancer, output)
                runs[case.name][balancer] = output, usage
        for case in CASES:
            report_case(case, Day(reference / f"{case.name}.json"), runs[case.name])


if __name__ == "__main__":
    main()
