"""The Carbon Aware SDK's routes."""

import time

import pytest

from controller import Controller, seconds_of, simulated_config

DAY = "2024-03-10"


@pytest.fixture(scope="module")
def controller(tmp_path_factory):
    """North has a file of ten days at 100 and then one that falls by the hour; south is daily."""
    directory = tmp_path_factory.mktemp("emissions")
    rows = [f"2024-03-{day:02}T{hour:02}:00Z,{100 if day < 10 else 80 - hour}"
            for day in range(1, 11) for hour in range(24)]
    (directory / "carbon.csv").write_text("\n".join(["time,carbon_g_per_kwh", *rows]))
    config = simulated_config()
    config["sites"][0]["carbon"] = {"file": "carbon.csv"}
    config["sites"][1]["carbon"] = {"daily": [300, 70, 200, 400]}
    with Controller(directory, config) as started:
        yield started


def test_ratings_over_a_period_and_the_best_of_them(controller):
    period = f"time={DAY}T05:30:00.000Z&toTime={DAY}T07:00:00%2B00:00"
    ratings = controller.get(f"/emissions/bylocations?location=north&location=south&{period}")
    assert [(item["location"], item["time"][11:16], item["rating"], item["duration"])
            for item in ratings] == [
        ("north", "05:00", 75, "01:00:00"), ("north", "06:00", 74, "01:00:00"),
        ("south", "05:00", 300, "01:00:00"), ("south", "06:00", 70, "01:00:00")]
    assert controller.get(
        f"/emissions/bylocations/best?location=north&location=south&{period}") == ratings[-1:]
    assert controller.get(f"/emissions/bylocation?location=north&{period}") == ratings[:2]


def test_no_time_means_now_and_no_data_means_204(controller):
    before = time.time()
    [rating] = controller.get("/emissions/bylocation?location=south")
    assert before - 3600 < seconds_of(rating["time"]) <= time.time()
    assert controller.get("/emissions/bylocation?location=north")[0]["estimated"]
    reply = controller.request("GET", "/emissions/bylocation?location=north&time=2020-01-01T00:00Z")
    assert (reply.status, reply.body) == (204, b"")


def test_the_average_weighs_by_time(controller):
    period = {"location": "north", "startTime": f"{DAY}T00:30:00Z", "endTime": f"{DAY}T02:00:00Z"}
    query = "&".join(f"{key}={value}" for key, value in period.items())
    average = controller.get(f"/emissions/average-carbon-intensity?{query}")
    assert average["carbonIntensity"] == pytest.approx((80 * 0.5 + 79) / 1.5)
    assert period.items() <= average.items()
    assert controller.change("POST", "/emissions/average-carbon-intensity/batch", [period]) == [
        average]


def test_the_current_forecast_finds_the_best_window(controller):
    [forecast] = controller.get(
        "/emissions/forecasts/current?location=south&windowSize=420"
        "&dataStartAt=2040-01-01T00:00Z&dataEndAt=2040-01-02T00:00Z")
    assert len(forecast["forecastData"]) == 18
    assert forecast["optimalDataPoints"] == [{
        "location": "south", "timestamp": "2040-01-01T06:00:00Z", "duration": 420,
        "value": pytest.approx((6 * 70 + 200) / 7)}]
    assert len(controller.get("/emissions/forecasts/current?location=south")[0][
        "forecastData"]) == 24


def test_an_earlier_forecast_knows_nothing_that_came_later(controller):
    [forecast] = controller.change("POST", "/emissions/forecasts/batch", [
        {"location": "north", "requestedAt": "2024-03-09T23:30:00Z"}])
    assert [point["value"] for point in forecast["forecastData"]] == pytest.approx([100] * 24)


@pytest.mark.parametrize("path, cause", [
    ("/emissions/bylocation", "location: is required"),
    ("/emissions/bylocations?location=north&location=mars", '"mars"'),
    ("/emissions/bylocation?location=south&time=2000-01-01T00:00Z&toTime=2030-01-01T00:00Z",
     "50000 values"),
    (f"/emissions/average-carbon-intensity?location=north&startTime={DAY}T00:00Z", "endTime"),
    (f"/emissions/average-carbon-intensity?location=north&endTime={DAY}T00:00Z", "startTime"),
    ("/emissions/average-carbon-intensity?location=north&startTime=2020-01-01T00:00Z"
     "&endTime=2020-01-02T00:00Z", "covers only"),
    ("/emissions/forecasts/current?location=south&windowSize=2000", "windowSize"),
])
def test_bad_input_is_a_400_that_names_its_cause(controller, path, cause):
    assert cause in controller.change("GET", path, status=400)["detail"]


def test_only_the_operator_opens_them_to_clients_without_a_token(controller, start_controller):
    opened = start_controller(arguments=["--public-emissions"])
    for path in ("/emissions/bylocation?location=south", "/locations"):
        assert controller.request("GET", path, headers={"Authorization": None}).status == 401
        assert opened.request("GET", path, headers={"Authorization": None}).status == 200
    assert opened.request("GET", "/v1/sites", headers={"Authorization": None}).status == 401
    assert opened.get("/locations").keys() == {"north", "south"}
