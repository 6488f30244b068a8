#!/usr/bin/python3
"""Whether memory, descriptors and threads stay flat under mixed load. This is a long benchmark.

A reload frees and remakes the core, which would hide what the core hoards, so only the first half
of the run has reloads. Each half is judged by how its last third differs from its second.

Usage: bench_soak.py [SECONDS [JOBS_PER_SECOND]]"""

import os
import random
import signal
import socket
import statistics
import sys
import tempfile
import time

from figures import memory_mb, report, status_of

from controller import Controller, eventually, simulated_config, simulated_site, time_from_now
from feed_mock import HOUR, stamp, this_hour
from metered_hosts import agent_report, empty_hosts

SITES = ("north", "south")
HOSTS = 50
METERED_HOSTS = 20
VMS = 40
RELOAD_S = 20
REVISION_S = 300
PRINTED_SAMPLES = 60
GROWTH_LIMIT_PERCENT = 5


def fleet(directory):
    sites = [simulated_site(name, 20 + 400 * number, 100 - 20 * number, HOSTS)
             for number, name in enumerate(SITES)]
    metered = {**simulated_site("east", 300, 90),
               "hosts": [empty_hosts(directory, "east", METERED_HOSTS)]}
    vms = [{"name": f"web{number}", "host": f"north-{number + 1}", "cpu_ghz": 2, "memory_gib": 1,
            "managed": True, "sites": list(SITES)} for number in range(VMS)]
    return {**simulated_config(), "sites": [*sites, metered], "simulated_vms": vms}


class PatientController(Controller):
    """Tries again after a 503, as the API asks of its clients."""

    refusals = 0

    def request(self, *arguments):
        while (reply := super().request(*arguments)).status == 503:
            self.refusals += 1
            print(*arguments[:2], reply.json["detail"], flush=True)
            time.sleep(int(reply.headers["Retry-After"]))
        return reply


class Load:
    def __init__(self, api, jobs_per_s):
        self.api = api
        self.jobs_per_s = jobs_per_s
        self.draw = random.Random(1)
        self.stream = None

    def spec(self):
        slack = self.draw.choice([{}, {"deadline": time_from_now(60)}])
        return {"command": ["true"], "runtime_s": self.draw.randint(1, 3), "sites": list(SITES),
                "name": f"run-{self.draw.getrandbits(32)}",
                "project": f"p{self.draw.randrange(5)}", **slack}

    def jobs(self, _):
        ids = [self.api.submit(**self.spec()) for _ in range(self.jobs_per_s)]
        self.api.cancel(self.api.submit(**{**self.spec(), "runtime_s": 600}))
        for suffix in "", "/logs", "/explanation":
            self.api.get(f"/v1/jobs/{ids[0]}{suffix}")
        self.api.change("POST", "/v1/jobs?dry_run=true", self.spec())
        self.api.change("POST", "/v1/jobs", {**self.spec(), "tasks": -1}, 422)

    def workflows(self, _):
        step = {"command": ["true"], "runtime_s": 1, "sites": list(SITES)}
        chain = [{**step, "name": f"s{number}", "after": [f"s{number - 1}"] if number else []}
                 for number in range(4)]
        made = self.api.change("POST", "/v1/workflows", {"jobs": chain}, 201)
        self.api.get(f"/v1/workflows/{made['id']}")
        self.api.submit(**step, array="1-4%2")

    def reports(self, tick):
        host = tick % METERED_HOSTS
        self.api.change("POST", f"/v1/hosts/east-{host + 1}/reports",
                        agent_report(host, tick + 1, int(time.time()), METERED_HOSTS))

    def series(self, tick):
        """Forecasts, and now and then a revision of the hours that the ledger has priced."""
        start = this_hour() + (-HOUR if tick % REVISION_S == 0 else HOUR)
        points = [{"start": stamp(start + hour * HOUR), "end": stamp(start + (hour + 1) * HOUR),
                   "value": self.draw.uniform(20, 800)} for hour in range(24)]
        self.api.change("PUT", f"/v1/sites/{self.draw.choice(SITES)}/series",
                        {"quantity": "carbon", "points": points})

    def events(self, _):
        """Each listener hangs up without having read everything."""
        self.close()
        self.stream = socket.create_connection(("127.0.0.1", self.api.port))
        self.stream.sendall(b"GET /v1/events HTTP/1.1\r\nHost: soak\r\n"
                            b"Authorization: Bearer %s\r\n\r\n" % self.api.token.encode())
        assert self.stream.recv(12) == b"HTTP/1.1 200"

    def vms(self, _):
        to = f"{self.draw.choice(SITES)}-{self.draw.randint(1, HOSTS)}"
        reply = self.api.request("POST", "/v1/migrations",
                                 {"vm": f"web{self.draw.randrange(VMS)}", "to": to})
        assert reply.status in (202, 409, 422), reply.body

    def pages(self, _):
        for path in ("/v1/dashboard/carbon", "/v1/dashboard/profit?group_by=project", "/v1/jobs",
                     "/v1/sites", "/v1/hosts", "/v1/vms", "/v1/audit"):
            self.api.get(path)
        assert self.api.request("GET", "/metrics").status == 200

    def step(self, tick):
        for period_s, act in ((1, self.jobs), (1, self.reports), (3, self.workflows),
                              (5, self.events), (5, self.vms), (6, self.series), (10, self.pages)):
            if tick % period_s == 0:
                act(tick)

    def close(self):
        if self.stream:
            self.stream.close()


def sample(pid):
    return (memory_mb(pid, "RssAnon"), len(os.listdir(f"/proc/{pid}/fd")),
            status_of(pid, "Threads"))


def resting(counts):
    """The lower quartile, since a request adds to a count for a moment and a reload takes away."""
    return sorted(counts)[len(counts) // 4]


def judge(name, samples):
    third = len(samples) // 3
    before, after = zip(*samples[third:2 * third]), zip(*samples[2 * third:])
    before_mb, after_mb = statistics.median(next(before)), statistics.median(next(after))
    verdicts = [report(f"Soak {name}: growth of memory", 100 * (after_mb / before_mb - 1), "%",
                       at_most=GROWTH_LIMIT_PERCENT, baseline=f"{before_mb:.1f} MB")]
    for kind, earlier, later in zip(("descriptors", "threads"), before, after):
        verdicts.append(report(f"Soak {name}: more {kind}", resting(later) - resting(earlier),
                               at_most=0, baseline=resting(earlier)))
    return all(verdicts)


def soak(api, seconds, jobs_per_s):
    load, samples, start = Load(api, jobs_per_s), [], time.monotonic()
    for tick in range(seconds):
        time.sleep(max(0, start + tick - time.monotonic()))
        samples.append(sample(api.process.pid))
        if tick % max(1, seconds // PRINTED_SAMPLES) == 0:
            print("after {} s: {:.1f} MB, {} descriptors, {} threads".format(tick, *samples[-1]),
                  flush=True)
        load.step(tick)
        if tick < seconds // 2 and tick % RELOAD_S == RELOAD_S - 1:
            api.config["policy"]["revenue_per_core_ghz_hour"] += 0.001
            api.command()
            api.process.send_signal(signal.SIGHUP)
    load.close()
    flat = [judge("with reloads", samples[:seconds // 2]),
            judge("without reloads", samples[seconds // 2:])]
    report("Soak: answers of 503", api.refusals)
    eventually(lambda: time.sleep(1) or api.sql(
        "SELECT count(*) FROM jobs WHERE state < 'succeeded'") == "0", 300)
    print(api.sql("SELECT state, count(*) FROM jobs GROUP BY 1").replace("|", ": "))
    return all(flat)


def main(seconds=3600, jobs_per_s=50):
    with tempfile.TemporaryDirectory() as directory:
        with PatientController(directory, fleet(directory)) as api:
            return soak(api, seconds, jobs_per_s)


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
