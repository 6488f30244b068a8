#!/usr/bin/python3
"""What it costs to keep libvirt hosts connected, with keepalives and inventories. Each host is a
real connection to one libvirtd, which serves its test driver. This is a long benchmark.

Usage: bench_connections.py [HOSTS...]"""

import os
import resource
import sys
import time

from figures import cpu_s, memory_mb, report
from served import served

from controller import eventually, simulated_config
from lab import Lab

WATCHED_S = 60


def measure(lab, hosts):
    socket = lab.hosts[0].uri.partition("?")[2]
    config = simulated_config()
    config["sites"][0]["hosts"] = [
        {"name": "north", "model": "node", "count": hosts,
         "uri": f"test+unix:///default?name=test:///default%3Fhost={{host}}&{socket}"}]
    del config["sites"][1]
    with served(config) as api:
        def await_all_up():
            eventually(lambda: time.sleep(1) or
                       api.sql("SELECT count(*) FROM hosts WHERE up") == str(hosts), 600)

        await_all_up()
        pid = api.process.pid
        before_s = cpu_s(pid)
        time.sleep(WATCHED_S)
        used_s = cpu_s(pid) - before_s
        assert " is down" not in api.log, api.log
        report(f"Keeping {hosts:,} connections to libvirtd", 100 * used_s / WATCHED_S,
               "% of a core",
               baseline=f"{before_s:.1f} s of CPU to connect, {memory_mb(pid):.0f} MB, "
                        f"{len(os.listdir(f'/proc/{pid}/fd')):,} descriptors")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Lab(1) as started:
        for count in sys.argv[1:] or (200, 2000):
            measure(started, int(count))
