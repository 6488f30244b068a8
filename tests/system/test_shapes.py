"""Jobs that change their size, pause and move, in a replay and on a served fleet."""

import json

import pytest
from controller import eventually, simulated_config, time_from_now
from feed_mock import HOUR, this_hour
from small_world import hourly, hours_of, job, refusal, replay, site, write_scenario
from test_series import hourly as hourly_points, put
from test_simulate import read_rows, run

VALLEYS = [100, 900, 100, *[900] * 45]


def rows(folder):
    return [(round(hours_of(row["start"]), 1), round(hours_of(row["end"]), 1), int(row["cores"]))
            for row in read_rows(folder / "runs.csv")]


def valley_sites(folder):
    return [site(carbon=hourly(folder / "carbon.csv", VALLEYS, "carbon_g_per_kwh"))]


def test_the_schedule_has_a_row_for_each_run(tmp_path):
    report, _ = replay(tmp_path, [job("a", hours=1.99, deadline=5)],
                       "--set", "workload.jobs.freedoms.preemptible=true",
                       sites=valley_sites(tmp_path))
    assert rows(tmp_path) == [(0, 1, 1), (2, 3, 1)]
    assert (report["jobs"], report["suspensions"], report["late"]) == (1, 1, 0)


def test_a_workload_is_made_malleable(tmp_path):
    replay(tmp_path, [job("a", hours=4.9, deadline=3)],
           "--set", "workload.jobs.freedoms={malleable: true, serial_ratio: 0}",
           sites=valley_sites(tmp_path))
    assert [cores for _, _, cores in rows(tmp_path)] == [2, 1, 2]


def test_a_shape_is_read_from_its_column(tmp_path):
    shape = "{kind: evolving, cores_per_task: [1, 4], runtime_s: [1800, 1800]}"
    replay(tmp_path, [job("a", cores_per_task=4, shape=shape)])
    assert rows(tmp_path) == [(0, 0.5, 1), (0.5, 1, 4)]


@pytest.mark.parametrize("shape, cause", [
    ("{kind: moldable, tasks: [2, 4], speedup: [1, 2]}", "own size"),
    ("{kind: moldable, tasks: [1, 2], speedup: [1]}", "must have 1 items"),
    ("{kind: moldable, tasks: [1, 1], speedup: [1, 2]}", "twice"),
    ("{kind: moldable, tasks: [1, 1.5], speedup: [1, 2]}", "whole numbers"),
    ("{kind: malleable, tasks: [1], cores_per_task: [1], speedup: [1]}", "not used"),
    ("{kind: evolving, cores_per_task: [1], runtime_s: [5]}", "sum of the phases"),
    ("{kind: evolving, cores_per_task: [2], runtime_s: [3600]}", "largest phase"),
    ("malleable", "shape"),
])
def test_a_wrong_shape_is_refused_with_its_cause(tmp_path, shape, cause):
    assert cause in refusal(tmp_path, [job("a", shape=shape)])


def test_two_shapes_for_a_workload_are_refused(tmp_path):
    done = run(write_scenario(tmp_path, [job("a")]),
               "--set", "workload.jobs.freedoms={malleable: true, moldable: true}")
    assert done.returncode == 2 and "one shape" in done.stderr


def test_a_suspended_job_outlives_a_restart(start_controller):
    api = start_controller(simulated_config(save_mib_per_s=1e6))
    first_hour = this_hour()  # the same for every forecast, though the hour may turn

    def forecast(values):
        put(api, "north", "carbon", hourly_points(first_hour, values, estimated=True))

    forecast([1, 1, 1, 900, 900, 900, 900, 900])
    ids = [api.submit(runtime_s=3000, preemptible=True, sites=["north"],
                      deadline=time_from_now(6 * HOUR)) for _ in range(2)]
    for job_id in ids:
        api.wait(job_id, "running")
    forecast([900, 900, 900, 1, 1, 1, 1, 1])
    for job_id in ids:
        api.wait(job_id, "suspended")
    api.restart()
    assert [entry["id"] for entry in api.jobs("state=suspended")] in (ids, ids[::-1])
    assert "suspended" in api.cli("explain", str(ids[0])).stdout
    runs = api.get("/v1/timeline")["runs"]
    assert {run["job"] for run in runs if run["state"] == "suspended"} == set(ids)
    loads = api.get("/v1/load")["sites"]
    assert sum(hour["planned_w"] for load in loads for hour in load["series"]) > 0
    api.cancel(ids[1])
    api.wait(ids[1], "cancelled")
    forecast([1, 1, 1, 900, 900, 900, 900, 900])
    assert len(api.wait(ids[0], "running")["attempts"]) == 1


def test_a_migratable_job_leaves_a_drained_host(start_controller):
    api = start_controller()
    shape = "{kind: moldable, cores_per_task: [1, 2], speedup: [1, 2]}"
    submitted = json.loads(api.cli("submit", "--json", "--runtime", "1h", "--migratable",
                                   "--sites", "north", "--shape", shape, "--", "true").stdout)
    job_id = submitted["id"]
    (first,) = api.wait(job_id, "running")["hosts"]
    api.cli("drain", first)
    eventually(lambda: api.job(job_id)["hosts"] != [first])
    api.restart()
    eventually(lambda: api.sql("SELECT course::json->>'moves' FROM jobs").strip() == "1")
    (attempt,) = api.job(job_id)["attempts"]
    assert [(share["host"] != first, share["cores"]) for share in attempt["hosts"]] == [(True, 2)]
