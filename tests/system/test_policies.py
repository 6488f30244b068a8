"""The classic policies, in the simulator and live."""

import json

import pytest

from controller import seconds_of, simulated_config
from test_simulate import DATA, EXAMPLE, REFERENCE, needs_data, read_rows, run, simulate, write_rows

START = "2030-01-01T00:00:00Z"
NAMES = ("fcfs sjf ljf xf graham conservative easy olb met mct kpb switching min-min max-min "
         "sufferage greenest least-energy least-carbon most-profit sjf+mct+easy").split()


def site(name, model, **settings):
    return {"name": name, "carbon": {"constant": 100}, "price": {"constant": 50},
            "cooling": {"pue": 1}, "hosts": [{"name": name, "model": model, "count": 1}],
            **settings}


def model(cores=1, **settings):
    return {"cores": cores, "memory_gib": 8, "frequencies_ghz": [2], "power_w": [0, 100],
            **settings}


def write_scenario(folder, jobs, models, sites=None):
    """Unless told otherwise, each model has a site of its name with one host."""
    write_rows(folder / "jobs.csv", jobs)
    path = folder / "scenario.json"
    path.write_text(json.dumps({
        "policy": {"forecast": "oracle"}, "server_models": models,
        "sites": sites or [site(name, name) for name in models],
        "workload": {"jobs": {"file": "jobs.csv", "start": START}}}))
    return path


def schedule(scenario, scheduler):
    """Each job's row, in the file's order, with its start in seconds."""
    path = scenario.with_name("runs.csv")
    simulate(scenario, "--scheduler", scheduler, "--schedule", path)
    rows = sorted(read_rows(path), key=lambda row: int(row["job"]))
    return [{**row, "start": seconds_of(row["start"]) - seconds_of(START)} for row in rows]


def starts(folder, scheduler, cores, jobs):
    """Jobs are (submit, cores, requested, actual)."""
    keys = ("submit", "tasks", "runtime_s", "actual_runtime_s")
    scenario = write_scenario(folder, [dict(zip(keys, job)) for job in jobs], {"m": model(cores)})
    return [row["start"] for row in schedule(scenario, scheduler)]


def unlike_machines(folder, runtimes_s):
    """A job for each row, all submitted at once, and a machine for each column."""
    jobs = [{"submit": 0, "runtime_s": max(row),
             **{f"runtime_s_by_model.m{index}": value for index, value in enumerate(row)}}
            for row in runtimes_s]
    return write_scenario(folder, jobs, {f"m{i}": model() for i in range(len(runtimes_s[0]))})


@pytest.mark.parametrize("order, expected", [
    ("fcfs", [0, 100, 130, 180]),
    ("sjf", [0, 120, 150, 100]),
    ("ljf", [0, 150, 100, 180]),
    ("xf", [0, 100, 150, 130]),
])
def test_orders(tmp_path, order, expected):
    jobs = [(0, 1, 100, 100), (1, 1, 30, 30), (50, 1, 50, 50), (90, 1, 20, 20)]
    assert starts(tmp_path, order, 1, jobs) == expected


@pytest.mark.parametrize("backfilling, expected", [
    ("none", [0, 100, 200, 300, 300]),
    ("conservative", [0, 100, 200, 300, 4]),
    ("easy", [0, 100, 253, 3, 4]),
    ("graham", [0, 100, 253, 3, 4]),
])
def test_who_may_delay_the_second_in_line(tmp_path, backfilling, expected):
    jobs = [(0, 3, 100, 100), (1, 4, 100, 100), (2, 5, 100, 100), (3, 1, 250, 250), (4, 1, 50, 50)]
    assert starts(tmp_path, backfilling, 5, jobs) == expected


@pytest.mark.parametrize("backfilling, expected",
                         [("easy", [0, 100, 200]), ("graham", [0, 502, 2])])
def test_only_list_scheduling_delays_the_first_in_line(tmp_path, backfilling, expected):
    jobs = [(0, 1, 100, 100), (1, 2, 100, 100), (2, 1, 500, 500)]
    assert starts(tmp_path, backfilling, 2, jobs) == expected


def test_conservative_reservations_move_up_after_an_early_end(tmp_path):
    jobs = [(0, 2, 1000, 10), (1, 2, 100, 100), (2, 2, 100, 100)]
    assert starts(tmp_path, "conservative", 2, jobs) == [0, 10, 110]


@pytest.mark.parametrize("placement, runtimes_s, expected", [
    ("olb", [[90, 10], [10, 90], [50, 50]], "010"),
    ("met", [[10, 11], [10, 11], [10, 11]], "000"),
    ("mct", [[10, 11], [10, 11], [10, 11]], "010"),
    # Of ten machines, only the two fastest count.
    ("kpb", [[10, 11] + [12] * 8] * 4, "0101"),
    # MCT until the load is even, then MET until it is not.
    ("switching", [[100, 200], [200, 100], [40, 45], [40, 45], [40, 45]], "01001"),
    ("min-min", [[20, 25], [10, 90]], "10"),
    ("max-min", [[20, 25], [10, 90]], "00"),
    ("min-min", [[10, 12], [11, 90]], "00"),
    ("sufferage", [[10, 12], [11, 90]], "10"),
])
def test_placement_on_unlike_machines(tmp_path, placement, runtimes_s, expected):
    rows = schedule(unlike_machines(tmp_path, runtimes_s), placement)
    assert "".join(row["site"][1:] for row in rows) == expected


@pytest.mark.parametrize("goal, expected", [
    ("greenest", ("clean", 0, 2)),
    ("least-energy", ("cool", 0, 1)),
    ("least-carbon", ("windy", 12 * 3600, 1)),
    ("most-profit", ("cheap", 0, 1)),
])
def test_goals(tmp_path, goal, expected):
    warm = {"cooling": {"pue": 1.5}}
    sites = [site("clean", "m", carbon={"constant": 50}, **warm), site("cool", "m"),
             site("windy", "m", carbon={"daily": [900, 10]}, **warm),
             site("cheap", "m", carbon={"constant": 900}, price={"constant": 20}, **warm)]
    jobs = [{"submit": 0, "runtime_s": 3600, "deadline": 20 * 3600}]
    scenario = write_scenario(tmp_path, jobs, {"m": model(frequencies_ghz=[1, 2])}, sites)
    [row] = schedule(scenario, goal)
    assert (row["site"], row["start"], float(row["frequency_ghz"])) == expected


def test_the_measures_of_service(tmp_path):
    jobs = [{"submit": submit, "tasks": cores, "runtime_s": runtime_s, "deadline": 100}
            for submit, cores, runtime_s in [(0, 3, 100), (20, 1, 5)]]
    sites = [site("used", "m"), site("spare", "small")]
    scenario = write_scenario(tmp_path, [{**job, "sites": "used"} for job in jobs],
                              {"m": model(3), "small": model()}, sites)
    expected = {"makespan_s": 105, "mean_completion_s": 102.5, "weighted_completion_s": 101.25,
                "mean_flow_s": 92.5, "max_wait_s": 80, "mean_bounded_slowdown": (1 + 8.5) / 2,
                "mean_tardiness_s": 2.5, "load_imbalance": 1 / 3}
    report = simulate(scenario, "--scheduler", "fcfs")
    assert {key: report[key] for key in expected} == pytest.approx(expected)


def test_every_name_runs_the_example():
    reports = simulate(EXAMPLE, "--scheduler", ",".join(NAMES))
    assert [(report["scheduler"], report["jobs"]) for report in reports] == [
        (name, 210) for name in NAMES]


@pytest.mark.parametrize("name, message", [
    ("sjf+ljf", "sjf and ljf are each a kind of order"),
    ("sjf+", 'not ""'),
    ("cpa+easy", "min-min"),
])
def test_a_bad_name_is_refused(name, message):
    done = run(EXAMPLE, "--scheduler", name)
    assert done.returncode == 2 and message in done.stderr


def test_a_composed_policy_runs_live_and_explains_itself(start_controller):
    config = simulated_config(scheduler="sjf+mct+easy")
    usual = next(iter(config["server_models"]))
    config["server_models"]["quick"] = config["server_models"][usual]
    config["sites"][-1]["hosts"][0]["model"] = "quick"
    controller = start_controller(config)
    job = controller.wait(
        controller.submit(runtime_s=9000, runtime_s_by_model={"quick": 1}), "succeeded")
    assert job["site"] == config["sites"][-1]["name"]
    assert job["runtime_s_by_model"] == {"quick": 1}
    assert "complete it first" in controller.get(f"/v1/jobs/{job['id']}/explanation")["summary"]
    for runtimes, message in [({"quik": 1}, "no server model"), ({"quick": "1"}, "a number")]:
        body = {"command": ["true"], "runtime_s": 5, "runtime_s_by_model": runtimes}
        reply = controller.request("POST", "/v1/jobs", body)
        assert reply.status // 100 == 4 and message in reply.json["detail"]


def makespans(folder, instance, policies, longest_s):
    """Time is counted in whole seconds, so the matrix is scaled to make a second negligible."""
    _, machines, _, *values = map(float, (DATA / "etc" / instance).read_text().split())
    scale = longest_s / max(values)
    seconds = [max(1, round(value * scale)) for value in values]
    rows = [seconds[i:i + int(machines)] for i in range(0, len(seconds), int(machines))]
    reports = simulate(unlike_machines(folder, rows), "--scheduler", ",".join(policies))
    return [report["makespan_s"] / scale for report in (reports if policies[1:] else [reports])]


@needs_data
def test_the_makespans_of_the_braun_matrices(tmp_path):
    published = read_rows(DATA / "etc" / "makespans.csv")
    assert len(published) == 12
    for row in published:
        instance = row.pop("instance")
        policies = [name.replace("_", "-") for name in row]
        coarse = makespans(tmp_path, instance, policies, 1e6)
        for policy, found, text in zip(policies, coarse, row.values()):
            expected = pytest.approx(float(text), rel=1e-5)
            # Rounding can turn a near tie; a finer scale takes longer and settles it.
            assert found == expected or makespans(tmp_path, instance, [policy], 3e7) == [expected]


@needs_data
def test_easy_matches_the_replay_of_the_ctc_log():
    report = simulate(REFERENCE / "kth-replay.json", "--set", "sites.0.hosts.0.count=338", "--set",
                      f"workload.jobs.file={DATA / 'jobs' / 'CTC-SP2.easy-replay.swf.gz'}")
    assert report["jobs"] == 77199
    assert report["mean_wait_s"] == pytest.approx(14272.6, rel=0.03)


@pytest.mark.parametrize("policy", ["fcfs", "sjf+mct+easy", "min-min+conservative", "least-carbon"])
def test_a_projects_quota_holds(tmp_path, policy):
    jobs = [{"submit": 0, "runtime_s": 100, "project": "lab"}] * 3
    scenario = write_scenario(tmp_path, jobs, {"a": model(2), "b": model(2)})
    quota = {"sharing": {"projects": {"lab": {"max_cores": 1}}}}
    scenario.write_text(json.dumps(json.loads(scenario.read_text()) | quota))
    assert sorted(row["start"] for row in schedule(scenario, policy)) == [0, 100, 200]
