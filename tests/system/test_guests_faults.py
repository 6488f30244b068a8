"""Jobs in real VMs while the controller, libvirtd or the VM dies."""

import signal
import time

import pytest

from controller import Controller, eventually, seconds_of
from lab import (BOOT_PATIENCE_S, Lab, await_hosts, await_output, cancel_open_jobs, finish,
                 hosts_up, submit_script)

# Prints how often it has run in this guest and which boot that is, then waits to be released.
WITNESS = """echo >>/runs; echo $(wc -l </runs) $(cat /proc/sys/kernel/random/boot_id)
             until [ -e /released ]; do sleep 0.2; done; wc -l </runs; exit 9"""


@pytest.fixture(scope="module")
def lab():
    with Lab(2) as started:
        yield started


@pytest.fixture(scope="module")
def running_controller(lab, tmp_path_factory):
    with Controller(tmp_path_factory.mktemp("faults"), lab.config()) as started:
        yield started


@pytest.fixture
def controller(running_controller, lab):
    yield await_hosts(running_controller)
    cancel_open_jobs(running_controller)
    lab.assert_clean()


@pytest.fixture
def host(lab):
    return lab.hosts[0]


def start_witness(controller):
    """The job's id and its first line."""
    job_id = submit_script(controller, WITNESS, sites=["site1"])
    await_output(controller, job_id, "\n")
    return job_id, controller.logs(job_id)["stdout"]


def forget_start(controller, job_id):
    """Leaves the database as a kill just before the commit of the start would."""
    eventually(lambda: controller.job(job_id)["attempts"][0]["started"])
    controller.kill()
    controller.sql(f"UPDATE attempts SET started = NULL WHERE job_id = {job_id}")


def assert_ran_once(job, first_line):
    assert first_line.startswith("1 ")
    assert (job["exit_code"], job["stdout"], len(job["attempts"])) == (9, first_line + "1\n", 1)


def test_adoption_at_each_stage(controller, host):
    job_id = submit_script(controller, WITNESS, sites=["site1"])
    domain, = eventually(lambda: host.domains("--state-running"))
    boot = host.virsh("domid", domain)
    controller.kill()
    controller.start()
    await_output(controller, job_id, "\n")
    first_line = controller.logs(job_id)["stdout"]

    forget_start(controller, job_id)
    controller.start()
    eventually(lambda: controller.job(job_id)["attempts"][0]["started"])
    assert host.virsh("domid", domain) == boot

    controller.kill()
    before_exit = time.time()
    host.release(domain)
    time.sleep(5)
    restarted = time.time()
    job = finish(controller.start(), job_id)
    assert_ran_once(job, first_line)
    assert before_exit - 2 <= seconds_of(job["attempts"][0]["exited"]) < int(restarted)


@pytest.mark.parametrize("restart_vm", [False, True])
def test_vm_that_dies_unobserved_is_not_run_again(controller, host, restart_vm):
    job_id, first_line = start_witness(controller)
    forget_start(controller, job_id)
    domain, = host.domains()
    host.virsh("destroy", domain)
    if restart_vm:
        host.virsh("start", domain)
    controller.start()
    job = finish(controller, job_id)
    assert (job["outcome"], job["stdout"]) == ("lost", first_line)


def test_vm_removed_while_the_controller_is_down(controller, host):
    job_id, _ = start_witness(controller)
    controller.stop()
    domain, = host.domains("--state-running")
    host.virsh("destroy", domain)
    host.virsh("undefine", domain)
    controller.start()
    assert finish(controller, job_id)["outcome"] == "lost"


def test_vm_destroyed_underneath(controller, host):
    job_id, _ = start_witness(controller)
    host.virsh("destroy", *host.domains())
    job = finish(controller, job_id)
    assert (job["state"], job["outcome"]) == ("failed", "lost")
    assert "destroyed" in job["reason"]


def test_job_rides_out_restarts_of_libvirtd_and_the_agent(controller, host):
    job_id, first_line = start_witness(controller)
    host.take_down()
    try:
        eventually(lambda: hosts_up(controller) == [False, True])
        controller.kill()
        controller.start()
        assert controller.job(job_id)["state"] == "running"
    finally:
        host.bring_up()
    eventually(lambda: all(hosts_up(controller)))
    host.spawn(*host.domains(), """exec >/dev/null 2>&1
        (sleep 1; kill $(cat /run/qemu-ga.pid); sleep 1; touch /released) &""")
    assert_ran_once(finish(controller, job_id), first_line)


def test_hung_host_stalls_no_other(controller, host):
    job_id, _ = start_witness(controller)
    host.signal(signal.SIGSTOP)
    try:
        controller.cancel(job_id)
        other = finish(controller, controller.submit(["echo", "elsewhere"], sites=["site2"]))
        assert other["stdout"] == "elsewhere\n"
        eventually(lambda: hosts_up(controller) == [False, True], BOOT_PATIENCE_S)
        controller.restart()
        assert controller.job(job_id)["state"] == "running"
    finally:
        host.signal(signal.SIGCONT)
    assert finish(controller, job_id)["state"] == "cancelled"
