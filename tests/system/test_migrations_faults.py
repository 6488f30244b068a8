"""Real migrations that are aborted or stall, or whose controller, libvirtd or link dies."""

import pytest

from controller import eventually
from network_lab import DISK_CONTENT, DISKS, assert_ends, start_copying

pytest_plugins = ["network_lab"]

# A guest's memory then takes about 6 s, in which the fault strikes.
SLOW = {"max_mib_per_s": 16}
# And this way longer than any test waits.
CRAWLING = {"max_mib_per_s": 4}


def assert_stayed(controller, move, state, web, route):
    """Also, nothing of the move is left on either host."""
    here, there = route
    migration = assert_ends(controller, move, state, web, here)
    assert not [name for name in there.disks() if "web" in name]
    assert "urn:sunward" not in here.virsh("dumpxml", "--inactive", web.name)
    return migration


def abort(controller, move):
    assert controller.request("DELETE", f"/v1/migrations/{move}").status in (200, 202)


def await_switch_over(host, guest):
    """Until all of the guest is sent, and the source has asked the destination to take over."""
    eventually(lambda: "phase='perform3_done'"
               in host.file(f"/run/libvirt/qemu/{guest.name}.xml").read_text())


def test_abort(web, manage):
    controller = manage(web, migration=CRAWLING)
    route = web.route()
    move = start_copying(controller, web, route[1])
    assert web.hosts("--autostart") == []
    controller.cli("migrate", "--abort", "web")
    assert_stayed(controller, move, "aborted", web, route)


def test_controller_killed_before_the_start(web, manage):
    controller = manage(web)
    here, there = web.route()
    with here.frozen():
        move = controller.migrate("web", there.name)
        controller.wait_migration(move, "running")
        controller.kill()
    assert there.domains() == []
    assert_ends(controller.start(), move, "succeeded", web, there)


@pytest.mark.parametrize("misses_the_end", [False, True])
def test_controller_killed_while_copying(web, manage, misses_the_end):
    controller = manage(web, migration=SLOW)
    here, there = web.route()
    disk = web.disk(here)
    move = start_copying(controller, web, there)
    controller.kill()
    if misses_the_end:
        eventually(lambda: web.hosts() == [there])
        web.await_count()
    done = assert_ends(controller.start(), move, "succeeded", web, there)
    assert done["kept_disks"] == [str(disk)]
    assert [name for name in there.disks() if "web" in name] == [disk.name]


def test_controller_killed_and_the_move_fails_unseen(web, manage):
    controller = manage(web, migration=CRAWLING)
    route = web.route()
    move = start_copying(controller, web, route[1])
    controller.kill()
    route[0].virsh("domjobabort", "web")
    assert_stayed(controller.start(), move, "failed", web, route)


def test_controller_killed_while_aborting(web, manage):
    controller = manage(web, migration=CRAWLING)
    route = web.route()
    move = start_copying(controller, web, route[1])
    with route[0].frozen():
        abort(controller, move)
        controller.kill()
    assert_stayed(controller.start(), move, "aborted", web, route)


@pytest.mark.parametrize("end", [0, 1], ids=["source", "destination"])
def test_libvirtd_killed_while_copying(web, manage, end):
    controller = manage(web, migration=CRAWLING)
    route = web.route()
    move = start_copying(controller, web, route[1])
    route[end].take_down()
    eventually(lambda: not controller.get(f"/v1/hosts/{route[end].name}")["up"])
    web.await_count()
    assert controller.migration(move)["state"] == "running"
    route[end].bring_up()
    assert_stayed(controller, move, "failed", web, route)


def test_a_fenced_destination_frees_the_move(web, manage):
    controller = manage(web, migration={**CRAWLING, "stall_timeout_s": 3600})
    here, there = web.route()
    move = start_copying(controller, web, there)
    there.take_down()
    eventually(lambda: not controller.get(f"/v1/hosts/{there.name}")["up"])
    controller.cli("fence", there.name)
    assert controller.wait_migration(move)["cause"] == "the destination is dead"
    web.assert_only_on(here)


def test_a_fenced_source_frees_the_move(web, manage):
    controller = manage(web, migration=SLOW)
    here, there = web.route()
    move = start_copying(controller, web, there)
    controller.kill()
    eventually(lambda: web.hosts() == [there])
    here.take_down()
    controller.start()
    eventually(lambda: "does not answer" in (controller.migration(move)["cause"] or ""))
    controller.cli("fence", here.name)
    assert_ends(controller, move, "succeeded", web, there)
    assert [name for name in there.disks() if "incoming" in name] == []


def test_source_libvirtd_and_controller_killed_at_the_switch_over(web, manage):
    controller = manage(web, migration=SLOW)
    here, there = web.route()
    move = start_copying(controller, web, there)
    eventually(lambda: controller.migration(move)["remaining_bytes"] < 2**26)
    with there.frozen():
        await_switch_over(here, web)
        here.take_down()
        controller.kill()
    here.bring_up()
    # It depends on whether the destination still reads the request to finish.
    arrived = controller.start().wait_migration(move)["state"] == "succeeded"
    assert_ends(controller, move, "succeeded" if arrived else "failed", web,
                there if arrived else here)


def test_the_last_reply_is_lost_while_the_controller_is_dead(network, manage):
    """libvirt resumes the source blindly. The destination may resume too, and is then paused."""
    here, there = network.hosts[1:]
    guest = network.add_guest("twin", here)
    guest.await_count()
    controller = manage(guest, migration=SLOW)
    move = start_copying(controller, guest, there)
    eventually(lambda: controller.migration(move)["remaining_bytes"] < 2**26)
    with there.frozen():
        controller.kill()
        await_switch_over(here, guest)
        guest.await_count()
    eventually(lambda: there.domains("--state-paused") + there.domains("--state-other") == [])
    if guest.hosts("--state-running") == [here]:
        # The destination saw the connection close first. This is what the other order leaves.
        (network.directory / "twin.live").write_text(here.virsh("dumpxml", "twin"))
        there.virsh("create", network.directory / "twin.live")
    controller.start()
    eventually(lambda: "has been paused" in controller.log)
    assert guest.hosts("--state-paused") == [there]
    assert controller.migration(move)["state"] == "running"
    there.virsh("destroy", "twin")
    assert controller.wait_migration(move)["state"] == "failed"
    assert guest.hosts() == guest.hosts("--state-running") == guest.hosts("--autostart") == [here]


def test_the_disk_of_a_vm_that_vanished_is_spared(network, manage):
    here, there = network.hosts[1:]
    disk = DISKS / "gone.raw"
    here.file(disk).write_bytes(DISK_CONTENT)
    guest = network.add_guest("gone", here, disk=disk)
    controller = manage(guest, migration=SLOW)
    move = start_copying(controller, guest, there)
    controller.kill()
    eventually(lambda: guest.hosts() == [there])
    guest.remove()
    cause = controller.start().wait_migration(move)["cause"]
    assert there.name in cause and cause.endswith(str(disk))
    assert [name for name in there.disks() if "gone" in name] == [disk.name]


def test_link_cut(network, web, manage):
    controller = manage(web, migration=CRAWLING)
    route = web.route()
    move = start_copying(controller, web, route[1])
    with network.cut(*route):
        assert_stayed(controller, move, "failed", web, route)


def test_a_stall_is_aborted(web, manage):
    controller = manage(web, migration={**CRAWLING, "stall_timeout_s": 15})
    route = web.route()
    move = start_copying(controller, web, route[1])
    with route[1].frozen(web):
        assert "stalled" in assert_stayed(controller, move, "failed", web, route)["cause"]


def test_an_abort_that_hangs(web, manage):
    controller = manage(web, migration=CRAWLING)
    here, there = route = web.route()
    move = start_copying(controller, web, there)
    with here.frozen(web):
        abort(controller, move)
        eventually(lambda: there.domains() == [])
        assert controller.migration(move)["state"] == "running"
    assert_stayed(controller, move, "aborted", web, route)


def test_a_guest_that_never_converges(network, manage):
    here, there = route = network.hosts[1:]
    guest = network.add_guest("restless", here, kind="restless")
    guest.await_count()
    controller = manage(guest, migration={"max_mib_per_s": 64, "max_downtime_ms": 1,
                                          "timeout_s": 1, "timeout_s_per_gib": 0})
    failed = assert_stayed(controller, controller.migrate("restless", there.name), "failed", guest,
                           route)
    assert "deadline" in failed["cause"] and failed["sent_bytes"] > 0
