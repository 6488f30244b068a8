"""Tokens, roles, project scope, TLS and the audit log."""

import http.client
import json
import re
import shutil
import signal
import ssl
import subprocess
from pathlib import Path

import pytest

from controller import Controller, eventually, simulated_config, time_from_now

SPEC = {"command": ["true"], "runtime_s": 1}
LADDER = ("viewer", "submitter", "operator", "admin")

# For each path and method, the least role; with a star if a project's token may use it too.
RIGHTS = {
    "/v1/jobs": {"get": "viewer*", "post": "submitter*"},
    "/v1/jobs/{id}": {"get": "viewer*", "delete": "submitter*"},
    "/v1/jobs/{id}/logs": {"get": "viewer*"},
    "/v1/jobs/{id}/explanation": {"get": "viewer*"},
    "/v1/jobs/{id}/outputs": {"get": "viewer*", "delete": "submitter*"},
    "/v1/uploads": {"get": "viewer*"},
    "/v1/uploads/{name}": {"get": "viewer*", "put": "submitter*", "delete": "submitter*"},
    "/v1/stores": {"get": "viewer*"},
    "/v1/links": {"get": "viewer*"},
    "/v1/workflows": {"get": "viewer*", "post": "submitter*"},
    "/v1/workflows/{id}": {"get": "viewer*", "delete": "submitter*"},
    "/v1/projects": {"get": "viewer*"},
    "/v1/projects/{name}": {"get": "viewer*"},
    "/v1/reservations": {"get": "viewer*", "post": "operator"},
    "/v1/reservations/{name}": {"get": "viewer*", "delete": "operator"},
    "/v1/sites": {"get": "viewer*"},
    "/v1/sites/{name}/series": {"get": "viewer*", "put": "operator"},
    "/v1/sites/{name}/points": {"get": "viewer*"},
    "/v1/feeds": {"get": "viewer*"},
    "/v1/server-models": {"get": "viewer"},
    "/v1/hosts": {"get": "viewer", "post": "admin"},
    "/v1/hosts/{name}": {"get": "viewer", "patch": "operator", "delete": "admin"},
    "/v1/hosts/{name}/reports": {"post": "agent"},
    "/v1/vms": {"get": "viewer"},
    "/v1/vms/{name}": {"get": "viewer", "patch": "operator"},
    "/v1/migrations": {"get": "viewer", "post": "operator"},
    "/v1/migrations/{id}": {"get": "viewer", "delete": "operator"},
    "/v1/migrations/{id}/purge": {"post": "operator"},
    "/v1/plans": {"get": "viewer"},
    "/v1/plans/{id}": {"get": "viewer"},
    "/v1/plans/{id}/approve": {"post": "operator"},
    "/v1/plans/{id}/reject": {"post": "operator"},
    "/v1/balancer": {"get": "viewer", "patch": "operator"},
    "/v1/dashboard/carbon": {"get": "viewer*"},
    "/v1/dashboard/profit": {"get": "viewer*"},
    "/v1/report": {"get": "viewer*"},
    "/v1/power": {"get": "viewer"},
    "/v1/load": {"get": "viewer*"},
    "/v1/timeline": {"get": "viewer*"},
    "/v1/policy": {"get": "viewer*", "patch": "operator"},
    "/v1/caller": {"get": "viewer*"},
    "/v1/tokens": {"get": "admin", "post": "admin"},
    "/v1/tokens/{id}": {"delete": "admin"},
    "/v1/audit": {"get": "admin"},
    "/v1/status": {"get": "viewer"},
    "/v1/events": {"get": "viewer*"},
    "/metrics": {"get": "viewer"},
    "/locations": {"get": "viewer*"},
    "/emissions/bylocation": {"get": "viewer*"},
    "/emissions/bylocations": {"get": "viewer*"},
    "/emissions/bylocations/best": {"get": "viewer*"},
    "/emissions/forecasts/current": {"get": "viewer*"},
    "/emissions/forecasts/batch": {"post": "viewer*"},
    "/emissions/average-carbon-intensity": {"get": "viewer*"},
    "/emissions/average-carbon-intensity/batch": {"post": "viewer*"},
}


def issue(controller, role, **fields):
    return controller.change("POST", "/v1/tokens", {"name": role, "role": role, **fields}, 201)


def ask(controller, token, method, path, body=None, **headers):
    return controller.request(method, path, body,
                              {"Authorization": f"Bearer {token['token']}", **headers})


def may(role, is_scoped, right):
    least = right.rstrip("*")
    if "agent" in (role, least):
        return role in (least, "admin")
    return LADDER.index(role) >= LADDER.index(least) and (right.endswith("*") or not is_scoped)


def test_the_table_of_rights_has_every_route(shared_controller):
    described = {
        (path, method)
        for path, item in shared_controller.get("/openapi.json")["paths"].items()
        for method in item.keys() - {"parameters"} if item[method].get("security") != []}
    assert described == {(path, method) for path in RIGHTS for method in RIGHTS[path]}


@pytest.mark.parametrize("role, fields", [
    *((role, {}) for role in LADDER), ("agent", {"host": "north-1"}),
    ("viewer", {"projects": ["a"]}), ("submitter", {"projects": ["a"]})])
def test_every_route_with_every_role(shared_controller, role, fields):
    token = issue(shared_controller, role, **fields)
    for path, methods in RIGHTS.items():
        for method, right in methods.items():
            # With an unknown parameter, a request that is let in still changes nothing.
            target = path.replace("{id}", "999999").replace("{name}", "north-1") + "?unknown=1"
            reply = ask(shared_controller, token, method.upper(), target, b"[")
            assert (reply.status != 403) == may(role, "projects" in fields, right), (method, path)
            assert reply.status in (400, 403, 404, 409, 422), (method, path, reply.body)


def test_an_agent_speaks_only_for_its_own_host(shared_controller):
    token = issue(shared_controller, "agent", host="north-1")
    statuses = [ask(shared_controller, token, "POST", f"/v1/hosts/{name}/reports",
                    {"readings": []}).status for name in ("north-1", "north-2", "north-1/x")]
    assert statuses == [409, 403, 403]  # it is let in, but a simulated host takes no readings


def test_one_project_learns_nothing_of_another(controller):
    ours, theirs = (issue(controller, "submitter", projects=[name]) for name in ("a", "b"))
    spec = {**SPEC, "runtime_s": 600, "name": "secret"}
    job = ask(controller, theirs, "POST", "/v1/jobs", spec, **{"Idempotency-Key": "k"}).json
    assert job["project"] == "b"
    unowned = controller.submit(runtime_s=600)
    for path, methods in RIGHTS.items():
        for method in methods if path.startswith("/v1/jobs/{id}") else ():
            for hidden in (job["id"], unowned):
                reply, absent = (ask(controller, ours, method.upper(), path.format(id=job_id))
                                 for job_id in (hidden, 999))
                assert reply.status == 404
                assert reply.json["detail"].replace(str(hidden), "999") == absent.json["detail"]
    assert controller.wait(job["id"], "running")["cancel_requested"] is False

    own = ask(controller, ours, "POST", "/v1/jobs", SPEC, **{"Idempotency-Key": "k"})
    assert (own.status, own.json["project"]) == (201, "a")
    assert [item["id"] for item in ask(controller, ours, "GET", "/v1/jobs").json["jobs"]] == [
        own.json["id"]]
    assert ask(controller, ours, "GET", "/v1/jobs?project=b").status == 403
    assert ask(controller, ours, "POST", "/v1/jobs", {**SPEC, "project": "b"}).status == 403
    assert ask(controller, theirs, "GET", f"/v1/jobs/{job['id']}/logs").status == 200
    assert [item["id"] for item in controller.jobs("project=b")] == [job["id"]]

    both = issue(controller, "submitter", projects=["a", "b", "a"])
    assert ask(controller, both, "POST", "/v1/jobs", SPEC).json["field"] == "project"
    assert len(ask(controller, both, "GET", "/v1/jobs").json["jobs"]) == 2


def test_no_reply_to_one_project_names_anything_of_another(controller):
    ours, theirs = (issue(controller, "submitter", projects=[name]) for name in ("a", "canary"))
    controller.change("POST", "/v1/reservations", {
        "name": "canary", "project": "canary", "site": "north", "cores": 8,
        "start": time_from_now(60), "end": time_from_now(7200)}, 201)
    assert ask(controller, theirs, "PUT", "/v1/uploads/canary", b"canary").status == 200
    spec = {"command": ["canary"], "runtime_s": 1, "name": "canary", "env": {"CANARY": "canary"}}
    ended, array, running = (
        ask(controller, theirs, "POST", "/v1/jobs", {**spec, **fields}).json["id"]
        for fields in ({}, {"array": "0-1"}, {"runtime_s": 600, "tasks": 2, "cores_per_task": 8}))
    own = ask(controller, ours, "POST", "/v1/jobs", {**SPEC, "tasks": 2, "cores_per_task": 8})
    child = controller.submit(project="a", after=[running])
    eventually(lambda: "waits for" in (controller.job(child)["reason"] or ""))
    eventually(lambda: controller.get(f"/v1/dashboard/carbon?job={ended}")["series"])

    ledger = ["/v1/dashboard/carbon", "/v1/dashboard/profit", "/v1/report"]
    targets = [
        *(path.format(id=number, name="north") for number in (own.json["id"], ended, array)
          for path, methods in RIGHTS.items() if "get" in methods and path != "/v1/events"),
        *(f"{path}?group_by={key}" for path in ledger for key in ("project", "job", "vm", "site")),
        "/v1/jobs?name=can", f"/v1/jobs?workflow={array}"]
    for target in set(targets):
        assert b"canary" not in ask(controller, ours, "GET", target).body, target
    assert b"canary" in ask(controller, theirs, "GET", f"{ledger[0]}?group_by=project").body
    for target in (f"/v1/dashboard/carbon?job={ended}", f"/v1/jobs?workflow={array}",
                   "/v1/projects/canary", "/v1/reservations/canary", "/v1/uploads/canary"):
        assert ask(controller, ours, "GET", target).status == 404, target
    for fields in ({"after": [ended]}, {"after": [array]}, {"reservation": "canary"},
                   {"inputs": [{"upload": "canary", "path": "in"}]}):
        assert ask(controller, ours, "POST", "/v1/jobs", {**SPEC, **fields}).status == 422, fields


def test_tokens_expire_and_are_revoked_on_every_controller(database_host, start_controller):
    other = start_controller(arguments=["--database", database_host.database_url()])

    def issue_briefly():
        """It is refused if it has expired on its way."""
        body = {"name": "brief", "role": "viewer", "expires": time_from_now(2)}
        reply = database_host.request("POST", "/v1/tokens", body)
        return reply.status == 201 and reply.json

    brief = eventually(issue_briefly)
    made = database_host.cli("token", "create", "alice", "--role", "viewer").stdout
    assert re.fullmatch(r"[0-9a-f]{64}\n", made)
    lasting = {"token": made.strip()}
    assert ask(database_host, lasting, "GET", "/v1/caller").json["name"] == "alice"
    eventually(lambda: ask(other, lasting, "GET", "/v1/jobs").status == 200)

    listed = json.loads(database_host.cli("token", "--json").stdout)["tokens"][0]
    assert listed["name"] == "alice" and listed["expires"] and "token" not in listed
    database_host.cli("token", "revoke", listed["id"])
    assert "revoked" in ask(database_host, lasting, "GET", "/v1/jobs").json["detail"]
    eventually(lambda: ask(other, lasting, "GET", "/v1/jobs").status == 401)
    eventually(lambda: ask(other, brief, "GET", "/v1/jobs").status == 401)
    assert "expired" in ask(other, brief, "GET", "/v1/jobs").json["detail"]

    stored = database_host.sql("SELECT * FROM tokens; SELECT * FROM audit")
    for secret in (lasting["token"], brief["token"], database_host.token):
        assert secret not in stored + database_host.log + other.log


def test_a_revoked_admin_token_stays_revoked_until_its_file_is_deleted(controller):
    controller.change("DELETE", f"/v1/tokens/{controller.listed('tokens')[0]['id']}")
    assert "has been revoked" in controller.restart().log
    assert controller.request("GET", "/v1/jobs").status == 401
    (controller.state / "admin.token").unlink()
    assert [token["state"] for token in controller.restart().listed("tokens")] == [
        "valid", "revoked"]


@pytest.mark.parametrize("body, field", [
    ({"role": "root"}, "role"),
    ({"role": "agent"}, "host"),
    ({"role": "agent", "host": "nowhere"}, "host"),
    ({"role": "viewer", "host": "north-1"}, "host"),
    ({"role": "operator", "projects": ["a"]}, "projects"),
    ({"role": "viewer", "projects": []}, "projects"),
    ({"role": "viewer", "projects": ["a,b"]}, "projects"),
    ({"role": "viewer", "expires": "2020-01-01T00:00:00Z"}, "expires"),
])
def test_a_bad_token_is_refused_by_field(shared_controller, body, field):
    assert shared_controller.change("POST", "/v1/tokens", {"name": "x", **body}, 422)[
        "field"] == field


def test_the_audit_log_says_who_did_what_and_how_it_ended(controller):
    viewer, operator = issue(controller, "viewer"), issue(controller, "operator")
    jobs = [controller.submit(["echo", "hunter2"]) for _ in range(3)]
    assert ask(controller, viewer, "DELETE", "/v1/jobs/1").status == 403
    assert ask(controller, viewer, "GET", "/v1/jobs/1").status == 200
    change = {"virtual_carbon_tax_per_tonne": 7}
    assert ask(controller, operator, "PATCH", "/v1/policy", change).status == 200
    controller.kill()
    controller.start()
    assert controller.request("GET", "/v1/vms", headers={"Authorization": "x"}).status == 401

    entries = controller.listed("audit")
    seen = {(entry["caller"], entry["method"], entry["path"], entry["status"]) for entry in entries}
    assert seen == {
        ("admin.token", "POST", "/v1/tokens", 201), ("admin.token", "POST", "/v1/jobs", 201),
        ("viewer", "DELETE", "/v1/jobs/1", 403), ("operator", "PATCH", "/v1/policy", 200),
        (None, "GET", "/v1/vms", 401)}
    assert {entry["address"] for entry in entries} == {"127.0.0.1"}
    submissions = [entry for entry in reversed(entries) if entry["path"] == "/v1/jobs"]
    assert sum(entry["requests"] for entry in submissions) == 3
    assert " ".join(entry["detail"] for entry in submissions) == " ".join(
        f"/v1/jobs/{job}" for job in jobs)
    assert json.loads(next(entry for entry in entries if entry["method"] == "PATCH")[
        "detail"]) == change
    assert "PATCH /v1/policy" in controller.cli("audit").stdout


def test_the_audit_log_names_the_file_that_was_deleted(shared_controller):
    target = "/v1/uploads/results?project=a"
    shared_controller.change("PUT", target, b"x")
    shared_controller.change("DELETE", target)
    shared_controller.change("DELETE", f"{target}&token=hunter2", status=422)
    assert [(entry["status"], entry["path"]) for entry in shared_controller.listed("audit")
            if entry["method"] == "DELETE" and "results" in entry["path"]] == [
        (422, "/v1/uploads/results"), (200, target)]


def test_refusals_cannot_fill_the_audit_log(controller):
    revoked, viewer = issue(controller, "admin"), issue(controller, "viewer")
    controller.change("DELETE", f"/v1/tokens/{revoked['id']}")
    tokens = [{"id": None, "token": "unknown"}, revoked, viewer]
    for token in tokens:
        for number in range(300):
            ask(controller, token, "DELETE", f"/v1/jobs/{number}")
    entries = controller.listed("audit", "limit=1000")
    for token in tokens:
        own = [entry for entry in entries if entry["token_id"] == token["id"]]
        assert sum(entry["requests"] for entry in own) == 300
        assert len(own) < 300


def test_a_database_password_shows_in_no_process_list_or_log(database_host, start_controller):
    url = database_host.database_url().replace("sunward@", "sunward:hunter2@")
    other = start_controller(arguments=[f"--database={url}"])
    assert b"hunter2" not in Path(f"/proc/{other.process.pid}/cmdline").read_bytes()
    assert "hunter2" not in other.log


def make_certificate(directory, name):
    certificate, key = directory / f"{name}.pem", directory / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=sunward", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    return str(certificate), str(key)


def test_tls_serves_only_clients_that_speak_it(start_controller, tmp_path):
    certificate, key = make_certificate(tmp_path, "ours")
    controller = start_controller(arguments=["--tls-cert", certificate, "--tls-key", key])
    connection = http.client.HTTPSConnection(
        "127.0.0.1", controller.port, context=ssl.create_default_context(cafile=certificate))
    connection.request("POST", "/v1/jobs", json.dumps(SPEC),
                       {"Authorization": f"Bearer {controller.token}"})
    assert connection.getresponse().status == 201
    with pytest.raises((OSError, http.client.HTTPException)):
        controller.request("GET", "/healthz")

    url = f"https://127.0.0.1:{controller.port}"
    assert "true" in controller.cli("jobs", 1, SUNWARD_URL=url, SUNWARD_CA_FILE=certificate).stdout
    stranger, _ = make_certificate(tmp_path, "theirs")
    assert "certificate" in controller.cli(
        "jobs", SUNWARD_URL=url, SUNWARD_CA_FILE=stranger, status=1).stderr


def test_sighup_takes_up_a_renewed_certificate_but_no_broken_one(start_controller, tmp_path):
    old, renewed = (make_certificate(tmp_path, name) for name in ("old", "renewed"))
    certificate, key = (shutil.copy(path, f"{path}.live") for path in old)
    controller = start_controller(arguments=["--tls-cert", certificate, "--tls-key", key])

    def connect(trusted):
        return http.client.HTTPSConnection(
            "127.0.0.1", controller.port, context=ssl.create_default_context(cafile=trusted))

    def is_served(connection):
        connection.request("GET", "/healthz")
        return json.load(connection.getresponse()) == {"status": "ok"}

    def reload_until(message):
        controller.process.send_signal(signal.SIGHUP)
        eventually(lambda: message in controller.log)

    shutil.copy(renewed[0], certificate)
    reload_until("the old certificate stays")
    assert "do not match" in controller.log
    earlier = connect(old[0])
    assert is_served(earlier)

    shutil.copy(renewed[1], key)
    reload_until("the certificate is reloaded")
    assert is_served(connect(renewed[0])) and is_served(earlier)
    with pytest.raises(ssl.SSLCertVerificationError):
        is_served(connect(old[0]))


def test_a_wrong_certificate_is_named(tmp_path):
    certificate, _ = make_certificate(tmp_path, "ours")
    _, other_key = make_certificate(tmp_path, "theirs")
    for arguments, cause in [
            (["--tls-cert", certificate], "go together"),
            (["--tls-cert", certificate, "--tls-key", str(tmp_path / "none")], "--tls-key: "),
            (["--tls-cert", certificate, "--tls-key", other_key], "do not match")]:
        result = Controller(tmp_path / "controller", simulated_config(), arguments).refusal()
        assert result.returncode == 2 and cause in result.stderr
        assert "PRIVATE KEY" not in result.stderr
