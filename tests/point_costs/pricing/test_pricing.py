import argparse
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from combatlab.command import prices as command
from combatlab.command.cli import main
from combatlab.lab import InputError
from combatlab.lab.files import NOTEBOOKS
from combatlab.lab.parameters import declared_in
from combatlab.point_costs import EXAMPLE, BlackBox, Matches, play_games, price_units
from combatlab.point_costs.pricing.findings import _bought_at_equal_points
from combatlab.point_costs.pricing.price_list import rounded
from combatlab.point_costs.pricing.reading import read_prices
from tests.point_costs import invented

MATCHES, VALUES = invented.ratio(1500, seed=0)
TRUE = dict(zip(MATCHES.units, 10 * VALUES, strict=True))


def write(path, matches, names):
    sides = [
        pd.DataFrame(side, columns=names).add_prefix(mark)
        for mark, side in (("a_", matches.first), ("b_", matches.second))
    ]
    pd.concat(sides, axis=1).assign(won=matches.result).to_csv(path, index=False)
    return str(path)


def test_the_starcraft_battles_from_the_command_line(capsys):
    assert main(["costs", str(EXAMPLE), "--test-fraction", "0.2", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["matches"], printed["test_matches"], len(printed["costs"])) == (5000, 1000, 39)
    assert printed["test_accuracy"] >= 0.835
    assert printed["test_log_loss"] <= 0.335
    assert any("equal points" in warning for warning in printed["warnings"])


def test_scales():
    by_budget = price_units(MATCHES, budget=2000)
    assert by_budget.table["cost"][list(MATCHES.units)] @ MATCHES.average_list() == pytest.approx(2000)
    assert by_budget.warnings == ()
    assert price_units(MATCHES, anchor="UNIT5=50").costs == pytest.approx(TRUE, rel=0.3)
    assert price_units(MATCHES, anchor="unit5", prices={"unit5": 35}).costs["unit5"] == pytest.approx(35)
    assert price_units(MATCHES, prices=TRUE).costs == pytest.approx(TRUE, rel=0.3)


def test_rounding_never_gives_a_unit_away():
    costs = np.array([0.01, 7.2, 13.4, 17.4, 23.0])
    assert rounded(costs, "nice").tolist() == [1, 8, 12, 15, 25]
    assert rounded(costs, 5.0).tolist() == [5, 5, 15, 15, 25]
    assert rounded(np.array([0.29]), 0.1).tolist() == [0.3]


def test_intervals_cover_the_true_costs_about_as_often_as_they_claim():
    covered = []
    for seed in range(40):
        matches, values = invented.ratio(500, seed)
        table = price_units(matches, budget=values @ matches.average_list()).table.loc[list(matches.units)]
        covered += list((table["low"] <= values) & (values <= table["high"]))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_held_out_rows_have_no_part_in_the_costs():
    flipped = np.where(np.arange(1500) < 1200, MATCHES.result, 1 - MATCHES.result)
    honest = price_units(MATCHES, test_fraction=0.2)
    spoilt = price_units(Matches(MATCHES.units, MATCHES.first, MATCHES.second, flipped), test_fraction=0.2)
    assert honest.costs == spoilt.costs
    assert honest.to_dict()["test_accuracy"] == pytest.approx(1 - spoilt.to_dict()["test_accuracy"])
    assert "do not trust" in spoilt.warnings[-1]


def test_a_draw_that_only_the_held_out_rows_have_costs_a_finite_loss():
    matches = Matches(MATCHES.units, MATCHES.first, MATCHES.second, [*MATCHES.result[:-1], 0.5])
    assert price_units(matches, test_fraction=0.1).to_dict()["test_log_loss"] < 0.6


def test_a_new_unit_is_priced_while_the_others_stay_fixed():
    old = {unit: cost for unit, cost in TRUE.items() if unit != "unit3"}
    table = price_units(MATCHES, prices=old, new="unit3", round_to=1).table
    assert table["cost"].to_dict() == {**old, "unit3": round(table["estimate"]["unit3"])}
    assert 22 < table["low"]["unit3"] < TRUE["unit3"] < table["high"]["unit3"] < 33


def test_each_warning_names_its_unit():
    nothing, won = np.zeros(1500), MATCHES.result
    extra = {
        "Ghost": (nothing, nothing),
        "Squire": (2 * MATCHES.first[:, 0], 2 * MATCHES.second[:, 0]),
        "Titan": (won * (np.arange(1500) % 30 == 0), nothing),
        "King": (nothing + 1, nothing + 1),
        "Squier": (np.arange(1500) == 7, nothing),
    }
    sides = [
        np.column_stack([side, *(pair[seat] for pair in extra.values())])
        for seat, side in enumerate((MATCHES.first, MATCHES.second))
    ]
    prices = price_units(Matches([*MATCHES.units, *extra], *sides, won))
    for start, unit in (
        ("Never fielded", "Ghost"),
        ("Always fielded together", "unit0 and Squire"),
        ("Never lost", "Titan"),
        ("Always fielded in equal numbers", "King"),
        ("Squier may be a misspelling", "Squire"),
    ):
        assert any(warning.startswith(start) and unit in warning for warning in prices.warnings), start
    assert prices.to_dict()["unpriced"] == ["Ghost"]
    assert np.isfinite(list(prices.costs.values())).all()


def test_results_read_backwards_and_a_leaked_score_are_pointed_out():
    backwards = price_units(Matches(MATCHES.units, MATCHES.first, MATCHES.second, 1 - MATCHES.result))
    assert any("--first-wins" in warning for warning in backwards.warnings)
    sides = np.column_stack([MATCHES.first, MATCHES.result]), np.column_stack([MATCHES.second, 1 - MATCHES.result])
    leaky = price_units(Matches([*MATCHES.units, "flags"], *sides, MATCHES.result))
    assert any("--ignore: flags" in warning for warning in leaky.warnings)


def test_lists_bought_at_equal_points_are_noticed():
    box = BlackBox()
    assert _bought_at_equal_points(play_games(box, 500, box.strengths / 60))
    for uneven in (play_games(box, 500), invented.ratio(500, 0, units=100)[0], invented.hordes(500, 0)[0]):
        assert not _bought_at_equal_points(uneven)


def test_a_draft_gets_positive_costs_in_the_right_order():
    matches, values = invented.draft(4000, seed=0)
    prices = price_units(matches)
    assert min(prices.costs.values()) > 0
    assert np.corrcoef([prices.costs[unit] for unit in matches.units], values)[0, 1] > 0.9
    assert "same number of units" in prices.warnings[0]


@pytest.mark.parametrize("matches", [2, 3, 10])
@pytest.mark.parametrize("game", invented.GAMES)
def test_a_handful_of_matches_gives_a_price_list_with_warnings(game, matches):
    prices = price_units(invented.GAMES[game](matches, 0)[0])
    assert min(json.loads(prices.to_json())["costs"].values()) > 0
    assert "are few for" in str(prices)


def test_names_stay_text_in_every_file_and_the_saved_list_reads_back(tmp_path, capsys):
    names = ["=SUM(A1)", "<b>", "$x^{$", "@home", "坦克", "+1 Sword"]
    assert main(["costs", write(tmp_path / "m.csv", MATCHES, names), "--out", str(tmp_path), "--round", "1"]) == 0
    assert "=SUM(A1)" in capsys.readouterr().out
    page = (tmp_path / "costs.html").read_text(encoding="utf-8")
    assert "<td>&lt;b&gt;</td>" in page
    assert "<b>" not in page
    assert not pd.read_csv(tmp_path / "costs.csv")["unit"].str.match("[=+@]").any()
    assert (tmp_path / "costs.png").read_bytes().startswith(b"\x89PNG")
    costs = json.loads((tmp_path / "costs.json").read_text())["costs"]
    assert set(costs) == set(names)
    assert read_prices(tmp_path / "costs.csv") == read_prices(tmp_path / "costs.json") == costs


def test_the_command_never_overwrites_its_input(tmp_path, capsys):
    path = write(tmp_path / "costs.csv", MATCHES, MATCHES.units)
    assert main(["costs", path, "--out", str(tmp_path)]) != 0
    assert "would overwrite" in capsys.readouterr().err
    assert len(pd.read_csv(path)) == len(MATCHES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "--budget"),
        ({"budget": float("nan")}, "--budget"),
        ({"budget": 10, "anchor": "unit0"}, "only one"),
        ({"anchor": "unti0"}, "did you mean 'unit0'"),
        ({"anchor": "unit0=free"}, "anchor's cost"),
        ({"round_to": "roughly"}, "--round"),
        ({"test_fraction": 1}, "--test-fraction"),
        ({"test_fraction": 0.9999}, "no matches"),
        ({"new": "unit0"}, "--prices"),
        ({"new": "unit0", "prices": {"unit1": 3}}, "no old price for unit2"),
        ({"prices": {"Orc": 3}}, "check the names"),
        ({"prices": {"unit0": -3}}, "price of 'unit0'"),
        ({"signed": True}, "only with a file"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        price_units(MATCHES, **options)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (5, {}, "name of a file"),
        (None, {}, "name of a file"),
        (EXAMPLE, {"frist": "a"}, "did you mean 'first'"),
        (EXAMPLE, {"signed": "no"}, "True or False"),
        (EXAMPLE, {"numbers": "id"}, "did you mean 'ids'"),
        (MATCHES, {"prices": [1, 2]}, "by its unit's name"),
        (MATCHES, {"prices": {"unit0": None}}, "price of 'unit0'"),
        (MATCHES, {"prices": {"unit0": np.ones(2)}}, "price of 'unit0'"),
        (MATCHES, {"prices": TRUE, "new": 7}, "no unit '7'"),
        (MATCHES, {"budget": [100]}, "--budget"),
        (MATCHES, {"budget": "true"}, "--budget"),
        (MATCHES, {"round_to": True}, "--round"),
        (MATCHES, {"test_fraction": "half"}, "--test-fraction"),
    ],
)
def test_a_wrong_type_gets_a_message(source, options, message):
    with pytest.raises(InputError, match=message):
        price_units(source, **options)


def test_units_may_be_numbers_and_old_prices_an_earlier_list(tmp_path):
    matches = Matches(range(6), MATCHES.first[:200], MATCHES.second[:200], MATCHES.result[:200])
    earlier = price_units(matches, anchor=5, prices={5: np.int64(50)}, round_to=np.int64(1))
    assert json.loads(earlier.to_json())["costs"]["5"] == 50
    earlier.save(tmp_path)
    for old in (earlier, tmp_path / "costs.csv", tmp_path / "costs.json"):
        assert price_units(matches, prices=old, new=0).table["old"].to_dict() == earlier.costs


def test_the_reading_and_the_warnings_stand_above_the_prices_and_the_page_has_no_picture(tmp_path):
    names = ["歩兵", "騎兵", "弓兵", "坦克", "ナイト", "Ogre"]
    prices = price_units(write(tmp_path / "m.csv", MATCHES[:20], names), prices={"坦克": 9})
    for form in (str(prices), prices.page()):
        assert form.index("A count for each side") < form.index("are few for") < form.index("95% interval")
    assert "<img" not in prices.page()
    assert prices.page().count("<td>ナイト</td>") == 2  # in the table and in the chart
    labels = [label.get_text() for label in prices.plot(Figure().subplots()).get_yticklabels()]
    assert labels == [unit if unit == "Ogre" else f"no. {at}" for at, unit in enumerate(prices.table.index, 1)]


def test_a_failed_write_names_the_file_and_the_cure(tmp_path):
    (tmp_path / "costs.json").mkdir()
    with pytest.raises(InputError, match=r"costs\.json.*another output folder"):
        price_units(MATCHES[:50]).save(tmp_path)


def test_the_notebook_takes_the_flags_as_parameters_and_names_those_in_its_errors():
    command.define_costs(parser := argparse.ArgumentParser())
    cells = json.loads((NOTEBOOKS / "24_price_your_units.ipynb").read_text(encoding="utf-8"))["cells"]
    parameters, imports, pricing = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"][:3]
    declared = declared_in(parameters)
    assert declared.keys() - vars(parser.parse_args(["file"])).keys() == {"scale", "seed", "workers", "layout"}
    assert declared["test_fraction"] == 0  # or a unit that was added lately would never have been fielded
    with pytest.raises(InputError) as caught:
        exec(imports.partition("study =")[0] + pricing, declared | {"layout": {"result": "a_race"}})
    told = str(caught.value)
    assert "`first_wins`" in told
    assert "\n    first_wins='zerg', draw='terran'" in told
    assert "--" not in told
