#!/usr/bin/python3
"""The agent's CPU time and memory at its default settings, on fake hosts."""

import tempfile
import time
import uuid

from figures import report

from fake_host import FakeHost, MockBmc, MockController, write_files

SETTLE_S = 10
MEASURE_S = 20


def measure(cpus, guests, other_processes, forks=False):
    with tempfile.TemporaryDirectory() as directory, MockController() as mock, MockBmc() as bmc:
        with FakeHost(directory, policies=[(cpu,) for cpu in range(cpus)]) as host:
            for socket in 0, 1:
                host.add_zone(f"{socket}", f"package-{socket}", 100)
                host.add_zone(f"{socket}:0", "dram", 20)
            for _ in range(other_processes):
                host.spawn("sleep", "600")
            if forks:
                host.spawn("sh", "-c", "while sleep 0.5; do :; done")
            domains = [str(uuid.uuid4()) for _ in range(guests)]
            for domain in domains:
                host.start_guest(domain)
            mock.orders = {"leases": [
                {"job": "1", "cores": 1, "frequency_ghz": 1.5, "domains": domains[:1]}]}
            write_files(host.directory, login="root:calvin")
            agent = host.start_agent(mock.url, "--redfish", bmc.url,
                                     "--redfish-login", host.directory / "login")
            time.sleep(SETTLE_S)
            before_s, _ = host.usage_of(agent)
            time.sleep(MEASURE_S)
            after_s, peak_mb = host.usage_of(agent)
            name = (f"{cpus} CPUs, {guests} guests, {other_processes} other processes, "
                    f"{'new ones each second, ' if forks else ''}lease "
                    f"{mock.reports[-1]['leases'][0]['state']}")
            report(name, 100 * (after_s - before_s) / MEASURE_S, "% of a core", at_most=0.2)
            report(name, peak_mb, "MB", at_most=15)


if __name__ == "__main__":
    measure(2, 2, 100)
    measure(128, 30, 1000)
    measure(128, 30, 1000, forks=True)
