#!/usr/bin/python3
"""Times the API with 50,000 unmanaged simulated VMs on 5,000 hosts. This is a long benchmark."""

import statistics
import time

from figures import median_ms, report
from served import SITES, fleet, served

from controller import eventually

HOSTS = 5000
VMS_PER_HOST = 10
WATCHED_S = 120


def measure(api):
    eventually(lambda: api.sql("SELECT count(*) FROM vms") == str(HOSTS * VMS_PER_HOST))
    for name, path in (("One VM", "/v1/vms/s9-1.0"), ("A page of VMs", "/v1/vms"),
                       ("A page of hosts", "/v1/hosts")):
        report(f"{name}, with 50,000 VMs", median_ms(lambda: api.request("GET", path)), "ms")
    position = api.sql("SELECT pg_current_wal_lsn()")
    waits_ms = []
    for _ in range(WATCHED_S):
        time.sleep(1)
        waits_ms.append(median_ms(lambda: api.set_rules("s9-1.0", sites=["s9"]), 1))
    report("A change of a VM's rules each second, median", statistics.median(waits_ms), "ms")
    report("A change of a VM's rules each second, slowest", max(waits_ms), "ms")
    logged = int(api.sql(f"SELECT pg_current_wal_lsn() - '{position}'"))
    report("Write-ahead log in two minutes with 50,000 VMs", logged / 1e6, "MB")
    api.kill()
    report("Restart with 50,000 VMs in the configuration", median_ms(api.start, 1) / 1e3, "s")


def main():
    vms = [{"name": f"s{site}-{host + 1}.{number}", "host": f"s{site}-{host + 1}", "cpu_ghz": 2,
            "memory_gib": 2, "usage_percent": 30} for site in range(SITES)
           for host in range(HOSTS // SITES) for number in range(VMS_PER_HOST)]
    with served({**fleet(HOSTS), "simulated_vms": vms}) as api:
        measure(api)


if __name__ == "__main__":
    main()
