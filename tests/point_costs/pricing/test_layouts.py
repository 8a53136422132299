"""The shapes in which people publish their matches, and the advice for a table that allows several readings."""

import io
import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from combatlab.command import prices as command
from combatlab.command.cli import main
from combatlab.lab import InputError
from combatlab.point_costs import price_units, read_matches
from tests.point_costs.pricing.tables import NAMES, SHAPES, Maker, answers, is_right


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_reads_as_the_matches_that_were_played(tmp_path, shape):
    for seed in range(3):
        table = SHAPES[shape](Maker([seed, len(shape), 1]))
        table.frame.to_csv(path := tmp_path / "matches.csv", index=False)
        readings = answers(path, **table.flags) if table.may_ask else [read_matches(path, **table.flags)]
        right = [reading for reading in readings if is_right(reading, table)]
        assert right, (seed, [reading.understood for reading in readings])
        assert any(all(repr(name) in " ".join(each.warnings) for name in table.named) for each in right)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table", "list", "wrapped"])
def test_each_form_of_json_that_pandas_writes(tmp_path, orient):
    table = SHAPES["losses_of_each_unit"](Maker(0, matches=60))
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
    assert prices.to_dict()["first_side_score"] == pytest.approx(0.5)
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


def test_a_column_is_left_out_only_if_its_heading_and_its_cells_agree():
    frame = counts(0, DRAWS["one to five"], np.arange(1, 5))
    leak = {"a_{}": frame["won"] * 2, "b_{}": 2 - frame["won"] * 2}
    scored, flagged = (frame.assign(**{key.format(name): leak[key] for key in leak}) for name in ("score", "Flag"))
    assert (
        "seems to give the result away, or to do harm: 'a_score', 'b_score'"
        in price_units(scored).to_dict()["warnings"][0]
    )
    assert "score" in read_matches(scored, keep="score").matches.units
    with pytest.raises(InputError, match="'a_Flag', 'b_Flag' may count units, but each seems to give the result away"):
        read_matches(flagged)
    assert len(read_matches(flagged, ignore="Flag").matches.units) == 4


@pytest.mark.parametrize("seed", range(6))
def test_a_column_that_only_leans_to_the_winner_is_a_question(seed):
    counts, _, won = (make := Maker(seed)).counts()
    shrines = make.random.binomial(5, np.where([won, ~won], 0.68, 0.32))
    cells, names = np.dstack([shrines, counts]), ["Shrines", *NAMES[: counts.shape[2]]]
    frame = pd.DataFrame(np.hstack(cells), columns=[f"{side}_{name}" for side in "ab" for name in names])
    with pytest.raises(InputError, match="'a_Shrines', 'b_Shrines' may count units, but each seems to give the result"):
        read_matches(frame.assign(a_won=won))


@pytest.mark.parametrize("seed", range(6))
def test_counts_that_all_grow_with_their_army_are_units(seed):
    make = Maker(seed, matches=1000)
    counts = make.random.poisson(make.random.gamma(3, 0.6, (2, 1000, 1)), (2, 1000, 3))
    frame = pd.DataFrame(np.hstack(counts), columns=[f"{side}_{name}" for side in "ab" for name in NAMES[:3]])
    won = make.play(counts @ [2, 3, 5] + 1)
    assert is_right(read_matches(frame.assign(a_won=won)), make.table({}, counts, won, None))


def test_the_lower_of_two_unknown_scores_is_offered_as_the_winner():
    picks, won = (make := Maker(0)).draft(3)
    deaths = make.both("deaths", np.where([won, ~won], make.random.integers(0, 3, 300), 3))
    table = make.table(
        make.both("team", [[", ".join(NAMES[n] for n in row) for row in side] for side in picks]) | deaths, picks, won
    )
    assert any(is_right(reading, table) for reading in answers(table.frame))


def test_a_share_of_wins_beside_the_tallies_is_left_out():
    frame = pd.DataFrame({"deck": NAMES[:4], "opponent": NAMES[1:5], "wins": [3, 5, 2, 7], "losses": [4, 2, 9, 2]})
    shares = 100 * frame["wins"] / (frame["wins"] + frame["losses"])
    assert len(read_matches(frame.assign(win_pct=shares)).matches.result) == 34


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

    def only_read(file, budget, new, target, **options):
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
    with pytest.raises(InputError, match=r"row 599, .*not two sides"):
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


def test_a_few_small_numbers_in_numbered_columns_may_be_counts_or_ids():
    readings = answers(counts(0, DRAWS["one to five"], np.array([1, 1]))[:30])
    assert {each.matches.units for each in readings} == {("unit0", "unit1"), ("1", "2", "3", "4", "5")}


def test_a_unit_that_alone_decides_every_match_is_a_question():
    frame = counts(0, DRAWS["tens"], np.ones(6))
    frame["won"] = frame["a_unit0"] > frame["b_unit0"]
    assert [len(each.matches.units) for each in answers(frame)] == [6, 5, 5]


@pytest.mark.parametrize("labels", [NAMES, range(500, 512)])
def test_rows_for_each_side_with_no_match_number_are_refused_with_advice_that_works(labels):
    picks, won = (make := Maker(6)).draft(2)
    table = make.table({"won": won}, picks, won, labels)
    sides = pd.DataFrame(
        {"game": game, "side": "ab"[seat], "won": won[game] != seat, "pick1": labels[one], "pick2": labels[other]}
        for game in range(make.matches)
        for seat, (one, other) in enumerate(picks[:, game])
    )
    with pytest.raises(InputError, match="add one if there is none"):  # and not read as duels of the two picks
        read_matches(sides.drop(columns="game"))
    assert is_right(read_matches(sides), table)
    assert is_right(read_matches(sides, match="game", side="side"), table)


def test_amounts_go_with_their_slots_though_one_side_fills_fewer():
    rows = [
        [1, "a", "Orc", 2, 1],
        [1, "a", "Elf", 1, 1],
        [1, "b", "Imp", 5, 0],
        [2, "a", "Elf", 1, 0],
        [2, "b", "Orc", 3, 1],
    ]
    matches = read_matches(pd.DataFrame(rows, columns=["game", "side", "unit", "count", "won"])).matches
    assert (matches.first.tolist(), matches.second.tolist()) == ([[1, 0, 2], [1, 0, 0]], [[0, 5, 0], [0, 0, 3]])
    rows[0][2] = None
    with pytest.raises(InputError, match=r"row 1, column 'a\.unit': a blank is not a unit"):
        read_matches(pd.DataFrame(rows, columns=["game", "side", "unit", "count", "won"]))


def test_one_sides_deck_and_sideboard_are_not_taken_for_two_sides():
    make = Maker(0)
    deck, sideboard = make.random.integers(0, 4, (2, make.matches, 5))
    frame = pd.DataFrame(
        np.hstack([deck, sideboard]), columns=[f"{a}_{b}" for a in ("deck", "spare") for b in NAMES[:5]]
    )
    with pytest.raises(InputError, match="only one side's units bear on the result"):
        read_matches(frame.assign(won=make.play([deck.sum(axis=1) + 1, 8])))


def test_a_number_after_every_name_may_be_a_count():
    sides, _, won = (make := Maker(0, matches=40)).counts(4)
    lists = [[", ".join(f"{NAMES[at]} {n}" for at, n in enumerate(row) if n) for row in side] for side in sides]
    table = make.table(make.both("army", lists) | {"won": won}, sides, won, None)
    assert [is_right(each, table) for each in answers(table.frame)] == [True, False]


def test_a_side_may_be_a_flag():
    table = SHAPES["lists_of_names"](make := Maker(0, matches=40))
    table.frame = pd.DataFrame(
        {"match_id": at, "is_radiant": not seat, "hero": hero, "radiant_win": table.won[at]}
        for at in range(make.matches)
        for seat in (1, 0)
        for hero in (table.first, table.second)[seat][at]
    )
    assert is_right(read_matches(table.frame), table)


def test_conditions_are_numbers_in_the_first_sides_favour():
    frame = pd.DataFrame({"red": ["Orc, Elf", "Imp", "Elf"], "blue": ["Imp", "Orc", "Orc, Imp"], "red_won": [1, 0, 1]})
    frame = frame.assign(red_morale=[3, 1, 2], blue_morale=[1, 2, 5], map=["Ford", "Moor", "Ford"])
    frame = frame.assign(fortified=["blue", "none", "red"], red_mood=["calm", "wild", "calm"], blue_mood="calm")
    reading = read_matches(frame, conditions=["morale", "map", "fortified", "mood"])
    wanted = {"morale": [2, -1, -3], "map: Moor": [0, 1, 0], "fortified": [-1, 0, 1], "mood: wild": [0, 1, 0]}
    assert (reading.conditions.to_dict("list"), reading.warnings) == (wanted, ())
    by_winner = frame.drop(columns="red_won").rename(
        columns=lambda name: name.replace("red", "winner").replace("blue", "loser")
    )
    assert read_matches(by_winner[::-1], conditions="morale").conditions["morale"].tolist() == [-3, 1, 2]
    with pytest.raises(InputError, match="'map' is neither side's"):
        read_matches(by_winner, conditions="map")


def objects(shape):
    picks, won = (make := Maker(7, matches=60)).draft(3)
    sides = [[[shape(unit) for unit in row] for row in side] for side in picks.tolist()]
    return zip(*sides, won.tolist(), strict=True), make.table({}, picks, won)


def test_json_objects_with_several_keys_that_could_name_the_unit(tmp_path):
    rows, table = objects(lambda unit: {"kind": NAMES[unit], "skin": f"skin {unit % 3}", "hp": 100 + unit})
    (path := tmp_path / "games.json").write_text(json.dumps([{"a": a, "b": b, "a_won": won} for a, b, won in rows]))
    assert [is_right(each, table) for each in answers(path)] == [True, False, False]
    assert is_right(read_matches(path, unit="kind"), table)


def test_json_with_one_list_of_players_for_both_sides(tmp_path):
    rows, table = objects(lambda unit: {"championName": NAMES[unit], "kills": unit % 4})
    games = [
        {"players": [each | {"teamId": 100 + 100 * at, "win": won != at} for at in (0, 1) for each in sides[at]]}
        for *sides, won in rows
    ]
    (path := tmp_path / "games.json").write_text("\n".join(map(json.dumps, games)))
    assert is_right(read_matches(path), table)


@pytest.mark.parametrize("between", [" & ", " - ", " and ", " // ", "~", ":", ".", "=", " und ", " y "])
def test_a_separator_is_found_or_named(between):
    rows, table = objects(NAMES.__getitem__)
    frame = pd.DataFrame([(between.join(a), between.join(b), won) for a, b, won in rows], columns=["a", "b", "won"])
    assert is_right(read_matches(frame), table)
    assert is_right(read_matches(frame, separator=between), table)


@pytest.mark.parametrize("form", ["Dr. {}", "Mage: {}", "Lord of {}", "mod:{}"])
def test_a_mark_or_a_word_that_all_names_hold_parts_nothing(form):
    picks, won = (make := Maker(3)).draft(1)
    labels = [form.format(name) for name in NAMES]
    table = make.table(make.both("beast", np.array(labels)[picks[..., 0]]) | make.result(won), picks, won, labels)
    assert is_right(read_matches(table.frame), table)


@pytest.mark.parametrize("form", ["{0}x {1}", "{0} {1}", "{0} x {1}", "{1} x{0}", "{1}: {0}"])
def test_counted_items_with_only_spaces_between_them(form):
    counts, _, won = (make := Maker(4)).counts(5)
    counts[..., 2] += 1
    cells = [[" ".join(form.format(n, NAMES[at]) for at, n in enumerate(row) if n) for row in side] for side in counts]
    table = make.table(make.both("army", cells) | make.result(won), counts, won, None)
    assert is_right(read_matches(table.frame), table)


def test_the_report_begins_with_two_rows_in_words():
    frame = pd.DataFrame({"a": ["3x Marine, Tank", "Tank"], "b": ["4x Zealot", "2x Zealot"], "a_won": [1, 0]})
    told = "Row 1: 3 Marine and 1 Tank beat 4 Zealot.", "Row 2: 2 Zealot beat 1 Tank."
    assert read_matches(frame).understood[:2] == told


@pytest.mark.parametrize(("typed", "status"), [("7\n2\n", 0), ("\n", 2), ("", 2)])
def test_on_a_terminal_the_question_is_asked_in_place(tmp_path, monkeypatch, capsys, typed, status):
    table = SHAPES["a_winners_index"](Maker(0, matches=60))
    table.frame.to_csv(path := tmp_path / "games.csv", index=False)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert main(["costs", str(path), "--json"]) == status
    printed = capsys.readouterr()
    assert "2. Row 2: " in printed.err
    assert "--first-wins 0 --json" in printed.err
    assert status or "0 is a win for the first side" in json.loads(printed.out)["understood"][3]


def test_one_id_for_the_winner_and_one_for_the_loser_are_not_counts():
    pairs = np.random.default_rng(0).random((40, 8)).argsort()[:, :2] + 1
    reading = read_matches(pd.DataFrame(np.sort(pairs), columns=["winner_team", "loser_team"]))
    assert reading.matches.units == tuple("12345678")


def test_won_is_a_question_if_custom_and_the_order_of_the_columns_name_different_sides():
    rows, table = objects(NAMES.__getitem__)
    frame = pd.DataFrame([(", ".join(a), ", ".join(b), won) for a, b, won in rows], columns=["away", "home", "won"])
    assert [is_right(each, table) for each in answers(frame)] == [False, True]
    assert is_right(read_matches(frame, first="away", second="home"), table)
    assert is_right(read_matches(frame.set_axis(["own", "enemy", "won"], axis=1)[["enemy", "own", "won"]]), table)


def test_a_pair_of_columns_outside_both_sides_blocks_is_a_question():
    frame, grit = counts(0, DRAWS["tens"], np.ones(4)), np.random.default_rng(0).integers(0, 6, (2, 300))
    assert [len(each.matches.units) for each in answers(frame.assign(a_grit=grit[0], b_grit=grit[1]))] == [5, 4, 4]
    late = grit * (np.arange(300) > 200)  # a unit that was added to the game, and so to the end of the table
    assert len(read_matches(frame.assign(a_dragon=late[0], b_dragon=late[1])).matches.units) == 5


def test_wins_and_losses_that_hold_the_same_numbers_are_not_two_sides():
    pairs = [(one, other) for one in NAMES[:6] for other in NAMES[:6] if one < other]
    frame = pd.DataFrame(pairs, columns=["archetype", "versus"]).assign(Won=range(15), Lost=range(14, -1, -1))
    matches = read_matches(frame).matches
    assert (len(matches), matches.result.sum(), len(matches.units)) == (210, 105, 6)


def draft_lists():
    """Armies of one size, which cannot show whose result it is."""
    rows, table = objects(NAMES.__getitem__)
    return pd.DataFrame([(", ".join(a), ", ".join(b), won) for a, b, won in rows], columns=["a", "b", "won"]), table


@pytest.mark.parametrize("merit", ["score", "elo"])
def test_a_score_or_a_rating_shows_that_won_is_the_second_sides(merit):
    frame, table = draft_lists()
    lead = np.random.default_rng(0).integers(0, 60, len(frame)) + 50 * frame["won"]
    frame = frame.assign(**{f"a_{merit}": lead, f"b_{merit}": 55})
    assert is_right(read_matches(frame), table)
    assert [is_right(each, table) for each in answers(frame.assign(won=~frame["won"]))] == [False, True]


def test_a_column_that_goes_higher_than_all_the_units_is_a_question_only_if_it_has_no_effect():
    def draw(random, shape):
        return random.integers(0, [4, 4, 11, 4, 4, 4], shape)

    assert [len(each.matches.units) for each in answers(counts(0, draw, np.array([2, 3, 0, 4, 5, 6])))] == [6, 5, 5]
    assert len(read_matches(counts(0, draw, np.array([2, 3, 1, 4, 5, 6]))).matches.units) == 6


def test_the_winner_may_be_given_by_its_columns_heading():
    frame, table = draft_lists()
    frame = pd.DataFrame(
        {"deck": frame["a"], "opp_deck": frame["b"], "winner": np.where(table.won, "deck", "opp_deck")}
    )
    assert is_right(read_matches(frame), table)


def test_a_blank_result_may_be_a_draw():
    frame, _ = draft_lists()
    frame["won"] = frame["won"].astype(object).mask(frame.index % 5 == 0)
    assert [len(each.matches) for each in answers(frame)] == [48, 60]


def test_a_name_with_a_number_and_a_comma_can_be_kept():
    picks, won = (make := Maker(0, matches=60)).draft(3)
    labels = ["7 Samurai, the Bold", *NAMES[1:]]
    slots = {
        f"{side}_pick{at}": np.array(labels)[picks[seat, :, at]] for seat, side in enumerate("ab") for at in range(3)
    }
    table = make.table(slots | {"a_won": won}, picks, won, labels)
    assert [is_right(each, table) for each in answers(table.frame)] == [True, False]


def test_json_with_a_list_of_teams_beside_the_list_of_players(tmp_path):
    rows, table = objects(lambda unit: {"championName": NAMES[unit], "kills": unit % 4})
    games = []
    for *sides, won in rows:
        teams = [{"teamId": 100 + 100 * at, "win": won != at} for at in (0, 1)]
        players = [each | team for side, team in zip(sides, teams, strict=True) for each in side]
        games.append({"info": {"participants": players, "teams": teams}})
    (path := tmp_path / "games.json").write_text("\n".join(map(json.dumps, games)))
    assert is_right(read_matches(path), table)
