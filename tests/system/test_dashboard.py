"""The dashboard's routes, the seeded past, and the pages in Chromium."""

import contextlib
import math
import re
import signal
import subprocess
from pathlib import Path

import pytest

from controller import (ROOT, SUNWARD, Controller, eventually, seconds_of, simulated_config,
                        time_from_now)
from dashboard_lab import HOSTILE, HOUR_S, PAST_HOURS, seed, seeded_controller

BROWSER_PATIENCE_S = 600


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with seeded_controller(tmp_path_factory.mktemp("demo")) as controller:
        yield controller


def get_as(controller, projects, path):
    token = controller.change("POST", "/v1/tokens",
                              {"name": "own", "role": "viewer", "projects": projects}, 201)["token"]
    return controller.request("GET", path, headers={"Authorization": f"Bearer {token}"}).json


def energy_wh(load, key):
    return sum(hour[key] for site in load["sites"] for hour in site["series"])


def test_files_need_no_token_and_allow_nothing_from_outside(demo):
    for path, kind in (("/", "text/html"), ("/assets/chart.min.js", "text/javascript")):
        reply = demo.request("GET", path, headers={"Authorization": None})
        assert reply.status == 200 and reply.headers["Content-Type"].startswith(kind)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and not re.search(r"unsafe|http|\*|data:", policy)
    for name in ("absent.js", "../openapi.yaml", "files.c", "usr/"):
        assert demo.request("GET", f"/assets/{name}").status == 404


def test_the_seeded_past_is_labelled_and_its_load_is_the_ledgers(demo):
    period = f"from={time_from_now(-60 * HOUR_S)}&to={time_from_now(-2 * HOUR_S)}"
    report = demo.get(f"/v1/dashboard/carbon?{period}&group_by=project")
    assert report["totals"]["simulated"] and report["totals"]["synthetic"]
    assert not report["totals"]["modelled"] and len(demo.jobs()) == PAST_HOURS * 3
    by_project = {group["project"]: group["it_energy_kwh"] * 1000 for group in report["groups"]
                  if group["kind"] == "project"}
    load = demo.get(f"/v1/load?{period}")
    assert math.isclose(energy_wh(load, "used_w"), sum(by_project.values()))
    assert load["simulated"] and energy_wh(load, "planned_w") == 0
    own = get_as(demo, ["studio"], f"/v1/load?{period}")
    assert math.isclose(energy_wh(own, "used_w"), by_project["studio"])


def test_seed_keeps_away_from_real_fleets_and_existing_state(demo, tmp_path):
    result = seed(demo)
    assert result.returncode == 2 and "only to a new directory" in result.stderr
    real = Controller(tmp_path, {**simulated_config(), "workload": {
        "jobs": {"file": str(demo.directory / "jobs.csv")}}})
    result = seed(real)
    assert result.returncode == 2 and "not marked as synthetic" in result.stderr
    assert not real.state.exists()


def test_an_interrupted_seed_leaves_nothing(demo, tmp_path):
    def hold_sigterm():  # so that it arrives before the end, however fast the machine
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        signal.raise_signal(signal.SIGTERM)

    state = tmp_path / "state"
    result = subprocess.run([SUNWARD, "seed", demo.config_path, "--state", state],
                            preexec_fn=hold_sigterm, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "sunward: stopped by a signal\n")
    assert not state.exists()
    for process in Path("/proc").iterdir():
        with contextlib.suppress(OSError):
            assert not str((process / "cwd").readlink()).startswith(str(state))


def test_jobs_are_found_by_name(demo):
    names = [job["name"] for job in demo.jobs()]
    for prefix in ("TRAIN", "etl-1", "%", "_"):
        assert [job["name"] for job in demo.jobs(f"limit=7&name={prefix.replace('%', '%25')}")] == [
            name for name in names if name.startswith(prefix.lower())]
    assert get_as(demo, ["studio"], "/v1/jobs?name=train")["jobs"] == []
    rendered = demo.jobs("name=r&project=studio&state=succeeded")
    assert {(job["project"], job["state"]) for job in rendered} == {("studio", "succeeded")}
    assert demo.jobs("name=train&state=failed") == []


def test_the_timeline_has_past_and_planned_runs(demo):
    path = f"/v1/timeline?from={time_from_now(-60 * HOUR_S)}&to={time_from_now(40 * HOUR_S)}"
    eventually(lambda: demo.jobs("state=planned"))
    timeline = demo.get(path)
    ended = {(job["id"], job["site"], job["start"], job["end"])
             for job in demo.jobs("state=succeeded")
             if seconds_of(job["end"]) < seconds_of(timeline["to"]) - 41 * HOUR_S}
    assert ended and ended < {(run["job"], run["site"], run["start"], run["end"])
                              for run in timeline["runs"]}
    assert "planned" in {run["state"] for run in timeline["runs"]} and not timeline["truncated"]
    few = demo.get(f"{path}&limit=2")
    assert few["truncated"] and len(few["runs"]) == 4
    own = get_as(demo, ["studio"], path)["runs"]
    assert {run["name"].split("-")[0] for run in own} == {"render"}
    too_long = demo.request("GET", f"/v1/load?from={time_from_now(-800 * HOUR_S)}")
    assert too_long.json["field"] == "to"


def test_power_plans_and_risks_follow_the_jobs(controller):
    def powers():
        return [(site["it_power_w"], site["power_w"])
                for site in controller.get("/v1/power")["sites"]]

    assert powers() == [(200, 300), (200, 300)]
    late = controller.submit(runtime_s=900, cores_per_task=4, sites=["north"], project="a",
                             deadline=time_from_now(60))
    planned = controller.submit(runtime_s=2 * HOUR_S, cores_per_task=8, project="b",
                                not_before=time_from_now(5 * HOUR_S))
    controller.wait(late, "running")
    controller.wait(planned, "planned")
    assert powers() == [(280, 420), (200, 300)]
    assert math.isclose(energy_wh(get_as(controller, ["b"], "/v1/load"), "planned_w"), 2 * 160)
    assert [job["id"] for job in controller.jobs("at_risk=true")] == [late]
    assert get_as(controller, ["b"], "/v1/jobs?at_risk=true")["jobs"] == []


def write_reports(demo, directory):
    jobs = directory / HOSTILE  # a swept value names the runs
    jobs.parent.mkdir()
    jobs.write_text((demo.directory / "jobs.csv").read_text())
    for command in (["simulate", demo.config_path, "--scheduler", "cpa,earliest",
                     "--sweep", f"workload.jobs.file={jobs}"],
                    ["what-if", jobs, "--carbon", demo.directory / "solar.csv", "--delays", "6h"]):
        subprocess.run([SUNWARD, *command, "--html", directory / f"{command[0]}.html"], check=True)


def test_in_chromium(demo, tmp_path):
    write_reports(demo, tmp_path)
    job = demo.submit(command=["echo", HOSTILE], name=HOSTILE)
    demo.wait(job)
    # Simulated hosts run no command, so the log is put where a real one's would be.
    demo.sql(f"INSERT INTO log_chunks VALUES ({job}, 1, 0, 0, {len(HOSTILE)}, '{HOSTILE}')")
    eventually(lambda: demo.get("/v1/plans?state=pending")["plans"])
    result = subprocess.run(
        ["node", "--test-reporter=spec", ROOT / "tests/browser/dashboard.test.js"],
        env={**demo.environment(), "HOSTILE": HOSTILE, "LOGGED_JOB": str(job), "REPORTS": tmp_path},
        capture_output=True, text=True, timeout=BROWSER_PATIENCE_S)
    print(result.stdout, result.stderr)
    assert result.returncode == 0
