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


OPEN_METEO = {
    "utc_offset_seconds": 7200,
    "timezone": "Europe/Berlin",
    "hourly_units": {"temperature_2m": "°F"},
    "hourly": {
        "time": ["2030-10-27T02:00", "2030-10-27T03:00"],
        "temperature_2m": [50, 14],
        "relative_humidity_2m": [80, 55],
    },
}
EPW = """LOCATION,Town,,,,,50,8,1.0,111
DATA PERIODS,1,1,Data,Sunday,10/27,10/27
2030,10,27,2,60,?,10.0,6.7,80,100000
2030,10,27,3,60,?,-10.0,-17,55,100000
"""
WEATHER_AS_READ = """start,end,temperature_c,humidity_percent
2030-10-27T00:00:00Z,2030-10-27T01:00:00Z,10,80
2030-10-27T01:00:00Z,2030-10-27T02:00:00Z,-10,55
"""


@pytest.mark.parametrize(
    "content",
    [
        WEATHER_AS_READ,
        EPW.replace("\n", "\r\n"),
        json.dumps(OPEN_METEO),
        json.dumps(
            OPEN_METEO | {"hourly": OPEN_METEO["hourly"] | {"time": [1919289600, 1919293200]}}
        ),
        "latitude,longitude,elevation,utc_offset_seconds,timezone\n50,8,111,7200,Europe/Berlin\n\n"
        "time,temperature_2m (°C),relative_humidity_2m (%)\n"
        "2030-10-27T02:00,10,80\n2030-10-27T03:00,-10,55\n",
        "Roof station\nTime;Temp (°F);RH\n27.10.2030 02:00;50,0;80 %\n27.10.2030 02:00;14;55 %\n",
    ],
    ids=["own-output", "epw", "open-meteo", "unix-times", "open-meteo-csv", "spreadsheet"],
)
def test_weather_forms_read_alike_across_a_clock_change(tmp_path, content):
    path = write(tmp_path / "weather", content)
    result = run("signal", "weather", path, "--timezone", "Europe/Berlin")
    assert (result.stdout, result.stderr) == (WEATHER_AS_READ, "")


@pytest.mark.parametrize(
    "content",
    [
        EPW.replace("-10.0,-17,55", "99.9,99.9,999") + "2030,10,27,4,0,?,1,0,90,100000\n",
        json.dumps(
            {
                "hourly": {
                    "time": [1919289600, 1919293200, 1919296800],
                    "temperature_2m": [10, None, 1],
                    "relative_humidity_2m": [80, None, 90],
                }
            }
        ),
    ],
    ids=["epw", "open-meteo"],
)
def test_missing_weather_is_estimated(tmp_path, content):
    result = run("signal", "weather", write(tmp_path / "weather", content), "--json")
    point = json.loads(result.stdout)[1]
    assert (point["temperature_c"], point["humidity_percent"], point["estimated"]) == (10, 80, True)
    assert "a gap from 2030-10-27T01:00:00Z" in result.stderr


def test_dew_point_stands_for_humidity(tmp_path):
    path = write(tmp_path / "weather.csv", "time,temperature,dew point\n2030-01-01T00:00Z,25,5\n")
    (point,) = json.loads(run("signal", "weather", path, "--json").stdout)
    assert point["humidity_percent"] == pytest.approx(100 * 872.6 / 3169.7, abs=0.02)


@pytest.mark.parametrize(
    "content, message",
    [
        ('{"error": true, "reason": "No such variable"}', "an error, not data"),
        (EPW[:-9], "weather:4: a record needs"),
        ("time,temp,rh\n2030-01-01T00:00Z,75,50\n", "set unit"),
        ("time,temp,rh\n2030-01-01T00:00Z,20,0.5\n", "may be a fraction"),
        ("time,temp\n2030-01-01T00:00Z,20\n", "set humidity_column"),
    ],
)
def test_bad_weather_is_refused(tmp_path, content, message):
    path = write(tmp_path / "weather", content)
    assert message in run("signal", "weather", path, status=2).stderr


@pytest.mark.parametrize(
    "second, message",
    [
        ("{file: both.csv}", "south (lifecycle) cannot be ranked against no (average, direct)"),
        ("{constant: 1, accounting: marginal}", "south (marginal) cannot be ranked against no"),
        ("{file: gb.json, basis: lifecycle}", "direct intensity, and the settings say lifecycle"),
        ("{file: both.csv, basis: direct}", None),
    ],
)
def test_sites_are_not_ranked_across_kinds(scenario, second, message):
    period = {"from": "2030-06-30T22:00Z", "to": "2030-06-30T22:30Z", "intensity": {"actual": 9}}
    write(scenario.with_name("gb.json"), json.dumps({"data": [period]}))
    write(scenario.with_name("both.csv"), "time,direct,LCA\n2030-06-30T22:00Z,1,2\n")
    south = (
        f"  - {{name: south, carbon: {second}, price: {{constant: 1}}, cooling: {{pue: 1}},"
        " hosts: [{name: south, model: one}]}\nworkload:"
    )
    text = SCENARIO.replace("{constant: 100}", "{file: gb.json}").replace("workload:", south)
    result = run("simulate", write(scenario, text), status=2 if message else 0)
    assert message in result.stderr if message else "ranked" not in result.stderr


def test_tariff_reaches_the_figures(scenario):
    tariff = "{timezone: Europe/Berlin, per_mwh: 10, periods: [{to: '00:30', per_mwh: 30}]}"
    result = run("simulate", scenario, f"--set=sites.0.price={{tariff: {tariff}}}", "--json")
    assert json.loads(result.stdout)["energy_cost"] == pytest.approx(20 / 1000)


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


def backtest(*arguments):
    errors = json.loads(run("signal", *arguments, "--backtest", "--json").stdout)
    return 1 - errors["builtin_error"] / errors["yesterday_error"]


@needs_data
def test_forecast_beats_yesterday_by_a_fifth():
    gains = [backtest("carbon", path) for path in DATA.glob("carbon-forecasts/*.csv")]
    assert len(gains) == 4 and sum(gains) / 4 >= 0.2


@needs_data
@pytest.mark.parametrize("site, zone", PRICE_CLOCKS.items())
def test_forecast_holds_up_on_other_signals(site, zone):
    folder = DATA / "sites" / site
    assert backtest("carbon", folder / "carbon_2023.csv") > 0.05
    assert backtest("weather", folder / "weather_2023.json") > 0
    assert backtest("price", folder / "price_2023.csv", "--timezone", zone) > -0.02


@needs_data
@pytest.mark.parametrize("site", PRICE_CLOCKS)
def test_public_weather(site):
    path = DATA / "sites" / site / "weather_2023.json"
    reply = json.loads(path.read_text())
    hourly = reply["hourly"]
    starts = [to_seconds(time, "UTC") - reply["utc_offset_seconds"] for time in hourly["time"]]
    points = values_by_start(run("signal", "weather", path, "--json"))
    assert list(points) == starts
    assert [point["temperature_c"] for point in points.values()] == hourly["temperature_2m"]
    assert [p["humidity_percent"] for p in points.values()] == hourly["relative_humidity_2m"]


@needs_data
@pytest.mark.parametrize("state", ["AZ", "CO"])
def test_public_typical_years(state):
    (path,) = DATA.glob(f"weather-epw/USA_{state}*.epw")
    records = [line.split(",") for line in path.read_text().splitlines()[8:]]
    points = json.loads(run("signal", "weather", path, "--json").stdout)
    assert points[0]["start"] == "2001-01-01T07:00:00Z"
    assert [(p["temperature_c"], p["humidity_percent"], p["estimated"]) for p in points] == [
        (float(record[6]), float(record[8]), False) for record in records
    ]


@needs_data
@pytest.mark.parametrize(
    "kind, name, count, first",
    [
        ("carbon", "electricitymaps/forecast.json", 48, 557),
        ("carbon", "electricitymaps/history.json", 24, 599),
        ("carbon", "electricitymaps/latest.json", 1, 216),
        ("carbon", "neso/national.json", 49, 143),
        ("carbon", "neso/regional.json", 48, 307),
        ("carbon", "watttime/historical.json", 2, 870 * 0.45359237),
        ("carbon", "watttime/forecast_historical.json", 3, 870 * 0.45359237),
        ("price", "entsoe/BE_60M.xml", 24, 64.98),
        ("price", "entsoe/BE_60M_15M_mix.xml", 96 + 96 + 24, 55.35),
        ("price", "entsoe/DE_60M_15M_overlap.xml", 48, 67.04),
        ("weather", "open-meteo/forecast_melbourne.json", 168, 13.6),
    ],
)
def test_public_replies(kind, name, count, first):
    result = run("signal", kind, DATA / "api" / name)
    rows = result.stdout.splitlines()[1:]
    assert (len(rows), result.stderr) == (count, "")
    assert float(rows[0].split(",")[2]) == pytest.approx(first)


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
