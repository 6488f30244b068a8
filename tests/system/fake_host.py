"""A host for the real agent: private PID and mount namespaces, with a fake sysfs tree whose
counters move and whose frequencies follow their limits. The agent sees only the processes that a
test starts there, and all of them end with the host."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SUNWARD = Path(os.environ.get("SUNWARD_BIN", Path(__file__).parents[2] / "build" / "sunward"))
AGENT = SUNWARD.resolve().with_name("sunward-agent")
INIT = Path(__file__).resolve().with_name("fake_host_init.py")
RANGE_UJ = 262143328850
LOWEST_KHZ = 800000
TOP_KHZ = 3000000
TICK_S = 0.01
LATE_S = 0.08  # less than the time between two of the agent's samples
QUICKLY = ("--sample-seconds", "0.1", "--report-seconds", "0.3")
LONGEST_READING_S = 0.7
WITHOUT_PRIVILEGES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")


def eventually(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def write_files(directory, **files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (directory / name).write_text(f"{value}\n")


class LiveFile:
    """Overwritten in place, as readers keep it open."""

    def __init__(self, path):
        self.file = open(path, "wb", buffering=0)

    def set(self, value):
        os.pwrite(self.file.fileno(), f"{value:<20}\n".encode(), 0)


class Zone:
    def __init__(self, directory, name, watts, start_uj=10**9, range_uj=RANGE_UJ):
        write_files(directory, name=name, enabled=1, max_energy_range_uj=range_uj,
                    constraint_0_name="long_term", constraint_0_power_limit_uw=125000000)
        self.directory = directory
        self.watts = watts
        self.range_uj = range_uj
        self.energy_uj = self.start_uj = start_uj
        self.counter = LiveFile(directory / "energy_uj")
        self.advance(0)

    def advance(self, seconds):
        self.energy_uj += self.watts * seconds * 1e6
        self.counter.set(int(self.energy_uj) % self.range_uj)

    def limit_uw(self):
        return int((self.directory / "constraint_0_power_limit_uw").read_text() or 0)


class Policy:
    def __init__(self, directory, cpus, driver):
        write_files(directory, related_cpus=" ".join(map(str, cpus)), scaling_driver=driver,
                    cpuinfo_min_freq=LOWEST_KHZ, cpuinfo_max_freq=TOP_KHZ,
                    scaling_min_freq=LOWEST_KHZ, scaling_max_freq=TOP_KHZ)
        if driver == "acpi-cpufreq":
            write_files(directory, scaling_available_frequencies="3000000 2200000 1400000 800000 ")
        self.directory = directory
        self.stuck_khz = None  # what it runs at whatever its limits are
        self.current = LiveFile(directory / "scaling_cur_freq")
        self.advance()

    def limits(self):
        return tuple(int((self.directory / f"scaling_{end}_freq").read_text() or 0)
                     for end in ("min", "max"))

    def advance(self):
        if khz := self.stuck_khz or self.limits()[1]:
            self.current.set(khz)


class FakeHost:
    """`policies` lists the CPUs of each cpufreq policy. Only CPUs 0 and 1 can run anything."""

    def __init__(self, directory, policies=((0,), (1,)), driver="intel_pstate"):
        self.directory = Path(directory)
        self.zones = []
        self.policies = []
        self.load = 1.0
        self.logs = {}
        self.cpu_count = max(2, sum(map(len, policies)))
        cpus = self.directory / "cpu"
        write_files(cpus, online=f"0-{self.cpu_count - 1}")
        write_files(self.directory / "class")
        for members in policies:
            self.policies.append(Policy(cpus / f"cpufreq/policy{members[0]}", members, driver))
            for cpu in members:
                write_files(cpus / f"cpu{cpu}/topology", thread_siblings_list=cpu)
                (cpus / f"cpu{cpu}/cpufreq").symlink_to(f"../cpufreq/policy{members[0]}")
        self.stat = LiveFile(self.directory / "stat")
        self.busy_s = self.idle_s = 0
        self.advance(0)
        self.qemu = self.directory / "qemu-system-x86_64"
        self.qemu.symlink_to(os.path.realpath(sys.executable))

    def __enter__(self):
        mounts = [(str(self.directory / name), target) for name, target in (
            ("class", "/sys/class"), ("cpu", "/sys/devices/system/cpu"), ("stat", "/proc/stat"))]
        self.init = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc",
             sys.executable, "-IS", INIT, json.dumps(mounts)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.stopped = threading.Event()
        self.ticked_at = time.monotonic()
        self.late_at = 0
        self.hardware = threading.Thread(target=self.keep_time)
        self.hardware.start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.hardware.join()
        self.init.communicate(timeout=30)

    def keep_time(self):
        # Hardware does not wait for a busy machine's other work.
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -20)
        while not self.stopped.wait(TICK_S):
            now = time.monotonic()
            self.advance(now - self.ticked_at)
            if time.monotonic() - self.ticked_at > LATE_S:
                self.late_at = time.monotonic()
            self.ticked_at = now

    def assert_measures(self, measure, expected):
        """Real counters are never late, so a miss while these were is measured again."""
        def attempt():
            began = time.monotonic() - LONGEST_READING_S
            found = measure()
            was_late = self.late_at > began or time.monotonic() - self.ticked_at > LATE_S
            assert found == expected or was_late, (found, expected)
            return found == expected

        eventually(attempt)

    def advance(self, seconds):
        for zone in self.zones:
            zone.advance(seconds)
        for policy in self.policies:
            policy.advance()
        self.busy_s += seconds * self.load
        self.idle_s += seconds * (1 - self.load)
        hertz = os.sysconf("SC_CLK_TCK")
        times = f"{int(self.busy_s * hertz):9} 0 0 {int(self.idle_s * hertz):9} 0 0 0 0 0 0"
        self.stat.set("\n".join(f"cpu{cpu} {times}" for cpu in ("", *range(self.cpu_count))))

    def add_zone(self, path, name, watts, control="intel-rapl", **counter):
        """`path` is "0" for a package, or "0:1" for a zone within it."""
        directory = self.directory / "class/powercap" / control
        write_files(directory, enabled=1)
        parts = path.split(":")
        for depth in range(len(parts)):
            directory /= ":".join([control, *parts[:depth + 1]])
        self.zones.append(Zone(directory, name, watts, **counter))
        return self.zones[-1]

    def call(self, *request):
        print(json.dumps(request), file=self.init.stdin, flush=True)
        return json.loads(self.init.stdout.readline())

    def spawn(self, *command):
        log = self.directory / f"log-{len(self.logs)}"
        pid = self.call("spawn", list(map(str, command)), str(log))
        self.logs[pid] = log
        return pid

    def wait(self, pid):
        eventually(lambda: self.call("poll", pid) is not None)
        return self.call("poll", pid)

    def stop(self, pid, number=signal.SIGTERM):
        self.call("signal", pid, number)
        return self.wait(pid)

    def start_guest(self, uuid, vcpus=1, burn_s=0):
        pid = self.spawn(self.qemu, "-IS", INIT, "-uuid", uuid, "-smp", vcpus, "-burn", burn_s)
        eventually(lambda: vcpus == sum(name.startswith("CPU ")
                                        for name, _ in self.call("threads", pid)))
        return pid

    def cpus_of(self, pid):
        """The CPUs that any of its threads may run on."""
        return {cpu for _, cpus in self.call("threads", pid) for cpu in cpus}

    def start_agent(self, url, *options, name="north-1", token="secret", prefix=()):
        (self.directory / "token").write_text(token + "\n")
        return self.spawn(*prefix, AGENT, "run", "--controller", url, "--host", name, "--state",
                          self.directory / "state", "--token-file", self.directory / "token",
                          *options)

    def probe(self, *options, seconds=1, prefix=()):
        """What it finds from the counters' first values on."""
        for zone in self.zones:
            zone.energy_uj = zone.start_uj
        rewound = time.monotonic()
        eventually(lambda: self.ticked_at > rewound)
        pid = self.spawn(*prefix, AGENT, "probe", "--json", "--seconds", seconds, *options)
        assert self.wait(pid) == 0, self.logs[pid].read_text()
        return json.loads(self.logs[pid].read_text())

    def usage_of(self, pid):
        """Its CPU seconds so far, and the most memory that it has held, in MB."""
        peak_kib = re.search(r"VmHWM:\s*(\d+)", self.call("read", f"/proc/{pid}/status"))[1]
        cpu_ns = self.call("read", f"/proc/{pid}/schedstat").split()[0]
        return int(cpu_ns) / 1e9, int(peak_kib) * 1024 / 1e6


class JsonServer:
    """On loopback. Subclasses define answer(path, authorization, body) -> (status, body)."""

    def __enter__(self):
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_GET(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "0")
                status, reply = answer(self.path, self.headers["Authorization"], body)
                text = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", len(text))
                self.end_headers()
                self.wfile.write(text)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class MockController(JsonServer):
    def __init__(self):
        self.orders = {"leases": []}
        self.down = False
        self.reports = []
        self.refused = []

    def answer(self, path, authorization, body):
        if (path, authorization) != ("/v1/hosts/north-1/reports", "Bearer secret"):
            return 401, {"detail": "the token is not valid"}
        if self.down:
            self.refused.append(body)
            return 503, {}
        self.reports.append(body)
        return 200, self.orders

    def readings(self):
        """Each once: an agent that stops before a reply sends the same again."""
        return list({json.dumps(reading): reading for report in self.reports
                     for reading in report["readings"]}.values())

    def next_readings(self, count):
        seen = len(self.readings())
        eventually(lambda: len(self.readings()) >= seen + count)
        return self.readings()[seen:]

    def brisk_readings(self, count):
        """The next ones in which the agent was not held up."""
        def attempt():
            readings = self.next_readings(count)
            return all(each["duration_s"] < LONGEST_READING_S for each in readings) and readings

        return eventually(attempt)

    def give(self, orders):
        """Returns once the agent has dealt with them, which its next report shows."""
        self.orders = orders
        seen = len(self.reports)
        eventually(lambda: len(self.reports) >= seen + 2)

    def wait_for_lease(self, *states):
        return eventually(lambda: next((lease for report in self.reports[-1:]
                                        for lease in report["leases"]
                                        if lease["state"] in states), None))


class MockBmc(JsonServer):
    """A blade of 310 W in an enclosure of 4 kW; the login is root:calvin."""

    LOGIN = "Basic cm9vdDpjYWx2aW4="

    def __init__(self, schema="Power"):
        def link(path):
            return {"@odata.id": "/redfish/v1/" + path}

        self.resources = {
            "": {"Chassis": link("Chassis"), "Systems": link("Systems")},
            "Systems": {"Members": [link("Systems/1")]},
            "Systems/1": {"Links": {"Chassis": [link("Chassis/Blade")]}},
            "Chassis": {"Members": [link("Chassis/Enclosure"), link("Chassis/Blade")]},
            "Chassis/Enclosure": {"Power": link("Chassis/Enclosure/Power")},
            "Chassis/Enclosure/Power": {"PowerControl": [{"PowerConsumedWatts": 4000}]},
            "Chassis/Blade": {schema: link("Chassis/Blade/" + schema)},
        }
        self.set_watts(310)
        self.refusals = 0

    def set_watts(self, watts):
        self.resources["Chassis/Blade/Power"] = {"PowerControl": [{"PowerConsumedWatts": watts}]}
        self.resources["Chassis/Blade/EnvironmentMetrics"] = {"PowerWatts": {"Reading": watts}}

    def answer(self, path, authorization, _):
        self.refusals += authorization != self.LOGIN
        resource = self.resources.get(path.removeprefix("/redfish/v1/"))
        return (401, {}) if authorization != self.LOGIN else (200 if resource else 404, resource)
