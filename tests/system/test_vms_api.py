"""Web VMs on simulated hosts: people's moves, the balancer's modes, and what survives a crash."""

import json
import os
import pty
import subprocess

import pytest

from controller import (SUNWARD, Controller, assert_adds_up, eventually, example_of, seconds_of,
                        simulated_config)
from postgres import locked

ODD_NAME = "a/b %2F?#\x1b[2J\x9b'; --日本"
LARGE_GIB = 24  # At SLOW_GBIT_PER_S its move takes minutes.
SLOW_GBIT_PER_S = 1


def vm(name, host, **settings):
    return {"name": name, "host": host, "cpu_ghz": 1, "memory_gib": 0.25, "usage_percent": 50,
            **settings}


def managed(name, host, **settings):
    return vm(name, host, managed=True, **settings)


def fleet(*vms, balancing=None, gbit_per_s=10, **policy):
    """North is so much cleaner that each VM in the south would pay for its move."""
    config = simulated_config(**{
        "cross_site_migration": True, "virtual_carbon_tax_per_tonne": 10_000,
        "inventory_interval_s": 1, **policy})
    for site in config["sites"]:
        site["hosts"][0]["storage"] = site["name"]
    link = {"between": ["north", "south"], "gbit_per_s": 100, "common_network": True}
    return {**config, "simulated_vms": list(vms),
            "balancing": {"round_interval_s": 1, **(balancing or {})},
            "network": {"host_gbit_per_s": gbit_per_s, "links": [link],
                        "user_latency_ms": {"oslo": {"north": 5, "south": 60}}}}


def with_vms(api):
    eventually(lambda: len(api.vms()) == len(api.config["simulated_vms"]))
    return api


@pytest.fixture
def start(start_controller):
    return lambda *vms, **settings: with_vms(start_controller(fleet(*vms, **settings)))


def crash(api):
    api.kill()
    api.start()


def await_rounds(api, count=2):
    seen = {api.get("/v1/balancer")["last_round"]}
    eventually(lambda: seen.add(api.get("/v1/balancer")["last_round"]) or len(seen) > count)


def await_plan(api, state):
    return eventually(lambda: api.listed("plans", f"state={state}"))[0]


def refusal(api, name, to):
    return api.change("POST", "/v1/migrations", {"vm": name, "to": to}, 409)["detail"]


def on_terminal(api, *arguments):
    """What a command that succeeds shows there."""
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen:
        subprocess.run([SUNWARD, *arguments], stdout=theirs, stderr=theirs, env=api.environment(),
                       check=True, timeout=60)
        os.write(theirs, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += screen.read(4096)
        os.close(theirs)
    return shown.decode()


def test_by_default_nothing_is_managed_and_plans_are_only_shown(start):
    api = start(vm("web-1", "south-1"))
    await_rounds(api, 1)
    assert (api.vm("web-1")["managed"], api.listed("plans")) == (False, [])
    assert api.get("/v1/balancer")["mode"] == "observe"

    api.cli(*example_of("vms"))
    plan = api.get(f"/v1/plans/{await_plan(api, 'recommended')['id']}")
    [move] = plan["moves"]
    assert (move["vm"], move["from"], move["to"][:5]) == ("web-1", "south-1", "north")
    assert plan["gain"] > 0 and plan["carbon_saved_kg"] > 0
    assert move["explanation"] in api.cli("plans", plan["id"]).stdout
    api.change("POST", f"/v1/plans/{plan['id']}/approve", status=409)
    await_rounds(api)
    assert (api.vm("web-1")["host"], api.listed("migrations")) == ("south-1", [])
    assert api.vm("web-1")["used_ghz"] == pytest.approx(0.5)


def test_a_plan_waits_for_a_person_and_expires(start):
    api = start(managed("web-1", "south-1"), balancer_mode="approve", plan_expiry_s=2)
    expired = await_plan(api, "expired")
    assert "expired" in api.cli("approve", expired["id"], status=1).stderr

    api.config["policy"]["plan_expiry_s"] = 600
    api.restart()
    rejected = eventually(lambda: [
        plan for plan in api.listed("plans", "state=pending")
        if seconds_of(plan["expires"]) - seconds_of(plan["created"]) >= 600])[0]
    assert "rejected" in api.cli("approve", "--reject", rejected["id"]).stdout
    api.cli("approve", rejected["id"], status=1)
    another = await_plan(api, "pending")
    assert api.change("POST", f"/v1/plans/{another['id']}/reject")["state"] == "rejected"

    plan = await_plan(api, "pending")
    assert "pending" in api.cli(*example_of("plans")).stdout
    assert api.listed("migrations") == []
    api.cli("approve", plan["id"])
    [move] = eventually(lambda: api.listed("migrations", "state=succeeded"))
    assert (move["plan"], move["origin"]) == (plan["id"], "balancer")
    assert api.vm("web-1")["site"] == "north"
    assert [row["id"] for row in api.listed("plans", "limit=1")] == list(range(plan["id"], 0, -1))


def test_auto_acts_alone_unless_it_is_paused(start):
    api = start(managed("web-1", "south-1"), vm("other", "south-2"))
    api.cli(*example_of("pause"))
    assert "approve" in api.cli(*example_of("mode")).stdout
    api.cli("mode", "auto")
    assert api.change("PATCH", "/v1/balancer", {"mode": "auto"})["mode"] == "auto"
    crash(api)
    state = json.loads(api.cli("mode", "--json").stdout)
    assert (state["mode"], state["paused"], state["pause_reason"]) == (
        "auto", True, "storage upgrade")
    assert "paused" in refusal(api, "web-1", "north")
    await_rounds(api)
    assert api.listed("migrations") == []

    api.cli(*example_of("resume"))
    eventually(lambda: api.vm("web-1")["site"] == "north")
    await_rounds(api, 1)
    assert (len(api.listed("migrations")), api.vm("other")["host"]) == (1, "south-2")


def test_cooldowns_and_the_daily_limit_survive_a_crash(start):
    api = start(managed("resting", "north-1"), vm("a", "south-1"), vm("b", "south-1"),
                balancer_mode="auto", balancing={"max_moves_per_day": 2})
    assert api.wait_migration(api.migrate("resting", "south-2"))["state"] == "succeeded"
    crash(api)
    await_rounds(api)
    assert api.vm("resting")["host"] == "south-2"

    api.set_rules("a", managed=True)
    eventually(lambda: api.vm("a")["site"] == "north")
    crash(api)
    api.set_rules("b", managed=True)
    await_rounds(api)
    assert [move["vm"] for move in api.listed("migrations")] == ["a", "resting"]

    api.config["balancing"].update(max_moves_per_day=10, cooldown_s=0, max_moves_per_host=2)
    api.restart()
    eventually(lambda: {row["site"] for row in api.vms().values()} == {"north"})


def test_rules_a_drain_and_a_move_in_flight_survive_a_crash(start):
    api = start(vm("web-1", "north-1", memory_gib=LARGE_GIB), balancer="none",
                gbit_per_s=SLOW_GBIT_PER_S)
    rules = {"managed": True, "pins": ["north-1", "north-2"], "sites": ["north"],
             "affinity": ["shop"], "anti_affinity": ["web"], "users": "oslo", "max_latency_ms": 9.5}
    api.set_rules("web-1", **rules)
    api.cli("drain", "south-1")
    move = api.migrate("web-1", "north-2")
    eventually(lambda: 0 < api.migration(move)["progress"] < 1)
    api.config["network"]["host_gbit_per_s"] = api.config["network"]["links"][0]["gbit_per_s"] = 1e4
    crash(api)
    assert api.wait_migration(move)["state"] == "succeeded"
    assert [row["id"] for row in api.listed("migrations")] == [move]
    assert rules.items() <= api.vm("web-1").items()
    assert [(host["vms"], host["drained"]) for host in api.listed("hosts", "limit=3")] == [
        ([], False), (["web-1"], False), ([], True), ([], False)]

    cleared = api.set_rules("web-1", pins=[], sites=None, users="", max_latency_ms=None)
    assert [key for key in rules if cleared[key]] == ["managed", "affinity", "anti_affinity"]
    assert cleared.keys() == api.vm("web-1").keys()
    api.cli("vms", "web-1", "--affinity=", "--anti-affinity", "", "--unmanage")
    assert not any(api.vm("web-1")[key] for key in rules)


def test_migrate_waits_aborts_and_purges(start):
    api = start(managed("web-1", "south-1", disk_gib=0.25), managed(ODD_NAME, "south-1"),
                managed("slow", "north-1", disk_gib=500), balancer="none")
    shown = on_terminal(api, *example_of("migrate"))
    assert "[" + "#" * 30 + "] 100%" in shown and "migrations --purge 1" in shown
    assert [move["id"] for move in api.listed("migrations", "kept_disks=true")] == [1]
    assert "disks kept" in api.cli(*example_of("migrations")).stdout
    api.cli("migrations", "--purge", 1)
    assert api.listed("migrations", "kept_disks=true") == []
    api.cli("migrations", "--purge", 1, status=1)
    assert api.change("DELETE", "/v1/migrations/1")["state"] == "succeeded"

    moved = api.cli("migrate", "--json", ODD_NAME, "south-2")
    assert (json.loads(moved.stdout)["vm"], api.vm(ODD_NAME)["host"]) == (ODD_NAME, "south-2")
    for command in (["vms"], ["vms", ODD_NAME], ["vms", "--json"], ["migrations"]):
        shown = on_terminal(api, *command)
        assert "a/b %2F?#" in shown and "\x1b" not in shown and "\x9b" not in shown

    with subprocess.Popen([SUNWARD, "migrate", "slow", "south-1"], env=api.environment(),
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as waiter:
        eventually(lambda: api.listed("migrations", "state=running"))
        assert "rule: moving" in refusal(api, "slow", "south-2")
        assert "aborted" in api.cli("migrate", "--abort", "slow").stdout
        assert (waiter.wait(), "slow did not move" in waiter.stderr.read()) == (1, True)
    assert api.vm("slow")["host"] == "north-1"
    assert "not moving" in api.cli("migrate", "--abort", "slow", status=1).stderr
    assert [move["id"] for move in api.listed("migrations", "limit=2")] == [3, 2, 1]
    assert [move["id"] for move in api.listed("migrations", "vm=slow")] == [3]


def test_a_purge_spares_the_last_copy_unless_forced(start):
    api = start(managed("web", "south-1", disk_gib=0.25), balancer="none")
    api.wait_migration(api.migrate("web", "north-1"))
    api.config["simulated_vms"] = []
    api.restart()
    eventually(lambda: api.vm("web")["state"] == "missing")
    assert "last copy" in api.cli("migrations", "--purge", 1, status=1).stderr
    assert api.migration(1)["kept_disks"]
    api.cli("migrations", "--purge", 1, "--force")
    assert not api.migration(1)["kept_disks"]


def test_hosts_that_die_during_a_move_are_fenced_before_they_are_removed(start, tmp_path):
    api = start(managed("web", "south-1", memory_gib=LARGE_GIB), balancer="none",
                gbit_per_s=SLOW_GBIT_PER_S)
    move = api.migrate("web", "south-2")
    assert "south-1 is up" in api.cli("fence", "south-1", status=1).stderr
    api.kill()
    api.config["simulated_vms"] = []
    group = api.config["sites"][1]["hosts"][0]
    group["name"] = "renamed"
    refused = api.refusal()
    assert refused.returncode == 1 and "sunward fence south-1" in refused.stderr
    assert f"migration {move} of web is under way" in refused.stderr

    group.update(name="south", driver="libvirt",
                 uri=f"qemu+unix:///session?socket={tmp_path}/absent-{{host}}")
    api.start()
    assert not api.change("PATCH", "/v1/hosts/south-2", {"drained": True})["known"]
    assert "does not answer" in eventually(lambda: api.get("/v1/hosts/south-2")["waits_for"])
    api.change("PATCH", "/v1/hosts/south-1", {"fenced": False}, 422)
    api.cli("fence", "south-1")
    api.cli("fence", "south-2")
    assert (api.migration(move)["state"], api.vm("web")["state"]) == ("failed", "missing")
    assert "fenced, drained" in api.cli("hosts").stdout
    api.cli("drain", "south-2")
    group["name"] = "renamed"
    api.restart()


def test_a_restart_says_why_the_rest_of_a_plan_was_dropped(start):
    api = start(*(managed(f"web-{n}", "south-1", memory_gib=6) for n in range(4)),
                balancer_mode="approve", gbit_per_s=SLOW_GBIT_PER_S)
    path = f"/v1/plans/{await_plan(api, 'pending')['id']}"
    api.change("POST", f"{path}/approve")
    crash(api)
    eventually(lambda: api.get(path)["state"] == "superseded")
    dropped = {move["skipped"] for move in api.get(path)["moves"] if not move["migration"]}
    assert dropped == {"the controller restarted before its turn"}


@pytest.mark.parametrize("powers", [
    [{"off_command": ["off", "bmc"], "on_command": ["on", name]} for name in "ab"],
    [{"redfish_url": f"https://127.0.0.1/{end}", "credentials_file": "secret"}
     for end in ("{host}", "north-1/")],
])
def test_two_hosts_cannot_share_a_power_switch(tmp_path, powers):
    config = fleet()
    for site, power in zip(config["sites"], powers):
        site["hosts"][0].update(count=1, power=power)
    assert "south-1 has the same off_command or redfish_url" in (
        Controller(tmp_path, config).refusal().stderr)


def test_a_drain_moves_what_it_can_and_says_why_the_rest_stays(start_controller):
    config = fleet(managed("free", "north-1"), managed("pinned", "north-1", pins=["north-1"]),
                   vm("foreign", "north-1"), balancer="none", host_sleep=True, sleep_after_idle_s=1)
    config["server_models"]["node"]["wake_s"] = 1
    api = with_vms(start_controller(config))
    eventually(lambda: [host["power"] for host in api.listed("hosts")] == ["on"] + ["asleep"] * 3)
    shown = api.cli(*example_of("drain"), status=1).stdout
    assert "pinned to other hosts" in shown and "not managed" in shown
    host = api.get("/v1/hosts/north-1")
    assert (host["drained"], host["vms"]) == (True, ["foreign", "pinned"])
    assert {row["vm"]: row["rule"] for row in host["staying"]} == {
        "foreign": "unmanaged", "pinned": "pins"}
    assert "rule: drained" in refusal(api, "free", "north-1")

    api.set_rules("pinned", pins=None)
    api.set_rules("foreign", managed=True)
    api.cli("drain", "north-1")
    assert api.listed("vms", "host=north-1") == []
    assert {move["origin"] for move in api.listed("migrations")} == {"drain"}
    assert "up, drained" in api.cli(*example_of("hosts")).stdout
    api.cli("drain", "--undo", "north-1")
    assert api.wait_migration(api.migrate("free", "north-1"))["state"] == "succeeded"


def test_the_ledger_adds_up_with_vms_and_migrations(start):
    api = start(managed("mover", "south-1"), vm("big", "north-1", cpu_ghz=8),
                balancer="none", revenue_per_vm_ghz_hour=0.1)
    job = api.submit()
    api.wait_migration(api.migrate("mover", "north-2"))
    api.wait(job)
    api.restart()  # A stop brings the ledger up to date.

    def groups(query):
        report = api.get(f"/v1/dashboard/carbon?{query}")
        assert_adds_up(report["groups"], report["totals"])
        assert_adds_up(report["series"], report["totals"])
        return {row.get("vm") or row["kind"]: row for row in report["groups"]}

    by_vm = groups("group_by=vm")
    assert by_vm.keys() == {"mover", "big", "migrations", "jobs", "idle"}
    assert groups("group_by=job").keys() == {"job", "vms", "migrations", "idle"}
    assert groups("group_by=project").keys() == {"project", "vms", "migrations", "idle"}
    assert "other" in groups("group_by=vm&limit=1")
    assert groups("group_by=vm&vm=mover").keys() == {"mover", "migrations"}
    assert by_vm["migrations"]["energy_kwh"] > 0
    # Both are rates: 4 GHz in use draw 40 W, and 8 GHz earn 0.8 an hour.
    big = by_vm["big"]
    assert 0.040 / 0.8 * 0.4 < big["it_energy_kwh"] / big["revenue"] < 0.080 / 0.8
    assert api.sql("SELECT (SELECT sum(energy_j) FROM ledger) = sum(energy_j)"
                   " FROM ledger_by_site WHERE span_s = 3600") == "t"


def test_a_request_that_no_leader_took_never_takes_effect(database_host, start_controller):
    database_host.config = fleet(managed("web-1", "north-1"), balancer="none")
    leader = with_vms(database_host.restart())
    standby = start_controller(leader.config, ["--database", leader.database_url()])
    with locked(leader.database_url(), "attempts") as await_waiter:
        leader.submit()  # its launch holds the leader's turn up
        await_waiter()
        problem = standby.change("POST", "/v1/migrations", {"vm": "web-1", "to": "north-2"}, 503)
    assert "nothing has changed" in problem["detail"]
    assert standby.migrate("web-1", "south-1") == 1
    standby.stop()


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    """A fleet for requests that must leave it as it is."""
    config = fleet(
        vm("foreign", "north-1"), managed("plain", "north-1"),
        managed("pinned", "north-1", pins=["north-1"]),
        managed("resident", "north-1", sites=["north"]),
        managed("near", "north-1", users="oslo", max_latency_ms=20),
        managed("twin-1", "north-1", affinity=["twins"]),
        vm("twin-2", "north-1", affinity=["twins"]),
        managed("rival-1", "north-1", anti_affinity=["rivals"]),
        vm("rival-2", "north-2", anti_affinity=["rivals"]),
        managed("wide", "south-1", cpu_ghz=15, usage_percent=1),
        managed("large", "south-2", memory_gib=31),
        balancer="none", cpu_overcommit=1)
    config["sites"].append({**simulated_config()["sites"][0], "name": "island", "hosts": [
        {"name": "island", "model": "node", "driver": "simulated"}]})
    with Controller(tmp_path_factory.mktemp("still"), config) as controller:
        with_vms(controller).cli("drain", "island-1")
        yield controller


@pytest.fixture
def unchanged(still):
    def state():
        balancer = still.get("/v1/balancer")
        return ([{**row, "used_ghz": None} for row in still.listed("vms", "limit=5")],
                still.listed("migrations"), still.listed("hosts"), balancer["mode"],
                balancer["paused"])

    before = state()
    assert len(before[0]) == len(still.config["simulated_vms"])
    yield still
    assert state() == before


@pytest.mark.parametrize("name, to, rule", [
    ("foreign", "north-2", "unmanaged"), ("plain", "north-1", "same_host"),
    ("plain", "island-1", "drained"), ("pinned", "north-2", "pins"), ("resident", "south", "sites"),
    ("near", "south-1", "latency"), ("twin-1", "north-2", "affinity"),
    ("rival-1", "north-2", "anti_affinity"),
    ("large", "north-1", "memory"), ("wide", "north-1", "cpu_overcommit"),
])
def test_a_persons_move_obeys_the_hard_rules(unchanged, name, to, rule):
    assert refusal(unchanged, name, to).endswith(f"(rule: {rule})")


def test_a_persons_move_obeys_the_sites_limits(start_controller):
    config = fleet(managed("a", "north-1"), vm("b", "north-1"), balancer="none",
                   balancing={"spare_hosts": 1})
    config["sites"][1]["power_cap_w"] = 301  # Its two idle hosts take 300 W.
    api = with_vms(start_controller(config))
    assert "rule: spare_hosts" in api.cli("migrate", "a", "north-2", status=1).stderr
    assert "rule: power_cap" in refusal(api, "a", "south-1")
    assert api.listed("migrations") == []


@pytest.mark.parametrize("method, path, body, status, field", [
    ("PATCH", "vms/plain", b"{", 400, None), ("PATCH", "vms/plain", [], 400, None),
    ("PATCH", "vms/plain", {"managed": "no"}, 422, "managed"),
    ("PATCH", "vms/plain", {"managed": False, "colour": None}, 422, "colour"),
    ("PATCH", "vms/plain", {"managed": False, "pins": ["west-1"]}, 422, "pins"),
    ("PATCH", "vms/plain", {"sites": "north"}, 422, "sites"),
    ("PATCH", "vms/plain", {"affinity": ["a", "b"]}, 422, "affinity"),
    ("PATCH", "vms/plain", {"anti_affinity": ["a\0"]}, 422, "anti_affinity"),
    ("PATCH", "vms/plain", {"users": "lima"}, 422, "users"),
    ("PATCH", "vms/plain", {"max_latency_ms": 5}, 422, "max_latency_ms"),
    ("PATCH", "vms/pinned", {"sites": ["south"]}, 400, None),
    ("PATCH", "vms/plain%00x", {"managed": False}, 404, None),
    ("PATCH", "vms/%ff", {}, 404, None), ("PATCH", "vms/nobody", {}, 404, None),
    ("POST", "migrations", {"vm": "plain"}, 422, "to"),
    ("POST", "migrations", {"vm": "plain", "to": "west"}, 422, "to"),
    ("POST", "migrations", {"vm": "plain", "to": "north-2", "force": True}, 422, "force"),
    ("POST", "migrations?dry_run=true", {"vm": "plain", "to": "north-2"}, 422, "dry_run"),
    ("POST", "migrations", {"vm": "nobody", "to": "north"}, 404, None),
    ("DELETE", f"migrations/{2**32 + 1}", None, 404, None),
    ("POST", "migrations/1/purge", None, 404, None), ("POST", "plans/1/approve", None, 404, None),
    ("POST", "plans/1/approve", {"only": [1]}, 422, "only"),
    ("PATCH", "hosts/north-1", {}, 422, "drained"),
    ("PATCH", "hosts/west-1", {"drained": True}, 404, None),
    ("PATCH", "balancer", {"mode": "wild"}, 422, "mode"),
    ("PATCH", "balancer", {"mode": "auto", "paused": True}, 422, "mode"),
    ("GET", "vms?cursor=x", None, 422, "cursor"), ("GET", "hosts?cursor=x", None, 422, "cursor"),
    ("GET", "vms?site=west", None, 422, "site"), ("GET", "plans?state=good", None, 422, "state"),
    ("GET", "dashboard/carbon?vm=nobody", None, 404, None),
])
def test_bad_input_changes_nothing(unchanged, method, path, body, status, field):
    assert unchanged.change(method, f"/v1/{path}", body, status)["field"] == field


@pytest.mark.parametrize("arguments, cause", [
    ("vms --manage", "name the VM"), ("vms plain --manage --unmanage", "not both"),
    ("vms plain --max-latency soon", "--max-latency"), ("vms ..", 'no VM is named ".."'),
    ("migrate plain", "host or site"), ("migrate plain west", "west"), ("drain west-1", "west-1"),
    ("migrations --purge", "needs a migration"), ("approve all", "plan's id"), ("mode on", "auto"),
    ("plans 1 --state pending", "not both"),
])
def test_bad_usage_gives_status_2(unchanged, arguments, cause):
    assert cause in unchanged.cli(*arguments.split(), status=2).stderr
