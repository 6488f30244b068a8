"""The API's description. tests/run checks all tests' replies against it afterwards."""

import os
import re
import subprocess

from controller import ROOT


def test_it_covers_every_route(shared_controller):
    table = (ROOT / "api/http/routes.c").read_text()
    routes = set(re.findall(r'\{"([A-Z]+)",\s+"(/[^"]*)"', table))
    assert routes == {
        (method.upper(), path)
        for path, item in shared_controller.get("/openapi.json")["paths"].items()
        for method in item.keys() - {"parameters"}}


def test_it_passes_the_linter(shared_controller, tmp_path):
    document = tmp_path / "openapi.json"
    document.write_bytes(shared_controller.request("GET", "/openapi.json").body)
    result = subprocess.run(
        [ROOT / "tests/node_modules/.bin/redocly", "lint", "--format=stylish", "--config",
         ROOT / "tests/redocly.yaml", document], capture_output=True, text=True,
        env={**os.environ, "REDOCLY_TELEMETRY": "off", "REDOCLY_SUPPRESS_UPDATE_NOTICE": "true"})
    assert result.returncode == 0, result.stdout + result.stderr
