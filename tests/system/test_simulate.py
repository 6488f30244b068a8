"""`sunward simulate` on jobs."""

import csv
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from controller import IS_SANITIZED, ROOT, SUNWARD, seconds_of

EXAMPLE = ROOT / "deploy" / "examples" / "three-sites.yaml"
DATA = Path(os.environ.get("SUNWARD_DATA", "unset"))
REFERENCE = DATA.parent / "reference"
VCT = "policy.virtual_carbon_tax_per_tonne"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="SUNWARD_DATA is not set")


def run(*arguments):
    command = [SUNWARD, "simulate", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def simulate(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def runs_before(moment, scenario, folder, *arguments):
    simulate(scenario, "--schedule", folder / "runs.csv", *arguments)
    rows = read_rows(folder / "runs.csv")
    return sorted(tuple(row.values()) for row in rows if row["start"] < moment)


def test_the_example_ranks_the_schedulers():
    cpa, greedy, earliest = simulate(EXAMPLE, "--scheduler", "cpa,cpa-greedy,earliest", "--bound")
    assert cpa["jobs"] == greedy["jobs"] == earliest["jobs"] == 210
    assert cpa["late"] == 0
    assert cpa["bound"] < cpa["objective"] < greedy["objective"] < earliest["objective"]
    assert cpa["carbon_kg"] < 0.7 * earliest["carbon_kg"]
    assert cpa["revenue"] == pytest.approx(earliest["revenue"])
    assert cpa["synthetic"]
    assert sum(site["energy_kwh"] for site in cpa["sites"]) == pytest.approx(cpa["energy_kwh"])


def test_a_run_repeats_exactly_and_cpa_is_the_default():
    assert simulate(EXAMPLE) == simulate(EXAMPLE, "--scheduler", "cpa")


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer does not run under qemu-user")
def test_a_cpu_without_avx_makes_the_same_decisions(tmp_path):
    simulate(EXAMPLE, "--schedule", tmp_path / "here.csv")
    subprocess.run(["qemu-x86_64", "-cpu", "Nehalem", SUNWARD, "simulate", EXAMPLE,
                    "--schedule", tmp_path / "old.csv"], check=True, timeout=600)
    assert read_rows(tmp_path / "old.csv") == read_rows(tmp_path / "here.csv")


def test_a_sweep_prints_one_labelled_table():
    lines = run(EXAMPLE, "--sweep", f"{VCT}=0,1000").stdout.splitlines()
    assert lines[1].startswith("cpa virtual_carbon_tax_per_tonne=0 ")
    assert lines[2].startswith("cpa virtual_carbon_tax_per_tonne=1000 ")
    assert "synthetic" in lines[-1]


def test_the_virtual_tax_steers_but_is_never_paid():
    untaxed, taxed = simulate(EXAMPLE, "--sweep", f"{VCT}=0,5000")
    assert taxed["carbon_kg"] < untaxed["carbon_kg"]
    assert taxed["carbon_tax"] == pytest.approx(30 * taxed["carbon_kg"] / 1000)
    costs = taxed["energy_cost"] + taxed["carbon_tax"]
    assert taxed["profit"] == pytest.approx(taxed["revenue"] - costs)


def test_a_sites_own_tax_drives_work_away_from_it():
    usual, taxed = simulate(EXAMPLE, "--sweep", "sites[0].virtual_carbon_tax_per_tonne=100,90000")
    assert taxed["sites"][0]["revenue"] < usual["sites"][0]["revenue"] / 4


def test_cutting_the_jobs_short_changes_no_earlier_run(tmp_path):
    cut = "2030-06-04T15:00:00Z"
    jobs = read_rows(EXAMPLE.with_suffix(".jobs.csv"))
    shorter = write_rows(tmp_path / "jobs.csv", [job for job in jobs if job["submit"] < cut])
    whole = runs_before(cut, EXAMPLE, tmp_path)
    assert len(whole) > 50
    assert whole == runs_before(cut, EXAMPLE, tmp_path, "--set", f"workload.jobs.file={shorter}")


def test_only_the_oracle_sees_later_signal_values(tmp_path):
    cut = "2030-06-04T15:00:00Z"
    rows = read_rows(EXAMPLE.with_suffix(".wind.csv"))
    for row in rows:
        row["carbon (g/kWh)"] = row["carbon (g/kWh)"] if row["time"] < cut else "1"
    changed = ("--set", f"sites[2].carbon.file={write_rows(tmp_path / 'wind.csv', rows)}")
    oracle = ("--set", "policy.forecast=oracle")
    assert runs_before(cut, EXAMPLE, tmp_path) == runs_before(cut, EXAMPLE, tmp_path, *changed)
    assert runs_before(cut, EXAMPLE, tmp_path, *oracle) != runs_before(
        cut, EXAMPLE, tmp_path, *oracle, *changed)


def test_a_job_that_can_never_fit_is_refused_and_names_stay_text(tmp_path):
    job = {"submit": "2030-06-03T00:00:00Z", "runtime_s": 60}
    jobs = write_rows(tmp_path / "jobs.csv", [
        {"name": "huge", "cores_per_task": 17, **job},
        {"name": '=SUM(1,"2")', "cores_per_task": 1, **job},
    ])
    done = run(EXAMPLE, "--set", f"workload.jobs.file={jobs}", "--json",
               "--schedule", tmp_path / "runs.csv")
    assert "huge: cores_per_task" in done.stderr
    assert (json.loads(done.stdout)["jobs"], json.loads(done.stdout)["refused"]) == (1, 1)
    assert read_rows(tmp_path / "runs.csv")[0]["job"] == '\'=SUM(1,"2")'


def test_jobs_outside_a_signals_data_are_refused(tmp_path):
    jobs = write_rows(tmp_path / "jobs.csv", [{"submit": "2031-01-01T00:00:00Z", "runtime_s": 60}])
    done = run(EXAMPLE, "--set", f"workload.jobs.file={jobs}")
    assert done.returncode == 2
    assert "carbon data of wind" in done.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--scheduler", "fastest"], "must be one of cpa"),
    (["--sweep", "policy.forecast"], "--sweep takes"),
    (["--sweep", f"{VCT}=1,-1"], "at least 0"),
    (["--scheduler", "cpa,easy", "--schedule", "unused.csv"], "one run"),
    (["--schedule", "/nonexistent/runs.csv"], "cannot write"),
])
def test_bad_usage_names_its_cause(arguments, cause):
    done = run(EXAMPLE, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_carbon_budget_raises_the_tax_only_as_far_as_needed(tmp_path):
    """A week of steady work, between a cheap dirty site and a dear clean one."""
    sites = [
        {"name": name, "carbon": {"constant": carbon}, "price": {"daily": prices},
         "cooling": {"pue": 1}, "hosts": [{"name": name, "model": "m", "count": 4}]}
        for name, carbon, prices in (("dirty", 600, [20]), ("clean", 50, [60, 120, 240, 480]))
    ]
    write_rows(tmp_path / "jobs.csv", [
        {"submit": f"2030-06-{3 + hour // 24:02}T{hour % 24:02}:00:00Z", "runtime_s": 3000,
         "tasks": 8} for hour in range(7 * 24)
    ])
    scenario = tmp_path / "week.json"
    scenario.write_text(json.dumps({
        "policy": {"virtual_carbon_tax_per_tonne": 0},
        "server_models": {
            "m": {"cores": 4, "memory_gib": 8, "frequencies_ghz": [2], "power_w": [0, 500]}},
        "sites": sites,
        "workload": {"jobs": {"file": "jobs.csv"}},
    }))
    ample, tight, hopeless = simulate(scenario, "--sweep", "policy.carbon_budget_kg=200,45,3")
    assert ample["carbon_kg"] == pytest.approx(84)
    assert ample["virtual_carbon_tax_per_tonne"] == 0
    assert 35 < tight["carbon_kg"] <= 45
    assert tight["budget"]["attainable"]
    assert hopeless["carbon_kg"] < 8
    assert not hopeless["budget"]["attainable"]


def audited(name, scheduler, folder):
    scenario, schedule = REFERENCE / f"{name}.json", folder / f"{scheduler}.csv"
    simulate(scenario, "--scheduler", scheduler, "--schedule", schedule)
    command = [sys.executable, DATA.parent / "tools" / "audit", scenario, "--schedule", schedule]
    verdict = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)
    assert verdict["faults"] == 0, verdict
    return verdict


@needs_data
@pytest.mark.parametrize("name, gap", [("six-sites-carbon", 0.16), ("six-sites-profit", 0.25)])
def test_the_audit_finds_no_fault_and_cpa_near_the_bound(name, gap, tmp_path):
    schedulers = ("cpa", "cpa-greedy", "earliest", "easy")
    cpa, greedy, earliest, _ = (audited(name, scheduler, tmp_path) for scheduler in schedulers)
    assert greedy["carbon_kg"] <= 0.7 * earliest["carbon_kg"]
    assert cpa["gap"] <= min(gap, greedy["gap"] / 2)
    assert cpa["late"] <= earliest["late"]
    assert cpa["late_core_hours"] <= earliest["late_core_hours"]


@needs_data
def test_our_bound_agrees_with_the_references():
    ours = simulate(REFERENCE / "six-sites-carbon.json", "--scheduler", "earliest", "--bound")
    theirs = json.loads((REFERENCE / "bounds.json").read_text())["six-sites-carbon"]
    assert ours["bound"] == pytest.approx(theirs, rel=0.01)


@needs_data
def test_carbon_falls_as_the_virtual_tax_rises():
    runs = simulate(REFERENCE / "six-sites-profit.json", "--sweep", f"{VCT}=0,50,200,500,1000")
    carbon_kg = [each["carbon_kg"] for each in runs]
    assert carbon_kg[-1] < 0.9 * carbon_kg[0]
    assert all(after <= 1.02 * before for before, after in zip(carbon_kg, carbon_kg[1:]))


@needs_data
def test_easy_reproduces_the_kth_replay():
    assert simulate(REFERENCE / "kth-replay.json")["mean_wait_s"] == pytest.approx(6837, rel=0.01)


@needs_data
def test_cpa_copes_with_a_logs_requested_times(tmp_path):
    """Most of these jobs end long before their estimate, and some after it."""
    log = tmp_path / "head.swf"
    with gzip.open(DATA / "jobs" / "KTH-SP2-1996-2.1-cln.swf.gz", "rt") as whole:
        log.write_text("".join(whole.readlines()[:3000]))
    arguments = (REFERENCE / "kth-replay.json", "--set", f"workload.jobs.file={log}",
                 "--set", "workload.jobs.slack_s=86400")
    earliest = simulate(*arguments, "--scheduler", "earliest")
    cpa = simulate(*arguments, "--scheduler", "cpa", "--schedule", tmp_path / "runs.csv")
    assert cpa["jobs"] == earliest["jobs"] > 2900
    assert cpa["late"] <= earliest["late"]
    assert cpa["carbon_kg"] < earliest["carbon_kg"]
    changes = sorted(
        (seconds_of(row[edge]), sign * int(row["cores"]))
        for row in read_rows(tmp_path / "runs.csv") for edge, sign in (("start", 1), ("end", -1))
    )
    busy = 0
    for _, change in changes:
        busy += change
        assert busy <= 100
