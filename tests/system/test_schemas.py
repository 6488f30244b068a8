"""A database of each schema version opens whole. make_schema_fixture.py makes the dumps."""

import json

import pytest

from controller import ROOT
from make_schema_fixture import SCHEMAS

VERSIONS = sorted(int(path.stem) for path in SCHEMAS.glob("*.dump"))


def as_far_as(now, then):
    """`now` without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def test_the_newest_version_has_a_fixture():
    newest = max(int(path.name.split("_")[0]) for path in (ROOT / "sql/migrations").iterdir())
    assert newest in VERSIONS, "run tests/system/make_schema_fixture.py"


@pytest.mark.parametrize("version", VERSIONS)
def test_it_opens_whole(start_controller, version):
    then = json.loads((SCHEMAS / f"{version}.json").read_text())
    api = start_controller(then["config"], ["--restore", str(SCHEMAS / f"{version}.dump")])
    for path, reply in then["replies"].items():
        assert as_far_as(api.get(path), reply) == reply, path
    for token in then["tokens"]:
        header = {"Authorization": f"Bearer {token}"}
        assert api.request("GET", "/v1/jobs", None, header).status == 200
    assert [api.vm("web")[key] for key in ("host", "managed")] == ["north-2", True]

    # The open job and the idle hosts have gone on since.
    period = "from={from}&to={to}".format(**then["ledger"])
    ledger = api.get(f"/v1/dashboard/carbon?group_by=project&{period}")
    for key in ("energy_kwh", "carbon_kg"):
        assert ledger["totals"][key] >= then["ledger"]["totals"][key] > 0
        stored, kept = ([row[key] for row in each["groups"] if row["project"] == "physics"]
                        for each in (then["ledger"], ledger))
        assert stored and kept == pytest.approx(stored)

    assert len(api.wait(then["running"], "running", "succeeded")["attempts"]) == 1
    assert api.cancel(then["waiting"])["state"] == "cancelled"
    assert api.wait(api.submit(), "running", "succeeded")["id"] > then["running"]
