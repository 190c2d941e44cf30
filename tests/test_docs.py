"""The manual's links resolve, its API page is complete, and its example of a function runs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import solvers
import tuner

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    [
        *ROOT.glob("*.md"),
        *ROOT.glob("docs/**/*.md"),
        *ROOT.glob("studies/*/*.md"),
        ROOT / "reports/README.md",
    ]
)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """GitHub drops a heading's punctuation, and joins its words with hyphens."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each relative link."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', text):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield ((page.parent / path).resolve() if path else page), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= linked


def test_the_pages_that_the_code_names_exist():
    for folder in ("benchmarks", "solvers", "tuner"):
        for source in (ROOT / folder).rglob("*.py"):
            for name in re.findall(r"docs/[\w/-]+\.md", source.read_text(encoding="utf-8")):
                assert (ROOT / name).exists(), source


@pytest.mark.parametrize("package", [solvers, tuner])
def test_the_api_page_has_every_public_name(package):
    text = prose(ROOT / "docs/reference/python-api.md")
    assert [name for name in package.__all__ if not re.search(rf"`{name}[`(]", text)] == []


def test_the_examples_of_a_function_run(tmp_path):
    page = (ROOT / "docs/how-to/python-function.md").read_text(encoding="utf-8")
    script = tmp_path / "example.py"
    script.write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), encoding="utf-8")
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, check=True)
    reports = tmp_path / "reports"
    best = json.loads((reports / "solver/best.json").read_text())
    assert best["verdict"] == "improved"
    assert best["params"].keys() == {"T0", "T1"}
    assert (reports / "solver-compare/comparison.csv").exists()
    assert (reports / "solver-sweep/sweep.csv").exists()
