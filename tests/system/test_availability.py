"""Leaders that freeze or are cut off, and databases that fail over, fill up or are restored."""

import contextlib
import ctypes
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from controller import Controller, eventually, simulated_config, simulated_site, time_from_now
from postgres import Postgres, back_up, frozen, locked, restored_copy, sql, term_of
from relay import Relay
from test_serve import SPEC, submit_through_faults

EXPIRY_S = 3
RETRY_AFTER_S = 1
CLONE_NEWNS = 0x20000
LEASES = "pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted"


@pytest.fixture(scope="module")
def server():
    with Postgres() as started:
        yield started


@pytest.fixture
def url(server):
    return server.new_database()


@pytest.fixture
def start(start_controller):
    return lambda url, name="first": start_controller(arguments=["--database", url], name=name)


def assert_each_ran_once(api, acknowledged):
    eventually(lambda: not api.jobs("state=queued,planned,running"))
    jobs = api.jobs()
    assert {job["id"]: job["name"] for job in jobs} == acknowledged
    assert {(job["state"], len(job["attempts"])) for job in jobs} == {("succeeded", 1)}


def is_unavailable(api, method="GET", path="/healthz", body=None):
    reply = api.request(method, path, body)
    return (reply.status, reply.headers["Retry-After"]) == (503, str(RETRY_AFTER_S))


def assert_unavailable(api, path="/healthz"):
    """Then waits as it is told to, since a failure that was slow to come stands for so long."""
    assert is_unavailable(api, "GET", path)
    time.sleep(RETRY_AFTER_S)


def assert_only_lapses_began_terms(server, url):
    """A machine that stalls can add a lapse to the one that the test has caused."""
    assert 1 < term_of(url) <= 1 + server.lapsed_leases(url)


def test_a_frozen_leader_is_replaced_and_stands_by_when_it_wakes(start, server, url):
    leader, other = start(url), start(url, "second")

    def faults():
        yield
        with frozen(leader.process.pid):
            eventually(lambda: term_of(url) > 1)
            other.wait(other.jobs()[0]["id"])
            yield
        eventually(lambda: "trying again" in leader.log)
        yield

    assert_each_ran_once(leader, submit_through_faults(other, faults))
    assert_only_lapses_began_terms(server, url)


def test_a_leader_that_is_cut_off_is_replaced_and_its_late_writes_are_void(start, server, url):
    with Relay(server.port) as relay:
        leader = start(url.replace(f":{server.port}/", f":{relay.port}/"))
        other = start(url, "second")

        def faults():
            yield
            with relay.cut():
                eventually(lambda: term_of(url) > 1)
                other.wait(other.jobs()[0]["id"])
                assert_unavailable(leader, "/v1/jobs")
                yield
            eventually(lambda: "trying again" in leader.log and not is_unavailable(leader))
            yield

        assert_each_ran_once(other, submit_through_faults(other, faults))
        assert leader.wait(leader.submit(**SPEC))["state"] == "succeeded"
        assert_only_lapses_began_terms(server, url)
        leader.stop()


def test_a_long_turn_keeps_the_lead_and_a_freeze_in_its_transaction_does_not(start, server, url):
    controllers = {name: start(f"{url}?application_name={name}", name) for name in ("one", "two")}
    renews_in_a_long_turn = f"""
        SELECT application_name
        FROM pg_stat_activity AS lease JOIN pg_stat_activity AS turn USING (application_name)
        WHERE lease.pid IN (SELECT pid FROM {LEASES}) AND turn.wait_event_type = 'Lock'
            AND lease.state_change > turn.query_start + '{EXPIRY_S} s'"""
    with contextlib.ExitStack() as until_it_wakes:
        with locked(url, "attempts"):
            job_id = controllers["two"].submit(runtime_s=1, cores_per_task=2)
            leader = controllers.pop(eventually(lambda: sql(url, renews_in_a_long_turn)))
            until_it_wakes.enter_context(frozen(leader.process.pid))
        [other] = controllers.values()
        job = other.wait(job_id)
    eventually(lambda: "trying again" in leader.log)
    assert (job["state"], len(job["attempts"])) == ("succeeded", 1)
    assert leader.job(job_id) == job
    assert_only_lapses_began_terms(server, url)


def test_a_lone_controller_takes_the_lead_again(start, server, url):
    api = start(url)
    with frozen(api.process.pid):
        eventually(lambda: not sql(url, f"SELECT pid FROM {LEASES}"))
    eventually(lambda: "leading now" in api.log)
    assert api.wait(api.submit(**SPEC))["state"] == "succeeded"
    assert_only_lapses_began_terms(server, url)


def test_a_changed_fleet_starts_though_a_dead_leaders_session_lingers(start, url):
    api = start(url)
    api.kill()
    api.config["sites"].append(simulated_site("west", 1, 1))
    with ThreadPoolExecutor() as pool:
        session = pool.submit(sql, f"{url}?application_name=dead", """
            SELECT pg_advisory_lock(hashtext('sunward'), hashtext('leader'));
            DO $$ BEGIN
                WHILE NOT EXISTS (SELECT FROM calls) LOOP PERFORM pg_sleep(0.05); END LOOP;
            END $$""")
        eventually(lambda: sql(url, "SELECT application_name FROM pg_stat_activity"
                                    f" WHERE pid IN (SELECT pid FROM {LEASES})") == "dead")
        api.start()
    session.result()
    assert api.wait(api.submit(**SPEC))["site"] == "west"


def test_sigterm_answers_what_is_under_way_and_hands_over(start, url):
    leader, other = start(url), start(url, "second")
    with ThreadPoolExecutor() as pool:
        with locked(url, "jobs") as await_writer:
            submission = pool.submit(leader.submit, **SPEC)
            await_writer()
            stop = pool.submit(leader.stop)
            eventually(lambda: "stopping" in leader.log)
        stop.result()
    assert other.wait(submission.result())["state"] == "succeeded"


@pytest.mark.parametrize("fault", ["dies", "freezes"])
def test_a_failover_loses_nothing(start, fault):
    with Postgres() as primary, Postgres(primary) as replica, contextlib.ExitStack() as stack:
        name = primary.new_database().rpartition("/")[2]
        # A commit waits until the replica has stored it, not until it has applied it.
        eventually(lambda: replica.sql(f"SELECT 1 FROM pg_database WHERE datname = '{name}'"))
        # Neither the order nor the option may make it settle on the replica.
        api = start(f"postgresql://sunward@127.0.0.1:{replica.port},127.0.0.1:{primary.port}"
                    f"/{name}?target_session_attrs=any")

        def faults():
            yield
            if fault == "freezes":
                stack.enter_context(primary.frozen())
            else:
                primary.kill()
            assert_unavailable(api)
            replica.promote()
            yield

        assert_each_ran_once(api, submit_through_faults(api, faults))
        assert term_of(replica.url(name)) > 1
        api.stop()


def test_a_server_that_turns_read_only_is_left(start, server, url):
    api = start(url)
    try:
        server.sql("ALTER SYSTEM SET default_transaction_read_only = on; SELECT pg_reload_conf()")
        eventually(lambda: is_unavailable(api) and "read-only" in api.log)
    finally:
        server.sql("ALTER SYSTEM RESET default_transaction_read_only; SELECT pg_reload_conf()")
    eventually(lambda: term_of(url) > 1)
    assert api.wait(api.submit(**SPEC))["state"] == "succeeded"


def fill_a_disk_and_free_it(directory):
    """Gives its thread, and so what that starts, a mount namespace of its own."""
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    state = directory / "state"
    state.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "small", state], check=True)
    with Controller(directory, simulated_config()) as api:
        def faults():
            yield
            with (state / "ballast").open("wb", buffering=0) as ballast:
                with pytest.raises(OSError, match="No space"):
                    while True:
                        ballast.write(bytes(1 << 20))
            eventually(lambda: "No space" in api.log or "No space" in server_log())
            # With no room for the next segment of its log either, PostgreSQL ends.
            eventually(uses_up_a_segment)
            (state / "ballast").unlink()
            yield

        def uses_up_a_segment():
            with contextlib.suppress(subprocess.CalledProcessError):
                api.sql("SELECT pg_switch_wal(); UPDATE policy SET version = version")
            return is_unavailable(api)

        def server_log():
            return (state / "postgres" / "server.log").read_text()

        assert_each_ran_once(api, submit_through_faults(api, faults))


@pytest.mark.skipif(os.geteuid() != 0, reason="a mount namespace needs root")
def test_a_full_disk_refuses_jobs_loses_none_and_passes(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(fill_a_disk_and_free_it, tmp_path).result()


def test_a_restore_brings_all_back_and_uses_no_id_twice(start, server, url, tmp_path):
    api = start(url)
    done = api.wait(api.submit())
    running = api.wait(api.submit(runtime_s=1000), "running")["id"]
    waiting = api.submit(not_before=time_from_now(3600))
    token = api.change("POST", "/v1/tokens", {"name": "ann", "role": "viewer"}, 201)["token"]
    api.change("POST", "/v1/hosts",
               {"name": "joined", "site": "north", "model": "node", "driver": "simulated"}, 201)
    dump = back_up(url, tmp_path / "backup")
    used = [api.submit(**SPEC)]

    for _ in range(2):
        api.stop()
        api.arguments = ["--database", restored_copy(server, dump)]
        api.start()
        assert api.job(done["id"]) == done
        assert [api.job(running)["state"], api.wait(waiting, "planned")["id"]] == [
            "running", waiting]
        header = {"Authorization": f"Bearer {token}"}
        assert api.request("GET", "/v1/jobs", None, header).status == 200
        assert "joined" in [host["name"] for host in api.listed("hosts")]
        first = api.submit(**SPEC)
        second = api.submit(**SPEC, after=[first])
        assert first > max(used) and api.wait(second)["after"] == [first]
        assert str(second) in api.cli("jobs", second).stdout
        assert {api.request("GET", f"/v1/jobs/{lost}").status for lost in used} == {404}
        used += [first, second]

    assert api.restart().submit(**SPEC) == used[-1] + 1


def test_a_restore_undoes_no_revocation(start, server, url, tmp_path):
    api = start(url)
    tokens = [api.change("POST", "/v1/tokens", {"name": name, "role": "viewer"}, 201)
              for name in ("stays", "goes")]
    dump = back_up(url, tmp_path / "backup")
    api.cli("token", "revoke", tokens[1]["id"])
    api.stop()
    copy = restored_copy(server, dump)
    api.arguments = ["--database", copy]
    for controller in (api.start(), start(copy, "second")):
        assert [controller.request("GET", "/v1/jobs", None,
                                   {"Authorization": f"Bearer {token['token']}"}).status
                for token in tokens] == [200, 401]


def test_a_rehearsal_simulates_the_hosts_that_joined(start_controller, url, tmp_path):
    real = simulated_config()
    real["sites"][0]["hosts"].append({"name": "real", "model": "node", "uri": "test:///default"})
    api = start_controller(real, ["--database", url])
    joiner = {"name": "joined", "site": "north", "model": "node",
              "uri": f"qemu+unix:///system?socket={tmp_path}/none"}
    assert api.change("POST", "/v1/hosts", joiner, 201)["driver"] == "libvirt"
    api.stop()
    rehearsal = start_controller(arguments=["--database", url], name="rehearsal")
    assert rehearsal.get("/v1/hosts/joined")["driver"] == "simulated"
    refusal = rehearsal.change("POST", "/v1/hosts", {**joiner, "name": "another"}, 422)
    assert refusal["field"] == "driver"


def test_the_private_database_is_restored_as_documented(database_host, tmp_path):
    api = database_host
    done = api.wait(api.submit())
    dump = back_up(api.database_url(), tmp_path / "backup")
    lost = api.submit(**SPEC)
    api.stop()
    (api.state / "postgres").rename(api.state / "old")
    whole = dump.read_bytes()
    api.arguments = ["--restore", str(dump)]
    dump.write_bytes(whole[:-100])
    refusal = api.refusal()
    assert (refusal.returncode, "backup is not restored" in refusal.stderr) == (1, True)
    dump.write_bytes(whole)
    assert api.start().job(done["id"]) == done
    assert api.submit(**SPEC) > lost
    api.stop()
    refusal = api.refusal()
    assert (refusal.returncode, "already" in refusal.stderr) == (2, True), refusal.stderr
