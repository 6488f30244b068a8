"""Jobs in real VMs. Every test also shows that its jobs leave no domain and no overlay."""

import hashlib
import os
import shutil
import subprocess

import pytest

from controller import PATIENCE_S, SUNWARD, Controller, eventually, seconds_of
from lab import (BOOT_PATIENCE_S, GUEST, Lab, await_hosts, await_output, build_disk,
                 build_silent_disk, cancel_open_jobs, finish, run, submit_script)

OUTPUT_LIMIT_BYTES = 16 * 1024 * 1024


@pytest.fixture(scope="module")
def lab():
    with Lab(1) as started:
        yield started


@pytest.fixture(scope="module")
def images(lab, tmp_path_factory):
    directory = tmp_path_factory.mktemp("images")
    build_disk(directory / "bootable")
    build_silent_disk(directory / "silent")
    run("qemu-img", "create", "-f", "qcow2", directory / "blank", "8M")
    run("qemu-img", "create", "-f", "qcow2", "-b", "blank", "-F", "qcow2", directory / "layered")
    (directory / "text").write_text("This is neither a kernel nor a disk.\n")
    return directory


@pytest.fixture(scope="module")
def running_controller(lab, images, tmp_path_factory):
    tiny = {"kernel": str(GUEST / "kernel"), "initrd": str(GUEST / "initrd")}
    disks = ("bootable", "silent", "blank", "layered", "text")
    config = lab.config(
        **{name: {"qcow2": str(images / name)} for name in disks},
        data={**tiny, "qcow2": str(images / "blank")},
        hasty={"qcow2": str(images / "silent"), "boot_timeout_s": 1},
        no_kernel={**tiny, "kernel": str(images / "text")})
    with Controller(tmp_path_factory.mktemp("guests"), config) as started:
        yield await_hosts(started)


@pytest.fixture
def controller(running_controller, lab):
    yield running_controller
    cancel_open_jobs(running_controller)
    lab.assert_clean()


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_exit_code_streams_and_machine(controller):
    script = """echo $SUNWARD_JOB_ID $(nproc) $(ls /sys/class/net)
                awk '/MemTotal/ { print int($2 / 102400) }' /proc/meminfo
                printf 'a\\0\\377' >&2
                sleep 1000 &
                exit 7"""
    job = finish(controller, submit_script(controller, script, cores_per_task=2, memory_gib=0.5))
    assert (job["state"], job["exit_code"]) == ("failed", 7)
    assert job["stdout"] == f"{job['id']} 2 lo\n4\n"
    assert controller.request("GET", f"/v1/jobs/{job['id']}/logs?raw=stderr").body == b"a\0\377"
    assert job["figures"]["carbon_kg"] > 0


def test_arguments_stay_arguments(controller):
    odd = ["", "a b", "$(reboot)", "'\"\\", "</domain>&", "/*", "line\n\n", "ø\x81🌞", "-n", ""]
    arguments = odd + ["x" * 100_000] * 7 + [f"{number:050}" for number in range(4000)]
    command = ["sh", "-c", 'printf "%s\\0" "$@" | sha256sum', "sh", *arguments]
    job = finish(controller, controller.submit(command))
    expected = hashlib.sha256("".join(word + "\0" for word in arguments).encode()).hexdigest()
    assert (job["state"], job["stdout"]) == ("succeeded", f"{expected}  -\n")


def test_missing_program(controller):
    job = finish(controller, controller.submit(["no-such-program"]))
    assert job["exit_code"] == 127
    assert "no-such-program" in job["stderr"]


def test_output_past_the_limit(controller):
    script = "seq 300000; dd if=/dev/zero bs=1M count=300 2>/dev/null && echo survived >&2"
    job_id = submit_script(controller, script)
    assert controller.wait(job_id, timeout_s=BOOT_PATIENCE_S)["state"] == "succeeded"
    stdout, stderr = (controller.request("GET", f"/v1/jobs/{job_id}/logs?raw={stream}").body
                      for stream in ("stdout", "stderr"))
    kept = b"".join(b"%d\n" % number for number in range(1, 300001))
    notice = b"\n[sunward: output past 16 MiB was discarded]\n"
    matches = stdout == kept.ljust(OUTPUT_LIMIT_BYTES, b"\0") + notice
    assert matches, (len(stdout), stdout[-100:])
    assert stderr == b"survived\n"


def test_tasks_have_ranks(controller):
    script = "echo $SUNWARD_RANK/$SUNWARD_TASKS"
    job = finish(controller, submit_script(controller, script, tasks=2))
    assert (job["state"], job["stdout"]) == ("succeeded", "0/2\n")
    assert controller.logs(job["id"], "task=1")["stdout"] == "1/2\n"


def test_one_task_fails_all(controller):
    script = '[ $SUNWARD_RANK = 1 ] && exit 5; sleep 1000'
    job = finish(controller, submit_script(controller, script, tasks=2))
    assert (job["state"], job["exit_code"]) == ("failed", 5)


def test_logs_while_running_then_cancel(controller):
    job_id = submit_script(controller, "printf partial; sleep 1000")
    await_output(controller, job_id, "partial")
    controller.cancel(job_id)
    job = finish(controller, job_id)
    assert (job["state"], job["stdout"]) == ("cancelled", "partial")


def test_cancel_during_boot(controller, lab):
    job_id = controller.submit(["echo", "ran"], image="silent")
    eventually(lab.hosts[0].domains)
    controller.cancel(job_id)
    job = finish(controller, job_id)
    assert (job["state"], job["stdout"], job["attempts"][0]["started"]) == ("cancelled", "", None)


def test_time_limit_does_not_count_boot(controller):
    job = finish(controller, submit_script(controller, "echo began; sleep 1000", time_limit_s=5))
    assert (job["state"], job["outcome"], job["stdout"]) == ("failed", "time_limit", "began\n")
    attempt, = job["attempts"]
    assert seconds_of(attempt["exited"]) - seconds_of(attempt["started"]) >= 5


@pytest.mark.parametrize("image, cause", [
    ("no_kernel", "cannot create the VM"),
    ("blank", "while booting"),
    ("hasty", "boot_timeout_s"),
    ("text", "not a qcow2 file"),
    ("layered", "needs a backing file"),
])
def test_failed_boot(controller, image, cause):
    job = finish(controller, controller.submit(image=image))
    assert (job["state"], job["outcome"]) == ("failed", "boot_failed")
    assert cause in job["reason"]


@pytest.mark.parametrize("image, file", [("bootable", "bootable"), ("data", "blank")])
def test_disk_is_an_overlay(controller, lab, images, image, file):
    before = digest(images / file)
    script = "echo scribble >/dev/vda; sync; echo 3 >/proc/sys/vm/drop_caches; head -n1 /dev/vda"
    job = finish(controller, submit_script(controller, script, image=image))
    assert (job["state"], job["stdout"]) == ("succeeded", "scribble\n")
    assert digest(images / file) == before
    assert before in map(digest, lab.hosts[0].volumes())


def test_image_is_uploaded_once_for_each_version(controller, lab, images):
    def uploads_after_a_job():
        finish(controller, controller.submit(image="blank"))
        return {(path, path.stat().st_mtime_ns) for path in lab.hosts[0].volumes()}

    first = uploads_after_a_job()
    assert uploads_after_a_job() == first
    run("qemu-img", "resize", images / "blank", "16M")
    second = uploads_after_a_job()
    assert second != first and len(second) == len(first)


def test_host_without_a_pool_gets_one(controller, lab):
    host = lab.hosts[0]
    host.virsh("pool-destroy", "sunward")
    host.virsh("pool-undefine", "sunward")
    try:
        assert "while booting" in finish(controller, controller.submit(image="blank"))["reason"]
    finally:
        pool = host.virsh("pool-dumpxml", "sunward", "--xpath", "//target/path/text()").strip()
        mode = os.stat(pool).st_mode
        shutil.rmtree(pool)
        host.virsh("pool-destroy", "sunward")
        host.virsh("pool-undefine", "sunward")
        host.virsh("pool-define-as", "sunward", "dir", "--target", host.directory / "pool")
    assert mode & 0o777 == 0o700


def test_only_sunward_writes_to_its_log(controller):
    assert "libvirt:" not in controller.log
    assert controller.log.count("emulation") <= 1


def test_missing_tiny_guest_names_its_build(lab, tmp_path):
    command = Controller(tmp_path, lab.config()).command()
    command[0] = shutil.copy(SUNWARD, tmp_path)
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 2
    assert f"deploy/guest/build {tmp_path}/guest" in result.stderr
