"""Jobs' files and requirements through the API and the clients, on simulated hosts."""

import hashlib
import random

import pytest

from controller import Controller, eventually, simulated_config, time_from_now
from test_simulate import read_rows, run, simulate, write_rows

MIB = 1 << 20


def data_config(store, **settings):
    """The stores are at south, which is dirtier than north and 0.01 Gbit/s away from it."""
    config = simulated_config()
    config["server_models"]["node"].update(architecture="x86_64", labels=["ssd"])
    config["network"] = {"links": [{"between": ["north", "south"], "gbit_per_s": 0.01,
                                    "egress_price_per_gb": 20, "energy_kwh_per_gb": 5}]}
    place = {"site": "south", "directory": str(store)}
    config["data"] = {"stores": {"archive": place, "secret": {**place, "projects": ["red"]},
                                 "results": {**place, "writable": True}},
                      **settings}
    return config


@pytest.fixture(scope="module")
def controller(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    (store / "small").write_bytes(bytes(MIB))
    with open(store / "large", "wb") as file:
        file.truncate(1000 * MIB)
    (store / "link").symlink_to(store / "small")
    config = data_config(store, project_limit_gib=4 / 1024)
    with Controller(tmp_path_factory.mktemp("data"), config) as started:
        yield started


def as_submitter(controller, project):
    token = controller.change("POST", "/v1/tokens", {
        "name": f"{project}-{random.randrange(10**9)}", "role": "submitter", "projects": [project],
    }, 201)
    return {"Authorization": f"Bearer {token['token']}"}


def post_job(controller, query="", headers=None, **fields):
    spec = {"command": ["true"], "runtime_s": 60, **fields}
    return controller.request("POST", f"/v1/jobs{query}", spec, headers)


def test_an_upload_belongs_to_its_project(controller):
    red, blue = as_submitter(controller, "red"), as_submitter(controller, "blue")
    content = random.randbytes(2 * MIB + 1)
    saved = controller.request("PUT", "/v1/uploads/in/a.bin", content, red).json
    assert (saved["project"], saved["sha256"]) == ("red", hashlib.sha256(content).hexdigest())
    assert controller.request("GET", "/v1/uploads/in/a.bin", None, red).body == content
    assert controller.request("GET", "/v1/uploads", None, red).json["uploads"] == [saved]
    assert controller.request("GET", "/v1/uploads", None, blue).json["uploads"] == []
    assert controller.request("GET", "/v1/uploads?project=red", None, blue).status == 403
    for method in ("GET", "DELETE"):
        assert controller.request(method, "/v1/uploads/in/a.bin", None, blue).status == 404
        assert controller.request(method, "/v1/uploads/in/a.bin?project=red", None,
                                  blue).status == 403
    assert post_job(controller, headers=blue, inputs=[{"upload": "in/a.bin"}]).status == 422
    secret = [{"store": "secret", "file": "small"}]
    assert post_job(controller, headers=blue, inputs=secret).status == 422
    eventually(lambda: post_job(controller, "?dry_run=true", red, inputs=secret).status == 200)
    stores = controller.request("GET", "/v1/stores", None, blue).json["stores"]
    assert [store["name"] for store in stores] == ["archive"]


def test_an_output_belongs_to_the_project_of_its_job(controller):
    red, blue = as_submitter(controller, "red"), as_submitter(controller, "blue")
    job = controller.wait(controller.submit(project="red"))["id"]
    # Simulated hosts return nothing, so an upload is made into the job's output.
    controller.change("PUT", "/v1/uploads/result?project=red", b"bytes")
    controller.sql(f"UPDATE files SET job_id = {job} WHERE name = 'result'")
    path = f"/v1/jobs/{job}/outputs"
    for method, query in (("GET", ""), ("GET", "?name=result"), ("DELETE", "?name=result")):
        assert controller.request(method, path + query, None, blue).status == 404
    inputs = [{"job": str(job), "file": "result"}]
    assert post_job(controller, headers=blue, inputs=inputs).status in (404, 422)
    assert controller.request("GET", f"{path}?name=result", None, red).body == b"bytes"
    assert controller.request("DELETE", f"{path}?name=result", None, red).status == 200
    assert controller.get(path)["outputs"] == []


def test_limits_on_uploads(controller):
    path = "/v1/uploads/{}?project=limits".format
    assert controller.request("PUT", path("a"), bytes(3 * MIB)).status == 200
    assert controller.request("PUT", path("a"), b"x" * 3 * MIB).status == 200
    full = controller.request("PUT", path("b"), bytes(2 * MIB))
    assert full.status == 409 and "project_limit_gib" in full.json["detail"]
    assert controller.request("PUT", path("b"), bytes(64 * MIB + 1)).status == 413
    assert controller.request("PUT", path("a/../b"), b"").status == 422
    assert controller.request("DELETE", path("a")).status == 200
    assert controller.request("PUT", path("b"), bytes(2 * MIB)).status == 200


def test_a_waiting_job_keeps_its_upload_from_change_and_expiry(start_controller, tmp_path):
    controller = start_controller(data_config(tmp_path, keep_s=1))

    def submit_before_it_expires():
        controller.change("PUT", "/v1/uploads/used", b"one")
        return post_job(controller, inputs=[{"upload": "used"}],
                        not_before=time_from_now(3600)).json.get("id")

    job = eventually(submit_before_it_expires)
    controller.change("PUT", "/v1/uploads/used", b"one")
    controller.change("PUT", "/v1/uploads/unused", b"one")
    controller.change("PUT", "/v1/uploads/used", b"two", 409)
    controller.change("DELETE", "/v1/uploads/used", None, 409)
    eventually(lambda: [file["name"] for file in controller.listed("uploads")] == ["used"])
    controller.cancel(job)
    eventually(lambda: controller.sql("SELECT count(*) FROM file_chunks") == "0")


@pytest.mark.parametrize("fields, field, cause", [
    ({"inputs": [{"store": "archive", "file": "../small"}]}, "inputs[0].file", "relative path"),
    ({"inputs": [{"store": "archive", "file": "/small"}]}, "inputs[0].file", "relative path"),
    ({"inputs": [{"store": "archive", "file": "link"}]}, "inputs[0]", "symbolic links"),
    ({"inputs": [{"store": "nowhere", "file": "a"}]}, "inputs[0]", "nowhere"),
    ({"inputs": [{"upload": "absent"}]}, "inputs[0]", "absent"),
    ({"inputs": [{"url": "a"}]}, "inputs[0].url", "unknown key"),
    ({"inputs": [{"upload": "a/x"}, {"upload": "b/x"}]}, "inputs[1]", "same place"),
    ({"outputs": [{"path": "../a"}]}, "outputs[0].path", "relative path"),
    ({"outputs": [{"path": "a", "store": "archive"}]}, "outputs[0]", "not writable"),
    ({"outputs": [{"path": "a", "size_bytes": 1e9}]}, "outputs[0]", "send it to a store"),
    ({"outputs": [{"path": "a", "store": "results"}], "array": "1-2"}, "outputs[0]", "%j"),
    ({"architecture": "riscv64"}, "architecture", "riscv64"),
    ({"labels": ["ssd", "gpu"]}, "labels", "gpu"),
    ({"host_memory_gib": 33}, "host_memory_gib", "33"),
])
def test_refusals(controller, fields, field, cause):
    reply = post_job(controller, **fields)
    assert (reply.status, reply.json["field"]) == (422, field)
    assert cause in reply.json["detail"]


def test_the_explanation_shows_why_the_nearer_site_wins(controller):
    inputs = [{"store": "archive", "file": "large"}]
    quote = controller.change("POST", "/v1/jobs?dry_run=true",
                              {"command": ["true"], "runtime_s": 60, "inputs": inputs})
    assert quote["chosen"]["site"] == "south"
    assert [verdict["rule"] for verdict in quote["ruled_out"]] == ["transfer"]
    size_gb = 1000 * MIB / 1e9
    assert quote["alternatives"][0]["transfer"] == pytest.approx(
        {"duration_s": 839, "size_gb": size_gb, "energy_kwh": 5 * size_gb,
         "egress_cost": 20 * size_gb})
    assert quote["alternatives"][0]["cost"] > 20 * size_gb
    shown = controller.cli("submit", "--dry-run", "--runtime", "60", "--input", "archive:large",
                           "--labels", "ssd", "--architecture", "x86_64", "true").stdout
    assert "839 s, egress 21" in shown


def test_the_ledger_books_a_transfer(controller):
    job = controller.wait(controller.submit(inputs=[{"store": "archive", "file": "small"}],
                                            sites=["north"]))
    assert job["figures"]["operating_cost"] == pytest.approx(20 * MIB / 1e9)
    assert job["figures"]["network_energy_kwh"] == pytest.approx(5 * MIB / 1e9, rel=1e-4)
    assert not any(link["transfers"] for link in controller.get("/v1/links")["links"])


def test_a_step_takes_the_size_of_the_output_that_it_reads(controller):
    def post(file):
        return controller.request("POST", "/v1/workflows", {
            "command": ["true"], "runtime_s": 1, "jobs": [
                {"name": "make", "outputs": [{"path": "made", "size_bytes": 1234}]},
                {"name": "use", "inputs": [{"job": "make", "file": file}]}]})

    assert 'returns no output "maid"' in post("maid").json["detail"]
    assert post("made").status == 201
    use, make = controller.jobs()[:2]
    [file] = controller.wait(use["id"], "succeeded")["inputs"]
    assert (file["job"], file["size_bytes"]) == (str(make["id"]), 1234)


def test_the_clients(controller, tmp_path):
    content = b"a\0\377"
    (tmp_path / "a b@c=d").write_bytes(content)
    (tmp_path / "empty").write_bytes(b"")
    names = ("a b@c=d", "empty")
    for name in names:
        controller.cli("upload", tmp_path / name)
    assert "a b@c=d" in controller.cli("files").stdout
    fetch = ("download", "--uploads", "--to", tmp_path / "back", *names)
    controller.cli(*fetch)
    assert [(tmp_path / "back" / name).read_bytes() for name in names] == [content, b""]
    assert "--force" in controller.cli(*fetch, status=2).stderr
    controller.cli("files", "--delete", "empty")
    assert "empty" not in controller.cli("files").stdout
    job = controller.cli("submit", "--runtime", "1", "--input", tmp_path / "a b@c=d", "--input",
                         "archive:small=in/b", "--output", "out@2kB", "true").stdout
    job = controller.wait(int(job))
    assert [(file["path"], file["size_bytes"]) for file in job["inputs"] + job["outputs"]] == [
        ("a b@c=d", 3), ("in/b", MIB), ("out", 2000)]
    assert "No such file" in controller.cli("submit", "--runtime", "1", "--input",
                                            tmp_path / "absent", "true", status=2).stderr
    assert "0.01" in controller.cli("links").stdout


def test_a_jobs_csv_has_files_and_requirements(tmp_path):
    config = {**data_config(tmp_path), "workload": {"jobs": {"file": "jobs.csv"}}}
    scenario = Controller(tmp_path, config)
    scenario.command()
    job = {"submit": "2030-01-01T00:00:00Z", "runtime_s": 60, "inputs": "", "labels": "ssd"}
    write_rows(tmp_path / "jobs.csv", [
        {**job, "name": "light"},
        {**job, "name": "heavy", "inputs": "archive:a@1GB archive:b@250MB"},
        {**job, "name": "sizeless", "inputs": "archive:a"},
        {**job, "name": "unmet", "labels": "gpu"}])

    def ends(*arguments):
        simulate(scenario.config_path, "--schedule", tmp_path / "runs.csv", *arguments)
        return {row["job"]: (row["site"], row["end"][14:19])
                for row in read_rows(tmp_path / "runs.csv")}

    assert ends() == {"light": ("north", "01:00"), "heavy": ("south", "01:10")}
    assert ends("--set", "data.plan_transfers=false")["heavy"] == ("north", "17:40")
    warnings = run(scenario.config_path).stderr
    assert "needs its size" in warnings and 'label "gpu"' in warnings


def test_a_workflow_leaves_time_for_its_last_transfer(tmp_path):
    """Power is cleaner the later it is, so the first step takes all the slack that it is given."""
    config = {**data_config(tmp_path), "workload": {"jobs": {"file": "jobs.csv"}}}
    write_rows(tmp_path / "carbon.csv", [
        {"time": f"2030-01-01T{hour:02}:00:00Z", "carbon": 900 - 30 * hour} for hour in range(24)])
    config["sites"][0]["carbon"] = {"file": "carbon.csv"}
    config["policy"]["forecast"] = "oracle"
    scenario = Controller(tmp_path, config)
    scenario.command()
    job = {"submit": "2030-01-01T00:00:00Z", "runtime_s": 600, "sites": "north"}
    write_rows(tmp_path / "jobs.csv", [
        {**job, "name": "first", "after": "", "inputs": "", "deadline": ""},
        {**job, "name": "last", "after": "first", "inputs": "archive:a@36GB",
         "deadline": "2030-01-01T10:00:00Z"}])
    result = simulate(scenario.config_path)
    assert (result["jobs"], result["late"]) == (2, 0)
    assert simulate(scenario.config_path, "--set", "data.plan_transfers=false")["late"] == 1
