"""Arrays, batches and graphs of jobs through the API."""

import json
import os
from pathlib import Path

import pytest

from controller import (FINAL_STATES, PATIENCE_S, await_state, eventually, seconds_of,
                        simulated_config, time_from_now)

DATA = Path(os.environ.get("SUNWARD_DATA", "unset"))
QUICK = {"command": ["true"], "runtime_s": 1}
LONG = {"command": ["true"], "runtime_s": 3600}


@pytest.fixture
def api(shared_controller):
    return shared_controller


def post(api, body, path="/v1/workflows", status=201, headers=None):
    reply = api.request("POST", path, body, headers)
    assert reply.status == status, reply.body
    return reply.json


def finish(api, workflow):
    return await_state(lambda: api.get(f"/v1/workflows/{workflow['id']}"), (), FINAL_STATES,
                       PATIENCE_S)


def cancel(api, workflow):
    api.change("DELETE", f"/v1/workflows/{workflow['id']}")
    return finish(api, workflow)


def jobs_of(api, workflow):
    return [api.job(job_id) for job_id in workflow["ids"]]


def assert_precedence(jobs):
    ends = {job["id"]: job["end"] for job in jobs}
    assert any(job["parents"] for job in jobs)
    for job in jobs:
        assert all(ends[parent] <= job["start"] for parent in job["parents"]), job


def most_at_once(jobs):
    return max(sum(other["start"] <= job["start"] < other["end"] for other in jobs) for job in jobs)


def test_a_nested_graph_runs_in_order_whatever_order_it_is_written_in(api):
    workflow = post(api, {**QUICK, "name": "whole", "env": {"A": "1"}, "jobs": [
        {"name": "last", "after": ["middle"]},
        {"name": "middle", "after": ["first"], "cores_per_task": 2, "jobs": [
            {"name": "one", "env": {"B": "2"}}, {"name": "two"},
            {"name": "three", "after": ["one"]}]},
        {"name": "first"}]})
    assert (workflow["kind"], workflow["name"], workflow["job_count"]) == ("workflow", "whole", 5)
    assert finish(api, workflow)["counts"]["succeeded"] == 5
    last, one, two, three, first = jobs = jobs_of(api, workflow)
    assert [job["name"] for job in jobs] == ["last", "middle/one", "middle/two", "middle/three",
                                             "first"]
    assert last["parents"] == [one["id"], two["id"], three["id"]]
    assert one["parents"] == two["parents"] == [first["id"]]
    assert (one["env"], one["cores_per_task"], one["tasks"]) == ({"A": "1", "B": "2"}, 2, 1)
    assert_precedence(jobs)
    assert {job["id"] for job in api.jobs(f"workflow={workflow['id']}")} == set(workflow["ids"])


def test_a_step_says_what_it_waits_for_and_falls_with_it(api):
    parent = api.submit(**LONG, name="simulate")
    child = api.submit(after=[parent])
    array = post(api, {**QUICK, "array": "1-3", "after": [child]}, "/v1/jobs")
    reason = f"It waits for job {parent} (simulate) to succeed."
    eventually(lambda: api.job(child)["reason"] == reason)
    assert (api.job(child)["state"], api.job(child)["after"]) == ("queued", [parent])
    assert api.get(f"/v1/jobs/{child}/explanation")["summary"] == reason
    api.cancel(parent)
    assert finish(api, array)["state"] == "cancelled"
    reason = f"It waited for job {parent} (simulate), which was cancelled."
    assert api.job(child)["reason"] == reason
    assert api.wait(api.submit(after=[array["id"]]))["state"] == "cancelled"


def test_a_failure_cancels_only_what_depends_on_it(api):
    workflow = post(api, {**QUICK, "jobs": [
        {"name": "slow", "runtime_s": 60, "time_limit_s": 1}, {"name": "fine"},
        {"name": "join", "after": ["slow", "fine"]}, {"after": ["join"]}, {"after": ["fine"]}]})
    assert finish(api, workflow)["state"] == "failed"
    assert [job["state"] for job in jobs_of(api, workflow)] == [
        "failed", "succeeded", "cancelled", "cancelled", "succeeded"]
    assert api.wait(api.submit(after=[workflow["ids"][1]]))["state"] == "succeeded"


def test_an_array_and_its_limit_survive_a_crash(controller):
    workflow = post(controller, {**QUICK, "jobs": [
        {"name": "gate", "runtime_s": 3600},
        {"name": "held", "array": "0-1", "after": ["gate"]},
        {"name": "sweep", "array": "0-10:2%2", "script": "\ufeffecho a\r\necho b\r\n"},
        {"name": "sum", "after": ["sweep"]}]})
    gate, _, _, *tasks, total = workflow["ids"]
    controller.wait(tasks[0], "running", "succeeded")
    controller.kill()
    controller.start()
    assert controller.wait(total)["state"] == "succeeded"
    jobs = [controller.job(job_id) for job_id in (*tasks, total)]
    assert [job["array_index"] for job in jobs] == [0, 2, 4, 6, 8, 10, None]
    assert jobs[3]["script"] == "echo a\necho b\n"
    assert most_at_once(jobs) == 2
    assert_precedence(jobs)
    assert controller.get(f"/v1/workflows/{workflow['id']}")["counts"]["queued"] == 2
    controller.cancel(gate)
    assert finish(controller, workflow)["counts"]["cancelled"] == 3


def test_a_deep_chain_is_cancelled_from_its_head(api):
    count = 20_000
    workflow = post(api, {**LONG, "deadline": time_from_now(86400), "jobs": [
        {"name": f"s{number}", "after": [f"s{number - 1}"] * (number > 0)}
        for number in range(count)]})
    eventually(lambda: api.job(workflow["ids"][-1])["reason"])
    api.cancel(workflow["ids"][0])
    assert finish(api, workflow)["counts"]["cancelled"] == count


def test_a_later_job_hurries_the_one_that_it_waits_for(start_controller):
    config = simulated_config()
    config["server_models"]["node"]["frequencies_ghz"] = [1.0, 2.0]
    api = start_controller(config)
    start = time_from_now(7200)
    parent = api.submit(**LONG, not_before=start, deadline=time_from_now(20 * 3600))
    assert api.wait(parent, "planned")["frequency_ghz"] == 1
    api.submit(**LONG, after=[parent], deadline=time_from_now(7200 + 7500))
    eventually(lambda: api.job(parent)["frequency_ghz"] == 2)
    assert seconds_of(api.job(parent)["end"]) <= seconds_of(start) + 3900


@pytest.mark.parametrize("jobs, field, words", [
    ([{"name": "a", "after": ["c"]}, {"name": "b", "after": ["a"]}, {"name": "c", "after": ["b"]}],
     "jobs[0].after", "cycle: a after c after b after a"),
    ([{"name": "g", "after": ["g/x"], "jobs": [{"name": "x"}]}], "jobs[0].jobs[0].after",
     "cycle: g/x after g/x"),
    ([{}, {"name": "b", "after": ["z"]}], "jobs[1].after", 'is named "z"'),
    ([{"name": "a"}, {"name": "a"}, {"after": ["a"]}], "jobs[2].after", "several jobs"),
    ([{}, {"after": [10**9]}], "jobs[1].after", "there is no job 1000000000"),
    ([{}, {"jobs": [{"name": "big", "cores_per_task": 99}]}], "jobs[1].jobs[0].cores_per_task",
     '(job "big")'),
    ([{"jobs": [{}], "task": 2}], "jobs[0].task", "unknown key"),
    ([{"project": "a"}, {"project": "b"}], "jobs[1].project", "the same"),
    ([{"array": "5-1"}], "jobs[0].array", "0-99"),
    ([{"array": "0-500000"}], "jobs[0].array", "limit of 500000"),
    ([{"array": "1-300000"}] * 2, "jobs", "limit of 500000"),
    ([{"script": "x" * 500_000, "jobs": [{}] * 1000}], "jobs", "limit of 256 MiB"),
    ([{"command": ["x" * 10_000], "array": "1-100000"}], "jobs", "limit of 256 MiB"),
    ([{"env": {"A B": "1"}}], "jobs[0].env", "name"),
    ([7], "jobs[0]", "an object"),
    ([], "jobs", "one or more"),
])
def test_a_refusal_names_the_job_and_stores_nothing(api, jobs, field, words):
    before = api.get("/v1/jobs?limit=1")["jobs"]
    problem = post(api, {**QUICK, "jobs": jobs}, status=422)
    assert problem["field"] == field
    assert words in problem["detail"]
    assert [job["id"] for job in api.get("/v1/jobs?limit=1")["jobs"]] == [
        job["id"] for job in before]


def test_a_key_makes_each_form_safe_to_repeat(api):
    parent = api.submit(**LONG)
    forms = [("/v1/jobs", {**QUICK, "after": [parent]}),
             ("/v1/jobs", {**QUICK, "after": [parent], "array": "1-3"}),
             ("/v1/workflows", {**QUICK, "jobs": [{"after": ["b"]}, {"name": "b"}]})]
    for number, (path, body) in enumerate(forms):
        key = {"Idempotency-Key": f"form-{number}"}
        first = post(api, body, path, headers=key)
        again = api.request("POST", path, dict(reversed(body.items())), key)
        assert again.headers["Idempotent-Replayed"] == "true"
        assert (again.json["id"], again.json.get("ids")) == (first["id"], first.get("ids"))
        assert post(api, {**body, "tasks": 2}, path, 422, key)["field"] == "Idempotency-Key"
    api.cancel(parent)
    finish(api, first)


def test_a_project_neither_sees_nor_waits_for_anothers(api):
    token = api.change("POST", "/v1/tokens",
                       {"name": "own", "role": "submitter", "projects": ["own"]}, 201)["token"]
    own = {"Authorization": f"Bearer {token}"}
    theirs = post(api, [{**LONG, "project": "theirs"}])
    for hidden in (theirs["id"], theirs["ids"][0]):
        problem = post(api, {**QUICK, "after": [hidden]}, "/v1/jobs", 422, own)
        assert problem["detail"] == f"after: there is no job {hidden}"
    for method in ("GET", "DELETE"):
        assert api.request(method, f"/v1/workflows/{theirs['id']}", headers=own).status == 404
    assert api.request("GET", f"/v1/jobs?workflow={theirs['id']}", headers=own).status == 404
    post(api, [{**QUICK, "project": "theirs"}], status=403, headers=own)
    mine = post(api, [LONG, LONG], headers=own)
    listed = api.request("GET", "/v1/workflows", headers=own).json["workflows"]
    assert [(entry["id"], entry["project"]) for entry in listed] == [(mine["id"], "own")]
    assert cancel(api, mine)["state"] == cancel(api, theirs)["state"] == "cancelled"


@pytest.mark.skipif(not DATA.is_dir(), reason="SUNWARD_DATA is not set")
@pytest.mark.parametrize("name", ["1000genome", "epigenomics", "montage"])
def test_a_recorded_workflow_keeps_its_edges(api, name):
    path, = (DATA / "workflows").glob(f"{name}*.json")
    tasks = json.loads(path.read_text())["workflow"]["specification"]["tasks"]
    workflow = json.loads(api.cli("submit", "--json", "--not-before=+1h", path).stdout)
    jobs = jobs_of(api, workflow)
    names = {job["id"]: job["name"] for job in jobs}
    assert {job["name"]: {names[parent] for parent in job["parents"]} for job in jobs} == {
        task["id"]: set(task["parents"]) for task in tasks}
    assert cancel(api, workflow)["counts"]["cancelled"] == len(tasks)


def test_the_commands_take_a_workflow_as_one(api, tmp_path):
    path = tmp_path / "flow.yaml"
    path.write_text("name: pair\ncommand: ['true']\nruntime_s: 1\njobs:\n"
                    "  - name: a\n  - {name: b, after: [a], array: 0-1}\n")
    assert "3 jobs" in api.cli("submit", "--dry-run", path).stdout
    done = api.cli("submit", "--wait", path)
    assert "3 succeeded" in done.stderr
    workflow = done.stdout.strip()
    assert "pair" in api.cli("workflows").stdout
    assert "b[1]" in api.cli("jobs", "--workflow", workflow).stdout
    assert "b[0]" in api.cli("logs", "--follow", workflow).stderr
    array = api.cli("submit", "--runtime=1h", "--array=1-5%1", "--after", workflow,
                    "true").stdout.strip()
    assert f"array {array}" in api.cli("cancel", array).stdout
    assert "5 cancelled" in api.cli("workflows", "--follow", array, status=1).stderr
    assert "no job 999999999" in api.cli("cancel", 999999999, status=2).stderr


def test_a_row_that_the_database_refuses_leaves_nothing_of_the_array(controller):
    array = {"command": ["true"], "runtime_s": 1, "array": "1-2000",
             "not_before": "2099-01-01T00:00:00Z"}
    controller.sql("ALTER TABLE jobs ADD CONSTRAINT unlucky CHECK (array_index <> 13)")
    assert "unlucky" in controller.change("POST", "/v1/workflows", array, 500)["detail"]
    assert controller.get("/v1/workflows")["workflows"] == controller.jobs() == []
    controller.sql("ALTER TABLE jobs DROP CONSTRAINT unlucky")
    assert len(controller.change("POST", "/v1/workflows", array, 201)["ids"]) == 2000
