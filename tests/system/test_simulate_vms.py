"""Web VMs through `sunward simulate`."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SUNWARD = os.environ.get("SUNWARD_BIN", ROOT / "build" / "sunward")
EXAMPLES = ROOT / "deploy" / "examples"
BESIDE_DATA = Path(os.environ.get("SUNWARD_DATA", "")).parent
needs_data = pytest.mark.skipif(
    not os.environ.get("SUNWARD_DATA"), reason="SUNWARD_DATA does not name the public data"
)

TWO_HOSTS = """policy: {scheduler: earliest, host_sleep: true, revenue_per_vm_ghz_hour: 0.5}
server_models:
  node: {cores: 2, memory_gib: 8, frequencies_ghz: [2], power_w: [100, 200], sleep_w: 10}
sites:
  - name: main
    carbon: {constant: 500}
    price: {constant: 100}
    cooling: {pue: 1.5}
    hosts: [{name: h, model: node, count: 2}]
workload:
  vms: {file: vms.csv, usage: usage.csv}
"""


def run(scenario, *arguments):
    command = [SUNWARD, "simulate", scenario, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def simulate(scenario, *arguments):
    result = run(scenario, "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def two_hosts(folder, vms, first_hour="25,25", second_hour="25,25"):
    (folder / "vms.csv").write_text("name,cpu_ghz,memory_gib,host\n" + vms)
    (folder / "usage.csv").write_text(
        f"time,a,b\n2030-01-01T00:00:00Z,{first_hour}\n2030-01-01T01:00:00Z,{second_hour}\n"
    )
    (folder / "scenario.yaml").write_text(TWO_HOSTS)
    return folder / "scenario.yaml"


def test_energy_overload_and_revenue_by_hand(tmp_path):
    scenario = two_hosts(tmp_path, "a,4,1,h-1\nb,4,1,h-1\n", second_hour="75,75")
    report = simulate(scenario, "--balancer", "none")
    assert report["it_energy_kwh"] == pytest.approx((150 + 200 + 2 * 10) / 1000)
    assert report["carbon_kg"] == pytest.approx(0.37 * 1.5 * 0.5)
    assert report["revenue"] == pytest.approx(0.5 * 8 * 2)
    assert (report["jobs"], report["vms"], report["migrations"]) == (0, 2, 0)
    assert report["overload_ratio"] == pytest.approx(0.5)
    assert report["unserved_ratio"] == pytest.approx(2 / 8)


def test_an_emptied_host_saves_only_if_it_sleeps(tmp_path):
    scenario = two_hosts(tmp_path, "a,1,1,h-1\nb,1,1,h-2\n")
    free = simulate(scenario)
    slow = simulate(scenario, "--set", "server_models.node.wake_s=60")
    awake = simulate(scenario, "--set", "policy.host_sleep=false")
    assert [report["migrations"] for report in (free, slow, awake)] == [1, 1, 0]
    assert awake["it_energy_kwh"] == pytest.approx(2 * 212.5 / 1000)
    idle_kwh = (100 - 10) * 600 / 3.6e6
    assert slow["it_energy_kwh"] - free["it_energy_kwh"] == pytest.approx(idle_kwh, rel=1e-3)


def test_jobs_run_only_on_cores_that_vms_leave(tmp_path):
    scenario = two_hosts(tmp_path, "a,2,1,h-1\nb,2,1,h-1\n", "100,100", "100,100")
    (tmp_path / "jobs.csv").write_text(
        "name,submit,runtime_s,cores_per_task\n"
        "one,2030-01-01T00:00:00Z,1000,2\ntwo,2030-01-01T00:00:00Z,1000,2\n"
    )
    report = simulate(scenario, "--set", "workload.jobs.file=jobs.csv")
    assert (report["jobs"], report["mean_wait_s"], report["overload_ratio"]) == (2, 500, 0)


def test_a_cooling_plant_follows_the_weather(tmp_path):
    scenario = two_hosts(tmp_path, "a,4,1,h-1\nb,4,1,h-2\n")
    cold, hot = (
        simulate(
            scenario, "--balancer", "none",
            "--set", "sites.0.cooling={plant: water-economizer}",
            "--set", f"sites.0.weather.constant={{temperature_c: {degrees}, humidity_percent: 60}}",
        )
        for degrees in (0, 35)
    )
    assert cold["it_energy_kwh"] == hot["it_energy_kwh"]
    assert 1 < cold["pue"] < hot["pue"]
    assert 0 < cold["water_l"] < hot["water_l"]


def test_vms_without_a_host_get_one(tmp_path):
    scenario = two_hosts(tmp_path, "a,1,6,\nb,1,6,\n")
    simulate(scenario, "--placements", tmp_path / "out.csv")
    assert sorted(row["host"] for row in read_rows(tmp_path / "out.csv")) == ["h-1", "h-2"]


@pytest.mark.parametrize("vms, arguments, message", [
    ("a,1,9,\nb,1,1,\n", [], "no host can take VM a: the host has too little free memory"),
    ("a,1,6,h-1\nb,1,6,h-1\n", [], "VM b does not fit"),
    ("a,1,1,\nb,1,1,\n", ["--balancer", "best"], "must be one of mlgga"),
    ("a,1,1,\nb,1,1,\n", ["--balancer", "gga,ffd", "--placements", "-"], "writes one run"),
    ("a,1,1,\nb,1,1,\n", ["--set", "workload.vms.usage="], "usage: is required"),
    ("a,1,1,\nb,1,1,\n", ["--set", "sites.0.hosts.0.power.on_command=[x]"], "needs either"),
    ("a,1,1,\nb,1,1,\n", ["--set", "sites.0.hosts.0.power={on_command: [x], off_command: [y]}"],
     "must tell the group's hosts apart"),
])
def test_refusals(tmp_path, vms, arguments, message):
    result = run(two_hosts(tmp_path, vms), *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_the_example_follows_the_cleaner_site():
    scenario = EXAMPLES / "web-vms.yaml"
    mlgga, none = simulate(scenario, "--balancer", "mlgga,none")
    within_sites = simulate(scenario, "--set", "policy.cross_site_migration=false")
    assert mlgga["carbon_kg"] < within_sites["carbon_kg"] < none["carbon_kg"]
    assert mlgga["unserved_ratio"] < 0.005
    assert "OVERLOAD" in run(scenario).stdout


def test_the_balancer_weighs_a_demand_charge():
    scenario = EXAMPLES / "web-vms.yaml"
    charges = [f"--set=sites.{site}.demand_charge={{per_kw: 50, period: day}}" for site in (0, 1)]
    crossing = simulate(scenario, *charges)
    staying = simulate(scenario, *charges, "--set", "policy.cross_site_migration=false")
    assert crossing["operating_cost"] < 1.02 * staying["operating_cost"]


def test_later_usage_changes_no_earlier_move(tmp_path):
    for path in EXAMPLES.glob("web-vms*"):
        shutil.copy(path, tmp_path)
    scenario, usage = tmp_path / "web-vms.yaml", tmp_path / "web-vms-usage.csv"
    simulate(scenario, "--placements", tmp_path / "before.csv")
    noon = "2030-06-03T12:00:00Z"
    header, *lines = usage.read_text().splitlines()
    busy = [line if line < noon else line[:len(noon)] + ",70" * line.count(",") for line in lines]
    usage.write_text("\n".join([header, *busy]))
    simulate(scenario, "--placements", tmp_path / "after.csv")
    before, after = read_rows(tmp_path / "before.csv"), read_rows(tmp_path / "after.csv")
    # The changed sample is known only once its ten minutes are over.
    known = "2030-06-03T12:10:00Z"
    early = [row for row in before if row["time"] <= known]
    assert len(early) > header.count(",")
    assert early == [row for row in after if row["time"] <= known]
    assert before != after


@needs_data
@pytest.mark.parametrize("name, moves_per_vm", [
    ("planetlab-20110303", 1.5), ("planetlab-20110322", 1.5), ("planetlab-20110412", 1.5),
    ("four-sites-vms", 2.5),
])
def test_the_audit_agrees(tmp_path, name, moves_per_vm):
    scenario = BESIDE_DATA / "reference" / f"{name}.json"
    report = simulate(scenario, "--placements", tmp_path / "out.csv")
    audit = subprocess.run(
        [sys.executable, BESIDE_DATA / "tools" / "audit", scenario, "--placements",
         tmp_path / "out.csv"], capture_output=True, text=True, timeout=120,
    )
    assert audit.returncode == 0, audit.stdout + audit.stderr
    verdict = json.loads(audit.stdout)
    assert report["migrations"] == verdict["migrations"] <= moves_per_vm * verdict["vms"]
    for key, limit in [("overload_ratio", 0.03), ("unserved_ratio", 0.005)]:
        assert report[key] == pytest.approx(verdict[key], abs=1e-4)
        assert verdict[key] <= limit
    # The audit leaves out the energy of the moves.
    for key in ("energy_kwh", "carbon_kg"):
        assert verdict[key] < report[key] < verdict[key] * 1.01
