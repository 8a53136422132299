import re

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from combatlab.catalogue import Notebook
from combatlab.lab import Study, claims, stats
from combatlab.report import note_run, write_index, write_page
from tests.toy import Toy


def test_a_page_has_its_formulas_and_links_without_a_network(tmp_path):
    cell = new_markdown_cell(r"$\sqrt{h}$ and $$\frac{a}{c}$$ in [the game](10_game.ipynb)")
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "page.ipynb")
    write_page(tmp_path / "page.ipynb")
    page = (tmp_path / "page.html").read_text()
    assert all(part in page for part in ("<msqrt>", "<mfrac>", 'href="10_game.html"'))
    assert not re.search(r"<script|<link|src=\"http", page)


def test_the_index_keeps_earlier_runs_and_shows_text_as_text(tmp_path):
    study = Study(Toy.parse({"out": str(tmp_path)}))
    study.claims([claims.statement("<b>wins</b>", "toy", stats.mean([3]), above=0)])
    for name, problem in (("01_dice", None), ("02_more", "it <broke>")):
        notebook = Notebook(tmp_path / f"{name}.ipynb", name, "toy", "")
        note_run(tmp_path, notebook, scale="quick", seed=41, seconds=30, problem=problem)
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
