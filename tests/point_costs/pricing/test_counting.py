"""Each match counts once, whether several rows share it, repeat it, or one row stands for many."""

import itertools

import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError
from combatlab.point_costs import read_matches
from tests.point_costs.pricing.tables import NAMES, SHAPES, Maker, answers, is_right


def test_a_match_that_was_exported_twice_counts_once_but_a_rematch_counts():
    table = SHAPES["plain_counts"](Maker(1))
    frame = table.frame.assign(match_id=range(300))
    reading = read_matches(pd.concat([frame, frame[-5:]]))
    assert is_right(reading, table)
    assert "5 rows repeat a match, and are left out: 301, 302" in reading.warnings[-1]
    assert len(read_matches(pd.concat([frame, frame[-5:].assign(match_id=range(300, 305))])).matches) == 305


@pytest.mark.parametrize("key", ["started", "file"])
def test_exports_that_overlap_count_each_match_once_whatever_its_id_is_called(key):
    _, columns, won = Maker(0).counts()
    ids = pd.date_range("2026", periods=300, freq="37min") if key == "started" else [f"{n}.rep" for n in range(300)]
    frame = pd.DataFrame(columns | {"won": won, key: ids})
    assert len(read_matches(pd.concat([frame, frame[:90]])).matches.result) == 300


def players(seed=0):
    """A row for each player of 300 matches, in order, and their right reading."""
    picks, won = (make := Maker(seed)).draft(4)
    rows = pd.DataFrame(
        {"battle": at, "squad": make.sides[side], "hero": NAMES[unit], "won": won[at] != side}
        for at in range(300)
        for side in (0, 1)
        for unit in picks[side, at]
    )
    return rows, make.table({}, picks, won)


MUDDLED = {
    "ids that start again": lambda rows: rows.assign(season=rows["battle"] // 100, battle=rows["battle"] % 100),
    "games of a series": lambda rows: rows.assign(leg=rows["battle"] % 3, battle=rows["battle"] // 3),
    "again in each round": lambda rows: pd.concat([rows.assign(turn=turn) for turn in range(3)]),
    "exports that overlap": lambda rows: pd.concat([rows, rows[:800]]),
    "all of it twice": lambda rows: pd.concat([rows, rows]),
}


@pytest.mark.parametrize("name", MUDDLED)
def test_rows_that_share_an_id_but_are_not_one_match_are_a_question(name):
    rows, table = players()
    assert [is_right(reading, table) for reading in answers(MUDDLED[name](rows))] == [True, False]


def test_rows_of_bans_are_not_taken_for_picks():
    rows, _ = players()
    bans = rows.assign(hero=players(1)[0]["hero"], kind="veto")
    with pytest.raises(InputError, match=r"'kind' parts the rows .* such as bans"):
        read_matches(pd.concat([rows.assign(kind="pick"), bans]).sort_index(kind="stable"))


def test_roles_and_chance_flags_and_a_row_for_each_copy_raise_no_question():
    rows, table = players()
    luck = np.random.default_rng(0)
    assert is_right(read_matches(rows.assign(lane=np.resize([*"wxyz"], 2400), muted=luck.random(2400) < 0.5)), table)
    copies = rows.loc[rows.index.repeat(luck.integers(1, 3, 2400))]
    matches = read_matches(copies).matches
    assert matches.first.sum() + matches.second.sum() == len(copies)


@pytest.mark.parametrize("sides", [("a", "b"), ("winner", "loser")])
def test_a_row_for_each_pairing_and_result_is_a_tally_whatever_its_count_is_called(sides):
    pair = np.random.default_rng(0).random((2000, 7)).argsort()[:, :2]
    games = pd.DataFrame(np.array(NAMES)[pair], columns=sides)
    games = games if "winner" in sides else games.assign(a_won=np.random.default_rng(1).random(2000) < 0.5)
    grouped = games.value_counts().reset_index(name="lkm")
    assert len(answers(grouped)[0].matches.result) == 2000
    assert len(read_matches(games.assign(kesto=np.arange(2000) * 7 % 90)).matches.result) == 2000


@pytest.mark.parametrize("labels", [NAMES[:7], range(101, 108)])
def test_a_unit_that_plays_evenly_often_is_no_id_of_a_match(labels):
    frame = pd.DataFrame(itertools.permutations(labels, 2), columns=["home_unit", "away_unit"])
    readings = answers(frame.assign(home_won=np.random.default_rng(0).integers(2, size=42)))
    assert {len(reading.matches.result) for reading in readings} == {42}


def test_a_row_may_stand_for_several_matches():
    frame = pd.DataFrame({"home": ["Orc", "Elf"], "away": ["Elf", "Imp"], "winner": ["home", "away"], "count": [5, 2]})
    assert [sorted(each.matches.result) for each in answers(frame)] == [[0, 0, 1, 1, 1, 1, 1], [0, 1]]
