import errno
import os
import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from combatlab.lab import InputError, Study, claims, stats
from combatlab.lab.files import CHECKOUT, write_atomically, write_table
from combatlab.lab.records import read_records
from tests.toy import Toy, job


def test_the_scale_fills_in_what_is_not_given():
    assert Toy.parse({"scale": "quick", "games": None}).games == 50
    assert Toy.parse({"scale": "quick", "games": 1e3}).games == 1000


@pytest.mark.parametrize(("text", "budgets"), [("[3,4]", (3, 4)), ("3, 1e3", (3, 1000)), (3, (3,)), ([3], (3,))])
def test_lists_as_command_lines_give_them(text, budgets):
    assert Toy.parse({"budgets": text}).budgets == budgets


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"gmaes": 5}, "unknown parameter 'gmaes': did you mean 'games'"),
        ({"games": 0}, "games must be a whole number from 1 to 10,000,000, not 0"),
        ({"games": 1e12}, "games must be a whole number"),
        ({"games": "many"}, "games must be a whole number"),
        ({"games": True}, "games must be a whole number"),
        ({"scale": "quik"}, "did you mean 'quick'"),
        ({"players": "rab,RNAD"}, "unknown player 'RNAD': did you mean 'RAND'"),
        ({"players": "[]"}, "players must hold at least one"),
        ({"budgets": "[1,"}, "budgets must be a list"),
        ({"budgets": "x"}, "budgets: input should be a valid integer"),
    ],
)
def test_bad_settings(values, message):
    with pytest.raises(InputError, match=message):
        Toy.parse(values)


def test_a_parameter_that_papermill_injected_must_exist():
    with pytest.raises(InputError, match="did you mean 'games'"):
        Toy.from_notebook({"In": ["", "# Parameters\ngmaes = 5"], "gmaes": 5})


def test_the_published_results_cannot_be_the_output():
    with pytest.raises(InputError, match="holds the published results"):
        Study(Toy.parse({"out": str(CHECKOUT)}))


def test_a_study_records_its_files_and_shares_the_claims_table(tmp_path):
    class Other(Toy):
        notebook = "02_other"

    for settings in (Other, Toy, Toy):
        study = Study(settings.parse({"out": str(tmp_path)}))
        study.play([job()])
        study.figure("fig_1", plt.subplots()[0])
        study.claims([claims.statement(settings.notebook, "toy", stats.exact(1), above=0)])
    assert list(pd.read_csv(study.folder / "claims.csv")["claim"]) == ["01_dice", "02_other"]
    assert read_records(study.folder)[0].files == [f"data/{job().key}.csv.gz", "fig_1.png"]


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "t.csv", pd.DataFrame({"=A1": ["=SUM(A1)", "+1+1", "-2.0 (-3.1 to 0.4)", -1]}))
    assert (tmp_path / "t.csv").read_text().splitlines() == ["'=A1", "'=SUM(A1)", "'+1+1", "-2.0 (-3.1 to 0.4)", "-1"]


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_cached_kernel_follows_a_change_in_its_callee(tmp_path):
    lab = tmp_path / "combatlab" / "lab"
    lab.mkdir(parents=True)
    (lab.parent / "__init__.py").touch()
    for name in "jit.py", "compiler.py":
        (lab / name).write_bytes((CHECKOUT / "combatlab/lab" / name).read_bytes())
    head = "from combatlab.lab.jit import kernel\n"
    (lab / "caller.py").write_text(f"{head}from .callee import inner\n@kernel\ndef outer(): return inner()")
    for value in (1, 22):
        (lab / "callee.py").write_text(f"{head}@kernel\ndef inner(): return {value}")
        command = [sys.executable, "-c", "from combatlab.lab.caller import outer; print(outer())"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == value
