"""Shows that the fault simulation bites: plants each bug in a scratch copy of one file of the core,
links that in place of the real one, and prints the first seed that fails.

    python3 tests/faults/plant_bugs.py [BUILD_DIRECTORY]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SEEDS = 3000
PARTS = ["controller/core", "controller/scheduler", "lbalancer", "models"]

# What goes wrong, the file below controller/, the text that is right, and what replaces it.
BUGS = [
    ("A restart drops the planned jobs", "core/lifecycle.c",
     "plan_wake(core, lifecycle_open(core, job));",
     "if (job->state != JOB_PLANNED) { lifecycle_open(core, job); }"),
    ("A silent host's job is run again", "core/losses.c",
     "job->spec.rerunnable", "true"),
    ("A fence gives up the job's other hosts too", "core/losses.c",
     "host->fenced || job->spec.rerunnable", "true"),
    ("A late report counts for the next attempt", "core/attempts.c",
     "event->attempt != attempt->number", "false"),
    ("A step starts after one of its two parents", "core/steps.c",
     "latch->unmet == 0 &&", "latch->unmet < MAX(latch->cohort->parent_count, 1) &&"),
    ("An overrun is not booked", "scheduler/planner.c",
     "timeline_extend(planner->timeline, &ticket->booking, end);", ""),
    ("Slowed cores count as drawing no power", "scheduler/timeline.c",
     "request->demand->cores * core_w",
     "request->demand->cores * core_w * (request->frequency_ghz >= server_top_ghz(pool->model))"),
    ("A change of pace loses the work so far", "core/courses.c",
     "job_count_work(core->fleet, job, time);", "course->since = TIME_NEVER;"),
    ("A sleeping host is charged as awake", "core/power.c",
     "ledger_set_asleep(core->ledger, index, power == POWER_ASLEEP);", ""),
    ("A restart forgets the moves under way", "core/restore.c",
     "move_adopt(core, migration);", "migration_free(migration);"),
    ("Cancelled jobs stay in memory", "core/core.c",
     "if (job_state_is_final(open->job->state)) {",
     "if (job_state_is_final(open->job->state) && open->job->state != JOB_CANCELLED) {"),
    ("A restart does not repeat a stop", "core/courses.c",
     "lifecycle_command(core, COMMAND_STOP, job);", ""),
    ("A recovery leaves the ledger unsettled", "core/recovery.c", "core_settle(core);", ""),
    ("A restart charges a VM that has moved twice", "core/ledger_vms.c",
     "ledger->entries->len > count", "false"),
    ("Work is not counted while a move waits for a wake", "core/courses.c",
     "bool computes = change == CHANGE_MOVE &&", "bool computes = false &&"),
]


def build_with(bug, build, scratch):
    _, name, right, wrong = bug
    source = (ROOT / "controller" / name).read_text()
    if right not in source:
        sys.exit(f"{name} no longer has: {right}")
    (scratch / "planted.c").write_text(source.replace(right, wrong))
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0", "jansson"],
                                    text=True).split()
    subprocess.run(["cc", "-w", "-O1", "-ffp-contract=off", "-D_GNU_SOURCE", f"-I{ROOT}",
                    f"-I{build}",
                    "planted.c", *(build / "tests/faults").rglob("*.c.o"),
                    *(next((build / part).glob("*.a")) for part in PARTS),
                    *flags, "-lm", "-o", "planted"], cwd=scratch, check=True)
    return scratch / "planted"


def main():
    build = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve()
    missed = 0
    for bug in BUGS:
        with tempfile.TemporaryDirectory() as scratch:
            program = build_with(bug, build, Path(scratch))
            output = subprocess.run([program, "--seeds", str(SEEDS)], capture_output=True,
                                    text=True).stdout
        caught = re.search(r"FAILED: (?:\[.*?\] )?(.*)\nseed (\d+) failed", output)
        print(f"{bug[0]}: " + (f"seed {caught[2]}, {caught[1]}" if caught else "NOT CAUGHT"),
              flush=True)
        missed += not caught
    return missed > 0


if __name__ == "__main__":
    sys.exit(main())
