"""`sunward what-if`, and the logs that it reads."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest

from controller import SUNWARD
from test_simulate import DATA, needs_data, read_rows, simulate, write_rows

HEADER = "JobID|JobName|Submit|Start|End|Elapsed|Timelimit|NCPUS|State"
ROWS = [
    "7|fit|2019-03-04T20:00:00|2019-03-04T20:30:00|2019-03-04T21:30:00|01:00:00|02:00:00|8|FAILED",
    "8_1|scan|2019-03-05T19:00:00|2019-03-05T22:00:00|2019-03-05T22:10:00|10:00|1-00:00:00|4|"
    "COMPLETED",
    "9|long|2019-03-05T21:00:00|2019-03-05T22:05:00|2019-03-06T00:05:00|02:00:00|02:00:00|6|FAILED",
]
RUNS = [("7", "2019-03-04T19:30:00Z", "2019-03-04T20:30:00Z", "8"),
        ("8_1", "2019-03-05T21:00:00Z", "2019-03-05T21:10:00Z", "4"),
        ("9", "2019-03-05T21:05:00Z", "2019-03-05T23:05:00Z", "6")]


def write_signal(path, heading, year, value, days=365):
    hours = (datetime(year, 1, 1) + timedelta(hours=hour) for hour in range(days * 24))
    return write_rows(path, [{"time": f"{hour.isoformat()}Z", heading: value(hour)}
                             for hour in hours])


@pytest.fixture(scope="module")
def carbon(tmp_path_factory):
    """All of 2019, clean around noon."""
    return write_signal(tmp_path_factory.mktemp("signals") / "carbon.csv", "carbon (g/kWh)", 2019,
                        lambda hour: 100 if 9 <= hour.hour < 15 else 500)


def run(log, carbon, *arguments):
    command = [SUNWARD, "what-if", log, "--carbon", carbon, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def what_if(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def write_log(folder, lines, name="log.txt"):
    (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder / name


def rerun(scenario, row, *arguments):
    return simulate(scenario, *(f"--set={setting}" for setting in row["settings"]), *arguments)


def replayed(folder, carbon, lines, *arguments):
    """The runs of what happened, by way of the written scenario."""
    scenario = folder / "scenario.json"
    report = what_if(write_log(folder, lines), carbon, "--timezone", "Europe/Berlin",
                     "--delays", "1h", "--scenario", scenario, *arguments)
    rerun(scenario, report["happened"], "--schedule", folder / "runs.csv")
    return sorted((row["job"], row["start"], row["end"], row["cores"])
                  for row in read_rows(folder / "runs.csv"))


def in_columns(lines):
    rows = [line.split("|") for line in lines]
    rows.insert(1, ["-" * 20] * len(rows[0]))
    return [" ".join(cell.rjust(20) for cell in row) + " " for row in rows]


@pytest.mark.parametrize("lines", [
    [HEADER, *ROWS],
    ROWS,
    ["$ sacct -P", "", "March||||",
     HEADER.lower() + "|\r", *(row + "|\r" for row in reversed(ROWS))],
    in_columns([HEADER, *ROWS]),
    [line.replace("|", ";") for line in (HEADER, *ROWS)],
    [HEADER, *ROWS, HEADER, *ROWS[1:]],
    [HEADER, ROWS[0].replace("fit", 'a|"b'), *ROWS[1:]],
    [HEADER, *ROWS, ROWS[0].replace("7|fit", "7.batch|batch"),
     "10|waits|2019-03-05T21:00:00|Unknown|Unknown|00:00:00|UNLIMITED|64|PENDING",
     "11|gone|2019-03-05T21:00:00|2019-03-05T21:09:00|2019-03-05T21:09:00|00:00:00||64|"
     "CANCELLED by 5"],
    [HEADER, *ROWS[:2], ROWS[2].replace("2019-03-06T00:05:00", "Unknown")],
], ids="header bare typed columns spreadsheet overlapping bar-in-name steps unfinished".split())
def test_exports_as_people_make_them(tmp_path, carbon, lines):
    assert replayed(tmp_path, carbon, lines) == RUNS


def test_each_run_of_a_requeued_job_counts(tmp_path, carbon):
    again = ROWS[0].replace("03-04", "03-06")
    assert replayed(tmp_path, carbon, [HEADER, ROWS[0], again]) == [
        RUNS[0], ("7-run2", "2019-03-06T19:30:00Z", "2019-03-06T20:30:00Z", "8")]


def test_a_run_through_the_night_when_clocks_go_back(tmp_path, carbon):
    lines = ["JobID|Submit|Start|End|NCPUS",
             "1|2019-10-27T02:40:00|2019-10-27T02:10:00|2019-10-27T03:10:00|1"]
    assert replayed(tmp_path, carbon, lines) == [
        ("1", "2019-10-27T01:10:00Z", "2019-10-27T02:10:00Z", "1")]


def test_columns_that_cannot_be_told_apart_are_asked_for(tmp_path, carbon):
    lines = [f"{row}|1" for row in ROWS]
    done = run(write_log(tmp_path, lines), carbon, "--timezone", "UTC")
    assert done.returncode == 2 and "set columns" in done.stderr
    columns = HEADER.replace("|", ",") + ",NNodes"
    assert replayed(tmp_path, carbon, lines, "--columns", columns) == RUNS


@pytest.mark.parametrize("lines, arguments, message", [
    ([HEADER, *ROWS], [], 'log.txt:2: Submit: "2019-03-04T20:00:00" has no time zone'),
    ([HEADER, ROWS[0][:50]], ["--timezone=UTC"], "log.txt:2: the line is cut short"),
    ([HEADER, ROWS[0].replace("|8|", "|many|")], ["--timezone=UTC"], "not a number of CPUs"),
    (["JobID|JobName|AllocCPUS|State", "1|a|2|FAILED"], [], "Submit is required; export with"),
    ([HEADER], ["--timezone=UTC"], "no jobs"),
    ([HEADER, *ROWS], ["--timezone=UTC", "--delays=soon"], "--delays"),
    ([HEADER, *ROWS], ["--timezone=UTC", "--cores=2"], "no job of the log fits"),
    ([HEADER, *ROWS], ["--timezone=UTC", "--set=policy.forecast=oracle"], "builtin forecasts"),
])
def test_bad_input_names_its_cause(tmp_path, carbon, lines, arguments, message):
    done = run(write_log(tmp_path, lines), carbon, *arguments)
    assert done.returncode == 2 and message in done.stderr


def swf(jobs, *header):
    """Jobs are (submit, wait, run, cores)."""
    return [*header, *(f"{number} {submit} {wait} {run_s} {cores} -1 -1 {cores} {run_s}" + " -1" * 9
                       for number, (submit, wait, run_s, cores) in enumerate(jobs, 1))]


EVENINGS = swf([(day * 86400 + 20 * 3600, 600, 7200, 10) for day in range(10)],
               "; UnixStartTime: 833760000")  # Monday, 3 June 1996


def test_an_old_log_moves_to_its_season_and_the_scenario_gives_the_same_figures(tmp_path, carbon):
    price = write_signal(tmp_path / "price.csv", "Price (EUR/MWh)", 2019, lambda hour: 80)
    scenario = tmp_path / "scenario.json"
    report = what_if(write_log(tmp_path, EVENINGS, "log.swf"), carbon, "--price", price,
                     "--scenario", scenario)
    happened, (short, _, long) = report["happened"], report["delays"]
    assert happened["start"] == "2019-06-03T20:00:00Z"
    assert (report["cores"], report["currency"], happened["mean_wait_s"]) == (10, "EUR", 600)
    # 10 cores draw 30 W throughout and 60 W more for 20 hours, at a PUE of 1.4.
    hours = 9 * 24 + 2 + 1 / 6 + 24
    assert happened["energy_kwh"] == pytest.approx(1.4 * (0.03 * hours + 0.06 * 20))
    assert long["carbon_kg"] == pytest.approx(happened["carbon_kg"] - 1.4 * 0.06 * 20 * 0.4)
    assert short["carbon_change_ratio"] == pytest.approx(0, abs=1e-6)
    assert long["late"] == 0 and not report["nothing_to_gain"]
    assert simulate(scenario)["carbon_kg"] == long["carbon_kg"]
    for row in (happened, short):
        again = rerun(scenario, row)
        assert all(again[key] == row[key] for key in ("carbon_kg", "energy_cost", "mean_wait_s"))


def test_jobs_beyond_the_signals_are_left_out_and_cost_is_unknown(tmp_path):
    carbon = write_signal(tmp_path / "carbon.csv", "carbon (g/kWh)", 2024, lambda hour: 300, days=4)
    report = what_if(write_log(tmp_path, EVENINGS, "log.swf"), carbon)
    assert report["happened"]["jobs"] == 4 and report["happened"]["energy_cost"] is None
    assert "6 jobs lie outside the signals and are left out." in report["assumptions"]


def test_a_full_cluster_leaves_nothing_to_gain(tmp_path, carbon):
    lines = swf([(hour * 1800, -1, 3600, 4) for hour in range(240)], "; MaxProcs: 4")
    log = write_log(tmp_path, lines, "log.swf")
    report = what_if(log, carbon, "--delays", "2h")
    assert report["nothing_to_gain"] and report["fullness_ratio"] == pytest.approx(1)
    assert report["happened"]["end"] == report["delays"][0]["end"]
    assert report["delays"][0]["late_as_happened"] == 235
    text = run(log, carbon, "--delays", "2h").stdout
    assert "no start times" in text and "a full cluster has no better hours" in text


def test_a_jobs_csv_with_large_tasks(tmp_path, carbon):
    log = write_rows(tmp_path / "jobs.csv", [
        {"submit": "2019-05-01T20:00Z", "runtime_s": 600, "tasks": 2, "cores_per_task": 100,
         "memory_gib": 900, "actual_wait_s": 45}])
    happened = what_if(log, carbon)["happened"]
    assert (happened["jobs"], happened["mean_wait_s"]) == (1, 45)


@needs_data
@pytest.mark.parametrize("log, jobs", [
    ("sacct-phillips.txt", 4046), ("sacct-with-steps.txt", 2), ("nrel-eagle-sample.csv", 1000)])
def test_public_exports(log, jobs):
    site = DATA / "sites" / "US-TEX-ERCO"
    report = what_if(DATA / "jobs" / log, site / "carbon_2023.csv", "--price",
                     site / "price_2023.csv", "--weather", site / "weather_2023.json",
                     "--timezone", "America/Chicago", "--delays", "6h")
    assert report["happened"]["jobs"] == report["delays"][0]["jobs"] == jobs
