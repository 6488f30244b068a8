"""The commands that call the REST API."""

import contextlib
import json
import os
import pty
import socket
import subprocess
import time

import pytest

from controller import SUNWARD, Controller, example_of, seconds_of, simulated_config


@pytest.fixture
def api(shared_controller):
    return shared_controller


def test_each_example_works(tmp_path):
    class Example(Controller):
        def command(self):
            (tmp_path / "fleet.yaml").write_text(json.dumps(self.config))
            return [SUNWARD, *example_of("serve"), "--listen", "127.0.0.1:0"]

    api = Example(tmp_path, simulated_config())
    api.state = tmp_path / "sunward-state"
    try:
        api.start(cwd=tmp_path)
        assert api.cli(*example_of("submit")).stdout == "1\n"
        assert api.wait(1, "planned", "running")["command"] == ["sh", "-c", "echo hi"]
        for command, expected in (("jobs", "north"), ("explain", "RULED OUT"), ("sites", "800"),
                                  ("policy", "250 EUR"), ("cancel", "Job 1 is")):
            assert expected in api.cli(*example_of(command)).stdout
        assert api.cli(*example_of("logs")).stdout == ""
        assert api.job(1)["state"] == "cancelled"
    finally:
        api.close()


def submitted(api, *options, **environment):
    result = api.cli("submit", "--json", "--runtime=1", *options, "true", **environment)
    job = json.loads(result.stdout)
    api.cancel(job["id"])
    return job


def test_options_are_read_as_people_type_them(api):
    job = submitted(api, "--runtime=1h30m", "--time-limit=2:00:00", "--memory=512M", "--cores=2",
                    "--sites=north, south", "--name=日本", "--deadline=+6h")
    assert (job["runtime_s"], job["time_limit_s"], job["memory_gib"]) == (5400, 7200, 0.5)
    assert (job["sites"], job["name"], job["cores_per_task"]) == (["north", "south"], "日本", 2)
    assert seconds_of(job["deadline"]) == pytest.approx(time.time() + 6 * 3600, abs=60)
    local = submitted(api, "--deadline=2090-01-01 08:00", TZ="JST-9")
    assert local["deadline"] == "2089-12-31T23:00:00Z"
    typed = int(time.time())
    morning = submitted(api, "--deadline=8:00", TZ="UTC")
    assert morning["deadline"].endswith("T08:00:00Z")
    assert typed <= seconds_of(morning["deadline"]) <= seconds_of(morning["submitted"]) + 86400


def test_an_option_that_takes_a_list_may_be_repeated(api):
    parents = [api.submit(runtime_s=600) for _ in range(3)]
    job = submitted(api, f"--after={parents[0]}", "--after", f"{parents[1]},{parents[2]}",
                    "--sites=north", "--sites=south")
    assert (sorted(api.job(job["id"])["parents"]), job["sites"]) == (parents, ["north", "south"])
    for parent in parents:
        api.cancel(parent)


@pytest.mark.parametrize("arguments, cause", [
    ("submit true", "--runtime"), ("submit --runtime 1h", "usage"),
    ("submit --runtime 1:30 true", "--runtime"),
    ("submit --runtime 1 --memory 4X true", "--memory"),
    ("submit --runtime 1 --deadline soon true", "--deadline"),
    ("submit --runtime 1 --cores 99 true", "never fit"), ("jobs --state done", "state"),
    ("jobs 999999", "no job 999999"), ("cancel ../policy", "not a job's id"),
    ("jobs --workflow 999999", "no workflow 999999"),
    ("policy --virtual-tax -1", "at least 0"), ("policy --site north", "--virtual-tax"),
])
def test_bad_input_gives_status_2(api, arguments, cause):
    before = len(api.jobs())
    result = api.cli(*arguments.split(), status=2)
    assert (cause in result.stderr, result.stdout, len(api.jobs())) == (True, "", before)


def test_wait_tells_success_from_failure(api):
    job_id = api.cli("submit", "--wait", "--runtime=1s", "true").stdout.strip()
    assert "succeeded" in api.cli("jobs", job_id).stdout
    assert "had already succeeded" in api.cli("cancel", job_id).stdout
    failed = api.cli("submit", "--wait", "--runtime=1h", "--time-limit=1s", "true", status=1)
    assert "time limit" in failed.stderr


def test_a_dry_run_and_a_repeat_make_no_new_job(api):
    once = ("submit", "--runtime=0", "--idempotency-key=once", "true")
    job_id = api.cli(*once).stdout
    before = len(api.jobs())
    assert api.cli(*once).stdout == job_id
    assert "chosen" in api.cli("submit", "--dry-run", "--runtime=1h", "true").stdout
    assert len(json.loads(api.cli("jobs", "--all", "--json").stdout)["jobs"]) == before


def test_a_policy_change_is_undone(api):
    changed = api.cli("policy", "--json", "--site=north", "--virtual-tax=5", "--budget-period=1d")
    assert json.loads(changed.stdout)["overrides"] == {
        "sites": {"north": {"virtual_carbon_tax_per_tonne": 5}}, "carbon_budget_period_s": 86400}
    api.cli("policy", "--site=north", "--virtual-tax=default", "--budget-period=default")
    assert api.get("/v1/policy")["overrides"] == {}


def test_logs_are_exact_in_a_pipe_and_harmless_on_a_terminal(api):
    job_id = api.submit(runtime_s=1000, name="\x1b[2J")
    api.wait(job_id, "running")
    command = [SUNWARD, "logs", "--follow", str(job_id)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=api.environment()) as follower:
        try:
            for end_offset, data in ((4, b"\x1b[2J"), (8, b"\xff\0\xc3\xa9")):
                api.sql(f"INSERT INTO log_chunks VALUES ({job_id}, 1, 0, 0, {end_offset},"
                        f" '\\x{data.hex()}')")
                assert follower.stdout.read(4) == data
        finally:
            api.cancel(job_id)
    assert follower.returncode == 0
    screen, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, env=api.environment(), check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # which is how a terminal tells of its end
        while piece := os.read(screen, 100):
            shown += piece
    os.close(screen)
    assert shown.decode() == "?[2J??é"
    assert "\x1b" not in api.cli("jobs").stdout + api.cli("jobs", job_id).stdout


def test_the_token_goes_only_to_the_controller(api):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert "north" in api.cli("sites", http_proxy=nowhere, ALL_PROXY=nowhere, no_proxy="",
                                  NO_PROXY="").stdout
        away = api.cli("sites", status=1, SUNWARD_URL=nowhere)
    assert nowhere in away.stderr and api.token not in away.stderr
    assert "SUNWARD_TOKEN" in api.cli("sites", status=2, SUNWARD_TOKEN="").stderr
    assert "hunter2" not in api.cli("sites", status=1, SUNWARD_TOKEN="hunter2").stderr
