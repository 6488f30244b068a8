"""Hosts in network namespaces, from deploy/lab/network, and web VMs that prove how they ran.

A module that needs them names this one in `pytest_plugins`, so all share one lab. Since they also
import it, pytest cannot rewrite its assertions: PYTEST_DONT_REWRITE.
"""

import contextlib
import ctypes
import json
import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from controller import PATIENCE_S, ROOT, eventually, simulated_config, simulated_site
from lab import BOOT_PATIENCE_S, GUEST, Host, Lab, await_hosts, run

CONTROL = str(ROOT / "deploy/lab/control")
DISKS = Path("/var/lib/libvirt/images")
MIB = 1024 * 1024
SECTOR_BYTES = 512
DISK_CONTENT = random.Random(1).randbytes(4 * MIB)
# Under this cap a guest's memory takes 20 s and more, which leaves time to get hold of its move.
SLOW = {"max_mib_per_s": 4}


def join_network(namespace):
    """Moves this thread, and so the processes that it starts."""
    libc = ctypes.CDLL(None, use_errno=True)
    assert libc.setns(namespace.fileno(), 0) == 0, os.strerror(ctypes.get_errno())


class NetworkHost(Host):
    def __init__(self, uri, lab_directory, number):
        super().__init__(uri, lab_directory / str(number))
        self.number = number
        self.group = f"host{number}"
        self.name = f"{self.group}-1"
        # This way in needs no link, and no TLS handshake.
        self.console_uri = f"qemu+unix:///system?socket={self.file('/run/libvirt/libvirt-sock')}"

    def file(self, path):
        """Where a path of the host's is for the tests."""
        return self.directory / Path(path).relative_to("/")

    def disks(self):
        return sorted(path.name for path in self.file(DISKS).iterdir())

    def remove_domains(self, spared=None):
        """Whatever their state. What a failed move left may vanish by itself meanwhile."""
        def are_gone():
            names = [name for name in self.domains() if name != spared]
            for name in names:
                self.remove_domain(name)
            return not names

        eventually(are_gone)

    def remove_domain(self, name):
        subprocess.run(["virsh", "--connect", self.console_uri,
                        f"destroy {name}; undefine --managed-save --snapshots-metadata {name}"],
                       capture_output=True, timeout=PATIENCE_S)

    def control(self, action):
        return [CONTROL, str(self.directory.parent), action, str(self.number)]

    @contextlib.contextmanager
    def unplugged(self):
        run(*self.control("unplug"))
        try:
            yield
        finally:
            run(*self.control("plug"))

    @contextlib.contextmanager
    def frozen(self, guest=None):
        """Stops its libvirtd, or the QEMU of a guest, for a while."""
        pid_file = self.file(f"/run/libvirt/qemu/{guest.name}.pid") if guest else "pid"
        pid = int((self.directory / pid_file).read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


class WebGuest:
    """Defined, set to autostart and started. `devices` is more XML for it."""

    def __init__(self, lab, name, host, kind="steady", disk=None, devices=""):
        self.lab = lab
        self.name = name
        self.counter = lab.directory / f"{name}.counter"
        self.counter.write_text("")
        xml = run(ROOT / "deploy/lab/web-guest", name, GUEST, self.counter, kind,
                  *([disk] if disk else []))
        description = lab.directory / f"{name}.xml"
        description.write_text(xml.replace("</devices>", devices + "</devices>"))
        host.virsh("define", description)
        host.virsh("autostart", name)
        host.virsh("start", name)

    def counts(self):
        return [int(line) for line in self.counter.read_text().split("\n")[:-1]]

    def await_count(self):
        reached = len(self.counts())
        eventually(lambda: len(self.counts()) > reached + 1, BOOT_PATIENCE_S)

    def hosts(self, which="--all"):
        return [host for host in self.lab.hosts
                if not (host.directory / "hold").exists() and self.name in host.domains(which)]

    def route(self):
        """Its host, and another."""
        [here] = self.hosts()
        return here, self.lab.hosts[here.number % 2]

    def disk(self, host):
        return Path(re.search(r"<source file='(.*?)'", host.virsh("dumpxml", self.name))[1])

    def assert_only_on(self, host):
        """It runs, is defined and autostarts there alone, and has counted without a slip."""
        places = [self.hosts(which) for which in ("--all", "--state-running", "--autostart")]
        assert places == [[host]] * 3, [[other.name for other in hosts] for hosts in places]
        self.await_count()
        counts = self.counts()
        assert counts == list(range(1, len(counts) + 1)), counts

    def ask_qemu(self, host, command, **arguments):
        request = json.dumps({"execute": command, "arguments": arguments})
        return json.loads(host.virsh("qemu-monitor-command", self.name, request))["return"]

    def hold_move(self, source):
        """It goes on sending, so it does not stall, but would take many minutes."""
        self.ask_qemu(source, "migrate-set-parameters", **{"max-bandwidth": MIB // 8})

    def release_move(self, source):
        self.ask_qemu(source, "migrate-set-parameters", **{"max-bandwidth": 1024 * MIB})


class NetworkLab(Lab):
    def __enter__(self):
        directory, *uris = self.start("network", self.host_count + 1)
        self.directory = Path(directory)
        self.hosts = [NetworkHost(uri, self.directory, number)
                      for number, uri in enumerate(uris, 1)]
        self.web = None
        return self

    def __exit__(self, *_):
        super().__exit__()
        assert not self.directory.exists()
        assert list(Path("/sys/fs/cgroup").glob(f"cpu*/**/{self.directory.name}-*")) == []

    @contextlib.contextmanager
    def entered(self):
        pid = (self.directory / "pid").read_text().strip()
        with open("/proc/thread-self/ns/net") as home, open(f"/proc/{pid}/ns/net") as lab:
            join_network(lab)
            try:
                yield
            finally:
                join_network(home)

    @contextlib.contextmanager
    def cut(self, one, other):
        run(CONTROL, self.directory, "cut", one.number, other.number)
        try:
            yield
        finally:
            run(CONTROL, self.directory, "mend", one.number, other.number)

    def add_guest(self, name, host, **options):
        """One that is removed after the test."""
        return WebGuest(self, name, host, **options)

    def reset(self, keeps_web):
        """Leaves at most the lasting guest, and its disk."""
        for host in self.hosts:
            host.bring_up()
        homes = self.web.hosts("--autostart") if self.web and keeps_web else []
        self.web = self.web if homes else None
        for host in self.hosts:
            host.remove_domains(spared=self.web.name if host in homes else None)
            used = [host.file(self.web.disk(host))] if host in homes else []
            for path in [*host.file(DISKS).iterdir(), *host.file(DISKS).glob("*/*.overlay")]:
                if path.is_file() and path not in used:
                    path.unlink()

    def fleet(self, migration=None, groups=None, **policy):
        """One site with all the hosts. `groups` has more keys for some of them, by host."""
        config = simulated_config(**{"balancer": "none", "inventory_interval_s": 1, **policy})
        site = simulated_site("lab", carbon=400, price=100)
        site["hosts"] = [{"name": host.group, "model": "node", "uri": host.uri,
                          "accelerator": "emulation", **(groups or {}).get(host, {})}
                         for host in self.hosts]
        return {**config, "sites": [site], "balancing": {"round_interval_s": 2},
                "migration": {"failures_before_pause": 100, "timeout_s": 900, **(migration or {})}}


@pytest.fixture(scope="session")
def running_network_lab():
    if os.geteuid() != 0:
        pytest.skip("network namespaces need root")
    with NetworkLab(3) as started:
        yield started


@pytest.fixture
def network(running_network_lab, request):
    """The test runs in the controller's namespace, from which only the lab can be reached."""
    failures = request.session.testsfailed
    with running_network_lab.entered():
        try:
            yield running_network_lab
        finally:
            running_network_lab.reset(keeps_web=request.session.testsfailed == failures)


@pytest.fixture
def web(network):
    """A guest with a disk that lasts from test to test, on one of the first two hosts."""
    if not network.web:
        network.hosts[0].file(DISKS / "web.raw").write_bytes(DISK_CONTENT)
        network.web = WebGuest(network, "web", network.hosts[0], disk=DISKS / "web.raw")
        network.web.await_count()
    return network.web


@pytest.fixture
def manage(network, start_controller):
    """Starts a controller that manages the given guests. The rest goes to NetworkLab.fleet."""
    def start(*guests, config=None, **settings):
        controller = await_hosts(start_controller(config or network.fleet(**settings)))
        for guest in guests:
            eventually(lambda: controller.vms().get(guest.name, {}).get("used_ghz") is not None)
            controller.set_rules(guest.name, managed=True)
        return controller

    return start


def start_copying(controller, guest, host):
    """The id of a move that is sending the guest's memory."""
    move = controller.migrate(guest.name, host.name)

    def is_copying():
        migration = controller.migration(move)
        assert migration["state"] in ("waiting", "running"), migration
        return (migration["sent_bytes"] or 0) > 2 * len(DISK_CONTENT)

    eventually(is_copying)
    return move


def start_held(controller, guest, route):
    """The id of a move under the cap SLOW that cannot end well before `guest.release_move`."""
    here, there = route
    move = start_copying(controller, guest, there)
    guest.hold_move(here)
    return move


def assert_ends(controller, move, state, guest, host):
    """The move ends so, and Sunward and the hosts agree on where the guest is."""
    migration = controller.wait_migration(move, timeout_s=BOOT_PATIENCE_S)
    assert migration["state"] == state, (migration, controller.log)
    guest.assert_only_on(host)
    eventually(lambda: [controller.vm(guest.name)[key] for key in ("host", "state", "also_on")]
               == [host.name, "running", None])
    return migration
