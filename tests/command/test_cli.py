import contextlib
import errno
import gzip
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from bs4 import BeautifulSoup
from filelock import FileLock
from nbformat.v4 import new_code_cell, new_notebook

from combatlab.command import catalogue, execute, published, report
from combatlab.command.cli import main
from combatlab.command.published import copy_results
from combatlab.lab.files import CHECKOUT
from combatlab.lab.runner import run_jobs
from combatlab.lab.store import Store
from tests.toy import STORY, job, write_notebook


@pytest.fixture(autouse=True)
def toy_notebooks(tmp_path, monkeypatch):
    write_notebook(tmp_path / "01_dice.ipynb")
    monkeypatch.setattr(catalogue, "NOTEBOOKS", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    monkeypatch.chdir(tmp_path)


def test_list(capsys):
    assert main(["list"]) == 0
    assert capsys.readouterr().out == "toy\n  01_dice: Dice\n      -p games, players, budgets\n"


@pytest.mark.parametrize("name", ["toy", "01", "dice", "01_dice", "notebooks/01_Dice.ipynb"])
def test_the_names_of_a_notebook(name):
    assert [notebook.name for notebook in catalogue.find_notebooks([name])] == ["01_dice"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run 01_dcie", "did you mean '01_dice'"),
        ("run -p gmaes 5", "did you mean 'games'"),
        ("run -p games 0", "games must be a whole number"),
        ("run -p games many", "games must be a whole number"),
        ("run -p players RBA", "did you mean 'RAB'"),
        ("run --scale big", "choose from quick, standard, paper"),
        ("run --workers 0", "workers must be a whole number"),
        ("run --seed -1", "seed must be a whole number"),
        ("run --out 01_dice.ipynb/results", "cannot write to"),
        ("run --format pfd", "did you mean 'pdf'"),
        ("run --sweep games 5,0", "games must be a whole number"),
        ("run --sweep gmaes 5,6", "did you mean 'games'"),
        ("run --sweep games ,", "takes 1 to"),
        ("run mine.ipynb", "there is no file mine.ipynb"),
        ("run --published -p games 5", "leave out --published"),
        ("rnu", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(words, message, capsys, tmp_path):
    assert main(words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "results").exists()


def test_a_truncated_file_stops_the_run_before_it_starts(capsys, tmp_path):
    file = tmp_path / "results/figures/toy/data/games.csv.gz"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"\x1f\x8b\x08")
    assert main(["run"]) == 2
    out, err = capsys.readouterr()
    assert (out, err) == (
        "",
        f"combatlab: {file} is truncated or damaged: delete it, and its games will be played again\n",
    )


def test_a_second_run_into_one_folder_is_refused(capsys, tmp_path):
    with FileLock(tmp_path / "results" / ".lock"):
        assert main(["run"]) == 2
    assert "another run is writing" in capsys.readouterr().err


def test_one_failing_notebook_does_not_stop_the_others(capsys, tmp_path):
    write_notebook(tmp_path / "00_broken.ipynb", "1 / 0")
    assert main(["run", "-p", "games", "7"]) == 1
    assert "00_broken failed: ZeroDivisionError" in capsys.readouterr().err
    assert pd.read_csv("results/figures/toy/claims.csv")[["n", "verdict"]].to_numpy().tolist() == [[7, "inconclusive"]]
    assert str(tmp_path) not in (tmp_path / "results/notebooks/01_dice.ipynb").read_text()


def test_publishing_replaces_what_a_notebook_published_before(tmp_path):
    (tmp_path / "checkout/notebooks").mkdir(parents=True)
    for games in (3, 4):
        assert main(["run", "-p", "games", str(games)]) == 0
        copy_results(*catalogue.all_notebooks(), tmp_path / "results", tmp_path / "checkout")
    assert [file.name for file in tmp_path.glob("checkout/figures/toy/data/*")] == [f"{job(4).key}.csv.gz"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_kernel_and_resumes_to_the_same_games(how, tmp_path):
    program = (
        "import pathlib, signal, sys; from combatlab.command import catalogue, cli;"
        "catalogue.NOTEBOOKS = pathlib.Path();"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"  # a background job starts with it ignored
        "sys.exit(cli.main('run -p games 1000'.split()))"
    )
    data = tmp_path / "results/figures/toy/data"
    environment = {**os.environ, "TOY_SECONDS_A_BATCH": "0.5"}
    with subprocess.Popen([sys.executable, "-c", program], env=environment, stderr=subprocess.PIPE, text=True) as run:
        while len(list(data.glob("*.batches/*.gz"))) < 2:
            assert run.poll() is None
            time.sleep(0.05)
        (kernel,) = psutil.Process(run.pid).children()
        run.send_signal(how)
        errors = run.communicate(timeout=30)[1]  # ends when the kernel, which shares the pipe, has gone too
    deadline = time.monotonic() + 5  # a process closes its pipes a moment before it ends
    with contextlib.suppress(psutil.NoSuchProcess):
        while kernel.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)
    assert "Traceback" not in errors
    assert run.returncode == (130 if how == signal.SIGINT else -9)

    assert 2 <= len(list(data.glob("*.batches/*.gz"))) < 200
    assert main(["run", "-p", "games", "1000"]) == 0
    run_jobs([job(1000)], store=Store(tmp_path / "unbroken"))
    (resumed,), (unbroken,) = data.iterdir(), (tmp_path / "unbroken").iterdir()
    assert resumed.read_bytes() == unbroken.read_bytes()


def test_ctrl_c_while_the_libraries_load_is_quiet():
    program = (
        "import runpy, sys, types\n"
        "def find_spec(name, *_):\n"
        "    if name == 'argparse': raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, types.SimpleNamespace(find_spec=find_spec))\n"
        "runpy.run_module('combatlab', run_name='__main__')"
    )
    run = subprocess.run([sys.executable, "-c", program, "list"], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (130, "")


def test_init_copies_the_notebooks_and_spares_edited_ones(tmp_path, capsys):
    assert main(["init", "mine"]) == main(["init", "mine"]) == 0
    copy = tmp_path / "mine/01_dice.ipynb"
    assert copy.read_bytes() == (tmp_path / "01_dice.ipynb").read_bytes()
    copy.write_text("my work")
    assert main(["init", "mine"]) == 2
    assert "has been changed" in capsys.readouterr().err
    assert copy.read_text() == "my work"


def test_a_page_that_cannot_be_rendered_does_not_stop_the_others(capsys, tmp_path, monkeypatch):
    write_notebook(tmp_path / "00_first.ipynb", "pass")

    def write_page(notebook):
        if notebook.stem == "00_first":
            raise AttributeError("no parse_axt_heading")
        report.write_page(notebook)

    monkeypatch.setattr(execute, "write_page", write_page)
    assert main(["run", "--workers", "1"]) == 1
    assert "00_first failed: its results are saved, but its page could not" in capsys.readouterr().err
    assert "study.play" in BeautifulSoup((tmp_path / "results/notebooks/01_dice.html").read_text(), "html.parser").text


def test_a_sweep_keeps_each_run_and_gathers_their_numbers(tmp_path):
    table = 'study.table("t", rolls[:0], stats.summarise(rolls.assign(games="007"), "games", "roll"))'
    write_notebook(tmp_path / "01_dice.ipynb", STORY + table)
    assert main(["run", "--sweep", "games", "4,9", "--format", "latex"]) == 0
    swept = pd.read_csv("results/sweep_games.csv", dtype={"games_in_table": str})
    assert swept[["games", "table", "games_in_table", "n"]].to_numpy().tolist() == [[n, "t", "007", n] for n in (4, 9)]
    assert list(swept["value"]) == pytest.approx([run_jobs([job(n)])["roll"].mean() for n in (4, 9)], rel=1e-5)
    assert len(list(tmp_path.glob("results/games=[49]/figures/toy/t.tex"))) == 2


def test_a_sweep_with_nothing_to_gather_says_so(capsys):
    assert main(["run", "--sweep", "games", "4"]) == 2
    assert "no table of estimates" in capsys.readouterr().err


def test_a_run_on_the_published_games_replays_some_and_fails_if_one_differs(tmp_path, monkeypatch, capsys):
    assert main(["run", "--scale", "standard"]) == 0
    monkeypatch.setattr(published, "PUBLISHED", tmp_path / "results/figures")
    assert main(["run", "--published"]) == 0
    assert "1 of those games, chosen at random, were played again, and 1 came" in Path("results/index.html").read_text()
    (file,) = tmp_path.glob("results/figures/toy/data/*")
    file.write_bytes(gzip.compress(gzip.decompress(file.read_bytes()).replace(b",NA", b",no")))
    assert main(["run", "--published"]) == 1
    assert "comes out differently now" in capsys.readouterr().err


def test_the_manuals_recipe_for_an_experiment_works_outside_the_checkout(tmp_path):
    recipe = (CHECKOUT / "docs/architecture.md").read_text().partition("## Adding an experiment")[2]
    first, *others = re.findall(r"(?ms)^```py\n(.*?)^```", recipe)
    cells = [new_code_cell(first, metadata={"tags": ["parameters"]}), *map(new_code_cell, others)]
    nbformat.write(new_notebook(cells=cells), "mine.ipynb")
    (command,) = re.findall(r"(?m)^combatlab (run mine.ipynb.*)", recipe)
    assert main(command.split()) == 0
    swept = pd.read_csv("results/sweep_sides.csv")
    assert set(swept["n"]) == {500} and set(swept["sides"]) == {6, 20}
    assert len(list(tmp_path.glob("results/sides=*/figures/dice/data/*.csv.gz"))) == 6


def test_a_failed_write_names_the_cause_and_the_cure(capsys, monkeypatch, tmp_path):
    def write(*_):
        raise OSError(errno.EFBIG, "File too large")

    monkeypatch.setattr("combatlab.command.cli.write_atomically", write)
    assert main(["init", str(tmp_path)]) == 2
    assert re.search(r"cannot write .*File too large.*free some space", capsys.readouterr().err)
