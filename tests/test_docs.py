"""The manual's examples run, its links lead somewhere, and the README's answers are the published ones."""

import re
import shlex

import pandas as pd
import pytest

from combatlab.command.cli import main
from combatlab.lab.files import CHECKOUT
from combatlab.command.papers import PAPERS
from combatlab.report.readme import with_answers

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """`python` blocks run in order, and so do the combatlab commands in `sh` blocks; other kinds are not run."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "combatlab").symlink_to(CHECKOUT / "combatlab")
    variables = {"__name__": "example"}
    for kind, code in re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text()):
        if kind == "python":
            exec(compile(code, page.name, "exec"), variables)
        else:
            for arguments in re.findall(r"(?m)^(?:\.venv/bin/)?combatlab (.*)", code):
                assert main(shlex.split(arguments, comments=True)) == 0


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_gives_the_published_answers():
    readme = PAGES[0].read_text()
    assert readme == with_answers(readme, CHECKOUT / "figures")
    for name, paper in PAPERS.items():
        headline, *others = pd.read_csv(CHECKOUT / "figures" / name / "conclusions.csv").itertuples()
        assert f"**{headline.verdict}**. {headline.evidence}" in readme
        assert all(f"| {other.conclusion} | [{other.verdict}]" in readme for other in others)
        assert (CHECKOUT / "figures" / name / paper.figure).exists()
