"""The manual's examples run, its links lead somewhere, and the README's answers are the published ones."""

import re
import shlex

import pandas as pd
import pytest

from combatlab.command.cli import main
from combatlab.command.report import PAPERS, published_pages
from combatlab.lab.files import CHECKOUT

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


def test_the_readme_and_the_results_give_the_published_answers():
    pages = published_pages(CHECKOUT)
    assert pages == {page: page.read_text() for page in pages}
    readme, results = pages.values()
    for name, paper in PAPERS.items():
        conclusions = pd.read_csv(CHECKOUT / "figures" / name / "conclusions.csv")
        (row,) = (line for line in readme.splitlines() if paper["question"] in line)
        *_, verdict, why, _ = row.split("|")
        assert verdict.strip() == f"**{conclusions['verdict'][0]}**"
        assert len(re.findall(r"(?<![\w.,])\d[\d.,]*\b", why)) <= 2, why
        assert all(f"{row.conclusion.rstrip('.')}: **{row.verdict}**" in results for row in conclusions.itertuples())
        assert paper["figure"] in results
