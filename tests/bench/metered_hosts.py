"""Empty hosts of libvirt's test driver, and what their agents would report."""

from pathlib import Path

from controller import ROOT
from feed_mock import stamp
from lab import GUEST, run

VMS = 10
WALL_J = 250
ABILITIES = [{"name": name, "state": "works", "detail": "package-0, dram", "hint": None}
             for name in ("rapl", "redfish", "counters", "cpufreq", "power_limit")]


def empty_hosts(directory, name, count):
    run(ROOT / "deploy/guest/build", GUEST)
    node = Path(directory, "node.xml")
    node.write_text("<node/>")
    return {"name": name, "model": "node", "count": count, "uri": f"test://{node}?host={{host}}"}


def agent_report(host, number, end, duration_s):
    domains = [{"uuid": f"{host:08x}-0000-4000-8000-{vm:012x}", "cpu_s": 3.217 + vm,
                "frequency_ghz": 1.987} for vm in range(VMS)]
    reading = {"number": number, "start": stamp(end - duration_s), "end": stamp(end),
               "duration_s": duration_s + 0.0003, "package_j": 120, "dram_j": 15, "wall_j": WALL_J,
               "cpu_s": 79.5, "utilisation": 0.62, "frequency_ghz": 1.987, "domains": domains}
    return {"stream": "bench", "abilities": ABILITIES, "readings": [reading]}
