"""Jobs in real VMs through a partition, a frozen leader and a restore."""

import contextlib
import re
import subprocess

import pytest

from controller import SUNWARD, eventually, simulated_site
from job_lab import await_line, guests_of, job_fleet, leftovers
from lab import BOOT_PATIENCE_S, await_hosts, finish, hosts_up, submit_script
from postgres import Postgres, back_up, frozen, restored_copy, sql, term_of

pytest_plugins = ["network_lab"]

SLEEP = "sleep 1000"


@pytest.fixture
def server(network):
    with Postgres() as started:
        yield started


def two_sites(network):
    config = job_fleet(network)
    config["server_models"]["node"].update(cores=4, memory_gib=4)
    groups = config["sites"][0]["hosts"]
    config["sites"] = [{**simulated_site(name, grams, 50), "hosts": [group]}
                       for name, grams, group in zip(("near", "far"), (100, 900), groups)]
    return config


def await_guest(network, job_id):
    guest, = eventually(lambda: guests_of(network, job_id), BOOT_PATIENCE_S)
    return guest


def cancel(api, *job_ids):
    for job_id in job_ids:
        api.cancel(job_id)
        assert finish(api, job_id)["state"] == "cancelled"


def test_libvirt_calls_the_guard_against_its_stale_watches():
    bindings = subprocess.run([SUNWARD, "serve", "--help"], capture_output=True, text=True,
                              env={"LD_BIND_NOW": "1", "LD_DEBUG": "bindings"}).stderr
    for name in ("g_source_attach", "g_main_loop_run"):
        assert re.findall(rf"libvirt\.so.* to (.*) \[0\]: .*`{name}'", bindings) == [SUNWARD]


def test_a_site_that_is_cut_off_keeps_its_work_and_gets_none(network, manage):
    api = manage(config=two_sites(network))
    kept = submit_script(
        api, "echo before; until [ -e /released ]; do sleep 0.5; done; echo meanwhile; exit 7")
    await_line(api, kept, "before")
    guest = await_guest(network, kept)
    with guest.host.unplugged():
        eventually(lambda: hosts_up(api) == [False, True], BOOT_PATIENCE_S)
        guest.host.release(guest.name)
        bound = submit_script(api, SLEEP, sites=["near"])
        free = submit_script(api, SLEEP)
        assert api.wait(free, "running")["site"] == "far"
        cancel(api, free)
        assert (api.job(kept)["state"], api.job(bound)["attempts"]) == ("running", [])
        assert guests_of(network, kept) == [guest]
    job = finish(api, kept)
    assert (job["exit_code"], job["stdout"], len(job["attempts"])) == (7, "before\nmeanwhile\n", 1)
    api.wait(bound, "running")
    cancel(api, bound)


def test_a_leader_that_wakes_leaves_no_vm_behind(network, server, start_controller, tmp_path):
    url, host = server.new_database(), network.hosts[0]
    leader = await_hosts(start_controller(two_sites(network), ["--database", url], "first"))
    other = start_controller(two_sites(network), ["--database", url], "second")
    with contextlib.ExitStack() as until_it_wakes:
        with host.frozen():
            job_id = leader.wait(submit_script(leader, SLEEP), "running")["id"]
            until_it_wakes.enter_context(frozen(leader.process.pid))
        eventually(lambda: term_of(url) > 1)
        description = host.virsh("dumpxml", "--inactive", await_guest(network, job_id).name)
        cancel(other, job_id)
    eventually(lambda: "trying again" in leader.log)
    leader.stop()
    assert not leftovers(host) and "is removed" not in other.log

    # What a call that had already left the leader would do.
    (tmp_path / "late.xml").write_text(description)
    host.virsh("define", tmp_path / "late.xml")
    eventually(lambda: "is removed" in other.log)
    assert not leftovers(host)


def test_a_restore_adopts_replaces_or_spares_each_vm(network, server, start_controller, tmp_path):
    url = server.new_database()
    api = await_hosts(start_controller(two_sites(network), ["--database", url]))
    running = submit_script(api, SLEEP, sites=["near"])
    adopted = await_guest(network, running)
    near = f"/v1/hosts/{adopted.host.name}"
    api.change("PATCH", near, {"drained": True})
    waiting = submit_script(api, SLEEP, sites=["near"])
    dump = back_up(url, tmp_path / "backup")
    api.change("PATCH", near, {"drained": False})
    lost = submit_script(api, SLEEP, sites=["near"])
    spared = await_guest(network, lost)
    assert await_guest(network, waiting).host == network.hosts[0]
    boot = adopted.host.virsh("domid", adopted.name)
    api.stop()

    # Now the job that was waiting is to run at the other site.
    url = restored_copy(server, dump)
    sql(url, f"""UPDATE jobs SET spec = (spec::jsonb || '{{"sites": ["far"]}}')::text,
                     state = 'queued', site = NULL WHERE id = {waiting}""")
    api.arguments = ["--database", url]
    api.start()
    eventually(lambda: [guest.host for guest in guests_of(network, waiting)] == [network.hosts[1]],
               BOOT_PATIENCE_S)
    eventually(lambda: f"{spared.name} runs a job that is newer than the backup" in api.log)
    assert adopted.host.virsh("domid", adopted.name) == boot
    new = submit_script(api, "echo new")
    assert new > lost and finish(api, new)["stdout"] == "new\n"
    cancel(api, running, waiting)
    assert leftovers(spared.host) == [spared.name]
    for action in ("destroy", "undefine"):
        spared.host.virsh(action, spared.name)
