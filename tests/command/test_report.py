import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from combatlab.command import report
from combatlab.command.catalogue import Notebook
from combatlab.command.report import note_run, write_index, write_page
from combatlab.lab import claims, stats
from combatlab.lab.files import CHECKOUT
from combatlab.lab.teaching import source_link
from tests.toy import toy_study


def test_a_page_has_its_formulas_and_links_without_a_network(tmp_path):
    cell = new_markdown_cell(r"$\sqrt{h}$ and $$\frac{a}{c} \arg\max R\cos h$$ in [the game](10_game.ipynb)")
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "page.ipynb")
    write_page(tmp_path / "page.ipynb")
    page = (tmp_path / "page.html").read_text()
    assert all(part in page for part in ("<msqrt>", "<mfrac>", 'href="10_game.html"'))
    assert re.findall(r'rspace="0.17em">(\w+)<', page) == ["arg", "max", "cos"]
    assert not re.search(r"<script|<link|src=\"http", page)


def test_the_index_keeps_earlier_runs_and_shows_text_as_text(tmp_path):
    study = toy_study(out=str(tmp_path))
    study.claims([claims.statement("<b>wins</b>", "toy", stats.mean([3]), above=0)])
    for name, problem in (("01_dice", None), ("02_more", "it <broke>")):
        notebook = Notebook(tmp_path / f"{name}.ipynb", name, "toy", "")
        note_run(tmp_path, notebook, {"scale": "quick", "seed": 41}, seconds=30, problem=problem)
    write_index(tmp_path)
    page = (tmp_path / "index.html").read_text() + (tmp_path / "toy.html").read_text()
    parts = (
        "&lt;b&gt;wins",
        "02_more failed: it &lt;broke&gt;",
        "notebooks/01_dice.html",
        "<td>41</td>",
        "1.0 minutes",
        "numba",
    )
    assert all(part in page for part in parts)


def test_a_page_has_a_title_neighbours_tidy_cells_and_the_source_that_it_links_to(tmp_path):
    table = pd.DataFrame({"share": [77.833, np.nan, 1.234567]}).to_html(float_format="{:.6f}".format)
    cells = [
        new_markdown_cell(f"# The tournament\n\n{source_link(stats.mean)}"),
        new_code_cell(outputs=[new_output("display_data", {"text/html": table})]),
    ]
    notebook = tmp_path / "notebooks/11_abstract_combat_tournament.ipynb"
    notebook.parent.mkdir()
    nbformat.write(new_notebook(cells=cells), notebook)
    write_page(notebook)
    page = BeautifulSoup(notebook.with_suffix(".html").read_text(), "html.parser")
    assert page.title.text.startswith("The tournament")
    assert [page.find(rel=side)["href"][:2] for side in ("prev", "next")] == ["10", "12"]
    assert [cell.text for cell in page.find_all("td")] == ["77.833", "", "1.23457"]
    assert "Student" in (notebook.parent / page.code.parent["href"]).read_text()


def test_a_quick_run_has_no_verdict_and_its_estimates_stand_beside_the_published_ones(tmp_path, monkeypatch):
    for scale, value in ("standard", 3.5), ("quick", 4.25):
        study = toy_study(out=str(tmp_path / scale), scale=scale)
        study.claims([claims.statement("mean", source, stats.exact(value), above=0) for source in ("p. 1", "p. 2")])
        study.conclusions([claims.conclusion("Dice are <i>fair", "p. 1", claims.HOLDS, "They rolled.", rank=0)])
    monkeypatch.setattr(report, "PUBLISHED", tmp_path / "standard/figures")
    note_run(
        tmp_path / "quick",
        Notebook(tmp_path / "01_dice.ipynb", "Dice", "toy"),
        {"scale": "quick", "seed": 0},
        seconds=1,
        problem=None,
    )
    write_index(tmp_path / "quick")
    index, page = (BeautifulSoup((tmp_path / f"quick/{n}.html").read_text(), "html.parser") for n in ("index", "toy"))
    assert [verdict.text for verdict in index.select(".answers .verdict")] == ["undecided", "holds"]
    assert "Dice are <i>fair" in index.text
    assert [cell.text for cell in page.find_all("td")[-2:]] == ["4.25, n=1", "3.5, n=1 replicated"]


@pytest.mark.parametrize(
    ("paper", "number"),
    [("abstract-combat", "Figure 4 A"), ("step", "Table VIII"), ("simple-war-games", "Figure 3.5")],
)
def test_a_figure_is_found_by_the_papers_number(paper, number):
    assert number in {exhibit.number for exhibit in report.Results(CHECKOUT / "figures" / paper).exhibits()}
