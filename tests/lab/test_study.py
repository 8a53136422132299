import errno
import os
import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from combatlab.lab import InputError, Job, claims, simulation, stats
from combatlab.lab.files import CHECKOUT, read_text, write_atomically, write_table
from combatlab.lab.parameters import declared_in, resolve, settle
from combatlab.lab.study import read_records
from tests.toy import PARAMETERS, job, toy_study


def parse(given):
    return resolve(declared_in(PARAMETERS), given, {"players": ["RAB", "RAND"]})


def test_the_scale_fills_in_what_is_not_given():
    assert parse({"scale": "quick", "games": None})["games"] == 50
    assert parse({"scale": "quick", "games": 1e3})["games"] == 1000


@pytest.mark.parametrize(("text", "budgets"), [("[3,4]", [3, 4]), ("3, 1e3", [3, 1000]), (3, [3]), ("010", [10])])
def test_lists_as_command_lines_give_them(text, budgets):
    assert parse({"budgets": text})["budgets"] == budgets


def test_a_word_is_read_as_its_defaults_type():
    given = {"seed": "010", "unit": "007", "words": "no,1.50", "flag": "false", "share": "1"}
    values = resolve({"unit": "a", "words": ["b"], "flag": True, "share": 0.5}, given, {})
    assert [values[name] for name in given] == [10, "007", ["no", "1.50"], False, 1.0]


def test_a_parameters_cell_that_is_changed_and_run_again_counts():
    variables = {"In": ["", "import x", "a = 1", "b = 2", "a = 3\nc = 4"], "a": 3, "b": 2, "c": 4}
    assert settle(variables, {})[0] == {"a": 3, "c": 4}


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
        ({"budgets": "x"}, "budgets must be a whole number"),
    ],
)
def test_bad_settings(values, message):
    with pytest.raises(InputError, match=message):
        parse(values)


def test_a_parameter_that_papermill_injected_must_exist():
    with pytest.raises(InputError, match="did you mean 'games'"):
        toy_study(In=[PARAMETERS, "# Parameters\ngmaes = 5"], gmaes=5)


def test_the_published_results_cannot_be_the_output():
    with pytest.raises(InputError, match="holds the published results"):
        toy_study(out=str(CHECKOUT))


def test_a_study_records_its_files_and_shares_the_claims_table(tmp_path):
    for notebook in ("02_other", "01_dice", "01_dice"):
        study = toy_study(notebook, out=str(tmp_path))
        study.play([job()])
        study.figure("fig_1", plt.subplots()[0])
        study.claims([claims.statement(notebook, "toy", stats.exact(1), above=0)])
    assert list(pd.read_csv(study.folder / "claims.csv")["claim"]) == ["01_dice", "02_other"]
    assert read_records(study.folder)[0].files == [f"data/{job().key}.csv.gz", "fig_1.png"]


def test_the_quick_scale_gives_no_verdict_and_no_remark_on_the_published_results(capsys):
    study = toy_study(scale="quick")
    claim = claims.statement("sure", "toy", stats.exact(1), above=0)
    assert list(study.claims([claim])["verdict"]) == ["inconclusive"]
    assert list(study.conclusions([claims.conclusion("So", "", "holds", "", rank=0)])["verdict"]) == ["undecided"]
    study.remark("It rises.")
    assert "rises" not in capsys.readouterr().out


def test_an_edited_simulation_never_gets_the_old_games():
    def rolled(pips):
        names = {"simulation": simulation, "pd": pd, "__name__": "__main__"}
        exec(f"@simulation()\ndef roll(games, seed): return pd.DataFrame({{'game': games, 'pips': {pips}}})", names)
        return toy_study().play([Job("roll", names["roll"], {}, 1, 0)])["pips"].item()

    assert [rolled(1), rolled(2)] == [1, 2]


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
    (lab / "jit.py").write_bytes((CHECKOUT / "combatlab/lab/jit.py").read_bytes())
    head = "from combatlab.lab.jit import kernel\n"
    (lab / "caller.py").write_text(f"{head}from .callee import inner\n@kernel\ndef outer(): return inner()")
    for value in (1, 22):
        (lab / "callee.py").write_text(f"{head}@kernel\ndef inner(): return {value}")
        command = [sys.executable, "-c", "from combatlab.lab.caller import outer; print(outer())"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == value


@pytest.mark.parametrize("rows", [3, 3000])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Épéiste", "cp1252"), ("Niño", "cp1252"), ("Café", "cp1252"), ("Rębacz", "cp1250"), ("Лучник", "cp1251")],
)
def test_a_table_with_one_accented_name_is_read_as_it_was_saved(tmp_path, name, encoding, rows):
    text = f"a_{name},a_Knight,b_{name},b_Knight,winner\n" + "1,2,3,0,a\n" * rows
    for saved_as in encoding, "utf-8", "utf-16":
        (tmp_path / "t.csv").write_text(text, encoding=saved_as)
        assert read_text(tmp_path / "t.csv") == text
