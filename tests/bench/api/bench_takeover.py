#!/usr/bin/python3
"""Times how long scheduling pauses when the leader of 1,000 simulated hosts, with 2,000 running
jobs, stops, dies or freezes: from the signal until a job sent to the other controller runs."""

import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from figures import report  # noqa: E402
from controller import Controller, eventually, simulated_config, simulated_site  # noqa: E402
from postgres import Postgres, term_of  # noqa: E402

RUNNING_JOBS = 2000
REPEATS = 3
TARGET_S = 5


def takeover_s(leader, other, url, number):
    term = term_of(url)
    began = time.perf_counter()
    leader.process.send_signal(number)
    eventually(lambda: term_of(url) > term)
    other.wait(other.submit(runtime_s=1000), "running")
    took_s = time.perf_counter() - began
    leader.kill()
    leader.start()
    return took_s


def main():
    config = {**simulated_config(),
              "sites": [simulated_site(f"s{i}", 300, 100, hosts=100) for i in range(10)]}
    with Postgres() as server, tempfile.TemporaryDirectory() as directory:
        url = server.new_database()
        with (Controller(f"{directory}/first", config, ["--database", url]) as leader,
              Controller(f"{directory}/second", config, ["--database", url]) as other):
            leader.wait([leader.submit(runtime_s=1000) for _ in range(RUNNING_JOBS)][-1], "running")
            for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP):
                times_s = []
                for _ in range(REPEATS):
                    times_s.append(takeover_s(leader, other, url, number))
                    leader, other = other, leader
                report(f"Takeover after {number.name}, the longest of {REPEATS}", max(times_s), "s",
                       at_most=TARGET_S)


if __name__ == "__main__":
    main()
