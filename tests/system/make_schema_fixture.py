#!/usr/bin/python3
"""Runs $SUNWARD_BIN, with one real guest, and keeps a dump of its database in schemas/, with what
its API said. Run it once for each new migration, and never again for a released one."""

import json
import tempfile
from pathlib import Path

from controller import Controller, eventually, simulated_config
from lab import Lab, finish, submit_script
from postgres import back_up

SCHEMAS = Path(__file__).resolve().parent / "schemas"
FAR_OFF = "2099-01-01T00:00:00Z"


def fixture_config():
    config = simulated_config(balancer="none", inventory_interval_s=1)
    config["sites"][0]["hosts"][0]["storage"] = "north"
    web = {"name": "web", "host": "north-1", "cpu_ghz": 1, "memory_gib": 0.25, "usage_percent": 50}
    return {**config, "simulated_vms": [web]}


def run_jobs(api):
    """The paths of what has ended, and so must never read differently."""
    talker = submit_script(api, "echo grüße; echo oops >&2; exit 3", sites=["site1"], name="talker")
    wide = api.submit(tasks=2, cores_per_task=5, project="physics", sites=["north"])
    dropped = api.wait(api.submit(runtime_s=1000, sites=["south"]), "running")["id"]
    api.cancel(dropped)
    assert finish(api, talker)["stdout"] == "grüße\n"
    paths = [f"/v1/jobs/{api.wait(job)['id']}" for job in (talker, wide, dropped)]
    return [*paths, f"/v1/jobs/{talker}/logs", f"/v1/jobs/{wide}/explanation"]


def move_vm(api):
    eventually(api.vms)
    api.set_rules("web", managed=True)
    move = api.wait_migration(api.migrate("web", "north-2"))
    assert move["state"] == "succeeded", move
    return f"/v1/migrations/{move['id']}"


def use_optional_routes(api, tokens):
    """Those that the oldest version lacks."""
    routes = api.get("/openapi.json")["paths"]
    if "/v1/tokens" in routes:
        viewer = {"name": "ann", "role": "viewer", "expires": FAR_OFF}
        tokens.append(api.change("POST", "/v1/tokens", viewer, 201)["token"])
    if "/v1/workflows" not in routes:
        return []
    steps = [{"name": "first"}, {"name": "second", "after": ["first"]}]
    workflow = api.change("POST", "/v1/workflows", {
        "command": ["true"], "runtime_s": 1, "sites": ["north"], "jobs": steps}, 201)
    path = f"/v1/workflows/{workflow['id']}"
    eventually(lambda: api.get(path)["state"] == "succeeded")
    return [path]


def main():
    with Lab(1) as lab, tempfile.TemporaryDirectory() as directory:
        config = fixture_config()
        config["sites"] += lab.config()["sites"]
        with Controller(directory, config) as api:
            tokens = [api.token]
            paths = [*run_jobs(api), move_vm(api), *use_optional_routes(api, tokens)]
            api.config = fixture_config()  # so that the dump names no host of this machine
            api.restart()
            waiting = api.submit(not_before=FAR_OFF)
            running = api.wait(api.submit(runtime_s=1000), "running")["id"]
            version = api.sql("SELECT max(version) FROM schema_migrations")
            expected = {
                "config": api.config, "tokens": tokens, "waiting": waiting, "running": running,
                "ledger": api.get("/v1/dashboard/carbon?group_by=project"),
                "replies": {path: api.get(path) for path in paths}}
            back_up(api.database_url(), SCHEMAS / f"{version}.dump")
    (SCHEMAS / f"{version}.json").write_text(json.dumps(expected, indent=1) + "\n")
    print(f"wrote {SCHEMAS}/{version}.dump and .json")


if __name__ == "__main__":
    main()
