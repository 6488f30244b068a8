"""PostgreSQL servers on loopback, apart from any controller, and faults for them."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from controller import PATIENCE_S, eventually, postgres_program, reserve_port

AS_OWNER = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
PSQL = [postgres_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1"]


def run(program, *arguments, **options):
    return subprocess.run([postgres_program(program), *map(str, arguments)], check=True, cwd="/",
                          stdout=subprocess.PIPE, text=True, timeout=PATIENCE_S, **options).stdout


def stands_still(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "TZ"
    except (FileNotFoundError, ProcessLookupError):
        return True


@contextlib.contextmanager
def frozen(*pids):
    def send(number):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        eventually(lambda: all(map(stands_still, pids)))
        yield
    finally:
        send(signal.SIGCONT)


class Postgres:
    """A context manager. With `primary`, it is that one's synchronous replica."""

    def __init__(self, primary=None):
        self.primary = primary
        self.directory = Path(tempfile.mkdtemp())
        self.data = self.directory / "data"
        self.process = None
        self.databases = 0
        self.log_path = self.directory / "server.log"
        self.port_holder = reserve_port()
        self.port = self.port_holder.getsockname()[1]

    def __enter__(self):
        if AS_OWNER:
            shutil.chown(self.directory, **AS_OWNER)
        if self.primary:
            run("pg_basebackup", "-d", self.primary.url(), "-D", self.data, "-R", "--no-sync",
                "--checkpoint=fast", **AS_OWNER)
        else:
            run("initdb", "-D", self.data, "-U", "admin", "-E", "UTF8", "--no-locale", "--no-sync",
                "--auth=trust", **AS_OWNER)
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [postgres_program("postgres"), "-D", self.data, "-h", "127.0.0.1", "-k", "", "-p",
                 str(self.port), "--log_line_prefix=%d "], cwd="/", stderr=log, **AS_OWNER)
        probe = [postgres_program("pg_isready"), "-qd", self.url()]
        eventually(lambda: subprocess.call(probe) == 0)
        if self.primary:
            self.primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*';"
                             "SELECT pg_reload_conf()")
            eventually(lambda: self.primary.sql("SELECT sync_state FROM pg_stat_replication")
                       == "sync")
        else:
            self.sql("CREATE ROLE sunward LOGIN")
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE_S)
        self.port_holder.close()
        shutil.rmtree(self.directory)

    def url(self, name="postgres"):
        user = "admin" if name == "postgres" else "sunward"
        return f"postgresql://{user}@127.0.0.1:{self.port}/{name}"

    def sql(self, statement):
        return sql(self.url(), statement)

    def new_database(self):
        """The URL of an empty one, whose owner has no special rights."""
        self.databases += 1
        self.sql(f"CREATE DATABASE sunward{self.databases} OWNER sunward")
        return self.url(f"sunward{self.databases}")

    def lapsed_leases(self, url):
        return self.log_path.read_text().count(
            f"{url.rpartition('/')[2]} FATAL:  terminating connection due to idle-session timeout")

    @contextlib.contextmanager
    def frozen(self):
        """Gives the ids of all its processes. The parent stops first, so that none is missed."""
        pid = self.process.pid
        with frozen(pid):
            children = list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
            with frozen(*children):
                yield [*children, pid]

    def kill(self):
        with self.frozen() as pids:
            for pid in pids:
                os.kill(pid, signal.SIGKILL)

    def promote(self):
        assert self.sql("SELECT pg_promote()") == "t"


def sql(url, statement):
    return subprocess.check_output([*PSQL, url], input=statement, text=True,
                                   timeout=PATIENCE_S).strip()


def term_of(url):
    return int(sql(url, "SELECT term FROM installation"))


@contextlib.contextmanager
def locked(url, table):
    """Holds up writes to the table. Gives a function that waits until one is held up."""
    with subprocess.Popen([*PSQL, url], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as session:
        print(f"BEGIN; LOCK {table} IN SHARE MODE; SELECT 1;", file=session.stdin, flush=True)
        assert session.stdout.readline() == "1\n"
        yield lambda: eventually(lambda: sql(
            url, f"SELECT pid FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"))


def restored_copy(server, dump):
    """The URL of a new database that holds the dump, as docs/operations.md restores it."""
    url = server.new_database()
    run("pg_restore", "--single-transaction", "--no-owner", "-d", url, dump)
    return url


def back_up(url, path):
    run("pg_dump", "-Fc", "-f", path, url)
    return path
