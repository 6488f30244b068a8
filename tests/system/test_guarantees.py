import re

from controller import ROOT


def test_each_guarantee_names_a_test_that_exists():
    text = (ROOT / "docs/guarantees.md").read_text()
    named = re.findall(r"`(tests?[_/][\w./]+)(?:::(\w+))?`", text)
    assert named
    for file, test in named:
        path = ROOT / (file if "/" in file else f"tests/system/{file}")
        assert path.exists() and (not test or f"def {test}(" in path.read_text()), (file, test)
