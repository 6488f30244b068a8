"""A job's life through the REST API, on simulated hosts."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from controller import eventually, held_s, seconds_of, time_from_now

SPEC = {"command": ["true"], "runtime_s": 0}


@pytest.fixture
def api(shared_controller):
    return shared_controller


def test_a_job_runs_at_the_cleanest_site_and_says_why(api):
    command = ["echo", "ü 日本 🙂 ' \" \\ $1; DROP TABLE jobs"]
    reply = api.request("POST", "/v1/jobs", {"name": "fit", "command": command, "runtime_s": 2,
                                             "tasks": 2, "cores_per_task": 8})
    assert (reply.status, reply.json["state"]) == (201, "queued")
    job_id = api.get(reply.headers["Location"])["id"]
    job = api.wait(job_id)
    assert (job["state"], job["exit_code"], job["late"]) == ("succeeded", 0, False)
    assert (job["name"], job["command"], job["site"]) == ("fit", command, "north")
    assert sorted(job["hosts"]) == ["north-1", "north-2"]
    assert seconds_of(job["end"]) - seconds_of(job["start"]) == 2
    assert [attempt["outcome"] for attempt in job["attempts"]] == ["exited"]
    explanation = api.get(f"/v1/jobs/{job_id}/explanation")
    assert explanation["chosen"]["site"] == "north"
    assert [verdict["site"] for verdict in explanation["ruled_out"]] == ["south"]
    assert explanation["chosen"]["carbon_kg"] / 2 == pytest.approx(
        job["figures"]["carbon_kg"] / held_s(job))


def test_sites_show_their_signals(api):
    north = api.get("/v1/sites")["sites"][0]
    assert north["carbon"] == {"g_per_kwh": 20, "synthetic": False, "estimated": False,
                               "accounting": None, "basis": None}
    assert (north["price"]["per_mwh"], north["pue"]) == (100, 1.5)
    assert (north["cores"], north["hosts_up"]) == (16, 2)


def test_a_waiting_job_is_cancelled_at_once(api):
    job_id = api.submit(not_before=time_from_now(3600))
    assert api.wait(job_id, "planned")["site"] == "north"
    cancelled = api.cancel(job_id)
    assert (cancelled["state"], cancelled["site"], cancelled["start"]) == ("cancelled", None, None)
    assert api.cancel(job_id) == cancelled


def test_a_running_job_is_stopped_and_frees_its_cores(api):
    job_id = api.submit(runtime_s=1000, tasks=2, cores_per_task=8)
    api.wait(job_id, "running")
    assert [site["busy_cores"] for site in api.get("/v1/sites")["sites"]] == [16, 0]
    assert [host["busy_cores"] for host in api.get("/v1/hosts")["hosts"]] == [8, 8, 0, 0]
    assert api.cancel(job_id)["cancel_requested"]
    job = api.wait(job_id)
    assert (job["state"], job["attempts"][0]["outcome"]) == ("cancelled", "cancelled")
    assert not any(site["busy_cores"] for site in api.get("/v1/sites")["sites"])


def test_a_finished_job_is_not_changed_by_cancel(api):
    job = api.wait(api.submit(**SPEC))
    assert api.cancel(job["id"]) == job


def test_a_job_that_read_as_cancelled_never_launches(api):
    def submit_and_cancel(_):
        return api.cancel(api.submit(runtime_s=1000))

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(submit_and_cancel, range(200)))
    for reply in replies:
        job = api.wait(reply["id"])
        assert job["state"] == "cancelled"
        assert len(job["attempts"]) == len(reply["attempts"])
    assert api.wait(api.submit(tasks=2, cores_per_task=8, sites=["north"], **SPEC))


def test_the_time_limit_stops_a_job(api):
    job = api.wait(api.submit(runtime_s=1000, time_limit_s=1))
    assert (job["state"], job["exit_code"]) == ("failed", None)
    assert job["attempts"][0]["outcome"] == "time_limit"
    assert "time limit" in job["reason"]


def test_a_job_that_cannot_meet_its_deadline_runs_now_and_is_late(api):
    job_id = api.submit(runtime_s=1000, deadline=time_from_now(10))
    assert api.wait(job_id, "running")["late"]
    api.cancel(job_id)
    api.wait(job_id)


def test_retries_with_one_key_make_one_job(api):
    def post(spec):
        return api.request("POST", "/v1/jobs", spec, {"Idempotency-Key": "nightly"})

    before = len(api.jobs())
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(post, [SPEC] * 32))
    assert {(reply.status, reply.json["id"]) for reply in replies} == {(201, replies[0].json["id"])}
    assert sum("Idempotent-Replayed" not in reply.headers for reply in replies) == 1
    respelled = post(b'{ "runtime_s": 0.0, "tasks": 1, "command": ["true"] }')
    assert respelled.json["id"] == replies[0].json["id"]
    other = post({**SPEC, "tasks": 2})
    assert (other.status, other.json["field"]) == (422, "Idempotency-Key")
    assert len(api.jobs()) == before + 1


def test_concurrent_submissions_each_get_their_own_id(api):
    with ThreadPoolExecutor(16) as pool:
        ids = list(pool.map(lambda number: api.submit(name=f"n{number}", **SPEC), range(100)))
    assert [api.wait(job_id)["name"] for job_id in ids] == [f"n{number}" for number in range(100)]


def test_a_dry_run_explains_and_stores_nothing(api):
    before = api.sql("SELECT count(*) FROM jobs")
    chosen = api.change("POST", "/v1/jobs?dry_run=true", {**SPEC, "runtime_s": 3600})["chosen"]
    assert (chosen["site"], chosen["energy_kwh"]) == ("north", pytest.approx(0.020 * 1.5))
    assert api.sql("SELECT count(*) FROM jobs") == before
    assert api.sql("SELECT count(*) FROM calls") == "0"


def test_pages_go_newest_first_and_filter_by_state(controller):
    ids = [controller.submit(not_before=time_from_now(3600)) for _ in range(9)]
    for job_id in ids[::3]:
        controller.cancel(job_id)
    eventually(lambda: not controller.jobs("state=queued"))

    def listed(query):
        return [job["id"] for job in controller.jobs(query)]

    assert listed("limit=2") == listed("state=planned,cancelled&limit=4") == ids[::-1]
    assert listed("state=cancelled&limit=1") == ids[::3][::-1]
    assert listed("state=running") == []
    assert controller.get("/v1/jobs?limit=9")["next_cursor"] is None


def test_a_page_of_huge_jobs_ends_early_and_loses_none(controller):
    ids = [controller.submit(["echo", "x" * 1_000_000], runtime_s=0) for _ in range(10)]
    assert len(controller.get("/v1/jobs")["jobs"]) < 10
    assert [job["id"] for job in controller.jobs()] == ids[::-1]


def test_logs_are_followed_without_splitting_a_character(api):
    job_id = api.submit(runtime_s=1000, tasks=2)
    api.wait(job_id, "running")

    def write(end_offset, data, rank=0, stream=0):  # Simulated hosts print nothing.
        api.sql(f"INSERT INTO log_chunks VALUES"
                f" ({job_id}, 1, {rank}, {stream}, {end_offset}, '\\x{data.hex()}')")

    write(5, b"a\xff\0\xe2\x82")
    write(4, b"oops", rank=1, stream=1)
    first = api.logs(job_id)
    assert (first["stdout"], first["stdout_offset"]) == ("a\ufffd\ufffd", 3)
    assert (first["stderr"], first["complete"]) == ("", False)
    write(8, b"\xac!\xe2")
    assert api.logs(job_id, "stdout_offset=3")["stdout"] == "€!"
    assert api.logs(job_id, "task=1&stderr_offset=1")["stderr"] == "ops"
    assert api.request("GET", f"/v1/jobs/{job_id}/logs?task=2").json["field"] == "task"
    raw = api.request("GET", f"/v1/jobs/{job_id}/logs?raw=stdout")
    assert raw.body == b"a\xff\0\xe2\x82\xac!\xe2"

    api.cancel(job_id)
    api.wait(job_id)
    last = api.logs(job_id, "stdout_offset=7")
    assert (last["stdout"], last["stdout_offset"], last["complete"]) == ("\ufffd", 8, True)


def test_an_idle_controller_writes_nothing(controller):
    def transactions():
        return int(controller.sql("SELECT pg_snapshot_xmax(pg_current_snapshot())"))

    def stays_quiet():
        before = transactions()
        time.sleep(1.5)
        return transactions() == before

    controller.wait(controller.submit(**SPEC))
    eventually(stays_quiet)  # The job's end is followed by a settlement and the audit log.


def test_a_job_that_is_announced_between_turns_is_taken_at_once(controller):
    controller.wait(controller.submit(runtime_s=1000), "running")
    job_id = controller.sql("""
        CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            NOTIFY sunward_jobs;
            RETURN NULL;
        END $$;
        CREATE TRIGGER announces AFTER UPDATE ON calls EXECUTE FUNCTION announce();
        INSERT INTO jobs (submitted, spec) SELECT submitted, spec FROM jobs RETURNING id;
        NOTIFY sunward_world""")
    controller.wait(job_id, "running", timeout_s=30)  # an idle leader wakes each minute anyway
