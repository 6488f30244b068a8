"""`sunward simulate` on jobs that wait for each other."""

import json
import random

import pytest

from controller import seconds_of, simulated_config
from test_simulate import DATA, needs_data, read_rows, run, simulate, write_rows

START = "2030-01-01T00:00:00Z"
HOUR_S = 3600


def scenario(folder, jobs_file, carbon=(500,), hosts=2, policy=None, **settings):
    config = simulated_config(forecast="oracle", **(policy or {}))
    site = config["sites"][0]
    site["carbon"] = {"daily": list(carbon)}
    site["hosts"][0]["count"] = hosts
    config.update(sites=[site],
                  workload={"jobs": {"file": str(jobs_file), "start": START, **settings}})
    (folder / "scenario.json").write_text(json.dumps(config))
    return folder / "scenario.json"


def replay(path, *arguments):
    """The report, and each job's start and end in seconds, with its cores."""
    report = simulate(path, "--schedule", path.with_name("runs.csv"), *arguments)
    return report, {row["job"]: (seconds_of(row["start"]) - seconds_of(START),
                                 seconds_of(row["end"]) - seconds_of(START), int(row["cores"]))
                    for row in read_rows(path.with_name("runs.csv"))}


def most_at_once(runs):
    return max(sum(cores for start, end, cores in runs if start <= moment < end)
               for moment, _, _ in runs)


FALLING = [1000 - 40 * hour for hour in range(24)]


def chain(folder, **keys):
    path = folder / "flow.json"
    path.write_text(json.dumps({**keys, "jobs": [
        {"name": "a", "runtime_s": HOUR_S}, {"name": "b", "runtime_s": 2 * HOUR_S, "after": ["a"]},
        {"name": "c", "runtime_s": HOUR_S, "after": ["b"]}]}))
    return path


@pytest.mark.parametrize("keys, settings", [
    ({"deadline": "2030-01-01T20:00:00Z"}, {}), ({}, {"policy": {"default_slack_s": 16 * HOUR_S}})])
def test_each_step_of_a_chain_gets_its_share_of_the_slack(tmp_path, keys, settings):
    """Later is always cleaner, so each step takes all that it is given: 4, 8 and 4 hours."""
    report, runs = replay(scenario(tmp_path, chain(tmp_path, **keys), FALLING, **settings))
    assert report["late"] == 0
    for name, hour in (("a", 5), ("b", 15), ("c", 20)):
        assert (hour - 1) * HOUR_S < runs[name][1] <= hour * HOUR_S


def test_without_a_deadline_no_step_is_delayed(tmp_path):
    _, runs = replay(scenario(tmp_path, chain(tmp_path), FALLING))
    assert [runs[name][0] for name in "abc"] == [0, HOUR_S, 3 * HOUR_S]


def test_a_stage_wider_than_the_fleet_is_left_the_time_that_it_needs(tmp_path):
    path = tmp_path / "flow.json"
    path.write_text(json.dumps({"deadline": "2030-01-01T14:00:00Z", "runtime_s": HOUR_S, "jobs": [
        {"name": "a"}, {"name": "wide", "array": "1-80", "after": ["a"]}]}))
    report, _ = replay(scenario(tmp_path, path, FALLING, hosts=1))
    assert (report["jobs"], report["late"]) == (81, 0)


def test_a_step_does_not_know_of_one_that_is_not_submitted_yet(tmp_path):
    rows = [{"name": "a", "submit": 0, "runtime_s": HOUR_S, "deadline": 20 * HOUR_S, "after": ""},
            {"name": "b", "submit": 9 * HOUR_S, "runtime_s": HOUR_S, "deadline": 13 * HOUR_S,
             "after": "a"}]
    report, runs = replay(scenario(tmp_path, write_rows(tmp_path / "jobs.csv", rows), FALLING))
    assert 9 * HOUR_S <= runs["a"][0] and runs["a"][1] <= runs["b"][0]
    assert report["late"] == 0


@pytest.mark.parametrize("seed, scheduler", enumerate(["cpa", "cpa", "cpa-greedy", "easy"]))
def test_random_graphs_keep_precedence_capacity_limits_and_work(tmp_path, seed, scheduler):
    chance = random.Random(seed)
    rows = [{"name": f"j{number}", "submit": chance.randrange(4) * HOUR_S,
             "runtime_s": chance.randint(60, 3000), "actual_runtime_s": chance.randint(60, 3000),
             "time_limit_s": 30 if chance.random() < 0.03 else "",
             "cores_per_task": 99 if chance.random() < 0.01 else chance.randint(1, 8),
             "array": chance.choice(["", "", "", "1-5%2"]),
             "after": " ".join(f"j{parent}" for parent in
                               chance.sample(range(number), min(number, chance.randrange(3))))}
            for number in range(150)]
    path = write_rows(tmp_path / "jobs.csv", chance.sample(rows, len(rows)))
    report, runs = replay(scenario(tmp_path, path, FALLING, slack_s=6 * HOUR_S),
                          "--scheduler", scheduler)
    ends = {}  # of those that succeeded
    for row in rows:
        names = [row["name"] + f"_{index}" for index in "12345"] if row["array"] else [row["name"]]
        parents = row["after"].split()
        if row["cores_per_task"] > 8 or not all(parent in ends for parent in parents):
            assert not any(name in runs for name in names)
            continue
        own = [runs[name] for name in names]
        assert most_at_once(own) <= 2 * row["cores_per_task"]
        for start, end, _ in own:
            assert start >= max([row["submit"], *(ends[parent] for parent in parents)])
            assert end - start == (row["time_limit_s"] or row["actual_runtime_s"])
        if not row["time_limit_s"]:
            ends[row["name"]] = max(end for _, end, _ in own)
    assert most_at_once(runs.values()) <= 16
    assert report["cancelled"] > 0
    assert report["jobs"] + report["cancelled"] + report["refused"] == sum(
        5 if row["array"] else 1 for row in rows)


@pytest.mark.parametrize("after, words", [("b", "cycle: a after b after a"), ("z", 'named "z"')])
def test_a_bad_graph_is_refused_by_name(tmp_path, after, words):
    rows = [{"name": "a", "submit": 0, "runtime_s": 1, "after": after},
            {"name": "b", "submit": 0, "runtime_s": 1, "after": "a"}]
    done = run(scenario(tmp_path, write_rows(tmp_path / "jobs.csv", rows)))
    assert done.returncode == 2
    assert words in done.stderr and "jobs.csv" in done.stderr


@needs_data
@pytest.mark.parametrize("name", ["1000genome", "epigenomics", "montage"])
def test_a_recorded_workflow_runs_in_order_and_in_time(tmp_path, name):
    path, = (DATA / "workflows").glob(f"{name}*.json")
    tasks = json.loads(path.read_text())["workflow"]["specification"]["tasks"]
    report, runs = replay(scenario(tmp_path, path, FALLING, slack_s=6 * HOUR_S))
    assert (report["jobs"], report["late"]) == (len(tasks), 0)
    assert all(runs[parent][1] <= runs[task["id"]][0]
               for task in tasks for parent in task["parents"])
