#!/usr/bin/python3
"""The CPU that the controller and its PostgreSQL take for 10,000 libvirt hosts, whose agents each
have their own connection and 10 VMs, and report every 10 s. The hosts are empty ones of libvirt's
test driver. This is a long benchmark.

Usage: bench_ingest.py [HOSTS [SECONDS]]"""

import json
import resource
import selectors
import socket
import sys
import tempfile
import time

from figures import cpu_s, memory_mb, report, status_of

from controller import Controller, eventually, simulated_config
from metered_hosts import WALL_J, agent_report, empty_hosts

REPORT_S = 10
TOKENS = 10  # they stand for one a host, since a single token may not hold every connection


def request(token, host, number, end):
    body = json.dumps(agent_report(host, number, end, REPORT_S), separators=(",", ":"))
    return (f"POST /v1/hosts/north-{host + 1}/reports HTTP/1.1\r\nHost: bench\r\n"
            f"Authorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n\r\n"
            f"{body}").encode()


def meter(controller):
    return cpu_s(controller.process.pid), cpu_s(controller.postgres_pid())


def show(name, controller, before, seconds, **target):
    """`seconds` is how long it should take, so that falling behind does not flatter the figure."""
    serve_s, postgres_s = (end - start for start, end in zip(before, meter(controller)))
    report(name, 100 * (serve_s + postgres_s) / seconds, "% of a core", **target,
           baseline=f"PostgreSQL's part: {postgres_s / seconds:.1%}")


def connect_hosts(controller, hosts):
    threads = []

    def are_up():
        for _ in range(25):
            threads.append(status_of(controller.process.pid, "Threads"))
            time.sleep(0.01)
        return controller.sql("SELECT count(*) FROM hosts WHERE up") == str(hosts)

    start = time.monotonic()
    eventually(are_up, 300)
    report(f"Connecting to {hosts:,} libvirt hosts", time.monotonic() - start, "s",
           baseline=f"{cpu_s(controller.process.pid):.1f} s of CPU")
    report("Most threads meanwhile", max(threads))


def send_reports(tokens, connections, count):
    """Returns once every report has been answered."""
    hosts = len(connections)
    replies = selectors.DefaultSelector()
    for host, connection in enumerate(connections):
        replies.register(connection, selectors.EVENT_READ, host)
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
        due = start + REPORT_S * index / hosts
        while time.time() < due or host in waiting:
            time.sleep(0.002)
            take_replies()
        connections[host].sendall(request(tokens[host % TOKENS], host, number + 1, int(due)))
        waiting.add(host)
    eventually(take_replies)


def measure(controller, hosts, seconds):
    connect_hosts(controller, hosts)
    time.sleep(REPORT_S)
    before = meter(controller)
    time.sleep(seconds)
    show(f"{hosts:,} libvirt hosts without agents", controller, before, seconds)
    tokens = [controller.change("POST", "/v1/tokens", {"name": f"agents{number}", "role": "admin"},
                                201)["token"] for number in range(TOKENS)]
    connections = [socket.create_connection(("127.0.0.1", controller.port)) for _ in range(hosts)]
    count = hosts * seconds // REPORT_S
    before = meter(controller)
    send_reports(tokens, connections, count)
    eventually(lambda: controller.sql("SELECT count(*) FROM host_reports") == "0")
    show(f"{hosts:,} libvirt hosts reporting every {REPORT_S} s", controller, before, seconds,
         at_most=50)
    report("The controller's memory meanwhile", memory_mb(controller.process.pid), "MB")
    controller.restart()
    eventually(lambda: time.sleep(0.5) or
               controller.sql("SELECT sum(measured_j) FROM ledger") == str(count * WALL_J))


def main(hosts=10_000, seconds=60):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as directory:
        config = simulated_config()
        config["sites"][0]["hosts"] = [empty_hosts(directory, "north", hosts)]
        del config["sites"][1]
        with Controller(directory, config) as controller:
            measure(controller, hosts, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
