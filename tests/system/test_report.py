"""Reports, and the sums that they and the dashboards are read from."""

import csv
import io
import json
import time

import pytest

from controller import (FIGURES, PATIENCE_S, Controller, eventually, held_s, seconds_of,
                        simulated_config)
from feed_mock import HOUR, stamp, this_hour
from test_data import as_submitter
from test_series import lasting, put, rewind
from test_vms_api import fleet, managed, vm, with_vms

DAY = 24 * HOUR
GROUPS = ("site", "project", "job", "vm")
ADDED = (*FIGURES, "scope2_location_kg", "scope2_market_kg", "contracted_energy_kwh", "sci_kg",
         "embodied_kg", "core_hours", "grid_energy_kwh", "network_energy_kwh", "water_l")
HOST_HOUR_G = 1e6 / (4 * 8760)
FORMULA = '=HYPERLINK("x"),é\n+1'
KEYS = "site, project, modelled, simulated, synthetic, estimated, traits"
SPAN = "date_bin(span * interval '1 second', start, '1970-01-05Z')"
SUMS = ("sum(energy_j), sum(measured_j), round(sum(carbon_g)::numeric, 3),"
        " round(sum(revenue)::numeric, 3), round(sum(embodied_g)::numeric, 3)")


def assert_sums_follow_the_ledger(api):
    owned = "owner <> 'idle' AND (span = 86400 OR span > 86400 AND owner = 'vm')"
    for table, keys, condition in (("site", KEYS, "span <= 604800"),
                                   ("owner", f"job_id, vm_uuid, {KEYS}", owned)):
        stored = (f"SELECT span_s, start, {keys}, sum(row_count), {SUMS} FROM ledger_by_{table}"
                  f" GROUP BY 1, 2, {keys}")
        fresh = (f"SELECT span, {SPAN}, {keys}, count(*), {SUMS} FROM ledger,"
                 f" unnest('{{3600, 86400, 604800, 2419200}}'::integer[]) AS span"
                 f" WHERE {condition} GROUP BY 1, 2, {keys}")
        assert api.sql(f"({stored} EXCEPT {fresh}) UNION ALL ({fresh} EXCEPT {stored})") == ""


def report(api, start, end, query=""):
    return api.get(f"/v1/report?from={stamp(start)}&to={stamp(end)}&{query}")


def by_site(api, start, end):
    return {row["site"]: row for row in report(api, start, end, "group_by=site")["rows"]}


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Has had jobs, VMs, a migration, a transfer, generation and a demand charge."""
    store = tmp_path_factory.mktemp("store")
    (store / "small").write_bytes(bytes(1 << 20))
    config = fleet(managed("mover", "south-1"), vm("big", "north-1", cpu_ghz=8), balancer="none",
                   revenue_per_vm_ghz_hour=0.1, carbon_tax_per_tonne=50, corporation_tax_ratio=0.2)
    config["server_models"]["node"].update(embodied_kg=1000, lifespan_years=4)
    config["network"]["links"][0].update(egress_price_per_gb=20, energy_kwh_per_gb=5)
    config["data"] = {"stores": {"archive": {"site": "south", "directory": str(store)}}}
    for site in config["sites"]:
        site.update(cooling={"plant": "chiller"},
                    weather={"constant": {"temperature_c": 25, "humidity_percent": 50}})
    config["sites"][0].update(generation={"constant": 50}, demand_charge={"per_kw": 14}, reporting={
        "location": {"daily": [100, 300], "basis": "direct"}, "residual_mix": {"constant": 500},
        "contracts": [{"name": "wind", "from": "2020", "to": "2200", "share_ratio": 0.5,
                       "g_per_kwh": 10}]})
    with Controller(tmp_path_factory.mktemp("busy"), config) as api:
        rewind(with_vms(api), this_hour() - 9 * DAY)
        jobs = [api.submit(project="red", name=FORMULA, runtime_s=2, cores_per_task=8),
                api.submit(project="blue", sites=["north"],
                           inputs=[{"store": "archive", "file": "small"}]),
                api.submit(tasks=2, sites=["south"])]
        api.wait_migration(api.migrate("mover", "north-2"))
        api.jobs_run = [api.wait(job, "succeeded") for job in jobs]
        api.restart()
        yield api


def at_rest(api, read):
    """What `read` gives between two settlements."""
    def attempt():
        before = api.get("/v1/status")["settled_until"]
        value = read()
        return before == api.get("/v1/status")["settled_until"] and value

    return eventually(attempt)


def test_all_totals_agree_with_each_other_and_the_ledger(busy):
    start, end = this_hour() - 8 * DAY - 5 * HOUR, this_hour() + 2 * HOUR
    period = f"from={stamp(start)}&to={stamp(end)}"
    reports, dashboards, stored = at_rest(busy, lambda: (
        [report(busy, start, end, f"group_by={group}") for group in GROUPS],
        [busy.get(f"/v1/dashboard/carbon?{period}&group_by={group}") for group in GROUPS],
        busy.sql("SELECT sum(energy_j) / 3.6e6, sum(carbon_g) / 1e3, sum(operating_cost)"
                 f" FROM ledger WHERE start >= '{stamp(start)}'")))
    totals = reports[0]["totals"]
    assert [totals["energy_kwh"], totals["carbon_kg"], totals["operating_cost"]] == pytest.approx(
        list(map(float, stored.split("|"))), rel=1e-12)
    assert all(totals[key] > 0 for key in ("network_energy_kwh", "onsite_energy_kwh", "water_l"))
    for group, given, drawn in zip(GROUPS, reports, dashboards):
        for key in ADDED:
            assert sum(row[key] for row in given["rows"]) == pytest.approx(totals[key], rel=1e-9)
            assert given["totals"][key] == pytest.approx(totals[key], rel=1e-9)
        rows = {(row["kind"], row[group]): row for row in given["rows"]}
        assert rows.keys() == {(row["kind"], row[group]) for row in drawn["groups"]}
        for row in drawn["groups"]:
            assert {key: rows[row["kind"], row[group]][key] for key in row} == pytest.approx(row)
    kinds = {row["kind"]: row for row in reports[1]["rows"]}
    assert kinds.keys() == {"project", "idle", "vms", "migrations"}
    assert kinds["idle"]["operating_cost"] > 0, "the demand charge"
    assert_sums_follow_the_ledger(busy)


def test_sci_has_each_owners_share_of_the_hardware(busy):
    start = this_hour() - 2 * HOUR
    hour = report(busy, start, start + HOUR)["totals"]
    assert hour["embodied_kg"] / 4 == pytest.approx(0.0285, abs=5e-5)
    rows = report(busy, start, start + 4 * HOUR, "group_by=job")["rows"]
    whole_host, hours_held = rows[0], held_s(busy.jobs_run[0]) / HOUR
    assert whole_host["core_hours"] == pytest.approx(8 * hours_held)
    assert whole_host["embodied_kg"] == pytest.approx(HOST_HOUR_G * hours_held / 1e3)
    assert whole_host["sci_kg"] == pytest.approx(whole_host["carbon_kg"]
                                                 + whole_host["embodied_kg"])
    assert whole_host["sci_g_per_core_hour"] == pytest.approx(
        1e3 * whole_host["sci_kg"] / whole_host["core_hours"])
    hours = float(busy.sql(
        f"SELECT sum(embodied_g) / {4 * HOST_HOUR_G} - extract(epoch FROM"
        " (SELECT settled_until FROM installation) - min(start)) / 3600 FROM ledger"))
    assert hours == pytest.approx(0, abs=1e-6), "owners and idle add up to the hosts' whole"


def test_csv_has_the_same_figures_and_runs_no_formula(busy):
    words = ["report", "--by", "job", "--project", "red", "--from", stamp(this_hour() - DAY),
             "--to", stamp(this_hour() + DAY)]
    [given] = json.loads(busy.cli(*words, "--json").stdout)["rows"]
    row, total = csv.DictReader(io.StringIO(busy.cli(*words, "--csv").stdout.lstrip("\ufeff")))
    assert (given["name"], row["name"], total["kind"]) == (FORMULA, "'" + FORMULA, "total")
    assert {key: float(row[key]) for key in ADDED} == {key: given[key] for key in ADDED}
    table = busy.cli(*words).stdout
    assert "(total)" in table and "simulated" in table and "Incomplete" in table
    assert busy.request("GET", "/v1/report?format=csv").headers["Content-Type"].startswith(
        "text/csv")


def test_a_project_sees_only_its_own(busy):
    red, blue, _ = busy.jobs_run
    headers = as_submitter(busy, "red")
    since = f"from={stamp(this_hour() - DAY)}"
    for route in ("report", "dashboard/carbon", "dashboard/profit"):
        for group in GROUPS:
            own = busy.request("GET", f"/v1/{route}?{since}&group_by={group}", None, headers).json
            [row] = own.get("rows") or own["groups"]
            assert row["energy_kwh"] == own["totals"]["energy_kwh"]
            assert row["energy_kwh"] == pytest.approx(red["figures"]["energy_kwh"], rel=1e-13)
        assert busy.request("GET", f"/v1/{route}?project=blue", None, headers).status == 403
        chosen = busy.get(f"/v1/{route}?{since}&project=blue")["totals"]
        assert chosen["energy_kwh"] == pytest.approx(blue["figures"]["energy_kwh"], rel=1e-13)
    for query, status in ((f"job={red['id']}", 200), (f"job={blue['id']}", 404), ("vm=big", 403)):
        assert busy.request("GET", f"/v1/dashboard/carbon?{query}", None, headers).status == status


@pytest.mark.parametrize("query, start, end", [
    ("period=2030-01&timezone=Europe/Berlin", "2029-12-31T23", "2030-01-31T23"),
    ("period=2030-03-31&timezone=Europe/Berlin", "2030-03-30T23", "2030-03-31T22"),
    ("period=2030-q2&timezone=Australia/Sydney", "2030-03-31T13", "2030-06-30T14"),
    ("period=2030&timezone=Asia/Kolkata", "2029-12-31T19", "2030-12-31T19"),
    ("from=2001-02-03&to=2001-02-04+08:00&timezone=America/Chicago", "2001-02-03T06",
     "2001-02-04T14")])
def test_periods_are_read_in_their_zone_and_unknown_outside_the_ledger(busy, query, start, end):
    given = busy.get("/v1/report?" + query.replace("+", "%20"))
    assert (given["from"][:13], given["to"][:13]) == (start, end)
    assert (given["totals"], given["rows"], given["complete"]) == (None, [], False)


def test_relative_periods_and_refusals(busy):
    def within_one_month():
        this, last, again = (json.loads(busy.cli("report", word, "month", "--json").stdout)
                             for word in ("this", "last", "this"))
        return this["from"] == again["from"] and (last, this)

    last, this = eventually(within_one_month)
    assert last["to"] == this["from"] and last["from"][8:] == "01T00:00:00Z"
    assert 28 * DAY <= seconds_of(last["to"]) - seconds_of(last["from"]) <= 31 * DAY
    # Just after midnight, its last minute has yet to be settled.
    eventually(lambda: busy.get("/v1/report?period=yesterday")["complete"], 60 + PATIENCE_S)
    for query in ("period=2030-13", "period=soon", "timezone=Mars", "group_by=time", "site=east",
                  "project=green", "from=2030-02-30", "period=2030&from=2030", "format=xls",
                  "from=2031&to=2030"):
        reply = busy.request("GET", f"/v1/report?{query}")
        assert (reply.status, reply.json["field"]) == (422, query.split("=")[0])


def test_scope_2_by_hand(start_controller):
    """Each site draws 0.3 kWh an hour, and north generates a third of that."""
    start = this_hour() // DAY * DAY - 3 * DAY
    term = {"from": stamp(start), "to": stamp(start + 2 * DAY)}
    config = simulated_config()
    config["sites"][0].update(generation={"constant": 100}, reporting={
        "location": {"yearly": {"2001": 900, "2002": 400}, "basis": "direct"},
        "residual_mix": {"constant": 600},
        "contracts": [{"name": "hydro", **term, "share_ratio": 0.25, "g_per_kwh": 20},
                      {"name": "certificates", **term, "energy_mwh": 0.004, "g_per_kwh": 0}]})
    api = start_controller(config)
    rewind(api, start)
    days = [by_site(api, start + day * DAY, start + (day + 1) * DAY) for day in range(3)]
    north = [day["north"] for day in days]
    assert [row["scope2_location_kg"] for row in north] == pytest.approx([4.8 * 0.4] * 3)
    assert [row["contracted_energy_kwh"] for row in north] == pytest.approx([4.8, 1.2 + 0.4, 0])
    assert [row["scope2_market_kg"] for row in north] == pytest.approx(
        [1.2 * 0.02, 1.2 * 0.02 + 3.2 * 0.6, 4.8 * 0.6])
    assert [row["scope2_market_basis"] for row in north] == [
        "contracts", "contracts residual-mix", "residual-mix"]
    assert (north[0]["scope2_location_basis"], north[0]["estimated"]) == ("factor direct", True)
    assert by_site(api, start, start + 3 * DAY)["north"]["scope2_market_kg"] == pytest.approx(
        sum(row["scope2_market_kg"] for row in north))
    south = days[0]["south"]
    assert south["scope2_market_kg"] == south["scope2_location_kg"] == pytest.approx(7.2 * 0.8)
    assert (south["scope2_market_basis"], south["estimated"]) == ("grid-average", False)
    assert [south[key] for key in ("water_l", "embodied_kg", "sci_kg")] == [None] * 3

    del api.config["sites"][0]
    later = by_site(api.restart(), start, start + DAY)
    assert [(row["scope2_location_basis"].split()[:2], row["estimated"])
            for row in (later["north"], later["south"])] == [
        (["signal", "departed-site"], True), (["signal", "unstated-basis"], False)]


def test_a_marginal_signal_is_never_scope_2(start_controller):
    start = this_hour() - 5 * HOUR
    config = simulated_config()
    config["sites"][0]["carbon"]["accounting"] = "marginal"
    api = start_controller(config)
    rewind(api, start)
    for row in by_site(api, start, start + HOUR).values():
        assert (row["scope2_location_kg"], row["scope2_market_kg"]) == (None, None)
        assert row["carbon_kg"] > 0 and row["carbon_basis"].startswith("marginal")
    assert "marginal signal is no Scope 2" in api.cli("report", "--from", stamp(start)).stdout

    config["sites"][0]["carbon"]["accounting"] = "average"
    config["sites"][1]["reporting"] = {"location": {"constant": 500}}
    api.restart()
    sites = by_site(api, start, start + HOUR)
    assert sites["north"]["scope2_location_kg"] is None, "its past was priced as marginal"
    assert sites["south"]["scope2_location_kg"] == pytest.approx(0.3 * 0.5)
    assert report(api, start, start + HOUR)["totals"]["scope2_location_kg"] is None

    put(api, "north", "carbon", lasting(start, 100), accounting="average")
    eventually(lambda: by_site(api, start, start + HOUR)["north"]["scope2_location_kg"]
               == pytest.approx(0.3 * 0.1))
    assert_sums_follow_the_ledger(api)


@pytest.mark.parametrize("reporting, problem", [
    ({"location": {"constant": 1, "accounting": "marginal"}}, "location: is marginal"),
    ({"residual_mix": {"feed": {"service": "api"}}}, "residual_mix.feed"),
    ({"location": {"yearly": {"30": 1}}}, "location.yearly"),
    ({"contracts": [{"name": "a", "from": "2030", "to": "2031", "g_per_kwh": 0}]}, "share_ratio"),
    ({"contracts": [{"name": "a", "from": "today", "to": "2031", "g_per_kwh": 0,
                     "share_ratio": 1}]}, "contracts[0].from")])
def test_wrong_settings_are_refused(tmp_path, reporting, problem):
    config = simulated_config()
    config["sites"][0]["reporting"] = reporting
    refusal = Controller(tmp_path, config).refusal()
    assert refusal.returncode == 2 and problem in refusal.stderr


def test_the_largest_and_the_rest_stay_right_through_changes(controller):
    """Enough rows that jobs are looked for by their bounds, which for most periods mislead."""
    start = this_hour() - 80 * DAY
    controller.sql(f"""
        INSERT INTO ledger (span_s, start, host, site, owner, job_id, vm_uuid, project, modelled,
            simulated, synthetic, estimated, it_energy_j, energy_j, carbon_g, water_l, revenue,
            energy_cost, carbon_tax, operating_cost, sales_tax, corporation_tax, carbon_saved_g,
            cost_saved)
        SELECT 3600, to_timestamp({start} + (id % 200 * 3 + part * 151) * 3600), 'h',
            CASE WHEN id % 7 = 0 AND part < 3 THEN 'south' ELSE 'north' END,
            CASE WHEN id > 40 THEN 'job' ELSE 'vm' END::owner_kind,
            CASE WHEN id > 40 THEN id ELSE 0 END, CASE WHEN id > 40 THEN '' ELSE 'u' || id END,
            CASE WHEN id > 40 THEN 'p' || id % 2 ELSE '(vms)' END, false, true, false, id % 3 = 0,
            id, id, hashint4(id * 9 + part) & 65535, 0, hashint4(id + 9999 * part) & 65535,
            0, 0, 0, 0, 0, 0, 0
        FROM generate_series(1, 5600) AS id, generate_series(0, 5) AS part;
        UPDATE ledger SET carbon_g = carbon_g * 3, estimated = false WHERE job_id % 11 = 0;
        UPDATE ledger SET estimated = false WHERE job_id <> 0;
        UPDATE ledger SET estimated = true, carbon_g = 1e6 + energy_j WHERE job_id = 77;
        DELETE FROM ledger WHERE job_id % 13 = 1""")
    assert_sums_follow_the_ledger(controller)
    for first, last, step in ((0, 1400, "1w"), (101, 1103, "1d"), (300, 330, "1h")):
        since, until = stamp(start + first * HOUR), stamp(start + last * HOUR)
        for route, figure in (("carbon", "carbon_g"), ("profit", "revenue")):
            for group, key, site in (("job", "job_id", ""), ("job", "job_id", "north"),
                                     ("vm", "vm_uuid", "")):
                chosen = (f"FROM ledger WHERE start >= '{since}' AND start < '{until}'"
                          f" AND owner = '{group}' AND site LIKE '{site}%'")
                ranked = [line.split("|") for line in controller.sql(
                    f"SELECT {key}, sum(energy_j), bool_or(estimated) {chosen} GROUP BY 1"
                    f" ORDER BY sum({figure}) DESC, 1").splitlines()]
                rows = controller.get(
                    f"/v1/dashboard/{route}?from={since}&to={until}&step={step}&limit=4"
                    f"&group_by={group}" + (site and f"&site={site}"))["groups"]
                assert [str(row.get("vm_uuid") or row["job"]) for row in rows
                        if row["kind"] == group] == [line[0] for line in ranked[:4]]
                [other] = [row for row in rows if row["kind"] == "other"]
                assert round(other["energy_kwh"] * 3.6e6) == sum(int(j) for _, j, _ in ranked[4:])
                assert other["estimated"] == any(line[2] == "t" for line in ranked[4:])
    rows = report(controller, start, int(time.time()), "group_by=job")["rows"]
    assert [str(row["job"]) for row in rows if row["job"]] == controller.sql(
        "SELECT DISTINCT job_id FROM ledger WHERE job_id <> 0 ORDER BY 1").split()
