"""Heat limits, demand charges, on-site generation, taxes by site and issued forecasts."""

import json

import pytest

from controller import eventually, simulated_config, zone_at_noon
from small_world import (at, hourly, hours_of, job, most_cores, refusal, replay, site,
                         write_scenario)
from test_simulate import DATA, needs_data, run, write_rows

CHEAP_AT_SIX = {"daily": [100] * 6 + [50] * 2 + [100] * 16}


def weather(folder, temperatures):
    rows = [{"time": at(hour), "temperature": value, "humidity": 20}
            for hour, value in enumerate(temperatures)]
    return {"file": str(write_rows(folder / "weather.csv", rows))}


def hot_site(folder, temperatures, **settings):
    return site(hosts=5, cooling={"plant": "air-cooled"}, weather=weather(folder, temperatures),
                **settings)


@pytest.mark.parametrize("scheduler", ["cpa", "cpa-greedy", "earliest", "easy"])
def test_heat_limits_what_runs(tmp_path, scheduler):
    jobs = [job(f"j{number}", hours=2) for number in range(60)]
    sites = [hot_site(tmp_path, [20] * 2 + [46] * 4 + [20] * 90)]
    _, runs = replay(tmp_path, jobs, "--scheduler", scheduler, sites=sites)
    assert most_cores(runs.values(), 0, 2) == 20
    assert 0 < most_cores(runs.values(), 2, 6) < 20
    assert len(runs) == 60


def test_the_balancer_leaves_a_site_that_is_too_hot(tmp_path):
    write_rows(tmp_path / "vms.csv", [{"name": f"v{n}", "cpu_ghz": 3, "memory_gib": 1,
                                       "host": f"one-{n + 1}"} for n in range(5)])
    write_rows(tmp_path / "usage.csv", [{"time": at(step / 4), **{f"v{n}": 100 for n in range(5)}}
                                        for step in range(48)])
    workload = {"vms": {"file": "vms.csv", "usage": "usage.csv"}}
    moves = {}
    for temperature_c in (20, 49):
        sites = [hot_site(tmp_path, [temperature_c] * 96),
                 site("dear", hosts=5, price={"constant": 900})]
        scenario = write_scenario(tmp_path, [job("unused")], sites=sites, workload=workload,
                                  policy={"cross_site_migration": True})
        done = run(scenario, "--json")
        assert done.returncode == 0, done.stderr
        moves[temperature_c] = json.loads(done.stdout)["migrations"]
    assert moves[20] == 0 < moves[49]


def test_weather_that_misses_the_period_is_named(tmp_path):
    sites = [hot_site(tmp_path, [20] * 24)]
    for submit, warns in ((1, False), (100, True)):
        done = run(write_scenario(tmp_path, [job("a", submit)], sites=sites))
        assert done.returncode == 0
        assert ("the weather data of one" in done.stderr) == warns


def test_a_demand_charge_follows_the_highest_quarter_hour(tmp_path):
    sites = [site(demand_charge={"per_kw": 10, "period": "day"})]
    jobs = [job("spike", 0, 5 / 60, 4), job("steady", 2, 1, 2), job("next", 24, 24, 1)]
    report, _ = replay(tmp_path, jobs, sites=sites)
    assert report["operating_cost"] == pytest.approx(10 * 0.2 + 10 * 0.1)
    assert report["profit"] == pytest.approx(-report["operating_cost"] - report["energy_cost"])


@pytest.mark.parametrize("scheduler", ["cpa", "cpa-greedy"])
@pytest.mark.parametrize("per_kw, peak_cores", [(0.001, 4), (10, 1)])
def test_the_peak_is_raised_only_where_that_pays(tmp_path, scheduler, per_kw, peak_cores):
    sites = [site(price=CHEAP_AT_SIX, demand_charge={"per_kw": per_kw, "period": "day"})]
    jobs = [job(f"j{number}", hours=2, deadline=20) for number in range(4)]
    report, runs = replay(tmp_path, jobs, "--scheduler", scheduler, sites=sites)
    assert most_cores(runs.values()) == peak_cores
    assert report["late"] == 0


def test_deadlines_come_before_the_peak(tmp_path):
    jobs = [job(f"j{number}", hours=2, deadline=2.5) for number in range(4)]
    report, _ = replay(tmp_path, jobs, sites=[site(demand_charge={"per_kw": 1000})])
    assert report["late"] == 0


def test_generation_is_used_first(tmp_path):
    sites = [site(generation={"constant": 150}, demand_charge={"per_kw": 10, "period": "day"})]
    report, _ = replay(tmp_path, [job("a", 0, 12, 4), job("b", 12, 12, 1)], sites=sites)
    assert report["energy_kwh"] == pytest.approx(6)
    assert report["onsite_energy_kwh"] == pytest.approx(3)
    assert report["carbon_kg"] == pytest.approx(0.3)
    assert report["energy_cost"] == pytest.approx(0.3)
    assert report["operating_cost"] == pytest.approx(2.5)


def test_jobs_wait_for_the_sun(tmp_path):
    sun = hourly(tmp_path / "sun.csv", [0] * 11 + [0.4] * 2 + [0] * 59, "Output (kW)")
    report, runs = replay(tmp_path, [job("a", 0, 2, 4, deadline=20)], sites=[site(generation=sun)])
    assert runs["a"].start == 11
    assert report["carbon_kg"] == 0
    assert report["carbon_saved_kg"] == pytest.approx(0.08)


@pytest.mark.parametrize("header", ["output", "kWh", "Output (k W)", "W/m2"])
def test_generation_needs_a_unit(tmp_path, header):
    sun = hourly(tmp_path / "sun.csv", [1] * 24, header)
    assert "set unit, such as W, kW or MW" in refusal(tmp_path, sites=[site(generation=sun)])


def test_exchange_rates_and_carbon_tax_go_by_site(tmp_path):
    yen = {**hourly(tmp_path / "yen.csv", [10000] * 48, "JPY/MWh"), "exchange_rate": 0.007}
    for tax, chosen, cost in ((100, "tokyo", 0.007), (1000, "one", 0.01)):
        sites = [site(), site("tokyo", price=yen, carbon_tax_per_tonne=tax)]
        report, runs = replay(tmp_path, [job("a")], sites=sites)
        assert runs["a"].site == chosen
        assert report["energy_cost"] == pytest.approx(cost)
        assert report["carbon_tax"] == pytest.approx(0.001 if chosen == "tokyo" else 0)


def test_a_tariff_may_be_in_another_currency(tmp_path):
    price = {"tariff": {"per_mwh": 2000, "exchange_rate": 0.05}}
    report, _ = replay(tmp_path, [job("a")], sites=[site(price=price)])
    assert report["energy_cost"] == pytest.approx(0.01)


@pytest.mark.parametrize("issued, start", [(0, 5), (1, 0)])
def test_a_forecast_is_seen_only_once_it_is_issued(tmp_path, issued, start):
    rows = [{"issued": at(when), "time": at(hour), "value": 10 if hour == dip else 100}
            for when, dip in ((-12, None), (issued, 5)) for hour in range(24)]
    forecast = {"file": str(write_rows(tmp_path / "forecast.csv", rows))}
    carbon = {**hourly(tmp_path / "carbon.csv", [100] * 48), "forecast": forecast}
    _, runs = replay(tmp_path, [job("a", deadline=20)], sites=[site(carbon=carbon)],
                     policy={"forecast": "builtin"})
    assert runs["a"].start == start


@needs_data
def test_the_research_forecast_saves_more_than_the_builtin_one(tmp_path):
    first = hours_of("2021-07-01T00:00:00Z")
    jobs = [job(f"j{day}", first + 24 * day, 2, deadline=first + 24 * day + 24)
            for day in range(7, 60)]
    carbon = {"file": str(DATA / "carbon-forecasts" / "DE_dayahead.csv")}
    issued = {**carbon, "forecast": {"column": "carbon_from_src_forecasts",
                                     "day_issued_ahead_s": 0}}
    builtin, research, oracle = (
        replay(tmp_path, jobs, sites=[site(carbon=signal)], policy={"forecast": mode})[0]
        for signal, mode in ((carbon, "builtin"), (issued, "builtin"), (issued, "oracle")))
    assert oracle["carbon_kg"] < research["carbon_kg"] < builtin["carbon_kg"]


@pytest.mark.parametrize("settings, message", [
    ({"demand_charge": {"per_kw": 1, "interval_s": 700}}, "interval_s: must divide an hour"),
    ({"demand_charge": {"per_kw": 1, "timezone": "Mars"}}, "demand_charge.timezone"),
    ({"generation": {"constant": -1}}, "must be at least 0"),
    ({"carbon": {"constant": 1, "forecast": {"file": "f.csv"}}}, "applies only to a file"),
])
def test_bad_settings_are_refused(tmp_path, settings, message):
    assert message in refusal(tmp_path, sites=[site(**settings)])


def test_the_peak_and_generation_are_stored(start_controller):
    config = simulated_config()
    config["sites"][0].update(generation={"constant": 100},
                              demand_charge={"per_kw": 10, "timezone": zone_at_noon()})
    controller = start_controller(config)
    controller.wait(controller.submit(sites=["north"], tasks=16, runtime_s=2))

    def peak():
        return json.loads(controller.sql("SELECT record FROM standings WHERE kind = 'peak'"))

    def charged():
        return float(controller.sql("SELECT sum(operating_cost) FROM ledger"))

    eventually(lambda: controller.get("/v1/dashboard/carbon")["totals"]["onsite_energy_kwh"] > 0)
    before = peak()
    controller.restart()
    controller.wait(controller.submit())
    eventually(lambda: peak()["metered_until"] > before["metered_until"])
    assert peak()["since"] == before["since"]
    assert peak()["peak_w"] >= before["peak_w"] > 0
    eventually(lambda: charged() == pytest.approx(peak()["accrued"], rel=1e-9, abs=0))
