"""The manual points only at what exists."""

import re
import subprocess
from pathlib import Path

import pytest

from controller import ROOT, SUNWARD

README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))
each_page = pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each link within the project."""
    return [((page.parent / file).resolve() if file else page, anchor)
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))]


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


@each_page
def test_links_lead_somewhere(page):
    assert [(file.name, anchor) for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))] == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {file for file, _ in links(README)} == set()


@each_page
def test_paths_exist(page):
    script = r"(?:deploy|tests)/[a-z0-9_./-]*[a-z0-9/]"
    source = r"(?:api|controller|datacenter|lbalancer|models|sql)/[a-z0-9_/-]*(?:/|\.[a-z]+)"
    paths = re.findall(rf"(?<![\w/.-])(?:{script}|{source})(?=[`\s])", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_commands_have_the_options_that_are_shown():
    shown = {}
    for page in [README, *MANUAL]:
        text = page.read_text().replace("\\\n", " ")
        for program, command, rest in re.findall(
                r"(?m)(?:^ *|[`(/$;&] ?|sudo )(sunward|sunward-agent) ([a-z][a-z-]*) "
                r"((?:(?!-- |sunward )[^`|;#\n])*)", text):
            if options := re.findall(r"(?<!\S)--[a-z-]+", rest):
                shown.setdefault((program, command), set()).update(options)
    assert ("sunward", "submit") in shown
    for (program, command), options in shown.items():
        usage = subprocess.check_output([Path(SUNWARD).with_name(program), command, "--help"],
                                        text=True)
        assert options - set(re.findall(r"--[a-z-]+", usage)) == set(), command
