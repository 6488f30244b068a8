"""The dashboards and the carbon policy."""

import time

import pytest

from controller import (COSTS, assert_adds_up, eventually, held_s, seconds_of, simulated_config,
                        simulated_site, time_from_now)
from feed_mock import HOUR, stamp, this_hour

J_PER_KWH = 3.6e6
PUE = 1.5
CORE_W = 20
LEADER_PATIENCE_S = 5
TAX = "virtual_carbon_tax_per_tonne"


def test_a_job_is_accounted_as_by_hand_and_all_rows_add_up(start_controller):
    api = start_controller(simulated_config(
        carbon_tax_per_tonne=50, operating_cost_per_core_hour=0.02, sales_tax_ratio=0.1,
        corporation_tax_ratio=0.25))
    first = api.submit(runtime_s=2, cores_per_task=4, project="alpha", home_site="south")
    second = api.submit(runtime_s=1, sites=["south"])
    api.wait(second)
    job = api.wait(first)
    figures = job["figures"]

    kwh = 4 * CORE_W * held_s(job) * PUE / J_PER_KWH
    core_hours = 4 * held_s(job) / 3600
    revenue = 4 * 2 / 3600 * 2.0 * 0.5
    costs = {"energy_cost": kwh * 0.1, "carbon_tax": kwh * 20e-6 * 50,
             "operating_cost": core_hours * 0.02, "sales_tax": revenue * 0.1}
    gain = revenue - sum(costs.values())
    expected = {"energy_kwh": kwh, "carbon_kg": kwh * 0.020, "revenue": revenue, **costs,
                "corporation_tax": gain * 0.25, "profit": gain * 0.75,
                "carbon_saved_kg": kwh * (0.800 - 0.020)}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert api.get(f"/v1/dashboard/profit?job={first}")["totals"] == pytest.approx(figures)

    since = stamp(this_hour() - 3 * HOUR + 1)
    for grouping in ("site", "project", "job", "job&limit=1"):
        report = api.get(f"/v1/dashboard/profit?from={since}&group_by={grouping}")
        assert_adds_up(report["groups"], report["totals"])
        assert_adds_up(report["series"], report["totals"])
    assert [(row["kind"], row["job"]) for row in report["groups"]] == [
        ("job", first), ("other", None), ("idle", None)]
    totals = report["totals"]
    assert totals["profit"] == pytest.approx(totals["revenue"] - sum(totals[key] for key in COSTS))
    assert (totals["simulated"], totals["modelled"], totals["synthetic"]) == (True, False, False)
    assert (report["currency"], report["widened"]) == ("EUR", True)
    projects = api.get("/v1/dashboard/profit?group_by=project&site=north")["groups"]
    assert [(row["kind"], row["project"]) for row in projects] == [
        ("project", "alpha"), ("idle", None)]


def test_days_of_idle_hosts_add_up_by_any_step(controller):
    controller.kill()
    start = time_from_now(-5 * 86400)[:10] + "T00:00:00Z"
    controller.sql(f"TRUNCATE ledger, ledger_by_site;"
                   f"UPDATE installation SET settled_until = '{start}'")
    controller.start()
    period = f"from={start[:11]}06:00+01:00&to={stamp(seconds_of(start) + 79 * HOUR)}"
    eventually(lambda: controller.get(f"/v1/dashboard/carbon?{period}")["series"])
    for step in ("1h", "6h", "day", "1w"):
        for grouping in ("time", "job"):
            query = f"{period}&step={step}&group_by={grouping}"
            report = controller.get(f"/v1/dashboard/carbon?{query}")
            hours = (seconds_of(report["to"]) - seconds_of(report["from"])) / 3600
            assert (hours, report["widened"]) == (74, False)
            assert report["totals"]["carbon_kg"] == pytest.approx(74 * 0.2 * PUE * (0.020 + 0.800))
            for row in report["series"]:
                hours = (seconds_of(row["end"]) - seconds_of(row["start"])) / 3600
                assert row["energy_kwh"] == pytest.approx(hours * 0.4 * PUE)


def test_a_large_settlement_outlives_its_leader_and_an_ended_job_does_not_wait(start_controller):
    hosts = 20
    config = {**simulated_config(), "sites": [simulated_site("north", 20, 100, hosts)]}
    api = start_controller(config)
    job_id = api.wait(api.submit(runtime_s=7200), "running")["id"]
    eventually(lambda: api.job(job_id)["attempts"][0]["started"])
    api.kill()
    start = time_from_now(-5 * 86400)[:10] + "T00:00:00Z"
    api.sql(f"""
        TRUNCATE ledger; UPDATE installation SET settled_until = '{start}';
        UPDATE attempts SET launched = '{start}', ready = '{start}', started = '{start}';
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT EXISTS (SELECT FROM jobs WHERE xmin = pg_current_xact_id()::xid);
            RETURN OLD;
        END $$;
        CREATE TRIGGER only_with_a_job BEFORE DELETE ON ledger_backlog
            FOR EACH ROW EXECUTE FUNCTION refuse()""")
    api.start()
    job_kwh = 2 * CORE_W / 1000
    assert api.wait(job_id)["figures"]["it_energy_kwh"] == pytest.approx(job_kwh)
    assert api.get("/v1/status")["settled_until"] == start
    api.kill()
    api.sql("DROP FUNCTION refuse CASCADE")
    api.start()
    eventually(lambda: api.get("/v1/status")["settled_until"] != start)
    period = f"from={start}&to={stamp(seconds_of(start) + 96 * 3600)}"
    totals = api.get(f"/v1/dashboard/carbon?{period}")["totals"]
    assert totals["it_energy_kwh"] == pytest.approx(96 * hosts * 0.1 + job_kwh)
    used = api.get(f"/v1/load?{period}")["sites"][0]["series"]
    assert [hour["used_w"] for hour in used[:3]] == pytest.approx([CORE_W, CORE_W, 0])


def test_synthetic_and_estimated_signals_are_labelled(start_controller, tmp_path):
    prices = tmp_path / "prices.csv"
    prices.write_text("time,price\n2020-01-01T00:00Z,50\n2020-01-01T01:00Z,50\n")
    config = simulated_config()
    config["sites"][0].update(carbon={"constant": 20, "synthetic": True},
                              price={"file": str(prices)})
    api = start_controller(config)
    assert "carbon intensity of north is synthetic" in api.log
    assert "price of north covers 2020-01-01T00:00:00Z" in api.log
    job = api.wait(api.submit())
    assert job["synthetic"] and job["figures"]["estimated"]
    groups = api.get("/v1/dashboard/carbon?group_by=site")["groups"]
    assert {row["site"]: row["synthetic"] for row in groups} == {"north": True, "south": False}
    for command in (["sites"], ["jobs"], ["jobs", job["id"]], ["explain", job["id"]]):
        assert "synthetic" in api.cli(*command).stdout


def test_the_policy_steers_jobs_and_survives_restarts(controller):
    def patch(changes):
        def once_in_force():
            asked = time.monotonic()
            reply = controller.change("PATCH", "/v1/policy", changes)
            assert reply["in_force"] or time.monotonic() - asked > LEADER_PATIENCE_S - 0.1
            return reply["in_force"] and reply

        return eventually(once_in_force)

    def chosen_site():
        return controller.wait(controller.submit(runtime_s=0.5))["site"]

    assert chosen_site() == "north"
    assert patch({TAX: 0})["status"][TAX] == 0
    controller.restart()
    assert chosen_site() == "south"
    assert patch({"sites": {"south": {TAX: 500}}})["overrides"] == {
        TAX: 0, "sites": {"south": {TAX: 500}}}
    assert chosen_site() == "north"

    del controller.config["sites"][1]
    controller.restart()
    restored = patch({TAX: None})
    assert (restored["policy"][TAX], restored["status"][TAX]) == (100, 100)
    assert TAX not in restored["overrides"] and not restored["overrides"].get("sites")
