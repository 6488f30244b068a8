"""Input files, through `sunward signal` and `sunward simulate`."""

import csv
import gzip
import json
import os
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

SUNWARD = os.environ.get("SUNWARD_BIN", Path(__file__).parents[2] / "build" / "sunward")
DATA = Path(os.environ.get("SUNWARD_DATA", ""))
needs_data = pytest.mark.skipif(
    not os.environ.get("SUNWARD_DATA"), reason="SUNWARD_DATA does not name the public data"
)

PRICES = "time,Price (EUR/MWh)\n2030-07-01 00:00,12.5\n2030-07-01 01:00,-3\n"
PRICES_AS_READ = """start,end,value
2030-06-30T22:00:00Z,2030-06-30T23:00:00Z,12.5
2030-06-30T23:00:00Z,2030-07-01T00:00:00Z,-3
"""
SCENARIO = """policy: {scheduler: earliest}
server_models:
  one: {cores: 1, memory_gib: 4, frequencies_ghz: [2], power_w: [0, 1000]}
sites:
  - name: no
    carbon: {constant: 100}
    price: {file: prices.csv, timezone: Europe/Berlin, exchange_rate: 2}
    cooling: {pue: 1}
    hosts: [{name: on, model: one}]
workload:
  jobs: {file: jobs.csv, start: 2030-06-30T22:00:00Z}
"""
PRICE_CLOCKS = {
    "AU-NSW": "Etc/GMT-10",
    "BR-SP": "Etc/GMT+3",
    "CA-ON": "Etc/GMT+5",
    "DE-LU": "Europe/Berlin",
    "IN-WE": "Asia/Kolkata",
    "SG": "Asia/Singapore",
    "US-CAL-CISO": "UTC",
    "US-MIDA-PJM": "UTC",
    "US-TEX-ERCO": "UTC",
    "ZA": "Africa/Johannesburg",
}


def run(*arguments, status=0):
    result = subprocess.run(
        [SUNWARD, *arguments], capture_output=True, encoding="utf-8", timeout=60
    )
    assert result.returncode == status, result.stderr
    assert status == 0 or result.stdout == ""
    return result


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def scenario(tmp_path):
    write(tmp_path / "prices.csv", PRICES)
    write(tmp_path / "jobs.csv", "submit,runtime_s\n0,3600\n")
    return write(tmp_path / "scenario.yaml", SCENARIO)


@pytest.mark.parametrize(
    "content",
    [
        PRICES,
        PRICES_AS_READ,
        gzip.compress(PRICES.encode(), mtime=0),
        "\ufeffJuly, day-ahead\r\n\r\nTIME;Price (ct/kWh);\r\n"
        "01.07.2030 01:00;-0,3;\r\n;;\r\n01.07.2030 00:00;1,25;\r\n",
    ],
    ids=["clean", "own-output", "gzip", "spreadsheet"],
)
def test_saved_forms_read_alike(tmp_path, content):
    path = write(tmp_path / "prices.csv", content)
    result = run("signal", "price", path, "--timezone", "Europe/Berlin")
    assert (result.stdout, result.stderr) == (PRICES_AS_READ, "")


def test_options_stand_for_settings(tmp_path):
    path = write(tmp_path / "prices.csv", "time,a,b\n01/07/2030 01:00,1,2\n")
    options = "--timezone UTC --date-order day-first --stamp end --column b --unit ct/kWh"
    result = run("signal", "price", path, *options.split(), "--exchange-rate", ".5", "--json")
    assert json.loads(result.stdout) == [
        {
            "start": "2030-07-01T00:00:00Z",
            "end": "2030-07-01T01:00:00Z",
            "value": 10,
            "estimated": False,
        }
    ]


def test_many_gaps_make_one_warning(tmp_path):
    rows = [f"2030-01-01T{hour:02}:00Z,{'' if hour % 4 == 1 else 50}\n" for hour in range(24)]
    path = write(tmp_path / "carbon.csv", "time,value\n" + "".join(rows))
    result = run("signal", "carbon", path, "--json")
    points = [(point["value"], point["estimated"]) for point in json.loads(result.stdout)]
    assert points == [(50, hour % 4 == 1) for hour in range(24)]
    (warning,) = result.stderr.splitlines()
    assert "a gap from 2030-01-01T01:00:00Z" in warning and "3 more" in warning


@pytest.mark.parametrize(
    "content, message",
    [
        (PRICES, "prices.csv:2: time: \"2030-07-01 00:00\" has no time zone; set timezone"),
        (PRICES.encode("utf-16"), "prices.csv:1: this is not UTF-8"),
        (PRICES[:-8], "prices.csv:3: the row is cut short"),
        (gzip.compress(PRICES.encode())[:-4], "truncated"),
    ],
    ids=["no-zone", "utf-16", "cut-row", "cut-gzip"],
)
def test_bad_signal_is_refused(tmp_path, content, message):
    path = write(tmp_path / "prices.csv", content)
    assert message in run("signal", "price", path, status=2).stderr


def test_files_reach_the_figures(scenario):
    figures = json.loads(run("simulate", scenario, "--json").stdout)
    assert figures["energy_kwh"] == pytest.approx(1)
    assert figures["carbon_kg"] == pytest.approx(0.1)
    assert figures["energy_cost"] == pytest.approx(12.5 * 2 / 1000)


def test_swf_job_runs_past_its_request(scenario):
    line = "1 0 0 7200 1 -1 -1 1 60 -1 1 1 1 -1 1 -1 -1 -1\n"
    write(scenario.with_name("log.swf.gz"), gzip.compress(line.encode()))
    result = run("simulate", scenario, "--set", "workload.jobs.file=log.swf.gz", "--json")
    assert json.loads(result.stdout)["energy_kwh"] == pytest.approx(2)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("model: one", "model: one, count: -1", "scenario.yaml:9: sites[0].hosts[0].count: must"),
        ("cooling:", "colling:", "scenario.yaml:8: sites[0].colling: unknown key"),
        (", exchange_rate: 2", "", "prices.csv:1: the prices are in EUR"),
        ("jobs.csv", "absent.csv", "absent.csv: No such file"),
    ],
)
def test_bad_scenario_is_refused(scenario, old, new, message):
    write(scenario, SCENARIO.replace(old, new))
    assert message in run("simulate", scenario, status=2).stderr


def values_by_start(result):
    points = json.loads(result.stdout)
    return {datetime.fromisoformat(point["start"]).timestamp(): point for point in points}


def to_seconds(text, zone):
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))).timestamp()


@needs_data
@pytest.mark.parametrize("site, zone", PRICE_CLOCKS.items())
def test_public_prices(site, zone):
    path = DATA / "sites" / site / "price_2023.csv"
    stamp = "end" if site == "IN-WE" else "start"
    result = run("signal", "price", path, "--timezone", zone, "--stamp", stamp, "--json")
    shift_s = timedelta(hours=stamp == "end").total_seconds()
    rows = [row.values() for row in read_rows(path)]
    expected = {to_seconds(time, zone) - shift_s: float(value) for time, value in rows}
    points = values_by_start(result)
    assert expected.keys() <= points.keys()
    known = {start: point["value"] for start, point in points.items() if not point["estimated"]}
    assert known == pytest.approx({start: expected[start] for start in known})
    estimates, warnings = {"AU-NSW": (11, 1), "DE-LU": (1, 2)}.get(site, (0, 0))
    assert len(points) - len(known) == estimates
    assert len(result.stderr.splitlines()) == warnings


@needs_data
@pytest.mark.parametrize("site", PRICE_CLOCKS)
def test_public_carbon(site):
    path = DATA / "sites" / site / "carbon_2023.csv"
    points = values_by_start(run("signal", "carbon", path, "--json"))
    assert {start: (point["value"], point["estimated"]) for start, point in points.items()} == {
        to_seconds(row["Datetime (UTC)"], "UTC"): (
            float(row["Carbon Intensity gCO₂eq/kWh (LCA)"]),
            row["Data Estimated"] == "true",
        )
        for row in read_rows(path)
    }


@needs_data
@pytest.mark.parametrize("zone", ["CISO", "DE", "ERCO", "PJM"])
def test_public_forecast_files_give_the_actuals(zone):
    path = DATA / "carbon-forecasts" / f"{zone}_dayahead.csv"
    points = values_by_start(run("signal", "carbon", path, "--json"))
    assert {start: point["value"] for start, point in points.items()} == pytest.approx(
        {to_seconds(r["UTC time"], "UTC"): float(r["carbon_intensity"]) for r in read_rows(path)}
    )


@needs_data
@pytest.mark.parametrize(
    "name, jobs",
    [
        ("CEA-Curie-slice.swf.gz", 29998),
        ("CTC-SP2.easy-replay.swf.gz", 77199),
        ("HPC2N-2002-head.swf", 3170 - 25),
        ("KTH-SP2-1996-2.1-cln.swf.gz", 28476 - 1),
        ("KTH-SP2.easy-replay.swf.gz", 28481),
        ("NASA-iPSC-1993-3.1-cln.swf.gz", 18239),
        ("lublin_256.swf.gz", 10000),
    ],
)
def test_public_logs(scenario, name, jobs):
    write(scenario, SCENARIO.replace("cores: 1,", "cores: 16384,"))
    result = run(
        "simulate",
        scenario,
        "--set=sites.0.hosts.0.count=8",
        "--set=sites.0.price={constant: 1}",
        f"--set=workload.jobs.file={(DATA / 'jobs' / name).resolve()}",
        "--json",
    )
    assert json.loads(result.stdout)["jobs"] == jobs
