"""deploy/quickstart as a newcomer runs it."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from controller import PATIENCE_S, ROOT, eventually

QUICKSTART = ROOT / "deploy" / "quickstart"
# It may have to build first.
QUICKSTART_PATIENCE_S = 900
POLL_S = 0.2


def session_and_descendants(leader):
    """The process ids of a session and all their descendants, those that have left it too."""
    table = subprocess.check_output(["ps", "-e", "-o", "pid=,ppid=,sid="], text=True)
    rows = [tuple(map(int, line.split())) for line in table.splitlines()]
    found = {pid for pid, _, session in rows if session == leader}
    while more := {pid for pid, parent, _ in rows if parent in found} - found:
        found |= more
    return found


def birth_of(pid):
    """It tells a process from a later one with its id. None if there is no such process."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
    return None


class Demo:
    def __init__(self, directory, arguments):
        self.output_path = directory / "output"
        with self.output_path.open("w") as output:
            self.process = subprocess.Popen([QUICKSTART, *arguments], cwd=directory, stdout=output,
                                            stderr=output, start_new_session=True)
        self.commands = {}

    @property
    def output(self):
        return self.output_path.read_text()

    def watch_until(self, condition):
        def met():
            time.sleep(POLL_S)
            for pid in session_and_descendants(self.process.pid):
                with contextlib.suppress(OSError):
                    birth = birth_of(pid)
                    command = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
                    if birth and command:
                        self.commands[pid, birth] = command
            ended = self.process.poll() is not None
            assert condition() or not ended, self.output
            return condition()

        eventually(met, QUICKSTART_PATIENCE_S)

    def pids(self, text):
        return [pid for (pid, _), command in self.commands.items() if text in command]

    def end(self):
        """Its exit status, once it is shown to have left no process and no file."""
        self.watch_until(lambda: self.process.returncode is not None)
        assert [command for (pid, birth), command in self.commands.items()
                if birth_of(pid) == birth] == []
        directories = set(re.findall(r"/tmp/(?:swlab|sunward)\.\w{6}", str(self.commands)))
        assert len(directories) == 2 and not any(map(os.path.exists, directories))
        return self.process.returncode


@pytest.fixture
def start_demo(tmp_path):
    demos = []

    def start(*arguments):
        demos.append(Demo(tmp_path, arguments))
        return demos[-1]

    yield start
    for demo in demos:
        demo.process.terminate()
        demo.process.wait(PATIENCE_S)


def test_check_tells_the_story(start_demo):
    demo = start_demo("--check")
    assert demo.end() == 0, demo.output
    assert re.findall(r"ran +at (\w+) .* succeeded", demo.output)[:3] == ["wind", "solar", "coal"]
    assert "2^100 = 1267650600228229401496703205376" in demo.output
    assert len(re.findall(r"(carbon|profit) +\d.*synthetic", demo.output)) == 8
    assert re.search(r"solar from .* less carbon", demo.output)
    assert re.search(r"shop +coal-1 +(wind|solar)-1 +succeeded", demo.output)
    assert re.search(r"billing .*coal", demo.output) and "shop moved live" in demo.output
    assert re.search(r"signed in: http://127.0.0.1:\d+/#token=\S{20}", demo.output)


def test_ctrl_c_while_vms_run(start_demo):
    demo = start_demo()
    demo.watch_until(lambda: demo.pids("guest=sunward-"))
    os.killpg(demo.process.pid, signal.SIGINT)
    assert demo.end() == 130
    assert demo.pids("postgres") and demo.pids("libvirtd")


def test_sigterm_while_starting(start_demo):
    demo = start_demo()
    demo.watch_until(lambda: demo.pids("\0serve\0"))
    demo.process.terminate()
    assert demo.end() == 130


def test_failure_cleans_up(start_demo):
    demo = start_demo("--check")
    demo.watch_until(lambda: demo.pids("guest=sunward-"))
    for pid in set(demo.pids("\0serve\0")) & session_and_descendants(demo.process.pid):
        os.kill(pid, signal.SIGKILL)
    assert demo.end() == 1
    assert "quickstart:" in demo.output
