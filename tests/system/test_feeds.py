"""Live feeds, against a local mock of each service."""

import base64
import csv
import gzip
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from controller import (SUNWARD, Controller, eventually, seconds_of, simulated_config,
                        simulated_site, time_from_now)
from feed_mock import (DE_LU, HOUR, Answer, FeedMock, electricity_maps, energy_charts, entsoe,
                       entsoe_refusal, entsoe_series, neso, open_meteo, stamp, this_hour, watttime)

KEY = "s3cret/k+y&7781"
NOW = this_hour()
DAY = 24 * HOUR
SHORT_DAY = int(seconds_of("2026-03-28T23:00:00Z"))
LONG_DAY = int(seconds_of("2026-10-24T22:00:00Z"))
LBS_TO_G = 0.45359237


def fleet(**sites):
    return {**simulated_config(),
            "sites": [{**simulated_site(name, 300, 100, hosts=1), **settings}
                      for name, settings in sites.items()]}


def feed_of(api, site, name):
    """Once it has been tried."""
    def tried():
        return [feed for feed in api.get("/v1/feeds")["feeds"]
                if (feed["site"], feed["signal"]) == (site, name) and feed["last_attempt"]]

    return eventually(tried)[0]


def points(api, site, quantity, start=NOW - 3 * DAY, end=NOW + 3 * DAY):
    feed_of(api, site, "weather" if quantity == "temperature" else quantity)
    query = f"quantity={quantity}&from={stamp(start)}&to={stamp(end)}"
    return api.get(f"/v1/sites/{site}/points?{query}")["points"]


def values(stored):
    return [point["value"] for point in stored]


def steps(api, site, start, end, step="1h"):
    query = f"from={stamp(start)}&to={stamp(end)}&step={step}"
    return api.get(f"/v1/sites/{site}/series?{query}")["series"]


def site_now(api, name):
    return next(site for site in api.get("/v1/sites")["sites"] if site["name"] == name)


def paid_maps(call):
    if call.path.endswith("forecast"):
        return electricity_maps("forecast", NOW + 2 * HOUR, [250] * 24)
    if call.path.endswith("past-range"):
        return electricity_maps("data", NOW - 2 * DAY, [410] * 24)
    return electricity_maps("history", NOW - 22 * HOUR, [400] * 24)


def free_maps(call):
    if call.path.endswith("history"):
        return electricity_maps("history", NOW - 22 * HOUR, [50] * 24, zone="FR")
    return Answer({"error": "Your plan does not include this"}, 403)


def short_neso(call):
    if call.path.endswith("fw48h"):
        return neso(NOW, [(120, None)] * 30)
    return neso(NOW - DAY, [(100, 110)] * 48)


def prices(_):
    return entsoe(entsoe_series(NOW - DAY, 6, 60, {1: 10, 2: 20, 4: -5}),
                  entsoe_series(NOW - DAY, 6, 60, {1: 999}, sequence=2),
                  entsoe_series(NOW - DAY + 6 * HOUR, 4, 15, {1: 0, 2: 40, 3: 80, 4: 120}),
                  entsoe_series(SHORT_DAY, 92, 15, {1: 1}),
                  entsoe_series(LONG_DAY, 100, 15, {i: i for i in range(1, 101)}))


@pytest.fixture(scope="module")
def services():
    with FeedMock() as mock:
        yield mock


@pytest.fixture(scope="module")
def live(services, tmp_path_factory):
    """One controller with a site for each case."""
    directory = tmp_path_factory.mktemp("feeds")
    (directory / "paid.key").write_bytes(f"\ufeff{KEY}\r\n".encode())
    (directory / "free.key").write_text("free-key-1234")
    feed = services.feed
    direct = {"basis": "direct"}
    keyed = {"key_file": "paid.key"}
    bomb = Answer(gzip.compress(b" " * (17 << 20), 1), headers={"Content-Encoding": "gzip"})
    elsewhere = feed("elsewhere", "neso", lambda _: {})["feed"]["url"]
    config = fleet(
        paid={"carbon": {**feed("paid", "electricity-maps", paid_maps, zone="DE", **keyed),
                         **direct},
              "price": feed("entsoe", "entsoe", prices, zone="DE-LU", **keyed),
              "weather": feed("meteo", "open-meteo",
                              lambda _: open_meteo(NOW - DAY, [-5] * 24 + [38] * 48),
                              latitude=52.5, longitude=13.4),
              "cooling": {"plant": "water-economizer"}},
        free={"carbon": {**feed("free", "electricity-maps", free_maps, zone="fr",
                                key_file="free.key"), **direct},
              "price": feed("nodata", "entsoe",
                            lambda call: entsoe_refusal(f"No data for {call.query['securityToken']}"
                                                        .replace("&", "&amp;")),
                            zone=DE_LU, **keyed),
              "weather": feed("range", "open-meteo",
                              lambda _: Answer({"error": True, "reason": "Bad latitude"}, 400),
                              latitude=0, longitude=0)},
        astray={"carbon": {**feed("astray", "electricity-maps", paid_maps, zone="XX", **keyed),
                           **direct},
                "price": feed("moved", "entsoe",
                              lambda _: Answer("", 302, {"Location": elsewhere}), zone="DE-LU",
                              **keyed)},
        denied={"carbon": {**feed("denied", "electricity-maps",
                                  lambda call: Answer({"message": "x" * 480 + KEY}, 401),
                                  zone="DE", **keyed), **direct}},
        gb={"carbon": feed("gb", "neso", short_neso),
            "price": feed("spot", "energy-charts",
                          lambda _: energy_charts(NOW - DAY, HOUR, price=[-30] * 72),
                          zone="DE-LU")},
        empty={"carbon": feed("empty", "neso", lambda _: {}, zone="RG10"),
               "price": feed("second", "energy-charts", lambda _: {}, zone="FR")},
        bomb={"carbon": feed("bomb", "neso", lambda _: bomb)},
        charts={"carbon": feed("charts", "energy-charts",
                               lambda _: energy_charts(NOW - HOUR, 900,
                                                       co2eq=[380, 390, None, None],
                                                       co2eq_forecast=[1, 2, 370, None]),
                               zone="DE")})
    with Controller(directory, config) as controller:
        yield controller


def test_electricity_maps_gives_the_past_and_a_forecast_of_the_kind_asked_for(live, services):
    stored = points(live, "paid", "carbon")
    assert values(stored) == [410] * 24 + [400] * 24 + [250] * 24
    assert {(point["source"], point["accounting"], point["basis"]) for point in stored} == {
        ("electricity-maps", "average", "direct")}
    assert stored[-1]["estimated"] and not stored[0]["estimated"]
    call = services.calls_to("paid")[0]
    assert call.headers["auth-token"] == KEY
    assert call.query["emissionFactorType"] == "direct"
    assert call.query["shouldUseFallbackCallerLookup"] == "false"
    eventually(lambda: site_now(live, "paid")["carbon"]["g_per_kwh"] == 400)
    assert [feed["state"] for feed in site_now(live, "paid")["feeds"]][0] == "ok"


def test_a_free_key_of_its_own_does_without_a_forecast(live, services):
    feed = feed_of(live, "free", "carbon")
    assert feed["state"] == "ok" and "no forecast" in feed["note"]
    assert services.calls_to("free")[0].headers["auth-token"] == "free-key-1234"
    eventually(lambda: site_now(live, "free")["carbon"]["g_per_kwh"] == 50)
    tomorrow, = steps(live, "free", NOW + DAY, NOW + DAY + HOUR)
    assert (tomorrow["carbon_g_per_kwh"], tomorrow["estimated"]) == (50, True)


def test_a_short_horizon_is_used_and_what_follows_is_labelled(live):
    assert seconds_of(feed_of(live, "gb", "carbon")["covers_until"]) == NOW + 15 * HOUR
    eventually(lambda: site_now(live, "gb")["carbon"]["g_per_kwh"] == 120)
    hours = steps(live, "gb", NOW - HOUR, NOW + 30 * HOUR)
    assert [hour["carbon_g_per_kwh"] for hour in hours[:16]] == [110] + [120] * 15
    assert all(hour["estimated"] and 110 <= hour["carbon_g_per_kwh"] <= 120 for hour in hours[16:])


def test_energy_charts_falls_back_on_its_forecast_and_never_on_zero(live, services):
    stored = points(live, "charts", "carbon")
    assert [(point["value"], point["estimated"]) for point in stored] == [
        (380, False), (390, False), (370, True)]
    assert services.calls_to("charts")[0].query["country"] == "de"
    assert feed_of(live, "charts", "carbon")["note"] == "CC BY 4.0"


def test_omitted_prices_repeat_to_the_periods_end(live):
    assert values(points(live, "paid", "price"))[:6] == [10, 20, 20, -5, -5, -5]


def test_german_prices_come_from_the_first_auction(live, services):
    assert 999 not in values(points(live, "paid", "price"))
    query = services.calls_to("entsoe")[0].query
    assert query["classificationSequence_AttributeInstanceComponent.position"] == "1"
    assert (query["securityToken"], query["in_Domain"], query["out_Domain"]) == (KEY, DE_LU, DE_LU)


def test_resolutions_mix(live):
    feed_of(live, "paid", "price")
    start = NOW - DAY + 5 * HOUR

    def read(step):
        return [row["price_per_mwh"] for row in steps(live, "paid", start, start + 2 * HOUR, step)]

    eventually(lambda: read("15m") == [-5] * 4 + [0, 40, 80, 120])
    assert read("30m") == [-5, -5, 20, 100]
    assert read("1h") == [-5, 60]


def test_days_of_92_and_100_quarter_hours(live):
    assert len(points(live, "paid", "price", SHORT_DAY - HOUR, SHORT_DAY + 2 * DAY)) == 92
    assert [step["price_per_mwh"] for step in steps(live, "paid", LONG_DAY, LONG_DAY + 25 * HOUR,
                                                    "15m")] == list(range(1, 101))


def test_weather_is_asked_for_in_gmt_and_moves_the_pue(live, services):
    assert values(points(live, "paid", "temperature")) == [-5] * 24 + [38] * 48
    query = services.calls_to("meteo")[0].query
    assert (query["timezone"], query["timeformat"]) == ("GMT", "unixtime")
    eventually(lambda: steps(live, "paid", NOW, NOW + HOUR)[0]["temperature_c"] == 38)
    cold, hot = steps(live, "paid", NOW - HOUR, NOW + HOUR)
    assert hot["pue"] > cold["pue"] + 0.02 > 1


def test_a_day_of_negative_prices_pays_for_a_job(live):
    assert values(points(live, "gb", "price")) == [-30] * 72
    eventually(lambda: site_now(live, "gb")["price"]["per_mwh"] == -30)
    job = live.wait(live.submit(sites=["gb"]))
    totals = live.get(f"/v1/dashboard/profit?job={job['id']}")["totals"]
    assert totals["energy_cost"] == pytest.approx(totals["energy_kwh"] * -30 / 1000)
    assert totals["energy_cost"] < 0


def test_energy_charts_gets_two_calls_for_prices_a_minute(live, services):
    first = feed_of(live, "gb", "price")
    wait_s = int(live.sql("SELECT extract(epoch FROM service_free - attempted)::int FROM feeds"
                          " WHERE site = 'gb' AND signal = 'price'"))
    called = services.calls_to("second")
    assert wait_s >= 30
    assert not called or time.time() >= seconds_of(first["last_attempt"]) + 30


@pytest.mark.parametrize("site, name, cause", [
    ("empty", "carbon", "the reply is empty"),
    ("astray", "carbon", "for the zone DE, not XX"),
    ("denied", "carbon", "HTTP status 401; check the key"),
    ("bomb", "carbon", "larger than the limit"),
    ("free", "price", "No data for [key]"),
    ("astray", "price", "HTTP status 302"),
    ("free", "weather", "Bad latitude"),
])
def test_a_failure_is_shown_and_stores_nothing(live, site, name, cause):
    feed = feed_of(live, site, name)
    assert (feed["state"], feed["age_s"], feed["covers_until"]) == ("failing", None, None)
    assert cause in feed["last_error"]
    assert cause in live.log and cause in live.cli("feeds").stdout
    assert name == "weather" or site_now(live, site)[name]["estimated"]


def test_keys_stay_secret_and_a_refused_one_is_not_sent_again(live, services):
    for site, name in (("denied", "carbon"), ("free", "price"), ("astray", "price")):
        feed_of(live, site, name)
    shown = "".join((live.log, str(live.get("/v1/sites")), live.sql("TABLE feeds; TABLE world")))
    assert KEY[:4] not in shown
    assert not services.calls_to("elsewhere")
    # Each term tries once, and there is only one unless the machine has stalled.
    assert 1 <= len(services.calls_to("denied")) <= int(live.sql("SELECT term FROM installation"))


def test_watttime_logs_in_again_and_holds_back_an_outages_zeros(start_controller, monkeypatch):
    tokens = []
    past = [900] * 12 + [0] * 24 + [1000] * 12

    def respond(call):
        if call.path == "/login":
            assert base64.b64decode(call.headers["Authorization"].split()[1]) == b"ann:pass word"
            tokens.append(f"token-{len(tokens)}")
            return {"token": tokens[-1]}
        if call.headers["Authorization"] != f"Bearer {tokens[-1]}":
            return Answer({"error": "expired"}, 401)
        if call.path == "/v3/forecast":
            return watttime(NOW + HOUR, [800] * 12, forecast=True)
        return watttime(NOW - 20 * HOUR, past)

    monkeypatch.setenv("WATTTIME_LOGIN", "ann:pass word")
    with FeedMock() as mock:
        api = start_controller(fleet(ca={"carbon": mock.feed(
            "ca", "watttime", respond, zone="CAISO_NORTH", key_env="WATTTIME_LOGIN",
            interval_s=1)}))
        expected = pytest.approx([value * LBS_TO_G for value in past + [800] * 12])
        assert values(points(api, "ca", "carbon")) == expected
        assert site_now(api, "ca")["carbon"]["accounting"] == "marginal"
        assert len(tokens) == 1
        tokens.append("the first has expired")
        past += [0] * 24
        eventually(lambda: "held back" in (feed_of(api, "ca", "carbon")["note"] or ""))
        eventually(lambda: len(tokens) == 3)
        assert values(points(api, "ca", "carbon")) == expected
        assert len(tokens) == 3 and feed_of(api, "ca", "carbon")["last_error"] is None


def test_a_ban_and_the_values_outlast_a_restart(start_controller):
    with FeedMock() as mock:
        api = start_controller(fleet(gb={"carbon": mock.feed("gb", "neso", short_neso,
                                                             interval_s=1)}))
        stored = points(api, "gb", "carbon")
        mock.cases["gb"] = lambda _: Answer("<html>Bad gateway</html>", 502)
        eventually(lambda: feed_of(api, "gb", "carbon")["failures"] >= 2)
        mock.cases["gb"] = lambda _: Answer({"message": "Slow down"}, 429, {"Retry-After": 7200})
        eventually(lambda: "Slow down" in feed_of(api, "gb", "carbon")["last_error"])
        calls = len(mock.calls)
        api.restart()
        api.wait(api.submit())
        feed = feed_of(api, "gb", "carbon")
        assert seconds_of(feed["next_attempt"]) - seconds_of(feed["last_attempt"]) >= 7200
        assert feed["age_s"] >= 2 and len(mock.calls) == calls
        assert points(api, "gb", "carbon") == stored
        assert site_now(api, "gb")["carbon"]["g_per_kwh"] == 120


def test_deadlines_hold_with_every_feed_down_from_the_first_start(start_controller):
    with FeedMock() as mock, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        api = start_controller(fleet(dark={
            "carbon": mock.feed("hung", "neso", mock.hang),
            "price": mock.feed("keyless", "entsoe", prices, zone="FR", key_file="pasted-secret"),
            "weather": {"feed": {"service": "open-meteo", "url": nowhere, "latitude": 1,
                                 "longitude": 1}},
            "cooling": {"plant": "chiller"}}))
        deadline = time_from_now(45)
        job = api.wait(api.submit(deadline=deadline))
        assert job["state"] == "succeeded" and job["end"] <= deadline
        totals = api.get("/v1/dashboard/carbon")["totals"]
        assert totals["estimated"] and totals["carbon_kg"] > 0
        assert "connect" in feed_of(api, "dark", "weather")["last_error"]
        assert "key_file cannot be read" in feed_of(api, "dark", "price")["last_error"]
        assert "pasted-secret" not in api.log
        eventually(lambda: mock.calls_to("hung"))
        api.stop()


def test_only_the_leader_fetches_and_a_reload_starts_a_feed(database_host, start_controller):
    leader = database_host
    standby = start_controller(arguments=["--database", leader.database_url()])
    with FeedMock() as mock:
        leader.config["sites"][0]["carbon"] = mock.feed("gb", "neso", short_neso)
        leader.command()
        leader.process.send_signal(signal.SIGHUP)
        eventually(lambda: site_now(standby, "north")["carbon"]["g_per_kwh"] == 120)
        standby.wait(standby.submit())
        assert len(mock.calls) == 2


@pytest.mark.parametrize("sites, cause", [
    ({"a": {"carbon": {"feed": {"service": "watttime", "zone": "X", "key_env": "K"}}},
      "b": {"carbon": {"constant": 5, "accounting": "average"}}}, "cannot be ranked against"),
    ({"a": {"carbon": {"feed": {"service": "neso"}}},
      "b": {"carbon": {"feed": {"service": "electricity-maps", "zone": "DE", "key_env": "K"}}}},
     "b (average, lifecycle) cannot be ranked against a (average, direct)"),
    ({"a": {"carbon": {"feed": {"service": "neso"}, "basis": "lifecycle"}}}, "neso gives"),
    ({"a": {"carbon": {"feed": {"service": "entsoe"}}}}, "must be one of api, electricity-maps"),
    ({"a": {"carbon": {"feed": {"service": "neso", "interval_s": 5}}}}, "at least 300"),
    ({"a": {"carbon": {"feed": {"service": "neso", "zone": "../x"}}}}, "neso needs one such as"),
    ({"a": {"price": {"feed": {"service": "entsoe", "zone": "FR"}}}}, "key_file and key_env"),
    ({"a": {"price": {"feed": {"service": "entsoe", "zone": "FR", "key_env": "K",
                               "url": "http://feeds.invalid"}}}}, "must be https"),
    ({"a": {"weather": {"feed": {"service": "open-meteo"}}}}, "latitude and longitude"),
])
def test_a_bad_feed_is_refused_at_its_line(tmp_path, sites, cause):
    """The address cannot be listened on, so that no mistake here can reach a real service."""
    result = Controller(tmp_path, fleet(**sites), ["--listen", "nowhere"]).refusal()
    assert result.returncode == 2 and cause in result.stderr
    assert "fleet.json:" in result.stderr


@pytest.mark.skipif("SUNWARD_DATA" not in os.environ, reason="SUNWARD_DATA is not set")
def test_recorded_replies_are_stored_as_their_files_read(start_controller, monkeypatch):
    recorded = Path(os.environ["SUNWARD_DATA"], "api")
    keyed = {"key_env": "KEY"}
    cases = [
        ("electricitymaps/history.json", "carbon", "electricity-maps", {"zone": "DE", **keyed}),
        ("neso/national.json", "carbon", "neso", {}),
        ("watttime/historical.json", "carbon", "watttime", {"zone": "CAISO_NORTH", **keyed}),
        ("entsoe/BE_60M_15M_mix.xml", "price", "entsoe", {"zone": "BE", **keyed}),
        ("entsoe/DE_60M_15M_overlap.xml", "price", "entsoe", {"zone": "DE-LU", **keyed}),
        ("open-meteo/forecast_melbourne.json", "weather", "open-meteo",
         {"latitude": 0, "longitude": 0}),
    ]
    monkeypatch.setenv("KEY", "user:password")
    api = start_controller()
    with FeedMock() as mock:
        for number, (name, kind, service, settings) in enumerate(cases):
            body = (recorded / name).read_bytes()
            site = f"site{number}"
            api.config = fleet(**{site: {kind: mock.feed(
                site, service, lambda call: {"token": "t0ken"} if call.path == "/login" else body,
                **settings)}})
            api.command()
            api.process.send_signal(signal.SIGHUP)
            assert feed_of(api, site, kind)["last_error"] is None
            rows = list(csv.reader(subprocess.check_output(
                [SUNWARD, "signal", kind, recorded / name], text=True).splitlines()))[1:]
            stored = points(api, site, "temperature" if kind == "weather" else kind,
                            seconds_of(rows[0][0]), seconds_of(rows[-1][1]))
            assert [point["start"] for point in stored] == [row[0] for row in rows]
            assert values(stored) == pytest.approx([float(row[2]) for row in rows], rel=1e-5)
