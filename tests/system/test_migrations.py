"""Real web VMs: how they are found and moved, and why some cannot move."""

import subprocess

import pytest

from controller import eventually
from lab import await_output, run, submit_script
from network_lab import DISK_CONTENT, DISKS, MIB, SECTOR_BYTES, SLOW, assert_ends, start_copying

pytest_plugins = ["network_lab"]


def read_disk(host, path):
    """The count that the guest last wrote, and all that it never writes."""
    content = host.file(path).read_bytes()
    return int(content.split(b"\n")[0]), content[SECTOR_BYTES:]


def purge(controller, move):
    controller.change("POST", f"/v1/migrations/{move}/purge", status=202)
    eventually(lambda: not controller.migration(move)["purge_wanted"])
    return controller.migration(move)


def test_discovery_tells_web_vms_from_jobs(network, web, manage):
    controller = manage()
    job_id = submit_script(controller, "echo up; sleep 600", runtime_s=600)
    here, there = web.route()
    other = network.add_guest("other", there)
    eventually(lambda: "other" in controller.vms())
    for command, state in ("suspend", "paused"), ("destroy", "stopped"):
        there.virsh(command, other.name)
        eventually(lambda: controller.vm("other")["state"] == state)
    await_output(controller, job_id, "up")
    assert sorted(controller.vms()) == ["other", "web"]
    found = eventually(lambda: (vm := controller.vm("web"))["used_ghz"] and vm)
    assert (found["host"], found["managed"], found["obstacle"]) == (here.name, False, None)
    assert (found["cpu_ghz"], found["memory_gib"], found["disk_gib"]) == (2, 192 / 1024, 4 / 1024)
    assert found["used_ghz"] <= 2 and found["cpu_class"].startswith("qemu64-")
    controller.cancel(job_id)
    controller.wait(job_id)
    eventually(lambda: sorted(sum((host.domains() for host in network.hosts), []))
               == ["other", "web"])


def test_a_person_moves_a_vm_with_tls_and_a_cap(web, manage):
    cap_bytes_per_s = SLOW["max_mib_per_s"] * MIB
    controller = manage(web, migration=SLOW)
    here, there = web.route()
    move = start_copying(controller, web, there)
    parameters = web.ask_qemu(here, "query-migrate-parameters")
    web.hold_move(here)
    assert (parameters["tls-creds"], parameters["max-bandwidth"]) == (
        "objlibvirt_migrate_tls0", cap_bytes_per_s)
    assert there.domains("--state-paused") == ["web"]
    assert (controller.vm("web")["host"], controller.vm("web")["also_on"]) == (here.name, None)
    so_far = controller.migration(move)
    assert 0 < so_far["progress"] < 1
    # The disk is small enough to go in one piece.
    assert so_far["sent_bytes"] - len(DISK_CONTENT) < 1.2 * cap_bytes_per_s * so_far["duration_s"]
    web.release_move(here)
    done = assert_ends(controller, move, "succeeded", web, there)
    assert done["sent_bytes"] > 50 * MIB
    assert 0 < done["downtime_s"] < done["duration_s"]


def test_disks_are_copied_kept_and_purged(web, manage):
    controller = manage(web)
    here, there = web.route()
    original = web.disk(here)
    controller.cli("migrate", "web", there.name)
    assert assert_ends(controller, 1, "succeeded", web, there)["kept_disks"] == [str(original)]
    kept = read_disk(here, original)
    count, rest = read_disk(there, original)
    assert count > kept[0] and rest == kept[1] == DISK_CONTENT[SECTOR_BYTES:]

    back = controller.migrate("web", here.name)
    assert_ends(controller, back, "succeeded", web, here)
    assert web.disk(here) != original and read_disk(here, original) == kept
    assert read_disk(here, web.disk(here))[1] == rest

    overlay = here.file(DISKS / "overlay.qcow2")
    run("qemu-img", "create", "-uf", "qcow2", "-b", original, "-F", "raw", overlay, "4M")
    assert "overlay.qcow2 uses" in purge(controller, 1)["cause"]
    assert read_disk(here, original) == kept
    overlay.unlink()
    assert not purge(controller, 1)["kept_disks"] and not purge(controller, back)["kept_disks"]
    assert [name for name in here.disks() + there.disks() if "web" in name] == [web.disk(here).name]


def test_a_purge_asks_all_hosts_of_the_storage(network, web, manage):
    here, there = web.route()
    sharer, disk = network.hosts[2], web.disk(here)
    controller = manage(web, groups=dict.fromkeys([here, sharer], {"storage": "nfs"}))
    move = controller.migrate("web", there.name)
    assert_ends(controller, move, "succeeded", web, there)
    sharer.file(disk).write_bytes(DISK_CONTENT)
    network.add_guest("rescue", sharer, disk=disk)
    assert purge(controller, move)["cause"] == f"{sharer.name}: rescue uses {disk}"
    sharer.take_down()
    eventually(lambda: not controller.get(f"/v1/hosts/{sharer.name}")["up"])
    assert "does not answer" in purge(controller, move)["cause"]
    assert here.file(disk).exists()


def test_an_overlay_arrives_whole(network, manage, tmp_path):
    here, there = network.hosts[1:]
    base, overlay = DISKS / "base.raw", DISKS / "layered.qcow2"
    here.file(base).write_bytes(DISK_CONTENT)
    run("qemu-img", "create", "-uf", "qcow2", "-b", base, "-F", "raw", here.file(overlay), "4M")
    guest = network.add_guest("layered", here, disk=overlay)
    guest.await_count()
    controller = manage(guest)
    assert_ends(controller, controller.migrate("layered", there.name), "succeeded", guest, there)
    assert "base.raw" not in there.virsh("dumpxml", "--inactive", "layered")
    there.virsh("destroy", "layered")
    run("qemu-img", "convert", there.file(overlay), tmp_path / "flat")
    assert (tmp_path / "flat").read_bytes()[SECTOR_BYTES:] == DISK_CONTENT[SECTOR_BYTES:]


def test_nothing_at_the_destination_is_overwritten(network, web, manage):
    controller = manage(web)
    here, there = web.route()
    foreign = there.file(web.disk(here))
    foreign.write_text("someone's data")
    failed = assert_ends(controller, controller.migrate("web", there.name), "failed", web, here)
    assert "already has a file" in failed["cause"] and foreign.read_text() == "someone's data"

    third = network.hosts[2]
    uuid = controller.vm("web")["uuid"]
    third.virsh("define", network.directory / "web.xml")
    try:
        failed = controller.wait_migration(controller.migrate(uuid, third.name))
    finally:
        third.virsh("undefine", "web")
    assert "same name or UUID" in failed["cause"]


def test_storage_that_is_wrongly_declared_shared(network, web, manage):
    controller = manage(web, groups={host: {"storage": "nfs"} for host in network.hosts})
    here, there = web.route()
    failed = assert_ends(controller, controller.migrate("web", there.name), "failed", web, here)
    assert "shared storage" in failed["cause"] and not failed["copies_disk"]


@pytest.fixture
def network_disk(network, tmp_path):
    """The XML of a disk that all hosts reach, on a server in the controller's namespace."""
    (tmp_path / "shared.raw").write_bytes(DISK_CONTENT)
    with subprocess.Popen(["qemu-nbd", "--persistent", "--shared=4", "--bind=10.77.0.254",
                           "--format=raw", f"--pid-file={tmp_path}/pid",
                           tmp_path / "shared.raw"]) as server:
        eventually((tmp_path / "pid").exists)
        yield """<disk type='network'><driver type='raw' cache='none'/><target dev='vda'/>
                 <source protocol='nbd'><host name='10.77.0.254'/></source></disk>"""
        server.kill()


def test_shared_storage_is_used_only_where_it_is_declared(network, network_disk, manage):
    outsider, here, there = network.hosts
    guest = network.add_guest("shared", here, devices=network_disk)
    controller = manage(guest, groups=dict.fromkeys([here, there], {"storage": "nbd"}))
    refused = controller.wait_migration(controller.migrate("shared", outsider.name))
    assert "vda is neither on storage that is declared shared" in refused["cause"]
    guest.await_count()
    done = assert_ends(controller, controller.migrate("shared", there.name), "succeeded", guest,
                       there)
    assert not done["copies_disk"] and not done["kept_disks"]


def test_obstacles_are_named(network, manage):
    here = network.hosts[2]
    here.file("/var/lib/stray.raw").write_bytes(DISK_CONTENT)
    run("qemu-img", "create", "-f", "qcow2", here.file(DISKS / "saved.qcow2"), "4M")
    stray = network.add_guest("stray", here, disk="/var/lib/stray.raw")
    saved = network.add_guest("saved", here, disk=DISKS / "saved.qcow2")
    controller = manage(stray, saved)
    refusal = controller.cli("migrate", "stray", "host1-1", status=1).stderr
    assert "no active storage pool at /var/lib " in refusal

    # The controller has yet to see this one, so it is the last check that finds it.
    here.virsh("snapshot-create-as", "saved", "--disk-only")
    assert "snapshots" in controller.cli("migrate", "saved", "host1-1", status=1).stderr
    assert stray.hosts() == saved.hosts() == [here]


def test_a_missing_network(network, manage):
    here, there = network.hosts[1:]
    description = network.directory / "network.xml"
    description.write_text("<network><name>shop</name><forward mode='bridge'/>"
                           "<bridge name='shop'/></network>")
    run("nsenter", "--net", "--target", (here.directory / "pid").read_text(),
        "ip", "link", "add", "shop", "type", "bridge")
    here.virsh("net-create", description)
    guest = network.add_guest("shop", here, devices="""<interface type='network'>
        <source network='shop'/><model type='virtio'/><rom enabled='no'/></interface>""")
    controller = manage(guest)
    failed = controller.wait_migration(controller.migrate("shop", there.name))
    assert failed["cause"] == "the destination has no active network shop"
    assert controller.vm("shop")["failed_hosts"] == [there.name] and guest.hosts() == [here]


@pytest.fixture
def neighbour(network, web):
    guest = network.add_guest("neighbour", web.route()[1])
    guest.await_count()
    return guest


def test_auto_consolidates_and_a_drain_empties(network, web, neighbour, manage):
    # A host can be emptied with gain only if it could then sleep; here none gets to.
    power = {"power": {"off_command": ["false", "{host}"], "on_command": ["false"]}}
    controller = manage(web, neighbour, groups=dict.fromkeys(network.hosts, power),
                        balancer="mlgga", balancer_mode="auto", host_sleep=True)
    [move] = eventually(lambda: controller.listed("migrations"))
    [shared] = [host for host in network.hosts if host.name == move["to"]]
    assert controller.wait_migration(move["id"])["origin"] == "balancer"
    web.assert_only_on(shared)
    neighbour.assert_only_on(shared)

    [other] = set(network.hosts[:2]) - {shared}
    controller.cli("drain", network.hosts[2].name)
    controller.cli("drain", shared.name)
    web.assert_only_on(other)
    neighbour.assert_only_on(other)
    assert [move["state"] for move in controller.listed("migrations")] == ["succeeded"] * 3
