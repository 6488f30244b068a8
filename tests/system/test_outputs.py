"""No slip of an option costs the user a file of their own."""

import shutil
import subprocess

import pytest

from controller import ROOT, SUNWARD

WHAT_IF = "what-if three-sites.jobs.csv --carbon three-sites.wind.csv --delays 2h"


@pytest.mark.parametrize("line, cause", [
    ("simulate three-sites.yaml --schedule ./three-sites.jobs.csv", "is an input"),
    ("simulate three-sites.yaml --schedule link", "is an input"),
    ("simulate web-vms.yaml --placements web-vms-usage.csv", "is an input"),
    ("simulate web-vms.yaml --html web-vms.yaml", "is an input"),
    ("pack web-vms.yaml --placements web-vms.csv", "is an input"),
    (f"{WHAT_IF} --html three-sites.wind.csv", "is an input"),
    (f"{WHAT_IF} --scenario three-sites.yaml", "exists")])
def test_an_output_replaces_no_input(tmp_path, line, cause):
    examples = ROOT / "deploy/examples"
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    (tmp_path / "link").symlink_to("three-sites.wind.csv")
    done = subprocess.run([SUNWARD, *line.split()], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr, done.stderr
    for path in examples.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()
