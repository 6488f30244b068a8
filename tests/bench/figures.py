"""How benchmarks measure and print. Importing it also lets them import from tests/system."""

import os
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))


def quantity(value, unit):
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return digits + (unit if unit[:1] in ("", "%", "/") else f" {unit}")


def report(name, value, unit="", *, at_most=None, at_least=None, baseline=""):
    """Prints a row of a Markdown table, and returns whether the figure meets its target."""
    target, met = "", True
    if at_most is not None:
        target, met = f"at most {quantity(at_most, unit)}", value <= at_most
    if at_least is not None:
        target, met = f"at least {quantity(at_least, unit)}", value >= at_least
    verdict = "" if met else ": **MISS**"
    print(f"| {name:64} | {quantity(value, unit):>10} | {target + verdict:20} | {baseline} |",
          flush=True)
    return met


def times_ms(action, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(1e3 * (time.perf_counter() - start))
    return times


def median_ms(action, repeats=15):
    return statistics.median(times_ms(action, repeats))


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def cpu_s(pid):
    """Of a process and all that it has started."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        own_s = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return own_s + sum(map(cpu_s, children_of(pid)))
    except (FileNotFoundError, ProcessLookupError):
        return 0


def status_of(pid, key):
    """A number in /proc/PID/status. Sizes are in KiB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))


def memory_mb(pid, key="VmHWM"):
    return status_of(pid, key) * 1024 / 1e6
