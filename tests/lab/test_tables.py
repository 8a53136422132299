"""Tables and their tidy twins, checked options, and stored files that lack rows."""

import dataclasses
import gzip
from typing import Annotated

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError, read_games, tables, win_rate
from combatlab.lab.checked import between, checked, whole
from combatlab.lab.files import read_text
from tests.toy import job, toy_study

SUMMARY = pd.DataFrame(
    [("RAB", "none", 37.84, 35.9, 39.9, 600), ("AB", "high", 5, -np.inf, np.inf, 1)],
    columns=["player", "defence", "value", "low", "high", "n"],
)


def test_a_grid_is_saved_with_its_tidy_twin():
    study = toy_study(games=7)
    study.table("t", tables.grid(SUMMARY, "player", "defence", n=True).assign(paper=[52, 60]))
    assert (study.folder / "t.csv").read_text().splitlines() == [
        "player,none,high,paper",
        'RAB,"37.8 (35.9 to 39.9), n=600",,52',
        'AB,,"5.0, n=1",60',
    ]
    twin = pd.read_csv(study.folder / "numbers/t.csv")
    assert set(twin.pop("parameters")) == {"scale=standard seed=0 games=7 players=['RAB'] budgets=[1]"}
    pd.testing.assert_frame_equal(twin, SUMMARY.replace([-np.inf, np.inf], np.nan))


def test_figures_and_tables_for_a_users_own_article(monkeypatch):
    monkeypatch.setenv("COMBATLAB_FORMATS", "pdf,svg,latex")
    study = toy_study(seed=3)
    study.figure("f", plt.subplots()[0])
    study.table("t", pd.DataFrame({"won_%": [77.8330001, np.nan]}, pd.Index(["[a]", r"\x & y"], name="unit")))
    assert (study.folder / "f.pdf").read_bytes().startswith(b"%PDF")
    assert "<svg" in (study.folder / "f.svg").read_text()
    lines = (study.folder / "t.tex").read_text().splitlines()
    assert lines[0] == "% 01_dice: scale=standard seed=3 games=100 players=['RAB'] budgets=[1]"
    assert [line for line in lines if "&" in line] == [
        r"unit & won\_\% \\",
        r"{}[a] & 77.833 \\",
        r"\textbackslash{}x \& y &  \\",
    ]


@pytest.mark.parametrize("kept", [slice(-1), slice(2), slice(20)])
def test_a_stored_file_with_rows_missing_is_refused(kept):
    study = toy_study()
    study.play([job()])
    (file,) = study.folder.glob("data/*")
    lines = gzip.decompress(file.read_bytes()).replace(b'"rows": 50, ', b"").splitlines(keepends=True)
    file.write_bytes(gzip.compress(b"".join(lines)))
    assert len(read_games(file)[1]) == 50  # as 0.2.0 wrote it
    file.write_bytes(gzip.compress(b"".join(lines[kept])))
    with pytest.raises(InputError, match="rows missing"):
        study.play([job()])


@checked
class Gun:
    shots: Annotated[int, whole(1, 9)]
    power: Annotated[float, between(0, 3)] = 1.0


def test_checked_options_are_plain_values():
    assert dataclasses.asdict(dataclasses.replace(Gun(np.int8(2)), power=np.float32(2))) == {"shots": 2, "power": 2}
    assert type(Gun(np.int8(2)).shots) is int


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((0,), {}, "shots must be a whole number from 1 to 9"),
        ((1, np.nan), {}, "power must be a number from 0 up to 3"),
        ((1,), {"powr": 1}, "did you mean 'power'"),
        ((), {}, "shots is missing"),
    ],
)
def test_a_bad_option_is_named(arguments, options, message):
    with pytest.raises(InputError, match=message):
        Gun(*arguments, **options)


def test_one_win_rate_takes_any_studys_rows():
    rows = pd.DataFrame({"result": [1, 0, 1, 0.5]})
    assert win_rate(rows)[::3] == (0.625, 4)
    assert win_rate(rows.assign(opening=[0, 0, 1, 1]))[::3] == (0.625, 2)
    assert win_rate(rows.assign(robot=["A", "B"] * 2), "b")[::3] == (0.25, 2)
    with pytest.raises(InputError, match="no games"):
        win_rate(rows[:0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_in_any_usual_encoding(tmp_path, encoding):
    text = "name: Épéiste\nunits: [Jäger, Señor, Château]\n"
    (tmp_path / "game.yaml").write_text(text, encoding=encoding)
    assert read_text(tmp_path / "game.yaml") == text


@pytest.mark.parametrize("name", ["\U0001f600", "é", "“Best”", "步兵,骑兵", "Ламу", "\x1b[31mOrc"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_is_never_taken_for_another_encoding(tmp_path, name, encoding):
    text = f"name: {name}\n" + "1,0,3,2,0,0,1\n" * 9
    (tmp_path / "game.yaml").write_text(text, encoding=encoding)
    assert read_text(tmp_path / "game.yaml") == text


def test_a_cell_that_rests_on_stalemates_says_so():
    summary = pd.DataFrame({"value": 0.5, "low": 0.4, "high": 0.6, "n": 20, "stalemates": [0.5, 0.9]})
    assert tables.cells(summary) == ["0.5 (0.4 to 0.6)", "0.5 (0.4 to 0.6), 90% stalemates"]
