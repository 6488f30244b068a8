"""The real agent and the real libpowercap on a fake host, with the controller and a BMC mocked."""

import contextlib
import os
import signal
import time

import pytest

from fake_host import (AGENT, LOWEST_KHZ, QUICKLY, RANGE_UJ, TOP_KHZ, WITHOUT_PRIVILEGES, FakeHost,
                       MockBmc, MockController, eventually, write_files)

pytestmark = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")

JOB = "11111111-1111-8111-8111-111111111111"
WEB = "22222222-2222-8222-8222-222222222222"
OWN_LIMITS = (LOWEST_KHZ, TOP_KHZ)


@pytest.fixture
def make_host(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **hardware: stack.enter_context(FakeHost(tmp_path, **hardware))


@pytest.fixture
def host(make_host):
    return make_host()


@pytest.fixture
def mock():
    with MockController() as controller:
        yield controller


def about(watts):
    """The fake counters move in steps."""
    return pytest.approx(watts, rel=0.2)


def ability(report, name):
    return next(each for each in report["abilities"] if each["name"] == name)


def mean_w(readings, key="package_j"):
    """None if any is unknown."""
    joules = [each[key] for each in readings]
    return None if None in joules else sum(joules) / sum(each["duration_s"] for each in readings)


def assert_probes(host, seconds=1, **expected):
    def measure():
        found = host.probe(seconds=seconds)
        found["zones"] = ability(found, "rapl")["detail"]
        return {key: found[key] for key in expected}

    host.assert_measures(measure, expected)


def assert_reads(host, mock, expected_w, key="package_j"):
    host.assert_measures(lambda: mean_w(mock.brisk_readings(3), key), expected_w)


def order(ghz, job="7", domain=JOB, **more):
    return {"leases": [{"job": job, "cores": 1, "frequency_ghz": ghz, "domains": [domain]}], **more}


def lease_in_force(host, mock, *options, **more):
    """Returns the pids of the agent, of a job that is held at 1.5 GHz, and of a web VM."""
    job, web = host.start_guest(JOB), host.start_guest(WEB)
    mock.orders = order(1.5, **more)
    agent = host.start_agent(mock.url, *QUICKLY, *options)
    mock.wait_for_lease("held")
    assert host.policies[1].limits() == (1500000, 1500000)
    assert (host.cpus_of(job), host.cpus_of(web)) == ({1}, {0})
    return agent, job, web


def is_as_found(host, *pids):
    return (all(policy.limits() == OWN_LIMITS for policy in host.policies)
            and all(host.cpus_of(pid) == {0, 1} for pid in pids))


def test_each_counter_wraps_at_its_own_range(host):
    host.add_zone("0", "package-0", 100, start_uj=RANGE_UJ - 80 * 10**6)
    host.add_zone("1", "package-1", 50, range_uj=65 * 10**9, start_uj=65 * 10**9 - 40 * 10**6)
    assert_probes(host, seconds=1.5, power_w=about(150))
    assert all(zone.energy_uj > zone.range_uj for zone in host.zones)


def test_dram_wraps_alone(host):
    host.add_zone("0", "package-0", 100)
    dram = host.add_zone("0:0", "dram", 40, range_uj=65 * 10**9, start_uj=65 * 10**9 - 30 * 10**6)
    assert_probes(host, seconds=1.5, package_w=about(100), dram_w=about(40))
    assert dram.energy_uj > dram.range_uj


def test_a_gap_that_could_hide_a_wrap_is_unknown(host, mock):
    host.add_zone("0", "package-0", 1500, range_uj=1800 * 10**6)
    agent = host.start_agent(mock.url, *QUICKLY)
    mock.next_readings(1)
    host.call("signal", agent, signal.SIGSTOP)
    time.sleep(1.4)
    host.call("signal", agent, signal.SIGCONT)
    gap = eventually(lambda: [each for each in mock.readings() if each["duration_s"] > 1.4])
    assert gap[0]["package_j"] is None
    assert_reads(host, mock, about(1500))


def test_a_counter_that_is_reset_gives_no_spike(host, mock):
    zone = host.add_zone("0", "package-0", 100)
    host.start_agent(mock.url, *QUICKLY)
    mock.next_readings(1)
    zone.energy_uj = 0
    eventually(lambda: None in [each["package_j"] for each in mock.readings()])
    mock.next_readings(1)
    assert max(each["package_j"] or 0 for each in mock.readings()) < 2000


def test_an_unreadable_counter_is_unknown_and_then_sets_a_baseline(host, mock):
    counter = host.add_zone("0", "package-0", 100, start_uj=53 * 10**9).directory / "energy_uj"
    counter.chmod(0)
    host.start_agent(mock.url, *QUICKLY, prefix=WITHOUT_PRIVILEGES)
    assert mock.next_readings(1)[0]["package_j"] is None
    rapl = ability(mock.reports[-1], "rapl")
    assert rapl["state"] == "broken" and "as root" in rapl["hint"]
    counter.chmod(0o400)
    eventually(lambda: any(each["package_j"] for each in mock.readings()))
    assert_reads(host, mock, about(100))
    assert max((each["package_j"] or 0) / each["duration_s"] for each in mock.readings()) < 1000
    eventually(lambda: ability(mock.reports[-1], "rapl")["state"] == "works")


def test_absent_and_still_counters_are_never_zero_watts(make_host):
    host = make_host(policies=())
    found = host.probe(seconds=0.1)
    assert found["power_w"] is None
    assert "modprobe" in ability(found, "rapl")["hint"]
    assert ability(found, "cpufreq")["state"] == "absent"
    host.add_zone("0", "package-0", 0)
    found = host.probe()
    assert found["power_w"] is None and "stands still" in ability(found, "rapl")["hint"]


def test_only_packages_and_dram_are_added(host):
    host.add_zone("0", "package-0", 100)
    host.add_zone("0:0", "core", 80)
    host.add_zone("0:1", "uncore", 60)
    host.add_zone("0:2", "dram", 50)
    host.add_zone("1", "psys", 200)
    host.add_zone("0", "package-0", 100, control="intel-rapl-mmio")
    assert_probes(host, power_w=about(150), source="rapl", zones="package-0, dram")


@pytest.mark.parametrize("second, start_uj, watts", [
    ("package-0-die-1", 10**9, 68), ("package-0-die-1", 7 * 10**9, 136),
    ("package-1-die-0", 10**9, 136)], ids=["mirror", "own counter", "second socket"])
def test_mirrored_dies_count_once(host, second, start_uj, watts):
    host.add_zone("0", "package-0-die-0", 68)
    host.add_zone("1", second, 68, start_uj=start_uj)
    assert_probes(host, power_w=about(watts))


def test_each_domain_has_its_own_cpu_time_and_frequency(host, mock):
    mock.orders = order(1.5)
    host.start_guest(WEB)
    host.start_agent(mock.url, *QUICKLY)
    mock.next_readings(1)
    host.start_guest(JOB, burn_s=0.4)

    def cpu_s(uuid):
        return sum(domain["cpu_s"] for reading in mock.readings()
                   for domain in reading["domains"] if domain["uuid"] == uuid)

    eventually(lambda: cpu_s(JOB) >= 0.39)
    mock.wait_for_lease("held")
    mock.next_readings(1)
    # The CPUs look idle in a sample for which the fake counters were late.
    reading = eventually(lambda: (last := mock.next_readings(1)[-1])["utilisation"] == 1 and last)
    assert cpu_s(JOB) < 0.6 and cpu_s(WEB) < 0.05
    assert {each["uuid"]: each["frequency_ghz"] for each in reading["domains"]} == {
        JOB: 1.5, WEB: 3}
    assert reading["frequency_ghz"] == 2.25


@pytest.mark.parametrize("schema", ["Power", "EnvironmentMetrics"])
def test_the_bmc_gives_the_watts_of_this_server(host, tmp_path, schema):
    host.add_zone("0", "package-0", 100)
    write_files(tmp_path, login="root:calvin", wrong="root:hobbes")
    with MockBmc(schema) as bmc:
        found = host.probe("--redfish", bmc.url, "--redfish-login", tmp_path / "login", seconds=0.1)
        assert (found["power_w"], found["source"]) == (310, "redfish")
        found = host.probe("--redfish", bmc.url, "--redfish-login", tmp_path / "wrong", seconds=0.1)
        assert (found["wall_w"], found["source"]) == (None, "rapl")
        assert "status 401" in ability(found, "redfish")["hint"]


def test_a_refused_password_is_not_tried_again_until_it_changes(host, mock, tmp_path):
    write_files(tmp_path, login="root:hobbes", mended="root:calvin")
    with MockBmc() as bmc:
        host.start_agent(mock.url, *QUICKLY, "--redfish", bmc.url,
                         "--redfish-login", tmp_path / "login")
        eventually(lambda: bmc.refusals)
        mock.next_readings(3)
        (tmp_path / "mended").replace(tmp_path / "login")
        eventually(lambda: any(each["wall_j"] for each in mock.readings()))
        assert bmc.refusals == 1


def test_wall_joules_stay_apart_from_rapl_and_are_never_stale(host, mock, tmp_path):
    host.add_zone("0", "package-0", 100)
    write_files(tmp_path, login="root:calvin")
    with MockBmc() as bmc:
        host.start_agent(mock.url, *QUICKLY, "--redfish", bmc.url,
                         "--redfish-login", tmp_path / "login")
        eventually(lambda: any(each["wall_j"] for each in mock.readings()))
        assert_reads(host, mock, pytest.approx(310, abs=1.5), "wall_j")
        assert_reads(host, mock, about(100))
        bmc.set_watts(0)
        eventually(lambda: mock.readings()[-1]["wall_j"] is None)


def test_a_slowdown_never_builds_on_the_last_or_rounds_down(make_host, mock):
    host = make_host(driver="acpi-cpufreq")
    host.start_guest(JOB)
    host.start_agent(mock.url, *QUICKLY)
    for ghz, khz in (2.1, 2200000), (1.0, 1400000), (2.2, 2200000), (2.85, 3000000):
        mock.orders = order(ghz)
        eventually(lambda: host.policies[1].limits() == (khz, khz))
    mock.orders = {"leases": []}
    eventually(lambda: is_as_found(host))


@pytest.mark.parametrize("driver, stuck_khz", [("amd-pstate-epp", TOP_KHZ),
                                               ("amd-pstate", 1200000)])
def test_a_setting_that_does_not_take_is_reported_and_undone(make_host, mock, driver, stuck_khz):
    host = make_host(driver=driver)
    host.policies[1].stuck_khz = stuck_khz
    job = host.start_guest(JOB)
    mock.orders = order(1.5)
    host.start_agent(mock.url, *QUICKLY)
    assert f"ran at {stuck_khz / 1e6:.2f} GHz" in mock.wait_for_lease("failed")["reason"]
    cpufreq = ability(mock.reports[-1], "cpufreq")
    assert cpufreq["state"] == "broken" and "amd_pstate=passive" in cpufreq["hint"]
    assert is_as_found(host, job)


def test_a_limit_that_cannot_be_written_leaves_nothing_behind(host, mock):
    read_only = host.directory / "read-only"
    read_only.symlink_to("/proc/sys/kernel/ngroups_max")
    read_only.replace(host.policies[1].directory / "scaling_max_freq")
    job = host.start_guest(JOB)
    write_files(host.policies[1].directory, cpuinfo_min_freq=1000)
    mock.orders = order(0.05)
    host.start_agent(mock.url, *QUICKLY)
    assert "cannot write" in mock.wait_for_lease("failed")["reason"]
    assert host.policies[1].limits()[0] == LOWEST_KHZ and host.cpus_of(job) == {0, 1}


def test_a_new_job_gets_its_frequency_without_waiting_for_a_reading(host, mock):
    host.start_agent(mock.url, "--report-seconds", "30")
    eventually(lambda: mock.reports)
    mock.orders = order(1.5)
    host.start_guest(JOB)
    assert mock.wait_for_lease("set", "held")["cpus"] == "1"
    eventually(lambda: host.policies[1].limits() == (1500000, 1500000))
    assert mock.readings() == []


def test_the_end_of_the_job_restores_the_host_even_in_an_outage(host, mock):
    _, job, web = lease_in_force(host, mock)
    mock.down = True
    host.stop(job)
    eventually(lambda: is_as_found(host, web))


def test_sigterm_restores_the_host(host, mock):
    agent, job, web = lease_in_force(host, mock)
    assert host.stop(agent) == 0
    assert is_as_found(host, job, web)


def test_a_restart_after_kill_restores_the_saved_originals(host, mock):
    zone = host.add_zone("0", "package-0", 100)
    agent, job, web = lease_in_force(host, mock, "--allow-power-limit", package_limit_w=60)
    host.stop(agent, signal.SIGKILL)
    assert not is_as_found(host) and zone.limit_uw() == 60 * 10**6
    mock.down = True
    host.start_agent(mock.url, *QUICKLY)
    eventually(lambda: is_as_found(host, job, web) and zone.limit_uw() == 125 * 10**6)


def test_silence_restores_the_host_and_a_reply_renews_the_lease(host, mock):
    _, job, web = lease_in_force(host, mock)
    mock.give(order(1.5, valid_s=1))
    mock.down = True
    eventually(lambda: is_as_found(host, job, web))
    mock.down = False
    eventually(lambda: host.policies[1].limits() == (1500000, 1500000))


def test_an_older_term_is_ignored_until_the_newer_ones_orders_lapse(host, mock):
    lease_in_force(host, mock, term=8)
    mock.give({"leases": [], "term": 7})
    assert host.policies[1].limits() == (1500000, 1500000)
    mock.give(order(1.5, term=8, valid_s=1))
    mock.orders = order(2.0, term=1)  # as after a restore
    eventually(lambda: host.policies[1].limits() == (2000000, 2000000))


def test_a_lease_gives_way_to_a_vm_that_arrives(host, mock):
    _, job, web = lease_in_force(host, mock)
    second = host.start_guest(WEB.replace("2", "3"))
    assert "would slow them" in mock.wait_for_lease("refused")["reason"]
    assert is_as_found(host, job, web, second)


def test_a_shared_policy_is_not_slowed_under_another_vm(make_host, mock):
    host = make_host(policies=((0, 1),), driver="acpi-cpufreq")
    job, web = host.start_guest(JOB), host.start_guest(WEB)
    mock.orders = order(1.4)
    host.start_agent(mock.url, *QUICKLY)
    mock.wait_for_lease("refused")
    assert is_as_found(host, job, web)
    host.stop(web)
    assert mock.wait_for_lease("held")["cpus"] == "0-1"
    assert [cpus for name, cpus in host.call("threads", job) if name == "CPU 0/KVM"] == [[0]]


def test_a_vm_that_an_operator_pins_keeps_its_cpu(host, mock):
    agent, job, web = lease_in_force(host, mock)
    host.call("signal", agent, signal.SIGSTOP)  # the threads are pinned one by one
    host.call("pin", web, [1])
    host.call("signal", agent, signal.SIGCONT)
    eventually(lambda: host.policies[0].limits() == (1500000, 1500000))
    eventually(lambda: (host.cpus_of(job), host.policies[1].limits()) == ({0}, OWN_LIMITS))
    host.stop(agent)
    assert host.cpus_of(web) == {1}


def test_two_jobs_get_their_own_frequencies_and_other_processes_are_left_alone(host, mock):
    first, second = host.start_guest(JOB), host.start_guest(WEB)
    other = host.spawn("sleep", "60")
    mock.orders = {"leases": order(1.5)["leases"] + order(2, "8", WEB)["leases"]}
    host.start_agent(mock.url, *QUICKLY)
    eventually(lambda: [each.limits()[1] for each in host.policies] == [2000000, 1500000])
    assert [host.cpus_of(pid) for pid in (first, second, other)] == [{1}, {0}, {0, 1}]


def test_a_power_limit_needs_leave_and_never_raises_the_hosts_own(host, mock):
    zones = [host.add_zone(f"{socket}", f"package-{socket}", 100) for socket in (0, 1)]
    mock.orders = {"leases": [], "package_limit_w": 160}
    agent = host.start_agent(mock.url, *QUICKLY)
    mock.next_readings(1)
    assert [zone.limit_uw() for zone in zones] == [125 * 10**6] * 2
    assert "--allow-power-limit" in ability(mock.reports[-1], "power_limit")["hint"]
    host.stop(agent)
    host.start_agent(mock.url, *QUICKLY, "--allow-power-limit")
    for ordered_w, in_force_w, each_w in (160, 160, 80), (900, 250, 125), (90, 90, 45), (
            None, None, 125):
        mock.orders = {"leases": [], "package_limit_w": ordered_w}
        eventually(lambda: mock.reports[-1]["package_limit_w"] == in_force_w)
        assert [zone.limit_uw() for zone in zones] == [each_w * 10**6] * 2


def test_readings_outlive_an_outage_and_a_kill_under_their_own_numbers(host, mock):
    mock.down = True
    agent = host.start_agent(mock.url, *QUICKLY)
    eventually(lambda: mock.refused and len(mock.refused[-1]["readings"]) >= 3)
    host.stop(agent, signal.SIGKILL)
    waiting = mock.refused[-1]["readings"]
    mock.down = False
    agent = host.start_agent(mock.url, *QUICKLY)
    eventually(lambda: len(mock.readings()) > len(waiting))
    host.stop(agent)
    host.start_agent(mock.url, *QUICKLY)
    mock.next_readings(1)
    readings = mock.readings()
    assert readings[:len(waiting)] == waiting
    assert [each["number"] for each in readings] == list(range(1, len(readings) + 1))
    eventually(lambda: readings[0] not in mock.reports[-1]["readings"])
    assert len({report["stream"] for report in mock.refused + mock.reports}) == 1


def test_the_backlog_is_bounded_and_keeps_the_newest(host, mock):
    mock.down = True
    host.start_agent(mock.url, *QUICKLY, "--report-seconds", "0.1", "--backlog", "3")
    eventually(lambda: any(each["number"] >= 6 for each in (mock.refused or [{"readings": []}])[-1][
        "readings"]))
    assert max(len(report["readings"]) for report in mock.refused) == 3
    assert len(list((host.directory / "state/readings").glob("[0-9]*"))) <= 3


def test_bad_use_is_named(host, mock):
    def outcome(pid):
        return host.wait(pid), host.logs[pid].read_text()

    for start, message in [
        (lambda: host.spawn(AGENT, "probe", "--seconds", "0"), "--seconds must be"),
        (lambda: host.spawn(AGENT, "run"), "--token-file"),
        (lambda: host.start_agent("127.0.0.1:1"), "https://HOST:PORT"),
        (lambda: host.start_agent(mock.url, token=""), "must hold one line"),
        (lambda: host.start_agent(mock.url, name="../jobs"), "--host must be"),
    ]:
        status, text = outcome(start())
        assert status == 2 and message in text
    agent = host.start_agent(mock.url, *QUICKLY, token="stale")
    eventually(lambda: "the token is not valid" in host.logs[agent].read_text())
    status, text = outcome(host.start_agent(mock.url))
    assert status == 1 and "another agent" in text
    eventually(lambda: mock.reports)
