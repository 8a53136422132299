"""The manual's examples run, its links lead somewhere, and the README's counts are the published ones."""

import re
import shlex

import pandas as pd
import pytest

from combatlab.cli import main
from combatlab.lab.claims import VERDICTS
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


@pytest.mark.parametrize("claims", sorted(CHECKOUT.glob("figures/*/claims.csv")), ids=lambda file: file.parent.name)
def test_the_readme_counts_the_published_verdicts(claims):
    verdicts = list(pd.read_csv(claims)["verdict"])
    counts = " | ".join(str(verdicts.count(verdict)) for verdict in VERDICTS)
    assert f"(figures/{claims.parent.name}/claims.csv) | {counts} |" in PAGES[0].read_text()
