"""Bad requests get a problem document that names the cause, and change nothing."""

import pytest

SPEC = {"command": ["true"], "runtime_s": 1}
BODY_LIMIT = 1024 * 1024


@pytest.fixture
def refused(shared_controller):
    def check(method, path, status, field=None, **request):
        reply = shared_controller.request(method, path, **request)
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert (reply.status, reply.json["status"], reply.json["field"]) == (status, status, field)
        assert shared_controller.jobs() == []
        assert shared_controller.get("/v1/policy")["overrides"] == {}
        return reply

    return check


@pytest.mark.parametrize("body", [
    b"", b"{", b'{"command": ["true"], "runtime_s": 1', b"[]", b"null", b'{"name": "\xff"}',
    b'{"command": ["true"], "runtime_s": 1, "runtime_s": 2}', b'{"runtime_s": 1e999}',
    b'{"command": ["true"], "runtime_s": 1} x', pytest.param(b"[" * 100_000, id="deep"),
])
def test_malformed_json(refused, body):
    refused("POST", "/v1/jobs", 400, body=body)


@pytest.mark.parametrize("field, value", [
    ("command", None), ("command", "true"), ("command", []), ("command", [1]),
    ("command", ["a\0b"]), ("runtime_s", None), ("runtime_s", "1h"), ("runtime_s", -1),
    ("tasks", 0), ("tasks", 1.5), ("cores_per_task", -4), ("memory_gib", -1), ("cpu_bound", 2),
    ("deadline", "tomorrow"), ("deadline", "2030-01-01T08:00:00"), ("colour", "red"),
    ("sites", ["west"]), ("image", "none"), ("project", "(idle)"), ("name", "n" * 257),
])
@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/jobs?dry_run=true"])
def test_a_bad_field(refused, path, field, value):
    refused("POST", path, 422, field, body={**SPEC, field: value})


@pytest.mark.parametrize("field, value", [("cores_per_task", 9), ("memory_gib", 33), ("tasks", 17)])
def test_a_job_that_can_never_fit(refused, field, value):
    reply = refused("POST", "/v1/jobs", 422, field, body={**SPEC, field: value})
    assert "never fit" in reply.json["detail"]


@pytest.mark.parametrize("size", [BODY_LIMIT + 1, 20 * BODY_LIMIT])
def test_a_body_past_the_limit(refused, size):
    assert str(BODY_LIMIT) in refused("POST", "/v1/jobs", 413, body=b" " * size).json["detail"]
    refused("POST", "/v1/jobs", 413, body=iter([b" " * size]))  # Chunked, with no length.


def test_a_huge_body_is_refused_before_it_is_sent(refused):
    refused("POST", "/v1/jobs", 413, headers={"Content-Length": str(10**12)})


@pytest.mark.parametrize("query, field", [
    ("dry_run=maybe", "dry_run"), ("dry_run", "dry_run"), ("dryrun=true", "dryrun"),
    ("dry_run=true&dry_run=false", "dry_run"),
])
def test_a_mistyped_dry_run_runs_nothing(refused, query, field):
    refused("POST", f"/v1/jobs?{query}", 422, field, body=SPEC)


def test_a_bad_idempotency_key(refused):
    for key in ("k" * 256, "\xff"):
        refused("POST", "/v1/jobs", 422, "Idempotency-Key", body=SPEC,
                headers={"Idempotency-Key": key})


@pytest.mark.parametrize("path, field", [
    ("jobs?limit=0", "limit"), ("jobs?limit=1001", "limit"), ("jobs?state=done", "state"),
    ("jobs?cursor=x", "cursor"), ("jobs?%ff=1", "\ufffd"), ("jobs/1/logs?raw=both", "raw"),
    ("sites?all=1", "all"), ("dashboard/carbon?from=noon", "from"),
    ("dashboard/carbon?from=2020-01-02T00:00Z&to=2020-01-01T00:00Z", "from"),
    ("dashboard/carbon?step=0", "step"), ("dashboard/profit?step=often", "step"),
    ("dashboard/profit?group_by=colour", "group_by"), ("dashboard/profit?site=west", "site"),
])
def test_a_bad_query(refused, path, field):
    refused("GET", f"/v1/{path}", 422, field)


@pytest.mark.parametrize("patch, field", [
    ({"virtual_carbon_tax_per_tonne": -1}, "virtual_carbon_tax_per_tonne"),
    ({"carbon_budget_kg": 5, "colour": None}, "colour"),
    ({"sites": {"west": {"virtual_carbon_tax_per_tonne": 1}}}, "sites.west"),
])
def test_a_bad_policy(refused, patch, field):
    refused("PATCH", "/v1/policy", 422, field, body=patch)


@pytest.mark.parametrize("path", [
    "/v2/jobs", "/v1/jobs/1", "/v1/jobs/x", "/v1/jobs/-1", "/v1/jobs/" + "9" * 30,
    "/v1/jobs/1/logs", "/v1/jobs/1/explanation", "/v1/dashboard/carbon?job=1",
])
def test_what_does_not_exist(refused, path):
    refused("GET", path, 404)


def test_a_wrong_method(refused):
    assert refused("PUT", "/v1/jobs/1", 405, body=SPEC).headers["Allow"] == "GET, DELETE"
    refused("DELETE", "/v1/jobs/1", 404)


def test_every_route_needs_the_token_unless_documented_as_public(shared_controller, refused):
    token = shared_controller.token
    public = []
    for path, item in shared_controller.get("/openapi.json")["paths"].items():
        for method in item.keys() - {"parameters"}:
            if item[method].get("security") == []:
                public.append(path)
                reply = shared_controller.request("GET", path, headers={"Authorization": None})
                assert reply.status == (404 if "{" in path else 200)
                continue
            for header in (None, "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}0", token):
                reply = refused(method.upper(), path.replace("{id}", "1"), 401, "Authorization",
                                body=SPEC, headers={"Authorization": header})
                assert reply.headers["WWW-Authenticate"] == "Bearer"
    assert sorted(public) == ["/", "/assets/{name}", "/healthz", "/openapi.json"]
