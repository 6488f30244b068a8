"""Series by PUT, and what late values do to the ledger."""

import pytest
from controller import Controller, eventually, seconds_of, simulated_config, time_from_now
from feed_mock import HOUR, stamp, this_hour
from postgres import locked

BY_PUT = {"feed": {"service": "api"}}


def hourly(start, values, **fields):
    return [{"start": stamp(start + i * HOUR), "end": stamp(start + (i + 1) * HOUR), "value": value,
             **fields} for i, value in enumerate(values)]


def put(api, site, quantity, points, status=200, **fields):
    body = {"quantity": quantity, "points": points, **fields}
    return api.change("PUT", f"/v1/sites/{site}/series", body, status)


def lasting(start, value):
    """One actual value, from `start` until well after the test."""
    return [{"start": stamp(start), "end": stamp(this_hour() + 2 * HOUR), "value": value}]


def rewind(api, start):
    """Lets the fleet have stood idle since then."""
    api.kill()
    api.sql(f"TRUNCATE ledger; UPDATE installation SET settled_until = '{stamp(start)}'")
    api.start()
    eventually(lambda: api.sql("SELECT 1 FROM ledger LIMIT 1"))


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    config = simulated_config()
    config["sites"][0]["carbon"]["accounting"] = "average"
    config["sites"][1]["price"]["tariff"] = {
        "timezone": "Australia/Sydney", "per_mwh": 0,
        "periods": [{"from": "14:00", "to": "20:00", "per_mwh": 200}]}
    with Controller(tmp_path_factory.mktemp("series"), config) as controller:
        yield controller


def test_a_forecast_is_kept_as_issued_and_never_replaces_an_actual(api):
    start = this_hour() - 10 * HOUR
    issues = [stamp(start - 2 * HOUR), stamp(start - HOUR)]
    put(api, "north", "carbon", hourly(start, [2, 2], estimated=True), issued_at=issues[1])
    assert not put(api, "north", "carbon", hourly(start, [1, 1], estimated=True),
                   issued_at=issues[0])["changed"]
    put(api, "north", "carbon", hourly(start, [3]), source="grid", basis="direct")
    put(api, "north", "carbon", hourly(start, [4, 4], estimated=True))
    stored = api.get("/v1/sites/north/points")["points"]
    assert [(point["value"], point["estimated"], point["source"], point["basis"])
            for point in stored] == [(3, False, "grid", "direct"), (4, True, "api", None)]
    issued = api.get(f"/v1/sites/north/points?issued_by={stamp(start)}")["points"]
    assert [(point["value"], point["issued_at"]) for point in issued] == [(2, issues[1])] * 2
    steps = api.get(f"/v1/sites/north/series?from={stamp(start - HOUR)}")["series"]
    assert [step["carbon_g_per_kwh"] for step in steps[:4]] == [20, 3, 4, 20]
    assert (steps[0]["pue"], steps[0]["temperature_c"]) == (1.5, None)
    assert "ranked" in put(api, "south", "carbon", hourly(start, [1]), 409,
                           basis="lifecycle")["detail"]


def test_a_tariff_keeps_local_time_across_a_southern_clock_change(api):
    start = int(seconds_of("2026-10-03T00:00:00Z"))
    put(api, "south", "price", hourly(start, [10] * 48))
    steps = api.get(f"/v1/sites/south/series?from={stamp(start)}&to={stamp(start + 48 * HOUR)}")
    dear = [hour for hour, step in enumerate(steps["series"]) if step["price_per_mwh"] == 210]
    assert dear == [*range(4, 10), *range(24 + 3, 24 + 9)]


@pytest.mark.parametrize("quantity, points, fields, status, cause", [
    ("carbon", hourly(this_hour(), [5]), {"accounting": "marginal"}, 409, "is average"),
    ("carbon", hourly(this_hour(), [-1]), {}, 422, "points[0]: the carbon at"),
    ("carbon", hourly(this_hour(), [None]), {}, 422, "points[0].value"),
    ("carbon", hourly(this_hour(), [1]) * 2, {}, 422, "overlap"),
    ("carbon", hourly(this_hour() + 500 * 24 * HOUR, [1]), {}, 422, "400 days ahead"),
    ("carbon", [], {}, 422, "1 to 200000"),
    ("price", hourly(this_hour(), [1]), {"basis": "direct"}, 422, "only to carbon"),
    ("temperature", hourly(this_hour(), [1]), {}, 422, "has no weather"),
])
def test_bad_values_are_refused(api, quantity, points, fields, status, cause):
    before = api.sql("TABLE series_points")
    assert cause in put(api, "south", quantity, points, status, **fields)["detail"]
    assert api.sql("TABLE series_points") == before


def test_a_new_forecast_moves_a_planned_job(api):
    soon = this_hour() + 3 * HOUR
    put(api, "north", "carbon", hourly(soon - 3 * HOUR, [900] * 6 + [5] + [900] * 6))
    job = api.submit(runtime_s=1800, sites=["north"], deadline=time_from_now(9 * HOUR))

    def planned_hour():
        start = api.job(job)["start"]
        return start and (seconds_of(start) - soon) // HOUR

    eventually(lambda: planned_hour() == 3)
    put(api, "north", "carbon", hourly(soon, [900, 5, 900, 900]))
    eventually(lambda: planned_hour() == 1)
    api.cancel(job)


def test_a_job_is_placed_by_the_values_that_came_before_it(database_host):
    """The leader is held up, and so hears of both at once."""
    api = database_host
    api.wait(api.submit(runtime_s=0))
    with locked(api.database_url(), "calls") as await_writer:
        api.sql("NOTIFY sunward_calls")
        await_writer()
        put(api, "south", "carbon", lasting(this_hour(), 1))
        job = api.submit(runtime_s=1000)
    assert api.wait(job, "running")["site"] == "south"


def test_late_actuals_correct_the_ledger(start_controller):
    config = simulated_config(carbon_tax_per_tonne=50, corporation_tax_ratio=0.25)
    config["sites"][0].update(carbon=BY_PUT, price=BY_PUT)
    api = start_controller(config)
    start = this_hour() - 26 * HOUR
    rewind(api, start)
    job = api.wait(api.submit(runtime_s=2, sites=["north"], cores_per_task=8))["id"]

    def totals(query):
        query = f"?from={stamp(start)}&{query}"
        return {**api.get(f"/v1/dashboard/carbon{query}")["totals"],
                **api.get(f"/v1/dashboard/profit{query}")["totals"]}

    # An hour with more rows than one turn corrects.
    eventually(lambda: api.sql(f"""INSERT INTO ledger SELECT copy.* FROM ledger,
        generate_series(1, 600) AS number,
        jsonb_populate_record(ledger, jsonb_build_object('host', 'gone-' || number)) AS copy
        WHERE ledger.host = 'north-1' AND ledger.start = '{stamp(start + HOUR)}' RETURNING 1"""))
    before = totals(f"job={job}")
    assert before["estimated"] and before["carbon_kg"] == pytest.approx(before["energy_kwh"] * 0.48,
                                                                        rel=1e-2)
    put(api, "north", "carbon", lasting(start, 100))
    eventually(lambda: totals(f"job={job}")["carbon_kg"] < before["carbon_kg"])
    assert totals(f"job={job}")["estimated"], "its price is still a stand-in"
    put(api, "north", "price", lasting(start, 40))
    eventually(lambda: not totals("site=north")["estimated"])
    eventually(lambda: api.sql("SELECT count(*) FROM ledger_corrections") == "0")
    for query in (f"job={job}", "site=north&step=1h", "site=north&step=1d"):
        after = totals(query)
        assert after["carbon_kg"] == pytest.approx(after["energy_kwh"] * 0.1)
        assert after["energy_cost"] == pytest.approx(after["energy_kwh"] * 0.04)
        assert after["carbon_tax"] == pytest.approx(after["carbon_kg"] * 0.05)
    assert totals("site=north")["energy_kwh"] > 26 * 0.3
    assert api.sql("""SELECT count(*) FROM (SELECT sum(carbon_g) AS carbon_g, bool_or(estimated)
        AS estimated FROM ledger) AS whole, (SELECT span_s, sum(carbon_g) AS carbon_g,
        bool_or(estimated) AS estimated FROM ledger_by_site GROUP BY 1) AS sums
        WHERE abs(whole.carbon_g - sums.carbon_g) < 1e-6 AND NOT sums.estimated""") == "3"
    after = totals(f"job={job}")
    gain = after["revenue"] - after["energy_cost"] - after["carbon_tax"]
    assert after["corporation_tax"] == pytest.approx(0.25 * gain)
    assert (after["energy_kwh"], after["revenue"]) == (before["energy_kwh"], before["revenue"])


def test_late_weather_and_generation_correct_the_ledger(start_controller):
    """North learns late what south has known all along, and must end up with the same hours."""
    config = simulated_config()
    north, south = config["sites"]
    same = {"cooling": {"plant": "water-economizer"}, "carbon": {"constant": 300},
            "price": {"constant": 80}}
    north.update(same, weather=BY_PUT, generation=BY_PUT)
    south.update(same, weather={"constant": {"temperature_c": 33, "humidity_percent": 60}},
                 generation={"constant": 100})
    api = start_controller(config)
    start = this_hour() - 4 * HOUR
    rewind(api, start + HOUR - 60)

    def totals(site, first=1, last=3):
        query = f"?from={stamp(start + first * HOUR)}&to={stamp(start + last * HOUR)}&site={site}"
        return {**api.get(f"/v1/dashboard/carbon{query}")["totals"],
                **api.get(f"/v1/dashboard/profit{query}")["totals"]}

    before, first_minute, known = totals("north"), totals("north", 0, 1), totals("south")
    assert before["estimated"] and before["energy_kwh"] < 0.99 * known["energy_kwh"]
    for quantity, value in [("temperature", 33), ("humidity", 60), ("generation", 100)]:
        put(api, "north", quantity, lasting(start, value))
    eventually(lambda: api.sql("SELECT count(*) FROM ledger_corrections") == "0")
    after = totals("north")
    assert not after["estimated"]
    for key in ("it_energy_kwh", "energy_kwh", "onsite_energy_kwh", "water_l", "carbon_kg",
                "energy_cost"):
        assert after[key] == pytest.approx(known[key], rel=1e-4) and known[key] > 0, key
    assert totals("north", 0, 1) == first_minute


@pytest.mark.parametrize("size", [
    {"runtime_s": 2, "cores_per_task": 8},
    {"runtime_s": 4, "cores_per_task": 4,
     "shape": {"kind": "moldable", "cores_per_task": [4, 8], "speedup": [1, 2]}},
])
def test_another_sites_actuals_correct_a_saving(controller, size):
    job = controller.wait(controller.submit(**size))
    assert job["site"] == "north"

    def totals():
        return controller.get(f"/v1/dashboard/carbon?job={job['id']}")["totals"]

    before = totals()
    kwh = before["energy_kwh"]
    assert before["carbon_saved_kg"] == pytest.approx(kwh * (410 - 20) / 1000, 1e-2)
    put(controller, "south", "carbon", lasting(this_hour() - HOUR, 200))
    eventually(lambda: totals()["carbon_saved_kg"] == pytest.approx(kwh * (110 - 20) / 1000, 1e-2))
    assert totals()["carbon_kg"] == before["carbon_kg"]
