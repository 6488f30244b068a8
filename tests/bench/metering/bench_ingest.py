#!/usr/bin/python3
"""The CPU that the controller and its PostgreSQL take for the reports of 10,000 agents: each has
its own connection and 10 VMs, and reports every 10 s. The hosts are empty ones of libvirt's test
driver. With fewer of them, each takes the reports of several agents in turn, which leaves the rate
the same and spares the machine the polling of 10,000 hypervisors.

Usage: bench_ingest.py [HOSTS [SECONDS]]"""

import json
import os
import resource
import selectors
import socket
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "system"))
from controller import ROOT, Controller, eventually, simulated_config  # noqa: E402
from lab import GUEST, run  # noqa: E402

AGENTS = 10000
REPORT_S = 10
VMS = 10
WALL_J = 250
ABILITIES = [{"name": name, "state": "works", "detail": "package-0, dram", "hint": None}
             for name in ("rapl", "redfish", "counters", "cpufreq", "power_limit")]


def text_of(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def request(controller, host, number, end, duration_s):
    domains = [{"uuid": f"{host:08x}-0000-4000-8000-{vm:012x}", "cpu_s": 3.217 + vm,
                "frequency_ghz": 1.987} for vm in range(VMS)]
    reading = {"number": number, "start": text_of(end - duration_s), "end": text_of(end),
               "duration_s": duration_s + 0.0003, "package_j": 120, "dram_j": 15, "wall_j": WALL_J,
               "cpu_s": 79.5, "utilisation": 0.62, "frequency_ghz": 1.987, "domains": domains}
    body = json.dumps({"stream": "bench", "abilities": ABILITIES, "readings": [reading]},
                      separators=(",", ":"))
    return (f"POST /v1/hosts/north-{host + 1}/reports HTTP/1.1\r\nHost: bench\r\n"
            f"Authorization: Bearer {controller.token}\r\nContent-Length: {len(body)}\r\n\r\n"
            f"{body}").encode()


def cpu_s(pid, with_children=False):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    own_s = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return own_s + sum(map(cpu_s, children if with_children else []))


def meter(controller):
    return time.monotonic(), cpu_s(controller.process.pid), cpu_s(controller.postgres_pid(), True)


def show(label, before, after):
    elapsed_s, serve_s, postgres_s = (end - start for start, end in zip(before, after))
    print(f"{label}: controller {serve_s / elapsed_s:.1%} and PostgreSQL "
          f"{postgres_s / elapsed_s:.1%} of a core over {elapsed_s:.0f} s")
    return elapsed_s, serve_s + postgres_s


def send_reports(controller, connections, hosts, count):
    """Returns once every report has been answered."""
    replies = selectors.DefaultSelector()
    for agent, connection in enumerate(connections):
        replies.register(connection, selectors.EVENT_READ, agent % hosts)
    waiting = set()

    def take_replies():
        for key, _ in replies.select(0):
            reply = key.fileobj.recv(65536)
            assert not reply.startswith(b"HTTP") or reply.startswith(b"HTTP/1.1 200"), reply
            waiting.discard(key.data)
        return not waiting

    start = int(time.time()) + 1
    for index in range(count):
        number, host = divmod(index, hosts)
        due = start + REPORT_S * index / AGENTS
        while time.time() < due or host in waiting:
            time.sleep(0.002)
            take_replies()
        connections[index % AGENTS].sendall(
            request(controller, host, number + 1, int(due), REPORT_S * hosts // AGENTS))
        waiting.add(host)
    eventually(take_replies)


def main(hosts=1000, seconds=60):
    assert hosts in (1000, 2000, 5000, 10000), "HOSTS must be 1000, 2000, 5000 or 10000"
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as directory:
        run(ROOT / "deploy/guest/build", GUEST)
        node = Path(directory, "node.xml")
        node.write_text("<node/>")
        config = simulated_config()
        config["sites"][0]["hosts"] = [{"name": "north", "model": "node", "count": hosts,
                                        "uri": f"test://{node}?host={{host}}"}]
        with Controller(directory, config) as controller:
            time.sleep(REPORT_S)
            before = meter(controller)
            time.sleep(REPORT_S)
            idle_s, idle_cpu_s = show("no reports", before, meter(controller))
            connections = [socket.create_connection(("127.0.0.1", controller.port))
                           for _ in range(AGENTS)]
            count = AGENTS * seconds // REPORT_S
            before = meter(controller)
            send_reports(controller, connections, hosts, count)
            eventually(lambda: controller.sql("SELECT count(*) FROM host_reports") == "0")
            busy_s, busy_cpu_s = show(f"{count} reports", before, meter(controller))
            each_s = (busy_cpu_s - idle_cpu_s * busy_s / idle_s) / count
            print(f"the reports of {AGENTS} agents add {each_s * AGENTS / REPORT_S:.1%} of a core")
            size = controller.sql("SELECT pg_size_pretty(pg_database_size('postgres'))")
            controller.restart()
            eventually(lambda: controller.sql("SELECT sum(measured_j) FROM ledger")
                       == str(count * WALL_J))
            print(f"the database holds {size}, and the ledger every joule that was sent")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
