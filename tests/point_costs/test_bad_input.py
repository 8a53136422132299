import numpy as np
import pandas as pd
import pytest

from combatlab import point_costs as pc
from combatlab.lab import InputError

BOX = pc.BlackBox()
MATCHES = pc.play_games(BOX, 60)
CALLS = {
    "a score of 70": lambda: pc.best_list([1, 2], 4, lambda lists, _: np.full(len(lists), 70)),
    "a score of NaN": lambda: pc.best_list([1, 2], 4, lambda lists, _: np.full(len(lists), np.nan)),
    "a score in words": lambda: pc.best_list([1, 2], 4, lambda lists, _: ["won"] * len(lists)),
    "no callback": lambda: pc.best_list([1, 2], 4, None),
    "a seed below 0": lambda: pc.best_list([1, 2], 4, print, seed=-1),
    "costs by name for one faction": lambda: pc.best_list({"a": 1}, 4, print),
    "intervals at a budget below 0": lambda: pc.cost_intervals(MATCHES, -1),
    "intervals at a budget of NaN": lambda: pc.cost_intervals(MATCHES, np.nan),
    "intervals of a table": lambda: pc.cost_intervals(pd.DataFrame({"a": [1, 2]})),
    "games at a budget below 0": lambda: pc.play_games(BOX, 4, budget=-1),
    "costs as a list": lambda: pc.play_games(BOX, 4, costs=[1] * 8),
    "costs in words": lambda: pc.play_games(BOX, 4, costs=dict.fromkeys(BOX.strengths.index, "one")),
    "bias as a number": lambda: pc.play_games(BOX, 4, bias=2),
    "no box": lambda: pc.play_games(None, 4),
    "a list as a list": lambda: pc.play_match(BOX, ["Red 1"], {"Blue 1": 1}),
    "a number for a name": lambda: pc.play_match(BOX, {7: 1}, {"Blue 1": 1}),
    "unplayed of NaN": lambda: pc.equilibrate(MATCHES, np.nan),
    "unplayed in words": lambda: pc.estimate_costs(MATCHES, "LS", "draw"),
    "equilibrating nothing": lambda: pc.equilibrate(MATCHES[:0]),
    "a number for a method": lambda: pc.estimate_costs(MATCHES, 3),
    "costs of a file name": lambda: pc.estimate_costs("matches.csv"),
    "synergies of nothing": lambda: pc.synergies(None),
    "win rates of a list": lambda: pc.win_rates([1, 0]),
    "factions as a list": lambda: pc.BlackBox([[1, 2], [3]]),
    "strengths as a list": lambda: pc.BlackBox({"A": [1], "B": [2]}),
    "a strength in words": lambda: pc.BlackBox({"A": {"a": "x"}, "B": {"b": 1}}),
    "noise in words": lambda: pc.BlackBox(noise="some"),
    "an outcome in words": lambda: pc.play_games(pc.BlackBox(outcome=lambda *_: "red"), 4),
    "one seed for lists": lambda: pc.random_lists(3, 4),
    "seeds below 0": lambda: pc.budget_lists([-1], [1], 4),
    "a budget in words": lambda: pc.budget_lists([1], [1], "4"),
    "fielding at no budget": lambda: pc.can_field([1], None),
    "ragged counts": lambda: pc.Matches(["a", "b"], [[1, 2], [1]], [[1, 2], [1, 2]], [1, 0]),
    "results in words": lambda: pc.Matches(["a"], [[1]], [[2]], ["won"]),
    "no units": lambda: pc.Matches(None, [[1]], [[2]], [1]),
    "joining numbers": lambda: pc.Matches.join([1, 2]),
    "tuning a list": lambda: pc.tune_factions([1] * 8, BOX.factions, print),
    "tuning with no slope": lambda: pc.tune_factions(BOX.strengths, BOX.factions, print, slope=0),
    "tuning on no matches": lambda: pc.tune_factions(BOX.strengths, BOX.factions, lambda *_: None),
    "tuning other factions": lambda: pc.tune_factions(BOX.strengths, {"Red": ["Red 1"]}, lambda *_: MATCHES),
    "no leeway": lambda: pc.whole_prices(MATCHES, pc.BlackBox().factions, print, leeway=0),
    "searching other factions": lambda: pc.whole_prices(MATCHES, {"Red": ["Red 1"]}, print),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_bad_input_gets_one_line_and_no_result(call):
    with pytest.raises(InputError) as error:
        call()
    assert "\n" not in str(error.value)


def test_an_outcome_that_changes_its_arguments_leaves_the_record_alone():
    def outcome(first, second, strengths):
        lead = (first - second) @ strengths / ((first + second) @ strengths)
        first[:], second[:], strengths[:] = 0, 0, 0
        return lead

    played = pc.play_games(pc.BlackBox(outcome=outcome), 60)
    assert (played.first == MATCHES.first).all()
    assert (played.result == MATCHES.result).all()


def test_units_may_be_numbered():
    box = pc.BlackBox({"A": {1: 3, 2: 4}, "B": {3: 5}})
    played = pc.play_games(box, 100)
    assert pc.estimate_costs(played, "LS").index.tolist() == [1, 2, 3]
    assert pc.play_games(box, 4, pc.price_units(played), budget=100).first.any(axis=1).all()
