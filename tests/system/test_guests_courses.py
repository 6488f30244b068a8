"""Jobs in real VMs that are saved, moved, shrunk and given up, while the controller is killed."""

import json
import shutil
import time
import warnings
from pathlib import Path

from controller import eventually, time_from_now
from job_lab import SAVED, assert_clean, await_line, guests_of, job_fleet, leftovers, overlays
from feed_mock import stamp, this_hour
from lab import BOOT_PATIENCE_S, GUEST, finish, run

pytest_plugins = ["network_lab"]

HOUR_S = 3600
CLEAN, DIRTY = 10, 900
COUNTER = """echo kept >/dev/vda; sync; echo began
             count=0; until [ -e /released ]; do echo $((count += 1)); sleep 0.5; done
             echo 3 >/proc/sys/vm/drop_caches; head -n 1 /dev/vda"""


def write_carbon(path, first_hour, now, later):
    """The value changes three hours after the first, which stays though the hour may turn."""
    rows = [f"{stamp(first_hour + hour * HOUR_S)},{now if hour < 3 else later}\n"
            for hour in range(-2, 48)]
    path.write_text("time,carbon_g_per_kwh\n" + "".join(rows))


def crash(controller):
    controller.kill()
    controller.start()


def test_job_is_saved_resumed_and_moved(network, manage, tmp_path):
    carbon, disk, initrd = tmp_path / "carbon.csv", tmp_path / "disk", tmp_path / "initrd"
    first_hour = this_hour()
    write_carbon(carbon, first_hour, CLEAN, DIRTY)
    run("qemu-img", "create", "-f", "qcow2", disk, "8M")
    shutil.copy(GUEST / "initrd", initrd)
    config = job_fleet(network, migration={"max_mib_per_s": 64})
    config["sites"][0]["carbon"] = {"file": str(carbon)}
    config["images"] = {"disk": {"kernel": str(GUEST / "kernel"), "initrd": str(initrd),
                                 "qcow2": str(disk), "memory_gib": 0.25}}
    controller = manage(config=config)
    job_id = controller.submit(["sh", "-c", COUNTER], image="disk", runtime_s=HOUR_S,
                               deadline=time_from_now(12 * HOUR_S), preemptible=True,
                               migratable=True)
    await_line(controller, job_id, "1")
    guest, = guests_of(network, job_id)
    memory = guest.host.virsh("qemu-monitor-command", guest.name, "query-memory-size-summary")
    assert json.loads(memory)["return"]["base-memory"] % (256 * 1024), "a move could lose writes"

    write_carbon(carbon, first_hour, DIRTY, CLEAN)
    crash(controller)
    eventually(lambda: list(guest.host.file(SAVED).iterdir()), BOOT_PATIENCE_S)
    crash(controller)
    controller.wait(job_id, "suspended", timeout_s=BOOT_PATIENCE_S)
    assert guests_of(network, job_id) == []
    saved_at = time.time()

    # A new version of its image reaches its host meanwhile.
    initrd.touch()
    for host in set(network.hosts) - {guest.host}:
        controller.change("PATCH", f"/v1/hosts/{host.name}", {"drained": True})
    other = controller.submit(["sleep", "1000"], image="disk")
    eventually(lambda: guests_of(network, other), BOOT_PATIENCE_S)
    controller.cancel(other)
    controller.wait(other)

    time.sleep(max(0, saved_at + 5 - time.time()))
    missed_s = time.time() - saved_at
    write_carbon(carbon, first_hour, CLEAN, DIRTY)
    crash(controller)
    eventually(lambda: guests_of(network, job_id), BOOT_PATIENCE_S)
    crash(controller)
    reached = len(controller.logs(job_id)["stdout"].split())
    await_line(controller, job_id, str(reached + 2))
    eventually(lambda: int(guest.shell("date +%s")) > time.time() - missed_s)

    for host in network.hosts:
        controller.change("PATCH", f"/v1/hosts/{host.name}", {"drained": host == guest.host})
    eventually(lambda: guests_of(network, job_id) != [guest], BOOT_PATIENCE_S)
    crash(controller)
    eventually(lambda: not overlays(guest.host), BOOT_PATIENCE_S)
    moved, = guests_of(network, job_id)
    assert moved.host != guest.host

    moved.shell("touch /released")
    job = finish(controller, job_id)
    lines = job["stdout"].split()
    assert (job["state"], len(job["attempts"])) == ("succeeded", 1)
    assert lines == ["began", *map(str, range(1, len(lines) - 1)), "kept"]
    assert_clean(network)


def test_job_is_shrunk_and_then_given_up_with_its_host(network, manage):
    controller = manage(config=job_fleet(network))
    shape = {"kind": "evolving", "cores_per_task": [2, 1], "runtime_s": [2, 998]}
    script = "echo $SUNWARD_CORES $(nproc) $(ls /sys/class/net); sleep 1000"
    job_id = controller.submit(["sh", "-c", script], shape=shape, cores_per_task=2, runtime_s=1000,
                               retries=0)
    await_line(controller, job_id, "2 2 lo")
    guest, = guests_of(network, job_id)
    if Path("/sys/fs/cgroup/cpu").exists():
        eventually(lambda: "<global_quota>100000<" in guest.description())
    else:
        warnings.warn("the quota is not checked, since the lab's hosts get only cgroups v1")

    host = guest.host
    host.take_down()
    eventually(lambda: not all(other["up"] for other in controller.listed("hosts")))
    controller.cli("fence", host.name)
    assert finish(controller, job_id)["outcome"] == "lost"
    crash(controller)
    assert guests_of(network, job_id) == [guest]
    host.bring_up()
    eventually(lambda: not guests_of(network, job_id))
    eventually(lambda: not leftovers(host))
