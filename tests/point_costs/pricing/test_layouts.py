"""The shapes in which people publish their matches, and the advice for a table that allows several readings."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from combatlab.command.cli import main
from combatlab.lab import InputError
from combatlab.point_costs import price_units, read_matches
from combatlab.point_costs.pricing import command
from tests.point_costs.pricing.tables import NAMES, SHAPES, Maker, is_right


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_reads_as_the_matches_that_were_played(tmp_path, shape):
    for seed in range(6):
        table = SHAPES[shape](Maker([seed, len(shape), 1]))
        table.frame.to_csv(path := tmp_path / "matches.csv", index=False)
        reading = read_matches(path, **table.flags)
        assert is_right(reading, table), (seed, reading.understood)
        assert all(repr(name) in " ".join(reading.understood) for name in table.named)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table", "list", "wrapped"])
def test_each_form_of_json_that_pandas_writes(tmp_path, orient):
    table = SHAPES["losses_beside_counts"](Maker(0, matches=60))
    own = {"list": table.frame.to_dict("list"), "wrapped": {"season": 3, "games": table.frame.to_dict("records")}}
    text = json.dumps(own[orient]) if orient in own else table.frame.to_json(orient=orient)
    (tmp_path / "matches.json").write_text(text)
    assert is_right(read_matches(tmp_path / "matches.json"), table)


@pytest.mark.parametrize("cell", [list, tuple, np.array])
@pytest.mark.parametrize("labels", [NAMES, range(500, 512)])
def test_lists_in_the_cells_of_a_data_frame(cell, labels):
    picks, won = (make := Maker(1)).draft(3)
    columns = make.both("team", [[cell([labels[unit] for unit in row]) for row in side] for side in picks])
    table = make.table(columns | {"won": won}, picks, won, labels)
    assert is_right(read_matches(table.frame), table)


def test_a_winner_and_a_loser_give_no_advantage_to_either_seat():
    make = Maker(2)
    picks, won = make.draft(3)
    lists = [[", ".join(NAMES[unit] for unit in row) for row in side] for side in picks]
    control = price_units(pd.DataFrame({"a": lists[0], "b": lists[1], "won": won}))
    prices = price_units(pd.DataFrame({"winner": np.where(won, *lists), "loser": np.where(~won, *lists)}))
    assert prices.first_side_score == pytest.approx(0.5)
    assert "Between equal lists" not in str(prices)
    assert prices.costs == pytest.approx(control.costs, rel=0.1)


def counts(seed, draw, values):
    """Counts from `draw`, in which the stronger side wins nine times in ten or more."""
    make = Maker(seed)
    sides = draw(make.random, (2, make.matches, len(values))).astype(int)
    columns = {f"{side}_unit{at}": sides[seat, :, at] for seat, side in enumerate("ab") for at in range(len(values))}
    return pd.DataFrame(columns | {"won": make.play((sides @ values + 0.1) ** 3)})


VALUES = np.array([1, 2, 5, 50])
DRAWS = {
    "one to five": lambda random, shape: random.integers(1, 6, shape),
    "armies of all sizes": lambda random, shape: random.poisson(random.uniform(1, 12, (*shape[:2], 1)), shape),
    "equal points": lambda random, shape: random.dirichlet(np.ones(4), shape[:2]) * 600 / [2, 1, 7, 30],
    "hordes": lambda random, shape: np.ceil(random.uniform(0.1, 1, shape) * 250 / VALUES),
    "tens": lambda random, shape: 10 * random.integers(0, 6, shape),
}


@pytest.mark.parametrize("draw", DRAWS)
def test_true_counts_are_taken_neither_for_ids_nor_for_leaks(draw):
    for seed in range(3):
        assert read_matches(counts(seed, DRAWS[draw], VALUES)).matches.units == ("unit0", "unit1", "unit2", "unit3")


def test_a_column_that_was_left_out_can_be_kept():
    frame = counts(0, DRAWS["one to five"], np.arange(1, 5))
    frame = frame.assign(a_Flag=frame["won"] * 2, b_Flag=2 - frame["won"] * 2)
    assert "Left out, as they give the result away: 'a_Flag', 'b_Flag'" in read_matches(frame).understood[2]
    assert "Flag" in read_matches(frame, keep="a_Flag").matches.units


def unclear_tables():
    """Tables that do not say how they are to be read, each with the reading that was meant."""
    make = Maker(5)
    make.values, make.form = np.arange(make.units) + 3.0, "{side} it's ${what}"
    make.sides, ids = ("a", "b"), np.arange(make.units) + 1
    picks, won = make.draft(3, repeats=True)
    lists = [[", ".join(NAMES[unit] for unit in row) for row in side] for side in picks]
    teams, result = make.both("team", lists), {"won": won}
    slots = {make.heading(seat, f"x{at}"): ids[picks[seat, :, at]] for seat in (0, 1) for at in range(3)}
    in_a_row = {f"hero{1 + 3 * seat + at}": np.array(NAMES)[picks[seat, :, at]] for seat in (0, 1) for at in range(3)}
    yield "ids or counts", make.table(slots | result, picks, won, ids)
    yield "two pairs of lists", make.table(teams | make.both("reserve", np.roll(lists, 1, 1)) | result, picks, won)
    yield "no marks", make.table(in_a_row | result, picks, won)
    yield "strange words", make.table(teams | {"result": np.where(won, "-ve", "don't")}, picks, won)
    yield "strange side", make.table(teams | {"teal_won": ~won}, picks, won)
    yield "two results", make.table(teams | {"x9": won, "z9": np.roll(won, 1)}, picks, won)
    ordered = np.where(won[:, None], picks, picks[::-1])
    columns = {"voittaja": np.where(won, *lists), "häviäjä": np.where(~won, *lists)}
    yield "no result", make.table(columns, ordered, np.ones(len(won), bool), seats=False)
    ranked = {"ranked": make.random.integers(0, 2, len(won))}
    yield "an unrelated flag", make.table(columns | ranked, ordered, np.ones(len(won), bool), seats=False)
    make.form = "{side}_{what}"
    sides, columns, won = make.counts(4)
    weak_leak = make.both("q", make.random.poisson(3 + 3 * np.array([won, ~won])))
    yield "a leak or a unit", make.table(columns | weak_leak | {"won": won}, sides, won, None)
    yield "backwards", make.table(columns | {"result": ~won}, sides, won, None)


@pytest.mark.parametrize(("name", "table"), [*unclear_tables()], ids=lambda each: each if isinstance(each, str) else "")
def test_every_command_that_is_printed_works_and_one_is_right(tmp_path, monkeypatch, capsys, name, table):
    readings = []

    def only_read(file, budget, new, **options):
        assert budget == 60  # the user's other flags are carried along
        readings.append(read_matches(file, **options))
        return "a price list"

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "price_units", only_read)
    table.frame.to_csv(path := "-Bo's $HOME games.csv", index=False)
    assert main(["costs", f"./{path}", "--budget", "60"]) == 2
    printed = [shlex.split(line) for line in capsys.readouterr().err.splitlines() if line.startswith("    combatlab")]
    assert [main(words[1:]) for words in printed] == [0] * len(printed)
    assert any(is_right(reading, table) for reading in readings)


def test_a_data_frame_is_offered_keywords():
    with pytest.raises(InputError, match=r"\n    first_wins='-ve'"):
        read_matches(dict(unclear_tables())["strange words"].frame)


def test_a_match_that_lacks_its_second_row_is_named():
    table = SHAPES["a_row_for_each_side"](Maker(3))
    frame = table.frame.sort_values(table.frame.columns[0], kind="stable")[:-1]
    with pytest.raises(InputError, match=r"row 599, .*not two rows"):
        read_matches(frame)
    assert len(read_matches(frame, skip_bad_rows=True).matches) == 299


def test_a_remark_under_lists_is_no_unit():
    frame = pd.DataFrame({"a": ["Orc, Elf", "Elf, Imp", "Played at the club"], "b": ["Imp, Orc", "Elf, Orc", ""]})
    reading = read_matches(frame.assign(won=["yes", "no", ""]))
    assert (reading.matches.units, reading.skipped) == (("Elf", "Imp", "Orc"), ((3, "a remark"),))


def test_a_unit_against_its_own_kind_is_left_out_of_the_duels():
    duels = [("Orc", "Elf", "Elf"), ("Imp", "Imp", "Imp"), ("Elf", "Imp", "elf"), ("Imp", "Orc", "draw")] * 2
    reading = read_matches(pd.DataFrame(duels, columns=["red", "blue", "winner"]))
    assert reading.matches.result.tolist() == [0, 1, 0.5] * 2
    assert reading.skipped == ((2, "a unit against its own kind"), (6, "a unit against its own kind"))


def test_scores_in_one_cell_are_not_taken_for_lists():
    frame = counts(0, DRAWS["one to five"], np.arange(1, 5))
    goals = np.random.default_rng(0).integers(0, 4, (2, len(frame))) + 4 * np.array([frame["won"], ~frame["won"]])
    reading = read_matches(frame.drop(columns="won").assign(result=[f"{a}-{b}" for a, b in goals.T]))
    assert reading.matches.result.tolist() == frame["won"].tolist()


def test_two_counts_at_equal_points_are_no_draft_though_they_never_agree():
    def draw(random, shape):
        share = random.random((*shape[:2], 1))
        return np.concatenate([share, 1 - share], axis=2) * [52, 17.5]

    for seed in range(10):
        assert read_matches(counts(seed, draw, np.array([1, 4]))).matches.units == ("unit0", "unit1")


def test_a_few_small_numbers_in_a_few_matches_are_counts_with_a_warning_that_names_the_other_reading():
    frame = counts(0, DRAWS["one to five"], np.array([1, 1]))[:30]
    prices = price_units(frame)
    assert set(prices.costs) == {"unit0", "unit1"}
    assert "--numbers ids" in prices.warnings[0]
    assert read_matches(frame, numbers="ids").matches.units == ("1", "2", "3", "4", "5")
    assert not read_matches(frame, numbers="counts").warnings


def test_a_dominant_unit_among_its_like_is_kept_with_a_warning():
    frame = counts(0, lambda random, shape: random.integers(0, 30, shape), np.ones(6))
    frame["won"] = frame["a_unit0"] > frame["b_unit0"]
    reading = read_matches(frame)
    assert len(reading.matches.units) == 6
    assert "--ignore a_unit0,b_unit0" in reading.warnings[0]
    assert len(read_matches(frame, ignore="a_unit0,b_unit0").matches.units) == 5


def test_a_result_that_may_be_backwards_between_armies_of_one_size_is_warned_of():
    picks, won = (make := Maker(4)).draft(3)
    make.sides, make.form = ("a", "b"), "{side}_{what}"
    teams = make.both("team", [[", ".join(NAMES[unit] for unit in row) for row in side] for side in picks])
    table = make.table(teams | {"winner": 1 - won}, picks, won)
    assert "--first-wins 0" in read_matches(table.frame).warnings[0]
    assert is_right(reading := read_matches(table.frame, first_wins=0), table)
    assert not reading.warnings
    assert not read_matches(pd.DataFrame(teams | {"won": won})).warnings


@pytest.mark.parametrize("labels", [NAMES, range(500, 512)])
def test_the_advice_for_a_row_for_each_player_or_for_no_match_number_works(labels):
    picks, won = (make := Maker(6)).draft(3)
    table = make.table({"won": won}, picks, won, labels)
    players = pd.DataFrame(
        {"game": game, "side": "ab"[seat], "hero": str(labels[unit]), "won": won[game] != seat}
        for (seat, game, _), unit in np.ndenumerate(picks)
    )
    for flags in ({}, {"match": "game"}):
        with pytest.raises(InputError, match="joined into one row for each side"):
            read_matches(players, **flags)
    sides = players.groupby(["game", "side", "won"])["hero"].agg("; ".join).reset_index()
    with pytest.raises(InputError, match="add one if there is none"):
        read_matches(sides.drop(columns="game"))
    assert is_right(read_matches(sides, match="game"), table)
    slots = sides["hero"].str.split("; ", expand=True)
    with pytest.raises(InputError, match="add one if there is none"):  # and not read as duels of the two picks
        read_matches(sides[["side", "won"]].assign(pick1=slots[0], pick2=slots[1]))


def test_one_id_for_the_winner_and_one_for_the_loser_are_not_counts():
    pairs = np.random.default_rng(0).random((40, 8)).argsort()[:, :2] + 1
    reading = read_matches(pd.DataFrame(np.sort(pairs), columns=["winner_team", "loser_team"]))
    assert reading.matches.units == tuple("12345678")
