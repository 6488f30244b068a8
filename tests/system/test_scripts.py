"""`sunward submit` on batch scripts."""

import json
import time

import pytest

from controller import Controller, eventually, seconds_of
from lab import BOOT_PATIENCE_S, Lab, hosts_up


@pytest.fixture
def submit(shared_controller, tmp_path):
    """Returns the job, already cancelled, and the messages; or only those, for a refusal."""
    def run(lines, *options, status=0, start="#!/bin/sh\n", **environment):
        path = tmp_path / "job.sh"
        path.write_bytes((start + lines).encode())
        result = shared_controller.cli("submit", "--json", *options, path, "an argument",
                                       status=status, TZ="UTC", **environment)
        if status:
            return result.stderr
        job = json.loads(result.stdout)
        shared_controller.cancel(job["id"])
        return job, result.stderr

    return run


def test_directives_are_read_as_sbatch_reads_them(submit):
    job, messages = submit("""#SBATCH --job-name=first
# a comment, and then a blank line

#SBATCH -J "two words" -c2   # the last one counts
#SBATCH --accou physics --mem 512 -t 10:00
#SBATCH --export=NONE,A=$HOME,FROM_HERE
echo hi
""", "--env=B=x=y", FROM_HERE="there")
    assert messages == ""
    assert (job["name"], job["project"], job["cores_per_task"]) == ("two words", "physics", 2)
    assert (job["memory_gib"], job["time_limit_s"], job["runtime_s"]) == (0.5, 600, 600)
    assert job["env"] == {"A": "$HOME", "FROM_HERE": "there", "B": "x=y"}
    assert job["command"][1:] == ["an argument"]


def test_a_script_from_windows_is_the_same_script(submit):
    lines = "#SBATCH --time=5\necho hi\n"
    clean, _ = submit(lines)
    saved, _ = submit(lines.replace("\n", "\r\n"), start="\ufeff#!/bin/sh\r\n")
    assert (saved["script"], saved["time_limit_s"]) == (clean["script"], 300)


@pytest.mark.parametrize("text, minutes", [("7", 7), ("1:01", 2), ("2:00:00", 120), ("1-2", 1560),
                                           ("1-0:30", 1470), ("0-0:0:1", 1), ("0", None)])
def test_times(submit, text, minutes):
    job, _ = submit(f"#SBATCH --time={text}\n", "--runtime=9")
    assert (job["time_limit_s"], job["runtime_s"]) == (minutes and minutes * 60, 9)


@pytest.mark.parametrize("text, ending", [
    ("2099-01-02", "2099-01-02T00:00:00Z"), ("2099-01-02T03:04", "2099-01-02T03:04:00Z"),
    ("12/31/99", "2099-12-31T00:00:00Z"), ("4:30PM", "T16:30:00Z"), ("12:05am", "T00:05:00Z"),
    ("teatime", "T16:00:00Z"), ("tomorrow", "T00:00:00Z")])
def test_moments(submit, text, ending):
    assert submit(f"#SBATCH --begin={text}\n")[0]["not_before"].endswith(ending)


def test_a_deadline_from_now(submit):
    before = int(time.time())
    job, _ = submit("#SBATCH --deadline=now+2hours\n")
    assert before <= seconds_of(job["deadline"]) - 7200 <= time.time()


@pytest.mark.parametrize("options, size", [
    ("-n 4", (1, 4, 0)), ("-N 2 --ntasks-per-node=2 -c 2 --mem-per-cpu=1G", (2, 4, 4)),
    ("-n 5 --ntasks-per-node 3 --mem=2G", (2, 3, 2)), ("-N 2-4", (2, 1, 0))])
def test_a_node_becomes_a_task(submit, options, size):
    job, messages = submit(f"#SBATCH {options}\n")
    assert (job["tasks"], job["cores_per_task"], job["memory_gib"]) == size
    assert ("runs on each" in messages) == (size[0] > 1)


def test_each_directive_that_is_not_honoured_is_named(submit):
    job, messages = submit("#SBATCH --gres=gpu:1 -p long\n#SBATCH --exclusive --frobnicate 3\n"
                           "  #SBATCH -c 3\necho hi\n#SBATCH --mem=1G\n")
    for place in ("2: --gres", "2: -p", "3: --exclusive", "3: --frobnicate", "4: -c", "6: --mem"):
        assert f"job.sh:{place} is " in messages
    assert (job["cores_per_task"], job["memory_gib"]) == (1, 0)


@pytest.mark.parametrize("line, words", [
    ("--dependency=afterany:1", ":2: --dependency cannot"), ("--hold", ":2: --hold cannot"),
    ("--time=soon", ':2: --time: "soon"'), ("-c $N", ':2: -c: "$N"'), ('-J "open', ":2: a quote"),
    ("--mem=1G --mem-per-cpu=1G", "exclude each other"), ("--array=3-1", "array: must be")])
def test_refusals(submit, line, words):
    assert words in submit(f"#SBATCH {line}\n", status=2)


def test_what_follows_two_dashes_is_a_command(shared_controller):
    result = shared_controller.cli("submit", "--json", "--runtime=1", "--set=cpu_bound=0.5", "--",
                                   "in-the-image.sh")
    job = json.loads(result.stdout)
    assert (job["script"], job["cpu_bound"]) == (None, 0.5)


def test_an_array_and_its_successor_in_real_guests(tmp_path):
    script = tmp_path / "job.sh"
    script.write_bytes(b"#!/bin/bash\r\n#SBATCH --array=3,5%1 --time=10\r\n"
                       b'echo "$SLURM_ARRAY_TASK_ID/$SUNWARD_ARRAY_COUNT $WORD $1"\r\n'
                       b"(( SUNWARD_ARRAY_INDEX == 3 ))\r\n")
    with Lab(1) as lab, Controller(tmp_path / "controller", lab.config()) as controller:
        eventually(lambda: all(hosts_up(controller)))
        array = int(controller.cli("submit", "--env=WORD=a $b", script, "c").stdout)
        successor = controller.submit(after=[array])
        assert controller.wait(successor, timeout_s=2 * BOOT_PATIENCE_S)["state"] == "cancelled"
        assert controller.cli("logs", "--follow", array).stdout == "3/2 a $b c\n5/2 a $b c\n"
        assert "1 succeeded, 1 failed" in controller.cli("workflows", "-f", array, status=1).stderr
        lab.assert_clean()
