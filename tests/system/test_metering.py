"""Hosts' reports in a real controller. The first tests play the agent themselves, for hosts whose
libvirt is away; the last runs the real agent on a fake host, beside a real libvirt."""

import json
import os
import time

import pytest

from controller import ROOT, eventually, seconds_of, simulated_config
from fake_host import LOWEST_KHZ, QUICKLY, TOP_KHZ, FakeHost
from lab import BOOT_PATIENCE_S, GUEST, Lab, hosts_up, run
from test_report import assert_sums_follow_the_ledger

IDLE_W = 100
PUE = 1.5
CPUFREQ = {"name": "cpufreq", "state": "works", "detail": "intel_pstate"}


def text_of(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def reading(start, duration_s, **values):
    return {"start": text_of(start), "end": text_of(start + duration_s), **values}


@pytest.fixture
def config(tmp_path):
    """The hosts of north are real, and those of south simulated."""
    run(ROOT / "deploy/guest/build", GUEST)
    config = simulated_config()
    config["sites"][0]["hosts"] = [
        {"name": name, "model": "node", "uri": f"qemu+unix:///system?socket={tmp_path}/{name}"}
        for name in ("north", "spare")]
    return config


def report(controller, body, host="north-1", status=200):
    return controller.change("POST", f"/v1/hosts/{host}/reports", body, status)


def agent_report(controller, readings, **more):
    return report(controller, {"stream": "one", "readings": readings, **more})


def metering(controller, host="north-1"):
    return controller.get(f"/v1/hosts/{host}")["metering"] or {}


def ledger_sum(controller, column, host="north-1"):
    return float(controller.sql(f"SELECT coalesce(sum({column}), 0) FROM ledger"
                                f" WHERE host = '{host}'"))


def agent_token(controller, host):
    body = {"name": "agent-" + host, "role": "agent", "host": host}
    return controller.change("POST", "/v1/tokens", body, 201)["token"]


def test_a_day_of_readings_replaces_the_model_once_through_a_crash(start_controller, config):
    controller = start_controller(config)
    start = int(time.time()) - 25 * 3600 - 7
    controller.kill()
    controller.sql("TRUNCATE ledger, ledger_by_site;"
                   f"UPDATE installation SET settled_until = to_timestamp({start - 100})")
    controller.start()
    readings = [reading(start + 100 * number, 100, number=number + 1, wall_j=25001, cpu_s=80)
                for number in range(864) if number != 400]
    agent_report(controller, readings[:500])
    controller.kill()
    controller.start()
    agent_report(controller, readings[300:])
    agent_report(controller, readings)
    eventually(lambda: ledger_sum(controller, "measured_j") >= 863 * 25001
               and controller.sql("SELECT count(*) FROM host_reports") == "0")
    controller.restart()

    # Its twin, which never reported, shows what the model alone comes to.
    gains = controller.sql(
        "SELECT sum(sign * it_energy_j), sum(sign * energy_j), sum(sign * carbon_g),"
        " sum(measured_j) FROM ledger JOIN (VALUES ('north-1', 1), ('spare-1', -1))"
        " AS twins (host, sign) USING (host)")
    it_j, facility_j, carbon_g, measured_j = map(float, gains.split("|"))
    assert (it_j, measured_j) == (863 * (25001 - 100 * IDLE_W), 863 * 25001)
    assert facility_j == pytest.approx(it_j * PUE, abs=100)
    assert carbon_g == pytest.approx(it_j * PUE / 3.6e6 * 20, rel=1e-6)
    assert_sums_follow_the_ledger(controller)
    period = f"site=north&from={text_of(start - 100)}"
    totals = controller.get("/v1/dashboard/carbon?" + period)["totals"]
    assert totals["measured_share"] == pytest.approx(measured_j / 3.6e6 / totals["it_energy_kwh"])
    assert (totals["measured"], totals["modelled"]) == (True, True)
    reported = controller.get("/v1/report?site=north&from=2000")["totals"]
    assert reported["measured_share"] * reported["it_energy_kwh"] == pytest.approx(
        measured_j / 3.6e6)


def test_a_meter_reports_for_its_own_host_only(start_controller, config):
    controller = start_controller(config)
    headers = {"Authorization": "Bearer " + agent_token(controller, "north-1")}
    body = {"readings": [{"end": text_of(time.time() - 7200), "duration_s": 60, "power_w": 310}]}

    def post(host, content):
        return controller.request("POST", f"/v1/hosts/{host}/reports", content, headers)

    assert post("spare-1", body).status == 403
    assert post("north-1", {"readings": [{"end": text_of(0), "duration_s": 1}]}).json["field"] == (
        "readings[0].power_w")
    assert post("north-1", b"{").status == 400
    report(controller, body, "south-1", 409)
    report(controller, body, "nowhere", 404)
    padded = b"\xef\xbb\xbf" + json.dumps(body).encode() + b" " * 5_000_000
    orders = post("north-1", padded).json
    assert 1 <= orders.pop("term") <= int(controller.sql("SELECT term FROM installation"))
    assert orders == {"valid_s": 60, "package_limit_w": None, "leases": []}
    eventually(lambda: ledger_sum(controller, "measured_j") == 310 * 60)
    assert (metering(controller)["power_w"], metering(controller)["agent_heard"]) == (310, None)
    assert metering(controller, "spare-1") == {}


def test_a_better_fit_replaces_the_curve(start_controller, config):
    controller = start_controller(config)
    start = int(time.time()) - 7200
    loads = [level / 10 for level in range(11) for _ in range(12)]
    agent_report(controller, [
        reading(start + 30 * index, 30, number=index + 1, utilisation=load, cpu_s=load * 240,
                frequency_ghz=2, power_w=60 + 300 * load) for index, load in enumerate(loads)])

    def fitted():
        model = controller.get("/v1/server-models")["server_models"][0]
        return model["source"] == "fitted" and model

    model = eventually(fitted)
    assert (model["power_w"][0], model["power_w"][-1]) == (60, 360)
    assert model["configured"]["power_w"] == [100, 260]
    assert model["fit"]["curve_error"] < 0.01 < 0.1 < model["fit"]["configured_error"]
    controller.restart()
    assert fitted()["power_w"] == model["power_w"]

    def spare_so_far():
        return tuple(map(float, controller.sql(
            "SELECT extract(epoch FROM settled_until),"
            " (SELECT sum(it_energy_j) FROM ledger WHERE host = 'spare-1') FROM installation"
        ).split("|")))

    first = spare_so_far()
    eventually(lambda: time.time() > first[0] + 2)
    controller.restart()
    second = spare_so_far()
    assert (second[1] - first[1]) / (second[0] - first[0]) == 60


def test_a_site_over_its_cap_gets_a_power_limit_where_allowed(start_controller, config):
    config["sites"][0]["power_cap_w"] = 600
    controller = start_controller(config)
    limit = {"name": "power_limit", "state": "works"}
    over = reading(int(time.time()) - 10, 10, number=1, power_w=350, package_j=2000, cpu_s=80)
    assert agent_report(controller, [over])["package_limit_w"] is None
    eventually(lambda: metering(controller).get("power_w") == 350)
    assert agent_report(controller, [])["package_limit_w"] is None
    ordered_w = eventually(
        lambda: agent_report(controller, [], abilities=[limit])["package_limit_w"])
    assert (350 - 200 + ordered_w + IDLE_W) * PUE == pytest.approx(590, abs=5)


def test_a_restart_recalls_how_long_a_job_took(controller):
    for job in [controller.submit(name="nightly") for _ in range(3)]:
        controller.wait(job, "succeeded")
    controller.sql("UPDATE attempts SET exited = started + interval '500 s'")
    controller.restart()
    job = controller.wait(controller.submit(name="nightly", not_before=text_of(time.time() + 600)),
                          "planned")
    assert (seconds_of(job["end"]) - seconds_of(job["start"]), job["runtime_s"]) == (500, 1)


def test_check_says_what_is_wrong_and_how_to_fix_it(start_controller, config):
    controller = start_controller(config)
    rapl = {"name": "rapl", "state": "broken", "detail": "package-0", "hint": "run it as root"}
    agent_report(controller, [], abilities=[rapl, CPUFREQ], clock=text_of(time.time() + 300))
    eventually(lambda: metering(controller))
    found = {(host["name"], check["check"]): check
             for host in json.loads(controller.cli("check", "--json", status=1).stdout)["hosts"]
             for check in host["checks"]}
    assert {key[1]: check["state"] for key, check in found.items() if key[0] == "north-1"} == {
        "libvirt": "broken", "agent": "ok", "rapl": "broken", "cpufreq": "ok", "clock": "broken"}
    assert "ahead" in found["north-1", "clock"]["detail"]
    assert "--host spare-1" in found["spare-1", "agent"]["fix"]
    assert "package-0: run it as root" in controller.cli("check", "north-1", status=1).stdout
    controller.cli("check", "south-1")


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_the_whole_loop(start_controller, tmp_path):
    """The fake host cannot see the real guest, so a stand-in there takes its UUID."""
    (tmp_path / "host").mkdir()
    with Lab(1) as lab, FakeHost(tmp_path / "host") as host:
        config = lab.config()
        config["server_models"]["node"]["frequencies_ghz"] = [1.5, 3.0]
        controller = start_controller(config)
        eventually(lambda: all(hosts_up(controller)))
        slack = {"command": ["sleep", "600"], "runtime_s": 600,
                 "deadline": text_of(time.time() + 7200)}
        later = {**slack, "not_before": text_of(time.time() + 3600)}
        waiting = controller.submit(**later)
        assert controller.wait(waiting, "planned")["frequency_ghz"] == 3.0

        host.add_zone("0", "package-0", 90)
        host.start_agent(controller.url, *QUICKLY, name="site1-1",
                         token=agent_token(controller, "site1-1"))
        eventually(lambda: metering(controller, "site1-1").get("sets_frequency"))
        waiting = controller.submit(**later)
        assert controller.wait(waiting, "planned")["frequency_ghz"] == 1.5
        job = controller.submit(**slack)
        assert controller.wait(job, "running")["frequency_ghz"] == 1.5
        name = eventually(lab.hosts[0].domains, BOOT_PATIENCE_S)[0]
        guest = host.start_guest(lab.hosts[0].virsh("domuuid", name).strip(), burn_s=3)
        eventually(lambda: host.policies[1].limits() == (1500000, 1500000))
        eventually(lambda: host.cpus_of(guest) == {1})
        figures = eventually(lambda: (found := controller.job(job)["figures"])
                             and found["measured"] and found)
        assert 0 < figures["measured_share"] < 1 and figures["modelled"]
        assert seconds_of(metering(controller, "site1-1")["read_until"]) > time.time() - 60

        host.policies[1].stuck_khz = TOP_KHZ
        eventually(lambda: not metering(controller, "site1-1")["sets_frequency"])
        eventually(lambda: controller.job(waiting)["frequency_ghz"] == 3.0)
        eventually(lambda: report(controller, {"readings": []}, "site1-1")["leases"][0][
            "frequency_ghz"] == 3.0)
        controller.cancel(job)
        controller.wait(job, timeout_s=BOOT_PATIENCE_S)
        eventually(lambda: host.policies[1].limits() == (LOWEST_KHZ, TOP_KHZ))
        assert report(controller, {"readings": []}, "site1-1")["leases"] == []
        controller.stop()
