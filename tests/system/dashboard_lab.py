"""A served fleet with a simulated past, planned jobs and web VMs, for the dashboard to show."""

import math
import random
import subprocess

from controller import SUNWARD, Controller, time_from_now
from feed_mock import stamp, this_hour

HOUR_S = 3600
PAST_HOURS = 50
KINDS = [("train", "research"), ("render", "studio"), ("etl", "finance")]
HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def hourly(path, header, values_at):
    first = this_hour()
    rows = (f"{stamp(first + hour * HOUR_S)},{values_at(hour)}" for hour in range(-150, 72))
    path.write_text("\n".join([header, *rows]) + "\n")
    return {"file": path.name, "synthetic": True}


def site(directory, name, carbon_at, mean_c):
    return {
        "name": name,
        "carbon": hourly(directory / f"{name}.csv", "time,g_per_kwh", carbon_at),
        "price": hourly(directory / f"{name}-price.csv", "time,price_per_mwh",
                        lambda hour: 40 + carbon_at(hour) / 8),
        "weather": hourly(directory / f"{name}-weather.csv", "time,temperature_c,humidity_percent",
                          lambda hour: f"{mean_c + 6 * wave(hour, 9)},50"),
        "cooling": {"plant": "air-economizer"},
        "hosts": [{"name": name, "model": "node", "count": 3, "driver": "simulated",
                   "storage": name}],
    }


def wave(hour, peak):
    return math.cos((hour - peak) * math.pi / 12)


def past_jobs(path):
    chance = random.Random(1)
    rows = ["name,project,submit,runtime_s,cores_per_task,deadline,cpu_bound"]
    for index in range(PAST_HOURS * 3):
        kind, project = chance.choice(KINDS)
        submit_s = (index / 3 - PAST_HOURS) * HOUR_S
        rows.append(f"{kind}-{index + 1},{project},{time_from_now(submit_s)},"
                    f"{chance.randint(40, 150) * 60},{chance.choice([2, 4, 8])},"
                    f"{time_from_now(submit_s + chance.randint(6, 30) * HOUR_S)},0.6")
    path.write_text("\n".join(rows) + "\n")
    return {"file": path.name}


def config(directory):
    names = ["solar", "wind", "coal"]
    return {
        "currency": "EUR",
        "policy": {"revenue_per_core_ghz_hour": 0.002, "operating_cost_per_core_hour": 0.0008,
                   "carbon_tax_per_tonne": 50, "sales_tax_ratio": 0.1, "corporation_tax_ratio": 0.2,
                   "host_sleep": True, "balancer_mode": "approve", "cross_site_migration": True,
                   "inventory_interval_s": 1},
        "balancing": {"round_interval_s": 1},
        "migration": {"max_mib_per_s": 100},  # so that a move lasts until it has been looked at
        "network": {"host_gbit_per_s": 10, "links": [
            {"between": [name, names[index - 1]], "gbit_per_s": 10, "common_network": True}
            for index, name in enumerate(names)]},
        "server_models": {"node": {"cores": 16, "memory_gib": 64, "frequencies_ghz": [2, 2.5, 3],
                                   "power_w": [55, 120, 180], "sleep_w": 4, "wake_s": 1}},
        "sites": [
            site(directory, "solar", lambda hour: 470 - 430 * max(wave(hour, 9), 0) ** 0.6, 24),
            site(directory, "wind", lambda hour: 290 - 190 * wave(hour, -2), 8),
            site(directory, "coal", lambda hour: 690 + 50 * wave(hour, 14), 15)],
        "simulated_vms": [
            {"name": name, "host": host, "cpu_ghz": 3, "memory_gib": 8, "usage_percent": 40,
             "managed": name != HOSTILE}
            for name, host in [("shop", "coal-1"), ("mail", "coal-2"), (HOSTILE, "wind-3")]],
        "workload": {"jobs": past_jobs(directory / "jobs.csv")},
    }


def seed(controller):
    controller.command()
    return subprocess.run([SUNWARD, "seed", controller.config_path, "--state", controller.state],
                          capture_output=True, text=True)


def seeded_controller(directory):
    """Not yet started."""
    controller = Controller(directory, config(directory))
    result = seed(controller)
    assert result.returncode == 0, result.stderr
    return controller
