"""Real migrations that are aborted or stall, or whose controller, libvirtd or link dies."""

import contextlib
from pathlib import Path

import pytest

from controller import eventually
from network_lab import DISK_CONTENT, DISKS, SLOW, assert_ends, start_copying, start_held

pytest_plugins = ["network_lab"]

# The request to finish carries the VM's description. A keepalive takes some 50 bytes.
FINISH_REQUEST_BYTES = 1000


def assert_stayed(controller, move, state, web, route):
    """Also, nothing of the move is left on either host."""
    here, there = route
    migration = assert_ends(controller, move, state, web, here)
    assert not [name for name in there.disks() if "web" in name]
    assert "urn:sunward" not in here.virsh("dumpxml", "--inactive", web.name)
    return migration


def abort(controller, move):
    assert controller.request("DELETE", f"/v1/migrations/{move}").status in (200, 202)


def unread_bytes(host, sender):
    """The most that waits for a host's libvirtd on any connection from the other."""
    pid = (host.directory / "pid").read_text().strip()
    rows = map(str.split, Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:])
    return max(int(queues.split(":")[1], 16) for _, own, peer, _, queues, *_ in rows
               if own.endswith(f":{16514:X}") and peer.startswith(f"{sender.number:02X}"))


def switch_over(guest, route):
    """Lets a held move run until all is sent, and its frozen destination is asked to take over."""
    here, there = route
    guest.release_move(here)
    eventually(lambda: "phase='perform3_done'"
               in here.file(f"/run/libvirt/qemu/{guest.name}.xml").read_text())
    eventually(lambda: unread_bytes(there, here) > FINISH_REQUEST_BYTES)


def arrive_unseen(controller, guest, route):
    """The id of a move that has ended since its controller was killed."""
    here, there = route
    move = start_held(controller, guest, route)
    controller.kill()
    guest.release_move(here)
    eventually(lambda: guest.hosts() == [there])
    return move


def test_abort(web, manage):
    controller = manage(web, migration=SLOW)
    route = web.route()
    move = start_held(controller, web, route)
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
    here, there = route = web.route()
    disk = web.disk(here)
    if misses_the_end:
        move = arrive_unseen(controller, web, route)
        web.await_count()
        controller.start()
    else:
        move = start_held(controller, web, route)
        controller.kill()
        sent_bytes = controller.start().migration(move)["sent_bytes"]
        eventually(lambda: controller.migration(move)["sent_bytes"] > sent_bytes)
        web.release_move(here)
    done = assert_ends(controller, move, "succeeded", web, there)
    assert done["kept_disks"] == [str(disk)]
    assert [name for name in there.disks() if "web" in name] == [disk.name]


def test_controller_killed_and_the_move_fails_unseen(web, manage):
    controller = manage(web, migration=SLOW)
    route = web.route()
    move = start_held(controller, web, route)
    controller.kill()
    route[0].virsh("domjobabort", "web")
    assert_stayed(controller.start(), move, "failed", web, route)


def test_controller_killed_while_aborting(web, manage):
    controller = manage(web, migration=SLOW)
    route = web.route()
    move = start_held(controller, web, route)
    with route[0].frozen():
        abort(controller, move)
        controller.kill()
    assert_stayed(controller.start(), move, "aborted", web, route)


@pytest.mark.parametrize("end", [0, 1], ids=["source", "destination"])
def test_libvirtd_killed_while_copying(web, manage, end):
    controller = manage(web, migration=SLOW)
    route = web.route()
    move = start_held(controller, web, route)
    route[end].take_down()
    eventually(lambda: not controller.get(f"/v1/hosts/{route[end].name}")["up"])
    web.await_count()
    assert controller.migration(move)["state"] == "running"
    route[end].bring_up()
    assert_stayed(controller, move, "failed", web, route)


def test_a_fenced_destination_frees_the_move(web, manage):
    controller = manage(web, migration={**SLOW, "stall_timeout_s": 3600})
    here, there = route = web.route()
    move = start_held(controller, web, route)
    there.take_down()
    eventually(lambda: not controller.get(f"/v1/hosts/{there.name}")["up"])
    controller.cli("fence", there.name)
    assert controller.wait_migration(move)["cause"] == "the destination is dead"
    web.assert_only_on(here)


def test_a_fenced_source_frees_the_move(web, manage):
    controller = manage(web, migration=SLOW)
    here, there = route = web.route()
    move = arrive_unseen(controller, web, route)
    here.take_down()
    controller.start()
    eventually(lambda: "does not answer" in (controller.migration(move)["cause"] or ""))
    controller.cli("fence", here.name)
    assert_ends(controller, move, "succeeded", web, there)
    assert [name for name in there.disks() if "incoming" in name] == []


def test_source_libvirtd_and_controller_killed_at_the_switch_over(web, manage):
    controller = manage(web, migration=SLOW)
    here, there = route = web.route()
    move = start_held(controller, web, route)
    with there.frozen():
        switch_over(web, route)
        here.take_down()
        controller.kill()
    here.bring_up()
    # It depends on whether the destination still reads the request to finish.
    arrived = controller.start().wait_migration(move)["state"] == "succeeded"
    assert_ends(controller, move, "succeeded" if arrived else "failed", web,
                there if arrived else here)


def test_the_last_reply_is_lost_while_the_controller_is_dead(network, manage):
    """libvirt resumes the source blindly. The destination resumes too, and is then paused."""
    here, there = route = network.hosts[1:]
    guest = network.add_guest("twin", here)
    guest.await_count()
    controller = manage(guest, migration=SLOW)
    move = start_held(controller, guest, route)
    controller.kill()
    with contextlib.ExitStack() as until_both_run:
        with there.frozen():
            switch_over(guest, route)
            until_both_run.enter_context(network.cut(*route))
        eventually(lambda: guest.hosts("--state-running") == route)
    controller.start()
    eventually(lambda: "has been paused" in controller.log)
    assert guest.hosts("--state-paused") == [there]
    assert controller.migration(move)["state"] == "running"
    there.virsh("destroy", "twin")
    assert controller.wait_migration(move)["state"] == "failed"
    assert guest.hosts() == guest.hosts("--state-running") == guest.hosts("--autostart") == [here]


def test_the_disk_of_a_vm_that_vanished_is_spared(network, manage):
    here, there = route = network.hosts[1:]
    disk = DISKS / "gone.raw"
    here.file(disk).write_bytes(DISK_CONTENT)
    guest = network.add_guest("gone", here, disk=disk)
    guest.await_count()
    controller = manage(guest, migration=SLOW)
    move = arrive_unseen(controller, guest, route)
    there.remove_domains(spared="web")
    cause = controller.start().wait_migration(move)["cause"]
    assert there.name in cause and cause.endswith(str(disk))
    assert [name for name in there.disks() if "gone" in name] == [disk.name]


def test_link_cut(network, web, manage):
    controller = manage(web, migration=SLOW)
    route = web.route()
    move = start_held(controller, web, route)
    with network.cut(*route):
        assert_stayed(controller, move, "failed", web, route)


def test_a_stall_is_aborted(web, manage):
    controller = manage(web, migration={**SLOW, "stall_timeout_s": 15})
    route = web.route()
    move = start_copying(controller, web, route[1])
    with route[1].frozen(web):
        web.release_move(route[0])  # so that the sockets' buffers are soon full
        assert "stalled" in assert_stayed(controller, move, "failed", web, route)["cause"]


def test_an_abort_that_hangs(web, manage):
    controller = manage(web, migration=SLOW)
    here, there = route = web.route()
    move = start_held(controller, web, route)
    with here.frozen(web):
        abort(controller, move)
        eventually(lambda: there.domains() == [])
        assert controller.migration(move)["state"] == "running"
    assert_stayed(controller, move, "aborted", web, route)


def test_a_guest_that_never_converges(network, manage):
    here, there = route = network.hosts[1:]
    guest = network.add_guest("restless", here, kind="restless")
    guest.await_count()
    controller = manage(guest, migration={**SLOW, "timeout_s": 15, "timeout_s_per_gib": 0})
    failed = assert_stayed(controller, controller.migrate("restless", there.name), "failed", guest,
                           route)
    assert "deadline" in failed["cause"] and failed["sent_bytes"] > 0
