"""`sunward fit`."""

import json
import subprocess

import pytest

from test_files import DATA, SUNWARD, needs_data


def fit(*arguments):
    return subprocess.run([SUNWARD, "fit", *arguments], capture_output=True, text=True, timeout=60)


@pytest.fixture
def fit_text(tmp_path):
    def run(text, *options):
        (tmp_path / "readings.csv").write_text(text)
        return fit(tmp_path / "readings.csv", *options)

    return run


def test_readings_give_a_model_to_paste(fit_text):
    rows = [f"{load};{ghz};{100 + 2 * load * (ghz / 4) ** 2:.4f}".replace(".", ",")
            for load in range(0, 101, 5) for ghz in (2, 3, 4)]
    result = fit_text("\n".join(["Utilisation percent;frequency_ghz;power_w", *rows, "50;4;"]))
    model = dict(line.split(": ") for line in result.stdout.splitlines() if line[0] != "#")
    assert json.loads(model["power_w"]) == pytest.approx(list(range(100, 301, 20)), abs=0.2)
    assert model["dvfs_exponent"] == "2"
    assert "Mean error on unseen readings: 0.0" in result.stdout
    assert "1 rows without utilisation or watts" in result.stderr


def test_three_readings_are_joined_and_claim_no_error(fit_text):
    model = json.loads(fit_text("utilisation,power_w\n1,200\n0,50\n0.5,150\n", "--json").stdout)
    assert model["power_w"] == [50, 70, 90, 110, 130, 150, 160, 170, 180, 190, 200]
    assert model["curve_error"] is None


@pytest.mark.parametrize("text, message", [
    ("utilisation,watts\n0,50\n", "the column power_w is required"),
    ("utilisation,power_w\n0,50\n50,150\n", "utilisation_percent"),
    ("utilisation,power_w\n", "there are 0"),
    ("utilisation,power_w\n" + "0.5,150\n" * 20, "one load"),
])
def test_bad_readings_are_refused(fit_text, text, message):
    result = fit_text(text)
    assert result.returncode == 2 and message in result.stderr


@needs_data
def test_a_published_specpower_result():
    result = fit(DATA / "power/specpower_ssj2008.csv", "--specpower", "IBM System x3400 M3 #1",
                 "--json")
    assert result.returncode == 0, result.stderr
    model = json.loads(result.stdout)
    assert (model["cores"], model["frequencies_ghz"]) == (12, [2.933])
    assert model["power_w"][::5] == [69.2, 170, 258]


@needs_data
def test_a_scenario_takes_its_server_model_from_specpower(tmp_path):
    (tmp_path / "jobs.csv").write_text("submit,runtime_s,tasks\n2030-01-01T00:00:00Z,3600,12\n")
    result = {"file": str(DATA / "power/specpower_ssj2008.csv"), "system": "IBM System x3400 M3 #1"}
    scenario = tmp_path / "scenario.json"
    scenario.write_text(json.dumps({
        "server_models": {"m": {"specpower": result}},
        "sites": [{"name": "a", "carbon": {"constant": 1}, "price": {"constant": 1},
                   "cooling": {"pue": 1}, "hosts": [{"name": "a", "model": "m"}]}],
        "workload": {"jobs": {"file": "jobs.csv"}},
    }))
    report = json.loads(subprocess.check_output([SUNWARD, "simulate", scenario, "--json"]))
    assert report["energy_kwh"] == pytest.approx(0.258)
