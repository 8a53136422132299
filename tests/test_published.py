"""The committed notebooks and figures. nbval reruns the notebooks; these tests cover what it cannot see."""

import gzip
import json
import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest

from combatlab.command.catalogue import TOUR, all_notebooks, find_notebooks
from combatlab.command.cli import main
from combatlab.command.published import compare_tables, replay_sample
from combatlab.command.report import PAPERS, Results
from combatlab.lab.claims import VERDICTS, claims_table
from combatlab.lab.files import CHECKOUT
from combatlab.lab.jobs import Job
from combatlab.lab.parameters import COMMON
from combatlab.lab.study import read_records

FIGURES = CHECKOUT / "figures"
each_notebook = pytest.mark.parametrize("notebook", all_notebooks(), ids=lambda notebook: notebook.name)


@each_notebook
def test_a_notebook_is_committed_executed_with_its_default_parameters(notebook):
    cells = [cell for cell in nbformat.read(notebook.path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not any(output.get("name") == "stderr" or "ename" in output for cell in cells for output in cell.outputs)

    assert set(COMMON) <= set(notebook.defaults) == set(papermill.inspect_notebook(notebook.path))
    assert {name: notebook.defaults[name] for name in COMMON} == COMMON
    assert f'"{notebook.name}"' in "".join(notebook.code)
    assert max(len(cell.splitlines()) for cell in notebook.code if cell != notebook.parameters_cell) <= 30


@each_notebook
def test_published_games_are_what_the_code_plays_today(notebook):
    assert set(replay_sample(FIGURES, notebook, 3, seed=0)) <= {""}


def test_all_published_games_are_of_todays_versions():
    for file in FIGURES.glob("*/data/*.csv.gz"):
        with gzip.open(file) as lines:
            job = Job.from_description(file.name, json.loads(lines.readline()[1:])["job"])
        assert file.name.endswith(f"{job.key[-12:]}.csv.gz")


@pytest.mark.parametrize("folder", sorted(FIGURES.iterdir()), ids=lambda folder: folder.name)
def test_a_papers_folder_holds_what_its_notebooks_made(folder):
    records = read_records(folder)
    saving = [notebook.name for notebook in find_notebooks([folder.name])]
    assert [record.notebook for record in records] == saving
    assert {record.settings["scale"] for record in records} == {"standard"}
    made = {name for record in records for name in (*record.files, f"runs/{record.notebook}.json", "claims.csv")}
    made |= {"conclusions.csv" for record in records if record.conclusions}
    assert {file.relative_to(folder).as_posix() for file in folder.rglob("[!.]*") if file.is_file()} == made
    claims, recorded = pd.read_csv(folder / "claims.csv"), claims_table(c for record in records for c in record.claims)
    assert list(claims["verdict"]) == list(recorded["verdict"])
    assert set(claims["verdict"]) <= set(VERDICTS)


@pytest.mark.parametrize("paper", PAPERS)
def test_a_paper_has_its_conclusions_with_the_headline_first(paper):
    results, listed = Results(FIGURES / paper), pd.read_csv(FIGURES / paper / "conclusions.csv")
    assert listed.to_numpy().tolist() == [list(conclusion[:5]) for conclusion in results.conclusions]
    assert [conclusion.rank for conclusion in results.conclusions] == list(range(len(listed)))
    assert 3 <= len(listed) <= 7


def test_no_published_interval_is_infinite():
    for file in [*FIGURES.glob("*/numbers/*.csv"), *FIGURES.glob("*/claims.csv")]:
        rows = pd.read_csv(file).rename(columns={"ours": "value"})[["low", "value", "high"]].dropna().astype(float)
        assert np.isfinite(rows).all(axis=None) and (rows["low"] <= rows["high"]).all(), file


def test_every_table_of_estimates_has_its_tidy_twin():
    worded = [file for file in FIGURES.glob("*/*_*.csv") if re.search(r"\d%? \(\S+ to \S+\)", file.read_text())]
    assert worded
    for file in worded:
        twin = pd.read_csv(file.parent / "numbers" / file.name)
        assert list(twin.columns[-4:]) == ["value", "low", "high", "n"]
        assert all(pd.api.types.is_numeric_dtype(twin[column]) for column in twin.columns[-4:]), file


@each_notebook
def test_a_notebooks_cells_are_fit_to_read(notebook):
    outputs = [output for cell in nbformat.read(notebook.path, 4).cells for output in cell.get("outputs", [])]
    tables = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert re.findall(r"<td>(NaN|nan|-?\d+\.\d{3}000)</td>", tables) == []
    assert notebook.paper == TOUR or "<th>this run</th>" in tables or "quick" not in str(notebook.defaults)


def test_verification_notices_altered_games_and_tables(tmp_path):
    (notebook,) = find_notebooks(["10"])
    folder = shutil.copytree(FIGURES / notebook.paper, tmp_path / notebook.paper)
    assert list(compare_tables(tmp_path, FIGURES, notebook)) == []

    for name in ("table_1_unit_types.csv", "claims.csv"):
        (folder / name).write_text(
            (folder / name).read_text().replace("60", "61").replace("replicated", "inconclusive")
        )
    for file in folder.glob("data/lp_lp_*"):
        file.write_bytes(gzip.compress(re.sub(rb"(?m)^(\d+),[\d.]+,", rb"\1,7,", gzip.decompress(file.read_bytes()))))
    assert len(list(compare_tables(tmp_path, FIGURES, notebook))) == 2
    assert sum(map(bool, replay_sample(tmp_path, notebook, 100, seed=0))) == 2


def test_plain_papermill_plays_into_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("COMBATLAB_OUT")
    (notebook,) = find_notebooks(["11"])
    command = [sys.executable, "-m", "papermill", notebook.path, "out.ipynb", "-p", "games", "3", "-p", "nodes", "500"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    numbers = pd.read_csv(tmp_path / "results/figures/abstract-combat/numbers/table_3_round_robin.csv")
    assert set(numbers["n"]) == {3, 15}  # RAB meets AB five times as often


def test_a_notebook_of_each_study_plays_its_games_at_the_quick_scale(tmp_path):
    assert main(["run", "10", "21", "26", "33", "41", "--scale", "quick", "--out", str(tmp_path)]) == 0
    for paper in PAPERS:
        assert list((tmp_path / "figures" / paper).glob("data/*.csv.gz")), paper


@each_notebook
def test_a_notebooks_links_lead_somewhere(notebook):
    targets = re.findall(r"\]\((\.\./[\w./-]+|\w+\.ipynb)", notebook.path.read_text())
    assert [target for target in targets if not (notebook.path.parent / target).exists()] == []
