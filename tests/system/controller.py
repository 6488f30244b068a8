"""A real `sunward serve`, with its own PostgreSQL, for tests to drive."""

import http.client
import json
import math
import os
import re
import shlex
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import replies

ROOT = Path(__file__).resolve().parents[2]
SUNWARD = str(Path(os.environ.get("SUNWARD_BIN", ROOT / "build" / "sunward")).resolve())
# A sanitizer reserves terabytes of addresses, which no memory cap or emulator allows.
IS_SANITIZED = Path(SUNWARD).exists() and b"san.so" in Path(SUNWARD).read_bytes()
FINAL_STATES = ("succeeded", "failed", "cancelled")
MIGRATION_ENDS = ("succeeded", "failed", "aborted")
COSTS = ("energy_cost", "carbon_tax", "operating_cost", "sales_tax", "corporation_tax")
FIGURES = ("energy_kwh", "carbon_kg", "revenue", "profit", "carbon_saved_kg", "cost_saved", *COSTS)
PATIENCE_S = 60
# The leader or PostgreSQL was held up for some seconds before it took a request: ask again.
NOT_TAKEN = re.compile("did not answer in time; nothing has changed|failed: timeout expired")


def eventually(check, timeout_s=PATIENCE_S):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + timeout_s
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not so after {timeout_s} s"
        time.sleep(0.02)
    return value


def await_state(read, states, final_states, timeout_s):
    def arrived():
        item = read()
        if item["state"] in (states or final_states):
            return item
        assert item["state"] not in final_states, item
        return None

    return eventually(arrived, timeout_s)


def time_from_now(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))


def seconds_of(text):
    return datetime.fromisoformat(text).timestamp()


def held_s(job):
    """How long it was charged for its cores: its runtime, or more if its exit was seen late."""
    [attempt] = job["attempts"]
    return seconds_of(attempt["ended"]) - seconds_of(attempt["launched"])


def zone_at_noon():
    """A time zone in which no day or month ends during a test."""
    return f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"


def reserve_port():
    """While this socket is open, only a server that names its port can have it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    holder.bind(("127.0.0.1", 0))
    return holder


def example_of(command):
    text = subprocess.check_output([SUNWARD, command, "--help"], text=True)
    words = shlex.split(text.split("Example:")[1])
    assert words[:2] == ["sunward", command]
    return words[1:]


def assert_adds_up(rows, totals):
    for key in FIGURES:
        assert math.isclose(sum(row[key] for row in rows), totals[key], abs_tol=1e-12), key


def postgres_program(name):
    directory = subprocess.check_output(["pg_config", "--bindir"], text=True).strip()
    return str(Path(directory, name))


def simulated_site(name, carbon, price, hosts=2):
    return {
        "name": name,
        "carbon": {"constant": carbon},
        "price": {"constant": price},
        "cooling": {"pue": 1.5},
        "hosts": [{"name": name, "model": "node", "count": hosts, "driver": "simulated"}],
    }


def simulated_config(**policy):
    """Two sites of two 8-core hosts each: north is clean and dear, south dirty and cheap."""
    node = {"cores": 8, "memory_gib": 32, "frequencies_ghz": [2.0], "power_w": [100, 260]}
    return {
        "currency": "EUR",
        "policy": {"revenue_per_core_ghz_hour": 0.5, **policy},
        "server_models": {"node": node},
        "sites": [simulated_site("north", 20, 100), simulated_site("south", 800, 80)],
    }


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Controller:
    """Keeps its files in `directory`. As a context manager it starts, and cleans up after itself.

    `config` is the fleet as a dict; it is written anew at each start. `arguments` go to `serve`.
    """

    blank_database = None  # one to copy, which takes a tenth of the time of making one

    def __init__(self, directory, config, arguments=()):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.config = config
        self.arguments = list(arguments)
        self.config_path = self.directory / "fleet.json"
        self.log_path = self.directory / "serve.log"
        self.state = self.directory / "state"
        self.process = None
        self.port = 0
        self.port_holder = None
        self.token = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        """What the latest start has printed."""
        return self.log_path.read_text()

    def command(self):
        self.config_path.write_text(json.dumps(self.config, indent=1))
        return [SUNWARD, "serve", "--config", str(self.config_path), "--state", str(self.state),
                "--listen", f"127.0.0.1:{self.port}", *self.arguments]

    def start(self, **options):
        """Returns once it serves, on the same port as before. `options` go to Popen."""
        needs_database = not self.state.exists() and "--database" not in str(self.arguments)
        if self.blank_database and needs_database and "user" not in options:
            self.state.mkdir(0o700)
            subprocess.run(["cp", "-a", self.blank_database, self.state], check=True)
        if not self.port:
            self.port_holder = reserve_port()
            self.port = self.port_holder.getsockname()[1]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, **options)

        def announcement():
            assert self.process.poll() is None, self.log
            return re.search(r"listening on https?://127\.0\.0\.1:(\d+);", self.log)

        self.port = int(eventually(announcement)[1])
        self.token = (self.state / "admin.token").read_text().strip()
        return self

    def refusal(self):
        """Runs a `serve` that is expected to give up, and returns the finished process."""
        return subprocess.run(self.command(), capture_output=True, text=True, timeout=PATIENCE_S)

    def stop(self, signal_number=signal.SIGTERM):
        """Stops it in good order, which under the sanitizers also shows that nothing leaked."""
        process, self.process = self.process, None
        process.send_signal(signal_number)
        try:
            assert process.wait(PATIENCE_S) == 0, self.log
        finally:
            process.kill()

    def kill(self):
        """kill -9. Its PostgreSQL and its VMs run on."""
        process, self.process = self.process, None
        process.kill()
        process.wait()

    def restart(self):
        if self.process:
            self.stop()
        return self.start()

    def close(self):
        try:
            if self.process:
                self.stop()
        finally:
            if self.port_holder:
                self.port_holder.close()
            if pid := self.postgres_pid():
                os.kill(pid, signal.SIGQUIT)
                eventually(lambda: not self.postgres_pid())

    def postgres_pid(self):
        """Of its private PostgreSQL, or None if that is not running."""
        data = self.state / "postgres" / "data"
        try:
            pid = int((data / "postmaster.pid").read_text().split()[0])
            return pid if data.samefile(f"/proc/{pid}/cwd") else None
        except (OSError, IndexError):
            return None

    def database_url(self, name="postgres"):
        """Of its private PostgreSQL, if the directory's path is short enough for a socket."""
        return f"postgresql://sunward@/{name}?host={self.state / 'postgres'}"

    def sql(self, statement):
        """Runs it in the private PostgreSQL, and returns what psql prints."""
        outlast_a_deadlock = "SET deadlock_timeout = '10s';"  # the controller's session gives way
        return subprocess.check_output(
            [postgres_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "/proc/self/cwd",
             "-p", "5432", "-U", "sunward", "postgres"],
            input=outlast_a_deadlock + statement, cwd=self.state / "postgres", text=True).strip()

    def request(self, method, path, body=None, headers=None):
        """A dict or list is sent as JSON. A header whose value is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        if isinstance(body, (dict, list)):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request(method, path, body,
                               {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
            replies.record(method, path, reply.status, reply.headers["Content-Type"], reply.body)
            return reply
        finally:
            connection.close()

    def get(self, path):
        return self.change("GET", path)

    def submit(self, command=("true",), runtime_s=1, **fields):
        """Returns the new job's id."""
        spec = {"command": list(command), "runtime_s": runtime_s, **fields}
        return self.change("POST", "/v1/jobs", spec, 201)["id"]

    def job(self, job_id):
        return self.get(f"/v1/jobs/{job_id}")

    def listed(self, name, query=""):
        """From all pages."""
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(f"/v1/{name}?cursor={cursor}&{query}")
            items += page[name]
            cursor = page["next_cursor"]
        return items

    def jobs(self, query=""):
        return self.listed("jobs", query)

    def logs(self, job_id, query=""):
        return self.get(f"/v1/jobs/{job_id}/logs?{query}")

    def cancel(self, job_id):
        return self.change("DELETE", f"/v1/jobs/{job_id}")

    def wait(self, job_id, *states, timeout_s=PATIENCE_S):
        """The job, once it is in one of `states`, or without any once it has ended."""
        return await_state(lambda: self.job(job_id), states, FINAL_STATES, timeout_s)

    def change(self, method, path, body=None, status=200):
        def answer():
            reply = self.request(method, path, body)
            asks_again = reply.status == 503 != status and NOT_TAKEN.search(reply.json["detail"])
            return not asks_again and reply

        reply = eventually(answer)
        assert reply.status == status, reply.body
        return reply.json

    def vms(self):
        """By name."""
        return {vm["name"]: vm for vm in self.listed("vms")}

    def vm(self, name):
        return self.get(f"/v1/vms/{quote(name, safe='')}")

    def set_rules(self, name, **rules):
        return self.change("PATCH", f"/v1/vms/{quote(name, safe='')}", rules)

    def migrate(self, name, to):
        """Returns the new migration's id."""
        return self.change("POST", "/v1/migrations", {"vm": name, "to": to}, 202)["id"]

    def migration(self, migration_id):
        return self.get(f"/v1/migrations/{migration_id}")

    def wait_migration(self, migration_id, *states, timeout_s=PATIENCE_S):
        """The migration, once it is in one of `states`, or without any once it has ended."""
        return await_state(lambda: self.migration(migration_id), states, MIGRATION_ENDS, timeout_s)

    def environment(self):
        return {**os.environ, "SUNWARD_URL": self.url, "SUNWARD_TOKEN": self.token}

    def cli(self, *arguments, status=0, **environment):
        """Runs a client command, checks its status, and returns the finished process."""
        def answer():
            result = subprocess.run([SUNWARD, *map(str, arguments)], capture_output=True, text=True,
                                    env={**self.environment(), **environment}, timeout=PATIENCE_S)
            return not NOT_TAKEN.search(result.stderr) and result

        result = eventually(answer)
        assert result.returncode == status, result.stderr
        return result
