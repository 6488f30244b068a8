"""The VMs of jobs in the network lab."""

import time
from dataclasses import dataclass

from controller import eventually
from lab import BOOT_PATIENCE_S
from network_lab import DISKS, NetworkHost

# Where libvirt keeps these. Its files are far cheaper to poll than virsh.
RUNNING = "/run/libvirt/qemu"
SAVED = "/var/lib/libvirt/qemu/save"
POLL_S = 0.2


@dataclass
class TaskGuest:
    host: NetworkHost
    name: str

    def shell(self, script):
        return self.host.shell(self.name, script)

    def description(self):
        return self.host.file(f"{RUNNING}/{self.name}.xml").read_text()


def job_fleet(network, bridge="jobs", **settings):
    """Its hosts have two cores, and room for one task of 0.5 GiB beside one of the least size."""
    config = network.fleet(**settings)
    config["server_models"]["node"].update(cores=2, memory_gib=0.75)
    config["sites"][0]["job_bridge"] = bridge
    return config


def guests_of(network, job_id):
    """Those that have a QEMU, by rank."""
    guests = [TaskGuest(host, path.stem) for host in network.hosts
              for path in host.file(RUNNING).glob(f"sunward-{job_id}-*.xml")]
    return sorted(guests, key=lambda guest: guest.name)


def await_line(controller, job_id, line, task=0):
    """The task's output, once it has that line."""
    def output():
        logs = controller.logs(job_id, f"task={task}")
        if line in logs["stdout"].splitlines():
            return logs["stdout"]
        assert not logs["complete"], (controller.job(job_id), logs)
        time.sleep(POLL_S)
        return None

    return eventually(output, BOOT_PATIENCE_S)


def overlays(host):
    return list(host.file(DISKS).glob("sunward/*.overlay"))


def leftovers(host):
    """Jobs' domains, overlays, saved states and filter bindings."""
    files = [*overlays(host), *host.file(SAVED).iterdir()]
    return ([name for name in host.domains() if name.startswith("sunward-")] + files
            + host.virsh("nwfilter-binding-list").split())


def assert_clean(network):
    assert [leftovers(host) for host in network.hosts] == [[]] * len(network.hosts)
