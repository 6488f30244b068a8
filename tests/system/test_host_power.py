"""Hosts that sleep and wake. A lab host is off when its libvirtd is stopped."""

import hashlib
from pathlib import Path

import pytest

from controller import eventually
from network_lab import assert_ends
from redfish_mock import Bmc

pytest_plugins = ["network_lab"]


@pytest.fixture
def spare(web):
    return web.route()[1]


@pytest.fixture
def bmc(spare, tmp_path):
    with Bmc(spare, tmp_path) as started:
        yield started


@pytest.fixture
def start_with_power(network, spare, start_controller):
    def start(power):
        return start_controller(network.fleet(groups={spare: {"power": power}}, host_sleep=True,
                                              sleep_after_idle_s=1))

    return start


def commands(host, **changes):
    return {"off_command": host.control("stop"), "on_command": host.control("start"), **changes}


def await_host(controller, host, condition):
    return eventually(lambda: condition(found := controller.get(f"/v1/hosts/{host.name}"))
                      and found)


def await_sleep(controller, host):
    await_host(controller, host, lambda found: found["power"] == "asleep")
    assert (host.directory / "hold").exists()


def await_power_error(controller, host):
    return await_host(controller, host, lambda found: found["power_error"])["power_error"]


def send_web(controller, host):
    """Asks until it is accepted, since a controller that has just started knows no host yet."""
    eventually(lambda: "web" in controller.vms())
    controller.set_rules("web", managed=True)
    order = {"vm": "web", "to": host.name}
    return eventually(lambda: controller.request("POST", "/v1/migrations", order).json.get("id"))


def test_commands_put_a_host_to_sleep_and_wake_it_after_a_restart(web, spare, start_with_power):
    # Like ssh, it fails, and the host goes down a little later.
    off = ["sh", "-c", '(sleep 3; "$@") & exit 255', "sh", *spare.control("stop")]
    controller = start_with_power(commands(spare, off_command=off))
    await_sleep(controller, spare)
    controller.kill()
    assert_ends(controller.start(), send_web(controller, spare), "succeeded", web, spare)
    assert controller.get(f"/v1/hosts/{spare.name}")["power"] == "on"


def test_redfish(web, spare, bmc, start_with_power):
    controller = start_with_power(bmc.power)
    await_sleep(controller, spare)
    assert_ends(controller, send_web(controller, spare), "succeeded", web, spare)
    assert bmc.resets == ["GracefulShutdown", "On"] and "s3cret" not in controller.log


def test_a_wrong_password_is_tried_once_and_never_shown(spare, bmc, start_with_power):
    bmc.credentials.write_text("admin:mistyped\n")
    controller = start_with_power(bmc.power)
    assert await_power_error(controller, spare) == "its BMC answered with HTTP status 401"
    assert (bmc.refusals, bmc.resets) == (1, []) and "mistyped" not in controller.log


def test_an_unknown_certificate_gets_no_password(spare, bmc, start_with_power):
    del bmc.power["ca_file"]
    assert "certificate" in await_power_error(start_with_power(bmc.power), spare)
    assert bmc.resets == []


def test_a_failed_wake(web, spare, start_with_power):
    here = web.route()[0]
    hanging = ["sh", "-c", "sleep 600 & echo $! >sleeper; wait"]
    power = commands(spare, on_command=hanging)
    controller = start_with_power(power)
    await_sleep(controller, spare)
    power["timeout_s"] = 8  # only now, since it would also limit the way down
    assert_ends(controller.restart(), send_web(controller, spare), "failed", web, here)
    host = controller.get(f"/v1/hosts/{spare.name}")
    assert host["power"] == "wake_failed" and "within 8 s" in host["power_error"]
    sleeper = (controller.directory / "sleeper").read_text().strip()
    eventually(lambda: not Path("/proc", sleeper, "cwd").exists())


def test_a_host_is_asked_before_it_is_powered_down(network, spare, start_controller):
    """The core takes the host for empty, since the domain looks like a job's and it has none."""
    controller = start_controller(network.fleet())
    identity = controller.sql("SELECT id FROM installation") + "/1-1-0"
    name = "sunward-1-1-0-" + hashlib.sha256(identity.encode()).hexdigest()[:8]
    network.add_guest(name, spare)
    controller.config = network.fleet(groups={spare: {"power": commands(spare)}}, host_sleep=True,
                                      sleep_after_idle_s=1)
    assert await_power_error(controller.restart(), spare) == "it still runs 1 domain(s)"
    assert spare.domains("--state-running") == [name]


def test_a_wake_must_not_boot_a_stopped_vm(network, spare, start_with_power):
    spare.virsh("destroy", network.add_guest("stopped", spare).name)
    assert "set to autostart" in await_power_error(start_with_power(commands(spare)), spare)
    assert spare.domains() == ["stopped"]
