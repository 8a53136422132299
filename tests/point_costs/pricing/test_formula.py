import json
import math
import random

import numpy as np
import pandas as pd
import pytest

from combatlab.command.cli import main
from combatlab.lab import InputError
from combatlab.point_costs import Matches, price_formula, price_units
from tests.point_costs import invented

MATCHES, UNITS, VALUES = invented.described(3000, seed=1, played=30, unseen=10)
UNSEEN = UNITS.index[30:]
BUDGET = VALUES[:30] @ MATCHES.average_list()
OWN = invented.random_units(6, seed=0)


@pytest.fixture(scope="module")
def prices():
    return price_units(MATCHES, stats=UNITS, budget=BUDGET, target="UNIT31=12")


def in_a_spreadsheet(text, unit):
    functions = {"IF": lambda test, yes, no: yes if test else no, "LN": math.log, "EXP": math.exp}
    return eval(text.replace("^", "**").replace("=", "=="), functions, dict(unit))


def test_units_that_never_played_are_priced_within_their_intervals(prices):
    printed = json.loads(prices.to_json())
    assert printed["unpriced"] == []
    assert np.mean([abs(printed["costs"][unit] / VALUES[unit] - 1) for unit in UNSEEN]) < 0.1
    assert sum(low < VALUES[unit] < high for unit in UNSEEN for low, high in [printed["intervals"][unit]]) >= 9
    assert not any("Never fielded" in warning for warning in prices.warnings)
    assert 1 < prices.formula.error.value < 12


def test_the_printed_formula_is_the_price_and_has_no_idle_term(prices):
    text = prices.formula.text
    assert all(name in text for name in ("health", "damage", "armour", "flies"))
    assert "banner" not in text
    for unit in UNSEEN:
        assert in_a_spreadsheet(text, UNITS.loc[unit]) == pytest.approx(prices.costs[unit], rel=0.005)
    more = prices.formula.worth_of_one_more
    assert more.loc["flies", "low"] > 0 == more.loc["banner +1", "value"]
    assert prices.page().count("<td>flies</td>") == 2  # in the table and in the chart


def test_the_reverse_question(prices):
    formula = prices.formula
    health = formula.solve("unit31", "Health", 12)
    assert formula.price("unit31", health=health)["value"] == pytest.approx(12, rel=0.002)
    assert formula.solve("unit3", "health", prices.costs["unit3"]) == pytest.approx(UNITS["health"]["unit3"], abs=0.03)
    assert math.isnan(formula.solve("unit31", "banner", 12))
    assert "unit31 is worth 12 with health" in str(prices)
    assert "No one statistic makes unit31 worth 5000" in str(formula.aiming(["unit31=5000"]))


def test_a_unit_outside_what_was_seen_is_named_and_has_a_wider_interval(prices):
    usual, giant, ghost = (
        prices.formula.price("unit3", **change) for change in ({}, {"health": 90}, {"kind": "ghost"})
    )
    assert [each["outside"] for each in (usual, giant, ghost)] == ["", "health", "kind"]
    assert min(each["high"] / each["low"] for each in (giant, ghost)) > 1.3 * usual["high"] / usual["low"]


def test_a_unit_that_played_little_leans_on_the_formula():
    rare = np.flatnonzero(MATCHES.first[:, 0] + MATCHES.second[:, 0])[3:]
    few = MATCHES[~np.isin(np.arange(len(MATCHES)), rare)]
    row = price_units(few, stats=UNITS, budget=VALUES[:30] @ few.average_list()).table.loc["unit0"]
    assert 0.6 * VALUES["unit0"] < row.low < VALUES["unit0"] < row.high < 1.6 * VALUES["unit0"]


def test_a_unit_with_a_hidden_rule_is_named_and_keeps_its_own_price():
    values = VALUES * np.where(VALUES.index == "unit4", 2, 1)
    matches = invented.described(3000, seed=1, played=30, unseen=10, values=values)[0]
    found = price_units(matches, stats=UNITS, budget=values[:30] @ matches.average_list())
    assert list(found.formula.missed.index) == ["unit4"]
    assert found.costs["unit4"] == pytest.approx(values["unit4"], rel=0.12)


def test_a_clone_gets_its_twins_price_however_wrong_that_is():
    units = pd.concat([UNITS[:30], UNITS[2:3].rename({"unit2": "clone"})])
    assert price_units(MATCHES, stats=units, prices={**VALUES[:30], "unit2": 77}, new="clone").costs["clone"] == 77


def test_a_file_as_people_save_it_reads_as_the_clean_table(prices, tmp_path, capsys):
    sides = [pd.DataFrame(side, columns=MATCHES.units) for side in (MATCHES.first, MATCHES.second)]
    table = pd.concat([sides[0].add_prefix("a_"), sides[1].add_prefix("b_")], axis=1).assign(won=MATCHES.result)
    table.to_csv(matches := tmp_path / "matches.csv", index=False)
    saved = UNITS.assign(flies=np.where(UNITS["flies"], "Yes", ""), Cost=3, notes=UNITS.index + " is brave")
    saved.rename(index=str.upper).rename_axis("Name").to_csv(
        units := tmp_path / "units.csv", sep=";", encoding="utf-16"
    )
    assert main(["costs", str(matches), "--stats", str(units), "--budget", str(BUDGET), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {unit.lower(): cost for unit, cost in printed["costs"].items()} == pytest.approx(prices.costs, rel=0.01)
    assert any("'Cost'" in warning and "'notes'" in warning for warning in printed["warnings"])


@pytest.mark.parametrize(("matches", "units"), [(3, 2), (30, 3)])
def test_a_handful_of_units_gives_a_rough_formula_that_says_so(matches, units):
    counts = np.random.default_rng(0).integers(1, 4, (2, matches, units))
    found = price_units(Matches(UNITS.index[:units], *counts, np.arange(matches) % 2), stats=UNITS[:5])
    assert min(json.loads(found.to_json())["costs"].values()) > 0
    assert "the formula is rough" in found.page()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stats": UNITS[1:]}, "no row for unit0"),
        ({"stats": UNITS.iloc[[0, *range(40)]]}, "one row"),
        ({"stats": UNITS.assign(health=UNITS["health"].mask(UNITS.index == "unit5"))}, "'health'.*unit5"),
        ({"stats": UNITS[[]].assign(cost=1)}, "no column of numbers"),
        ({"stats": UNITS[["health", "damage"]].reset_index(drop=True)}, "headed 'unit'"),
        ({"stats": {"unit0": 3}}, "by name"),
        ({"target": "unit0=3"}, "--stats"),
        ({"stats": UNITS, "target": "unit0"}, "such as Ogre=12"),
    ],
)
def test_bad_statistics(options, message):
    with pytest.raises(InputError, match=message):
        price_units(MATCHES[:300], **options)


def test_a_users_own_play_is_varied_within_the_ranges(tmp_path):
    seen, game = [], invented.varying("sum")

    def play(first, second, seed, stats):
        seen.extend(unit["health"] for unit in stats.values())
        return game(first, second, seed, stats)

    ranges = {"health": (2, 20), "damage": (1, 8), "armour": (0, 3), "kind": ["archer", "beast", "spear"]}
    formula = price_formula(play, {"all": list(OWN.index)}, stats=OWN, ranges=ranges, games=8000)
    assert (set(seen), type(seen[0])) == (set(range(2, 21)), int)
    ratios = formula.prices(UNITS)["value"] / invented.WORTHS["sum"](UNITS)
    assert (ratios / ratios.mean() - 1).abs().mean() < 0.08
    assert in_a_spreadsheet(formula.text, OWN.iloc[0]) == pytest.approx(formula.costs["unit0"], rel=0.005)
    assert json.loads(formula.save(tmp_path)[1].read_text())["text"] == formula.text


def test_a_kind_of_unit_may_make_more_of_a_number():
    def worth(health, kind):
        return (health / 4) ** (1.0 if kind == "beast" else 0.4)

    def play(first, second, seed, stats):
        ours, theirs = (sum(worth(**stats[unit]) * n for unit, n in side.items()) for side in (first, second))
        return random.Random(seed).random() < ours**6 / (ours**6 + theirs**6)

    own = {f"unit{at}": {"health": 1 + 2 * at, "kind": ("beast", "spear")[at % 2]} for at in range(6)}
    formula = price_formula(play, {"all": list(own)}, stats=own, games=3000)
    ratios = [in_a_spreadsheet(formula.text, unit) / worth(**unit) for unit in own.values()]
    assert ratios == pytest.approx([np.mean(ratios)] * 6, rel=0.1)
    assert '*(kind="' in formula.text  # a spreadsheet multiplies before it compares


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"play": lambda first, second, seed: 1}, "seed, stats"),
        ({"stats": None}, "units' stats"),
        ({"ranges": {"helth": (1, 2)}}, "did you mean 'health'"),
        ({"ranges": {"health": (9, 2)}}, "greatest health"),
        ({"ranges": {"kind": (1, 2)}}, "list of choices"),
        ({"games": 10}, "games must be"),
    ],
)
def test_bad_input_to_the_simulators_formula(change, message):
    with pytest.raises(InputError, match=message):
        price_formula(**{"play": invented.varying("sum"), "factions": {"all": list(OWN.index)}, "stats": OWN, **change})
