"""Real libvirt daemons from deploy/lab, and fleets that run jobs on them."""

import base64
import json
import os
import signal
import subprocess
from pathlib import Path

from controller import PATIENCE_S, ROOT, SUNWARD, eventually, simulated_config, simulated_site

GUEST = Path(SUNWARD).parent / "guest"
# An emulated guest boots in seconds, but not on a crowded machine.
BOOT_PATIENCE_S = 300


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                          timeout=BOOT_PATIENCE_S, **options).stdout


class Host:
    def __init__(self, uri, directory):
        self.uri = self.console_uri = uri
        self.directory = directory

    def virsh(self, *arguments):
        return run("virsh", "--quiet", "--connect", self.console_uri, *arguments)

    def domains(self, which="--all"):
        return self.virsh("list", which, "--name").split()

    def ask_agent(self, domain, command, **arguments):
        request = json.dumps({"execute": command, "arguments": arguments})
        reply = self.virsh("qemu-agent-command", "--timeout", 60, domain, request)
        return json.loads(reply)["return"]

    def spawn(self, domain, script):
        """Starts a script in a guest, and returns its pid there."""
        program = {"path": "/bin/sh", "arg": ["-c", script], "capture-output": True}
        return self.ask_agent(domain, "guest-exec", **program)["pid"]

    def shell(self, domain, script):
        """Runs a script in a guest, and returns what it prints."""
        def ended():
            status = self.ask_agent(domain, "guest-exec-status", pid=pid)
            return status["exited"] and status

        pid = self.spawn(domain, script)
        return base64.b64decode(eventually(ended).get("out-data", "")).decode()

    def release(self, domain):
        """Makes the file /released in a guest, and waits for the end of its command."""
        self.shell(domain, "touch /released; until grep drained /run/*.status; do sleep 0.1; done")

    def volumes(self):
        """The pool's files as they are on disk."""
        return sorted(self.directory.glob("pool/*"))

    def leftovers(self):
        """What is there but for the uploaded images, which are meant to stay."""
        return self.domains() + [path for path in self.volumes()
                                 if not path.name.startswith("image-")]

    def signal(self, number):
        os.kill(int((self.directory / "pid").read_text()), number)

    def take_down(self):
        """Kills libvirtd. Its VMs run on."""
        (self.directory / "hold").touch()
        self.signal(signal.SIGKILL)

    def bring_up(self):
        (self.directory / "hold").unlink(missing_ok=True)
        eventually(lambda: subprocess.run(["virsh", "--connect", self.console_uri, "uri"],
                                          capture_output=True, timeout=PATIENCE_S).returncode == 0)


class Lab:
    """As a context manager it builds the tiny guest, starts the hosts, and stops them."""

    def __init__(self, host_count):
        self.host_count = host_count
        self.process = None
        self.hosts = []

    def __enter__(self):
        uris = self.start("hosts", self.host_count)
        self.hosts = [Host(uri, Path(uri.partition("socket=")[2]).parents[2]) for uri in uris]
        return self

    def start(self, script, line_count):
        """Returns the lines that the script prints once it is ready."""
        run(ROOT / "deploy/guest/build", GUEST)
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", ROOT / "deploy/lab" / script, str(self.host_count)],
            stdout=subprocess.PIPE, text=True)
        lines = [self.process.stdout.readline().strip() for _ in range(line_count)]
        assert all(lines), "the lab did not start"
        return lines

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_S)

    def config(self, **images):
        """A site for each host, named site1 and so on, with 4 cores. The first is the cleanest."""
        config = {**simulated_config(), "images": images, "sites": []}
        config["server_models"]["node"]["cores"] = 4
        for number, host in enumerate(self.hosts, 1):
            site = simulated_site(f"site{number}", carbon=100 * number, price=50)
            site["hosts"] = [{"name": site["name"], "model": "node", "uri": host.uri}]
            config["sites"].append(site)
        return config

    def assert_clean(self):
        assert [host.leftovers() for host in self.hosts] == [[]] * self.host_count


def hosts_up(controller):
    return [host["up"] for host in controller.get("/v1/hosts")["hosts"]]


def await_hosts(controller):
    """Until each has listed its domains. One that is merely up gets no job yet."""
    eventually(lambda: all(host["known"] for host in controller.listed("hosts")))
    return controller


def cancel_open_jobs(controller):
    """Those of a test that failed would fail the next ones on the same controller."""
    if not controller.process:
        controller.start()
    for job in controller.jobs("state=queued,planned,running"):
        controller.cancel(job["id"])
        controller.wait(job["id"])


def await_output(controller, job_id, text):
    def printed():
        logs = controller.logs(job_id)
        assert not logs["complete"], controller.job(job_id)
        return text in logs["stdout"]

    eventually(printed, BOOT_PATIENCE_S)


def finish(controller, job_id):
    """The job once it has ended, with its `outcome` and its first task's `stdout` and `stderr`."""
    job = controller.wait(job_id, timeout_s=BOOT_PATIENCE_S)
    logs = controller.logs(job_id)
    return {**job, "outcome": job["attempts"][-1]["outcome"], "stdout": logs["stdout"],
            "stderr": logs["stderr"]}


def submit_script(controller, script, **fields):
    return controller.submit(["sh", "-c", script], **fields)


def build_disk(path):
    """A qcow2 disk that boots by itself: the tiny guest behind a boot loader."""
    raw, menu = path.with_suffix(".raw"), path.with_name("syslinux.cfg")
    menu.write_text("default kernel initrd=initrd console=ttyS0 quiet panic=-1 no_timer_check\n")
    run("mformat", "-C", "-i", raw, "-t", 256, "-h", 16, "-s", 32, "::")
    run("syslinux", raw)
    run("mcopy", "-i", raw, menu, GUEST / "kernel", GUEST / "initrd", "::")
    run("qemu-img", "convert", "-O", "qcow2", raw, path)


def build_silent_disk(path):
    """A qcow2 disk whose boot sector halts for ever, so that its boot never ends."""
    raw = path.with_suffix(".raw")
    halt_in_a_loop, signature = b"\xf4\xeb\xfd", b"\x55\xaa"
    raw.write_bytes((halt_in_a_loop.ljust(510, b"\0") + signature).ljust(1 << 20, b"\0"))
    run("qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, path)
