"""`cpa` beside every classic policy on one workload, as a Markdown table with the best of each
measure in bold. Run it with SUNWARD_DATA set. This is a long benchmark."""

import os
import tempfile
from pathlib import Path

from bench_schedulers import simulate
from scenarios import write_scenario

POLICIES = ("cpa fcfs sjf ljf xf graham conservative easy olb met mct kpb switching min-min "
            "max-min sufferage sjf+mct+easy greenest least-energy least-carbon most-profit").split()
HOUR_S = 3600
# The heading, the report's key, its unit and its decimals. Lower is better in all.
MEASURES = [
    ("Carbon kg", "carbon_kg", 1, 0),
    ("Energy kWh", "energy_kwh", 1, 0),
    ("Cost USD", "energy_cost", 1, 0),
    ("Late", "late", 1, 0),
    ("Tardiness s", "mean_tardiness_s", 1, 0),
    ("Wait h", "mean_wait_s", HOUR_S, 2),
    ("Flow h", "mean_flow_s", HOUR_S, 2),
    ("Slowdown", "mean_bounded_slowdown", 1, 1),
    ("Completion h", "mean_completion_s", HOUR_S, 1),
    ("Weighted h", "weighted_completion_s", HOUR_S, 1),
    ("Makespan h", "makespan_s", HOUR_S, 0),
    ("Imbalance", "load_imbalance", 1, 2),
]


def column(reports, key, unit, decimals):
    values = [round(report[key] / unit, decimals) for report in reports]
    return [("**{}**" if value == min(values) else "{}").format(f"{value:,.{decimals}f}")
            for value in values]


def main():
    with tempfile.TemporaryDirectory() as folder:
        scenario = write_scenario(Path(os.environ["SUNWARD_DATA"]), "ctc-summer", folder)
        reports = simulate(scenario, ",".join(POLICIES), "--set", "policy.forecast=builtin")
    print(f"{reports[0]['jobs']} jobs\n")
    print("| Policy |", " | ".join(measure[0] for measure in MEASURES), "|")
    print("|---" * (len(MEASURES) + 1) + "|")
    for name, *cells in zip(POLICIES, *(column(reports, *measure[1:]) for measure in MEASURES)):
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
