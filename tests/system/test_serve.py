"""Starting, stopping and losing the controller and its database."""

import http.client
import os
import pwd
import shutil
import signal
import stat
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from controller import Controller, eventually, seconds_of, simulated_config, time_from_now

SPEC = {"command": ["true"], "runtime_s": 0}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def submit_through_faults(controller, cause_faults):
    """Submits with retries while `cause_faults` runs. Returns the names acknowledged, by id."""
    acknowledged, done = {}, threading.Event()

    def post(name):
        try:
            reply = controller.request("POST", "/v1/jobs", {**SPEC, "name": name},
                                       {"Idempotency-Key": name})
        except (OSError, http.client.HTTPException):
            return None
        assert reply.status == 201 or (reply.status, reply.headers["Retry-After"]) == (503, "1")
        return reply.json.get("id")

    def stream(number):
        count = 0
        while not done.wait(0.005):
            name = f"{number}-{(count := count + 1)}"
            acknowledged[eventually(lambda: post(name))] = name

    def await_more():
        target = len(acknowledged) + 50
        eventually(lambda: len(acknowledged) >= target)

    with ThreadPoolExecutor(4) as pool:
        streams = [pool.submit(stream, number) for number in range(4)]
        try:
            for _ in cause_faults():
                await_more()
        finally:
            done.set()
    for finished in streams:
        finished.result()
    return acknowledged


@pytest.mark.parametrize("fault", ["kill controller", "kill database", "stop"])
def test_a_fault_loses_nothing_and_counts_nothing_twice(controller, fault):
    survivor = controller.submit(runtime_s=4, cores_per_task=2)
    launched = controller.wait(survivor, "running", "succeeded")["attempts"][0]["launched"]
    waiting = controller.submit(not_before=time_from_now(3600))

    def faults():
        yield
        for _ in range(2):
            postgres = controller.postgres_pid()
            if fault == "stop":
                controller.restart()
            elif fault == "kill controller":
                controller.kill()
                assert controller.start().postgres_pid() == postgres
            else:
                os.kill(postgres, signal.SIGKILL)
                eventually(lambda: controller.postgres_pid() not in (None, postgres))
            yield

    acknowledged = submit_through_faults(controller, faults)
    eventually(lambda: [job["id"] for job in controller.jobs("state=queued,planned,running")]
               == [waiting])
    jobs = {job["id"]: job for job in controller.jobs()}
    assert jobs.pop(waiting)["state"] == "planned"
    assert {(job["state"], len(job["attempts"])) for job in jobs.values()} == {("succeeded", 1)}
    adopted = jobs.pop(survivor)
    assert {job_id: job["name"] for job_id, job in jobs.items()} == acknowledged
    assert adopted["attempts"][0]["launched"] == launched
    # One that exits during an outage is charged until its exit, and not until it is seen gone.
    ends = [seconds_of(adopted["attempts"][0][key]) for key in ("exited", "ended")]
    assert adopted["figures"]["it_energy_kwh"] in [
        pytest.approx(2 * 20 * (end - seconds_of(launched)) / 3.6e6) for end in ends]
    assert adopted["figures"]["revenue"] == pytest.approx(2 * 4 / 3600 * 2.0 * 0.5)


def test_ctrl_c_ends_the_database_and_keeps_the_jobs(controller):
    job = controller.wait(controller.submit(runtime_s=1000), "running")
    token, installation = controller.token, controller.sql("SELECT id FROM installation")
    controller.stop(signal.SIGINT)
    assert controller.postgres_pid() is None
    controller.start()
    assert controller.token == token
    assert controller.sql("SELECT id FROM installation") == installation
    assert controller.job(job["id"])["state"] == "running"
    controller.cancel(job["id"])
    assert len(controller.wait(job["id"])["attempts"]) == 1


def test_the_state_is_private_and_durable_at_any_depth(start_controller, tmp_path):
    tmp_path.chmod(0o700)
    controller = start_controller(name="it's a long path/" * 10)
    assert mode_of(tmp_path) == mode_of(controller.state) == 0o700
    assert mode_of(controller.state / "postgres") == 0o700
    assert mode_of(controller.state / "admin.token") == 0o600
    assert Path(f"/proc/{controller.postgres_pid()}").stat().st_uid != 0
    assert controller.sql("SHOW fsync; SHOW synchronous_commit; SHOW listen_addresses") == "on\non"
    assert controller.token not in controller.sql("SELECT * FROM tokens") + controller.log

    controller.port, port = 0, controller.port
    second = controller.refusal()
    assert (second.returncode, "another sunward serve" in second.stderr) == (1, True)
    controller.port = port
    assert controller.wait(controller.submit(**SPEC))["state"] == "succeeded"


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs without root")
def test_it_serves_without_root():
    nobody = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as directory:
        controller = Controller(directory, simulated_config())
        program = shutil.copy(controller.command()[0], directory)
        controller.config_path.chmod(0o644)
        os.chown(directory, nobody.pw_uid, nobody.pw_gid)
        try:
            controller.start(executable=program, user=nobody.pw_uid, group=nobody.pw_gid)
            assert controller.wait(controller.submit(**SPEC))["state"] == "succeeded"
        finally:
            controller.close()


def test_a_lost_token_is_replaced_and_stops_working(controller):
    old = {"Authorization": f"Bearer {controller.token}"}
    (controller.state / "admin.token").unlink()
    controller.restart()
    assert controller.jobs() == []
    assert controller.request("GET", "/v1/jobs", headers=old).status == 401


def test_a_database_that_does_not_suit_is_refused(controller):
    controller.wait(controller.submit())
    controller.kill()
    controller.config["currency"] = "USD"
    refusal = controller.refusal()
    assert (refusal.returncode, "ledger is kept in EUR" in refusal.stderr) == (2, True)

    controller.config["currency"] = "EUR"
    controller.start().sql("INSERT INTO schema_migrations (version) VALUES (999)")
    controller.stop()
    refusal = controller.refusal()
    assert (refusal.returncode, "newer than this program" in refusal.stderr) == (1, True)
    assert controller.postgres_pid() is None


def test_jobs_follow_a_changed_fleet(controller):
    running = controller.wait(controller.submit(runtime_s=1000), "running")
    waiting = controller.wait(controller.submit(not_before=time_from_now(3600)), "planned")
    assert running["site"] == waiting["site"] == "north"
    stranded = controller.submit(not_before=time_from_now(3600), sites=["north"], home_site="north")
    controller.wait(stranded, "planned")
    del controller.config["sites"][0]
    controller.restart()
    lost = controller.wait(running["id"])
    assert (lost["state"], lost["site"], lost["hosts"]) == ("failed", "north", running["hosts"])
    eventually(lambda: controller.job(waiting["id"])["site"] == "south")
    assert controller.wait(stranded, "queued", "failed")["reason"]


def test_a_second_controller_serves_and_takes_over(database_host, start_controller):
    second = start_controller(arguments=["--database", database_host.database_url()])
    assert "stands by" in second.log and not (second.state / "postgres").exists()
    job_id = second.submit(runtime_s=2)
    database_host.wait(job_id, "running", "succeeded")
    header = {"Authorization": f"Bearer {second.token}"}
    eventually(lambda: database_host.request("GET", "/v1/jobs", None, header).status == 200)
    database_host.kill()
    assert second.wait(second.submit(**SPEC))["state"] == "succeeded"
    job = second.wait(job_id)
    assert (job["state"], len(job["attempts"])) == ("succeeded", 1)
    second.stop()


def test_it_rides_out_the_restart_of_a_given_database(database_host, start_controller):
    database_host.sql("CREATE DATABASE given")
    api = start_controller(arguments=["--database", database_host.database_url("given")])
    job_id = api.submit(runtime_s=2)
    api.wait(job_id, "running", "succeeded")
    database_host.stop()
    for method, path in (("POST", "/v1/jobs"), ("GET", "/v1/jobs"), ("GET", "/healthz")):
        reply = api.request(method, path, SPEC)
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    database_host.start()
    assert api.wait(job_id)["state"] == "succeeded"
    assert len(api.jobs()) == 1
    assert api.wait(api.submit(**SPEC))["state"] == "succeeded"
    api.stop()


@pytest.mark.parametrize("arguments, policy, cause", [
    (["--listen", "0.0.0.0:0"], {}, "--behind-tls-proxy"),
    (["--listen", "127.0.0.1"], {}, "--listen"),
    (["--listen", "127.0.0.1:70000"], {}, "--listen"),
    (["--database", "secret"], {}, "postgresql://"),
    (["--config", "missing.yaml"], {}, "missing.yaml"),
    ([], {"colour": "red"}, "policy.colour"),
    ([], {"scheduler": "psychic"}, "psychic"),
])
def test_a_bad_start_changes_nothing(tmp_path, arguments, policy, cause):
    controller = Controller(tmp_path, simulated_config(**policy), arguments)
    refusal = controller.refusal()
    assert (refusal.returncode, cause in refusal.stderr) == (2, True), refusal.stderr
    assert "secret" not in refusal.stderr and not controller.state.exists()
