"""Every command in the docs that works on the shipped examples runs."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_of(page):
    lines = re.findall(
        r"(?m)^(?:.*\.venv/bin/)?agglo ((?:cluster|cut|assign|compare|heatmap|dedupe|taxonomy) .*)",
        page.read_text(),
    )
    return [shlex.split(line) for line in lines if re.match(r"\w+ (examples/|\w+\.agglo)", line)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page)], ids=lambda p: p.name
)
def test_commands_run(page, command):
    shutil.copytree(ROOT / "examples", "examples")
    for arguments in commands_of(page):
        code, _, err = command(*arguments)
        assert code == 0, (arguments, err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reuters_comparison_teaches_what_the_docs_say(shared_data, capsys):
    script = runpy.run_path(str(ROOT / "examples" / "reuters_comparison.py"))
    script["main"](shared_data / "reuters" / "reuters600.jsonl.gz")
    out = capsys.readouterr().out
    nmi = {
        name: float(value) for name, value in re.findall(r"\| ([^|]+) \| [\d.]+ \| ([\d.]+)", out)
    }
    assert max(nmi["single"], nmi["complete"]) < 0.4 < nmi["k-means, best of ten"] <= nmi["average"]
    assert "inside a run of tied merges" in out
