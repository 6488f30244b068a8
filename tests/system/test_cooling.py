"""The cooling model, through `sunward cooling` and a site's settings."""

import json

import pytest
from test_files import DATA, needs_data, run, write

PLANTS = ["water-economizer", "air-economizer", "chiller", "air-cooled"]
# Lei and Masanet's 5th to 95th percentiles of PUE by climate zone, in the order of PLANTS.
BANDS = {
    "1A": [(1.11, 1.29), (1.17, 1.34), (1.50, 1.79), (1.73, 2.45)],
    "2B": [(1.08, 1.20), (1.13, 1.25), (1.48, 1.77), (1.75, 2.44)],
    "4A": [(1.08, 1.20), (1.11, 1.22), (1.47, 1.75), (1.54, 1.99)],
    "5B": [(1.08, 1.19), (1.09, 1.20), (1.48, 1.78), (1.53, 1.96)],
    "6A": [(1.08, 1.19), (1.10, 1.20), (1.46, 1.75), (1.49, 1.87)],
}
NEAREST_ZONES = {
    "SG": "1A",
    "IN-WE": "1A",
    "USA_AZ": "2B",
    "US-TEX-ERCO": "4A",
    "BR-SP": "4A",
    "AU-NSW": "4A",
    "US-CAL-CISO": "4A",
    "US-MIDA-PJM": "4A",
    "DE-LU": "4A",
    "ZA": "5B",
    "USA_CO": "5B",
    "CA-ON": "6A",
}
NEAR = 0.015
SCENARIO = """server_models:
  one: {cores: 1, memory_gib: 4, frequencies_ghz: [2], power_w: [0, 1000]}
sites:
  - name: site
    carbon: {constant: 100}
    price: {constant: 100}
    altitude_m: 1500
    weather: {constant: {temperature_c: 30, humidity_percent: 40}}
    cooling: {plant: air-cooled, chiller_cop: 3}
    hosts: [{name: host, model: one}]
workload:
  jobs: {file: jobs.csv, start: 2030-01-01T00:00:00Z}
"""


def cooling(plant, *arguments, **options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    return json.loads(run("cooling", "--plant", plant, *arguments, *flags, "--json").stdout)


def weather_of(place):
    (path,) = [*DATA.glob(f"sites/{place}/weather_2023.json"), *DATA.glob(f"weather-epw/{place}*")]
    return path


@pytest.mark.parametrize("plant", PLANTS)
def test_answers_from_deep_cold_to_great_heat(plant):
    points = [cooling(plant, "--temperature", str(c), humidity=60) for c in range(-40, 51, 10)]
    pues = [point["pue"] for point in points]
    assert pues == sorted(pues) and 1.05 < pues[0] < pues[-1] < 2.5
    for point in points:
        parts = ["losses", "room_fans", "pumps", "chiller", "outdoor_fans"]
        assert point["pue"] == pytest.approx(1 + sum(point[f"{part}_ratio"] for part in parts))
    assert points[6]["capacity_ratio"] == 1 > points[-1]["capacity_ratio"]
    assert (points[7]["water_l_per_kwh"] > 0) == (plant != "air-cooled")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "--plant is required"),
        ("--plant swamp", "must be one of water-economizer"),
        ("--plant chiller --humidity 120", "--humidity: must be at most 100"),
        ("--plant chiller --load 0", "--load: must be at least"),
        ("--plant chiller --temperature nan", "--temperature: must be a number"),
        ("--plant chiller --set cop=3", "cop: unknown key"),
        ("--plant chiller --set max_supply_air_c=30", "return_air_c: 26 is not 1 K above"),
    ],
)
def test_bad_usage_is_refused(arguments, message):
    assert message in run("cooling", *arguments.split(), status=2).stderr


@pytest.fixture
def scenario(tmp_path):
    write(tmp_path / "jobs.csv", "submit,runtime_s\n0,3600\n")
    return write(tmp_path / "scenario.yaml", SCENARIO)


@pytest.mark.parametrize(
    "override, message",
    [
        ("weather=", "weather: is required with a cooling plant"),
        ("cooling.pue=1.2", "needs either pue, or plant"),
        ("weather.constant.humidity_percent=", "humidity_percent: is required"),
        ("weather.file=a.epw", "needs exactly one of constant and file"),
    ],
)
def test_bad_settings_are_refused(scenario, override, message):
    assert message in run("simulate", scenario, f"--set=sites.0.{override}", status=2).stderr


def test_calibration_finds_the_scales_that_made_the_data(tmp_path):
    rows = ["time,temperature,humidity,IT load (%),PUE"]
    for hour in range(12):
        weather = {"temperature": 3 * hour, "humidity": 60}
        load = 30 + hour * 37 % 60
        scales = ["--set=cooling_scale=1.4", "--set=loss_scale=0.8"]
        pue = cooling("water-economizer", *scales, **weather, load=load / 100)["pue"]
        rows.append(f"2030-01-01T{hour:02}:00Z,{3 * hour},60,{load},{pue}")
    path = write(tmp_path / "measured.csv", "\n".join(rows))
    fit = cooling("water-economizer", calibrate=path)
    assert (fit["cooling_scale"], fit["loss_scale"]) == pytest.approx((1.4, 0.8), abs=0.005)
    assert fit["measurements"] == 12 and fit["rms_error_after"] < 0.001 < fit["rms_error_before"]

    one = write(tmp_path / "one.csv", "time,pue\n2030-01-01T05:00Z,1.3\n")
    fit = cooling("water-economizer", calibrate=one, weather=path, load=0.5)
    assert fit["cooling_scale"] == pytest.approx(fit["loss_scale"])
    assert fit["rms_error_after"] < 1e-6

    write(one, "time,pue\n2031-01-01T05:00Z,1.3\n")
    arguments = ["--plant=chiller", "--load=1", "--weather", path, "--calibrate", one]
    assert "has no measurement" in run("cooling", *arguments, status=2).stderr


@needs_data
@pytest.mark.parametrize("place, zone", NEAREST_ZONES.items())
def test_yearly_pue_is_in_or_near_the_published_band(place, zone):
    for plant, (low, high) in zip(PLANTS, BANDS[zone]):
        year = cooling(plant, weather=weather_of(place))
        assert year["hours"] == 8760 == sum(month["hours"] for month in year["months"])
        assert low - NEAR <= year["pue"] <= high + NEAR, plant
        if plant == "water-economizer":
            assert 1.7 <= year["water_l_per_kwh"] <= 2.6


@needs_data
@pytest.mark.parametrize("plant", PLANTS)
def test_singapore_is_worse_than_toronto_and_july_than_january(plant):
    toronto = cooling(plant, weather=weather_of("CA-ON"))
    assert cooling(plant, weather=weather_of("SG"))["pue"] > toronto["pue"] + 0.03
    assert toronto["months"][6]["pue"] > toronto["months"][0]["pue"]
